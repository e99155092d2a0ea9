"""Comparisons of indices, and the sums that they collapse."""

from dataclasses import replace
from fractions import Fraction
from math import inf

from propto.algebra.keys import key
from propto.algebra.terms import Form, Range, Term, replace_part, summed
from propto.expr import nodes as n
from propto.expr.nodes import ONE, Domain, Expr, Symbol
from propto.expr.traverse import substitute


def decided(relation: str, gap: Form) -> bool | None:
    """Whether `0 relation gap`, if that follows from each index in the gap being at least 1."""
    least: float | Fraction = sum(term.coefficient for term in gap)
    most = least
    for term in (x for x in gap if x.monomial != ONE):
        if not (isinstance(term.monomial, Symbol) and term.monomial.domain is Domain.INDEX):
            return None
        least, most = (least, inf) if term.coefficient > 0 else (-inf, most)
    if relation in ("=", "!="):
        settled = least > 0 or most < 0 or least == most
        return (least == most == 0) == (relation == "=") if settled else None
    at_least, at_most = (x > 0 if relation == "<" else x >= 0 for x in (least, most))
    return at_least if at_least == at_most else None


def without_delta(term: Term) -> Expr | None:
    """Σ_i 1(i = e) f(i) = f(e), and 1(z = k) f(z) = 1(z = k) f(k)."""
    for at, (delta, exponent) in enumerate(term.powers):
        if not (isinstance(delta, n.Indicator) and delta.relation == "=" and exponent == ONE):
            continue
        rest = replace(term, powers=term.powers[:at] + term.powers[at + 1 :]).summand
        if key(delta.left) == key(delta.right):
            return summed(term.ranges, rest)
        for one, other in ((delta.right, delta.left), (delta.left, delta.right)):
            for span in term.ranges:
                if (value := _at_only_value(rest, span, one, other)) is not None:
                    return summed([x for x in term.ranges if x is not span], value)
            labelled = isinstance(one, n.Indexed) and isinstance(other, Symbol)
            if labelled and (fixed := replace_part(rest, one, other)) != rest:
                return summed(term.ranges, delta * fixed)
    return None


def _at_only_value(body: Expr, span: Range, side: Expr, value: Expr) -> Expr | None:
    """The body where the index i solves i = value, or i − lag = value."""
    i = span.variable
    if span.lower != ONE or i in value.free_symbols or not _is_among(value, span.upper):
        return None
    match side:
        case Symbol() if side == i:
            return substitute(body, {i: value})
        case n.Add((first, n.Number(offset))) if first == i and offset < 0:
            inside = n.Indicator(value + n.Number(-offset - 1), "<", span.upper)
            return inside * substitute(body, {i: value + n.Number(-offset)})
    return None


def _is_among(value: Expr, size: Expr) -> bool:
    """Whether it is sure to be one of 1, …, size."""
    symbol = value.base if isinstance(value, n.Indexed) else value
    levels = symbol.levels if isinstance(symbol, Symbol) else None
    return value == ONE or (levels is not None and n.same_size(levels, size))
