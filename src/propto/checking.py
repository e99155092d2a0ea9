"""Checking notes from Python."""

from dataclasses import dataclass
from os import PathLike, fspath

from propto.check.results import FileReport
from propto.check.run import check_document
from propto.collecting import seldom_collecting
from propto.notes.load import load_document, parse_document
from propto.report import terminal
lazy from propto.report.html import fragment


@dataclass(frozen=True, repr=False)
class Report(FileReport):
    """Prints as in the terminal, and displays as typeset maths in Jupyter."""

    def __repr__(self) -> str:
        return terminal.render([self]).rstrip()

    def _repr_html_(self) -> str:
        return fragment(self)


@seldom_collecting()
def check_file(path: str | PathLike[str], *, seed: int = 0) -> Report:
    """Judges every step in a file of notes. Raises `UnreadableError` if it cannot be used."""
    document = load_document(path)
    return Report(fspath(path), check_document(document, seed), document=document)


@seldom_collecting()
def check_text(text: str, format: str = "markdown", *, seed: int = 0) -> Report:
    """The same for notes in a string, whose `format` is `markdown`, `latex` or `notebook`."""
    document = parse_document(text, format)
    return Report("<text>", check_document(document, seed), document=document)
