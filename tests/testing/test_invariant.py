import io
import math
import re
from typing import NamedTuple

import numpy as np
import pytest

import propto
from benchmarks.montecarlo import alarms, regression, slips
from propto.testing import Simulator, assert_invariant, running
from tests.testing.models import COUNTS, counts_sweep, failure, model


@pytest.mark.parametrize("metropolis", [False, True])
def test_a_right_sampler_passes_and_says_what_it_would_have_seen(metropolis):
    sweep = slips.regression_sweep(None, metropolis)
    result = assert_invariant(model("regression"), sweep, vectorized=True, draws=8000)
    assert "would have seen a shift of" in result.summary
    assert "% in sigma2" in result.summary


@pytest.mark.parametrize("slip", slips.SLIPS)
def test_default_settings_catch_each_slip(slip):
    assert failure(slips.check_sampler, slip, vectorized=True).verdict == "wrong"


def test_a_rate_that_is_one_percent_out_is_caught_and_explained():
    result = failure(
        assert_invariant, model("regression"), regression.sweep_with(0.01), vectorized=True
    )
    assert result.summary.startswith("sigma2 is too large, by about")
    assert 0.7 < float(result.summary.split()[-1].rstrip("%")) < 1.5
    assert "InverseGamma" in str(result)
    assert "seed=0" in str(result)


def test_the_same_seed_gives_the_same_result():
    results = [failure(slips.check_sampler, "prior mean dropped", seed=k) for k in (3, 3, 4)]
    assert results[0] == results[1] != results[2]


@pytest.mark.parametrize("case", alarms.CASES)
def test_right_claims_with_heavy_tails_or_ties_raise_no_alarm(case):
    assert alarms.alarms(case, 3) == 0


def flat_sweep(degrees):
    def sweep(rng, y, sigma2, n):
        mu = rng.normal(y.mean(-1), np.sqrt(sigma2 / n))
        squares = ((y - mu[:, None]) ** 2).sum(-1)
        return {"mu": mu, "sigma2": squares / rng.chisquare(n + degrees, len(y))}

    return sweep


def test_an_improper_prior_is_tested_through_a_window():
    result = assert_invariant(model("flat"), flat_sweep(0), vectorized=True, draws=20_000)
    assert "window" in str(result)
    wrong = failure(assert_invariant, model("flat"), flat_sweep(-1), vectorized=True)
    assert wrong.summary.startswith("sigma2 is too large")


@pytest.mark.parametrize("right", [True, False])
def test_a_vague_prior_with_numeric_constants(right):
    def sweep(rng, y, t, beta, n):
        theta = rng.gamma(1.8 + y) / (beta[:, None] + t)
        shape = 0.01 + 1.8 * n if right else 1.01 + 1.8 * n
        return {"theta": theta, "beta": rng.gamma(shape, 1 / (0.01 + theta.sum(-1)))}

    if right:
        assert_invariant(model("pumps"), sweep, vectorized=True, draws=12_000)
    else:
        assert "beta" in failure(assert_invariant, model("pumps"), sweep, vectorized=True).summary


@pytest.mark.parametrize("right", [True, False])
def test_labels_count_from_zero(right):
    def sweep(rng, y, mu, w, v):
        logs = np.log(w) * right - (y[:, None] - mu) ** 2 / (2 * v)
        return {"z": (logs + rng.gumbel(size=logs.shape)).argmax(1)}

    if right:
        assert "held fixed" in str(assert_invariant(model("mixture"), sweep, draws=3000))
    else:
        assert failure(assert_invariant, model("mixture"), sweep).verdict == "wrong"


def test_a_bare_function_is_a_model_and_the_prior_is_no_posterior():
    def simulate(rng):
        theta = rng.normal()
        return {"theta": theta, "y": rng.normal(theta)}

    assert_invariant(simulate, lambda rng, y: {"theta": rng.normal(y / 2, 0.5**0.5)}, draws=3000)
    assert (
        failure(assert_invariant, simulate, lambda rng: {"theta": rng.normal()}).verdict == "wrong"
    )


