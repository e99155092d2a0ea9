"""Features for claims about a number: a marginal likelihood, or a conditional mean."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from propto.montecarlo.betting import Array, Batch, Feature
from propto.montecarlo.scales import REACH, State, Summary

_MOST_CONTEXT = 4
_CLIP = 40.0
"""Residuals are clipped at this many root mean squares of the pilot's."""
_TAIL, _LEAST_TAIL_INDEX = 200, 1.6
UNDERSTATED = 2.0
"""The factor by which the pilot may understate a root mean square."""


class Weighted:
    """Rows with conditional mean zero, and their products with the conditioning variables."""

    def __init__(self, features: Sequence[Feature], given: State) -> None:
        with np.errstate(all="ignore"):
            self._context = Summary(given, _MOST_CONTEXT) if given else None
        self.features = list(features) + [
            Feature(x.variable, f"the dependence of {x.subject} on {other}", unit=np.sign(x.unit))
            for _, other in (self._context.names if self._context else ())
            for x in features
        ]

    def __call__(self, batch: Batch, given: State) -> Batch:
        with np.errstate(all="ignore"):
            weights = self._context(given) / REACH if self._context else ()
        rows = [batch.values, *(batch.values * weight for weight in weights)]
        return Batch(np.concatenate(rows), batch.slack)


def bridge(at_posterior: Array, at_prior: Array) -> Batch:
    """The identity E_posterior[1/(1 + r)] = E_prior[r/(1 + r)] of Meng and Wong (1996).

    The arguments are log r, the log likelihood less the claimed log marginal likelihood, at a draw
    from each. The mean is positive if the claim is too large.
    """
    return Batch((expit(-at_posterior) - expit(at_prior))[None])


class Residuals:
    """Bounds rows that have mean zero but no bound, and allows for what the clipping removes.

    No test of a mean is valid for all tails (Bahadur and Savage, 1956). This one is valid if the
    pilot understates no root mean square by more than UNDERSTATED, since clipping at c moves the
    mean by at most E[x²]/4c.
    """

    def __init__(self, pilot: Array, tolerance: float) -> None:
        """A mean within `tolerance` of zero is taken as zero."""
        spread = np.maximum(np.sqrt((pilot**2).mean(1)), _CLIP * tolerance)
        self.limits = _CLIP * spread
        self._slack = UNDERSTATED**2 / (4 * _CLIP**2) + 1 / _CLIP**2
        tail = np.log(np.sort(abs(pilot), 1)[:, -_TAIL - 1 :] + _CLIP * tolerance)
        # Under a power law these are exponential, with the tail index for their rate. Their mean
        # is Hill's estimate; the median is not misled by the jumps of a discrete variable.
        spacings = np.diff(tail) * np.arange(tail.shape[1] - 1, 0, -1)
        self.heavy = bool((np.median(spacings, 1) > np.log(2) / _LEAST_TAIL_INDEX).any())
        """Whether the tails may be too heavy for the slack, or even for a mean."""

    def __call__(self, rows: Array) -> Batch:
        return Batch(np.clip(rows / self.limits[:, None], -1, 1) * (1 - self._slack), self._slack)
