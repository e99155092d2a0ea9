"""Diagnostics for a terminal: the author's line, the faulty term marked, and what to do."""

from collections.abc import Callable, Iterator, Sequence

from rich.cells import cell_len

from propto.check.results import FileReport, Label, Step, Verdict
from propto.notes.document import Document, Span
from propto.report import wording
from propto.report.wording import printable

_WIDTH = 100
_MOST_LINES = 4
_RED, _GREEN, _YELLOW, _BLUE, _BOLD = "1;31", "1;32", "1;33", "1;34", "1"

_Paint = Callable[[str, str], str]


def render(
    reports: Sequence[FileReport], strict: bool = False, verbose: bool = False, colour: bool = False
) -> str:
    def paint(text: str, code: str) -> str:
        return f"\x1b[{code}m{printable(text)}\x1b[0m" if colour else printable(text)

    blocks = []
    for report in reports:
        brief = []
        for step in report.steps:
            if wording.is_shown(step, strict):
                blocks.append("\n".join(_diagnostic(report, step, paint)))
            elif verbose:
                brief.append(_one_line(report, step, paint))
        blocks += ["\n".join(brief)] * bool(brief)
    blocks.append("\n".join(_closing(reports, listed=strict or verbose, paint=paint)))
    return "\n\n".join(blocks) + "\n"


def _closing(reports: Sequence[FileReport], listed: bool, paint: _Paint) -> Iterator[str]:
    findings = [step for report in reports for step in report.findings]
    doubtful = wording.nothing_decided(reports) or any(report.error for report in reports)
    yield paint(wording.summary(reports), _RED if findings else _YELLOW if doubtful else _GREEN)
    if fixable := sum(bool(step.repair and step.repair.safe) for step in findings):
        yield f"--fix applies {wording.plural(fixable, 'repair')}."
    if not listed and wording.tally(reports).keys() & {Verdict.UNCHECKED, Verdict.HOLDS_IF}:
        yield "--verbose lists the assumptions, and why each unchecked step was not decided."


def _colour(step: Step) -> str:
    colours = {Verdict.HOLDS: _GREEN, Verdict.GIVEN: _BLUE}
    return _RED if step.verdict.is_finding else colours.get(step.verdict, _YELLOW)


def _place(report: FileReport, step: Step) -> str:
    start, _ = wording.extent(report, wording.focus(step))
    cell = f"cell {start.cell}:" if start.cell else ""
    return printable(f"{report.path}:{cell}{start.line}:{start.column}")


def _one_line(report: FileReport, step: Step, paint: _Paint) -> str:
    said = "; ".join([step.message, *wording.remarks(step)])
    return f"{_place(report, step)}: {paint(step.verdict, _colour(step))}: {printable(said)}"


def _diagnostic(report: FileReport, step: Step, paint: _Paint) -> Iterator[str]:
    document = report.document
    assert document is not None
    marks = [(step.term or Label(step.span, ""), "^"), *((label, "-") for label in step.related)]
    marks.sort(key=lambda mark: mark[0].span)
    margin = max(len(str(document.locate(label.span.end).line)) for label, _ in marks)
    gutter = " " * margin + paint(" |", _BLUE)
    yield paint(wording.rule(step), _colour(step)) + paint(f": {step.message}", _BOLD)
    yield " " * margin + paint("-->", _BLUE) + " " + _place(report, step)
    yield gutter
    previous, cell = "", document.locate(wording.focus(step).start).cell
    for label, mark in marks:
        rows = list(_rows(document, label.span))
        for number, (line, shown, indent, width) in enumerate(rows, 1):
            source = paint(f"{line:>{margin}} |", _BLUE) + " " + shown
            if source != previous:
                yield (previous := source)
            words = label.text if number == len(rows) and label.text != step.message else ""
            if words and (other := document.locate(label.span.start).cell) != cell:
                words += f" (cell {other})"
            colour = _colour(step) if mark == "^" else _BLUE
            yield f"{gutter} {' ' * indent}{paint(f'{mark * width} {words}'.rstrip(), colour)}"
    if remarks := wording.remarks(step):
        yield gutter
        yield from (f"{' ' * margin} {paint('=', _BLUE)} {printable(line)}" for line in remarks)


def _rows(document: Document, span: Span) -> Iterator[tuple[int, str, int, int]]:
    """For each line of the span: its number, the part to show, and the underline's place."""
    text, start = document.text, span.start
    for _ in range(_MOST_LINES):
        line_end = text.find("\n", start)
        line_end = len(text) if line_end < 0 else line_end
        position = document.locate(start)
        before = text[start - position.column + 1 : start]
        inside, after = text[start : min(span.end, line_end)], text[span.end : line_end]
        before += inside[: len(inside) - len(inside.lstrip())]
        before, inside, after = _window(before, inside.strip(), after.rstrip())
        if inside or start == span.start:
            yield position.line, before + inside + after, cell_len(before), cell_len(inside) or 1
        start = line_end + 1
        if start >= span.end:
            return


def _window(before: str, inside: str, after: str) -> tuple[str, str, str]:
    """A long line is cut down to the marked part and what stands beside it."""
    if len(inside) > _WIDTH - 20:
        inside = inside[: _WIDTH // 2 - 10] + " … " + inside[-(_WIDTH // 2 - 13) :]
    room = _WIDTH - len(inside)
    left = max(room // 2, room - len(after))
    if len(before) > left:
        before = "…" + before[1 - left :]
    if len(after) > room - len(before):
        after = after[: room - len(before) - 1] + "…"
    return printable(before), printable(inside), printable(after)
