"""Shaped expression nodes.

Constructors validate shapes and never simplify, so that a step such as ΦΦ⁻¹ survives to be printed
and judged. A vector is a p × 1 matrix, anything 1 × 1 is a scalar, and indices count from 1.
"""

import zlib
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from propto.expr.interning import Interned

type Operand = Expr | int | Fraction


class ShapeError(ValueError):
    """The operands of a node do not conform."""


class Domain(Enum):
    """The values that a symbol takes. Scalar domains apply to each entry of a matrix."""

    REAL = "real"
    POSITIVE = "positive"
    UNIT = "between 0 and 1"
    CORRELATION = "between -1 and 1"
    COUNT = "a non-negative integer"
    BINARY = "0 or 1"
    INDEX = "an index"
    """An integer from 1 to `Symbol.levels`: a plate's index, a group label, a mixture indicator."""
    SIZE = "a size"
    """A positive integer that may be a dimension or the length of a plate."""
    SYMMETRIC = "symmetric"
    POSITIVE_DEFINITE = "positive definite"
    SIMPLEX = "on the simplex"

    @property
    def discrete(self) -> bool:
        return self in (Domain.COUNT, Domain.BINARY, Domain.INDEX, Domain.SIZE)


class Shape(NamedTuple):
    """Rows and columns, each a number, a size symbol, or a sum or product of those."""

    rows: Expr
    cols: Expr

    @property
    def transposed(self) -> Shape:
        return Shape(self.cols, self.rows)

    @property
    def square(self) -> bool:
        return same_size(self.rows, self.cols)

    def matches(self, other: Shape) -> bool:
        return self is other or (
            same_size(self.rows, other.rows) and same_size(self.cols, other.cols)
        )

    def __str__(self) -> str:
        return f"{_size_text(self.rows)} × {_size_text(self.cols)}"


_NO_SYMBOLS: frozenset[Symbol] = frozenset()
_NO_KINDS: frozenset[type] = frozenset()


class Expr(metaclass=Interned):
    """The base of all nodes: structural equality, a shape, and operators that build nodes.

    `*` is both the scalar and the matrix product.
    """

    __match_args__: tuple[str, ...] = ()
    fields: tuple[Any, ...]
    """The constructor's arguments."""
    children: tuple[Expr, ...]
    """The sub-expressions, in the order of the fields. A symbol has none."""
    shape: Shape
    is_scalar: bool
    free_symbols: frozenset[Symbol]
    """The unbound symbols, those inside definitions included, but not the sizes in shapes."""
    kinds: frozenset[type]
    """The classes of all the nodes in it."""
    node_count: int
    """As if nothing were shared: the cost of printing it with its definitions filled in."""

    def __post_init__(self) -> None:
        state = self.__dict__
        state["fields"] = tuple(state.values())
        children = state["children"] = self._find_children()
        shape = self._find_shape()
        scalar = state["is_scalar"] = shape is SCALAR or shape == SCALAR
        state["shape"] = SCALAR if scalar else shape
        kinds, symbols, count = _NO_KINDS, _NO_SYMBOLS, 1
        for child in children:  # a set that would gain nothing is shared, not copied
            if not child.kinds <= kinds:
                kinds = kinds | child.kinds if kinds else child.kinds
            if not child.free_symbols <= symbols:
                symbols = symbols | child.free_symbols if symbols else child.free_symbols
            count += child.node_count
        state["kinds"] = kinds if type(self) in kinds else kinds | {type(self)}
        state["node_count"] = count
        state["free_symbols"] = self._find_free(symbols)

    def _find_children(self) -> tuple[Expr, ...]:
        found: tuple[Expr, ...] = ()
        for field in self.fields:
            if type(field) is tuple:
                found += field
            elif isinstance(field, Expr):
                found += (field,)
        return found

    def _find_shape(self) -> Shape:
        return SCALAR

    def _find_free(self, in_children: frozenset[Symbol]) -> frozenset[Symbol]:
        return in_children

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.fields

    def __add__(self, other: Operand) -> Expr:
        return Add((*(self.terms if isinstance(self, Add) else (self,)), as_expr(other)))

    def __radd__(self, other: Operand) -> Expr:
        return as_expr(other) + self

    def __neg__(self) -> Expr:
        return Neg(self)

    def __sub__(self, other: Operand) -> Expr:
        return self + Neg(as_expr(other))

    def __rsub__(self, other: Operand) -> Expr:
        return as_expr(other) - self

    def __mul__(self, other: Operand) -> Expr:
        return Mul((*(self.factors if isinstance(self, Mul) else (self,)), as_expr(other)))

    def __rmul__(self, other: Operand) -> Expr:
        return as_expr(other) * self

    def __truediv__(self, other: Operand) -> Expr:
        return Div(self, as_expr(other))

    def __rtruediv__(self, other: Operand) -> Expr:
        return Div(as_expr(other), self)

    def __pow__(self, other: Operand) -> Expr:
        return Pow(self, as_expr(other))

    def __rpow__(self, other: Operand) -> Expr:
        return Pow(as_expr(other), self)

    @property
    def T(self) -> Expr:
        return Transpose(self)


