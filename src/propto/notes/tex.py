"""Scanning LaTeX: articles, beamer decks and Sweave files."""

from __future__ import annotations

import re

from propto.notes.document import Hint, Span
from propto.notes.scanner import SHARED_RULES, Scanner, rules
from propto.notes.tokens import INLINE_CODE, OVERLAY

_LEVELS = ("part", "chapter", "section", "subsection", "subsubsection", "paragraph")
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\}){0,400}+\}"
_OPTIONS = rf"(?:{OVERLAY})?(?:\[[^\[\]]{{0,200}}\])?"
_CODE = "[vV]erbatim|lstlisting|minted|comment|tikzpicture|alltt|Sinput|Soutput|filecontents|pycode"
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
        r"|\\(?:url|href|lstinline)\{[^{}\n]{0,400}\}",
        body=r"\\begin\{document\}",
        finish=r"\\end\{document\}",
        section=rf"\\(?P<unit>{'|'.join(_LEVELS)}|frametitle)\*?{_OPTIONS}\s*(?P<name>{_GROUP})",
        frame=rf"\\begin\{{frame\}}{_OPTIONS}(?:[ \t]*(?P<caption>{_GROUP}))?",
        **SHARED_RULES,
        command=r"\\begin\{\w+\*?\}|\\[A-Za-z]+",
    )
    plain = staticmethod(plain_tex)
    comments_hide_closers = True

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
        return self.find(r"\\(?:fi|else)\b", match.end()).end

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
