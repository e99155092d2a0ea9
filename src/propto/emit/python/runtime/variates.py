"""Draws that stay inside their domains."""

from __future__ import annotations

from typing import Any

import numpy as np

from propto.families.draws import Array


def each(value: Any, size: tuple[int, ...], rank: int = 0) -> Array:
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


def walds(rng: np.random.Generator, mean: Any, shape: Any, size: tuple[int, ...]) -> Array:
    """Inverse Gaussian draws (Michael, Schucany and Haas), written not to cancel at a huge mean."""
    half = rng.standard_normal(size) ** 2 / (2 * shape)
    root = 1 / (1 / mean + half + np.sqrt(half * (half + 2 / mean)))
    smaller = rng.random(size) * (1 + root / mean) <= 1
    return np.asarray(np.where(smaller, root, mean * (mean / root)))
