"""A run of factors as it was written, and the differentials and limits among them."""

from typing import TYPE_CHECKING, NamedTuple

from propto.notes.syntax import NONE, Node, NotationError, spanning
from propto.reading.lexicon import is_bracket, is_span, plain_name

if TYPE_CHECKING:
    from propto.reading.notation import Notation


INTEGRALS = {"int": 1, "iint": 2, "iiint": 3}


class Factor(NamedTuple):
    mark: str
    """What joins it to the factor before: a space, `*`, `/` or `⊗`."""
    node: Node


def done(node: Node) -> Node:
    """A node that is read already, standing among those that are not."""
    return node.become("read", "", node)


def factors_in(node: Node) -> list[Factor]:
    if node.kind != "product":
        return [Factor(" ", node)]
    return [Factor(mark, x) for mark, x in zip(" " + node.value, node.children, strict=True)]


def product_of(factors: list[Factor]) -> Node:
    if len(factors) == 1:
        return factors[0].node
    return spanning("product", "".join(x.mark for x in factors[1:]), *(x.node for x in factors))


def mentions(node: Node, letter: str) -> bool:
    return any(x.kind in ("name", "symbol") and x.value == letter for x in node.walk())


def differentials(factors: list[Factor], after: int | None = None) -> list[int]:
    """Where each `d` of a `dx` stands, once an integral sign has been passed."""
    if after is None:
        signs = [
            k
            for k, x in enumerate(factors)
            if x.node.kind == "operator" and x.node.value in INTEGRALS
        ]
        after = signs[0] if signs else len(factors)
    return [
        k
        for k in range(after + 1, len(factors) - 1)
        if plain_name(factors[k].node) == "d"
        and not (factors[k].node.kind == "scripts" and factors[k].node[1])
        and factors[k + 1].mark == " "
        and (plain_name(factors[k + 1].node) or is_bracket(factors[k + 1].node))
    ]


def implicit_index(notation: Notation, factors: list[Factor]) -> list[str]:
    for factor in factors:
        for node in factor.node.walk():
            if node.kind == "script" or node.kind == "symbol":
                for inner in node.walk():
                    if inner.value in notation.lexicon.indices and inner.kind in ("name", "symbol"):
                        return [inner.value]
    raise NotationError("a sum or product has no index")


def filter_of(operator: Node) -> Node:
    """The condition of a sum over `i : z_i = k` or `j ≠ i`."""
    limit = operator[0][0] if operator[0] else NONE
    limit = limit[0] if limit.kind == "group" else limit
    if limit.kind == "list" and limit.value in (":", "|") and limit[1].kind == "relation":
        return limit[1]
    return limit if limit.kind == "relation" and limit.value == "\\neq" else NONE


def subset_of(operator: Node) -> Node:
    """The A of a sum over i ∈ A, unless it is a calligraphic letter, which names all values."""
    limit = operator[0][0] if operator[0] else NONE
    name = plain_name(limit[1]) if limit.kind == "relation" and limit.value == "\\in" else ""
    return limit[1] if name and not name.startswith("\\math") else NONE


def limits_of(notation: Notation, operator: Node) -> tuple[Node, Node]:
    limit = operator[0][0] if operator[0] else NONE
    if filter_of(operator):
        return NONE, notation.measure(operator[1])
    limit = (
        limit[-1]
        if limit.kind == "list" and limit.value.strip(",") == "" and limit[0].kind == "name"
        else limit
    )
    upper = notation.measure(operator[1])
    if limit.kind == "list":
        raise NotationError(f"the limit `{operator[0].value}` is not understood")
    if limit.kind != "relation":
        return NONE, upper
    if is_span(limit):
        return notation.read(limit[0][0]), notation.read(limit[1])
    if limit.value == "=":
        return notation.read(limit[1]), upper
    if limit.value == "\\geq" and not upper:
        return notation.read(limit[1]), Node("symbol", "\\infty")
    members = limit[1][0] if limit[1].kind == "group" else NONE
    if limit.value == "\\in" and members.kind == "list" and members[0].kind == "number":
        return members[0], notation.read(members[-1])
    if limit.value == "\\in" and plain_name(limit[1]):
        return NONE, NONE
    raise NotationError(f"the limit `{operator[0].value}` is not understood")


def derivative_parts(node: Node) -> tuple[Node | None, list[Node]]:
    """What a fraction differentiates (NONE if what follows it) and by what; None if it is none."""
    if node.kind != "frac":
        return None, []
    above, below = factors_in(node[0]), factors_in(node[1])
    marks = ("d", "\\partial")
    if (
        plain_name(above[0].node) not in marks
        or plain_name(below[0].node) not in marks
        or len(below) < 2
    ):
        return None, []
    variables = [x.node for x in below if plain_name(x.node) not in marks]
    order = above[0].node[2].value if above[0].node.kind == "scripts" else "1"
    if order.isdigit() and int(order) > len(variables) == 1 and int(order) < 5:
        raised = variables[0]
        if raised.kind == "scripts" and raised[2].value == order:
            variables = [raised.holding(raised[0], raised[1], NONE)] * int(order)
    if str(len(variables)) != order:
        return None, []
    return product_of(above[1:]) if len(above) > 1 else NONE, variables
