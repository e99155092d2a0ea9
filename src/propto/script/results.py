"""Derived results with SymPy faces, which a notebook shows as typeset mathematics."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from propto.derive.information import Information, block_of
from propto.derive.posteriors import Posterior
from propto.derive.results import Condition, Conditional, Derivation
from propto.emit.document import Document
from propto.emit.formats import to_markdown, to_text
from propto.emit.sections import Writer
from propto.expr.counterparts import Sympy
from propto.expr.nodes import Expr
from propto.expr.symbolic import Bridge
from propto.families.family import Law
from propto.model.model import Model
from propto.script.laws import symbol_in


@dataclass(frozen=True, repr=False)
class Shown:
    bridge: Bridge
    derivations: tuple[Derivation, ...]

    def _document(self) -> Document:
        writer = Writer()
        for derivation in self.derivations:
            writer.derivation(derivation)
        return Document("", tuple(writer.blocks))

    def _repr_markdown_(self) -> str:
        return to_markdown(self._document())

    def __repr__(self) -> str:
        return to_text(self._document())


@dataclass(frozen=True, repr=False)
class DerivedLaw(Shown):
    """Each parameter is an attribute: `law.mean`, `law.squared_scale`."""

    law: Law | None
    log_kernel_node: Expr
    conditions: tuple[Condition, ...] = ()
    """What makes it proper, where the prior is not."""
    shift_node: Expr | None = None

    @classmethod
    def of(cls, bridge: Bridge, found: Conditional) -> DerivedLaw:
        steps = (found.derivation,)
        return cls(bridge, steps, found.law, found.log_kernel, found.conditions, found.shift)

    @property
    def family(self) -> str | None:
        """None if it is no standard law."""
        return self.law.family.name if self.law else None

    @property
    def log_kernel(self) -> Sympy:
        return self.bridge.theirs(self.log_kernel_node)

    @property
    def shift(self) -> Sympy:
        """The law is that of the variable minus this."""
        return self.bridge.theirs(self.shift_node) if self.shift_node else 0

    @property
    def nodes(self) -> dict[str, Expr]:
        if self.law is None:
            raise ValueError("this is no standard law, so it has no parameters")
        words = (word.replace(" ", "_") for word in self.law.family.parameters)
        return dict(zip(words, self.law.parameters, strict=True))

    @property
    def parameters(self) -> dict[str, Sympy]:
        return {word: self.bridge.theirs(node) for word, node in self.nodes.items()}

    def __getattr__(self, word: str) -> Any:
        if word.startswith("_") or self.law is None or word not in self.nodes:
            raise AttributeError(word)
        return self.bridge.theirs(self.nodes[word])


@dataclass(frozen=True, repr=False)
class DerivedPosterior(Shown):
    """`posterior[beta]` is the law of β given the data and the unknowns that follow it."""

    model: Model
    exact: Posterior

    def __getitem__(self, unknown: Sympy) -> DerivedLaw:
        factors = Model(self.exact.factors)
        factor = factors[symbol_in(self.bridge, factors, unknown)]
        kernel = factor.law.log_density(factor.element)
        return DerivedLaw(self.bridge, self.derivations, factor.law, kernel, self.exact.conditions)


@dataclass(frozen=True, repr=False)
class DerivedInformation(Shown):
    exact: Information

    def _at(self, row: Sympy, col: Sympy) -> tuple[int, int]:
        first, second = (self.exact.parameters.index(self.bridge.symbol(x)) for x in (row, col))
        return first, second

    def hessian(self, row: Sympy, col: Sympy) -> Sympy:
        """One block of the second derivative of the log likelihood."""
        return self.bridge.theirs(block_of(self.exact.hessian, *self._at(row, col)))

    def fisher(self, row: Sympy, col: Sympy) -> Sympy:
        """One block of the expected information."""
        return self.bridge.theirs(self.exact.block(*self._at(row, col)))

    @property
    def log_likelihood(self) -> Sympy:
        return self.bridge.theirs(self.exact.log_likelihood.result)


class CompletedSquare(NamedTuple):
    """The quadratic is (x − centre)ᵀ weight (x − centre) + minimum."""

    centre: Sympy
    weight: Sympy
    minimum: Sympy
