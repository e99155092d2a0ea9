"""False alarms on right claims in 2,000 runs at a level of 1 in 100, so that 20 are allowed."""

import numpy as np
from scipy import stats

from benchmarks.montecarlo import peers, regression
from propto.testing import (
    ClaimFailed,
    Simulator,
    assert_conditional,
    assert_invariant,
    assert_marginal_likelihood,
    assert_moment,
)

ALPHA, RUNS, DRAWS = 1e-2, 2000, 2000
PEER_RUNS, PEER_SECONDS = 300, 0.05


def heavy(rng, size):
    """y is Student's t with half a degree of freedom, and σ² has no mean."""
    sigma2 = 1 / rng.standard_gamma(0.25, size)
    return {"sigma2": sigma2, "y": np.sqrt(sigma2) * rng.standard_normal(size)}


def heavy_conditional(y):
    return stats.invgamma(0.75, scale=1 + y**2 / 2)


def heavy_sweep(rng, y):
    return {"sigma2": (1 + y**2 / 2) / rng.standard_gamma(0.75, y.shape)}


def tied(rng, size):
    """Three draws of N in four are zero."""
    N = rng.poisson(0.3, size)
    return {"N": N, "y": rng.binomial(N, 0.4)}


def tied_conditional(y):
    return stats.poisson(0.3 * 0.6, loc=y)


def tied_sweep(rng, y):
    return {"N": y + rng.poisson(0.3 * 0.6, y.shape)}


def tied_marginal(y):
    return stats.poisson.logpmf(y, 0.3 * 0.4)


REGRESSION = Simulator(
    regression.simulate,
    observed=["y"],
    constants=regression.CONSTANTS,
    log_likelihood=regression.log_likelihood,
)
TIED = Simulator(tied, observed=["y"], log_likelihood=lambda y, N: stats.binom.logpmf(y, N, 0.4))
CASES = {
    "sampler, regression": (assert_invariant, REGRESSION, regression.sweep_with(0)),
    "sampler, heavy tails": (assert_invariant, heavy, heavy_sweep),
    "sampler, ties": (assert_invariant, tied, tied_sweep),
    "density, heavy tails": (assert_conditional, heavy, "sigma2", heavy_conditional),
    "density, ties": (assert_conditional, tied, "N", tied_conditional),
    "marginal likelihood, ties": (assert_marginal_likelihood, TIED, tied_marginal),
    "mean, ties": (assert_moment, TIED, "N", lambda y: y + 0.3 * 0.6),
}


def alarms(case, runs):
    check, *arguments = CASES[case]
    count = 0
    for seed in range(runs):
        try:
            check(*arguments, vectorized=True, alpha=ALPHA, draws=DRAWS, seed=seed)
        except ClaimFailed:
            count += 1
    return count


def main():
    for case in CASES:
        print(f"propto: {case:32}{alarms(case, RUNS)} in {RUNS}", flush=True)
    rng, sweep = np.random.default_rng(0), regression.sweep_with(0)
    for test in (peers.geweke, peers.calibration, peers.two_sample):
        count = sum(test(sweep, rng, PEER_SECONDS) < ALPHA for _ in range(PEER_RUNS))
        print(f"{test.__name__:40}{count} in {PEER_RUNS}", flush=True)
