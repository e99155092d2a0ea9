"""A document with its notation, definitions and declarations worked out."""

from propto.expr.nodes import Symbol
from propto.notes.document import Document, Span
from propto.notes.layout import lexemes
from propto.notes.syntax import NONE, Node, NotationError
from propto.notes.tokens import tokenize
from propto.reading.aliases import Aliases, find_aliases
from propto.reading.chains import Chain, Notes, Side, read_chains, read_side
from propto.reading.definitions import Definition, definitions_in, linked
from propto.reading.facts import formula_facts, prose_facts
from propto.reading.ledger import Ledger
from propto.reading.lexicon import Lexicon, ranged_letter
from propto.reading.notation import Notation, readings
from propto.reading.terms import (
    topic_of,
)


class Reading:
    """A document with its notation, definitions and declarations worked out."""

    def __init__(
        self, document: Document, known: tuple[Symbol, ...] = (), starts_chains: bool = False
    ) -> None:
        """`known` are symbols whose shapes and domains come from outside the document.

        If `starts_chains`, x_{t-1} is a further constant x_0 at t = 1.
        """
        self.starts_chains = starts_chains
        self.known = known
        self.preface = ""
        """The prose of the chapters before, whose conventions still hold."""
        self.notes: Notes = read_chains(document)
        self.chains = self.notes.chains
        self.lexicon = Lexicon().learn(self.chains, known)
        self.aliases = Aliases()
        sides = [self.read(side) for chain in self.chains for side in chain.sides]
        self.aliases = find_aliases(self.chains)
        for side in sides:
            side.readings = tuple(map(self.aliases.apply, side.readings))
        definitions: dict[str, list[Definition]] = {}
        self.ranges: list[tuple[int, str, Node]] = []
        self.facts = prose_facts(self.notes.prose, self.read_text)
        self.threads: dict[Node, list[Chain]] = {}
        for chain in (x for x in self.chains if len(x.sides) > 1):
            for found in (*definitions_in(chain, self.lexicon), linked(chain)):
                if found:
                    definitions.setdefault(found.key[0], []).append(found)
            self.facts += formula_facts(chain)
            self._note_range(chain)
            if chain.head and chain.role not in ("premise", "condition"):
                self.threads.setdefault(topic_of(chain.head), []).append(chain)
        self.facts.sort(key=lambda fact: fact.offset)
        self.ledger = Ledger(self.chains, definitions).read()

    def read(self, side: Side) -> Side:
        try:
            if side.parsed:
                left = side.left.parsed if side.left else NONE
                subject = left if side.relation == "\\sim" else None
                found = readings(side.parsed, self.lexicon, subject)
                side.readings = tuple(map(self.aliases.apply, found))
        except NotationError as error:
            side.problem = str(error)
        return side

    def read_text(self, latex: str, relation: str = "") -> Node:
        try:
            items = lexemes(tokenize(latex))
        except ValueError:
            return NONE
        return self.read(read_side(items, relation, Span(0, 0), self.notes.words)).tree

    def _note_range(self, chain: Chain) -> None:
        if letter := ranged_letter(chain):
            values = chain.sides[-1].parsed
            values = values[0] if values.kind == "group" else values
            last = values[-1] if values.children else values
            try:
                size = Notation(self.lexicon).read(last)
            except NotationError:
                return
            if size.kind in ("symbol", "number", "add"):
                self.ranges.append((chain.position, letter, size))
