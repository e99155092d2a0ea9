"""Generated samplers: invariance, agreement with known posteriors, and their messages."""

import ast
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

from propto.emit.python.gibbs import gibbs_module
from propto.model.model import ModelError
from propto.reading.models import read_model
from propto.testing import assert_invariant

EXAMPLES = {x.stem: x for x in sorted((Path(__file__).parents[3] / "examples/models").glob("*.md"))}


@pytest.fixture(scope="module")
def sampler(load):
    """The module for an example, or for statements in LaTeX."""

    @cache
    def sampler(source):
        text = (
            EXAMPLES[source].read_text(encoding="utf-8") if source in EXAMPLES else f"$${source}$$"
        )
        model = read_model(text, observed=["y"])
        module = load(code := gibbs_module(model))
        module.model, module.code = model, code
        return module

    return sampler


def assert_moments(draws, grid, log_density, tolerance=0.08):
    """The mean and sd of the draws are those of a density on a grid, within so many sds."""
    weights = special.softmax(log_density)
    mean = (weights * grid).sum()
    sd = np.sqrt((weights * (grid - mean) ** 2).sum())
    assert (draws.mean(), draws.std()) == pytest.approx((mean, sd), abs=tolerance * sd)


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_leaves_its_posterior_invariant(sampler, name):
    module = sampler(name)
    assert_invariant(module.model, module.sweep, draws=1000)


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_module_stands_alone(sampler, name):
    code = sampler(name).code
    nodes = list(ast.walk(ast.parse(code)))
    imported = {x.module for x in nodes if isinstance(x, ast.ImportFrom)}
    imported |= {y.name for x in nodes if isinstance(x, ast.Import) for y in x.names}
    standard = {"__future__", "collections", "typing", "math", "sys", "warnings"}
    assert {x.split(".")[0] for x in imported} <= {"numpy", "scipy", *standard}
    assert "inv(" not in code
    assert max(map(len, code.splitlines())) <= 100


@pytest.mark.parametrize(("p", "sites"), [(0.1, 30), (0.4, 30)])
def test_the_n_mixture_matches_quadrature(sampler, p, sites):
    rng = np.random.default_rng(4)
    y = rng.binomial(rng.poisson(8, (sites, 1)), p, (sites, 4))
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
    model = r"y_j \sim N(\theta_j, v_j), \quad \theta_j \sim N(\mu, \tau^2), \quad p(\mu, \tau) \propto 1"
    draws = sampler(model).gibbs(y=y, v=v, rng=0)
    mu, tau = np.meshgrid(np.linspace(-80, 100, 300), np.geomspace(1e-4, 500, 300))
    log_density = stats.norm.logpdf(y, mu[..., None], np.sqrt(v + tau[..., None] ** 2)).sum(-1)
    assert_moments(draws["mu"], mu, log_density + np.log(tau))
    assert_moments(np.log(draws["tau"]), np.log(tau), log_density + np.log(tau), 0.12)


LOGISTIC = r"y_i \sim \text{Bernoulli}(\text{logit}^{-1}(\alpha + \beta x_i)), \quad p(\alpha, \beta) \propto 1"


def test_slice_steps_learn_a_narrow_ridge(sampler):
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


def test_stretches_side_by_side_are_one_chain(sampler):
    module = sampler("regression")

    def path(lanes):
        position = module.Noise(np.random.default_rng(), module.normals, (1,))
        sampler = module.Sampler(None, lambda x: (0.9 * x + position.next(),), (position,))
        return module.side_by_side(
            sampler, np.random.default_rng(0), (np.full(1, 50.0),), 2000, lanes
        )

    (states,), redone = path(lanes=40)
    # Were a stretch not joined to the one before, its first innovation would be huge.
    innovations = states[1:, 0] - 0.9 * states[:-1, 0]
    assert stats.kstest(innovations, "norm").pvalue > 1e-3
    assert np.abs(innovations).max() < 5
    assert 50 < redone < 400


GROUPS = r"y_i \sim N(\theta_{g_i}, 1), \quad \theta_j \sim N(0, 100), \quad j = 1, \dots, J"


