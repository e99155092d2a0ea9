"""Whether a claimed full conditional, posterior or predictive is the model's."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import Any, Unpack

import numpy as np

from propto.montecarlo import calibration
from propto.montecarlo.betting import Array, Batch
from propto.montecarlo.scales import as_rows, entry_names, spaced
from propto.montecarlo.sequential import Experiment
from propto.testing.claim import Claim
from propto.testing.forward import Forward
from propto.testing.identity import Identity, agreement_plot
from propto.testing.ledger import assertion
from propto.testing.plan import (
    FEWEST_POINTS,
    ModelLike,
    Options,
    Plan,
    conditioning,
    name_in,
    require_proper,
)
from propto.testing.results import Calibration, Finding, Result, Verdict
from propto.testing.running import Budget, monte_carlo
from propto.verify.limits import Undecided

_DRAWS = {False: 4000, True: 100_000}
_POINTS = 11
_RANKED = 9
"""Draws of a claim that has no cdf, among which the truth is ranked."""


def assert_conditional(
    model: ModelLike, variable: Any, claimed: Callable[..., Any], **options: Unpack[Options]
) -> Result:
    """Assert that `claimed` gives the variable's distribution given all the others.

    It asks by name for what it needs, and returns a SciPy distribution. For a variable on a plate,
    that is one with array parameters or a list; or the function can ask for the plate's index.
    """
    __tracebackhide__ = True
    return _assert("full conditional", model, variable, claimed, None, options)


def assert_posterior(
    model: ModelLike,
    variable: Any,
    claimed: Callable[..., Any],
    *,
    given: Collection[Any] = (),
    **options: Unpack[Options],
) -> Result:
    """Assert the variable's distribution given the data, and the unknowns in `given`."""
    __tracebackhide__ = True
    return _assert("posterior", model, variable, claimed, given, options)


def assert_predictive(
    model: ModelLike,
    variable: Any,
    claimed: Callable[..., Any],
    *,
    given: Collection[Any] = (),
    **options: Unpack[Options],
) -> Result:
    """Assert a new observation's distribution given the data, or the data's prior predictive."""
    __tracebackhide__ = True
    return _assert("predictive", model, variable, claimed, given, options)


def _assert(
    kind: str,
    model: ModelLike,
    variable: Any,
    function: Callable[..., Any],
    given: Collection[Any] | None,
    options: Options,
) -> Result:
    __tracebackhide__ = True
    plan = Plan.of(options, _DRAWS)

    def check() -> Result:
        rng, regimes = np.random.default_rng(plan.seed), plan.regimes(model)
        target = name_in(regimes[0], variable)
        known = regimes[0].variables if given is None else conditioning(regimes[0], given)
        known = [name for name in known if name != target]
        claims = [Claim(x, target, known, function, plan.vectorized) for x in regimes]
        result = plan.conclude(
            _exactly(claims, plan, rng), lambda: _by_simulation(claims, plan.budget, rng)
        )
        return result.noting(*claims[0].function.defaults())

    return assertion(f"the {kind} of {getattr(variable, 'name', variable)}", plan.seed, check)


def _exactly(claims: list[Claim], plan: Plan, rng: np.random.Generator) -> Result | None:
    """None if the model's density cannot be computed."""
    agreements, method = [], "exact"
    for claim in claims:
        kernel = claim.regime.kernel(claim.target, claim.given)
        if kernel is None:
            return None
        identity = Identity(claim, kernel, plan.tolerance)
        method = "quadrature" if kernel.by_quadrature else method
        for state in plan.points(claim.regime, 3 if kernel.by_quadrature else _POINTS, rng):
            try:
                agreements += [identity.compare(state, rng)]
            except Undecided:
                break
            if fault := agreements[-1].fault:
                fault = (plan.at is None and _simpler_fault(claim, plan, rng)) or fault
                return replace(fault, method=method, calibration=agreement_plot(agreements))
    points = sum(x.compared for x in agreements)
    if not agreements or (points < FEWEST_POINTS and plan.at is None):
        return None
    summary = f"would have seen {identity.tolerance:g} in the log density"
    details = (f"compared with the model's density at {points} points",)
    return Result("", method, Verdict.HOLDS, summary, details, 0, agreement_plot(agreements))


