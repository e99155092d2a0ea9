"""Runs the bets over several experiments until one wins or the draws are used up."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from propto.montecarlo.betting import Batch, Bets, Estimate, Feature

_FIRST_BATCH = 200
_SUSPICIOUS = 3.0
MOST_EXTENSION = 10
"""An experiment that looks wrong at the end of its share may run to this many shares."""


@dataclass(frozen=True)
class Experiment:
    """One regime of a claim: features that have mean zero if it is right, and their source."""

    name: str
    features: Sequence[Feature]
    draw: Callable[[np.random.Generator, int], Batch]
    largest_batch: int = 10_000


class Outcome(NamedTuple):
    rejected: int | None
    """The position of the experiment whose bets won."""
    finished: bool
    draws: int
    log_wealth: float
    """The largest, divided by the number of experiments: its inverse bounds the p-value."""
    estimates: list[list[Estimate]]


def run(
    experiments: Sequence[Experiment],
    draws: int,
    alpha: float,
    rng: np.random.Generator,
    proceed: Callable[[int], bool] = lambda done: True,
) -> Outcome:
    """Reject with probability at most `alpha` if every feature has mean zero.

    The experiments take turns, in growing batches, so that a gross error costs little. `proceed`
    hears the number of draws before each batch, and can call the test off.
    """
    tables = [Bets(experiment.features) for experiment in experiments]
    share, level = math.ceil(draws / len(experiments)), alpha / len(experiments)

    def outcome(rejected: int | None, finished: bool) -> Outcome:
        wealth = max(bets.log_wealth for bets in tables) - math.log(len(tables))
        estimates = [bets.estimates(level) if bets.draws else [] for bets in tables]
        return Outcome(rejected, finished, sum(x.draws for x in tables), wealth, estimates)

    while waiting := [k for k, bets in enumerate(tables) if _wanted(bets, share)]:
        position = min(waiting, key=lambda k: _lateness(experiments[k], tables[k]))
        experiment, bets = experiments[position], tables[position]
        if not proceed(sum(x.draws for x in tables)):
            return outcome(None, False)
        size = min(max(_FIRST_BATCH, bets.draws), experiment.largest_batch, _wanted(bets, share))
        bets.add(experiment.draw(rng, size))
        if bets.log_wealth >= -math.log(level):
            return outcome(position, True)
    return outcome(None, True)


def _lateness(experiment: Experiment, bets: Bets) -> float:
    """Cheap experiments and suspicious ones go first."""
    suspicion = max(1.0, float(abs(bets.z).max()) - 1.5)
    return bets.draws / experiment.largest_batch / suspicion**3


def _wanted(bets: Bets, share: int) -> int:
    """The rest of its share; then more, for as long as the evidence grows as an error's would."""
    if bets.draws < share:
        return share - bets.draws
    shares = bets.draws / share
    growing = abs(bets.z).max() > _SUSPICIOUS * shares**0.25
    return math.ceil(share / 4) if growing and shares < MOST_EXTENSION else 0
