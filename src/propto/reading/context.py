"""What lowering carries along: its mode, the variables bound so far, and the reasons for values."""

from typing import NamedTuple

from propto.expr.nodes import Expr, ShapeError
from propto.notes.syntax import NONE, Node
from propto.reading.definitions import Definition
from propto.reading.terms import Key


class Mode(NamedTuple):
    """One admissible way to take a formula."""

    terms: str = "model"
    """What densities and moments are: computed from the `model`, as `stated` in the notes, those
    of an `abstract` joint law, or left `opaque` together with all definitions."""
    formal: bool = False
    """Whether an integral is any linear functional, so that only integrands are compared."""
    arrays: bool = False
    """Whether p(y_i | θ) stands for all of y."""
    implicit: bool = False
    """Whether a density also conditions on what its formula mentions."""
    look_alikes: bool = False
    unknown: Key | None = None
    """A symbol that is being solved for, whose definition is therefore set aside."""
    identity: int = 0
    """Which of the scope's sizes an identity has, if nothing shows it."""


class Origin(NamedTuple):
    """Why a named part of an expression has its value."""

    kind: str
    """`definition`, `model`, `loose` (up to a constant), `assumption`, `misread` or `guess`."""
    text: str = ""
    definition: Definition | None = None


class Env(NamedTuple):
    values: tuple[tuple[Key, Expr], ...] = ()
    squares: frozenset[Key] = frozenset()
    """The keys whose value is that of their square."""
    outcome: Expr | None = None
    """Inside an expectation under no known law, the index of the outcome."""
    expanding: tuple[object, ...] = ()

    def get(self, key: Key) -> Expr | None:
        return dict(self.values).get(key) if self.values else None

    def bind(self, key: Key, value: Expr, squared: bool = False) -> Env:
        squares = self.squares | {key} if squared else self.squares - {key}
        return self._replace(values=(*self.values, (key, value)), squares=squares)


class Misshapen(ShapeError):
    def __init__(self, message: str, node: Node = NONE) -> None:
        super().__init__(message)
        self.node = node
