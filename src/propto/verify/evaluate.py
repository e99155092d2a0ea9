"""The value of an expression at each point of a world."""

from typing import Protocol

import numpy as np

from propto.expr.nodes import Expr
from propto.verify import arrays, calculus, functions, limits, operations  # noqa: F401  # handlers
from propto.verify.arithmetic import Array
from propto.verify.core import dimension, signed_log, value
from propto.verify.frame import Frame
from propto.verify.limits import Undecided

__all__ = ["Undecided", "dimension", "evaluate", "evaluate_log", "signed_log", "value"]


class HasFrame(Protocol):
    points: int
    frame: Frame


def evaluate(node: Expr, world: HasFrame) -> Array:
    """The value at each point: shape (points,) or (points, rows, cols)."""
    world.frame.work[0] = max(world.frame.work[0], world.points * limits.WORK_A_POINT)
    with np.errstate(all="ignore"):
        result = value(node, world.frame)
    return np.broadcast_to(result, (world.points, *(() if node.is_scalar else result.shape[-2:])))


def evaluate_log(node: Expr, world: HasFrame) -> Array:
    """The log of a scalar's absolute value at each point."""
    world.frame.work[0] = max(world.frame.work[0], world.points * limits.WORK_A_POINT)
    with np.errstate(all="ignore"):
        return np.broadcast_to(signed_log(node, world.frame)[1], (world.points,))
