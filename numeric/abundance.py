"""The N-mixture model, run forwards with SciPy, and the checks of its formulas."""

from dataclasses import replace

import numpy as np
from scipy import stats
from scipy.special import softmax

from generated import site_abundance
from numeric.checks import Check, density_of, fields, law_of
from numeric.stacked import gamma
from propto.testing import Simulator

_REACH = 80
"""How far above the largest count N is enumerated. The exact check sees mass left beyond it."""


def abundance(*visits):
    """The N-mixture model, with a number of visits for each of the two settings."""

    def simulate(rng, size, n, J, alpha_lambda, beta_lambda, alpha_p, beta_p):
        lambda_ = stats.gamma(alpha_lambda, scale=1 / beta_lambda).rvs(size, rng)
        p = stats.beta(alpha_p, beta_p).rvs(size, rng)
        N = stats.poisson(lambda_[:, None]).rvs((size, n), rng)
        y = stats.binom(N[..., None], p[:, None, None]).rvs((size, n, J), rng)
        return {"lambda_": lambda_, "p": p, "N": N, "y": y}

    def log_prior(N, lambda_, p, alpha_lambda, beta_lambda, alpha_p, beta_p):
        of_N = stats.poisson.logpmf(N, abs(lambda_)[:, None]).sum(1)
        of_lambda = stats.gamma.logpdf(lambda_, alpha_lambda, scale=1 / beta_lambda)
        return of_N + of_lambda + stats.beta.logpdf(p, alpha_p, beta_p)

    names = ("n", "alpha_lambda", "beta_lambda", "alpha_p", "beta_p", "J")
    values = ((2, 3.0, 0.8, 2.5, 1.5, visits[0]), (3, 20.0, 5.0, 4.0, 12.0, visits[1]))
    return Simulator(
        simulate,
        observed=["y"],
        constants=[dict(zip(names, setting, strict=True)) for setting in values],
        log_likelihood=lambda y, N, p: stats.binom.logpmf(y, N[..., None], p[:, None, None]),
        log_prior=log_prior,
    )


ABUNDANCE, ONE_VISIT = abundance(3, 4), abundance(1, 1)


def enumerated(log_masses):
    """`log_masses` takes the formula's values at N = max y, max y + 1, … along the last axis."""

    def law(formula, values):
        y = values["y"]
        N = y.max(-1)[..., None] + np.arange(_REACH)
        # Each candidate goes in as a site of its own.
        found = formula(N=N.reshape(len(y), -1), y=y.repeat(_REACH, axis=1)).reshape(N.shape)
        table = np.zeros((*y.shape[:2], N.max() + 1))
        np.put_along_axis(table, N, softmax(log_masses(found), axis=-1), -1)
        return table

    return law_of(ABUNDANCE, "N", law, ["lambda_", "p"])


def from_ratios(ratios):
    return np.cumsum(np.log(ratios), -1) - np.log(ratios)


def missed(formula, values):
    return stats.poisson(formula()[:, None], loc=values["y"][..., 0])


def counted(formula, values):
    return stats.poisson(formula()[:, None, None])


class Joint:
    """The simulator as one law, of λ, p, N and y in a row. `wide` scales the abundance."""

    def __init__(self, wide, n, J, **priors):
        self.n, self.J = n, J
        self.priors = priors | {"beta_lambda": priors["beta_lambda"] / wide**0.5}

    def rvs(self, size, random_state):
        state = ABUNDANCE.simulate(random_state, size, self.n, self.J, **self.priors)
        return np.hstack([state[x].reshape(size, -1) for x in ("lambda_", "p", "N", "y")])

    def split(self, x):
        N, y = np.hsplit(x[:, 2:], [self.n])
        return {"lambda_": x[:, 0], "p": x[:, 1], "N": N, "y": y.reshape(-1, self.n, self.J)}

    def logpdf(self, x):
        lambda_, p, N, y = self.split(x).values()
        prior = ABUNDANCE.log_prior(N, lambda_, p, **self.priors)
        return prior + ABUNDANCE.log_likelihood(y, N, p).sum((1, 2))


def at_each_part(formula, x, constants):
    return formula(**Joint(1, **constants).split(x))


CHECKS = [
    Check(
        "N-mixture: the joint density",
        site_abundance.log_joint,
        density_of(Joint, at_each_part, ABUNDANCE.constants),
    ),
    Check("N-mixture: N | ·", site_abundance.N_log_kernel, enumerated(lambda logs: logs)),
    Check("N-mixture: the ratio of its masses", site_abundance.N_ratio, enumerated(from_ratios)),
    Check(
        "one visit: N - y | ·",
        site_abundance.missed,
        law_of(ONE_VISIT, "N", missed, ["lambda_", "p"]),
    ),
    Check(
        "one visit: y | λ, p",
        site_abundance.one_count,
        law_of(replace(ONE_VISIT, observed=["lambda_", "p"]), "y", counted),
    ),
    Check(
        "N-mixture: p | ·",
        site_abundance.p_conditional,
        law_of(ABUNDANCE, "p", fields(stats.beta), ["N", "lambda_"]),
    ),
    Check(
        "N-mixture: λ | ·",
        site_abundance.lambda_conditional,
        law_of(ABUNDANCE, "lambda_", fields(gamma), ["N", "p"]),
    ),
]
