"""Limits that cut a law short."""

import re
from dataclasses import replace
from itertools import pairwise

from propto.expr.nodes import Domain
from propto.families.family import Family
from propto.families.table import TRUNCATED_NORMAL, families_spelt
from propto.model.model import ModelError, Variable
from propto.notes.syntax import Node
from propto.reading.conventions import spelling_of
from propto.reading.lowering import Lowering
from propto.reading.models.rows import (
    INFINITY,
    ONE,
    TWO,
    ZERO,
    Draft,
    Row,
    bound_in,
    law,
    node,
    shown,
)
from propto.reading.terms import is_density, members, names_in, stem

_DOMAINS = [
    (ZERO, INFINITY),
    (ZERO, ONE),
    (node("neg", ONE), ONE),
    (node("neg", INFINITY), INFINITY),
]
_SIGNS = {"<": "<", "\\leq": "<", ">": ">", "\\geq": ">"}
_JOINING = re.compile(
    r"\$[ ,]*(with|for|where|subject to|(truncated|restricted|constrained) to)? *$"
)


def constraints(draft: Draft) -> None:
    """`β ~ N(0, 1), β > 0` is a truncated law."""
    for row, after in pairwise(list(draft.rows)):
        if row.relation == "\\propto" and is_density(row.left) and _adjoins(row, after):
            _confine_prior(draft, row, after)
        limits = _limits(after, row.left) if row.is_law and _adjoins(row, after) else None
        if limits is None or any(x.bounds for x in _families(row)):
            continue
        real = any(x.variate.domain is Domain.REAL for x in _families(row))
        if limits != _DOMAINS[-1] and (real or limits not in _DOMAINS):
            _cut(draft, row, limits)
            draft.assumptions.append(
                f"The law of {shown(row.left)} is cut at the limits beside it."
            )


def _confine_prior(draft: Draft, row: Row, after: Row) -> None:
    """`p(θ) ∝ 1, 0 < θ < 5` is a uniform law. The ends of a domain are read as that domain."""
    for variable in members(row.left[0]):
        limits = _limits(after, variable)
        if limits is None or limits in _DOMAINS or draft.law_of(variable.value):
            continue
        if (
            names_in(row.right)
            or len(row.left[0].children) > 1
            or INFINITY in node("tuple", *limits).walk()
        ):
            raise draft.error(after, "a prior between such limits must be uniform or normal")
        draft.swap(row, row.saying(variable, "\\sim", law("Uniform", *limits)))


def half_laws(draft: Draft) -> None:
    """A standard deviation is positive, so its Cauchy(0, s) or N(0, s) law is the half of one."""
    spreads = {x.right[-1] for x in draft.rows if x.families & {"Normal", "StudentT"}}
    for row in [x for x in draft.rows if x.families in ({"Normal"}, {"Cauchy"})]:
        spread = {row.left, node("pow", row.left, TWO)} & spreads
        scale = spread and stem(row.left.value) in ("\\sigma", "\\tau")
        if scale and row.right.children[2:3] == (ZERO,) and row.left.value not in draft.limits:
            _cut(draft, row, (ZERO, INFINITY))
            draft.assumptions.append(f"As a scale, {shown(row.left)} is taken to be positive.")


def _cut(draft: Draft, row: Row, limits: tuple[Node, Node]) -> None:
    if row.families == {"Normal"}:
        draft.limits[row.left.value] = limits
    elif row.families == {"Cauchy"} and (*row.right.children[2:3], *limits) == (
        ZERO,
        ZERO,
        INFINITY,
    ):
        draft.swap(row, row.with_right(law("HalfCauchy", row.right[-1])))
    else:
        raise draft.error(row, "only a normal law can be cut short")


def truncated(draft: Draft, lowering: Lowering, variable: Variable) -> Variable:
    """A normal law is cut after it is lowered, so that it keeps the convention of the others."""
    limits = draft.limits.get(variable.symbol.name)
    if limits is None:
        return variable
    if not variable.symbol.is_scalar:
        raise ModelError("only the law of a scalar can be cut short", variable.line)
    ends = (lowering.lower(x, bound_in(variable)) for x in limits)
    return replace(variable, law=TRUNCATED_NORMAL(*variable.law.parameters, *ends))


def _families(row: Row) -> list[Family]:
    return [x for x in families_spelt(spelling_of(row.right)) if isinstance(x, Family)]


def _adjoins(row: Row, after: Row) -> bool:
    return after.chain.formula == row.chain.formula or bool(_JOINING.search(after.chain.before))


def _limits(row: Row, variable: Node) -> tuple[Node, Node] | None:
    """From x > a, x < b, a < x < b or |x| < b."""
    trees = [side.tree for side in row.chain.sides]
    signs = "".join(_SIGNS.get(x, "?") for x in row.chain.relations)
    if signs == "<<" and trees[1] == variable:
        return trees[0], trees[2]
    if signs == "<" and trees[0] == node("bars", variable):
        return node("neg", trees[1]), trees[1]
    if signs in ("<", ">") and trees[0] == variable and variable.kind == "symbol":
        return (trees[1], INFINITY) if signs == ">" else (node("neg", INFINITY), trees[1])
    return None
