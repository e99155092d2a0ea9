import weakref
from fractions import Fraction

from propto.expr.nodes import Domain, Number, Symbol


def test_equal_nodes_are_one_object_however_they_are_spelt():
    assert Symbol("x") is Symbol("x", Domain.REAL) is Symbol(name="x")
    assert Symbol("x") is not Symbol("x", Domain.POSITIVE)


def test_a_sweep_frees_what_is_unused_and_keeps_the_rest():
    x = Symbol("x")
    kept = (x + 1) * x
    inner = weakref.ref(((x + Number(Fraction(7, 11))) ** x * x).factors[0].base)
    for k in range(300_000):
        Number(Fraction(k, 1009))
        if inner() is None:
            break
    assert inner() is None
    assert (x + 1) * x is kept
