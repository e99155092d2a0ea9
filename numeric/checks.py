"""What a check of a generated formula is, and the two kinds that most formulas take."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import stats
from scipy.special import expit

from numeric import simulators
from numeric.stacked import each
from propto.testing import ClaimFailed, Simulator, Verdict, assert_posterior

ALPHA = 1e-6
DRAWS = 2400
FIXED_PARAMETERS = [x | {"phi": x["g"], "beta": x["lambda_"]} for x in simulators.REGRESSION]


@dataclass(frozen=True)
class Check:
    claim: str
    formula: Callable
    test: Callable
    """Takes the formula, or a slip in its place, and the options of an assertion."""

    def run(self, formula=None, draws=DRAWS):
        try:
            return self.test(formula or self.formula, vectorized=True, alpha=ALPHA, draws=draws)
        except ClaimFailed as failure:
            return failure.result


def law_of(simulator, variable, law, given=()):
    """The test that `law(formula, values)` is the variable's, given the data and `given`."""

    def test(formula, **options):
        def claimed(**values):
            return law(Applied(formula, values, simulator), values)

        return assert_posterior(simulator, variable, claimed, given=given, **options)

    return test


class Applied:
    """A formula that has the values of a batch, and takes others by name or in their place."""

    def __init__(self, formula, values, simulator):
        constants = simulator.constants[0]
        self._formula = formula
        self._constants = {name: x for name, x in values.items() if name in constants}
        self._random = {name: x for name, x in values.items() if name not in constants}

    def __call__(self, constants=(), **random):
        return each(self._formula, self._random | random, self._constants | dict(constants))


def fields(family):
    """For a formula that returns the parameters of a family, in its order."""
    return lambda formula, values: family(*formula())


def either(law, settings):
    """A fair coin z picks between `law(1, **constants)` and a wider one, `law(2, ...)`.

    P(z = 1 | x) is f/(f + g) for their densities f and g. So forward draws test a formula for f,
    its constant included, with nothing integrated.
    """

    def simulate(rng, size, **constants):
        z = stats.bernoulli(0.5).rvs(size, rng)
        x, other = (law(k, **constants).rvs(size, random_state=rng) for k in (1, 2))
        return {"z": z, "x": np.where(z, x.T, other.T).T}

    def log_likelihood(x, z, **constants):
        return np.where(z, law(1, **constants).logpdf(x), law(2, **constants).logpdf(x))

    return Simulator(
        simulate,
        observed=["x"],
        constants=settings,
        log_likelihood=log_likelihood,
        log_prior=lambda z: stats.bernoulli.logpmf(z, 0.5),
    )


def density_of(law, log_density, settings=FIXED_PARAMETERS):
    """The test that `log_density(formula, x, constants)` is that of SciPy's `law(1, ...)`."""

    def test(formula, **options):
        gaps = []
        try:
            return law_of(either(law, settings), "z", partial(chance, gaps))(formula, **options)
        except ClaimFailed as failure:
            if failure.result.verdict is not Verdict.WRONG:
                raise
            gap = max(gaps[0], key=abs)
            summary = f"the log density is too {'large' if gap > 0 else 'small'}, by {abs(gap):.2g}"
            raise ClaimFailed(replace(failure.result, summary=summary)) from None

    def chance(gaps, formula, values):
        constants = {name: x for name, x in values.items() if name != "x"}
        ours = log_density(formula, values["x"], constants)
        gaps.append(ours - law(1, **constants).logpdf(values["x"]))
        return stats.bernoulli(expit(ours - law(2, **constants).logpdf(values["x"])))

    return test
