"""The Markdown cells of a Jupyter notebook."""

import json
import re
from collections.abc import Sequence

from propto.notes.document import Span, UnreadableError

BETWEEN_CELLS = "\n\n"

_STRING = re.compile(r'"(?P<inside>(?:[^"\\]++|\\.)*+)"(?P<key>\s*:)?')
_CHARACTER = re.compile(r"\\ud[89ab]..\\ud[c-f]..|\\u....|\\.|.", re.IGNORECASE)


def markdown_cells(text: str) -> list[tuple[int, str]]:
    """Each with its number, counting cells of all types from 1."""
    try:
        notebook = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UnreadableError(f"the notebook is not valid JSON: {error}") from error
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise UnreadableError("this is not a notebook of format 4: it has no list of cells")
    return [
        (number, _source(number, cell.get("source", "")))
        for number, cell in enumerate(cells, 1)
        if cell.get("cell_type") == "markdown"
    ]


def _source(number: int, source: object) -> str:
    lines = source if isinstance(source, list) else [source]
    if not all(isinstance(line, str) for line in lines):
        raise UnreadableError(f"the source of cell {number} is not text")
    return "".join(map(str, lines))


def edit_notebook(text: str, edits: Sequence[tuple[Span, str]]) -> list[tuple[Span, str]]:
    """Turns edits of the joined cells into edits of the JSON, so that its layout is kept."""
    places = _places(text)
    found: list[tuple[Span, str]] = []
    for span, replacement in edits:
        covered = places[span.start : span.end]
        start = covered[0].start if covered else places[span.start - 1].end
        found.append((Span(start, start), json.dumps(replacement, ensure_ascii=False)[1:-1]))
        found += [(place, "") for place in covered]
    return found


def _places(text: str) -> list[Span]:
    """Where in the JSON each character of the joined cells stands."""
    # With each string replaced by its offset, the JSON parser itself says where the sources are.
    offsets = json.loads(_STRING.sub(lambda x: x[0] if x["key"] else str(x.start()), text))
    places: list[Span] = []
    for number, _ in markdown_cells(text):
        source = offsets["cells"][number - 1].get("source", [])
        for offset in source if isinstance(source, list) else [source]:
            string = _STRING.match(text, offset)
            assert string is not None
            places += [Span(*x.span()) for x in _CHARACTER.finditer(text, *string.span("inside"))]
        places += [Span(0, 0)] * len(BETWEEN_CELLS)
    return places
