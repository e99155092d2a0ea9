"""A model given as plain Python."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from propto.montecarlo.betting import Array
from propto.montecarlo.scales import State
from propto.testing.calling import Caller, length
from propto.testing.regime import Kernel, Regime
from propto.testing.results import Finding, Verdict


@dataclass(frozen=True)
class Simulator:
    """A function that draws every variable, from the prior down to the data, as a dict.

    Like the other functions here it asks by name for `rng` and the constants. If it asks for
    `size` it is vectorised, and so are the log densities: variables have a leading batch axis.
    """

    simulate: Callable[..., Mapping[str, Any]]
    _: KW_ONLY
    observed: Collection[str] | None = None
    constants: Mapping[str, Any] | Sequence[Mapping[str, Any]] = field(default_factory=dict)
    """One setting, or several to be tried in turn."""
    log_likelihood: Callable[..., Any] | None = None
    """Makes tests of samplers sharper. With `log_prior`, full conditionals are checked exactly."""
    log_prior: Callable[..., Any] | None = None

    def regimes(self, pinned: Mapping[str, Any]) -> list[Regime]:
        """One for each setting, in which `pinned` overrides the constants."""
        settings = [self.constants] if isinstance(self.constants, Mapping) else self.constants
        if not settings:
            raise ValueError("constants must hold at least one setting")
        return [
            _Simulated(
                self, f"setting {k}" if len(settings) > 1 else "the simulator", {**x, **pinned}
            )
            for k, x in enumerate(settings, 1)
        ]


class _Simulated(Regime):
    def __init__(self, simulator: Simulator, name: str, constants: Mapping[str, Any]) -> None:
        self.name, self.constants = name, constants
        self._simulate = Caller(simulator.simulate, ["rng", "size", *constants])
        self._vectorized = "size" in self._simulate.named
        self._example = self.simulate(np.random.default_rng(0), 11)
        self.variables = tuple(self._example)
        observed = (
            [simulator.observed] if isinstance(simulator.observed, str) else simulator.observed
        )
        self.observed = None if observed is None else tuple(observed)
        if missing := set(self.observed or ()) - set(self.variables):
            raise ValueError(f"the simulator does not return {', '.join(sorted(missing))}")
        densities = {
            "the log likelihood": simulator.log_likelihood,
            "the log prior": simulator.log_prior,
        }
        self._densities = {
            term: Caller(function, [*self.variables, *constants])
            for term, function in densities.items()
            if function is not None
        }
        self.log_factors = self._log_factors if self._densities else None

    def simulate(self, rng: np.random.Generator, size: int) -> State:
        arguments = {**self.constants, "rng": rng}
        if self._vectorized:
            results = [self._simulate({**arguments, "size": size})]
        else:
            results = [self._simulate(arguments) for _ in range(size)]
        name = self._simulate.name
        if not all(isinstance(x, Mapping) and x and x.keys() == results[0].keys() for x in results):
            raise TypeError(f"{name} must return a dict with the same variables each time")
        state = {}
        for variable in results[0]:
            if len({np.shape(x[variable]) for x in results}) > 1:
                raise TypeError(f"the shape of {variable} varies: give sizes as constants")
            values = np.array([x[variable] for x in results])
            state[variable] = values = values[0] if self._vectorized else values
            if values.shape[:1] != (size,):
                raise TypeError(f"{name} asks for size, so {variable} needs a leading batch axis")
            if not np.isfinite(values).all():
                raise Finding(Verdict.UNDEFINED, f"{name} returned NaN or infinity in {variable}")
            state[variable] = values.astype(int) if values.dtype == bool else values
        return state

    def _term(self, caller: Caller, state: State) -> Array:
        with np.errstate(all="ignore"):
            values = caller.numbers(state, self.constants, self._vectorized)
        return values.reshape(length(state), -1).sum(1)

    def _log_factors(self, state: State, names: Collection[str]) -> dict[str, Array]:
        return {term: self._term(caller, state) for term, caller in self._densities.items()}

    def log_likelihood(self, state: State) -> Array:
        if "the log likelihood" not in self._densities:
            raise TypeError("this check needs a Simulator with a log_likelihood")
        return self._term(self._densities["the log likelihood"], state)

    def kernel(self, target: str, given: Collection[str]) -> Kernel | None:
        used = {name for caller in self._densities.values() for name in caller.wanted}
        known = {target, *given, *self.constants}
        # A variable that the densities do not mention may be a function of the target.
        if len(self._densities) < 2 or not used <= known or not {target, *given} <= used:
            return None
        return Kernel(lambda state: sum(self._log_factors(state, ()).values()))

    @property
    def entries_a_draw(self) -> int:
        return sum(values[0].size for values in self._example.values())
