from fractions import Fraction

import pytest

from propto.expr import nodes as e
from propto.expr.build import (
    beta,
    binomial,
    exp,
    factorial,
    gamma,
    index,
    log,
    matrix,
    size,
    sqrt,
    sum_over,
    vector,
)
from propto.expr.nodes import Domain, Symbol
from propto.model.model import Bound
from propto.verify.compare import equal, proportional

n, p = size("n"), size("p")
i, k = index("i", n), Symbol("k", Domain.COUNT)
a, b, t = (Symbol(name, Domain.POSITIVE) for name in "abt")
x, m, u = Symbol("x"), Symbol("m"), Symbol("u", Domain.UNIT)
y = Symbol("y", plates=(n,))
v, w, X = vector("v", p), vector("w", p), matrix("X", n, p)
A = matrix("A", p, p, Domain.POSITIVE_DEFINITE)
half = Fraction(1, 2)
mean = sum_over([i], y[i]) / n
form = (v - w).T * A * (v - w)
hat = X * e.Inverse(X.T * X) * X.T

IDENTITIES = {
    "quadratic": (form, v.T * A * v - 2 * v.T * A * w + w.T * A * w),
    "determinant": (e.Det(a * A), a**p * e.Det(A)),
    "idempotent": (hat * hat, hat),
    "stack": (e.Stack(i, y[i], n).T * e.Stack(i, y[i], n), sum_over([i], y[i] ** 2)),
    "kronecker": (e.Vec(X * A), e.Kronecker(A, e.Identity(n)) * e.Vec(X)),
    "huge gamma": (gamma(a + 400) / gamma(a + 399), a + 399),
    "gamma integral": (e.Integral(t, t ** (a - 1) * exp(-b * t)), gamma(a) / b**a),
    "peaked integral": (e.Integral(u, u**118 * (1 - u) ** 11), beta(119, 12)),
    "heavy tails": (e.Integral(x, a / (a**2 + (x - m) ** 2)), e.PI),
    "gaussian": (e.Integral(v, exp(-form / 2)), (2 * e.PI) ** (p / 2) / sqrt(e.Det(A))),
    "nested": (
        e.Integral(t, e.Integral(v, t ** (p / 2 + a - 1) * exp(-t * form / 2 - b * t))),
        (2 * e.PI) ** (p / 2) / sqrt(e.Det(A)) * gamma(a) / b**a,
    ),
    "series": (e.Sum(k, a**k / factorial(k), e.ZERO, e.INFINITY), exp(a)),
    "binomial": (e.Sum(k, k * binomial(n, k) * u**k * (1 - u) ** (n - k), e.ZERO, n), n * u),
    "moment": (e.Expectation(v, v * v.T, exp(-form / 2)), e.Inverse(A) + w * w.T),
    "mgf": (e.Expectation(x, exp(a * x), exp(-((x - m) ** 2) / 2)), exp(a * m + a**2 / 2)),
    "poisson mean": (e.Expectation(k, k, a**k / factorial(k)), a),
    "hessian": (e.Derivative(e.Derivative(form, v), v), 2 * A),
    "log det": (e.Derivative(log(e.Det(A)), A), e.Inverse(A)),
    "second": (e.Derivative(e.Derivative(a * log(u), u), u), -a / u**2),
}


@pytest.mark.parametrize("name", IDENTITIES)
def test_identity_holds_and_a_small_change_does_not(name):
    left, right = IDENTITIES[name]
    assert equal(left, right).holds is True
    changed = equal(left, right * Fraction(1001, 1000))
    assert changed.holds is False
    assert changed.counterexample is not None


def test_cancellation_to_zero_is_zero():
    assert equal(sum_over([i], y[i] - mean), e.ZERO).holds
    assert equal((e.Identity(n) - hat) * X, e.Filled(e.ZERO, n, p)).holds


def test_tiny_values_are_not_all_equal():
    assert equal(exp(-900 * a), exp(-901 * a)).holds is False


def test_rounding_error_is_no_counterexample():
    assert equal((x + 10**9) - 10**9, x).holds is True


def test_proportionality_depends_on_its_variables():
    left, right = e.Det(a * A) ** half * exp(-form), e.Det(a * A) ** -half * exp(-form)
    assert proportional(left, right, [v]).holds is True
    assert proportional(left, right, [v, a]).holds is False


def test_bounds_are_respected():
    inside = e.Indicator(k, "<=", n)
    assert equal(inside, e.ONE, [Bound(k, upper=n)]).holds is True


@pytest.mark.parametrize(
    "divergent",
    [e.Integral(t, 1 / t), e.Integral(x, exp(x**2)), e.Sum(k, 1 / k, e.ONE, e.INFINITY)],
)
def test_divergent_is_undecided(divergent):
    assert equal(divergent, a).holds is None


def test_work_is_bounded():
    assert "too many terms" in equal(e.Sum(k, k, e.ONE, e.as_expr(10**12)), a).reason


def test_a_variable_that_cannot_vary_shows_no_proportionality():
    k = Symbol("k", Domain.COUNT)
    pinned = [Bound(k, lower=e.ONE, upper=e.ONE)]
    assert proportional(2**k, 3**k, [k], pinned).holds is None
