import itertools
import math

import numpy as np
import pytest
import sympy
from scipy import stats

from propto.testing import assert_equal, assert_normalised, assert_proportional
from tests.testing.models import failure, model

a, b, x = sympy.symbols("a b x", positive=True)
RIGHT = (
    r"x^{a-1} e^{-b x}",
    x ** (a - 1) * sympy.exp(-b * x),
    lambda x, a, b: x ** (a - 1) * np.exp(-b * x),
)
SCALED = (r"b^a x^{a-1} e^{-b x}", b**a * RIGHT[1], lambda x, a, b: b**a * RIGHT[2](x, a, b))
WRONG = (
    r"x^{a-1} e^{-x/b}",
    x ** (a - 1) * sympy.exp(-x / b),
    lambda x, a, b: RIGHT[2](x, a, 1 / b),
)
PAIRS = pytest.mark.parametrize(("i", "j"), list(itertools.product(range(3), repeat=2)))


@PAIRS
def test_equality_between_any_two_kinds(i, j):
    assert assert_equal(RIGHT[i], RIGHT[j], symbols=[a, b, x]).verdict == "holds"
    assert failure(assert_equal, RIGHT[i], SCALED[j], symbols=[a, b, x]).verdict == "wrong"


@PAIRS
def test_proportionality_between_any_two_kinds(i, j):
    assert assert_proportional(RIGHT[i], SCALED[j], "x", symbols=[a, b, x]).verdict == "holds"
    assert (
        failure(assert_proportional, RIGHT[i], WRONG[j], "x", symbols=[a, b, x]).verdict == "wrong"
    )
    assert failure(assert_proportional, RIGHT[i], SCALED[j], ["x", b], symbols=[a, b, x])


def test_a_model_gives_the_shapes_and_a_failure_has_round_numbers():
    formula, symbols = r"(X^T X + V^{-1})^{-1} X^T y", model("regression")

    def code(X, V, y):
        return np.linalg.solve(X.T @ X + np.linalg.inv(V), X.T @ y)

    assert_equal(formula, code, symbols=symbols)
    result = failure(
        assert_equal, formula, lambda X, V, y: code(X, np.linalg.inv(V), y), symbols=symbols
    )
    assert "." not in result.details[0]
    assert failure(
        assert_equal, formula, lambda X, V, y: code(X, V, y) * (1 + 1e-8), symbols=symbols
    )


def test_undeclared_symbols_are_real_unless_a_function_needs_them_positive():
    assert failure(assert_equal, r"\sqrt{u^2}", lambda u: u).verdict == "wrong"
    result = assert_equal(lambda u, v: np.log(u * v), lambda u, v: math.log(u) + math.log(v))
    assert "positive values only" in str(result)


def test_a_log_kernel():
    def log_density(x, a, b):
        return stats.gamma.logpdf(x, a, scale=1 / b)

    assert assert_proportional(RIGHT[1], log_density, x, log=True).verdict == "holds"
    assert failure(assert_proportional, WRONG[1], log_density, x, log=True).verdict == "wrong"


def test_one_given_point():
    assert_equal(r"u^2", lambda u: 2 * u, at={"u": 2})
    assert (
        "6 where the left is 9"
        in failure(assert_equal, r"u^2", lambda u: 2 * u, at={"u": 3}).summary
    )


def test_nan_and_exceptions_are_no_pass():
    assert failure(assert_equal, "u", lambda u: math.nan).verdict == "undefined"
    assert failure(assert_equal, "u", lambda u: [][0]).verdict == "raised"
    assert failure(assert_equal, lambda u: math.nan, lambda u: math.nan).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("density", "options"),
    [
        (r"\frac{b^a}{\Gamma(a)} x^{a-1} e^{-b x}", {"lower": 0}),
        (b * sympy.exp(-b * x), {}),
        (lambda x, a, b: b**a / math.gamma(a) * x ** (a - 1) * math.exp(-b * x), {"lower": 0}),
        (r"\frac{a b^a}{x^{a+1}}", {"lower": "b"}),
        (lambda x, m: stats.cauchy.logpdf(x, m), {"log": True}),
    ],
)
def test_densities_that_integrate_to_one(density, options):
    assert assert_normalised(density, "x", **options).verdict == "holds"


def test_a_mass_function_and_a_vector():
    k = sympy.Symbol("k", integer=True, nonnegative=True)
    assert_normalised(sympy.exp(-a) * a**k / sympy.factorial(k), k)
    normal = r"(2\pi)^{-p/2} |V|^{%s} \exp(-\frac{1}{2} (\beta - m)^T V^{-1} (\beta - m))"
    assert_normalised(normal % "-1/2", "beta", symbols=model("regression"))
    assert (
        failure(assert_normalised, normal % "1/2", "beta", symbols=model("regression")).verdict
        == "wrong"
    )


def test_densities_that_do_not():
    no_rate = failure(assert_normalised, r"\frac{b^a}{\Gamma(a)} x^{a-1} e^{-x}", "x", lower=0)
    assert no_rate.summary.startswith("its mass is")
    assert failure(assert_normalised, lambda x: 1 / (1 + x), "x", lower=0).verdict == "inconclusive"


def test_a_function_may_ask_for_a_square():
    formula = r"\frac{1}{\sqrt{2\pi\sigma^2}} e^{-x^2/(2\sigma^2)}"
    assert_equal(formula, lambda x, sigma2: stats.norm.pdf(x, 0, sigma2**0.5))
    failure(assert_equal, formula, lambda x, sigma2: stats.norm.pdf(x, 0, sigma2))


def test_a_misspelt_argument_is_pointed_out():
    result = failure(assert_equal, r"\alpha + \beta", lambda alpha, betta: alpha + betta)
    assert "only the right side has betta. Did you mean beta?" in str(result)


@pytest.mark.parametrize(
    ("density", "mass"),
    [
        (lambda x, m, b: np.exp(-abs(x - m) / b) / (2 * b), 1),
        (lambda x, b: (abs(x) < b) / b, 2),
    ],
)
def test_a_density_may_have_kinks_and_jumps(density, mass):
    if mass == 1:
        assert_normalised(density, "x")
    else:
        assert f"its mass is {mass}," in failure(assert_normalised, density, "x").summary
