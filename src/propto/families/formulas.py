"""Pieces of densities that read the same for a scalar and for a matrix."""

from collections.abc import Callable
from fractions import Fraction

from propto.expr.build import index, log
from propto.expr.nodes import (
    ONE,
    ZERO,
    Det,
    Div,
    Element,
    Expr,
    Inverse,
    Number,
    ShapeError,
    Stack,
    Sum,
    Symbol,
    Trace,
)
from propto.expr.traverse import fresh

HALF = Div(ONE, Number(Fraction(2)))


def inverse(x: Expr) -> Expr:
    if isinstance(x, Inverse):
        return x.operand
    if isinstance(x, Div) and x.numerator == ONE:
        return x.denominator
    return 1 / x if x.is_scalar else Inverse(x)


def log_det(x: Expr) -> Expr:
    return log(x if x.is_scalar else Det(x))


def trace(x: Expr) -> Expr:
    return x if x.is_scalar else Trace(x)


def mahalanobis(x: Expr, centre: Expr, spread: Expr) -> Expr:
    """(x − centre)ᵀ spread⁻¹ (x − centre)."""
    deviation = x if centre == ZERO else x - centre
    return deviation**2 / spread if x.is_scalar else deviation.T * Inverse(spread) * deviation


def outer(x: Expr) -> Expr:
    return x**2 if x.is_scalar else x * x.T


def squared(scale: Expr) -> Expr:
    """The square of a standard deviation, which only a scalar can be."""
    if not scale.is_scalar:
        raise ShapeError("a standard deviation must be a scalar")
    return scale**2


def centred(location: Expr, *others: Expr) -> tuple[Expr, ...]:
    """The other arguments of a folded law, whose location has to be written as zero."""
    if location != ZERO:
        raise ShapeError("a half distribution is centred at 0")
    return others


def sum_of_entries(term: Callable[..., Expr], *vectors: Expr) -> Expr:
    """Σ_k term(u_k, v_k, …)."""
    k = _entry_index(vectors)
    return Sum(k, term(*(Element(vector, k) for vector in vectors)), ONE, vectors[0].shape.rows)


def entrywise(term: Callable[..., Expr], *vectors: Expr) -> Expr:
    """The vector whose k-th entry is term(u_k, v_k, …)."""
    k = _entry_index(vectors)
    return Stack(k, term(*(Element(vector, k) for vector in vectors)), vectors[0].shape.rows)


def _entry_index(vectors: tuple[Expr, ...]) -> Symbol:
    return fresh(index("k", vectors[0].shape.rows), *vectors)
