"""Features for a Markov transition: d = g(θ′, y) - g(θ, y), from a forward draw (θ, y).

Each g is clipped, and d never is: a sweep is not reversible, so d need not be symmetric.
"""

from collections.abc import Callable, Collection, Mapping
from itertools import combinations, compress
from typing import NamedTuple

import numpy as np

from propto.montecarlo.betting import Array, Batch, Feature
from propto.montecarlo.scales import REACH, Scale, Standard, State, Summary, entry_names, spaced

type LogFactors = Callable[[State, Collection[str]], Mapping[str, Array]]
"""The named terms of the log joint that involve any of some variables."""

_MOST_ENTRIES = 8
_MOST_PROBES = 3
_MOST_PAIRED = 6
_STEP = 0.05
_WIDEST = 1000.0


class _Probe(NamedTuple):
    variable: str
    subject: str
    step: Array


class Statistics:
    """The functions g for the updated variables, fitted to pilot draws of the model.

    They are the variables' entries, the terms of the log joint, and pivots with their squares and
    products. A pivot says how far a variable is from the centre of its full conditional, in
    standard deviations, and so shows an error however small the posterior is beside the prior.
    """

    def __init__(
        self, pilot: State, updated: Collection[str], log_factors: LogFactors | None = None
    ) -> None:
        self._updated, self._log_factors = tuple(updated), log_factors
        self._scales = {name: Scale.of(pilot[name]) for name in updated}
        with np.errstate(all="ignore"):
            self._entries = Summary({name: pilot[name] for name in updated}, _MOST_ENTRIES)
            self._probes = [x for name in updated for x in self._probes_of(name, pilot[name])]
            # Without curvature, as under a Pareto law, a slope says nothing of where the mode is.
            curved = [
                np.nanquantile(np.append(x, _WIDEST), 0.5) < _WIDEST / 2
                for x in self._from_densities(pilot)[2]
            ]
            self._probes = list(compress(self._probes, curved))
            self._fit_regressions(pilot)
            pivots, terms, widths = self._unscaled(pilot, self._entries(pilot))
            self._pivots, self._terms = Standard.of(pivots), Standard.of(terms)
            subjects = [(x.variable, x.subject) for x in self._probes]
            subjects += [self._entries.names[k] for k in self._regressed]
            self._pairs = list(combinations(spaced(len(subjects), _MOST_PAIRED), 2))
            self.features = self._describe(pilot, subjects, widths)
        self._squared_steps, self._draws = np.zeros(len(self._entries.names) + len(subjects)), 0

    def changes(self, before: State, after: State, lost: Array | None = None) -> Batch:
        """A draw that is `lost` has no known state after, and counts as if it could have any."""
        with np.errstate(all="ignore"):
            start, end = self._bounded(before), self._bounded(after)
        steps = (end if lost is None else np.where(lost, 0, end)) - start
        linear = steps[: len(self._squared_steps)]
        self._squared_steps += np.einsum("fd,fd->f", linear, linear)
        self._draws += steps.shape[1]
        return Batch(steps, 0.0 if lost is None else lost / 2)

    def rows(self, state: State) -> dict[str, Array]:
        """The standardised entries and pivots, by subject."""
        count, subjects = len(self._entries.names), [x.subject for x in self.features]
        pivots = subjects[count : len(self._squared_steps)]
        names = [*subjects[:count], *(f"{subject}, given the rest" for subject in pivots)]
        with np.errstate(all="ignore"):
            return dict(zip(names, self._bounded(state), strict=False))

    def jump(self, variable: str) -> float:
        """The root mean square step so far of the variable's most mobile statistic, in its sd."""
        totals = zip(self.features, self._squared_steps, strict=False)
        largest = max(total for feature, total in totals if feature.variable == variable)
        return float(2 * REACH * np.sqrt(largest / self._draws))

    def _probes_of(self, name: str, pilot: Array) -> list[_Probe]:
        scale = self._scales[name]
        if self._log_factors is None or scale is Scale.DISCRETE:
            return []
        shape, count = pilot.shape[1:], pilot[0].size
        names = entry_names(name, shape)
        probes = [
            _Probe(name, names[k], _STEP * (np.arange(count) == k).reshape(shape))
            for k in spaced(count, _MOST_PROBES if count <= _MOST_PROBES else _MOST_PROBES - 1)
        ]
        if count > _MOST_PROBES and scale is not Scale.SIMPLEX:
            whole = np.eye(shape[-1]) if scale is Scale.COVARIANCE else np.ones(shape)
            probes.append(_Probe(name, f"{name} as a whole", _STEP * whole))
        return probes

    def _fit_regressions(self, pilot: State) -> None:
        """Where the log joint has no slope to offer, a pivot is a residual given all else."""
        probed = {probe.variable for probe in self._probes}
        names = self._entries.names
        self._regressed = [k for k, (name, _) in enumerate(names) if name not in probed]
        held = {name: x for name, x in pilot.items() if name not in self._updated}
        self._held = (
            Summary(held, _MOST_ENTRIES, extremes=True) if held and self._regressed else None
        )
        entries = self._entries(pilot)
        predictors = self._predictors(pilot, entries).astype(float)
        gram = predictors @ predictors.T + np.eye(len(predictors))
        self._slopes = np.zeros((len(self._regressed), len(predictors)), np.float32)
        for row, k in enumerate(self._regressed):
            used = np.ones(len(predictors), bool)
            used[: len(names)] = [name != names[k][0] for name, _ in names]
            moments = predictors[used] @ entries[k]
            self._slopes[row, used] = np.linalg.solve(gram[np.ix_(used, used)], moments)

    def _predictors(self, state: State, entries: Array) -> Array:
        held = [self._held(state)] if self._held else []
        return np.concatenate([entries, *held, np.ones_like(entries[:1])])

    def _from_densities(self, state: State) -> tuple[list[Array], list[Array], list[Array]]:
        """A pivot for each probe, the terms of the log joint, and each probe's width."""
        pivots, terms, widths = [], [], []
        if self._log_factors is not None:
            factors = self._log_factors(state, self._updated)
            terms = [*factors.values(), sum(factors.values())]
            for name, _, step in self._probes:
                up, down = (
                    self._log_factors({**state, name: moved}, (name,))
                    for moved in (self._scales[name].moved(state[name], x) for x in (step, -step))
                )
                rise, fall = (sum(side[k] - factors[k] for k in side) for side in (up, down))
                # Newton's step over the width of the Laplace approximation.
                width = 1 / np.sqrt(abs(rise + fall) + (_STEP / _WIDEST) ** 2)
                pivots.append((fall - rise) / 2 * width)
                widths.append(_STEP * width)
        return pivots, terms, widths

    def _unscaled(self, state: State, entries: Array) -> tuple[Array, Array, list[Array]]:
        """The same, with the residuals and their products with the predictions."""
        pivots, terms, widths = self._from_densities(state)
        if self._regressed:
            predicted = self._slopes @ self._predictors(state, entries)
            residuals = entries[self._regressed] - predicted
            pivots.extend(residuals)
            terms.extend(residuals * predicted)
        return np.array(pivots), np.array(terms), widths

    def _bounded(self, state: State) -> Array:
        """Every g, in [-½, ½]."""
        entries = self._entries(state)
        raw_pivots, terms, _ = self._unscaled(state, entries)
        pivots = self._pivots(raw_pivots)
        linear = np.concatenate([entries, pivots, self._terms(terms)]) / np.float32(2 * REACH)
        squares = np.concatenate([entries, pivots]) ** 2 / np.float32(REACH**2) - np.float32(0.5)
        products = [pivots[j] * pivots[k] / np.float32(2 * REACH**2) for j, k in self._pairs]
        return np.vstack([linear, squares, *products])

    def _describe(
        self, pilot: State, pivots: list[tuple[str, str]], widths: list[Array]
    ) -> list[Feature]:
        entries = self._entries.names
        spreads = self._entries.standard.spread[:, 0]
        of_pivots = [*map(np.nanmedian, widths), *spreads[self._regressed]]
        units = [*spreads, *(of_pivots * self._pivots.spread[:, 0])]
        features = [
            self._location(*names, unit * 2 * REACH)
            for names, unit in zip([*entries, *pivots], units, strict=True)
        ]
        if self._log_factors is not None:
            terms = [*self._log_factors(pilot, self._updated), "the log joint density"]
            features += [Feature("", term, unit=2 * REACH) for term in terms]
        features += [
            Feature(name, f"the dependence of {subject} on the other variables", unit=2 * REACH)
            for name, subject in pivots[len(self._probes) :]
        ]
        features += [Feature(*x, "spread", REACH**2 / 2, "relative") for x in (*entries, *pivots)]
        for j, k in self._pairs:
            variable = pivots[j][0] if pivots[j][0] == pivots[k][0] else ""
            subject = f"the dependence between {pivots[j][1]} and {pivots[k][1]}"
            features.append(Feature(variable, subject, unit=2 * REACH**2))
        return features

    def _location(self, variable: str, subject: str, unit: float) -> Feature:
        scale = self._scales[variable]
        if subject.startswith("the variation") or scale in (Scale.UNIT, Scale.COVARIANCE):
            return Feature(variable, subject, "location", 2 * REACH)
        relative = scale in (Scale.POSITIVE, Scale.SIMPLEX)
        return Feature(variable, subject, "location", unit, "relative" if relative else "absolute")
