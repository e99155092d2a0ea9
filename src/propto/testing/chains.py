"""Laws that refer to other members of their own variable, as in a time series."""

from propto.expr.nodes import Add, Expr, Indexed, Neg, Number
from propto.expr.traverse import walk
from propto.model.model import Variable


def _refers_to_itself(variable: Variable) -> bool:
    law = variable.law
    used = (variable.symbol in parameter.free_symbols for parameter in law.parameters)
    return law.family.draw is not None and any(used)


def time_axis(variable: Variable) -> int | None:
    """The plate along which it can be drawn in order, since it refers to earlier members only."""
    if not _refers_to_itself(variable):
        return None
    nodes = walk(*variable.law.parameters)
    members = [x for x in nodes if isinstance(x, Indexed) and x.base == variable.symbol]
    for axis, index in enumerate(variable.indices):
        if members and all(_is_earlier(x.indices[axis], index) for x in members):
            return axis
    return None


def is_circular(variable: Variable) -> bool:
    return _refers_to_itself(variable) and time_axis(variable) is None


def _is_earlier(position: Expr, index: Expr) -> bool:
    match position:
        case Add((first, Neg(Number(lag)))):
            return first == index and lag > 0
    return False
