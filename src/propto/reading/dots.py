"""Sums, products and lists that are written out with dots."""

from typing import TYPE_CHECKING

from propto.notes.syntax import Node, NotationError, spanning

if TYPE_CHECKING:
    pass


COUNTER = Node("symbol", "\\iota")
"""The index of a sum that is written out with dots."""


def written_out(whole: Node, kind: str, parts: list[Node]) -> Node:
    """`a_1 + … + a_n` as a sum, from where its first and last members differ."""
    dots = next(k for k, x in enumerate(parts) if x.kind == "everything")
    if dots and dots + 1 < len(parts):
        for start in range(dots):
            ends: set[tuple[Node, Node]] = set()
            body = _generalised(parts[start], parts[-1], ends)
            if body and len(ends) == 1 and next(iter(ends))[0].kind == "number":
                lower, upper = ends.pop()
                series = whole.become(kind, "", COUNTER, lower, upper, body)
                joined = "add" if kind == "sum" else "mul"
                return whole.become(joined, "", *parts[:start], series) if start else series
    raise NotationError("the pattern that the dots continue is not clear")


def written_list(first: Node, last: Node) -> Node | None:
    """`a, …, a` and `τ_1², …, τ_p²` as vectors."""
    whole = spanning("repeated", "", first, last)
    if first == last:
        return whole.holding(first)
    ends: set[tuple[Node, Node]] = set()
    body = _generalised(first, last, ends)
    if not body or len(ends) != 1 or first.kind == "number" or next(iter(ends))[0].value != "1":
        return None
    return whole.become("stack", "", COUNTER, *ends.pop(), body)


def _generalised(first: Node, last: Node, ends: set[tuple[Node, Node]]) -> Node | None:
    if first == last:
        return first
    if first.kind == last.kind == "symbol" and first.value != last.value:
        base, _, label = last.value.partition("_")
        own, _, start = first.value.partition("_")
        if base != own or len(label) != 1 or not (start.isdigit() or len(first.children) == 1):
            return None
        ends.add((first[0] if first.children else Node("number", start), Node("symbol", label)))
        return first.become("symbol", base, COUNTER)
    if first.kind == "number":
        ends.add((first, last))
        return COUNTER
    if (first.kind, first.value, len(first.children)) != (
        last.kind,
        last.value,
        len(last.children),
    ):
        return None
    children = [
        _generalised(a, b, ends) for a, b in zip(first.children, last.children, strict=True)
    ]
    return None if None in children else first.holding(*children)  # type: ignore[arg-type]
