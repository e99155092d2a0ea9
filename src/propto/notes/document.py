"""A file of notes as a sequence of prose, headings, formulas and hints, with source positions."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple


class UnreadableError(ValueError):
    """An input that cannot be used; the message names the cause."""


class Span(NamedTuple):
    """Offsets into `Document.text`; the end is excluded."""

    start: int
    end: int


class Position(NamedTuple):
    """Counted from 1. In a notebook, lines count within the cell."""

    line: int
    column: int
    cell: int | None = None


class Token(NamedTuple):
    r"""One TeX token after macro expansion: `\alpha`, `x`, `7`, `{`, `\\` or `\begin{aligned}`.

    White space is no token. A token from a macro's body has the span of the macro's whole use.
    """

    text: str
    start: int
    end: int
    spaced: bool = False
    """Whether white space stands before it."""
    from_macro: bool = False


@dataclass(frozen=True)
class Formula:
    tokens: tuple[Token, ...]
    """Without the delimiters or the outermost display environment."""
    span: Span
    display: bool
    problem: str | None = None
    """Why the formula could not be tokenised or expanded, in which case it has no tokens."""


@dataclass(frozen=True)
class Prose:
    """The words between formulas, without markup. Line breaks are kept."""

    text: str
    span: Span


@dataclass(frozen=True)
class Heading:
    """A section or slide title; level 1 is the highest."""

    text: str
    level: int
    span: Span


@dataclass(frozen=True)
class Hint:
    """What follows `propto:` in a comment."""

    text: str
    span: Span


type Part = Prose | Heading | Formula | Hint


@dataclass(frozen=True)
class Document:
    text: str
    """The decoded file; for a notebook, its Markdown cells one after another."""
    parts: tuple[Part, ...]
    cells: tuple[tuple[int, int], ...] = ()
    """For a notebook, the offset at which each Markdown cell starts, and its number."""
    included: tuple[Path, ...] = ()
    """The other files that were read for their macros."""

    def with_parts(self, parts: tuple[Part, ...]) -> Document:
        """Some of the document, with all its text."""
        excerpt = replace(self, parts=parts)
        vars(excerpt)["_line_starts"] = self._line_starts
        return excerpt

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    def locate(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset)
        column = offset - self._line_starts[line - 1] + 1
        if not self.cells:
            return Position(line, column)
        start, cell = self.cells[max(bisect_right(self.cells, offset, key=lambda c: c[0]) - 1, 0)]
        return Position(line - bisect_right(self._line_starts, start) + 1, column, cell)
