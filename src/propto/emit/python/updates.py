"""The statements of each kind of update."""

from __future__ import annotations

from propto.derive.results import Conditional
from propto.emit.python.arrays import CHAIN, Axes, Binding, Code
from propto.emit.python.joint import Joint
from propto.emit.python.kernels import (
    expanded,
    factors_of,
    integrated_out,
    log_kernel,
    member_kernel,
)
from propto.emit.python.laws import Drawing, shape_text
from propto.emit.python.lowering import Lowering
from propto.emit.python.module import comment, indented, listed
from propto.emit.python.plan import Block, Plan, Update, is_unbounded_count
from propto.emit.python.plates import length
from propto.emit.python.scope import Scope
from propto.emit.python.terms import EmitError
from propto.expr import nodes as n
from propto.expr.build import add_all, index, size, sum_over
from propto.expr.nodes import ONE, Domain, Expr, Symbol
from propto.expr.traverse import substitute

_TRANSFORMS = {
    Domain.POSITIVE: "positive",
    Domain.UNIT: "unit",
    Domain.CORRELATION: "correlation",
    Domain.SIMPLEX: "simplex",
    Domain.POSITIVE_DEFINITE: "definite",
}


def domain_word(symbol: Symbol) -> str:
    if symbol.domain.discrete:
        return "integer"
    word = _TRANSFORMS.get(symbol.domain, "real")
    return "positive" if word == "definite" and symbol.is_scalar else word


