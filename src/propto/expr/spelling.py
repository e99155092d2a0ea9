"""How names and prose are written in LaTeX, so that a user's text is never more than text."""

import re
import unicodedata
from functools import lru_cache

_GREEK = """alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu
nu xi pi varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega
Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"""
_DECORATIONS = """hat widehat bar overline underline tilde widetilde dot ddot check breve vec
mathbf mathrm mathit mathsf mathtt mathcal mathbb mathfrak boldsymbol text operatorname
ast star prime dagger circ cdot bullet ell infty top perp mid max min log partial nabla"""
GREEK = tuple(_GREEK.split())
_SAFE_COMMANDS = frozenset((*GREEK, *_DECORATIONS.split()))
_PLAIN = re.compile(r"(?:\\[A-Za-z]+|[A-Za-z0-9{}_^*'+\-,.;/()\[\]= ])+")
_ESCAPES = {
    **{character: "\\" + character for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": "'",
}
_ARGUMENT = re.compile(r"\s*(\\[A-Za-z]+|.)")


def escape(text: str) -> str:
    """Prose for LaTeX's text mode, on one line."""
    return "".join(map(_escaped, " ".join(text.split())))


def _escaped(character: str) -> str:
    """pdflatex has no glyph for most of Unicode, and stops at the first that it lacks."""
    words = unicodedata.name(character, "").replace("LAMDA", "LAMBDA").split()
    if words[:1] == ["GREEK"]:
        letter = words[-1].capitalize() if "CAPITAL" in words else words[-1].lower()
        return rf"\ensuremath{{\{letter}}}" if letter in GREEK else "?"
    printable = character.isprintable() and (character <= "ÿ" or character in "–—‘’“”")
    return _ESCAPES.get(character, character if printable else "?")


@lru_cache(maxsize=4096)
def spell(name: str) -> str:
    r"""A symbol's name: as it is if it is harmless LaTeX, and inside `\text` if not."""
    if not _is_harmless(name):
        base, mark, label = name.partition("_{")
        if mark and label.endswith("}") and _is_harmless(base) and "_" not in base:
            return rf"{spell(base)}_{{\text{{{escape(label[:-1])}}}}}"
        return rf"\text{{{escape(name)}}}"
    return re.sub(r"^[A-Za-z]{2,}", r"\\mathrm{\g<0>}", name)


def _is_harmless(name: str) -> bool:
    depth = 0
    for brace in re.findall(r"[{}]", name):
        depth += 1 if brace == "{" else -1
        if depth < 0:
            return False
    return (
        depth == 0
        and _PLAIN.fullmatch(name) is not None
        and "^^" not in name  # TeX reads ^^5c as a backslash
        and not name.rstrip().endswith(("^", "_"))
        and _SAFE_COMMANDS.issuperset(re.findall(r"\\([A-Za-z]+)", name))
    )


def script(mark: str, latex: str) -> str:
    """A subscript or superscript, with braces unless it is one character or one command."""
    bare = len(latex) == 1 or latex[1:] in _SAFE_COMMANDS if latex[:1] == "\\" else len(latex) == 1
    return mark + (latex if bare else f"{{{latex}}}")


def find_script(latex: str, mark: str) -> tuple[int, int] | None:
    """Where the outermost `_…` or `^…` of a name starts and ends."""
    depth, start = 0, None
    for position, character in enumerate(latex):
        depth += (character == "{") - (character == "}")
        if start is not None and depth == 0:
            if character == "}":
                return start, position + 1
            argument = _ARGUMENT.match(latex, position)
            return start, argument.end() if argument else len(latex)
        if depth == 0 and character == mark:
            start = position
    return None


def subscripted(latex: str, subscripts: list[str]) -> str:
    """The name with indices after any subscript that it has: b_0 and k give b_{0,k}."""
    if not subscripts:
        return latex
    letters = all(len(x) == 1 for x in subscripts) and sum(map(str.isdigit, subscripts)) < 2
    joined = ("" if letters else ",").join(subscripts)
    found = find_script(latex, "_")
    if found is None:
        return latex + script("_", joined)
    start, end = found
    label = latex[start + 1 : end].strip()
    label = label[1:-1] if label.startswith("{") else label
    return f"{latex[:start]}_{{{label},{joined}}}{latex[end:]}"


def accented(accent: str, latex: str) -> str:
    r"""With the accent on the letter alone: \tilde{y}_A."""
    scripts = [found[0] for mark in "_^" if (found := find_script(latex, mark))]
    end = min(scripts, default=len(latex))
    return f"{accent}{{{latex[:end]}}}{latex[end:]}"
