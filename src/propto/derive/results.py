"""What the engine returns: chains of steps and conditionals."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from propto.expr.nodes import Expr, Stack, Symbol
from propto.families.family import Law
from propto.model.model import Bound, Variable


class DerivationError(ValueError):
    """A move that cannot be made, or a step that the numerical judge rejects."""


class ImproperError(DerivationError):
    """A kernel whose integral is infinite, whatever the data."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"it is improper, as {reason.replace('$', '')}")
        self.reason = reason


class Step(NamedTuple):
    """One line of a chain, related to the line before it."""

    relation: Literal["=", "∝"]
    expression: Expr
    reason: str = ""


class Statement(NamedTuple):
    """`left | given ~ law`."""

    left: Expr
    given: tuple[Expr, ...]
    law: Law


class Condition(NamedTuple):
    """What a result needs: a scalar above zero, or a positive definite matrix."""

    positive: Expr


@dataclass(frozen=True)
class Derivation:
    """A chain of steps from a head, and the laws that it ends in."""

    head: Expr
    r"""A density is a `Named` such as p(\beta \mid Y), whose body comes from the model's joint."""
    steps: tuple[Step, ...]
    varying: tuple[Symbol, ...] = ()
    """The variables of its proportionalities."""
    conclusions: tuple[Statement, ...] = ()
    conditions: tuple[Condition, ...] = ()
    bounds: tuple[Bound, ...] = ()
    member: tuple[Symbol, ...] = ()
    """If given, only the member of the varying symbol at these indices varies."""
    remark: str = ""
    """A closing sentence, with formulas between dollars."""

    @property
    def result(self) -> Expr:
        return self.steps[-1].expression if self.steps else self.head


@dataclass(frozen=True)
class Conditional:
    """The law of one member of a variable, given everything else in its model.

    Every expression may use `variable.indices`, and only the kernel uses the member itself.
    """

    variable: Variable
    law: Law | None
    """That of `left`; None if it is no standard law."""
    log_kernel: Expr
    """The terms of the log joint in `variable.element`, valid between the limits."""
    derivation: Derivation
    lower: Expr | None = None
    upper: Expr | None = None
    """Limits beyond the variable's domain, both included. A law has them already."""
    shift: Expr | None = None
    spoiler: Expr | None = None
    """A term of the log kernel that no family has."""
    conditions: tuple[Condition, ...] = ()
    """What makes the law proper, where the prior is not."""
    independent: bool = True
    """Whether the members can be updated at once. If not, the law uses the other members."""
    stacked: bool = False
    """Whether the law and the kernel are those of all the members together, as one vector."""

    @property
    def left(self) -> Expr:
        """What has the law."""
        element = self.variable.element
        if self.stacked:
            return Stack(self.variable.indices[0], element, self.variable.symbol.plates[0])
        return element if self.shift is None else element - self.shift
