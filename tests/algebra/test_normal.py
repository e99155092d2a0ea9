import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from propto.algebra.differentials import derivative
from propto.algebra.kernels import as_product, linear_part, log_terms
from propto.algebra.present import expand, simplify
from propto.algebra.proofs import prove_equal
from propto.algebra.rational import reduced
from propto.expr import nodes as n
from propto.expr.build import binomial, exp, factorial, gamma, log, sqrt
from propto.expr.latex import latex
from propto.expr.nodes import ONE, Det, Inverse, Sum, Trace
from propto.verify.compare import equal
from tests.algebra.expressions import (
    TARGETS,
    A,
    K,
    M,
    Maker,
    N,
    P,
    S,
    X,
    Y,
    a,
    b,
    c,
    d,
    i,
    j,
    k,
    mu,
    t,
    u,
    v,
    w,
    x,
    y,
    z,
)  # fmt: skip

CASES = int(os.environ.get("PROPTO_CASES", 100))
quick = settings(max_examples=CASES, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 2**32)


@quick
@given(seeds, st.sampled_from([(), None, *[(x,) for x in TARGETS]]))
def test_every_rewrite_keeps_the_value(seed, symbols):
    node = Maker(seed).anything()
    assert equal(node, expand(node, symbols)).holds is not False


@quick
@given(seeds)
def test_a_log_kernel_is_the_log_of_its_product(seed):
    node = Maker(seed).positive(3)
    assert equal(node, as_product(log_terms(log(node), TARGETS))).holds is not False


@quick
@given(seeds, seeds)
def test_nothing_false_is_proved(seed, other):
    left, right = Maker(seed).scalar(2), Maker(other).scalar(2)
    assert not prove_equal(left, right) or equal(left, right).holds is not False
    assert not prove_equal(left, expand(left) + a)


def total(body):
    return Sum(i, body, ONE, N)


count = n.Symbol("m", n.Domain.COUNT)
TRUE = {
    "quadratic form": ((u - v).T * A * (u - v), u.T * A * u - 2 * u.T * A * v + v.T * A * v),
    "scatter": (total(x[i].T * A * x[i]), Trace(A * total(x[i] * x[i].T))),
    "mixture": (
        total((y[i] - mu[z[i]]) ** 2),
        Sum(k, total(n.Indicator(z[i], "=", k) * (y[i] - mu[k]) ** 2), ONE, K),
    ),
    "scaled determinant": (sqrt(Det(a * A)), a ** (P / 2) * sqrt(Det(A))),
    "inverse of a sum": (A * Inverse(A + S) + S * Inverse(A + S), n.Identity(P)),
    "projection": (X * Inverse(X.T * X) * X.T * X, X),
    "fractions": (a / (a + b) + b / (a + b), ONE),
    "products": (n.Product(i, a * exp(-b * w[i]), ONE, N), a**N * exp(-b * total(w[i]))),
    "factorials": (binomial(N, count) * factorial(count), gamma(N + 1) / factorial(N - count)),
    "diagonal": (
        u.T * n.Diag(n.Stack(j, t[j], P)) * u,
        Sum(j, t[j] * n.Element(u, j) ** 2, ONE, P),
    ),
}
FALSE = {
    "no symmetry": (u.T * M * v, v.T * M * u),
    "no commuting": (A * S, S * A),
    "product of symmetric matrices": ((A * S).T, A * S),
    "root of a square": (sqrt(c**2), c),
    "log of a product of reals": (log(c * d), log(c) + log(d)),
    "square of a sum": (total(y[i]) ** 2, total(y[i] ** 2)),
    "free index": (y[i] * total(w[i]), total(y[i] * w[i])),
    "rectangular factors": (X * Inverse(X.T * X) * X.T, n.Identity(N)),
}


@pytest.mark.parametrize("name", TRUE)
def test_identities_are_proved(name):
    assert prove_equal(*TRUE[name])
    assert equal(*TRUE[name]).holds


@pytest.mark.parametrize("name", FALSE)
def test_near_identities_are_not(name):
    assert not prove_equal(*FALSE[name])


def test_a_proof_gives_up_within_its_budget():
    assert not prove_equal((a + b + c + d + y[i]) ** 60, (a + b + c + d + y[i]) ** 60 + a)


def test_brackets_open_only_for_the_chosen_symbol():
    squares = a * (Y - X * u).T * (Y - X * u)
    assert latex(expand(squares, {a})) == r"a (Y - X u)^\top (Y - X u)"
    assert "(" not in latex(expand(squares, {u}))


def test_a_named_inverse_cancels_before_it_is_opened():
    named = n.Named("D", A + S)
    assert simplify(Inverse(named) * named * u) == u


def test_fractions_come_to_lowest_terms():
    assert latex(reduced(1 - 1 / (1 + b))) == r"\frac{b}{b + 1}"


def test_linear_part():
    assert linear_part(X * (u - v), u) == (X, -(X * v))
    assert linear_part(u.T * u, u) is None


@pytest.mark.parametrize(
    ("node", "by"),
    [
        ((Y - X * u).T * (Y - X * u) / a, u),
        (log(Det(a * A + S)), a),
        (u.T * Inverse(A + a * S) * v, a),
        (total(exp(x[i].T * u) * x[i]), u),
        (log(gamma(a)) * a**b + sqrt(a), a),
        (X * u * a, a),
    ],
)
def test_derivatives_agree_with_finite_differences(node, by):
    assert equal(derivative(node, by), n.Derivative(node, by)).holds


@pytest.mark.parametrize("exponent", [-ONE / 2, n.as_expr(-2), a])
def test_a_power_of_a_sum_of_matrices_is_left_whole(exponent):
    power = (S + S.T * S) ** exponent
    assert isinstance(simplify(power), n.Pow)
    assert equal(simplify(power), power).holds
