"""All that `propto derive` finds, from Python."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from propto.derive.conditionals import full_conditional
from propto.derive.posteriors import exact_posterior
from propto.emit.derived import render
from propto.expr.counterparts import Sympy
from propto.expr.symbolic import Bridge
from propto.model.model import Model
from propto.script.laws import Written, build_model, symbol_in
from propto.script.results import DerivedLaw, DerivedPosterior


@dataclass(frozen=True, repr=False)
class Derived:
    """`derived[x]` is the full conditional of x. A notebook shows the whole derivation."""

    model: Model
    bridge: Bridge

    def __getitem__(self, unknown: Sympy) -> DerivedLaw:
        symbol = symbol_in(self.bridge, self.model, unknown)
        return DerivedLaw.of(self.bridge, full_conditional(self.model, symbol))

    @cached_property
    def posterior(self) -> DerivedPosterior | None:
        """None if it is no product of standard laws."""
        found = exact_posterior(self.model)
        if found is None:
            return None
        return DerivedPosterior(self.bridge, (found.derivation,), self.model, found)

    @property
    def marginal_likelihood(self) -> Sympy | None:
        evidence = self.posterior and self.posterior.exact.evidence
        return self.bridge.theirs(evidence.result) if evidence else None

    def render(self, format: str) -> str:
        """What the command prints for this `--format`."""
        return render(self.model, format)

    def _repr_markdown_(self) -> str:
        return self.render("markdown")

    def __repr__(self) -> str:
        return self.render("text")


def derive(model: Model | Mapping[Sympy, Written], observed: Iterable[Sympy] = ()) -> Derived:
    """From a model that was read from notes, or from a law for each SymPy symbol."""
    bridge = Bridge()
    built = model if isinstance(model, Model) else build_model(bridge, model, observed)
    return Derived(built, bridge)
