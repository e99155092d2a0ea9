"""A scope is a run of chains under one model, with what it inherits from earlier ones."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING

from propto.expr.nodes import Expr
from propto.notes.syntax import NONE, Node
from propto.reading.chains import Chain
from propto.reading.context import Origin
from propto.reading.conventions import Conventions, Form
from propto.reading.declarations import (
    LAWS_REACH,
    NEARBY,
    Declaration,
    law_subject,
    placed,
)
from propto.reading.definitions import Definition
from propto.reading.document import Reading
from propto.reading.facts import Fact
from propto.reading.inheritance import MOST_CHAINS, PROSE_REACH, Inheritance
from propto.reading.kinds import has_matrices, solve_kinds
from propto.reading.roles import described_form
from propto.reading.sizes import Sizes, solve_sizes
from propto.reading.symbols import Symbols, solve_symbols
from propto.reading.terms import (
    Key,
    key_of,
    keys_in,
    names_in,
    symbols_in,
    topic_of,
)

if TYPE_CHECKING:
    from propto.reading.variables import ScopeModel


@dataclass(eq=False)
class Scope:
    reading: Reading
    chains: list[Chain]
    epoch: int
    hypotheses: tuple[Declaration, ...] = ()
    chosen: Mapping[str, Form] = field(default_factory=dict)
    model: ScopeModel | None = None
    """The declarations once lowered."""
    origins: dict[Expr, Origin] = field(default_factory=dict)

    @cached_property
    def inherited(self) -> Inheritance:
        return Inheritance(self.reading, self.chains, self.epoch, self.hypotheses)

    @property
    def declarations(self) -> dict[str, Declaration]:
        return self.inherited.declarations

    @property
    def definitions(self) -> dict[Key, list[Definition]]:
        return self.inherited.definitions

    @property
    def settings(self) -> dict[Key, list[Definition]]:
        return self.inherited.settings

    def with_form(self, spelling: str, form: Form) -> Scope:
        other = replace(self, chosen={**self.chosen, spelling: form}, model=None)
        law = Node("law", spelling, (NONE,) * (2 + len(form.slots)))
        same_symbols = form.slots == self.conventions.candidates(law)[0].slots
        kept = ["inherited", "formulas", "facts", "_sizes", *["symbols"] * same_symbols]
        vars(other).update({name: getattr(self, name) for name in kept})
        return other

    @cached_property
    def earlier(self) -> Scope | None:
        """The same chains under the model before, to which notes often return without a word."""
        return (
            Scope(self.reading, self.chains, self.epoch - 1, (), self.chosen)
            if self.epoch
            else None
        )

    @cached_property
    def conventions(self) -> Conventions:
        start, end = self.inherited.offsets
        remarks = " ".join(
            f"{x.chain.sides[x.side].latex.lower()} written {x.chain.remark}."
            for x in self.declarations.values()
            if x.chain.remark
        )
        prose = self.reading.notes.prose[max(start - PROSE_REACH, 0) : end]
        prose = self.reading.preface[start:] + prose
        return Conventions(
            " ".join(re.sub(r"\n\s*([-*] |\n)", " • ", prose).lower().split()) + ". " + remarks,
            self.chosen,
            {
                x.body: form
                for x in self.declarations.values()
                if x.is_law and (form := described_form(x.body, x.chain, x.side))
            },
        )

    @cached_property
    def model_name(self) -> frozenset[Node]:
        """The same for all scopes under one model."""
        return frozenset((x.origin or x).body for x in self.declarations.values())

    def speaks_of(self, pattern: str) -> bool:
        return re.search(pattern, self.conventions.prose) is not None

    @cached_property
    def constants(self) -> set[str]:
        """The names in the laws that have no law themselves."""
        return names_in(*(x.body for x in self.declarations.values())) - set(self.declarations)

    @cached_property
    def modelled(self) -> set[Key]:
        """The symbols in the laws."""
        return {key_of(y) for x in self.declarations.values() for y in symbols_in(x.body)}

    def thread(self, head: Node) -> list[Chain]:
        """The chains near here, under this model, that open with the same term."""
        first, last = self.chains[0], self.chains[-1]
        chains, epoch = self.reading.threads.get(topic_of(head), []), self.reading.ledger.epoch
        start = bisect_left(chains, first.position - 6 * NEARBY, key=lambda x: x.position)
        end = bisect_right(chains, last.position, key=lambda x: x.position)
        return [x for x in chains[start:end] if epoch(x.position) == epoch(first.position)]

    @cached_property
    def formulas(self) -> list[Node]:
        """Everything that bears on shapes and domains, the model first."""
        definitions = [x for known in self.definitions.values() for x in known]
        found = [x.body for x in self.declarations.values()]
        links: list[Node] = []
        for chain in self.chains:
            for number, side in enumerate(chain.sides):
                if side.relation == "\\sim" and side.tree.kind == "law":
                    found.append(placed(side.tree, law_subject(chain, number)[0]))
                    continue
                found.append(side.tree)
                if (
                    side.relation in ("=", ":=", "=:", "\\propto", "\\approx")
                    and side.tree.kind != "law"
                ):
                    links.append(Node("same", "", (chain.sides[number - 1].tree, side.tree)))
        links += [Node("same", "", (x.head, x.bodies[0])) for x in definitions if not x.optional]
        links += [
            Node("same", "", (x.head, x.bodies[0]))
            for x in definitions
            if x.optional and x.key in self.inherited.used
        ]
        return list(dict.fromkeys([*filter(None, found), *(x for x in links if all(x.children))]))

    @cached_property
    def facts(self) -> list[Fact]:
        start, end = self.inherited.offsets
        wanted = names_in(*self.formulas)
        near = [
            x
            for x in self.inherited.facts_between(start - PROSE_REACH, end)
            if x.symbol.value in wanted
        ]
        fresh = self.reading.notes.sections[self.inherited.fresh_start]
        near = [x for x in near if x.offset >= fresh or x.lasts]
        near.sort(key=lambda x: (x.offset < start, abs(x.offset - self.chains[0].offset)))
        inherited = names_in(*(x.body for x in self.declarations.values()))
        indexed = {key for x in self.formulas for key in keys_in(x)}
        return [
            x._replace(symbol=x.symbol.holding(Node("symbol", "i")))
            if key_of(x.symbol) not in indexed and (x.symbol.value, 1) in indexed and x.domain
            else x
            for x in near
            if x.offset >= start
            or x.symbol.value in inherited
            or start - x.offset < PROSE_REACH // 8
        ]

    @cached_property
    def _sizes(self) -> Sizes:
        first, last = self.chains[0].position, self.chains[-1].position + NEARBY
        stated = [x for x in self.reading.ranges if last - LAWS_REACH < x[0] <= last]
        stated.sort(key=lambda x: (x[0] >= first, x[0] if x[0] < first else -x[0]))
        ranges = {letter: size for _, letter, size in stated}
        formulas, facts = self.formulas, self.facts
        shaped = any(map(has_matrices, formulas)) or any(
            x.kinds == "M" or (x.rows and x.kinds == "C") for x in facts
        )
        kinds = solve_kinds(formulas, facts) if shaped else {}
        taken = {*self.declarations, *(key[0] for key in self.definitions)}
        return solve_sizes(formulas, facts, kinds, ranges, taken)

    @cached_property
    def symbols(self) -> Symbols:
        table = solve_symbols(
            self.formulas, self.facts, self.conventions, self.declarations, self._sizes
        )
        table.adopt(self.reading.known, self.reading.read_text)
        return table


def scopes_of(reading: Reading) -> Iterator[Scope]:
    def place(chain: Chain) -> tuple[int, int]:
        return reading.ledger.epoch(chain.position), chain.section

    sections = [(epoch, list(group)) for (epoch, _), group in groupby(reading.chains, place)]
    parts = (
        (x, y[k : k + MOST_CHAINS]) for x, y in sections for k in range(0, len(y), MOST_CHAINS)
    )
    for epoch, chains in parts:
        shared = [x for x in chains if x.formula not in reading.ledger.local]
        if shared:
            yield Scope(reading, shared, epoch)
        for formula, local in groupby(chains, lambda chain: chain.formula):
            if formula in reading.ledger.local:
                yield Scope(reading, list(local), epoch, tuple(reading.ledger.local[formula]))
