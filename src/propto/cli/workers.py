"""Checking many files, each by itself, on all cores."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
lazy from concurrent.futures import BrokenExecutor

lazy from joblib import Parallel, cpu_count, delayed
lazy from rich.console import Console
lazy from rich.progress import track

from propto.check.results import FileReport
from propto.cli import console, process
from propto.cli.outcome import Outcome
from propto.notes.document import Heading, UnreadableError
lazy from propto.checking import check_file
lazy from propto.cli.fixes import fix_file

_BYTES_WORTH_WORKERS = 10_000
"""Less than this is checked before a second process has started."""


@dataclass(frozen=True)
class Task:
    seed: int
    fix: bool = False
    diff: bool = False


def check_all(paths: Sequence[str], task: Task, jobs: int | None) -> list[Outcome]:
    sizes = {path: os.path.getsize(path) if os.path.isfile(path) else 0 for path in paths}
    outcomes: Iterable[Outcome] = (_check_one(path, task) for path in paths)
    if jobs != 1 and len(paths) > 1 and (jobs or sum(sizes.values()) > _BYTES_WORTH_WORKERS):
        # The largest go first, so that no core is left with a long file at the end.
        outcomes = _in_parallel(sorted(paths, key=sizes.__getitem__, reverse=True), task, jobs)
    if len(paths) > 1 and sys.stderr.isatty():
        outcomes = track(
            outcomes, "Checking", len(paths), console=Console(stderr=True), transient=True
        )
    by_path = {outcome.report.path: outcome for outcome in outcomes}
    return [by_path[path] for path in paths]


def _in_parallel(paths: list[str], task: Task, jobs: int | None) -> Iterator[Outcome]:
    workers = min(jobs or cpu_count(), len(paths))
    run = Parallel(workers, return_as="generator_unordered", batch_size=1)
    left = dict.fromkeys(paths)
    try:
        with process.deaf_children():
            outcomes = run(delayed(_check_in)(os.getcwd(), path, task) for path in paths)
        for outcome in outcomes:
            del left[outcome.report.path]
            yield outcome
    except BrokenExecutor:
        reason = "a worker was killed, perhaps for want of memory; try --jobs 1"
        yield from (Outcome(FileReport(path, error=reason)) for path in left)


def _check_in(folder: str, path: str, task: Task) -> Outcome:
    process.tune()
    os.chdir(folder)  # joblib reuses its workers, which keep the folder that they started in.
    return _check_one(path, task)


def _check_one(path: str, task: Task) -> Outcome:
    if os.path.isdir(path):
        reason = (
            "no notes were found in this folder"
            if os.access(path, os.R_OK)
            else "permission denied"
        )
        return Outcome(FileReport(path, error=reason))
    try:
        if task.fix or task.diff:
            outcome = fix_file(path, task.seed, write=not task.diff)
            return replace(outcome, report=_slim(outcome.report))
        return Outcome(_slim(check_file(path, seed=task.seed)))
    except UnreadableError as error:
        return Outcome(FileReport(path, error=str(error)))
    except Exception as error:
        return Outcome(FileReport(path, error=console.describe(error)))


def _slim(report: FileReport) -> FileReport:
    """Without the tokens, which no format needs and which are slow to send between processes."""
    assert report.document is not None
    headings = tuple(part for part in report.document.parts if isinstance(part, Heading))
    return FileReport(report.path, report.steps, document=replace(report.document, parts=headings))
