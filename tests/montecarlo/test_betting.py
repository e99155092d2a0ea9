import numpy as np
import pytest
from scipy import integrate, stats

from propto.montecarlo.betting import Batch, Bets, Feature
from propto.montecarlo.calibration import Calibration, randomised, rank
from propto.montecarlo.means import Residuals, bridge
from propto.montecarlo.scales import Scale, Standard
from propto.montecarlo.sequential import MOST_EXTENSION, Experiment, run


def experiment(draw, count=1):
    features = [Feature("x", f"x[{k}]") for k in range(count)]
    return Experiment("only", features, lambda rng, size: Batch(draw(rng, (count, size))))


def lopsided(rng, shape):
    """Mean zero, though nearly every draw is positive: a t-test rejects it far too often."""
    return np.where(rng.random(shape) < 0.002, -0.998, 0.002)


@pytest.mark.parametrize("draw", [lopsided, lambda rng, shape: rng.uniform(-1, 1, shape)])
def test_false_alarms_stay_under_alpha(draw):
    rng = np.random.default_rng(0)
    alarms = sum(run([experiment(draw, 3)], 400, 0.2, rng).rejected is not None for _ in range(100))
    assert alarms <= 20


def test_the_wealth_has_mean_at_most_one():
    """Exactly, over both outcomes of a single lopsided draw."""
    mean = 0.0
    for value, chance in ((-1.0, 0.2), (0.25, 0.8)):
        bets = Bets([Feature("x", "x")])
        bets.add(Batch(np.array([[value]])))
        mean += chance * np.exp(bets.log_wealth)
    assert 0.9 < mean <= 1


def test_a_gross_error_stops_early_and_names_its_experiment():
    fair = experiment(lambda rng, shape: rng.uniform(-1, 1, shape))
    biased = experiment(lambda rng, shape: rng.uniform(-0.2, 1, shape))
    outcome = run([fair, biased], 10**6, 1e-6, np.random.default_rng(0))
    assert outcome.rejected == 1
    assert outcome.draws <= 1000


def test_the_learnt_direction_finds_a_shift_hidden_in_shared_noise():
    def draw(rng, shape):
        shared = rng.uniform(-0.9, 0.9, shape[1])
        return shared + rng.uniform(-0.05, 0.05, shape) + [[0.004], [-0.004]]

    outcome = run([experiment(draw, 2)], 20_000, 1e-6, np.random.default_rng(0))
    assert outcome.rejected == 0
    assert max(abs(x.z) for x in outcome.estimates[0][:2]) < 4


def test_a_suspicious_run_is_extended_and_a_stated_sensitivity_is_true():
    def shifted(mean):
        return experiment(lambda rng, shape: rng.uniform(-0.5, 0.5, shape) + mean)

    rng = np.random.default_rng(1)
    visible = run([shifted(0)], 5000, 1e-6, rng).estimates[0][0].visible
    assert all(run([shifted(visible)], 5000, 1e-6, rng).rejected == 0 for _ in range(5))
    outcome = run([shifted(visible * 0.55)], 5000, 1e-6, rng)
    assert outcome.rejected == 0
    assert 5000 < outcome.draws <= 5000 * MOST_EXTENSION


def test_slack_forgives_a_mean_inside_it_and_no_other():
    for mean, wins in ((0.1, False), (0.2, True)):
        bets = Bets([Feature("x", "x")])
        bets.add(Batch(np.full((1, 5000), mean), 0.1))
        assert (bets.log_wealth > 14) == wins


@pytest.mark.parametrize("value", [1.5, np.nan])
def test_an_unbounded_feature_is_refused(value):
    with pytest.raises(ValueError, match=r"\[-1, 1\]"):
        Bets([Feature("x", "x")]).add(Batch(np.array([[value]])))


def test_a_test_that_is_called_off_is_not_finished():
    outcome = run([experiment(lopsided)], 10**6, 1e-6, np.random.default_rng(0), lambda n: n < 500)
    assert (outcome.rejected, outcome.finished) == (None, False)


def test_calibration_features_have_mean_zero_under_a_uniform():
    features = Calibration("x", ["x"], {}, independent=True)
    grid = np.linspace(0, 1, 400_001)
    means = integrate.trapezoid(features(grid[None], {}).values, grid)
    assert abs(means).max() < 1e-6


def test_ties_are_broken_into_a_uniform():
    rng = np.random.default_rng(0)
    law = stats.poisson(0.4)
    x = law.rvs((6, 20_000), random_state=rng)
    assert stats.kstest(randomised(law.cdf(x[0] - 1), law.cdf(x[0]), rng), "uniform").pvalue > 1e-3
    assert stats.kstest(rank(x[0], x[1:], rng), "uniform").pvalue > 1e-3


def test_the_bridge_balances_at_the_true_marginal_only():
    """θ ~ N(0, 1) and y ~ N(θ, 1), at y = 1, by quantiles in place of draws."""
    levels = (np.arange(20_000) + 0.5) / 20_000
    thetas = stats.norm(0.5, 0.5**0.5).ppf(levels), stats.norm.ppf(levels)
    ratios = [stats.norm(x).logpdf(1) - stats.norm(0, 2**0.5).logpdf(1) for x in thetas]
    assert abs(bridge(*ratios).values.mean()) < 1e-5
    assert bridge(*(x - 0.1 for x in ratios)).values.mean() > 0.03


def test_residuals_without_a_variance_are_recognised():
    rng = np.random.default_rng(0)
    assert Residuals(rng.standard_t(1.5, (1, 3000)), 1e-5).heavy
    assert not Residuals(rng.standard_exponential((1, 3000)) - 1, 1e-5).heavy
    assert not Residuals((rng.random((1, 3000)) < 0.04) - 0.04, 1e-5).heavy


@pytest.mark.parametrize(
    ("law", "scale"),
    [
        (stats.norm(), Scale.REAL),
        (stats.gamma(3), Scale.POSITIVE),
        (stats.beta(2, 2), Scale.UNIT),
        (stats.dirichlet([2, 3, 4]), Scale.SIMPLEX),
        (stats.wishart(5, np.eye(2)), Scale.COVARIANCE),
        (stats.poisson(2), Scale.DISCRETE),
    ],
)
def test_a_step_keeps_each_scale(law, scale):
    pilot = law.rvs(size=200, random_state=0)
    assert Scale.of(pilot) is scale
    assert np.isfinite(scale.free(pilot)).all()
    if scale is not Scale.DISCRETE:
        step = 0.1 * (np.arange(pilot[0].size) == 0).reshape(pilot.shape[1:])
        assert Scale.of(scale.moved(pilot, step)) is scale


def test_standardised_values_are_bounded_whatever_comes_in():
    standard = Standard.of(np.random.default_rng(0).standard_cauchy((1, 500)))
    assert standard(np.array([[np.nan, np.inf, -np.inf]])).tolist() == [[-3.5, 3.5, -3.5]]
