"""From TeX's tokens to those that carry meaning: no spacing or sizing, one spelling each."""

import re
from collections.abc import Iterable, Sequence
from string import ascii_letters, digits
from typing import NamedTuple

from propto.notes import vocabulary as words
from propto.notes.document import Token
from propto.notes.syntax import NotationError

MOST_NESTING = 60
AS_WRITTEN = {"=!": "=", "\\asymptotic": "\\sim"}
"""The relations that have lexemes of their own, but no LaTeX."""
_PLAIN = frozenset(ascii_letters + digits + "}^_+-/),") - words.ALIASES.keys()
_WORD = re.compile(r"[^\W\d_][\w.\-]*( [A-Z]\w+)?|Inv(erse)?[ -]\w+|inv(erse)?[ -]\w+")
_IMPOSED = re.compile(r"!|set|H_|\?|want")
_DEFINED = re.compile(r"def|Delta|triangle")
_ASYMPTOTIC = re.compile(r"^\{?(a|\.|\\cdot|\\dots)\}?$|appr|asy|\\to|rightarrow")


class Lexeme(NamedTuple):
    text: str
    start: int
    end: int
    spaced: bool = False
    from_macro: bool = False
    style: str = ""
    """`bold`, `word` (an upright name such as Var) or `prose` (a remark)."""


def lexemes(tokens: Sequence[Token], depth: int = 0) -> list[Lexeme]:
    if depth > MOST_NESTING:
        raise NotationError(f"it is nested more than {MOST_NESTING} deep")
    return _Cleaner(tokens, depth).run()


def latex_of(items: Iterable[Lexeme]) -> str:
    """LaTeX that reads back as the same lexemes."""
    return "".join(pieces_of(items)).strip()


def pieces_of(items: Iterable[Lexeme]) -> list[str]:
    pieces, previous = [], ""
    for item in items:
        text = AS_WRITTEN.get(item.text, item.text)
        if item.style == "bold":
            text = rf"\boldsymbol{{{text}}}"
        elif item.style in ("word", "prose"):
            text = rf"\{'text' if item.style == 'prose' else 'mathrm'}{{{text}}}"
        apart = item.spaced or (
            previous[:1] == "\\" and previous[-1].isalpha() and text[:1].isalnum()
        )
        pieces.append(" " + text if apart else text)
        previous = text
    return pieces


