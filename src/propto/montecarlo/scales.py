"""Puts variables on scales where their changes show. All of it is fitted to pilot draws.

A wrong guess here costs power only: any fixed function of the draws makes a valid feature.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum

import numpy as np
from scipy.special import expit, logit

from propto.montecarlo.betting import Array

type State = Mapping[str, Array]
"""Values of the random variables by name, each with a leading batch axis."""

REACH = 3.5
"""Standardised values are clipped this far out."""


class Scale(Enum):
    REAL = "real"
    POSITIVE = "positive"
    UNIT = "unit"
    SIMPLEX = "simplex"
    COVARIANCE = "covariance"
    DISCRETE = "discrete"

    @classmethod
    def of(cls, pilot: Array) -> Scale:
        if (pilot == np.round(pilot)).all():
            return cls.DISCRETE
        square = pilot.ndim > 2 and pilot.shape[-1] == pilot.shape[-2] > 1
        if square and np.allclose(pilot, pilot.swapaxes(-1, -2)):
            return cls.COVARIANCE
        if pilot.min() < 0:
            return cls.REAL
        if pilot.ndim > 1 and np.allclose(pilot.sum(-1), 1):
            return cls.SIMPLEX
        return cls.UNIT if 0.5 < pilot.max() <= 1 else cls.POSITIVE

    def free(self, values: Array) -> Array:
        """The values on an unbounded scale."""
        match self:
            case Scale.POSITIVE | Scale.SIMPLEX:
                return np.log(values)
            case Scale.UNIT:
                return logit(values)
            case Scale.COVARIANCE:
                variances = np.diagonal(values, axis1=-2, axis2=-1)[..., None]
                correlations = values / np.sqrt(variances * variances.swapaxes(-1, -2))
                return np.where(np.eye(values.shape[-1]), np.log(variances), correlations)
        return values

    def moved(self, values: Array, step: Array) -> Array:
        """The values a step away on the unbounded scale, and still inside their domain."""
        match self:
            case Scale.POSITIVE:
                return values * np.exp(step)
            case Scale.UNIT:
                return expit(logit(values) + step)
            case Scale.SIMPLEX:
                weights = values * np.exp(step)
                return weights / weights.sum(-1, keepdims=True)
            case Scale.COVARIANCE:
                stretch = np.eye(values.shape[-1]) + step / 2
                return stretch @ values @ stretch.swapaxes(-1, -2)
        return values + step


@dataclass(frozen=True)
class Standard:
    """A centre and a spread for each row, from quantiles, so that heavy tails do no harm."""

    centre: Array
    spread: Array

    @classmethod
    def of(cls, rows: Array) -> Standard:
        rows = np.nan_to_num(rows, nan=0, posinf=1e30, neginf=-1e30)
        least, low, centre, high, most = np.quantile(rows, [0, 0.05, 0.5, 0.95, 1], axis=1)
        spread = np.where(high > low, (high - low) / 3.29, (most - least) / 3.29)
        return cls(centre[:, None], np.where(spread > 1e-9 * abs(centre), spread, np.inf)[:, None])

    def __call__(self, rows: Array) -> Array:
        """In [-REACH, REACH]; an undefined value counts as the lowest."""
        standard = ((rows - self.centre) / self.spread).astype(np.float32)
        return np.fmin(np.fmax(standard, -REACH, out=standard), REACH, out=standard)


def as_rows(values: Array) -> Array:
    """One row for each entry of a variable, one column a draw."""
    return values.reshape(len(values), -1).T


def entry_names(name: str, shape: tuple[int, ...]) -> list[str]:
    return [f"{name}{list(at)}" if at else name for at in np.ndindex(shape)]


def spaced(count: int, most: int) -> list[int]:
    """At most `most` positions, with the first and the last, where loops go wrong."""
    return sorted({round(k) for k in np.linspace(0, count - 1, min(count, most))})


class Summary:
    """A few standardised rows for some variables: entries, and the mean and spread of them all."""

    def __init__(self, pilot: State, most_entries: int, extremes: bool = False) -> None:
        self._extremes = extremes
        self._scales = {name: Scale.of(values) for name, values in pilot.items()}
        self._entries = {name: spaced(x[0].size, most_entries) for name, x in pilot.items()}
        self.names: list[tuple[str, str]] = []
        """The variable and the subject of each row."""
        for name, values in pilot.items():
            entries = entry_names(name, values.shape[1:])
            subjects = [entries[k] for k in self._entries[name]]
            if len(entries) > 1:
                subjects += [f"the mean of {name}", f"the variation within {name}"]
                subjects += [f"the least of {name}", f"the largest of {name}"] * extremes
            self.names += [(name, subject) for subject in subjects]
        self.standard = Standard.of(self._raw(pilot))

    def _raw(self, state: State) -> Array:
        rows: list[Array] = []
        for name, scale in self._scales.items():
            free = as_rows(scale.free(state[name]))
            rows.extend(free[k] for k in self._entries[name])
            if len(free) > 1:
                share = np.full(len(free), 1 / len(free))
                mean = share @ free
                variance = share @ (free - mean) ** 2
                rows += [mean, variance**0.25]
                rows += [free.min(0), free.max(0)] if self._extremes else []
        return np.array(rows, dtype=float)

    def __call__(self, state: State) -> Array:
        return self.standard(self._raw(state))
