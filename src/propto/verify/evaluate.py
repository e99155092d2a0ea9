"""The evaluator: one handler a kind of node, on plain values or on signed logarithms.

Products, powers and gamma functions work in log space, so that densities neither overflow nor
vanish. An undefined value is NaN at that point only.
"""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import reduce
from typing import Any, Protocol

import numpy as np

from propto.expr import nodes as n
from propto.expr.nodes import Expr
from propto.verify import limits
from propto.verify.arithmetic import FLOAT64, Array
from propto.verify.calculus import Calculus
from propto.verify.frame import Frame, SignedLog, without_residue
from propto.verify.limits import Undecided

__all__ = ["Undecided", "dimension", "evaluate", "evaluate_log", "signed_log", "value"]


class HasFrame(Protocol):
    points: int
    frame: Frame


def evaluate(node: Expr, world: HasFrame) -> Array:
    """The value at each point: shape (points,) or (points, rows, cols)."""
    world.frame.work[0] = max(world.frame.work[0], world.points * limits.WORK_A_POINT)
    with np.errstate(all="ignore"):
        result = value(node, world.frame)
    return np.broadcast_to(result, (world.points, *(() if node.is_scalar else result.shape[-2:])))


def evaluate_log(node: Expr, world: HasFrame) -> Array:
    """The log of a scalar's absolute value at each point."""
    world.frame.work[0] = max(world.frame.work[0], world.points * limits.WORK_A_POINT)
    with np.errstate(all="ignore"):
        return np.broadcast_to(signed_log(node, world.frame)[1], (world.points,))


def value(node: Expr, frame: Frame) -> Array:
    frame = frame.owner(node)
    found = frame.values.get(node)
    if found is None:
        handler = _VALUES.get(type(node), _from_log)
        found = np.asarray(handler(node, frame))
        frame.values[node] = found
    return found


def signed_log(node: Expr, frame: Frame) -> SignedLog:
    frame = frame.owner(node)
    found = frame.logs.get(node)
    if found is None:
        handler = _LOGS.get(type(node))
        found = (handler and handler(node, frame)) or _log_of(value(node, frame), frame)
        frame.logs[node] = found
    return found


def dimension(size: Expr, frame: Frame) -> int:
    values = value(size, frame)
    length = float(values.flat[0])
    if not (length.is_integer() and length >= 1 and (values == length).all()):
        raise Undecided("a size is not a positive integer")
    if length**2 > limits.MOST_ENTRIES and length * frame.entries > limits.MOST_TERMS:
        raise Undecided("a size is too large")
    return int(length)


def _call(name: str, frame: Frame, *arguments: Array) -> Array:
    return frame.arithmetic.function(name)(*arguments)


def _log_of(values: Array, frame: Frame) -> SignedLog:
    return _call("sign", frame, values), _call("log", frame, abs(values))


def _from_log(node: Expr, frame: Frame) -> Array:
    sign, log = signed_log(node, frame)
    return sign * _call("exp", frame, log)


def _as_matrix(node: Expr, frame: Frame) -> Array:
    values = value(node, frame)
    return values[..., None, None] if node.is_scalar else values


def _fit(node: Expr, matrix: Array) -> Array:
    return matrix[..., 0, 0] if node.is_scalar else matrix


def _shape(node: Expr, frame: Frame) -> tuple[int, int]:
    rows, cols = (dimension(size, frame) for size in node.shape)
    if rows * cols * frame.entries > limits.MOST_ENTRIES:
        raise Undecided("a matrix is too large")
    return rows, cols


# Atoms


def _constant(node: n.Constant, frame: Frame) -> Array:
    if node.name == "pi":
        return 4 * _call("arctan", frame, frame.arithmetic.lift(1))
    return frame.arithmetic.lift(np.inf)


