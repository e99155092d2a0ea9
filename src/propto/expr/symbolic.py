"""The bridge between SymPy's expressions and ours.

SymPy accepts matrices that do not conform and cannot add a number to βᵀAβ, so shapes are checked
on the way in, and on the way out anything 1 × 1 is wrapped in a trace, which is a scalar.
"""

import re
from dataclasses import replace
from fractions import Fraction
from typing import Any

import sympy
from sympy.matrices.expressions.matexpr import MatrixElement

from propto.expr import nodes as n
from propto.expr.build import add_all, multiply_all
from propto.expr.counterparts import (
    COMPARISONS,
    COMPOSED,
    FUNCTIONS,
    OURS,
    THEIRS,
    MatrixSum,
    Maximum,
    Members,
    PositiveDefinite,
    Sympy,
)
from propto.expr.nodes import ONE, ZERO, Domain, Expr, Symbol
from propto.expr.spelling import GREEK, script

_ASSUMPTIONS = {
    **dict.fromkeys((Domain.SIZE, Domain.INDEX), ("integer", "positive")),
    **dict.fromkeys((Domain.COUNT, Domain.BINARY), ("integer", "nonnegative")),
    **dict.fromkeys((Domain.POSITIVE, Domain.UNIT), ("positive",)),
}


def latex_name(name: str) -> str:
    r"""As SymPy spells symbols: `beta` is \beta, and `b0` is b_0."""
    name = re.sub(r"^([A-Za-z]+)(\d+)$", r"\1_\2", name)
    name = re.sub(rf"(?<![\\A-Za-z])({'|'.join(GREEK)})(?![A-Za-z])", r"\\\1", name)
    return re.sub(
        r"_(\w\w+)", lambda found: script("_", found[1]), name.replace("lamda", r"\lambda")
    )


