"""Whether a claim and a model allow the same values of one variable."""

from typing import NamedTuple

import numpy as np

from propto.expr import nodes as n
from propto.expr.build import multiply_all
from propto.expr.nodes import Domain, Expr, Symbol
from propto.expr.traverse import substitute
from propto.families.family import Law
from propto.model.model import Model, Variable
from propto.verify.arithmetic import Array
from propto.verify.evaluate import evaluate
from propto.verify.sizes import SMALLEST, order_sizes
from propto.verify.world import World

_POINTS = 300
_ENDS: dict[Domain, tuple[Expr | None, Expr | None]] = {
    Domain.POSITIVE: (n.ZERO, None),
    Domain.POSITIVE_DEFINITE: (n.ZERO, None),
    Domain.COUNT: (n.ZERO, None),
    Domain.UNIT: (n.ZERO, n.ONE),
    Domain.BINARY: (n.ZERO, n.ONE),
}


class Stray(NamedTuple):
    """A point that only one of the two allows."""

    values: dict[Symbol, Array]
    claimed: bool
    """Whether that is the claim."""


def inside_law(law: Law, x: Expr) -> Expr:
    """1 where the law allows the value, and else 0."""
    limits = law.bounds, _ENDS.get(law.family.variate.domain, (None, None))
    tests = [n.Indicator(lower, "<=", x) for lower, _ in limits if lower]
    return multiply_all([*tests, *(n.Indicator(x, "<=", upper) for _, upper in limits if upper)])


def stray_point(
    claimed: Expr, variable: Variable, model: Model, seed: int, both_ways: bool
) -> Stray | None:
    """Draws all inside the model's support, and moves the variable alone, near and far."""
    x = variable.symbol
    allowed = multiply_all(_inside(y) for y in (variable, *model.children(x)) if _limits(y, x))
    both_ways &= variable.law.family.draw is not None  # a written prior may have limits in words
    if allowed is claimed or allowed is n.ONE:
        return None
    step = Symbol("step'")
    moved = x + (n.Call("floor", (3 * step,)) if x.domain.discrete else step**3)
    sides = [substitute(y, {x: moved}) for y in (claimed, allowed)]
    order = order_sizes([*sides, model.log_joint])
    for ladder in (SMALLEST, 0):  # the largest of a few data is often below a prior's limit
        world = World(seed=seed, points=_POINTS, sizes=order.on(ladder), bounds=model.bounds)
        ours, theirs = (evaluate(y, world) for y in sides)
        for place in np.flatnonzero(abs(ours - theirs) == 1 if both_ways else ours > theirs)[:1]:
            used = claimed.free_symbols | allowed.free_symbols
            values = {y: v[place] if v.ndim else v for y, v in world.drawn.items() if y in used}
            return Stray(values | {x: evaluate(moved, world)[place]}, bool(ours[place]))
    return None


def _limits(variable: Variable, x: Symbol) -> bool:
    ends = (y.free_symbols for y in variable.law.bounds if y)
    return variable.symbol is x or any(x in y for y in ends)


def _inside(variable: Variable) -> Expr:
    test = inside_law(variable.law, variable.element)
    for index, size in zip(variable.indices, variable.symbol.plates, strict=True):
        test = n.Product(index, test, n.ONE, size)
    return test
