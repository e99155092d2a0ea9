"""Numerical rules for integrals. Each finds its own nodes from the log of a batched integrand."""

from collections.abc import Callable
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from propto.verify import limits
from propto.verify.arithmetic import FLOAT64, Array

LogIntegrand = Callable[[Array], Array]
"""From nodes, along the first axis, to the log of the integrand's absolute value."""

_REACH = 42.0
"""How far the nodes go on the unbounded scale: e^-42 is below the rounding error."""


class Nodes(NamedTuple):
    points: Array
    log_weights: Array


class Gaussian(NamedTuple):
    """A log integrand that is a concave quadratic; NaN in `log_mass` where it is not."""

    mean: Array
    root: Array
    """root @ root.T is the covariance."""
    log_mass: Array


def line_nodes(
    log_integrand: LogIntegrand, lower: Array, upper: Array, count: int, depth: int
) -> Nodes:
    """The trapezoidal rule after a double-exponential map centred on the integrand's peak."""
    centre, width = np.zeros((1,) * depth), np.ones((1,) * depth)
    for _ in range(7):
        u, log_step = _sinh_grid(centre, width, 25, 18.0)
        x, log_slope = _onto_interval(u, lower, upper)
        height = log_integrand(x) + log_slope
        height = np.where(np.isfinite(height), height, -np.inf)
        u, log_step, height = np.broadcast_arrays(u, log_step, height)
        peak = height.argmax(0)[None]
        top = np.take_along_axis(height, peak, 0)
        found = np.take_along_axis(u, peak, 0)[0]
        # The width of a rectangle as high as the peak, with the same area; in Gaussian units.
        spread = np.exp(height - top + log_step).sum(0) / 2.5
        spread = np.where(np.isfinite(spread), np.minimum(spread, 2.0), width)
        settled = (spread > 0.55 * width) & (abs(found - centre) < 1.5 * width)
        centre, width = found, spread
        if settled.mean() > 0.9 if depth > 1 else settled.all():
            break
    u, log_step = _sinh_grid(centre, width, count, _REACH)
    x, log_slope = _onto_interval(u, lower, upper)
    return Nodes(x, log_step + log_slope)


@cache
def _evenly(count: int) -> Array:
    return np.linspace(-1, 1, count)


def _sinh_grid(centre: Array, width: Array, count: int, reach: float) -> tuple[Array, Array]:
    extent = np.arcsinh(reach / width)
    t = _evenly(count).reshape(-1, *(1,) * centre.ndim) * extent
    return centre + width * np.sinh(t), np.log(width * np.cosh(t) * 2 * extent / (count - 1))


def _onto_interval(u: Array, lower: Array, upper: Array) -> tuple[Array, Array]:
    """A map of the real line onto (lower, upper), and the log of its slope."""
    below, above = not np.isinf(lower).any(), not np.isinf(upper).any()
    if below and above:
        excess = np.log1p(np.exp(-abs(u)))  # one pass, where logaddexp would take two
        log_share, log_rest = np.minimum(u, 0) - excess, -np.maximum(u, 0) - excess
        length = upper - lower
        return lower + length * np.exp(log_share), np.log(length) + log_share + log_rest
    if below or above:
        return (lower + np.exp(u) if below else upper - np.exp(u)), u
    return np.sinh(u), np.logaddexp(u, -u) - np.log(2)


def converged(terms: Array) -> Array:
    """Whether a trapezoidal sum agrees with that on every other node, and its tails vanish."""
    scale = abs(terms).sum(0)
    halving = abs(terms[::2].sum(0) - terms[1::2].sum(0))
    return np.maximum(halving, abs(terms[0]) + abs(terms[-1])) <= limits.CONVERGED * scale


@cache
def _probes(size: int) -> Array:
    eye = np.eye(size)
    pairs = [eye[i] + eye[j] for i, j in combinations(range(size), 2)]
    checks = np.random.default_rng(size).normal(size=(2, size)) * [[0.7], [2.3]]
    return np.array([np.zeros(size), *eye, *-eye, *pairs, *checks])


