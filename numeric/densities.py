"""Checks of the densities, and of the identities that are parts of densities."""

import numpy as np
from scipy import stats

from generated import (
    algebra_toolkit,
    conjugate_regression,
    marginal_likelihood,
    priors_conjugate,
    student_t,
)
from numeric import simulators
from numeric.checks import Applied, Check, density_of
from propto.testing import assert_marginal_likelihood

LOG_2PI = np.log(2 * np.pi)

# Each law takes a factor that widens it, and the constants.


def coefficients(wide, b_0, Phi_0, phi, **_):
    return stats.multivariate_normal(b_0, wide * np.linalg.inv(phi * Phi_0))


def precision(wide, nu_0, SS_0, **_):
    return stats.gamma(nu_0 / 2 / wide, scale=2 * wide / SS_0)


def responses(wide, X, beta, phi, **_):
    return stats.multivariate_normal(X @ beta, wide / phi)


def student(wide, b_0, Phi_0, g, nu_0, **_):
    return stats.multivariate_t(b_0, wide * g * Phi_0, nu_0)


def evidence(wide, X, b_0, Phi_0, nu_0, SS_0, n, **_):
    scale = SS_0 / nu_0 * (np.eye(n) + X @ np.linalg.solve(Phi_0, X.T))
    return stats.multivariate_t(X @ b_0, wide * scale, nu_0)


def g_evidence(wide, X, g, **constants):
    return evidence(wide, X, **constants | {"Phi_0": X.T @ X / g})


def _exponent(x, c):
    gap = x - c["b_0"]
    return -c["phi"] * (gap @ c["Phi_0"] * gap).sum(1) / 2


def by_quadratic_form(formula, x, c):
    peak = coefficients(1, **c).logpdf(c["b_0"])
    return peak - c["phi"] * formula({"b": c["b_0"], "Phi": c["Phi_0"]}, beta=x) / 2


def by_noise_determinant(formula, x, c):
    exponent = -c["phi"] * ((x - c["X"] @ c["beta"]) ** 2).sum(1) / 2
    return np.log(formula({"sigma2": 1 / c["phi"]})) - c["n"] * LOG_2PI / 2 + exponent


def by_prior_determinant(formula, x, c):
    return np.log(formula({"Phi": c["Phi_0"]})) - c["p"] * LOG_2PI / 2 + _exponent(x, c)


def by_gaussian_integral(formula, x, c):
    return _exponent(x, c) - formula({"Phi": c["Phi_0"]})


def by_gamma_integral(formula, x, c):
    a, r = c["nu_0"] / 2, c["SS_0"] / 2
    return (a - 1) * np.log(x) - r * x - formula({"a": a, "r": r})


def by_student_density(formula, x, c):
    named = {"m": c["b_0"], "Sigma": c["Phi_0"], "sigma2_hat": c["g"], "nu": c["nu_0"]}
    return formula(named, theta=x)


def at(variable):
    return lambda formula, x, constants: formula(**{variable: x})


def by_bridge(simulator):
    def test(formula, **options):
        def log_marginal(**values):
            return Applied(formula, values, simulator)()

        return assert_marginal_likelihood(simulator, log_marginal, **options)

    return test


CHECKS = [
    Check(
        "the quadratic form, multiplied out",
        algebra_toolkit.quadratic_form,
        density_of(coefficients, by_quadratic_form),
    ),
    Check(
        "|σ²I|^(-1/2)",
        algebra_toolkit.noise_determinant,
        density_of(responses, by_noise_determinant),
    ),
    Check(
        "|φΦ|^(1/2)",
        algebra_toolkit.prior_determinant,
        density_of(coefficients, by_prior_determinant),
    ),
    Check(
        "the Gaussian integral",
        algebra_toolkit.log_gaussian_integral,
        density_of(coefficients, by_gaussian_integral),
    ),
    Check(
        "the gamma integral",
        algebra_toolkit.log_gamma_integral,
        density_of(precision, by_gamma_integral),
    ),
    Check("p(β | φ)", conjugate_regression.log_prior_beta, density_of(coefficients, at("beta"))),
    Check("p(φ)", conjugate_regression.log_prior_phi, density_of(precision, at("phi"))),
    Check("p(Y | β, φ)", conjugate_regression.log_likelihood, density_of(responses, at("Y"))),
    Check("the Student-t density", student_t.log_density, density_of(student, by_student_density)),
    Check(
        "p(Y), from the likelihood",
        marginal_likelihood.log_marginal_likelihood,
        by_bridge(simulators.NORMAL_GAMMA),
    ),
    Check(
        "p(Y), as a Student-t density",
        marginal_likelihood.log_marginal_likelihood,
        density_of(evidence, at("Y")),
    ),
    Check(
        "g-prior: p(Y | g), from the likelihood",
        priors_conjugate.g_log_marginal_likelihood,
        by_bridge(simulators.G_PRIOR),
    ),
    Check(
        "g-prior: p(Y | g), as a Student-t density",
        priors_conjugate.g_log_marginal_likelihood,
        density_of(g_evidence, at("Y")),
    ),
]
