"""Which members a statement is about: the ranges of its indices, and members that are numbered."""

from propto.notes.syntax import Node
from propto.reading.models.rows import ONE, TWO, ZERO, Draft, Row, Span, node, rewritten, shown
from propto.reading.terms import symbols_in


def separate_ranges(draft: Draft) -> None:
    """`x_i, i = 1, …, n` and `y_i, i = 1, …, m` need a letter each."""
    sizes: dict[Node, Node] = {}
    for row in [x for x in draft.rows if x.is_law]:
        for after in draft.trailing(row):
            span = after.span
            if not span or not any(span.letter in x.children for x in row.symbols):
                continue
            size = sizes.setdefault(span.letter, span.last)
            chained = span.first != ONE or span.last.kind == "add" or size.kind == "add"
            twins = sum(x.is_law and x.left == row.left for x in draft.rows) > 1
            if size != span.last and not (chained or twins):
                same = (x for x, last in sizes.items() if last == span.last)
                letter = next(same, None) or Node("symbol", draft.unused(*"jklr"))
                sizes[letter] = span.last
                renamed = row.rewritten({span.letter: letter}.get)
                draft.swap(row, renamed)
                draft.swap(after, after.ranging(span._replace(letter=letter)))
                row = renamed


def numbered_laws(draft: Draft) -> None:
    """A law for β_k is one for each of β_0, β_1 and β_2, if the model uses only those."""
    for row in [x for x in draft.rows if x.is_law and len(x.symbols) == 1]:
        symbol = row.symbols[0]
        others = [x for other in draft.rows if other is not row for x in symbols_in(other.right)]
        uses = [x for x in others if x.value.partition("_")[0] == symbol.value]
        numbers = sorted({_number_of(x) for x in uses if not draft.law_of(x.value) or x.children})
        general = any(x.value == symbol.value and not _number_of(x) for x in uses)
        if len(symbol.children) == 1 and len(numbers) > 1 and all(numbers) and not general:
            draft.swap(row, *(_for_number(row, symbol[0], x) for x in numbers))
            draft.rewrite({x: numbered(symbol, _number_of(x)) for x in uses}.get)
            draft.rows = [x for x in draft.rows if not _only_ranges(draft, x, symbol[0])]


def intercepts(draft: Draft) -> None:
    """A law for β_j, j = 0, …, p, is one for the β_0 that the model names, and one for the rest."""
    for row in [x for x in draft.rows if x.is_law and x.left.kind == "symbol"]:
        first = numbered(row.left, "0")
        named = any(first in x.right.walk() for x in draft.rows) and not draft.law_of(first.value)
        for after in draft.trailing(row) if named else ():
            if (span := after.span) and span.first == ZERO and row.left.children == (span.letter,):
                draft.swap(after, after.ranging(span._replace(first=ONE)))
                draft.swap(row, _for_number(row, span.letter, "0"), row)


def _number_of(symbol: Node) -> str:
    label = symbol[0].value if len(symbol.children) == 1 else symbol.value.partition("_")[2]
    return label if label.isdigit() else ""


def numbered(symbol: Node, number: str) -> Node:
    return symbol.become("symbol", f"{symbol.value}_{number}")


def _for_number(row: Row, index: Node, number: str) -> Row:
    def change(part: Node) -> Node | None:
        member = part.kind == "symbol" and part.children == (index,)
        return numbered(part, number) if member else None

    return row.rewritten(change)


def _only_ranges(draft: Draft, row: Row, index: Node) -> bool:
    return row.left == index and not any(index in y.children for x in draft.rows for y in x.symbols)


def forward_steps(draft: Draft) -> None:
    """A law for x_{t+1} given x_t is one for x_t given x_{t-1}."""
    for row in [x for x in draft.rows if x.left.kind == "symbol" and x.left.children]:
        step = row.left[-1]
        if step.kind == "add" and step.children[1:] == (ONE,):
            time = step[0]
            last, before = (node("add", time, node("neg", lag)) for lag in (ONE, TWO))
            for after in draft.trailing(row):
                if after.span and after.left == time:
                    draft.swap(after, after.ranging(_one_later(after.span)))
            draft.swap(row, row.rewritten({step: time, time: last, last: before}.get))


def _one_later(span: Span) -> Span:
    def later(limit: Node) -> Node:
        if limit.kind == "number":
            return Node("number", str(int(limit.value) + 1))
        shorter = limit.kind == "add" and limit.children[1:] == (node("neg", ONE),)
        return limit[0] if shorter else node("add", limit, ONE)

    return Span(span.letter, later(span.first), later(span.last))


def ranges_from_zero(draft: Draft) -> None:
    """Members count from 1, so j = 0, …, p becomes j = 1, …, p + 1."""
    indices = {i for x in draft.rows if x.is_law for y in x.symbols for i in y.children}
    for row, span in [(x, x.span) for x in draft.rows if x.left in indices]:
        if span and span.first == ZERO:
            _count_from_one(draft, row, span)


def _count_from_one(draft: Draft, row: Row, span: Span) -> None:
    letter, later = span.letter, _one_later(span)

    def change(part: Node) -> Node | None:
        if part.kind in ("sum", "prod") and part.children[:3] == span:
            return part.holding(*later, rewritten(part[3], change))
        if letter in part.children and part.kind != "symbol":
            raise draft.error(row, f"number {letter.value} from 1: it is more than a subscript")
        return None

    draft.swap(row, row.ranging(later))
    draft.rewrite(change)
    draft.assumptions.append(f"The index {shown(letter)} is counted from 1, and not from 0.")