def _gather(array: Array, indices: list[Array], event: int) -> Array:
    """Pick along the axes that follow the batch axes; NaN where an index is out of range."""
    batch = array.ndim - len(indices) - event
    picks = list(np.ix_(*map(np.arange, array.shape[:batch])))
    inside: Array = np.True_
    for index, length in zip(indices, array.shape[batch:], strict=False):
        position = np.asarray(index, dtype=float)
        valid = (position >= 1) & (position <= length) & (position == np.round(position))
        picks.append(np.where(valid, position - 1, 0).astype(int))
        inside = inside & valid
    picked = array[tuple(picks)]
    if inside.all():
        return picked
    return np.where(inside.reshape(inside.shape + (1,) * event), picked, np.nan)


def _indexed(node: n.Indexed, frame: Frame) -> Array:
    indices = [value(index, frame) for index in node.indices]
    return _gather(value(node.base, frame), indices, 0 if node.is_scalar else 2)


def _element(node: n.Element, frame: Frame) -> Array:
    indices = [value(node.row, frame), value(node.col, frame)]
    return _gather(_as_matrix(node.matrix, frame), indices, 0)


def _opaque(node: n.Opaque, frame: Frame) -> Array:
    """A smooth positive function of the arguments, chosen by the name and the seed."""
    rng = np.random.default_rng([frame.seed, zlib.crc32(node.name.encode())])
    rows, cols = _shape(node, frame)
    phase = frame.arithmetic.lift(rng.uniform(0, 6, (rows, cols)))
    for argument in node.arguments:
        entries = _as_matrix(argument, frame)
        mixed = (entries * rng.uniform(0.4, 1.3, entries.shape[-2:])).sum((-2, -1))
        phase = phase + np.asarray(mixed)[..., None, None] * rng.uniform(0.6, 1.4, (rows, cols))
    result = rng.uniform(0.45, 0.6) + 0.3 * _call("sin", frame, phase)
    if rows == cols > 1:
        result = result + result.swapaxes(-1, -2) + 2 * np.eye(rows)
    return _fit(node, result)


# Arithmetic


def _add(node: n.Add, frame: Frame) -> Array:
    terms = [value(term, frame) for term in node.terms]
    return without_residue(sum(terms), sum(map(abs, terms)), frame.arithmetic.cancelled)


def _log_add(node: n.Add, frame: Frame) -> SignedLog | None:
    """In log space only where the plain sum has overflowed or vanished."""
    if frame.arithmetic is not FLOAT64:
        return None
    plain = _log_of(value(node, frame), frame)
    if np.isfinite(plain[1]).all():
        return plain
    signs, logs = zip(*(signed_log(term, frame) for term in node.terms), strict=True)
    stacked = np.stack(np.broadcast_arrays(*signs, *logs))
    return Calculus.log_sum(stacked[: len(signs)], stacked[len(signs) :], limits.CANCELLED)


def _factors(node: n.Mul, frame: Frame) -> tuple[list[Expr], list[Array], Array | None]:
    """The scalar factors, the values of the runs that come to 1 × 1, and the remaining matrix."""
    scalars, runs, matrix, rows = [], [], None, n.ONE
    for factor in node.factors:
        if factor.is_scalar:
            scalars.append(factor)
            continue
        right = value(factor, frame)
        if matrix is None:
            matrix, rows = right, factor.shape.rows  # type: ignore[assignment]
            continue
        left, matrix = matrix, matrix @ right
        if frame.entries <= limits.FEW_ENTRIES:
            matrix = without_residue(matrix, abs(left) @ abs(right), frame.arithmetic.cancelled)
        if rows == n.ONE and factor.shape.cols == n.ONE:
            runs.append(matrix[..., 0, 0])
            matrix = None
    return scalars, runs, matrix


def _switches(factors: list[Expr], frame: Frame) -> Iterator[Array]:
    """The factors whose zero outweighs an undefined one: an indicator, and the x of x log y."""
    logs = len(factors) == 2 and isinstance(factors[1], n.Call) and factors[1].function == "log"
    return (
        value(x, frame) for x in factors if isinstance(x, n.Indicator) or (logs and x is factors[0])
    )


