"""Where the chains start."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from propto.emit.python.runtime.running import State
from propto.families.draws import Array, draw_dirichlet, draw_position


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


def starting_labels(
    rng: np.random.Generator, data: Array, shape: tuple[int, int], levels: int
) -> Array:
    """Labels from 1 that group like rows of the data, around seeds spread as in k-means++."""
    rows = data.reshape(shape[1], -1)
    rows = rows / (rows.std(axis=0) + 1e-300)
    distances, weights = [], np.ones(shape)
    for _ in range(levels):
        seeds = rows[draw_position(rng, weights + 1e-300)]
        distances.append(((rows - seeds[:, None]) ** 2).sum(axis=-1))
        weights = np.min(distances, axis=0)
    return np.asarray(1 + np.argmin(distances, axis=0))


def best_start(
    start: Callable[[], State], step: Callable[..., State], log_joint: Callable[..., Array]
) -> State:
    """Every chain takes the best of many short runs: a mixture seldom leaves a poor local mode.

    The chains then also agree on which component has which label.
    """
    runs: list[State] = []
    while sum(len(x[0]) for x in runs) < 16:
        state = start()
        for _ in range(12):
            state = step(*state)
        runs.append(state)
    best = np.concatenate([np.fmax(log_joint(*x), -np.inf) for x in runs]).argmax()
    return tuple(np.concatenate(x)[[best] * len(x[0])] for x in zip(*runs, strict=True))
