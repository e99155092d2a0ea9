"""Telling the error term of a regression from its other terms."""

from propto.notes.syntax import NONE, Node
from propto.reading.chains import Chain
from propto.reading.conventions import forms_of
from propto.reading.declarations import Declaration
from propto.reading.definitions import Definition
from propto.reading.terms import names_in, stem

EPSILONS = ("\\epsilon", "\\varepsilon")
_USUAL = (*EPSILONS, "e", "u", "\\eta", "E")


def is_centred(law: Node) -> bool:
    located = law.kind == "law" and any(
        form.convention.startswith(("mean,", "location")) for form in forms_of(law)
    )
    return located and law[2].value == "0"


def last_term(equation: Definition) -> Node:
    """The symbol that ends a sum for a Latin letter, with as many indices as that has."""
    head, body = equation.head, equation.bodies[-1]
    if head.kind != "symbol" or body.kind != "add" or stem(head.value).startswith("\\"):
        return NONE
    fits = body[-1].kind == "symbol" and len(body[-1].children) == len(head.children)
    return body[-1] if fits else NONE


def error_term(equation: Definition, law: Declaration, nearby: list[Chain]) -> Node:
    """The term with this law, if it has a usual letter or stands where an error does."""
    head, body, name = equation.head, equation.bodies[-1], law.names[0]
    if head.kind != "symbol" or body.kind != "add" or head.value == name:
        return NONE
    term = next((x for x in body.children if x.kind == "symbol" and x.value == name), NONE)
    if stem(name) in _USUAL:
        return term
    laws = (y.tree for x in nearby for y in x.sides if y.relation == "\\sim")
    predictor = head.value in names_in(*(z for y in laws for z in y.children[2:]))
    beside = abs(law.chain.position - equation.chain.position) <= 2
    return term if term is last_term(equation) and beside and not predictor else NONE
