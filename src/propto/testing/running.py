"""Runs a Monte Carlo test, shows its progress, and puts its outcome into words."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from propto.montecarlo.betting import Estimate, Feature
from propto.montecarlo.sequential import Experiment, run
from propto.testing.results import Result, Verdict

ALPHA = 1e-6
_QUIET_SECONDS = 2.0
_NOTABLE = 4.8
"""The z-score from which a feature is worth a mention."""
_BLIND = 1.0
"""A run that could miss a shift of this many standard deviations has shown nothing."""


@dataclass(frozen=True)
class Budget:
    draws: int
    alpha: float
    seconds: float | None

    def __post_init__(self) -> None:
        if not 0 < self.alpha < 1:
            raise ValueError(f"alpha must lie between 0 and 1, not {self.alpha}")
        if self.draws < 1:
            raise ValueError(f"draws must be positive, not {self.draws}")


class Ruling(NamedTuple):
    result: Result
    telling: int
    """The position of the experiment that says most about the result."""
    suspect: str | None
    """The variable that is most clearly wrong."""


def monte_carlo(
    experiments: Sequence[Experiment], budget: Budget, rng: np.random.Generator
) -> Ruling:
    with _progress(budget) as proceed:
        outcome = run(experiments, budget.draws, budget.alpha, rng, proceed)

    faults = {} if outcome.rejected is None else _faults(outcome.estimates[outcome.rejected])
    suspects = [variable for variable, _ in faults]

    def result(verdict: Verdict, summary: str, *details: str) -> Ruling:
        found = Result("", "Monte Carlo", verdict, summary, details, outcome.draws)
        return Ruling(found, outcome.rejected or 0, next(filter(None, suspects), None))

    if outcome.rejected is not None:
        first, *others = list(faults.values())[:3]
        odds = f"p < 1e-{min(300, math.floor(outcome.log_wealth / math.log(10)))}"
        seen = f"seen with {experiments[outcome.rejected].name}, in {outcome.draws:,} draws"
        return result(Verdict.WRONG, first, *others, f"{seen}; {odds}")
    if not outcome.finished:
        spent = f"{budget.seconds:g} s ran out after {outcome.draws:,} of {budget.draws:,} draws"
        return result(Verdict.INCONCLUSIVE, f"the budget of {spent}")
    shifts = [x for row in outcome.estimates for x in row if x.feature.kind == "location"]
    if not any(x.visible * x.feature.deviations < _BLIND for x in shifts):
        summary = f"the budget of {outcome.draws:,} draws is too small to show even a large error"
        return result(Verdict.INCONCLUSIVE, summary)
    counted = f"{outcome.draws:,} draws; false-alarm rate at most {budget.alpha:g}"
    return result(Verdict.HOLDS, _sensitivity(shifts), counted)


def _amount(feature: Feature, change: float) -> str:
    if feature.measure == "relative":
        return percent(math.expm1(min(abs(change), 20)))
    return f"{abs(change):.2g}" + " sd" * (feature.measure == "deviations")


def percent(share: float) -> str:
    if share < 1e-4:
        return f"{share:.1e} of its size"
    return f"{_rounded(100 * share)}%" if share < 0.5 else f"a factor of {_rounded(1 + share)}"


def _rounded(number: float) -> str:
    return f"{float(f'{number:.2g}'):g}"


def _faults(estimates: list[Estimate]) -> dict[tuple[str, str], str]:
    """The clearest evidence, one sentence a subject. A plain shift is preferred to a statistic."""
    single = sorted(
        estimates[:-1], key=lambda x: -abs(x.z) * (1 if x.feature.kind == "other" else 1.5)
    )
    sentences: dict[tuple[str, str], str] = {}
    for feature, mean, z, _ in single:
        if sentences and abs(z) < _NOTABLE:
            continue
        change = mean * feature.unit
        words = {"spread": ("too spread out", "too concentrated")}.get(
            feature.kind, ("too large", "too small")
        )
        sentence = f"{feature.subject} is {words[bool(change < 0)]}, by about "
        key = (feature.variable, feature.kind)
        sentences.setdefault(key, sentence + _amount(feature, change))
    return sentences


def _sensitivity(shifts: list[Estimate]) -> str:
    """For a typical entry of each variable, the smallest shift that some regime would show."""
    best: dict[str, dict[str, tuple[float, Feature]]] = {}
    for feature, _, _, visible in shifts:
        change, subjects = abs(visible * feature.unit), best.setdefault(feature.variable, {})
        usable = not feature.subject.startswith("the variation")
        if usable and 0 < change < subjects.get(feature.subject, (math.inf,))[0]:
            subjects[feature.subject] = change, feature
    ranked = (sorted(subjects.values(), key=lambda x: x[0]) for subjects in best.values())
    typical = (pairs[(len(pairs) - 1) // 2] for pairs in ranked if pairs)
    seen = [f"{_amount(feature, change)} in {feature.subject}" for change, feature in typical]
    return "would have seen a shift of " + ", ".join(seen or ["a standard deviation"])


@contextmanager
def _progress(budget: Budget) -> Iterator[Callable[[int], bool]]:
    """Counts draws on a terminal or in a notebook, once a run has lasted for a while."""
    start, line = time.monotonic(), ""

    def proceed(done: int) -> bool:
        nonlocal line
        elapsed = time.monotonic() - start
        if elapsed > _QUIET_SECONDS and (sys.stderr.isatty() or "ipykernel" in sys.modules):
            line = f"propto: {done:,} of {max(done, budget.draws):,} draws, {elapsed:.0f} s"
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
        return budget.seconds is None or elapsed < budget.seconds

    try:
        yield proceed
    finally:
        if line:
            print("\r" + " " * len(line), end="\r", file=sys.stderr, flush=True)
