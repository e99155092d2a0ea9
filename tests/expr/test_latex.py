import pytest

from propto.expr import nodes as n
from propto.expr.build import absolute, binomial, exp, factorial, index, log, matrix, size, vector
from propto.expr.latex import latex
from propto.expr.nodes import ONE, Domain, Symbol
from propto.expr.spelling import escape, spell

N, P = size("n"), size("p")
i, j = index("i", N), index("j", P)
a, b, c, s2 = map(Symbol, ("a", "b", "c", r"\sigma^2"))
y, x = Symbol("y", plates=(N,)), Symbol("x_0", plates=(N, P))
u, A, X = vector("u", P), matrix("A", P, P), matrix("X^*", N, P)
total = n.Sum(i, y[i], ONE, N)

PRINTED = [
    (c + a - b, "c + a - b"),
    (a - (b + c), "a - (b + c)"),
    (a - -b, "a - (-b)"),
    (a * -b, "a (-b)"),
    ((-a) ** 2, "(-a)^2"),
    (-(a**2), "-a^2"),
    (n.as_expr(2) * 3, r"2 \cdot 3"),
    (n.as_expr(2) * (ONE / 3), r"2 \cdot \frac{1}{3}"),
    (P * (a + b), r"p \cdot (a + b)"),
    (s2 ** -(N / 2), r"(\sigma^2)^{-n/2}"),
    (a ** ((N + P) / 2 - 1), "a^{(n + p)/2 - 1}"),
    (a ** (b / (2 * c)), r"a^{\frac{b}{2 c}}"),
    (total * a, r"\left( \sum_{i=1}^n y_i \right) a"),
    (a * total + b, r"a \sum_{i=1}^n y_i + b"),
    (n.Sum(i, y[i] + a, ONE, N), r"\sum_{i=1}^n (y_i + a)"),
    (log(a) * b, r"\log(a) b"),
    (log(a) ** 2, r"(\log a)^2"),
    (log(factorial(a - b)), r"\log((a - b)!)"),
    (exp(-a) * binomial(a, b), r"e^{-a} \binom{a}{b}"),
    (exp(a / b), r"\exp\left\{ \frac{a}{b} \right\}"),
    (x[i, j], "x_{0,ij}"),
    (n.Element(u, j) * n.Element(A * u, j), "u_j [A u]_j"),
    (X.T * X, r"(X^*)^\top X^*"),
    (n.Trace(n.Inverse(A + A.T)), r"\operatorname{tr}((A + A^\top)^{-1})"),
    (absolute(n.Det(A) - a), r"\left| |A| - a \right|"),
    (n.Named("SSE", a) * b, r"\mathrm{SSE} \, b"),
    (n.Indicator(a, "<=", n.Maximum(i, y[i], ONE, N)), r"\mathbb{I}(a \leq \max_i y_i)"),
    (-n.Maximum(i, -y[i], ONE, N), r"\min_i y_i"),
    (n.Diag(n.Stack(i, y[i], N)), r"\operatorname{diag}(y_1, \dots, y_n)"),
    (n.Integral(a, a + b, n.ZERO, n.INFINITY), r"\int_0^\infty (a + b) \, da"),
    (n.Integral(Symbol("k", Domain.COUNT), a), r"\sum_{k} a"),
    (n.Derivative(n.Derivative(c, u), u), r"\frac{\partial^2 c}{\partial u \, \partial u^\top}"),
    (n.Kronecker(A, A) * n.Vec(A), r"(A \otimes A) \operatorname{vec}(A)"),
    (n.Blocks((A, u), 2), r"\begin{pmatrix} A & u \end{pmatrix}"),
]


@pytest.mark.parametrize(("node", "expected"), PRINTED, ids=[text for _, text in PRINTED])
def test_brackets_are_where_they_are_needed(node, expected):
    assert latex(node) == expected


@pytest.mark.parametrize("function", n.FUNCTIONS)
def test_every_function_shows_all_its_arguments(function):
    arguments = tuple(map(Symbol, "XYZ"))[: n.FUNCTIONS[function]]
    assert all(x.name in latex(n.Call(function, arguments)) for x in arguments)


@pytest.mark.parametrize("name", [r"\input{secret}", "a}b{", "$x", "50%", "^^5cinput", "<b>", "x_"])
def test_an_unsafe_name_stays_text(name):
    assert spell(name) == rf"\text{{{escape(name)}}}"
    assert r"\input" not in spell(name)


def test_prose_is_escaped_for_pdflatex():
    assert escape("5% of σ & naïve 数") == r"5\% of \ensuremath{\sigma} \& naïve ?"
