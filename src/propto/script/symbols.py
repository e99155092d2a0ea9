"""Short ways to make the SymPy symbols of a statistical model."""

import sympy

from propto.expr.counterparts import Members, PositiveDefinite, Sympy


def sizes(names: str) -> Sympy:
    return sympy.symbols(names, integer=True, positive=True)


def positive(names: str) -> Sympy:
    return sympy.symbols(names, positive=True)


def index(name: str, size: Sympy) -> Sympy:
    """An index that runs from 1 to the size."""
    return sympy.Idx(name, (1, size))


def vector(name: str, length: Sympy) -> Sympy:
    return sympy.MatrixSymbol(name, length, 1)


def matrix(name: str, rows: Sympy, cols: Sympy) -> Sympy:
    return sympy.MatrixSymbol(name, rows, cols)


def definite(name: str, size: Sympy) -> Sympy:
    """A symmetric positive definite matrix."""
    return PositiveDefinite(name, size, size)


def members(like: Sympy) -> Sympy:
    """An array of vectors or matrices like this one, to be indexed as `x[i]`."""
    return Members(like)


def dot(left: Sympy, *rest: Sympy) -> Sympy:
    """The scalar leftᵀ · rest, which can be added to a number as SymPy's 1 × 1 matrix cannot."""
    return sympy.Trace(sympy.MatMul(sympy.Transpose(left), *rest))
