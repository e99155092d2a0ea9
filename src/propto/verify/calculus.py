"""Sums, integrals, expectations and derivatives, by numbers alone."""

import math
from collections.abc import Callable

import numpy as np

from propto.expr import nodes as n
from propto.expr.nodes import Domain, Expr, Symbol
from propto.verify import limits, rules
from propto.verify.arithmetic import FLOAT64, Array
from propto.verify.core import dimension, log_of, signed_log, value, value_of
from propto.verify.frame import Frame, SignedLog, without_residue
from propto.verify.limits import Undecided

_RANGES = {
    Domain.POSITIVE: (0, np.inf),
    Domain.UNIT: (0, 1),
    Domain.CORRELATION: (-1, 1),
    Domain.COUNT: (0, np.inf),
    Domain.SIZE: (1, np.inf),
    Domain.BINARY: (0, 1),
}
_SERIES_LENGTHS = (96, 1500)
_NODE_COUNTS = (97, 385)


# Sums and products


def _run(
    variable: Symbol, lower: Array, upper: Array, frame: Frame, most: int
) -> tuple[Frame, Array]:
    """A frame in which the variable runs between the limits, and which terms are inside."""
    lower, upper = np.asarray(lower, dtype=float), np.asarray(upper, dtype=float)
    if not (np.isfinite(lower).all() and (abs(lower - np.round(lower)) < 1e-9).all()):
        raise Undecided("a sum or product does not start at an integer")
    span = np.floor(upper - lower + 1e-9) + 1
    longest = most if np.isinf(span).any() else np.nan_to_num(span).max(initial=1)
    if longest > limits.MOST_TERMS:
        raise Undecided("a sum or product has too many terms")
    steps = frame.along_new_axis(np.arange(int(longest), dtype=float))
    inner = frame.bind(variable, frame.arithmetic.lift(lower + steps), len(steps))
    return inner, steps < span


def _over(node: n.Sum | n.Product | n.Maximum, frame: Frame) -> tuple[Frame, Array]:
    lower, upper = value(node.lower, frame), value(node.upper, frame)
    if (upper == np.inf).any():
        raise Undecided("an infinite product or maximum")
    return _run(node.variable, lower, upper, frame, 0)


@value_of(n.Sum)
def _sum(node: n.Sum, frame: Frame) -> Array:
    if (value(node.upper, frame) == np.inf).any():
        lower = value(node.lower, frame)
        return _series(node.variable, node.body, None, lower, np.asarray(np.inf), frame)
    inner, inside = _over(node, frame)
    event = 0 if node.is_scalar else 2
    inside = inside.reshape(inside.shape + (1,) * event)
    terms = np.where(inside, frame.spread(value(node.body, inner), len(inside), event), 0)
    return without_residue(terms.sum(0), abs(terms).sum(0), frame.arithmetic.cancelled)


@log_of(n.Product)
def _log_product(node: n.Product, frame: Frame) -> SignedLog:
    inner, inside = _over(node, frame)
    signs, logs = (frame.spread(x, len(inside)) for x in signed_log(node.body, inner))
    return np.where(inside, signs, 1).prod(0), np.where(inside, logs, 0).sum(0)


@value_of(n.Maximum)
def _maximum(node: n.Maximum, frame: Frame) -> Array:
    inner, inside = _over(node, frame)
    terms = frame.spread(value(node.body, inner), len(inside))
    return np.where(inside, terms, -np.inf).max(0)


def _series(
    x: Symbol, body: Expr, weight: Expr | None, lower: Array, upper: Array, frame: Frame
) -> Array:
    total, top = _scaled_series(x, body, weight, lower, upper, frame)
    return total * np.exp(top)


def _scaled_series(
    x: Symbol, body: Expr, weight: Expr | None, lower: Array, upper: Array, frame: Frame
) -> tuple[Array, Array]:
    def attempt(most: int) -> tuple[Array, Array]:
        inner, inside = _run(x, lower, upper, frame, most)

        def complete(terms: Array) -> Array:
            tail = abs(terms[-8:]).sum(0) * len(terms)
            ended = np.isfinite(upper).all()
            return ended | (tail <= limits.CANCELLED_CALCULUS * abs(terms).sum(0))

        log_weights = np.where(inside, 0.0, -np.inf)
        return _weigh(body, weight, inner, log_weights, frame, complete, sparse=False)

    return _refine(attempt, _SERIES_LENGTHS, frame)


# Integrals


@value_of(n.Integral)
def _integral(node: n.Integral, frame: Frame) -> Array:
    total, top = _integrate(node, None, frame)
    return total * np.exp(top)


