"""Results go to standard output, and everything else to standard error."""

import os
import sys
from typing import NoReturn

import typer

lazy from propto.report.wording import printable

FINDINGS, UNUSABLE = 1, 2


def warn(message: str) -> None:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def fail(message: str) -> NoReturn:
    warn(f"error: {message}")
    raise typer.Exit(UNUSABLE)


def describe(error: Exception) -> str:
    """For an error that has no message of ours."""
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: " * bool(error.filename) + error.strerror.lower()
    return f"propto failed on this input, which is a bug: {type(error).__name__}: {error}"


def wants_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (
        sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    )