def as_expr(value: Operand) -> Expr:
    return value if isinstance(value, Expr) else _signed_number(value)


@lru_cache(maxsize=256)
def _signed_number(value: int | Fraction) -> Expr:
    number = Number(abs(Fraction(value)))
    return Neg(number) if value < 0 else number


# Atoms


@dataclass(frozen=True, eq=False)
class Number(Expr):
    value: Fraction

    def __post_init__(self) -> None:
        self.__dict__["fields"] = (self.value,)


ZERO = Number(Fraction(0))
ONE = Number(Fraction(1))
SCALAR = Shape(ONE, ONE)
# All numbers share these. They are set here because a shape is itself made of numbers.
Number.shape, Number.is_scalar, Number.children = SCALAR, True, ()
Number.free_symbols, Number.kinds, Number.node_count = _NO_SYMBOLS, frozenset((Number,)), 1


@dataclass(frozen=True, eq=False)
class Constant(Expr):
    """`pi` or `infinity`."""

    name: str


PI = Constant("pi")
INFINITY = Constant("infinity")


@dataclass(frozen=True, eq=False)
class Symbol(Expr):
    r"""A variable, constant, size or index, named by its LaTeX: `\beta`, `b_0`, `\sigma^2`.

    A symbol with plates is an array of values of shape `event`, and appears only in `Indexed`.
    """

    name: str
    domain: Domain = Domain.REAL
    event: Shape = SCALAR
    plates: tuple[Expr, ...] = ()
    levels: Expr | None = None

    def _find_shape(self) -> Shape:
        return self.event

    def _find_children(self) -> tuple[Expr, ...]:
        return ()

    def _find_free(self, in_children: frozenset[Symbol]) -> frozenset[Symbol]:
        return frozenset((self,))

    def __getitem__(self, indices: Operand | tuple[Operand, ...]) -> Expr:
        listed = indices if isinstance(indices, tuple) else (indices,)
        return Indexed(self, tuple(map(as_expr, listed)))

    __iter__ = None  # __getitem__ alone would make a symbol iterable

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True, eq=False)
class Indexed(Expr):
    """One member of a symbol with plates: y_{ij}, or μ_{z_i}."""

    base: Symbol
    indices: tuple[Expr, ...]

    def _find_shape(self) -> Shape:
        if len(self.indices) != len(self.base.plates):
            raise ShapeError(
                f"{self.base.name} takes {len(self.base.plates)} indices, not {len(self.indices)}"
            )
        _require_scalars("an index", *self.indices)
        return self.base.shape


@dataclass(frozen=True, eq=False)
class Named(Expr):
    """An intermediate such as Φ_n or n_k: it prints as its name and has its body's value."""

    name: str
    body: Expr
    subscripts: tuple[Expr, ...] = ()

    def _find_shape(self) -> Shape:
        return self.body.shape


@dataclass(frozen=True, eq=False)
class Opaque(Expr):
    """A function about which nothing is known but that equal arguments give equal values."""

    name: str
    arguments: tuple[Expr, ...] = ()
    rows: Expr = ONE
    cols: Expr = ONE

    def _find_shape(self) -> Shape:
        return Shape(self.rows, self.cols)


# Arithmetic


