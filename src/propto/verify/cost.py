"""A lower bound on the work of an expression, so that a hopeless one is never started."""

from functools import lru_cache

from propto.expr import nodes as n
from propto.expr.nodes import Domain, Expr, Symbol

CALCULUS = {n.Integral, n.Expectation, n.Derivative}


def _nodes(node: n.Integral | n.Expectation | n.Derivative) -> int:
    """The fewest points at which the body is evaluated."""
    x = node.variable
    several = bool(x.plates) or not x.is_scalar
    if isinstance(node, n.Derivative):
        return 12 if several else 4
    if x.domain in (Domain.POSITIVE, Domain.UNIT) and not several:
        return 122
    return 18 if several else 2 if x.domain.discrete else 5


def least_work(node: Expr) -> int:
    """At one point."""
    return 1 if node.kinds.isdisjoint(CALCULUS) else _least_work(node, ())


@lru_cache(maxsize=4096)
def _least_work(node: Expr, bound: tuple[tuple[Symbol, int], ...]) -> int:
    """`bound` has the enclosing variables, outermost first, with their nodes."""
    while bound and bound[-1][0] not in node.free_symbols:
        bound = bound[:-1]
    work = 1
    for _, count in bound:
        work *= count
    if node.kinds.isdisjoint(CALCULUS):
        return work
    if isinstance(node, n.Integral | n.Expectation | n.Derivative):
        bound = (*bound, (node.variable, _nodes(node)))
    return max(_least_work(child, bound) for child in node.children)
