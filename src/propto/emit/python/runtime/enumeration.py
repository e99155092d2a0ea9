"""Exact draws from a discrete conditional. Log weights have axes (chains, values, *plates)."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from propto.emit.python.runtime.checks import require
from propto.families.draws import Array


def scaled_weights(logs: Array) -> tuple[Array, Array]:
    """Weights whose largest is 1, and its logarithm. NaN, from outside a support, counts as 0."""
    logs = np.fmax(logs, -np.inf)
    top = np.maximum(logs.max(axis=1, keepdims=True), -1e300)
    return np.exp(logs - top), top[:, 0]


def draw_by_weight(rng: np.random.Generator, weights: Array) -> Array:
    """Positions from 0; NaN where every weight is 0."""
    cumulative = weights.cumsum(axis=1)
    total = cumulative[:, -1]
    threshold = rng.random(total.shape) * total
    return np.asarray((cumulative[:, :-1] <= threshold[:, None]).sum(axis=1) + 0 / total)


def draw_enumerated(
    name: str, rng: np.random.Generator, logs: Array, shape: tuple[int, ...]
) -> Array:
    weights = scaled_weights(logs)[0]
    drawn = draw_by_weight(rng, np.broadcast_to(weights, (shape[0], logs.shape[1], *shape[1:])))
    if np.isnan(drawn.sum()):
        raise ValueError(f"no value of {name} is possible: the data are outside the support")
    return drawn


class Counts:
    """A count with no upper limit, enumerated from 0 as far as its tail demands.

    `table(width)` holds the terms of the log kernel that depend on the data alone.
    """

    def __init__(self, name: str, table: Callable[[int], Array], shape: tuple[int, ...]) -> None:
        self.name, self.shape, self.tabulate = name, shape, table
        self.resize(48)

    def resize(self, width: int) -> None:
        require(
            width * np.prod(self.shape, dtype=float) <= 2**26,
            f"the conditional of {self.name} still has mass beyond {width}: its tail is too heavy "
            "to enumerate, or the data are outside the support",
        )
        self.width = width
        with np.errstate(all="ignore"):
            table = np.fmax(self.tabulate(width), -np.inf)
            self.table = np.broadcast_to(table, (1, width, *self.shape[1:]))
            # The table as scaled weights, so that summing the count out is a matrix product.
            flat = self.table.reshape(width, -1)
            self.trend = np.maximum(flat.max(axis=1), -1e300)
            self.factors, self.offsets = scaled_weights((flat - self.trend[:, None])[None])

    def draw(self, rng: np.random.Generator, rest: Callable[[int], Array]) -> Array:
        """Widen until the weights are falling and the last is negligible, even as a plateau."""
        while True:
            weights = scaled_weights(self.table + rest(self.width))[0]
            last, before = weights[:, -1], weights[:, -2]
            ended = (last * self.width < 1e-9) & (last <= before) & (weights.max(axis=1) > 0)
            if ended.all():
                full = (self.shape[0], self.width, *self.shape[1:])
                return draw_by_weight(rng, np.broadcast_to(weights, full))
            self.resize(self.width * 4 // 3)

    def holds(self, counts: Array) -> bool:
        """Whether the counts are among those enumerated, as a step that sums them out assumes."""
        return bool(counts.max() < self.width)

    def log_total(self, rest: Array) -> Array:
        """For each chain, the log kernel with every count summed out."""
        if rest.size == len(rest) * self.width:
            weights, top = scaled_weights(rest.reshape(len(rest), -1) + self.trend)
            totals = weights @ self.factors[0]
            if totals.min() > 1e-250:
                return np.asarray((np.log(totals) + self.offsets + top[:, None]).sum(axis=1))
        weights, top = scaled_weights(self.table + rest)
        return np.asarray((np.log(weights.sum(axis=1)) + top).reshape(len(rest), -1).sum(axis=1))
