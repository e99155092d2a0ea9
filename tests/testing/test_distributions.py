from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

import propto
from benchmarks.montecarlo import regression, slips
from propto.testing import Simulator, assert_conditional, assert_posterior, assert_predictive
from tests.testing.models import COUNTS, failure, model

# Each takes a relative error for one parameter, and then the names that it needs.


def variance(e, y, X, beta, a, b, n):
    return stats.invgamma(a + n / 2, scale=b * (1 + e) + np.sum((y - X @ beta) ** 2) / 2)


def coefficients(e, y, X, sigma2, m, V):
    mean, root = slips.coefficient_parameters(None, y, X, sigma2, m * (1 + e), V)
    return stats.multivariate_normal(mean, root @ root.T)


def rates_at_once(e, y, t, beta):
    return stats.gamma(1.8 * (1 + e) + y, scale=1 / (beta + t))


def rates_in_a_list(e, y, t, beta):
    return [stats.gamma(1.8 + k, scale=(1 + e) / (beta + x)) for k, x in zip(y, t, strict=True)]


def rates_by_index(e, y, t, beta, i):
    return stats.gamma(1.8 + y[i], scale=1 / (beta + t[i] * (1 + e * (i == len(y) - 1))))


def flat_mean(e, y, sigma2, n):
    return stats.norm(y.mean(), np.sqrt(sigma2 / n) * (1 + e))


def weights(e, z, alpha, K):
    return stats.dirichlet(alpha * (1 + e) + np.bincount(z, minlength=K))


def labels(e, y, mu, w, v):
    return softmax(np.log(w) - (y[:, None] - mu) ** 2 / (2 * v * (1 + e)), axis=1)


def labels_one_hot(e, y, mu, w, v):
    return [stats.multinomial(1, row) for row in labels(e, y, mu, w, v)]


def covariance(e, y, mu, nu, S, n):
    return stats.invwishart(nu * (1 + e) + n, S + (y - mu).T @ (y - mu))


def largest(e, y, a, c, n):
    return stats.pareto(a + n, scale=max(c, y.max()) * (1 + e))


def too_wide(e, y, a, c, n):
    return largest(-e, y, a, c, n)


def abundance(e, y, p, lambda_):
    N = np.arange(400)
    logs = stats.poisson.logpmf(N, lambda_ * (1 + e)) + stats.binom.logpmf(y[..., None], N, p).sum(
        1
    )
    return softmax(logs, axis=1)


CLAIMS = [
    ("regression", "sigma2", variance),
    ("regression", r"\beta", coefficients),
    ("pumps", "theta", rates_at_once),
    ("pumps", "theta", rates_in_a_list),
    ("pumps", "theta", rates_by_index),
    ("flat", "mu", flat_mean),
    ("mixture", "w", weights),
    ("mixture", "z", labels),
    ("mixture", "z", labels_one_hot),
    ("covariance", "Sigma", covariance),
    ("tanks", "theta", largest),
    ("tanks", "theta", too_wide),
    ("abundance", "N", abundance),
]


@pytest.mark.parametrize(("name", "variable", "claimed"), CLAIMS)
def test_the_right_law_passes_and_an_error_of_1e_8_is_caught(name, variable, claimed):
    assert assert_conditional(model(name), variable, partial(claimed, 0)).method == "exact"
    assert (
        failure(assert_conditional, model(name), variable, partial(claimed, 1e-8)).verdict
        == "wrong"
    )


@pytest.mark.parametrize("slip", [x for x in slips.SLIPS if x not in slips.OF_SWEEP[:2]])
def test_each_slip_is_caught_in_a_density(slip):
    assert failure(slips.check_density, slip).verdict == "wrong"


def test_a_failure_shows_round_numbers_and_the_derived_law():
    result = failure(assert_conditional, model("regression"), "sigma2", partial(variance, 0.5))
    assert result.summary.startswith("sigma2 is too large, by about")
    at, claimed, derived, formula, _ = result.details
    assert "." not in at
    assert claimed.startswith("claimed there: invgamma(")
    assert derived.startswith("derived there: InverseGamma(shape=")
    assert r"\frac{n}{2}" in formula


def test_rounding_error_is_not_taken_for_a_slip():
    def cancelling(y, X, beta, a, b, n):
        shift = 1e7 * np.sum(y * y)
        return stats.invgamma(
            a + n / 2, scale=b + (np.sum((y - X @ beta) ** 2) + shift - shift) / 2
        )

    assert assert_conditional(model("regression"), "sigma2", cancelling).verdict == "holds"


def test_a_marginal_posterior_by_quadrature_under_an_improper_prior():
    def claimed(lost, y, n):
        return stats.t(n - lost, y.mean(), y.std(ddof=1) / np.sqrt(n))

    assert assert_posterior(model("flat"), "mu", partial(claimed, 1)).method == "quadrature"
    assert failure(assert_posterior, model("flat"), "mu", partial(claimed, 0)).verdict == "wrong"


def test_a_posterior_cannot_ask_for_an_unknown():
    with pytest.raises(TypeError, match="asks for sigma2"):
        assert_posterior(model("flat"), "mu", partial(flat_mean, 0))
    assert assert_posterior(model("flat"), "mu", partial(flat_mean, 0), given=["sigma2"])