def _multiply(node: n.Mul, frame: Frame) -> Array:
    scalars, runs, matrix = _factors(node, frame)
    scale = np.asarray(reduce(np.multiply, [*(value(x, frame) for x in scalars), *runs], 1))
    if matrix is not None:
        product = scale[..., None, None] * matrix
        for switch in _switches(scalars, frame):
            product = np.where((switch == 0)[..., None, None], 0, product)
        return product
    if frame.arithmetic is FLOAT64 and not np.isfinite(scale).all():
        return _from_log(node, frame)
    return scale


def _log_multiply(node: n.Mul, frame: Frame) -> SignedLog:
    scalars, runs, _ = _factors(node, frame)
    parts = [*(signed_log(x, frame) for x in scalars), *(_log_of(run, frame) for run in runs)]
    sign, log = reduce(np.multiply, [sign for sign, _ in parts]), sum(log for _, log in parts)
    for switch in _switches(scalars, frame):
        sign, log = np.where(switch == 0, 0, sign), np.where(switch == 0, -np.inf, log)
    return sign, log


def _divide(node: n.Div, frame: Frame) -> Array:
    below = value(node.denominator, frame)
    if frame.arithmetic is not FLOAT64:
        below = np.where(below == 0, frame.arithmetic.lift(np.nan), below)
    if not node.is_scalar:
        return value(node.numerator, frame) / below[..., None, None]
    ratio = value(node.numerator, frame) / below
    if frame.arithmetic is FLOAT64 and not np.isfinite(ratio + below).all():
        return _from_log(node, frame)
    return ratio


def _log_divide(node: n.Div, frame: Frame) -> SignedLog:
    above, below = signed_log(node.numerator, frame), signed_log(node.denominator, frame)
    return above[0] * below[0], above[1] - below[1]


def _power(node: n.Pow, frame: Frame) -> Array:
    exponent = value(node.exponent, frame)
    if node.is_scalar:
        if isinstance(node.exponent, n.Number) and node.exponent.value.denominator == 1:
            return _call("power", frame, value(node.base, frame), exponent)
        return _from_log(node, frame)
    matrix = value(node.base, frame)
    if exponent.size == 1 and float(exponent.flat[0]) in range(-9, 10):
        times = int(exponent.flat[0])
        base = frame.arithmetic.inverse(matrix) if times < 0 else matrix
        return reduce(np.matmul, [base] * abs(times), np.eye(matrix.shape[-1]))
    matrix = matrix.astype(float)
    if not np.allclose(matrix, matrix.swapaxes(-1, -2)):
        raise Undecided("a fractional power of a matrix that is not symmetric")
    spectrum, vectors = np.linalg.eigh(matrix)
    scaled = vectors * (spectrum ** exponent.astype(float)[..., None])[..., None, :]
    return frame.arithmetic.lift(scaled @ vectors.swapaxes(-1, -2))


def _log_power(node: n.Pow, frame: Frame) -> SignedLog:
    sign, log = signed_log(node.base, frame)
    exponent = value(node.exponent, frame)
    sign = _call("power", frame, sign, exponent)
    return sign, np.where(exponent == 0, 0 * exponent, exponent * log) + 0 * sign


# Functions


def _log_gamma(x: Array, frame: Frame) -> SignedLog:
    log = _call("log_gamma", frame, x)
    return np.where(log == np.inf, 1, _call("gamma_sign", frame, x)), log


def _gamma_ratio(above: list[Array], below: list[Array], frame: Frame) -> SignedLog:
    tops, bottoms = ([_log_gamma(x, frame) for x in side] for side in (above, below))
    sign = reduce(np.multiply, [sign for sign, _ in tops + bottoms])
    return sign, sum(log for _, log in tops) - sum(log for _, log in bottoms)


