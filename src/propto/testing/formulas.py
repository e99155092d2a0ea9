"""Whether two formulas are equal, or proportional."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from propto.expr.nodes import Expr, Symbol
from propto.model.model import Model
from propto.testing.calling import number_text, shown
from propto.testing.layout import flattened, point_for_user
from propto.testing.ledger import assertion
from propto.testing.results import Finding, Result, Verdict
from propto.testing.sides import Sides, title_of
from propto.testing.values import disagreement
from propto.verify import limits
from propto.verify.compare import Trial, uses_calculus
from propto.verify.limits import Undecided
from propto.verify.sizes import SMALLEST
from propto.verify.world import World

_POINTS, _VARIATIONS = 24, 3
_FEWEST_POINTS = 8


def assert_equal(
    left: Any,
    right: Any,
    *,
    symbols: Model | Iterable[Any] = (),
    at: Mapping[str, Any] | None = None,
    tolerance: float = limits.AGREE,
    seed: int = 0,
) -> Result:
    """Assert that two formulas agree. Each is LaTeX, a SymPy expression or a Python function.

    `symbols`, a model or some SymPy symbols, gives shapes and domains. `at` gives one point by
    Python name, in place of random ones.
    """
    __tracebackhide__ = True
    sides = Sides.of((left, right), symbols, at)
    comparison = _Comparison(sides, None, False, tolerance, seed)
    claim = f"{title_of(left)} = {title_of(right)}"
    return assertion(claim, seed, lambda: comparison.run(at))


def assert_proportional(
    left: Any,
    right: Any,
    varying: Any,
    *,
    symbols: Model | Iterable[Any] = (),
    log: bool = False,
    tolerance: float = limits.AGREE,
    seed: int = 0,
) -> Result:
    """Assert that the ratio of two formulas is free of a variable, or of a list of them.

    If `log`, Python functions return the logarithm of their formula.
    """
    __tracebackhide__ = True
    sides = Sides.of((left, right), symbols)
    listed = varying if isinstance(varying, list | tuple | set) else [varying]
    if not listed:
        raise ValueError("name at least one variable that varies")
    comparison = _Comparison(sides, [sides.symbol(x) for x in listed], log, tolerance, seed)
    claim = f"{title_of(left)} ∝ {title_of(right)}"
    return assertion(claim, seed, lambda: comparison.run(None))


class _Comparison:
    def __init__(
        self,
        sides: Sides,
        varying: Collection[Symbol] | None,
        log: bool,
        tolerance: float,
        seed: int,
    ) -> None:
        self._sides, self._varying, self._log, self._seed = sides, varying, log, seed
        self._nodes = tuple(x for x in sides.formulas if isinstance(x, Expr))
        numerical = any(map(uses_calculus, self._nodes))
        self._tolerance = max(tolerance, limits.DIFFER_CALCULUS * numerical)
        self._method = "quadrature" if numerical else "exact"

    def run(self, at: Mapping[str, Any] | None) -> Result:
        try:
            if at is not None:
                return self._over([self._sides.world_at(dict(at))], 1)
            if len(self._nodes) == 2:
                return self._by_the_judge()
            try:
                return self._over(self._worlds(positive=False), _FEWEST_POINTS)
            except Finding:  # a function that is not defined for negative numbers
                note = "for positive values only: it is undefined at some others"
                return self._over(self._worlds(positive=True), _FEWEST_POINTS, note)
        except Undecided as error:
            raise Finding(Verdict.INCONCLUSIVE, f"it cannot be evaluated: {error}") from None

    def _result(self, verdict: Verdict, summary: str, *details: str) -> Result:
        result = Result("", self._method, verdict, summary, details)
        return result if verdict is Verdict.HOLDS else result.noting(*self._sides.strays())

    def _holds(self, points: int, *notes: str) -> Result:
        summary = f"would have seen a relative error of {self._tolerance:g}"
        return self._result(Verdict.HOLDS, summary, f"compared at {points} points", *notes)

    def _by_the_judge(self) -> Result:
        trial = Trial(self._nodes, self._varying, self._sides.bounds, self._seed)
        trial.tolerance = self._tolerance * (self._method == "exact")
        found = trial.compare(self._nodes[0], self._nodes[1])
        if found.holds is None:
            raise Undecided(found.reason)
        if found.holds:
            return self._holds(found.agreeing)
        details = [
            f"at {shown(point_for_user({x: np.asarray(a)[None] for x, a in values.items()}))}: "
            + " against ".join(number_text(flattened(self._nodes[0], x), 10) for x in both)
            for values, *both in (found.counterexample.points if found.counterexample else ())
        ]
        return self._result(Verdict.WRONG, found.reason, *details)

    def _worlds(self, positive: bool) -> list[World]:
        """Small sizes and round numbers come first, so that they make the counterexample."""
        return [
            self._sides.world(
                ladder,
                seed=self._seed * 7 + ladder,
                points=_POINTS,
                varying=self._varying or (),
                variations=1 if self._varying is None else _VARIATIONS,
                positive=positive,
                rounded=ladder == SMALLEST,
            )
            for ladder in (SMALLEST, *range(SMALLEST))
        ]

    def _over(self, worlds: list[World], fewest: int, *notes: str) -> Result:
        """Round numbers can be singular, so they only illustrate what other points have shown."""
        compare = self._equal if self._varying is None else self._proportional
        agreeing = 0
        for world in worlds[1:] or worlds:
            count, fault = compare(world)
            if fault is not None:
                try:
                    return compare(worlds[0])[1] or fault
                except Finding:
                    return fault
            agreeing += count
        if agreeing < fewest:
            raise Finding(Verdict.INCONCLUSIVE, "it has no finite value at the points tried")
        return self._holds(agreeing, *notes)

    def _require_defined(self, undefined: list[Any], world: World) -> Any:
        """The points inside every expression's domain, where a function has to be defined too."""
        formulas = self._sides.formulas
        outside = [x for x, y in zip(undefined, formulas, strict=True) if isinstance(y, Expr)]
        inside = ~np.any(outside, 0) if outside else ~np.all(undefined, 0)
        for formula, faulty in zip(formulas, undefined, strict=True):
            if (faulty & inside).any():
                at = self._sides.shown(world, int((faulty & inside).argmax()))
                raise Finding(Verdict.UNDEFINED, f"{title_of(formula)} gave NaN", f"at {at}")
        return inside

    def _equal(self, world: World) -> tuple[int, Result | None]:
        left, right = (self._sides.values(x, world) for x in self._sides.formulas)
        if np.squeeze(left[0]).shape != np.squeeze(right[0]).shape:
            summary = f"one side has shape {left.shape[1:]} and the other {right.shape[1:]}"
            return 0, self._result(Verdict.WRONG, summary)
        rows = [x.reshape(world.points, -1) for x in (left, right)]
        inside = self._require_defined([~np.isfinite(x).all(1) for x in rows], world)
        with np.errstate(all="ignore"):
            sizes = np.maximum(*(abs(x).max(1) for x in rows))
            gaps = abs(rows[0] - rows[1]).max(1)
        # The evaluator rounds what cancels to zero, where a function leaves a residue.
        residue = 1e-12 * (np.minimum(*(abs(x).max(1) for x in rows)) == 0)
        faulty = inside & (gaps > self._tolerance * sizes + residue)
        if not faulty.any():
            return int(inside.sum()), None
        k = int(faulty.argmax())
        found = right[k].reshape(left[k].shape)
        summary = disagreement("the right side", found, left[k], "the left is")
        return 0, self._result(Verdict.WRONG, summary, f"at {self._sides.shown(world, k)}")

    def _proportional(self, world: World) -> tuple[int, Result | None]:
        sides = [self._sides.logs(x, world, self._log) for x in self._sides.formulas]
        inside = self._require_defined([~(log < np.inf) for _, log in sides], world)
        (sign, left), (other_sign, right) = sides
        agreeing = 0
        for start in range(0, world.points, _VARIATIONS):
            group = [k for k in range(start, start + _VARIATIONS) if inside[k]]
            group = [k for k in group if max(left[k], right[k]) > -np.inf]
            for first, k in zip(group[:1] * len(group), group[1:], strict=False):
                ratios = [float(left[j]) - float(right[j]) for j in (first, k)]
                allowed = self._tolerance * (1 + 1e-3 * min(abs(left[k]), abs(right[k])))
                same = sign[k] * other_sign[k] == sign[first] * other_sign[first]
                if not (same and abs(ratios[0] - ratios[1]) <= allowed):
                    details = [
                        f"at {self._sides.shown(world, j)}: log ratio {ratio:.10g}"
                        for j, ratio in zip((first, k), ratios, strict=True)
                    ]
                    return 0, self._result(Verdict.WRONG, "the ratio varies", *details)
                agreeing += 1
        return agreeing, None
