"""GitHub Actions' workflow commands, which put each finding beside its line in a pull request."""

from collections.abc import Sequence

from propto.check.results import FileReport, Step
from propto.report import wording


def render(reports: Sequence[FileReport], strict: bool = False) -> str:
    lines = []
    for report in reports:
        if report.error is not None:
            lines.append(_command("error", [report.error], file=report.path, title="propto"))
        lines += [_annotation(report, x) for x in report.steps if wording.is_shown(x, strict)]
    level = "warning" if wording.nothing_decided(reports) else "notice"
    return "\n".join([*lines, _command(level, [wording.summary(reports)], title="propto")]) + "\n"


def _annotation(report: FileReport, step: Step) -> str:
    start, end = wording.extent(report, wording.focus(step))
    lines = [step.message, *wording.remarks(step)]
    place = {"line": start.line, "endLine": end.line}
    if start.cell:
        # GitHub counts the lines of a notebook's JSON, not those of its cells.
        lines[0], place = f"cell {start.cell}, line {start.line}: {step.message}", {}
    elif start.line == end.line:
        place |= {"col": start.column, "endColumn": end.column}
    level = "error" if step.verdict.is_finding else "warning"
    return _command(level, lines, file=report.path, **place, title=f"propto {wording.rule(step)}")


def _command(level: str, lines: Sequence[str], **properties: object) -> str:
    fields = (
        f"{name}={_escape(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    return f"::{level} {','.join(fields)}::{'%0A'.join(map(_escape, lines))}"


def _escape(text: str) -> str:
    return wording.printable(text).replace("%", "%25")