class Sweep:
    """Writes the body of `step`; whatever depends on the data alone goes to the root scope."""

    def __init__(self, root: Scope, plan: Plan) -> None:
        self.root, self.plan = root, plan
        self.unknowns = frozenset(x.variable.symbol for x in plan.conditionals)
        # Enumerated values take the axis after the chain, along which NumPy reduces fastest.
        self.grids = {
            x.variable.symbol: self._grid(x)
            for x in plan.conditionals
            if x.variable.symbol.domain.discrete
        }
        root.ordered(tuple(self.grids.values()))
        for variable in reversed(plan.model.variables):
            root.ordered(variable.indices)
        self._counts: dict[Symbol, str] = {}

    def name(self, symbol: Symbol) -> str:
        return self.root.code(symbol).text

    def describe(self, update: Update) -> str:
        if isinstance(update, Block):
            names = ", ".join(self.name(x.symbol) for x in update.variables)
            out = ", ".join(self.name(x.variable.symbol) for x in update.collapsed)
            return f"{names}: slice and Metropolis steps" + (out and f", with {out} integrated out")
        if isinstance(update, Joint):
            return f"{', '.join(map(self.name, update.symbols))}: Normal, together"
        variable = update.variable
        how = "slice and Metropolis steps"
        if self._is_drawn(update):
            assert update.law is not None
            how = ("shifted " if update.shift else "") + update.law.family.name
        elif variable.symbol.domain.discrete:
            how = "enumerated"
        order = "" if update.independent or update.stacked else ", one member at a time"
        return f"{self.name(variable.symbol)}: {how}{order}"

    def lines(self, update: Update) -> list[str]:
        scope = Scope(self.root, self.unknowns)
        if isinstance(update, Block):
            self._block(update, scope)
            after = [line for x in update.collapsed for line in ("", *self.lines(x))]
            return [*comment(self.describe(update)), *scope.lines, *after]
        if isinstance(update, Joint):
            drawn = Drawing(self.root, scope, self.unknowns, (CHAIN,), "coefficient").draw(
                update.law
            )
            scope.lines.append(
                f"{', '.join(map(self.name, update.symbols))} = {drawn.within(Binding.ATOM)}.T"
            )
        elif not self._is_drawn(update) and not update.variable.symbol.domain.discrete:
            self._slice_members(update, scope)
        elif update.independent or update.stacked:
            axes = (CHAIN,) if update.stacked else (CHAIN, *update.variable.indices)
            text = self._exact(update, scope, axes, {})
            scope.lines.append(f"{self.name(update.variable.symbol)} = {text}")
        else:
            self._in_turn(update, scope)
        return [*comment(self.describe(update)), *scope.lines]

    def _is_drawn(self, found: Conditional) -> bool:
        """A label's law is enumerated like any other kernel, since its weights would underflow."""
        variable = found.variable
        finite = variable.symbol.domain in (Domain.INDEX, Domain.BINARY)
        return found.law is not None and (found.law is variable.law or not finite)

    def _in_turn(self, found: Conditional, scope: Scope) -> None:
        variable = found.variable
        counters = {x: Symbol(x.name, Domain.INDEX) for x in variable.indices}
        loop = Scope(scope, {variable.symbol, *counters.values()})
        scope.varying |= loop.varying
        names = [loop.declare(x) for x in counters.values()]
        text = self._exact(found, loop, (CHAIN,), dict(counters))
        place = ", ".join(f"{name} - 1" for name in names)
        body = [*loop.lines, f"{self.name(variable.symbol)}[:, {place}] = {text}"]
        for name, axis in reversed(list(zip(names, variable.indices, strict=True))):
            body = [f"for {name} in range(1, {length(axis, scope)} + 1):", *indented(body)]
        scope.lines += body

    def _exact(self, found: Conditional, scope: Scope, axes: Axes, at: dict[Symbol, Expr]) -> str:
        symbol = found.variable.symbol
        varying = self.unknowns | scope.varying
        if not self._is_drawn(found):
            return self._enumerated(found, scope, axes, at)
        assert found.law is not None
        law = found.law.family(*(substitute(x, at) for x in found.law.parameters))
        drawing = Drawing(self.root, scope, varying, axes, self.name(symbol).rstrip("_"))
        code = drawing.draw(law)
        if found.shift is None:
            return code.text
        shift = scope.value(drawing.lowering(substitute(found.shift, at))).aligned(axes)
        return f"{shift.text} + {code.within(Binding.SUM)}"

    def _grid(self, found: Conditional) -> Symbol:
        symbol = found.variable.symbol
        levels: Expr = n.as_expr(2)
        if symbol.domain is Domain.INDEX:
            levels = symbol.levels or found.variable.law.parameters[0].shape.rows
        elif is_unbounded_count(found, self.unknowns):
            levels = size("width")
        elif found.upper is not None and symbol.domain is not Domain.BINARY:
            levels = found.upper + 1
            for axis in (x for x in found.variable.indices if x in levels.free_symbols):
                levels = n.Maximum(axis, levels, ONE, axis.levels or ONE)
            levels = Lowering()(levels)
        return index(f"#{symbol.name}", levels)

    def _grid_kernel(self, found: Conditional, at: dict[Symbol, Expr]) -> Expr:
        symbol = found.variable.symbol
        if not symbol.is_scalar:
            raise EmitError(f"{symbol.name} is a vector of counts with no standard conditional")
        grid = self.grids[symbol]
        value = (
            grid if symbol.domain is Domain.INDEX else n.Named(f"{symbol.name}_values", grid - 1)
        )
        return substitute(member_kernel(found, value), at)

    def _over_grid(self, kernel: Expr, scope: Scope, grid: Symbol, axes: Axes) -> str:
        """With axes (chains, values, *plates)."""
        node = Lowering(self.unknowns | scope.varying - {grid})(kernel)
        code = scope.value(node)
        if grid not in code.axes:
            code = scope.value(node + n.Mul((n.ZERO, grid)))
        return code.aligned((CHAIN, grid, *axes[1:]), padded=True).text

    def _enumerated(
        self, found: Conditional, scope: Scope, axes: Axes, at: dict[Symbol, Expr]
    ) -> str:
        symbol = found.variable.symbol
        name, grid = self.name(symbol), self.grids[symbol]
        if is_unbounded_count(found, self.unknowns):
            counts, rest = self._counter(found, axes, at)
            return (
                f"{counts}.draw(rng, {self._of_width(f'{name}_kernel', rest, scope, grid, axes)})"
            )
        text = self._over_grid(self._grid_kernel(found, at), scope, grid, axes)
        logs = scope.assign("log_weights", Code(text)).text
        drawn = f'draw_enumerated("{name}", rng, {logs}, {shape_text(scope, axes)})'
        return f"1 + np.intp({drawn})" if symbol.domain is Domain.INDEX else drawn

    def _counter(self, found: Conditional, axes: Axes, at: dict[Symbol, Expr]) -> tuple[str, Expr]:
        """The `Counts` of a variable, made once, and the terms that are not in its table."""
        symbol = found.variable.symbol
        name, grid = self.name(symbol), self.grids[symbol]
        terms = expanded(self._grid_kernel(found, at), frozenset({grid}))
        moving = self.unknowns.union(*(x.free_symbols for x in at.values()))
        if symbol not in self._counts:
            fixed = add_all(x for x in terms if not x.free_symbols & moving)
            table = self._of_width(f"{name}_table", fixed, self.root, grid, axes)
            made = Code(f'Counts("{name}", {table}, {shape_text(self.root, axes)})')
            self._counts[symbol] = self.root.assign(f"{name}_counts", made).text
        return self._counts[symbol], add_all(x for x in terms if x.free_symbols & moving)

    def _of_width(self, wanted: str, kernel: Expr, scope: Scope, grid: Symbol, axes: Axes) -> str:
        """Define a function from the number of values to their log weights."""
        assert isinstance(grid.levels, Symbol)
        inner = Scope(scope, {grid, grid.levels})
        width = inner.declare(grid.levels)
        outer, scope.varying = scope.varying, scope.varying | inner.varying
        text = self._over_grid(kernel, inner, grid, axes)
        scope.varying = outer
        return scope.define(wanted, [f"{width}: int"], inner, text)

    def _slice_members(self, found: Conditional, scope: Scope) -> None:
        variable = found.variable
        inner, axes = Scope(scope, {variable.symbol}), (CHAIN, *variable.indices)
        node = Lowering(self.unknowns)(member_kernel(found, variable.element))
        text = inner.value(node).aligned(axes).text
        scope.lines.append(self._slice([variable.symbol], inner, text, axes))

    def _block(self, block: Block, scope: Scope) -> None:
        symbols = [x.symbol for x in block.variables]
        involved = [*symbols, *(x.variable.symbol for x in block.collapsed if x.law)]
        kernel = log_kernel(factors_of(self.plan.model, involved), involved)
        inner, total, guard = Scope(scope, symbols), "", ""
        for found in block.collapsed:
            if found.law:
                kernel = integrated_out(kernel, found)
                continue
            variable, axes = found.variable, (CHAIN, *found.variable.indices)
            terms = expanded(found.log_kernel, frozenset({variable.symbol}))
            shared = add_all(x for x in terms if x.free_symbols & inner.varying)
            kernel -= sum_over(variable.indices, shared)
            counts, rest = self._counter(found, axes, {})
            name = self.name(variable.symbol)
            function = self._of_width(
                f"{name}_kernel", rest, inner, self.grids[variable.symbol], axes
            )
            total = f" + {counts}.log_total({function}({counts}.width))"
            guard = f"if {counts}.holds({name}):"
        text = inner.value(Lowering(self.unknowns)(kernel)).text
        line = self._slice(symbols, inner, text + total, (CHAIN,))
        scope.lines += [guard, *indented([line])] if guard else [line]

    def _slice(self, symbols: list[Symbol], inner: Scope, kernel: str, axes: Axes) -> str:
        assert inner.parent is not None
        names = list(map(self.name, symbols))
        stem = names[0].rstrip("_") if len(names) == 1 else "block"
        function = inner.parent.define(
            f"{stem}_kernel", [f"{x}: Array" for x in names], inner, kernel
        )
        domains = listed([f'"{domain_word(x)}"' for x in symbols])
        made = f'Slice("{", ".join(names)}", {domains}, {shape_text(self.root, axes)}, warmup)'
        stepper = self.root.assign(f"{stem}_slice", Code(made)).text
        targets = ", ".join(names) if len(names) > 1 else listed(names)
        return f"{targets} = {stepper}.step(rng, {function}, {listed(names)})"
