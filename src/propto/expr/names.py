"""Python names for symbols that are named by their LaTeX."""

import keyword
import re
import unicodedata

_FONTS = re.compile(r"\\(?:math[a-z]+|text[a-z]*|operatorname|boldsymbol|bm|bf|rm)(?![A-Za-z])")
_ACCENT = re.compile(
    r"\\(?:wide|over)?(hat|bar|tilde|dot|ddot|check|vec|line)(?![A-Za-z])\s*"
    r"(?:\{+([^{}]*)\}|(\\[A-Za-z]+|[A-Za-z]))"
)
_VARIANT = re.compile(r"\\var(?=epsilon|theta|phi|rho|sigma|pi|kappa)")
_SQUARE = re.compile(r"\^\s*(?:2|\{2\})")
_MARKS = {"*": "_star", r"\ast": "_star", "'": "_prime", "+": "_plus", "-": "_minus"}


def python_name(latex: str) -> str:
    r"""A safe ASCII identifier: `\sigma^2` is `sigma2`, `\hat\beta` is `beta_hat`.

    The square stays with its letter however it is written, so `\sigma_0^2` and `\sigma^2_0` are
    both `sigma2_0`. A keyword gains an underscore: `lambda_`.
    """
    text = _VARIANT.sub(r"\\", _FONTS.sub("", latex))
    text = "".join(map(_in_ascii, text))
    replaced = 1
    while replaced:
        text, replaced = _ACCENT.subn(_accent_as_suffix, text)
    text, squares = _SQUARE.subn("", text, count=1)
    for mark, word in _MARKS.items():
        text = text.replace(mark, word + "_")
    words = re.findall(r"[A-Za-z0-9]+", re.sub(r"[{},\s]", "", text)) or ["x"]
    if squares:
        words[0] += "2"
    name = "_".join(words)
    if name[0].isdigit():
        name = "x" + name
    return name + "_" if keyword.iskeyword(name) else name


def _accent_as_suffix(found: re.Match[str]) -> str:
    accent = "bar" if found[1] == "line" else found[1]
    return f"{found[2] or found[3] or ''}_{accent}_"


def _in_ascii(character: str) -> str:
    words = unicodedata.name(character, "").replace("LAMDA", "LAMBDA").split()
    if character.isascii() or words[:1] != ["GREEK"]:
        return character
    return "\\" + (words[-1].capitalize() if "CAPITAL" in words else words[-1].lower())
