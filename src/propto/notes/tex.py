"""Scanning LaTeX: articles, beamer decks and Sweave files."""

import re

from propto.notes.document import Hint, Span
from propto.notes.scanner import SHARED_RULES, Scanner, rules
from propto.notes.tokens import INLINE_CODE, OVERLAY

_LEVELS = ("part", "chapter", "section", "subsection", "subsubsection", "paragraph")
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\}){0,400}+\}"
_OPTIONS = rf"(?:{OVERLAY})?(?:\[[^\[\]]{{0,200}}\])?"
_CODE = (
    "[A-Za-z]{0,8}[vV]erbatim|lstlisting|minted|comment|tikzpicture|alltt|Sinput|Soutput"
    "|filecontents|Highlighting|[A-Za-z]{0,8}[cC]ode"
)
_CONDITIONAL = re.compile(
    r"\\[\\%]|%.*|\\(?P<ending>fi|else)\b|\\(?P<opening>if(?!f\b|thenelse))[A-Za-z]*+(?!\{)"
)
_UNSPOKEN = (
    "label|[cC]?ref|eqref|autoref|pageref|cite[a-z]*|includegraphics|[vh]space|color|textcolor|url"
    "|href|index|bibliography(?:style)?|begin|end|setlength|setcounter|hyperlink|hypertarget"
)
_MARKUP = re.compile(
    rf"\\(?:{_UNSPOKEN})\*?{_OPTIONS}\{{[^{{}}]{{0,400}}\}}{_OPTIONS}"
    rf"|(?P<item>\\item\b{_OPTIONS} ?)|(?P<newline>\\\\|\\par\b)|(?P<space>~|\\[ ,;]|\\q?quad\b)"
    rf"|\\(?P<escaped>[%$&#_{{}}])|\\[A-Za-z]+\*?(?:{OVERLAY})?|\\.|[{{}}]"
)


def _spoken(match: re.Match[str]) -> str:
    replacements = {"item": "- ", "newline": "\n", "space": " ", "escaped": match["escaped"]}
    return replacements.get(match.lastgroup or "", "")


def plain_tex(text: str) -> str:
    return _MARKUP.sub(_spoken, text)


class TexScanner(Scanner):
    pattern = rules(
        kept=r"\\[\\$%]",
        comment=r"%[^\n]*(?:\n[ \t]*)?",
        chunk=r"^<<[^\n]*>>=",
        code=rf"\\begin\{{(?P<language>(?:{_CODE})\*?)\}}",
        disabled=r"\\iffalse\b",
        dropped=rf"\\(?:verb\*?|lstinline)(?P<mark>[^\w\s{{]).{{0,400}}?(?P=mark)|{INLINE_CODE}"
        r"|\\(?:url|href|lstinline|mintinline\{\w+\})\{[^{}\n]{0,400}\}|[<>]\{\$(?:\\\w+)?\}",
        body=r"\\begin\{document\}",
        finish=r"\\end\{document\}",
        section=rf"\\(?P<unit>{'|'.join(_LEVELS)}|frametitle)\*?{_OPTIONS}\s*(?P<name>{_GROUP})",
        frame=rf"\\begin\{{frame\}}{_OPTIONS}(?:[ \t]*(?P<caption>{_GROUP}))?",
        **SHARED_RULES,
    )
    comments_hide_closers = True

    def plain(self, text: str) -> str:
        return plain_tex(text)

    def comment(self, match: re.Match[str]) -> int:
        words = match[0].partition("\n")[0]
        self.remark(words, Span(match.start(), match.start() + len(words)))
        alone = self.text[match.start() - 1 : match.start()] == "\n"
        self.say("" if alone else "\n")
        return match.end()

    def chunk(self, match: re.Match[str]) -> int:
        return self.find(r"^@", match.end()).end

    def code(self, match: re.Match[str]) -> int:
        return self.find(re.escape(f"\\end{{{match['language']}}}"), match.end()).end

    def disabled(self, match: re.Match[str]) -> int:
        depth = 0
        for word in _CONDITIONAL.finditer(self.text, match.end(), self.end):
            if not depth and word["ending"]:
                return word.end()
            depth += bool(word["opening"]) - (word["ending"] == "fi")
        return self.end

    def body(self, match: re.Match[str]) -> int:
        self.flush(match.start())
        self.parts = [part for part in self.parts if isinstance(part, Hint)]
        self._words_start = match.end()
        return match.end()

    def finish(self, match: re.Match[str]) -> int:
        return self.end

    def section(self, match: re.Match[str]) -> int:
        unit = "subsubsection" if match["unit"] == "frametitle" else match["unit"]
        return self.title(match["name"], max(_LEVELS.index(unit), 1), Span(*match.span()))

    def frame(self, match: re.Match[str]) -> int:
        if not match["caption"]:
            return self.kept(match)
        return self.title(match["caption"], _LEVELS.index("subsubsection"), Span(*match.span()))
