"""The values of the symbols at a batch of points, and of the variables bound on the way down.

Arrays have batch axes, then plate axes, then (rows, cols) unless the value is a scalar. The last
batch axis runs over the points; each binder adds its own axis on the left, so that values from
outer frames broadcast against those of inner ones.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from propto.expr.nodes import Expr, Symbol
from propto.verify import limits
from propto.verify.arithmetic import PLUS, Arithmetic, Array, anywhere

type SignedLog = tuple[Array, Array]
"""The sign of a scalar and the log of its absolute value."""


@dataclass(eq=False, slots=True)
class Frame:
    lookup: Callable[[Symbol], Array]
    arithmetic: Arithmetic
    seed: int
    parent: Frame | None = None
    variable: Symbol | None = None
    depth: int = 1
    """The number of batch axes."""
    entries: int = 1
    """The product of their lengths."""
    work: list[int] = field(default_factory=lambda: [limits.MOST_WORK])
    """What is left of the budget, shared by all the frames of a world."""
    values: dict[Expr, Array] = field(default_factory=dict)
    logs: dict[Expr, SignedLog] = field(default_factory=dict)

    def bind(self, variable: Symbol, value: Array, axis: int | None = None) -> Frame:
        """A frame in which the variable has a value, with a new batch axis of length `axis`."""
        entries = self.entries * (axis or 1)
        self.work[0] -= entries
        if entries > limits.MOST_ENTRIES or self.work[0] < 0:
            raise limits.TooCostly
        depth = self.depth + (axis is not None)
        inner = Frame(
            self.lookup, self.arithmetic, self.seed, self, variable, depth, entries, self.work
        )
        inner.values[variable] = value
        return inner

    def owner(self, node: Expr) -> Frame:
        """The outermost frame in which the node has the same value, and so is computed once."""
        frame = self
        while frame.parent is not None and frame.variable not in node.free_symbols:
            frame = frame.parent
        return frame

    def along_new_axis(self, values: Array) -> Array:
        """A 1-D array, shaped as the first batch axis of a frame inside this one."""
        return values.reshape(-1, *(1,) * self.depth)

    def spread(self, values: Array, length: int, event: int = 0) -> Array:
        """A value from a frame just inside this one, with that frame's axis at full length."""
        values = np.asarray(values)
        values = values.reshape((1,) * (self.depth + 1 + event - values.ndim) + values.shape)
        if len(values) == length:
            return values
        return np.broadcast_to(values, (length, *values.shape[1:]))


def signs_product(one: Array, other: Array) -> Array:
    return other if one is PLUS else one if other is PLUS else one * other


def without_residue(total: Array, scale: Array, cancelled: float) -> Array:
    """The total of some terms, but zero where only their rounding error is left."""
    residue = abs(total) < cancelled * scale
    return np.where(residue, 0 * total, total) if anywhere(residue) else total
