"""Short constructors, so that a formula in the source reads like the mathematics."""

from collections.abc import Callable, Iterable

from propto.expr.nodes import (
    ONE,
    ZERO,
    Add,
    Call,
    Domain,
    Expr,
    Maximum,
    Mul,
    Neg,
    Operand,
    Shape,
    Sum,
    Symbol,
    as_expr,
)


def _function(name: str) -> Callable[..., Expr]:
    def call(*arguments: Operand) -> Expr:
        return Call(name, tuple(map(as_expr, arguments)))

    return call


exp = _function("exp")
log = _function("log")
sqrt = _function("sqrt")
gamma = _function("gamma")
factorial = _function("factorial")
binomial = _function("binomial")
beta = _function("beta")
multigamma = _function("multigamma")
normal_cdf = _function("normal_cdf")
absolute = _function("abs")


def log_gamma(x: Operand) -> Expr:
    return log(gamma(x))


def size(name: str) -> Symbol:
    return Symbol(name, Domain.SIZE)


def index(name: str, levels: Operand) -> Symbol:
    return Symbol(name, Domain.INDEX, levels=as_expr(levels))


def vector(name: str, length: Operand, domain: Domain = Domain.REAL) -> Symbol:
    return Symbol(name, domain, Shape(as_expr(length), ONE))


def matrix(name: str, rows: Operand, cols: Operand, domain: Domain = Domain.REAL) -> Symbol:
    return Symbol(name, domain, Shape(as_expr(rows), as_expr(cols)))


def add_all(terms: Iterable[Expr]) -> Expr:
    listed = tuple(terms)
    return Add(listed) if len(listed) > 1 else listed[0] if listed else ZERO


def multiply_all(factors: Iterable[Expr]) -> Expr:
    listed = tuple(factors)
    return Mul(listed) if len(listed) > 1 else listed[0] if listed else ONE


def extreme_over(indices: Iterable[Symbol], body: Expr, least: bool) -> Expr:
    """The largest or the least value of the body as each index runs over all its levels."""
    if not (indices := tuple(indices)):
        return body
    body = Neg(body) if least else body
    for bound in reversed(indices):
        body = Maximum(bound, body, ONE, bound.levels or ONE)
    return Neg(body) if least else body


def sum_over(indices: Iterable[Symbol], body: Expr) -> Expr:
    """The sum of the body as each index runs over all its levels."""
    for bound in reversed(tuple(indices)):
        assert bound.levels is not None
        body = Sum(bound, body, ONE, bound.levels)
    return body
