"""The generated draw of every family, and the steps on every domain, against SciPy."""

import numpy as np
import pytest
from scipy import special, stats

from propto.emit.python.gibbs import gibbs_module
from propto.emit.python.runtime.enumeration import Counts
from propto.emit.python.runtime.lanes import Lanes, Noise
from propto.emit.python.runtime.stepping import Stepper
from propto.emit.python.runtime.variates import normals
from propto.expr.names import python_name
from propto.model.model import Model
from tests.families.test_table import CASES, generic


@pytest.mark.parametrize(("family", "scalar"), CASES, ids=str)
def test_generated_draws_are_distributed_as_scipys(family, scalar, load):
    variable, values, _ = generic(family, scalar)
    names = [python_name(x.name) for x in variable.law.parameters]
    arguments = dict(zip(names, map(np.squeeze, values), strict=True))
    gibbs = load(gibbs_module(Model((variable,)))).gibbs
    ours = gibbs(**arguments, draws=2, warmup=0, chains=1500, rng=0)["x"].reshape(3000, -1)
    rng = np.random.default_rng(1)
    theirs = family.in_scipy(stats, *values).rvs(size=3000, random_state=rng).reshape(3000, -1)
    for direction in rng.normal(size=(2, ours.shape[1])):
        test = stats.ks_2samp((ours @ direction).round(9), (theirs @ direction).round(9))
        assert test.pvalue > 1e-5


@pytest.mark.parametrize(
    ("domain", "law", "log_kernel"),
    [
        ("real", stats.cauchy(), stats.cauchy().logpdf),
        ("positive", stats.gamma(0.5), lambda x: -np.log(x) / 2 - x),
        ("unit", stats.beta(2, 1), np.log),
        ("correlation", stats.uniform(-1, 2), lambda x: 0 * x),
        ("simplex", stats.dirichlet([1, 2, 3]), lambda x: np.log(x) @ [0, 1, 2]),
        ("definite", stats.wishart(4, np.eye(3)), lambda x: -np.linalg.trace(x) / 2),
    ],
)
def test_tuned_steps_keep_their_target(domain, law, log_kernel):
    rng = np.random.default_rng(0)
    stepper, state = Stepper("x", (domain,), (1000,), warmup=30), (law.rvs(1000, random_state=rng),)
    with np.errstate(all="ignore"):
        for _ in range(36):
            state = stepper.step(rng, log_kernel, state)
    fresh = law.rvs(1000, random_state=rng).reshape(1000, -1)
    for ours, theirs in zip(state[0].reshape(1000, -1).T, fresh.T, strict=True):
        assert stats.ks_2samp(ours, theirs).pvalue > 1e-4


def test_enumeration_follows_a_count_far_from_its_first_window():
    counts = Counts("N", lambda values: stats.poisson.logpmf(values, 900)[None], (500,), 0)
    drawn = counts.draw(np.random.default_rng(0), lambda values: 0 * values[None])
    assert (drawn.mean(), drawn.std()) == pytest.approx((900, 30), abs=5)


def test_a_tail_too_heavy_to_enumerate_is_an_error():
    counts = Counts("N", lambda values: -np.log1p(values)[None], (2**16,), 0)
    with pytest.raises(ValueError, match="its tail is too heavy"):
        counts.draw(np.random.default_rng(0), lambda values: 0 * values[None])


def test_a_window_cut_back_in_warm_up_follows_the_count_down_again():
    rng = np.random.default_rng(0)
    counts = Counts("N", lambda values: -special.gammaln(values + 1)[None], (100,), 20)
    for _ in range(10):
        counts.draw(rng, lambda values: values[None] * np.log(900))
    assert counts.first > 600
    drawn = counts.draw(rng, lambda values: values[None] * np.log(100))
    assert drawn.mean() == pytest.approx(100, abs=4)


def test_stretches_side_by_side_are_one_chain():
    rng = np.random.default_rng(0)
    noise = Noise(rng, normals, (1,))
    lanes = Lanes(rng, noise)
    (states,) = lanes(lambda x: (0.9 * x + noise.next(),), (np.full(1, 50.0),), 2000, 40)
    # Were a stretch not joined to the one before, its first innovation would be huge.
    innovations = states[1:, 0] - 0.9 * states[:-1, 0]
    assert stats.kstest(innovations, "norm").pvalue > 1e-3
    assert np.abs(innovations).max() < 5
