"""Chooses sizes and constants for a model: several regimes, since each hides some errors.

Few data expose a wrong shape, a tight prior a wrong rate, and many data a wrong sum of squares.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from propto.expr.nodes import Domain, Symbol
from propto.model.model import Bound, Model
from propto.montecarlo.betting import Array
from propto.montecarlo.scales import Scale, State
from propto.testing.chains import is_circular
from propto.testing.forward import Forward, Undrawable
from propto.testing.results import Finding
from propto.testing.window import LARGEST, LARGEST_COUNT, Windowed
from propto.verify.evaluate import dimension
from propto.verify.limits import Undecided
from propto.verify.sizes import SMALLEST, order_sizes
from propto.verify.world import World

type Fixed = Mapping[Symbol, Array]
"""Sizes and constants, with no batch axis."""

_PILOT = 300
_TIGHTER = 45.0
"""More would take a shape past 171, where a user's Γ(shape) overflows."""
_WILD = 20.0
"""A prior is cut down if the middle 98% of its draws span more than this on the log scale."""
_LARGE_SIZES = (120, 80, 40, 20, 12)
_MOST_OBSERVED, _MOST_UNKNOWN, _MOST_MATRIX = 250, 50, 900
_REACHES = (200.0, 3.0, 1.0)


def sizes_of(model: Model, ladder: int) -> dict[Symbol, int]:
    sizes = order_sizes([model.log_joint, *(x.symbol for x in model.variables)]).on(ladder)
    random = {x.symbol for x in model.variables}
    return {x: size for x, size in sizes.items() if not x.plates and x not in random}


def constants_of(model: Model) -> list[Symbol]:
    """Arrays of sizes, such as numbers of trials, are among them."""
    used = {x for variable in model.variables for x in variable.parents}
    random = {x.symbol for x in model.variables}
    counts = [x for x in used - random if x.domain is Domain.SIZE and x.plates]
    return [*model.constants, *sorted(counts, key=repr)]


