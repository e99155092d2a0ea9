"""Generated samplers against exact posteriors and quadrature, where plain Gibbs sweeps crawl."""

from itertools import product

import numpy as np
import pytest
from scipy import special, stats

from tests.emit.python import models
from tests.emit.python.models import LOGISTIC


def assert_moments(draws, grid, log_density, tolerance=0.08):
    """The mean and sd of the draws are those of a density on a grid, within so many sds."""
    weights = special.softmax(log_density)
    mean = (weights * grid).sum()
    sd = np.sqrt((weights * (grid - mean) ** 2).sum())
    assert (draws.mean(), draws.std()) == pytest.approx((mean, sd), abs=tolerance * sd)


@pytest.mark.parametrize("p", [0.1, 0.4])
def test_the_n_mixture_matches_quadrature(sampler, p):
    rng = np.random.default_rng(4)
    y = rng.binomial(rng.poisson(8, (30, 1)), p, (30, 4))
    draws = sampler("n_mixture").gibbs(y=y, a=2, b=0.1, c=1, d=1, draws=700, warmup=300, rng=0)
    rate, chance = np.geomspace(0.5, 200, 160), special.expit(np.linspace(-6.5, 2, 160))
    counts = np.arange(330)
    seen = stats.binom.logpmf(np.arange(y.max() + 1)[:, None, None], counts[:, None], chance)
    present = stats.poisson.pmf(counts, rate[:, None])
    with np.errstate(divide="ignore"):
        log_density = sum(np.log(present @ np.exp(seen[site].sum(axis=0))) for site in y)
    log_density += (stats.gamma(2, scale=10).logpdf(rate) + np.log(rate))[:, None]
    log_density += np.log(chance * (1 - chance))
    assert_moments(np.log(draws["lambda_"]), np.log(rate)[:, None], log_density, 0.12)
    assert_moments(draws["p"], chance, log_density, 0.12)
    assert draws["N"].dtype == np.int64
    assert (draws["N"] >= y.max(axis=1)).all()


def test_regression_survives_a_bad_design_and_a_large_mean(sampler):
    rng = np.random.default_rng(0)
    left = np.linalg.qr(np.column_stack([np.ones(50), rng.normal(size=(50, 2))])).Q
    turn, lengths = np.linalg.qr(rng.normal(size=(3, 3))).Q, np.array([1e3, 1, 1e-4])
    noise = rng.normal(size=50)
    draws = sampler("regression").gibbs(
        y=1e8 + noise,
        X=left * lengths @ turn,
        mu_0=np.zeros(3),
        Sigma_0=1e30 * np.eye(3),
        a=2,
        b=1,
        rng=0,
    )
    errors = noise @ noise - (left.T @ noise) @ (left.T @ noise)
    variance = stats.invgamma(2 + 47 / 2, scale=1 + errors / 2)
    assert stats.kstest(draws["sigma2"].ravel(), variance.cdf).pvalue > 1e-3
    fitted = draws["beta"] @ turn.T * lengths - left.T @ (1e8 + noise)
    assert fitted.mean(axis=(0, 1)) == pytest.approx(0, abs=0.08)
    assert fitted.var(axis=(0, 1)) == pytest.approx(variance.mean(), rel=0.1)


def test_a_funnel_matches_quadrature(sampler):
    y, v = np.array([28, 8, -3, 7, -1, 1, 18, 12]), np.array([15, 10, 16, 11, 9, 11, 10, 18]) ** 2
    model = r"y_j \sim N(\theta_j, v_j), \theta_j \sim N(\mu, \tau^2), p(\mu, \tau) \propto 1"
    draws = sampler(model).gibbs(y=y, v=v, rng=0)
    mu, tau = np.meshgrid(np.linspace(-80, 100, 300), np.geomspace(1e-4, 500, 300))
    log_density = stats.norm.logpdf(y, mu[..., None], np.sqrt(v + tau[..., None] ** 2)).sum(-1)
    assert_moments(draws["mu"], mu, log_density + np.log(tau))
    assert_moments(np.log(draws["tau"]), np.log(tau), log_density + np.log(tau), 0.12)


