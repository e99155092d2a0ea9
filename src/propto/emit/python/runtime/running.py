"""Running the chains."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from propto.families.draws import Array

State = tuple[Array, ...]


class Noise:
    """Draws that depend on no unknown, made many at a time: a call costs more than its numbers."""

    def __init__(
        self,
        rng: np.random.Generator,
        draw: Callable[..., Array],
        size: tuple[int, ...],
        *parameters: Any,
    ) -> None:
        self.draw, self.event, self.parameters = draw, size[1:], parameters
        self.restart(rng, size[0])

    def restart(self, rng: np.random.Generator, chains: int) -> None:
        self.next = self.batches(rng, (chains, *self.event)).__next__

    def batches(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Iterator[Array]:
        count = 1
        while True:
            yield from self.draw(rng, *self.parameters, (count, *shape))
            count = min(4 * count, 1 + 2**14 // math.prod(shape))


class Sampler(NamedTuple):
    start: Callable[[], State]
    step: Callable[..., State]
    noises: tuple[Noise, ...] = ()
    """If given, a sweep is a function of the state and of these alone."""
    constants: tuple[Any, ...] = ()
    """What such a sweep reads, from which its cost is judged."""


def run_chains(
    sampler: Sampler,
    rng: np.random.Generator,
    draws: int,
    warmup: int,
    progress: bool | Callable[[int, int], object],
) -> list[Array]:
    """The states after warm-up, each with axes (chains, draws, ...)."""
    state, total = sampler.start(), warmup + draws
    kept = [np.empty((len(x), draws, *x.shape[1:])) for x in state]
    cost = len(state[0]) * max(np.size(x) for x in (*sampler.constants, *(x[0] for x in state)))
    lanes, done = min(2**15 // cost, 64), 0
    with np.errstate(all="ignore"):
        forgets = False
        if sampler.noises and lanes >= 8 and warmup >= 300:
            # Warm-up shows whether the chain forgets its start soon enough for lanes to pay.
            states, redone = side_by_side(sampler, rng, state, 300, 3)
            state, done, forgets = tuple(x[-1] for x in states), 300, redone < 100
            for noise in sampler.noises:
                noise.restart(rng, len(state[0]))
        while done < total:
            count = min(total - done, 100 * lanes if forgets else max(total // 100, 1))
            if forgets:
                states = side_by_side(sampler, rng, state, count, -(-count // 100))[0]
            else:
                states = in_turn(sampler.step, state, count)
            state, done = tuple(x[-1] for x in states), done + count
            fresh = min(count, done - warmup)
            for store, values in zip(kept, states, strict=True) if fresh > 0 else ():
                store[:, done - warmup - fresh : done - warmup] = values[-fresh:].swapaxes(0, 1)
            if callable(progress):
                progress(done, total)
            elif progress:
                print(f"\rsweep {done} of {total}", end="\n" * (done == total), file=sys.stderr)
    return kept


def in_turn(step: Callable[..., State], state: State, count: int) -> list[Array]:
    """The next states, with axes (sweeps, chains, ...)."""
    kept = [np.empty((count, *x.shape), x.dtype) for x in state]
    for position in range(count):
        state = step(*state)
        for k, value in enumerate(state):
            kept[k][position] = value
    return kept


def side_by_side(
    sampler: Sampler, rng: np.random.Generator, state: State, count: int, lanes: int
) -> tuple[list[Array], int]:
    """The states that `in_turn` gives, in far fewer calls; and how many sweeps had to be redone.

    The run is cut into stretches, which advance together from a guess of their starts. Each is
    then run again from the end of the one before, with the same noise, until it meets its earlier
    self to nine digits: from there on the two are one path. After k passes the first k stretches
    are right whatever happens, so slow forgetting costs time, not accuracy.
    """
    chains, length, seed = len(state[0]), -(-count // lanes), rng.integers(2**63)
    starts, redone = tuple(np.concatenate([x] * lanes) for x in state), 0
    for repeat in range(lanes):
        replay = np.random.default_rng(seed)
        for noise in sampler.noises:
            noise.restart(replay, lanes * chains)
        if not repeat:
            paths = in_turn(sampler.step, starts, length)
            slack = [1e-9 * np.abs(x[-1] - x[length // 2]).mean(axis=0) for x in paths]
            continue
        now = tuple(np.concatenate([x, y[-1, :-chains]]) for x, y in zip(state, paths, strict=True))
        for position in range(length):
            now, redone = sampler.step(*now), redone + 1
            pieces = list(zip(now, paths, slack, strict=True))
            if met := all((np.abs(x - path[position]) <= gap).all() for x, path, gap in pieces):
                break
            for x, path, _ in pieces:
                path[position] = x
        if met:
            break
    cut = (x.reshape(length, lanes, chains, *x.shape[2:]).swapaxes(0, 1) for x in paths)
    return [x.reshape(-1, *x.shape[2:])[:count] for x in cut], redone
