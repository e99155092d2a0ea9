"""Calls a user's sampler, and makes sure that what it returns are values of the unknowns."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from propto.expr.names import python_name
from propto.montecarlo.betting import Array
from propto.montecarlo.scales import State, as_rows
from propto.testing.calling import Caller, hint, part, shown
from propto.testing.regime import Regime
from propto.testing.results import Finding, Verdict


class Sweep:
    def __init__(self, regime: Regime, function: Callable[..., Any], vectorized: bool) -> None:
        self._regime, self.vectorized = regime, vectorized
        self.function = Caller(function, ["rng", *regime.variables, *regime.constants])
        self._unknowns = [x for x in regime.variables if x not in (regime.observed or ())]

    def __call__(self, state: State, rng: np.random.Generator) -> dict[str, Array]:
        """The new values of the unknowns that it updated, for each member of a batch."""
        found = self.function.over(state, {**self._regime.constants, "rng": rng}, self.vectorized)
        results = [self._by_name(x) for x in ([found] if self.vectorized else found)]
        names = dict.fromkeys(name for result in results for name in result)
        updates = {name: self._gathered(name, results, state) for name in names}
        self._require_support(state, updates)
        return {name: _like(state[name], values) for name, values in updates.items()}

    def _by_name(self, result: Any) -> Mapping[str, Any]:
        """Other keys, such as `accepted`, are dropped if none can be a misspelt unknown."""
        name, unknowns = self.function.name, self._unknowns
        if hasattr(result, "_asdict"):
            result = result._asdict()
        elif len(unknowns) == 1 and isinstance(result, int | float | np.generic | np.ndarray):
            result = {unknowns[0]: result}
        elif not isinstance(result, Mapping):
            raise TypeError(f"{name} must return a dict of the unknowns it updated")
        if all(key in unknowns for key in result):
            return dict(result)
        values = {x if x in unknowns else python_name(str(x)): y for x, y in result.items()}
        strays = [key for key in values if key not in unknowns]
        if strays and not values.keys() >= set(unknowns):
            listed = f"the unknowns are {', '.join(unknowns)}.{hint(strays[0], unknowns)}"
            raise TypeError(f"{name} returned {', '.join(strays)}, but {listed}")
        return {key: x for key, x in values.items() if key in unknowns}

    def _gathered(self, name: str, results: list[Mapping[str, Any]], state: State) -> Array:
        """Axes of length one may come and go, as they do in `size=1` and in SciPy's draws."""
        old = [state[name]] if self.vectorized else state[name]
        values = [result.get(name, kept) for result, kept in zip(results, old, strict=True)]
        wanted = np.shape(old[0])
        for shape in (others := set(map(np.shape, values)) - {wanted}):
            if [k for k in shape if k != 1] != [k for k in wanted if k != 1]:
                summary = f"{self.function.name} returned {name} with shape {shape}, not {wanted}"
                raise Finding(Verdict.UNDEFINED, summary)
        values = [np.ravel(x) for x in values] if others else values
        return np.array(values, dtype=float).reshape(state[name].shape)

    def _require_support(self, state: State, updates: State) -> None:
        def at(faulty: Array) -> tuple[str, str]:
            k = int(faulty.argmax())
            start = self.function.at({**self._regime.constants, **part(state, k)})
            return start, f"it gave {shown(part(updates, k))}"

        for name, values in updates.items():
            if not (finite := np.isfinite(values)).all():
                summary = f"{self.function.name} returned NaN or infinity in {name}"
                raise Finding(Verdict.UNDEFINED, summary, *at(~as_rows(finite).all(0)))
        for name, faulty in self._regime.impossible({**state, **updates}).items():
            if faulty.any():
                summary = f"after {self.function.name}, {name} is outside its support"
                raise Finding(Verdict.WRONG, summary, *at(faulty))


def _like(old: Array, new: Array) -> Array:
    """Counts and labels stay integers, so that the next sweep can index with them."""
    whole = old.dtype.kind == "i" and (new == np.round(new)).all()
    return new.astype(old.dtype) if whole else new
