"""Which updates make a sweep, and in which order."""

from __future__ import annotations

from dataclasses import dataclass, replace

from propto.derive.conditionals import full_conditional
from propto.derive.results import Conditional, Derivation, DerivationError
from propto.emit.python.joint import Joint, joint_coefficients
from propto.emit.python.kernels import ANCHORS, factors_of, log_kernel
from propto.expr.latex import latex
from propto.expr.nodes import ONE, Add, Domain, Expr, Indexed, Symbol, Where
from propto.families.table import NORMAL
from propto.model.model import Model, ModelError, Variable


@dataclass(frozen=True)
class Block:
    """Continuous unknowns that move together, with others integrated out and then drawn afresh."""

    variables: tuple[Variable, ...]
    collapsed: tuple[Conditional, ...] = ()


Update = Conditional | Joint | Block


@dataclass(frozen=True)
class Plan:
    model: Model
    """Without the unknowns on which no data depend."""
    conditionals: tuple[Conditional, ...]
    """One for each unknown, parents first."""
    updates: tuple[Update, ...]


def plan_sweep(model: Model) -> Plan:
    if not model.unknowns:
        raise ModelError("every variable is observed, so there is nothing to sample")
    for variable in model.variables:
        for parameter in variable.law.parameters:
            _refuse_stray_subscripts(parameter, variable)
    informed = set(model.observed)
    for variable in reversed(model.variables):
        if variable.symbol in informed:
            informed |= variable.parents
    core = replace(model, variables=tuple(x for x in model.variables if x.symbol in informed))
    found = [_conditional(core, x) for x in core.unknowns]
    forward = [_from_prior(x) for x in model.unknowns if x.symbol not in informed]
    block = _block(core, found)
    apart = [
        x
        for x in found
        if x not in block.collapsed and (x.law or x.variable not in block.variables)
    ]
    joint = joint_coefficients(core, apart)
    apart = [x for x in apart if not (joint and x.variable.symbol in joint.symbols)]
    # Locations first and labels last: each then starts from something that has seen the data.
    continuous = [x for x in apart if not x.variable.symbol.domain.discrete]
    continuous.sort(key=lambda x: (x.law is None or x.law.family is not NORMAL, x.law is None))
    discrete = [x for x in apart if x.variable.symbol.domain.discrete]
    updates = (joint, *continuous, block if block.variables else None, *discrete, *forward)
    return Plan(core, (*found, *forward), tuple(x for x in updates if x))


def _refuse_stray_subscripts(node: Expr, variable: Variable) -> None:
    """x_{t−1} runs off its plate at t = 1, unless a case sees to that."""
    if isinstance(node, Indexed) and any(isinstance(x, Add) for x in node.indices):
        message = (
            f"{latex(node)} runs past the end of its plate: say what the first member's law is"
        )
        raise ModelError(message, variable.line)
    if not isinstance(node, Where):
        for child in node.children:
            _refuse_stray_subscripts(child, variable)


def _conditional(model: Model, variable: Variable) -> Conditional:
    try:
        return full_conditional(model, variable.symbol)
    except DerivationError:
        # The model's own terms need no algebra, and serve wherever no member must be singled out.
        if variable.indices and variable.symbol.domain.discrete:
            raise
        kernel = log_kernel(factors_of(model, [variable.symbol]), {variable.symbol})
        bounds = (None, None) if variable.indices else variable.law.bounds
        blank = Derivation(ONE, ())
        return Conditional(variable, None, kernel, blank, *bounds, independent=not variable.indices)


def _from_prior(variable: Variable) -> Conditional:
    if variable.law.family.draw is None:
        message = f"the posterior is improper: no data bear on {variable.symbol.name}"
        raise ModelError(message, variable.line)
    if any(variable.symbol in x.free_symbols for x in variable.law.parameters):
        return Conditional(variable, variable.law, ONE, Derivation(ONE, ()), independent=False)
    return Conditional(variable, variable.law, ONE, Derivation(ONE, ()))


def is_unbounded_count(found: Conditional, unknowns: frozenset[Symbol]) -> bool:
    limited = found.upper is not None and not found.upper.free_symbols & unknowns
    return found.variable.symbol.domain in (Domain.COUNT, Domain.SIZE) and not limited


def _block(model: Model, found: list[Conditional]) -> Block:
    """All that has no standard law, and what is tied to it or to a count that can be summed out.

    A count and its rate, or a plate and its hyperparameters, pin each other down, so that updating
    them in turn crawls along a ridge.
    """
    unknowns = frozenset(x.symbol for x in model.unknowns)
    continuous = [x for x in found if not x.variable.symbol.domain.discrete]
    members = {
        x.variable.symbol
        for x in continuous
        if x.law is None and not (x.variable.indices and x.independent and not x.stacked)
    }
    light = {
        x.variable.symbol
        for x in continuous
        if not x.variable.indices and x.variable.symbol.is_scalar
    }
    collapsed: list[Conditional] = []
    for candidate in found:
        symbol = candidate.variable.symbol
        factors = factors_of(model, [symbol])
        blanket = {y for x in factors for y in (x.symbol, *x.parents)} - {symbol}
        limits = [x for x in (candidate.lower, candidate.upper) if x is not None]
        if not candidate.independent or candidate.stacked or not symbol.is_scalar:
            continue
        if any(x.free_symbols & unknowns for x in limits):
            continue
        if any(x.variable.symbol in blanket or x.law is None for x in collapsed):
            continue
        anchored = candidate.law and candidate.law.family in ANCHORS and candidate.shift is None
        if is_unbounded_count(candidate, unknowns) and blanket & (light | members):
            members |= blanket & light
            collapsed.append(candidate)
        elif symbol.plates and anchored and candidate.variable.parents & members:
            members |= candidate.variable.parents & light
            collapsed.append(candidate)
    return Block(tuple(x for x in model.unknowns if x.symbol in members), tuple(collapsed))
