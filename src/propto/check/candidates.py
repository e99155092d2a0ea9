"""A small edit that might repair a line, as a new tree and as a change of its tokens."""

from enum import IntEnum
from typing import NamedTuple

from propto.notes.syntax import Node


class Reach(IntEnum):
    """How bold an edit is. The smaller ones rarely turn one true statement into another."""

    MARK = 1
    """A sign, a number, a power or a transpose."""
    FACTOR = 2
    SYMBOL = 3
    TERM = 4


class Splice(NamedTuple):
    first: int
    last: int
    text: str


class Candidate(NamedTuple):
    reach: Reach
    old: Node
    new: Node
    """NONE where only reading the edited tokens shows what they mean."""
    splices: tuple[Splice, ...]
    complaint: str
    telling: bool = True
