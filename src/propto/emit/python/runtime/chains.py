"""Starting values, draws that stay inside their domains, and checks of the results."""

from __future__ import annotations

from typing import Any

import numpy as np

from propto.emit.python.runtime.checks import require
from propto.families.draws import Array, draw_dirichlet


def each(value: Any, size: tuple[int, ...], rank: int = 1) -> Array:
    """A parameter of this rank, repeated for each draw."""
    return np.asarray(value + np.zeros(size + (1,) * rank))


def normals(rng: np.random.Generator, size: tuple[int, ...]) -> Array:
    return rng.standard_normal(size)


def gammas(rng: np.random.Generator, shape: Any, size: tuple[int, ...]) -> Array:
    """Gamma draws of rate 1. A tiny shape would give 0, whose reciprocal is no number."""
    return np.asarray(np.maximum(rng.standard_gamma(shape, size), 1e-150))


def betas(rng: np.random.Generator, alpha: Any, beta: Any, size: tuple[int, ...]) -> Array:
    """Beta draws that do not round to 0 or 1."""
    return np.asarray(np.minimum(np.maximum(rng.beta(alpha, beta, size), 1e-150), 1 - 2**-53))


def starting_value(
    rng: np.random.Generator,
    domain: str,
    shape: tuple[int, ...],
    lower: Any = -np.inf,
    upper: Any = np.inf,
) -> Array:
    """A moderate random value inside the limits: draws from a vague prior would be wild."""
    share = rng.uniform(0.2, 0.8, shape)
    if domain == "simplex":
        return draw_dirichlet(rng, np.full(shape, 10.0))
    if domain == "definite":
        return np.asarray(2 * share[..., :1, :1] * np.eye(shape[-1]))
    natural = {"real": (-np.inf, np.inf), "unit": (0, 1), "correlation": (-1, 1)}
    floor, ceiling = natural.get(domain, (0, np.inf))
    lower, upper = np.maximum(lower, floor), np.minimum(upper, ceiling)
    if domain == "integer":
        span = np.where(np.isfinite(upper), upper - lower + 1, 3)
        return np.asarray(np.floor(lower + span * rng.random(shape)))
    low = np.maximum(lower, np.minimum(upper - 2, -1))
    return np.asarray(low + share * np.minimum(upper - low, 2))


def finite(name: str, values: Array) -> Array:
    require(np.isfinite(values), f"the draws of {name} are not finite: is the posterior proper?")
    return values


def integers(name: str, values: Array) -> Array:
    return np.asarray(finite(name, values), np.int64)


def whole_number(name: str, value: int, least: int) -> int:
    whole = isinstance(value, int | np.integer) and value >= least
    require(whole, f"{name} must be an integer, at least {least}")
    return int(value)


def walds(rng: np.random.Generator, mean: Any, shape: Any, size: tuple[int, ...]) -> Array:
    """Inverse Gaussian draws (Michael, Schucany and Haas), written not to cancel at a huge mean."""
    half = rng.standard_normal(size) ** 2 / (2 * shape)
    root = 1 / (1 / mean + half + np.sqrt(half * (half + 2 / mean)))
    smaller = rng.random(size) * (1 + root / mean) <= 1
    return np.asarray(np.where(smaller, root, mean * (mean / root)))


def settled(name: str, values: Array) -> Array:
    """For an unknown with an improper prior, under which an improper posterior drifts away."""
    sizes: Array = np.abs(finite(name, values))
    inside = sizes.max() < 1e30 and np.median(sizes) > 1e-30
    require(inside, f"the draws of {name} drift without limit: the posterior is improper")
    return np.asarray(values)
