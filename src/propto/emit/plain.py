"""Our own LaTeX as text for a terminal."""

import re
import unicodedata
from collections.abc import Iterator

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\s+|.")
_SYMBOLS = {
    **{r"\propto": "∝", r"\sim": "~", r"\mid": "|", r"\cdot": "·", r"\times": "×", r"\top": "ᵀ"},
    **{r"\sum": "Σ", r"\prod": "∏", r"\int": "∫", r"\partial": "∂", r"\infty": "∞", r"\ell": "ℓ"},
    **{r"\leq": "≤", r"\geq": "≥", r"\neq": "≠", r"\dots": "…", r"\otimes": "⊗", r"\ast": "*"},
    **{r"\prime": "′", r"\\": ";", "&": ","},
    **dict.fromkeys([r"\left", r"\right", r"\Bigl", r"\Bigr", r"\,", r"\quad"], ""),
    **{r"\textbackslash": "\\", r"\textasciicircum": "^", r"\textasciitilde": "~"},
    **{r"\textless": "<", r"\textgreater": ">", r"\textbar": "|"},
}
_ACCENTS = {r"\hat": "\u0302", r"\tilde": "\u0303", r"\bar": "\u0304", r"\overline": "\u0304"}
_FONTS = re.compile(r"\\(?:math[a-z]+|text|operatorname|boldsymbol|ensuremath)")
_RAISED = str.maketrans("0123456789-ᵀ*", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻ᵀ*")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def plain(latex: str) -> str:
    text = _run(iter(_TOKEN.findall(latex)))
    text = re.sub(r"(?<=[(\[{]) +| +(?=[)\]},])", "", re.sub(" +", " ", text))
    return text.strip()


def _run(tokens: Iterator[str]) -> str:
    parts = []
    for token in tokens:
        if token == "}":
            break
        parts.append(_convert(token, tokens))
    return "".join(parts)


def _argument(tokens: Iterator[str]) -> str:
    return _convert(next(tokens, ""), tokens)


def _grouped(text: str) -> str:
    outside, count = text, 1
    while count:
        outside, count = re.subn(r"\([^()]*\)|\[[^\[\]]*\]", "x", outside)
    return text if re.fullmatch(r"[^\s+/-]+", outside) else f"({text})"


def _convert(token: str, tokens: Iterator[str]) -> str:
    if token == "{":
        return _run(tokens)
    if token in ("^", "_"):
        text = _argument(tokens)
        if re.fullmatch(r"-?[\dᵀ*]+" if token == "^" else r"\d+", text):
            return text.translate(_RAISED if token == "^" else _LOWERED)
        return token + (text if text.isalnum() or len(text) == 1 else f"({text})")
    if token == r"\frac":
        above, below = _argument(tokens), _argument(tokens)
        return "½" if (above, below) == ("1", "2") else f"{_grouped(above)}/{_grouped(below)}"
    if token == r"\binom":
        return f"C({_argument(tokens)}, {_argument(tokens)})"
    if token == r"\sqrt":
        return f"√({_argument(tokens)})"
    if token in (r"\begin", r"\end"):
        _argument(tokens)
        return "[" if token == r"\begin" else "]"
    if token in _ACCENTS:
        return _argument(tokens) + _ACCENTS[token]
    if _FONTS.fullmatch(token):
        return _argument(tokens)
    return _SYMBOLS.get(token, _greek(token[1:]) if token.startswith("\\") else token)


def _greek(word: str) -> str:
    case = "CAPITAL" if word[:1].isupper() else "SMALL"
    letter = word.removeprefix("var").upper().replace("LAMBDA", "LAMDA")
    try:
        return unicodedata.lookup(f"GREEK {case} LETTER {letter}")
    except KeyError:
        return word