def test_a_sweep_may_change_its_arguments_in_place():
    def sweep(rng, theta, y, t, beta):
        y += 0
        t += beta
        theta[:] = rng.gamma(1.8 + y) / t
        return {"theta": theta}

    assert assert_invariant(model("pumps"), sweep, draws=3000).draws >= 3000


class Update(NamedTuple):
    lambda_: float


@pytest.mark.parametrize(
    "returned",
    [
        lambda x: x,
        lambda x: Update(x),
        lambda x: {r"\lambda": np.array([x])},
        lambda x: {"lambda": x, "accepted": True},
    ],
)
def test_a_sweep_may_return_its_update_in_any_usual_way(returned):
    def sweep(rng, y, /, a, b, n):
        return returned(counts_sweep(rng, y, a, b, n)["lambda_"])

    assert_invariant(model("counts"), sweep, draws=800)


def test_constants_can_be_pinned():
    def sweep(rng, y, rate=0.5):
        assert y.shape == (6,)
        return rng.gamma(2 + y.sum()) / (rate + 6)

    for subject in (model("counts"), COUNTS):
        assert_invariant(subject, sweep, constants={"a": 2, "b": 0.5, "n": 6}, draws=1000)
    result = failure(assert_invariant, model("counts"), sweep, constants={"a": 2, "n": 6})
    assert "left at the default: rate = 0.5" in str(result)


def test_a_pinned_array_gives_its_sizes():
    design, sweep = regression.CONSTANTS["X"], regression.sweep_with(0.5)
    result = failure(assert_invariant, model("regression"), sweep, constants={"X": design})
    assert "p = 3, n = 7" in str(result)


@pytest.mark.parametrize(
    ("constants", "words"),
    [
        ({"XX": 1}, "Did you mean X"),
        ({"X": np.ones(3)}, r"X is n × p, but its value has shape \(3,\)"),
        ({"X": np.eye(3), "m": np.ones(2)}, "p both [23] and [23]"),
        ({"a": -1.0}, "a must be positive"),
    ],
)
def test_constants_that_do_not_fit_are_refused(constants, words):
    with pytest.raises(ValueError, match=words):
        assert_invariant(model("regression"), regression.sweep_with(0), constants=constants)


def test_a_pass_with_small_steps_says_how_a_shift_could_build_up():
    def sweep(rng, x):
        return 0.995 * x + (1 - 0.995**2) ** 0.5 * rng.normal()

    result = assert_invariant(lambda rng: {"x": rng.normal()}, sweep, draws=2000)
    assert re.search(r"moves x little.* build up to [12]\d\d times", str(result))


def test_a_prior_with_its_mass_at_the_ends():
    haldane = propto.read_model(r"$y \sim Bin(n, q)$, $q \sim Beta(0.01, 0.01)$", ["y"])

    def sweep(rng, y, n):
        return rng.beta(y + 0.01, n - y + 0.01)

    assert_invariant(haldane, sweep, vectorized=True, draws=2000)


def test_a_rejected_proposal_may_return_nothing():
    def sweep(rng, y, sigma2, n):
        return {"mu": rng.normal(y.mean(), (sigma2 / n) ** 0.5)} if rng.random() < 0.3 else {}

    assert_invariant(model("flat"), sweep, draws=2000)


def test_a_time_series_is_drawn_in_order():
    text = r"For $t = 1, \dots, T$: $y_t \sim N(\rho y_{t-1}, 1)$, $\rho \sim N(0, 1/4)$."
    series = propto.read_model(text, ["y"])

    def sweep(prior):
        def step(rng, y, y_0):
            lagged = np.insert(y[:, :-1], 0, y_0, axis=1)
            precision = prior + (lagged**2).sum(1)
            return rng.normal((lagged * y).sum(1) / precision, precision**-0.5)

        return step

    assert_invariant(series, sweep(4), vectorized=True, draws=4000)
    assert failure(assert_invariant, series, sweep(2), vectorized=True).verdict == "wrong"


def skips_the_last(rng, theta, y, t, beta):
    theta[:-1] = (rng.gamma(1.8 + y) / (beta + t))[:-1]
    return {"theta": theta}


def test_an_entry_that_never_moves_is_named():
    result = failure(assert_invariant, model("pumps"), skips_the_last, draws=2000)
    assert result.verdict == "stuck"
    assert result.summary.startswith("theta[")


