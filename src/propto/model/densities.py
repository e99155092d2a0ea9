"""Any conditional or marginal density of a model, as integrals of its joint. No algebra is done."""

from collections.abc import Collection, Iterable

from propto.expr.build import add_all, exp
from propto.expr.nodes import ONE, Domain, Expr, Integral, Symbol
from propto.model.model import Model, Variable


def kernel(model: Model, targets: Collection[Symbol], given: Collection[Symbol] = ()) -> Expr:
    """p(targets | given), up to a factor that is free of the targets."""
    factors, averaged = _relevant(model, targets, given)
    return _integrate(exp(add_all(factor.log_density for factor in factors)), averaged)


def density(model: Model, targets: Collection[Symbol], given: Collection[Symbol] = ()) -> Expr:
    """p(targets | given), normalised."""
    factors, averaged = _relevant(model, targets, given)
    joint = _integrate(exp(add_all(factor.log_density for factor in factors)), averaged)
    if not any(factor.symbol in given for factor in factors):
        return joint
    inside = [factor for factor in factors if factor.symbol in given]
    above = _ancestors(factors, {factor.symbol for factor in inside})
    evidence = exp(add_all(factor.log_density for factor in above))
    return joint / _integrate(evidence, [x for x in above if x.symbol not in given])


def hidden(model: Model, targets: Collection[Symbol], given: Collection[Symbol]) -> list[Symbol]:
    """The variables that p(targets | given) averages over."""
    return [variable.symbol for variable in _relevant(model, targets, given)[1]]


def _ancestors(variables: Iterable[Variable], symbols: Collection[Symbol]) -> list[Variable]:
    """The variables that remain when those that integrate to one have gone."""
    wanted, kept = set(symbols), []
    for variable in reversed(tuple(variables)):
        if variable.symbol in wanted:
            wanted |= variable.parents
            kept.append(variable)
    return kept[::-1]


def _relevant(
    model: Model, targets: Collection[Symbol], given: Collection[Symbol]
) -> tuple[list[Variable], list[Variable]]:
    """The factors that reach the targets through unknowns, and the variables to integrate out."""
    remaining = _ancestors(model.variables, {*targets, *given})
    unknown = {x.symbol for x in remaining} - set(given) | set(targets)
    reached, chosen = set(targets), set()
    for _ in remaining:
        for variable in remaining:
            touched = ({variable.symbol} | variable.parents) & unknown
            if touched & reached:
                reached |= touched
                chosen.add(variable.symbol)
    factors = [x for x in remaining if x.symbol in chosen]
    return factors, [x for x in factors if x.symbol in unknown and x.symbol not in targets]


def innermost_first(variables: Iterable[Variable]) -> list[Variable]:
    """Real variables go inside: their integrals are often Gaussian, and those cost little."""
    children_first = [*variables][::-1]
    return sorted(children_first, key=lambda x: x.symbol.domain is not Domain.REAL)


def _integrate(body: Expr, variables: Iterable[Variable]) -> Expr:
    for variable in innermost_first(variables):
        lower, upper = (None, None) if variable.indices else variable.law.bounds
        body = Integral(
            variable.symbol, body, None if variable.symbol.domain.discrete else lower, upper
        )
    return body if body != exp(0) else ONE
