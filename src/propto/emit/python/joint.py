"""Coefficients of one linear predictor, drawn together as a vector.

An intercept and a slope can be correlated to any degree, and drawn in turn they then hardly move.
"""

from dataclasses import dataclass, replace

from propto.algebra.kernels import linear_part
from propto.algebra.terms import replace_part
from propto.derive.members import occurrences
from propto.derive.results import Conditional
from propto.emit.python.kernels import factors_of
from propto.expr import nodes as n
from propto.expr.build import add_all, multiply_all, sum_over
from propto.expr.nodes import ZERO, Expr, Symbol
from propto.expr.traverse import expand_names, substitute
from propto.families.family import Law
from propto.families.formulas import inverse
from propto.families.table import IMPROPER, NORMAL
from propto.model.model import Model, Variable


@dataclass(frozen=True)
class Joint:
    """The symbols share their plates, and the law is that of their members at these indices.

    Only the last may be a vector.
    """

    symbols: tuple[Symbol, ...]
    indices: tuple[Symbol, ...]
    law: Law


def joint_coefficients(model: Model, found: list[Conditional]) -> list[Joint]:
    """For each plate, and for none, the unknowns of the fullest predictor if jointly normal."""
    by_plates: dict[tuple[Expr, ...], list[Variable]] = {}
    for x in found:
        normal = x.law and x.law.family is NORMAL and x.shift is None
        fits = x.variable.symbol.is_scalar or not x.variable.indices
        if normal and fits and x.independent and not x.stacked:
            by_plates.setdefault(x.variable.symbol.plates, []).append(x.variable)
    fullest = (
        max(([x for x in alike if x.symbol in y.parents] for y in model.variables), key=len)
        for alike in by_plates.values()
    )
    # Two vectors, such as fixed and random effects, may be too long to factor at every sweep.
    groups = (x for x in fullest if len(x) > 1 and sum(not y.symbol.is_scalar for y in x) <= 1)
    joints = (_joint(model, sorted(x, key=lambda y: not y.symbol.is_scalar)) for x in groups)
    return [x for x in joints if x]


def _joint(model: Model, group: list[Variable]) -> Joint | None:
    symbols, indices = tuple(x.symbol for x in group), group[0].indices
    precisions, linear = [], []
    for factor in factors_of(model, symbols):
        if factor.law == IMPROPER(ZERO):
            continue
        parts = (factor.element, *factor.law.parameters)
        places = {x.indices for symbol in symbols for x in occurrences(symbol, *parts)} or {()}
        row = _as_linear(factor, symbols)
        if row is None or len(places) > 1:
            return None
        loadings, offset, variance = row
        place = places.pop()
        weighted = loadings * inverse(variance)
        precisions.append(_seen_by(indices, place, factor, weighted * loadings.T))
        linear.append(_seen_by(indices, place, factor, weighted * -offset))
    covariance = n.Inverse(n.Named("precision", add_all(precisions)))
    return Joint(symbols, indices, NORMAL(covariance * add_all(linear), covariance))


def _seen_by(
    indices: tuple[Symbol, ...], place: tuple[Expr, ...], factor: Variable, term: Expr
) -> Expr:
    """The total of a term over those members of the factor whose `place` is these indices."""
    bound = {x: replace(x, name=f"#{x.name}") if indices else x for x in factor.indices}
    bound |= {x: y for x, y in zip(place, indices, strict=True) if isinstance(x, Symbol)}
    pairs = zip((substitute(x, bound) for x in place), indices, strict=True)
    tests = [n.Indicator(x, "=", y) for x, y in pairs if x != y]
    over = [x for x in bound.values() if x not in indices]
    return sum_over(over, multiply_all([*tests, substitute(term, bound)]))


def _as_linear(factor: Variable, symbols: tuple[Symbol, ...]) -> tuple[Expr, Expr, Expr] | None:
    """(A, c, V) if the factor says that Aᵀθ + c is normal with mean 0 and variance V."""
    if factor.law.family is not NORMAL:
        return None
    mean, variance = factor.law.parameters
    rest, loadings = expand_names(mean) - factor.element, []
    members = [replace(x, plates=()) for x in symbols]
    for symbol, member in zip(symbols, members, strict=True):
        for occurrence in occurrences(symbol, rest):
            if not all(x.free_symbols <= rest.free_symbols for x in occurrence.indices):
                return None  # under a sum
            rest = replace_part(rest, occurrence, member)
        line = linear_part(rest, member)
        if line is None:
            return None
        loadings.append(line[0] if line[0].is_scalar else line[0].T)
        rest = line[1]
    if any(x.free_symbols & {*symbols, *members} for x in (*loadings, variance)):
        return None
    return n.Named(f"A_{{{factor.symbol.name}}}", n.Blocks(tuple(loadings), 1)), rest, variance
