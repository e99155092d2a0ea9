"""Scanning Markdown and its dialects: Quarto, R Markdown, MyST, Jekyll, GitHub and plain text."""

import re

from propto.notes.delimiters import LONGEST_FORMULA, is_wordy
from propto.notes.document import Span
from propto.notes.metadata import FRONT_MATTER
from propto.notes.scanner import SHARED_RULES, Scanner, rules
from propto.notes.sources import Sources
from propto.notes.tex import plain_tex

_PROSE_FENCE = re.compile(
    r"\{(?:=?latex|=?tex|=html|prf:\w+|note|tip|hint|warning|important|caution|attention|admonition"
    r"|seealso|dropdown|margin|sidebar|aside|card|tab-\w+|exercise|solution|theorem|lemma|proof"
    r"|corollary|proposition|definition|example|remark|block2?|asis)\b"
)
_CHILD = re.compile(r"""(?:\{include\} *|\bchild *= *(?:c\()?["'])([^"'\n]{1,200})""")
"""The file that MyST's directive or knitr's chunk includes."""
_NEW_PARAGRAPH = r"^(?:(?<![^\n]\n)|(?<=\n \n))"
"""The scanner sees a carriage return as a space."""
_LIST_ITEM = re.compile(r"[ \t>]*(?:[-*+:]|\(?\w{1,3}[.)])[ \t]|[ \t]")
_MARKUP = re.compile(
    r"!\[[^\[\]]{0,400}\]\([^()]{0,400}\)|\]\((?:[^()\s]|\([^()\s]*\)){0,400}+(?: \"[^\"]*\")?\)"
    r"|\[(?=[^\[\]]{0,400}\]\()|</?[A-Za-z][\w:]*(?:[ /][^<>\n]{0,400})?>|\{[#.][^{}\n]{0,200}\}"
    r"|\*{2,3}|(?<!\w)[*_]{1,3}(?=\w)|(?<=[\w.:,])[*_]{1,3}(?!\w)|(?<=\n)[ \t]{0,8}>[> ]*"
)


