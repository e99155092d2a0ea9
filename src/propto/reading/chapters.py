"""Cutting a book where a chapter stands by itself, so that its letters owe nothing to the last."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from propto.notes.document import Document, Heading, Part
from propto.reading.declarations import law_subject
from propto.reading.document import Reading
from propto.reading.inheritance import PROSE_REACH
from propto.reading.terms import is_density, is_observable, names_in

_SECTION = 2
"""The lowest level of heading that may begin a chapter."""


@dataclass
class _Group:
    """Chapters that build on one another."""

    chapters: list[Reading]
    laws: set[str]
    definitions: set[str]

    def absorb(self, other: _Group) -> None:
        self.chapters += other.chapters
        self.laws |= other.laws
        self.definitions |= other.definitions


def readings_of(document: Document) -> Iterator[Reading]:
    groups: list[_Group] = []
    for parts in _chapters(document.parts):
        _add(groups, _read(document, parts))
    earlier = None
    while groups:
        chapters = groups.pop(0).chapters
        parts = tuple(part for chapter in chapters for part in chapter.notes.document.parts)
        reading = chapters[0] if len(chapters) == 1 else _read(document, parts)
        if earlier:
            _carry_over(earlier, reading)
        yield reading
        earlier = reading


def _carry_over(earlier: Reading, reading: Reading) -> None:
    """Of what the prose has said, only conventions and the sizes of designs still hold."""
    reading.preface = (earlier.preface + earlier.notes.prose)[-PROSE_REACH:]
    facts = (x._replace(offset=x.offset - len(earlier.notes.prose)) for x in earlier.facts)
    reading.facts[:0] = [x for x in facts if x.lasts and x.offset > -PROSE_REACH]


def _read(document: Document, parts: tuple[Part, ...]) -> Reading:
    return Reading(document.with_parts(parts), starts_chains=True)


def _chapters(parts: tuple[Part, ...]) -> list[tuple[Part, ...]]:
    """They begin at the headings of the highest level that is more than a title."""
    levels = Counter(x.level for x in parts if isinstance(x, Heading) and x.level <= _SECTION)
    top = min((level for level, count in levels.items() if count > 1), default=0)
    starts = [k for k, x in enumerate(parts) if k and isinstance(x, Heading) and x.level <= top]
    return [parts[start:end] for start, end in pairwise([0, *starts, len(parts)])]


def _add(groups: list[_Group], chapter: Reading) -> None:
    """A chapter stands alone if it has a law for data, and needs no earlier prior or definition."""
    ledger = chapter.ledger
    defined = {x for x, known in ledger.definitions.items() if not all(y.setting for y in known)}
    own = _Group([chapter], set(ledger.current), defined)
    if not groups:
        groups.append(own)
        return
    laws, definitions = _needs(own)
    last = groups[-1]
    if any(map(is_observable, own.laws)) and not (
        laws & last.laws or definitions & last.definitions
    ):
        groups.append(own)
        return
    further = definitions - last.definitions
    last.absorb(own)
    if len(groups) > 1 and further & groups[-2].definitions:
        groups.pop()
        groups[-1].absorb(last)


def _needs(group: _Group) -> tuple[set[str], set[str]]:
    """The names whose laws and whose definitions a chapter uses and does not give."""
    (chapter,) = group.chapters
    chains = [x for x in chapter.chains if len(x.sides) > 1]
    trees = [side.tree for x in chains for side in x.sides]
    subjects = [y[0] for x in trees for y in x.walk() if is_density(y)]
    subjects += [law_subject(x, 1)[0] for x in chains if x.relations[0] == "\\sim"]
    constants = names_in(*(x.body for x in chapter.ledger.declarations))
    # A plain letter is too often used afresh to show that its old meaning is meant.
    marked = {x for x in names_in(*trees) if "_" in x or "{" in x}
    return names_in(*subjects) - group.laws, marked - group.definitions - constants
