"""Values for the sizes of matrices and plates."""

from collections.abc import Iterable
from itertools import accumulate, chain, count
from typing import NamedTuple

from propto.expr import nodes as n
from propto.expr.nodes import Domain, Expr, Symbol
from propto.expr.traverse import walk

_LADDERS = ((3, 5, 7, 8, 10), (2, 6, 9, 10, 11), (4, 7, 8, 9, 11), (1, 2, 3, 4, 5))
"""Distinct sizes, from the smallest symbol up. No one ladder is enough: p = 2 hides p/2 for 1."""
SMALLEST = len(_LADDERS) - 1
"""The ladder for counterexamples."""


class SizeOrder(NamedTuple):
    """The size symbols of some expressions, from the smallest up."""

    symbols: tuple[Symbol, ...]
    lone_plate: bool
    starts: dict[Expr, int]
    """The sizes to which a sum runs from a late start, as from 41 to n. It must not be empty."""

    def on(self, ladder: int) -> dict[Symbol, int]:
        rungs: tuple[int, ...] = _LADDERS[ladder]
        if self.lone_plate or (len(self.symbols) == 1 and ladder == SMALLEST):
            rungs = rungs[1:]  # a sample of two has no degrees of freedom to spare
        lengths = chain(rungs, count(rungs[-1] + 1))
        lifts = accumulate((self.starts.get(x, 0) for x in self.symbols), max)
        return {x: k + lift for x, k, lift in zip(self.symbols, lengths, lifts, strict=False)}


def order_sizes(expressions: Iterable[Expr]) -> SizeOrder:
    """So that products such as XᵀX can be inverted."""
    found: dict[Symbol, None] = {}
    plates: set[Expr] = set()
    starts: dict[Expr, int] = {}
    tall: list[tuple[Expr, Expr]] = []
    invertible: list[tuple[Expr, Expr]] = []
    for node in walk(*expressions):
        if isinstance(node, Symbol):
            if node.is_scalar and not (node.plates or node.levels or _is_size(node)):
                continue
            plates.update(node.plates)
            sizes = (node, *node.shape, *node.plates, node.levels or n.ONE)
            found.update((x, None) for x in walk(*sizes) if _is_size(x))  # type: ignore[misc]
            tall.extend((larger, node.shape.cols) for larger in (node.shape.rows, *node.plates))
            tall.extend((plate, x) for plate in node.plates for x in (node.shape.rows, node.levels))  # type: ignore[misc]
        elif isinstance(node, n.Inverse | n.Det) and isinstance(node.operand, n.Mul):
            invertible.extend((x.shape.cols, node.shape.rows) for x in node.operand.factors)
            invertible.extend((x.shape.cols, node.operand.shape.rows) for x in node.operand.factors)
        elif isinstance(node, n.Sum | n.Product) and (start := _late_start(node.lower)):
            starts |= {x: max(start, starts.get(x, 0)) for x in node.upper.free_symbols}
    pairs = [*invertible, *(pair for pair in tall if pair[::-1] not in invertible)]
    pairs = [(a, b) for a, b in pairs if a in found and b in found and a != b]
    height: dict[Expr, int] = {size: 2 * (size.name in ("n", "N")) for size in found}
    for _ in found:
        for larger, smaller in pairs:
            height[larger] = max(height[larger], height[smaller] + 1)
    ordered = tuple(sorted(found, key=height.__getitem__))
    return SizeOrder(ordered, len(found) == 1 and not plates.isdisjoint(found), starts)


def _late_start(lower: Expr) -> int:
    return int(lower.value) if isinstance(lower, n.Number) and lower.value > _LADDERS[0][0] else 0


def _is_size(node: Expr) -> bool:
    return isinstance(node, Symbol) and node.domain is Domain.SIZE
