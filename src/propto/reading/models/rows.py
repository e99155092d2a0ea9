"""A model's statements as rows of left side, relation and right side, which idioms rewrite."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import NamedTuple

from propto.expr.names import python_name
from propto.expr.nodes import Domain
from propto.expr.spelling import subscripted
from propto.families.family import Family
from propto.families.table import families_spelt
from propto.model.model import ModelError, Variable
from propto.notes.syntax import NONE, Node
from propto.reading.chains import Chain
from propto.reading.context import Env
from propto.reading.conventions import spelling_of
from propto.reading.document import Reading
from propto.reading.lexicon import ranged_letter
from propto.reading.terms import Subject, is_density, members, names_in, subject_of

ZERO, ONE, TWO = (Node("number", x) for x in "012")
COMPARISONS = ("<", ">", "\\leq", "\\geq", "\\neq")
DOTS = Node("everything")


class Span(NamedTuple):
    """i = first, …, last."""

    letter: Node
    first: Node
    last: Node


@dataclass(frozen=True, eq=False)
class Row:
    """A chain of more than two sides has no relation here, and is left as it was written."""

    chain: Chain
    left: Node = NONE
    relation: str = ""
    right: Node = NONE
    given: tuple[Node, ...] = ()
    restated: bool = False

    @classmethod
    def of(cls, chain: Chain, reading: Reading) -> Row:
        trees = [side.tree for side in chain.sides]
        if ranged_letter(chain) and len(trees) == 2 and trees[1].kind != "tuple":  # 1..n; 1, …, n_j
            first, *_, last = re.split(r",|\\dots", re.sub(r"\\[{}]", "", chain.sides[1].latex))
            trees[1] = node("tuple", reading.read_text(first), DOTS, reading.read_text(last))
        if chain.relations == ["\\sim"] and not trees[0]:  # only the conditions may be unreadable
            subject = reading.read_text(re.split(r"\\mid\b|\|", chain.sides[0].latex)[0])
            return cls(chain, subject, "\\sim", trees[1], restated=bool(subject and trees[1]))
        if (
            chain.relations == ["=", "\\sim"]
            and trees[0].kind == "symbol"
            and trees[1].kind == "array"
        ):
            return cls(chain, trees[1], "\\sim", trees[2], restated=True)  # w = (w_1, …, w_K) ~
        if len(trees) != 2 or not all(trees):
            return cls(chain)
        left, right = trees
        if left.kind != "given":
            return cls(chain, left, chain.relations[0], right)
        what = left[0][0] if len(left[0].children) == 1 else left[0]
        return cls(chain, what, chain.relations[0], right, left[1].children)

    def saying(self, left: Node, relation: str, right: Node, given: Iterable[Node] = ()) -> Row:
        """Another statement, from the same place in the notes."""
        return Row(self.chain, left, relation, right, tuple(given), restated=True)

    def with_right(self, right: Node) -> Row:
        changed = right != self.right
        return self.saying(self.left, self.relation, right, self.given) if changed else self

    def ranging(self, span: Span) -> Row:
        return self.saying(span.letter, "=", node("tuple", span.first, DOTS, span.last))

    def rewritten(self, change: Callable[[Node], Node | None]) -> Row:
        left, right, *given = (rewritten(x, change) for x in (self.left, self.right, *self.given))
        return self.saying(left, self.relation, right, given)

    @property
    def families(self) -> set[str]:
        """The names of those that its law may be."""
        return {x.name for x in families_spelt(spelling_of(self.right))} if self.is_law else set()

    @property
    def is_law(self) -> bool:
        return self.relation == "\\sim" and self.right.kind == "law"

    @property
    def domains(self) -> set[Domain]:
        """Those of the variable, under each family that its law may be."""
        return {x.variate.domain for x in self._single_families}

    @property
    def is_bounded(self) -> bool:
        """Whether the arguments of its law set limits."""
        return any(x.bounds for x in self._single_families)

    @property
    def _single_families(self) -> list[Family]:
        found = families_spelt(spelling_of(self.right)) if self.is_law else ()
        return [x for x in found if isinstance(x, Family)]

    @property
    def variables(self) -> list[Node]:
        """What it gives a law or a written-out density to, as σ² or y_i."""
        if self.is_law:
            return [*members(self.left)]
        written = is_density(self.left) and not self.right.has("law", "apply", "integral")
        entries = members(self.left[0]) if written and self.relation in ("=", "\\propto") else ()
        return [x for x in entries if subject_of(x)]

    @property
    def symbols(self) -> list[Node]:
        """Those on the left: σ for 1/σ², and both of α, β."""
        return [x.symbol for x in map(subject_of, members(self.left)) if x]

    @property
    def span(self) -> Span | None:
        return span_of(self.left, self.right) if self.relation in ("=", "\\in") else None

    def as_chain(self, position: int) -> Chain:
        if not self.restated:
            return replace(self.chain, position=position)
        left = self.left
        if self.given:
            left = Node("given", "", (Node("tuple", "", (left,)), Node("tuple", "", self.given)))
        first, last = self.chain.sides[0], self.chain.sides[-1]
        sides = [
            replace(first, readings=(left,), problem=None),
            replace(last, readings=(self.right,), relation=self.relation, problem=None),
        ]
        return replace(self.chain, sides=sides, position=position, role="")


@dataclass
class Draft:
    """The rows, and what restating them has taken for granted."""

    reading: Reading
    rows: list[Row]
    observed: frozenset[str]
    """By Python name."""
    assumptions: list[str] = field(default_factory=list)
    limits: dict[str, tuple[Node, Node]] = field(default_factory=dict)
    """Where normal laws are cut short, by the variable's name."""

    def error(self, row: Row, message: str) -> ModelError:
        return ModelError(message, line_of(self.reading, row.chain))

    def is_observed(self, symbol: Node) -> bool:
        return python_name(symbol.value) in self.observed

    def law_of(self, name: str) -> Row | None:
        laws = (x for x in self.rows if x.is_law)
        return next((x for x in laws if name in (y.value for y in x.symbols)), None)

    def statement_of(self, name: str) -> Row | None:
        """The law of a variable, or else the first formula for its density."""
        named = (
            row
            for row in self.rows
            for x in row.variables
            if name == (subject_of(x) or Subject(x)).symbol.value
        )
        return self.law_of(name) or next(named, None)

    def swap(self, old: Row, *new: Row) -> None:
        at = self.rows.index(old)
        self.rows[at : at + 1] = new

    def rewrite(self, change: Callable[[Node], Node | None]) -> None:
        """Change every right side."""
        self.rows = [row.with_right(rewritten(row.right, change)) for row in self.rows]

    def unused(self, *names: str) -> str:
        """The first of the names that the notes do not use."""
        sides = (side.tree for row in self.rows for side in row.chain.sides)
        taken = names_in(*sides, *(row.left for row in self.rows))
        name = next((x for x in names if x not in taken), None)
        return name or self.unused(rf"\tilde{{{names[0]}}}")

    def trailing(self, row: Row) -> list[Row]:
        """The ranges and conditions that stand right after a statement."""
        found = []
        for other in self.rows[self.rows.index(row) + 1 :]:
            compares = other.relation in COMPARISONS
            if other.is_law or not (other.span or compares or other.chain.role == "condition"):
                break
            found.append(other)
        return found


