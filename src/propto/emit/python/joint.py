"""Scalar coefficients of one linear predictor, drawn together as a vector.

An intercept and a slope can be correlated to any degree, and drawn in turn they then hardly move.
"""

from __future__ import annotations

from dataclasses import dataclass

from propto.algebra.kernels import linear_part
from propto.derive.results import Conditional
from propto.expr import nodes as n
from propto.expr.build import add_all, sum_over
from propto.expr.nodes import ZERO, Expr, Symbol
from propto.expr.traverse import expand_names
from propto.families.family import Law
from propto.families.table import IMPROPER, NORMAL
from propto.model.model import Model, Variable


@dataclass(frozen=True)
class Joint:
    symbols: tuple[Symbol, ...]
    law: Law


def joint_coefficients(model: Model, found: list[Conditional]) -> Joint | None:
    """The unknowns of the fullest predictor, if they are jointly normal."""
    scalars = [
        x.variable
        for x in found
        if x.law and x.law.family is NORMAL and x.variable.symbol.is_scalar
        if not x.variable.indices and x.shift is None
    ]
    groups = [[x for x in scalars if x.symbol in child.parents] for child in model.variables]
    symbols = tuple(x.symbol for x in max(groups, key=len, default=[]))
    if len(symbols) < 2:
        return None
    precisions, linear = [], []
    for factor in model.variables:
        if not {factor.symbol, *factor.parents} & set(symbols) or factor.law == IMPROPER(ZERO):
            continue
        row = _as_row(factor, symbols)
        if row is None:
            return None
        loadings, offset, variance = row
        precisions.append(sum_over(factor.indices, loadings * loadings.T / variance))
        linear.append(sum_over(factor.indices, loadings * -offset / variance))
    covariance = n.Inverse(n.Named("precision", add_all(precisions)))
    return Joint(symbols, NORMAL(covariance * add_all(linear), covariance))


def _as_row(factor: Variable, symbols: tuple[Symbol, ...]) -> tuple[Expr, Expr, Expr] | None:
    """(a, c, v) if the factor says that aᵀθ + c is normal with mean 0 and variance v."""
    if factor.law.family is not NORMAL or not factor.symbol.is_scalar:
        return None
    mean, variance = factor.law.parameters
    rest, loadings = expand_names(mean) - factor.element, []
    for symbol in symbols:
        line = linear_part(rest, symbol)
        if line is None:
            return None
        loadings.append(line[0])
        rest = line[1]
    if any(x.free_symbols & set(symbols) for x in (*loadings, variance)):
        return None
    return n.Blocks(tuple(loadings), 1), rest, variance
