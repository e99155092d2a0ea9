"""Full conditionals, found from the sufficient statistics of the joint."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from propto.algebra.kernels import as_product, flat_product
from propto.algebra.normal import TooLarge
from propto.algebra.present import present
from propto.algebra.terms import Form, as_node, combine
from propto.derive.cases import log_density_by_cases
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
from propto.derive.matching import must_be_positive
from propto.derive.members import Member, hides_member
from propto.derive.naming import Namer, model_namer
from propto.derive.nonstandard import Excuse, excuse, inside_a_sum
from propto.derive.results import (
    Condition,
    Conditional,
    Derivation,
    DerivationError,
    Statement,
    Step,
)
from propto.derive.shorthand import in_shorthand
from propto.derive.sizes import with_symbolic_sizes
from propto.derive.solving import Solution, member_terms, solve
from propto.derive.supports import Support, support_of, threshold
from propto.derive.verification import verified
from propto.expr.build import add_all, exp
from propto.expr.names import python_name
from propto.expr.nodes import Domain, Expr, Symbol
from propto.families.table import MATRIX_NORMAL, NORMAL
from propto.model.model import Model, Variable

Line = tuple[Expr, str]
"""A formula in a member's stand-in, and the reason for it."""


def full_conditionals(
    model: Model, verify: bool = True, blocks: bool = True
) -> tuple[Conditional, ...]:
    """Normal members that meet in a term get one joint law.

    Without `blocks` they do so only if they meet as a vector, as in Xβ; x_t and x_{t-1} do not.
    """
    return with_symbolic_sizes(_conditionals, model, model.unknowns, verify, None, blocks)


def full_conditional(
    model: Model, symbol: Symbol, verify: bool = True, names: Mapping[str, str] | None = None
) -> Conditional:
    """`names` gives the LaTeX for intermediates by word, such as "mean" and "precision"."""
    return with_symbolic_sizes(_conditionals, model, (model[symbol],), verify, names, True)[0]


def _conditionals(
    model: Model,
    variables: tuple[Variable, ...],
    verify: bool,
    names: Mapping[str, str] | None,
    blocks: bool,
) -> tuple[Conditional, ...]:
    namer = model_namer(model, names)
    found = []
    for variable in variables:
        summed = any(
            hides_member(x, variable.symbol) for y in model.variables for x in y.law.parameters
        )
        try:
            conditional = _conditional(model, variable, namer, blocks or summed)
            if verify:
                verified(conditional.derivation)
        except (DerivationError, TooLarge) as error:
            line = "" if variable.line is None else f"line {variable.line}: "
            name = python_name(variable.symbol.name)
            raise DerivationError(f"{line}cannot derive the law of {name}: {error}") from None
        found.append(conditional)
    return tuple(found)


def _conditional(model: Model, variable: Variable, namer: Namer, jointly: bool) -> Conditional:
    symbol = variable.symbol
    factors = (variable, *model.children(symbol))
    support = support_of(variable, factors)
    smooth = (x for x in factors if x is variable or not threshold(x.law))
    logs = [*(log_density_by_cases(x, {symbol}) for x in smooth), *support.unsolved]
    member, parts = member_terms(variable, logs, support, jointly)
    kernel = combine(term for part in parts for term in part)
    independent = symbol not in as_node(kernel).free_symbols
    proper = variable.law.family.draw is not None
    if len(factors) == 1 and proper and independent:
        solution = Solution(variable.law)
    else:
        solution = solve(kernel, member, support, namer)
    law = solution.law
    if law is None and (why_not := inside_a_sum(logs, parts, member)):
        lines = list(why_not.lines)
    else:
        why_not = Excuse() if law else excuse(kernel, member, support, namer)
        lines = [*_lines(member.stand_in, parts, solution), *why_not.lines]
    chain = replace(_chain(model, factors, member, lines, support), remark=why_not.remark)
    conditional = Conditional(
        variable,
        law,
        member.restore(present(kernel)),
        chain,
        support.lower or _narrowed(support, symbol, 0),
        support.upper or _narrowed(support, symbol, 1),
        solution.shift,
        why_not.spoiler,
        tuple(map(Condition, must_be_positive(law))) if law and not proper else (),
        independent,
        member.stacked,
    )
    conclusions = (Statement(conditional.left, (EVERYTHING_ELSE,), law),) if law else ()
    chain = replace(chain, conclusions=conclusions, conditions=conditional.conditions)
    return replace(conditional, derivation=in_shorthand(chain))


def _narrowed(support: Support, symbol: Symbol, side: int) -> Expr | None:
    return None if support.domain is symbol.domain else support.ends[side]


def _lines(x: Symbol, parts: list[Form], solution: Solution) -> list[Line]:
    law, found = solution.law, solution.found
    lines = [(flat_product(as_product(part) for part in parts), "insert the densities")]
    if found is None or law is None or solution.shift is not None:
        kernel = combine(term for part in parts for term in part)
        lines.append((as_product(kernel), "collect terms"))
        if law and law.family is MATRIX_NORMAL:
            lines.append((kernel_of(law, x), "complete the square"))
    elif found.is_normal and found.family.variate.domain is Domain.REAL:
        lines.append((expanded_square(*found.square, x), "expand and collect"))
        lines.append((kernel_of(NORMAL(*law.parameters[:2]), x), "complete the square"))
    else:
        lines.append((kernel_of(law, x), "collect terms"))
    return lines


def _chain(
    model: Model, factors: Sequence[Variable], member: Member, lines: list[Line], support: Support
) -> Derivation:
    """From the joint, by Bayes' rule, through the lines."""
    variable, inside = member.variable, support.indicator(member.stand_in)
    seen_from = None if member.stacked else variable
    bayes = product_of([factor_of(model, factor, seen_from) for factor in factors])
    steps = (Step("∝", member.restore(flat_product([x, inside])), why) for x, why in lines)
    # At random points the other members' thresholds would almost always make the joint zero.
    tests = [x for x in factors[1:] if threshold(x.law)]
    joint = exp(add_all(x.log_density for x in factors if x not in tests))
    joint = flat_product([joint, *(factor_of(model, x, variable) for x in tests)])
    left = variable.symbol if member.stacked else variable.element
    return Derivation(
        density([left], [EVERYTHING_ELSE], joint),
        distinct([Step("∝", bayes, "Bayes' rule"), *steps]),
        (variable.symbol,),
        bounds=feasible_bounds(model, factors),
        member=member.indices,
    )
