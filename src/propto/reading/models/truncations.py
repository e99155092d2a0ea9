"""Limits that cut a law short."""

import re
from dataclasses import replace
from itertools import pairwise, product

from propto.expr.nodes import Domain
from propto.families.family import Family
from propto.families.table import TRUNCATED_NORMAL, families_spelt
from propto.model.model import ModelError, Variable
from propto.notes.syntax import Node
from propto.reading.conventions import spelling_of
from propto.reading.declarations import NEARBY
from propto.reading.limits import INFINITY, MINUS_INFINITY, limits_on
from propto.reading.lowering import Lowering
from propto.reading.models.refusals import CENSORING
from propto.reading.models.rows import (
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
from propto.reading.terms import is_density, members, names_in, stem, subject_of

_DOMAINS = [(ZERO, INFINITY), (ZERO, ONE), (node("neg", ONE), ONE), (MINUS_INFINITY, INFINITY)]
_JOINING = re.compile(
    r"\$[ ,]*(with|for|where|subject to|(truncated|restricted|constrained) to)? *$"
)
_IMPOSING = re.compile(
    r"\b(subject to|such that|with|(constrain|restrict|impos|requir)\w*)"
    r"( (to|that|the|an?|by|satisfy|be|\w+ing))*[\s:]*$"
)
_CUT = re.compile(
    r"[\s,(]*(?:(?:but|and|which|is|are|distribution|prior) )*(?:\w+-)?"
    r"(?P<verb>truncated|restricted|constrained|censored)\b\s*(?P<how>.*)",
    re.S,
)
_HALF_LINE = re.compile(r"\\mathbb\{R\}[_^]\{?(\+|>0|\\geq0)\}?")
_INTERVAL = re.compile(r"to (?:(?:lie in |the interval ))*\$[(\[]([^,$]+),([^,$]+)[)\]]\$")
_POSITIVE = re.compile(
    r"to (be |the )?(positive|non-?negative)|(from )?below at (zero|\$?0\b(?!\.\d))"
)


def constraints(draft: Draft) -> None:
    """`β ~ N(0, 1), β > 0` is a truncated law. What cannot be read as one is refused."""
    laws = [at for at, row in enumerate(draft.rows) if row.is_law or row.relation == "\\propto"]
    for row, after in pairwise(draft.rows[: max(laws, default=0) + NEARBY // 2]):
        if row.relation == "\\propto" and is_density(row.left) and _adjoins(row, after):
            _confine_prior(draft, row, after)
        elif (row.is_law and _adjoins(row, after)) or _is_imposed(row, after):
            _impose(draft, after)


def _is_imposed(row: Row, after: Row) -> bool:
    if after.chain.formula == row.chain.formula:
        return row.span is not None
    return bool(_IMPOSING.search(after.chain.before))


def _impose(draft: Draft, constraint: Row) -> None:
    trees, relations = _as_comparison(constraint)
    laws = [*filter(None, map(draft.law_of, sorted(names_in(*trees))))]
    indices = {x for row in draft.rows for symbol in row.symbols for x in symbol.children}
    if not laws or not indices.isdisjoint(trees) or any(x.has("apply", "moment") for x in trees):
        return
    if not set(relations) <= {"<", ">", "\\leq", "\\geq"}:
        totals = constraint.left.kind in ("sum", "add") and constraint.right.kind == "number"
        if totals and all(map(_is_real, laws)):
            raise draft.error(constraint, "a constraint on a sum is not read; eliminate one term")
    elif not any(family.bounds for row in laws for family in _families(row)):
        for sides in product(*map(members, trees)):  # as in a, b > 0
            _limit(draft, constraint, sides, relations)


def _limit(draft: Draft, constraint: Row, sides: tuple[Node, ...], relations: list[str]) -> None:
    """One comparison, in which one variable may have a law."""
    names = [x for x in names_in(*sides) if draft.law_of(x)]
    if not names:
        return
    row = draft.law_of(names[0])
    written = next(x[0] if x.kind == "bars" else x for x in sides if names[0] in names_in(x))
    subject, limits = subject_of(written), limits_on(written, sides, relations)
    if not (row and subject and limits) or len(names) > 1:
        raise draft.error(constraint, "a constraint must set one variable between known limits")
    nonzero = "Poisson" in row.families and relations in (["<"], [">"])
    squared = subject.squared and limits == _DOMAINS[0]
    if nonzero or not (squared or _is_implied(row, limits)):
        _cut(draft, row, written, limits)
        draft.assumptions.append(f"The law of {shown(written)} is cut at the limits beside it.")


def _is_real(row: Row) -> bool:
    plain = all(x.kind in ("symbol", "array") for x in members(row.left))
    return plain and any(x.variate.domain is Domain.REAL for x in _families(row))


def _is_implied(row: Row, limits: tuple[Node, Node]) -> bool:
    return limits == _DOMAINS[-1] or (not _is_real(row) and limits in _DOMAINS)


def worded_limits(draft: Draft) -> None:
    """A law that is "truncated to (−1, 1)" is cut, and one that is cut in other words refused."""
    thresholds = any(x.right.has("indicator", "cases") for x in draft.rows)
    for row in {x.chain.formula: x for x in draft.rows if x.is_law}.values():
        found = _CUT.match(row.chain.after)
        if not found or row.left.value in draft.limits or "TruncatedNormal" in row.families:
            continue
        how = " ".join(found["how"].split())
        interval = _INTERVAL.match(how)
        if found["verb"] == "censored":
            if not thresholds:
                raise draft.error(row, f"this variable is said to be censored. {CENSORING}")
        elif interval or _POSITIVE.match(how):
            read = draft.reading.read_text
            limits = (read(interval[1]), read(interval[2])) if interval else (ZERO, INFINITY)
            if not _is_implied(row, limits) or "Poisson" in row.families:
                for variable in members(row.left):
                    _cut(draft, row, variable, limits)
        elif not any(x.bounds for x in _families(row)):
            advice = "only a normal law can be, with limits such as a < x < b"
            raise draft.error(row, f"this law is said to be {found['verb']}; {advice}")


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
            _cut(draft, row, row.left, (ZERO, INFINITY))
            draft.assumptions.append(f"As a scale, {shown(row.left)} is taken to be positive.")


def _cut(draft: Draft, row: Row, variable: Node, limits: tuple[Node, Node]) -> None:
    halved = (*row.right.children[2:3], *limits) == (ZERO, ZERO, INFINITY)
    if row.families == {"Normal"} and variable.kind == "symbol" and _is_real(row):
        draft.limits[variable.value] = limits
    elif row.families == {"Cauchy"} and halved and variable == row.left:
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
    return limits_on(variable, *_as_comparison(row))


def _as_comparison(row: Row) -> tuple[list[Node], list[str]]:
    """The sides and relations, with x ∈ (a, b) as a < x < b."""
    if row.chain.relations == ["\\in"]:
        text = row.chain.sides[1].latex.replace(" ", "")
        if text[:1] in "([" and row.right.kind == "tuple" and len(row.right.children) == 2:
            return [row.right[0], row.left, row.right[1]], ["\\leq"] * 2
        if _HALF_LINE.fullmatch(text):
            return [ZERO, row.chain.head], ["\\leq"]
    return [side.tree for side in row.chain.sides], row.chain.relations
