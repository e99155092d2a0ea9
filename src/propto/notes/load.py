"""From a file or a text to a `Document`."""

import re
from os import PathLike
from pathlib import Path

from propto.notes.document import Document, UnreadableError
from propto.notes.files import MOST_BYTES, format_of, read_file
from propto.notes.markdown import MarkdownScanner
from propto.notes.notebook import BETWEEN_CELLS, markdown_cells
from propto.notes.sources import Sources
from propto.notes.tex import TexScanner

_SCANNERS = {"markdown": MarkdownScanner, "notebook": MarkdownScanner, "latex": TexScanner}


def load_document(path: str | PathLike[str]) -> Document:
    """Raises `UnreadableError` for a file that cannot be used."""
    file = Path(path)
    return parse_document(read_file(file).text, format_of(file), file)


def parse_document(text: str, format: str = "markdown", path: Path | None = None) -> Document:
    """`format` is `markdown`, `latex` or `notebook`. With no `path`, no other file is read."""
    if format not in _SCANNERS:
        raise UnreadableError(f"the format {format!r} is not one of {', '.join(_SCANNERS)}")
    pieces = markdown_cells(text) if format == "notebook" else [(0, text)]
    text = BETWEEN_CELLS.join(source for _, source in pieces)
    if len(text) > MOST_BYTES:
        raise UnreadableError(f"its text is larger than the limit of {MOST_BYTES // 10**6} MB")
    text = re.sub(r"\r(?!\r?\n)", "\n", text)  # Offsets stay those of the file.
    sources = Sources(path)
    sources.inherit(text)
    scanner = _SCANNERS[format](text, sources)
    start, cells = 0, []
    for number, source in pieces:
        cells.append((start, number))
        scanner.scan(start, start + len(source))
        start += len(source) + len(BETWEEN_CELLS)
    numbered = tuple(cells) if format == "notebook" else ()
    return Document(text, tuple(scanner.parts), numbered, sources.included)
