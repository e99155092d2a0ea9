"""Updates for a plate whose members depend on earlier ones, as in a time series.

`terms(x)` has axes (chains, times), and the terms at time t hold the members from t − lag to t.
Members more than a lag apart are then independent given the rest, and move at once.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from propto.emit.python.runtime.enumeration import draw_enumerated
from propto.emit.python.runtime.running import State
from propto.emit.python.runtime.stepping import Stepper
from propto.families.draws import Array


def spaced_kernel(
    terms: Callable[[Array], Array], path: Array, first: int, lag: int
) -> Callable[[Array], Array]:
    """The log kernels of the members `first`, `first + lag + 1` and so on."""

    def kernel(members: Array | int) -> Array:
        changed = path.copy()
        changed[:, first :: lag + 1] = members
        runs = np.arange(first, path.shape[1], lag + 1)
        return np.asarray(np.add.reduceat(terms(changed), runs, axis=1))

    return kernel


def draw_path(
    name: str,
    rng: np.random.Generator,
    terms: Callable[[Array], Array],
    path: Array,
    values: range,
    lag: int,
) -> Array:
    """Each member is enumerated."""
    path = path.copy()
    for first in range(min(lag + 1, path.shape[1])):
        kernel = spaced_kernel(terms, path, first, lag)
        logs = np.stack([kernel(np.array(value)) for value in values], axis=1)
        shape = (len(path), logs.shape[-1])
        path[:, first :: lag + 1] = values[0] + draw_enumerated(name, rng, logs, shape)
    return path


class PathStepper:
    """A `Stepper` for each set of members that can move at once."""

    def __init__(
        self, name: str, domains: tuple[str, ...], shape: tuple[int, ...], warmup: int, lag: int = 1
    ) -> None:
        counts = (len(range(first, shape[1], lag + 1)) for first in range(lag + 1))
        self.steppers = [Stepper(name, domains, (shape[0], x), warmup) for x in counts if x]
        self.lag = lag

    def step(self, rng: np.random.Generator, terms: Callable[..., Array], values: State) -> State:
        path = values[0].copy()
        for first, stepper in enumerate(self.steppers):
            members = path[:, first :: self.lag + 1]
            kernel = spaced_kernel(terms, path, first, self.lag)
            members[...] = stepper.step(rng, kernel, (members,))[0]
        return (path,)