def fit_gaussian(log_integrand: LogIntegrand, size: int, depth: int) -> Gaussian | None:
    """Read a quadratic off a few probes; None if two further probes show that it is none."""
    probes = _probes(size)
    heights = np.moveaxis(log_integrand(probes.reshape(-1, *(1,) * depth, size)), 0, -1)
    level, scale = heights[..., :1], abs(heights).max(-1) + 1
    up, down = heights[..., 1 : size + 1] - level, heights[..., size + 1 : 2 * size + 1] - level
    slope = (up - down) / 2
    precision = -(up + down)[..., None] * np.eye(size)
    i, j = np.triu_indices(size, 1)
    cross = up[..., i] + up[..., j] + level - heights[..., 2 * size + 1 : -2]
    precision[..., i, j] = precision[..., j, i] = cross
    checks = probes[-2:]
    predicted = level + slope @ checks.T - ((checks @ precision) * checks).sum(-1) / 2
    quadratic = abs(predicted - heights[..., -2:]).max(-1) < 1e-10 * size * scale
    finite = np.isfinite(scale)
    if not finite.any() or not quadratic[finite].all():
        return None
    spectrum, vectors = np.linalg.eigh(np.where(finite[..., None, None], precision, np.eye(size)))
    proper = finite & (spectrum[..., 0] > 1e-9 * scale)
    root = vectors / np.sqrt(spectrum)[..., None, :]
    whitened = (slope[..., None, :] @ root)[..., 0, :]
    log_mass = level[..., 0] + (whitened**2 + np.log(2 * np.pi / spectrum)).sum(-1) / 2
    return Gaussian((root @ whitened[..., None])[..., 0], root, np.where(proper, log_mass, np.nan))


@cache
def cubature(size: int, degree: int) -> tuple[Array, Array]:
    """Two rules for the standard normal, one after the other, each exact to degree 3 or 5.

    They agree on a polynomial of that degree, and on little else. The first is Stroud's rule with
    2d or 2d² + 1 nodes; the second is its rotation, or in one dimension a longer Gauss rule.
    """
    eye = np.sqrt(3) * np.eye(size)
    pairs = [
        a * eye[i] + b * eye[j]
        for i, j in combinations(range(size), 2)
        for a, b in product((1, -1), repeat=2)
    ]
    points = np.array([np.zeros(size), *eye, *-eye, *pairs])
    weights = np.array(
        [1 + size * (size - 7) / 18, *[(4 - size) / 18] * (2 * size), *[1 / 36] * len(pairs)]
    )
    if degree == 3:
        points, weights = np.sqrt(size / 3) * np.array([*eye, *-eye]), np.full(2 * size, 0.5 / size)
    if size == 1:
        longer, other = np.polynomial.hermite_e.hermegauss(4)
        second, other = longer[:, None], other / other.sum()
    else:
        rotation = np.linalg.qr(np.random.default_rng(size).normal(size=(size, size)))[0]
        second, other = points @ rotation, weights
        if degree == 3:  # another radius too, or a function of |x| alone would pass
            second, other = (
                np.array([np.zeros(size), *1.25 * second]),
                np.array([0.36, *0.64 * other]),
            )
    both = np.array([[*weights, *0 * other], [*0 * weights, *other]])
    return np.concatenate([points, second]), both


def fit_dirichlet(log_integrand: LogIntegrand, size: int, depth: int) -> Array | None:
    """The log of the integral of c ∏ x_k^(a_k − 1) over the simplex; None for any other shape."""
    points = np.random.default_rng(size).dirichlet(np.full(size, 2.0), size + 3)
    heights = np.moveaxis(log_integrand(points.reshape(-1, *(1,) * depth, size)), 0, -1)
    design = np.column_stack([np.ones(len(points)), np.log(points)])
    fitted = heights @ np.linalg.pinv(design).T
    if (abs(fitted @ design.T - heights).max(-1) > 1e-9 * (1 + abs(heights).max(-1))).any():
        return None
    log_gamma = FLOAT64.function("log_gamma")
    powers = np.where(fitted[..., 1:] > -1, fitted[..., 1:] + 1, np.nan)
    return fitted[..., 0] + log_gamma(powers).sum(-1) - log_gamma(powers.sum(-1))