def bound_in(variable: Variable) -> Env:
    """For lowering a formula that stands beside the variable's law."""
    return reduce(lambda env, index: env.bind((index.name, 0), index), variable.indices, Env())


def shown(*symbols: Node) -> str:
    names = (subscripted(x.value, [y.value for y in x.children]) for x in symbols)
    return f"${', '.join(names)}$"


def line_of(reading: Reading, chain: Chain) -> int:
    return reading.notes.document.locate(chain.sides[-1].span.start).line


def span_of(index: Node, values: Node) -> Span | None:
    plain = index.kind == "symbol" and not index.children
    if plain and values.kind == "tuple" and values.has("everything"):
        return Span(index, values[0], values[-1])
    return None


def rewritten(tree: Node, change: Callable[[Node], Node | None]) -> Node:
    """Each outermost node that `change` has a value for, replaced."""
    return change(tree) or tree.holding(*(rewritten(x, change) for x in tree.children))


def node(kind: str, *children: Node) -> Node:
    """A sum or a product of one part is that part."""
    return (
        children[0] if kind in ("add", "mul") and len(children) == 1 else Node(kind, "", children)
    )


def complement(probability: Node) -> Node:
    return node("add", ONE, node("neg", probability))


def relation(left: Node, sign: str, right: Node) -> Node:
    return Node("relation", sign, (left, right))


def law(spelling: str, *arguments: Node) -> Node:
    return Node("law", spelling, (NONE, NONE, *arguments))
