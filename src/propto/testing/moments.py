"""Whether a claimed conditional mean is the model's."""

from collections.abc import Callable, Collection
from typing import Any, Unpack

import numpy as np

from propto.expr.nodes import Expectation, Expr
from propto.model.densities import kernel
from propto.montecarlo.betting import Array
from propto.montecarlo.scales import State
from propto.testing.calling import Caller, name_of
from propto.testing.forward import Forward
from propto.testing.layout import flattened
from propto.testing.ledger import assertion
from propto.testing.plan import ModelLike, Options, Plan, conditioning, name_in, require_proper
from propto.testing.regime import Regime
from propto.testing.residuals import DRAWS, by_residuals
from propto.testing.results import Result
from propto.testing.scalars import scalars_out
from propto.testing.sides import expression_of, is_function
from propto.testing.supports import allow_integrals
from propto.testing.values import by_quadrature, claimed_values
from propto.verify.evaluate import evaluate
from propto.verify.limits import Undecided


def assert_moment(
    model: ModelLike,
    statistic: Any,
    claimed: Callable[..., Any],
    *,
    given: Collection[Any] = (),
    **options: Unpack[Options],
) -> Result:
    """Assert that `claimed` returns the statistic's mean given the data, and those in `given`.

    The statistic is a variable's name, a function of the variables or, with a `Model`, a formula.
    """
    __tracebackhide__ = True
    plan = Plan.of(options, DRAWS)
    in_python = is_function(statistic)
    subject = f"the mean of {name_of(statistic) if in_python else statistic}"

    def function(regime: Regime) -> Caller:
        return Caller(claimed, [*conditioning(regime, given), *regime.constants])

    def check() -> Result:
        rng, regimes = np.random.default_rng(plan.seed), plan.regimes(model)
        known = conditioning(regimes[0], given)
        node = None if in_python else _formula(regimes[0], statistic)

        def observe(regime: Regime, state: State) -> Array:
            if in_python:
                caller = Caller(statistic, [*regime.variables, *regime.constants])
                return caller.numbers(state, regime.constants, plan.vectorized)
            if node is None or not isinstance(regime, Forward):
                return state[name_in(regime, statistic)]
            return flattened(node, evaluate(node, regime.world(state)))

        def residuals(regime: Regime, state: State) -> tuple[Array, Array]:
            values = observe(regime, state)
            means = claimed_values(function(regime), regime, state, plan, values.shape[1:])
            return means - values, abs(means)

        def simulate() -> Result:
            require_proper(regimes)
            return by_residuals(regimes, subject, known, residuals, plan, rng)

        def truth(regime: Forward, state: State) -> tuple[Array, Array]:
            if node is None:
                raise Undecided("a Python function cannot be integrated")
            return _expected(node, known, regime, state)

        return plan.conclude(by_quadrature(regimes, function, truth, plan, rng), simulate)

    return assertion(subject, plan.seed, check)


def _formula(regime: Regime, statistic: Any) -> Expr | None:
    """None for a whole plate or a label, whose values the evaluator holds differently."""
    if not isinstance(regime, Forward):
        return None
    if isinstance(statistic, str) and {statistic, f"{statistic}_"} & set(regime.symbols):
        symbol = regime.symbols[name_in(regime, statistic)]
        return None if symbol.plates or symbol.levels else symbol
    symbols = [*regime.symbols.values(), *regime.fixed]
    node = expression_of(statistic, symbols)
    if strays := node.free_symbols - set(symbols):
        raise ValueError(f"the model has no {', '.join(sorted(x.name for x in strays))}")
    return node


def _expected(node: Expr, known: list[str], regime: Forward, state: State) -> tuple[Array, Array]:
    held = {regime.symbols[name] for name in known}
    hidden = node.free_symbols & set(regime.symbols.values()) - held
    if len(hidden) != 1 or not allow_integrals(regime.model, held, hidden):
        raise Undecided("the mean is not one integral")
    (symbol,) = hidden
    weight = scalars_out(kernel(regime.model, hidden, held))
    bounds = (None, None) if symbol.plates else regime.model[symbol].law.bounds
    world = regime.world({name: state[name] for name in known} or state)
    means = flattened(node, evaluate(Expectation(symbol, node, weight, *bounds), world))
    sizes = abs(means).reshape(len(means), -1).max(1) + 1e-3
    return means, sizes.reshape(-1, *(1,) * (means.ndim - 1))
