"""Draws from a `Model`, and evaluates its densities, at fixed sizes and constants."""

import math
from collections.abc import Collection, Mapping
from functools import cached_property

import numpy as np

from propto.expr.names import python_name
from propto.expr.nodes import Domain, Expr, Identity, Symbol
from propto.families.location import NORMAL
from propto.model.densities import kernel
from propto.model.model import Model, Variable
from propto.montecarlo.betting import Array
from propto.montecarlo.scales import State
from propto.testing.calling import length
from propto.testing.chains import is_circular, time_axis
from propto.testing.layout import for_evaluator, for_user, names_of, over_plates
from propto.testing.regime import Kernel, Regime
from propto.testing.results import Finding, Verdict
from propto.testing.scalars import scalars_out, split, zero_log_zero
from propto.testing.supports import allow_integrals, outside
from propto.verify.compare import uses_calculus
from propto.verify.evaluate import dimension, evaluate, evaluate_log
from propto.verify.world import World


class Forward(Regime):
    def __init__(self, model: Model, name: str, fixed: Mapping[Symbol, Array]) -> None:
        """`fixed` holds the sizes and constants, with no batch axis."""
        self.model, self.name, self.fixed = model, name, fixed
        named = names_of([*fixed, *(x.symbol for x in model.variables)])
        self.symbols = {key: x for key, x in named.items() if x not in fixed}
        self.constants = {key: for_user(x, fixed[x]) for key, x in named.items() if x in fixed}
        self.variables = tuple(self.symbols)
        self.observed = tuple(key for key, x in self.symbols.items() if x in model.observed)
        self.log_factors = self._log_factors
        self._time_axes = {x: k for x in model.variables if (k := time_axis(x)) is not None}

    def world(self, state: State) -> World:
        values = {self.symbols[x]: for_evaluator(self.symbols[x], state[x]) for x in state}
        return World.given({**self.fixed, **values}, length(state))

    # Draws

    def simulate(self, rng: np.random.Generator, size: int) -> State:
        return self._complete(rng, World.given(self.fixed, size))

    def prior_draws(self, rng: np.random.Generator, state: State) -> State:
        return self.completed(rng, {name: state[name] for name in self.observed or ()})

    def completed(self, rng: np.random.Generator, state: State) -> State:
        """The state, with each variable that it lacks drawn given its parents."""
        return self._complete(rng, self.world(state))

    def _complete(self, rng: np.random.Generator, world: World) -> State:
        with np.errstate(all="ignore"):
            for variable in self.model.variables:
                if variable.symbol not in world.drawn:
                    draw = self._draw_in_order if variable in self._time_axes else self._draw
                    world.drawn[variable.symbol] = draw(variable, rng, world)
            return {name: for_user(x, world.drawn[x]) for name, x in self.symbols.items()}

    def _draw_in_order(self, variable: Variable, rng: np.random.Generator, world: World) -> Array:
        """Each round draws every member given the last round's, and settles one more of them."""
        symbol = variable.symbol
        sizes = (*symbol.plates, *(() if symbol.is_scalar else symbol.shape))
        values: Array = np.ones((world.points, *(dimension(size, world.frame) for size in sizes)))
        axis = 1 + self._time_axes[variable]
        for time in range(values.shape[axis]):
            so_far = World.given({**world.drawn, symbol: values}, world.points)
            now = (*[slice(None)] * axis, time)
            values[now] = self._draw(variable, rng, so_far)[now]
        return values

    def _draw(self, variable: Variable, rng: np.random.Generator, world: World) -> Array:
        def values(node: Expr) -> Array:
            return over_plates(node, variable.indices, world.frame)

        batch = (world.points, *(dimension(x, world.frame) for x in variable.symbol.plates))
        law = variable.law
        if law.family is not NORMAL or variable.symbol.is_scalar:
            parameters = [values(x) for x in law.parameters]
            if variable.symbol.domain is Domain.COUNT:
                # NumPy refuses a larger rate, whose draws are too large to be used in any case.
                parameters = [np.minimum(x, 1e15) for x in parameters]
            return law.draw(rng, parameters, batch)
        # The family would factorise the covariance again for each draw.
        scalar, matrix = split(scalars_out(law.parameters[1]))
        noise = rng.standard_normal((*batch, dimension(variable.symbol.shape.rows, world.frame), 1))
        if not isinstance(matrix, Identity):
            noise = np.linalg.cholesky(values(matrix)) @ noise
        return values(law.parameters[0]) + np.sqrt(values(scalar))[..., None, None] * noise

    def points(self, rng: np.random.Generator, size: int, rounded: bool = False) -> State:
        seed = int(rng.integers(2**31))
        world = World(seed=seed, points=size, bounds=self.model.bounds, rounded=rounded)
        for symbol, array in self.fixed.items():
            plain = symbol.domain is Domain.SIZE and not symbol.plates
            world.drawn[symbol] = array if plain else np.broadcast_to(array, (size, *array.shape))
        with np.errstate(all="ignore"):
            return {x: for_user(y, world.frame.lookup(y)) for x, y in self.symbols.items()}

    # Densities

    @cached_property
    def _log_densities(self) -> dict[Variable, Expr]:
        return {x: self._prepared(x.log_density, x.symbol) for x in self.model.variables}

    @staticmethod
    def _prepared(node: Expr, *symbols: Symbol) -> Expr:
        discrete = any(symbol.domain.discrete for symbol in symbols)
        return scalars_out(zero_log_zero(node) if discrete else node)

    def log_densities(self, state: State, variables: Collection[Variable]) -> dict[str, Array]:
        world = self.world(state)
        return {
            f"the log density of {python_name(x.symbol.name)}": evaluate(
                self._log_densities[x], world
            )
            for x in variables
        }

    def _log_factors(self, state: State, names: Collection[str]) -> dict[str, Array]:
        symbols = {self.symbols[name] for name in names}
        touched = [x for x in self.model.variables if symbols & {x.symbol, *x.parents}]
        return self.log_densities(state, touched)

    def log_likelihood(self, state: State) -> Array:
        observed = [x for x in self.model.variables if x.symbol in self.model.observed]
        return self._on_support(state, sum(self.log_densities(state, observed).values()))

    def kernel(self, target: str, given: Collection[str]) -> Kernel | None:
        symbol, held = self.symbols[target], {self.symbols[name] for name in given}
        node = self._prepared(kernel(self.model, [symbol], held), *self.symbols.values())
        if not allow_integrals(self.model, {symbol, *held}):
            return None

        def log(state: State) -> Array:
            known = {name: state[name] for name in (target, *given)}
            return self._on_support(known, evaluate_log(node, self.world(known)))

        return Kernel(log, uses_calculus(node))

    def _on_support(self, state: State, logs: Array) -> Array:
        return np.where(np.any(list(self.impossible(state).values()), 0), -np.inf, logs)

    def impossible(self, state: State) -> dict[str, Array]:
        world = self.world(state)
        absent = {x for name, x in self.symbols.items() if name not in state}
        return {name: outside(self.model[self.symbols[name]], world, absent) for name in state}

    # Sizes

    def indices(self, variable: str) -> tuple[str, ...]:
        return tuple(python_name(x.name) for x in self.model[self.symbols[variable]].indices)

    def entries(self, symbol: Symbol) -> int:
        frame = World.given(self.fixed).frame
        return math.prod(dimension(size, frame) for size in (*symbol.plates, *symbol.shape))

    @cached_property
    def matrix_entries(self) -> int:
        """The size of the largest matrix, or series of rounds, that is formed for each draw."""
        frame, random, largest = World.given(self.fixed).frame, set(self.symbols.values()), 1
        for variable, axis in self._time_axes.items():
            rounds = dimension(variable.symbol.plates[axis], frame)
            largest = max(largest, rounds * self.entries(variable.symbol))
        for variable in self.model.variables:
            for parameter in variable.law.parameters:
                matrix = parameter
                if variable.law.family is NORMAL:
                    matrix = split(scalars_out(parameter))[1]
                    if not matrix.free_symbols & random:
                        continue
                largest = max(largest, math.prod(dimension(size, frame) for size in matrix.shape))
        return largest

    @property
    def entries_a_draw(self) -> int:
        return max(sum(map(self.entries, self.symbols.values())), self.matrix_entries // 2)


class Undrawable(Forward):
    """A model whose densities can be evaluated, though no draws can be made."""

    drawable = False

    def _complete(self, rng: np.random.Generator, world: World) -> State:
        recursive = [name for name, x in self.symbols.items() if is_circular(self.model[x])]
        summary = (
            f"the law of {recursive[0]} refers to later members of {recursive[0]}"
            if recursive
            else "no constants were found at which the model's draws are finite and valid"
        )
        raise Finding(Verdict.INCONCLUSIVE, summary, "give the model as a Simulator")
