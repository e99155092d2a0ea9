"""Whether two expressions are equal, or proportional, at random points."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from math import isnan, nan
from typing import NamedTuple

import numpy as np

from propto.expr import nodes as n
from propto.expr.nodes import Expr, Symbol
from propto.expr.traverse import walk
from propto.model.model import Bound
from propto.verify import gaps, limits
from propto.verify.arithmetic import Array, precise
from propto.verify.cost import CALCULUS, least_work
from propto.verify.evaluate import evaluate, evaluate_log, signed_log
from propto.verify.limits import TooCostly, Undecided
from propto.verify.world import SMALLEST, World, choose_sizes

UNDEFINED = "it has no finite value at the points tried"
_FEWEST_POINTS = 4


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


@dataclass(frozen=True)
class Comparison:
    holds: bool | None
    reason: str = ""
    counterexample: Counterexample | None = None
    agreeing: int = 0
    failing: int = 0


@dataclass
class Trial:
    """Shared points at which any number of expressions are compared, each evaluated once."""

    expressions: tuple[Expr, ...]
    """Those whose sizes are to be chosen together."""
    varying: Collection[Symbol] | None = None
    """The variables of a proportionality; None for equality."""
    bounds: tuple[Bound, ...] = ()
    seed: int = 0
    positive: bool = False
    tolerance: float = 0.0
    """A wider one than rounding error, for sides that hold rounded decimals."""
    work: int = limits.MOST_WORK
    too_costly: set[Expr] = field(default_factory=set)
    """Expressions that have run out of work once, and are not tried again."""
    _worlds: dict[int, World] = field(default_factory=dict)

    def world(self, ladder: int) -> World:
        if ladder not in self._worlds:
            variations = 1 if self.varying is None else 3
            plain = ladder == SMALLEST
            self._worlds[ladder] = World(
                seed=self.seed * 7 + ladder,
                points=6 if variations > 1 or plain else 4,
                sizes=choose_sizes(self.expressions, ladder),
                bounds=self.bounds,
                varying=self.varying or (),
                variations=variations,
                positive=self.positive,
                rounded=plain,
            )
        return self._worlds[ladder]

    def compare(self, left: Expr, right: Expr, quick: bool = False) -> Comparison:
        """If `quick`, stop at the first points that differ, unconfirmed and with no example."""
        if not left.shape.matches(right.shape):
            return Comparison(False, f"one side is {left.shape} and the other {right.shape}")
        numerical = uses_calculus(left) or uses_calculus(right)
        agree = max(self.tolerance, limits.AGREE_CALCULUS if numerical else limits.AGREE)
        differ = max(self.tolerance, limits.DIFFER_CALCULUS if numerical else limits.AGREE)
        agreeing = failing = unclear = 0
        reason, witness = UNDEFINED, None
        for ladder in range(SMALLEST):
            try:
                found = self._gaps(left, right, self.world(ladder))
                if not (numerical or quick or witness is not None):
                    found = self._confirmed(left, right, ladder, found, differ)
            except Undecided as error:
                reason = str(error)
                if quick or ladder:
                    break
                continue
            for gap in found:
                agreeing += gap <= agree
                failing += gap > differ
                unclear += agree < gap <= differ
            if failing and witness is None:
                witness = ladder
            if quick and (failing or not agreeing or (numerical and agreeing > _FEWEST_POINTS)):
                break
        if witness is not None:
            example = None if quick else self._example(left, right, (SMALLEST, witness))
            return Comparison(False, "the sides differ", example, agreeing, failing)
        if agreeing >= _FEWEST_POINTS and unclear <= agreeing // 4:
            return Comparison(True, agreeing=agreeing)
        return Comparison(None, "the numerical error is too large" if unclear else reason)

    def _gaps(self, left: Expr, right: Expr, world: World) -> gaps.Gaps:
        for side in (left, right):
            if side in self.too_costly or least_work(side) * world.points > self.work:
                raise TooCostly
        group = None if self.varying is None else world.variations
        with np.errstate(all="ignore"):
            ours, theirs = self._computed(left, world), self._computed(right, world)
            if not left.is_scalar:
                return gaps.of_matrices(ours, theirs, group)
        if group is None:
            return gaps.of_equality(ours, theirs)
        moving = [x for name, x in world.drawn.items() if x.ndim and name in (self.varying or ())]
        places = list(zip(*(x.tolist() for x in moving), strict=True)) or range(world.points)
        return gaps.of_proportionality(ours, theirs, places, group)

    def _computed(self, side: Expr, world: World) -> Array:
        """A scalar's signed logarithms, or a matrix's values, within the budget."""
        world.frame.work[0] = self.work
        try:
            if side.is_scalar:
                return gaps.at_each_point(signed_log(side, world.frame), world.points)
            return evaluate(side, world)
        except TooCostly:
            self.too_costly.update([side] * (world is self._worlds.get(0)))
            raise

    def _confirmed(
        self, left: Expr, right: Expr, ladder: int, found: gaps.Gaps, differ: float
    ) -> gaps.Gaps:
        """The gaps, but without those over `differ` if the worst is only float64's rounding."""
        world, over = self.world(ladder), [x for x in found if x > differ]
        if not over:
            return found
        start = found.index(max(over)) // world.variations * world.variations
        exact = world.only(list(range(start, start + world.variations)), precise())
        exact.variations = world.variations
        try:
            again = self._gaps(left, right, exact)
        except (Undecided, ZeroDivisionError):
            return found
        if any(x > max(limits.AGREE_PRECISE, self.tolerance) for x in again):
            return found
        instead = nan if all(map(isnan, again)) else 0
        return [instead if x > differ else x for x in found]

    def undefined_at(self, left: Expr, right: Expr) -> Counterexample | None:
        """A point at which the right side has a value and the left has none."""
        for ladder in (SMALLEST, 0):
            with suppress(Undecided):
                world = self.world(ladder)
                sides = evaluate(left, world), evaluate(right, world)
                finite = [np.isfinite(x).reshape(world.points, -1).all(1) for x in sides]
                for place in np.flatnonzero(~finite[0] & finite[1]):
                    return Counterexample((_point(world, int(place), left, right),))
        return None

    def _example(self, left: Expr, right: Expr, ladders: Iterable[int]) -> Counterexample | None:
        """Small sizes and round numbers, if they show the difference too."""
        for ladder in ladders:
            world = self.world(ladder)
            try:
                found = np.array(self._gaps(left, right, world))
                sides = evaluate(left, world), evaluate(right, world)
                logs = [evaluate_log(side, world) for side in (left, right) if side.is_scalar]
            except Undecided:
                continue
            if ladder == SMALLEST:
                readable = np.isfinite(found) | ((sides[0] != 0) & (sides[1] != 0)).all()
                found = np.where(readable & (found > 1e-2), found, nan)
            if not (found > 0).any():
                continue
            worst = int(np.argmax(found > 1e-2) if (found > 1e-2).any() else np.nanargmax(found))
            first = worst - worst % world.variations
            chosen = [worst] if self.varying is None else [first, max(worst, first + 1)]
            return Counterexample(
                tuple(_point(world, place, left, right) for place in chosen),
                tuple(
                    float(log[chosen[-1]]) - float(log[first]) for log in logs if len(chosen) > 1
                ),
            )
        return None


def _point(world: World, place: int, left: Expr, right: Expr) -> Point:
    symbols = left.free_symbols | right.free_symbols
    used = symbols.union(*(size.free_symbols for x in symbols for size in (*x.shape, *x.plates)))
    values = {x: a[place] if a.ndim else a for x, a in world.drawn.items() if x in used}
    return Point(values, evaluate(left, world)[place], evaluate(right, world)[place])


def uses_calculus(node: Expr) -> bool:
    if not node.kinds.isdisjoint(CALCULUS):
        return True
    endless = n.Constant in node.kinds and n.Sum in node.kinds
    return endless and any(isinstance(x, n.Sum) and x.upper == n.INFINITY for x in walk(node))


def equal(left: Expr, right: Expr, bounds: Iterable[Bound] = (), seed: int = 0) -> Comparison:
    return Trial((left, right), None, tuple(bounds), seed).compare(left, right)


def proportional(
    left: Expr,
    right: Expr,
    varying: Collection[Symbol],
    bounds: Iterable[Bound] = (),
    seed: int = 0,
) -> Comparison:
    """Whether the ratio is constant in the `varying` symbols, at several settings of the rest."""
    return Trial((left, right), varying, tuple(bounds), seed).compare(left, right)
