"""What became of one file."""

from dataclasses import dataclass

from propto.check.results import FileReport


@dataclass(frozen=True)
class Outcome:
    report: FileReport
    """After any repairs."""
    repairs: int = 0
    diff: str = ""
    unsaved: str | None = None
    """Why the repairs could not be written, in which case the report is on the file as it is."""
