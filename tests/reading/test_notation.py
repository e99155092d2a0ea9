import re
from pathlib import Path

import pytest

import propto
from propto.expr.build import matrix, size, vector
from propto.expr.nodes import Domain, Symbol
from propto.notes.syntax import NotationError
from propto.reading.formulas import read_expression
from propto.verify.compare import equal

n, p = size("n"), size("p")
SYMBOLS = (
    *(Symbol(name, Domain.POSITIVE) for name in "abc"),
    Symbol("w", Domain.POSITIVE, plates=(n,)),
    matrix("X", n, p),
    matrix("A", p, p, Domain.POSITIVE_DEFINITE),
    vector("v", p),
)


def read(latex):
    return read_expression(latex, SYMBOLS)


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        (r"{a \over b}", r"\frac{a}{b}"),
        (r"\tfrac12 a", r"\frac{a}{2}"),
        (r"a / 2b", r"\frac{a}{2 b}"),
        (r"1/3 a", r"\frac{a}{3}"),
        (r"\ln a b + c", r"\log(a \cdot b) + c"),
        (r"\mathrm{e}^{-a}", r"\exp(-a)"),
        (r"\exp\left\{ a \right\}^2", r"\exp(2a)"),
        (r"\sqrt[3]{a}", r"a^{1/3}"),
        (r"{a + b \choose b}", r"\frac{\Gamma(a + b + 1)}{\Gamma(a + 1) \Gamma(b + 1)}"),
        (r"B\left({a, b}\right)", r"\frac{\Gamma(a) \Gamma(b)}{\Gamma(a + b)}"),
        (r"\max(a, b, c)", r"\max(\max(c, a), b)"),
        (r"v' A v", r"v^\top A v"),
        (r"v^{\mathsf T} A^{-1} v", r"\operatorname{tr}(A^{-1} v v^T)"),
        (r"\|Xv\|^2", r"v^T X^T X v"),
        (r"\lvert A \rvert |a|", r"a \det(A)"),
        (r"|X^T X + I|", r"\det(X^T X + I_p)"),
        (r"w_1 + \dots + w_n", r"\sum_{i=1}^n w_i"),
        (r"\sum w_i + a", r"a + \sum_{i=1}^n w_i"),
        (r"\sum_i w_i + w_i^2", r"\sum_{i=1}^n (w_i + w_i^2)"),
        (r"\prod_{i : w_i > 2} w_i", r"\prod_{i=1}^n w_i^{I(w_i > 2)}"),
        (r"\underbrace{a + b}_{\text{total}} \color{red} c", r"(a + b) c"),
        (r"\frac{\partial}{\partial a} a^2 b", r"2ab"),
        (r"\int_0^a t \,\mathrm{d}t", r"\frac{a^2}{2}"),
        (r"N(a; b, c)", r"(2\pi c)^{-1/2} e^{-(a - b)^2 / (2c)}"),
    ],
)
def test_two_ways_to_write_one_value(written, plain):
    assert equal(read(written), read(plain)).holds
    assert equal(read(written), 1 + read(plain)).holds is False


@pytest.mark.parametrize(
    ("latex", "cause"),
    [
        (r"(a + b", "not closed"),
        (r"a +", "stops short"),
        (r"a!!", "double factorial"),
        (r"\int a", "no differential"),
        (r"\frac{a}{\text{the total mass}}", "is words"),
        ("(" * 200 + "a" + ")" * 200, "nested"),
        ("1" * 100, "digits"),
    ],
)
def test_what_cannot_be_read_says_why(latex, cause):
    with pytest.raises(NotationError, match=cause):
        read(latex)


PAGE = (Path(__file__).parents[2] / "docs" / "notation.md").read_text("utf-8")
FORMULAS = PAGE.partition("## Formulas")[2].partition("## Chains")[0]


@pytest.mark.parametrize("step", re.findall(r"^\| [^|]+ \| `(.*)` \|$", FORMULAS, re.M))
def test_each_example_in_the_manual_holds(step):
    (judged,) = propto.check_text(f"$${step}$$").steps
    assert judged.verdict == "holds"
