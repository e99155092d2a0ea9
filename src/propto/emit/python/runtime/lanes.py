"""Fewer calls of NumPy for sweeps so small that a call costs more than its arithmetic."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from propto.emit.python.runtime.running import State, in_turn
from propto.families.draws import Array


class Noise:
    """Draws that depend on no unknown, made many at a time."""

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


class Lanes:
    """Runs stretches of a chain side by side, if a sweep is a function of state and noise alone.

    The stretches advance together from a guess of their starts. Each is then run again from the end
    of the one before, with the same noise, until it meets its earlier self to nine digits: from
    there on the two are one path. After k passes the first k stretches are right whatever happens,
    so slow forgetting costs time, not accuracy.
    """

    def __init__(self, rng: np.random.Generator, *noises: Noise) -> None:
        self.rng, self.noises = rng, noises

    def __call__(
        self, step: Callable[..., State], state: State, count: int, lanes: int
    ) -> list[Array]:
        """As `in_turn`."""
        chains, length, seed = len(state[0]), -(-count // lanes), self.rng.integers(2**63)
        self.replay(seed, lanes * chains)
        paths = in_turn(step, tuple(np.concatenate([x] * lanes) for x in state), length)
        slack = [1e-9 * np.abs(x[-1] - x[length // 2]).mean(axis=0) for x in paths]
        for _ in range(lanes - 1):
            self.replay(seed, lanes * chains)
            ends = (np.concatenate([x, y[-1, :-chains]]) for x, y in zip(state, paths, strict=True))
            if self.rejoin(step, tuple(ends), paths, slack):
                break
        cut = (x.reshape(length, lanes, chains, *x.shape[2:]).swapaxes(0, 1) for x in paths)
        return [x.reshape(-1, *x.shape[2:])[:count] for x in cut]

    def replay(self, seed: np.integer[Any], chains: int) -> None:
        rng = np.random.default_rng(seed)
        for noise in self.noises:
            noise.restart(rng, chains)

    @staticmethod
    def rejoin(
        step: Callable[..., State], state: State, paths: list[Array], slack: list[Array]
    ) -> bool:
        """Overwrite the paths from these starts until old and new meet; whether they did."""
        for position in range(len(paths[0])):
            state = step(*state)
            pieces = list(zip(state, paths, slack, strict=True))
            if all((np.abs(x - path[position]) <= gap).all() for x, path, gap in pieces):
                return True
            for x, path, _ in pieces:
                path[position] = x
        return False
