"""Cutting a law or a density short."""

from dataclasses import replace
from typing import NamedTuple

from propto.expr.nodes import Domain
from propto.families.table import TRUNCATED_NORMAL
from propto.model.model import ModelError, Variable
from propto.notes.syntax import Node
from propto.reading.facts import Fact
from propto.reading.limits import INFINITY, MINUS_INFINITY
from propto.reading.lowering import Lowering
from propto.reading.models.rows import (
    ONE,
    TWO,
    ZERO,
    Draft,
    Row,
    bound_in,
    law,
    node,
    relation,
    shown,
)
from propto.reading.terms import members, names_in, stem, subject_of

_DOMAINS = {
    (ZERO, INFINITY): Domain.POSITIVE,
    (ZERO, ONE): Domain.UNIT,
    (node("neg", ONE), ONE): Domain.CORRELATION,
    (MINUS_INFINITY, INFINITY): Domain.REAL,
}


class Limits(NamedTuple):
    lower: Node
    upper: Node
    strict: bool = False
    counted: bool = False
    """Whether the values between them are whole numbers."""


def limit(draft: Draft, row: Row, variable: Node, limits: Limits) -> None:
    """Hold a variable of the row between limits, unless its law does so already."""
    subject, ends = subject_of(variable), limits[:2]
    if not row.is_law:
        _confine(draft, row, variable, limits)
    elif "Geometric" in row.families and limits.counted and limits.lower == ZERO:
        draft.swap(row, row.with_right(law("Geometric0", *row.right.children[2:])))
    elif not (
        _is_implied(row, limits) or (subject and subject.squared and ends == (ZERO, INFINITY))
    ):
        _cut(draft, row, variable, ends)
        draft.assumptions.append(f"The law of {shown(variable)} is cut at the limits beside it.")


def is_real(row: Row) -> bool:
    plain = all(x.kind in ("symbol", "array") for x in members(row.left))
    return plain and Domain.REAL in row.domains


def _is_implied(row: Row, limits: Limits) -> bool:
    domain = _DOMAINS.get(limits[:2])
    if row.is_bounded or domain is Domain.REAL or row.domains & {Domain.INDEX, Domain.BINARY}:
        return True
    if Domain.COUNT in row.domains:
        return domain is Domain.POSITIVE and not limits.strict
    transformed = any((x := subject_of(y)) and x.transform for y in members(row.left))
    if domain is Domain.UNIT and not transformed:
        return bool(row.domains & {Domain.UNIT, Domain.SIMPLEX})
    return domain is not None and not is_real(row)


def _confine(draft: Draft, row: Row, variable: Node, limits: Limits) -> None:
    """`p(θ) ∝ 1, 0 < θ < 5` is a uniform law. The ends of a domain are read as that domain."""
    lower, upper = ends = limits[:2]
    symbol = subject.symbol if (subject := subject_of(variable)) else variable
    others = [x for x in row.variables if x != variable]
    finite = INFINITY not in node("tuple", *ends).walk()
    whole = (row.relation == "=" and not others) or names_in(row.right) <= names_in(*others)
    if finite and whole and symbol.value not in names_in(row.right) and variable in row.variables:
        uniform = law("DiscreteUniform" if limits.counted else "Uniform", *ends)
        head = row.left.holding(node("tuple", *others), row.left[1])
        rest = [row.saying(head, row.relation, row.right)] if others else []
        draft.swap(row, *rest, row.saying(variable, "\\sim", uniform))
        return
    domain = Domain.COUNT if limits.counted else _DOMAINS.get(ends)
    if domain is None and lower.kind == "number":
        domain = Domain.POSITIVE
    if domain:
        draft.reading.facts.insert(0, Fact(0, symbol, domain=domain))
    tests = [] if lower in (ZERO, MINUS_INFINITY) else [relation(lower, "\\leq", variable)]
    tests += [] if upper == INFINITY else [relation(variable, "\\leq", upper)]
    if limits.counted or ends not in _DOMAINS:
        indicators = (node("indicator", x) for x in tests)
        draft.swap(row, row.with_right(node("mul", row.right, *indicators)))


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
    if row.families == {"Normal"} and variable.kind == "symbol" and is_real(row):
        lower, upper = draft.limits.get(variable.value, limits)  # as in x > 0 and x < 5
        draft.limits[variable.value] = (
            limits[0] if lower == MINUS_INFINITY else lower,
            limits[1] if upper == INFINITY else upper,
        )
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
