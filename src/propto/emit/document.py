"""A document before it has a format: headings, sentences and aligned rows of LaTeX."""

from dataclasses import dataclass
from typing import NamedTuple

from propto.expr.nodes import Expr
from propto.families.family import Law


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str
    """Prose, with formulas between dollars."""


class Row(NamedTuple):
    """One relation. Its right side is broken over lines when the format's width is known."""

    left: str
    relation: str
    right: Expr | Law
    reason: str = ""
    tail: str = ""
    """LaTeX that follows the right side, such as the range of an index."""


class Display(NamedTuple):
    rows: tuple[Row, ...]


type Block = Heading | Paragraph | Display


@dataclass(frozen=True)
class Document:
    title: str
    blocks: tuple[Block, ...]
