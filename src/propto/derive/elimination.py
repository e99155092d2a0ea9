"""Integrating one variable out of a kernel: its family's normaliser is the integral."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from propto.algebra.kernels import as_product, free_of, log_terms
from propto.algebra.normal import Normaliser
from propto.algebra.present import expand
from propto.algebra.rules import is_log
from propto.algebra.terms import as_node, combine, opened_in
from propto.derive.members import Member, replace_members
from propto.derive.naming import Namer
from propto.derive.solving import Solution, member_terms, solve
from propto.derive.supports import Support
from propto.expr import nodes as n
from propto.expr.build import sum_over
from propto.expr.nodes import Domain, Expr, Symbol
from propto.expr.traverse import substitute, walk
from propto.families.family import Law
from propto.families.table import MATRIX_NORMAL, NORMAL
from propto.model.model import Variable


class Elimination(NamedTuple):
    """kernel = the variable's law × exp(remainder)."""

    member: Member
    law: Law
    solution: Solution
    remainder: Expr
    """The log of the integral."""
    constant: Expr
    """The terms free of the variable once the kernel is multiplied out in it."""


def eliminate(
    log_kernel: Expr,
    variable: Variable,
    support: Support,
    namer: Namer,
    later: Collection[Symbol] = (),
    labels: tuple[Symbol, ...] = (),
) -> Elimination | None:
    """`later` are the variables that will be integrated out after this one."""
    symbol = variable.symbol
    if support.unsolved or symbol.domain in (Domain.INDEX, Domain.BINARY):
        return None
    member, (kernel,) = member_terms(variable, [log_kernel], support)
    if symbol in as_node(kernel).free_symbols:
        return None
    solution = solve(kernel, member, support, namer, labels)
    law, x = solution.law, member.stand_in
    if law is None or not (solution.found or law.family is MATRIX_NORMAL):
        return None
    normal = law.family in (NORMAL, MATRIX_NORMAL)
    named = (y for y in walk(*law.parameters[1:]) if isinstance(y, n.Named))
    if normal and any(y.free_symbols & {*later} for y in named):
        return None  # the log determinant of such a precision is no family's statistic
    inner = replace(symbol, domain=support.domain)
    moved = (
        _put(log_kernel, member, inner[member.indices] if member.indices else inner, solution.shift)
        if not member.stacked
        else log_kernel
    )
    constant = as_node(free_of(Normaliser({inner}).form(moved), {inner}))
    if normal and law.parameters[0].free_symbols.isdisjoint(later):
        # The kernel's value at the mean is a sum of squares, in which nothing cancels.
        mean = law.parameters[0]
        rest, own = _put(log_kernel, member, mean), law.log_density(mean)
    else:
        rest, own = constant, as_node(free_of(Normaliser({x}).form(law.log_density(x)), {x}))
    remainder = as_node(log_terms(rest - sum_over(member.indices, own), later))
    return Elimination(member, law, solution, remainder, constant)


def _put(node: Expr, member: Member, value: Expr, shift: Expr | None = None) -> Expr:
    """The expression with each member set to a value, which may use the member's indices."""
    symbol = member.variable.symbol
    node, value = opened_in(node, symbol), value if shift is None else value + shift
    if member.stacked:
        return replace_members(node, symbol, lambda at: n.Element(value, at[0]))
    if not symbol.plates:
        return substitute(node, {symbol: value})
    return replace_members(
        node, symbol, lambda at: substitute(value, dict(zip(member.indices, at, strict=True)))
    )


def as_density(log_density: Expr) -> Expr:
    """exp of a remainder, with powers of 2 and π cancelled even through names such as ν_n."""
    form = log_terms(log_density, ())
    numeric = [
        term
        for term in form
        if any(is_log(x.base) and not x.base.free_symbols for x in term.powers)
    ]
    opened = log_terms(expand(as_node(tuple(numeric))), ())
    shorter = min(opened, tuple(numeric), key=len)
    return as_product(combine([*shorter, *(term for term in form if term not in numeric)]))
