"""Chooses sizes and constants for a model: several regimes, since each hides some errors.

Few data expose a wrong shape, a tight prior a wrong rate, and many data a wrong sum of squares.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from propto.expr.nodes import Domain, Symbol
from propto.model.model import Bound, Model
from propto.montecarlo.betting import Array
from propto.montecarlo.scales import Scale, State
from propto.testing.forward import Forward, Undrawable, refers_to_itself
from propto.testing.layout import for_evaluator, names_of
from propto.testing.regime import Regime
from propto.testing.results import Finding
from propto.testing.simulator import Simulator
from propto.testing.window import Windowed
from propto.verify.limits import Undecided
from propto.verify.world import SMALLEST, World, choose_sizes

ModelLike: TypeAlias = Model | Simulator | Callable[..., Mapping[str, Any]]

_PILOT = 300
_TIGHTER = 30.0
_WILD = 20.0
"""A prior is cut down if the middle 98% of its draws span more than this on the log scale."""
_LARGE_SIZES = (120, 80, 40, 20, 12)
_MOST_OBSERVED, _MOST_UNKNOWN, _MOST_MATRIX = 250, 50, 900
_REACHES = (200.0, 3.0, 1.0)


def regimes_of(model: ModelLike, seed: int) -> list[Regime]:
    if isinstance(model, Model):
        return list(_regimes(model, seed))
    if isinstance(model, Simulator):
        return model.regimes()
    if callable(model):
        return Simulator(model).regimes()
    raise TypeError(
        f"a model is a Model, a Simulator or a function that simulates, not {type(model).__name__}"
    )


def sizes_of(model: Model, ladder: int) -> dict[Symbol, int]:
    sizes = choose_sizes([model.log_joint, *(x.symbol for x in model.variables)], ladder)
    random = {x.symbol for x in model.variables}
    return {x: size for x, size in sizes.items() if not x.plates and x not in random}


def constants_of(model: Model) -> list[Symbol]:
    """Arrays of sizes, such as numbers of trials, are among them."""
    used = {x for variable in model.variables for x in variable.parents}
    random = {x.symbol for x in model.variables}
    counts = [x for x in used - random if x.domain is Domain.SIZE and x.plates]
    return [*model.constants, *sorted(counts, key=repr)]


@lru_cache(maxsize=8)
def _regimes(model: Model, seed: int) -> tuple[Forward, ...]:
    rng = np.random.default_rng(seed)
    improper = any(x.law.family.draw is None for x in model.variables)
    dimensions = {size for x in model.unknowns for size in x.symbol.shape}

    def moderate(name: str, sizes: Mapping[Symbol, int]) -> Forward:
        # An improper prior needs some data before its posterior is proper.
        sizes = {x: size + 4 * (improper and x not in dimensions) for x, size in sizes.items()}
        return _moderate(model, name, sizes, rng)

    first = moderate("few data", sizes_of(model, 0))
    return (
        first,
        moderate("other sizes", sizes_of(model, 2 if improper else 1)),
        _tightened(moderate("tight priors", sizes_of(model, 2)), rng),
        moderate("many data", _enlarged(first, sizes_of(model, 0))),
    )


def _moderate(
    model: Model, name: str, sizes: Mapping[Symbol, int], rng: np.random.Generator
) -> Forward:
    """Of a few draws of the constants, the one whose variables are least extreme."""
    candidates = [_constants(model, sizes, rng, positive=k >= 4) for k in range(8)]
    candidates = candidates if constants_of(model) else candidates[:1]
    for build in _ways_to_draw(model, name, candidates[0], rng):
        for group in (candidates[:4], candidates[4:]):
            scored = [(_extremity(regime, rng), regime) for regime in map(build, group)]
            if any(score < np.inf for score, _ in scored):
                return min(scored, key=lambda pair: pair[0])[1]
    return Undrawable(model, name, candidates[-1])


def _ways_to_draw(
    model: Model, name: str, fixed: Mapping[Symbol, Array], rng: np.random.Generator
) -> Iterator[Callable[[Mapping[Symbol, Array]], Forward]]:
    """The model as it is, then with ever narrower windows on its vague priors."""
    if any(map(refers_to_itself, model.variables)):
        return
    random = {x.symbol for x in model.variables}
    roots = [x for x in model.unknowns if x.law.family.draw and not x.parents & random]
    cut = [x.symbol for x in model.variables if x.law.family.draw is None]
    for variable in roots:
        if variable.symbol.domain in (Domain.POSITIVE, Domain.UNIT) and not variable.parents:
            draws = Forward(Model((variable,)), name, fixed).simulate(rng, _PILOT)
            cut += [variable.symbol] * (not _span(*draws.values()) < _WILD)
    if not cut:
        yield lambda fixed: Forward(model, name, fixed)
    else:
        yield lambda fixed: Windowed(model, name, fixed, cut, _REACHES[0])
    narrowed = cut + [
        x.symbol
        for x in roots
        if x.symbol.domain in (Domain.REAL, Domain.POSITIVE) and x.symbol not in cut
    ]
    for reach in _REACHES[1:] if narrowed else ():
        yield lambda fixed, reach=reach: Windowed(model, name, fixed, narrowed, reach)  # type: ignore[misc]


def _constants(
    model: Model, sizes: Mapping[Symbol, int], rng: np.random.Generator, **style: Any
) -> dict[Symbol, Array]:
    random = {x.symbol for x in model.variables}
    bounds = [
        # A Wishart with barely enough degrees of freedom draws nearly singular matrices.
        Bound(x.element, x.lower + 2) if x.lower and x.lower.free_symbols <= set(sizes) else x
        for x in model.bounds
        if not any(side.free_symbols & random for side in x if side is not None)
    ]
    # Constants that limit a variable, such as a number of trials, are drawn larger.
    bounds += [x for x in model.bounds if x.element.free_symbols & random]
    seed = int(rng.integers(2**31))
    world = World(seed=seed, points=1, sizes=sizes, bounds=bounds, **style)
    fixed = dict(world.drawn)
    for symbol in constants_of(model):
        fixed[symbol] = np.array(world.frame.lookup(symbol)[0])
        if symbol.domain is Domain.INDEX and symbol.levels in sizes and fixed[symbol].ndim:
            count = min(sizes[symbol.levels], fixed[symbol].size)  # type: ignore[index]
            places = rng.choice(fixed[symbol].size, count, replace=False)
            fixed[symbol].flat[places] = np.arange(1, count + 1)  # no group is empty
    return fixed


def _pilot(regime: Forward, rng: np.random.Generator) -> State | None:
    """Draws, if they are all valid and of a size at which ordinary code is accurate."""
    try:
        state = regime.simulate(rng, min(_PILOT, max(20, regime.largest_batch)))
        logs = sum(regime.log_densities(state, regime.model.variables).values())
    except (ValueError, Undecided, Finding):  # NumPy refuses a parameter with ValueError
        return None
    if np.isfinite(logs).mean() < 0.99 or any(x.any() for x in regime.impossible(state).values()):
        return None
    largest = {name: 1e5 if x.dtype.kind == "i" else 1e12 for name, x in state.items()}
    return state if all(abs(state[name]).max() < largest[name] for name in state) else None


def _span(values: Array) -> float:
    with np.errstate(all="ignore"):
        free = _logit_or_log(values)
        return float(np.subtract(*np.quantile(free, [0.99, 0.01])))


def _logit_or_log(values: Array) -> Array:
    return (Scale.UNIT if 0.5 < values.max() <= 1 else Scale.POSITIVE).free(values)


def _extremity(regime: Forward, rng: np.random.Generator) -> float:
    state = _pilot(regime, rng)
    if state is None:
        return np.inf
    spans = [_span(x) for x in state.values() if x.dtype.kind == "f" and x.min() > 0]
    return max(spans, default=0) + sum(np.log1p(abs(x).max()) for x in state.values())


def _tightened(regime: Forward, rng: np.random.Generator) -> Forward:
    """Scale the constants of each bounded variable's prior so that it is narrow but not far out."""
    if regime.windowed or not regime.drawable:
        return regime
    model, scalable = regime.model, (Domain.POSITIVE, Domain.POSITIVE_DEFINITE)
    for name, symbol in regime.symbols.items():
        if symbol in model.observed or symbol.domain.discrete or symbol.domain is Domain.REAL:
            continue
        constants = [x for x in model.constants if x in model[symbol].parents]
        constants = [x for x in constants if x.domain in scalable][:2]
        candidates = [
            Forward(
                model,
                regime.name,
                {
                    **regime.fixed,
                    **{x: regime.fixed[x] * k for x, k in zip(constants, factors, strict=True)},
                },
            )
            for factors in product((1, _TIGHTER, 1 / _TIGHTER), repeat=len(constants))
        ]
        regime = min(candidates, key=lambda x: _looseness(x, name, rng))
    return regime


