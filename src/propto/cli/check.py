"""`propto check`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from propto.cli import console
from propto.cli.settings import Format, SettingsError, find_settings
lazy from propto.cli.folders import find_notes
lazy from propto.cli.output import Output
lazy from propto.cli.watch import watch_notes
lazy from propto.cli.workers import Task, check_all


def check(
    paths: Annotated[
        list[str] | None, Argument(metavar="PATH", help="Files or folders.  [default: .]")
    ] = None,
    format: Annotated[Format | None, Option(help="How to report.  [default: text]")] = None,
    fix: Annotated[bool, Option("--fix", help="Apply unique, verified repairs.")] = False,
    diff: Annotated[bool, Option("--diff", help="Show what --fix would change.")] = False,
    strict: Annotated[bool | None, Option(help="Fail on unchecked claims too.")] = None,
    verbose: Annotated[bool, Option("--verbose", "-v", help="List every step.")] = False,
    watch: Annotated[bool, Option("--watch", "-w", help="Check again on each save.")] = False,
    seed: Annotated[
        int | None, Option(min=0, metavar="N", help="For the random points.  [default: 0]")
    ] = None,
    jobs: Annotated[
        int | None,
        Option("--jobs", "-j", min=1, metavar="N", help="Processes.  [default: one a core]"),
    ] = None,
    force_exclude: Annotated[
        bool, Option("--force-exclude", help="Apply the exclude setting to named files too.")
    ] = False,
) -> None:
    """Find the slips in notes: LaTeX, Markdown, Quarto, R Markdown or Jupyter."""
    try:
        settings = find_settings(Path.cwd())
    except SettingsError as error:
        console.fail(str(error))
    if watch and fix:
        console.fail("--fix cannot go with --watch: it would rewrite a file that you are editing")
    task = Task(settings.seed if seed is None else seed, fix, diff)
    strict = settings.strict if strict is None else strict
    output = Output(Format(format or settings.format), strict, verbose, diff)

    def find() -> list[str]:
        return find_notes(paths or ["."], settings, force_exclude)

    if watch:
        for outcomes in watch_notes(find, lambda changed: check_all(changed, task, jobs)):
            if sys.stdout.isatty():
                print("\x1b[H\x1b[2J", end="")
            output.show(outcomes)
            console.warn("Watching for changes. Ctrl-C stops.")
    raise typer.Exit(output.show(check_all(find(), task, jobs)))
