"""The statements of Metropolis and slice steps."""

from propto.derive.results import Conditional
from propto.emit.python.arrays import CHAIN, Axes, Code
from propto.emit.python.blocks import Block, Path
from propto.emit.python.enumerating import Enumerator
from propto.emit.python.kernels import (
    factors_of,
    integrated_out,
    log_kernel,
    member_kernel,
    terms_in,
    without,
)
from propto.emit.python.laws import shape_text
from propto.emit.python.logs import GAMMAS
from propto.emit.python.lowering import Lowering
from propto.emit.python.module import indented, listed, unpacked
from propto.emit.python.plates import length
from propto.emit.python.scope import Scope
from propto.expr.build import sum_over
from propto.expr.nodes import Call, Domain, Expr, Symbol
from propto.expr.traverse import walk
from propto.model.model import Model

_TRANSFORMS = {
    Domain.POSITIVE: "positive",
    Domain.UNIT: "unit",
    Domain.CORRELATION: "correlation",
    Domain.SIMPLEX: "simplex",
    Domain.POSITIVE_DEFINITE: "definite",
}


def domain_word(symbol: Symbol) -> str:
    """The runtime's name for the domain, quoted."""
    word = "integer" if symbol.domain.discrete else _TRANSFORMS.get(symbol.domain, "real")
    return '"positive"' if word == "definite" and symbol.is_scalar else f'"{word}"'


class Steps:
    """Writes into a scope. What must outlast a sweep, such as its tuning, goes to the root."""

    def __init__(self, scope: Scope, model: Model, enumerator: Enumerator, warmup: str) -> None:
        self.scope, self.model, self.enumerator, self.warmup = scope, model, enumerator, warmup
        self.root = enumerator.root

    def members(self, found: Conditional) -> None:
        """Every member of a plate takes a step of its own."""
        variable = found.variable
        symbols, axes = [variable.symbol], (CHAIN, *variable.indices)
        kernel = self._function("kernel", symbols, member_kernel(found, variable.element), axes)
        self.scope.lines.append(self._step("Stepper", symbols, axes, [kernel]))

    def path(self, path: Path) -> None:
        symbol, axes = path.variable.symbol, (CHAIN, *path.variable.indices)
        name, terms = self._name(symbol), self._function("terms", [symbol], path.terms, axes)
        if symbol.domain.discrete:
            levels = length(self.enumerator.grids[symbol], self.root)
            values = f"range(1, {levels} + 1)" if symbol.domain is Domain.INDEX else "range(2)"
            line = f'{name} = draw_path("{name}", rng, {terms}, {name}, {values}, lag={path.lag})'
        else:
            line = self._step("PathStepper", [symbol], axes, [terms], f"lag={path.lag}")
        self.scope.lines.append(line)

    def block(self, block: Block) -> None:
        symbols, plate = [x.symbol for x in block.variables], block.integrated or block.carried
        involved = [*symbols, plate.variable.symbol] if plate else symbols
        kernel = log_kernel(factors_of(self.model, involved), involved)
        if block.carried:
            self._carrying(block.carried, involved, kernel)
        elif block.integrated and block.integrated.law is None:
            self._summing(block.integrated, symbols, kernel)
        else:
            if block.integrated:
                kernel = integrated_out(kernel, block.integrated, symbols)
            function = self._function("kernel", symbols, kernel, (CHAIN,))
            self.scope.lines.append(self._step("Stepper", symbols, (CHAIN,), [function]))

    def _carrying(self, plate: Conditional | Path, symbols: list[Symbol], kernel: Expr) -> None:
        axes = (CHAIN, *plate.variable.indices)
        if isinstance(plate, Path):
            kind, own = "PathCarrier", plate.terms
        else:
            kind, own = "Carrier", member_kernel(plate, plate.variable.element)
        functions = [
            self._function("kernel", symbols, kernel, (CHAIN,)),
            self._function("terms", symbols, own, axes),
        ]
        self.scope.lines.append(self._step(kind, symbols, axes, functions))

    def _summing(self, count: Conditional, symbols: list[Symbol], kernel: Expr) -> None:
        symbol, indices = count.variable.symbol, count.variable.indices
        own = terms_in(count.log_kernel, [symbol])
        rest = without(kernel, sum_over(indices, own), symbol, symbols)
        inner = Scope(self.scope, symbols)
        counts, terms = self.enumerator.counter(count, inner, (CHAIN, *indices), {})
        text = f"{inner.value(Lowering(symbols)(rest)).text} + {counts}.log_total({terms})"
        function = self.scope.define("block_kernel", list(map(self._name, symbols)), inner, text)
        line = self._step("Stepper", symbols, (CHAIN,), [function])
        self.scope.lines += [f"if {counts}.holds({self._name(symbol)}):", *indented([line])]

    def _function(self, role: str, symbols: list[Symbol], body: Expr, axes: Axes) -> str:
        """Define a function of these unknowns, with the others as they stand."""
        inner = Scope(self.scope, symbols)
        text = inner.value(Lowering(self.enumerator.unknowns)(body)).aligned(axes).text
        names = list(map(self._name, symbols))
        return self.scope.define(f"{self._stem(symbols)}_{role}", names, inner, text)

    def _step(
        self, kind: str, symbols: list[Symbol], axes: Axes, functions: list[str], *options: str
    ) -> str:
        """Make a stepper of this runtime class, and return the statement that calls it."""
        names, domains = list(map(self._name, symbols)), listed(list(map(self._domain, symbols)))
        settings = [f'"{", ".join(names)}"', domains, shape_text(self.root, axes), self.warmup]
        made = Code(f"{kind}({', '.join([*settings, *options])})")
        stepper = self.root.assign(f"{self._stem(symbols)}_stepper", made).text
        return f"{unpacked(names)} = {stepper}.step(rng, {', '.join(functions)}, {listed(names)})"

    def _domain(self, symbol: Symbol) -> str:
        calls = (x for x in walk(self.model.log_joint) if isinstance(x, Call))
        shape = any(x.function in GAMMAS and symbol in x.free_symbols for x in calls)
        return '"shape"' if shape and symbol.domain is Domain.POSITIVE else domain_word(symbol)

    def _name(self, symbol: Symbol) -> str:
        return self.root.code(symbol).text

    def _stem(self, symbols: list[Symbol]) -> str:
        return self._name(symbols[0]).rstrip("_") if len(symbols) == 1 else "block"
