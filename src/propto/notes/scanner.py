"""What Markdown and LaTeX share: finding where each formula ends, and collecting the parts."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import ClassVar

from propto.notes.definitions import DEFINITION, define_at, expand
from propto.notes.document import Formula, Heading, Hint, Part, Prose, Span, Token, UnreadableError
from propto.notes.macros import MacroError, Stream
from propto.notes.sources import INCLUSION, Sources
from propto.notes.tokens import INLINE_CODE, lex

LONGEST_FORMULA = 20_000
MOST_FORMULAS = 50_000

_DISPLAYS = (
    "equation|align|alignat|flalign|eqnarray|gather|multline|displaymath|math|dmath|aligned"
    "|gathered|split|IEEEeqnarray|empheq"
)
_WITH_ARGUMENT = ("\\begin{alignat}", "\\begin{IEEEeqnarray}", "\\begin{empheq}")
_CLOSERS = {"$": "$", "\\[": "\\]", "\\(": "\\)"} | {
    f"\\begin{{{name}}}": f"\\end{{{name}}}" for name in _DISPLAYS.split("|")
}
SHARED_RULES = {
    "definition": DEFINITION,
    "inclusion": INCLUSION,
    "environment": rf"\\begin\s*\{{(?:{_DISPLAYS})\*?\}}",
    "bracket": r"\\[\[(]",
    "display": r"\$\$",
    "inline": r"\$",
}
_TEXT = r"\\(?:text\w*|[mh]box|\w*intertext|tag)\s*\{(?:[^{}]|\{[^{}]*+\}){0,400}+\}"
_BOUNDARY = re.compile(
    rf"(?P<skipped>{_TEXT}|{INLINE_CODE})|\\(?:begin|end)\s*\{{\w+\*?\}}|\\\\[\])]|\\[A-Za-z]+|\\."
    r"|\$\$?|(?P<comment>%)|(?P<blank>\n[ \t>]*+(?=\n))"
)
_NOT_WORDS = re.compile(rf"{_TEXT}|\\(?:math\w+|operatorname|label)\{{[^{{}}]*\}}|\\[A-Za-z]+|%.*")
_WORDS = re.compile(
    r"\b(?:[A-Za-z][a-z]+,? +[a-z]{3,}|and|the|is|of|with|where|then|for)\b|^#", re.M
)
_LAW_IN_PROSE = re.compile(
    r" *(?:(?:i\.?i\.?d|ind(?:ep(?:endent)?)?)\.? +)?(?P<name>[A-Za-z-]{1,30}(?: [A-Z]\w+)?) ?"
    r"(?P<arguments>\$\([^$\n]{1,200}\)\$|\((?:\$[^$\n]{1,200}\$|[^$()\n]){1,60}+\))"
)
_HINT = re.compile(r"[\s%]*propto:(.*)", re.DOTALL)
_COMMENT = re.compile(r"(?<!\\)%([^\n]*)")


def is_wordy(text: str) -> bool:
    return bool(_WORDS.search(_NOT_WORDS.sub("\0", text)))


class Scanner:
    """Each rule is a pattern and the method of that name, which returns where to go on."""

    pattern: ClassVar[re.Pattern[str]]
    plain: ClassVar[Callable[[str], str]]
    """Takes the markup out of prose."""
    comments_hide_closers: ClassVar[bool]

    def __init__(self, text: str, sources: Sources) -> None:
        self.text = text.translate({0xD: " ", 0xA0: " ", 0x202F: " ", 0xFEFF: " "})
        self.sources = sources
        self.macros = sources.macros
        self.parts: list[Part] = []
        self.end = 0
        self._words: list[str] = []
        self._words_start = 0
        self._formulas = 0
        self._lookahead = len(text) + 10 * LONGEST_FORMULA
        """How many more tokens may be read in looking for closers, which keeps the time linear."""

    def scan(self, start: int, end: int) -> None:
        self.end = end
        self._words_start = start
        while match := self.pattern.search(self.text, start, end):
            self.say(self.text[start : match.start()])
            start = getattr(self, str(match.lastgroup))(match)
        self.say(self.text[start:end])
        self.flush(end)

    def say(self, words: str) -> None:
        self._words.append(words)

    def flush(self, end: int) -> None:
        words = re.sub(r"(?<![ \t])[ \t]+\n", "\n", type(self).plain("".join(self._words)))
        if words:
            self.parts.append(Prose(words, Span(self._words_start, max(end, self._words_start))))
        self._words = []

    def add(self, part: Part) -> int:
        self.flush(part.span.start)
        self._formulas += isinstance(part, Formula)
        if self._formulas > MOST_FORMULAS:
            raise UnreadableError(f"it has more than {MOST_FORMULAS:,} formulas")
        self.parts.append(part)
        self._words_start = part.span.end
        return part.span.end

    def find(self, pattern: str, start: int) -> Span:
        """The next match, or the end of the text."""
        match = re.compile(pattern, re.MULTILINE).search(self.text, start, self.end)
        return Span(*match.span()) if match else Span(self.end, self.end)

    def kept(self, match: re.Match[str]) -> int:
        self.say(match[0])
        return match.end()

    def dropped(self, match: re.Match[str]) -> int:
        return match.end()

    def remark(self, words: str, span: Span) -> int:
        hint = _HINT.match(words)
        return self.add(Hint(hint[1].strip(), span)) if hint else span.end

    def title(self, words: str, level: int, span: Span) -> int:
        pieces = re.split(r"(\$[^$]+\$)", words)
        pieces[::2] = map(type(self).plain, pieces[::2])
        return self.add(Heading(" ".join("".join(pieces).split()), level, span))

    def definition(self, match: re.Match[str]) -> int:
        return define_at(self.macros, self.text, match.start())

    def inclusion(self, match: re.Match[str]) -> int:
        self.sources.include(match)
        return match.end()

    def environment(self, match: re.Match[str]) -> int:
        opener = _spelt(match[0])
        return self.delimited(match.start(), match.end(), opener, _CLOSERS[opener])

    def bracket(self, match: re.Match[str]) -> int:
        closer = match[0][:-1] + ("]" if match[0][-1] == "[" else ")")
        return self.delimited(match.start(), match.end(), match[0], closer)

    def display(self, match: re.Match[str]) -> int:
        return self.delimited(match.start(), match.end(), "$$", "$$")

    def inline(self, match: re.Match[str]) -> int:
        start = match.end()
        stop, closed = self.closing(start, "$")
        content = self.text[start : stop.start]
        if closed and self.pairs(start, stop.start):
            is_open = content.rstrip("} ").endswith("\\sim")
            if is_open and (law := _LAW_IN_PROSE.match(self.text, stop.end, self.end)):
                return self.law(Span(start, stop.start), law)
            return self.formula(Span(start - 1, stop.end), Span(start, stop.start), False)
        line = content.partition("\n")[0]
        if not re.match(r"[\d\s.,)]|$", line) and re.search(r"\\[A-Za-z]|=", line):
            return self.add(
                Formula((), Span(start - 1, start + len(line)), False, "$ is not closed")
            )
        return self.kept(match)

    def law(self, variable: Span, law: re.Match[str]) -> int:
        r"""`$X \sim$ Poisson($\theta$)` is one statement, though its law is typed as prose."""
        name = list(lex(self.text, *law.span("name")))
        command, opener, closer = (name[0]._replace(text=x) for x in ("\\text", "{", "}"))
        closer = closer._replace(start=name[-1].start, end=name[-1].end, spaced=False)
        arguments = [x for x in lex(self.text, *law.span("arguments")) if x.text != "$"]
        tokens = [*lex(self.text, *variable), command, opener, *name, closer, *arguments]
        return self.expanded(tokens, Span(variable.start - 1, law.end()), False)

    def pairs(self, start: int, end: int) -> bool:
        """Whether two dollars enclose a formula, rather than the words between two others."""
        content, after = self.text[start:end], self.text[end + 1 : end + 2]
        opens_another = content[-1:] in " \n(" and bool(after.strip(" \n.,;:)"))
        return bool(content.strip()) and not (opens_another and is_wordy(content))

    def command(self, match: re.Match[str]) -> int:
        """An author's macro may stand for words, for a formula, or for the opening of one."""
        name = _spelt(match[0])
        macro = self.macros.table.get(name)
        if macro is None or macro.primitive:
            return self.kept(match)
        stream = Stream(lex(self.text, match.start(), min(match.end() + LONGEST_FORMULA, self.end)))
        try:
            tokens = self.macros.apply(stream.take(), stream)
        except MacroError:
            return self.kept(match)
        finally:
            self.macros.spend(stream.taken)
        texts = [token.text for token in tokens]
        opener = next((text for text in texts if text in _CLOSERS), None)
        span = Span(match.start(), stream.end)
        if texts[:1] == ["\\ensuremath"]:
            return self.expanded(tokens[1:], span, False)
        if opener is None:
            wordless = macro.parameters or any(text[0] == "\\" for text in texts)
            self.say(" " if wordless else "".join(" " * x.spaced + x.text for x in tokens))
            return match.end()
        inside = tokens[texts.index(opener) + 1 :]
        last = max((k for k, x in enumerate(inside) if x.text == _CLOSERS[opener]), default=None)
        if last is not None:
            return self.expanded(inside[:last], span, opener not in ("$", "\\("))
        return self.delimited(span.start, span.end, opener, _CLOSERS[opener], inside)

    def delimited(
        self, start: int, content: int, opener: str, closer: str, before: Iterable[Token] = ()
    ) -> int:
        stop, closed = self.closing(content, closer)
        if not closed:
            problem = f"{opener} is not closed within its paragraph"
            if stop.start >= content + LONGEST_FORMULA:
                problem = f"it is longer than {LONGEST_FORMULA:,} characters"
                stop = self.find(rf"{re.escape(closer)}|\n[ \t]*\n", content)
            return self.add(Formula((), Span(start, stop.end), True, problem))
        if opener in _WITH_ARGUMENT:
            argument = re.compile(r"\s*(\[[^\]]*\])?\{[^{}]*\}").match(
                self.text, content, stop.start
            )
            content = argument.end() if argument else content
        display = not opener.endswith(("(", "{math}"))
        return self.formula(Span(start, stop.end), Span(content, stop.start), display, before)

    def closing(self, start: int, closer: str) -> tuple[Span, bool]:
        """Where the closer stands, or else where the formula is given up."""
        limit = min(start + LONGEST_FORMULA, self.end)
        position, blank = start, None
        while match := _BOUNDARY.search(self.text, position, limit):
            position = match.end()
            self._lookahead -= 1
            if self._lookahead < 0:
                raise UnreadableError("too many of its formulas are not closed")
            if match["comment"] and self.comments_hide_closers:
                position = self.find("$", position).start
            elif match["blank"]:
                following = self.text[position + 1 : position + 200].partition("\n")[0].strip()
                blank = blank or Span(match.start(), match.start())
                if (
                    closer == "$"
                    or is_wordy(following)
                    or re.match(r"\$\$.*\S.*\$\$|```", following)
                ):
                    return blank, False
            elif closer == "$" and match[0][0] == "$":
                return Span(match.start(), match.start() + 1), True
            elif not match.lastgroup and self.closes(_spelt(match[0]), closer):
                return Span(*match.span()), True
            elif (
                closer != "$$" and _CLOSERS.get(_spelt(match[0])) == closer and "ed}" not in closer
            ):
                return blank or Span(match.start(), match.start()), False
        return blank or Span(limit, limit), False

    def closes(self, word: str, closer: str) -> bool:
        macro = self.macros.table.get(word)
        return word == closer or (macro is not None and any(x.text == closer for x in macro.body))

    def content(self, span: Span) -> str:
        """The text of a formula, with any markup in it blanked."""
        return self.text[span.start : span.end]

    def formula(self, span: Span, inner: Span, display: bool, before: Iterable[Token] = ()) -> int:
        content = self.content(inner)
        self.expanded([*before, *lex(content, shift=inner.start)], span, display)
        for comment in _COMMENT.finditer(content):
            if hint := _HINT.match(comment[1]):
                place = Span(inner.start + comment.start(), inner.start + comment.end())
                self.parts.append(Hint(hint[1].strip(), place))
        return span.end

    def expanded(self, tokens: list[Token], span: Span, display: bool) -> int:
        try:
            found = expand(self.macros, tokens)
        except MacroError as error:
            return self.add(Formula((), span, display, str(error)))
        return self.add(Formula(found, span, display)) if found else span.end


def rules(**patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<{k}>{v})" for k, v in patterns.items()), re.MULTILINE)


def _spelt(command: str) -> str:
    return command.replace(" ", "").replace("*}", "}")
