"""The identities of scalars that the normal form applies, one function each.

A rule returns the normal form of its node, or None to leave the node as an atom. Each holds
wherever its left side is defined, so a log or a root is split only over factors of known sign.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from propto.algebra.indices import decided
from propto.algebra.matrices import MATRIX_RULES
from propto.algebra.signs import is_binary, is_integer, is_positive, sign
from propto.algebra.terms import (
    E,
    Form,
    Power,
    Term,
    as_node,
    atom,
    combine,
)
from propto.expr import nodes as n
from propto.expr.build import exp, factorial, log, log_gamma
from propto.expr.nodes import ONE, ZERO, Expr
from propto.expr.traverse import substitute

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
        return node.value.numerator if abs(node.value.numerator) <= _LARGEST_EXPONENT else None
    return None


def _by_sign(term: Term) -> tuple[list[Power], Term]:
    """The factors that cannot be negative, the number among them, and the product of the others."""
    size = abs(term.coefficient)
    numbers = [Power(n.as_expr(size.numerator)), Power(n.as_expr(size.denominator), _MINUS_ONE)]
    known = [x for x in numbers if x.base != ONE] + [x for x in term.powers if sign(x.base)]
    return known, Term(term.coefficient / size, tuple(x for x in term.powers if not sign(x.base)))


def _power(node: n.Pow, algebra: Normaliser) -> Form | None:
    """(ab)^c = a^c b^c and (a^b)^c = a^{bc}, for a whole c or a base that is not negative."""
    exponent = algebra.argument(node.exponent)
    whole = small_integer(exponent)
    if whole is not None and whole > 1 and not algebra.multiplies_out and algebra.form(node.base):
        return algebra.product(*[(algebra.one_term(node.base),)] * whole)
    if whole is not None and whole > 0:
        return algebra.product(*[algebra.form(node.base)] * whole)
    if not node.is_scalar:
        return algebra.form(n.Inverse(node.base)) if whole == -1 else None
    term = algebra.one_term(node.base)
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
    known, rest = _by_sign(algebra.one_term(node.arguments[0]))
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
    variable, term = node.variable, algebra.one_term(node.body)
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
    **MATRIX_RULES,
    n.Let: lambda node, algebra: (
        None
        if isinstance(node.body, n.Derivative)
        else algebra.form(substitute(node.body, {node.variable: node.value}))
    ),
}
