"""A scope is a run of chains under one model, with what it inherits from earlier ones."""

from __future__ import annotations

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
    NEARBY,
    Declaration,
    for_members,
    law_subject,
    placed,
)
from propto.reading.definitions import Definition, solved_for
from propto.reading.document import Reading
from propto.reading.facts import Fact
from propto.reading.kinds import has_matrices, solve_kinds
from propto.reading.sizes import Sizes, solve_sizes
from propto.reading.symbols import Symbols, solve_symbols
from propto.reading.terms import (
    Key,
    is_density,
    is_observable,
    key_of,
    keys_in,
    names_in,
    stem,
    topic_of,
)

if TYPE_CHECKING:
    from propto.reading.variables import ScopeModel

MOST_CHAINS = 150
"""In one scope, and how far back it inherits: this keeps the cost linear in a long book."""
_SAMPLE = re.compile(r"i\.?i\.?d|independent|sample|observations", re.I)
_MEMORY = 40_000
"""How many characters back the prose still counts."""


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

    def with_form(self, spelling: str, form: Form) -> Scope:
        other = replace(self, chosen={**self.chosen, spelling: form}, model=None)
        law = Node("law", spelling, (NONE,) * (2 + len(form.slots)))
        same_symbols = form.slots == self.conventions.candidates(law)[0].slots
        kept = ["_inherited", "_sorted", "formulas", "facts", "_sizes", *["symbols"] * same_symbols]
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
        start, end = self._offsets
        remarks = " ".join(
            f"{x.chain.sides[x.side].latex.lower()} written {x.chain.remark}."
            for x in self.declarations.values()
            if x.chain.remark
        )
        prose = self.reading.notes.prose[max(start - _MEMORY, 0) : end]
        return Conventions(
            " ".join(re.sub(r"\n\s*([-*] |\n)", " • ", prose).lower().split()) + ". " + remarks,
            self.chosen,
        )

    @cached_property
    def model_name(self) -> frozenset[Declaration]:
        """The same for all scopes under one model."""
        return frozenset(x.origin or x for x in self.declarations.values())

    def speaks_of(self, pattern: str) -> bool:
        return re.search(pattern, self.conventions.prose) is not None

    @cached_property
    def constants(self) -> set[str]:
        """The names in the laws that have no law themselves."""
        return names_in(*(x.body for x in self.declarations.values())) - set(self.declarations)

    def thread(self, head: Node) -> list[Chain]:
        """The chains near here, under this model, that open with the same term."""
        first, last = self.chains[0], self.chains[-1]
        chains, epoch = self.reading.threads.get(topic_of(head), []), self.reading.ledger.epoch
        start = bisect_left(chains, first.position - 6 * NEARBY, key=lambda x: x.position)
        end = bisect_right(chains, last.position, key=lambda x: x.position)
        return [x for x in chains[start:end] if epoch(x.position) == epoch(first.position)]

    @cached_property
    def _offsets(self) -> tuple[int, int]:
        sections = [*self.reading.notes.sections, len(self.reading.notes.prose)]
        section = self.chains[0].section
        start = max(sections[section], self.chains[0].offset - _MEMORY)
        return start, min(sections[section + 1], self.chains[-1].offset + _MEMORY)

    @cached_property
    def _fresh_start(self) -> int:
        """The section that last states the data's law. Letters may mean other things before it."""
        stated = self.reading.ledger.likelihoods
        place = bisect_right(stated, self.chains[0].section, key=lambda chain: chain.section)
        return stated[place - 1].section if place > 1 else 0

    def _visible(self, definition: Definition) -> bool:
        first, last, at = self.chains[0], self.chains[-1], definition.chain
        if at.position > last.position:
            near = at.position - last.position <= NEARBY
            return near or (
                at.section == last.section and at.position - last.position < MOST_CHAINS
            )
        if definition.setting or definition.optional:
            return at.section == first.section
        return first.position - at.position < MOST_CHAINS

    @cached_property
    def _inherited(self) -> tuple[dict[str, Declaration], dict[Key, list[Definition]]]:
        """The declarations and definitions that the chains mention, and those that they do."""
        ledger = self.reading.ledger
        end = [*ledger.starts, len(self.reading.chains)][self.epoch + 1]
        end = min(end, self.chains[-1].position + NEARBY)
        positions = [x.chain.position for x in ledger.declarations]
        window = ledger.declarations[
            bisect_left(positions, end - 4 * MOST_CHAINS) : bisect_left(positions, end)
        ]
        latest = {name: x for x in (*window, *self.hypotheses) for name in x.names}
        latest = self._without_stale(latest)
        own = {
            name: x for name, x in latest.items() if x.chain.position >= ledger.starts[self.epoch]
        }
        for name in names_in(*(x.body for x in own.values())) - own.keys():
            parents = names_in(*(x.body for y, x in latest.items() if y not in own and y != name))
            if name in latest and is_observable(name) and name not in parents and name in "xXtT":
                del latest[name]  # the data of an earlier model, whose letter is now a covariate
        queue = [*sorted(names_in(*(side.tree for x in self.chains for side in x.sides))), *own]
        queue += [y for x in self.chains for y in self._subscripts(x)]
        seen, declarations = set(queue), {}
        definitions: dict[Key, list[Definition]] = {}
        for name in queue:
            more = set()
            if name in latest:
                declarations[name] = latest[name]
                more |= names_in(latest[name].body)
            else:
                more |= {stem(name), name.swapcase()} & set(latest)
            more |= {name + "(", name.replace("'", "")} & ledger.definitions.keys()
            known = ledger.definitions.get(name, [])
            near = bisect_right(
                known, self.chains[-1].position + MOST_CHAINS, key=lambda x: x.chain.position
            )
            for definition in filter(self._visible, known[max(near - 40, 0) : near]):
                definitions.setdefault(definition.key, []).append(definition)
                more |= {key[0] for key in definition.uses}
            queue += sorted(more - seen)
            seen |= more
        order = sorted(declarations, key=lambda name: declarations[name].chain.position)
        lifted = (self._for_a_sample(declarations[name]) for name in order)
        named = zip(order, lifted, strict=True)
        return {x.names[0] if x.origin else name: x for name, x in named}, definitions

    def _without_stale(self, latest: dict[str, Declaration]) -> dict[str, Declaration]:
        """Of the laws from before the fresh start, only the priors that later ones need."""
        section, repeated = self.chains[0].section, self.reading.ledger.repeated
        stated = {
            name: max([x.chain.section, *(y for y in repeated.get(x, ()) if y <= section)])
            for name, x in latest.items()
        }
        sections, end = self.reading.notes.sections, self._offsets[1]
        sized = {
            name: x.offset
            for x in self._facts_between(end - _MEMORY, end)
            for name in names_in(x.rows, x.cols)
        }  # a letter that has since become a size is no longer the variable
        usable = {
            x for x in latest if stated[x] >= section or sized.get(x, 0) <= sections[stated[x] + 1]
        }
        kept = [name for name in latest if name in usable and stated[name] >= self._fresh_start]
        for name in kept:
            kept += sorted(names_in(latest[name].body) & usable - {*kept})
        return {name: x for name, x in latest.items() if name in kept}

    def _facts_between(self, start: int, end: int) -> list[Fact]:
        facts = self.reading.facts
        first, last = (bisect_left(facts, x, key=lambda fact: fact.offset) for x in (start, end))
        return facts[first:last]

    def _for_a_sample(self, declaration: Declaration) -> Declaration:
        """The law of one x is that of each x_i, where the notes go on to a sample."""
        subject = declaration.subjects[0]
        name, body = subject.symbol.value, declaration.body
        used = {
            x
            for chain in self.chains
            for side in chain.sides
            for x, n in keys_in(side.tree)
            if n == 1
        }
        letter = next((x for x in (name, name.swapcase()) if x in used), None)
        if not letter or len(name) > 1 or len(declaration.subjects) > 1 or subject.key[1]:
            return declaration
        near = declaration.chain.before + declaration.chain.after + self.chains[0].before
        if has_matrices(body) or "n" in names_in(body) or not _SAMPLE.search(near):
            return declaration
        taken = self.reading.ledger.definitions.keys() | {
            y
            for x in self.reading.ledger.declarations
            if x is not declaration
            for y in x.names
            if y != name
        }
        return declaration if {name, letter} & taken else for_members(declaration, letter)

    @staticmethod
    def _subscripts(chain: Chain) -> list[str]:
        return [
            x.value.partition("_{")[2][:-1]
            for side in chain.sides
            for x in side.tree.walk()
            if is_density(x)
        ]

    @property
    def declarations(self) -> dict[str, Declaration]:
        return self._inherited[0]

    @cached_property
    def _sorted(self) -> tuple[dict[Key, list[Definition]], dict[Key, list[Definition]]]:
        definitions: dict[Key, list[Definition]] = {}
        settings: dict[Key, list[Definition]] = {}
        found = [x for known in self._inherited[1].values() for x in known]
        for definition in sorted(found, key=lambda x: (x.optional, x.chain.position)):
            accepted = self._accepted(definition, definitions)
            if accepted:
                definitions.setdefault(accepted.key, []).append(accepted)
            elif definition.chain.section < self._fresh_start or definition.optional:
                continue
            elif definition.head.kind == "symbol":
                settings.setdefault(definition.key, []).append(definition)
        return definitions, settings

    @property
    def definitions(self) -> dict[Key, list[Definition]]:
        return self._sorted[0]

    @property
    def settings(self) -> dict[Key, list[Definition]]:
        return self._sorted[1]

    def _accepted(self, new: Definition, known: dict[Key, list[Definition]]) -> Definition | None:
        """The definition as it is used: turned round if its head is random; None if circular."""
        if new.setting or (new.optional and new.key in known) or new.key in self._variables:
            return None
        name = new.key[0]
        declared = names_in(*(x.body for x in self.declarations.values()))
        laws = (x for x in self.declarations.values() if name in names_in(x.body))
        restated = any(x.chain.section >= self._fresh_start for x in laws)
        if restated and new.chain.section < self._fresh_start and not name.startswith("\\hat"):
            return None
        if name in self.declarations:
            others = [
                key for key in new.uses if key[0] not in self.declarations and key not in known
            ]
            others = others if len(others) == 1 else [x for x in others if x[0] not in declared]
            return (
                solved_for(new, others[0])
                if len(others) == 1 and new.head.kind == "symbol"
                else None
            )
        if name not in declared and new.key not in self._used and new.head.kind == "symbol":
            beside = [x for x in self.declarations.values() if x.chain.formula == new.chain.formula]
            meant = [x for y in beside for x in names_in(y.body) if stem(x) == name != x]
            if len(meant) == 1:  # Σ = σ²I beside a law that has Σ_β
                return replace(new, head=new.head.become("symbol", meant[0]))
        reached = self._reached(new.uses, known)
        if new.key in reached:
            return None
        users = [x for x in self.declarations.values() if name in names_in(x.body)]
        if users and new.chain.position > max(x.chain.position for x in users) + NEARBY // 2:
            random = {key[0] for key in reached} & set(self.declarations)
            if not random or len(new.uses) > 1:
                return None
        below = {name for x in users for name in x.names}
        for _ in self.declarations:
            below |= {name for name, x in self.declarations.items() if names_in(x.body) & below}
        return None if below & {key[0] for key in reached} else new

    @cached_property
    def _variables(self) -> set[Key]:
        """Arguments of functions and variables of integration: x = … only solves for them."""
        nodes = [y for x in self.chains for side in x.sides for y in side.tree.walk()]
        entries = [x[0] for x in nodes if x.kind == "integral"]
        entries += [
            x.head[0][0]
            for x in self.chains
            if x.head.kind == "apply" and len(x.head[0].children) == 1
        ]
        found = {key_of(x) for x in entries if x.kind == "symbol" and len(x.value) == 1}
        return {key for key in found if key[0].islower() and key[0] not in self.declarations}

    @cached_property
    def _used(self) -> frozenset[Key]:
        sides = [side for x in self.chains for side in x.sides[x.head.kind == "symbol" :]]
        return frozenset().union(*(keys_in(side.tree) for side in sides))

    @staticmethod
    def _reached(keys: frozenset[Key], known: dict[Key, list[Definition]]) -> set[Key]:
        reached, queue = set(keys), list(keys)
        for key in queue:
            more = {used for x in known.get(key, ()) for used in x.uses} - reached
            reached |= more
            queue += more
        return reached

    def in_force(self, known: list[Definition], position: int) -> Definition:
        """The latest before this place, unless that is far and a "where" clause follows."""
        before = [x for x in known if x.chain.position <= position]
        after = next((x for x in known if x.chain.position > position), None)
        if not before:
            return known[0]
        if after and before[-1].chain.section < self._fresh_start <= after.chain.section:
            return after
        if after and after.chain.position - position <= 5:
            epoch = self.reading.ledger.epoch
            stale = epoch(before[-1].chain.position) != epoch(position)
            if stale or (
                position - before[-1].chain.position > NEARBY and self._explains(after, position)
            ):
                return after
        return before[-1]

    def _explains(self, definition: Definition, position: int) -> bool:
        between = self.reading.chains[position + 1].before[-60:].lower()
        same = definition.chain.formula == self.reading.chains[position].formula
        return same or "where" in between or "with" in between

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
            if x.optional and x.key in self._used
        ]
        return list(dict.fromkeys([*filter(None, found), *(x for x in links if all(x.children))]))

    @cached_property
    def facts(self) -> list[Fact]:
        start, end = self._offsets
        wanted = names_in(*self.formulas)
        near = [x for x in self._facts_between(start - _MEMORY, end) if x.symbol.value in wanted]
        fresh = self.reading.notes.sections[self._fresh_start]
        near = [x for x in near if x.offset >= fresh or x.symbol.value == "X"]
        near.sort(key=lambda x: (x.offset < start, abs(x.offset - self.chains[0].offset)))
        inherited = names_in(*(x.body for x in self.declarations.values()))
        indexed = {key for x in self.formulas for key in keys_in(x)}
        return [
            x._replace(symbol=x.symbol.holding(Node("symbol", "i")))
            if key_of(x.symbol) not in indexed and (x.symbol.value, 1) in indexed and x.domain
            else x
            for x in near
            if x.offset >= start or x.symbol.value in inherited or start - x.offset < _MEMORY // 8
        ]

    @cached_property
    def _sizes(self) -> Sizes:
        first, last = self.chains[0].position, self.chains[-1].position + NEARBY
        stated = [x for x in self.reading.ranges if last - 4 * MOST_CHAINS < x[0] <= last]
        stated.sort(key=lambda x: (x[0] >= first, x[0] if x[0] < first else -x[0]))
        ranges = {letter: size for _, letter, size in stated}
        formulas, facts = self.formulas, self.facts
        shaped = any(map(has_matrices, formulas)) or any(
            x.rows and x.kinds != "S" and x.kinds for x in facts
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
