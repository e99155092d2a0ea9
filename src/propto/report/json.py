"""Every step as JSON."""

import json
from collections.abc import Sequence

from propto.check.results import FileReport, Label, Step
from propto.report.wording import extent


def render(reports: Sequence[FileReport]) -> str:
    return json.dumps({"version": 1, "files": [_file(report) for report in reports]}) + "\n"


def _file(report: FileReport) -> dict[str, object]:
    error = {} if report.error is None else {"error": report.error}
    return {"path": report.path, **error, "steps": [_step(report, step) for step in report.steps]}


def _step(report: FileReport, step: Step) -> dict[str, object]:
    return {
        **({} if step.cell is None else {"cell": step.cell}),
        "line": step.line,
        "end_line": step.end_line,
        "verdict": step.verdict,
        "kind": step.kind,
        "message": step.message,
        "repair": step.repair and step.repair.latex,
        "fixable": bool(step.repair and step.repair.safe),
        "follows": step.follows,
        "evidence": step.evidence,
        "relation": step.relation,
        "latex": step.latex,
        "term": step.term and _label(report, step.term),
        "related": [_label(report, label) for label in step.related],
        "counterexample": step.counterexample,
        "assumptions": step.assumptions,
        "notes": step.notes,
        "hint": step.hint,
    }


def _label(report: FileReport, label: Label) -> dict[str, object]:
    start, end = extent(report, label.span)
    return {
        **({} if start.cell is None else {"cell": start.cell}),
        "line": start.line,
        "column": start.column,
        "end_line": end.line,
        "end_column": end.column,
        "message": label.text,
    }
