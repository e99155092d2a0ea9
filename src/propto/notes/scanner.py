"""What scanning Markdown and LaTeX share: formulas, macros, and collecting the parts."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar

from propto.notes.definitions import DEFINITION, define_at, expand
from propto.notes.delimiters import CLOSERS, DISPLAYS, LONGEST_FORMULA, Closers, is_wordy, spelt
from propto.notes.document import Formula, Heading, Hint, Part, Prose, Span, Token, UnreadableError
from propto.notes.sources import INCLUSION, Sources
from propto.notes.stream import MacroError, Stream
from propto.notes.tokens import lex

MOST_FORMULAS = 50_000

_WITH_ARGUMENT = ("\\begin{alignat}", "\\begin{IEEEeqnarray}", "\\begin{empheq}")
_MATH_ANYWHERE = frozenset(("\\ensuremath", "\\boldmath"))
"""A macro with one of these is a formula as a whole, in prose too."""
_ARGUMENT = re.compile(r"\s*(\[[^\]]*\])?\{[^{}]*\}")
SHARED_RULES = {
    "definition": DEFINITION,
    "inclusion": INCLUSION,
    "environment": rf"\\begin\s*\{{(?:{DISPLAYS})\*?\}}",
    "bracket": r"\\[\[(]",
    "display": r"\$\$",
    "inline": r"\$",
    "command": r"\\begin\{\w+\*?\}|\\[A-Za-z]+",
}
_LAW_IN_PROSE = re.compile(
    r" *(?:(?:i\.?i\.?d|ind(?:ep(?:endent)?)?)\.? +)?(?P<name>[A-Za-z-]{1,30}(?: [A-Z]\w+)?) ?"
    r"(?P<arguments>\$\([^$\n]{1,200}\)\$|\((?:\$[^$\n]{1,200}\$|[^$()\n]){1,60}+\))"
)
_HINT = re.compile(r"[\s%]*propto:(.*)", re.DOTALL)
_COMMENT = re.compile(r"(?<!\\)%([^\n]*)")


class Scanner(ABC):
    """Each rule is a pattern and the method of that name, which returns where to go on."""

    pattern: ClassVar[re.Pattern[str]]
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
        self.closers = Closers(self.text, self.macros, self.comments_hide_closers)

    @abstractmethod
    def plain(self, text: str) -> str:
        """Prose without its markup."""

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
        words = re.sub(r"(?<![ \t])[ \t]+\n", "\n", self.plain("".join(self._words)))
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
        pieces[::2] = map(self.plain, pieces[::2])
        return self.add(Heading(" ".join("".join(pieces).split()), level, span))

    def definition(self, match: re.Match[str]) -> int:
        return define_at(self.macros, self.text, match.start())

    def inclusion(self, match: re.Match[str]) -> int:
        self.sources.include(match)
        return match.end()

    def environment(self, match: re.Match[str]) -> int:
        opener = spelt(match[0])
        return self.delimited(match.start(), match.end(), opener, CLOSERS[opener])

    def bracket(self, match: re.Match[str]) -> int:
        closer = match[0][:-1] + ("]" if match[0][-1] == "[" else ")")
        return self.delimited(match.start(), match.end(), match[0], closer)

    def display(self, match: re.Match[str]) -> int:
        return self.delimited(match.start(), match.end(), "$$", "$$")

    def inline(self, match: re.Match[str]) -> int:
        start = match.end()
        stop, closed = self.closers.find("$", start, self.end)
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
        stream = Stream(lex(self.text, match.start(), min(match.end() + LONGEST_FORMULA, self.end)))
        use = stream.take()
        macro = self.macros.meaning(use.text)
        if macro is None or macro.primitive:
            return self.kept(match)
        is_math = any(word in CLOSERS or word == "\\ensuremath" for word in macro.words)
        if not is_math and any(word[0] == "#" for word in macro.words):
            return self.kept(match)  # It wraps text, which is scanned where it stands.
        try:
            tokens = self.macros.apply(macro, use, stream)
        except MacroError:
            return self.kept(match)
        finally:
            self.macros.spend(stream.taken)
        if is_math:
            return self.opened_by_macro(tokens, Span(match.start(), stream.end))
        wordless = any(token.text[0] == "\\" for token in tokens)
        self.say(" " if wordless else "".join(" " * x.spaced + x.text for x in tokens))
        return stream.end

    def opened_by_macro(self, tokens: Sequence[Token], span: Span) -> int:
        own = [token.text if token.from_macro else "" for token in tokens]
        first = next((k for k, word in enumerate(own) if word in CLOSERS), len(own))
        if first == len(own) or not _MATH_ANYWHERE.isdisjoint(own[:first]):
            return self.expanded([x for x in tokens if x.text != "\\ensuremath"], span, False)
        opener, closer = own[first], CLOSERS[own[first]]
        doubled = own[first : first + 2] == ["$", "$"]
        first += 1 + doubled
        if closer not in own[first:]:
            return self.delimited(span.start, span.end, opener, closer, tokens[first:])
        last = own.index(closer, first)
        if after := next((x for x in tokens[last:] if not x.from_macro), None):
            return after.start  # The formula is a bullet or a sign before the author's text.
        return self.expanded(tokens[first:last], span, doubled or opener not in ("$", "\\("))

    def delimited(
        self, start: int, content: int, opener: str, closer: str, before: Iterable[Token] = ()
    ) -> int:
        stop, closed = self.closers.find(closer, content, self.end)
        if not closed:
            problem = f"{opener} is not closed within its paragraph"
            if stop.start >= content + LONGEST_FORMULA:
                problem = f"it is longer than {LONGEST_FORMULA:,} characters"
                stop = self.find(rf"{re.escape(closer)}|\n[ \t]*\n", content)
            return self.add(Formula((), Span(start, stop.end), True, problem))
        if opener in _WITH_ARGUMENT:
            argument = _ARGUMENT.match(self.text, content, stop.start)
            content = argument.end() if argument else content
        display = not opener.endswith(("(", "{math}"))
        return self.formula(Span(start, stop.end), Span(content, stop.start), display, before)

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

    def expanded(self, tokens: Sequence[Token], span: Span, display: bool) -> int:
        try:
            found = expand(self.macros, tokens)
        except MacroError as error:
            return self.add(Formula((), span, display, str(error)))
        return self.add(Formula(found, span, display)) if found else span.end


def rules(**patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<{k}>{v})" for k, v in patterns.items()), re.MULTILINE)
