"""Bets against the claim that some bounded features have mean zero.

For d ≥ -1 and 0 ≤ λ < 1, exp(λd - ψd²) ≤ 1 + λd with ψ = -log(1 - λ) - λ (Fan, Grama and Liu,
2015). So exp(λΣd - ψΣd²) is a non-negative supermartingale if the claim is right, as is any average
of such bets. By Ville's inequality it ever reaches 1/α with probability at most α, whatever the
tails of the quantities behind the features and whenever the test stops.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

type Array = Any

_STAKES = 0.9 * 0.5 ** np.arange(11)
_PENALTIES = -np.log1p(-_STAKES) - _STAKES
_LEARNT_SHARE = 0.25
_MOST_LEARNT = 2000
"""Draws of each batch from which the features' covariance is learnt."""


@dataclass(frozen=True)
class Feature:
    """What a feature measures, so that its mean can be put into words."""

    variable: str
    subject: str
    """The variable, one of its entries, or a statistic."""
    kind: Literal["location", "spread", "other"] = "other"
    unit: float = 1.0
    """The change in the subject for a unit change in the feature's mean."""
    measure: Literal["absolute", "relative", "deviations"] = "deviations"
    deviations: float = 7.0
    """The same change in standard deviations, or where there are none, on the log scale."""


class Batch(NamedTuple):
    """Independent draws of the features: one row a feature, one column a draw."""

    values: Array
    slack: Array = 0.0
    """For each draw, how far its values may be from ones that have mean zero."""


class Estimate(NamedTuple):
    feature: Feature
    mean: float
    z: float
    visible: float
    """The mean that the bets would very probably have caught."""


class Bets:
    """The wealth of bets on each feature, and on one direction learnt from earlier batches."""

    def __init__(self, features: Sequence[Feature]) -> None:
        count = len(features)
        self.features = (*features, Feature("", "a combination of the statistics"))
        self.draws = 0
        self._sums = np.zeros(count + 1)
        self._squares = np.zeros((2, count + 1))
        self._slack = 0.0
        self._gram = np.zeros((count, count))
        self._learnt_from = 0
        self._direction = np.zeros(count)
        self._shares = np.append(np.full(count, (1 - _LEARNT_SHARE) / count), _LEARNT_SHARE)

    def add(self, batch: Batch) -> None:
        values = batch.values
        slack = np.broadcast_to(batch.slack, values.shape[1]).astype(float)
        if not (np.maximum(values.max(0), -values.min(0)) + slack <= 1 + 1e-6).all():
            raise ValueError("features must lie in [-1, 1], their slack included")
        learnt = self._direction.astype(values.dtype) @ values
        squares = np.append(np.einsum("fd,fd->f", values, values), learnt @ learnt) + slack @ slack
        cross = 2 * np.append(values @ slack, learnt @ slack) if slack.any() else 0
        self._squares += [squares - cross, squares + cross]
        self._sums += np.append(values.sum(1), learnt.sum())
        self._slack += slack.sum()
        self.draws += len(slack)
        self._learn(values[:, :_MOST_LEARNT])

    def _learn(self, values: Array) -> None:
        """Hotelling's direction, less the components that are no larger than their noise."""
        self._gram += values @ values.T
        self._learnt_from += values.shape[1]
        spread = np.sqrt(np.diag(self._gram) / self._learnt_from) + 1e-9
        correlation = self._gram / self._learnt_from / np.outer(spread, spread)
        variances, axes = np.linalg.eigh(correlation)
        variances = variances + 0.01
        z = axes.T @ (self._sums[:-1] / spread) / np.sqrt(self.draws * variances)
        direction = axes @ (z**3 / (4 + z**2) / np.sqrt(variances)) / spread
        self._direction = direction / (abs(direction).sum() + 1e-300)

    @property
    def log_wealth(self) -> float:
        gains = np.array([self._sums, -self._sums]) - self._slack
        each = gains[..., None] * _STAKES - self._squares[..., None] * _PENALTIES
        top = each.max()
        return float(top + np.log(np.exp(each - top).mean((0, 2)) @ self._shares))

    @property
    def z(self) -> Array:
        """Each feature's mean in standard errors, after its slack. It guides but never decides."""
        excess = np.maximum(abs(self._sums) - self._slack, 0)
        return np.sign(self._sums) * excess / np.sqrt(self._squares.mean(0) + 1)

    def estimates(self, alpha: float) -> list[Estimate]:
        needed = np.log(2 * len(_STAKES) / (alpha * self._shares))
        squares = self._squares.max(0)
        total = ((needed[:, None] + squares[:, None] * _PENALTIES) / _STAKES).min(1)
        visible = (total + 2 * self._slack + 2 * np.sqrt(squares)) / self.draws
        columns = self.features, self._sums / self.draws, self.z, visible
        return [Estimate(*row) for row in zip(*columns, strict=True)]
