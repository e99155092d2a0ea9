"""Source text assembled into a module that stands alone."""

import ast
import re
import textwrap
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files

WIDTH = 100

_IMPORTS = (
    {
        "math": "import math",
        "sys": "import sys",
        "warnings": "import warnings",
        **dict.fromkeys(("Callable", "Iterator"), "from collections.abc import"),
        "suppress": "from contextlib import",
        "partial": "from functools import",
        "combinations": "from itertools import",
        **dict.fromkeys(("Any", "NamedTuple"), "from typing import"),
    },
    {
        "np": "import numpy as np",
        **dict.fromkeys(("ArrayLike", "NDArray"), "from numpy.typing import"),
        **dict.fromkeys(("linalg", "optimize", "special"), "from scipy import"),
    },
)


@cache
def _runtime() -> dict[str, tuple[str, set[str]]]:
    """The source of each runtime definition, and the names that it mentions."""
    folder = files("propto.emit.python.runtime")
    paths = sorted((x for x in folder.iterdir() if x.name.endswith(".py")), key=lambda x: x.name)
    found = {}
    for path in (files("propto.families") / "draws.py", *paths):
        source = path.read_text(encoding="utf-8")
        lines = source.splitlines()
        for node in ast.parse(source).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Assign):
                name = ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else node.name
                found[name] = "\n".join(lines[node.lineno - 1 : node.end_lineno]), _mentioned(node)
    return found


@cache
def runtime_names() -> frozenset[str]:
    return frozenset(_runtime()).union(*_IMPORTS)


def _mentioned(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def assemble(summary: str, definitions: Iterable[list[str]]) -> str:
    """The definitions, then the runtime routines that they need, under their imports."""
    bodies = ["\n".join(row for line in lines for row in _wrapped(line)) for lines in definitions]
    tree, runtime = ast.parse("\n".join(bodies)), _runtime()
    names = _mentioned(tree)
    needed: set[str] = set()
    while missing := names.intersection(runtime) - needed:
        needed |= missing
        names.update(*(runtime[name][1] for name in missing))
    routines = [source for name, (source, _) in runtime.items() if name in needed]
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name in needed:  # the export keeps its name
            bodies = [re.sub(rf"(?<!def )(?<![\w.]){node.name}\(", r"_\g<0>", x) for x in bodies]
            routines = [re.sub(rf"(?<![\w.]){node.name}\(", r"_\g<0>", x) for x in routines]
    aliases = [x for x in routines if not x.startswith(("def ", "class "))]
    head = [docstring(summary), "from __future__ import annotations"]
    head += filter(None, [*(_imports(group, names) for group in _IMPORTS), "\n".join(aliases)])
    rest = [x for x in routines if x not in aliases]
    return "\n\n\n".join(["\n\n".join(head), *bodies, *rest]) + "\n"


def _imports(group: dict[str, str], names: set[str]) -> str:
    lines: dict[str, list[str]] = {}
    for name, line in group.items():
        if name in names:
            lines.setdefault(line, []).append(name)
    return "\n".join(
        f"{line} {', '.join(listed)}" if line.endswith("import") else line
        for line, listed in lines.items()
    )


def printable(text: str) -> str:
    return "".join(x if x.isprintable() else " " for x in text)


def docstring(text: str, indent: int = 0) -> str:
    """A docstring in which any text stays text."""
    plain = "\n".join(map(printable, text.strip().split("\n")))
    raw = "\\" in plain and '"' not in plain and not plain.endswith("\\")
    if not raw:
        plain = plain.replace("\\", "\\\\").replace('"', '\\"')
    rows = []
    for line in f'{"r" if raw else ""}"""{plain}'.split("\n"):
        hanging = " " * (len(line) - len(line.lstrip()) + 4 * line.startswith(" "))
        rows += textwrap.wrap(
            line,
            WIDTH - indent - 3,
            subsequent_indent=hanging,
            break_long_words=False,
            break_on_hyphens=False,
        ) or [""]
    joined = "\n".join([rows[0] + '"""'] if len(rows) == 1 else [*rows, '"""'])
    return textwrap.indent(joined, " " * indent).lstrip()


def comment(text: str) -> list[str]:
    return ["# " + line for line in textwrap.wrap(printable(text), WIDTH - 14)]


def indented(lines: Iterable[str]) -> list[str]:
    return ["    " + line if line else "" for line in lines]


def listed(items: list[str]) -> str:
    """A tuple's source."""
    return f"({', '.join(items)}{',' * (len(items) == 1)})"


def unpacked(names: list[str]) -> str:
    """A tuple's source where it needs no brackets."""
    return ", ".join(names) if len(names) > 1 else listed(names)


def literal(text: str) -> str:
    """A string literal, in pieces short enough to wrap."""
    escaped = printable(text).replace("\\", "\\\\").replace('"', "'")
    pieces = textwrap.wrap(escaped, 72, drop_whitespace=False, break_long_words=False)
    return " ".join(f'"{piece}"' for piece in pieces)


def _wrapped(line: str, bracketed: bool = False) -> Iterator[str]:
    """Break a long statement at its loosest operator, or else inside its longest brackets."""
    text = line.lstrip()
    margin = line[: len(line) - len(text)]
    if len(line) <= WIDTH or text.startswith(("#", '"""', 'r"""')):
        yield line
        return
    outline = _outline(text)
    for pattern in (r"(?<=,) ", r" (?=[+-] )", r" (?=[*/@] )", r'(?<=") (?=")'):
        cuts = [found.start() for found in re.finditer(pattern, outline)]
        if cuts and bracketed:
            for begin, end in zip([-1, *cuts], [*cuts, len(text)], strict=True):
                yield from _wrapped(margin + text[begin + 1 : end], bracketed=True)
            return
    statement = re.match(r"(return |[^=]+ = ).*( [-+*/@] |, )", outline)
    if statement and not bracketed:
        text = f"{text[: statement.end(1)]}({text[statement.end(1) :]})"
        outline = _outline(text)
    pairs = [found.span() for found in re.finditer(r"(?<=[(\[{])_+(?=[)\]}])", outline)]
    if not pairs:
        yield line
        return
    begin, end = pairs[0] if text.startswith("def ") else max(pairs, key=lambda x: x[1] - x[0])
    yield margin + text[:begin]
    inside = f"{margin}    {text[begin:end]}"
    several = len(inside) > WIDTH and ", " in _outline(text[begin:end])
    yield from _wrapped(inside + "," * several, bracketed=True)
    yield margin + text[end:]


def _outline(text: str) -> str:
    """The text with whatever is inside brackets or quotes blanked out."""
    depth, shown = 0, []
    for character in re.sub(r'"[^"]*"', lambda found: f'"{"x" * (len(found[0]) - 2)}"', text):
        depth -= character in ")]}"
        shown.append("_" if depth else character)
        depth += character in "([{"
    return "".join(shown)
