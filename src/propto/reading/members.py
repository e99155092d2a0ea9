"""The density of one member of an array, such as p(θ_j | ·) or P(z_i = k | y_i).

Given the variables off a plate, its members are independent, so the question is put to a model with
one member on that plate.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

from propto.expr.build import sum_over
from propto.expr.nodes import Expr, Indexed, Symbol
from propto.expr.traverse import substitute, transform
from propto.families.table import IMPROPER
from propto.model.densities import density, hidden
from propto.model.model import Model, Variable


def member_density(
    model: Model,
    targets: Collection[Symbol],
    given: Collection[Symbol],
    members: Mapping[Symbol, Indexed],
    values: Mapping[Symbol, Expr],
) -> Expr | None:
    """None if the members are not independent. `members` are those that the question names."""
    asked = {(x.base.plates, x.indices) for x in members.values()}
    plates, at = asked.pop()
    if asked or len(plates) != 1 or not set(targets) <= set(members):
        return None
    local = {x.symbol: x for x in model.variables if plates[0] in x.symbol.plates}
    lone = {x: replace(x, name=x.name + "''", plates=()) for x in local}
    sliced = [
        _sliced(x, lone, plates[0], at[0]) if x.symbol in local else x for x in model.variables
    ]
    single = {x for x in local if len(x.plates) == 1}
    if any(x.parents & single for x in sliced):
        return None
    small = Model(tuple(sliced))
    targets, given = ([lone.get(x, x) for x in listed] for listed in (targets, given))
    averaged = set(hidden(small, targets, given))
    whole = any(lone[x] in given for x in local if x not in members)
    if averaged & {lone[x] for x in local.keys() - single} or (
        whole and averaged - set(lone.values())
    ):
        return None
    points = {lone[x]: values[x] if x in members and x in values else x[at] for x in single}
    return substitute(density(small, targets, given), points)


def _sliced(variable: Variable, lone: Mapping[Symbol, Symbol], plate: Expr, at: Expr) -> Variable:
    index = variable.indices[variable.symbol.plates.index(plate)]

    def alone(node: Expr) -> Expr | None:
        own = isinstance(node, Indexed) and node.indices == (index,)
        return lone.get(node.base) if isinstance(node, Indexed) and own else None

    def at_member(formula: Expr) -> Expr:
        return substitute(transform(formula, alone), {index: at})

    law, others = variable.law, [x for x in variable.indices if x != index]
    if others:
        law = IMPROPER(sum_over(others, law.log_density(variable.element)))
    return Variable(lone[variable.symbol], law.family(*map(at_member, law.parameters)))
