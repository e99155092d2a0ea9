"""The lines that derivations are made of: named densities, and the kernels of laws."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import takewhile

from propto.algebra.kernels import as_product, flat_product, involving, log_terms
from propto.algebra.keys import key
from propto.algebra.present import factored, simplify, times
from propto.algebra.signs import is_binary
from propto.algebra.terms import Form, content
from propto.derive.members import occurrences
from propto.derive.results import Step
from propto.expr import nodes as n
from propto.expr.build import exp, multiply_all, sum_over
from propto.expr.comparisons import limits_of
from propto.expr.nodes import ONE, Expr, Named, Symbol
from propto.expr.traverse import fresh, substitute, transform, walk
from propto.families.family import Law
from propto.model.model import Bound, Model, Variable
from propto.model.statements import event_latex
from propto.model.structure import Case, cases_of, random_parents

EVERYTHING_ELSE = Symbol(r"\cdot")


def density(left: Sequence[Expr], given: Sequence[Expr], value: Expr) -> Named:
    """A value that prints as p(left | given)."""
    return Named(f"p({event_latex(left, given)})", value)


def is_density(node: Expr) -> bool:
    """Whether it names a density, a likelihood or a moment, whose formula is never shown."""
    return isinstance(node, Named) and node.name.endswith((")", "]"))


def names_shown(nodes: Iterable[Expr]) -> list[Named]:
    """The intermediates that a reader meets, each after those that it uses."""
    found: dict[Named, None] = {}

    @cache
    def visit(node: Expr) -> None:
        if not is_density(node):
            for child in node.children:
                visit(child)
            found.update({node: None} if isinstance(node, Named) else {})

    for node in nodes:
        visit(node)
    return list(found)


def same_definition(one: Named, other: Named) -> bool:
    """Whether one is the other, or the other at particular subscripts."""
    for general, special in ((one, other), (other, one)):
        pairs = zip(general.subscripts, special.subscripts, strict=False)
        body = substitute(general.body, {i: at for i, at in pairs if isinstance(i, Symbol)})
        if key(body) == key(special.body):
            return True
    # Two members, such as w_1 and w_K, of a name whose general form is given elsewhere.
    return not any(all(isinstance(i, Symbol) for i in x.subscripts) for x in (one, other))


def factor_of(model: Model, variable: Variable, seen_from: Variable | None = None) -> Expr:
    """Π p(y_{ij} | parents), over the members that belong to one member of another variable."""
    own = seen_from.indices if seen_from else ()
    variable, condition = without_padding(model, variable)
    value = variable.law.log_density(variable.element)
    names = _shared_indices(variable, seen_from) if seen_from else {}
    plates = [i for i in variable.indices if i not in names]
    spare = {i: _other_index(i, *own, value) if i in own else i for i in plates}
    names |= spare
    given = [substitute(x, names) for x in random_parents(model, variable)]
    factor: Expr = density(
        [substitute(variable.element, names)], given, exp(substitute(value, names))
    )
    limited = [i for i in plates if limits_of(i, condition) != limits_of(i, None)]
    for i in reversed([*(i for i in plates if i not in limited), *limited]):  # n_j needs its j
        limits = (substitute(x, names) for x in limits_of(i, condition))
        factor = n.Product(spare[i], factor, *limits)
    return factor


def stated_log_density(model: Model, variable: Variable) -> Expr:
    """Of the members that the model is about."""
    stated, condition = without_padding(model, variable)
    value = stated.law.log_density(variable.element)
    return sum_over(variable.indices, n.Mul((condition, value)) if condition else value)


def without_padding(model: Model, variable: Variable) -> Case:
    cases = cases_of(model, variable)
    return cases[0] if len(cases) == 1 else Case(variable)


def _other_index(index: Symbol, *avoiding: Expr) -> Symbol:
    return fresh(index if index.name in "ijklm" else replace(index, name="s"), *avoiding)


def _shared_indices(variable: Variable, seen_from: Variable) -> dict[Symbol, Expr]:
    """Those of the variable's indices that pick out one member of the other."""
    members = occurrences(seen_from.symbol, variable.element, *variable.law.parameters)
    at = members[0].indices if len(members) == 1 else ()
    letters = [i for i in at if isinstance(i, Symbol) and i in variable.indices]
    return dict(zip(letters, seen_from.indices, strict=False)) if len({*letters}) == len(at) else {}


