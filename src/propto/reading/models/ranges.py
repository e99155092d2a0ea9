"""Plates that a law does not fill: the start of a chain, and groups of unequal size.

A member that has no law in the notes gets a fixed one. If it is observed that changes no posterior.
"""

from __future__ import annotations

from dataclasses import replace

from propto.expr import nodes as e
from propto.expr.latex import latex
from propto.expr.nodes import Domain, Expr, Symbol
from propto.expr.traverse import substitute, transform, walk
from propto.families.family import Slot
from propto.model.model import ModelError, Variable
from propto.notes.syntax import NONE, Node
from propto.reading.facts import Fact
from propto.reading.models.rows import ONE, Draft, Span, node, relation, shown


def plate_sizes(draft: Draft) -> list[Span]:
    """Record each index's last value; return the ranges such as i = 1, …, n_j of the data."""
    reading, ragged = draft.reading, []
    spans = [x.span for x in draft.rows if x.span and x.span.first.kind == "number"]
    stated = {x.letter.value for x in spans}
    reading.ranges = [(0, letter, x) for _, letter, x in reading.ranges if letter not in stated]
    for span in spans:
        last = span.last
        if last.kind == "symbol" and last.children:
            carriers = [y for x in draft.rows if x.is_law for y in x.symbols]
            carriers = [x for x in carriers if span.letter in x.children]
            if all(draft.is_observed(x) and {*last.children} < {*x.children} for x in carriers):
                ragged.append(span)
                reading.facts.insert(0, Fact(0, last, domain=Domain.COUNT))
                last = Node("symbol", rf"{last.value}_{{\max}}")
            else:
                common = shown(last.holding())
                draft.assumptions.append(f"All the {shown(last)} are taken to equal {common}.")
        if last.kind in ("symbol", "number", "add"):
            reading.ranges.append((0, span.letter.value, last))
    return ragged


def padded(draft: Draft, variable: Variable, span: Span) -> Variable:
    """y_{ij} for i ≤ n_j, in an array that is as long as the largest group."""
    index = next((x for x in variable.indices if x.name == span.letter.value), None)
    if index is None:
        return variable
    letters = [x.value for x in span.last.children]
    groups = tuple(x for letter in letters for x in variable.indices if x.name == letter)
    plates = tuple(x.levels or e.ONE for x in groups)
    size = Symbol(span.last.value, Domain.COUNT, plates=plates)[groups]
    draft.assumptions.append(
        f"As an array, ${latex(variable.element)}$ is padded to the largest ${latex(size)}$; "
        "the padding is ignored."
    )
    return _only_where(e.Indicator(index, "<=", size), variable)


def initial_states(draft: Draft) -> None:
    """Where x_0 has a law, it is x_{t-1} for t = 1, and so has the shape of the others."""

    def change(part: Node) -> Node | None:
        step = part[-1] if part.kind == "symbol" and part.children else part
        lagged = step.kind == "add" and step.children[1:] == (node("neg", ONE),)
        if not (lagged and step is not part and draft.law_of(f"{part.value}_0")):
            return None
        first = part.become("symbol", f"{part.value}_0", *part.children[:-1])
        return node("cases", first, relation(step[0], "=", ONE), part, NONE)

    draft.rewrite(change)


def started(draft: Draft, variable: Variable) -> Variable:
    """A law that uses x_{t-1} starts from x_0, or else at t = 2."""
    lags = {x: lag for x in walk(*variable.law.parameters) if (lag := _lag(x, variable))}
    if not lags:
        return variable
    time, order = max(lags.values(), key=lambda lag: lag[1])
    opened = e.Indicator(time, "=", e.ONE) in walk(*variable.law.parameters)
    if opened and order == 1:
        return variable
    start = _first_value(draft, time.name)
    if start is None or start <= order:
        if opened or (start or 1) > 1:
            raise ModelError(
                f"{latex(max(lags, key=lambda x: lags[x][1]))} falls before the start",
                variable.line,
            )
        if not variable.symbol.domain.discrete:
            earlier = {x: _with_initial_values(x, *lag) for x, lag in lags.items()}
            parameters = (transform(x, earlier.get) for x in variable.law.parameters)
            return replace(variable, law=variable.law.family(*parameters))
        start = order + 1
    guarded = _only_where(e.Indicator(e.as_expr(start), "<=", time), variable)
    ends = dict.fromkeys(substitute(variable.element, {time: e.as_expr(t)}) for t in (1, start - 1))
    before = (" and " if start == 3 else " to ").join(f"${latex(x)}$" for x in ends)
    if draft.is_observed(Node("symbol", variable.symbol.name)):
        draft.assumptions.append(f"The model is conditional on {before}.")
    else:
        draft.assumptions.append(f"No law is stated for {before}, so the one shown is taken.")
    return guarded


def _lag(node: Expr, variable: Variable) -> tuple[Symbol, int] | None:
    for index in node.indices if isinstance(node, e.Indexed) else ():
        match index:
            case e.Add((Symbol() as time, e.Neg(e.Number(lag)))) if time in variable.indices:
                return time, int(lag)
    return None


def _first_value(draft: Draft, letter: str) -> int | None:
    spans = (x.span for x in draft.rows if x.span and x.span.letter.value == letter)
    return max((int(x.first.value) for x in spans if x.first.value.isdigit()), default=None)


def _with_initial_values(lagged: Expr, time: Symbol, lag: int) -> Expr:
    """x_{t-1}, which is x_0 for t = 1."""
    assert isinstance(lagged, e.Indexed)
    base, value = lagged.base, lagged
    kept = [
        x for x in zip(lagged.indices, base.plates, strict=True) if time not in x[0].free_symbols
    ]
    indices, plates = (tuple(x[part] for x in kept) for part in (0, 1))
    for step in range(lag, 0, -1):
        name = f"{base.name}_0" if step == lag else f"{base.name}_{{{step - lag}}}"
        symbol = replace(base, name=name, plates=plates)
        first = e.Indicator(time, "=", e.as_expr(step))
        value = e.Where(first, symbol[indices] if symbol.plates else symbol, value)  # type: ignore[assignment]
    return value


def _only_where(condition: Expr, variable: Variable) -> Variable:
    law = variable.law
    pairs = zip(law.parameters, law.family.parameters.values(), strict=True)
    parameters = (e.Where(condition, x, _any_value(x, slot)) for x, slot in pairs)
    return replace(variable, law=law.family(*parameters))


def _any_value(parameter: Expr, slot: Slot) -> Expr:
    """A valid value that depends on no unknown. A number of trials bounds the data, and stays."""
    rows, cols = parameter.shape
    if slot.domain is Domain.COUNT:
        return parameter
    if slot.domain is Domain.POSITIVE_DEFINITE and not parameter.is_scalar:
        return e.Identity(rows)
    entry = {Domain.REAL: e.ZERO, Domain.UNIT: e.ONE / 2, Domain.SIMPLEX: e.ONE / rows}
    value = entry.get(slot.domain, e.ONE)
    return value if parameter.is_scalar else e.Filled(value, rows, cols)
