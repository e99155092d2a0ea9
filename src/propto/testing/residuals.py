"""The Monte Carlo test that a claim less a draw has mean zero, whatever is given."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from propto.montecarlo.betting import Array, Batch, Feature
from propto.montecarlo.means import Residuals, Weighted
from propto.montecarlo.scales import State, as_rows, entry_names, spaced
from propto.montecarlo.sequential import Experiment
from propto.testing.plan import Plan
from propto.testing.regime import Regime
from propto.testing.results import Calibration, Finding, Result, Verdict
from propto.testing.running import monte_carlo

DRAWS = {False: 20_000, True: 100_000}
_PILOT = 3000
_MOST_ENTRIES = 16
_TOLERANCE = 1e-5
"""Relative; above the error of the second differences in a Hessian."""


def by_residuals(
    regimes: Sequence[Regime],
    subject: str,
    given: list[str],
    residuals: Callable[[Regime, State], tuple[Array, Array]],
    plan: Plan,
    rng: np.random.Generator,
) -> Result:
    """`residuals` gives the claim less a draw, and a scale that depends on the given alone."""
    trials = [_Trial(regime, subject, given, residuals, rng) for regime in regimes]
    if not (trials := [trial for trial in trials if not trial.bounded.heavy]):
        summary = "the tails are too heavy for a mean to be tested: it may have no variance"
        raise Finding(Verdict.INCONCLUSIVE, summary, "test a bounded statistic or the distribution")
    result, telling, _ = monte_carlo([trial.experiment for trial in trials], plan.budget, rng)
    return replace(result, calibration=trials[telling].calibration)


class _Trial:
    def __init__(
        self,
        regime: Regime,
        subject: str,
        given: list[str],
        residuals: Callable[[Regime, State], tuple[Array, Array]],
        rng: np.random.Generator,
    ) -> None:
        self._regime, self._given, self._residuals = regime, given, residuals
        pilot = regime.draws(rng, _PILOT)
        errors, scales = residuals(regime, pilot)
        self._entries = spaced(errors[0].size, _MOST_ENTRIES)
        typical = np.median(as_rows(scales) + abs(as_rows(errors)), 1, keepdims=True) + 1e-300
        self._typical = typical[self._entries]
        rows = self._rows(errors, scales)
        self.bounded = Residuals(rows, _TOLERANCE)
        names = [entry_names(subject, errors.shape[1:])[k] for k in self._entries]
        sizes = np.median(as_rows(scales)[self._entries] + self._typical, 1)
        features = [
            Feature(subject, name, "location", limit * size, "absolute", 40)
            for name, limit, size in zip(names, self.bounded.limits, sizes, strict=True)
        ]
        self._features = Weighted(features, {name: pilot[name] for name in given})
        self.experiment = Experiment(
            str(regime), self._features.features, self._draw, regime.largest_batch
        )
        means = rows[0, : len(rows[0]) // 30 * 30].reshape(-1, 30).mean(1)
        samples = {f"errors in {names[0]}, in means of 30": (means - means.mean(), means)}
        self.calibration = Calibration("centred on zero", "as found", samples)

    def _rows(self, errors: Array, scales: Array) -> Array:
        rows = as_rows(errors)[self._entries] / (as_rows(scales)[self._entries] + self._typical)
        if not np.isfinite(rows).all():
            raise Finding(Verdict.UNDEFINED, "the statistic is NaN or infinite in some draws")
        return rows

    def _draw(self, rng: np.random.Generator, size: int) -> Batch:
        state = self._regime.simulate(rng, max(size, 2))
        rows = self._rows(*self._residuals(self._regime, state))
        return self._features(self.bounded(rows), {name: state[name] for name in self._given})
