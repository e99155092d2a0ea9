"""Whether two expressions are equal, or proportional, at random points."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf, isnan, nan
from typing import NamedTuple

import numpy as np

from propto.expr import nodes as n
from propto.expr.nodes import Domain, Expr, Symbol
from propto.expr.traverse import walk
from propto.model.model import Bound
from propto.verify import gaps, limits
from propto.verify.arithmetic import Array, precise
from propto.verify.bench import Bench
from propto.verify.corners import Corner, corners_of
from propto.verify.cost import CALCULUS, least_work
from propto.verify.evaluate import evaluate, signed_log
from propto.verify.examples import Counterexample, any_example, plain_example, undefined_example
from propto.verify.gaps import Gaps
from propto.verify.limits import TooCostly, Undecided
from propto.verify.sizes import SMALLEST, SizeOrder, order_sizes
from propto.verify.world import World

UNDEFINED = "it has no finite value at the points tried"
_VARIATIONS = 3
"""The points of a group, within which only the variables of a proportionality change."""


class Comparison(NamedTuple):
    holds: bool | None
    reason: str = ""
    counterexample: Counterexample | None = None
    agreeing: int = 0
    failing: int = 0


@dataclass
class _Tally:
    """Of the gaps between two sides. Between the two tolerances a gap decides nothing."""

    agree: float
    differ: float
    agreeing: int = 0
    failing: int = 0
    unclear: int = 0
    witness: tuple[World, Gaps] | None = None
    obstacle: str = ""

    def add(self, world: World, found: Gaps) -> None:
        for gap in found:
            if gap > self.differ:
                self.failing += 1
            elif gap <= self.agree:
                self.agreeing += 1
            elif gap > self.agree:
                self.unclear += 1
        if self.failing and not self.witness:
            self.witness = world, found

    @property
    def holds(self) -> bool | None:
        enough = self.agreeing >= max(limits.FEWEST_POINTS, 4 * self.unclear)
        return False if self.failing else enough or None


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
    bench: Bench = field(default_factory=Bench)
    _worlds: dict[tuple[object, ...], World] = field(default_factory=dict, init=False)
    _last_right: tuple[Expr | None, World | None, Array] = field(default=(None,) * 3, init=False)
    """A search holds many guesses against one side."""

    @cached_property
    def _sizes(self) -> SizeOrder:
        return order_sizes(self.expressions)

    @property
    def _is_laborious(self) -> bool:
        return any(self.bench.work.get(x, 0) > limits.LABORIOUS for x in self.expressions)

    def afresh(self) -> Trial:
        """The same at other points."""
        return replace(self, seed=self.seed + 101)

    def compare(self, left: Expr, right: Expr, quick: bool = False) -> Comparison:
        """If `quick`, a clear difference is neither confirmed in mpmath nor given an example."""
        if not left.shape.matches(right.shape):
            return Comparison(False, f"one side is {left.shape} and the other {right.shape}")
        tally = self._tally(left, right, quick)
        mixed = quick and tally.failing and tally.agreeing
        if mixed or (tally.holds is None and not tally.obstacle):
            self._widen(left, right, tally)
        if tally.holds:
            tally = self._in_corners(left, right, tally)
        if tally.witness:
            example = None if quick else self._example(left, right, *tally.witness)
            return Comparison(False, "the sides differ", example, tally.agreeing, tally.failing)
        if tally.holds:
            return self._at_every_size(left, right, Comparison(True, agreeing=tally.agreeing))
        unclear = "the numerical error is too large" if tally.unclear else ""
        return Comparison(None, unclear or tally.obstacle or UNDEFINED)

    def _at_every_size(self, left: Expr, right: Expr, found: Comparison) -> Comparison:
        """A size is one number in a world, so only equality shows that a ratio is free of it."""
        used = left.free_symbols | right.free_symbols
        sizes = [x for x in self.varying or () if x.domain is Domain.SIZE and x in used]
        if not sizes or replace(self, varying=None).compare(left, right, quick=True).holds:
            return found
        return Comparison(None, f"∝ varies {sizes[0].name}, which is also the size of an array")

    def admits(self, guess: Expr, right: Expr) -> bool:
        """Whether they agree at the first sizes, but for points that rounding may have spoilt.

        Most guesses do not, so a wide gap at the first point dismisses one.
        """
        numerical = uses_calculus(guess) or uses_calculus(right)
        agree, differ = self._tolerances(numerical)
        try:
            if numerical and self._is_laborious:
                lone = self._world(0, 1 if self.varying is None else _VARIATIONS - 1)
                if any(x > differ for x in self._each_gap(guess, right, lone)):
                    return False
            found = iter(self._each_gap(guess, right, self._first_world(0, numerical)))
        except Undecided:
            return False
        if next((x for x in found if x > differ or x <= agree), inf) > differ:
            return False
        rest = [x > differ for x in found if not isnan(x)]
        return 4 * sum(rest) <= len(rest)

    def moving_the_gap(self, left: Expr, right: Expr, added: bool) -> frozenset[Symbol]:
        """Some symbols on which the ratio of two scalars, or their difference, plainly depends."""
        world = self._first_world(0, uses_calculus(left) or uses_calculus(right))
        tied = [y.free_symbols for x in self.bounds for y in x if y and any(x[1:])]
        symbols = (left.free_symbols | right.free_symbols).difference(*tied)
        symbols = symbols if self.varying is None else symbols.intersection(self.varying)
        moved = [x for x, values in world.drawn.items() if values.ndim and x in symbols]
        try:
            with np.errstate(all="ignore"):
                each = world.one_at_a_time(moved)
                ours, theirs = self._computed(left, each), self._computed(right, each)
                changes = gaps.changes(ours, theirs, added)
        except Undecided:
            return frozenset()
        plain = limits.PLAIN_CHANGE + 2 * self.tolerance
        return frozenset(x for x, change in zip(moved, changes, strict=True) if change > plain)

    def undefined_at(self, left: Expr, right: Expr) -> Counterexample | None:
        """A point at which the right side has a value and the left has none."""
        for ladder in (SMALLEST, 0):
            with suppress(Undecided):
                world = self._world(ladder, limits.POINTS_CALCULUS)
                if example := undefined_example(left, right, world):
                    return example
        return None

    def _world(
        self, ladder: int, points: int, corners: frozenset[tuple[Symbol, Corner]] = frozenset()
    ) -> World:
        """`points` is how many are to bear on the verdict: the first of a group does not."""
        key = (ladder, points, *corners)
        if key not in self._worlds:
            group = 1 if self.varying is None else _VARIATIONS
            self._worlds[key] = self.bench.world(
                self._sizes.on(ladder),
                seed=self.seed * 7 + ladder + 1000 * points,
                points=points // max(group - 1, 1) * group,
                bounds=self.bounds,
                varying=frozenset(self.varying or ()),
                variations=group,
                positive=self.positive,
                rounded=ladder == SMALLEST,
                corners=corners,
            )
        return self._worlds[key]

    def _first_world(self, ladder: int, numerical: bool) -> World:
        return self._world(ladder, limits.POINTS_CALCULUS if numerical else limits.POINTS)

    def _tolerances(self, numerical: bool) -> tuple[float, float]:
        return (
            max(self.tolerance, limits.AGREE_CALCULUS if numerical else limits.AGREE),
            max(self.tolerance, limits.DIFFER_CALCULUS if numerical else limits.AGREE),
        )

    def _tally(self, left: Expr, right: Expr, quick: bool) -> _Tally:
        numerical = uses_calculus(left) or uses_calculus(right)
        tally = _Tally(*self._tolerances(numerical))
        for ladder in _ladders(left, right, numerical):
            world = self._first_world(ladder, numerical)
            try:
                found = self._gaps(left, right, world)
            except Undecided as error:
                tally.obstacle = str(error)
                if quick or ladder:
                    break
                continue
            if not (numerical or (quick and _all_wide(found))):
                found = self._confirmed(left, right, world, found, tally.differ)
            tally.add(world, found)
            settled = numerical and tally.agreeing > limits.FEWEST_POINTS
            if tally.failing or (quick and (settled or not tally.agreeing)):
                break
        return tally

    def _widen(self, left: Expr, right: Expr, tally: _Tally) -> None:
        """Where a few points leave the outcome to chance, try as many as the work allows."""
        with suppress(Undecided):
            if points := self._more_points(left, right):
                world = self._world(0, points)
                found = self._gaps(left, right, world)
                if not (tally.failing or uses_calculus(left) or uses_calculus(right)):
                    found = self._confirmed(left, right, world, found, tally.differ)
                if not tally.failing:
                    found = _without_zeros(found, (left, right), world)
                tally.add(world, found)

    def _more_points(self, left: Expr, right: Expr) -> int | None:
        work = max(self.bench.work.get(left, 1), self.bench.work.get(right, 1))
        return next((x for x in limits.MORE_POINTS if x * work <= limits.WORK_TO_WIDEN), None)

    def _in_corners(self, left: Expr, right: Expr, tally: _Tally) -> _Tally:
        """The tally where the switches are turned, if the sides differ there."""
        numerical = uses_calculus(left) or uses_calculus(right)
        # Far out, an integral is not to be trusted and a rounded decimal is magnified.
        corners = corners_of((left, right), only_exact=numerical or self.tolerance > 0)
        if not corners:
            return tally
        there = _Tally(tally.agree, tally.differ)
        with suppress(Undecided):
            world = self._world(0, self._more_points(left, right) or limits.POINTS, corners)
            found = self._gaps(left, right, world)
            if self.varying is not None and right.is_scalar:  # a kernel may leave out its support
                found = np.where(evaluate(right, world) == 0, nan, found).tolist()
            if not numerical:
                found = self._confirmed(left, right, world, found, tally.differ)
            there.add(world, found)
        return there if there.failing else tally

    def _gaps(self, left: Expr, right: Expr, world: World) -> Gaps:
        return list(self._each_gap(left, right, world))

    def _each_gap(self, left: Expr, right: Expr, world: World) -> Iterable[float]:
        for side in (left, right):
            if side in self.bench.too_costly or least_work(side) * world.points > self.work:
                raise TooCostly
        group = None if self.varying is None else world.variations
        with np.errstate(all="ignore"):
            ours = self._computed(left, world)
            if self._last_right[:2] != (right, world):
                self._last_right = right, world, self._computed(right, world)
            theirs = self._last_right[2]
            if not left.is_scalar:
                return gaps.of_matrices(ours, theirs, group)
        if group is None:
            return gaps.of_equality(ours, theirs)
        moving = [x for name, x in world.drawn.items() if x.ndim and name in (self.varying or ())]
        places = list(zip(*(x.tolist() for x in moving), strict=True)) or range(world.points)
        return gaps.of_proportionality(ours, theirs, places, group)

    def _computed(self, side: Expr, world: World) -> Array:
        """A scalar's signed logarithms, or a matrix's values, within the budget."""
        budget = world.frame.work
        budget[0] = self.work
        try:
            if side.is_scalar:
                return gaps.at_each_point(signed_log(side, world.frame), world.points)
            return evaluate(side, world)
        except TooCostly:
            if world is self._worlds.get((0, limits.POINTS_CALCULUS)):
                self.bench.too_costly.add(side)
            raise
        finally:
            if budget[0] < self.work:
                self.bench.work.setdefault(side, (self.work - budget[0]) // world.points)

    def _confirmed(self, left: Expr, right: Expr, world: World, found: Gaps, differ: float) -> Gaps:
        """The gaps, less those that are only float64's rounding, until one is found to be real."""
        found, group = list(found), world.variations
        while over := [x for x in found if x > differ]:
            start = found.index(max(over)) // group * group
            exact = world.only(list(range(start, start + group)), precise())
            exact.variations = group
            try:
                again = self._gaps(left, right, exact)
            except Undecided, ZeroDivisionError:
                break
            if any(x > max(limits.AGREE_PRECISE, self.tolerance) for x in again):
                break
            found[start : start + group] = [nan if isnan(x) else 0 for x in again]
        return found

    def _example(self, left: Expr, right: Expr, witness: World, found: Gaps) -> Counterexample:
        """Small sizes and round numbers, if they show the difference too."""
        with suppress(Undecided):
            plain = self._world(SMALLEST, limits.POINTS_EXAMPLE)
            if example := plain_example(left, right, plain, self._gaps(left, right, plain)):
                return example
        return any_example(left, right, witness, found)


def _all_wide(found: Gaps) -> bool:
    """Whether the sides are so far apart at every point that rounding cannot be the cause."""
    return not any(gap < limits.BEYOND_ROUNDING for gap in found)


def _without_zeros(found: Gaps, sides: tuple[Expr, Expr], world: World) -> Gaps:
    """A divergent sum has a value where all its terms happen to vanish, and that shows nothing."""
    left, right = (abs(evaluate(x, world)).reshape(world.points, -1).max(1) for x in sides)
    sizes = np.fmax(left, right)
    if not (sizes > 0).any():
        return found
    return [nan if size == gap == 0 else gap for size, gap in zip(sizes, found, strict=True)]


def _ladders(left: Expr, right: Expr, numerical: bool) -> Iterator[int]:
    """The sets of sizes to try. Algebra that has no sizes needs only one."""
    yield 0
    symbols = left.free_symbols | right.free_symbols
    if numerical or any(
        x.domain is Domain.SIZE or x.plates or x.levels or not x.is_scalar for x in symbols
    ):
        yield from range(1, SMALLEST)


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
