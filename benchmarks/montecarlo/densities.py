"""The smallest relative error, as a power of ten, that is caught in a parameter of a density."""

import numpy as np
from scipy import stats

import propto
from benchmarks.montecarlo import slips
from benchmarks.montecarlo.regression import TEXT
from propto.testing import ClaimFailed, assert_conditional

SEEDS = 5
COVARIANCE = r"For $i = 1, \dots, n$: $y_i \sim N_p(\mu, \Sigma)$, $\Sigma \sim IW(\nu, S)$."


def variance(y, X, beta, a, b, **_):
    return slips.variance_parameters(None, y, X, beta, a, b)


def coefficients(y, X, sigma2, m, V, **_):
    mean, root = slips.coefficient_parameters(None, y, X, sigma2, m, V)
    return mean, root @ root.T


def detection(y, N, c, d, **_):
    return c + y.sum(), d + (N[:, None] - y).sum()


def covariance(y, mu, nu, S, **_):
    return nu + len(y), S + (y - mu).T @ (y - mu)


CASES = {
    "inverse gamma": (TEXT, "sigma2", variance, lambda a, b: stats.invgamma(a, scale=b)),
    "multivariate normal": (TEXT, "beta", coefficients, stats.multivariate_normal),
    "beta": (slips.ABUNDANCE, "p", detection, stats.beta),
    "inverse Wishart": (COVARIANCE, "Sigma", covariance, stats.invwishart),
}


def caught(case, errors, seed=0):
    """`errors` holds a relative error for each of the two parameters."""
    text, variable, parameters, family = CASES[case]

    def claimed(**values):
        return family(*(x * (1 + k) for x, k in zip(parameters(**values), errors, strict=True)))

    try:
        assert_conditional(propto.read_model(text, ["y"]), variable, claimed, seed=seed)
    except ClaimFailed as failure:
        return failure.result.verdict == "wrong"
    return False


def smallest(case, direction):
    """Caught under every seed."""
    errors = (10.0**-k for k in range(14, 0, -1))
    return next(x for x in errors if all(caught(case, x * direction, k) for k in range(SEEDS)))


def main():
    print(f"{'':24}{'first':10}{'second':10}false alarms")
    for case in CASES:
        first, second = (smallest(case, direction) for direction in np.eye(2))
        alarms = sum(caught(case, (0, 0), seed) for seed in range(SEEDS))
        print(f"{case:24}{first:<10g}{second:<10g}{alarms} in {SEEDS}", flush=True)
