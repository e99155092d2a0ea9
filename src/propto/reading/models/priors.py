"""Laws in a form that the reader would take for another."""

from __future__ import annotations

from propto.expr.nodes import Domain
from propto.notes.syntax import Node
from propto.reading.conventions import forms_of
from propto.reading.facts import Fact
from propto.reading.models.rows import DOTS, ONE, ZERO, Draft, Row, complement, node
from propto.reading.terms import Subject, is_density, members, stem, subject_of

_INFINITY = Node("symbol", "\\infty")
_TWO = Node("number", "2")


def _families(row: Row) -> set[str]:
    return {form.family.name for form in forms_of(row.right)} if row.is_law else set()


def samples(draft: Draft) -> None:
    """`y_1, …, y_n ~ N(μ, Σ)` is a law for each y_i, and not for the vector of them."""
    for row in [x for x in draft.rows if x.is_law and x.left.kind == "array"]:
        if not (_families(row) & {"Dirichlet", "Multinomial"} or row.right[1] == row.left[0]):
            index = _index_of(draft, row.left)
            member = row.left.become("symbol", row.left.value, index)
            span = row.saying(index, "=", node("tuple", ONE, DOTS, row.left[0]))
            draft.swap(row, row.saying(member, "\\sim", row.right, row.given), span)


def _index_of(draft: Draft, array: Node) -> Node:
    """The letter that its members have elsewhere, or else one that runs to no other size."""
    for part in (x for row in draft.rows for x in row.right.walk()):
        own = part.kind == "symbol" and part.value == array.value and len(part.children) == 1
        if own and part[0].kind == "symbol" and not part[0].children:
            return part[0]
    sizes = {x.span.letter.value: x.span.last for x in draft.rows if x.span}
    used = {y.value for x in draft.rows for symbol in x.symbols for y in symbol.children}
    same = [letter for letter, size in sizes.items() if size == array[0]]
    free = [x for x in "ijklr" if x not in sizes and (x not in used or array[0].value == "n")]
    return Node("symbol", [*same, *free, "i"][0])


def listed_probabilities(draft: Draft) -> None:
    """Categorical(0.3, 0.7) has one argument, a vector."""
    for row in [x for x in draft.rows if "Categorical" in _families(x)]:
        variate, size, *arguments = row.right.children
        first, last = arguments[0], arguments[-1]
        alike = (first.kind, stem(first.value)) == (last.kind, stem(last.value))
        numbers = first.kind == last.kind == "number"
        if len(arguments) == 2 and (alike or numbers or last == complement(first)):
            whole = row.right.holding(variate, size, node("tuple", *arguments))
            draft.swap(row, row.with_right(whole))


def unbounded_uniforms(draft: Draft) -> None:
    """Uniform(−∞, ∞) and Uniform(0, ∞) are flat priors."""
    for row in [x for x in draft.rows if "Uniform" in _families(x) and x.right[-1] == _INFINITY]:
        if row.right[2] == ZERO:
            draft.reading.facts[:0] = (Fact(0, x, domain=Domain.POSITIVE) for x in row.symbols)
        elif row.right[2] != node("neg", _INFINITY):
            raise draft.error(row, "a flat prior must start at 0 or at -∞")
        head = Node("apply", "p", (node("tuple", *members(row.left)), node("tuple")))
        draft.swap(row, row.saying(head, "\\propto", ONE))


def jacobians(draft: Draft) -> None:
    """p(μ, log σ) ∝ 1 is p(μ, σ²) ∝ 1/σ²."""
    for row in [x for x in draft.rows if x.relation == "\\propto" and is_density(x.left)]:
        subjects = [x for x in map(subject_of, members(row.left[0])) if x]
        if len(subjects) < len(members(row.left[0])) or not any(x.transform for x in subjects):
            continue
        variables = [_variable(draft, x) for x in subjects]
        pairs = zip(subjects, variables, strict=True)
        slopes = [_slope(x.transform, variable) for x, variable in pairs if x.transform]
        head = row.left.holding(node("tuple", *variables), row.left[1])
        factors = [*[row.right] * (row.right != ONE), *slopes]
        draft.swap(row, row.saying(head, "\\propto", node("mul", *factors)))


def _variable(draft: Draft, subject: Subject) -> Node:
    """Between log σ and log σ² there is only a constant factor, so the laws decide."""
    square = node("pow", subject.symbol, _TWO)
    used = [x for row in draft.rows if row.is_law for x in row.right.walk()]
    only_squared = used.count(square) == used.count(subject.symbol) > 0
    squared = subject.squared or (subject.transform == "log" and only_squared)
    return square if squared else subject.symbol


def _slope(transform: str, x: Node) -> Node:
    below = {
        "log": x,
        "logit": node("mul", x, complement(x)),
        "reciprocal": node("mul", x, x),
    }
    return node("div", ONE, below[transform])
