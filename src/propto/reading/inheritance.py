"""Which of a document's laws and definitions are in force for a run of chains."""

import re
from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cached_property

from propto.reading.chains import Chain
from propto.reading.declarations import (
    LAWS_REACH,
    NEARBY,
    Declaration,
    for_members,
)
from propto.reading.definitions import Definition, solved_for
from propto.reading.document import Reading
from propto.reading.facts import Fact
from propto.reading.kinds import has_matrices
from propto.reading.terms import (
    Key,
    is_density,
    is_observable,
    key_of,
    keys_in,
    names_in,
    stem,
)

MOST_CHAINS = 150
"""In one scope, and how far back it inherits: this keeps the cost linear in a long book."""
_SAMPLE = re.compile(r"i\.?i\.?d|independent|sample|observations", re.I)
PROSE_REACH = 40_000
"""How many characters back the prose still counts."""


_MOST_DEFINITIONS = 40


def _covariates(latest: dict[str, Declaration], own: dict[str, Declaration]) -> set[str]:
    """The data of an earlier model, whose letters now stand in the law of other data."""
    used = names_in(*(x.body for name, x in own.items() if is_observable(name)))
    older = {name: x for name, x in latest.items() if name not in own}
    parents = {y for name, x in older.items() for y in names_in(x.body) - {name}}
    return set(filter(is_observable, used & older.keys() - parents))


@dataclass(eq=False)
class Inheritance:
    reading: Reading
    chains: list[Chain]
    epoch: int
    hypotheses: tuple[Declaration, ...]

    @cached_property
    def offsets(self) -> tuple[int, int]:
        sections = [*self.reading.notes.sections, len(self.reading.notes.prose)]
        section = self.chains[0].section
        start = max(sections[section], self.chains[0].offset - PROSE_REACH)
        return start, min(sections[section + 1], self.chains[-1].offset + PROSE_REACH)

    @cached_property
    def fresh_start(self) -> int:
        return self.reading.ledger.fresh_start(self.chains[0].section)

    def _visible(self, name: str) -> list[Definition]:
        """The definitions of a name that may bear on the chains."""
        first, last, ledger = self.chains[0], self.chains[-1], self.reading.ledger
        found = []
        for x in ledger.defined(name, 0, last.position + MOST_CHAINS)[-_MOST_DEFINITIONS:]:
            at = x.chain
            if at.position > last.position:
                found += [x] * (at.position - last.position <= NEARBY or at.section == last.section)
            elif x.setting or x.optional:
                found += [x] * (at.section == first.section)
            elif first.position - at.position < MOST_CHAINS:
                found.append(x)
        earlier = (x for x in found if x.chain.position < first.position)
        since = {x.key: ledger.epoch(x.chain.position) for x in earlier if not x.setting}
        # A letter that has been defined again under a later model has lost its earlier meaning.
        return [x for x in found if ledger.epoch(x.chain.position) >= since.get(x.key, 0)]

    @cached_property
    def _inherited(self) -> tuple[dict[str, Declaration], dict[Key, list[Definition]]]:
        """The declarations and definitions that the chains mention, and those that they do."""
        ledger, latest = self.reading.ledger, self._latest_laws()
        own = {x: y for x, y in latest.items() if y.chain.position >= ledger.starts[self.epoch]}
        for name in _covariates(latest, own):
            del latest[name]
        queue = [*sorted(names_in(*(side.tree for x in self.chains for side in x.sides))), *own]
        queue += [y for x in self.chains for y in self._subscripts(x)]
        seen, declarations = set(queue), {}
        definitions: dict[Key, list[Definition]] = {}
        for name in queue:
            more = {name + "(", name.replace("'", "")} & ledger.definitions.keys()
            if name in latest:
                declarations[name] = latest[name]
                more |= names_in(latest[name].body)
            else:
                more |= {stem(name), name.swapcase()} & set(latest)
            for definition in self._visible(name):
                definitions.setdefault(definition.key, []).append(definition)
                more |= {key[0] for key in definition.uses}
            queue += sorted(more - seen)
            seen |= more
        order = sorted(declarations, key=lambda name: declarations[name].chain.position)
        lifted = (self._for_a_sample(declarations[name]) for name in order)
        named = zip(order, lifted, strict=True)
        return {x.names[0] if x.origin else name: x for name, x in named}, definitions

    def _latest_laws(self) -> dict[str, Declaration]:
        """Of those from before the fresh start, only the priors that later ones need."""
        ledger, section = self.reading.ledger, self.chains[0].section
        end = self.chains[-1].position + NEARBY
        end = min([end, *ledger.starts[self.epoch + 1 : self.epoch + 2]])
        window = (*ledger.declared(end - LAWS_REACH, end), *self.hypotheses)
        latest = {name: x for x in window for name in x.names}
        stated = {name: x.chain.section for name, x in latest.items()}
        sections, end = self.reading.notes.sections, self.offsets[1]
        facts = self.facts_between(end - PROSE_REACH, end)
        # A letter that has since become a size is no longer the variable.
        sized = {name: x.offset for x in facts for name in names_in(x.rows, x.cols)}
        usable = {
            x for x in latest if stated[x] >= section or sized.get(x, 0) <= sections[stated[x] + 1]
        }
        kept = [name for name in latest if name in usable and stated[name] >= self.fresh_start]
        for name in kept:
            kept += sorted(names_in(latest[name].body) & usable - {*kept})
        return {name: x for name, x in latest.items() if name in kept}

    def facts_between(self, start: int, end: int) -> list[Fact]:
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
        nodes = (y for x in self.chains for side in x.sides for y in side.tree.walk())
        sizes = names_in(*(x[2] for x in nodes if x.kind == "sum")) | {"n"}
        is_a_total = sizes & names_in(body)  # as a binomial count is, of its trials
        if has_matrices(body) or is_a_total or not _SAMPLE.search(near):
            return declaration
        ledger = self.reading.ledger
        lawful = letter != name and letter in ledger.current
        taken = lawful or name in ledger.definitions or letter in ledger.definitions
        return declaration if taken else for_members(declaration, letter)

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
            elif definition.chain.section < self.fresh_start or definition.optional:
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
        users = [x for x in self.declarations.values() if name in names_in(x.body)]
        since = max((self.reading.ledger.fresh_start(x.chain.section) for x in users), default=0)
        if new.chain.section < since and not name.startswith("\\hat"):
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
        if name not in declared and new.key not in self.used and new.head.kind == "symbol":
            beside = [x for x in self.declarations.values() if x.chain.formula == new.chain.formula]
            meant = [x for y in beside for x in names_in(y.body) if stem(x) == name != x]
            if len(meant) == 1:  # Σ = σ²I beside a law that has Σ_β
                return replace(new, head=new.head.become("symbol", meant[0]))
        reached = self._reached(new.uses, known)
        if new.key in reached:
            return None
        if users and new.chain.position > max(x.chain.position for x in users) + NEARBY // 2:
            random = {key[0] for key in reached} & set(self.declarations)
            if not random or len(new.uses) > 1:
                return None
        below = {name for x in users for name in x.names}
        for _ in self.declarations:
            below |= {name for name, x in self.declarations.items() if names_in(x.body) & below}
        later = {key: x for key, x in self._inherited[1].items() if key[0] not in below}
        reached |= self._reached(new.uses, later) if users else set()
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
    def used(self) -> frozenset[Key]:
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
        if after and before[-1].chain.section < self.fresh_start <= after.chain.section:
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
