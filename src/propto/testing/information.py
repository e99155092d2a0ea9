"""Whether a claimed Fisher information is the model's."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations_with_replacement, product
from typing import Any, Unpack

import numpy as np

from propto.expr.build import add_all, exp, index, sum_over
from propto.expr.nodes import ZERO, Expectation
from propto.expr.traverse import fresh, substitute
from propto.families.table import IMPROPER
from propto.model.model import Model, Variable
from propto.montecarlo.betting import Array
from propto.montecarlo.scales import Scale, State, as_rows
from propto.testing.calling import Caller, length, resolved
from propto.testing.forward import Forward
from propto.testing.layout import for_evaluator, names_of
from propto.testing.ledger import assertion
from propto.testing.plan import ModelLike, Options, Plan, conditioning, name_in, require_proper
from propto.testing.regime import Regime
from propto.testing.residuals import DRAWS, by_residuals
from propto.testing.results import Result
from propto.testing.scalars import scalars_out
from propto.testing.values import by_quadrature, claimed_values
from propto.verify.evaluate import evaluate
from propto.verify.limits import Undecided

_STEP = 1e-3


def assert_fisher_information(
    model: ModelLike, parameters: Any, claimed: Callable[..., Any], **options: Unpack[Options]
) -> Result:
    """Assert that `claimed` returns the expected information of all the data in some parameters.

    Its rows follow `parameters`, one for each entry. A `Simulator` needs a `log_likelihood`.
    """
    __tracebackhide__ = True
    plan = Plan.of(options, DRAWS)
    listed = list(parameters) if isinstance(parameters, list | tuple) else [parameters]

    def unknowns(regime: Regime) -> list[str]:
        return [name for name in regime.variables if name not in conditioning(regime, ())]

    def function(regime: Regime) -> Caller:
        return Caller(claimed, [*unknowns(regime), *regime.constants])

    def check() -> Result:
        rng, regimes = np.random.default_rng(plan.seed), plan.regimes(_with_priors(model, listed))
        names = [name_in(regimes[0], x) for x in listed]
        pilot = regimes[0].draws(rng, 200)
        scales = {name: Scale.of(pilot[name]) for name in names}
        for name, scale in scales.items():
            free = scale in (Scale.REAL, Scale.POSITIVE, Scale.UNIT)
            if not free or name not in unknowns(regimes[0]):
                raise ValueError(f"{name} is not a parameter whose entries vary freely")

        def residuals(regime: Regime, state: State) -> tuple[Array, Array]:
            observed = -_hessian(regime.log_likelihood, state, scales)
            expected = claimed_values(function(regime), regime, state, plan, observed.shape[1:])
            return expected - observed, _entry_scales(expected)

        def truth(regime: Forward, state: State) -> tuple[Array, Array]:
            expected = -_hessian(_cross_entropy(regime, names, state), state, scales)
            return expected, _entry_scales(expected)

        def simulate() -> Result:
            require_proper(x for x in regimes if x.tamed)  # the prior alone does not matter
            return by_residuals(regimes, "information", unknowns(regimes[0]), residuals, plan, rng)

        return plan.conclude(by_quadrature(regimes, function, truth, plan, rng), simulate)

    written = ", ".join(str(getattr(x, "name", x)) for x in listed)
    return assertion(f"the Fisher information of {written}", plan.seed, check)


def _with_priors(model: ModelLike, parameters: list[Any]) -> ModelLike:
    """The information needs no prior, so a parameter that has none is given a flat one."""
    if not isinstance(model, Model):
        return model
    named = names_of([*(x.symbol for x in model.variables), *model.constants])
    symbols = [named[resolved(x, named, "parameters")] for x in parameters]
    flat = [
        Variable(x, IMPROPER(ZERO), tuple(index(f"i_{k}", size) for k, size in enumerate(x.plates)))
        for x in symbols
        if x in model.constants
    ]
    return replace(model, variables=(*model.variables, *flat))


def _entry_scales(matrices: Array) -> Array:
    roots = np.sqrt(abs(np.diagonal(matrices, axis1=1, axis2=2))) + 1e-6
    return roots[:, :, None] * roots[:, None, :]


def _cross_entropy(regime: Forward, names: list[str], state: State) -> Callable[[State], Array]:
    """E[log p(y | θ′)] under the state's θ, as a function of θ′: its Hessian is the information."""
    model, terms = regime.model, []
    moved = {regime.symbols[x]: fresh(regime.symbols[x], model.log_joint) for x in names}
    for variable in (model[symbol] for symbol in model.observed):
        if variable.parents & model.observed:
            raise Undecided("the data are not independent")
        y = fresh(replace(variable.symbol, plates=()), model.log_joint, *moved.values())
        log_density = scalars_out(variable.law.log_density(y))
        mean = Expectation(
            y, substitute(log_density, moved), exp(log_density), *variable.law.bounds
        )
        terms.append(sum_over(variable.indices, mean))

    def at(other: State) -> Array:
        world = regime.world(state)
        for name, symbol in zip(names, moved.values(), strict=True):
            world.drawn[symbol] = for_evaluator(symbol, other[name])
        return evaluate(add_all(terms), world)

    return at


def _hessian(log: Callable[[State], Array], state: State, scales: dict[str, Scale]) -> Array:
    """By central differences, over the entries of some variables in turn."""
    entries = [(name, k) for name in scales for k in range(state[name][0].size)]

    def step(name: str, k: int) -> Array:
        x = as_rows(state[name])[k]
        room = {Scale.POSITIVE: x, Scale.UNIT: np.minimum(x, 1 - x)}
        return _STEP * room.get(scales[name], np.ones_like(x))

    def at(*moves: tuple[int, int]) -> Array:
        moved = {**state, **{name: state[name].astype(float, order="C") for name in scales}}
        for position, sign in moves:
            name, k = entries[position]
            moved[name].reshape(length(state), -1)[:, k] += sign * step(name, k)
        return log(moved)

    hessian = np.empty((length(state), len(entries), len(entries)))
    for i, j in combinations_with_replacement(range(len(entries)), 2):
        total = sum(a * b * at((i, a), (j, b)) for a, b in product((1, -1), repeat=2))
        hessian[:, i, j] = hessian[:, j, i] = total / (4 * step(*entries[i]) * step(*entries[j]))
    return hessian
