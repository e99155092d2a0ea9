"""What the checks of formulas share: their options, their points, and exact before Monte Carlo."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any, TypedDict

import numpy as np

from propto.expr.names import python_name
from propto.montecarlo.scales import State
from propto.testing.calling import length, part
from propto.testing.regime import Regime
from propto.testing.results import Finding, Result, Verdict
from propto.testing.running import ALPHA, Budget
from propto.testing.settings import ModelLike, regime_at, regimes_of

TOLERANCE = 1e-10
FEWEST_POINTS = 4


class Options(TypedDict, total=False):
    vectorized: bool
    """Every random variable has a leading batch axis."""
    draws: int
    """Of the Monte Carlo test. Giving it runs that test even where the exact check decides."""
    alpha: float
    seconds: float
    seed: int
    tolerance: float
    """Of the exact check, on the log density."""
    at: Mapping[str, Any]
    """One of `strategies.worlds(model)`: check exactly, there alone."""


@dataclass(frozen=True)
class Plan:
    budget: Budget
    vectorized: bool
    seed: int
    tolerance: float
    at: Mapping[str, Any] | None
    always_simulate: bool

    @classmethod
    def of(cls, options: Options, draws: Mapping[bool, int]) -> Plan:
        """`draws` holds the defaults for plain and for vectorised functions."""
        if strays := set(options) - set(Options.__annotations__):
            raise TypeError(f"unknown option {', '.join(sorted(strays))}")
        vectorized = options.get("vectorized", False)
        count = options.get("draws", draws[vectorized])
        return cls(
            Budget(count, options.get("alpha", ALPHA), options.get("seconds")),
            vectorized,
            options.get("seed", 0),
            options.get("tolerance", TOLERANCE),
            options.get("at"),
            "draws" in options,
        )

    def regimes(self, model: ModelLike) -> list[Regime]:
        return regimes_of(model, self.seed) if self.at is None else [regime_at(model, self.at)]

    def points(self, regime: Regime, count: int, rng: np.random.Generator) -> Iterator[State]:
        """Batches of points at which the model's density is positive: plain ones, then typical."""
        if self.at is not None:
            yield {name: np.array([self.at[name]] * 2) for name in regime.variables}
            return
        for draw in (regime.points, regime.simulate)[: 1 + regime.drawable]:
            state = draw(rng, count)
            if length(kept := part(state, regime.possible(state))) > 1:
                yield kept

    def conclude(self, exact: Result | None, simulate: Callable[[], Result]) -> Result:
        """Simulate where the exact check could not decide, or where draws were asked for."""
        if exact is None and self.at is not None:
            raise Finding(
                Verdict.INCONCLUSIVE, "the model's value cannot be computed at this world"
            )
        if exact is None:
            return simulate()
        if exact.verdict is not Verdict.HOLDS or not self.always_simulate:
            return exact
        result = simulate()
        if result.verdict is not Verdict.HOLDS:
            return result
        method, details = f"{exact.method}, {result.method}", (result.summary, *result.details)
        return replace(result, method=method, summary=exact.summary, details=details)


def require_proper(regime: Regime) -> None:
    if regime.windowed:
        names = ", ".join(regime.windowed)
        summary = f"the prior of {names} is too vague to draw from, and Monte Carlo needs draws"
        raise Finding(Verdict.INCONCLUSIVE, summary, "test the claim under a proper prior")


def name_in(regime: Regime, variable: Any) -> str:
    """The Python name of a variable given by that name, in LaTeX or as a symbol."""
    written = str(getattr(variable, "name", variable))
    for name in (written, python_name(written)):
        if name in regime.variables:
            return name
    close = get_close_matches(written, regime.variables, 1)
    hint = f" Did you mean {close[0]}?" if close else ""
    raise ValueError(f"the variables are {', '.join(regime.variables)}, not {written}.{hint}")


def conditioning(regime: Regime, given: Collection[Any]) -> list[str]:
    """The observed variables, and those listed."""
    if regime.observed is None:
        raise TypeError("this check needs to know the data: pass Simulator(..., observed=[...])")
    listed = [given] if isinstance(given, str) else given
    return list(dict.fromkeys([*regime.observed, *(name_in(regime, x) for x in listed)]))
