"""A document as a sequence of chains of relations, each with the words around it."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from propto.notes import rows
from propto.notes.document import Document, Formula, Heading, Hint, Part, Prose, Span
from propto.notes.layout import Lexeme, latex_of, lexemes
from propto.notes.parser import parse
from propto.notes.syntax import NONE, Node, NotationError
from propto.notes.tokens import tokenize
from propto.notes.vocabulary import OPERATORS
from propto.reading.sentences import worded_laws
from propto.reading.words import glue_law_names, known_words, without_iid

MOST_LEXEMES = 6000
SENTENCE_END = re.compile(r"[.?!](?=\s)|\n\n")
_CONTEXT = 240
type _Part = tuple[Formula, list[Lexeme]] | Prose | Heading | Hint


@dataclass(eq=False)
class Side:
    items: tuple[Lexeme, ...]
    relation: str
    """The relation before it; empty for the first side."""
    span: Span
    mark: Span
    """Where the relation stands."""
    parsed: Node = NONE
    problem: str | None = None
    readings: tuple[Node, ...] = ()
    """What it may mean, the likeliest first; filled in once the document's notation is known."""
    left: Side | None = None
    """The first side of its chain."""

    @property
    def tree(self) -> Node:
        return self.readings[0] if self.readings else NONE

    @cached_property
    def latex(self) -> str:
        return latex_of(self.items)

    def span_of(self, node: Node) -> Span:
        chosen = self.items[node.first : node.last] or self.items
        return Span(min(x.start for x in chosen), max(x.end for x in chosen))


@dataclass(eq=False)
class Chain:
    sides: list[Side]
    position: int
    section: int
    formula: int
    display: bool
    label: str = ""
    role: str = ""
    remark: str = ""
    offset: int = 0
    """Where it stands in `Notes.prose`."""
    before: str = ""
    after: str = ""
    silenced: bool = False

    @property
    def head(self) -> Node:
        return self.sides[0].tree

    @property
    def lead(self) -> str:
        """The words of its sentence that come before it."""
        return SENTENCE_END.split(self.before)[-1]

    @property
    def sequel(self) -> str:
        """And those that come after."""
        return SENTENCE_END.split(self.after)[0]

    def text_of(self, node: Node) -> str:
        """The LaTeX of a part of the head."""
        return latex_of(self.sides[0].items[node.first : node.last])

    @property
    def relations(self) -> list[str]:
        return [side.relation for side in self.sides[1:]]


@dataclass
class Notes:
    document: Document
    chains: list[Chain] = field(default_factory=list)
    prose: str = ""
    """The running text, with each formula between dollars; a display is `$$`."""
    sections: list[int] = field(default_factory=lambda: [0])
    """Where each section starts in `prose`."""
    words: frozenset[str] = frozenset()
    unreadable: list[tuple[Span, str]] = field(default_factory=list)


def read_side(items: Sequence[Lexeme], relation: str, mark: Span, words: Collection[str]) -> Side:
    items = tuple(glue_law_names(without_iid(items) if relation == "\\sim" else items))
    span = Span(min(x.start for x in items), max(x.end for x in items)) if items else mark
    side = Side(items, relation, span, mark)
    try:
        if not items:
            raise NotationError("one side is empty")
        side.parsed = parse(items, words)
    except NotationError as error:
        side.problem = str(error)
    return side


def _displays(document: Document) -> Iterator[_Part]:
    """The parts, with a display that opens with + or × joined to the one just before it."""
    held: tuple[Formula, list[Lexeme]] | None = None
    for part in (y for x in document.parts for y in _spelt_out(x, document.text)):
        if isinstance(part, Prose) and held and not part.text.strip():
            continue
        if not isinstance(part, Formula):
            yield from [held] if held else []
            held = None
            yield part
            continue
        try:
            if len(part.tokens) > MOST_LEXEMES * 8:
                raise NotationError(f"it has more than {MOST_LEXEMES * 8} tokens")
            items = lexemes(part.tokens)
        except NotationError as error:
            part, items = Formula((), part.span, part.display, str(error)), []
        if held and held[1] and items and part.display and _runs_on(held[1], items):
            held[1].extend([items[0]._replace(text="\\\\", style=""), *items])
            continue
        yield from [held] if held else []
        held = (part, items)
    yield from [held] if held else []


def _spelt_out(part: Part, source: str) -> Iterator[Part]:
    """A hint, other than `ignore`, is a sentence that only propto reads."""
    if not isinstance(part, Hint) or part.text.lower().startswith("ignore"):
        yield part
        return
    for number, piece in enumerate(f" {part.text}. ".split("$")):
        start = max(source.find(piece, *part.span), part.span.start)
        if number % 2:
            tokens = (x._replace(start=x.start + start, end=x.end + start) for x in tokenize(piece))
            yield Formula(tuple(tokens), Span(start, start + len(piece)), display=False)
        else:
            yield Prose(piece, part.span)


