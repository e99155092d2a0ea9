"""Full conditionals, found from the sufficient statistics of the joint."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from propto.algebra.kernels import as_product, flat_product, involving, log_terms
from propto.algebra.normal import TooLarge
from propto.algebra.present import present, simplify
from propto.algebra.terms import Form, as_node, combine
from propto.derive.compounds import compound_law
from propto.derive.densities import (
    EVERYTHING_ELSE,
    density,
    distinct,
    expanded_square,
    factor_of,
    feasible_bounds,
    kernel_of,
    product_of,
)
from propto.derive.matching import Match, match, must_be_positive, spoiler
from propto.derive.members import Member, log_density_by_cases
from propto.derive.naming import Namer
from propto.derive.results import (
    Condition,
    Conditional,
    Derivation,
    DerivationError,
    Statement,
    Step,
)
from propto.derive.sizes import with_symbolic_sizes
from propto.derive.supports import Support, support_of, threshold
from propto.derive.verification import verified
from propto.expr import nodes as n
from propto.expr.build import add_all, exp, index, log
from propto.expr.latex import latex
from propto.expr.names import python_name
from propto.expr.nodes import ONE, ZERO, Domain, Expr, Symbol
from propto.expr.traverse import fresh, substitute, walk
from propto.families.family import Law
from propto.families.table import BERNOULLI, CATEGORICAL, NORMAL
from propto.model.model import Model, Variable


class Solution(NamedTuple):
    """What a kernel turned out to be, in the stand-in of its member."""

    law: Law | None = None
    found: Match | None = None
    shift: Expr | None = None


def full_conditionals(model: Model, verify: bool = True) -> tuple[Conditional, ...]:
    return with_symbolic_sizes(_conditionals, model, model.unknowns, verify, None)


def full_conditional(
    model: Model, symbol: Symbol, verify: bool = True, names: Mapping[str, str] | None = None
) -> Conditional:
    """`names` gives the LaTeX for intermediates by word, such as "mean" and "precision"."""
    return with_symbolic_sizes(_conditionals, model, (model[symbol],), verify, names)[0]


def _conditionals(
    model: Model, variables: tuple[Variable, ...], verify: bool, names: Mapping[str, str] | None
) -> tuple[Conditional, ...]:
    namer = model_namer(model, names)
    found = []
    for variable in variables:
        try:
            found.append(_conditional(model, variable, namer, verify))
        except (DerivationError, TooLarge) as error:
            line = "" if variable.line is None else f"line {variable.line}: "
            name = python_name(variable.symbol.name)
            raise DerivationError(f"{line}cannot derive the law of {name}: {error}") from None
    return tuple(found)


def model_namer(model: Model, wishes: Mapping[str, str] | None = None) -> Namer:
    parts = (part for x in model.variables for part in (x.element, *x.law.parameters))
    return replace(Namer.beside(parts, wishes), random={x.symbol for x in model.unknowns})


def _conditional(model: Model, variable: Variable, namer: Namer, verify: bool) -> Conditional:
    symbol = variable.symbol
    factors = (variable, *model.children(symbol))
    support = support_of(variable, factors)
    logs = [
        log_density_by_cases(x, symbol) for x in factors if x is variable or not threshold(x.law)
    ]
    member, parts = member_terms(variable, [*logs, *support.unsolved], support)
    kernel = combine(term for part in parts for term in part)
    if len(factors) == 1 and variable.law.family.draw is not None:
        solution = Solution(variable.law)
    else:
        solution = solve(kernel, member, support, namer)
    law, x = solution.law, member.stand_in
    odd = None if law else _spoiler(kernel, x, variable)
    improper = law is not None and variable.law.family.draw is None
    conditional = Conditional(
        variable,
        law,
        member.restore(present(kernel)),
        Derivation(ONE, ()),
        support.lower or _narrowed(support, symbol, 0),
        support.upper or _narrowed(support, symbol, 1),
        solution.shift,
        odd and member.restore(odd),
        tuple(map(Condition, must_be_positive(law))) if law and improper else (),
        independent=symbol not in as_node(kernel).free_symbols,
        stacked=member.stacked,
    )
    steps = _steps(model, factors, member, parts, solution, support)
    derivation = _derivation(model, conditional, factors, member, steps)
    return replace(conditional, derivation=verified(derivation) if verify else derivation)


def _narrowed(support: Support, symbol: Symbol, side: int) -> Expr | None:
    return None if support.domain is symbol.domain else support.ends[side]


def _spoiler(kernel: Form, x: Symbol, variable: Variable) -> Expr | None:
    try:
        return spoiler(kernel, x, variable.law.family)
    except TooLarge:
        return None


def member_terms(
    variable: Variable, logs: list[Expr], support: Support
) -> tuple[Member, list[Form]]:
    """One member's terms; or those of all, if they are entangled but jointly normal."""
    symbol = variable.symbol
    member = Member.of(variable, support.domain)
    parts = [member.terms(part) for part in logs]
    entangled = any(symbol in term.free_symbols for part in parts for term in part)
    if (
        entangled
        and len(symbol.plates) == 1
        and symbol.is_scalar
        and support == Support(Domain.REAL)
    ):
        whole = Member.all_of(variable)
        together = [whole.terms(part) for part in logs]
        if match(combine(term for part in together for term in part), whole.stand_in, support):
            return whole, together
    return member, parts


