"""Hypothesis strategies whose examples shrink to small sizes and round numbers.

A size may be a number or a strategy. Values stay moderate and well conditioned, so that a failure
shows a slip in a formula and not the limits of floating point.
"""

import math
from itertools import count
from typing import Any

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from propto.expr.nodes import Domain, Indexed, Symbol
from propto.model.model import Bound, Model
from propto.montecarlo.betting import Array
from propto.testing.forward import Forward
from propto.testing.layout import for_user, names_of, over_plates
from propto.testing.settings import constants_of, sizes_of
from propto.verify.evaluate import dimension
from propto.verify.world import World

type Size = int | st.SearchStrategy[int]

# Hypothesis shrinks a choice towards the front of its list, so the roundest numbers come first.
_FRACTIONS = (0.5, 0.25, 0.75, 0.2, 0.8, 0.4, 0.6, 0.1, 0.9, 0.3, 0.7, 0.35, 0.65)
_POSITIVE = (1.0, 2.0, 3.0, 4.0, *(whole + x for x in _FRACTIONS[:7] for whole in range(4)))
_REAL = (0.0, *(sign * x for x in _POSITIVE for sign in (1, -1)))


def sizes(smallest: int = 1, largest: int = 8) -> st.SearchStrategy[int]:
    return st.integers(smallest, largest)


def reals(*shape: Size) -> st.SearchStrategy[Any]:
    """A number, or with a shape an array."""
    return _arrays(st.sampled_from(_REAL), shape)


def positives(*shape: Size) -> st.SearchStrategy[Any]:
    return _arrays(st.sampled_from(_POSITIVE), shape)


def probabilities(*shape: Size) -> st.SearchStrategy[Any]:
    return _arrays(st.sampled_from(_FRACTIONS), shape)


@st.composite
def _arrays(draw: st.DrawFn, entries: st.SearchStrategy[Any], shape: tuple[Size, ...]) -> Any:
    lengths = [_length(draw, size) for size in shape]
    if not shape:
        return draw(entries)
    # A list that is repeated to fill the array can shrink without regard to the array's size.
    listed = np.array(draw(st.lists(entries, min_size=1)))
    return np.resize(listed, (*lengths, *listed.shape[1:]))


def _length(draw: st.DrawFn, size: Size) -> int:
    return draw(size) if isinstance(size, st.SearchStrategy) else size


@st.composite
def positive_definite(draw: st.DrawFn, size: Size) -> Array:
    """Shrinks to the identity."""
    length = _length(draw, size)
    diagonal = draw(positives(length))
    terms = draw(st.lists(_arrays(st.sampled_from(_REAL[:5]), (length,)), max_size=8))
    return sum((np.outer(term, term) for term in terms), np.diag(diagonal))


@st.composite
def designs(draw: st.DrawFn, rows: Size, cols: Size) -> Array:
    """Matrices of full column rank. A strategy for the rows is raised to the number of columns."""
    width, height = _length(draw, cols), _length(draw, rows)
    if height < width and isinstance(rows, int):
        raise ValueError(f"a {height} × {width} matrix cannot have full column rank")
    entries = draw(reals(max(height, width), width))
    shifted = (entries + k * np.eye(*entries.shape) for k in count())
    return next(x for x in shifted if np.linalg.svd(x, compute_uv=False)[-1] > 0.3)


@st.composite
def simplexes(draw: st.DrawFn, size: Size) -> Array:
    """Positive weights that add up to one. Shrinks to equal weights."""
    weights = draw(_arrays(st.integers(1, 9), (size,)))
    return weights / weights.sum()


@st.composite
def worlds(draw: st.DrawFn, model: Model) -> dict[str, Any]:
    """The sizes, constants and variables of a model by Python name, at positive density."""
    world, size = World.given({}), 0
    categories = {x.symbol.levels for x in model.variables} | {
        x.shape.rows for x in _symbols(model) if x.domain is Domain.SIMPLEX
    }
    for symbol in sizes_of(model, 0):  # in the order that keeps XᵀX invertible
        size = max(size + 1, 1 + (symbol in categories)) + draw(st.integers(0, 3))
        world.drawn[symbol] = np.asarray(float(size))
    for symbol in _symbols(model):
        _fill(draw, symbol, world, model.bounds, ())
    values = {x: array[0] if array.ndim else array for x, array in world.drawn.items()}
    random = {x.symbol for x in model.variables}
    regime = Forward(model, "", {x: array for x, array in values.items() if x not in random})
    state = {name: np.array([for_user(x, values[x])]) for name, x in regime.symbols.items()}
    if not regime.possible(state).all():
        # Such as data that are a function of a latent variable.
        unknowns = {x: array for x, array in state.items() if x not in (regime.observed or ())}
        state = dict(regime.completed(np.random.default_rng(0), unknowns))
        assume(regime.possible(state).all())
    variables = {name: x[0] if x.ndim > 1 else x[0].item() for name, x in state.items()}
    return {**regime.constants, **variables}


