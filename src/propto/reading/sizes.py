"""The rows and columns of each symbol and the range of each index, by unification."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from propto.notes.syntax import NONE, Node, distinct
from propto.reading.facts import ONE, Fact
from propto.reading.kinds import is_keyed
from propto.reading.signatures import signatures
from propto.reading.size_names import name_unknowns
from propto.reading.terms import Key, factors_of, key_of, keys_in, symbols_in

type Dimensions = tuple[Node, Node]
"""A dimension is a size as written, or a node of kind `unknown`."""

_SCALAR: Dimensions = (ONE, ONE)


class _Mismatch(Exception):
    pass


@lru_cache(maxsize=1024)
def _unknown_shape(key: Key) -> Dimensions:
    return Node("unknown", f"rows {key}"), Node("unknown", f"cols {key}")


@dataclass
class Sizes:
    kinds: Mapping[Key, str]
    ranges: dict[str, Node] = field(default_factory=dict)
    """The upper limit of each index letter."""
    plates: dict[Key, tuple[Node, ...]] = field(default_factory=dict)
    guessed: dict[str, str] = field(default_factory=dict)
    """Sizes matched to a dimension by custom alone, with that assumption in words."""
    uncustomary: set[str] = field(default_factory=set)
    """Those of them that are surely sizes, but whose letter does not say of what."""
    invented: set[str] = field(default_factory=set)
    """Letters made up for sizes that the notes never name."""
    _parents: dict[Node, Node] = field(default_factory=dict)
    _apart: list[Dimensions] = field(default_factory=list)
    _inferred: dict[str, Dimensions] = field(default_factory=dict)
    _fresh: int = 0

    def shape(self, key: Key) -> Dimensions:
        kind = self.kinds.get(key, "S")
        if kind == "S":
            return _SCALAR
        rows, cols = _unknown_shape(key)
        return self.find(rows), self.find(cols) if kind == "M" else ONE

    def find(self, size: Node) -> Node:
        while size.kind == "unknown" and (parent := self._parents.get(size)) is not None:
            size = parent
        return size

    def unify(self, one: Node, other: Node) -> None:
        one, other = self.find(one), self.find(other)
        if one is other or one == other:
            return
        if one.kind != "unknown":
            one, other = other, one
        if one.kind != "unknown":
            if {one.kind, other.kind} <= {"symbol", "number"}:
                raise _Mismatch
            return  # p + 1 and 1 + p are left to the shaped nodes
        if other == ONE and not one.value.isdigit():
            raise _Mismatch  # a dimension never shrinks to 1 to make shapes fit
        if one.value[0].isalpha() and other.kind == "unknown" and other.value.isdigit():
            one, other = other, one
        self._parents[one] = other
        if any(self.find(rows) == self.find(cols) for rows, cols in self._apart):
            raise _Mismatch

    def attempt(self, pairs: Iterable[Dimensions] = (), formula: Node = NONE) -> bool:
        saved = dict(self._parents)
        try:
            for pair in pairs:
                self.unify(*pair)
            self.infer(formula)
        except _Mismatch:
            self._parents, self._inferred = saved, {}
            return False
        return True

    def unknown(self) -> Node:
        self._fresh += 1
        return Node("unknown", str(self._fresh))

    def infer(self, node: Node) -> Dimensions:
        if known := self._inferred.get(node.content):
            return self.find(known[0]), self.find(known[1])
        fresh, shape = self._fresh, self._infer(node)
        if fresh == self._fresh:  # else it holds something like I, whose size is its own each time
            self._inferred[node.content] = shape
        return shape

    def _infer(self, node: Node) -> Dimensions:
        if is_keyed(node):
            for child in node.children:
                self.infer(child)
            return self.shape(key_of(node))
        if node.kind == "mul":
            return self._product(node)
        if node.kind == "array":
            return node[0], self.shape((node.value, 1))[0]
        if node.kind == "stack":
            self.infer(node[3])
            return node[2], ONE
        if (
            node.kind == "tuple"
            and len(node.children) > 1
            and all(map(self._is_entry, node.children))
        ):
            return Node("number", str(len(node.children))), ONE
        if node.kind == "identity":
            size = node[0] or self.unknown()
            return size, size
        if node.kind == "filled":
            return node[0] or self.unknown(), node[1] or (ONE if node[0] else self.unknown())
        if node.kind == "matrix" and all(self._is_entry(x) for x in node.children):
            return Node("number", str(len(node.children) // int(node.value))), Node(
                "number", node.value
            )
        if node.kind == "matrix":
            self._align(node)
        options = signatures(node)
        shapes = {part: self.infer(part) for option in options for part, _ in option.parts}
        for result, parts in options:
            letters = {"1": ONE}
            pairs = [
                (letters.setdefault(letter, size), size)
                for part, pattern in parts
                for letter, size in zip(pattern, shapes[part], strict=False)
            ]
            if node.kind == "law" and node[1].kind == "symbol" and "d" in letters:
                pairs.append((letters["d"], node[1]))
            if self.attempt(pairs) if len(options) > 1 else not any(self.unify(*x) for x in pairs):  # type: ignore[func-returns-value]
                rows, cols = (
                    letters.get(x) or letters.setdefault(x, self.unknown()) for x in result
                )
                return self.find(rows), self.find(cols)
        raise _Mismatch

    def _align(self, node: Node) -> None:
        """Blocks share their rows along a row, and their columns down a column."""
        width, shapes = int(node.value), [self.infer(x) for x in node.children]
        for place, (rows, cols) in enumerate(shapes):
            self.unify(rows, shapes[place - place % width][0])
            self.unify(cols, shapes[place % width][1])

    def _is_entry(self, node: Node) -> bool:
        return (node.value == "0" and node.kind == "number") or self.infer(node) == _SCALAR

    def _product(self, node: Node) -> Dimensions:
        shape = _SCALAR
        for factor in node.children:
            rows, cols = map(self.find, self.infer(factor))
            loose = (
                factor.kind in ("number", "constant", "apply", "derivative")
                and rows.value.isdigit()
            )
            if (rows, cols) == _SCALAR or loose:
                continue
            if shape == _SCALAR:
                shape = rows, cols
            else:
                self.unify(shape[1], rows)
                shape = self.find(shape[0]), self.find(cols)
        return shape

    def range_of(self, index: Node) -> Node:
        """The upper limit of an index; for a label such as z_i, that of its categories."""
        letters = [x for x in symbols_in(index) if not x.children]
        if index.kind == "symbol" and index.children:
            return self.ranges.get(index.value) or self.ranges.setdefault(
                index.value, Node("unknown", f"levels {index.value}")
            )
        letter = letters[0].value if letters else "i"
        return self.ranges.get(letter) or self.ranges.setdefault(
            letter, Node("unknown", f"range {letter}")
        )


def solve_sizes(
    formulas: list[Node],
    facts: Iterable[Fact],
    kinds: Mapping[Key, str],
    ranges: Mapping[str, Node],
    taken: Collection[str],
) -> Sizes:
    """`taken` are the names that have a law or a definition, and so are no sizes."""
    sizes = Sizes(kinds, dict(ranges))
    nodes = distinct(node for formula in formulas for node in formula.walk())
    _find_plates(sizes, formulas, nodes)
    for fact in facts:
        if fact.rows and kinds.get(key_of(fact.symbol), "S") == fact.kinds:
            shape = sizes.shape(key_of(fact.symbol))
            sizes.attempt(zip(shape, (fact.rows, fact.cols or ONE), strict=True))
    for key in _designs(sizes, nodes):
        if len(set(sizes.shape(key))) == 2:
            sizes._apart.append(sizes.shape(key))
    shaped = formulas if kinds else []
    failed = [formula for formula in shaped if not sizes.attempt(formula=formula)]
    if len(failed) > len(formulas) / 4 and sizes._apart:
        sizes._apart.clear()
        for formula in failed:
            sizes.attempt(formula=formula)
    _link_members(sizes, nodes)
    name_unknowns(sizes, formulas, taken)
    return sizes


def _find_plates(sizes: Sizes, formulas: list[Node], nodes: list[Node]) -> None:
    limits: dict[str, Counter[Node]] = {}
    for node in nodes:
        if node.kind in ("sum", "prod") and node[2] and node[2].value != "\\infty":
            if node[2].kind != "add" and node[1].value in ("1", ""):
                limits.setdefault(node[0].value, Counter())[node[2]] += 1
        elif node.kind == "array" and node[0].kind in ("symbol", "number"):
            sizes.plates.setdefault((node.value, 1), (node[0],))
    for letter, counts in limits.items():
        sizes.ranges.setdefault(letter, counts.most_common(1)[0][0])

    def visit(node: Node, bound: Mapping[str, Node], explicit: bool) -> None:
        if not any(count for _, count in keys_in(node)):
            return
        if (
            node.kind in ("sum", "prod", "stack")
            and node[2].kind == "symbol"
            and node[2].value != "\\infty"
        ):
            bound = {**bound, node[0].value: node[2]}
        if node.kind == "symbol" and node.children:
            limited = [bound.get(x.value) if not x.children else None for x in node.children]
            if all(limited) or not (explicit or all(x.kind == "number" for x in node.children)):
                found = tuple(
                    a or sizes.range_of(b) for a, b in zip(limited, node.children, strict=True)
                )
                for known, size in zip(
                    sizes.plates.setdefault(key_of(node), found), found, strict=True
                ):
                    sizes.attempt([(known, size)])
        for child in node.children:
            visit(child, bound, explicit)

    for explicit in (True, False):
        for formula in formulas:
            visit(formula, {}, explicit)


def _designs(sizes: Sizes, nodes: list[Node]) -> list[Key]:
    """Matrices that are seen as XᵀX or XᵀAX and never inverted, and so are not presumed square."""
    inverted = {key_of(x) for n in nodes if n.kind in ("pow", "bars") for x in factors_of(n[0])}
    return [
        key_of(first[0])
        for node in nodes
        if node.kind == "mul"
        for place, first in enumerate(node.children)
        if first.kind == "transpose" and first[0].kind == "symbol" and first[0].value == "X"
        if first[0] in node.children[place + 1 :] and key_of(first[0]) not in inverted
    ]


def _link_members(sizes: Sizes, nodes: list[Node]) -> None:
    """y has as many rows as there are y_i; a label has as many levels as its law has entries."""
    for (name, count), plates in sizes.plates.items():
        if sizes.kinds.get((name, 0), "S") != "S":
            rows, cols = sizes.shape((name, 0))
            inner = [sizes.shape((name, 1))[0]] if count == 1 and cols != ONE else []
            for pair in zip((rows, cols), (*plates, *inner), strict=False):
                sizes.attempt([pair] if ONE not in pair else [])
    for node in nodes:
        if (
            node.kind == "law"
            and node[0].kind == "symbol"
            and node.children[2:]
            and any("k1" in (x for _, x in option.parts[1:]) for option in signatures(node))
            and sizes.kinds.get(key_of(node[0]), "S") == "S"
        ):
            levels = sizes.range_of(node[0].holding(ONE))
            sizes.attempt([(levels, sizes.infer(node[-1])[0])])