def _runs_on(before: list[Lexeme], items: list[Lexeme]) -> bool:
    opening = next((x.text for x in items if x.text not in ("&", "\\quad")), "")
    if before[-1].text in OPERATORS - {"*"}:
        return True
    return opening in OPERATORS and (opening != "-" or len(rows.Statement(items).sides) == 1)


def read_chains(document: Document) -> Notes:
    parts = list(_displays(document))
    notes = Notes(document, words=known_words([p[1] for p in parts if isinstance(p, tuple)]))
    text: list[str] = []
    length, silence = 0, False
    ends: list[int] = []
    worded = _worded(parts)
    for number, part in enumerate(parts):
        if isinstance(part, Heading):
            notes.sections.append(length)
            piece = f"\n\n{part.text}\n\n"
        elif isinstance(part, Hint):
            silence, piece = True, ""
        elif isinstance(part, Prose):
            piece = part.text
        else:
            formula, items = part
            inline = not formula.display or len(items) < 12
            piece = f"${latex_of(items)}$" if inline else " $$ "
            if formula.problem:
                notes.unreadable.append((formula.span, formula.problem))
            count = len(notes.chains)
            _add_chains(notes, formula, items, number, length, silence)
            if number in worded:
                _add_worded(notes, formula, worded[number], number, length, silence)
            ends += [length + len(piece)] * (len(notes.chains) - count)
            silence = silence and not (formula.display or len(notes.chains) > count)
        text.append(piece)
        length += len(piece)
    notes.prose = "".join(text)
    for chain, end in zip(notes.chains, ends, strict=True):
        for side in chain.sides[1:]:
            side.left = chain.sides[0]
        chain.before = notes.prose[max(chain.offset - _CONTEXT, 0) : chain.offset]
        chain.after = notes.prose[end : end + _CONTEXT]
    return notes


def _worded(parts: Sequence[_Part]) -> dict[int, list[Lexeme]]:
    """The laws that are stated in words, each by the number of its last formula."""
    found: dict[int, list[Lexeme]] = {}
    inline = [isinstance(x, Prose) or (isinstance(x, tuple) and not x[0].display) for x in parts]
    for running, group in groupby(enumerate(parts), lambda x: inline[x[0]]):
        numbers, stretch = zip(*group, strict=True)
        pieces = [x[1] if isinstance(x, tuple) else x.text for x in stretch]
        found |= {numbers[x.place]: x.items for x in worded_laws(pieces)} if running else {}
    return found


def _add_worded(
    notes: Notes, formula: Formula, items: list[Lexeme], number: int, offset: int, silence: bool
) -> None:
    if items[0].text != "\\propto":
        count = len(notes.chains)
        _add_chains(notes, formula, items, number, offset, silence)
        for chain in notes.chains[count:]:
            chain.role = "worded"
        return
    for chain in [x for x in notes.chains[-3:] if "\\propto" in x.relations][-1:]:
        if number - chain.formula < 4 and chain.relations[-1] in ("=", "\\propto") and not silence:
            chain.sides.append(read_side(items[1:], "\\propto", formula.span, notes.words))


def _add_chains(
    notes: Notes, formula: Formula, items: list[Lexeme], number: int, offset: int, silence: bool
) -> None:
    section = len(notes.sections) - 1
    for statement in rows.statements(items):
        pieces = statement.sides
        if len(pieces) == 1 and not (formula.display and pieces[0][1]):
            continue
        if any(len(piece) > MOST_LEXEMES for _, piece in pieces):
            notes.unreadable.append((formula.span, f"a side has more than {MOST_LEXEMES} tokens"))
            continue
        sides = [
            read_side(piece, mark.text, Span(mark.start, mark.end), notes.words)
            if mark
            else read_side(piece, "", formula.span, notes.words)
            for mark, piece in pieces
        ]
        if not sides[0].items:
            earlier = (
                x for x in notes.chains[:-9:-1] if x.section == section and x.role != "aside"
            )
            main = next((x for x in earlier if x.display == formula.display), None)
            if main and not silence and (formula.display or _adjoins(notes, main, formula)):
                main = next(x for x in notes.chains[-8:] if x is main or _leads(x, main, sides[1]))
                main.sides += sides[1:]
                continue
        notes.chains.append(
            Chain(
                sides,
                len(notes.chains),
                section,
                number,
                formula.display,
                statement.label,
                statement.role,
                statement.remark,
                offset,
                silenced=silence,
            )
        )


def _adjoins(notes: Notes, chain: Chain, formula: Formula) -> bool:
    between = notes.document.text[chain.sides[-1].span.end : formula.span.start]
    return len(between) < 20 and not re.search(r"(?<![\\a-z])[a-z]{2}", between)


def _leads(chain: Chain, last: Chain, continuation: Side) -> bool:
    """Whether a ∝ resumes this chain rather than a side definition in the same display."""
    resumes = continuation.relation == "\\propto" and "\\propto" in chain.relations
    return resumes and chain.formula == last.formula and "\\propto" not in last.relations
