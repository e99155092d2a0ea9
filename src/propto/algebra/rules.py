"""The identities that the normal form applies, one function each.

A rule returns the normal form of its node, or None to leave the node as an atom. Each holds
wherever its left side is defined, so a log or a root is split only over factors of known sign.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from propto.algebra.indices import decided
from propto.algebra.signs import is_binary, is_integer, is_positive, sign
from propto.algebra.terms import (
    E,
    Form,
    Power,
    Range,
    Term,
    as_node,
    atom,
    cancel,
    combine,
    content,
    flip,
    share_a_chain,
    unit,
    unit_position,
    untransposed,
)
from propto.expr import nodes as n
from propto.expr.build import exp, factorial, index, log, log_gamma, multiply_all
from propto.expr.nodes import ONE, ZERO, Expr
from propto.expr.traverse import fresh, substitute

if TYPE_CHECKING:
    from propto.algebra.normal import Normaliser

_LARGEST_EXPONENT = 64
_MINUS_ONE = n.Number(Fraction(-1))
_HALF = n.Number(Fraction(1, 2))


def rewrite(node: Expr, algebra: Normaliser) -> Form | None:
    rule = _RULES.get(node.function if isinstance(node, n.Call) else type(node))
    return rule(node, algebra) if rule else None


def small_integer(node: Expr) -> int | None:
    if isinstance(node, n.Number) and node.value.denominator == 1:
        return int(node.value) if abs(node.value) <= _LARGEST_EXPONENT else None
    return None


def _as_product(node: Expr, algebra: Normaliser) -> Term:
    """The node as one term with no sums in front: what its terms share, times a bracket."""
    form = algebra.inner.form(node)
    if not form:
        return atom(as_node(form, node.shape))
    if len(form) == 1 and not form[0].ranges:
        return form[0]
    shared, rest = content(form)
    if rest[0].chain and share_a_chain(rest):
        scalars = as_node(tuple(replace(term, chain=()) for term in rest))
        return Term(shared.coefficient, (*shared.powers, Power(scalars)), rest[0].chain)
    bracket = atom(as_node(rest))
    return Term(shared.coefficient, shared.powers + bracket.powers, bracket.chain)


def _by_sign(term: Term) -> tuple[list[Power], Term]:
    """The factors that cannot be negative, the number among them, and the product of the others."""
    size = abs(term.coefficient)
    numbers = [Power(n.as_expr(size.numerator)), Power(n.as_expr(size.denominator), _MINUS_ONE)]
    known = [x for x in numbers if x.base != ONE] + [x for x in term.powers if sign(x.base)]
    return known, Term(term.coefficient / size, tuple(x for x in term.powers if not sign(x.base)))


# Scalars


def _power(node: n.Pow, algebra: Normaliser) -> Form | None:
    """(ab)^c = a^c b^c and (a^b)^c = a^{bc}, for a whole c or a base that is not negative."""
    exponent = algebra.argument(node.exponent)
    whole = small_integer(exponent)
    if whole is not None and whole > 1 and not algebra.multiplies_out and algebra.form(node.base):
        return algebra.product(*[(_as_product(node.base, algebra),)] * whole)
    if whole is not None and whole > 0:
        return algebra.product(*[algebra.form(node.base)] * whole)
    if not node.is_scalar:
        return algebra.form(n.Inverse(node.base)) if whole == -1 else None
    term = _as_product(node.base, algebra)
    known, rest = _by_sign(term)
    if is_integer(exponent):
        known, rest = known + list(rest.powers), Term(rest.coefficient)
    powers = [Power(x.base, algebra.argument(x.exponent * exponent)) for x in known]
    if rest.node != ONE:
        powers.append(Power(rest.node, exponent))
    return algebra.settle(algebra.merge(Term(powers=tuple(powers))))


def _exp(node: n.Call, algebra: Normaliser) -> Form:
    """exp(c log x) = x^c."""
    factors, rest = [], []
    for term in algebra.inner.form(node.arguments[0]):
        match [x for x in term.powers if is_log(x.base)]:
            case [Power(n.Call(_, (base,)), n.ONE) as logarithm] if not term.ranges:
                others = tuple(x for x in term.powers if x is not logarithm)
                factors.append(algebra.form(base ** replace(term, powers=others).node))
            case _:
                rest.append(term)
    if rest:
        factors.append((Term(powers=(Power(E, as_node(tuple(rest))),)),))
    return algebra.product(*factors)


def is_log(node: Expr) -> bool:
    return isinstance(node, n.Call) and node.function == "log"


def _log(node: n.Call, algebra: Normaliser) -> Form:
    """log(a^b c) = b log a + log c."""
    known, rest = _by_sign(_as_product(node.arguments[0], algebra))
    if rest.coefficient == 1 and len(rest.powers) == 1 and _keeps_sign(rest.powers[0].exponent):
        known, rest = known + list(rest.powers), Term()
    parts = [algebra.product(algebra.form(x.exponent), _log_of(x.base, algebra)) for x in known]
    parts.append(() if rest.node == ONE else (atom(log(rest.node)),))
    return combine(term for part in parts for term in part)


def _keeps_sign(exponent: Expr) -> bool:
    return isinstance(exponent, n.Number) and exponent.value % 2 != 0


def _log_of(base: Expr, algebra: Normaliser) -> Form:
    match base:
        case n.Call("exp", (n.ONE,)):
            return (Term(),)
        case n.Product(variable, body, lower, upper) if sign(body):
            return algebra.form(n.Sum(variable, log(body), lower, upper))
        case n.Call("binomial", (total, part)) if algebra.opens(base) and is_integer(total - part):
            ways = [log(factorial(x)) for x in (total, part, total - part)]
            return algebra.form(ways[0] - ways[1] - ways[2])
        case n.Call("beta", (a, b)) if algebra.opens(base) and is_positive(base):
            return algebra.form(log_gamma(a) + log_gamma(b) - log_gamma(a + b))
    return (atom(log(base)),)


def _product(node: n.Product, algebra: Normaliser) -> Form | None:
    """Π_i a^{c_i} b_i = a^{Σ c_i} Π_i b_i."""
    if node.lower != ONE or node.upper == n.INFINITY:
        return None
    variable, term = node.variable, _as_product(node.body, algebra)
    factors = [algebra.form(n.Number(term.coefficient) ** node.upper)] * (term.coefficient != 1)
    for power in term.powers:
        if variable in power.base.free_symbols:
            factors.append((atom(replace(node, body=power.node)),))
        else:
            total = n.Sum(variable, power.exponent, ONE, node.upper)
            factors.append(algebra.form(exp(total) if power.base == E else power.base**total))
    return algebra.product(*factors)


def _indicator(node: n.Indicator, algebra: Normaliser) -> Form | None:
    """It may be settled by the ranges of indices; and 1(z = 1) = z, if z is 0 or 1."""
    truth = decided(node.relation, algebra.inner.form(node.right - node.left))
    if truth is not None:
        return (Term(),) * truth
    if node.relation in ("=", "!=") and is_binary(node.left) and node.right in (ZERO, ONE):
        on = (node.right == ONE) == (node.relation == "=")
        return algebra.form(node.left if on else 1 - node.left)
    return None


def _where(node: n.Where, algebra: Normaliser) -> Form | None:
    condition = algebra.argument(node.condition)
    if isinstance(condition, n.Number):
        return algebra.form(node.then if condition.value else node.otherwise)
    return None


def _gamma(node: n.Call, algebra: Normaliser) -> Form | None:
    """Γ(1) = Γ(2) = 0! = 1! = 1."""
    value = small_integer(algebra.argument(node.arguments[0]))
    return (Term(),) if value in ((1, 2) if node.function == "gamma" else (0, 1)) else None


# Matrices


def _inverse(node: n.Inverse, algebra: Normaliser) -> Form | None:
    """(cAB)⁻¹ = B⁻¹A⁻¹/c, for square A and B."""
    if node.is_scalar:
        return algebra.form(n.Pow(node.operand, _MINUS_ONE))
    term = _as_product(node.operand, algebra)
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
    term = _as_product(node.operand, algebra)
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
    term = _as_product(node.vector, algebra)
    vector = multiply_all(term.chain)
    if isinstance(vector, n.Filled):
        return algebra.form(replace(term, chain=()).node * vector.entry * n.Identity(vector.rows))
    return algebra.settle(replace(term, chain=(n.Diag(vector),)))


def _filled(node: n.Filled, algebra: Normaliser) -> Form:
    ones = (Term(),) if node.is_scalar else (atom(replace(node, entry=ONE)),)
    return algebra.product(algebra.form(node.entry), ones)


_RULES: dict[type | str, Callable[[Any, Normaliser], Form | None]] = {
    n.Pow: _power,
    n.Div: lambda node, algebra: algebra.form(node.numerator * node.denominator**_MINUS_ONE),
    "sqrt": lambda node, algebra: algebra.form(node.arguments[0] ** _HALF),
    "exp": _exp,
    "log": _log,
    "gamma": _gamma,
    "factorial": _gamma,
    n.Product: _product,
    n.Indicator: _indicator,
    n.Where: _where,
    n.Inverse: _inverse,
    n.Det: _determinant,
    n.Trace: _trace,
    n.Element: _element,
    n.Stack: _stack,
    n.Diag: _diag,
    n.Filled: _filled,
    n.Identity: lambda node, algebra: (Term(),) if node.is_scalar else (atom(node),),
    n.Let: lambda node, algebra: (
        None
        if isinstance(node.body, n.Derivative)
        else algebra.form(substitute(node.body, {node.variable: node.value}))
    ),
}
