"""The words and places that every format shares."""

import re
from collections import Counter
from collections.abc import Sequence

from propto.check.results import FileReport, Kind, Step, Verdict
from propto.notes.document import Position, Span

_COUNTED = {
    Verdict.HOLDS: ("holds", "hold"),
    Verdict.HOLDS_IF: ("holds under an assumption", "hold under an assumption"),
    Verdict.WRONG: ("wrong", "wrong"),
    Verdict.ILL_FORMED: ("ill-formed", "ill-formed"),
    Verdict.UNCHECKED: ("unchecked", "unchecked"),
}
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, of the same length, that cannot steer a terminal or a CI log."""
    return _CONTROL.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def tally(reports: Sequence[FileReport]) -> Counter[Verdict]:
    return Counter(step.verdict for report in reports for step in report.steps)


def nothing_decided(reports: Sequence[FileReport]) -> bool:
    return not tally(reports).keys() - {Verdict.UNCHECKED, Verdict.GIVEN}


def summary(reports: Sequence[FileReport]) -> str:
    counts = tally(reports)
    claims = counts.total() - counts[Verdict.GIVEN]
    failed = sum(report.error is not None for report in reports)
    files = f" in {plural(len(reports) - failed, 'file')}" if len(reports) > 1 else ""
    unread = f"; {plural(failed, 'file')} could not be used" if failed else ""
    if nothing_decided(reports):
        why = f"{plural(claims, 'step')} unchecked" if claims else "no claim was found"
        return "Nothing was checked" + (f": {why}{files}" if failed < len(reports) else "") + unread
    parts = [f"{counts[v]:,} {words[counts[v] > 1]}" for v, words in _COUNTED.items() if counts[v]]
    return f"{plural(claims, 'step')}{files}: {', '.join(parts)}{unread}"


def is_shown(step: Step, strict: bool) -> bool:
    """Whether the step needs the author's attention."""
    unchecked = strict and step.verdict is Verdict.UNCHECKED
    return step.verdict.is_finding or step.kind is Kind.MISREAD or unchecked


def rule(step: Step) -> str:
    return f"{step.verdict}[{step.kind}]"


def remarks(step: Step, with_repair: bool = True) -> list[str]:
    """What is said below the message."""
    lines = [
        step.follows and f"this only carries on the slip in line {step.follows}",
        step.counterexample,
        *(f"assumed: {assumption}" for assumption in step.assumptions),
        *step.notes,
        with_repair and step.repair and f"repair: {step.repair.summary}",
        step.hint and f"a comment would settle it: {step.hint}",
    ]
    return [line for line in lines if isinstance(line, str) and line]


def extent(report: FileReport, span: Span) -> tuple[Position, Position]:
    assert report.document is not None
    return report.document.locate(span.start), report.document.locate(span.end)


def focus(step: Step) -> Span:
    return step.term.span if step.term else step.span