@log_of(n.Integral)
def _log_integral(node: n.Integral, frame: Frame) -> SignedLog:
    total, top = _integrate(node, None, frame)
    return np.sign(total), top + np.log(abs(total))


@value_of(n.Expectation)
def _expectation(node: n.Expectation, frame: Frame) -> Array:
    total, top = _integrate(node, node.weight, frame)
    return total * np.exp(top)


def _integrate(
    node: n.Integral | n.Expectation, weight: Expr | None, frame: Frame
) -> tuple[Array, Array]:
    """The result as total · exp(top), so that neither part overflows."""
    x = node.variable
    if frame.arithmetic is not FLOAT64:
        raise Undecided("integrals are taken in float64 only")
    default = _RANGES.get(x.domain, (-np.inf, np.inf))
    if x.domain is Domain.INDEX and x.levels is not None:
        default = (1, value(x.levels, frame))
    lower, upper = (
        np.asarray(fallback, dtype=float) if limit is None else value(limit, frame)
        for limit, fallback in zip((node.lower, node.upper), default, strict=True)
    )
    whole_line = (lower == -np.inf).all() and (upper == np.inf).all()
    single = x.is_scalar and not x.plates
    if whole_line and (x.domain is Domain.REAL or single):
        found = _gaussian(x, node.body, weight, frame)
        if found is not None:
            return found
    if x.domain is Domain.SIMPLEX and not x.plates and not x.is_scalar and node.body.is_scalar:
        found = _dirichlet(x, node.body, weight, frame)
        if found is not None:
            return found
    if not single:
        raise Undecided(f"the integral over {x.name} has several dimensions and is not Gaussian")
    if x.domain.discrete and (node.lower is None or weight is not None or x.levels is not None):
        return _scaled_series(x, node.body, weight, lower, upper, frame)
    return _quadrature(x, node.body, weight, lower, upper, frame)


def _flat_shape(x: Symbol, frame: Frame) -> tuple[int, ...]:
    sizes = (*x.plates, *(() if x.is_scalar else x.shape))
    shape = tuple(dimension(size, frame) for size in sizes)
    if math.prod(shape) > limits.MOST_DIMENSIONS:
        raise Undecided(f"{x.name} has too many entries")
    return shape


def _gaussian(
    x: Symbol, body: Expr, weight: Expr | None, frame: Frame
) -> tuple[Array, Array] | None:
    shape = _flat_shape(x, frame)
    kernel = body if weight is None else weight
    if not kernel.is_scalar:
        return None
    signs = []

    def at(points: Array) -> Frame:
        return frame.bind(x, points.reshape(points.shape[:-1] + shape), len(points))

    def log_kernel(points: Array) -> Array:
        sign, log = (frame.spread(y, len(points)) for y in signed_log(kernel, at(points)))
        signs.append(sign[0])
        return np.where((sign == sign[0]).all(0), log, np.nan)

    fit = rules.fit_gaussian(log_kernel, math.prod(shape), frame.depth)
    if fit is None:
        return None
    if weight is None:
        return signs[0], fit.log_mass
    event = 0 if body.is_scalar else 2
    improper = (0 * fit.log_mass).reshape(fit.log_mass.shape + (1,) * event)
    for degree in (3, 5):
        standard, weights = rules.cubature(math.prod(shape), degree)
        offsets = standard.reshape(len(standard), *(1,) * frame.depth, -1, 1)
        inner = at(fit.mean + (fit.root @ offsets)[..., 0])
        values = frame.spread(value(body, inner), len(standard), event)
        one, other = np.tensordot(weights, values, 1)
        scale = np.tensordot(abs(weights[0]), abs(values), 1)
        largest = scale.max((-2, -1), keepdims=True) if event else scale
        if (abs(one - other) > limits.CONVERGED * largest).mean() <= 0.02:
            return without_residue(one, scale, limits.CANCELLED_CALCULUS) + improper, np.zeros(())
    return None


def _dirichlet(
    x: Symbol, body: Expr, weight: Expr | None, frame: Frame
) -> tuple[Array, Array] | None:
    def log_mass(kernel: Expr) -> Array | None:
        def log_kernel(points: Array) -> Array:
            inner = frame.bind(x, points[..., None], len(points))
            sign, log = (frame.spread(y, len(points)) for y in signed_log(kernel, inner))
            return np.where(sign > 0, log, np.nan)

        return rules.fit_dirichlet(log_kernel, _flat_shape(x, frame)[0], frame.depth)

    total = log_mass(body if weight is None else body * weight)
    mass = np.zeros(()) if weight is None else log_mass(weight)
    return None if total is None or mass is None else (np.ones(()), total - mass)


