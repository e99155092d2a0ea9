"""From a path to its text."""

import logging
from pathlib import Path
from typing import NamedTuple

from bs4.dammit import UnicodeDammit

from propto.notes.document import UnreadableError

# The decoder logs an empty file as undecodable.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())

FORMATS = {
    **dict.fromkeys((".tex", ".ltx", ".latex", ".rnw", ".snw", ".rtex"), "latex"),
    **dict.fromkeys((".md", ".markdown", ".mdx", ".mmd", ".qmd", ".rmd", ".myst"), "markdown"),
    ".txt": "markdown",
    ".ipynb": "notebook",
}
MOST_BYTES = 5_000_000
MOST_NOTEBOOK_BYTES = 100_000_000
"""A notebook is mostly pictures."""

_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
"""Tried in turn, unless a byte-order mark names the encoding."""
_OCR = "make a Markdown or LaTeX transcript with an OCR tool that reads maths, and check that"
_PANDOC = "convert it first, with `pandoc FILE -o notes.md`"
_OTHER_KINDS = {
    ".pdf": f"this is a PDF; check its source, or {_OCR}",
    **dict.fromkeys(
        (".png", ".jpg", ".jpeg", ".heic", ".gif", ".tif", ".tiff", ".webp", ".bmp"),
        f"this is a picture; {_OCR}",
    ),
    **dict.fromkeys(
        (".docx", ".odt", ".rtf"),
        f"this is a word processor's file; to get a transcript, {_PANDOC}",
    ),
}


class Decoded(NamedTuple):
    data: bytes
    text: str
    encoding: str


def format_of(path: Path) -> str:
    return FORMATS.get(path.suffix.lower(), "markdown")


def read_file(path: Path) -> Decoded:
    if advice := _OTHER_KINDS.get(path.suffix.lower()):
        raise UnreadableError(advice)
    most = MOST_NOTEBOOK_BYTES if format_of(path) == "notebook" else MOST_BYTES
    try:
        with path.open("rb") as file:
            data = file.read(most + 1)
    except OSError as error:
        raise UnreadableError((error.strerror or str(error)).lower()) from error
    if len(data) > most:
        raise UnreadableError(f"it is larger than the limit of {most // 10**6} MB")
    decoded = UnicodeDammit(data, user_encodings=_ENCODINGS)
    text = decoded.unicode_markup or ""
    if "\0" in text:
        raise UnreadableError("this is a binary file, not text")
    return Decoded(data, text, decoded.original_encoding or "utf-8")
