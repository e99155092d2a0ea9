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
    """A count with no upper limit, enumerated over a window that is as wide as its tails demand.

    `table(values)` holds the terms of the log kernel that depend on the data alone.
    """

    def __init__(
        self, name: str, table: Callable[[Array], Array], shape: tuple[int, ...], warmup: int
    ) -> None:
        self.name, self.shape, self.tabulate, self.warmup = name, shape, table, warmup
        self.sweeps = 0
        self.cover(0, 48)

    def cover(self, first: int, stop: int) -> None:
        width = stop - first
        require(
            width * np.prod(self.shape, dtype=float) <= 2**26,
            f"the conditional of {self.name} still has mass beyond {stop}: its tail is too heavy "
            "to enumerate, or the data are outside the support",
        )
        self.first, self.stop, self.values = first, stop, np.arange(first, stop, dtype=float)
        with np.errstate(all="ignore"):
            table = np.fmax(self.tabulate(self.values), -np.inf)
            self.table = np.broadcast_to(table, (1, width, *self.shape[1:]))
            # The table as scaled weights, so that summing the count out is a matrix product.
            flat = self.table.reshape(width, -1)
            self.trend = np.maximum(flat.max(axis=1), -1e300)
            self.factors, self.offsets = scaled_weights((flat - self.trend[:, None])[None])

    def draw(self, rng: np.random.Generator, rest: Callable[[Array], Array]) -> Array:
        """Widen until, at each end, the weights are falling and negligible even as a plateau."""
        while True:
            weights, width = scaled_weights(self.table + rest(self.values))[0], len(self.values)
            possible = (weights.max(axis=1) > 0).all()
            below, above = (
                possible and bool(np.all((end * width < 1e-9) & (end <= inner)))
                for end, inner in ((weights[:, 0], weights[:, 1]), (weights[:, -1], weights[:, -2]))
            )
            if above and (below or not self.first):
                break
            more = width // 4
            self.cover(max(self.first - more * (not below), 0), self.stop + more * (not above))
        full = np.broadcast_to(weights, (self.shape[0], width, *self.shape[1:]))
        drawn = self.first + draw_by_weight(rng, full)
        self.sweeps += 1
        if self.sweeps in (10, 30, 90) and self.sweeps < self.warmup:  # forget a wild start
            used = self.first + np.nonzero(weights * width > 1e-10)[1]
            self.cover(max(int(used.min()) - 4, 0), int(used.max()) + 5)
        return np.asarray(drawn)

    def holds(self, counts: Array) -> bool:
        """Whether the counts are among those enumerated, as a step that sums them out assumes."""
        return bool(self.first <= counts.min() and counts.max() < self.stop)

    def log_total(self, kernel: Callable[[Array], Array]) -> Array:
        """For each chain, the log kernel with every count summed out."""
        rest = kernel(self.values)
        if rest.size == len(rest) * len(self.values):
            weights, top = scaled_weights(rest.reshape(len(rest), -1) + self.trend)
            totals = weights @ self.factors[0]
            if totals.min() > 1e-250:
                return np.asarray((np.log(totals) + self.offsets + top[:, None]).sum(axis=1))
        weights, top = scaled_weights(self.table + rest)
        return np.asarray((np.log(weights.sum(axis=1)) + top).reshape(len(rest), -1).sum(axis=1))
