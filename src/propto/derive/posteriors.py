"""Exact posteriors: the unknowns are integrated out one by one, each leaving its own law."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from propto.algebra.kernels import as_product, flat_product, involving, log_terms
from propto.algebra.normal import TooLarge
from propto.algebra.terms import as_node
from propto.derive.densities import (
    density,
    distinct,
    expanded_square,
    factor_of,
    feasible_bounds,
    kernel_of,
    over_members,
    product_of,
    stated_log_density,
)
from propto.derive.elimination import Elimination, as_density, eliminate
from propto.derive.matching import must_be_positive
from propto.derive.members import Member
from propto.derive.naming import Namer, model_namer
from propto.derive.results import Condition, Derivation, ImproperError, Statement, Step
from propto.derive.shorthand import in_shorthand
from propto.derive.sizes import with_symbolic_sizes
from propto.derive.solving import finite_law
from propto.derive.supports import Support, support_of, threshold
from propto.derive.verification import verified
from propto.expr import nodes as n
from propto.expr.build import add_all, exp, log
from propto.expr.latex import latex
from propto.expr.nodes import Domain, Expr, Symbol
from propto.expr.traverse import substitute
from propto.families.table import MATRIX_NORMAL, NORMAL
from propto.model.model import Model, Variable

MOST_BLOCKS = 4
"""With more unknowns than this, a closed form is too long to be of use."""
_NAMING = "name the parameters"


@dataclass(frozen=True)
class Posterior:
    factors: tuple[Variable, ...]
    """Each unknown given the data and those that come after it: β | φ, Y and then φ | Y."""
    derivation: Derivation
    evidence: Derivation | None
    """The marginal likelihood, which an improper prior does not have."""
    conditions: tuple[Condition, ...]
    """What makes it proper, where the prior is not."""


def exact_posterior(model: Model, names: Mapping[str, str] | None = None) -> Posterior | None:
    """The joint posterior as a product of standard laws, if it is one."""
    unknowns = [x for x in model.unknowns if _reaches_data(model, x)]
    if not 0 < len(unknowns) <= MOST_BLOCKS or any(threshold(x.law) for x in model.variables):
        return None
    kept = [x for x in model.variables if x in unknowns or x.symbol in model.observed]
    model = replace(model, variables=tuple(kept))
    try:
        return with_symbolic_sizes(_posterior, model, names)
    except TooLarge:
        return None


def _reaches_data(model: Model, variable: Variable) -> bool:
    found = {variable.symbol}
    for other in model.variables:
        if other.parents & found:
            found.add(other.symbol)
    return bool(found & model.observed)


def _namer(model: Model, names: Mapping[str, str] | None) -> Namer:
    namer = model_namer(model, names)
    priors = {x for variable in model.unknowns for x in variable.parents} & set(model.constants)
    sizes = (size for x in model.observed for size in (*x.plates, *x.shape))
    label = "n" if any(isinstance(x, Symbol) and x.name == "n" for x in sizes) else "1"
    random = {x for x in namer.random if x.domain is not Domain.INDEX}
    lone = len({x.symbol.domain for x in model.unknowns}) == len(model.unknowns)
    return replace(namer, label=label, priors=priors, random=random, lone=lone)


def _posterior(model: Model, names: Mapping[str, str] | None) -> Posterior | None:
    namer = _namer(model, names)
    labels = [x for x in model.unknowns if x.symbol.domain is Domain.INDEX and not x.indices]
    waiting = [x for x in reversed(model.unknowns) if x not in labels]
    waiting.sort(key=lambda x: x.symbol.domain is not Domain.REAL)  # a mean before its variance
    done: list[Elimination] = []
    log_kernel = add_all(stated_log_density(model, x) for x in model.variables)
    while waiting:
        found = _next_block(model, log_kernel, waiting, namer, tuple(x.symbol for x in labels))
        if found is None and len(waiting) == 1 and not labels:
            _refuse_power(model, log_kernel, waiting[0])
        if found is None or len(labels) > 1:
            return None
        waiting.remove(found.member.variable)
        done.append(found)
        log_kernel = found.remainder
    factors = [replace(x.member.variable, law=x.law) for x in done]
    for label in labels:
        member = Member.of(label)
        local = substitute(log_kernel, {label.symbol: member.stand_in})
        kernel = involving(log_terms(local, ()), {member.stand_in})
        factors.append(replace(label, law=finite_law(kernel, member, Support(Domain.INDEX), namer)))
    proper = all(x.law.family.draw is not None for x in model.variables)
    needs = () if proper else (y for x in factors for y in must_be_positive(x.law))
    conditions = tuple(map(Condition, dict.fromkeys(needs)))
    derivation = replace(_derivation(model, done, factors), conditions=conditions)
    evidence = _evidence(model, derivation, log_kernel) if proper and not labels else None
    return Posterior(tuple(factors), verified(in_shorthand(derivation)), evidence, conditions)


def _next_block(
    model: Model,
    log_kernel: Expr,
    waiting: list[Variable],
    namer: Namer,
    labels: tuple[Symbol, ...],
) -> Elimination | None:
    for variable in waiting:
        later = {x.symbol for x in waiting if x is not variable}
        support = support_of(variable, (variable, *model.children(variable.symbol)))
        if any(end.free_symbols & {*later, *labels} for end in support.ends if end):
            return None
        found = eliminate(log_kernel, variable, support, namer, later, labels)
        if found and found.solution.shift is None and not found.member.stacked:
            return found
    return None


def _refuse_power(model: Model, log_kernel: Expr, variable: Variable) -> None:
    """No power of x has a finite integral over (0, ∞), and no constant over the whole line."""
    x = variable.symbol
    if x.plates or not x.is_scalar:
        return
    support = support_of(variable, (variable, *model.children(x)))
    powers = all(
        [y.node for y in term.powers if x in y.node.free_symbols] == [log(x)]
        for term in involving(log_terms(log_kernel, {x}), {x})
    )
    if powers and support in (Support(Domain.POSITIVE), Support(Domain.REAL)):
        raise ImproperError(
            f"its marginal in ${latex(x)}$ would be a power, with no finite integral"
        )


def _data(model: Model) -> list[Symbol]:
    return [x.symbol for x in model.variables if x.symbol in model.observed]


def _derivation(model: Model, done: Sequence[Elimination], factors: list[Variable]) -> Derivation:
    unknowns = [x.symbol for x in factors]
    opened = {x.member.variable.symbol for x in done}
    used = [x for x in reversed(model.variables) if {x.symbol, *x.parents} & set(unknowns)]
    parts = [involving(log_terms(stated_log_density(model, x), opened), unknowns) for x in used]
    whole = log_terms(add_all(map(as_node, parts)), opened)
    lines = [
        (product_of([factor_of(model, x) for x in used]), "Bayes' rule"),
        (flat_product(as_product(part) for part in parts), "insert the densities"),
        (as_product(whole), "collect terms"),
    ]
    settled: list[Expr] = []
    for at, step in enumerate(done):
        variable, later = step.member.variable, unknowns[at + 1 :]
        found = step.solution.found

        def rest(log_part: Expr, later: list[Symbol] = later) -> Expr:
            return as_product(involving(log_terms(log_part, opened & {*later}), later))

        if found and step.law.family is NORMAL:
            square = over_members(variable, expanded_square(*found.square, variable.element))
            lines.append((flat_product([*settled, rest(step.constant), square]), "expand"))
        move = "complete the square" if step.law.family in (NORMAL, MATRIX_NORMAL) else _NAMING
        if lines[-1][1] == move == _NAMING:
            lines.pop()
        settled.append(over_members(variable, kernel_of(step.law, variable.element, later)))
        lines.append((flat_product([*settled, rest(step.remainder)]), move))
    statements = tuple(
        Statement(x.element, (*(y for y in unknowns if y in x.parents), *_data(model)), x.law)
        for x in factors
    )
    head = density(unknowns, _data(model), exp(model.log_joint))
    steps = distinct(Step("∝", line, reason) for line, reason in lines)
    return Derivation(
        head, steps, tuple(unknowns), statements, bounds=feasible_bounds(model, model.variables)
    )


def _evidence(model: Model, posterior: Derivation, log_evidence: Expr) -> Derivation:
    """Bayes' rule solved for its denominator, which is exact and needs no integral."""
    above = product_of([factor_of(model, x) for x in reversed(model.variables)])
    below = product_of(
        [
            over_members(model[symbol], density([x.left], x.given, exp(x.law.log_density(x.left))))
            for symbol, x in zip(posterior.varying, posterior.conclusions, strict=True)
        ]
    )
    ratio = n.Div(above, below)
    steps = (
        Step("=", ratio, "Bayes' rule"),
        Step("=", as_density(log_evidence), "the kernels cancel"),
    )
    head = density(_data(model), (), ratio)
    return verified(in_shorthand(Derivation(head, steps, bounds=posterior.bounds)))
