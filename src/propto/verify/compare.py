"""Whether two expressions are equal, or proportional, at random points."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from propto.expr import nodes as n
from propto.expr.nodes import Expr, Symbol
from propto.expr.traverse import walk
from propto.model.model import Bound
from propto.verify import limits
from propto.verify.arithmetic import Array, precise
from propto.verify.cost import least_work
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
                gaps = self._gaps(left, right, self.world(ladder))
                if not (numerical or quick) and (gaps > differ).any() and witness is None:
                    gaps = self._confirmed(left, right, ladder, gaps, differ)
            except Undecided as error:
                reason = str(error)
                if quick or ladder:
                    break
                continue
            agreeing += int((gaps <= agree).sum())
            failing += int((gaps > differ).sum())
            unclear += int(((gaps > agree) & (gaps <= differ)).sum())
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

    def _gaps(self, left: Expr, right: Expr, world: World) -> Array:
        """The relative difference at each point; NaN where it is undefined."""
        if any(
            x in self.too_costly or least_work(x) * world.points > self.work for x in (left, right)
        ):
            raise TooCostly
        with np.errstate(all="ignore"):
            if not left.is_scalar:
                sides = (self._within_budget(evaluate, x, world) for x in (left, right))
                return self._matrix_gaps(next(sides), next(sides), world)
            rows = np.empty((5, world.points))
            rows[0], rows[1] = ours = self._within_budget(_signed_log, left, world)
            rows[2], rows[3] = theirs = self._within_budget(_signed_log, right, world)
            rows[4] = ours[1] - theirs[1]
            sign, log, other_sign, other_log, ratio = rows
            zero, other_zero = log == -np.inf, other_log == -np.inf
            defined = (log < limits.LARGEST_LOG) & (other_log < limits.LARGEST_LOG)
            defined &= ~np.isnan(sign * other_sign) & (zero | (log > -limits.LARGEST_LOG))
            signs = sign * other_sign
            if self.varying is not None:
                first = self._first_of_group(np.isfinite(ratio), world)
                ratio, signs = ratio - ratio[first], signs * signs[first]
                defined &= self._has_moved(first, world) | (zero != other_zero)
            # A log of 1e6 carries a rounding error of 1e-10 before anything is compared.
            gaps = np.where(signs > 0, abs(ratio) / (1 + 1e-3 * abs(log)), np.inf)
            gaps = np.where(zero | other_zero, np.where(zero == other_zero, 0, np.inf), gaps)
            if self.varying is not None:
                # Where the right side is zero throughout, the points lie outside a support.
                outside = other_zero.reshape(-1, world.variations).all(1)
                defined &= ~(zero & other_zero) & ~np.repeat(outside, world.variations)
            return np.where(defined, gaps, np.nan)

    def _within_budget(
        self, compute: Callable[[Expr, World], Array], side: Expr, world: World
    ) -> Array:
        world.frame.work[0] = self.work
        try:
            return compute(side, world)
        except TooCostly:
            self.too_costly.update([side] * (world is self._worlds.get(0)))
            raise

    def _has_moved(self, first: Array, world: World) -> Array:
        """Tight bounds can pin a count to one value, at which any two sides are in proportion."""
        drawn = [
            x for symbol, x in world.drawn.items() if symbol in (self.varying or ()) and x.ndim
        ]
        moved = [(x != x[first]).reshape(world.points, -1).any(1) for x in drawn]
        return np.any(moved, 0) if moved else first != np.arange(world.points)

    @staticmethod
    def _first_of_group(usable: Array, world: World) -> Array:
        starts = np.arange(0, world.points, world.variations)
        return np.repeat(starts + usable.reshape(-1, world.variations).argmax(1), world.variations)

    def _matrix_gaps(self, left: Array, right: Array, world: World) -> Array:
        left, right = left.astype(float), right.astype(float)
        if self.varying is not None:
            first = self._first_of_group(np.ones(world.points, bool), world)
            factor = (left * right).sum((1, 2)) / (right * right).sum((1, 2))
            right = right * factor[first, None, None]
        scale = np.maximum(abs(left).max((1, 2)), abs(right).max((1, 2)))
        return np.where(scale == 0, 0, abs(left - right).max((1, 2)) / scale)

    def _confirmed(self, left: Expr, right: Expr, ladder: int, gaps: Array, differ: float) -> Array:
        """The gaps, or none if the worst of them is only the rounding error of float64."""
        world = self.world(ladder)
        worst = int(np.nanargmax(gaps))
        start = worst - worst % world.variations
        exact = world.only(list(range(start, start + world.variations)), precise())
        exact.variations = world.variations
        try:
            again = self._gaps(left, right, exact)
        except (Undecided, ZeroDivisionError):
            return gaps
        if (again > max(limits.AGREE_PRECISE, self.tolerance)).any():
            return gaps
        return np.where(gaps > differ, np.nan if np.isnan(again).all() else 0, gaps)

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
                gaps = self._gaps(left, right, world)
                sides = evaluate(left, world), evaluate(right, world)
                logs = [evaluate_log(side, world) for side in (left, right) if side.is_scalar]
            except Undecided:
                continue
            if ladder == SMALLEST:
                readable = np.isfinite(gaps) | ((sides[0] != 0) & (sides[1] != 0)).all()
                gaps = np.where(readable & (gaps > 1e-2), gaps, np.nan)
            if not (gaps > 0).any():
                continue
            worst = int(np.argmax(gaps > 1e-2) if (gaps > 1e-2).any() else np.nanargmax(gaps))
            first = worst - worst % world.variations
            chosen = [worst] if self.varying is None else [first, max(worst, first + 1)]
            return Counterexample(
                tuple(_point(world, place, left, right) for place in chosen),
                tuple(
                    float(log[chosen[-1]]) - float(log[first]) for log in logs if len(chosen) > 1
                ),
            )
        return None


def _signed_log(side: Expr, world: World) -> Array:
    return signed_log(side, world.frame)


def _point(world: World, place: int, left: Expr, right: Expr) -> Point:
    symbols = left.free_symbols | right.free_symbols
    used = symbols.union(*(size.free_symbols for x in symbols for size in (*x.shape, *x.plates)))
    values = {x: a[place] if a.ndim else a for x, a in world.drawn.items() if x in used}
    return Point(values, evaluate(left, world)[place], evaluate(right, world)[place])


def uses_calculus(node: Expr) -> bool:
    if node.kinds & {n.Integral, n.Expectation, n.Derivative}:
        return True
    endless = node.kinds >= {n.Sum, n.Constant}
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
