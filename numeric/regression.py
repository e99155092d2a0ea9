"""Checks of the posteriors and predictives in regression."""

import numpy as np

from generated import (
    algebra_toolkit,
    conjugate_regression,
    jeffreys,
    marginal_likelihood,
    marginals_and_prediction,
    priors_conjugate,
    priors_mixed,
    semiconjugate,
    semiconjugate_conventions,
    student_t,
)
from numeric import simulators as sim
from numeric.checks import Check, fields, law_of
from numeric.stacked import gamma, inverse_gamma, normal, student

NORMAL, GAMMA, STUDENT = fields(normal), fields(gamma), fields(student)


def coefficients_given_phi(formula, values):
    b_n, Phi_n, *_ = formula()
    return normal(b_n, np.linalg.inv(values["phi"][:, None, None] * Phi_n))


def marginal_precision(formula, values):
    *_, nu_n, SS_n = formula()
    return gamma(nu_n / 2, SS_n / 2)


def normal_gamma(prior, formula, simulator):
    return [
        Check(
            f"{prior}: β | φ, Y",
            formula,
            law_of(simulator, "beta", coefficients_given_phi, ["phi"]),
        ),
        Check(f"{prior}: φ | Y", formula, law_of(simulator, "phi", marginal_precision)),
    ]


def from_the_fit(formula, values):
    X, phi = values["X"], values["phi"]
    return normal(formula()[0], np.linalg.inv(X.T @ X) / phi[:, None, None])


def from_the_residuals(formula, values):
    return gamma((values["n"] - values["p"]) / 2, formula()[1] / 2)


def in_the_reciprocal(formula, values):
    shape, b = formula()
    return inverse_gamma(shape, 1 / b)


def in_chi_squared(formula, values):
    df, s2 = formula()
    return inverse_gamma(df / 2, df * s2 / 2)


def about_the_centre(formula, values):
    return student(*formula(b_0=values["centre"]))


def default_prior(prior, simulator, beta_given_phi, phi, beta):
    return [
        Check(f"{prior}: β | φ, Y", beta_given_phi, law_of(simulator, "beta", NORMAL, ["phi"])),
        Check(f"{prior}: φ | Y", phi, law_of(simulator, "phi", GAMMA)),
        Check(f"{prior}: β | Y", beta, law_of(simulator, "beta", STUDENT)),
    ]


CHECKS = [
    Check(
        "the completed square",
        algebra_toolkit.completed_square,
        law_of(sim.NATURAL, "beta", NORMAL),
    ),
    Check(
        "the least-squares fit",
        algebra_toolkit.least_squares_fit,
        law_of(sim.INDEPENDENT_JEFFREYS, "beta", from_the_fit, ["phi"]),
    ),
    Check(
        "SSE",
        algebra_toolkit.least_squares_fit,
        law_of(sim.INDEPENDENT_JEFFREYS, "phi", from_the_residuals),
    ),
    *normal_gamma("normal-gamma", conjugate_regression.posterior, sim.NORMAL_GAMMA),
    Check(
        "normal-gamma: φ | β, Y",
        conjugate_regression.phi_conditional,
        law_of(sim.NORMAL_GAMMA, "phi", GAMMA, ["beta"]),
    ),
    Check("the Student-t theorem", student_t.marginal, law_of(sim.SCALE_MIXTURE, "theta", STUDENT)),
    Check(
        "normal-gamma: β | Y",
        marginals_and_prediction.beta_marginal,
        law_of(sim.NORMAL_GAMMA, "beta", STUDENT),
    ),
    Check(
        "normal-gamma: λᵀβ | Y",
        marginals_and_prediction.linear_combination,
        law_of(sim.with_future(sim.NORMAL_GAMMA), "combination", STUDENT),
    ),
    Check(
        "normal-gamma: Y* | Y",
        marginals_and_prediction.predictive,
        law_of(sim.with_future(sim.NORMAL_GAMMA), "Y_star", STUDENT),
    ),
    Check(
        "normal-gamma: Y",
        marginal_likelihood.prior_predictive,
        law_of(sim.MOVING_PRIOR, "Y", about_the_centre),
    ),
    Check(
        "semi-conjugate: β | φ, Y",
        semiconjugate.beta_given_phi,
        law_of(sim.SEMICONJUGATE, "beta", NORMAL, ["phi"]),
    ),
    Check(
        "semi-conjugate: φ | β, Y",
        semiconjugate.phi_given_beta,
        law_of(sim.SEMICONJUGATE, "phi", GAMMA, ["beta"]),
    ),
    Check(
        "semi-conjugate: β | σ², Y",
        semiconjugate.beta_given_sigma2,
        law_of(sim.INVERSE_GAMMA, "beta", NORMAL, ["sigma2"]),
    ),
    Check(
        "semi-conjugate: σ² | β, Y",
        semiconjugate.sigma2_given_beta,
        law_of(sim.INVERSE_GAMMA, "sigma2", fields(inverse_gamma), ["beta"]),
    ),
    Check(
        "the same, b the scale of 1/σ²",
        semiconjugate_conventions.reciprocal,
        law_of(sim.RECIPROCAL, "sigma2", in_the_reciprocal, ["beta"]),
    ),
    Check(
        "the same, scaled inverse χ²",
        semiconjugate_conventions.scaled_inverse_chi_squared,
        law_of(sim.SCALED_CHI_SQUARED, "sigma2", in_chi_squared, ["beta"]),
    ),
    *normal_gamma("unit information", priors_conjugate.unit_information, sim.UNIT_INFORMATION),
    *normal_gamma("g-prior", priors_conjugate.g_prior, sim.G_PRIOR),
    *normal_gamma("ridge", priors_conjugate.ridge, sim.RIDGE),
    Check(
        "mixture: the posterior weights",
        priors_mixed.mixture_weights,
        law_of(sim.MIXTURE, "z", lambda formula, values: formula()),
    ),
    Check(
        "Zellner-Siow: β | φ",
        priors_mixed.zellner_siow_prior,
        law_of(sim.ZELLNER_SIOW, "beta", STUDENT),
    ),
    Check(
        "Zellner-Siow: τ | β, φ",
        priors_mixed.tau_conditional,
        law_of(sim.ZELLNER_SIOW, "tau", GAMMA, ["beta"]),
    ),
    *default_prior(
        "Jeffreys",
        sim.JEFFREYS,
        jeffreys.jeffreys_beta_given_phi,
        jeffreys.jeffreys_phi,
        jeffreys.jeffreys_beta,
    ),
    *default_prior(
        "independent Jeffreys",
        sim.INDEPENDENT_JEFFREYS,
        jeffreys.independent_beta_given_phi,
        jeffreys.independent_phi,
        jeffreys.independent_beta,
    ),
    Check(
        "independent Jeffreys: Y* | Y",
        jeffreys.independent_predictive,
        law_of(sim.with_future(sim.INDEPENDENT_JEFFREYS), "Y_star", STUDENT),
    ),
]