class MarkdownScanner(Scanner):
    pattern = rules(
        fence=r"^[ \t>]*+(?:[-*+] +|\d+\. +)?"
        r"(?P<marks>`{3,}+(?![^\n]*`)|~{3,}+|:{3,}+)(?P<info>[^\n]*)",
        heading=r"^[ ]{0,3}(?P<hashes>#{1,6})[ \t]+(?P<name>[^\n]*)",
        underlined=_NEW_PARAGRAPH + r"(?P<line>\w[^\n$\\]{0,200})\n(?P<rule>={3,}|-{3,})[ \t]*$",
        indented=_NEW_PARAGRAPH + r"(?: {4}|\t)[ \t]*+[^\s$\\]",
        comment=r"<!--",
        element=r"<(?P<tag>pre|code|script|style)\b[^<>\n]{0,200}>|\{%-? *(?:highlight|comment)\b",
        role=r"\{math\}`(?P<myst>[^`]{1,2000})`|\$`(?!r )(?P<github>[^`]{1,2000})`\$",
        span=r"(?<!`)(?P<ticks>`{1,2})(?!`)"
        r"(?:[^`\n]|\n(?![ \t]*\n)|(?!(?P=ticks))`){1,1000}+(?P=ticks)",
        escaped=r"\\\\[\[(](?!\d+(?:pt|mm|em|ex|cm))",
        kept=r"\\[\\$`]",
        **SHARED_RULES,
    )
    comments_hide_closers = False

    def __init__(self, text: str, sources: Sources) -> None:
        super().__init__(text, sources)
        self._fences: list[str] = []
        """The marks of the open fences that hold prose."""

    def plain(self, text: str) -> str:
        text = _MARKUP.sub("", text).replace("&nbsp;", " ")
        return plain_tex(text) if "\\" in text else text

    def scan(self, start: int, end: int) -> None:
        if header := FRONT_MATTER.match(self.text, start, end):
            self.sources.settings(header[1])
            start = header.end()
        super().scan(start, end)

    def fence(self, match: re.Match[str]) -> int:
        marks, info = match["marks"], match["info"].strip()
        is_math = info in ("math", "{.math}") or info.startswith("{math}")
        if not info and self._fences and marks.startswith(self._fences[-1]):
            self._fences.pop()
            return match.end()
        if not is_math and (marks[0] == ":" or _PROSE_FENCE.match(info)):
            self._fences += [marks] * (marks[0] != ":")
            return match.end()
        if child := _CHILD.search(info):
            self.sources.read_first(child[1])
        closer = self.find(rf"^[ \t>]*+{marks[0]}{{{len(marks)},}}+[ \t]*$", match.end())
        if not is_math or closer.start - match.end() > LONGEST_FORMULA:
            self.say("\n")
            return closer.end
        options = re.compile(r"(?:\n[ \t]*:[\w-]+:[^\n]*)*").match(self.text, match.end())
        start = min(options.end() if options else match.end(), closer.start)
        return self.formula(Span(match.start(), closer.end), Span(start, closer.start), True)

    def heading(self, match: re.Match[str]) -> int:
        return self.title(match["name"].rstrip("# "), len(match["hashes"]), Span(*match.span()))

    def underlined(self, match: re.Match[str]) -> int:
        return self.title(match["line"], 1 if match["rule"][0] == "=" else 2, Span(*match.span()))

    def indented(self, match: re.Match[str]) -> int:
        """Code, unless it continues an item of a list or is a transcript's indented maths."""
        before = self.text[max(match.start() - 2000, 0) : match.start()].rstrip()
        paragraph = re.split(r"\n ?\n", before)[-1].split("\n")
        line = self.text[match.start() : self.find("$", match.end()).start]
        if not before or any(map(_LIST_ITEM.match, paragraph)) or re.search(r"\$[^$]*\\", line):
            self.say(match[0][:-1])
            return match.end() - 1
        return self.find(r"\n(?! {4}|\t)", match.end()).start

    def comment(self, match: re.Match[str]) -> int:
        closer = self.find("-->", match.end())
        return self.remark(self.text[match.end() : closer.start], Span(match.start(), closer.end))

    def element(self, match: re.Match[str]) -> int:
        closer = f"</{match['tag']}>" if match["tag"] else r"\{%-? *end(?:highlight|comment) *-?%\}"
        return self.find(closer, match.end()).end

    def role(self, match: re.Match[str]) -> int:
        inner = match.span("myst" if match["myst"] else "github")
        return self.formula(Span(*match.span()), Span(*inner), False)

    span = Scanner.dropped

    def escaped(self, match: re.Match[str]) -> int:
        r"""Where Markdown runs before MathJax, `\(` is typed as `\\(`."""
        closer = "\\\\" + ("]" if match[0][-1] == "[" else ")")
        closed = self.closers.find(closer, match.end(), self.end).closed
        return self.bracket(match) if closed else self.kept(match)

    def pairs(self, start: int, end: int) -> bool:
        content = self.text[start:end]
        before, after = self.text[max(start - 2, 0) : start - 1], self.text[end + 1 : end + 2]
        loose = content != content.strip() or after.isdigit()
        if re.search(r"[\\^_=]", content):
            return super().pairs(start, end)
        if content[:1].isdigit():  # an amount of money
            return not (loose or after.isalpha() or after == "\\")
        in_code = before.isalnum() and after.isalnum() and " " in content
        return bool(content.strip()) and not (in_code or (loose and is_wordy(content)))

    def content(self, span: Span) -> str:
        content = _unescaped(super().content(span))
        line = self.text.rfind("\n", max(span.start - 2000, 0), span.start) + 1
        opening = self.text[line : min(line + 40, span.start)]
        depth = opening.removesuffix(opening.lstrip(" \t>")).count(">")
        if not depth:
            return content
        return re.sub(rf"(?<=\n)(?:[ \t]*>){{1,{depth}}}", lambda x: " " * len(x[0]), content)


def _unescaped(formula: str) -> str:
    r"""Where Markdown runs before MathJax, authors type `x\_i` and `\\{`. Offsets are kept."""
    escapes = [r"(?<!\\)\\(?=\*)"]
    if not re.search(r"(?<!\\)_|\\_[A-Za-z]{2}", formula):
        escapes.append(r"\\(?=_)")
    if "\\\\}" in formula and formula.count("\\\\{") == formula.count("\\\\}"):
        escapes.append(r"\\(?=\\[{},;!|])")
    return re.sub("|".join(escapes), " ", formula)
