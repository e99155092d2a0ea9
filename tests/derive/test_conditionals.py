import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from propto.derive.conditionals import full_conditional, full_conditionals
from propto.derive.results import DerivationError, Statement, Step
from propto.derive.verification import verified
from propto.expr import nodes as n
from propto.expr.build import index, matrix, size
from propto.expr.latex import latex
from propto.expr.names import python_name
from propto.families import table as f
from propto.model.statements import law_latex
from propto.verify.evaluate import evaluate
from propto.verify.world import World
from tests.derive import models as m
from tests.derive.models import MODELS, model
from tests.derive.random_models import random_model


@pytest.mark.parametrize("name", MODELS)
def test_each_unknown_gets_its_family(name):
    subject, expected = MODELS[name]
    found = {
        python_name(x.variable.symbol.name): x.law and x.law.family.name
        for x in full_conditionals(subject)
    }
    assert found == expected


@pytest.mark.parametrize("seed", range(int(os.environ.get("PROPTO_CASES", 16))))
def test_every_conditional_of_a_random_model_matches_the_joint(seed):
    subject = random_model(seed)
    for conditional in full_conditionals(subject, verify=False):
        assert verified(conditional.derivation).steps


def conditional(name, symbol):
    return full_conditional(MODELS[name][0], symbol)


def test_the_inverse_gamma_rate_is_half_the_squares_plus_b():
    assert law_latex(conditional("semi-conjugate", m.sigma2).law) == (
        r"\mathrm{IG}\left( a + \frac{n}{2}, "
        r"b + \frac{1}{2} (Y - X \beta)^\top (Y - X \beta) \right)"
    )


def test_a_wrong_law_or_step_is_never_returned():
    right = conditional("semi-conjugate", m.sigma2)
    shape, scale = right.law.parameters
    slip = Statement(m.sigma2, (), f.INVERSE_GAMMA(shape, 2 * scale))
    with pytest.raises(DerivationError, match="is wrong"):
        verified(replace(right.derivation, conclusions=(slip,)))
    steps = (*right.derivation.steps, Step("∝", right.derivation.result * m.sigma2))
    with pytest.raises(DerivationError, match="is wrong"):
        verified(replace(right.derivation, steps=steps, conclusions=()))


def test_a_wrong_law_for_one_member_is_never_returned():
    right = conditional("mixture", m.variances)
    shape, scale = right.law.parameters
    slip = Statement(right.left, (), f.INVERSE_GAMMA(shape + 1, scale))
    with pytest.raises(DerivationError, match="is wrong"):
        verified(replace(right.derivation, conclusions=(slip,)))


def test_a_name_may_not_change_its_meaning():
    steps = (Step("=", n.Named("q", m.a + m.b)), Step("=", n.Named("q", m.a) + m.b))
    derivation = conditional("binomial", m.prob).derivation
    with pytest.raises(DerivationError, match="two different formulas"):
        verified(replace(derivation, head=m.a + m.b, steps=steps, conclusions=()))


def test_the_term_that_spoils_conjugacy_is_named():
    found = conditional("n-mixture", m.abundance)
    assert latex(found.spoiler) == r"-\sum_{j=1}^J \log((N_i - y_{ij})!)"
    assert latex(found.lower) == r"\max_j y_{ij}"


def test_one_visit_leaves_a_shifted_poisson():
    found = conditional("one visit", m.abundance)
    assert (latex(found.left), latex(found.law.parameters[0])) == ("N_i - y_i", r"\lambda (1 - q)")


def test_entangled_members_are_drawn_together_or_in_turn():
    assert conditional("spike and slab", m.slopes).stacked
    assert not conditional("spike and slab", m.included).independent
    assert conditional("crossed", m.theta).independent


def test_limits_are_the_tightest_that_the_children_set():
    window = conditional("window", m.mu)
    world = World.given({m.y: np.array([0.2, 1.1, 0.5]), m.N: 3})
    limits = [evaluate(x, world)[0] for x in (window.lower, window.upper)]
    assert limits == pytest.approx([0.1, 1.2])


def test_limits_come_only_from_a_member_s_own_group():
    tops = m.positive("t", m.K)
    grouped = model((m.y[m.i], f.UNIFORM(n.ZERO, tops[m.z[m.i]])), (tops[m.k], f.PARETO(m.a, m.b)))
    found = full_conditional(grouped, tops)
    values = {m.y: np.array([4, 9, 5]), m.z: np.array([1, 2, 1]), m.b: 2, m.N: 3, m.K: 3}
    lowest = [evaluate(found.lower, World.given({**values, m.k: k}))[0] for k in (1, 2, 3)]
    assert lowest == [5, 9, 2]


def test_an_improper_prior_comes_with_its_conditions():
    assert [latex(x.positive) for x in conditional("reference", m.beta).conditions] == [r"X^\top X"]
    assert not conditional("semi-conjugate", m.beta).conditions


def test_matrix_regression_has_a_matrix_normal_conditional():
    q = size("q")
    Y, B, B0 = matrix("Y", m.N, q), matrix("B", m.P, q), matrix("B_0", m.P, q)
    noise = matrix("S", q, q, n.Domain.POSITIVE_DEFINITE)
    subject = model(
        (Y, f.MATRIX_NORMAL(m.X * B, n.Identity(m.N), noise)),
        (B, f.MATRIX_NORMAL(B0, m.Psi, noise)),
    )
    assert full_conditional(subject, B).law.family is f.MATRIX_NORMAL


def test_a_large_literal_size_is_verified_as_a_symbol():
    many = n.as_expr(10**6)
    y = m.count("y", many)
    subject = model((y[index("i", many)], f.POISSON(m.lam)), (m.lam, f.GAMMA(m.a, n.ONE)))
    shape, rate = full_conditional(subject, m.lam).law.parameters
    assert (shape.free_symbols, rate) == ({m.a, y}, n.as_expr(10**6 + 1))


def test_conditionals_do_not_load_sympy():
    code = "import sys, propto.derive.conditionals; sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
