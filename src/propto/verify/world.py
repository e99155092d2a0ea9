"""Random values for symbols, inside their domains and bounds, drawn when first asked for."""

import math
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from itertools import count

import numpy as np

from propto.expr import nodes as n
from propto.expr.nodes import Domain, Expr, Symbol
from propto.model.model import Bound
from propto.verify import limits
from propto.verify.arithmetic import FLOAT64, Arithmetic, Array, everywhere
from propto.verify.corners import Corner
from propto.verify.evaluate import dimension, value
from propto.verify.frame import Frame

_LARGEST_INDEX = 10
"""Notes may say that i runs to 252, where the arrays that it indexes are drawn with a few."""
_RANGES = {
    Domain.POSITIVE: (0.6, 3.4),
    Domain.UNIT: (0.12, 0.88),
    Domain.CORRELATION: (-0.8, 0.8),
    Domain.REAL: (-2.0, 2.0),
}


class World:
    """A batch of points.

    The points come in groups of `variations`, within which only the `varying` symbols change.
    """

    def __init__(
        self,
        *,
        seed: int = 0,
        points: int = 6,
        sizes: Mapping[Symbol, int] | None = None,
        bounds: Iterable[Bound] = (),
        varying: Collection[Symbol] = (),
        variations: int = 1,
        positive: bool = False,
        rounded: bool = False,
        corners: Iterable[tuple[Symbol, Corner]] = (),
        arithmetic: Arithmetic = FLOAT64,
    ) -> None:
        """`positive` makes reals positive and square matrices positive definite;
        `rounded` draws numbers that read well."""
        self.points = points
        self.variations = variations
        self.frame = Frame(self._lookup, arithmetic, seed, entries=points)
        self.drawn: dict[Symbol, Array] = {
            x: np.asarray(k, float) for x, k in (sizes or {}).items()
        }
        self._varying = varying
        self._positive = positive
        self._rounded = rounded
        self._corners = dict(corners)
        self._pending: set[Symbol] = set()
        self._bounds: dict[Expr, list[Bound]] = {}
        self._ceilings: set[Symbol] = set()
        for bound in bounds:
            base = bound.element.base if isinstance(bound.element, n.Indexed) else bound.element
            self._bounds.setdefault(base, []).append(bound)
            self._ceilings |= (bound.upper or bound.total or n.ONE).free_symbols

    @cached_property
    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(self.frame.seed)

    @classmethod
    def given(
        cls, values: Mapping[Symbol, Array], points: int = 1, arithmetic: Arithmetic = FLOAT64
    ) -> World:
        """A world with the caller's values; an array with no batch axis serves every point."""
        world = cls(points=points, arithmetic=arithmetic)
        world.drawn.update((symbol, np.asarray(array, float)) for symbol, array in values.items())
        return world

    def only(self, chosen: list[int], arithmetic: Arithmetic) -> World:
        """Some of the points drawn so far, in another arithmetic."""
        values = {x: array[chosen] if array.ndim else array for x, array in self.drawn.items()}
        world = World.given(values, len(chosen), arithmetic)
        world.frame.seed = self.frame.seed
        return world

    def one_at_a_time(self, moved: list[Symbol]) -> World:
        """The first point, and then that point with each of these symbols taken from the second."""
        world = self.only([0] * (len(moved) + 1), FLOAT64)
        for place, symbol in enumerate(moved, 1):
            world.drawn[symbol][place] = self.drawn[symbol][1]
        return world

    def _lookup(self, symbol: Symbol) -> Array:
        if symbol not in self.drawn:
            self._pending.add(symbol)
            self.drawn[symbol] = self._draw(symbol)
            self._pending.remove(symbol)
        return self.frame.arithmetic.lift(self.drawn[symbol])

    def _draw(self, symbol: Symbol) -> Array:
        if symbol.domain is Domain.SIZE and not symbol.plates:
            taken = {float(array) for array in self.drawn.values() if not array.ndim}
            return np.asarray(
                next(k for k in count(3 + self.frame.seed % 3) if k not in taken), float
            )
        repeats = 1 if symbol in self._varying else self.variations
        sizes = (*symbol.plates, *(() if symbol.is_scalar else symbol.shape))
        shape = (self.points // repeats, *(dimension(size, self.frame) for size in sizes))
        if math.prod(shape) > limits.MOST_ENTRIES:
            raise limits.Undecided(f"{symbol.name} is too large")
        lower = upper = total = None
        if symbol in self._bounds:
            lower, upper, total = [self._limit(symbol, side, repeats) for side in (1, 2, 3)]
        definite = symbol.domain is Domain.POSITIVE_DEFINITE or (
            self._positive and symbol.shape.square
        )
        if (definite or symbol.domain is Domain.SYMMETRIC) and not symbol.is_scalar:
            values = self._symmetric(shape, definite)
        elif symbol.domain is Domain.SIMPLEX:
            values = (
                self._rng.integers(2, 9, shape) if self._rounded else self._uniform(1, 4, shape)
            )
            values = values / values.sum(-1 if symbol.is_scalar else -2, keepdims=True)
        elif total is not None and not symbol.is_scalar:
            totals = np.broadcast_to(total[..., 0, 0], shape[:-2]).astype(int)
            values = self._rng.multinomial(totals, np.full(shape[-2], 1 / shape[-2]))[..., None]
        elif symbol.domain.discrete:
            values = self._integers(symbol, lower, upper, shape)
        else:
            values = self._reals(symbol.domain, lower, upper, shape)
        values = np.asarray(values, float)
        if symbol in self._corners and total is None and (symbol.is_scalar or not definite):
            values = self._cornered(symbol, values, lower, upper)
        return values.repeat(repeats, axis=0) if repeats > 1 else values

    def _cornered(self, symbol: Symbol, values: Array, lower: Array, upper: Array) -> Array:
        corner = self._corners[symbol]
        positive = self._positive and symbol.domain is Domain.REAL and not corner.exact
        moved = corner.moved(values, Domain.POSITIVE if positive else symbol.domain, self._rng)
        inside = (lower is None or moved >= lower) & (upper is None or moved <= upper)
        return np.where(inside, moved, values)

    def _limit(self, symbol: Symbol, side: int, repeats: int) -> Array | None:
        """The tightest limit on one side, over a group of points if the symbol is held in it."""
        found = []
        for bound in self._bounds.get(symbol, ()):
            limit, element = bound[side], bound.element
            if limit is None or limit.free_symbols & self._pending:
                continue
            indices = element.indices if isinstance(element, n.Indexed) else ()
            frame, lengths = self.frame, [dimension(size, self.frame) for size in symbol.plates]
            for index, length in zip(indices, lengths, strict=True):
                steps = frame.along_new_axis(np.arange(1.0, length + 1))
                frame = frame.bind(index, steps, length)  # type: ignore[arg-type]
            values = value(limit, frame).astype(float)
            values = values if limit.is_scalar else values.max((-2, -1))
            values = np.broadcast_to(values, (*lengths[::-1], self.points)).T
            values = values.reshape(-1, repeats, *lengths, *(() if symbol.is_scalar else (1, 1)))
            found.append(values.max(1) if side == 1 else values.min(1))
        if not found:
            return None
        return np.max(found, 0) if side == 1 else np.min(found, 0)

    def _uniform(self, low: Array, high: Array, shape: tuple[int, ...]) -> Array:
        values = low + (high - low) * self._rng.random(shape)
        if not self._rounded:
            return values
        parts = 10.0 - 9.0 * (high - low > 2.5)
        rounded = np.rint(values * parts) / parts
        inside = (rounded > low - 0.05) & (rounded < high + 0.05)
        return rounded if everywhere(inside) else np.where(inside, rounded, values.round(2))

    def _reals(self, domain: Domain, lower: Array, upper: Array, shape: tuple[int, ...]) -> Array:
        signed = domain in (Domain.REAL, Domain.SYMMETRIC)
        if domain is Domain.POSITIVE_DEFINITE or (signed and self._positive):
            domain = Domain.POSITIVE
        low, high = _RANGES.get(domain, _RANGES[Domain.REAL])
        lower = None if lower is None or np.isinf(lower).all() else lower
        upper = None if upper is None or np.isinf(upper).all() else upper
        if lower is None and upper is None:
            return self._uniform(low, high, shape)
        floor = -np.inf if signed else -1 if domain is Domain.CORRELATION else 0
        ceiling = 1 if domain in (Domain.UNIT, Domain.CORRELATION) else np.inf
        lower = np.maximum(upper - 3.5 if lower is None else lower, floor)
        upper = np.minimum(lower + 3.5 if upper is None else upper, ceiling)
        margin = np.where(upper > lower, (upper - lower) / 8, np.nan)
        return self._uniform(lower + margin, upper - margin, shape)

    def _integers(self, x: Symbol, lower: Array, upper: Array, shape: tuple[int, ...]) -> Array:
        low: Array
        high: Array
        if x.domain is Domain.BINARY:
            low, high = 0, 1
        elif x.domain is Domain.INDEX:
            low, high = 1, value(x.levels, self.frame).astype(float).min() if x.levels else 2
            high = high if x.plates else min(high, _LARGEST_INDEX)
        else:
            low = 5 if x in self._ceilings else 1
            high = low + 5
        if lower is not None:
            low = np.maximum(low, np.ceil(lower))
            high = high if x.domain is Domain.BINARY else np.maximum(high, np.ceil(lower) + 3)
        if upper is not None:
            high = np.minimum(high, np.floor(upper))
            low = np.minimum(low, high)
        return np.floor(low + (high - low + 1) * self._rng.random(shape))

    def _symmetric(self, shape: tuple[int, ...], definite: bool) -> Array:
        root = self._rng.integers(-1, 2, shape) if self._rounded else self._rng.normal(size=shape)
        if not definite:
            return root + root.swapaxes(-1, -2)
        gram = root @ root.swapaxes(-1, -2)
        return (gram if self._rounded else 1.5 * gram / shape[-1]) + np.eye(shape[-1]) * (
            1 if self._rounded else 0.6
        )
