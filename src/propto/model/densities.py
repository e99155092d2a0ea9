"""Any conditional or marginal density of a model, as integrals of its joint. No algebra is done."""

from collections.abc import Collection, Iterable

from propto.expr.build import add_all, exp, extreme_over
from propto.expr.nodes import ONE, ZERO, Call, Domain, Expr, Indicator, Integral, Symbol
from propto.model.model import Model, Variable


def kernel(model: Model, targets: Collection[Symbol], given: Collection[Symbol] = ()) -> Expr:
    """p(targets | given), up to a factor that is free of the targets."""
    factors, averaged = _relevant(model, targets, given)
    return _marginal(factors, averaged)


def density(model: Model, targets: Collection[Symbol], given: Collection[Symbol] = ()) -> Expr:
    """p(targets | given), normalised."""
    factors, averaged = _relevant(model, targets, given)
    joint = _marginal(factors, averaged)
    if not any(factor.symbol in given for factor in factors):
        return joint
    inside = [factor for factor in factors if factor.symbol in given]
    above = _ancestors(factors, {factor.symbol for factor in inside})
    return joint / _marginal(above, [x for x in above if x.symbol not in given])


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


def _marginal(factors: list[Variable], averaged: list[Variable]) -> Expr:
    joint = exp(add_all(factor.log_density for factor in factors))
    found = integrate(joint, averaged, [x for x in factors if x not in averaged])
    return found if found != exp(0) else ONE


def integrate(body: Expr, variables: Iterable[Variable], fixed: Collection[Variable]) -> Expr:
    for variable in innermost_first(variables):
        body, lower, upper = confined(body, variable, fixed)
        body = Integral(
            variable.symbol, body, None if variable.symbol.domain.discrete else lower, upper
        )
    return body


def confined(
    weight: Expr, variable: Variable, fixed: Iterable[Variable]
) -> tuple[Expr, Expr | None, Expr | None]:
    """A weight for the variable, with its limits, given that y ~ U(0, θ) puts θ above every y.

    A density has no indicator of its support, and quadrature could not step over one.
    """
    if variable.indices:
        return weight, None, None
    x, limits = variable.symbol, list(variable.law.bounds)
    for child in fixed:
        for is_upper, end in enumerate(child.law.bounds):
            if end is x and not x.domain.discrete:
                nearest = extreme_over(child.indices, child.element, least=not is_upper)
                known = limits[not is_upper]
                pick = "max" if is_upper else "min"
                limits[not is_upper] = Call(pick, (known, nearest)) if known else nearest
            elif end and x in end.free_symbols:
                room = end - child.element if is_upper else child.element - end
                weight *= Indicator(ZERO, "<=", extreme_over(child.indices, room, least=True))
    return weight, limits[0], limits[1]
