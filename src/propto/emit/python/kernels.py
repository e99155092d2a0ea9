"""Log kernels taken straight from a model's densities."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator

from propto.derive.members import replace_members
from propto.derive.results import Conditional
from propto.emit.python.signs import is_positive, is_probability
from propto.emit.python.terms import Term, split
from propto.expr import nodes as n
from propto.expr.build import add_all, log, sum_over
from propto.expr.nodes import ONE, ZERO, Domain, Expr, Symbol
from propto.expr.traverse import substitute
from propto.families.family import Family
from propto.families.formulas import sum_of_entries
from propto.families.table import BETA, GAMMA, INVERSE_GAMMA, NORMAL
from propto.model.model import Model, Variable

ANCHORS: dict[Family, Callable[..., Expr]] = {
    NORMAL: lambda mean, variance: mean,
    GAMMA: lambda shape, rate: shape / rate,
    INVERSE_GAMMA: lambda shape, scale: scale / shape,
    BETA: lambda a, b: a / (a + b),
}
"""A central value of each law that may be integrated out."""


def factors_of(model: Model, symbols: Collection[Symbol]) -> list[Variable]:
    return [x for x in model.variables if x.symbol in symbols or x.parents & set(symbols)]


def constraints(variable: Variable) -> Iterator[n.Indicator]:
    """What must hold of one member and its parameters, beyond the domains of the symbols."""
    law, x = variable.law, variable.element
    lower, upper = law.bounds
    yield from (n.Indicator(a, "<=", b) for a, b in ((lower, x), (x, upper)) if a and b)
    if law.family.total:
        entries = sum_of_entries(lambda entry: entry, x)
        yield n.Indicator(entries, "=", law.family.total(*law.parameters))
    if law.family.conditions:
        relation = "<=" if law.family.variate.domain.discrete else "<"
        pairs = law.family.conditions(x, *law.parameters)
        yield from (n.Indicator(a, relation, b) for a, b in pairs)
    for slot, value in zip(law.family.parameters.values(), law.parameters, strict=True):
        if not value.is_scalar or slot.domain in (Domain.REAL, Domain.SIMPLEX):
            continue
        if not is_positive(value, or_zero=True):
            yield n.Indicator(ZERO, "<=", value)
        if slot.domain is Domain.UNIT and not is_probability(value):
            yield n.Indicator(value, "<=", ONE)


def log_kernel(factors: Iterable[Variable], symbols: Collection[Symbol]) -> Expr:
    """The terms of the densities that hold the symbols; −∞ where a constraint fails."""
    return add_all(
        sum_over(factor.indices, term)
        for factor in factors
        for part in (factor.law.log_density(factor.element), *map(log, constraints(factor)))
        for term in expanded(part, frozenset())
        if not term.free_symbols.isdisjoint(symbols)
    )


def expanded(node: Expr, around: frozenset[Symbol]) -> list[Expr]:
    """The terms of a sum, with products multiplied out over sums that hold the given symbols."""
    if isinstance(node, n.Add):
        return [term for part in node.terms for term in expanded(part, around)]
    if isinstance(node, n.Neg):
        return [-term for term in expanded(node.operand, around)]
    if isinstance(node, n.Sum) and node.free_symbols & around:
        return [
            n.Sum(node.variable, x, node.lower, node.upper) for x in expanded(node.body, around)
        ]
    product = split(node)
    for factor in product.above:
        if isinstance(factor, n.Add | n.Sum) and factor.free_symbols & around:
            rest, parts = product.over(Term(above=(factor,))), expanded(factor, around)
            if len(parts) > 1:
                return [y for x in parts for y in expanded(rest.times(x), around)]
    return [node]


def member_kernel(found: Conditional, value: Expr) -> Expr:
    """The conditional's log kernel, limits included, with `value` for the member."""
    variable, element = found.variable, found.variable.element
    limits = ((found.lower, element), (element, found.upper))
    tests = [n.Indicator(a, "<=", b) for a, b in limits if a and b]
    kernel = add_all([found.log_kernel, *map(log, tests)])
    if not variable.indices:
        return substitute(kernel, {variable.symbol: value})
    return replace_members(
        kernel, variable.symbol, lambda at: value if at == variable.indices else variable.symbol[at]
    )


def integrated_out(kernel: Expr, found: Conditional) -> Expr:
    """p(θ) = p(θ, x) / p(x | θ) at any x. A central x keeps the two from being huge."""
    variable, law = found.variable, found.law
    assert law is not None
    ratio = kernel - sum_over(variable.indices, law.log_density(found.left))
    if law.family not in ANCHORS:
        return ratio
    centre = ANCHORS[law.family](*law.parameters)
    return replace_members(
        ratio,
        variable.symbol,
        lambda at: substitute(centre, dict(zip(variable.indices, at, strict=True))),
    )
