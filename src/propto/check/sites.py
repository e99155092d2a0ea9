"""The places in one side that an edit might touch, and the text to put round them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from propto.check.candidates import Splice
from propto.notes.layout import latex_of
from propto.notes.syntax import NONE, Node
from propto.reading.chains import Side
from propto.reading.terms import Key, key_of, keys_in, symbols_in

_OPENERS, _CLOSERS = ("(", "[", "\\{"), (")", "]", "\\}")
_NOT_EDITED = {"law": 2, "sum": 1, "prod": 1, "integral": 1}
"""How many children name a variable or a size, and not a value."""


@dataclass(eq=False)
class Draft:
    """A side that is to be edited."""

    side: Side
    tree: Node
    models: list[tuple[Side, Node]]
    """The lines that it should agree with, the nearest first."""
    transpose: str
    """As the author writes it."""
    kinds: Mapping[Key, str]
    sizes: frozenset[Key]
    source: str

    @cached_property
    def shared(self) -> set[Node]:
        return {node for _, model in self.models[:1] for node in model.walk()}

    @cached_property
    def foreign(self) -> dict[Node, str]:
        """The terms that the models have and it lacks, and all symbols, with their LaTeX."""
        own = set(self.tree.walk())
        found = {
            node: latex_of(side.items[node.first : node.last])
            for side, model in self.models
            for node in model.walk()
            if node.first < node.last <= len(side.items)
            and (node.kind == "symbol" or node not in own)
        }
        return found | {x: self.text(x) for x in symbols_in(self.tree) if x.last > x.first}

    @cached_property
    def other_numbers(self) -> list[int]:
        """The whole numbers that the models have and it lacks."""
        own = set(self.tree.walk())
        nodes = (x for _, model in self.models for x in model.walk() if x.kind == "number")
        found = [int(x.value) for x in nodes if x.value.isdigit() and x.last and x not in own]
        return [*dict.fromkeys(found)]

    @cached_property
    def sites(self) -> list[tuple[Node, Node]]:
        """The nodes with their parents, leaving out the inside of what was copied unchanged."""
        return list(self._sites(self.tree, NONE))

    def _sites(self, node: Node, parent: Node) -> Iterator[tuple[Node, Node]]:
        if node.last > node.first:
            yield node, parent
        if node.kind not in ("symbol", "relation") and node not in self.shared:
            for child in node.children[_NOT_EDITED.get(node.kind, 0) :]:
                yield from self._sites(child, node)

    def text(self, node: Node) -> str:
        return latex_of(self.side.items[node.first : node.last])

    def token(self, position: int) -> str:
        return self.side.items[position].text if 0 <= position < len(self.side.items) else ""

    def is_matrix(self, node: Node) -> bool:
        return node.kind == "symbol" and self.kinds.get(key_of(node)) == "M"

    def is_scalar(self, node: Node) -> bool:
        """Whether it plainly is."""
        listed = node.has("tuple", "array", "matrix", "filled", "stack", "repeated")
        return not listed and all(self.kinds.get(key, "S") == "S" for key in keys_in(node))

    def wrapped(self, node: Node, before: str, after: str, tight: bool) -> tuple[Splice, ...]:
        """Text round a node, with brackets if it would not hold together under `tight` binding."""
        loose = node.kind in ("add", "neg") or (tight and node.kind not in ("symbol", "number"))
        if loose and not (self._opens(node) and self.token(node.last - 1) in _CLOSERS):
            before, after = before + "(", ")" + after
        if self.token(node.first - 1) in ("^", "_"):
            before, after = "{" + before, after + "}"
        return Splice(node.first, node.first, before), Splice(node.last, node.last, after)

    def prefixed(self, node: Node, parent: Node, before: str) -> tuple[Splice, ...]:
        """As `wrapped`, but within the brackets of a function's argument."""
        if parent.kind == "call" and self._opens(node):
            node = Node(node.kind, node.value, node.children, node.first + 1, node.last - 1)
        return self.wrapped(node, before, "", tight=False)

    def _opens(self, node: Node) -> bool:
        """Whether it starts with a bracket that stays open until its last token."""
        if self.token(node.first) not in _OPENERS:
            return False
        depth = 0
        for item in self.side.items[node.first + 1 : node.last - 1]:
            depth += (item.text in "([") - (item.text in ")]")
            if depth < 0:
                return False
        return True
