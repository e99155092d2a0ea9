"""The declarations of a document in order, and the places where its model changes.

An *epoch* begins where a symbol that has a law is given another. A *fresh start* is a section that
states the data's law again: from there on, letters may mean other things than before.
"""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable
from dataclasses import dataclass, field

from propto.notes.syntax import Node
from propto.reading.caveats import caveat
from propto.reading.chains import Chain, Side
from propto.reading.claims import DATA, is_claim, is_written_out, opens_model
from propto.reading.declarations import (
    LAWS_REACH,
    NEARBY,
    Declaration,
    is_derivation,
    statements_of,
)
from propto.reading.definitions import Definition, solved_for
from propto.reading.noise import error_term, is_centred
from propto.reading.terms import (
    Subject,
    is_observable,
    key_of,
    names_in,
)


def _position(item: Declaration | Definition) -> int:
    return item.chain.position


def _between[Placed: (Declaration, Definition)](
    items: list[Placed], start: int, end: int
) -> list[Placed]:
    first, last = (bisect_left(items, x, key=_position) for x in (start, end))
    return items[first:last]


@dataclass
class Ledger:
    chains: list[Chain]
    definitions: dict[str, list[Definition]]
    """By name. The equation of a regression with an error term is rewritten in place."""
    declarations: list[Declaration] = field(default_factory=list)
    local: dict[int, list[Declaration]] = field(default_factory=dict)
    """Hypotheses that hold within one formula, by formula."""
    rivals: list[Declaration] = field(default_factory=list)
    """Further labelled laws of one symbol, as in `P: X ~ …, Q: X ~ …`."""
    given: dict[Chain, int] = field(default_factory=dict)
    """The side of each chain that declares."""
    likelihoods: list[Chain] = field(default_factory=list)
    """Each statement of the data's law, even if it only repeats the last."""
    errors: dict[Side | None, str] = field(default_factory=dict)
    """The right side of each regression, with the name of its error term."""
    caveats: dict[Declaration, str] = field(default_factory=dict)
    """Why some laws are not what their marks say."""
    starts: list[int] = field(default_factory=lambda: [0])
    current: dict[str, Declaration] = field(default_factory=dict)
    """While the chains are being read, the latest law of each symbol."""
    opening: list[Declaration] = field(default_factory=list)
    """What has been stated, anew or again, since the last claim or derivation."""
    _block: int | None = None

    def epoch(self, position: int) -> int:
        return bisect_right(self.starts, position) - 1

    def fresh_start(self, section: int | None = None) -> int:
        """The latest one up to this section, or up to what has been read."""
        place = len(self.likelihoods)
        if section is not None:
            place = bisect_right(self.likelihoods, section, key=lambda chain: chain.section)
        return self.likelihoods[place - 1].section if place > 1 else 0

    def declared(self, start: int, end: int) -> list[Declaration]:
        return _between(self.declarations, start, end)

    def defined(self, name: str, start: int, end: int) -> list[Definition]:
        return _between(self.definitions.get(name, []), start, end)

    def read(self) -> Ledger:
        for chain in (x for x in self.chains if len(x.sides) > 1):
            found = list(statements_of(chain))
            if chain.role == "worded" and is_written_out(self, found):
                self.given[chain] = 1
                continue
            if found and not any(is_claim(self, x) for x in found):
                self.given[chain] = found[0].side
                for declaration in found:
                    self._declare(self._with_response(declaration))
            elif found or is_derivation(chain):
                self._block, self.opening = None, []
        return self

    def _declare(self, new: Declaration) -> None:
        chain = new.chain
        olds = [self.current[name] for name in new.names if name in self.current]
        if new.is_law and not chain.role and (new.names[0] in DATA or opens_model(self, new)):
            self.likelihoods.append(chain)
        self.opening.append(new)
        repeated = bool(olds) and all(old.body == new.body for old in olds)
        if olds and chain.role == "premise":
            if not repeated:
                self.local.setdefault(chain.formula, []).append(new)
            return
        if olds and chain.label and olds[0].chain.label:
            self.rivals += [new] * (not repeated)
            return
        block = self._block = chain.position if self._block is None else self._block
        sibling = next((x for x in olds if x.chain.position >= block), None)
        if problem := caveat(new, sibling, self.chains):
            self.caveats[new] = problem
        if not repeated and (olds or self._brings_new_data(new)):
            if any(old.chain.position >= block for old in olds):
                block = self._block = chain.position
            self.starts += [block] * (block > self.starts[-1])
        self.declarations.append(new)
        self.current.update(dict.fromkeys(new.names, new))

    def _brings_new_data(self, new: Declaration) -> bool:
        """Whether it is a second likelihood, after the work on a first one has begun."""
        name, block = new.names[0], self._block or 0
        if not is_observable(name):
            return False
        earlier = [x for x in self.current.values() if x.chain.position < block]
        used = set().union(*(names_in(x.body) for x in self.current.values()))
        return name not in used and bool(earlier)

    def regression(self, noise: Declaration) -> tuple[Definition, Node] | None:
        """The equation nearby that has an error term with this law, and that term."""
        if not is_centred(noise.body):
            return None
        start, end = noise.chain.position - NEARBY, noise.chain.position + NEARBY + 1
        equations = [x for name in self.definitions for x in self.defined(name, start, end)]
        for equation in sorted(equations, key=lambda x: abs(_position(x) - _position(noise))):
            term = error_term(equation, noise, self.chains[max(start, 0) : end])
            if term and solved_for(equation, key_of(term)):
                return equation, term
        return None

    def _with_response(self, noise: Declaration) -> Declaration:
        """From y = m + ε and a law for ε centred on zero, the law of y, and ε as y − m."""
        if not (found := self.regression(noise)):
            return noise
        (equation, term), law = found, noise.body
        name, body = equation.head.value, equation.bodies[-1]
        # The same equation further on belongs to a law that is stated there.
        end = _position(noise) + NEARBY
        self.definitions[name] = [
            x for x in self.definitions[name] if x.bodies[-1] != body or _position(x) > end
        ]
        if residual := solved_for(equation, key_of(term)):
            insort(self.definitions.setdefault(term.value, []), residual, key=_position)
        self.errors[equation.sides[-1]] = term.value
        rest = [x for x in body.children if x is not term]
        mean = rest[0] if len(rest) == 1 else body.holding(*rest)
        shifted = law.holding(equation.head, law[1], mean, *law.children[3:])
        return Declaration((Subject(equation.head),), shifted, noise.chain, noise.side)

    def expanded(self, names: Iterable[str], position: int, since: int = 0) -> set[str]:
        """The names, with those in their definitions so far and just ahead."""
        found, queue = set(names), list(names)
        ahead = self.chains[position + 1 : position + 1 + NEARBY]
        horizon = next((x.position for x in ahead if is_derivation(x)), position + NEARBY)
        fresh = self.fresh_start()
        while queue:
            name = queue.pop()
            near = self.defined(name, max(position - LAWS_REACH, since), horizon + 1)
            near = [x for x in near if not x.setting and name not in self.current]
            near = [x for x in near if x.chain.section >= fresh or name.startswith("\\hat")]
            for new in {key[0] for x in near[-2:] for key in x.uses} - found:
                found.add(new)
                queue.append(new)
        return found

    def parents(self, declaration: Declaration) -> set[str]:
        used = names_in(declaration.body) - set(declaration.names)
        position = declaration.chain.position
        since = self.starts[max(self.epoch(position) - 1, 0)]
        return self.expanded(used, position, since) - set(declaration.names)
