"""What the form of an expression guarantees about its sign."""

from propto.algebra.signs import is_binary
from propto.emit.python.terms import SumByLabel, transposed
from propto.expr import nodes as n
from propto.expr.nodes import Domain, Expr, Symbol

_POSITIVE = (Domain.POSITIVE, Domain.UNIT, Domain.SIZE, Domain.INDEX)
_NON_NEGATIVE = (*_POSITIVE, Domain.COUNT, Domain.BINARY, Domain.SIMPLEX)


def is_positive(node: Expr, *, or_zero: bool = False) -> bool:
    """Whether every entry is above zero."""

    def each(*parts: Expr) -> bool:
        return all(is_positive(part, or_zero=or_zero) for part in parts)

    match node:
        case n.Number(value):
            return value > 0 or (or_zero and value == 0)
        case Symbol(_, domain) | n.Indexed(Symbol(_, domain)):
            definite = domain is Domain.POSITIVE_DEFINITE and node.is_scalar
            return definite or domain in (_NON_NEGATIVE if or_zero else _POSITIVE)
        case n.Add((n.Number(1), n.Neg(rest))) if is_probability(rest):
            return True
        case n.Add((n.Number(1), n.Neg(rest))) if or_zero and is_binary(rest):
            return True
        case n.Add(terms):
            return all(is_positive(x, or_zero=True) for x in terms) and any(map(each, terms))
        case n.Mul((row, column)) if or_zero and node.is_scalar and row == transposed(column):
            return True
        case n.Mul() | n.Div() | n.Call("sqrt", _) | n.Transpose():
            return each(*node.children)
        case n.Inverse(inner):
            return inner.is_scalar and each(inner)
        case n.Pow(base, exponent):
            return base.is_scalar and (each(base) or (or_zero and exponent == n.as_expr(2)))
        case SumByLabel(_, inner):
            return or_zero and each(inner)
        case n.Named(_, inner) | n.Element(inner) | n.Filled(inner):
            return each(inner)
        case n.Sum(_, inner) | n.Product(_, inner) | n.Stack(_, inner) | n.Maximum(_, inner):
            return each(inner)
        case n.Where(_, then, otherwise):
            return each(then, otherwise)
        case n.Call("gamma" | "beta" | "multigamma", arguments):
            return all(map(is_positive, arguments))
        case n.Call(function):
            always = ("exp", "logistic", "normal_cdf", "factorial")
            return function in always or (or_zero and function == "abs")
    return isinstance(node, n.Constant) or (or_zero and isinstance(node, n.Indicator))


def is_probability(node: Expr) -> bool:
    """Whether a scalar lies strictly between 0 and 1."""
    match node:
        case n.Number(value):
            return 0 < value < 1
        case Symbol(_, domain) | n.Indexed(Symbol(_, domain)):
            return domain is Domain.UNIT
        case n.Named(_, inner) | n.Element(inner) | n.Add((n.Number(1), n.Neg(inner))):
            return is_probability(inner)
        case n.Mul(factors):
            return all(x.is_scalar and is_probability(x) for x in factors)
    return isinstance(node, n.Call) and node.function in ("logistic", "normal_cdf")