class Bridge:
    """Converts both ways, and gives back the very symbols that it was given."""

    def __init__(self) -> None:
        self._ours: dict[Sympy, Expr] = {}
        self._theirs: dict[Expr, Sympy] = {}

    def declare(self, symbol: Sympy, **changes: Any) -> None:
        """Say more of a symbol than SymPy can: its domain, its plates or its levels."""
        known = self.symbol(symbol)
        self._pair(_base(symbol), replace(known, **changes))

    def _pair(self, theirs: Sympy, ours: Expr) -> None:
        self._ours[theirs], self._theirs[ours] = ours, theirs

    def symbol(self, node: Sympy) -> Symbol:
        """The symbol that a SymPy symbol, array or member of an array stands for."""
        base = _base(node)
        if base not in self._ours:
            if not isinstance(
                base, sympy.Symbol | sympy.MatrixSymbol | sympy.IndexedBase | sympy.Idx
            ):
                raise ValueError(f"{node} is not a symbol")
            self._pair(base, self._new_symbol(base, node))
        found = self._ours[base]
        if not isinstance(found, Symbol):
            raise ValueError(f"{node} is a name for a formula, not a symbol")
        return found

    def _new_symbol(self, base: Sympy, node: Sympy) -> Symbol:
        name = latex_name(str(base.name))
        if isinstance(base, sympy.Idx):
            if base.lower != 1:
                raise ValueError(f"the index {base} must run from 1, as in Idx('i', (1, n))")
            return Symbol(name, Domain.INDEX, levels=self.ours(base.upper))
        indices = node.args[1:] if isinstance(node, sympy.Indexed | Members) else ()
        sizes = base.shape if isinstance(base, sympy.IndexedBase) else None
        plates = tuple(map(self.ours, sizes) if sizes else map(self._levels, indices))
        if isinstance(base, sympy.MatrixSymbol):
            definite = isinstance(base, PositiveDefinite)
            domain = Domain.POSITIVE_DEFINITE if definite else Domain.REAL
            return Symbol(name, domain, n.Shape(*map(self._size, base.shape)), plates)
        domain = Domain.POSITIVE if base.is_positive else Domain.REAL
        if base.is_integer:
            domain = Domain.SIZE if base.is_positive and not plates else Domain.COUNT
        return Symbol(name, domain, plates=plates)

    def _size(self, size: Sympy) -> Expr:
        for symbol in size.free_symbols:
            self.declare(symbol, domain=Domain.SIZE)
        return self.ours(size)

    def _levels(self, position: Sympy) -> Expr:
        levels = self.symbol(position).levels
        if levels is None:
            raise ValueError(f"{position} is used as an index, but has no range")
        return levels

    def ours(self, node: Sympy) -> Expr:
        """Numbers and SymPy expressions only: text is never parsed."""
        node = sympy.sympify(node, strict=True)
        if isinstance(node, sympy.Indexed | Members):
            return n.Indexed(self.symbol(node), tuple(map(self.ours, node.args[1:])))
        if node in self._ours:
            return self._ours[node]
        if isinstance(node, sympy.Symbol | sympy.MatrixSymbol | sympy.IndexedBase | sympy.Idx):
            return self.symbol(node)
        if isinstance(node, sympy.Rational | sympy.Float):
            return n.as_expr(Fraction(str(node)))
        if isinstance(node, sympy.Add):
            terms = [self.ours(x) for x in node.args]
            return add_all(sorted(terms, key=lambda x: isinstance(x, n.Neg) + (x == n.Neg(ONE))))
        if isinstance(node, sympy.Mul) or (node.is_Pow and not node.is_Matrix):
            return self._product(node.args if isinstance(node, sympy.Mul) else (node,))
        return self._operation(node)

    def _product(self, factors: tuple[Sympy, ...]) -> Expr:
        number, rest = sympy.Mul(*(x for x in factors if not x.is_Matrix)).as_coeff_Mul()
        size = Fraction(str(abs(number)))
        above = [n.as_expr(size.numerator)] * (size.numerator != 1)
        below = [n.as_expr(size.denominator)] * (size.denominator != 1)
        after = [self.ours(x) for x in factors if x.is_Matrix]
        for factor in sympy.Mul.make_args(rest) if rest != 1 else ():
            base, exponent = factor.args if factor.is_Pow else (factor, sympy.S.One)
            divides = exponent.is_Integer and exponent < 0
            exponent = -exponent if divides else exponent
            value = self.ours(base) if exponent == 1 else self.ours(base) ** self.ours(exponent)
            long = isinstance(base, sympy.Trace | sympy.Add | sympy.Sum | sympy.exp)
            (below if divides else after if long else above).append(value)
        front = [n.Div(multiply_all(above), multiply_all(below))] if below else above
        product = multiply_all([*front, *after])
        return n.Neg(product) if number < 0 else product

    def _operation(self, node: Sympy) -> Expr:
        constants = {sympy.pi: n.PI, sympy.oo: n.INFINITY, -sympy.oo: n.Neg(n.INFINITY)}
        if node in constants:
            return constants[node]
        if isinstance(node, sympy.Sum | sympy.Product):
            body = self.ours(node.function)
            for limits in node.limits:
                kind = n.Sum if isinstance(node, sympy.Sum) else n.Product
                body = kind(self.symbol(limits[0]), body, *map(self.ours, limits[1:]))
            return body
        if isinstance(node, sympy.Piecewise):
            value = self.ours(node.args[-1].expr) if node.args[-1].cond is sympy.true else ZERO
            for case in reversed([x for x in node.args if x.cond is not sympy.true]):
                value = n.Where(self.ours(case.cond), self.ours(case.expr), value)
            return value
        if isinstance(node, sympy.Gt | sympy.Ge):
            return self.ours(node.reversed)
        if isinstance(node, sympy.BlockMatrix):
            return n.Blocks(tuple(map(self.ours, node.blocks)), node.blockshape[1])
        if isinstance(node, sympy.FunctionMatrix):
            return self._stack(node)
        if isinstance(node, Maximum | MatrixSum):
            body, index, *limits = node.args
            binder = n.Maximum if isinstance(node, Maximum) else n.Sum
            return binder(self.symbol(index), self.ours(body), *map(self.ours, limits))
        if isinstance(node, MatrixElement):
            return n.Element(self.ours(node.parent), self.ours(node.i + 1), self.ours(node.j + 1))
        if type(node) not in OURS:
            raise ValueError(f"propto cannot use {type(node).__name__} in {node}")
        return OURS[type(node)](*map(self.ours, node.args))

    def _stack(self, node: Sympy) -> Expr:
        row, col = (sympy.Idx(name, (1, size)) for name, size in zip("rs", node.shape, strict=True))
        entry = node.lamda(row - 1, col - 1)
        inner = self.ours(entry.xreplace({col: 1}) if node.cols == 1 else entry)
        body = inner if node.cols == 1 else n.Stack(self.symbol(col), inner, self.ours(node.cols))
        return n.Stack(self.symbol(row), body, self.ours(node.rows))

    def theirs(self, node: Expr) -> Sympy:
        if isinstance(node, n.Named) and any(map(_is_index, node.free_symbols)):
            return self.theirs(node.body)  # a symbol would hide the index from SymPy's sums
        if node not in self._theirs and isinstance(node, Symbol | n.Named):
            self._pair(self._new_sympy(node), node)
        if node in self._theirs:
            return self._theirs[node]
        found = self._rebuilt(node)
        return sympy.Trace(found) if node.is_scalar and found.is_Matrix else found

    def _new_sympy(self, node: Symbol | n.Named) -> Sympy:
        # Two names that are spelt alike must not become one symbol, so each has its own type.
        def kind(base: type) -> type:
            return type("Defined", (base,), {}) if isinstance(node, n.Named) else base

        name = node.name.replace("\\", "") if node.name[1:] in GREEK else node.name
        if not node.is_scalar:
            return kind(sympy.MatrixSymbol)(name, *map(self.theirs, node.shape))
        if isinstance(node, n.Named):
            return kind(sympy.Symbol)(name, real=True)
        facts = dict.fromkeys(_ASSUMPTIONS.get(node.domain, ("real",)), True)
        if node.plates:
            return sympy.IndexedBase(name, shape=tuple(map(self.theirs, node.plates)), **facts)
        if node.levels is not None:
            return sympy.Idx(name, (1, self.theirs(node.levels)))
        return sympy.Symbol(name, **facts)

    def _rebuilt(self, node: Expr) -> Sympy:
        match node:
            case n.Number(value):
                return sympy.Rational(value.numerator, value.denominator)
            case n.Constant():
                return sympy.pi if node == n.PI else sympy.oo
            case n.Mul(factors):
                return self._their_product(factors)
        parts = list(map(self.theirs, node.children))
        match node:
            case n.Indexed():
                return Members(*parts) if parts[0].is_Matrix else parts[0][tuple(parts[1:])]
            case n.Call(function):
                return {**FUNCTIONS, **COMPOSED}[function](*parts)
            case n.Indicator(_, relation):
                return sympy.Piecewise(
                    (1, COMPARISONS[relation](*parts, evaluate=False)), (0, True)
                )
            case n.Blocks(_, width):
                blocks = [x if x.is_Matrix else x * sympy.Identity(1) for x in parts]
                return sympy.BlockMatrix(
                    [blocks[k : k + width] for k in range(0, len(blocks), width)]
                )
            case n.Transpose() | n.Det() | n.Trace() | n.Element() if not parts[0].is_Matrix:
                return parts[0]
        if type(node) not in THEIRS:
            raise ValueError(f"SymPy has nothing for {type(node).__name__}")
        return THEIRS[type(node)](*parts)

    def _their_product(self, factors: tuple[Expr, ...]) -> Sympy:
        """Unevaluated, since SymPy would turn (Y − Xβ)ᵀ into a difference of transposes."""
        scalar, run = sympy.S.One, []
        for factor in map(self.theirs, factors):
            if not factor.is_Matrix:
                scalar *= factor
                continue
            run.append(factor)
            if (run[0].rows, factor.cols) == (1, 1):
                scalar, run = scalar * sympy.Trace(sympy.MatMul(*run)), []
        return sympy.MatMul(*[scalar] * (scalar != 1), *run) if run else scalar


def _is_index(symbol: Symbol) -> bool:
    return symbol.domain is Domain.INDEX and not symbol.plates


def _base(node: Sympy) -> Sympy:
    return node.args[0] if isinstance(node, sympy.Indexed | Members) else node
