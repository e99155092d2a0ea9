"""What was written: a tree whose nodes know the tokens that they came from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter

_KIND = attrgetter("kind")


class NotationError(ValueError):
    """A formula that cannot be read; the message says what stands in the way."""


@dataclass(init=False, eq=False, slots=True)
class Node:
    """Two nodes are equal if they say the same thing, wherever they stand.

    A node is never changed. It is not frozen only because that makes it thrice as slow to build.
    """

    kind: str
    value: str
    children: tuple[Node, ...]
    first: int
    last: int
    """The node's tokens are `first` up to, and not including, `last`."""
    bold: bool
    content: str = field(init=False)
    """What it says. As a key this is quicker than the node, since Python keeps a string's hash."""
    _walked: tuple[Node, ...] = field(init=False)
    _kinds: frozenset[str] | None = field(init=False)

    def __init__(
        self,
        kind: str,
        value: str = "",
        children: tuple[Node, ...] = (),
        first: int = 0,
        last: int = 0,
        bold: bool = False,
    ) -> None:
        self.kind, self.value, self.children = kind, value, children
        self.first, self.last, self.bold = first, last, bold
        inside = "".join([x.content for x in children]) if children else ""
        self.content = f"{kind}\0{value}\0{inside}\0"
        self._walked, self._kinds = (), None

    def __eq__(self, other: object) -> bool:
        return type(other) is Node and self.content == other.content

    def __hash__(self) -> int:
        return hash(self.content)

    def __getitem__(self, position: int) -> Node:
        return self.children[position]

    def __bool__(self) -> bool:
        return self.kind != "none"

    def __repr__(self) -> str:
        inside = f"({', '.join(map(repr, self.children))})" if self.children else ""
        if self.kind in ("name", "symbol", "number"):
            return self.value + inside
        return f"{self.kind}{f'[{self.value}]' if self.value else ''}{inside}"

    def walk(self) -> Iterator[Node]:
        if not self._walked and self.children:
            found, stack = [], [*reversed(self.children)]
            while stack:
                found.append(stack.pop())
                stack += found[-1].children[::-1]
            self._walked = tuple(found)
        return chain((self,), self._walked)

    def has(self, *kinds: str) -> bool:
        if self._kinds is None:
            self._kinds = frozenset(map(_KIND, self.walk()))
        return not self._kinds.isdisjoint(kinds)

    def become(self, kind: str, value: str = "", *children: Node) -> Node:
        """Another node for the same tokens."""
        return Node(kind, value, children, self.first, self.last, self.bold)

    def holding(self, *children: Node) -> Node:
        return Node(self.kind, self.value, children, self.first, self.last, self.bold)

    def placed(self, first: int, last: int, bold: bool) -> Node:
        """The same for other tokens."""
        return Node(self.kind, self.value, self.children, first, last, bold)


NONE = Node("none")


def spanning(kind: str, value: str, *children: Node) -> Node:
    """A node that covers the tokens of its children."""
    placed = [child for child in children if child.last] or [NONE]
    return Node(kind, value, children, min(x.first for x in placed), max(x.last for x in placed))


def distinct(nodes: Iterable[Node]) -> list[Node]:
    """The first of each that say the same."""
    found: dict[str, Node] = {}
    for node in nodes:
        found.setdefault(node.content, node)
    return list(found.values())


def replaced(tree: Node, old: Node, new: Node) -> Node:
    """The tree with one node, found by identity, replaced. Untouched branches are shared."""
    if tree is old:
        return new
    for position, child in enumerate(tree.children):
        if child is not old and not child.children:
            continue
        changed = replaced(child, old, new)
        if changed is not child:
            return tree.holding(*tree.children[:position], changed, *tree.children[position + 1 :])
    return tree