def _quadrature(
    x: Symbol, body: Expr, weight: Expr | None, lower: Array, upper: Array, frame: Frame
) -> tuple[Array, Array]:
    def log_guide(points: Array) -> Array:
        guide, inner = body if weight is None else weight, frame.bind(x, points, len(points))
        if guide.is_scalar:
            return frame.spread(signed_log(guide, inner)[1], len(points))
        return np.log(frame.spread(abs(value(guide, inner)).max((-2, -1)), len(points)))

    direction = np.where(upper < lower, -1, 1)
    lower, upper = np.minimum(lower, upper), np.maximum(lower, upper)

    def attempt(count: int) -> tuple[Array, Array]:
        points, log_weights = rules.line_nodes(log_guide, lower, upper, count, frame.depth)
        inner = frame.bind(x, points, count)
        return _weigh(body, weight, inner, log_weights, frame, rules.converged, sparse=True)

    total, top = _refine(attempt, _NODE_COUNTS, frame)
    return total * (direction if body.is_scalar else direction[..., None, None]), top


def _refine(
    attempt: Callable[[int], tuple[Array, Array]], counts: tuple[int, ...], frame: Frame
) -> tuple[Array, Array]:
    """Try more nodes while many points fail. Under another integral the far ones always do."""
    for count in counts:
        total, top = attempt(count)
        if np.isnan(total).mean() <= (0.25 if frame.depth == 1 else 0.9):
            break
    return total, top


def _weigh(
    body: Expr,
    weight: Expr | None,
    inner: Frame,
    log_weights: Array,
    frame: Frame,
    trusted: Callable[[Array], Array],
    sparse: bool,
) -> tuple[Array, Array]:
    """Add up a rule's terms. If `sparse`, nodes so far out that they overflow are left out."""
    count = len(log_weights)
    unused = log_weights == -np.inf

    def scaled(signs: Array, logs: Array, event: int) -> tuple[Array, Array]:
        signs, logs = frame.spread(signs, count, event), frame.spread(logs, count, event)
        lost = ~np.isfinite(logs + signs)
        skip = lost if sparse else unused.reshape(unused.shape + (1,) * event)
        logs, signs = np.where(skip, -np.inf, logs), np.where(skip, 0, signs)
        top = logs.max(0)
        top = np.where(np.isfinite(top), top, 0)
        terms = signs * np.exp(logs - top)
        total = without_residue(terms.sum(0), abs(terms).sum(0), limits.CANCELLED_CALCULUS)
        return np.where(trusted(terms), total, np.nan), top

    if weight is not None:
        log_weights = log_weights + frame.spread(signed_log(weight, inner)[1], count)
        mass, mass_top = scaled(np.ones(()), log_weights, 0)
        log_weights = log_weights - mass_top - np.log(mass)
        unused = unused | (log_weights == -np.inf)
    if body.is_scalar:
        signs, logs = signed_log(body, inner)
        event, logs = 0, logs + log_weights
    else:
        values = value(body, inner)
        event, signs, logs = 2, np.sign(values), np.log(abs(values))
        logs = logs + log_weights[..., None, None]
    total, top = scaled(signs, logs, event)
    return np.where(np.isnan(frame.spread(logs, count, event)).all(0), np.nan, total), top


# Derivatives


@value_of(n.Derivative)
def _derivative(node: n.Derivative, frame: Frame) -> Array:
    """A five-point stencil along each entry of the variable."""
    x = node.variable
    if x.plates or frame.arithmetic is not FLOAT64:
        raise Undecided(f"the derivative in {x.name} cannot be taken")
    shape = _flat_shape(x, frame)
    size, at = math.prod(shape), value(x, frame)
    room = {Domain.POSITIVE: at, Domain.UNIT: np.minimum(at, 1 - at)}.get(x.domain)
    step = np.asarray(2e-3) if room is None or shape else 2e-3 * room
    moves = np.multiply.outer([-2.0, -1.0, 1.0, 2.0], np.eye(size))
    moves = moves.reshape(4 * size, *(1,) * frame.depth, *shape)
    inner = frame.bind(x, at + step * moves, 4 * size)
    event = 0 if node.body.is_scalar else 2
    values = frame.spread(value(node.body, inner), 4 * size, event)
    values = values.reshape(4, size, *values.shape[1:])
    change = np.tensordot([1, -8, 8, -1], values, 1) / 12
    change = without_residue(change, abs(values).max(0), 1e-11)
    slopes = change / step.reshape(step.shape + (1,) * event)
    if not shape:
        return slopes[0]
    if event:
        return np.moveaxis(slopes[..., 0], 0, -1)
    return np.moveaxis(slopes, 0, -1).reshape(*slopes.shape[1:], *shape)
