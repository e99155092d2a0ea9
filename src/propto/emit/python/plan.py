"""Which updates make a sweep, and in which order."""

from dataclasses import dataclass, replace

from propto.derive.conditionals import full_conditional
from propto.derive.results import Conditional, Derivation, DerivationError
from propto.emit.python.blocks import Block, Path, as_path, find_blocks, is_entangled
from propto.emit.python.joint import Joint, joint_coefficients
from propto.emit.python.kernels import factors_of, log_kernel
from propto.expr.latex import latex
from propto.expr.nodes import ONE, Add, Expr, Indexed, Where
from propto.families.table import NORMAL
from propto.model.model import Model, ModelError, Variable

Update = Conditional | Joint | Path | Block


@dataclass(frozen=True)
class Plan:
    model: Model
    """Without the unknowns on which no data depend."""
    conditionals: tuple[Conditional, ...]
    """One for each unknown, parents first."""
    updates: tuple[Update, ...]
    remedies: tuple[Block, ...]
    """Blocks that the sweep can do without, and that are run only if it mixes slowly."""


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
    joints = joint_coefficients(core, found)
    together = {symbol for x in joints for symbol in x.symbols}
    blocks, remedies = find_blocks(core, found, together)
    singles = _singles(core, [x for x in found if x.variable.symbol not in together], blocks)
    # Locations first and labels last: each then starts from something that has seen the data.
    continuous = sorted((x for x in singles if not x.variable.symbol.domain.discrete), key=_turn)
    discrete = [x for x in singles if x.variable.symbol.domain.discrete]
    updates = (*joints, *continuous, *blocks, *discrete, *forward)
    return Plan(core, (*found, *forward), updates, tuple(remedies))


def _singles(
    model: Model, found: list[Conditional], blocks: list[Block]
) -> list[Conditional | Path]:
    """The updates of one unknown at a time that the blocks leave to be done."""
    moved = [plate.variable for x in blocks if (plate := x.integrated or x.carried)]
    singles: list[Conditional | Path] = []
    for one in (x for x in found if x.variable not in moved):
        path = as_path(model, one.variable)
        if path and not one.stacked:
            singles.append(path)
        elif one.law or one.variable.symbol.domain.discrete or not is_entangled(one):
            singles.append(one)
    return singles


def _turn(update: Conditional | Path) -> int:
    law = update.law if isinstance(update, Conditional) else None
    return 2 if law is None else law.family is not NORMAL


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
        if variable.indices and variable.symbol.domain.discrete and not as_path(model, variable):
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
