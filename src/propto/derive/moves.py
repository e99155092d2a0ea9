"""Single moves on a formula, each of which returns its verified steps."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from propto.algebra.kernels import as_product, flat_product, free_of, involving, log_terms
from propto.algebra.normal import normal_form
from propto.algebra.present import expand, factored, present, simplify
from propto.algebra.terms import replace_part
from propto.derive.densities import (
    EVERYTHING_ELSE,
    density,
    distinct,
    factor_of,
    kernel_of,
    product_of,
    quadratic_form,
    twice_inner,
)
from propto.derive.elimination import as_density, eliminate
from propto.derive.matching import match
from propto.derive.naming import Namer
from propto.derive.results import Conditional, Derivation, DerivationError, Statement, Step
from propto.derive.supports import Support, as_integral
from propto.derive.verification import verified
from propto.expr import nodes as n
from propto.expr.build import add_all, exp, log
from propto.expr.latex import latex
from propto.expr.nodes import ZERO, Expr, Symbol
from propto.expr.traverse import map_children
from propto.families.family import Law
from propto.families.formulas import inverse
from propto.families.table import IMPROPER, NORMAL
from propto.model.model import Model, Variable
from propto.model.statements import family_words


class Square(NamedTuple):
    """quadratic = (x − centre)ᵀ weight (x − centre) + minimum."""

    derivation: Derivation
    centre: Expr
    weight: Expr
    minimum: Expr


def complete_square(quadratic: Expr, x: Symbol, names: Mapping[str, str]) -> Square:
    found = match(log_terms(-quadratic / 2, {x}), x, Support(x.domain))
    if found is None or found.family is not NORMAL:
        raise DerivationError(f"{latex(quadratic)} is not a quadratic in {latex(x)}")
    centre, variance = found.law(Namer.beside([quadratic], names), x, (), None).parameters
    weight = simplify(inverse(variance))
    precision, linear = found.square
    constant = present(free_of(normal_form(quadratic, {x}), {x}))
    constants = constant.terms if isinstance(constant, n.Add) else (constant,) * (constant != ZERO)
    square, cross = (
        quadratic_form(x, factored(precision)),
        twice_inner(x, factored(linear, x.shape)),
    )
    least = (*constants, -quadratic_form(centre, weight))
    minimum = add_all(least)
    steps = (
        Step("=", expand(quadratic, {x}), "multiply out"),
        Step("=", add_all([square, -cross, *constants]), "collect terms"),
        Step("=", add_all([quadratic_form(x - centre, weight), *least]), "complete the square"),
    )
    derivation = Derivation(quadratic, distinct((Step("=", quadratic), *steps))[1:])
    return Square(verified(derivation), centre, weight, minimum)


def recognise(kernel: Expr, x: Symbol, names: Mapping[str, str]) -> tuple[Law, Derivation]:
    """The law to which a kernel is proportional."""
    found = match(involving(log_terms(log(kernel), {x}), {x}), x, Support(x.domain))
    if found is None:
        raise DerivationError(f"{latex(kernel)} is the kernel of no standard law in {latex(x)}")
    law = found.law(Namer.beside([kernel], names), x, (), None)
    reason = "complete the square" if found.is_normal else "collect terms"
    step = Step("∝", kernel_of(law, x), reason)
    return law, verified(Derivation(kernel, (step,), (x,), (Statement(x, (), law),)))


def integrate(integrand: Expr, x: Symbol) -> Derivation:
    """Over the whole domain of x, for an integrand that is a multiple of a standard density."""
    support = Support(x.domain)
    found = eliminate(
        log(integrand), Variable(x, IMPROPER(ZERO)), support, Namer.beside([integrand])
    )
    if found is None:
        raise DerivationError(f"{latex(integrand)} is the kernel of no standard law in {latex(x)}")
    step = Step("=", as_density(found.remainder), f"the {family_words(found.law.family)} integral")
    return verified(Derivation(as_integral(x, integrand, support), (step,)))


def opened(node: Expr, names: Collection[Expr]) -> Expr:
    """With these names replaced by their definitions, except inside other names."""
    if isinstance(node, n.Named):
        return node.body if node in names else node
    return map_children(node, lambda child: opened(child, names))


def rewrite(node: Expr, value: Expr, reason: str) -> Derivation:
    """That one formula equals another."""
    return verified(Derivation(node, (Step("=", value, reason),)))


def write_density(model: Model, symbols: Sequence[Symbol]) -> Derivation:
    """The density of some variables given their parents, or of all of them."""
    variables = [model[x] for x in symbols] or list(reversed(model.variables))
    own = [x.symbol for x in variables]
    given = [
        x.symbol
        for x in model.variables
        if x.symbol not in own and any(x.symbol in y.parents for y in variables)
    ]
    head = density(own, given, exp(add_all(x.log_density for x in variables)))
    written = flat_product(as_density(x.log_density) for x in variables)
    steps = [Step("=", written, "insert the densities" * (len(variables) > 1))]
    if len(variables) > 1:
        steps.insert(
            0, Step("=", product_of([factor_of(model, x) for x in variables]), "the product rule")
        )
    return verified(Derivation(head, tuple(steps), bounds=model.bounds))


def mass_ratio(conditional: Conditional) -> Derivation:
    """The mass at x + 1 over that at x, in which (x + 1)!/x! leaves x + 1."""
    element, kernel = conditional.variable.element, conditional.log_kernel
    if conditional.variable.symbol.domain is not n.Domain.COUNT:
        raise DerivationError(f"{latex(element)} is not a count")

    def step(node: Expr) -> Expr | None:
        match node:
            case n.Call("log", (n.Call("factorial" | "gamma" as name, (argument,)),)):
                if not normal_form(replace_part(argument, element, element + 1) - argument - 1):
                    return node + log(argument + int(name == "factorial"))
        return element + 1 if node == element else None

    def visit(node: Expr) -> Expr:
        return step(node) or map_children(node, visit)

    exact = exp(replace_part(kernel, element, element + 1) - kernel)
    ratio = as_product(log_terms(visit(kernel) - kernel, {conditional.variable.symbol}))
    above, below = (
        density([x], [EVERYTHING_ELSE], y) for x, y in ((element + 1, exact), (element, n.ONE))
    )
    steps = (Step("=", ratio, "cancel the factorials"),)
    return verified(Derivation(above / below, steps, bounds=conditional.derivation.bounds))
