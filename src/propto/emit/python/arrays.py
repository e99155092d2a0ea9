"""Python source for an array, and the bookkeeping of its axes.

An array has one leading axis for each index that it depends on, the chain first, and then its
event: no axis for a scalar, one for a row or a column, two for a matrix.
"""

from dataclasses import dataclass, replace
from enum import IntEnum

from propto.expr.nodes import ONE, Domain, Expr, Symbol

CHAINS = Symbol("chains", Domain.SIZE)
CHAIN = Symbol("chain", Domain.INDEX, levels=CHAINS)
Axes = tuple[Symbol, ...]


class Binding(IntEnum):
    """How tightly source holds together, as in Python's table of operators."""

    COMPARISON = 0
    SUM = 1
    PRODUCT = 2
    SIGN = 3
    POWER = 4
    ATOM = 5


@dataclass(frozen=True)
class Code:
    text: str
    axes: Axes = ()
    rank: int = 0
    """The number of axes after `axes`."""
    binding: Binding = Binding.ATOM

    def within(self, binding: Binding) -> str:
        return self.text if self.binding >= binding else f"({self.text})"

    def followed_by(self, suffix: str) -> Code:
        return replace(self, text=self.within(Binding.ATOM) + suffix, binding=Binding.ATOM)

    @property
    def transposed(self) -> Code:
        if self.rank < 2:
            return self
        suffix = ".mT" if self.axes else ".T"
        if self.binding is Binding.ATOM and self.text.endswith(suffix):
            return replace(self, text=self.text.removesuffix(suffix))
        return self.followed_by(suffix)

    def aligned(self, axes: Axes, rank: int | None = None, *, padded: bool = False) -> Code:
        """With these axes in this order, of length 1 where it has none, ready to broadcast.

        Only `padded` code is given the leading axes that broadcasting would supply.
        """
        rank = self.rank if rank is None else rank
        code, own = self, [axis for axis in axes if axis in self.axes]
        assert len(own) == len(self.axes), "an axis would be lost"
        if own != list(self.axes):
            order = [*map(self.axes.index, own), *range(len(own), len(own) + self.rank)]
            code = self.followed_by(".T" if order == [1, 0] else f".transpose{tuple(order)}")
        first = 0 if padded and (own or self.rank) else axes.index(own[0]) if own else len(axes)
        slots = [":" if axis in own else "None" for axis in axes[first:]]
        if own or self.rank:
            slots += [":"] * self.rank + ["None"] * (rank - self.rank)
        while slots and slots[-1] == ":":
            slots.pop()
        code = code.followed_by(f"[{', '.join(slots)}]") if slots else code
        return replace(code, axes=axes, rank=rank)


def rank_of(node: Expr) -> int:
    return sum(size != ONE for size in node.shape)


def as_matrix(code: Code, node: Expr) -> Code:
    """With two event axes, whatever the node's shape."""
    if code.rank == 2:
        return code
    if code.rank == 0:
        return Code(f"np.asarray({code.text})[..., None, None]", code.axes, 2)
    suffix = "[..., None]" if node.shape.cols == ONE else "[..., None, :]"
    return replace(code.followed_by(suffix), rank=2)


def from_matrix(code: Code, node: Expr) -> Code:
    """With the event axes of length 1 dropped again."""
    rank = rank_of(node)
    if rank == 2:
        return code
    suffix = "[..., 0, 0]" if not rank else "[..., 0]" if node.shape.cols == ONE else "[..., 0, :]"
    return replace(code.followed_by(suffix), rank=rank)


def infix(left: Code, operator: str, right: Code, binding: Binding) -> Code:
    """Two operands that are already aligned."""
    power = binding is Binding.POWER
    first = left.within(Binding.ATOM if power else max(binding, Binding.SUM))
    second = right.within(Binding.SIGN if power else Binding(binding + 1))
    tight = power and first.isidentifier() and second.isalnum()
    text = f"{first}{operator}{second}" if tight else f"{first} {operator} {second}"
    return Code(text, left.axes, max(left.rank, right.rank), binding)


def matmul(left: Code, right: Code, axes: Axes) -> Code:
    """A matrix or a row, times a matrix or a column."""
    rank = left.rank + right.rank - 2
    if left.rank == 1 and right.rank == 2:
        return matmul(right.transposed, left, axes)
    if not right.axes:
        return replace(infix(left, "@", right, Binding.PRODUCT), rank=rank)
    if right.rank == 1 and not left.axes:
        return replace(infix(right, "@", left.transposed, Binding.PRODUCT), rank=rank)
    if not rank and not set(left.axes) & set(right.axes) and len(right.axes) == 1:
        product = infix(left, "@", right.followed_by(".T"), Binding.PRODUCT)
        return replace(product, axes=left.axes + right.axes, rank=0)
    first, second = left.aligned(axes), right.aligned(axes)
    if right.rank == 2:
        return infix(first, "@", second, Binding.PRODUCT)
    return Code(f"{'matvec' if rank else 'np.vecdot'}({first.text}, {second.text})", axes, rank)