def _simpler_fault(claim: Claim, plan: Plan, rng: np.random.Generator) -> Result | None:
    if not isinstance(claim.regime, Forward):
        return None
    for regime in plan.settings(claim.regime.model).plain_regimes():
        kernel = regime.kernel(claim.target, claim.given)
        state = regime.points(rng, 4, rounded=True)
        if kernel is None or not regime.possible(state).all():
            continue
        # Sizes of 1 and round numbers can be degenerate in ways that are not the claim's fault.
        with suppress(Finding, Undecided, TypeError):
            identity = Identity(claim.moved_to(regime), kernel, plan.tolerance)
            if fault := identity.compare(state, rng).fault:
                return fault
    return None


def _by_simulation(claims: list[Claim], budget: Budget, rng: np.random.Generator) -> Result:
    require_proper(claim.regime for claim in claims)
    trials = [_Trial(claim, rng) for claim in claims]
    result, telling, _ = monte_carlo([trial.experiment for trial in trials], budget, rng)
    return replace(result, calibration=trials[telling].calibration())


class _Trial:
    """Transforms forward draws of the target by the claim."""

    def __init__(self, claim: Claim, rng: np.random.Generator) -> None:
        self._claim, regime = claim, claim.regime
        pilot = regime.draws(rng, 500)
        self._entrywise = claim.at({name: x[:2] for name, x in pilot.items()}).entrywise
        self._subjects = entry_names(claim.target, pilot[claim.target].shape[1:])
        self._entries = spaced(len(self._subjects), 4)
        if not self._entrywise:
            names = [self._subjects[k] for k in self._entries]
            pairs = [f"{a} {sign} {b}" for a, b in combinations(names, 2) for sign in "+-"]
            self._subjects = [*names, *pairs, f"the claimed log density of {claim.target}"]
        given = {name: pilot[name] for name in claim.given}
        self._features = calibration.Calibration(
            claim.target, self._subjects, given, self._entrywise
        )
        self._kept = np.empty((len(self._subjects), 0))
        self.experiment = Experiment(
            str(regime), self._features.features, self._draw, regime.largest_batch
        )

    def _draw(self, rng: np.random.Generator, size: int) -> Batch:
        claim = self._claim
        state = claim.regime.simulate(rng, max(size, 2))
        claimed, truth = claim.at(state), state[claim.target]
        if self._entrywise:
            uniforms = as_rows(claimed.uniforms(truth, rng))
            claim.require_defined(uniforms.T, state)
        else:
            values = np.concatenate([truth[None], claimed.draws(rng, _RANKED)])
            statistics = self._statistics(values, claim.log_density(claimed, values))
            claim.require_defined(statistics.T, state)
            uniforms = calibration.rank(statistics[0], statistics[1:], rng)
        if self._kept.shape[1] < 5000:
            self._kept = np.hstack([self._kept, uniforms])
        return self._features(uniforms, {name: state[name] for name in claim.given})

    def _statistics(self, values: Array, logs: Array) -> Array:
        """Of shape (values, statistics, batch). Each treats the truth and the draws alike."""
        entries = values.reshape(*values.shape[:2], -1)[..., self._entries].astype(float)
        entries = np.moveaxis(entries / (entries.std(0) + 1e-300), -1, 0)
        pairs = [a + sign * b for a, b in combinations(entries, 2) for sign in (1, -1)]
        return np.stack([*entries, *pairs, logs], 1)

    def calibration(self) -> Calibration:
        count = self._kept.shape[1]
        even = (np.arange(count) + 0.5) / count
        chosen = spaced(len(self._subjects), 4)
        samples = {self._subjects[k]: (even, self._kept[k]) for k in chosen}
        return Calibration("uniform", "the claim's cdf at the truth", samples)
