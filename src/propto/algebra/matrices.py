"""The identities of matrices that the normal form applies, one function each."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from propto.algebra.terms import (
    Form,
    Range,
    Term,
    atom,
    cancel,
    combine,
    flip,
    unit,
    unit_position,
    untransposed,
)
from propto.expr import nodes as n
from propto.expr.build import index, multiply_all
from propto.expr.nodes import ONE, Expr
from propto.expr.traverse import fresh, substitute

if TYPE_CHECKING:
    from propto.algebra.normal import Normaliser

_MINUS_ONE = n.Number(Fraction(-1))


def _inverse(node: n.Inverse, algebra: Normaliser) -> Form | None:
    """(cAB)⁻¹ = B⁻¹A⁻¹/c, for square A and B."""
    if node.is_scalar:
        return algebra.form(n.Pow(node.operand, _MINUS_ONE))
    term = algebra.one_term(node.operand)
    reciprocal = algebra.form(n.Pow(replace(term, chain=()).node, _MINUS_ONE))
    if not all(x.shape.square for x in term.chain):
        return algebra.product(reciprocal, (atom(n.Inverse(multiply_all(term.chain))),))
    return algebra.product(reciprocal, *(_inverse_of(x, algebra) for x in reversed(term.chain)))


def _inverse_of(factor: Expr, algebra: Normaliser) -> Form:
    match factor:
        case n.Identity():
            return (atom(factor),)
        case n.Inverse(operand):
            return algebra.form(operand)
        case n.Transpose(operand):
            return algebra.form(n.Inverse(operand).T)
        case n.Diag(n.Stack(variable, entry, size)):
            return algebra.form(n.Diag(n.Stack(variable, 1 / entry, size)))
        case n.Diag(vector) if algebra.opens(vector):
            k = _spare_index(vector, vector.shape.rows)
            return algebra.form(n.Diag(n.Stack(k, 1 / n.Element(vector, k), vector.shape.rows)))
    return (atom(n.Inverse(factor)),)


def _determinant(node: n.Det, algebra: Normaliser) -> Form:
    """|cAB| = c^p |A| |B| for p × p matrices: each row carries c once."""
    if node.operand.is_scalar:
        return algebra.form(node.operand)
    term = algebra.one_term(node.operand)
    scalar = algebra.form(replace(term, chain=()).node ** node.operand.shape.rows)
    if not all(x.shape.square for x in term.chain):
        return algebra.product(scalar, (atom(n.Det(multiply_all(term.chain))),))
    return algebra.product(scalar, *(_determinant_of(x, algebra) for x in term.chain))


def _determinant_of(factor: Expr, algebra: Normaliser) -> Form:
    match untransposed(factor):
        case n.Identity():
            return (Term(),)
        case n.Inverse(operand):
            return algebra.form(1 / n.Det(operand))
        case n.Diag(vector):
            k = _spare_index(vector, vector.shape.rows)
            return algebra.form(n.Product(k, n.Element(vector, k), ONE, vector.shape.rows))
    return (atom(n.Det(untransposed(factor))),)


def _trace(node: n.Trace, algebra: Normaliser) -> Form:
    """The trace is linear and cyclic, tr(I_p) = p, and tr(A u vᵀ) = vᵀA u."""
    if node.operand.is_scalar:
        return algebra.form(node.operand)
    terms: list[Term] = []
    for term in algebra.form(node.operand):
        chain = term.chain
        turns = [chain[k:] + chain[:k] for k in range(len(chain))]
        cut = next((turn for turn in turns if turn[0].shape.rows == ONE), None)
        shortest = min(map(cancel, turns), key=len)
        if cut is not None:
            value = algebra.form(multiply_all(cut))
        elif isinstance(shortest[0], n.Identity):
            value = algebra.form(shortest[0].size)
        else:
            value = (atom(n.Trace(multiply_all(shortest))),)
        value = algebra.product((replace(term, chain=(), ranges=()),), value)
        for span in reversed(term.ranges):
            value = algebra.total(span, value)
        terms.extend(value)
    return combine(terms)


def _element(node: n.Element, algebra: Normaliser) -> Form:
    if isinstance(node.matrix, n.Stack) and node.matrix.body.is_scalar:
        return algebra.form(substitute(node.matrix.body, {node.matrix.variable: node.row}))
    rows, cols = node.matrix.shape
    left = [] if rows == ONE else [(atom(unit(algebra.argument(node.row), rows).T),)]
    right = [] if cols == ONE else [(atom(unit(algebra.argument(node.col), cols)),)]
    return algebra.distribute(*left, algebra.form(node.matrix), *right)


def _spare_index(node: Expr, size: Expr) -> n.Symbol:
    like = node.variable if isinstance(node, n.Stack) else fresh(index("k", size), node)
    return replace(like, domain=n.Domain.INDEX, levels=size)


def lower(factor: Expr, algebra: Normaliser) -> Form | None:
    """A stack, a diagonal or a constant matrix as a sum over unit vectors."""
    node = untransposed(factor)
    if unit_position(node) is not None or not isinstance(node, n.Stack | n.Diag | n.Filled):
        return None
    rows, cols = node.shape
    if rows == ONE:
        return None
    k = _spare_index(node, rows)
    pick = (atom(unit(k, rows)),)
    if isinstance(node, n.Stack):
        row = algebra.form(substitute(node.body, {node.variable: k}).T)
    elif isinstance(node, n.Diag):
        row = algebra.distribute(algebra.form(n.Element(node.vector, k)), (atom(unit(k, rows).T),))
    else:
        row = algebra.form(node.entry if cols == ONE else n.Filled(node.entry, cols).T)
    form = algebra.total(Range(k, ONE, rows), algebra.distribute(pick, row))
    return form if node is factor else tuple(replace(x, chain=flip(x.chain)) for x in form)


def _stack(node: n.Stack, algebra: Normaliser) -> Form | None:
    """The stack of a vector's entries is the vector; a scalar that every row has comes out."""
    if unit_position(node) is not None:
        return None
    if node.size == ONE:
        return algebra.form(substitute(node.body, {node.variable: ONE}).T)
    if algebra.opens(node) and algebra.multiplies_out:
        return lower(node, algebra)
    match algebra.argument(node.body):
        case n.Element(vector, row) if (
            row == node.variable
            and row not in vector.free_symbols
            and vector.shape.matches(node.shape)
        ):
            return algebra.form(vector)
        case entry if entry.is_scalar and node.variable not in entry.free_symbols:
            return algebra.form(n.Filled(entry, node.size))
    return None


def _diag(node: n.Diag, algebra: Normaliser) -> Form | None:
    if node.is_scalar:
        return algebra.form(node.vector)
    if algebra.opens(node) and algebra.multiplies_out:
        return lower(node, algebra)
    term = algebra.one_term(node.vector)
    vector = multiply_all(term.chain)
    if isinstance(vector, n.Filled):
        return algebra.form(replace(term, chain=()).node * vector.entry * n.Identity(vector.rows))
    return algebra.settle(replace(term, chain=(n.Diag(vector),)))


def _filled(node: n.Filled, algebra: Normaliser) -> Form:
    ones = (Term(),) if node.is_scalar else (atom(replace(node, entry=ONE)),)
    return algebra.product(algebra.form(node.entry), ones)


MATRIX_RULES: dict[type | str, Callable[[Any, Normaliser], Form | None]] = {
    n.Inverse: _inverse,
    n.Det: _determinant,
    n.Trace: _trace,
    n.Element: _element,
    n.Stack: _stack,
    n.Diag: _diag,
    n.Filled: _filled,
    n.Identity: lambda node, algebra: (Term(),) if node.is_scalar else (atom(node),),
}
