from functools import partial

import numpy as np
import pytest
from scipy import stats
from scipy.linalg import block_diag
from scipy.special import gammaln

import propto
from propto.testing import (
    Simulator,
    assert_fisher_information,
    assert_marginal_likelihood,
    assert_moment,
)
from tests.testing.models import COUNTS, failure, model

BOTH = pytest.mark.parametrize("method", ["quadrature", "Monte Carlo"])


def counts(method):
    return model("counts") if method == "quadrature" else COUNTS


@BOTH
def test_marginal_likelihood(method):
    def log_marginal(error, y, a, b, n):
        shape = a + y.sum(-1)
        normalisers = gammaln(shape) - shape * np.log(b + n) - gammaln(a) + a * np.log(b)
        return normalisers - gammaln(y + 1).sum(-1) + error

    check = partial(assert_marginal_likelihood, counts(method), vectorized=True)
    assert check(partial(log_marginal, 0)).method == method
    assert "too large" in failure(check, partial(log_marginal, 0.05)).summary
    assert "too small" in failure(check, partial(log_marginal, -900)).summary


@BOTH
def test_moment(method):
    def mean(factor, y, a, b, n):
        return factor * (a + y.sum(-1)) / (b + n)

    check = partial(assert_moment, counts(method), "lambda_", vectorized=True)
    assert check(partial(mean, 1)).method == method
    assert "too small" in failure(check, partial(mean, 0.95)).summary
    assert failure(check, lambda a, b: a / b).verdict == "wrong"


@pytest.mark.parametrize("statistic", [r"\lambda^2", lambda lambda_: lambda_**2])
def test_moment_of_a_formula_or_a_function(statistic):
    def second(extra, y, a, b, n):
        shape = a + y.sum(-1)
        return shape * (shape + extra) / (b + n) ** 2

    check = partial(assert_moment, model("counts"), statistic, vectorized=True)
    assert check(partial(second, 1)).verdict == "holds"
    assert failure(check, partial(second, 0)).verdict == "wrong"


def test_a_mean_without_a_variance_is_not_judged():
    cauchy = Simulator(lambda rng, size: {"x": rng.standard_cauchy(size)}, observed=[])
    result = failure(assert_moment, cauchy, "x", lambda: 0.0, vectorized=True)
    assert result.verdict == "inconclusive"


@BOTH
def test_fisher_information(method):
    check = partial(assert_fisher_information, counts(method), "lambda_", vectorized=True)
    assert check(lambda lambda_, n: n / lambda_).method == method
    assert failure(check, lambda lambda_: 1 / lambda_).verdict == "wrong"


def test_fisher_information_in_blocks():
    def information(half, X, sigma2, n):
        return block_diag(X.T @ X / sigma2, half * n / sigma2**2)

    check = partial(assert_fisher_information, model("regression"), ["beta", "sigma2"])
    assert check(partial(information, 0.5)).method == "quadrature"
    assert failure(check, partial(information, 1)).summary.startswith("entry [3, 3] of the claim")


def test_nan_is_no_pass():
    result = failure(assert_marginal_likelihood, model("counts"), lambda: np.nan)
    assert result.verdict == "undefined"


def test_what_a_simulator_lacks_is_named():
    def simulate(rng):
        return {"y": stats.norm.rvs(random_state=rng)}

    with pytest.raises(TypeError, match="observed"):
        assert_marginal_likelihood(simulate, lambda y: 0.0)
    with pytest.raises(TypeError, match="log_likelihood"):
        assert_marginal_likelihood(Simulator(simulate, observed="y"), lambda y: 0.0)


def test_an_information_needs_no_prior():
    normal = propto.read_model(r"For $i = 1, \dots, n$: $y_i \sim N(\mu, \sigma^2)$", ["y"])

    def information(k):
        return lambda sigma2, n: np.diag([n / sigma2, n / k / sigma2**2])

    assert_fisher_information(normal, ["mu", "sigma2"], information(2))
    result = failure(assert_fisher_information, normal, ["mu", "sigma2"], information(1))
    assert result.summary.startswith("entry [1, 1] of the claim is too large")
