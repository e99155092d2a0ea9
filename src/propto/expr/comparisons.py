"""What a comparison says: its opposite, and the range to which it confines an index."""

from collections.abc import Sequence

from propto.expr import nodes as n
from propto.expr.nodes import Expr, Symbol


def negated(test: n.Indicator) -> n.Indicator:
    if test.relation in ("=", "!="):
        return n.Indicator(test.left, "!=" if test.relation == "=" else "=", test.right)
    return n.Indicator(test.right, "<=" if test.relation == "<" else "<", test.left)


def limits_of(index: Symbol, condition: n.Indicator | None) -> tuple[Expr, Expr]:
    """The first and last values of the index at which a condition holds."""
    first, last = n.ONE, index.levels or n.ONE
    match condition:
        case n.Indicator(left, "<=", limit) if left == index:
            return first, limit
        case n.Indicator(limit, "<=", right) if right == index:
            return limit, last
        case n.Indicator(limit, "<", right) if right == index:
            return n.as_expr(limit.value + 1) if isinstance(limit, n.Number) else limit + 1, last
        case n.Indicator(left, "<", n.Number(limit)) if left == index:
            return first, n.as_expr(limit - 1)
        case n.Indicator(left, "=", n.ONE) if left == index:
            return first, first
        case n.Indicator(left, "!=", n.ONE) if left == index:
            return n.as_expr(2), last
    return first, last


def is_interval(factors: Sequence[Expr]) -> bool:
    """Whether they are 1(a ≤ x) and 1(x ≤ b)."""
    match factors:
        case (n.Indicator(_, "<" | "<=", x), n.Indicator(same, "<" | "<=", _)):
            return x == same
    return False
