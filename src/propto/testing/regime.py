"""A model with its sizes and constants fixed, as the checks see it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from propto.montecarlo.betting import Array
from propto.montecarlo.invariance import LogFactors
from propto.montecarlo.scales import State
from propto.testing.calling import joined, shown

_MOST_ENTRIES = 250_000
"""In one batch."""


class Kernel(NamedTuple):
    """The log of a density up to a constant, -inf outside its support and NaN where unknown."""

    log: Callable[[State], Array]
    by_quadrature: bool = False


class Regime(ABC):
    """Values are as users see them: by Python name, vectors 1-D and labels counted from 0."""

    name: str
    constants: Mapping[str, Any]
    variables: tuple[str, ...]
    observed: tuple[str, ...] | None
    log_factors: LogFactors | None = None
    drawable = True
    windowed: tuple[str, ...] = ()
    """The variables whose priors were cut down to a window so that they can be drawn."""
    tamed = False
    """Whether the window leaves out extreme data as well."""

    @abstractmethod
    def simulate(self, rng: np.random.Generator, size: int) -> State:
        """Independent draws of all the variables."""

    @abstractmethod
    def kernel(self, target: str, given: Collection[str]) -> Kernel | None:
        """The target's density given some variables, if it can be computed."""

    @abstractmethod
    def log_likelihood(self, state: State) -> Array:
        """Of the observed variables, with its constants."""

    def points(self, rng: np.random.Generator, size: int) -> State:
        """Valid values of all the variables, from any distribution."""
        return self.simulate(rng, size)

    def prior_draws(self, rng: np.random.Generator, state: State) -> State:
        """The state with new unknowns, drawn without regard to the likelihood."""
        observed = {name: state[name] for name in self.observed or ()}
        return {**self.simulate(rng, len(state[self.variables[0]])), **observed}

    def impossible(self, state: State) -> Mapping[str, Array]:
        """For each variable, the draws in which it is known to be outside its support."""
        return {}

    def possible(self, state: State) -> Array:
        """The draws at which the joint density is positive."""
        assert self.log_factors is not None
        with np.errstate(all="ignore"):
            finite = np.isfinite(sum(self.log_factors(state, self.variables).values()))
        return np.all([finite, *(~faulty for faulty in self.impossible(state).values())], 0)

    def inside_window(self, state: State) -> Array:
        return np.ones(len(state[self.variables[0]]), bool)

    def indices(self, variable: str) -> tuple[str, ...]:
        """The names of the indices of a variable's plates."""
        return ()

    @property
    @abstractmethod
    def entries_a_draw(self) -> int:
        """In the variables, or in a larger array that is formed on the way."""

    @cached_property
    def largest_batch(self) -> int:
        return int(np.clip(_MOST_ENTRIES // self.entries_a_draw, 2, 12_000))

    def draws(self, rng: np.random.Generator, count: int) -> State:
        """For a pilot: as many draws as are asked for, or as ten batches hold."""
        sizes = [self.largest_batch] * min(count // self.largest_batch, 10) or [count]
        return joined([self.simulate(rng, size) for size in sizes])

    def __str__(self) -> str:
        scalars = {name: x for name, x in self.constants.items() if np.ndim(x) == 0}
        return f"{self.name} ({shown(scalars)})" if scalars else self.name
