"""One document as LaTeX, Markdown or text."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence

from propto.emit.document import Display, Document, Heading, Paragraph
from propto.emit.lines import broken, width
from propto.emit.plain import plain
from propto.expr.spelling import escape

_SLIDE, _PAGE, _TERMINAL = 51, 72, 68
"""Widths, in letters. A beamer slide at 11 points is the narrowest place that LaTeX goes into."""
_WIDEST_LEFT = 0.3
"""As a share of the width. A wider left side has a line to itself."""
_FORMULA = re.compile(r"\$((?:\\.|[^$\\])+)\$")
_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[margin=1in]{geometry}
\usepackage{amsmath,amssymb,parskip}
\allowdisplaybreaks
\begin{document}
"""


def _sentences(text: str, prose: Callable[[str], str], formula: Callable[[str], str]) -> str:
    parts = _FORMULA.split(" ".join(text.split()))
    return "".join((formula if at % 2 else prose)(part) for at, part in enumerate(parts))


def _lines(display: Display, room: float) -> Iterator[tuple[str, str, str]]:
    """The two columns of each line, and on a relation's last line its reason."""
    widest = min(_WIDEST_LEFT * room, room - max(width(row.left) for row in display.rows))
    narrow = [width(row.left) for row in display.rows if width(row.left) <= widest]
    room -= max(narrow, default=0) + 2
    for left, relation, right, reason, tail in display.rows:
        if width(left) > widest:
            yield "", left, ""
            left = ""
        first, *rest = broken(right, room)
        lines = [f"{relation} {first}", *(rf"\qquad {line}" for line in rest)]
        if tail and width(lines[-1] + tail) > room - 2:
            lines[-1:] = [lines[-1] + ",", r"\qquad " + tail]
        elif tail:
            lines[-1] += r", \quad " + tail
        for at, line in enumerate(lines):
            yield left * (at == 0), line, reason * (at == len(lines) - 1)


def _latex_prose(text: str) -> str:
    return " " * text.startswith(" ") + escape(text) + " " * (text.endswith(" ") and text != " ")


def to_latex(document: Document) -> str:
    r"""For `\input` into an article or a frame; it needs amsmath and amssymb."""
    parts = []
    for block in document.blocks:
        if isinstance(block, Display):
            rows = (
                f"{left} &{line}".strip() + (rf" \tag*{{\footnotesize {escape(why)}}}" * bool(why))
                for left, line, why in _lines(block, _SLIDE)
            )
            parts.append("\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}")
            continue
        text = _sentences(block.text, _latex_prose, "${}$".format)
        if isinstance(block, Heading):
            parts.append(f"\n\\bigskip\\noindent\\textbf{{{text}}}\\nopagebreak")
        else:
            parts.append("\n" * (not text[:1].islower()) + text)
    return re.sub("\n{3,}", "\n\n", "\n".join(parts)).strip() + "\n"


def to_handout(sections: Sequence[tuple[str, str]]) -> str:
    """A whole LaTeX file, from the title and the LaTeX of each section."""
    body = "".join(
        f"\n\\section*{{{_sentences(title, _latex_prose, '${}$'.format)}}}\n{text}"
        for title, text in sections
    )
    return f"{_PREAMBLE}{body}\n\\end{{document}}\n"


def _markdown_prose(text: str) -> str:
    return re.sub(r"[\\`*_<>\[\]#|$&~]", r"\\\g<0>", text)


def _portable(formula: str) -> str:
    r"""Markdown may take \{ for an escaped brace before the maths is set."""
    names = {r"\{": r"\lbrace ", r"\}": r"\rbrace "}
    named = re.sub(r"\\text\{(?:\\.|\{\}|[^{}\\])*\}|\\.", lambda x: names.get(x[0], x[0]), formula)
    return re.sub(r"brace +", "brace ", named).strip()


def to_markdown(document: Document) -> str:
    """Displays stand between blank lines, inside `$$`, which GitHub, Quarto and Jupyter all set."""
    blocks = (Heading(document.title),) * bool(document.title) + document.blocks
    parts = []
    for at, block in enumerate(blocks):
        if isinstance(block, Display):
            rows = (
                f"{left} &{line}".strip() + (rf" && \text{{{escape(why)}}}" * bool(why))
                for left, line, why in _lines(block, _PAGE)
            )
            body = _portable(" \\\\\n".join(rows))
            parts.append(f"$$\n\\begin{{aligned}}\n{body}\n\\end{{aligned}}\n$$")
        else:
            level = 0 if isinstance(block, Paragraph) else 1 if at == 0 and document.title else 2
            text = _sentences(block.text, _markdown_prose, lambda x: f"${_portable(x)}$")
            parts.append(f"{'#' * level} {text}".strip())
    return "\n\n".join(parts) + "\n"


def to_text(document: Document) -> str:
    parts = []
    for block in (Heading(document.title),) * bool(document.title) + document.blocks:
        if isinstance(block, Display):
            lines = [(plain(a), b, why) for a, b, why in _lines(block, _TERMINAL)]
            margin = max(len(left) for left, _, _ in lines)
            rows = (
                f"  {left:>{margin}} {'    ' * line.startswith(_INDENT)}"
                + plain(line.removeprefix(_INDENT))
                + f"    [{why}]" * bool(why)
                for left, line, why in lines
            )
            parts.append("\n".join(rows))
        else:
            text = _sentences(block.text, str, plain)
            ruled = f"{text}\n{'-' * len(text)}"
            parts.append(ruled if isinstance(block, Heading) else textwrap.fill(text, 100))
    return "".join(x if x.isprintable() or x == "\n" else "?" for x in "\n\n".join(parts)) + "\n"


_INDENT = r"\qquad"
