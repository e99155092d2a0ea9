"""Laws and models as LaTeX."""

from __future__ import annotations

import re
from collections.abc import Sequence

from propto.expr import nodes as n
from propto.expr.build import exp
from propto.expr.latex import bracket, latex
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
    return spell(node.name) if isinstance(node, Symbol) else latex(node)


def random_parents(model: Model, variable: Variable) -> tuple[Expr, ...]:
    """As the law uses them: θ_j if that member alone, else the whole of θ."""
    nodes = list(walk(*variable.law.parameters))
    found: list[Expr] = []
    random = {x.symbol for x in model.variables} & variable.parents
    for symbol in (x for x in nodes if isinstance(x, Symbol) and x in random):
        members = [x for x in nodes if isinstance(x, n.Indexed) and x.base == symbol]
        single = len(members) == 1 and set(members[0].indices) <= set(variable.indices)
        found.append(members[0] if single else symbol)
    return tuple(found)


def index_ranges(variable: Variable) -> str:
    pairs = zip(variable.indices, variable.symbol.plates, strict=True)
    return r", \quad ".join(rf"{latex(i)} = 1, \dots, {latex(size)}" for i, size in pairs)


def model_latex(model: Model) -> str:
    """One statement a row, the data first."""
    rows = []
    for variable in reversed(model.variables):
        law, event = variable.law, event_latex([variable.element], random_parents(model, variable))
        row = rf"{event} &\sim {law_latex(law)}"
        if law.family.draw is None:
            row = rf"p({event}) &\propto {latex(_from_log(law.parameters[0]))}"
        rows.append(r", \quad ".join(filter(None, (row, index_ranges(variable)))))
    return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"


def _from_log(node: Expr) -> Expr:
    if isinstance(node, n.Call) and node.function == "log":
        return node.arguments[0]
    return n.ONE if node == n.ZERO else exp(node)