def solve(
    kernel: Form, member: Member, support: Support, namer: Namer, labels: tuple[Symbol, ...] = ()
) -> Solution:
    """`labels` are further symbols that a name should show its dependence on."""
    x, prior = member.stand_in, member.variable.law
    if x.is_scalar and x.domain in (Domain.INDEX, Domain.BINARY):
        return Solution(finite_law(kernel, member, support, namer))
    try:
        if found := match(kernel, x, support, prior.family):
            return Solution(found.law(namer, x, (*labels, *member.indices), prior), found)
        if law := compound_law(kernel, x, support):
            return Solution(law)
        if support.lower is not None and support.upper is None:
            domain = Domain.COUNT if x.domain.discrete else Domain.POSITIVE
            excess = replace(x, domain=domain)
            moved = substitute(as_node(kernel), {x: excess + support.lower})
            terms = involving(log_terms(moved, {excess}), {excess})
            if found := match(terms, excess, Support(domain)):
                return Solution(found.law(namer, x, member.indices, None), found, support.lower)
            if law := compound_law(terms, excess, Support(domain)):
                return Solution(law, shift=support.lower)
    except TooLarge:
        pass
    return Solution()


def finite_law(kernel: Form, member: Member, support: Support, namer: Namer) -> Law:
    """Any kernel on finitely many values is a law: its values are the weights."""
    x = member.stand_in
    weight = flat_product([as_product(kernel), support.indicator(x)])
    if x.domain is Domain.INDEX:
        levels = x.levels or member.variable.law.parameters[0].shape.rows
        k = fresh(index("k", levels), weight, *member.indices)
        named = namer.name("weight", substitute(weight, {x: k}), x, (*member.indices, k))
        other = fresh(k, named, *member.indices)
        total = n.Sum(other, substitute(named, {k: other}), ONE, levels)
        return CATEGORICAL(n.Stack(k, named / total, levels))
    on, off = (substitute(as_node(kernel), {x: value}) for value in (ONE, ZERO))
    log_odds = simplify(on - off)
    if log(ZERO) not in walk(log_odds) and support.indicator(x) == ONE:
        return BERNOULLI(n.Call("logistic", (namer.name("odds", log_odds, x, member.indices),)))
    on, off = (simplify(substitute(weight, {x: value})) for value in (ONE, ZERO))
    on = namer.name("weight", on, x, member.indices)
    return BERNOULLI(on / (on + off))


def _steps(
    model: Model,
    factors: tuple[Variable, ...],
    member: Member,
    parts: list[Form],
    solution: Solution,
    support: Support,
) -> list[Step]:
    x, law, found = member.stand_in, solution.law, solution.found
    seen_from = None if member.stacked else member.variable
    bayes = product_of([factor_of(model, factor, seen_from) for factor in factors])
    lines = [(flat_product(as_product(part) for part in parts), "insert the densities")]
    kernel = combine(term for part in parts for term in part)
    if found is None or law is None or solution.shift is not None:
        lines.append((as_product(kernel), "collect terms"))
    elif found.is_normal and found.family.variate.domain is Domain.REAL:
        lines.append((expanded_square(*found.square, x), "expand and collect"))
        lines.append((kernel_of(NORMAL(*law.parameters[:2]), x), "complete the square"))
    else:
        lines.append((kernel_of(law, x), "collect terms"))
    shown = (
        Step("∝", member.restore(flat_product([line, support.indicator(x)])), reason)
        for line, reason in lines
    )
    return list(distinct([Step("∝", bayes, "Bayes' rule"), *shown]))


def _derivation(
    model: Model,
    conditional: Conditional,
    factors: tuple[Variable, ...],
    member: Member,
    steps: list[Step],
) -> Derivation:
    variable, law = conditional.variable, conditional.law
    # At random points the other members' thresholds would almost always make the joint zero.
    tests = [x for x in factors[1:] if threshold(x.law)]
    joint = exp(add_all(x.log_density for x in factors if x not in tests))
    left = variable.symbol if member.stacked else variable.element
    return Derivation(
        density(
            [left],
            [EVERYTHING_ELSE],
            flat_product([joint, *(factor_of(model, x, variable) for x in tests)]),
        ),
        tuple(steps),
        (variable.symbol,),
        (Statement(conditional.left, (EVERYTHING_ELSE,), law),) if law else (),
        conditional.conditions,
        feasible_bounds(factors),
        member.indices,
        "" if law else _why_not(conditional),
    )


def _why_not(conditional: Conditional) -> str:
    if conditional.spoiler is not None:
        term = latex(conditional.spoiler)
        return f"This is no standard law: the term ${term}$ of its log spoils conjugacy."
    if conditional.lower is not None or conditional.upper is not None:
        return "This is no standard law: its support is cut short."
    return "This is no standard law."