def _looseness(regime: Forward, name: str, rng: np.random.Generator) -> float:
    state = _pilot(regime, rng)
    if state is None:
        return np.inf
    with np.errstate(all="ignore"):
        free = Scale.of(state[name]).free(state[name])
        score = np.log(free.std(0).mean()) + abs(free.mean(0)).mean()
    return float(np.nan_to_num(score, nan=1e9))


def _enlarged(regime: Forward, sizes: dict[Symbol, int]) -> dict[Symbol, int]:
    """The sizes, with one that counts observations as large as the limits on work allow."""
    model = regime.model
    counting = {x for y in model.observed for z in (*y.plates, *y.shape) for x in z.free_symbols}
    for large, size in product(_LARGE_SIZES, sorted(sizes, key=lambda x: -sizes[x])):
        if size in counting:
            trial = Forward(model, "", {**regime.fixed, size: np.asarray(float(large))})
            observed = sum(map(trial.entries, model.observed))
            unknown = sum(trial.entries(x.symbol) for x in model.unknowns)
            fits = observed <= _MOST_OBSERVED and unknown <= _MOST_UNKNOWN
            if fits and trial.matrix_entries <= _MOST_MATRIX:
                return {**sizes, size: large}
    return sizes


def plain_regimes(model: Model, rng: np.random.Generator) -> Iterator[Forward]:
    """Small sizes and round constants, for counterexamples that a calculator can confirm."""
    for ladder in (SMALLEST, SMALLEST, 1, 1):
        yield Forward(model, "", _constants(model, sizes_of(model, ladder), rng, rounded=True))


def regime_at(model: ModelLike, world: Mapping[str, Any]) -> Forward:
    """The model at the sizes and constants of a world, which is by Python name."""
    if not isinstance(model, Model):
        raise TypeError("at= needs a Model")
    named = names_of([*sizes_of(model, 0), *constants_of(model)])
    variables = names_of(x.symbol for x in model.variables)
    if missing := [name for name in (*named, *variables) if name not in world]:
        raise ValueError(f"at= lacks {', '.join(missing)}")
    fixed = {symbol: for_evaluator(symbol, world[name]) for name, symbol in named.items()}
    return Forward(model, "the given world", fixed)