def test_steps_learn_a_narrow_ridge(sampler):
    rng = np.random.default_rng(0)
    x = rng.normal(size=60)
    y = rng.random(60) < special.expit(x)
    draws = sampler(LOGISTIC).gibbs(y=y, x=2000 + 3 * x, rng=0)
    centre, slope = np.meshgrid(np.linspace(-3, 3, 150), np.linspace(-1, 4, 150))
    log_density = special.log_expit((2 * y - 1) * (centre[..., None] + slope[..., None] * x)).sum(
        -1
    )
    assert_moments(3 * draws["beta"], slope, log_density)
    assert_moments(draws["alpha"] + 2000 * draws["beta"], centre, log_density)


def test_an_intercept_and_a_slope_are_drawn_together(sampler):
    model = (
        r"y_i \sim N(\alpha + \beta x_i, 1), \quad \alpha \sim N(0, v), \quad \beta \sim N(1, v)"
    )
    x = np.arange(2000.0, 2010)
    slopes = sampler(model).gibbs(y=2 * x, x=x, v=1e12, rng=0)["beta"]
    assert stats.kstest(slopes.ravel(), stats.norm(2, 82.5**-0.5).cdf).pvalue > 1e-3


def assert_normal(draws, precision, linear, tolerance=0.12):
    """The draws have the means and sds of the normal law with these natural parameters."""
    flat, covariance = draws.reshape(-1, len(linear)), np.linalg.inv(precision)
    scores = (flat - covariance @ linear) / np.sqrt(np.diag(covariance))
    assert scores.mean(axis=0) == pytest.approx(0, abs=tolerance)
    assert scores.std(axis=0) == pytest.approx(1, abs=tolerance)


def test_an_intercept_is_freed_from_its_random_effects(sampler):
    g = np.arange(6000) % 6
    y = np.random.default_rng(0).normal(3 + g)
    draws = sampler(models.RANDOM_EFFECTS).gibbs(y=y, g=g, v=4, rng=0)
    design = np.column_stack([np.ones(6000), np.eye(6)[g]])
    precision = design.T @ design + np.diag([0.01, *[0.25] * 6])
    assert_normal(np.dstack([draws["mu"], draws["u"]]), precision, design.T @ y)


def test_a_groups_intercept_and_slope_are_drawn_together(sampler):
    g, x = np.arange(30) % 3, np.arange(2000.0, 2030)
    draws = sampler(models.RANDOM_SLOPES).gibbs(y=g * x, g=g, x=x, v=1e6, rng=0)
    design = np.hstack([np.eye(3)[g], np.eye(3)[g] * x[:, None]])
    linear = design.T @ (g * x) + np.repeat([0, 1e-6], 3)
    assert_normal(np.dstack([draws["a"], draws["b"]]), design.T @ design + np.eye(6) / 1e6, linear)


def test_a_plate_that_cannot_be_integrated_out_is_carried_along(sampler):
    y = np.array([300, 1200, 90, 450, 2100, 700])
    draws = sampler(models.OVERDISPERSED).gibbs(y=y, v=100, draws=500, warmup=300, rng=0)
    mu, logs = np.linspace(3, 9, 200), np.linspace(3, 9, 3000)
    seen = stats.poisson.pmf(y, np.exp(logs)[:, None])
    log_density = np.log(stats.norm.pdf(logs, mu[:, None]) @ seen).sum(axis=1) - mu**2 / 200
    assert_moments(draws["mu"], mu, log_density, 0.12)


def test_a_latent_series_matches_its_marginal_likelihood(sampler):
    rng = np.random.default_rng(0)
    y = rng.normal(0, 0.3, 60).cumsum() + rng.normal(size=60)
    draws = sampler(models.LOCAL_LEVEL).gibbs(y=y, draws=400, warmup=200, rng=0)
    tau2, walk = np.geomspace(0.02, 2, 60), np.minimum.outer(np.arange(60), np.arange(60))
    evidence = [stats.multivariate_normal(cov=4 + x * walk + np.eye(60)).logpdf(y) for x in tau2]
    log_density = evidence + stats.invgamma(3).logpdf(tau2) + np.log(tau2)
    assert_moments(np.log(draws["tau2"]), np.log(tau2), log_density, 0.12)


