"""Running the chains."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from propto.emit.python.runtime.mixing import memory
from propto.families.draws import Array

State = tuple[Array, ...]


class Sampler(NamedTuple):
    start: Callable[[], State]
    step: Callable[..., State]
    reads: tuple[Any, ...]
    """The constants that a sweep reads."""
    passes: int = 1
    """Roughly how often it goes over them. The two give its cost without a clock."""
    remedy: Callable[..., State] | None = None
    """Dearer updates, which join the sweep if warm-up shows that it mixes slowly."""
    lanes: Callable[..., list[Array]] | None = None


def in_turn(step: Callable[..., State], state: State, count: int, thin: int = 1) -> list[Array]:
    """The next states, with axes (draws, chains, ...)."""
    kept = [np.empty((count, *x.shape), x.dtype) for x in state]
    for position in range(count):
        for _ in range(thin):
            state = step(*state)
        for k, value in enumerate(state):
            kept[k][position] = value
    return kept


class Run:
    """Chains under way. Warm-up settles how they are swept, and nothing changes after it."""

    def __init__(
        self, sampler: Sampler, total: int, progress: bool | Callable[[int, int], object]
    ) -> None:
        self.sampler, self.total, self.progress = sampler, total, progress
        self.state, self.step = sampler.start(), sampler.step
        self.done, self.thin, self.lanes = 0, 1, 1

    def warm_up(self, warmup: int, thin: int | None) -> None:
        """In five stages. The last one's memory decides how many sweeps make a draw."""
        sampler, passes = self.sampler, self.sampler.passes
        size = len(self.state[0]) * max(map(np.size, (*sampler.reads, *(x[0] for x in self.state))))
        for stage in range(1, 6):
            states = self.advance(warmup * stage // 5 - self.done)
            slowness = memory(states) if len(states[0]) >= 40 else np.nan
            if sampler.lanes and stage < 3 and slowness < 4 and size <= 2**12 and not thin:
                self.lanes = min(2**15 // size, 64)
                return
            if stage == 2 and slowness > 8 and (remedy := sampler.remedy):
                self.step = lambda *state, remedy=remedy: remedy(*sampler.step(*state))
                passes += 8
        affordable = 2**19 // (passes * (size + 2**13))
        self.thin = thin or int(np.fmax(np.minimum(slowness / (3 + passes / 4), affordable), 1))

    def advance(self, count: int) -> list[Array]:
        """The next states, with axes (draws, chains, ...)."""
        kept, first = [np.empty((count, *x.shape), x.dtype) for x in self.state], 0
        while first < count:
            if self.sampler.lanes and self.lanes > 1:
                size = min(count - first, 100 * self.lanes)
                states = self.sampler.lanes(self.step, self.state, size, -(-size // 100))
            else:
                size = min(count - first, self.total // 100 + 1)
                states = in_turn(self.step, self.state, size, self.thin)
            for store, values in zip(kept, states, strict=True):
                store[first : first + size] = values
            self.state, first = tuple(x[-1] for x in states), first + size
            self.report(size)
        return kept

    def report(self, count: int) -> None:
        self.done += count
        if callable(self.progress):
            self.progress(self.done, self.total)
        elif self.progress:
            end = "\n" * (self.done == self.total)
            print(f"\rdraw {self.done} of {self.total}", end=end, file=sys.stderr)


def run_chains(
    sampler: Sampler,
    draws: int,
    warmup: int,
    thin: int | None,
    progress: bool | Callable[[int, int], object],
) -> list[Array]:
    """The states after warm-up, each with axes (chains, draws, ...)."""
    with np.errstate(all="ignore"):
        run = Run(sampler, warmup + draws, progress)
        run.warm_up(warmup, thin)
        return [x[-draws:].swapaxes(0, 1) for x in run.advance(run.total - run.done)]


def sweep_once(sampler: Sampler, *state: Array) -> State:
    with np.errstate(all="ignore"):
        state = sampler.step(*state)
        return sampler.remedy(*state) if sampler.remedy else state
