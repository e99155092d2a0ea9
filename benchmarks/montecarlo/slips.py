"""Ten slips that people make, each put into a right sampler and, if it can be, a right density."""

import time

import numpy as np
from scipy import stats

import propto
from benchmarks.montecarlo.regression import TEXT, sweep_with
from propto.testing import ClaimFailed, assert_conditional, assert_invariant

ABUNDANCE = r"""
For $i = 1, \dots, n$ and $j = 1, \dots, J$,
$$y_{ij} \sim \text{Binomial}(N_i, p), \quad N_i \sim \text{Poisson}(\lambda)$$
$$\lambda \sim \text{Gamma}(a, b), \quad p \sim \text{Beta}(c, d)$$
"""
OF_SIGMA2 = ("the course's rate", "shape off by a half", "posterior = prior")
OF_BETA = ("precision for covariance", "prior mean dropped", "Cholesky factor transposed")
OF_SWEEP = ("no Hastings correction", "stale value", "variance as standard deviation")
OF_LAMBDA = ("nJ + b for n + b",)
SLIPS = (*OF_SIGMA2, *OF_BETA, *OF_SWEEP, *OF_LAMBDA)
SEEDS = 10


def variance_parameters(slip, y, X, beta, a, b):
    squares = ((y - beta @ X.T) ** 2).sum(-1)
    shape = a + len(X) / 2 + 0.5 * (slip == "shape off by a half")
    if slip == "posterior = prior":
        return a, b + 0 * squares
    return shape, squares + 1 / b if slip == "the course's rate" else b + squares / 2


def coefficient_parameters(slip, y, X, sigma2, m, V):
    """The mean, and a root of the covariance."""
    variance = np.asarray(sigma2)[..., None]
    precision = X.T @ X / variance[..., None] + np.linalg.inv(V)
    linear = y @ X / variance + np.linalg.solve(V, m) * (slip != "prior mean dropped")
    covariance = np.linalg.inv(precision)
    root = np.linalg.cholesky(precision if slip == "precision for covariance" else covariance)
    root = root.mT if slip == "Cholesky factor transposed" else root
    root = covariance if slip == "variance as standard deviation" else root
    return (covariance @ linear[..., None])[..., 0], root


def regression_sweep(slip, metropolis=False):
    def sweep(rng, y, X, beta, sigma2, m, V, a, b):
        mean, root = coefficient_parameters(slip, y, X, sigma2, m, V)
        new = mean + (root @ rng.standard_normal(mean.shape)[..., None])[..., 0]
        shape, rate = variance_parameters(slip, y, X, beta if slip == "stale value" else new, a, b)
        if not metropolis:
            return {"beta": new, "sigma2": rate / rng.standard_gamma(shape, rate.shape)}
        proposal = sigma2 * np.exp(0.5 * rng.standard_normal(rate.shape))
        power = shape + (slip == "no Hastings correction")
        log_ratio = power * np.log(sigma2 / proposal) + rate / sigma2 - rate / proposal
        accepted = log_ratio > -rng.standard_exponential(rate.shape)
        return {"beta": new, "sigma2": np.where(accepted, proposal, sigma2)}

    return sweep


def rate_parameters(slip, N, a, b, n, J):
    return a + N.sum(-1), b + n * (J if slip == "nJ + b for n + b" else 1)


def abundance_sweep(slip):
    def sweep(rng, N, a, b, n, J):
        shape, rate = rate_parameters(slip, N, a, b, n, J)
        return {"lambda_": rng.gamma(shape) / rate}

    return sweep


def check_sampler(slip, **options):
    if slip in OF_LAMBDA:
        return assert_invariant(
            propto.read_model(ABUNDANCE, ["y"]), abundance_sweep(slip), **options
        )
    sweep = regression_sweep(slip, metropolis=slip == "no Hastings correction")
    return assert_invariant(propto.read_model(TEXT, ["y"]), sweep, **options)


def check_density(slip, **options):
    def sigma2(y, X, beta, a, b):
        shape, rate = variance_parameters(slip, y, X, beta, a, b)
        return stats.invgamma(shape, scale=rate)

    def beta(y, X, sigma2, m, V):
        mean, root = coefficient_parameters(slip, y, X, sigma2, m, V)
        return stats.multivariate_normal(mean, root @ root.T)

    def lambda_(N, a, b, n, J):
        shape, rate = rate_parameters(slip, N, a, b, n, J)
        return stats.gamma(shape, scale=1 / rate)

    claimed = sigma2 if slip in OF_SIGMA2 else lambda_ if slip in OF_LAMBDA else beta
    model = propto.read_model(ABUNDANCE if slip in OF_LAMBDA else TEXT, ["y"])
    return assert_conditional(model, claimed.__name__, claimed, **options)


def _tried(check, *arguments, **options):
    """How often it is caught over some seeds, and the mean CPU time."""
    start, caught = time.process_time(), 0
    for seed in range(SEEDS):
        try:
            check(*arguments, seed=seed, **options)
        except ClaimFailed as failure:
            caught += failure.result.verdict == "wrong"
    return f"{caught}/{SEEDS}, {(time.process_time() - start) / SEEDS:.2f} s"


def check_rate(error, **options):
    return assert_invariant(propto.read_model(TEXT, ["y"]), sweep_with(error), **options)


def main():
    print(f"{'':32}{'density':16}{'sampler':16}vectorised")
    cases = [(slip, check_sampler, slip) for slip in SLIPS] + [("a rate 1% out", check_rate, 0.01)]
    for name, check, slip in cases:
        density = _tried(check_density, slip) if slip in set(SLIPS) - set(OF_SWEEP[:2]) else ""
        plain, vectorised = (_tried(check, slip, vectorized=x) for x in (False, True))
        print(f"{name:32}{density:16}{plain:16}{vectorised}", flush=True)
