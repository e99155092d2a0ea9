"""Whether a claimed marginal likelihood is the model's, constants included."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from propto.model.densities import density
from propto.montecarlo.betting import Array, Batch, Feature
from propto.montecarlo.means import Weighted, bridge
from propto.montecarlo.scales import State
from propto.montecarlo.sequential import Experiment
from propto.testing.calling import Caller, length
from propto.testing.forward import Forward
from propto.testing.ledger import assertion
from propto.testing.plan import ModelLike, Options, Plan, conditioning, require_proper
from propto.testing.regime import Regime
from propto.testing.results import Calibration, Result, Verdict
from propto.testing.running import monte_carlo
from propto.testing.scalars import scalars_out
from propto.testing.supports import allow_integrals
from propto.testing.values import by_quadrature, claimed_values
from propto.verify.evaluate import evaluate_log
from propto.verify.limits import Undecided

_DRAWS = {False: 20_000, True: 200_000}
_SUBJECT = "the marginal likelihood"
_FARTHEST = 1e9


def assert_marginal_likelihood(
    model: ModelLike, log_marginal: Callable[..., Any], **options: Unpack[Options]
) -> Result:
    """Assert that the function returns log p(data). A `Simulator` needs a `log_likelihood`."""
    __tracebackhide__ = True
    plan = Plan.of(options, _DRAWS)

    def function(regime: Regime) -> Caller:
        return Caller(log_marginal, [*conditioning(regime, ()), *regime.constants])

    def check() -> Result:
        rng, regimes = np.random.default_rng(plan.seed), plan.regimes(model)

        def simulate() -> Result:
            require_proper(regimes)
            trials = [_Trial(regime, function(regime), plan, rng) for regime in regimes]
            result, telling, _ = monte_carlo([x.experiment for x in trials], plan.budget, rng)
            return trials[telling].annotated(result)

        return plan.conclude(by_quadrature(regimes, function, _integrated, plan, rng), simulate)

    return assertion(_SUBJECT, plan.seed, check)


def _integrated(regime: Forward, state: State) -> tuple[Array, Array]:
    model = regime.model
    if not allow_integrals(model, model.observed):
        raise Undecided("a support depends on an unknown")
    node = scalars_out(density(model, model.observed))
    return evaluate_log(node, regime.world(state)), np.ones(length(state))


class _Trial:
    """The bridge between the prior and the posterior, of which forward draws are exact draws."""

    def __init__(
        self, regime: Regime, function: Caller, plan: Plan, rng: np.random.Generator
    ) -> None:
        self._regime, self._function, self._plan = regime, function, plan
        pilot = regime.draws(rng, 1000)
        ratios = self._pilot_ratios = self._log_ratios(pilot, rng)

        def imbalance(shift: float) -> float:
            return float(bridge(*(x + shift for x in ratios)).values.mean())

        bracketed = imbalance(-_FARTHEST) > 0 > imbalance(_FARTHEST)
        self._excess = brentq(imbalance, -_FARTHEST, _FARTHEST) if bracketed else 0.0
        slope = sum((expit(x + self._excess) * expit(-x - self._excess)).mean() for x in ratios)
        unit = 1 / (slope + 1e-12)
        feature = Feature(_SUBJECT, _SUBJECT, "location", unit, "relative", unit)
        self._features = Weighted([feature], self._data(pilot))
        self.experiment = Experiment(
            str(regime), self._features.features, self._draw, regime.largest_batch
        )

    def _data(self, state: State) -> State:
        return {name: state[name] for name in self._regime.observed or ()}

    def _log_ratios(self, state: State, rng: np.random.Generator) -> list[Array]:
        regime = self._regime
        claimed = claimed_values(self._function, regime, self._data(state), self._plan, ())
        logs = (regime.log_likelihood(x) for x in (state, regime.prior_draws(rng, state)))
        return [np.where(np.isnan(log), -np.inf, log) - claimed for log in logs]

    def _draw(self, rng: np.random.Generator, size: int) -> Batch:
        state = self._regime.simulate(rng, max(size, 2))
        return self._features(bridge(*self._log_ratios(state, rng)), self._data(state))

    def annotated(self, result: Result) -> Result:
        at_posterior, at_prior = self._pilot_ratios
        # Thinning each sample by its bridge weight leaves two samples from one distribution.
        rng = np.random.default_rng(0)
        kept = [
            x[rng.random(len(x)) < expit(sign * x)]
            for x, sign in ((at_prior, 1), (at_posterior, -1))
        ]
        samples = {"log likelihood less the claim": (kept[0], kept[1])}
        plot = Calibration("from the prior", "from the posterior", samples)
        if result.verdict is Verdict.WRONG and abs(self._excess) > 0.5:
            word = "large" if self._excess > 0 else "small"
            summary = f"its log is too {word}, by about {abs(self._excess):.2g}"
            result = replace(result, summary=summary, details=result.details[-1:])
        return replace(result, calibration=plot)
