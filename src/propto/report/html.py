"""A marked-up handout: one offline page with every step typeset and judged."""

from collections.abc import Sequence
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from propto.check.results import FileReport, Step, Verdict
from propto.notes.document import Heading
from propto.report import wording
from propto.report.mathml import typeset

_SIGNS = {
    Verdict.HOLDS: "✓",
    Verdict.HOLDS_IF: "(✓)",
    Verdict.WRONG: "✗",
    Verdict.ILL_FORMED: "⚠",
    Verdict.UNCHECKED: "?",
    Verdict.GIVEN: "·",
}


def render(reports: Sequence[FileReport]) -> str:
    return _templates().get_template("page.html").render(reports=reports) + "\n"


def fragment(report: FileReport) -> str:
    """For a page that exists already, such as a notebook."""
    return _templates().get_template("report.html").render(reports=[report])


def _in_order(report: FileReport) -> list[Heading | Step]:
    """The steps, with the headings that have any beneath them."""
    parts = report.document.parts if report.document else ()
    rows: list[Heading | Step] = [*(x for x in parts if isinstance(x, Heading)), *report.steps]
    rows.sort(key=lambda row: row.span.start)
    return [
        row
        for row, following in zip(rows, [*rows[1:], None], strict=False)
        if isinstance(row, Step) or isinstance(following, Step)
    ]


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("propto.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(wording=wording, signs=_SIGNS, typeset=typeset, in_order=_in_order)
    environment.tests["heading"] = lambda row: isinstance(row, Heading)
    return environment
