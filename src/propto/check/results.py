"""What checking finds, as data. Each output format is a renderer of these."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from propto.notes.document import Document, Span


class Verdict(StrEnum):
    HOLDS = "holds"
    HOLDS_IF = "holds-if"
    WRONG = "wrong"
    ILL_FORMED = "ill-formed"
    UNCHECKED = "unchecked"
    GIVEN = "given"

    @property
    def is_finding(self) -> bool:
        return self in (Verdict.WRONG, Verdict.ILL_FORMED)


class Kind(StrEnum):
    """What sort of claim a step makes."""

    EQUALITY = "equality"
    PROPORTIONALITY = "proportionality"
    DENSITY = "density"
    LAW = "law"
    CALCULUS = "calculus"
    SHAPE = "shape"
    INDEX = "index"
    MISREAD = "possibly-misread"
    DEFINITION = "definition"
    MODEL = "model"
    CONDITION = "condition"
    NOTATION = "notation"


class Label(NamedTuple):
    span: Span
    text: str


class Edit(NamedTuple):
    span: Span
    replacement: str


@dataclass(frozen=True)
class Repair:
    """A change that was parsed and checked again on fresh draws."""

    latex: str
    """The whole repaired side."""
    summary: str
    r"""The change in words: `write -b\tau for -\tau`."""
    edits: tuple[Edit, ...] = ()
    safe: bool = False
    """Whether it is the only repair found and touches no text that comes from a macro."""


@dataclass(frozen=True)
class Step:
    """The verdict on one relation."""

    span: Span
    """The side that is judged."""
    line: int
    end_line: int
    verdict: Verdict
    kind: Kind
    message: str
    cell: int | None = None
    head: str = ""
    """The LaTeX of the left side, on the first step of a chain."""
    relation: str = ""
    latex: str = ""
    """The judged side with macros expanded and without layout."""
    term: Label | None = None
    """The faulty term, in the source."""
    term_in_latex: tuple[int, int] | None = None
    """The same term as a slice of `latex`."""
    related: tuple[Label, ...] = ()
    """Other places that bear on the verdict, such as a declaration."""
    counterexample: str | None = None
    assumptions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    repair: Repair | None = None
    follows: int | None = None
    """The line of the earlier slip that this step only carries on."""
    evidence: str | None = None
    """`proved` or `sampled`, for a step that holds."""
    hint: str | None = None
    """For an unchecked step, the comment that would settle it."""


@dataclass(frozen=True)
class FileReport:
    path: str
    steps: tuple[Step, ...] = ()
    error: str | None = None
    document: Document | None = None

    @property
    def findings(self) -> tuple[Step, ...]:
        return tuple(step for step in self.steps if step.verdict.is_finding)
