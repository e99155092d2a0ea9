"""From the text of a formula to TeX's tokens."""

import re
from collections.abc import Iterator
from functools import lru_cache

from propto.notes.document import Token
from propto.notes.unicode import SUBSCRIPTS, SUPERSCRIPTS, tex_of

COMPUTED = "\\inlinecode"
"""Stands for a value that R or Python fills in when the notes are rendered."""
TRANSIENT = "\\only<>"
r"""An `\only` whose content is gone again on a later overlay."""

OVERLAY = r"<(?:[a-z]+[:@])?[\d+.\-][\w+.,\-()|:@ ]{0,40}>"
INLINE_CODE = r"`(?:r|\{r\}|\{python\}|python) [^`\n]{1,400}`|\\Sexpr\{[^{}\n]{0,400}\}"
_OVERLAID = "only|uncover|visible|invisible|onslide|alert|alt|temporal|action|structure|color"
_TOKEN = re.compile(
    rf"""(?P<plain>[!-$'-\[\]-_a-~])
    |(?P<space>[\s\u200b-\u200d\u2060-\u2064\ufeff]+)
    |(?P<comment>%[^\n]*)
    |(?P<code>{INLINE_CODE.replace(" ", "[ ]")})
    |(?P<environment>\\(?P<side>begin|end)\s*\{{\s*(?P<name>[A-Za-z]+)\*?\s*\}})
    |(?P<overlaid>(?P<action>\\(?:{_OVERLAID}|textcolor|textbf|emph))[+*]?(?P<slides>{OVERLAY}))
    |(?P<command>\\(?:[A-Za-z]+|.))
    |(?P<entity>&(?:amp|lt|gt);)
    |(?P<other>[{SUPERSCRIPTS}]+|[{SUBSCRIPTS}]+|.)""",
    re.VERBOSE | re.DOTALL,
)
_PASSING = {"\\only": TRANSIENT, "\\invisible": "\\visible"}
"""What an action amounts to if it is over before the slide is finished."""
_MARKS = re.compile("[\u0300-\u036f\u20d7]{1,4}")
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}


def tokenize(latex: str) -> tuple[Token, ...]:
    """The tokens of one formula, with no macro expanded."""
    return tuple(lex(latex))


def lex(text: str, start: int = 0, end: int | None = None, shift: int = 0) -> Iterator[Token]:
    """The tokens of `text[start:end]`, lazily, with `shift` added to their offsets."""
    end = len(text) if end is None else end
    spaced = False
    while match := _TOKEN.match(text, start, end):
        kind, word, stop = match.lastgroup, match[0], match.end()
        if kind in ("space", "comment"):
            spaced, start = True, stop
            continue
        if kind != "plain":
            word = _spelling(match)
        if stop < end and text[stop] >= "\u0300" and (marks := _MARKS.match(text, stop, end)):
            word, stop = word + marks[0] * (len(word) == 1), marks.end()
        if word.isascii() or word[0] == "\\":
            yield Token(word, start + shift, stop + shift, spaced)
        else:
            words = _words_of(word)
            for number, piece in enumerate(words):
                yield Token(piece, start + shift, stop + shift, spaced > number, len(words) > 1)
        spaced, start = False, stop


def _spelling(match: re.Match[str]) -> str:
    match match.lastgroup:
        case "environment":
            return f"\\{match['side']}{{{match['name']}}}"
        case "overlaid":
            lasting = match["slides"].endswith("->")
            return match["action"] if lasting else _PASSING.get(match["action"], match["action"])
        case "code":
            return COMPUTED
        case "entity":
            return _ENTITIES[match[0]]
    return "\\ " if match[0][1:].isspace() else match[0]


@lru_cache(maxsize=1024)
def _words_of(cluster: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\\[A-Za-z]+|\\?.", tex_of(cluster), re.DOTALL))
