"""What stands near the model and is no part of it: a remark, a variant, a later definition."""

import re

from propto.reading.models.rows import Draft, Row, line_of
from propto.reading.terms import Key

_ASIDE = re.compile(
    r"\b(if instead|recall that if|would|special case|do(es)? not use|(next|later) (chapter|section"
    r"|lecture|week))\b|\bas \$[^$]*\\to\b",
    re.I,
)


def remarks(draft: Draft) -> None:
    """A law or an equation after "if instead" is about another model."""
    for row in list(draft.rows):
        stating = row.variables or (row.relation in ("=", "\\sim") and not row.span)
        if stating and not row.chain.display and _ASIDE.search(row.chain.lead):
            _leave_out(draft, row, "is taken for an aside")


def second_definitions(draft: Draft) -> None:
    """The model has the first formula for a symbol, whatever a later section makes of it."""
    first: dict[Key, Row] = {}
    for row in [x for x in draft.rows if x.relation in ("=", ":=") and len(x.symbols) == 1]:
        symbol = row.symbols[0]
        if row.span or row.chain.role or (draft.trailing(row) and row.chain.remark):
            continue
        earlier = first.setdefault((symbol.value, len(symbol.children)), row)
        apart = earlier.chain.formula != row.chain.formula and earlier.right.kind != "number"
        if apart and (earlier.left, earlier.right) != (row.left, row.right):
            _leave_out(draft, row, "gives a symbol a second formula")


def _leave_out(draft: Draft, row: Row, reason: str) -> None:
    draft.rows.remove(row)
    line = line_of(draft.reading, row.chain)
    draft.assumptions.append(f"A formula on line {line} {reason}; it is left out.")
