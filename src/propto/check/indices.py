"""An index that a line leaves unbound."""

from collections.abc import Iterator

from propto.check.agreement import Agreement
from propto.check.findings import Findings
from propto.check.lines import Line
from propto.check.results import Kind, Label, Verdict
from propto.check.runs import Run
from propto.check.wording import plain
from propto.notes.syntax import Node
from propto.reading.terms import is_density, key_of, names_in

_BINDERS = ("sum", "prod")


def _free(
    node: Node, bound: frozenset[str] = frozenset(), indexing: bool = False
) -> Iterator[Node]:
    """The unbound letters that stand as an index, or as the variable of a density.

    Those in a mean or a variance are passed over, since n Var(X_i) is how everyone writes it.
    """
    if node.kind == "symbol" and not node.children:
        yield from [node] if indexing and node.value not in bound else []
    elif node.kind in (*_BINDERS, "max", "stack", "integral"):
        yield from _free(node[3], bound | names_in(node[0]))
    elif node.kind not in ("moment", "at"):
        inside = node.kind == "symbol" or is_density(node) or (indexing and node.kind == "tuple")
        for child in node.children:
            yield from _free(child, bound, inside)


def _mentioned_freely(node: Node, letter: str) -> bool:
    if node.kind in _BINDERS and node[0].value == letter:
        return False
    return key_of(node) == (letter, 0) or any(_mentioned_freely(x, letter) for x in node.children)


def judge_escaped_index(
    run: Run, line: Line, other: Line, found: Agreement, findings: Findings
) -> bool:
    """Whether the line leaves free an index that the one before sums over; if so, says it."""
    if other.chain is not line.chain or run.about_law:
        return False
    bound = {x[0].value for x in other.tree.walk() if x.kind in _BINDERS}
    bound = {x for x in bound if not any(_mentioned_freely(y, x) for y in (other.tree, run.head))}
    escaped = [[x for x in _free(tree) if x.value in bound] for tree in line.trees]
    if not all(escaped) or not any(x.kind in _BINDERS for x in line.tree.walk()):
        return False
    index, pair = escaped[0][0], found.primary
    if index.value not in {x.name for x in pair.left.free_symbols - pair.right.free_symbols}:
        return False
    name = plain(index.value)
    findings.record(
        line.side,
        line.chain,
        Verdict.ILL_FORMED,
        Kind.INDEX,
        f"{name} is free here, but the line before runs over it",
        term=Label(line.side.span_of(index), f"nothing binds {name}"),
    )
    return True
