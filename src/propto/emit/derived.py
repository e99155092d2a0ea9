"""Everything that can be derived from a model, in the formats of `propto derive`."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from propto.derive.conditionals import full_conditionals
from propto.derive.densities import without_padding
from propto.derive.marginals import predictive
from propto.derive.naming import model_namer
from propto.derive.posteriors import Posterior, exact_posterior
from propto.derive.propriety import verdict
from propto.derive.results import Conditional, Derivation, DerivationError, ImproperError
from propto.emit.document import Display, Document, Heading
from propto.emit.formats import to_handout, to_latex, to_markdown, to_text
from propto.emit.sections import Writer, inline, listed
from propto.expr.latex import latex
from propto.expr.names import python_name
from propto.expr.spelling import accented
from propto.families.family import Law
from propto.model.model import Model, ModelError, Variable
from propto.model.statements import law_latex
from propto.model.structure import reading_order
lazy from propto.emit.python.gibbs import gibbs_module


def render(model: Model, format: str) -> str:
    if format not in _FORMATS:
        raise ValueError(f"the format is one of {', '.join(_FORMATS)}, and not {format!r}")
    if not model.unknowns:
        raise ModelError("every variable is observed, so there is nothing to derive")
    return _FORMATS[format](model)


def _whole_file(document: Document) -> str:
    return to_handout([(document.title, to_latex(document))])


def _sampler(model: Model) -> str:
    return gibbs_module(model)


_FORMATS: dict[str, Callable[[Model], str]] = {
    "text": lambda model: to_text(describe(model)),
    "markdown": lambda model: to_markdown(describe(model)),
    "latex": lambda model: _whole_file(describe(model)),
    "json": lambda model: json.dumps(summary(model), indent=2) + "\n",
    "numpy": _sampler,
}


def describe(model: Model) -> Document:
    writer = Writer()
    writer.model(model)
    data = [inline(x.symbol) for x in model.variables if x.symbol in model.observed]
    writer.say(f"We observe {listed(data)}." * bool(data))
    for conditional in _in_reading_order(model):
        variable = conditional.variable
        name = inline(variable.symbol if conditional.stacked else variable.element)
        writer.blocks.append(Heading(f"The full conditional of {name}"))
        writer.derivation(conditional.derivation)
    posterior, caveat = _posterior(model)
    writer.blocks.extend([Heading("The posterior")] * bool(caveat))
    writer.say(caveat)
    for title, derivations in _closed_forms(model, posterior) if posterior else ():
        writer.blocks.extend([Heading(title)] * bool(derivations))
        for derivation in derivations:
            writer.derivation(derivation)
    return Document("The model", tuple(writer.blocks))


def _in_reading_order(model: Model) -> list[Conditional]:
    found = {x.variable.symbol: x for x in full_conditionals(model, blocks=False)}
    return [found[x.symbol] for x in reading_order(model) if x.symbol in found]


def _posterior(model: Model) -> tuple[Posterior | None, str]:
    """What cannot be verified is left out; the full conditionals stand without it."""
    try:
        found = exact_posterior(model)
    except ImproperError as error:
        return None, f"The posterior is improper whatever the data: {error.reason}."
    except DerivationError:
        found = None
    return found, "" if found else verdict(model)


def _closed_forms(model: Model, posterior: Posterior) -> list[tuple[str, tuple[Derivation, ...]]]:
    sections: list[tuple[str, tuple[Derivation, ...]]] = [
        ("The posterior", (posterior.derivation,)),
        ("The marginal likelihood", (posterior.evidence,) if posterior.evidence else ()),
    ]
    settled = {x.symbol for x in posterior.factors}
    future = [x for x in model.unknowns if x.symbol not in settled]
    for variable in future or _replicates(model):
        known = variable in model.variables
        larger = model if known else replace(model, variables=(*model.variables, variable))
        try:
            found = predictive(larger, posterior.factors, variable.symbol)
        except DerivationError:
            continue
        name = inline(variable.element)
        title = f"The predictive law of {name if known else 'a new observation ' + name}"
        sections.append((title, found.derivations if found else ()))
    return sections


def _replicates(model: Model) -> list[Variable]:
    """A new draw of each observed variable that has no children, from the law of one member."""
    taken, found = model_namer(model).taken, []
    for variable in (without_padding(model, x).variable for x in model.variables):
        name = accented(r"\tilde", variable.symbol.name)
        fresh = python_name(name) not in taken and not model.children(variable.symbol)
        if variable.symbol in model.observed and fresh and _can_be_drawn_again(variable):
            used = {x for value in variable.law.parameters for x in value.free_symbols}
            indices = tuple(i for i in variable.indices if i in used)
            plates = tuple(variable.symbol.plates[variable.indices.index(i)] for i in indices)
            symbol = replace(variable.symbol, name=name, plates=plates)
            found.append(Variable(symbol, variable.law, indices))
    return found


def _can_be_drawn_again(variable: Variable) -> bool:
    """A chain, or a density that is written out, uses the variable's own values."""
    return all(variable.symbol not in x.free_symbols for x in variable.law.parameters)


def summary(model: Model) -> dict[str, Any]:
    return {
        "conditionals": list(map(_entry, _in_reading_order(model))),
        "assumptions": list(model.assumptions),
    }


def _entry(conditional: Conditional) -> dict[str, Any]:
    derivation = conditional.derivation
    law = derivation.conclusions[0].law if derivation.conclusions else None
    writer = Writer()
    writer.derivation(replace(derivation, steps=() if law else derivation.steps[-1:]))
    rows = [row for block in writer.blocks if isinstance(block, Display) for row in block.rows]
    relations = (
        f"{left} {relation} {law_latex(right) if isinstance(right, Law) else latex(right)}"
        for left, relation, right, *_ in rows
    )
    return {
        "variable": python_name(conditional.variable.symbol.name),
        "family": law.family.name if law else None,
        "latex": r", \quad ".join(relations),
        "parameters": dict(zip(law.family.parameters, map(latex, law.parameters), strict=True))
        if law
        else None,
        "steps": [{"latex": latex(x.expression), "reason": x.reason} for x in derivation.steps],
        "spoiler": conditional.spoiler and latex(conditional.spoiler),
        "must_be_positive": [latex(x.positive) for x in conditional.conditions],
    }
