"""Lowered expressions as NumPy source."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING

from propto.emit.python import plates
from propto.emit.python.arrays import (
    Binding,
    Code,
    as_matrix,
    from_matrix,
    infix,
    matmul,
    rank_of,
)
from propto.emit.python.terms import EmitError, Routine, SplitSums, SumByLabel
from propto.expr import nodes as n
from propto.expr.build import add_all, multiply_all
from propto.expr.nodes import ONE, Expr, Symbol

if TYPE_CHECKING:
    from propto.emit.python.scope import Scope

_FUNCTIONS = {
    **{name: f"np.{name}" for name in ("exp", "log", "sqrt", "abs", "sign", "floor", "ceil")},
    **{name: f"np.{name}" for name in ("sin", "cos", "tan", "arctan", "sinh", "cosh", "tanh")},
    **{name: f"special.{name}" for name in ("logit", "gamma", "digamma", "erf", "erfinv", "beta")},
    "logistic": "special.expit",
    "normal_cdf": "special.ndtr",
    "normal_quantile": "special.ndtri",
    "binomial": "special.binom",
    "max": "np.maximum",
    "min": "np.minimum",
}
_TEMPLATES = {
    "factorial": "special.gamma({0} + 1)",
    "trigamma": "special.polygamma(1, {0})",
    "multigamma": "np.exp(special.multigammaln({0}, {1}))",
    "lower_gamma": "(special.gammainc({0}, {1}) * special.gamma({0}))",
    "incomplete_beta": "(special.betainc({1}, {2}, {0}) * special.beta({1}, {2}))",
}


def print_node(node: Expr, scope: Scope) -> Code:
    match node:
        case n.Number(value):
            return Code(
                str(value) if value.denominator == 1 and value < 2**31 else repr(float(value))
            )
        case n.Constant(name):
            return Code("np.pi" if name == "pi" else "np.inf")
        case n.Named(_, body):
            return scope.code(body)
        case n.Neg(operand):
            code = scope.code(operand)
            binding = Binding.PRODUCT if code.binding is Binding.PRODUCT else Binding.SIGN
            return replace(code, text="-" + code.within(Binding.PRODUCT), binding=binding)
        case n.Add(terms):
            return _add(terms, scope)
        case n.Mul(factors):
            return _multiply(factors, scope)
        case n.Div(left, right):
            return _binary(scope.code(left), "/", scope.code(right), Binding.PRODUCT, scope)
        case n.Pow(left, right):
            return _binary(scope.code(left), "**", scope.code(right), Binding.POWER, scope)
        case n.Indicator():
            return _binary(Code("1.0"), "*", condition(node, scope), Binding.PRODUCT, scope)
        case n.Where(test, then, otherwise):
            codes = [condition(test, scope), scope.code(then), scope.code(otherwise)]
            return _elementwise("np.where({0}, {1}, {2})", codes, scope)
        case n.Call(function, arguments):
            slots = ", ".join(f"{{{k}}}" for k in range(len(arguments)))
            template = _TEMPLATES.get(function) or f"{_FUNCTIONS[function]}({slots})"
            return _elementwise(template, [scope.code(x) for x in arguments], scope)
        case Routine():
            return _routine(node, scope)
        case Symbol() | n.Indexed() | n.Element() | n.Stack() | SumByLabel() | SplitSums():
            return plates.print_node(node, scope)
        case n.Sum() | n.Product() | n.Maximum():
            return plates.print_node(node, scope)
    return _matrix(node, scope)


def condition(node: Expr, scope: Scope) -> Code:
    """Code that is true where the node is not zero."""
    if not isinstance(node, n.Indicator):
        return scope.code(node)
    relation = "==" if node.relation == "=" else node.relation
    left, right = scope.code(node.left), scope.code(node.right)
    if not node.left.free_symbols:
        left, right, relation = right, left, relation.replace("<", ">")
    return _binary(left, relation, right, Binding.COMPARISON, scope)


def _binary(left: Code, operator: str, right: Code, binding: Binding, scope: Scope) -> Code:
    axes, rank = scope.ordered(left.axes, right.axes), max(left.rank, right.rank)
    return infix(left.aligned(axes, rank), operator, right.aligned(axes, rank), binding)


def _elementwise(template: str, codes: list[Code], scope: Scope) -> Code:
    axes, rank = scope.ordered(*(x.axes for x in codes)), max(x.rank for x in codes)
    return Code(template.format(*(x.aligned(axes, rank).text for x in codes)), axes, rank)


def _gathered(parts: tuple[Expr, ...], combine: Callable[..., Expr], scope: Scope) -> list[Expr]:
    """The parts, with those that the parent scope can compute combined into one."""
    fixed = [x for x in parts if scope.is_fixed(x)]
    if not 1 < len(fixed) < len(parts):
        return list(parts)
    return [combine(fixed), *(x for x in parts if not scope.is_fixed(x))]


def _add(terms: tuple[Expr, ...], scope: Scope) -> Code:
    first, *rest = _gathered(terms, add_all, scope)
    total = scope.code(first)
    for term in rest:
        sign, operand = ("-", term.operand) if isinstance(term, n.Neg) else ("+", term)
        total = _binary(total, sign, scope.code(operand), Binding.SUM, scope)
    return total


def _multiply(factors: tuple[Expr, ...], scope: Scope) -> Code:
    matrices = [x for x in factors if not x.is_scalar]
    if len(matrices) == len(factors) == 2:
        return _matrix_product(factors[0], factors[1], scope)
    scalars = [x for x in factors if x.is_scalar]
    parts = (*scalars, *([multiply_all(matrices)] if matrices else []))
    codes = [scope.code(x) for x in _gathered(parts, multiply_all, scope)]
    return reduce(lambda a, b: _binary(a, "*", b, Binding.PRODUCT, scope), codes)


def _matrix_product(left: Expr, right: Expr, scope: Scope) -> Code:
    if isinstance(left, n.Diag):
        return _binary(scope.code(left.vector), "*", scope.code(right), Binding.PRODUCT, scope)
    first = (
        scope.code(left.operand).transposed if isinstance(left, n.Transpose) else scope.code(left)
    )
    second = scope.code(right)
    if left.shape.cols == ONE:
        column, row = as_matrix(first, left), as_matrix(second, right)
        return _binary(column, "*", row, Binding.PRODUCT, scope)
    axes = scope.ordered(first.axes, second.axes)
    if first.rank == second.rank == 1 and second.axes and axes[0] == second.axes[0]:
        first, second = second, first
    return matmul(first, second, axes)


def _routine(node: Routine, scope: Scope) -> Code:
    codes = [scope.code(x) for x in node.arguments]
    axes, rank = scope.ordered(*(x.axes for x in codes)), rank_of(node)
    if node.name == "as_row":
        return Code(f"np.expand_dims({codes[0].text}, {-rank})", codes[0].axes, rank)
    padded = any(x.rank for x in codes)
    texts = [x.aligned(axes, padded=padded).text for x in codes]
    if node.name == "join":
        if not axes:
            return Code(f"np.concatenate([{', '.join(texts)}])", axes, rank)
        texts.append(f"axis={-rank}")
    return Code(f"{node.name}({', '.join(texts)})", axes, rank)


def _matrix(node: Expr, scope: Scope) -> Code:
    match node:
        case n.Transpose(operand):
            return scope.code(operand).transposed
        case n.Identity(size):
            return Code("1") if node.is_scalar else Code(f"np.eye({scope.code(size).text})", (), 2)
        case n.Filled(entry) if node.is_scalar:
            return scope.code(entry)
        case n.Filled(entry, rows, cols):
            lengths = [scope.code(size).text for size in (rows, cols) if size != ONE]
            shape = lengths[0] if len(lengths) == 1 else f"({', '.join(lengths)})"
            ones = Code(f"np.{'zeros' if entry == n.ZERO else 'ones'}({shape})", (), len(lengths))
            if entry in (n.ZERO, ONE):
                return ones
            return _binary(scope.code(entry), "*", ones, Binding.PRODUCT, scope)
        case n.Trace(operand):
            code = scope.code(operand)
            return Code(f"np.linalg.trace({code.text})", code.axes)
        case n.Diag(vector):
            identity = scope.code(n.Identity(vector.shape.rows))
            return _binary(scope.code(vector), "*", identity, Binding.PRODUCT, scope)
        case n.Vec(operand):
            return from_matrix(_on_matrices("stack_columns({})", (operand,), scope), node)
        case n.Kronecker(left, right):
            return from_matrix(_on_matrices("kronecker({})", (left, right), scope), node)
        case n.Blocks(blocks) if rank_of(node) == 1 and all(x.is_scalar for x in blocks):
            slots = ", ".join(f"{{{k}}}" for k in range(len(blocks)))
            codes = [scope.code(x) for x in blocks]
            return replace(_elementwise(f"vector_of({slots})", codes, scope), rank=1)
        case n.Blocks(blocks, width):
            return from_matrix(_on_matrices(f"block_matrix({{}}, {width=})", blocks, scope), node)
    raise EmitError(f"this {type(node).__name__.lower()} has no closed form in NumPy")


def _on_matrices(template: str, nodes: tuple[Expr, ...], scope: Scope) -> Code:
    codes = [as_matrix(scope.code(x), x) for x in nodes]
    axes = scope.ordered(*(x.axes for x in codes))
    return Code(template.format(", ".join(x.aligned(axes).text for x in codes)), axes, 2)
