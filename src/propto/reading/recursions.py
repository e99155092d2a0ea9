"""Chains such as x_t ~ N(x_{t-1}, q), whose first member has no predecessor on the plate."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from propto.expr import nodes as e
from propto.expr.nodes import Expr, Symbol
from propto.expr.traverse import transform, walk
from propto.families.table import NORMAL
from propto.model.model import ModelError, Variable
from propto.reading.lexicon import ranged_letter
from propto.reading.scopes import Reading


def with_first_members(
    reading: Reading, variables: Mapping[str, Variable]
) -> tuple[tuple[Variable, ...], list[str]]:
    """The variables with each chain started, and what was assumed to start it."""
    found, assumptions = dict(variables), []
    for name, variable in variables.items():
        lagged = [x for x in walk(*variable.law.parameters) if _is_lagged(x, variable)]
        if not lagged:
            continue
        first = e.Indicator(variable.indices[0], "=", e.ONE)
        opening = found.pop(f"{name}_1", None)
        if opening is None and not _starts_at_two(reading, variable.indices[0].name):
            starts = {x: _initial(x, variables) for x in lagged}
            parameters = [
                transform(parameter, lambda x: starts.get(x) and e.Where(first, starts[x], x))  # noqa: B023
                for parameter in variable.law.parameters
            ]
        else:
            if opening is None and variable.law.family is NORMAL and variable.symbol.is_scalar:
                opening = Variable(variable.symbol, NORMAL(e.ZERO, e.ONE))
                assumptions.append(f"The model conditions on {name}_1, whose law is not stated.")
            if opening is None or opening.law.family is not variable.law.family:
                raise ModelError(f"{name}_1 needs a law of the same family", variable.line)
            pairs = zip(opening.law.parameters, variable.law.parameters, strict=True)
            parameters = [a if a == b else e.Where(first, a, b) for a, b in pairs]
        found[name] = replace(variable, law=variable.law.family(*parameters))
    return tuple(found.values()), assumptions


def _is_lagged(node: Expr, variable: Variable) -> bool:
    on_one_plate = isinstance(node, e.Indexed) and len(variable.indices) == 1
    return on_one_plate and node.children[1:] == (variable.indices[0] - 1,)


def _starts_at_two(reading: Reading, letter: str) -> bool:
    ranges = (x for x in reading.chains if ranged_letter(x) == letter)
    return any(x.sides[1].latex.lstrip("\\{ ").startswith("2") for x in ranges)


def _initial(lagged: Expr, variables: Mapping[str, Variable]) -> Symbol:
    assert isinstance(lagged, e.Indexed)
    name = f"{lagged.base.name}_0"
    known = variables.get(name)
    return known.symbol if known else replace(lagged.base, name=name, plates=())
