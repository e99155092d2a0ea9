"""What the checks of formulas share: their options, their points, and exact before Monte Carlo."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypedDict

import numpy as np

from propto.model.model import Model
from propto.montecarlo.scales import State
from propto.testing.calling import length, part, resolved
from propto.testing.forward import Forward
from propto.testing.layout import names_of, with_sizes
from propto.testing.regime import Regime
from propto.testing.results import Finding, Result, Verdict
from propto.testing.running import ALPHA, Budget
from propto.testing.settings import Settings, constants_of, sizes_of
from propto.testing.simulator import Simulator
from propto.testing.supports import in_domain
from propto.verify.world import World

type ModelLike = Model | Simulator | Callable[..., Mapping[str, Any]]

TOLERANCE = 1e-10
FEWEST_POINTS = 4


class SamplerOptions(TypedDict, total=False):
    vectorized: bool
    """Every random variable has a leading batch axis."""
    constants: Mapping[str, Any]
    """Sizes and constants to keep as they are; the others are chosen."""
    draws: int
    """Of the Monte Carlo test. Giving it runs that test even where an exact check decides."""
    alpha: float
    """A right function fails with at most this probability."""
    seconds: float
    """Running past this is a failure."""
    seed: int


class Options(SamplerOptions, total=False):
    tolerance: float
    """Of the exact check, on the log density."""
    at: Mapping[str, Any]
    """One of `strategies.worlds(model)`: check exactly, there alone."""


@dataclass(frozen=True)
class Plan:
    budget: Budget
    vectorized: bool
    constants: Mapping[str, Any]
    seed: int
    tolerance: float
    at: Mapping[str, Any] | None
    always_simulate: bool

    @classmethod
    def of(
        cls, options: Mapping[str, Any], draws: Mapping[bool, int], known: type = Options
    ) -> Plan:
        """`draws` holds the defaults for plain and for vectorised functions."""
        if strays := set(options) - set(known.__annotations__):
            raise TypeError(f"unknown option {', '.join(sorted(strays))}")
        vectorized = options.get("vectorized", False)
        count = options.get("draws", draws[vectorized])
        return cls(
            Budget(count, options.get("alpha", ALPHA), options.get("seconds")),
            vectorized,
            options.get("constants", {}),
            options.get("seed", 0),
            options.get("tolerance", TOLERANCE),
            options.get("at"),
            "draws" in options,
        )

    def regimes(self, model: ModelLike) -> list[Regime]:
        if isinstance(model, Model):
            return [*self.settings(model).regimes()] if self.at is None else [_at(model, self.at)]
        if not isinstance(model, Simulator) and not callable(model):
            kinds = "comes from propto.read_model, or is a Simulator or a function that simulates"
            raise TypeError(f"a model {kinds}, not {type(model).__name__}")
        if self.at is not None:
            raise TypeError("at= needs a Model")
        return (model if isinstance(model, Simulator) else Simulator(model)).regimes(self.constants)

    def settings(self, model: Model) -> Settings:
        named = names_of([*sizes_of(model, 0), *constants_of(model)])
        values = {resolved(key, named, "constants"): x for key, x in self.constants.items()}
        pinned = with_sizes(named, values)
        for symbol, array in pinned.items():
            if not in_domain(symbol, World.given({**pinned, symbol: array[None]})).all():
                raise ValueError(f"{symbol.name} must be {symbol.domain.value}")
        return Settings(model, pinned, np.random.default_rng(self.seed))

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


def _at(model: Model, world: Mapping[str, Any]) -> Forward:
    """The model at the sizes and constants of a world, which is by Python name."""
    named = names_of([*sizes_of(model, 0), *constants_of(model)])
    variables = names_of(x.symbol for x in model.variables)
    if missing := [name for name in (*named, *variables) if name not in world]:
        raise ValueError(f"at= lacks {', '.join(missing)}")
    return Forward(model, "the given world", with_sizes(named, world))


def require_proper(regimes: Iterable[Regime]) -> None:
    if names := ", ".join(next((x.windowed for x in regimes if x.windowed), ())):
        summary = f"the prior of {names} is too vague to draw from, and Monte Carlo needs draws"
        raise Finding(Verdict.INCONCLUSIVE, summary, "test the claim under a proper prior")


def name_in(regime: Regime, variable: Any) -> str:
    return resolved(variable, regime.variables, "variables")


def conditioning(regime: Regime, given: Collection[Any]) -> list[str]:
    """The observed variables, and those listed."""
    if regime.observed is None:
        raise TypeError("this check needs to know the data: pass Simulator(..., observed=[...])")
    listed = [given] if isinstance(given, str) else given
    return list(dict.fromkeys([*regime.observed, *(name_in(regime, x) for x in listed)]))
