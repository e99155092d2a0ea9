"""What each of our nodes is in SymPy, and the few kinds of node that SymPy lacks."""

from collections.abc import Callable
from typing import Any

import sympy
from sympy.matrices.expressions.matexpr import MatrixElement

from propto.expr import nodes as n
from propto.expr.nodes import ONE, ZERO, Expr

type Sympy = Any

FUNCTIONS = {
    **{name: getattr(sympy, name) for name in ("exp", "log", "sign", "floor", "sin", "cos", "tan")},
    **{name: getattr(sympy, name) for name in ("sinh", "cosh", "tanh", "erf", "erfinv", "gamma")},
    **{name: getattr(sympy, name) for name in ("factorial", "binomial", "beta", "multigamma")},
    **{"abs": sympy.Abs, "ceil": sympy.ceiling, "arctan": sympy.atan, "max": sympy.Max},
    **{"min": sympy.Min, "lower_gamma": sympy.lowergamma},
}
COMPOSED: dict[str, Callable[..., Sympy]] = {
    "sqrt": sympy.sqrt,
    "digamma": lambda x: sympy.polygamma(0, x),
    "trigamma": lambda x: sympy.polygamma(1, x),
    "logit": lambda x: sympy.log(x / (1 - x)),
    "logistic": lambda x: 1 / (1 + sympy.exp(-x)),
    "normal_cdf": lambda x: (1 + sympy.erf(x / sympy.sqrt(2))) / 2,
    "normal_quantile": lambda x: sympy.sqrt(2) * sympy.erfinv(2 * x - 1),
    "incomplete_beta": lambda x, a, b: sympy.betainc(a, b, 0, x),
}
COMPARISONS = {"=": sympy.Eq, "!=": sympy.Ne, "<": sympy.Lt, "<=": sympy.Le}


class PositiveDefinite(sympy.MatrixSymbol):  # type: ignore[misc]
    """A symmetric positive definite matrix. SymPy's assumptions do not travel with a symbol."""


class Members(sympy.MatrixExpr):  # type: ignore[misc]
    """An array of vectors or matrices, such as x_i, which `IndexedBase` cannot hold."""

    def __new__(cls, like: Sympy, *indices: Sympy) -> Members:
        return sympy.Basic.__new__(cls, like, *indices)  # type: ignore[no-any-return]

    def __getitem__(self, indices: Sympy) -> Sympy:
        if len(self.args) > 1:
            return super().__getitem__(indices)
        return Members(self.args[0], *(indices if isinstance(indices, tuple) else (indices,)))

    @property
    def shape(self) -> Sympy:
        return self.args[0].shape

    def _entry(self, row: Sympy, col: Sympy, **_: Any) -> Sympy:
        return MatrixElement(self, row, col)

    def _sympystr(self, printer: Any) -> str:
        return f"{self.args[0]}{list(self.args[1:])}"


class Maximum(sympy.Function):  # type: ignore[misc]
    """Maximum(body, index, lower, upper): the largest value as the index runs between limits."""


class MatrixSum(sympy.MatrixExpr):  # type: ignore[misc]
    """MatrixSum(body, index, lower, upper). SymPy's `Sum` of matrices cannot be added to one."""

    @property
    def shape(self) -> Sympy:
        return self.args[0].shape

    def _entry(self, row: Sympy, col: Sympy, **_: Any) -> Sympy:
        return sympy.Sum(self.args[0][row, col], self.args[1:])


def _summed(index: Sympy, body: Sympy, *limits: Sympy) -> Sympy:
    return MatrixSum(body, index, *limits) if body.is_Matrix else sympy.Sum(body, (index, *limits))


def _stacked(index: Sympy, body: Sympy, size: Sympy) -> Sympy:
    row, col = sympy.Dummy("row", integer=True), sympy.Dummy("col", integer=True)
    entry = (body[col, 0] if body.is_Matrix else body).xreplace({index: row + 1})
    return sympy.FunctionMatrix(
        size, body.rows if body.is_Matrix else 1, sympy.Lambda((row, col), entry)
    )


def _call(name: str) -> Callable[..., Expr]:
    return lambda *arguments: n.Call(name, arguments)


def _compare(relation: str) -> Callable[..., Expr]:
    return lambda left, right: n.Indicator(left, relation, right)


OURS: dict[type, Callable[..., Expr]] = {
    **{function: _call(name) for name, function in FUNCTIONS.items()},
    **{kind: _compare(relation) for relation, kind in COMPARISONS.items()},
    sympy.KroneckerDelta: _compare("="),
    sympy.Transpose: n.Transpose,
    sympy.Inverse: lambda matrix, _: n.Inverse(matrix),
    sympy.MatPow: n.Pow,
    sympy.Determinant: n.Det,
    sympy.Trace: lambda matrix: matrix if matrix.is_scalar else n.Trace(matrix),
    sympy.Identity: n.Identity,
    sympy.ZeroMatrix: lambda rows, cols: n.Filled(ZERO, rows, cols),
    sympy.OneMatrix: lambda rows, cols: n.Filled(ONE, rows, cols),
    sympy.DiagMatrix: n.Diag,
    sympy.KroneckerProduct: n.Kronecker,
}

THEIRS: dict[type, Callable[..., Sympy]] = {
    n.Add: lambda first, *rest: sum(rest, first),
    n.Neg: lambda x: -x,
    n.Div: lambda above, below: above / below,
    n.Pow: lambda base, exponent: base**exponent,
    n.Where: lambda test, then, otherwise: sympy.Piecewise(
        (then, sympy.Ne(test, 0)), (otherwise, True)
    ),
    n.Transpose: sympy.Transpose,
    n.Inverse: lambda x: sympy.Inverse(x) if x.is_Matrix else 1 / x,
    n.Det: sympy.Determinant,
    n.Trace: sympy.Trace,
    n.Identity: sympy.Identity,
    n.Filled: lambda entry, rows, cols: entry * sympy.OneMatrix(rows, cols),
    n.Element: lambda matrix, row, col: MatrixElement(matrix, row - 1, col - 1),
    n.Diag: sympy.DiagMatrix,
    n.Kronecker: sympy.KroneckerProduct,
    n.Stack: _stacked,
    n.Sum: _summed,
    n.Maximum: lambda index, body, *limits: Maximum(body, index, *limits),
    n.Product: lambda index, body, *limits: sympy.Product(body, (index, *limits)),
}
