"""Carrying an edit over to the tokens and to the author's text, and putting it in words."""

from propto.check.candidates import Candidate, Reach, Splice
from propto.check.results import Edit, Label, Repair
from propto.notes.document import Span
from propto.notes.layout import Lexeme, latex_of, lexemes, pieces_of
from propto.notes.syntax import Node
from propto.notes.tokens import tokenize
from propto.reading.chains import Side


def spliced(items: tuple[Lexeme, ...], splices: list[Splice]) -> list[Lexeme]:
    out = list(items)
    for first, last, text in reversed(splices):
        new = lexemes(tokenize(text))
        if new and first < min(last, len(items)):
            new[0] = new[0]._replace(spaced=items[first].spaced)
        elif new and first < len(items) and text[:1] not in " ^')}":
            new[0], out[first] = (
                new[0]._replace(spaced=items[first].spaced),
                out[first]._replace(spaced=text[-1] == " "),
            )
        out[first:last] = new
    return out


def _source_edit(side: Side, splice: Splice, source: str) -> Edit:
    first, last, text = splice
    if first < last:
        span = Span(side.items[first].start, side.items[last - 1].end)
    elif text[:1] in " ^')}" or first == len(side.items):
        span = Span(side.items[first - 1].end, side.items[first - 1].end)
    else:
        span = Span(side.items[first].start, side.items[first].start)
    before, after = source[: span.start][-12:], source[span.end : span.end + 1]
    command = before.rpartition("\\")[2].isalpha() and "\\" in before
    text = " " * (command and (text or after)[:1].isalpha()) + text
    return Edit(span, text + " " * (text[-1:].isalpha() and after.isalpha()))


def described(
    side: Side, candidate: Candidate, splices: list[Splice], again: Side, source: str
) -> tuple[Repair, Label, tuple[int, int]]:
    first, last = min(x.first for x in splices), max(x.last for x in splices)
    if candidate.old.last - candidate.old.first <= 24 or first == last:
        first, last = min(first, candidate.old.first), max(last, candidate.old.last)
    first, last = _whole_groups(side.items, first, last)
    old = latex_of(side.items[first:last])
    new = latex_of(
        spliced(side.items[first:last], [Splice(a - first, b - first, x) for a, b, x in splices])
    )
    edits = tuple(_source_edit(side, splice, source) for splice in splices)
    touched = [
        x for a, b, _ in splices for x in (side.items[a:b] or side.items[max(a - 1, 0) : a + 1])
    ]
    layout = any(
        mark in source[slice(*x.span)]
        for x in edits
        for mark in ("&", "\\\\", "$", "\n", "\\right.", "\\left.")
    )
    safe = not layout and not any(x.from_macro for x in touched) and candidate.reach < Reach.TERM
    pieces = pieces_of(side.items)
    lead = len(pieces[0]) - len(pieces[0].lstrip())
    start = len("".join(pieces[:first])) - lead
    return (
        Repair(
            again.latex,
            f"write {new} for {old}" if new else f"delete {old}",
            () if layout else edits,
            safe,
        ),
        Label(side.span_of(Node("", "", (), first, last)), candidate.complaint),
        (max(start, 0), start + len("".join(pieces[first:last]))),
    )


def _whole_groups(items: tuple[Lexeme, ...], first: int, last: int) -> tuple[int, int]:
    """Widen a lone digit in a fraction or a power to something that a reader can find."""
    if last - first == 1 and items[first].text.isdigit():
        texts = [x.text for x in items]
        if texts[max(first - 5, 0) : first][:2] == ["\\frac", "{"] and texts[last : last + 1] == [
            "}"
        ]:
            return first - 5, last + 1
    return first, last