class Settings:
    """The regimes of a model, all of which keep the values that the user has pinned."""

    def __init__(self, model: Model, pinned: Fixed, rng: np.random.Generator) -> None:
        self._model, self._pinned, self._rng = model, pinned, rng
        self._random = {x.symbol for x in model.variables}
        self._improper = [x.symbol for x in model.variables if x.law.family.draw is None]

    def regimes(self) -> list[Forward]:
        first = self._moderate("few data", self._sizes(0))
        regimes = [
            first,
            self._moderate("other sizes", self._sizes(2 if self._improper else 1)),
            self._tightened(self._moderate("tight priors", self._sizes(2))),
            self._moderate("many data", self._enlarged(first, self._sizes(0))),
        ]
        return [x for x in regimes if x.drawable] or regimes

    def plain_regimes(self) -> Iterator[Forward]:
        """Small sizes and round constants, for counterexamples that a calculator can confirm."""
        for ladder in (SMALLEST, SMALLEST, 1, 1):
            fixed = self._constants(sizes_of(self._model, ladder), rounded=True)
            yield Forward(self._model, "", fixed)

    def _sizes(self, ladder: int) -> dict[Symbol, int]:
        """An improper prior needs some data before its posterior is proper."""
        dimensions = {size for x in self._model.unknowns for size in x.symbol.shape}
        extra = 4 if self._improper else 0
        sizes = sizes_of(self._model, ladder)
        return {x: size + extra * (x not in dimensions) for x, size in sizes.items()}

    def _moderate(self, name: str, sizes: Mapping[Symbol, int]) -> Forward:
        """Of a few draws of the constants, the one whose variables are least extreme."""
        free = set(constants_of(self._model)) - set(self._pinned)
        candidates = [self._constants(sizes, positive=k >= 4) for k in range(8 if free else 1)]
        for build in self._ways_to_draw(candidates[0]):
            for group in (candidates[:4], candidates[4:]):
                regimes = [build(self._model, name, fixed) for fixed in group]
                scores = [self._extremity(regime) for regime in regimes]
                if min(scores, default=np.inf) < np.inf:
                    return regimes[int(np.argmin(scores))]
        return Undrawable(self._model, name, candidates[-1])

    def _ways_to_draw(self, fixed: Fixed) -> Iterator[Callable[[Model, str, Fixed], Forward]]:
        """The model as it is, then with ever narrower windows on its vague priors or on all."""
        if any(map(is_circular, self._model.variables)):
            return
        roots = [
            x for x in self._model.unknowns if x.law.family.draw and not x.parents & self._random
        ]
        cut = list(self._improper)
        for variable in roots:
            bounded = variable.symbol.domain in (Domain.POSITIVE, Domain.UNIT)
            if bounded and variable.parents <= set(self._pinned):
                draws = Forward(Model((variable,)), "", fixed).simulate(self._rng, _PILOT)
                cut += [] if _span(*draws.values()) < _WILD else [variable.symbol]
        yield partial(Windowed, cut=cut, reach=_REACHES[0]) if cut else Forward
        unbounded = [x.symbol for x in roots if x.symbol.domain in (Domain.REAL, Domain.POSITIVE)]
        if cut or unbounded:
            for reach in _REACHES[1:]:
                yield partial(Windowed, cut=[*cut, *unbounded], reach=reach)
        yield partial(Windowed, cut=cut, reach=_REACHES[1], tamed=True)

    def _constants(self, sizes: Mapping[Symbol, int], **style: Any) -> dict[Symbol, Array]:
        model = self._model
        bounds = [
            # A Wishart with barely enough degrees of freedom draws nearly singular matrices.
            Bound(x.element, x.lower + 2) if x.lower and x.lower.free_symbols <= set(sizes) else x
            for x in model.bounds
            if not any(side.free_symbols & self._random for side in x if side is not None)
        ]
        # Constants that limit a variable, such as a number of trials, are drawn larger.
        bounds += [x for x in model.bounds if x.element.free_symbols & self._random]
        seed = int(self._rng.integers(2**31))
        world = World(seed=seed, points=1, sizes=sizes, bounds=bounds, **style)
        world.drawn |= {x: a if x in sizes else a[None] for x, a in self._pinned.items()}
        fixed = {x: world.drawn[x] for x in sizes}
        for symbol in constants_of(model):
            values = fixed[symbol] = np.array(world.frame.lookup(symbol)[0])
            if symbol.levels is not None and values.ndim and symbol not in self._pinned:
                count = min(dimension(symbol.levels, world.frame), values.size)
                places = self._rng.choice(values.size, count, replace=False)
                values.flat[places] = np.arange(1, count + 1)  # no group is empty
        return fixed

    def _pilot(self, regime: Forward) -> State | None:
        """Draws, if they are all valid and of a size at which ordinary code is accurate."""
        try:
            state = regime.simulate(self._rng, min(_PILOT, max(20, regime.largest_batch)))
            logs = sum(regime.log_densities(state, self._model.variables).values())
        except ValueError, Undecided, Finding:  # NumPy refuses a parameter with ValueError
            return None
        outside = any(x.any() for x in regime.impossible(state).values())
        huge = any(
            not abs(x).max() < (LARGEST_COUNT if x.dtype.kind == "i" else LARGEST)
            for x in state.values()
        )
        return None if outside or huge or np.isfinite(logs).mean() < 0.99 else state

    def _extremity(self, regime: Forward) -> float:
        if (state := self._pilot(regime)) is None:
            return np.inf
        spans = [_span(x) for x in state.values() if x.dtype.kind == "f" and x.min() > 0]
        return max(spans, default=0) + sum(np.log1p(abs(x).max()) for x in state.values())

    def _tightened(self, regime: Forward) -> Forward:
        """Scale the constants of each bounded unknown's prior: narrow, but not far out."""
        if regime.windowed or not regime.drawable:
            return regime
        model, domains = self._model, (Domain.POSITIVE, Domain.POSITIVE_DEFINITE)
        scalable = [x for x in model.constants if x.domain in domains and x not in self._pinned]
        for name, symbol in regime.symbols.items():
            if symbol in model.observed or symbol.domain.discrete or symbol.domain is Domain.REAL:
                continue
            constants = [x for x in scalable if x in model[symbol].parents][:2]
            options = [
                [(x, regime.fixed[x] * k) for k in (1, _TIGHTER, 1 / _TIGHTER)] for x in constants
            ]
            candidates = [
                Forward(model, regime.name, {**regime.fixed, **dict(scaled)})
                for scaled in product(*options)
            ]
            regime = min(candidates, key=partial(self._looseness, name))
        return regime

    def _looseness(self, name: str, regime: Forward) -> float:
        if (state := self._pilot(regime)) is None:
            return np.inf
        with np.errstate(all="ignore"):
            free = Scale.of(state[name]).free(state[name])
            score = np.log(free.std(0).mean()) + abs(free.mean(0)).mean()
        return float(np.nan_to_num(score, nan=1e9))

    def _enlarged(self, regime: Forward, sizes: dict[Symbol, int]) -> dict[Symbol, int]:
        """The sizes, with one that counts observations as large as the limits on work allow."""
        model = self._model
        axes = (axis for y in model.observed for axis in (*y.plates, *y.shape))
        counting = {x for axis in axes for x in axis.free_symbols} - set(self._pinned)
        for large, size in product(_LARGE_SIZES, sorted(sizes, key=lambda x: -sizes[x])):
            if size in counting:
                trial = Forward(model, "", {**regime.fixed, size: np.asarray(float(large))})
                observed = sum(map(trial.entries, model.observed))
                unknown = sum(trial.entries(x.symbol) for x in model.unknowns)
                fits = observed <= _MOST_OBSERVED and unknown <= _MOST_UNKNOWN
                if fits and trial.matrix_entries <= _MOST_MATRIX:
                    return {**sizes, size: large}
        return sizes


def _span(values: Array) -> float:
    """Of the middle 98% of some positive values, on the log or the logit scale."""
    scale = Scale.UNIT if 0.5 < values.max() <= 1 else Scale.POSITIVE
    with np.errstate(all="ignore"):
        return float(np.subtract(*np.quantile(scale.free(values), [0.99, 0.01])))
