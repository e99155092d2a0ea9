"""Log kernels taken straight from a model's densities."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from propto.algebra.kernels import involving
from propto.algebra.normal import TooLarge, normal_form
from propto.algebra.present import present
from propto.derive.members import replace_members
from propto.derive.results import Conditional
from propto.emit.python.signs import is_positive, is_probability
from propto.emit.python.terms import Term, split
from propto.expr import nodes as n
from propto.expr.build import add_all, log, sum_over
from propto.expr.nodes import ONE, ZERO, Domain, Expr, Symbol
from propto.expr.traverse import substitute
from propto.families.formulas import sum_of_entries
from propto.families.table import NORMAL
from propto.model.model import Model, Variable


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
    return add_all(sum_over(x.indices, term) for x in factors for term in log_terms(x, symbols))


def log_terms(factor: Variable, symbols: Collection[Symbol]) -> list[Expr]:
    """Those of one member."""
    parts = (factor.law.log_density(factor.element), *map(log, constraints(factor)))
    terms = (term for part in parts for term in expanded(part, frozenset()))
    return [term for term in terms if not term.free_symbols.isdisjoint(symbols)]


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


def integrated_out(kernel: Expr, found: Conditional, block: Collection[Symbol]) -> Expr:
    """p(θ) = p(θ, x) / p(x | θ), at any x."""
    variable, law = found.variable, found.law
    assert law is not None
    density = sum_over(variable.indices, law.log_density(found.left))
    if law.family is not NORMAL:
        return without(kernel, density, variable.symbol, block)
    # At the mean the squares stay residuals. Multiplied out, they would cancel.
    mean = law.parameters[0]

    def member(at: tuple[Expr, ...]) -> Expr:
        if len(at) == 1 and isinstance(at[0], n.Indexed):
            named = mean if isinstance(mean, n.Named) else n.Named("mean", mean)
            return n.Element(n.Stack(variable.indices[0], named, variable.symbol.plates[0]), at[0])
        return substitute(mean, dict(zip(variable.indices, at, strict=True)))

    return terms_in(replace_members(kernel - density, variable.symbol, member), block)


def terms_in(kernel: Expr, symbols: Collection[Symbol]) -> Expr:
    """The terms that hold the symbols. Counts are first multiplied out of their brackets."""
    terms = expanded(kernel, frozenset(x for x in symbols if x.domain.discrete))
    return add_all(x for x in terms if not x.free_symbols.isdisjoint(symbols))


def without(kernel: Expr, part: Expr, symbol: Symbol, block: Collection[Symbol]) -> Expr:
    """As a kernel of the block, the difference of two that depend alike on the symbol."""
    terms = expanded(kernel - part, frozenset({symbol}))
    alike = add_all(x for x in terms if symbol in x.free_symbols)
    with suppress(TooLarge):
        left = present(involving(normal_form(alike, {symbol, *block}), block))
        if symbol not in left.free_symbols:
            terms = [*(x for x in terms if symbol not in x.free_symbols), left]
    return terms_in(add_all(terms), block)
