"""The statements that enumerate a discrete conditional."""

from propto.derive.results import Conditional
from propto.emit.python.arrays import CHAIN, Axes, Code
from propto.emit.python.blocks import is_unbounded_count
from propto.emit.python.kernels import expanded, member_kernel
from propto.emit.python.laws import shape_text
from propto.emit.python.lowering import Lowering
from propto.emit.python.plan import Plan
from propto.emit.python.plates import length
from propto.emit.python.scope import Scope
from propto.emit.python.terms import EmitError
from propto.expr import nodes as n
from propto.expr.build import add_all, index, size
from propto.expr.nodes import ONE, Domain, Expr, Symbol
from propto.expr.traverse import substitute
from propto.families.table import MULTINOMIAL


class Enumerator:
    """Each discrete unknown has a grid: an index that runs over the values that it may take."""

    def __init__(self, root: Scope, plan: Plan) -> None:
        self.root = root
        self.unknowns = frozenset(x.variable.symbol for x in plan.conditionals)
        discrete = (x for x in plan.conditionals if x.variable.symbol.domain.discrete)
        self.grids = {x.variable.symbol: self._grid(x) for x in discrete}
        # The values take the axis after the chain, along which NumPy reduces fastest.
        root.ordered(tuple(self.grids.values()))
        self._counts: dict[Symbol, str] = {}

    def draw(self, found: Conditional, scope: Scope, axes: Axes, at: dict[Symbol, Expr]) -> str:
        symbol = found.variable.symbol
        name = self.root.code(symbol).text
        if symbol.is_scalar and is_unbounded_count(found, self.unknowns):
            counts, kernel = self.counter(found, scope, axes, at)
            return f"{counts}.draw(rng, {kernel})"
        grid = self.grids[symbol]
        value: Expr = grid
        if symbol.domain is not Domain.INDEX:
            value = n.Named(f"{name}_{{values}}", grid - 1)
        if _is_one_hot(found):
            entry = index("#entry", symbol.shape.rows)
            value = n.Stack(entry, n.Indicator(entry, "=", grid), symbol.shape.rows)
        text = self._over_grid(_kernel_at(found, value, at), scope, grid, value, axes)
        logs = scope.assign("log_weights", Code(text)).text
        drawn = f'draw_enumerated("{name}", rng, {logs}, {shape_text(scope, axes)})'
        if _is_one_hot(found):
            return f"np.eye({length(grid, scope)})[np.intp({drawn})]"
        return f"1 + np.intp({drawn})" if symbol.domain is Domain.INDEX else drawn

    def counter(
        self, found: Conditional, scope: Scope, axes: Axes, at: dict[Symbol, Expr]
    ) -> tuple[str, str]:
        """The `Counts` of a variable, made once, and a function for the terms not in its table."""
        symbol = found.variable.symbol
        name, grid = self.root.code(symbol).text, self.grids[symbol]
        values = Symbol(f"{name}_{{values}}", Domain.COUNT, plates=(grid.levels or ONE,))
        terms = expanded(_kernel_at(found, values[grid], at), frozenset({values}))
        terms = [x for x in terms if values in x.free_symbols]
        moving = self.unknowns.union(*(x.free_symbols for x in at.values()))

        def function(role: str, terms: list[Expr], outer: Scope) -> str:
            inner = Scope(outer, {grid, values})
            argument = inner.declare(values)
            with outer.also_varying(inner.varying):
                text = self._over_grid(add_all(terms), inner, grid, values[grid], axes)
            return outer.define(f"{name}_{role}", [argument], inner, text)

        if symbol not in self._counts:
            table = function("table", [x for x in terms if not x.free_symbols & moving], self.root)
            made = Code(f'Counts("{name}", {table}, {shape_text(self.root, axes)}, warmup)')
            self._counts[symbol] = self.root.assign(f"{name}_counts", made).text
        rest = [x for x in terms if x.free_symbols & moving]
        return self._counts[symbol], function("kernel", rest, scope)

    def _grid(self, found: Conditional) -> Symbol:
        symbol = found.variable.symbol
        levels: Expr = n.as_expr(2)
        if symbol.domain is Domain.INDEX:
            levels = symbol.levels or found.variable.law.parameters[0].shape.rows
        elif not symbol.is_scalar:
            levels = symbol.shape.rows
        elif is_unbounded_count(found, self.unknowns):
            levels = size("#width")
        elif found.upper is not None and symbol.domain is not Domain.BINARY:
            levels = found.upper + 1
            for axis in (x for x in found.variable.indices if x in levels.free_symbols):
                levels = n.Maximum(axis, levels, ONE, axis.levels or ONE)
            levels = Lowering()(levels)
        return index(f"#{symbol.name}", levels)

    def _over_grid(self, kernel: Expr, scope: Scope, grid: Symbol, value: Expr, axes: Axes) -> str:
        """With axes (chains, values, *plates)."""
        node = Lowering(self.unknowns | scope.varying - {grid})(kernel)
        code = scope.value(node)
        if grid not in code.axes:
            code = scope.value(node + n.Mul((n.ZERO, value)))
        return code.aligned((CHAIN, grid, *axes[1:]), padded=True).text


def _is_one_hot(found: Conditional) -> bool:
    prior = found.variable.law
    return prior.family is MULTINOMIAL and prior.parameters[0] == ONE


def _kernel_at(found: Conditional, value: Expr, at: dict[Symbol, Expr]) -> Expr:
    symbol = found.variable.symbol
    if not symbol.is_scalar and not _is_one_hot(found):
        raise EmitError(f"{symbol.name} is a vector of counts with no standard conditional")
    return substitute(member_kernel(found, value), at)
