"""Whether a sampler leaves the posterior invariant."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from propto.montecarlo.betting import Array, Batch
from propto.montecarlo.invariance import Statistics
from propto.montecarlo.scales import State, as_rows, entry_names, spaced
from propto.montecarlo.sequential import Experiment
from propto.testing.calling import Caller, length, name_of, number_text, part
from propto.testing.derived import derived
from propto.testing.ledger import assertion
from propto.testing.regime import Regime
from propto.testing.results import Calibration, Finding, Result, Verdict
from propto.testing.running import ALPHA, Budget, monte_carlo
from propto.testing.settings import ModelLike, regimes_of

_DRAWS = {False: 24_000, True: 100_000}
_PILOT = 1000
_MOST_RETURNS = 60
_MOST_LOST = 0.05
_FEWEST_MOVES = 10


def assert_invariant(
    model: ModelLike,
    sweep: Callable[..., Mapping[str, Any]],
    *,
    vectorized: bool = False,
    draws: int | None = None,
    alpha: float = ALPHA,
    seconds: float | None = None,
    seed: int = 0,
) -> Result:
    """Assert that one sweep keeps a draw from the posterior a draw from it, and that it moves.

    `sweep` asks by name for `rng` and for any variable, constant or size, and returns a dict of the
    unknowns that it updated. If `vectorized`, every random variable has a leading batch axis. A
    right sampler fails with probability at most `alpha`. Running past `seconds` is a failure.
    """
    __tracebackhide__ = True
    budget = Budget(_DRAWS[vectorized] if draws is None else draws, alpha, seconds)

    def check() -> Result:
        rng = np.random.default_rng(seed)
        trials = [_Trial(regime, sweep, vectorized, rng) for regime in regimes_of(model, seed)]
        result, telling, suspect = monte_carlo([x.experiment for x in trials], budget, rng)
        if suspect is not None:
            formula = derived(trials[telling].regime, suspect)
            result = replace(result, details=(*result.details, *formula))
        if result.verdict is Verdict.HOLDS:
            _require_movement(trials)
            result = replace(result, details=(*result.details, *_coverage(trials[0])))
        return replace(result, calibration=trials[telling].calibration())

    return assertion(f"{name_of(sweep)} leaves the posterior invariant", seed, check)


class _Trial:
    """A sampler in one regime, with a tally of what it has moved."""

    def __init__(
        self, regime: Regime, sweep: Callable[..., Any], vectorized: bool, rng: np.random.Generator
    ) -> None:
        self.regime, self._vectorized = regime, vectorized
        self._sweep = Caller(sweep, ["rng", *regime.variables, *regime.constants])
        pilot = regime.draws(rng, _PILOT)
        # Enough calls for a random scan to visit each variable.
        self.updated = tuple(self._updates(part(pilot, slice(97)), rng))
        self._statistics = Statistics(pilot, self.updated, regime.log_factors)
        self.varies = {name: np.ptp(as_rows(pilot[name]), axis=1) > 0 for name in self.updated}
        self.moves = {name: np.zeros(pilot[name].shape[1:], int) for name in self.updated}
        self.draws = self.lost = 0
        self._kept: tuple[State, State] = pilot, pilot
        self.experiment = Experiment(
            str(regime), self._statistics.features, self._draw, regime.largest_batch
        )

    def _draw(self, rng: np.random.Generator, size: int) -> Batch:
        before = self.regime.simulate(rng, max(size, 2))
        after = {**before, **self._updates(before, rng)}
        lost = self._return_to_window(after, rng) if self.regime.windowed else None
        for name in self.updated:
            self.moves[name] += (after[name] != before[name]).sum(0)
        self.draws += length(before)
        if length(before) >= length(self._kept[0]) or self.draws == length(before):
            self._kept = before, after
        return self._statistics.changes(before, after, lost)

    def _return_to_window(self, state: dict[str, Array], rng: np.random.Generator) -> Array:
        state.update({name: state[name].copy() for name in self.updated})
        away = np.flatnonzero(~self.regime.inside_window(state))
        for _ in range(_MOST_RETURNS):
            if not len(away):
                break
            # A batch of one trips up vectorised code that squeezes its arrays.
            chosen = np.resize(away, max(len(away), 1 + self._vectorized))
            for name, values in self._updates(part(state, chosen), rng).items():
                state[name][away] = values[: len(away)]
            away = away[~self.regime.inside_window(part(state, away))]
        self.lost += len(away)
        return np.isin(np.arange(length(state)), away)

    def _updates(self, state: State, rng: np.random.Generator) -> dict[str, Array]:
        returned = self._sweep.over(state, {**self.regime.constants, "rng": rng}, self._vectorized)
        results = [returned] if self._vectorized else returned
        if not all(isinstance(result, Mapping) for result in results):
            raise TypeError(f"{self._sweep.name} must return a dict of the unknowns it updated")
        names = dict.fromkeys(name for result in results for name in result)
        unknowns = [x for x in self.regime.variables if x not in (self.regime.observed or ())]
        if strays := [str(name) for name in names if name not in unknowns]:
            listed = f"{', '.join(strays)}, but the unknowns are {', '.join(unknowns)}"
            raise TypeError(f"{self._sweep.name} returned {listed}")
        if not names:
            raise Finding(Verdict.STUCK, f"{self._sweep.name} updates nothing")
        updates = {name: self._gathered(name, results, state) for name in names}
        self._require_support(state, updates)
        return {
            name: x.astype(state[name].dtype) if (x == np.round(x)).all() else x
            for name, x in updates.items()
        }

    def _gathered(self, name: str, results: list[Mapping[str, Any]], state: State) -> Array:
        old = [state[name]] if self._vectorized else state[name]
        values = [result.get(name, kept) for result, kept in zip(results, old, strict=True)]
        wanted = np.shape(old[0])
        for shape in set(map(np.shape, values)) - {wanted}:
            summary = f"{self._sweep.name} returned {name} with shape {shape}, not {wanted}"
            raise Finding(Verdict.UNDEFINED, summary)
        return np.array(values, dtype=float).reshape(state[name].shape)

    def _require_support(self, state: State, updates: State) -> None:
        def at(faulty: Array) -> tuple[str, str]:
            k = int(faulty.argmax())
            returned = ", ".join(f"{name} = {number_text(x[k])}" for name, x in updates.items())
            return self._sweep.at(
                {**self.regime.constants, **part(state, k)}
            ), f"it gave {returned}"

        for name, values in updates.items():
            if (faulty := ~np.isfinite(as_rows(values)).all(0)).any():
                summary = f"{self._sweep.name} returned NaN or infinity in {name}"
                raise Finding(Verdict.UNDEFINED, summary, *at(faulty))
        for name, faulty in self.regime.impossible({**state, **updates}).items():
            if faulty.any():
                summary = f"after {self._sweep.name}, {name} is outside its support"
                raise Finding(Verdict.WRONG, summary, *at(faulty))

    def calibration(self) -> Calibration:
        before, after = self._kept
        samples = {
            entry_names(name, before[name].shape[1:])[k]: tuple(
                as_rows(state[name])[k] for state in (before, after)
            )
            for name in self.updated
            for k in spaced(before[name][0].size, 2)
        }
        if (log_factors := self.regime.log_factors) is not None:
            logs = (sum(log_factors(state, self.updated).values()) for state in (before, after))
            samples["log joint density"] = tuple(logs)
        return Calibration("before the sweep", "after the sweep", samples)


def _require_movement(trials: list[_Trial]) -> None:
    """Standing still is invariant too, and so is a sampler that no one sees come back."""
    draws = sum(trial.draws for trial in trials)
    if (lost := min(trial.lost / trial.draws for trial in trials)) > _MOST_LOST:
        summary = f"{lost:.0%} of the chains left the window of the prior and did not return"
        raise Finding(Verdict.INCONCLUSIVE, summary, "is the posterior proper?")
    for name in trials[0].updated:
        tallies = [(x.moves[name], x.varies[name]) for x in trials if name in x.updated]
        total = sum(moves.max() for moves, _ in tallies)
        if total < _FEWEST_MOVES:
            summary = f"{name} moved in only {total}" if total else f"{name} never moved in"
            raise Finding(Verdict.STUCK, f"{summary}{' of' * bool(total)} {draws:,} sweeps")
        # One regime may hold an entry still, but only a fault does so in all.
        still = [(moves.ravel() == 0) & varies & (moves.max() > 100) for moves, varies in tallies]
        if all(entries.any() for entries in still):
            entry = entry_names(name, tallies[0][0].shape)[still[0].argmax()]
            raise Finding(Verdict.STUCK, f"{entry} never moved in {trials[0].draws:,} sweeps")


def _coverage(trial: _Trial) -> list[str]:
    regime = trial.regime
    held = [x for x in regime.variables if x not in (*trial.updated, *(regime.observed or ()))]
    notes = [f"held fixed: {', '.join(held)}"] if held else []
    if regime.windowed:
        notes.append(f"drawn from a window of the prior: {', '.join(regime.windowed)}")
    return notes
