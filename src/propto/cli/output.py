"""What `propto check` prints, and the status with which it exits."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass

from propto.check.results import FileReport, Verdict
from propto.cli import console
from propto.cli.outcome import Outcome
from propto.cli.settings import Format
from propto.report import github, json, sarif, terminal, wording
lazy from propto.report import html


@dataclass(frozen=True)
class Output:
    format: Format
    strict: bool
    verbose: bool
    diff: bool

    def show(self, outcomes: Sequence[Outcome]) -> int:
        reports = [outcome.report for outcome in outcomes]
        errors = [f"{report.path}: {report.error}" for report in reports if report.error]
        errors += [f"{x.report.path} was not fixed: {x.unsaved}" for x in outcomes if x.unsaved]
        for error in errors:
            console.warn(f"error: {wording.printable(error)}")
        sys.stdout.write("".join(x.diff for x in outcomes) if self.diff else self.render(reports))
        sys.stdout.flush()
        repairs = sum(outcome.repairs for outcome in outcomes)
        if repairs or self.diff:
            done = "--fix would apply" if self.diff else "Applied"
            console.warn(f"{done} {wording.plural(repairs, 'repair')}.")
        undecided = bool(reports) and wording.nothing_decided(reports)
        if undecided and (self.diff or self.format != Format.TEXT):
            console.warn(wording.summary(reports))
        if errors:
            return console.UNUSABLE
        unchecked = self.strict and (undecided or wording.tally(reports)[Verdict.UNCHECKED])
        found = any(report.findings for report in reports) or (self.diff and repairs)
        return console.FINDINGS if found or unchecked else 0

    def render(self, reports: Sequence[FileReport]) -> str:
        match self.format:
            case Format.TEXT:
                return terminal.render(reports, self.strict, self.verbose, console.wants_colour())
            case Format.JSON:
                return json.render(reports)
            case Format.SARIF:
                return sarif.render(reports, self.strict)
            case Format.GITHUB:
                return github.render(reports, self.strict)
            case Format.HTML:
                return html.render(reports)