@dataclass(frozen=True, eq=False)
class Add(Expr):
    terms: tuple[Expr, ...]

    def _find_shape(self) -> Shape:
        first = self.terms[0].shape
        for term in self.terms[1:]:
            if term.shape is not first and not first.matches(term.shape):
                raise ShapeError(f"cannot add {first} and {term.shape}")
        return first


@dataclass(frozen=True, eq=False)
class Neg(Expr):
    operand: Expr

    def _find_shape(self) -> Shape:
        return self.operand.shape


@dataclass(frozen=True, eq=False)
class Mul(Expr):
    """An ordered product, taken from the left. A run that comes to 1 × 1 acts as a scalar."""

    factors: tuple[Expr, ...]

    def _find_shape(self) -> Shape:
        shape = SCALAR
        for factor in self.factors:
            if factor.is_scalar:
                continue
            if shape == SCALAR:
                shape = factor.shape
            elif same_size(shape.cols, factor.shape.rows):
                shape = Shape(shape.rows, factor.shape.cols)
            else:
                raise ShapeError(f"cannot multiply {shape} by {factor.shape}")
        return shape


@dataclass(frozen=True, eq=False)
class Div(Expr):
    numerator: Expr
    denominator: Expr

    def _find_shape(self) -> Shape:
        _require_scalars("a denominator", self.denominator)
        return self.numerator.shape


@dataclass(frozen=True, eq=False)
class Pow(Expr):
    """A power of a scalar or a square matrix; a fractional matrix power is the symmetric one."""

    base: Expr
    exponent: Expr

    def _find_shape(self) -> Shape:
        _require_scalars("an exponent", self.exponent)
        return _require_square("raise to a power", self.base)


FUNCTIONS = {
    **dict.fromkeys(
        (
            *("exp", "log", "sqrt", "abs", "sign", "floor", "ceil", "logit", "logistic"),
            *("sin", "cos", "tan", "arctan", "sinh", "cosh", "tanh"),
            *("gamma", "factorial", "digamma", "trigamma"),
            *("erf", "erfinv", "normal_cdf", "normal_quantile"),
        ),
        1,
    ),
    **dict.fromkeys(("binomial", "beta", "multigamma", "lower_gamma", "max", "min"), 2),
    "incomplete_beta": 3,
}
"""Scalar functions and their arities.

Arguments are ordered as in Γ_d(a) = multigamma(a, d), γ(s, x) and B(x; a, b); the last two are not
regularised.
"""


@dataclass(frozen=True, eq=False)
class Call(Expr):
    function: str
    arguments: tuple[Expr, ...]

    def _find_shape(self) -> Shape:
        if FUNCTIONS[self.function] != len(self.arguments):
            raise ShapeError(f"{self.function} takes {FUNCTIONS[self.function]} arguments")
        _require_scalars(f"the argument of {self.function}", *self.arguments)
        return SCALAR


@dataclass(frozen=True, eq=False)
class Indicator(Expr):
    """1 where `left relation right` is true, else 0. The relation is =, !=, < or <=."""

    left: Expr
    relation: str
    right: Expr

    def _find_shape(self) -> Shape:
        _require_scalars("a comparison", self.left, self.right)
        return SCALAR


@dataclass(frozen=True, eq=False)
class Where(Expr):
    """`then` where the condition is not zero, else `otherwise`."""

    condition: Expr
    then: Expr
    otherwise: Expr

    def _find_shape(self) -> Shape:
        if not self.then.shape.matches(self.otherwise.shape):
            raise ShapeError(f"the cases are {self.then.shape} and {self.otherwise.shape}")
        return self.then.shape


# Matrices


@dataclass(frozen=True, eq=False)
class Transpose(Expr):
    operand: Expr

    def _find_shape(self) -> Shape:
        return self.operand.shape.transposed


@dataclass(frozen=True, eq=False)
class Inverse(Expr):
    operand: Expr

    def _find_shape(self) -> Shape:
        return _require_square("invert", self.operand)


@dataclass(frozen=True, eq=False)
class Det(Expr):
    operand: Expr

    def _find_shape(self) -> Shape:
        _require_square("take the determinant of", self.operand)
        return SCALAR