def _symbols(model: Model) -> list[Symbol]:
    return list(names_of([*constants_of(model), *(x.symbol for x in model.variables)]).values())


def _fill(
    draw: st.DrawFn,
    symbol: Symbol,
    world: World,
    bounds: tuple[Bound, ...],
    waiting: tuple[Symbol, ...],
) -> None:
    """Draw the symbol into the world, after those that limit it."""
    if symbol in world.drawn:
        return
    plates = tuple(dimension(size, world.frame) for size in symbol.plates)
    event = () if symbol.is_scalar else tuple(dimension(x, world.frame) for x in symbol.shape)
    lower, upper, total = np.full(plates, -np.inf), np.full(plates, np.inf), np.full(plates, np.nan)
    for element, *sides in bounds:
        indices = element.indices if isinstance(element, Indexed) else ()
        if (element.base if isinstance(element, Indexed) else element) != symbol:
            continue
        for side, found, tighter in zip(
            sides, (lower, upper, total), (np.fmax, np.fmin, np.fmax), strict=True
        ):
            needed = () if side is None else side.free_symbols - set(indices)
            if side is None or {*waiting, symbol} & set(needed):
                continue
            for other in sorted(needed, key=repr):
                _fill(draw, other, world, bounds, (*waiting, symbol))
            tighter(found, over_plates(side, indices, world.frame)[0], out=found)  # type: ignore[arg-type]
    if symbol.domain is Domain.INDEX and symbol.levels is not None:
        upper = np.minimum(upper, dimension(symbol.levels, world.frame))
    limits = np.stack([lower, upper, total], -1).reshape(-1, 3)
    kinds = [_member(symbol.domain, event, *map(float, row)) for row in limits]
    alike = np.array_equal(limits[1:], limits[:-1], equal_nan=True)
    members = draw(_arrays(kinds[0], plates) if alike else st.tuples(*kinds))
    world.drawn[symbol] = np.array(members, dtype=float).reshape(1, *plates, *event)


def _member(
    domain: Domain, shape: tuple[int, ...], lower: float, upper: float, total: float
) -> st.SearchStrategy[Any]:
    if shape and domain is Domain.POSITIVE_DEFINITE:
        return positive_definite(shape[0])
    if shape and domain is Domain.SYMMETRIC:
        return reals(*shape).map(lambda x: x + x.T)
    if shape and domain is Domain.SIMPLEX:
        return simplexes(shape[0])
    if not np.isnan(total):
        cells = st.lists(st.integers(0, shape[0] - 1), min_size=int(total), max_size=int(total))
        return cells.map(lambda x: np.bincount(np.array(x, int), minlength=shape[0]))
    if shape and shape[0] >= shape[1] > 1 and domain is Domain.REAL:
        return designs(*shape)
    return _arrays(_between(domain, lower, upper), shape)


def _between(domain: Domain, lower: float, upper: float) -> st.SearchStrategy[float]:
    if domain.discrete:
        least = math.ceil(max(lower, domain in (Domain.INDEX, Domain.SIZE)))
        most = min(upper, 1 if domain is Domain.BINARY else least + 8)
        return st.integers(least, math.floor(most)) if least <= most else st.nothing()
    if domain in (Domain.UNIT, Domain.CORRELATION):
        lower, upper = max(lower, 0 if domain is Domain.UNIT else -1), min(upper, 1)
    elif domain in (Domain.POSITIVE, Domain.POSITIVE_DEFINITE):
        lower = max(lower, 0)
    if math.isfinite(lower) and math.isfinite(upper):
        return probabilities().map(lambda share: lower + share * (upper - lower))
    if math.isfinite(lower) or math.isfinite(upper):
        return positives().map(lambda x: lower + x if math.isfinite(lower) else upper - x)
    return reals()