class _Cleaner:
    def __init__(self, tokens: Sequence[Token], depth: int) -> None:
        self.tokens = tokens
        self.depth = depth
        self.position = 0
        self.out: list[Lexeme] = []
        self.spaced = False
        self.environments: list[str] = []
        """For each open environment, `matrix`, `cases`, or nothing if it only aligns."""

    def run(self) -> list[Lexeme]:
        while self.position < len(self.tokens):
            token = self.take()
            if token.text in _PLAIN and not self.spaced:  # as most are
                self.out.append(Lexeme(*token))
            else:
                self.step(token)
        return self.out

    def peek(self, ahead: int = 0) -> str:
        at = self.position + ahead
        return self.tokens[at].text if at < len(self.tokens) else ""

    def take(self) -> Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def argument(self, opener: str = "{", closer: str = "}") -> Sequence[Token]:
        if self.peek() != opener:
            start = self.position
            if self.peek() and self.take().text in words.BOLD | words.SCRIPT_FONTS | words.ACCENTS:
                self.argument()
            return self.tokens[start : self.position]
        start, level = self.position + 1, 0
        while self.peek():
            text = self.take().text
            level += (text == opener) - (text == closer)
            if not level:
                return self.tokens[start : self.position - 1]
        raise NotationError("a brace is not closed")

    def emit(self, text: str, first: Token, style: str = "") -> None:
        spaced, self.spaced = first.spaced or self.spaced, False
        end = max(first.end, self.tokens[self.position - 1].end)
        self.out.append(Lexeme(text, first.start, end, spaced, first.from_macro, style))

    def step(self, token: Token) -> None:
        text = words.ALIASES.get(token.text, token.text)
        if text == "{" and self.peek() in words.SWITCHES:
            self.position -= 1
            switch, *content = self.argument()
            self.font(words.SWITCHES[switch.text], token, content)
        elif text == "(" and self.peek() == "\\#":  # bookdown's equation label
            self.position -= 1
            self.argument("(", ")")
        elif len(text) == 1 and text not in "~$:=.":
            self.emit(text, token)
        elif text in words.SPACES or text in words.SWITCHES or self.stresses(text):
            self.spaced = True
        elif text in words.DROPPED_WITH_ARGUMENT or text == "\\hspace":
            self.position += self.peek() == "*"
            self.argument()
            if text == "\\hspace":
                self.emit("\\quad", token)
        elif text in words.TEXT or text in words.BOLD or text in words.SCRIPT_FONTS:
            self.position += self.peek() == "*"
            self.font(text, token, self.argument())
        elif text in words.SIZERS:
            self.delimiter(text, token)
        elif text in ("\\overset", "\\underset"):
            self.annotated(token)
        elif text.startswith(("\\begin{", "\\end{")):
            self.environment(text, token)
        else:
            self.compound(text, token)

    def stresses(self, text: str) -> bool:
        """A line under more than one letter is emphasis, not an accent."""
        if text != "\\underline" or self.peek() != "{":
            return False
        return "}" not in (self.peek(2), self.peek(3) * (self.peek(1) in words.BOLD))

    def compound(self, text: str, token: Token) -> None:
        following = self.peek()
        if following and text + following in (":=", "=:"):
            text += self.take().text
        elif text == following == ".":
            self.position += 1 + (self.peek(1) == ".")
            text = "\\dots"
        elif text == following == "\\\\":  # Markdown needs the row break escaped
            self.position += 1
        elif text == "\\not" and following in ("=", "\\in"):
            text = "\\neq" if self.take().text == "=" else "\\notin"
        elif text == "\\\\" and following == "[" and not self.tokens[self.position].spaced:
            self.argument("[", "]")
        elif text == "\\sim":
            self.position += following == "}" and self.drop_open_brace()
            self.position += self.peek() == "\\limits"
            if self.peek() in ("^", "_"):  # iid, written as a script
                self.take()
                self.argument()
        self.emit(text, token)

    def drop_open_brace(self) -> bool:
        if self.out and self.out[-1].text == "{":
            return bool(self.out.pop())
        return False

    def delimiter(self, sizer: str, token: Token) -> None:
        if not self.peek():
            return
        text = self.take().text
        text = words.ALIASES.get(text, text)
        if text == "|" and sizer.startswith(("\\left", "\\right", "\\middle")):
            text = {"l": "\\lvert", "r": "\\rvert", "m": "\\mid"}[sizer[1]]
        if text in "<>":
            text = "\\langle" if text == "<" else "\\rangle"
        if text != ".":
            self.emit(text, token)

    def annotated(self, token: Token) -> None:
        note = "".join(x.text for x in self.argument())
        inside = lexemes(self.argument(), self.depth + 1)
        text = "".join(x.text for x in inside)
        if text == "=":
            text = "=!" if _IMPOSED.search(note) else ":=" if _DEFINED.search(note) else "="
            self.emit("=" if "ref" in note else text, token)
        elif text == "\\sim":
            self.emit("\\asymptotic" if _ASYMPTOTIC.search(note) else "\\sim", token)
        else:
            self.out.extend(inside)

    def font(self, command: str, token: Token, content: Sequence[Token]) -> None:
        plain = "".join((" " if x.spaced else "") + x.text for x in content)
        plain = re.sub(r"\\[ ,;:!]|~", " ", plain).strip()
        if command in words.SCRIPT_FONTS and plain.replace(" ", "").isalnum():
            self.emit(
                rf"\{'mathbb' if 'bb' in command or 'ds' in command else 'mathcal'}{{{plain}}}",
                token,
            )
            return
        if command in words.TEXT and content and content[0].text == "\\boldmath":
            command, content = "\\boldsymbol", content[1:]
        if command in words.TEXT and not (command == "\\textbf" and len(plain) == 1):
            if (
                _WORD.fullmatch(plain)
                and "_" not in plain
                and plain.lower() not in words.CONNECTIVES
            ):
                self.emit(plain, token, "word")
                return
            if command not in ("\\mathrm", "\\mathsf", "\\mathit", "\\operatorname") or (
                plain.replace(" ", "").replace(".", "").isalpha()
            ):
                if plain.strip(".,; "):
                    self.emit(plain, token, "prose")
                return
        inside = lexemes(content, self.depth + 1)
        if command in words.BOLD or command == "\\textbf":
            inside = [x._replace(style="bold") if _is_letter(x) else x for x in inside]
        if len(inside) == 1:
            self.emit(inside[0].text, token, inside[0].style)
        elif inside:
            self.out.append(Lexeme("{", token.start, token.end, token.spaced, token.from_macro))
            self.out.extend(inside)
            self.emit("}", self.tokens[self.position - 1])

    def environment(self, text: str, token: Token) -> None:
        name = text[text.index("{") + 1 : -1]
        if text.startswith("\\end"):
            if self.environments and (kind := self.environments.pop()):
                self.emit(f"\\end{{{kind}}}", token)
                if name == "vmatrix":
                    self.emit("\\rvert", token)
            return
        if name in ("array", "alignat", "alignedat") or (
            self.peek() == "[" and self.peek(1) in ("t", "b", "c") and self.peek(2) == "]"
        ):
            self.argument(*("[]" if self.peek() == "[" else "{}"))
        before = self.out[-1].text if self.out else ""
        enclosed = name == "array" and before in ("(", "[", "\\{", "\\lvert")
        kind = "cases" if "cases" in name else "matrix" * (enclosed or name in words.MATRICES)
        if name == "vmatrix":
            self.emit("\\lvert", token)
        if before == "\\{" and kind:
            self.out.pop()
            kind = "cases"
        self.environments.append(kind)
        if kind:
            self.emit(f"\\begin{{{kind}}}", token)


def _is_letter(item: Lexeme) -> bool:
    return (len(item.text) == 1 and item.text.isalnum()) or item.text in words.GREEK
