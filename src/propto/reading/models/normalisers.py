"""What a ∝ leaves out of a conditional prior, which matters if it depends on an unknown."""

from collections.abc import Iterator

from propto.expr.build import exp
from propto.expr.nodes import ONE, Integral
from propto.model.model import Model, ModelError
from propto.reading.declarations import Declaration
from propto.verify.compare import proportional


def missing_factors(model: Model, declarations: dict[str, Declaration]) -> Iterator[str]:
    """Refuses p(λ | b) ∝ exp(−bλ). Where the integral is not to be had, says what is assumed."""
    unknowns = {x.symbol for x in model.unknowns}
    for variable in model.variables:
        name = variable.symbol.name
        stated = declarations.get(name.removesuffix("^2"))
        parents = sorted(variable.parents & unknowns, key=repr)
        if not stated or stated.normalised or len(stated.subjects) > 1 or not parents:
            continue
        names = ", ".join(x.name for x in parents)
        constant = None
        if variable.symbol in unknowns:  # for the data, ∝ is understood to keep every unknown
            mass = Integral(variable.symbol, exp(variable.log_density))
            constant = proportional(mass, ONE, parents, model.bounds).holds
        if constant is False:
            message = rf"the constant of this density depends on {names}; write it with = or \sim"
            raise ModelError(message, variable.line)
        if constant is None:
            yield f"The ∝ in the density of ${name}$ leaves out no factor in ${names}$."
