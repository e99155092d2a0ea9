"""Draws from improper and very vague priors, by cutting them down to a window.

The cut prior is proper and has the same shape. A sweep that is right for the whole posterior is
right for the cut one if it is repeated until it is back in the window (Kac's induced chain).
"""

from collections.abc import Collection, Mapping
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from propto.expr.nodes import Domain, Symbol
from propto.model.model import Model, Variable
from propto.montecarlo.betting import Array
from propto.montecarlo.scales import State
from propto.testing.calling import joined, length, part
from propto.testing.forward import Forward
from propto.testing.layout import for_evaluator, names_of
from propto.testing.results import Finding, Verdict
from propto.verify.evaluate import dimension
from propto.verify.world import World

LARGEST, LARGEST_COUNT = 1e12, 1e5
_LOG_REACH = 3.5
_SLOPE_REACH = 2.0
"""For the entries of a Cholesky factor over its diagonal: more would be ill conditioned."""
_MOST_COUNT = 60
_LEAST_ACCEPTANCE = 2e-3


class Windowed(Forward):
    def __init__(
        self,
        model: Model,
        name: str,
        fixed: Mapping[Symbol, Array],
        cut: Collection[Symbol],
        reach: float,
        tamed: bool = False,
    ) -> None:
        """`reach` is the half-width of the window for real variables.

        If `tamed`, the window also leaves out every state in which any variable is `extreme`.
        """
        super().__init__(model, name, fixed)
        self._cut, self._reach, self.tamed = names_of(cut), reach, tamed
        self.windowed = self.variables if tamed else tuple(self._cut)

    def _draw(self, variable: Variable, rng: np.random.Generator, world: World) -> Array:
        symbol = variable.symbol
        if symbol not in self._cut.values():
            return super()._draw(variable, rng, world)
        sizes = (*symbol.plates, *(() if symbol.is_scalar else symbol.shape))
        shape = (world.points, *(dimension(size, world.frame) for size in sizes))
        return self._from_cube(symbol, rng.uniform(-1, 1, shape))

    def _from_cube(self, symbol: Symbol, u: Array) -> Array:
        match _kind(symbol):
            case Domain.POSITIVE:
                return np.exp(_LOG_REACH * u)
            case Domain.UNIT:
                return expit(_LOG_REACH * u)
            case Domain.CORRELATION:
                return u
            case Domain.COUNT:
                return np.ceil(_MOST_COUNT * (u + 1) / 2)
            case Domain.POSITIVE_DEFINITE:
                scales = np.exp(_LOG_REACH / 2 * np.diagonal(u, axis1=-2, axis2=-1))
                root = (np.tril(_SLOPE_REACH * u, -1) + np.eye(u.shape[-1])) * scales[..., None]
                return root @ root.mT
        return self._reach * u

    def _to_cube(self, symbol: Symbol, x: Array) -> tuple[Array, Array]:
        """The inverse of `_from_cube`, and the log of its Jacobian up to a constant."""
        match _kind(symbol):
            case Domain.POSITIVE:
                return np.log(x) / _LOG_REACH, np.log(x)
            case Domain.UNIT:
                return logit(x) / _LOG_REACH, np.log(x * (1 - x))
            case Domain.CORRELATION:
                return x, 0 * x
            case Domain.COUNT:
                return 2 * (x - 0.5) / _MOST_COUNT - 1, 0 * x
            case Domain.POSITIVE_DEFINITE:
                root, size = np.linalg.cholesky(x), x.shape[-1]
                scales = np.diagonal(root, axis1=-2, axis2=-1)[..., None]
                diagonal, slopes = 2 * np.log(scales) / _LOG_REACH, root / scales / _SLOPE_REACH
                return np.where(np.eye(size), diagonal, slopes), (size + 1) * np.log(scales)
        return x / self._reach, 0 * x

    def _cubes(self, state: State) -> list[tuple[Array, Array]]:
        with np.errstate(all="ignore"):
            return [self._to_cube(x, for_evaluator(x, state[key])) for key, x in self._cut.items()]

    def inside_window(self, state: State) -> Array:
        inside = [(abs(u) <= 1).reshape(len(u), -1).all(1) for u, _ in self._cubes(state)]
        return np.all([*inside, ~self._left_out(state)], 0)

    def _left_out(self, state: State) -> Array:
        wild = [extreme(self.symbols[x], state[x]) for x in state] if self.tamed else []
        return np.any([np.zeros(length(state), bool), *wild], 0)

    def _proposals(self, rng: np.random.Generator, size: int) -> tuple[State, Array]:
        state = super().simulate(rng, size)
        priors = self.log_densities(state, [self.model[x] for x in self._cut.values()])
        jacobian = sum(log.reshape(size, -1).sum(1) for _, log in self._cubes(state))
        logs = self._on_support(state, sum(priors.values()) + jacobian)
        return state, np.where(self._left_out(state), -np.inf, logs)

    @cached_property
    def _envelope(self) -> tuple[float, float]:
        """A bound on the log weights, and the share of proposals that it accepts."""
        rng = np.random.default_rng(0)
        size = self.largest_batch
        logs = np.concatenate([self._proposals(rng, size)[1] for _ in range(1 + 5000 // size)])
        logs = np.where(np.isnan(logs), -np.inf, logs)
        top = np.sort(logs)[-10:]
        with np.errstate(invalid="ignore"):
            bound = top[-1] + 3 * (top[-1] - top[0])
            acceptance = np.exp(logs - bound).mean()
        if not acceptance > _LEAST_ACCEPTANCE:
            raise Finding(Verdict.INCONCLUSIVE, _cannot_draw(self.windowed))
        return bound, acceptance

    def simulate(self, rng: np.random.Generator, size: int) -> State:
        bound, acceptance = self._envelope
        kept: list[State] = []
        missing = size
        while missing > 0:
            count = min(int(missing / acceptance) + 2, self.largest_batch)
            state, logs = self._proposals(rng, count)
            kept.append(part(state, logs - bound > -rng.standard_exponential(len(logs))))
            missing -= length(kept[-1])
        return part(joined(kept), slice(size))


def extreme(symbol: Symbol, values: Array) -> Array:
    """The draws that are too large, or too near the end of their domain, for ordinary code."""
    wild = ~(abs(values) < (LARGEST_COUNT if symbol.domain.discrete else LARGEST))
    if symbol.domain in (Domain.POSITIVE, Domain.UNIT, Domain.SIMPLEX):
        wild |= values < 1 / LARGEST
    if symbol.domain is Domain.UNIT:
        wild |= values > 1 - 1 / LARGEST
    return wild.reshape(len(values), -1).any(1)


def _kind(symbol: Symbol) -> Domain:
    if symbol.domain is Domain.POSITIVE_DEFINITE and symbol.is_scalar:
        return Domain.POSITIVE
    if symbol.domain in (Domain.SIMPLEX, Domain.SYMMETRIC, Domain.INDEX, Domain.BINARY):
        raise Finding(Verdict.INCONCLUSIVE, _cannot_draw(names_of([symbol])))
    return symbol.domain


def _cannot_draw(names: Collection[str]) -> str:
    return f"the prior of {', '.join(names)} is too vague to draw from: test with a proper one"