@pytest.mark.parametrize("first", [0, 1])
def test_labels_count_from_zero_or_one(sampler, first):
    draws = sampler(GROUPS).gibbs(y=[5, 5, -5], g=np.array([0, 0, 1]) + first, rng=0)
    assert draws["theta"].mean(axis=(0, 1)) == pytest.approx([5, -5], abs=0.2)


def test_ambiguous_labels_are_not_read_silently(sampler):
    with pytest.warns(UserWarning, match="could count from 0 or from 1"):
        sampler(GROUPS).gibbs(y=[5, -5], g=[1, 2], J=3, draws=1)
    draws = sampler(GROUPS).gibbs(y=[5, -5], g=[1, 2], J=3, first_label=0, rng=0)
    assert draws["theta"].mean(axis=(0, 1)) == pytest.approx([0, 5, -5], abs=0.6)
    with pytest.raises(ValueError, match="g must hold labels from 0 to 1, not 0 to 2"):
        sampler(GROUPS).gibbs(y=[5, -5], g=[0, 2], J=2)


BINOMIAL = r"y \sim \text{Bin}(m, \theta), \quad \theta \sim \text{Beta}(1, 1)"
REFERENCE = r"y \sim N(X\beta, \sigma^2 I), \quad p(\beta, \sigma^2) \propto 1/\sigma^2"
FLAT_SPREAD = (
    r"y_j \sim N(\theta_j, 1), \quad \theta_j \sim N(\mu, \tau^2), \quad p(\mu, \tau) \propto 1"
)
LINE = np.column_stack([np.ones(4), np.arange(4)])


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        (BINOMIAL, {"y": 7, "m": 5}, "m, y: outside the support"),
        (BINOMIAL, {"y": 1.5, "m": 5}, "y must be a non-negative integer"),
        (BINOMIAL, {"y": [1, 2], "m": 5}, "y must be one number"),
        (BINOMIAL, {"y": np.nan, "m": 5}, "y holds a NaN"),
        (BINOMIAL, {"y": 1, "m": 5, "draws": 0}, "draws must be an integer, at least 1"),
        (REFERENCE, {"y": [1, 3, 2], "X": LINE}, "X must have shape"),
        (REFERENCE, {"y": [1, 3, 2, 5], "X": np.ones((4, 2))}, "improper.*positive definite"),
        (REFERENCE, {"y": [1, 3], "X": LINE[:2]}, "improper"),
        (REFERENCE, {"y": LINE @ [0.1, 0.7], "X": LINE}, "improper"),
        (FLAT_SPREAD, {"y": [1, 2]}, "improper.*degrees of freedom"),
        (LOGISTIC, {"y": [0, 1, 0], "x": [1, 1, 1]}, "improper.*full rank"),
        (LOGISTIC, {"y": [0, 0, 1], "x": [1, 2, 3], "draws": 10}, "improper"),
    ],
)
def test_bad_arguments_are_named(sampler, model, arguments, message):
    with pytest.raises(ValueError, match=message):
        sampler(model).gibbs(**arguments, rng=0)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (FLAT_SPREAD.replace(r"\tau) \propto 1", r"\tau^2) \propto 1/\tau^2"), "infinite mass"),
        (r"y \sim N(0, 1)", "nothing to sample"),
    ],
)
def test_a_model_without_a_posterior_is_refused(sampler, model, message):
    with pytest.raises(ModelError, match=message):
        sampler(model)


def test_a_seed_fixes_the_draws_and_progress_is_reported(sampler, capsys):
    gibbs, reports = sampler(BINOMIAL).gibbs, []
    first = gibbs(
        y=1, m=5, draws=7, warmup=3, chains=2, rng=1, progress=lambda *x: reports.append(x)
    )
    again = gibbs(
        y=1, m=5, draws=7, warmup=3, chains=2, rng=np.random.default_rng(1), progress=True
    )
    assert first["theta"].shape == (2, 7)
    assert (first["theta"] == again["theta"]).all()
    assert reports[-1] == (10, 10)
    assert capsys.readouterr().err.endswith("sweep 10 of 10\n")


def test_an_unstated_convention_heads_the_module(sampler):
    module = sampler(r"y \sim \text{Poisson}(\lambda), \quad \lambda \sim \text{Gamma}(a, b)")
    assert "rate" in module.__doc__.split("Model:")[0]
