"""Batched draws that NumPy's generator lacks. Generated samplers carry copies of these."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def draw_truncated_normal(
    rng: np.random.Generator, mean: Array, variance: Array, lower: Array, upper: Array
) -> Array:
    """Invert the distribution function in log space, which is exact far into either tail."""
    from scipy.special import log_ndtr, ndtri_exp

    sd = np.sqrt(variance)
    low, high = np.broadcast_arrays((lower - mean) / sd, (upper - mean) / sd)
    mirrored = low > -high
    left = log_ndtr(np.where(mirrored, -high, low))
    right = log_ndtr(np.where(mirrored, -low, high))
    z = ndtri_exp(right + np.log1p(rng.random(low.shape) * np.expm1(left - right)))
    return np.asarray(np.clip(mean + sd * np.where(mirrored, -z, z), lower, upper))


def draw_dirichlet(rng: np.random.Generator, concentration: Array) -> Array:
    """Along the last axis. Gamma(a) = Gamma(a + 1) U^(1/a) in logs, so small a cannot give 0/0."""
    logs = np.log(rng.standard_gamma(concentration + 1))
    logs -= rng.standard_exponential(logs.shape) / concentration
    weights = np.exp(np.maximum(logs - logs.max(axis=-1, keepdims=True), -700))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def draw_position(rng: np.random.Generator, weights: Array) -> Array:
    """A position along the last axis, from 0, with probability proportional to its weight."""
    cumulative = np.cumsum(weights, axis=-1)
    threshold = rng.random(cumulative.shape[:-1]) * cumulative[..., -1]
    return np.asarray((cumulative[..., :-1] <= threshold[..., None]).sum(axis=-1))


def bartlett_factor(rng: np.random.Generator, df: Array, shape: tuple[int, ...]) -> Array:
    """A lower-triangular A such that AAᵀ is Wishart with the identity for its scale."""
    diagonal = np.arange(shape[-1])
    factor = np.tril(rng.standard_normal(shape), -1)
    remaining = np.asarray(df)[..., None] - diagonal
    factor[..., diagonal, diagonal] = np.sqrt(rng.chisquare(remaining, shape[:-1]))
    return factor


def draw_wishart(rng: np.random.Generator, df: Array, scale: Array) -> Array:
    """With mean df × scale."""
    root = np.linalg.cholesky(scale) @ bartlett_factor(rng, df, scale.shape)
    return np.asarray(root @ root.mT)


def draw_inverse_wishart(rng: np.random.Generator, df: Array, scale: Array) -> Array:
    """The inverse of a Wishart draw whose scale is the inverse of this one."""
    root = np.linalg.solve(bartlett_factor(rng, df, scale.shape), np.linalg.cholesky(scale).mT)
    return np.asarray(root.mT @ root)
