"""What can be said of a kernel that is no standard law."""

from collections.abc import Sequence
from typing import NamedTuple

from propto.algebra.kernels import as_product, flat_product, involving, log_terms
from propto.algebra.normal import TooLarge
from propto.algebra.present import simplify
from propto.algebra.rules import is_log
from propto.algebra.terms import Form, as_node
from propto.derive.densities import kernel_of
from propto.derive.matching import match, spoiler
from propto.derive.members import Member, hides_member
from propto.derive.naming import Namer
from propto.derive.supports import Support
from propto.expr.build import log, sqrt
from propto.expr.latex import latex
from propto.expr.nodes import Domain, Expr, Symbol
from propto.expr.traverse import substitute
from propto.families.family import Law
from propto.model.statements import law_latex


class Excuse(NamedTuple):
    remark: str = ""
    spoiler: Expr | None = None
    lines: tuple[tuple[Expr, str], ...] = ()
    """Further steps, with their reasons, that bear the remark out."""


def excuse(kernel: Form, member: Member, support: Support, namer: Namer) -> Excuse:
    x = member.stand_in
    try:
        if law := _law_of(as_node(kernel), member, namer):
            remark = f"This is no standard law, but ${law_latex(law)}$ cut short to that range."
            return Excuse(remark, None, ((kernel_of(law, x), "collect terms"),))
        term = spoiler(kernel, x, member.variable.law.family)
        square = _law_of_square(kernel, member, namer)
    except TooLarge:
        term = square = None
    term = term and member.restore(term)
    remark = _blaming(term)
    if x.domain.discrete and None not in support.ends:
        remark = (
            "This is no standard law, but it has finitely many values: their sum normalises it."
        )
    if square is None:
        return Excuse(remark, term)
    cut = ", cut short to that range" * (support.ends != Support(x.domain).ends)
    remark += f" But ${latex(member.restore(x**2))}$ is ${law_latex(square)}${cut}."
    line = flat_product([x, kernel_of(square, x**2)])
    return Excuse(remark, term, ((line, "in terms of the square"),))


def inside_a_sum(logs: Sequence[Expr], parts: Sequence[Form], member: Member) -> Excuse | None:
    """In log Σ_k W_{ik} H_{kj} no member can be set apart, so that density stays as it is.

    `parts` are the member's terms of each of the logs.
    """
    symbol, shown, culprits = member.variable.symbol, [], []
    for log_density, part in zip(logs, parts, strict=True):
        terms = involving(log_terms(log_density, {symbol}), {symbol})
        whole = tuple(term.apart_from(*member.indices) for term in terms)
        logged = (term for term in whole if any(is_log(x.base) for x in term.powers))
        tangled = [term for term in logged if hides_member(term.summand, symbol)]
        shown.append(as_product(whole if tangled else part))
        culprits += tangled
    if not culprits:
        return None
    term = simplify(culprits[0].node)
    return Excuse(_blaming(term), term, ((flat_product(shown), "insert the densities"),))


def _blaming(term: Expr | None) -> str:
    cause = f": the term ${latex(term)}$ of its log spoils conjugacy" if term else ""
    return f"This is no standard law{cause}."


def _law_of(log_kernel: Expr, member: Member, namer: Namer) -> Law | None:
    """On the whole of the variable's domain."""
    x = member.stand_in
    found = match(involving(log_terms(log_kernel, {x}), {x}), x, Support(x.domain))
    return found.law(namer, x, member.indices, None) if found else None


def _law_of_square(kernel: Form, member: Member, namer: Namer) -> Law | None:
    """A standard deviation may have no standard law when its square has one."""
    x: Symbol = member.stand_in
    if x.domain is not Domain.POSITIVE or not x.is_scalar:
        return None
    return _law_of(substitute(as_node(kernel), {x: sqrt(x)}) - log(x) / 2, member, namer)
