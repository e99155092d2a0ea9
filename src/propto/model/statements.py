"""Laws and models as LaTeX."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from propto.expr import nodes as n
from propto.expr.build import exp
from propto.expr.comparisons import limits_of
from propto.expr.latex import bracket, condition_latex, latex
from propto.expr.nodes import Expr, Symbol
from propto.expr.spelling import script, spell
from propto.families.family import Family, Law
from propto.model.model import Model, Variable
from propto.model.structure import Case, cases_of, random_parents, reading_order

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


def range_latex(case: Case) -> str:
    """The members that a statement is about."""
    limits = ((i, *limits_of(i, case.condition)) for i in case.variable.indices)
    return r", \quad ".join(
        f"{latex(i)} = {latex(first)}" + rf", \dots, {latex(last)}" * (first != last)
        for i, first, last in limits
    )


class ModelRow(NamedTuple):
    left: str
    right: Law | Expr
    """An improper prior has no law, and is proportional to a formula."""
    members: str


def model_rows(model: Model, variables: Sequence[Variable]) -> Iterator[ModelRow]:
    """A flat prior that only completes another's, as in p(α, β) ∝ 1/(α + β), joins it."""
    improper = [x for x in variables if x.law.family.draw is None]
    flat = [x for x in improper if x.law.parameters[0] == n.ZERO and not x.indices]
    owners = {x.symbol: y for x in flat for y in improper if x.symbol in y.parents}
    for variable in (x for x in variables if x.symbol not in owners):
        partners = [x for x, owner in owners.items() if owner is variable]
        for case in cases_of(model, variable):
            given = [x for x in random_parents(model, case.variable) if x not in partners]
            given += [case.condition] if case.condition and not case.is_range else []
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
