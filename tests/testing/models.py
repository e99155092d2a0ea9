"""Models, and a way to look at a failure."""

import functools

import numpy as np
import pytest
from scipy import stats

import propto
from benchmarks.montecarlo.regression import TEXT
from benchmarks.montecarlo.slips import ABUNDANCE
from propto.testing import ClaimFailed, Simulator

TEXTS = {
    "regression": TEXT,
    "abundance": ABUNDANCE,
    "counts": r"""
        For $i = 1, \dots, n$:
        $y_i \sim \text{Poisson}(\lambda)$, $\lambda \sim \text{Gamma}(a, b)$.
    """,
    "pumps": r"""
        For $i = 1, \dots, n$:
        $$y_i \sim \text{Poisson}(\theta_i t_i), \quad \theta_i \sim \text{Gamma}(1.8, \beta)$$
        $$\beta \sim \text{Gamma}(0.01, 0.01)$$
    """,
    "flat": r"""
        For $i = 1, \dots, n$: $y_i \sim N(\mu, \sigma^2)$, with
        $$p(\mu, \sigma^2) \propto \frac{1}{\sigma^2}$$
    """,
    "mixture": r"""
        For $i = 1, \dots, n$ and $k = 1, \dots, K$:
        $$y_i \sim N(\mu_{z_i}, v), \quad z_i \sim \text{Categorical}(w)$$
        $$\mu_k \sim N(m, s), \quad w \sim \text{Dirichlet}(\alpha)$$
    """,
    "covariance": r"""
        For $i = 1, \dots, n$: $y_i \sim N_p(\mu, \Sigma)$, $\Sigma \sim IW(\nu, S)$.
    """,
    "tanks": r"""
        For $i = 1, \dots, n$:
        $y_i \sim \text{Uniform}(0, \theta)$, $\theta \sim \text{Pareto}(a, c)$.
    """,
}


@functools.cache
def model(name):
    lines = (line.strip() for line in TEXTS[name].splitlines())
    return propto.read_model("\n".join(lines), observed=["y"])


def simulate_counts(rng, size, n, a, b):
    rate = rng.gamma(a, 1 / b, size)
    return {"lambda_": rate, "y": rng.poisson(rate[:, None], (size, n))}


COUNTS = Simulator(
    simulate_counts,
    observed=["y"],
    constants={"n": 4, "a": 2.5, "b": 1.5},
    log_likelihood=lambda y, lambda_: stats.poisson.logpmf(y, lambda_[:, None]).sum(1),
)


def counts_sweep(rng, y, a, b, n):
    return {"lambda_": rng.gamma(a + np.sum(y, -1)) / (b + n)}


def failure(check, *arguments, **options):
    with pytest.raises(ClaimFailed) as caught:
        check(*arguments, **options)
    assert isinstance(caught.value, AssertionError)
    return caught.value.result
