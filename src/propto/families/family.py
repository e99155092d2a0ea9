"""What a family of distributions declares, and a family with its parameters filled in."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from propto.expr.nodes import Domain, Expr


class Slot(NamedTuple):
    """The domain and shape of a variate or parameter.

    The shape is two characters, rows then columns: "11" is a scalar, "d1" a vector and "dd" a
    square matrix. A letter is one size throughout a family, and may be 1.
    """

    domain: Domain
    shape: str = "11"


@dataclass(frozen=True, eq=False)
class Family:
    """One distribution, declared once for reading, deriving, simulating and emitting."""

    name: str
    spellings: tuple[str, ...]
    """How notes name it; the first is used in print."""
    variate: Slot
    parameters: Mapping[str, Slot]
    log_density: Callable[..., Expr]
    """(x, *parameters): normalised, valid inside the support."""
    draw: Callable[..., Any] | None = None
    """(rng, *parameters): one draw for each member of a batch; None if the law is improper."""
    in_scipy: Callable[..., Any] | None = None
    """(scipy.stats, *parameters): the frozen distribution, an independent witness."""
    conventions: Mapping[str, Callable[..., tuple[Expr, ...]]] = field(default_factory=dict)
    """From the arguments as written to the parameters. The first that fits is the default."""
    bounds: Callable[..., tuple[Expr | None, Expr | None]] | None = None
    """(*parameters): limits of the support beyond its domain, such as y ≤ n; both included."""
    total: Callable[..., Expr] | None = None
    """(*parameters): what the entries of a vector of counts add up to."""
    conditions: Callable[..., tuple[tuple[Expr, Expr], ...]] | None = None
    """(x, *parameters): pairs (smaller, larger) that the parameters must satisfy."""

    def __call__(self, *parameters: Expr) -> Law:
        return Law(self, parameters)

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Law:
    """A family with its parameters, in the family's own order and convention."""

    family: Family
    parameters: tuple[Expr, ...]

    def log_density(self, x: Expr) -> Expr:
        return self.family.log_density(x, *self.parameters)

    @property
    def bounds(self) -> tuple[Expr | None, Expr | None]:
        return self.family.bounds(*self.parameters) if self.family.bounds else (None, None)


@dataclass(frozen=True, eq=False)
class JointFamily:
    """A law for a pair, such as the normal-gamma, declared as a conditional times a marginal."""

    name: str
    spellings: tuple[str, ...]
    variates: tuple[Slot, Slot]
    parameters: Mapping[str, Slot]
    factors: Callable[..., tuple[Law, Law]]
    """(first, second, *parameters): the law of the first given the second, and of the second."""
    conventions: Mapping[str, Callable[..., tuple[Expr, ...]]] = field(default_factory=dict)