def test_a_change_point_in_a_long_series_needs_no_square_table(sampler):
    y = np.random.default_rng(0).normal(np.arange(10**5) >= 30_000)
    draws = sampler(models.CHANGE_POINT).gibbs(y=y, a=0, b=1, draws=1, warmup=0, chains=8, rng=0)
    assert draws["k"] == pytest.approx(30_000, abs=30)
    y = y[29_980:30_020]
    draws = sampler(models.CHANGE_POINT).gibbs(y=y, a=0, b=1, warmup=0, rng=0)
    assert_moments(draws["k"], np.arange(1, 41), (0.5 - y).cumsum())


def test_a_mixtures_chains_find_every_cluster_and_agree_on_its_label(sampler):
    rng = np.random.default_rng(0)
    y = rng.normal(np.repeat([0, 10, 20, 200], [100, 30, 60, 5]))
    gibbs = sampler("gaussian_mixture").gibbs
    draws = gibbs(y=y, m_0=0, v_0=1e6, a=2, b=2, alpha=np.ones(4), draws=50, warmup=50, rng=0)
    means = draws["mu"].mean(axis=(0, 1))
    assert np.sort(means) == pytest.approx([0, 10, 20, 200], abs=1)


def test_a_start_far_from_precise_data_is_left_in_warm_up(sampler):
    model = r"y_i \sim N(\mu, \sigma^2), \mu \sim \text{Cauchy}(0, 1), \sigma \sim C^+(0, 1)"
    y = np.random.default_rng(0).normal(1e5, 0.003, 10**4)
    draws = sampler(model).gibbs(y=y, rng=0)
    assert_normal(draws["mu"] - y.mean(), [[len(y) / y.var()]], [0])


def test_hidden_states_match_a_sum_over_all_paths(sampler):
    y, m, first = np.array([0.3, 2, 1.4, -1, 0.9]), np.array([0, 1, 2]), np.array([0.6, 0.3, 0.1])
    gibbs = sampler(models.HIDDEN_MARKOV).gibbs
    draws = gibbs(y=y, m=m, pi=first, alpha=[0.5, 1, 2], draws=50, warmup=50, chains=200, rng=0)
    paths = np.array(list(product(range(3), repeat=5)))
    moves = np.einsum("pti,ptj->pij", np.eye(3)[paths[:, :-1]], np.eye(3)[paths[:, 1:]])
    log_density = np.log(first[paths[:, 0]]) - ((y - m[paths]) ** 2).sum(axis=1) / 2
    log_density += special.gammaln(moves + np.array([0.5, 1, 2])).sum(axis=(1, 2))
    log_density -= special.gammaln(moves.sum(axis=2) + 3.5).sum(axis=1)
    for t in range(5):
        assert_moments(draws["z"][..., t], paths[:, t] + 1, log_density)


def test_an_intercept_and_an_uncentred_design_do_not_stall(sampler):
    model = r"y_i \sim N(\alpha + x_i^\top \beta, 1), \alpha \sim N(0, v), \beta \sim N_p(0, v I_p)"
    x = np.random.default_rng(0).normal(100, 1, (50, 3))
    draws = sampler(model).gibbs(y=x[:, 0], x=x, v=1e6, rng=0)
    design = np.column_stack([np.ones(50), x])
    found = np.dstack([draws["alpha"], draws["beta"]])
    assert_normal(found, design.T @ design + np.eye(4) / 1e6, design.T @ x[:, 0])


def test_both_modes_get_their_share(sampler):
    draws = sampler(r"y \sim N(\theta^2, 1/4), \theta \sim N(1, 4)").gibbs(y=4, rng=0)
    theta = np.linspace(-4, 4, 2000)
    assert_moments(draws["theta"], theta, -2 * (4 - theta**2) ** 2 - (theta - 1) ** 2 / 8, 0.12)
