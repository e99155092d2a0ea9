"""Whether a sampler leaves the posterior invariant."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from statistics import median
from typing import Any, Unpack

import numpy as np

from propto.montecarlo.betting import Array, Batch
from propto.montecarlo.invariance import Statistics
from propto.montecarlo.scales import State, as_rows, entry_names
from propto.montecarlo.sequential import Experiment
from propto.testing.calling import length, name_of, part
from propto.testing.derived import derived
from propto.testing.ledger import assertion
from propto.testing.plan import ModelLike, Plan, SamplerOptions
from propto.testing.regime import Regime
from propto.testing.results import Calibration, Finding, Result, Verdict
from propto.testing.running import monte_carlo
from propto.testing.sweep import Sweep

_DRAWS = {False: 24_000, True: 100_000}
_PILOT = 1000
_MOST_RETURNS, _MOST_WORK = 500, 30
"""Sweeps to bring a chain back into the window: for any one, and on average."""
_FEW_LOST, _MOST_LOST = 0.01, 0.05
_FEWEST_MOVES = 10
_PLOTTED = 4
_LEAST_JUMP = 1e-3
"""The root mean square of a sweep's steps, in standard deviations."""
_NOTABLE_BUILD_UP = 3
_MOST_LENGTHENING = 8
"""Small steps show little of an error, so by default they get up to this many times the draws."""


def assert_invariant(
    model: ModelLike, sweep: Callable[..., Any], **options: Unpack[SamplerOptions]
) -> Result:
    """Assert that one sweep keeps a draw from the posterior a draw from it, and that it moves.

    `sweep` asks by name for `rng` and for any variable, constant or size, and returns a dict of the
    unknowns that it updated.
    """
    __tracebackhide__ = True
    plan = Plan.of(options, _DRAWS, SamplerOptions)

    def check() -> Result:
        rng = np.random.default_rng(plan.seed)
        trials = list(_trials(plan.regimes(model), sweep, plan.vectorized, rng))
        if not trials:
            raise Finding(Verdict.STUCK, f"{name_of(sweep)} updates nothing")
        budget = plan.budget
        if "draws" not in options:
            slowest = max(_build_up(name, trials) for x in trials for name in x.updated)
            budget = replace(budget, draws=budget.draws * round(min(slowest, _MOST_LENGTHENING)))
        result, telling, suspect = monte_carlo([x.experiment for x in trials], budget, rng)
        trial = trials[telling]
        if result.verdict is Verdict.HOLDS:
            _require_returns(trials)
            notes = [x for name in trial.updated for x in _movement(name, trials)]
            notes += _coverage(trial)
        else:
            notes = [] if suspect is None else derived(trial.regime, suspect)
            notes += trial.sweep.function.defaults()
        return replace(result.noting(*notes), calibration=trial.calibration())

    return assertion(f"{name_of(sweep)} leaves the posterior invariant", plan.seed, check)


def _trials(
    regimes: list[Regime], function: Callable[..., Any], vectorized: bool, rng: np.random.Generator
) -> Iterator[_Trial]:
    """One for each regime in which the sampler updates anything."""
    for regime in regimes:
        sweep, pilot = Sweep(regime, function, vectorized), regime.draws(rng, _PILOT)
        # Enough calls for a random scan to visit each variable, and no size of the model's.
        before = part(pilot, slice(97))
        if after := sweep(before, rng):
            trial = _Trial(regime, sweep, pilot, tuple(after))
            trial.statistics.changes(before, {**before, **after})
            yield trial


def _build_up(name: str, trials: list[_Trial]) -> float:
    """How many times its size in one sweep a shift can reach, in a typical regime.

    A Gibbs step jumps √2 standard deviations, and shows the whole of its error at once.
    """
    jump = median(trial.statistics.jump(name) for trial in trials if name in trial.updated)
    return max(2 / max(jump, _LEAST_JUMP) ** 2, 1)


