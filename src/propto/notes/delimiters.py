"""Finding where a formula ends, or where to give it up if its closer is missing."""

import re
from typing import NamedTuple

from propto.notes.document import Span, UnreadableError
from propto.notes.macros import Macros
from propto.notes.tokens import INLINE_CODE

LONGEST_FORMULA = 20_000

DISPLAYS = (
    "equation|align|alignat|flalign|eqnarray|gather|multline|displaymath|math|dmath|aligned"
    "|gathered|split|IEEEeqnarray|empheq"
)
CLOSERS = {"$": "$", "\\[": "\\]", "\\(": "\\)"} | {
    f"\\begin{{{name}}}": f"\\end{{{name}}}" for name in DISPLAYS.split("|")
}
_NESTING = ("\\end{aligned}", "\\end{gathered}")
_TEXT = r"\\(?:text\w*|[mh]box|\w*intertext|tag)\s*\{(?:[^{}]|\{[^{}]*+\}){0,400}+\}"
_BOUNDARY = re.compile(
    rf"(?P<skipped>{_TEXT}|{INLINE_CODE})|\\(?:begin|end)\s*\{{\w+\*?\}}|\\\\[\])]|\\[A-Za-z]+|\\."
    r"|\$\$?|(?P<comment>%)|(?P<blank>\n[ \t>]*+(?=\n))"
)
_REST_OF_LINE = re.compile(r"[^\n]*")
_NOT_WORDS = re.compile(rf"{_TEXT}|\\(?:math\w+|operatorname|label)\{{[^{{}}]*\}}|\\[A-Za-z]+|%.*")
_WORDS = re.compile(
    r"\b(?:[A-Za-z][a-z]+,? +[a-z]{3,}|and|the|is|of|with|where|then|for)\b|^#", re.M
)


class Ending(NamedTuple):
    span: Span
    """The closer, or else the place at which the formula is given up."""
    closed: bool


def is_wordy(text: str) -> bool:
    return bool(_WORDS.search(_NOT_WORDS.sub("\0", text)))


def spelt(command: str) -> str:
    r"""As a token has it: `\begin {align*}` is `\begin{align}`."""
    return "".join(command.split()).replace("*}", "}")


class Closers:
    def __init__(self, text: str, macros: Macros, hidden_by_comments: bool) -> None:
        self._text = text
        self._macros = macros
        self._hidden_by_comments = hidden_by_comments
        self._lookahead = len(text) + 10 * LONGEST_FORMULA
        """How many more tokens may be read, which keeps the time linear."""

    def find(self, closer: str, start: int, end: int) -> Ending:
        limit = min(start + LONGEST_FORMULA, end)
        position, blank = start, None
        while match := _BOUNDARY.search(self._text, position, limit):
            position, here, word = match.end(), Span(match.start(), match.start()), spelt(match[0])
            self._lookahead -= 1
            if self._lookahead < 0:
                raise UnreadableError("too many of its formulas are not closed")
            if match["comment"] and self._hidden_by_comments:
                position += len(self._line(position, limit))
            elif match["blank"]:
                blank = blank or here
                if closer == "$" or _opens_prose(self._line(position + 1, position + 200)):
                    return Ending(blank, False)
            elif closer == "$" and word[:1] == "$":
                return Ending(Span(here.start, here.start + 1), True)
            elif word == closer or self._stands_for(word, closer):
                return Ending(Span(*match.span()), True)
            elif CLOSERS.get(word) == closer and closer not in _NESTING:
                return Ending(blank or here, False)
        return Ending(blank or Span(limit, limit), False)

    def _line(self, start: int, end: int) -> str:
        match = _REST_OF_LINE.match(self._text, start, end)
        return match[0] if match else ""

    def _stands_for(self, word: str, closer: str) -> bool:
        r"""As `\ee` does for `\end{equation}`; a macro that also opens a formula does not."""
        macro = self._macros.meaning(word)
        if macro is None or closer not in macro.words:
            return False
        return all(CLOSERS.get(other) != closer for other in macro.words)


def _opens_prose(line: str) -> bool:
    return is_wordy(line) or bool(re.match(r"\s*(?:\$\$.*\S.*\$\$|```)", line))
