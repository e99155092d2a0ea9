"""From the terms of a log kernel to the law that they make."""

from dataclasses import replace
from typing import NamedTuple

from propto.algebra.kernels import as_product, flat_product, involving, log_terms
from propto.algebra.normal import TooLarge
from propto.algebra.present import simplify
from propto.algebra.terms import Form, as_node, combine, replace_part
from propto.derive.compounds import compound_law
from propto.derive.matching import Match, match
from propto.derive.members import Member
from propto.derive.naming import Namer
from propto.derive.supports import Support
from propto.expr import nodes as n
from propto.expr.build import index, log
from propto.expr.nodes import ONE, ZERO, Domain, Expr, Symbol
from propto.expr.traverse import fresh, substitute, transform, walk
from propto.families.family import Law
from propto.families.table import BERNOULLI, CATEGORICAL, MATRIX_NORMAL
from propto.model.model import Variable


class Solution(NamedTuple):
    """What a kernel turned out to be, in the stand-in of its member."""

    law: Law | None = None
    found: Match | None = None
    shift: Expr | None = None


def member_terms(
    variable: Variable, logs: list[Expr], support: Support, jointly: bool = True
) -> tuple[Member, list[Form]]:
    """One member's terms; or those of all, if they are entangled but jointly normal."""
    symbol = variable.symbol
    member = Member.of(variable, support.domain)
    parts = [member.terms(part) for part in logs]
    entangled = any(symbol in term.free_symbols for part in parts for term in part)
    listed = len(symbol.plates) == 1 and symbol.is_scalar
    if jointly and entangled and listed and support == Support(Domain.REAL):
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
            named = law.family is MATRIX_NORMAL
            return Solution(_with_names(law, member, namer) if named else law)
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


def _with_names(law: Law, member: Member, namer: Namer) -> Law:
    """A matrix normal law, with its precision and its mean named."""
    parameters, x = law.parameters, member.stand_in
    for spread in parameters[1:]:
        if isinstance(spread, n.Inverse) and isinstance(spread.operand, n.Add):
            named = n.Inverse(namer.name("precision", spread.operand, x, member.indices))
            parameters = tuple(replace_part(y, spread, named) for y in parameters)
    like = member.variable.law.parameters[:1]
    return law.family(namer.name("mean", parameters[0], x, member.indices, like), *parameters[1:])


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
    on, off = (
        simplify(transform(simplify(substitute(weight, {x: value})), _power_of_zero))
        for value in (ONE, ZERO)
    )
    on = namer.name("weight", on, x, member.indices)
    return BERNOULLI(on / (on + off))


def _power_of_zero(node: Expr) -> Expr | None:
    match node:
        case n.Pow(n.ZERO, count):
            return n.Indicator(count, "=", ZERO)
    return None
