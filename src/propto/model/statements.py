"""Laws and models as LaTeX."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from propto.expr import nodes as n
from propto.expr.build import exp
from propto.expr.comparisons import limits_of, negated
from propto.expr.latex import bracket, condition_latex, is_shorthand, latex
from propto.expr.nodes import Expr, Symbol
from propto.expr.spelling import script, spell
from propto.expr.traverse import walk
from propto.families.family import Family, Law
from propto.model.model import Model, Variable

_PEOPLE = re.findall(
    r"\w+", "Bernoulli Cauchy Dirichlet F Gaussian Laplace Pareto Poisson Student Weibull Wishart"
)
_NAMES = {"chi2": r"\chi^2", "Inv-chi2": r"\text{Inv-}\chi^2", "t": "t"}


def family_words(family: Family) -> str:
    """Its name in a sentence: "inverse Wishart"."""
    words = re.findall("[A-Z][a-z]*", family.name)
    text = " ".join(word if word in _PEOPLE else word.lower() for word in words)
    return text.replace("Student t", "Student-t")


def law_parts(law: Law) -> tuple[str, tuple[Expr, ...]]:
    """The law's name, and what goes in the brackets after it."""
    spelling, parameters = law.family.spellings[0], law.parameters
    name = _NAMES.get(spelling, rf"\mathrm{{{spelling}}}")
    if len(parameters) == 1 and isinstance(parameters[0], n.Blocks):
        return name, parameters[0].blocks
    if spelling == "t":
        return name + script("_", latex(parameters[0])), parameters[1:]
    return name, parameters


def law_latex(law: Law) -> str:
    name, parameters = law_parts(law)
    if len(parameters) == 1 and isinstance(parameters[0], n.Stack):
        return name + latex(parameters[0].T)
    return name + bracket(", ".join(map(latex, parameters)))


def event_latex(left: Sequence[Expr], given: Sequence[Expr]) -> str:
    r"""a, b \mid c, d."""
    return r" \mid ".join(", ".join(map(_member, side)) for side in (left, given) if side)


def _member(node: Expr) -> str:
    if isinstance(node, n.Indicator):
        return condition_latex(node)
    return spell(node.name) if isinstance(node, Symbol) else latex(node)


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


def range_latex(case: Case) -> str:
    """The members that a statement is about."""
    limits = ((i, *limits_of(i, case.condition)) for i in case.variable.indices)
    return r", \quad ".join(
        f"{latex(i)} = {latex(first)}" + rf", \dots, {latex(last)}" * (first != last)
        for i, first, last in limits
    )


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


class ModelRow(NamedTuple):
    left: str
    right: Law | Expr
    """An improper prior has no law, and is proportional to a formula."""
    members: str


def model_rows(model: Model, variables: Sequence[Variable]) -> Iterator[ModelRow]:
    """A flat prior that only completes another's, as in p(α, β) ∝ 1/(α + β), joins it."""
    improper = [x for x in variables if x.law.family.draw is None]
    flat = [x for x in improper if x.law.parameters[0] == n.ZERO and not x.indices]
    joined: dict[Expr, Expr] = {
        x.symbol: y.symbol for x in flat for y in improper if x.symbol in y.parents
    }
    for variable in (x for x in variables if x.symbol not in joined):
        for case in cases_of(model, variable):
            given = [
                x
                for x in random_parents(model, case.variable)
                if x not in joined or joined[x] != variable.symbol
            ]
            given += [case.condition] if case.condition and not case.is_range else []
            partners = [x for x, y in joined.items() if y == variable.symbol]
            event, law = event_latex([variable.element, *partners], given), case.variable.law
            if variable in improper:
                yield ModelRow(f"p({event})", _from_log(law.parameters[0]), range_latex(case))
            else:
                yield ModelRow(event, law, range_latex(case))


def model_latex(model: Model) -> str:
    """One statement a row."""
    rows = []
    for left, right, members in model_rows(model, reading_order(model)):
        stated = (
            rf"\sim {law_latex(right)}" if isinstance(right, Law) else rf"\propto {latex(right)}"
        )
        rows.append(r", \quad ".join(filter(None, (f"{left} &{stated}", members))))
    return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"


def _from_log(node: Expr) -> Expr:
    if isinstance(node, n.Call) and node.function == "log":
        return node.arguments[0]
    return n.ONE if node == n.ZERO else exp(node)
