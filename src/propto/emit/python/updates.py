"""The statements of each update, under a comment that says what it is."""

from propto.derive.results import Conditional
from propto.emit.python.arrays import CHAIN, Axes, Binding
from propto.emit.python.blocks import Block, Path
from propto.emit.python.enumerating import Enumerator
from propto.emit.python.joint import Joint
from propto.emit.python.laws import Drawing
from propto.emit.python.module import comment, indented
from propto.emit.python.plan import Plan, Update
from propto.emit.python.plates import length
from propto.emit.python.scope import Scope
from propto.emit.python.steps import Steps
from propto.expr.nodes import Domain, Expr, Symbol
from propto.expr.traverse import substitute

_STEPS = "Metropolis and slice steps"


class Sweep:
    """Writes the body of `step`; whatever depends on the data alone goes to the root scope."""

    def __init__(self, root: Scope, plan: Plan) -> None:
        self.root, self.plan = root, plan
        self.enumerator = Enumerator(root, plan)
        self.unknowns = self.enumerator.unknowns
        for variable in reversed(plan.model.variables):
            root.ordered(variable.indices)

    def names(self, *symbols: Symbol) -> str:
        return ", ".join(self.root.code(x).text for x in symbols)

    def describe(self, update: Update) -> str:
        match update:
            case Block(variables, integrated, carried):
                text = f"{self.names(*(x.symbol for x in variables))}: {_STEPS}"
                if plate := integrated or carried:
                    fate = "integrated out, then drawn" if integrated else "carried along"
                    text += f", with {self.names(plate.variable.symbol)} {fate}"
                return text
            case Joint(symbols):
                return f"{self.names(*symbols)}: Normal, together"
        symbol = update.variable.symbol
        how = "enumerated" if symbol.domain.discrete else _STEPS
        if isinstance(update, Path):
            return f"{self.names(symbol)}: {how}, for members {update.lag + 1} apart at once"
        if update.law and _is_drawn(update):
            how = ("shifted " if update.shift else "") + update.law.family.name
        order = "" if update.independent or update.stacked else ", one member at a time"
        return f"{self.names(symbol)}: {how}{order}"

    def lines(self, update: Update, warmup: str = "warmup") -> list[str]:
        """`warmup` is the source for the number of sweeps in which a step is tuned."""
        scope = Scope(self.root, self.unknowns)
        steps = Steps(scope, self.plan.model, self.enumerator, warmup)
        match update:
            case Block():
                steps.block(update)
            case Path():
                steps.path(update)
            case Joint():
                self._joint(update, scope)
            case _ if not _is_drawn(update) and not update.variable.symbol.domain.discrete:
                steps.members(update)
            case _ if update.independent or update.stacked:
                axes = (CHAIN,) if update.stacked else (CHAIN, *update.variable.indices)
                text = self._exact(update, scope, axes, {})
                scope.lines.append(f"{self.names(update.variable.symbol)} = {text}")
            case _:
                self._in_turn(update, scope)
        lines = [*comment(self.describe(update)), *scope.lines, ""]
        if isinstance(update, Block) and update.integrated:
            lines += self.lines(update.integrated)
        return lines

    def _joint(self, joint: Joint, scope: Scope) -> None:
        drawing = Drawing(self.root, scope, self.unknowns, (CHAIN, *joint.indices), "coefficient")
        drawn = scope.assign("coefficients", drawing.draw(joint.law)).text
        places = (f"{k}" if x.is_scalar else f"{k}:" for k, x in enumerate(joint.symbols))
        parts = ", ".join(f"{drawn}[..., {place}]" for place in places)
        scope.lines.append(f"{self.names(*joint.symbols)} = {parts}")

    def _in_turn(self, found: Conditional, scope: Scope) -> None:
        variable, name = found.variable, self.names(found.variable.symbol)
        counters = {x: Symbol(x.name, Domain.INDEX) for x in variable.indices}
        loop = Scope(scope, {variable.symbol, *counters.values()})
        names = [loop.declare(x) for x in counters.values()]
        with scope.also_varying(loop.varying):
            text = self._exact(found, loop, (CHAIN,), dict(counters))
        body = [*loop.lines, f"{name}[:, {', '.join(f'{x} - 1' for x in names)}] = {text}"]
        for counter, axis in reversed(list(zip(names, variable.indices, strict=True))):
            body = [f"for {counter} in range(1, {length(axis, scope)} + 1):", *indented(body)]
        scope.lines += [f"{name} = {name}.copy()", *body]

    def _exact(self, found: Conditional, scope: Scope, axes: Axes, at: dict[Symbol, Expr]) -> str:
        if not (found.law and _is_drawn(found)):
            return self.enumerator.draw(found, scope, axes, at)
        law = found.law.family(*(substitute(x, at) for x in found.law.parameters))
        name = self.names(found.variable.symbol).rstrip("_")
        drawing = Drawing(self.root, scope, self.unknowns | scope.varying, axes, name)
        code = drawing.draw(law)
        if found.shift is None:
            return code.text
        shift = scope.value(drawing.lowering(substitute(found.shift, at))).aligned(axes)
        return f"{shift.text} + {code.within(Binding.SUM)}"


def _is_drawn(found: Conditional) -> bool:
    """A label's law is enumerated like any other kernel, since its weights would underflow."""
    finite = found.variable.symbol.domain in (Domain.INDEX, Domain.BINARY)
    return found.law is not None and (found.law is found.variable.law or not finite)
