"""What the rest of the notes shows about whether a difference is meant."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from propto.check.repair import Mend
from propto.notes.syntax import Node
from propto.reading.caveats import case_of
from propto.reading.chains import Chain, Side
from propto.reading.document import Reading
from propto.reading.terms import names_in


@dataclass
class Clues:
    reading: Reading
    unexplained: list[set[str]] = field(default_factory=list)
    """The names in each recent equation that is no identity, and so may be a hidden constraint."""
    _equations: set[int] = field(default_factory=set)

    def cites(self, side: Side) -> bool:
        r"""Whether its relation carries a reference, as in `\overset{\eqref{…}}{=}`."""
        before = self.reading.notes.document.text[max(side.span.start - 80, 0) : side.span.start]
        return "ref{" in before.rpartition("\n")[2] and "set{" in before

    def note_equation(self, chain: Chain, left: Node, right: Node) -> None:
        self._equations.add(chain.position)
        self.unexplained = [*self.unexplained[-40:], names_in(left, right)]

    def solving(self, chain: Chain) -> bool:
        """Whether it stands under an equation that is no identity, in the same display."""
        above = self.reading.chains[max(chain.position - 8, 0) : chain.position]
        return any(x.formula == chain.formula and x.position in self._equations for x in above)

    @cached_property
    def _terms(self) -> Counter[Node]:
        return Counter(
            y for x in self.reading.chains for side in x.sides for y in set(side.tree.walk())
        )

    @cached_property
    def constrained(self) -> set[str]:
        """The parameters whose sum the notes fix, and the w of "y = 0 whenever w = 1"."""
        chains = (x for x in self.reading.chains if x.head.kind == "sum")
        sums = (x.head for x in chains if x.sides[-1].tree.kind == "number")
        pinned = (x for x in self.reading.chains if x.sides[-1].tree.kind == "number")
        tests = (case_of(x, self.reading.chains) for x in pinned if x.head.kind == "symbol")
        summed = {name for name in names_in(*sums) if name[0] == "\\" and "{" not in name}
        return summed | {x.head.value for x in tests if x}

    def is_stray(self, name: str) -> bool:
        """Whether one side alone has the symbol, and the prose never speaks of it."""
        alone = self._terms[Node("symbol", name)] == 1
        return alone and f"${name}$" not in self.reading.notes.prose

    def support(self, mend: Mend) -> int:
        """How often the notes have the terms that a repair makes, less those that it undoes."""
        old, new = set(mend.side.tree.walk()), set(mend.tree.walk())
        return sum(min(self._terms[x], 3) for x in new - old) - sum(
            min(self._terms[x] - 1, 3) for x in old - new
        )
