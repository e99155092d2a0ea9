"""Capitals that have no shape are read as numbers. This asks whether a step needs that."""

from dataclasses import replace

from propto.check.pairs import Pair
from propto.check.wording import plain
from propto.expr import nodes as e
from propto.expr.nodes import Domain, Expr, Shape, ShapeError, Symbol
from propto.expr.traverse import transform, walk
from propto.verify.compare import equal

_SQUARE = Shape(e.as_expr(3), e.as_expr(3))


def taken_for_numbers(pair: Pair) -> list[str]:
    """What (AB)⁻¹ = A⁻¹B⁻¹ assumes. Only an inverse suggests that they are matrices."""
    capitals = sorted(filter(_is_capital, pair.left.free_symbols), key=repr)
    if len(capitals) < 2 or pair.relation.varying is not None or pair.settings:
        return []
    if not any(_is_inverse(x) and x.free_symbols & {*capitals} for x in walk(pair.left)):
        return []
    matrices = {x: replace(x, domain=Domain.POSITIVE_DEFINITE, event=_SQUARE) for x in capitals}

    def lifted(node: Expr) -> Expr | None:
        if isinstance(node, Symbol):
            return matrices.get(node)
        return e.Inverse(node.children[0]) if _is_inverse(node) and not node.is_scalar else None

    try:
        left, right = transform(pair.left, lifted), transform(pair.right, lifted)
    except ShapeError:
        return []
    if not left.shape.matches(right.shape) or equal(left, right).holds is not False:
        return []
    return [f"{', '.join(plain(x.name) for x in capitals)} are numbers, not matrices"]


def _is_capital(symbol: Symbol) -> bool:
    letter = symbol.name.lstrip("\\")[:1]
    return letter.isupper() and symbol.is_scalar and not (symbol.plates or symbol.domain.discrete)


def _is_inverse(node: Expr) -> bool:
    return isinstance(node, e.Pow) and node.exponent in (e.as_expr(-1), e.Neg(e.ONE))
