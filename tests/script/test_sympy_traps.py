"""Each of these goes wrong in SymPy 1.14, most of them silently."""

import pytest
import sympy
from sympy import Determinant, Identity, IndexedBase, Product, Sum, Trace, exp, log

from propto.algebra.differentials import NotDifferentiable, derivative, differential
from propto.algebra.keys import is_symmetric
from propto.algebra.present import expand, simplify
from propto.algebra.proofs import prove_equal
from propto.expr.latex import latex
from propto.expr.nodes import ZERO, ShapeError
from propto.expr.symbolic import Bridge
from propto.script import Script, definite, dot, index, matrix, positive, sizes, vector
from propto.verify.compare import equal

n, p = sizes("n p")
a, b, x = positive("a b x")
A, C, X = definite("A", p), definite("C", p), matrix("X", n, p)
beta, m = vector("beta", p), vector("m", p)
i, j, N = index("i", n), index("j", n), IndexedBase("N", positive=True)
q = dot(beta, A, beta)
ours = Bridge().ours


def test_the_slope_of_a_log_determinant_is_not_zero():
    change = differential(ours(log(Determinant(A))), ours(A), ours(C))
    assert prove_equal(change, ours(Trace(A.I * C)))
    with pytest.raises(NotDifferentiable):
        derivative(ours(log(Determinant(A))), ours(A))


def test_the_slope_of_a_number_plus_a_trace_is_not_zero():
    assert prove_equal(derivative(ours(a + q), ours(beta)), ours(2 * A * beta))


def test_no_product_is_dropped():
    node = ours(sympy.Mul(*(Product(f, (i, 1, n)) for f in (N[i], N[i] + a, N[i] + b))))
    assert equal(simplify(node), node).holds


def test_a_product_of_symmetric_matrices_is_not_symmetric():
    assert not is_symmetric(ours(A * C))
    assert is_symmetric(ours(A * C * A))


@pytest.mark.parametrize("build", [lambda: beta * A * beta, lambda: X + A])
def test_shapes_that_do_not_conform_are_refused(build):
    with pytest.raises(ShapeError):
        ours(build())


def test_substitution_does_not_capture_an_index():
    moved = Script().put(Sum(x * N[i], (i, 1, n)), {x: N[i]})
    assert prove_equal(ours(moved), ours(N[i] * Sum(N[j], (j, 1, n))))


def test_a_one_by_one_matrix_is_a_number():
    assert ours(1 / (a + q)).is_scalar
    assert simplify(ours(beta.T * m - m.T * beta)) == ZERO


def test_inverses_and_renamed_sums_simplify():
    assert prove_equal(ours(A * (A + C).I + C * (A + C).I), ours(Identity(p)))
    assert expand(ours(Sum(N[i], (i, 1, n)) - Sum(N[j], (j, 1, n)))) == ZERO


def test_a_vector_kernel_can_be_integrated():
    expected = (2 * sympy.pi) ** (p / 2) / sympy.sqrt(Determinant(A))
    assert equal(ours(Script().integrate(exp(-q / 2), beta)), ours(expected)).holds


def test_terms_keep_their_order_in_print():
    assert latex(ours(x) + ours(b) + ours(a)) == "x + b + a"


def test_text_is_never_parsed():
    with pytest.raises(sympy.SympifyError):
        ours("__import__('os').getcwd()")