def _log_call(node: n.Call, frame: Frame) -> SignedLog | None:
    first, *rest = node.arguments
    if node.function == "sqrt":
        return signed_log(n.Pow(first, n.Number(Fraction(1, 2))), frame)
    if node.function == "abs":
        sign, log = signed_log(first, frame)
        return abs(sign), log
    if node.function not in _IN_LOG_SPACE:
        return None
    x = value(first, frame)
    match node.function:
        case "exp":
            return np.ones(()), x
        case "normal_cdf":
            return np.ones(()), _call("log_normal_cdf", frame, x)
        case "gamma":
            return _log_gamma(x, frame)
        case "factorial":
            return _log_gamma(x + 1, frame)
        case "beta":
            y = value(rest[0], frame)
            return _gamma_ratio([x, y], [x + y], frame)
        case "binomial":
            k = value(rest[0], frame)
            return _gamma_ratio([x + 1], [k + 1, x - k + 1], frame)
    d = dimension(rest[0], frame)
    sign, log = _gamma_ratio([x - j / 2 for j in range(d)], [], frame)
    return sign, log + d * (d - 1) / 4 * signed_log(n.PI, frame)[1]


_IN_LOG_SPACE = {"exp", "normal_cdf", "gamma", "factorial", "beta", "binomial", "multigamma"}


def _function(node: n.Call, frame: Frame) -> Array:
    if node.function == "log":
        sign, log = signed_log(node.arguments[0], frame)
        return np.where(sign >= 0, log, log * np.nan)
    if node.function in _IN_LOG_SPACE:
        return _from_log(node, frame)
    return _call(node.function, frame, *(value(x, frame) for x in node.arguments))


def _indicator(node: n.Indicator, frame: Frame) -> Array:
    left, right = (np.asarray(value(side, frame), dtype=float) for side in (node.left, node.right))
    # n! / n is exact only in theory
    same = (left == right) | (abs(left - right) < limits.AGREE * np.minimum(abs(left), abs(right)))
    less = (left < right) & ~same
    truth = {"=": same, "!=": ~same, "<": less, "<=": less | same}[node.relation]
    return frame.arithmetic.lift(np.where(np.isnan(left) | np.isnan(right), np.nan, truth))


def _where(node: n.Where, frame: Frame) -> Array:
    test = value(node.condition, frame) != 0
    test = test if node.is_scalar else np.asarray(test)[..., None, None]
    return np.where(test, value(node.then, frame), value(node.otherwise, frame))


def _log_where(node: n.Where, frame: Frame) -> SignedLog:
    test = value(node.condition, frame) != 0
    then, otherwise = signed_log(node.then, frame), signed_log(node.otherwise, frame)
    return np.where(test, then[0], otherwise[0]), np.where(test, then[1], otherwise[1])


# Matrices


def _inverse(node: n.Inverse, frame: Frame) -> Array:
    if node.is_scalar:
        return value(n.Div(n.ONE, node.operand), frame)
    return frame.arithmetic.inverse(value(node.operand, frame))


def _log_det(node: n.Det, frame: Frame) -> SignedLog:
    if node.operand.is_scalar:
        return signed_log(node.operand, frame)
    matrix = value(node.operand, frame)
    sign, log = frame.arithmetic.signed_log_det(matrix)
    if frame.arithmetic is not FLOAT64:
        return sign, log
    # Beside Hadamard's bound, a determinant this small is the rounding error of a singular matrix.
    bound = np.log(np.abs(matrix).max(-1)).sum(-1)
    singular = log < bound + math.log(limits.CANCELLED) * max(1, matrix.shape[-1] / 8)
    return np.where(singular, 0, sign), np.where(singular, -np.inf, log)


def _kronecker(node: n.Kronecker, frame: Frame) -> Array:
    rows, cols = _shape(node, frame)
    left, right = _as_matrix(node.left, frame), _as_matrix(node.right, frame)
    blocks = left[..., :, None, :, None] * right[..., None, :, None, :]
    return _fit(node, blocks.reshape(*blocks.shape[:-4], rows, cols))


