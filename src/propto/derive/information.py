"""The Hessian of a log likelihood, Fisher information, and the priors that Jeffreys made of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

from propto.algebra.differentials import derivative
from propto.algebra.kernels import (
    as_product,
    collect,
    free_of,
    involving,
    log_terms,
    statistic_key,
    with_two_pi,
)
from propto.algebra.normal import Normaliser, normal_form
from propto.algebra.present import present, simplify
from propto.algebra.rational import reduced
from propto.algebra.terms import as_node, zero
from propto.derive.densities import distinct
from propto.derive.members import Member
from propto.derive.results import Derivation, DerivationError, Step
from propto.derive.verification import verified
from propto.expr import nodes as n
from propto.expr.build import absolute, add_all, exp, log, multiply_all, sum_over
from propto.expr.latex import latex
from propto.expr.nodes import ONE, Expr, Named, Symbol
from propto.expr.traverse import substitute
from propto.families.formulas import HALF, inverse, outer
from propto.families.table import NORMAL
from propto.model.model import Model, Variable
from propto.model.statements import event_latex


@dataclass(frozen=True)
class Information:
    parameters: tuple[Symbol, ...]
    log_likelihood: Derivation
    scores: tuple[Derivation, ...]
    curvatures: tuple[Derivation, ...]
    """The blocks of the Hessian on and above its diagonal."""
    hessian: Expr
    fisher: Derivation
    """It ends in the matrix of blocks."""

    def block(self, row: int, col: int) -> Expr:
        return block_of(self.fisher.result, row, col)


def block_of(matrix: Expr, row: int, col: int) -> Expr:
    return matrix.rows[row][col] if isinstance(matrix, n.Blocks) else matrix


def information(model: Model, parameters: Sequence[Symbol]) -> Information:
    data = [x for x in reversed(model.variables) if x.symbol in model.observed]
    if not data or any(x.parents & model.observed for x in data):
        raise DerivationError("Fisher information needs observations that are independent")
    for x in data:
        if any(end.free_symbols & set(parameters) for end in x.law.bounds if end):
            raise DerivationError(f"the support of {x.symbol.name} depends on a parameter")
    total = add_all(x.log_density for x in data)
    shown = present(with_two_pi(log_terms(total, parameters)))
    name = Named(rf"\ell({event_latex(parameters, ())})", total)
    bounds = tuple(bound for x in data for bound in x.bounds)

    def chain(head: Expr, value: Expr, reason: str = "") -> Derivation:
        return verified(Derivation(head, (Step("=", value, reason),), bounds=bounds))

    slopes = {x: derivative(shown, x) for x in parameters}
    pairs = list(combinations_with_replacement(parameters, 2))
    second = {(a, b): derivative(slopes[a], b) for a, b in pairs}
    means = {pair: [_expected_curvature(x, *pair) for x in data] for pair in pairs}
    expected = {pair: reduced(-add_all(parts)) for pair, parts in means.items()}
    hessian, fisher = _blocks(parameters, second), _blocks(parameters, expected)
    head = Named(rf"\mathcal{{I}}({event_latex(parameters, ())})", fisher)
    return Information(
        tuple(parameters),
        chain(name, shown),
        tuple(chain(n.Derivative(name, x), slopes[x]) for x in parameters),
        tuple(chain(n.Derivative(n.Derivative(name, a), b), second[a, b]) for a, b in pairs),
        hessian,
        Derivation(head, (Step("=", fisher, "minus the mean of the Hessian"),)),
    )


def _blocks(parameters: Sequence[Symbol], upper: dict[tuple[Symbol, Symbol], Expr]) -> Expr:
    def block(a: Symbol, b: Symbol) -> Expr:
        shape = n.Shape(a.shape.rows, b.shape.rows)
        value = upper[a, b] if (a, b) in upper else simplify(upper[b, a].T)
        return value if value.shape.matches(shape) else simplify(value.T)

    blocks = tuple(block(a, b) for a in parameters for b in parameters)
    return blocks[0] if len(blocks) == 1 else n.Blocks(blocks, len(parameters))


def _expected_curvature(variable: Variable, a: Symbol, b: Symbol) -> Expr:
    """The mean of one block of one variable's Hessian, checked member by member."""
    y = Member.of(variable).stand_in
    log_density = variable.law.log_density(y)
    curvature = derivative(derivative(as_node(log_terms(log_density, {a, b})), a), b)
    single = replace(variable, symbol=y, indices=())
    mean = expectation(curvature, single)
    numerical = n.Derivative(n.Derivative(log_density, a), b)
    verified(Derivation(numerical, (Step("=", curvature),), bounds=single.bounds))
    average = n.Expectation(y, curvature, exp(log_density), *variable.law.bounds)
    verified(Derivation(average, (Step("=", mean),)))
    return sum_over(variable.indices, mean)