@dataclass(frozen=True, eq=False)
class Trace(Expr):
    operand: Expr

    def _find_shape(self) -> Shape:
        _require_square("take the trace of", self.operand)
        return SCALAR


@dataclass(frozen=True, eq=False)
class Identity(Expr):
    size: Expr

    def _find_shape(self) -> Shape:
        return Shape(self.size, self.size)


@dataclass(frozen=True, eq=False)
class Filled(Expr):
    """A matrix whose entries are all one scalar: 0_p, 1_n."""

    entry: Expr
    rows: Expr
    cols: Expr = ONE

    def _find_shape(self) -> Shape:
        _require_scalars("an entry", self.entry)
        return Shape(self.rows, self.cols)


@dataclass(frozen=True, eq=False)
class Element(Expr):
    """One entry of a vector or matrix."""

    matrix: Expr
    row: Expr
    col: Expr = ONE

    def _find_shape(self) -> Shape:
        _require_scalars("an index", self.row, self.col)
        return SCALAR


@dataclass(frozen=True, eq=False)
class Diag(Expr):
    """The diagonal matrix made from a vector."""

    vector: Expr

    def _find_shape(self) -> Shape:
        if self.vector.shape.cols != ONE:
            raise ShapeError(f"diag takes a vector, not {self.vector.shape}")
        return Shape(self.vector.shape.rows, self.vector.shape.rows)


@dataclass(frozen=True, eq=False)
class Vec(Expr):
    """The columns of a matrix, one under another."""

    operand: Expr

    def _find_shape(self) -> Shape:
        return Shape(_size_product(*self.operand.shape), ONE)


@dataclass(frozen=True, eq=False)
class Kronecker(Expr):
    left: Expr
    right: Expr

    def _find_shape(self) -> Shape:
        return Shape(*map(_size_product, self.left.shape, self.right.shape, strict=True))


@dataclass(frozen=True, eq=False)
class Blocks(Expr):
    """A matrix of blocks, listed row by row, `width` to a row."""

    blocks: tuple[Expr, ...]
    width: int

    @property
    def rows(self) -> list[tuple[Expr, ...]]:
        return [self.blocks[k : k + self.width] for k in range(0, len(self.blocks), self.width)]

    def _find_shape(self) -> Shape:
        rows = self.rows
        if len(self.blocks) % self.width:
            raise ShapeError("the rows of a block matrix differ in length")
        for row in rows:
            for block, top in zip(row, rows[0], strict=True):
                wanted = Shape(row[0].shape.rows, top.shape.cols)
                if not block.shape.matches(wanted):
                    raise ShapeError(f"a block is {block.shape} where {wanted} belongs")
        return Shape(
            _size_sum([row[0].shape.rows for row in rows]),
            _size_sum([block.shape.cols for block in rows[0]]),
        )


# Nodes that bind a variable


@dataclass(frozen=True, eq=False)
class Binder(Expr):
    """A node in whose body `variable` is bound."""

    variable: Symbol
    body: Expr

    def scoped_children(self) -> tuple[tuple[Expr, ...], tuple[Expr, ...]]:
        """The children that see the bound variable, and those that do not."""
        return (self.body,), self.children[2:]

    def _find_free(self, in_children: frozenset[Symbol]) -> frozenset[Symbol]:
        outside = (x.free_symbols for x in self.scoped_children()[1])
        return (in_children - {self.variable}).union(*outside)

    def _find_shape(self) -> Shape:
        return self.body.shape


@dataclass(frozen=True, eq=False)
class Sum(Binder):
    """Both limits are included; the upper one may be infinite."""

    lower: Expr
    upper: Expr

    def _find_shape(self) -> Shape:
        _require_scalars("an index or limit", self.variable, self.lower, self.upper)
        return self.body.shape


@dataclass(frozen=True, eq=False)
class Product(Binder):
    lower: Expr
    upper: Expr

    def _find_shape(self) -> Shape:
        _require_scalars("a factor or limit of a product", *self.children)
        return SCALAR


@dataclass(frozen=True, eq=False)
class Maximum(Binder):
    """The largest value of the body as the index runs between the limits."""

    lower: Expr
    upper: Expr

    def _find_shape(self) -> Shape:
        _require_scalars("a term or limit of a maximum", *self.children)
        return SCALAR