def _vec(node: n.Vec, frame: Frame) -> Array:
    matrix = _as_matrix(node.operand, frame)
    return _fit(node, matrix.swapaxes(-1, -2).reshape(*matrix.shape[:-2], -1, 1))


def _blocks(node: n.Blocks, frame: Frame) -> Array:
    rows = [[_as_matrix(block, frame) for block in row] for row in node.rows]
    batch = np.broadcast_shapes(*(block.shape[:-2] for row in rows for block in row))
    full = [[np.broadcast_to(block, batch + block.shape[-2:]) for block in row] for row in rows]
    return _fit(node, np.block(full))


def _stack(node: n.Stack, frame: Frame) -> Array:
    length = dimension(node.size, frame)
    indices = frame.arithmetic.lift(frame.along_new_axis(np.arange(1, length + 1)))
    rows = _as_matrix(node.body, frame.bind(node.variable, indices, length))
    return _fit(node, np.moveaxis(frame.spread(rows, length, 2)[..., 0], 0, -2))


def _let(node: n.Let, frame: Frame) -> Frame:
    return frame.bind(node.variable, value(node.value, frame))


_CALCULUS = Calculus(value, signed_log, dimension)

_VALUES: dict[type, Callable[[Any, Frame], Array]] = {
    n.Number: lambda node, frame: frame.arithmetic.number(node.value),
    n.Constant: _constant,
    n.Symbol: lambda node, frame: frame.lookup(node),
    n.Indexed: _indexed,
    n.Named: lambda node, frame: value(node.body, frame),
    n.Opaque: _opaque,
    n.Add: _add,
    n.Neg: lambda node, frame: -value(node.operand, frame),
    n.Mul: _multiply,
    n.Div: _divide,
    n.Pow: _power,
    n.Call: _function,
    n.Indicator: _indicator,
    n.Where: _where,
    n.Transpose: lambda node, frame: _fit(node, _as_matrix(node.operand, frame).swapaxes(-1, -2)),
    n.Inverse: _inverse,
    n.Trace: lambda node, frame: np.trace(_as_matrix(node.operand, frame), axis1=-2, axis2=-1),
    n.Identity: lambda node, frame: _fit(node, frame.arithmetic.lift(np.eye(*_shape(node, frame)))),
    n.Filled: lambda node, frame: _fit(
        node, _as_matrix(node.entry, frame) * np.ones(_shape(node, frame))
    ),
    n.Element: _element,
    n.Diag: lambda node, frame: _fit(
        node, _as_matrix(node.vector, frame) * np.eye(*_shape(node, frame))
    ),
    n.Vec: _vec,
    n.Kronecker: _kronecker,
    n.Blocks: _blocks,
    n.Stack: _stack,
    n.Let: lambda node, frame: value(node.body, _let(node, frame)),
    n.Sum: _CALCULUS.sum,
    n.Maximum: _CALCULUS.maximum,
    n.Integral: _CALCULUS.integral,
    n.Expectation: _CALCULUS.expectation,
    n.Derivative: _CALCULUS.derivative,
}

_LOGS: dict[type, Callable[[Any, Frame], SignedLog | None]] = {
    n.Named: lambda node, frame: signed_log(node.body, frame),
    n.Add: _log_add,
    n.Neg: lambda node, frame: (
        -signed_log(node.operand, frame)[0],
        signed_log(node.operand, frame)[1],
    ),
    n.Mul: _log_multiply,
    n.Div: _log_divide,
    n.Pow: _log_power,
    n.Call: _log_call,
    n.Where: _log_where,
    n.Det: _log_det,
    n.Let: lambda node, frame: signed_log(node.body, _let(node, frame)),
    n.Product: _CALCULUS.log_product,
    n.Integral: _CALCULUS.log_integral,
}