class _Trial:
    """A sampler in one regime, with a tally of what it has moved."""

    def __init__(
        self, regime: Regime, sweep: Sweep, pilot: State, updated: tuple[str, ...]
    ) -> None:
        self.regime, self.sweep, self.updated = regime, sweep, updated
        self.statistics = Statistics(pilot, self.updated, regime.log_factors)
        self.varies = {name: np.ptp(as_rows(pilot[name]), axis=1) > 0 for name in self.updated}
        self.moves = {name: np.zeros(pilot[name].shape[1:], int) for name in self.updated}
        self.draws = self.lost = 0
        self._kept: tuple[State, State] = pilot, pilot
        self.experiment = Experiment(
            str(regime), self.statistics.features, self._draw, regime.largest_batch
        )

    def _draw(self, rng: np.random.Generator, size: int) -> Batch:
        before = self.regime.simulate(rng, max(size, 2))
        after = {**before, **self.sweep(before, rng)}
        lost = self._return_to_window(after, rng) if self.regime.windowed else None
        for name in self.updated:
            self.moves[name] += (after[name] != before[name]).sum(0)
        self.draws += length(before)
        if length(before) >= length(self._kept[0]) or self.draws == length(before):
            self._kept = before, after
        return self.statistics.changes(before, after, lost)

    def _return_to_window(self, state: dict[str, Array], rng: np.random.Generator) -> Array:
        state.update({name: values.copy() for name, values in state.items()})
        away = np.flatnonzero(~self.regime.inside_window(state))
        spare = _MOST_WORK * length(state)
        for step in range(_MOST_RETURNS):
            spare -= len(away)
            if spare < 0 or len(away) <= _FEW_LOST * length(state) * step / _MOST_RETURNS:
                break
            # A batch of one trips up vectorised code that squeezes its arrays.
            chosen = np.resize(away, max(len(away), 1 + self.sweep.vectorized))
            for name, values in self.sweep(part(state, chosen), rng).items():
                state[name][away] = values[: len(away)]
            away = away[~self.regime.inside_window(part(state, away))]
        self.lost += len(away)
        return np.isin(np.arange(length(state)), away)

    def calibration(self) -> Calibration:
        """Of the statistics that the sweep changed most."""
        before, after = map(self.statistics.rows, self._kept)
        samples = {name: (before[name], after[name]) for name in before}
        gaps = {name: abs(np.sort(x) - np.sort(y)).mean() for name, (x, y) in samples.items()}
        samples = {name: samples[name] for name in sorted(gaps, key=lambda x: -gaps[x])[:_PLOTTED]}
        return Calibration("before the sweep", "after the sweep", samples)


def _require_returns(trials: list[_Trial]) -> None:
    if (lost := min(trial.lost / trial.draws for trial in trials)) > _MOST_LOST:
        summary = f"{lost:.0%} of the chains left the window of the prior and did not return"
        raise Finding(Verdict.INCONCLUSIVE, summary, "is the posterior proper?")


def _movement(name: str, trials: list[_Trial]) -> list[str]:
    """Standing still is invariant too. That is a failure, and small steps are worth a note."""
    trials = [trial for trial in trials if name in trial.updated]
    sweeps = f"{sum(trial.draws for trial in trials):,} sweeps"
    if (total := sum(trial.moves[name].max() for trial in trials)) < _FEWEST_MOVES:
        how = f"moved in only {total} of" if total else "never moved in"
        raise Finding(Verdict.STUCK, f"{name} {how} {sweeps}")
    # One regime may hold an entry still, but only a fault does so in all.
    tallies = [(trial.moves[name], trial.varies[name]) for trial in trials]
    still = [(moves.ravel() == 0) & varies & (moves.max() > 100) for moves, varies in tallies]
    if all(entries.any() for entries in still):
        entry = entry_names(name, tallies[0][0].shape)[still[0].argmax()]
        raise Finding(Verdict.STUCK, f"{entry} never moved in {trials[0].draws:,} sweeps")
    jump = max(trial.statistics.jump(name) for trial in trials)
    steps = f"a sweep moves {name} by only {jump:.2g} sd"
    if jump < _LEAST_JUMP:
        raise Finding(Verdict.STUCK, f"{steps}, which is too little to show any error")
    growth = _build_up(name, trials)
    note = f"a sweep moves {name} little, so a shift can build up to {growth:.0f} times that of one"
    return [note] if growth > _NOTABLE_BUILD_UP else []


def _coverage(trial: _Trial) -> list[str]:
    regime = trial.regime
    held = [x for x in regime.variables if x not in (*trial.updated, *(regime.observed or ()))]
    notes = [f"held fixed: {', '.join(held)}"] if held else []
    if regime.windowed:
        notes.append(f"drawn from a window of the prior: {', '.join(regime.windowed)}")
    return notes
