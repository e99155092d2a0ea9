"""Slips of the keyboard, which only the tokens show."""

import re
from collections.abc import Iterator
from itertools import pairwise

from propto.check.candidates import Candidate, Reach, Splice
from propto.notes.syntax import NONE, Node
from propto.notes.vocabulary import OPERATORS
from propto.reading.chains import Side

_COMMANDS = re.compile(r"(frac|sqrt|mathrm|text|hat|bar)(?=\{)|cdot|times|(sum|prod)(?=_)")


def typos(side: Side, source: str) -> Iterator[Candidate]:
    """Slips of the keyboard: a lost backslash, brace or plus sign."""
    items = side.items
    text = "".join(x.text if len(x.text) == 1 and not x.style else "\0" for x in items)
    edits = [
        (*found.span(), f"\\{found[0]} ", "a backslash is missing")
        for found in _COMMANDS.finditer(text)
    ]
    edits += [
        (*found.span(), f"{{{found[0]}}}", "without braces only the first digit is raised")
        for found in re.finditer(r"(?<=\^)\d\d+", text)
    ]
    edits += [
        (place, place, " + ", "a plus sign is missing at the line break")
        for place, (one, other) in enumerate(pairwise(items), 1)
        if "\\\\" in source[one.end : other.start] and not {one.text, other.text} & OPERATORS
    ]
    for first, last, new, complaint in edits:
        old = Node("typo", "", (), first, max(last, first + 1))
        yield Candidate(Reach.MARK, old, NONE, (Splice(first, last, new),), complaint)
