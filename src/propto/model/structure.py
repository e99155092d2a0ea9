"""How a model is told: each variable's parents and cases, and the order of the statements."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from propto.expr import nodes as n
from propto.expr.comparisons import limits_of, negated
from propto.expr.latex import is_shorthand
from propto.expr.nodes import Expr, Symbol
from propto.expr.traverse import walk
from propto.families.family import Law
from propto.model.model import Model, Variable


def random_parents(model: Model, variable: Variable) -> tuple[Expr, ...]:
    """As the law uses them: θ_j if that member alone, else the whole of θ."""
    nodes = list(walk(*variable.law.parameters))
    starts = {x.then for x in nodes if isinstance(x, n.Where) and is_shorthand(x)}
    random = {x.symbol for x in model.variables} - starts
    random -= {variable.symbol} if variable.law.family.draw is None else set()
    found: list[Expr] = []
    for symbol in (x for x in nodes if isinstance(x, Symbol) and x in random):
        members = [x for x in nodes if isinstance(x, n.Indexed) and x.base == symbol]
        indices = {x for member in members for at in member.indices for x in at.free_symbols}
        found += members if members and indices <= set(variable.indices) else [symbol]
    return tuple(found)


class Case(NamedTuple):
    """A variable with the law that it has where a comparison holds."""

    variable: Variable
    condition: n.Indicator | None = None

    @property
    def is_range(self) -> bool:
        """Whether the condition only narrows the range of an index."""
        indices = self.variable.indices
        return any(limits_of(i, self.condition) != limits_of(i, None) for i in indices)


def cases_of(model: Model, variable: Variable) -> list[Case]:
    """Two, if the parameters switch together. Data with a fixed law are no case: they only pad."""
    parameters = variable.law.parameters
    switched = [x for x in parameters if isinstance(x, n.Where) and not is_shorthand(x)]
    tests = {x.condition for x in switched}
    test = tests.pop() if len(tests) == 1 else None
    if not isinstance(test, n.Indicator):
        return [Case(variable)]
    on, off = (
        replace(variable, law=_branch(variable.law, switched, side))
        for side in ("then", "otherwise")
    )
    fixed = all(x.domain is n.Domain.SIZE for y in switched for x in y.otherwise.free_symbols)
    ranged = Case(on, test).is_range or test.free_symbols <= {*variable.indices}
    if fixed and ranged and variable.symbol in model.observed and not random_parents(model, off):
        known = test.free_symbols.isdisjoint(x.symbol for x in model.unknowns)
        return [Case(on, test)] if known else [Case(variable)]
    return [Case(on, test), Case(off, negated(test))]


def _branch(law: Law, switched: Sequence[Expr], side: str) -> Law:
    return law.family(*(getattr(x, side) if x in switched else x for x in law.parameters))


def reading_order(model: Model) -> list[Variable]:
    """As in the notes; within a line, from the data up to each parent as it is used, or back."""
    placed: list[Variable] = []
    used: list[Expr] = []
    waiting = [*model.variables]
    while waiting:
        ready = [x for x in waiting if not any(x.symbol in y.parents for y in waiting)]
        first = min(ready, key=lambda x: _urgency(model, x.symbol, used))
        waiting.remove(first)
        placed.append(first)
        used += walk(*first.law.parameters)
    data_last = (placed[0].line or 0) > min(x.line or 0 for x in placed) if placed else False
    return sorted(placed[::-1] if data_last else placed, key=lambda x: x.line or 0)


def _urgency(model: Model, symbol: Symbol, used: list[Expr]) -> tuple[bool, int]:
    return symbol not in model.observed, used.index(symbol) if symbol in used else -1
