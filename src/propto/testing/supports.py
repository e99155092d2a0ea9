"""Where a model's variables can lie."""

from collections.abc import Collection

import numpy as np

from propto.expr.nodes import Domain, Symbol
from propto.model.model import Bound, Model, Variable
from propto.montecarlo.betting import Array
from propto.testing.layout import over_plates
from propto.verify.evaluate import dimension
from propto.verify.world import World

_ROUNDING = 1e-7


def outside(variable: Variable, world: World, absent: set[Symbol]) -> Array:
    """The points at which it is outside its support, as far as can be told without `absent`."""
    bounds = [x for x in variable.bounds if not _symbols_in(x) & absent]
    with np.errstate(all="ignore"):
        tests = [in_domain(variable.symbol, world)]
        tests += [_within(bound, variable.indices, world) for bound in bounds]
    return ~np.all([np.broadcast_to(x.reshape(len(x), -1).all(1), world.points) for x in tests], 0)


def allow_integrals(model: Model, known: Collection[Symbol], also: Collection[Symbol] = ()) -> bool:
    """A law's density does not vanish by itself where a hidden parent excludes the value.

    What is integrated out are the hidden ancestors of the known variables, and `also`.
    """
    hidden, wanted = {x.symbol for x in model.variables} - set(known), {*known, *also}
    for variable in reversed(model.variables):
        if variable.symbol in wanted:
            wanted |= variable.parents
            # The limits of an integral over a single variable are its own law's.
            unbounded = hidden if variable.indices else hidden - {variable.symbol}
            if any(_symbols_in(bound) & unbounded for bound in variable.bounds):
                return False
    return True


def _symbols_in(bound: Bound) -> set[Symbol]:
    return {symbol for side in bound if side is not None for symbol in side.free_symbols}


def _within(bound: Bound, indices: tuple[Symbol, ...], world: World) -> Array:
    values, lower, upper, total = (
        None if side is None else over_plates(side, indices, world.frame) for side in bound
    )
    assert values is not None
    if total is not None:
        return (values if bound.element.is_scalar else values.sum((-2, -1))) == total
    slack = 1e-14 * abs(values)
    above = True if lower is None else values + slack >= lower
    return above & (True if upper is None else values - slack <= upper)


def in_domain(symbol: Symbol, world: World) -> Array:
    """Boundaries count as inside, since a draw can round to one."""
    x = world.drawn[symbol]
    whole = x == np.round(x) if symbol.domain.discrete else True
    match symbol.domain:
        case Domain.POSITIVE_DEFINITE if not symbol.is_scalar:
            x = np.nan_to_num(x)
            size = abs(x).max((-2, -1), keepdims=True)
            symmetric = (abs(x - x.mT) <= 1e-4 * size).all(-1)
            return symmetric & (np.linalg.eigvalsh(x) >= -_ROUNDING * size[..., 0])
        case Domain.SIMPLEX if not symbol.is_scalar:
            return (x >= 0) & (abs(x.sum(-2, keepdims=True) - 1) < _ROUNDING)
        case Domain.POSITIVE | Domain.POSITIVE_DEFINITE | Domain.COUNT | Domain.SIZE:
            return whole & (x >= 0)
        case Domain.UNIT | Domain.BINARY | Domain.SIMPLEX:
            return whole & (x >= 0) & (x <= 1)
        case Domain.CORRELATION:
            return abs(x) <= 1
        case Domain.INDEX if symbol.levels is not None:
            return whole & (x >= 1) & (x <= dimension(symbol.levels, world.frame))
    return np.isfinite(x)
