"""One call of each Python entry point, on the model of examples/precision.md."""

from pathlib import Path

import numpy as np
from scipy import stats
from scipy.special import gammaln

import propto
from propto import testing

EXAMPLE = Path(__file__).parents[1] / "examples" / "precision.md"
TEXT = EXAMPLE.read_text("utf-8")
MODEL = propto.read_model(TEXT, observed=["y"])
COUNT = propto.read_model(r"$y \sim \text{Poisson}(t)$, $t \sim \text{Gamma}(a, b)$", ["y"])


def update(y, mu, a, b):
    return a + len(y) / 2, b + ((y - mu) ** 2).sum() / 2


def posterior(y, mu, a, b):
    shape, rate = update(y, mu, a, b)
    return stats.gamma(shape, scale=1 / rate)


def mean(y, mu, a, b):
    shape, rate = update(y, mu, a, b)
    return shape / rate


def log_marginal(y, mu, a, b):
    shape, rate = update(y, mu, a, b)
    normalisers = gammaln(shape) - shape * np.log(rate) - gammaln(a) + a * np.log(b)
    return normalisers - len(y) / 2 * np.log(2 * np.pi)


def sweep(rng, y, mu, a, b):
    shape, rate = update(y, mu, a, b)
    return {"tau": rng.gamma(shape, 1 / rate)}


CALLS = {
    "check_file": lambda: propto.check_file(EXAMPLE),
    "check_text": lambda: propto.check_text(TEXT),
    "read_model": lambda: propto.read_model(TEXT, observed=["y"]),
    "assert_equal": lambda: testing.assert_equal("(y - m)^2", "y^2 - 2 y m + m^2"),
    "assert_proportional": lambda: testing.assert_proportional("e^{t + a}", "e^t", "t"),
    "assert_normalised": lambda: testing.assert_normalised(r"b e^{-b \tau}", "tau", symbols=MODEL),
    "assert_conditional": lambda: testing.assert_conditional(MODEL, "tau", posterior),
    "assert_posterior": lambda: testing.assert_posterior(MODEL, "tau", posterior),
    "assert_predictive": lambda: testing.assert_predictive(
        COUNT, "y", lambda a, b: stats.nbinom(a, b / (b + 1))
    ),
    "assert_marginal_likelihood": lambda: testing.assert_marginal_likelihood(MODEL, log_marginal),
    "assert_moment": lambda: testing.assert_moment(MODEL, "tau", mean),
    "assert_fisher_information": lambda: testing.assert_fisher_information(
        COUNT, "t", lambda t: 1 / t
    ),
    "assert_invariant": lambda: testing.assert_invariant(MODEL, sweep),
}