@dataclass(frozen=True, eq=False)
class Stack(Binder):
    """The matrix whose i-th row is the transposed body: y from y_i, or X from x_i."""

    size: Expr

    def _find_shape(self) -> Shape:
        if self.body.shape.cols != ONE:
            raise ShapeError(f"cannot stack {self.body.shape} matrices")
        return Shape(self.size, self.body.shape.rows)


@dataclass(frozen=True, eq=False)
class Integral(Binder):
    """Without limits, over the variable's whole domain, all its plates, by sum if discrete."""

    lower: Expr | None = None
    upper: Expr | None = None

    def _find_shape(self) -> Shape:
        _require_scalars("a limit", *self.children[2:])
        return self.body.shape


@dataclass(frozen=True, eq=False)
class Expectation(Binder):
    """The mean of the body when the variable's density is proportional to `weight`."""

    weight: Expr
    lower: Expr | None = None
    upper: Expr | None = None

    def scoped_children(self) -> tuple[tuple[Expr, ...], tuple[Expr, ...]]:
        return (self.body, self.weight), self.children[3:]


@dataclass(frozen=True, eq=False)
class Let(Binder):
    """The body with the variable set to `value`; for a symbol with plates, to another such."""

    value: Expr

    def _find_shape(self) -> Shape:
        if not self.variable.shape.matches(self.value.shape):
            raise ShapeError(f"{self.variable} is {self.variable.shape}, not {self.value.shape}")
        return self.body.shape


@dataclass(frozen=True, eq=False)
class Derivative(Expr):
    """A first derivative.

    That of a scalar has the variable's shape. That of a vector by a vector is the Jacobian, so a
    Hessian is a derivative of a derivative.
    """

    body: Expr
    variable: Symbol

    def _find_shape(self) -> Shape:
        if self.variable.is_scalar:
            return self.body.shape
        if self.body.is_scalar:
            return self.variable.shape
        if self.body.shape.cols == ONE and self.variable.shape.cols == ONE:
            return Shape(self.body.shape.rows, self.variable.shape.rows)
        raise ShapeError(f"cannot differentiate {self.body.shape} by {self.variable.shape}")


# Sizes


def same_size(one: Expr, other: Expr) -> bool:
    """Whether two sizes are the same polynomial, such as p + 1 and 1 + p."""
    return one is other or one == other or _generic_value(one) == _generic_value(other)


@lru_cache(maxsize=256)
def _generic_value(size: Expr) -> Fraction | int:
    match size:
        case Number(value):
            return value
        case Named(_, body):
            return _generic_value(body)
        case Add(terms):
            return sum(map(_generic_value, terms))
        case Neg(operand):
            return -_generic_value(operand)
        case Mul((first, *rest)):
            return _generic_value(first) * (_generic_value(Mul(tuple(rest))) if rest else 1)
    return 1000 + zlib.crc32(repr(size).encode())


def _size_text(size: Expr) -> str:
    match size:
        case Number(value):
            return str(value)
        case Symbol(name) | Named(name):
            return name
        case Add(terms):
            return "(" + " + ".join(map(_size_text, terms)).replace("+ -", "- ") + ")"
        case Neg(operand):
            return "-" + _size_text(operand)
        case Mul(factors):
            return " ".join(map(_size_text, factors))
    return "?"


def _size_sum(sizes: list[Expr]) -> Expr:
    if all(isinstance(size, Number) for size in sizes):
        return Number(Fraction(sum(map(_generic_value, sizes))))
    return sizes[0] if len(sizes) == 1 else Add(tuple(sizes))


def _size_product(one: Expr, other: Expr) -> Expr:
    if isinstance(one, Number) and isinstance(other, Number):
        return Number(one.value * other.value)
    return other if one == ONE else one if other == ONE else Mul((one, other))


def _require_scalars(role: str, *nodes: Expr) -> None:
    for node in nodes:
        if not node.is_scalar:
            raise ShapeError(f"{role} must be a scalar, not {node.shape}")


def _require_square(action: str, node: Expr) -> Shape:
    if not node.shape.square:
        raise ShapeError(f"cannot {action} a {node.shape} matrix")
    return node.shape
