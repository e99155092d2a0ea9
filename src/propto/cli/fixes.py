"""Applying the safe repairs to a file, changing no other byte."""

import difflib
import os
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from propto.check.results import Edit, FileReport, Verdict
from propto.check.run import check_document
from propto.cli.atomic import replace_bytes
from propto.cli.outcome import Outcome
from propto.notes.document import Document, Span
from propto.notes.files import Decoded, format_of, read_file
from propto.notes.load import parse_document
from propto.notes.notebook import edit_notebook
from propto.report.wording import printable, tally


def fix_file(name: str, seed: int, write: bool) -> Outcome:
    """Goes on until nothing is left to repair, so that a second run changes nothing."""
    path = Path(name)
    original = read_file(path)
    text, count = original.text, 0
    first = report = _check(name, text, seed)
    while attempt := _improve(report, text, seed):
        text, report, applied = attempt
        count += applied
    if not count:
        return Outcome(report)
    if write and (obstacle := _save(path, original, text)):
        return Outcome(first, unsaved=obstacle)
    assert first.document is not None and report.document is not None
    return Outcome(report, count, _diff(name, first.document, report.document))


def _check(name: str, text: str, seed: int) -> FileReport:
    document = parse_document(text, format_of(Path(name)), Path(name))
    return FileReport(name, check_document(document, seed), document=document)


def _improve(report: FileReport, text: str, seed: int) -> tuple[str, FileReport, int] | None:
    """All repairs at once, or else one, provided that findings turn into steps that hold."""
    repairs = [x.repair.edits for x in report.findings if x.repair and x.repair.safe]
    for chosen in [repairs, *([edits] for edits in repairs if len(repairs) > 1)]:
        edits = sorted({edit for repair in chosen for edit in repair})
        if not edits or any(a.span.end > b.span.start for a, b in pairwise(edits)):
            continue
        if format_of(Path(report.path)) == "notebook":
            edits = [Edit(*edit) for edit in edit_notebook(text, edits)]
        changed = _apply(text, edits)
        after = _check(report.path, changed, seed)
        mended = _sound(after) - _sound(report)
        if len(after.findings) < len(report.findings) and mended >= len(chosen):
            return changed, after, len(chosen)
    return None


def _sound(report: FileReport) -> int:
    counts = tally([report])
    return counts[Verdict.HOLDS] + counts[Verdict.HOLDS_IF]


def _apply(text: str, edits: Sequence[Edit]) -> str:
    pieces, position = [], 0
    for span, replacement in edits:
        pieces += [text[position : span.start], replacement]
        position = span.end
    return "".join([*pieces, text[position:]])


def _save(path: Path, original: Decoded, text: str) -> str | None:
    """What stopped it, if anything did."""
    try:
        body = original.text.encode(original.encoding)
        if not original.data.endswith(body):
            return "its encoding cannot be written back exactly"
        if not os.access(path, os.W_OK):
            return "it is read-only"
        if path.read_bytes() != original.data:
            return "it changed while it was being checked"
        byte_order_mark = original.data.removesuffix(body)
        replace_bytes(path, byte_order_mark + text.encode(original.encoding))
    except UnicodeError:
        return f"a repair cannot be written in {original.encoding}"
    except OSError as error:
        return str(error.strerror).lower()
    return None


def _diff(name: str, old: Document, new: Document) -> str:
    lines: list[str] = []
    for (label, before), (_, after) in zip(_pieces(name, old), _pieces(name, new), strict=True):
        for line in difflib.unified_diff(before, after, label, label):
            words = line.rstrip("\r\n")
            ending = line[len(words) :] if line[-1] == "\n" else "\n\\ No newline at end of file\n"
            lines.append("\t".join(map(printable, words.split("\t"))) + ending)
    return "".join(lines)


def _pieces(name: str, document: Document) -> Iterator[tuple[str, list[str]]]:
    """The lines of the file, or of each cell of a notebook."""
    starts = [start for start, _ in document.cells] or [0]
    spans = map(Span, starts, [*starts[1:], len(document.text)], strict=False)
    labels = [f"{name}:cell {number}" for _, number in document.cells] or [name]
    for label, span in zip(labels, spans, strict=True):
        *lines, last = document.text[span.start : span.end].split("\n")
        yield label, [line + "\n" for line in lines] + [last] * bool(last)
