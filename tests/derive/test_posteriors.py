from dataclasses import replace

import pytest

from propto.algebra.proofs import prove_equal
from propto.derive.information import information, jeffreys
from propto.derive.marginals import marginal, predictive
from propto.derive.posteriors import exact_posterior
from propto.derive.results import DerivationError
from propto.expr import nodes as n
from propto.expr.build import exp, gamma, sqrt
from propto.expr.latex import latex
from propto.expr.traverse import walk
from propto.families import table as f
from propto.model.model import Model, Variable
from propto.verify.compare import equal
from tests.derive import models as m
from tests.derive.models import MODELS, X, Y, b0, model

PHI_N = X.T * X + m.Phi0
B_N = n.Inverse(PHI_N) * (X.T * Y + m.Phi0 * b0)
SS_N = m.SS0 + Y.T * Y + b0.T * m.Phi0 * b0 - B_N.T * PHI_N * B_N


def posterior(name):
    return exact_posterior(MODELS[name][0])


def test_the_normal_gamma_update_and_its_names():
    found = posterior("normal-gamma")
    parts = walk(*(x for factor in found.factors for x in factor.law.parameters))
    named = {x.name: x for x in parts if isinstance(x, n.Named)}
    expected = {r"\Phi_n": PHI_N, "b_n": B_N, r"\nu_n": m.N + m.nu0, "SS_n": SS_N}
    assert named.keys() == expected.keys()
    assert all(equal(named[name], value).holds for name, value in expected.items())


def test_the_marginal_likelihood_of_regression():
    nu = m.nu0 + m.N
    expected = (
        n.PI ** (-m.N / 2)
        * sqrt(n.Det(m.Phi0) / n.Det(PHI_N))
        * (gamma(nu / 2) / gamma(m.nu0 / 2))
        * (m.SS0 ** (m.nu0 / 2) / SS_N ** (nu / 2))
    )
    assert equal(posterior("normal-gamma").evidence.result, expected).holds


def test_an_improper_prior_has_conditions_and_no_evidence():
    found = posterior("reference")
    shown = [latex(x.positive) for x in found.conditions]
    assert (shown[:2], len(shown), found.evidence) == ([r"X^\top X", "n - p"], 3, None)


@pytest.mark.parametrize("name", ["semi-conjugate", "n-mixture", "mixture", "log-linear", "probit"])
def test_no_closed_form_is_claimed_where_there_is_none(name):
    assert posterior(name) is None


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("normal-gamma", f.STUDENT_T),
        ("normal-inverse-gamma", f.STUDENT_T),
        ("normal-inverse-Wishart", f.STUDENT_T),
        ("exposure", f.NEGATIVE_BINOMIAL),
        ("binomial", f.BETA_BINOMIAL),
        ("taxicab", None),
    ],
)
def test_predictive_laws(name, family):
    subject = MODELS[name][0]
    data = subject[next(iter(subject.observed))]
    new = Variable(replace(data.symbol, name="v", plates=()), data.law)
    larger = replace(subject, variables=(*subject.variables, new))
    found = predictive(larger, posterior(name).factors, new.symbol)
    assert (found.law and found.law.family) is family


def test_the_degrees_of_freedom_of_a_normal_inverse_wishart_mean():
    found = marginal(Model(posterior("normal-inverse-Wishart").factors), m.beta)
    assert prove_equal(found.law.parameters[0], m.nu0 + m.N - m.P + 1)


def test_a_name_is_opened_before_its_variable_is_integrated_out():
    mean = n.Named("g", 2 * m.mu)
    subject = model((m.real("v"), f.NORMAL(mean, m.a)), (m.mu, f.NORMAL(m.m0, m.b)))
    assert latex(marginal(subject, m.real("v")).law.parameters[0]) == "2 m_0"


def test_thinning_a_poisson():
    found = marginal(MODELS["one visit"][0], m.counts)
    assert found.law.family is f.POISSON
    assert prove_equal(found.law.parameters[0], m.lam * m.prob)


def test_an_ancestor_cannot_be_integrated_out_above_one_that_is_kept():
    with pytest.raises(DerivationError, match="must be integrated out too"):
        marginal(MODELS["normal-gamma"][0], Y, over=[m.phi])


@pytest.mark.parametrize(
    ("name", "parameters", "prior"),
    [
        ("normal-gamma", (m.beta, m.phi), m.phi ** (m.P / 2 - 1)),
        ("semi-conjugate", (m.beta, m.sigma2), m.sigma2 ** (-m.P / 2 - 1)),
        ("binomial", (m.prob,), 1 / sqrt(m.prob * (1 - m.prob))),
        ("exposure", (m.lam,), 1 / sqrt(m.lam)),
        ("line", (m.mu, m.real("s"), m.phi), n.ONE),
    ],
)
def test_jeffreys_priors(name, parameters, prior):
    assert equal(jeffreys(information(MODELS[name][0], parameters)).result, prior).holds


def test_the_information_of_a_log_linear_model():
    x = m.rows[m.i]
    expected = n.Sum(m.i, exp(x.T * m.beta) * x * x.T, n.ONE, m.N)
    assert prove_equal(information(MODELS["log-linear"][0], [m.beta]).fisher.result, expected)


def test_there_is_no_information_where_the_support_moves():
    with pytest.raises(DerivationError, match="support"):
        information(MODELS["taxicab"][0], [m.lam])
