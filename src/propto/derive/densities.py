"""The lines that derivations are made of: named densities, and the kernels of laws."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction

from propto.algebra.kernels import as_product, flat_product, involving, log_terms
from propto.algebra.keys import key
from propto.algebra.present import factored, times
from propto.algebra.signs import is_binary
from propto.algebra.terms import Form, content
from propto.derive.members import occurrences
from propto.derive.results import Step
from propto.expr import nodes as n
from propto.expr.build import exp, multiply_all
from propto.expr.nodes import ONE, Expr, Named, Symbol
from propto.expr.traverse import fresh, substitute, transform, walk
from propto.families.family import Law
from propto.model.model import Bound, Model, Variable
from propto.model.statements import event_latex, random_parents

EVERYTHING_ELSE = Symbol(r"\cdot")


def density(left: Sequence[Expr], given: Sequence[Expr], value: Expr) -> Named:
    """A value that prints as p(left | given)."""
    return Named(f"p({event_latex(left, given)})", value)


def is_density(node: Named) -> bool:
    """Whether the name is that of a density, a likelihood or a moment, and so needs no defining."""
    return node.name.endswith((")", "]"))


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
    names: dict[Symbol, Expr] = {}
    own = seen_from.indices if seen_from else ()
    value = variable.law.log_density(variable.element)
    if seen_from and own:
        members = occurrences(seen_from.symbol, variable.element, *variable.law.parameters)
        at = members[0].indices
        if len(members) == 1 and len(set(at)) == len(at) and set(at) <= set(variable.indices):
            names = dict(zip(at, own, strict=True))  # type: ignore[arg-type]
    plates = [i for i in variable.indices if i not in names]
    spare = [fresh(i, *own, value) if i in own else i for i in plates]
    names |= dict(zip(plates, spare, strict=True))
    given = [substitute(x, names) for x in random_parents(model, variable)]
    factor: Expr = density(
        [substitute(variable.element, names)], given, exp(substitute(value, names))
    )
    for i in reversed(spare):
        factor = n.Product(i, factor, ONE, i.levels or ONE)
    return factor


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
    return flat_product((matrix, u**2) if u.is_scalar else (u.T, matrix, u))


def twice_inner(u: Expr, vector: Expr) -> Expr:
    return flat_product((n.as_expr(2), *((vector, u) if u.is_scalar else (u.T, vector))))


def feasible_bounds(factors: Sequence[Variable]) -> tuple[Bound, ...]:
    """The model's bounds, and that a count is 0 wherever a switch has made its rate 0."""
    switched = [
        Bound(x.element, upper=n.Where(x.law.parameters[-1], n.as_expr(5), n.ZERO))
        for x in factors
        if x.symbol.domain.discrete
        and x.law.parameters[-1].is_scalar
        and any(map(is_binary, walk(x.law.parameters[-1])))
    ]
    return (*(bound for x in factors for bound in x.bounds), *switched)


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