def product_of(factors: Sequence[Expr]) -> Expr:
    """With the product signs last, where they need no brackets."""
    return multiply_all(sorted(factors, key=lambda x: isinstance(x, n.Product)))


def kernel_of(law: Law, x: Expr, others: Collection[Symbol] = ()) -> Expr:
    """The factors of the law's density that hold x or the others, each parameter in one piece."""
    stand_in = Symbol("#x", law.family.variate.domain, x.shape)
    wrapped = (
        Named("#", value)
        if law.family.statistics and isinstance(value, n.Add | n.Sum | n.Stack)
        else value
        for value in law.parameters
    )
    varying = {*others, stand_in}
    terms = involving(log_terms(law.family.log_density(stand_in, *wrapped), {stand_in}), varying)
    return substitute(transform(as_product(terms), _unwrap), {stand_in: x})


def _unwrap(node: Expr) -> Expr | None:
    match node:
        case Named("#", body):
            return body
        case n.Element(n.Stack(variable, body), row) if body.is_scalar:
            return substitute(body, {variable: row})
    return None


def expanded_square(precision: Form, linear: Form, u: Expr) -> Expr:
    """exp{−(c/2)[uᵀP u − 2uᵀh]}, where c is whatever every term has."""
    shared, rest = content((*precision, *linear))
    precision, linear = rest[: len(precision)], rest[len(precision) :]
    square = quadratic_form(u, factored(precision))
    whole = square - twice_inner(u, factored(linear, u.shape)) if linear else square
    return exp(-flat_product([times(shared.scaled(Fraction(1, 2))), whole]))


def quadratic_form(u: Expr, matrix: Expr) -> Expr:
    scalars, rest = _leading_scalars(matrix)
    return flat_product((matrix, u**2) if u.is_scalar else (*scalars, u.T, *rest, u))


def twice_inner(u: Expr, vector: Expr) -> Expr:
    scalars, rest = _leading_scalars(vector)
    if u.is_scalar and not any(isinstance(x, n.Div) for x in scalars):
        return flat_product((n.as_expr(2), vector, u))
    twice = simplify(multiply_all([n.as_expr(2), *scalars]))
    return flat_product((twice, *rest, u) if u.is_scalar else (twice, u.T, *rest))


def _leading_scalars(node: Expr) -> tuple[list[Expr], list[Expr]]:
    """The plain factors that open a product, and the others."""
    factors = list(node.factors if isinstance(node, n.Mul) else (node,))
    plain = list(takewhile(lambda x: x.is_scalar and not isinstance(x, n.Sum | n.Add), factors))
    return plain, factors[len(plain) :]


def feasible_bounds(model: Model, factors: Sequence[Variable]) -> tuple[Bound, ...]:
    """The bounds of the factors, and what the data must be like to have any density."""
    found = [bound for x in (*factors, *_limits(model, factors)) for bound in x.bounds]
    for variable in (x for x in factors if x.law.family.draw):
        rate = variable.law.parameters[-1]
        if variable.symbol.domain.discrete and rate.is_scalar and any(map(is_binary, walk(rate))):
            found.append(_switched(variable, rate))
    return tuple(dict.fromkeys(found))


def _switched(variable: Variable, rate: Expr) -> Bound:
    """A count is 0 wherever a switch has made its rate 0; a chain of switches stays on."""
    if variable.symbol not in rate.free_symbols:
        return Bound(variable.element, upper=n.Where(rate, n.as_expr(5), n.ZERO))
    time = variable.indices[-1]
    return Bound(variable.element, lower=n.Indicator(time, "<", time.levels or ONE))


def _limits(model: Model, factors: Sequence[Variable]) -> list[Variable]:
    """The variables that an index is compared with, such as a change point."""
    nodes = walk(*(y for x in factors for y in x.law.parameters))
    compared = {y for x in nodes if isinstance(x, n.Indicator) for y in x.children}
    return [x for x in model.variables if x.symbol in compared]


def over_members(variable: Variable, factor: Expr) -> Expr:
    for i in reversed(variable.indices):
        factor = n.Product(i, factor, ONE, i.levels or ONE)
    return factor


def distinct(steps: Iterable[Step]) -> tuple[Step, ...]:
    """Without the lines that only repeat the line before, in another order."""
    kept: list[Step] = []
    for step in steps:
        if not kept or key(step.expression) != key(kept[-1].expression):
            kept.append(step)
    return tuple(kept)
