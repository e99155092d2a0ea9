"""A function that claims a variable's distribution given some others."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from propto.montecarlo.betting import Array
from propto.montecarlo.scales import State
from propto.testing.calling import Caller, length, members, part
from propto.testing.claimed import Claimed, claimed_from
from propto.testing.derived import derived
from propto.testing.regime import Regime
from propto.testing.results import Finding, Verdict


class Claim:
    def __init__(
        self,
        regime: Regime,
        target: str,
        given: Sequence[str],
        function: Callable[..., Any],
        vectorized: bool,
    ) -> None:
        self.regime, self.target, self.given = regime, target, tuple(given)
        self._vectorized, self._callable = vectorized, function
        offered = [*given, *regime.constants]
        indices = [name for name in regime.indices(target) if name not in offered]
        self.function = Caller(function, [*offered, *indices])
        self._indices = indices if set(indices) & set(self.function.named) else []
        if self._indices and vectorized:
            raise TypeError("a vectorised function cannot ask for an index")

    def moved_to(self, regime: Regime) -> Claim:
        return Claim(regime, self.target, self.given, self._callable, self._vectorized)

    def at(self, state: State) -> Claimed:
        """The claimed distribution of the target, for every member of a batch."""
        constants, shape = self.regime.constants, state[self.target].shape
        known = {name: state[name] for name in self.given}
        if self._vectorized:
            returned = self.function({**constants, **known})
        else:
            points = members(known) if known else [{}] * length(state)
            returned = [self._each_member({**constants, **x}, shape[1:]) for x in points]
        return claimed_from(returned, shape)

    def _each_member(self, values: dict[str, Any], shape: tuple[int, ...], axis: int = 0) -> Any:
        if axis == len(self._indices):
            return self.function(values)
        name = self._indices[axis]
        return [self._each_member({**values, name: k}, shape, axis + 1) for k in range(shape[axis])]

    def log_density(self, claimed: Claimed, values: Array) -> Array:
        """For values of shape (count, batch, ...), an array of shape (count, batch)."""
        with np.errstate(all="ignore"):
            return claimed.log_density(values).reshape(*values.shape[:2], -1).sum(-1)

    def require_defined(self, values: Array, state: State) -> None:
        """`values` come from the claim, and have the batch along their first axis."""
        if (faulty := np.isnan(values).reshape(len(values), -1).any(1)).any():
            summary = f"the distribution from {self.function.name} gives NaN"
            raise Finding(Verdict.UNDEFINED, summary, self.where(state, int(faulty.argmax())))

    def derived(self, state: State | None = None) -> list[str]:
        """The engine's answer, if the claim is a full conditional."""
        full = len(self.given) == len(self.regime.variables) - 1
        return derived(self.regime, self.target, state) if full else []

    def where(self, state: State, position: int) -> str:
        return self.function.at({**self.regime.constants, **part(state, position)})
