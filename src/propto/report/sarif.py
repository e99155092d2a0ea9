"""SARIF 2.1.0, for code scanning and editors."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from propto import __version__
from propto.check.results import FileReport, Step
from propto.notes.document import Span
from propto.report import wording

_Json = dict[str, object]


def render(reports: Sequence[FileReport], strict: bool = False) -> str:
    shown = [(r, step) for r in reports for step in r.steps if wording.is_shown(step, strict)]
    rules = {_rule(step): f"{step.verdict} step: {step.kind}" for _, step in shown}
    driver = {
        "name": "propto",
        "version": __version__,
        "rules": [
            {"id": name, "shortDescription": {"text": rules[name]}} for name in sorted(rules)
        ],
    }
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "invocations": [_invocation(reports)],
        "results": [_result(report, step) for report, step in shown],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _invocation(reports: Sequence[FileReport]) -> _Json:
    errors: list[_Json] = [
        {
            "level": "error",
            "message": _message(report.error),
            "locations": [{"physicalLocation": {"artifactLocation": _artifact(report)}}],
        }
        for report in reports
        if report.error is not None
    ]
    level = "warning" if wording.nothing_decided(reports) else "note"
    summary = {"level": level, "message": _message(wording.summary(reports))}
    return {"executionSuccessful": not errors, "toolExecutionNotifications": [*errors, summary]}


def _rule(step: Step) -> str:
    return f"{step.verdict}/{step.kind}"


def _result(report: FileReport, step: Step) -> _Json:
    place = [f"(cell {step.cell}, line {step.line})"] if step.cell else []
    result: _Json = {
        "ruleId": _rule(step),
        "level": "error" if step.verdict.is_finding else "warning",
        "message": _message(step.message, *place, *wording.remarks(step)),
        "locations": [_location(report, wording.focus(step))],
        "relatedLocations": [
            {"id": number, "message": _message(label.text), **_location(report, label.span)}
            for number, label in enumerate(step.related)
        ],
    }
    if step.repair and step.repair.safe and step.repair.edits and not step.cell:
        replacements = [
            {"deletedRegion": _region(report, span), "insertedContent": {"text": replacement}}
            for span, replacement in step.repair.edits
        ]
        change = {"artifactLocation": _artifact(report), "replacements": replacements}
        result["fixes"] = [
            {"description": _message(step.repair.summary), "artifactChanges": [change]}
        ]
    return result


def _message(*lines: str) -> _Json:
    """Square brackets would make a link, and braces a placeholder (sections 3.11.5 and 3.11.6)."""
    text = "\n".join(map(wording.printable, lines))
    text = re.sub(r"(\\*)([\[\]])", r"\1\1\\\2", text)
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _artifact(report: FileReport) -> _Json:
    path = Path(report.path)
    return {"uri": path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))}


def _location(report: FileReport, span: Span) -> _Json:
    cell = wording.extent(report, span)[0].cell
    physical = {"artifactLocation": _artifact(report)}
    if cell:
        # A region would count the lines of the notebook's JSON.
        return {"physicalLocation": physical, "logicalLocations": [{"name": f"cell {cell}"}]}
    return {"physicalLocation": {**physical, "region": _region(report, span)}}


def _region(report: FileReport, span: Span) -> _Json:
    start, end = wording.extent(report, span)
    return {
        "startLine": start.line,
        "startColumn": start.column,
        "endLine": end.line,
        "endColumn": end.column,
    }
