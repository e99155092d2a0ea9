"""Lowering sums, products and blocks, where a bare identity or zero takes the size that fits."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

from propto.expr import nodes as e
from propto.expr.build import exp, multiply_all, sqrt
from propto.expr.nodes import Domain, Expr, Shape, ShapeError, Symbol
from propto.notes.syntax import Node, NotationError
from propto.reading.context import Env
from propto.reading.terms import key_of

if TYPE_CHECKING:
    from propto.reading.lowering import Handler, Lowering


class Unsized(NotationError):
    def __str__(self) -> str:
        return "nothing shows the size of an identity or a vector of ones"


def default_size(lowering: Lowering) -> Expr:
    table = lowering.symbols
    sizes = [size for key in table.kinds for size in table.shape(key) if size != e.ONE]
    sizes += [Symbol(name, Domain.SIZE) for name in "npdk" if (name, 0) in table.size_keys]
    sizes = sorted(dict.fromkeys(sizes), key=lambda size: repr(size) != "n") or [
        Symbol("n", Domain.SIZE)
    ]
    return sizes[min(lowering.mode.identity, len(sizes) - 1)]


def member(lowering: Lowering, node: Node, indices: tuple[Expr, ...], env: Env) -> Expr:
    """A symbol as itself, as an entry of its vector or matrix, or as its members stacked."""
    table, scope = lowering.symbols, lowering.scope
    key, whole, members = key_of(node), (node.value, 0), (node.value, 1)

    def primary(other: tuple[str, int]) -> bool:
        return other in table.declared or other in scope.definitions

    kind = table.kinds.get(whole, "S")
    if not indices:
        if kind != "S" and primary(members) and not primary(whole):
            return lowering.lower(node.become("array", node.value), env)
        return table[key]
    if kind != "S" and (primary(whole) or not primary(key)):
        array = lowering.symbol(node.holding(), env)
        entry = table.kinds.get(key, "S") == "S"
        if entry and len(indices) == (1 if kind == "C" else 2):
            return e.Element(array, *indices)
        if (
            kind == "M"
            and len(indices) == 1
            and table.shape(key).matches(Shape(array.shape.cols, e.ONE))
        ):
            column = Symbol("\\iota", Domain.INDEX, levels=array.shape.cols)
            return e.Stack(column, e.Element(array, indices[0], column), array.shape.cols)
    base = env.get(key) or table[key]
    assert isinstance(base, Symbol)
    if not base.plates:  # the variable of an integral over one member
        return base
    if scope.reading.starts_chains and len(indices) == 1 and node[0].has("neg"):
        start = replace(base, name=f"{base.name}_0", plates=())
        return e.Where(e.Indicator(indices[0], "<", e.ONE), start, e.Indexed(base, indices))
    return e.Indexed(base, indices)


def _attempt(lowering: Lowering, node: Node, env: Env) -> Expr | None:
    try:
        return None if node.kind == "number" and node.value == "0" else lowering.lower(node, env)
    except Unsized:
        return None


def _add(lowering: Lowering, node: Node, env: Env, want: Shape | None) -> Expr:
    terms = [_attempt(lowering, term, env) for term in node.children]
    want = next((term.shape for term in terms if term), want)
    return e.Add(
        tuple(x or lowering.lower(y, env, want) for x, y in zip(terms, node.children, strict=True))
    )


def _multiply(lowering: Lowering, node: Node, env: Env, want: Shape | None) -> Expr:
    factors = [
        e.ZERO if x.value == "0" and x.kind == "number" else _attempt(lowering, x, env)
        for x in node.children
    ]
    for place in (k for k, factor in enumerate(factors) if factor is None):
        left = next((x for x in factors[:place][::-1] if x and not x.is_scalar), None)
        right = next((x for x in factors[place:] if x and not x.is_scalar), None)
        sizes = [
            x for x in (left and left.shape.cols, right and right.shape.rows) if x and x != e.ONE
        ]
        square = Shape(sizes[0], sizes[0]) if sizes else want
        factors[place] = lowering.lower(node[place], env, square)
    return product_of([factor for factor in factors if factor])


def product_of(factors: list[Expr]) -> Expr:
    """The product, with a run such as the aᵀb of X aᵀb taken first where nothing else conforms."""
    try:
        return multiply_all(factors)
    except ShapeError:
        rows = [k for k, x in enumerate(factors) if k and x.shape.rows == e.ONE and not x.is_scalar]
        for start in reversed(rows):
            for end in range(start + 1, len(factors)):
                if factors[end].shape.cols == e.ONE and not factors[end].is_scalar:
                    inner = multiply_all(factors[start : end + 1])
                    return product_of([*factors[:start], inner, *factors[end + 1 :]])
        raise


def _identity(lowering: Lowering, node: Node, env: Env, want: Shape | None) -> Expr:
    if node[0]:
        return e.Identity(lowering.symbols.size(node[0]))
    if want is None:
        raise Unsized
    return e.Identity(want.rows)


def _filled(lowering: Lowering, node: Node, env: Env, want: Shape | None) -> Expr:
    if node.kind == "repeated":
        if want is None:
            raise Unsized
        return e.Filled(lowering.lower(node[0], env), want.rows)
    entry = e.Number(Fraction(node.value))
    if node[0]:
        return e.Filled(entry, *(lowering.symbols.size(x) for x in node.children if x))
    if want is None:
        raise Unsized
    return e.Filled(entry, want.rows, e.ONE if node.value == "1" else want.cols)


def _blocks(lowering: Lowering, node: Node, env: Env, want: Shape | None) -> Expr:
    width = int(node.value)
    blocks = [_attempt(lowering, x, env) for x in node.children]
    for place in (k for k, block in enumerate(blocks) if block is None):
        start = place - place % width
        rows = next((x.shape.rows for x in blocks[start : start + width] if x), None)
        cols = next((x.shape.cols for x in blocks[place % width :: width] if x), None)
        blocks[place] = lowering.lower(node[place], env, Shape(rows or e.ONE, cols or e.ONE))
    return e.Blocks(tuple(block for block in blocks if block), width)


def _norm(lowering: Lowering, node: Node, env: Env, _: Shape | None) -> Expr:
    value = lowering.lower(node[0], env)
    middle = [lowering.lower(node[1], env)] if node[1] else []
    square = multiply_all([value.T, *middle, value])
    return sqrt(square if square.is_scalar else e.Trace(square))


def _inner(lowering: Lowering, node: Node, env: Env, _: Shape | None) -> Expr:
    left, right, *weight = (lowering.lower(x, env) for x in node.children if x)
    return multiply_all([left.T, *weight, right])


def _diagonal(*entries: Expr) -> Expr:
    if len(entries) == 1:
        if entries[0].shape.square:
            raise NotationError("the diagonal of a matrix is not understood")
        return e.Diag(entries[0])
    return e.Blocks(
        tuple(
            row if i == j else e.Filled(e.ZERO, row.shape.rows, col.shape.cols)
            for i, row in enumerate(entries)
            for j, col in enumerate(entries)
        ),
        len(entries),
    )


FUNCTIONS: dict[str, Callable[..., Expr]] = {
    "trace": e.Trace,
    "det": e.Det,
    "vec": e.Vec,
    "diag": _diagonal,
    "etr": lambda matrix: exp(e.Trace(matrix)),
}
HANDLERS: dict[str, Handler] = {
    "add": _add,
    "mul": _multiply,
    "identity": _identity,
    "filled": _filled,
    "repeated": _filled,
    "matrix": _blocks,
    "norm": _norm,
    "inner": _inner,
    "kron": lambda lowering, node, env, _: e.Kronecker(
        *(lowering.lower(x, env) for x in node.children)
    ),
    "element": lambda lowering, node, env, _: e.Element(
        *(lowering.lower(x, env) for x in node.children)
    ),
}