def test_a_simulator_catches_one_percent_and_the_prior():
    def claimed(e, y, a, b, n):
        return stats.gamma(a + y.sum(-1), scale=(1 + e) / (b + n))

    assert_posterior(COUNTS, "lambda_", partial(claimed, 0), vectorized=True)
    high = failure(assert_posterior, COUNTS, "lambda_", partial(claimed, 0.01), vectorized=True)
    assert high.summary.startswith("lambda_ is too large")
    prior = failure(
        assert_posterior,
        COUNTS,
        "lambda_",
        lambda a, b: stats.gamma(a, scale=1 / b),
        vectorized=True,
    )
    assert "dependence of lambda_ on" in prior.summary


def test_a_discrete_predictive():
    def simulate(rng, size):
        rate = rng.gamma(2, 0.5, size)
        return {"y": rng.poisson(rate), "new": rng.poisson(rate)}

    simulator = Simulator(simulate, observed=["y"])
    assert_predictive(simulator, "new", lambda y: stats.nbinom(2 + y, 3 / 4), vectorized=True)
    plug_in = failure(
        assert_predictive, simulator, "new", lambda y: stats.poisson((2 + y) / 3), vectorized=True
    )
    assert "new is too concentrated" in str(plug_in)


def test_a_multivariate_claim_is_ranked_among_its_draws():
    def claimed(slip, y, X, sigma2, m, V):
        mean, root = slips.coefficient_parameters(slip, y, X, sigma2, m, V)
        return stats.multivariate_normal(mean, root @ root.T)

    simulator = Simulator(regression.simulate, constants=regression.CONSTANTS)
    assert assert_conditional(simulator, "beta", partial(claimed, None), draws=800).draws >= 800
    wrong = failure(assert_conditional, simulator, "beta", partial(claimed, "prior mean dropped"))
    assert wrong.verdict == "wrong"


def test_a_simulator_with_log_densities_is_checked_exactly():
    simulator = replace(
        COUNTS, log_prior=lambda lambda_, a, b: stats.gamma.logpdf(lambda_, a, scale=1 / b)
    )

    def claimed(e, y, a, b, n):
        return stats.gamma(a + y.sum(), scale=(1 + e) / (b + n))

    assert assert_conditional(simulator, "lambda_", partial(claimed, 0)).method == "exact"
    assert (
        failure(assert_conditional, simulator, "lambda_", partial(claimed, 1e-8)).method == "exact"
    )


@pytest.mark.parametrize(
    ("claimed", "verdict", "words"),
    [
        (lambda a: stats.gamma(-a), "undefined", "invalid parameters"),
        (lambda y: stats.gamma(1 + y), "undefined", "the variable has shape"),
        (lambda y: y[999], "raised", "IndexError"),
        (lambda: stats.norm(), "wrong", "which the model rules out"),
        (lambda: stats.poisson(2), "wrong", "rules out"),
    ],
)
def test_faults_are_reported_as_what_they_are(claimed, verdict, words):
    result = failure(assert_conditional, model("counts"), "lambda_", claimed)
    assert result.verdict == verdict
    assert words in result.summary


def test_misuse_is_no_failed_assertion():
    with pytest.raises(ValueError, match="Did you mean lambda_"):
        assert_conditional(model("counts"), "lamda", lambda: None)
    with pytest.raises(TypeError, match="must return a SciPy distribution"):
        assert_conditional(model("counts"), "lambda", lambda a, b: a)
    with pytest.raises(TypeError, match="unknown option vectorised"):
        assert_conditional(model("counts"), "lambda_", lambda: None, vectorised=True)


def test_a_distribution_that_scipy_cannot_draw_from():
    text = r"$y \sim Multinomial(n, \theta)$, $\theta \sim Dirichlet(\alpha)$"
    counts = propto.read_model(text, ["y"])

    def claimed(k):
        return lambda n, alpha: stats.dirichlet_multinomial(k * alpha, n)

    assert_predictive(counts, "y", claimed(1), draws=800)
    assert failure(assert_predictive, counts, "y", claimed(9)).verdict == "wrong"


def test_a_world_on_the_edge_of_the_support_is_no_counterexample():
    def claimed(y, a, c, n):
        return stats.truncate(stats.make_distribution(stats.pareto)(b=a + n) * c, lb=y.max())

    if not hasattr(stats, "truncate"):
        pytest.skip("needs SciPy's new distributions")
    world = {"y": np.array([1.0, 3.0]), "theta": 3.0, "a": 2.0, "c": 1.0, "n": 2}
    assert_conditional(model("tanks"), "theta", claimed, at=world)


@pytest.mark.parametrize("seed", range(3))
def test_a_posterior_whose_draws_underflow(seed):
    text = r"$y \sim Poisson(\theta)$, $\theta \sim Gamma(0.001, 0.001)$"
    check = partial(assert_conditional, propto.read_model(text, ["y"]), "theta", seed=seed)
    check(lambda y: stats.gamma(0.001 + y, scale=1 / 1.001))
    assert failure(check, lambda y: stats.gamma(0.001 + y, scale=1)).verdict == "wrong"


def test_a_simulator_may_hold_a_discrete_variable_as_floats():
    def simulate(rng):
        z = float(rng.random() < 0.5)
        return {"z": z, "y": rng.normal(z)}

    coin = Simulator(
        simulate,
        log_likelihood=lambda y, z: -((y - z) ** 2) / 2,
        log_prior=lambda z: 0.0 if z in (0, 1) else -np.inf,
    )
    result = assert_conditional(coin, "z", lambda y: stats.bernoulli(1 / (1 + np.exp(0.5 - y))))
    assert result.method == "exact"
