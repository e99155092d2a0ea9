"""The model that a scope's declarations make."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from propto.expr.nodes import ShapeError, Symbol
from propto.families import table as families
from propto.model.model import Model, ModelError, Variable
from propto.notes.syntax import NotationError
from propto.reading.context import Env, Mode
from propto.reading.laws import variables_of
from propto.reading.terms import is_observable

if TYPE_CHECKING:
    from propto.reading.lowering import Lowering


@dataclass
class ScopeModel:
    """The declarations that could be lowered."""

    variables: dict[str, Variable] = field(default_factory=dict)
    problems: dict[str, Exception] = field(default_factory=dict)
    model: Model = field(default_factory=lambda: Model(()))
    unnormalised: set[Symbol] = field(default_factory=set)

    def ancestors(
        self, symbols: set[Symbol], stopping_at: set[Symbol] | None = None
    ) -> set[Symbol]:
        found = set(symbols)
        for variable in reversed(self.model.variables):
            if variable.symbol in found and variable.symbol not in (stopping_at or ()):
                found |= variable.parents
        return found

    @property
    def predicted(self) -> set[Symbol]:
        """Future values and proposals, on which "everything else" does not condition."""
        childless = (x.symbol for x in self.model.variables if not self.model.children(x.symbol))
        return {x for x in childless if re.search(r"\*|new|rep|tilde", x.name)}

    @property
    def leaves(self) -> list[Symbol]:
        """The data: variables with no children that are neither parameters nor still to come."""
        childless = [x.symbol for x in self.model.variables if not self.model.children(x.symbol)]
        return [x for x in childless if is_observable(x.name)] or childless


def scope_model(lowering: Lowering) -> ScopeModel:
    """Built once a scope. While it is being built, a prior may use the likelihood before it."""
    scope = lowering.scope
    if scope.model is not None:
        return scope.model
    built = scope.model = ScopeModel()
    for declaration in dict.fromkeys(scope.declarations.values()):
        own = lowering.varied(
            mode=Mode(), free=frozenset(), overrides={}, position=declaration.chain.position
        )
        try:
            if problem := scope.reading.ledger.caveats.get(declaration.origin or declaration):
                raise NotationError(problem)
            found = dict(zip(declaration.names, variables_of(own, declaration, Env()), strict=True))
            found = {
                name: x for name, x in found.items() if scope.declarations.get(name) is declaration
            }
            built.model = Model((*built.model.variables, *found.values()))
        except (NotationError, ShapeError, ModelError) as error:
            built.problems.update(dict.fromkeys(declaration.names, error))
            continue
        built.variables.update(found)
        built.unnormalised.update(
            x.symbol
            for x in found.values()
            if not declaration.normalised
            or (
                x.law.family is families.IMPROPER
                and declaration.is_law
                and len(declaration.body.children) == 2
            )
        )
    return built


def variable_named(lowering: Lowering, name: str) -> Variable | None:
    """The variable of which this is the name, or a value: x for X, θ' or θ̂ for θ."""
    variables = scope_model(lowering).variables
    if name in lowering.scope.declarations:
        return variables.get(name)
    if any(key[0] == name for key in lowering.scope.definitions) and not name.startswith("\\hat"):
        return None
    plain = re.sub(r"\\hat\{(.*?)\}(?=_|$)|'$", r"\1", name)
    swapped = plain.swapcase() if not plain.startswith("\\") else plain
    return variables.get(plain) or (
        variables.get(swapped) if plain not in lowering.scope.constants else None
    )