@pytest.mark.parametrize(
    ("sweep", "verdict", "words"),
    [
        (lambda lambda_: {"lambda_": lambda_}, "stuck", "lambda_ never moved"),
        (lambda rng, lambda_: lambda_ * rng.lognormal(0, 1e-6), "stuck", "by only"),
        (lambda: {}, "stuck", "updates nothing"),
        (lambda: {"lambda_": math.nan}, "undefined", "NaN"),
        (lambda y: {"lambda_": y}, "undefined", "with shape"),
        (lambda: {"lambda_": 1 / 0}, "raised", "ZeroDivisionError"),
        (lambda lambda_: {"lambda_": -lambda_}, "wrong", "outside its support"),
    ],
)
def test_faults_are_reported_as_what_they_are(sweep, verdict, words):
    result = failure(assert_invariant, model("counts"), sweep, draws=2000)
    assert result.verdict == verdict
    assert words in result.summary


@pytest.mark.parametrize("budget", [{"draws": 20}, {"seconds": 0}])
def test_a_budget_that_runs_out_is_no_pass(budget):
    result = failure(assert_invariant, COUNTS, counts_sweep, vectorized=True, **budget)
    assert result.verdict == "inconclusive"
    assert "budget" in result.summary


@pytest.mark.parametrize(
    ("subject", "sweep", "words"),
    [
        (COUNTS, lambda lamda: {}, "Did you mean lambda_"),
        (COUNTS, lambda y: {"y": y}, "the unknowns are lambda_"),
        (COUNTS, lambda: {"lamda": 1.0}, "Did you mean lambda_"),
        (COUNTS, lambda: None, "must return a dict"),
        ("y ~ N(0, 1)", counts_sweep, "not str"),
        (Simulator(lambda size: {"x": 1.0}), counts_sweep, "leading batch axis"),
        (lambda rng: {"x": np.zeros(rng.integers(9))}, counts_sweep, "shape of x varies"),
    ],
)
def test_misuse_is_no_failed_assertion(subject, sweep, words):
    with pytest.raises(TypeError, match=words):
        assert_invariant(subject, sweep)


def test_a_long_run_shows_progress_on_a_terminal(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stderr", terminal)
    monkeypatch.setattr(running, "_QUIET_SECONDS", 0)
    assert_invariant(COUNTS, counts_sweep, vectorized=True, draws=2000)
    assert "200 of 2,000 draws" in terminal.getvalue()


def test_counts_that_would_overflow_are_left_out():
    text = r"""For $i = 1, \dots, n$: $y_i \sim Poisson(e^{x_i})$, $x_i \sim N(m, 400)$,
        $m \sim N(0, 1)$."""
    counts = propto.read_model(text, ["y"])

    def sweep(weight):
        def step(rng, y, x, m):
            new = x + rng.normal(size=x.shape) / np.sqrt(1 + y)
            gain = weight * (y * (new - x) - np.exp(new) + np.exp(x))
            gain += ((x - m[:, None]) ** 2 - (new - m[:, None]) ** 2) / 800
            return {"x": np.where(gain > -rng.exponential(size=x.shape), new, x)}

        return step

    assert "window" in str(assert_invariant(counts, sweep(1), vectorized=True, draws=3000))
    assert failure(assert_invariant, counts, sweep(0.5), vectorized=True).verdict == "wrong"


@pytest.mark.parametrize("seed", range(2))
def test_small_steps_get_the_draws_to_show_a_missing_hastings_correction(seed):
    counts = propto.read_model(r"$y_i \sim Poisson(\lambda)$, $\lambda \sim Gamma(a, b)$", ["y"])

    def sweep(rng, y, lambda_, a, b, n):
        proposal = lambda_ * np.exp(0.1 * rng.normal())
        gain = (a + y.sum() - 1) * np.log(proposal / lambda_) - (b + n) * (proposal - lambda_)
        return {"lambda_": proposal if np.log(rng.random()) < gain else lambda_}

    with pytest.raises(AssertionError, match="too small"):
        assert_invariant(counts, sweep, seed=seed)
