"""A run of sides joined by =, ∝ or ~, and what each of its lines is compared with."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile

from propto.check.agreement import Agreement, Comparer
from propto.check.doubts import is_anchored
from propto.check.lines import Forms, Line, in_logs, lines_of
from propto.check.pairs import Relation
from propto.check.repair import Mender
from propto.check.shared import Shared
from propto.expr import nodes as e
from propto.notes.syntax import Node
from propto.reading.chains import Chain
from propto.reading.context import Mode
from propto.reading.declarations import density_of, kernel_before
from propto.reading.scopes import Scope
from propto.reading.terms import is_density, key_of, subject_of, topic_of
from propto.verify.limits import TooCostly

_LOOK_BACK = 8
_SCORED = 20
_MOST_EARLIER_MODELS = 2
_PROOF = re.compile(r"\bproof\b", re.I)


@dataclass(eq=False)
class Run:
    """Sides joined by =, ∝ or ~, in one scope."""

    scope: Scope
    chain: Chain
    head: Node
    lines: list[Line]
    shared: Shared
    about_law: bool = False
    mended: dict[Line, Line] = field(default_factory=dict)
    """Repaired lines, which stand in for the originals."""

    def __post_init__(self) -> None:
        self.earlier = self._thread()
        lines = [*self.lines, *self.earlier]
        self.forms = Forms(self.scope, self.chain, self.head, lines, self.shared)
        self.comparer = Comparer(self.forms)
        self.mender = Mender(self.comparer)

    def under(self, scope: Scope) -> Run:
        return Run(scope, self.chain, self.head, self.lines, self.shared, self.about_law)

    @cached_property
    def under_earlier_models(self) -> list[Run]:
        """For as long as it is at odds with each: notes return to one without a word."""
        found: list[Run] = []
        last = self
        while len(found) < _MOST_EARLIER_MODELS and last.disputed():
            earlier = last.scope.earlier
            if not earlier or last.borne_out() or last.is_too_costly() or not earlier.declarations:
                break
            last = self.under(earlier)
            found.append(last)
        return found

    def _thread(self) -> list[Line]:
        """The last formula of each of the latest chains with the same head, and of the first."""
        if self.about_law:
            return self._kernel() or self._earlier_laws()
        if self.lines[0].number or self.head.kind == "number":
            return []
        chains = [x for x in self.scope.thread(self.head) if x.position < self.chain.position]
        chosen = dict.fromkeys([*chains[:-3:-1], *chains[:1]])
        return [line for chain in chosen for line in self._last_line(chain)] or self._defined()

    def _defined(self) -> list[Line]:
        """The formulas for the head under an earlier model, or that one for its inverse gives."""
        return [
            Line(side or x.chain.sides[-1], (body,), x.chain, len(x.chain.sides) - 1)
            for x in self.scope.definitions.get(key_of(self.head), [])[:1]
            if x.chain.position < self.chain.position and not x.optional and not x.squared
            if x.head == self.head or self.head.value != "q"  # q(μ) and q(τ) are two densities
            for side, body in [*zip(x.sides, x.bodies, strict=True)][:3]
        ]

    def _last_line(self, chain: Chain) -> list[Line]:
        joined = len([*takewhile(("=", ":=", "\\propto").__contains__, chain.relations)])
        return [x for x in lines_of(chain, 0, joined + 1, self.head)[1:] if x.trees][-1:]

    def _kernel(self) -> list[Line]:
        """The formula just derived for the density whose law this names."""
        chain = kernel_before(self.scope.reading.chains, self.chain, self.head[0], self.head[1])
        return [x for x in self._last_line(chain) if not x.tree.has("apply")] if chain else []

    def _earlier_laws(self) -> list[Line]:
        """The law that a theorem announced for the same thing."""
        chains = self.scope.reading.chains
        for chain in chains[max(self.chain.position - 60, 0) : self.chain.position]:
            if chain.relations == ["\\sim"] and density_of(chain, 1) == self.head:
                line = lines_of(chain, 0, 2, self.head)[1]
                claimed = chain not in self.scope.reading.ledger.given
                if line.is_law and claimed and self._is_proof_of(line):
                    return [line]
        return []

    def _is_proof_of(self, stated: Line) -> bool:
        between = self.scope.reading.notes.prose[stated.chain.offset : self.chain.offset]
        return stated.chain.section == self.chain.section and len(_PROOF.findall(between)) == 1

    @property
    def topic(self) -> Node:
        return topic_of(self.head)

    @property
    def announced(self) -> Line | None:
        """The first formula for the head, if it stands alone."""
        return next((x for x in self.earlier[-1:] if len(x.chain.sides) == 2), None)

    def concludes(self, stated: Line) -> bool:
        """Whether this is the last word on the head in the proof of that statement."""
        later = (x for x in self.scope.reading.threads.get(self.topic, ()) if x is not self.chain)
        own = (x for x in later if x.section == self.chain.section)
        last = self.about_law or all(x.position < self.chain.position for x in own)
        return last and self.chain.display and self._is_proof_of(stated)

    def names_kernel(self, line: Line, other: Line) -> bool:
        return self.about_law and other in self.earlier and other.side.relation != "\\sim"

    def continues(self, line: Line, other: Line) -> bool:
        """Whether the line claims to follow from the other, rather than only sharing its head."""
        return other.chain is line.chain or self.names_kernel(line, other)

    @property
    def in_logs(self) -> bool:
        return in_logs(self.head)

    @cached_property
    def anchor(self) -> Line | None:
        """The head, unless it is only the name of what follows."""
        head = self.lines[0]
        fresh = self.forms.defines and self.head.kind != "apply"
        return head if head.trees and not fresh else None

    def relations(self, line: Line, other: Line) -> list[Relation]:
        """How the two must be related; any further ones are what a lax author might mean."""
        if self.about_law:
            if not other.is_head and not self.names_kernel(line, other):
                return [Relation(view="parameters")]
            if not self._is_variable:
                return [Relation(view="smoothed")]
        start = other.number if other.chain is line.chain else 0
        between = "\\propto" in line.chain.relations[max(start, self.lines[0].number) : line.number]
        loose = self.about_law or between or (other.chain is not line.chain and other.loose)
        normalised = line.is_law and is_density(self.head) and (other.is_head or other.loose)
        constant = line.tree.has("constant") or other.tree.has("constant")
        logs = self.in_logs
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
        derived = any(x.side.relation != "\\sim" for x in self.earlier)
        return all(x and (derived or x.symbol.value in self.scope.declarations) for x in subjects)

    def _guessed_variables(self, line: Line, other: Line) -> list[tuple[e.Expr, ...]]:
        forms = [next(iter(self.forms.of(x, Mode())), e.ONE) for x in (line, other)]
        shared: list[e.Symbol] = sorted(
            forms[0].free_symbols & forms[1].free_symbols,
            key=lambda x: (not x.name.startswith("\\"), x.name),
        )
        shared = [x for x in shared if x.domain not in (e.Domain.SIZE, e.Domain.INDEX)]
        return [(x,) for x in shared[:6]]

    @property
    def knows_subject(self) -> bool:
        """Whether the head is about the variable itself, and not about N − c."""
        return not self.about_law or density_of(self.chain, self.lines[1].number) == self.head

    @property
    def knows_variables(self) -> bool:
        return any(x.kind == "apply" for x in self.head.walk())

    def agree(self, line: Line, other: Line) -> Agreement:
        relations = self.relations(line, other)
        if not relations:
            return Agreement(reason="it is not clear what ∝ varies")
        return self.comparer.agree(line, other, relations[0])

    def settle_reading(self, line: Line, agreement: Agreement) -> None:
        """Keep only the readings that agree, so that the next line cannot lean on another."""
        pair = agreement.holds
        if pair and len(line.trees) > 1:
            forms = self.forms.of(line, pair.mode, pair.relation.view)
            kept = [tree for form, tree in forms.items() if pair.accepts(form)]
            if kept and len(kept) < len(line.trees):
                self.lines = [replace(x, trees=tuple(kept)) if x is line else x for x in self.lines]

    def place(self, line: Line) -> int:
        return line.number - self.lines[0].number

    def before(self, line: Line) -> list[Line]:
        return self.lines[max(self.place(line) - _LOOK_BACK, 1) : self.place(line)]

    def after(self, line: Line) -> list[Line]:
        return self.lines[self.place(line) + 1 :][:1]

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
        lines = [x for x in self.lines[1:_SCORED] if x.trees]
        return sum(
            any(self.agree(line, other) for other in self.references(line)[:2]) for line in lines
        )

    def borne_out(self) -> int:
        """How many lines agree by way of the model."""
        lines = [x for x in self.lines[1:_SCORED] if x.trees]
        pairs = ([self.agree(x, y).holds for y in self.references(x)[:2]] for x in lines)
        return sum(any(x and is_anchored(self.forms, x) for x in found) for found in pairs)

    def is_too_costly(self) -> bool:
        found = [
            self.agree(x, y) for x in self.lines[1:2] if x.trees for y in self.references(x)[:1]
        ]
        return any(x.reason == str(TooCostly()) and not x.differs for x in found)

    @cached_property
    def uses_model(self) -> bool:
        return self.about_law or any(
            x.trees and x.tree.has("apply", "moment", "law") for x in self.lines
        )

    def disputed(self) -> bool:
        declares = self.chain in self.scope.reading.ledger.given and len(self.chain.sides) == 2
        if declares or not self.uses_model:
            return False
        valued = [
            x for x in self.lines[1:_SCORED] if x.trees and self.forms.of(x, Mode(), self.view)
        ]
        return self.agreeing() < len(valued)
