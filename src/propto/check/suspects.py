"""Ruling out edits without trying them.

If the ratio of two sides changes with x, no edit of a factor that has no x can make them agree.
The same goes for their difference and a term.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from propto.check.candidates import Candidate
from propto.check.pairs import Pair
from propto.expr.nodes import Expr, ShapeError, Symbol
from propto.notes.syntax import Node, NotationError
from propto.reading.terms import symbols_in

_FROM_THE_MODEL = ("apply", "moment")
"""An edit inside one of these can bring in any symbol."""


@dataclass(eq=False)
class Suspects:
    pair: Pair
    lower: Callable[[Node], Expr]

    def lacking(self, node: Node) -> frozenset[Symbol] | None:
        """The symbols that move the gap, but are not in the factor or term that holds the node."""
        return self._lacking.get(id(node))

    def may_supply(self, edit: Candidate, lacking: frozenset[Symbol]) -> bool:
        if edit.old is self.pair.tree and len(edit.splices) > 1:
            return True  # it touches other factors too
        written = [self._value(x) for x in symbols_in(edit.new)]
        if None in written or edit.new.has(*_FROM_THE_MODEL):
            return True
        return not lacking.difference(*(x.free_symbols for x in written if x))

    @cached_property
    def _lacking(self) -> dict[int, frozenset[Symbol]]:
        pair = self.pair
        scalars = pair.left.is_scalar and pair.right.is_scalar
        if pair.settings or pair.relation.view != "value" or not scalars:
            return {}
        added = pair.relation.varying is None and pair.tree.kind == "add"
        sides = pair.prepared(pair.left), pair.prepared(pair.right)
        needed = pair.trial.moving_the_gap(*sides, added)
        needed &= pair.left.free_symbols | pair.right.free_symbols
        found: dict[int, frozenset[Symbol]] = {}
        stack = [(pair.tree, added or pair.relation.logs)] if needed else []
        while stack:
            node, added = stack.pop()
            parts = _parts(node, added)
            parts = parts if all((x := self._value(y)) and x.is_scalar for y, _ in parts) else []
            stack += parts
            if not node.has(*_FROM_THE_MODEL) and (value := self._value(node)):
                lacking = needed - value.free_symbols
                found |= {id(x): lacking for x in ([node] if parts else node.walk())}
        return found

    def _value(self, node: Node) -> Expr | None:
        try:
            return self.lower(node)
        except NotationError, ShapeError:
            return None


def _parts(node: Node, added: bool) -> list[tuple[Node, bool]]:
    """Its terms or its factors. The terms of an exponent are factors too."""
    if node.kind in (("add", "neg") if added else ("mul", "div", "neg")):
        return [(x, added) for x in node.children]
    return [(node[0], True)] if not added and (node.kind, node.value) == ("call", "exp") else []
