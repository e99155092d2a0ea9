"""What can be told of a sign from domains and structure alone."""

from enum import IntEnum
from functools import lru_cache

from propto.algebra.keys import key
from propto.expr import nodes as n
from propto.expr.nodes import Domain, Expr


class Sign(IntEnum):
    """For a square matrix, read semi-definite and definite."""

    UNKNOWN = 0
    NON_NEGATIVE = 1
    POSITIVE = 2


_OF_ENTRIES = {
    **dict.fromkeys((Domain.POSITIVE, Domain.UNIT, Domain.SIMPLEX), Sign.POSITIVE),
    **dict.fromkeys((Domain.SIZE, Domain.INDEX), Sign.POSITIVE),
    **dict.fromkeys((Domain.COUNT, Domain.BINARY), Sign.NON_NEGATIVE),
}
_POSITIVE_FUNCTIONS = {"exp", "logistic", "normal_cdf", "cosh"}
_POSITIVE_ON_POSITIVE = {"gamma", "beta", "min", "trigamma"}


def is_positive(node: Expr) -> bool:
    return sign(node) is Sign.POSITIVE


@lru_cache(maxsize=1 << 14)
def sign(node: Expr) -> Sign:
    match node:
        case n.Number(value):
            return Sign((value >= 0) + (value > 0))
        case n.Constant() | n.Identity():
            return Sign.POSITIVE
        case n.Symbol(_, domain) | n.Indexed(n.Symbol(_, domain)):
            if domain is Domain.POSITIVE_DEFINITE:
                return Sign.POSITIVE
            return _of_entries(node) if node.is_scalar else Sign.UNKNOWN
        case n.Element(matrix) | n.Diag(matrix):
            return _of_entries(matrix)
        case n.Named(_, inner) | n.Transpose(inner) | n.Trace(inner) | n.Det(inner):
            return sign(inner)
        case n.Inverse(inner):
            return Sign.POSITIVE if sign(inner) else Sign.UNKNOWN
        case n.Sum(_, body, n.ONE) | n.Product(_, body) | n.Maximum(_, body):
            return sign(body)
        case n.Add(terms):
            signs = list(map(sign, terms))
            return max(signs) if all(signs) else _of_complement(terms)
        case n.Mul(factors):
            matrices = [x for x in factors if not x.is_scalar]
            return min(_of_sandwich(matrices), *(sign(x) for x in factors if x.is_scalar), Sign(2))
        case n.Div(above, below):
            return sign(above) if sign(below) else Sign.UNKNOWN
        case n.Pow(base, exponent):
            even = isinstance(exponent, n.Number) and exponent.value % 2 == 0 and base.is_scalar
            return max(sign(base), Sign(int(even)))
        case n.Indicator():
            return Sign.NON_NEGATIVE
        case n.Where(_, then, otherwise):
            return min(sign(then), sign(otherwise))
        case n.Call():
            return _of_call(node)
    return Sign.UNKNOWN


def _of_entries(node: Expr) -> Sign:
    match node:
        case n.Symbol(_, domain) | n.Indexed(n.Symbol(_, domain)):
            return _OF_ENTRIES.get(domain, Sign.UNKNOWN)
        case n.Named(_, inner) | n.Transpose(inner):
            return _of_entries(inner)
        case n.Stack(_, entry) | n.Filled(entry) if entry.is_scalar:
            return sign(entry)
        case n.Add(terms):
            signs = list(map(_of_entries, terms))
            return max(signs) if all(signs) else Sign.UNKNOWN
    return Sign.UNKNOWN


def _of_call(node: n.Call) -> Sign:
    least = min(map(sign, node.arguments))
    if node.function in _POSITIVE_FUNCTIONS or (node.function == "factorial" and least):
        return Sign.POSITIVE
    if node.function in _POSITIVE_ON_POSITIVE:
        return least
    if node.function == "max":
        return max(map(sign, node.arguments))
    if node.function in ("abs", "sqrt"):
        return max(least, Sign.NON_NEGATIVE)
    if node.function == "binomial" and least and all(map(is_integer, node.arguments)):
        return Sign.NON_NEGATIVE
    return Sign.UNKNOWN


def _of_sandwich(matrices: list[Expr]) -> Sign:
    """Aᵀ M A is semi-definite if M is."""
    if len(matrices) < 2:
        return sign(matrices[0]) if matrices else Sign.POSITIVE
    if key(matrices[0]) != key(matrices[-1], flipped=True):
        return Sign.UNKNOWN
    return min(_of_sandwich(matrices[1:-1]), Sign.NON_NEGATIVE)


def _of_complement(terms: tuple[Expr, ...]) -> Sign:
    """1 − p, for a probability p."""
    others = [x for x in terms if x != n.ONE]
    if len(terms) != 2:
        return Sign.UNKNOWN
    match others:
        case [n.Neg(part)] | [n.Mul((n.Number(-1), part))]:
            return Sign.NON_NEGATIVE if is_binary(part) else Sign(2 * _is_probability(part))
    return Sign.UNKNOWN


def _domain(node: Expr) -> Domain | None:
    match node:
        case n.Symbol(_, domain) | n.Indexed(n.Symbol(_, domain)):
            return domain
        case n.Element(inner) | n.Named(_, inner):
            return _domain(inner)
    return None


def _is_probability(node: Expr) -> bool:
    if isinstance(node, n.Call):
        return node.function in ("logistic", "normal_cdf")
    return _domain(node) in (Domain.UNIT, Domain.SIMPLEX)


def is_binary(node: Expr) -> bool:
    return isinstance(node, n.Indicator) or (node.is_scalar and _domain(node) is Domain.BINARY)


def is_integer(node: Expr) -> bool:
    match node:
        case n.Number(value):
            return value.denominator == 1
        case n.Add() | n.Mul() | n.Neg():
            return all(map(is_integer, node.children))
        case n.Sum(_, body):
            return is_integer(body)
    domain = _domain(node)
    return isinstance(node, n.Indicator) or (domain is not None and domain.discrete)
