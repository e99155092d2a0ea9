"""The statements that start the chains."""

from propto.derive.results import Conditional
from propto.emit.python.arrays import CHAIN
from propto.emit.python.kernels import log_kernel
from propto.emit.python.laws import shape_text
from propto.emit.python.lowering import Lowering
from propto.emit.python.plan import Plan
from propto.emit.python.scope import Scope
from propto.emit.python.steps import domain_word
from propto.expr.nodes import ONE, ZERO, Domain, Expr, Symbol
from propto.model.model import Model, Variable


def starts(plan: Plan, root: Scope) -> list[str]:
    """Parents first, each inside the limits that the data and the earlier ones set."""
    waiting = {x.variable.symbol for x in plan.conditionals}
    scope, lowering = Scope(root, waiting), Lowering(waiting)
    for found in plan.conditionals:
        symbol, axes = found.variable.symbol, (CHAIN, *found.variable.indices)
        shape = shape_text(root, axes, symbol.shape)
        if data := _clustered(plan.model, found.variable):
            levels = root.code(symbol.levels).text if symbol.levels else "2"
            text = f"starting_labels(rng, {root.code(data).text}, {shape}, {levels})"
            text += " - 1.0" * (symbol.domain is Domain.BINARY)
        else:
            arguments = ["rng", domain_word(symbol), shape]
            for word, limit in zip(("lower", "upper"), _limits(found, waiting), strict=True):
                if limit is not None and symbol.is_scalar:
                    arguments.append(f"{word}={scope.value(lowering(limit)).aligned(axes).text}")
            text = f"starting_value({', '.join(arguments)})"
            text = f"np.intp({text})" if symbol.domain is Domain.INDEX else text
        scope.lines.append(f"{root.code(symbol).text} = {text}")
        waiting.remove(symbol)
    return scope.lines


def start_function(plan: Plan, root: Scope) -> str:
    """The source for the sampler's start. A mixture's is the best of many, by the log joint."""
    if not any(_is_labels(x.symbol) for x in plan.model.unknowns):
        return "start"
    symbols = [x.variable.symbol for x in plan.conditionals]
    inner = Scope(root, symbols)
    text = inner.value(Lowering(symbols)(log_kernel(plan.model.variables, symbols))).text
    function = root.define("log_joint", [root.code(x).text for x in symbols], inner, text)
    return f"lambda: best_start(start, step, {function})"


def _is_labels(symbol: Symbol) -> bool:
    finite = symbol.domain is Domain.BINARY or (symbol.domain is Domain.INDEX and symbol.levels)
    return bool(finite and symbol.plates)


def _clustered(model: Model, labels: Variable) -> Symbol | None:
    """The data whose rows these labels put into groups."""
    symbol = labels.symbol
    if not _is_labels(symbol) or len(symbol.plates) != 1:
        return None
    data = (x.symbol for x in model.children(symbol) if x.symbol in model.observed)
    return next((x for x in data if x.plates[:1] == symbol.plates), None)


def _limits(found: Conditional, waiting: set[Symbol]) -> list[Expr | None]:
    symbol = found.variable.symbol
    natural = {Domain.INDEX: (ONE, symbol.levels), Domain.BINARY: (ZERO, ONE)}
    fallbacks = natural.get(symbol.domain, (None, None))
    sides = zip((found.lower, found.upper), found.variable.law.bounds, fallbacks, strict=True)
    return [next((x for x in side if x and not x.free_symbols & waiting), None) for side in sides]
