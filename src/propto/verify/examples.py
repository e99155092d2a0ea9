"""Points that show a reader how two sides differ."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from propto.expr.nodes import Expr, Symbol
from propto.verify.arithmetic import Array
from propto.verify.evaluate import evaluate, evaluate_log
from propto.verify.gaps import Gaps
from propto.verify.world import World

_PLAIN_TO_SEE = 1e-2


class Point(NamedTuple):
    values: Mapping[Symbol, Array]
    left: Array
    right: Array


@dataclass(frozen=True)
class Counterexample:
    """One point where the sides differ or, for ∝, two at which their ratios do."""

    points: tuple[Point, ...]
    log_ratios: tuple[float, ...] = ()
    """For ∝ between scalars, how the log of each side changes from one point to the other."""

    def __str__(self) -> str:
        return "; ".join(
            "at "
            + ", ".join(f"{x.name} = {np.round(a, 4).tolist()}" for x, a in point.values.items())
            + f": {point.left} against {point.right}"
            for point in self.points
        )


def plain_example(left: Expr, right: Expr, world: World, gaps: Gaps) -> Counterexample | None:
    """One where the difference is large, and does not come of a zero that rounding has made."""
    signs_only = np.inf in gaps and all(evaluate(side, world).all() for side in (left, right))
    shown = (
        k for k, gap in enumerate(gaps) if gap > _PLAIN_TO_SEE and (gap < np.inf or signs_only)
    )
    return next((_example(left, right, world, place) for place in shown), None)


def any_example(left: Expr, right: Expr, world: World, gaps: Gaps) -> Counterexample:
    place = int(np.nanargmax(np.minimum(gaps, _PLAIN_TO_SEE)))
    return _example(left, right, world, place)


def undefined_example(left: Expr, right: Expr, world: World) -> Counterexample | None:
    """A point at which the right side has a value and the left has none."""
    sides = evaluate(left, world), evaluate(right, world)
    finite = [np.isfinite(x).reshape(world.points, -1).all(1) for x in sides]
    places = np.flatnonzero(~finite[0] & finite[1]).tolist()
    return Counterexample(_points(left, right, world, places[:1])) if places else None


def _example(left: Expr, right: Expr, world: World, place: int) -> Counterexample:
    if world.variations == 1:
        return Counterexample(_points(left, right, world, [place]))
    first = place - place % world.variations
    second = max(place, first + 1)
    logs = [evaluate_log(side, world) for side in (left, right) if side.is_scalar]
    changes = tuple(float(log[second]) - float(log[first]) for log in logs)
    return Counterexample(_points(left, right, world, [first, second]), changes)


def _points(left: Expr, right: Expr, world: World, places: list[int]) -> tuple[Point, ...]:
    ours, theirs = evaluate(left, world), evaluate(right, world)
    symbols = left.free_symbols | right.free_symbols
    used = symbols.union(*(size.free_symbols for x in symbols for size in (*x.shape, *x.plates)))
    drawn = [(x, values) for x, values in world.drawn.items() if x in used]
    return tuple(
        Point({x: values[k] if values.ndim else values for x, values in drawn}, ours[k], theirs[k])
        for k in places
    )
