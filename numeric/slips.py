"""Slips from the course's own notes, each in place of a generated formula. All must be rejected."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.special import gammaln

from generated import algebra_toolkit, conjugate_regression, semiconjugate, site_abundance


class Slip(NamedTuple):
    claim: str
    right: Callable
    wrong: Callable


def reciprocal_rate(*, alpha, b, Y, X, beta):
    right = semiconjugate.sigma2_given_beta(alpha=alpha, b=b, Y=Y, X=X, beta=beta)
    return right._replace(scale=np.sum((Y - X @ beta) ** 2) + 1 / b)


def inverted_determinant(*, Phi_0, phi, beta, b_0):
    right = conjugate_regression.log_prior_beta(Phi_0=Phi_0, phi=phi, beta=beta, b_0=b_0)
    return right - np.linalg.slogdet(phi * Phi_0)[1]


def no_rate(*, phi, nu_0, SS_0):
    shape = nu_0 / 2
    return shape * np.log(SS_0 / 2) - gammaln(shape) + (shape - 1) * np.log(phi) - phi


def doubled_power(*, sigma2, n):
    return np.linalg.det(sigma2 * np.eye(n)) ** (-n / 2)


def shifted_poisson(*, N, lambda_, p, y):
    return stats.poisson.logpmf(N - y.max(1), lambda_ * (1 - p) ** y.shape[1])


def every_visit(*, alpha_lambda, beta_lambda, N, y):
    right = site_abundance.lambda_conditional(
        alpha_lambda=alpha_lambda, beta_lambda=beta_lambda, N=N
    )
    return right._replace(rate=beta_lambda + y.size)


SLIPS = [
    Slip("RSS + 1/b for RSS/2 + b", semiconjugate.sigma2_given_beta, reciprocal_rate),
    Slip("|φΦ|^(-1/2) for |φΦ|^(1/2)", conjugate_regression.log_prior_beta, inverted_determinant),
    Slip("the gamma density without its rate", conjugate_regression.log_prior_phi, no_rate),
    Slip("|σ²I|^(-n/2) for |σ²I|^(-1/2)", algebra_toolkit.noise_determinant, doubled_power),
    Slip("a Poisson N | · with several visits", site_abundance.N_log_kernel, shifted_poisson),
    Slip("nJ + b for n + b", site_abundance.lambda_conditional, every_visit),
]
