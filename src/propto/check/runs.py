"""A run of sides joined by =, ∝ or ~, and what each of its lines is compared with."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

from propto.check.agreement import Agreement, Comparer, Relation
from propto.check.lines import Forms, Line, lines_of
from propto.check.repair import Mender
from propto.expr import nodes as e
from propto.notes.syntax import Node
from propto.reading.chains import Chain
from propto.reading.context import Mode
from propto.reading.likelihoods import LIKELIHOODS
from propto.reading.scopes import Scope
from propto.reading.terms import is_density, subject_of, without_log

_LOOK_BACK = 8


@dataclass(eq=False)
class Run:
    """Sides joined by =, ∝ or ~, in one scope."""

    scope: Scope
    chain: Chain
    head: Node
    lines: list[Line]
    seed: int
    about_law: bool = False
    mended: dict[Line, Line] = field(default_factory=dict)
    """Repaired lines, which stand in for the originals."""

    def __post_init__(self) -> None:
        self.earlier = self._thread()
        self.forms = Forms(self.scope, self.chain, self.head, [*self.lines, *self.earlier])
        self.comparer = Comparer(self.forms, self.seed)
        self.mender = Mender(self.comparer)

    def _thread(self) -> list[Line]:
        """The last formula of each of the latest chains with the same head, and of the first."""
        if self.about_law or self.lines[0].number or self.head.kind == "number":
            return []
        chains = [x for x in self.scope.thread(self.head) if x.position < self.chain.position]
        found = []
        for chain in dict.fromkeys([*chains[:-3:-1], *chains[:1]]):
            count = next(
                (k for k, x in enumerate(chain.relations) if x not in ("=", ":=", "\\propto")),
                len(chain.relations),
            )
            found += [x for x in lines_of(chain, 0, count + 1, self.head)[1:] if x.trees][-1:]
        return found

    @cached_property
    def anchor(self) -> Line | None:
        """The head, unless it is only the name of what follows."""
        head = self.lines[0]
        fresh = self.forms.defines and self.head.kind != "apply"
        return head if head.trees and not fresh else None

    def relations(self, line: Line, other: Line) -> list[Relation]:
        """How the two must be related; any further ones are what a lax author might mean."""
        if self.about_law:
            if not other.is_head:
                return [Relation(view="parameters")]
            if not self._is_variable:
                return [Relation(view="smoothed")]
        start = other.number if other.chain is line.chain else 0
        between = "\\propto" in line.chain.relations[max(start, self.lines[0].number) : line.number]
        loose = self.about_law or between or (other.chain is not line.chain and other.loose)
        normalised = line.is_law and is_density(self.head) and (other.is_head or other.loose)
        constant = line.tree.has("constant") or other.tree.has("constant")
        logs = self.head != without_log(self.head) or LIKELIHOODS.get(self.head.value, False)
        if not (loose or normalised or constant):
            return [Relation()]
        added = any(
            x.kind == "add" and any(y.kind == "constant" for y in x.children)
            for x in (line.tree, other.tree)
        )
        options = self.forms.variables(Mode()) or self._guessed_variables(line, other)
        found = [Relation(varying, logs or added) for varying in options]
        return found + [Relation(x.varying) for x in found[:1] if logs and not constant]

    @cached_property
    def _is_variable(self) -> bool:
        subjects = [subject_of(x) for x in self.head[0].children]
        return all(x and x.symbol.value in self.scope.declarations for x in subjects)

    def _guessed_variables(self, line: Line, other: Line) -> list[tuple[e.Expr, ...]]:
        forms = [next(iter(self.forms.of(x, Mode())), e.ONE) for x in (line, other)]
        shared: list[e.Symbol] = sorted(
            forms[0].free_symbols & forms[1].free_symbols,
            key=lambda x: (not x.name.startswith("\\"), x.name),
        )
        shared = [x for x in shared if x.domain not in (e.Domain.SIZE, e.Domain.INDEX)]
        return [(x,) for x in shared[:6]]

    @property
    def knows_variables(self) -> bool:
        return any(x.kind == "apply" for x in self.head.walk())

    def agree(self, line: Line, other: Line) -> Agreement:
        relations = self.relations(line, other)
        if not relations:
            return Agreement(reason="it is not clear what ∝ varies")
        return self.comparer.agree(line, other, relations[0])

    def settle_reading(self, line: Line, other: Line, agreement: Agreement) -> None:
        """Keep only the readings that agree, so that the next line cannot lean on another."""
        pair = agreement.holds
        if pair and len(line.trees) > 1:
            forms = self.forms.of(line, pair.mode, pair.relation.view)
            kept = [
                tree for form, tree in forms.items() if replace(pair, left=form).compare().holds
            ]
            if kept and len(kept) < len(line.trees):
                self.lines = [replace(x, trees=tuple(kept)) if x is line else x for x in self.lines]

    def place(self, line: Line) -> int:
        return line.number - self.lines[0].number

    def before(self, line: Line) -> list[Line]:
        return self.lines[max(self.place(line) - _LOOK_BACK, 1) : self.place(line)]

    def references(self, line: Line) -> list[Line]:
        """The line before first, then the head, then other formulas for the head."""
        before = [
            x for x in self.before(line) if x.trees and self.forms.of(x, Mode("opaque"), self.view)
        ]
        found = [*before[-1:], *filter(None, [self.anchor]), *before[-2::-1][:2], *self.earlier]
        return list(dict.fromkeys(found))

    @property
    def view(self) -> str:
        return "parameters" if self.about_law and not self._is_variable else "value"

    def agreeing(self) -> int:
        """How many lines agree with the head or the line before: the score of a scope."""
        lines = [x for x in self.lines[1:] if x.trees]
        return sum(
            any(self.agree(line, other) for other in self.references(line)[:2]) for line in lines
        )

    @cached_property
    def uses_model(self) -> bool:
        return self.about_law or any(
            x.trees and x.tree.has("apply", "moment", "law") for x in self.lines
        )

    def disputed(self) -> bool:
        valued = [x for x in self.lines[1:] if x.trees and self.forms.of(x, Mode(), self.view)]
        return self.uses_model and self.agreeing() < len(valued)
