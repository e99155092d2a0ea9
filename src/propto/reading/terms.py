"""Questions about a tree that has been read: what it names, and what it is about."""

import re
from functools import lru_cache
from typing import NamedTuple

from propto.notes.syntax import NONE, Node
from propto.reading.lexicon import DENSITY_LETTERS

type Key = tuple[str, int]
"""A symbol's name and its number of indices, or a function's name with "(" and its arity."""

MINUS_ONE = Node("neg", "", (Node("number", "1"),))


class Subject(NamedTuple):
    """A symbol as it is given a law or a definition: x, x_i, σ², 1/σ² or log x."""

    symbol: Node
    squared: bool = False
    transform: str = ""

    @property
    def key(self) -> Key:
        return key_of(self.symbol)


def key_of(node: Node) -> Key:
    if node.kind == "apply":
        return node.value + "(", len(node[0].children) + len(node[1].children)
    return node.value, len(node.children)


def subject_of(node: Node) -> Subject | None:
    if node.kind == "symbol":
        return Subject(node)
    if node.kind == "array":
        return Subject(node.become("symbol", node.value, Node("symbol", "i")))
    if node.kind == "pow" and node[0].kind == "symbol":
        power = node[1][0].value if node[1].kind == "neg" else node[1].value
        if power in ("1", "2") and not node[1].has("add", "symbol"):
            return Subject(node[0], power == "2", "reciprocal" * (node[1].kind == "neg"))
    inner, transform = NONE, ""
    if node.kind == "div" and node[0].value == "1":
        inner, transform = node[1], "reciprocal"
    elif node.kind == "call" and node.value in ("log", "logit"):
        inner, transform = node[0], node.value
    found = subject_of(inner) if inner else None
    return found._replace(transform=transform) if found and not found.transform else None


def members(node: Node) -> tuple[Node, ...]:
    """The entries of a tuple, of a column or of a transposed row; else the node itself."""
    if node.kind == "transpose" and node[0].kind in ("tuple", "matrix"):
        node = node[0]
    if node.kind == "tuple" or (
        node.kind == "matrix" and node.value in ("1", str(len(node.children)))
    ):
        return tuple(x for child in node.children for x in members(child))
    return (node,)


@lru_cache(maxsize=32768)
def keys_in(node: Node) -> frozenset[Key]:
    own = [key_of(node)] if node.kind in ("symbol", "apply") else []
    own += [(node.value, 1)] if node.kind == "array" else []
    return frozenset(own).union(*map(keys_in, node.children))


def names_in(*nodes: Node) -> set[str]:
    return {name for node in nodes for name, _ in keys_in(node)}


def symbols_in(node: Node) -> list[Node]:
    return [x for x in node.walk() if x.kind == "symbol"]


@lru_cache(maxsize=4096)
def stem(name: str) -> str:
    """The letter under the accents and scripts: β for `\\hat{\\beta}_0`."""
    name = re.split(r"[_^'#(]", name)[0]
    while found := re.fullmatch(r"\\(?:hat|bar|tilde|dot|check|underline)\{(.*)\}", name):
        name = found[1]
    return name


def is_density(node: Node) -> bool:
    if node.kind != "apply":
        return False
    letter = stem(node.value)
    if letter in ("g", "h"):
        return bool(node[1].children)
    return (letter == "[]" or letter in DENSITY_LETTERS) and "^{-1}" not in node.value


def without_log(node: Node) -> Node:
    return node[0] if node.kind == "call" and node.value == "log" else node


def factors_of(node: Node) -> tuple[Node, ...]:
    return tuple(y for x in node.children for y in factors_of(x)) if node.kind == "mul" else (node,)


DATA_WORDS = ("\\mathrm{data}", "\\mathrm{Data}", "D", "\\mathcal{D}")


@lru_cache(maxsize=4096)
def topic_of(head: Node) -> Node:
    """The same for heads that differ only in how a conditional density writes its data."""
    if not is_density(head) or not head[1].children:
        return head
    given = [x.become("symbol", x.value) if x.kind == "array" else x for x in head[1].children]
    given = [Node("symbol", "y") if x.value in ("Y", *DATA_WORDS) else x for x in given]
    letter = "p" if head.value in ("P", "\\pi") else head.value
    return Node("apply", letter, (head[0], Node("tuple", "", tuple(sorted(given, key=repr)))))


def is_observable(name: str) -> bool:
    """Whether it looks like data in hand, and not like a parameter or a future value."""
    return not re.search(r"^\\(?!math|bold|bar)|\*|new|rep|\+", name)


def cancels(tree: Node) -> bool:
    """Whether it holds a − a or a / a."""
    sums = (x.children for x in tree.walk() if x.kind == "add")
    subtracted = any(x.kind == "neg" and x[0] in terms for terms in sums for x in terms)
    return subtracted or any(x.kind == "div" and x[0] == x[1] for x in tree.walk())