def expectation(node: Expr, variable: Variable) -> Expr:
    """The mean of a quadratic in a normal variable, or of a multiple of another's statistic."""
    y, law = variable.symbol, variable.law
    if y not in node.free_symbols:
        return node
    if law.family is NORMAL:
        error, (mean, variance) = replace(y, name="#e"), law.parameters
        node, y = substitute(node, {y: mean + error}), error
        means = {statistic_key(y): zero(y.shape), statistic_key(outer(y)): variance}
    else:
        means = _moments(variable) if y.is_scalar else {}
    form = Normaliser({y}).form(node)
    parts = [as_node(free_of(form, {y}), node.shape)]
    for term in involving(form, {y}):
        # A term of degree one in a normal error has mean zero, wherever the error stands in it.
        if law.family is NORMAL and not normal_form(term.node + substitute(term.node, {y: -y})):
            continue
        found = collect(replace(term, chain=()).node, y)
        matrix = multiply_all(term.chain)
        if found.others or y in matrix.free_symbols or found.statistics.keys() - means.keys():
            raise DerivationError(f"the mean of {latex(node)} has no closed form here")
        parts += [
            n.Mul((n.Trace(n.Mul((as_node(coefficient).T, means[name]))), matrix))
            for name, coefficient in found.coefficients.items()
        ]
    return add_all(parts)


def _moments(variable: Variable) -> dict[str, Expr]:
    """The means of the statistics, from the fact that every score has mean zero."""
    y, law = variable.symbol, variable.law
    slots = [Symbol(f"#{word}", x.domain) for word, x in law.family.parameters.items()]
    values = dict(zip(slots, law.parameters, strict=True))
    log_density = as_node(log_terms(law.family.log_density(y, *slots), slots))
    means = {}
    for slot in (x for x in slots if not x.domain.discrete):
        score = derivative(log_density, slot)
        found, rest = collect(score, y), as_node(free_of(normal_form(score, {y}), {y}))
        if len(found.statistics) == 1 and not found.others:
            ((name, form),) = found.coefficients.items()
            means[name] = substitute(reduced(-rest / as_node(form)), values)
    return means


def jeffreys(found: Information, independent: bool = False) -> Derivation:
    """|I|^½; or, if `independent`, the product of each parameter's own with the others known."""
    parameters, count = found.parameters, len(found.parameters)
    diagonal = [found.block(k, k) for k in range(count)]
    label = r"p_{\mathrm{IJ}}" if independent else r"p_{\mathrm{J}}"
    name = f"{label}({event_latex(parameters, ())})"
    roots = [(x if x.is_scalar else n.Det(x)) ** HALF for x in diagonal]
    if independent:
        kernels = [_kernel(root, [x]) for root, x in zip(roots, parameters, strict=True)]
        for root, kernel, x in zip(roots, kernels, parameters, strict=True):
            verified(Derivation(root, (Step("∝", kernel),), (x,)))
        result = multiply_all(x for x in kernels if x != ONE)
        step = Step("∝", result, "each block's root, in its own parameter")
        return Derivation(Named(name, result), (step,), parameters)
    whole = (
        found.fisher.head if count == 1 and diagonal[0].is_scalar else n.Det(found.fisher.head)
    ) ** HALF
    steps = [Step("∝", whole, "Jeffreys' rule")]
    if count > 1 and (split := _determinant(found, list(range(count)))) is not None:
        value = multiply_all(x**HALF for x in split)
        steps.append(Step("=", value, "take the determinant by blocks"))
    elif count == 1:
        steps.append(Step("=", roots[0], "insert the information"))
    if len(steps) > 1:
        steps.append(Step("∝", _kernel(steps[-1].expression, parameters), "drop constant factors"))
    return verified(Derivation(Named(name, whole), distinct(steps), parameters))


def _determinant(found: Information, rest: list[int]) -> list[Expr] | None:
    """Its factors, if each parameter is correlated with at most one other."""
    factors = []
    while rest:
        k = rest.pop(0)
        blocks = [found.block(k, k)]
        linked = [l for l in rest if normal_form(found.block(l, k))]
        for l in linked:
            rest.remove(l)
            if len(linked) > 1 or any(normal_form(found.block(m, l)) for m in rest):
                return None
            cross = found.block(l, k)
            blocks.append(simplify(found.block(l, l) - n.Mul((cross, inverse(blocks[0]), cross.T))))
        factors += [x if x.is_scalar else n.Det(x) for x in blocks]
    return factors


def _kernel(node: Expr, symbols: Sequence[Symbol]) -> Expr:
    return as_product(involving(log_terms(log(node), symbols), symbols))


def change_of_variable(prior: Derivation, old: Symbol, new: Symbol, value: Expr) -> Derivation:
    """The density in a new scalar, where old = value(new)."""
    varying = tuple(new if x == old else x for x in prior.varying)
    moved = substitute(prior.result, {old: value})
    jacobian = derivative(value, new)
    exact = n.Mul((moved, absolute(n.Derivative(value, new))))
    steps = (
        Step("∝", exact, "change the variable"),
        Step("∝", _kernel(moved * (jacobian**2) ** HALF, varying), "simplify"),
    )
    label = prior.head.name.partition("(")[0] if isinstance(prior.head, Named) else "p"
    return verified(
        Derivation(Named(f"{label}({event_latex(varying, ())})", exact), steps, varying)
    )
