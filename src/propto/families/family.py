"""What a family of distributions declares, and a family with its parameters filled in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from propto.expr.nodes import Domain, Expr
lazy from propto.families.table import FAMILIES

Conventions = Mapping[str, Callable[..., tuple[Expr, ...]]]


class Slot(NamedTuple):
    """The domain and shape of a variate or parameter.

    The shape is two characters, rows then columns: "11" is a scalar, "d1" a vector and "dd" a
    square matrix. A letter is one size throughout a family, and may be 1.
    """

    domain: Domain
    shape: str = "11"


REAL: Slot = Slot(Domain.REAL)
POSITIVE: Slot = Slot(Domain.POSITIVE)
UNIT: Slot = Slot(Domain.UNIT)
COUNT: Slot = Slot(Domain.COUNT)
VECTOR: Slot = Slot(Domain.REAL, "d1")
DEFINITE: Slot = Slot(Domain.POSITIVE_DEFINITE, "dd")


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
    """(rng, *parameters), all of one batch shape; None if the law is improper. See `Law.draw`."""
    in_scipy: Callable[..., Any] | None = None
    """(scipy.stats, *parameters): the frozen distribution, an independent witness."""
    conventions: Conventions = field(default_factory=dict)
    """From the arguments as written to the parameters. The first that fits is the default.

    A name lists the arguments' words. One that does not fit its arguments raises `ShapeError`.
    """
    words: Mapping[str, Slot] = field(default_factory=dict)
    """The slots of those words of the conventions that are not parameters."""
    implied: Mapping[str, str] = field(default_factory=dict)
    """The convention that comes with a spelling: BUGS's `dnorm` takes a precision."""
    statistics: Callable[[Expr], tuple[Expr, ...]] | None = None
    """(x): the log density is Σ ⟨coefficient, statistic⟩ + base + a constant."""
    from_natural: Callable[..., tuple[Expr, ...]] | None = None
    """(*coefficients): the parameters, less any trailing ones that only limit the support."""
    base: Callable[[Expr], Expr] | None = None
    """(x): the part of the log density that no parameter scales."""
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

    def __reduce__(self) -> tuple[Any, ...]:
        return _family_named, (self.name,)  # lambdas do not pickle

    def slots(self, convention: str) -> tuple[Slot, ...]:
        """The domain and shape of each argument of a convention."""
        return _slots(self, convention)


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

    def draw(self, rng: np.random.Generator, values: list[Any], batch: tuple[int, ...]) -> Any:
        """Independent draws of shape `batch`, then two more axes unless the variate is a scalar.

        `values` are the parameters, each with axes that broadcast to `batch`, then two more
        unless it is a scalar. The family sees two axes on every slot that is not "11".
        """
        family = self.family
        assert family.draw is not None, "an improper law has no draws"
        arrays, lifted = [], False
        for slot, node, value in zip(
            family.parameters.values(), self.parameters, values, strict=True
        ):
            array = np.asarray(value, dtype=float)
            if slot.shape != "11" and node.is_scalar:
                array = array[..., None, None]
            lifted |= slot.shape == family.variate.shape != "11" and node.is_scalar
            event = () if slot.shape == "11" else array.shape[-2:]
            arrays.append(np.broadcast_to(array, batch + event))
        drawn = np.asarray(family.draw(rng, *arrays), dtype=float)
        return drawn[..., 0, 0] if lifted else drawn


@dataclass(frozen=True, eq=False)
class JointFamily:
    """A law for a pair, such as the normal-gamma, declared as a conditional times a marginal."""

    name: str
    spellings: tuple[str, ...]
    variates: tuple[Slot, Slot]
    parameters: Mapping[str, Slot]
    factors: Callable[..., tuple[Law, Law]]
    """(first, second, *parameters): the law of the first given the second, and of the second."""
    conventions: Conventions = field(default_factory=dict)
    words: Mapping[str, Slot] = field(default_factory=dict)
    implied: Mapping[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        return self.name

    def slots(self, convention: str) -> tuple[Slot, ...]:
        """The domain and shape of each argument of a convention."""
        return _slots(self, convention)


@cache
def _slots(family: Family | JointFamily, convention: str) -> tuple[Slot, ...]:
    known = {**family.words, **family.parameters}
    return tuple(known[word] for word in convention.split(", ") if word)


def _family_named(name: str) -> Family:
    return next(family for family in FAMILIES if family.name == name)


def as_written(*arguments: Expr) -> tuple[Expr, ...]:
    """The convention whose arguments are the parameters."""
    return arguments
