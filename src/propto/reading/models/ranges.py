"""Plates that a law does not fill: the start of a chain, and groups of unequal size.

A member that has no law in the notes gets a fixed one. If it is observed that changes no posterior.
"""

from dataclasses import replace
from itertools import count

from propto.expr import nodes as e
from propto.expr.latex import latex
from propto.expr.nodes import Domain, Expr, Symbol
from propto.expr.traverse import substitute, transform, walk
from propto.families.family import Slot
from propto.model.model import ModelError, Variable
from propto.notes.syntax import NONE, Node
from propto.reading.facts import Fact
from propto.reading.lowering import Lowering
from propto.reading.models.rows import (
    COMPARISONS,
    ONE,
    Draft,
    Row,
    Span,
    bound_in,
    node,
    relation,
    shown,
)


def plate_sizes(draft: Draft) -> list[Span]:
    """Record each index's last value; return the ranges such as i = 1, …, n_j of the data."""
    reading, ragged = draft.reading, []
    spans = [x.span for x in draft.rows if x.span]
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
    filler = "0" if variable.symbol.domain is Domain.COUNT else "any value that it can take"
    draft.assumptions.append(
        f"As an array, ${latex(variable.element)}$ is padded to the largest ${latex(size)}$, "
        f"with {filler}, which is ignored."
    )
    return _only_where(draft, e.Indicator(index, "<=", size), variable)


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


def confined(draft: Draft, lowering: Lowering, variable: Variable) -> Variable:
    """To the members that its statement is about: from t = 2, or where i < j."""
    row = next((x for x in draft.rows if x.is_law and _is_about(x, variable)), None)
    letters = {x.name for x in variable.indices}
    tests = [x for x in draft.trailing(row) if x.relation in COMPARISONS] if row else []
    for test in (x for x in tests if x.left.value in letters and not x.left.children):
        if row and not draft.is_observed(row.symbols[0]):
            raise draft.error(test, f"some members of {variable.symbol.name} have no law")
        condition = node("indicator", relation(test.left, test.relation, test.right))
        variable = _only_where(draft, lowering.lower(condition, bound_in(variable)), variable)
    for time in variable.indices:
        first = _first_value(draft, row, variable, time)
        variable = _started(draft, variable, time, lowering.lower(first) if first else None)
    return variable


def _is_about(row: Row, variable: Variable) -> bool:
    return variable.symbol.name.removesuffix("^2") in (x.value for x in row.symbols)


def _first_value(draft: Draft, row: Row | None, variable: Variable, time: Symbol) -> Node | None:
    """The range beside the statement; for a chain with none, the latest start in the notes."""
    for rows in (draft.trailing(row) if row else [], draft.rows * bool(_lags(variable, time))):
        if firsts := [x.span.first for x in rows if x.span and x.left.value == time.name]:
            return max(firsts, key=lambda first: first != ONE)
    return None


def _started(draft: Draft, variable: Variable, time: Symbol, start: Expr | None) -> Variable:
    """A law that uses x_{t-1} starts from x_0, or else at t = 2."""
    lags, name = _lags(variable, time), variable.symbol.name
    order = max(lags.values(), default=0)
    parts = set(walk(*variable.law.parameters))
    opened = next(k for k in count() if e.Indicator(time, "=", e.as_expr(k + 1)) not in parts)
    if opened >= max(order, 1) or (not lags and start in (None, e.ONE)):
        return variable
    if opened and isinstance(start, e.Number):
        raise ModelError(f"{name}_{opened + 1} has no law, though {name}_1 has", variable.line)
    if start is None or (isinstance(start, e.Number) and start.value <= order):
        if opened or start not in (None, e.ONE):
            raise ModelError(f"the law of {name} looks back past its start", variable.line)
        domain = variable.symbol.domain
        if domain is not Domain.INDEX and (start or not domain.discrete):
            earlier = {x: _with_initial_values(x, time, lag) for x, lag in lags.items()}
            parameters = (transform(x, earlier.get) for x in variable.law.parameters)
            return replace(variable, law=variable.law.family(*parameters))
        start = e.as_expr(order + 1)
    first = latex(substitute(variable.element, {time: e.ONE}))
    before = (
        f"${first}$"
        if start == e.as_expr(2)
        else f"${latex(variable.element)}$ before ${time.name} = {latex(start)}$"
    )
    if draft.is_observed(Node("symbol", name)):
        draft.assumptions.append(f"The model is conditional on {before}.")
    elif lags:
        draft.assumptions.append(f"No law is stated for {before}, so the one shown is taken.")
    else:
        raise ModelError(f"{first} has no law; make it a symbol of its own", variable.line)
    return _only_where(draft, e.Indicator(start, "<=", time), variable)


def _lags(variable: Variable, time: Symbol) -> dict[Expr, int]:
    """How far back each member that the law uses lies."""
    found: dict[Expr, int] = {}
    for member in (x for x in walk(*variable.law.parameters) if isinstance(x, e.Indexed)):
        for index in member.indices:
            match index:
                case e.Add((first, e.Neg(e.Number(lag)))) if first == time:
                    found[member] = int(lag)
    return found


def _with_initial_values(lagged: Expr, time: Symbol, lag: int) -> Expr:
    """x_{t-1}, which is x_0 for t = 1."""
    assert isinstance(lagged, e.Indexed)
    base = lagged.base
    value: Expr = lagged
    kept = [
        x for x in zip(lagged.indices, base.plates, strict=True) if time not in x[0].free_symbols
    ]
    indices, plates = (tuple(x[part] for x in kept) for part in (0, 1))
    for step in range(lag, 0, -1):
        name = f"{base.name}_0" if step == lag else f"{base.name}_{{{step - lag}}}"
        symbol = replace(base, name=name, plates=plates)
        first = e.Indicator(time, "=", e.as_expr(step))
        value = e.Where(first, symbol[indices] if symbol.plates else symbol, value)
    return value


def _only_where(draft: Draft, condition: Expr, variable: Variable) -> Variable:
    """A known number of trials bounds the data, and stays; an unknown one is 0 elsewhere."""
    law, parameters = variable.law, []
    for value, slot in zip(law.parameters, law.family.parameters.values(), strict=True):
        known = not any(draft.law_of(x.name) for x in value.free_symbols)
        stays = known and (value in law.bounds or slot.domain is Domain.COUNT)
        if value in law.bounds and not known and slot.domain is not Domain.COUNT:
            message = f"the support of {variable.symbol.name} moves, so every member needs the law"
            raise ModelError(message, variable.line)
        parameters.append(value if stays else e.Where(condition, value, _any_value(value, slot)))
    return replace(variable, law=law.family(*parameters))


def _any_value(parameter: Expr, slot: Slot) -> Expr:
    """A valid one, which depends on no unknown."""
    rows, cols = parameter.shape
    if slot.domain is Domain.POSITIVE_DEFINITE and not parameter.is_scalar:
        return e.Identity(rows)
    shares = {Domain.UNIT: e.ONE / 2, Domain.SIMPLEX: e.ONE / rows}
    value = e.ZERO if slot.domain in (Domain.REAL, Domain.COUNT) else shares.get(slot.domain, e.ONE)
    return value if parameter.is_scalar else e.Filled(value, rows, cols)
