"""Indices as axes: subscripts, stacks and reductions as NumPy source."""

from dataclasses import replace
from typing import TYPE_CHECKING

from propto.emit.python.arrays import Axes, Binding, Code, rank_of
from propto.emit.python.terms import EmitError, SplitSums, SumByLabel
from propto.expr import nodes as n
from propto.expr.nodes import ONE, Domain, Expr, Symbol

if TYPE_CHECKING:
    from propto.emit.python.scope import Scope

_REDUCTIONS = {n.Sum: "sum", n.Product: "prod", n.Maximum: "max"}


def print_node(node: Expr, scope: Scope) -> Code:
    match node:
        case Symbol():
            return scope.lookup(node) or _positions(node, scope, first=1)
        case n.Indexed(base, indices):
            return _subscripted(scope.code(base), indices, base.plates, scope)
        case n.Element(matrix, row, col):
            if rank_of(matrix) == 1 and matrix.shape.rows == ONE and col == ONE:
                row, col = col, row
            pairs = [x for x in zip((row, col), matrix.shape, strict=True) if x[1] != ONE]
            indices, lengths = tuple(x for x, _ in pairs), tuple(x for _, x in pairs)
            return _subscripted(scope.code(matrix), indices, lengths, scope)
        case n.Stack(index, body):
            code = _along(scope.code(body), index, scope)
            others = scope.ordered(tuple(x for x in code.axes if x != index))
            return replace(code.aligned((*others, index)), axes=others, rank=code.rank + 1)
        case SplitSums(index, early, late):
            sides = [
                print_node(n.Stack(index, x, index.levels or ONE), scope) for x in (early, late)
            ]
            axes = scope.ordered(*(x.axes for x in sides))
            return Code(f"split_totals({', '.join(x.aligned(axes).text for x in sides)})", axes, 1)
        case SumByLabel(index, body, label, group):
            values, labels = scope.code(body), scope.code(label)
            axes = scope.ordered(values.axes, labels.axes)
            texts = [x.aligned(axes, values.rank).text for x in (values, labels)]
            text = f"sum_by_label({', '.join(texts)}, {length(group, scope)}, {axes.index(index)})"
            return Code(text, tuple(group if x == index else x for x in axes), values.rank)
    assert isinstance(node, n.Sum | n.Product | n.Maximum)
    code = _along(scope.code(node.body), node.variable, scope)
    whole = len(code.axes) == 1 and not code.rank
    axis = "" if whole else f"axis={code.axes.index(node.variable)}"
    reduced = code.followed_by(f".{_REDUCTIONS[type(node)]}({axis})")
    return replace(reduced, axes=tuple(x for x in code.axes if x != node.variable))


def length(index: Symbol, scope: Scope) -> str:
    if index.levels is None:
        raise EmitError(f"{index.name} has no value and no range")
    return integer(index.levels, scope)


def integer(node: Expr, scope: Scope) -> str:
    text = scope.code(node).text
    exact = all(x.domain is Domain.SIZE for x in node.free_symbols) and not set("./") & set(text)
    return text if exact else f"int({text})"


def _positions(index: Symbol, scope: Scope, first: int) -> Code:
    stop = length(index, scope)
    text = f"np.arange(1.0, {stop} + 1)" if first else f"np.arange({stop})"
    return Code(text, scope.ordered((index,)))


def _along(code: Code, index: Symbol, scope: Scope) -> Code:
    """With an axis for the index, even if the value does not depend on it."""
    if index in code.axes:
        return code
    axes = scope.ordered(code.axes, (index,))
    ones = Code(f"np.ones({length(index, scope)})", (index,)).aligned(axes, code.rank)
    if code.text == "1":
        return ones
    text = f"{code.aligned(axes).within(Binding.PRODUCT)} * {ones.text}"
    return Code(text, axes, code.rank, Binding.PRODUCT)


def _subscripted(
    array: Code, indices: tuple[Expr, ...], lengths: tuple[Expr, ...], scope: Scope
) -> Code:
    """An index that runs over a whole axis only names it; any other picks from it."""
    rank = array.rank - len(indices)
    named: list[Symbol] = list(array.axes)
    picks: list[Symbol | Code] = list(array.axes)
    for index, size in zip(indices, lengths, strict=True):
        if (
            isinstance(index, Symbol)
            and not scope.lookup(index)
            and index not in named
            and n.same_size(index.levels or ONE, size)
        ):
            named.append(index)
            picks.append(index)
        else:
            picks.append(_offset(index, size, scope))
    scope.ordered(tuple(named))
    computed = [x for x in picks if isinstance(x, Code)]
    if not computed:
        return replace(array, axes=tuple(named), rank=rank)
    varied = [x for x in computed if x.axes]
    if not varied or (len(computed) == 1 and not set(varied[0].axes) & set(named)):
        axes: Axes = tuple(y for x in picks for y in (x.axes if isinstance(x, Code) else (x,)))
        slots = [x.text if isinstance(x, Code) else ":" for x in picks]
    else:
        codes = [x if isinstance(x, Code) else _positions(x, scope, first=0) for x in picks]
        axes = scope.ordered(*(x.axes for x in codes))
        slots = [x.aligned(axes).text for x in codes]
    return replace(array.followed_by(f"[{', '.join(slots)}]"), axes=axes, rank=rank)


def _offset(index: Expr, size: Expr, scope: Scope) -> Code:
    """A subscript counted from 0, as integers."""
    if isinstance(index, n.Number):
        return Code(str(index.value - 1))
    if isinstance(index, Symbol) and not scope.lookup(index):
        return _positions(index, scope, first=0)
    source = index.base if isinstance(index, n.Indexed) else index
    match index:
        case n.Add((Symbol() as position, n.Neg(n.Number(lag)))):
            code = scope.code(position - (lag + 1))
        case _:
            code = scope.code(index - 1)
    if isinstance(source, Symbol) and source.domain is Domain.INDEX:
        return code
    if isinstance(index, n.Add):  # a neighbour, which a case leaves unused at the ends
        return Code(f"np.intp({code.text}) % {integer(size, scope)}", code.axes, 0, Binding.PRODUCT)
    return Code(f"np.intp({code.text})", code.axes)
