"""A precedence parser for one side of a relation.

It settles only what the marks alone settle. A product stays a flat list of factors, with `\\sum`,
`\\log` and `\\int` among them, because their reach, and whether `f(x)` is a product, depend on what
the letters mean.
"""

import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from itertools import takewhile

from propto.notes import vocabulary as words
from propto.notes.layout import MOST_NESTING, Lexeme, latex_of
from propto.notes.syntax import NONE, Node, NotationError

MOST_DIGITS = 60
_BARS = ("|", "\\mid", "\\lvert", "\\rvert")
_SEPARATORS = {",": ",", ";": ";", ":": ":", "\\|": "‖", **dict.fromkeys(_BARS, "|")}
_MARKS = {"\\cdot": "*", "\\times": "*", "*": "*", "/": "/", "\\div": "/", "\\otimes": "⊗"}
_STOPS = {"", "+", "-", "\\pm", ",", ";", ":", "&", "\\\\", "\\choose", "\\over", "\\rvert"}
_STOPS |= words.CLOSERS | words.RELATIONS | {"\\end{matrix}", "\\end{cases}"}
_ATOMS = {"\\infty", "\\dots", "\\vdots", "\\ddots", "\\partial", "\\nabla", "\\top", "\\bullet"}


def parse(items: Sequence[Lexeme], known_words: Collection[str] = words.ABBREVIATIONS) -> Node:
    """`known_words` are the runs of plain letters that stand for one name."""
    parser = _Parser(items, known_words)
    try:
        tree = parser.listing()
    except RecursionError:
        raise NotationError(f"it is nested more than {MOST_NESTING} deep") from None
    if parser.peek():
        raise parser.unexpected()
    return tree


class _Parser:
    def __init__(self, items: Sequence[Lexeme], known_words: Collection[str]) -> None:
        self.items = items
        self.texts = [x.text for x in items] + ["", "", ""]
        self.known_words = known_words
        self.position = 0
        self.depth = 0
        self.open_bar = ""

    def peek(self, ahead: int = 0) -> str:
        return self.texts[self.position + ahead]

    def take(self) -> str:
        self.position += 1
        return self.texts[self.position - 1]

    def node(self, kind: str, value: str, first: int, *children: Node) -> Node:
        return Node(kind, value, children, first, self.position)

    def unexpected(self) -> NotationError:
        if not self.peek():
            return NotationError("it stops short")
        if self.peek() in words.CLOSERS:
            return NotationError(f"`{self.peek()}` does not match the bracket before it")
        return NotationError(f"`{self.peek()}` is not understood here")

    # From the loosest binding to the tightest

    def listing(self) -> Node:
        first, entries, separators = self.position, [self.relation()], ""
        while self.peek() in _SEPARATORS and not (self.open_bar and self.peek() not in ",;"):
            self.position += self.peek() == "," and self.peek(1) == "\\mid"
            separator = _SEPARATORS[self.take()]
            if separator == "|" and self.peek() in _BARS and self.bars_ahead() == 1:
                separator = "‖"
                self.take()
            separators += separator
            entries.append(self.relation())
        return self.node("list", separators, first, *entries) if separators else entries[0]

    def relation(self) -> Node:
        first, left = self.position, self.sum()
        while self.peek() in words.RELATIONS or self.peek() in ("\\choose", "\\over"):
            text = self.take()
            kind = {"\\choose": "binom", "\\over": "frac"}.get(text, "relation")
            left = self.node(kind, text if kind == "relation" else "", first, left, self.sum())
        return left

    def sum(self) -> Node:
        first, terms = self.position, [self.term()]
        while self.peek() in ("+", "-"):
            terms.append(self.term())
        return self.node("add", "", first, *terms) if len(terms) > 1 else terms[0]

    def term(self) -> Node:
        first = self.position
        signs = []
        while self.peek() in ("+", "-"):
            signs.append(self.take())
        if signs == ["-"] and self.peek() in (")", "]", "") and self.texts[first - 1] in _BARS:
            return self.node("name", "\\cdot", first)  # p(θ | -)
        product = self.product()
        return self.node("neg", "", first, product) if signs.count("-") % 2 else product

    def product(self) -> Node:
        first, factors, marks = self.position, [self.postfix()], ""
        while True:
            mark = " "
            while self.peek() in _MARKS and self.peek(1) not in _STOPS - {"-", "+"}:
                mark = _MARKS[self.take()]
            if mark != " " and self.peek() in ("-", "+"):
                factors.append(self.term())
            elif mark == " " and (self.peek() in _STOPS or self.at_closing_bar()):
                if self.peek() != "-" or factors[-1].kind != "operator":
                    break
                factors.append(self.term())
            else:
                factors.append(self.postfix())
            marks += mark
        return self.node("product", marks, first, *factors) if marks else factors[0]

    def at_closing_bar(self) -> bool:
        """After a factor, a bar opens |x| only if another is left to close it."""
        text = self.peek()
        if text == "\\|":
            return self.open_bar == text or self.bars_ahead(("\\|",)) % 2 == 1
        if text not in _BARS:
            return False
        if text == "\\lvert":
            return self.bars_ahead() == 1
        if self.open_bar and self.texts[self.position - 1] in words.NAMED_OPERATORS:
            return False
        count = self.bars_ahead()
        return bool(self.open_bar) or count % 2 == 1 or (count == 2 and self.peek(1) in _BARS)

    def bars_ahead(self, bars: tuple[str, ...] = _BARS) -> int:
        depth = count = 0
        for text in self.texts[self.position :]:
            depth += (text in words.BRACKETS) - (text in words.CLOSERS)
            if depth < 0:
                break
            count += depth == 0 and text in bars
        return count

    def postfix(self) -> Node:
        first, base = self.position, self.atom()
        lower = upper = NONE
        while True:
            text = self.peek()
            if text == "_" and not lower:
                lower = self.script()
            elif text == "^" and not upper:
                upper = self.script()
            elif text == self.peek(1) == "!":
                raise NotationError("a double factorial is not understood")
            elif text in ("'", "!", "_", "^", "\\%"):
                if text == "'" and not upper and self.peek(1) == "_" and not lower:
                    self.take()
                    base = self.node("scripts", "", first, base, self.script(), NONE)
                    base = self.node("prime", "", first, base)
                    continue
                if lower or upper:
                    base, lower, upper = (
                        self.node("scripts", "", first, base, lower, upper),
                        NONE,
                        NONE,
                    )
                if text in ("'", "!", "\\%"):
                    kind = {"'": "prime", "!": "factorial", "\\%": "percent"}[self.take()]
                    base = self.node(kind, "", first, base)
            else:
                break
        if base.kind == "operator":
            return self.node("operator", base.value, first, lower, upper)
        return self.node("scripts", "", first, base, lower, upper) if lower or upper else base

    def script(self) -> Node:
        """Its text, and its tree if it has one: `_{i \\bullet}` and `^{*T}` are mere labels."""
        self.take()
        first, braced = self.position, self.peek() == "{"
        if not self.peek():
            raise self.unexpected()
        try:
            tree = self.argument()
        except NotationError:
            tree, self.position = NONE, self.end_of_group(first) if braced else first + 1
        inside = self.items[first + braced : self.position - braced]
        plain = (
            Lexeme(x.text, 0, 0, style="word" * (len(x.text) > 1 and x.style == "word"))
            for x in inside
        )
        return self.node("script", latex_of(plain), first, tree)

    def end_of_group(self, start: int) -> int:
        level = 0
        for position in range(start, len(self.items)):
            level += (self.texts[position] == "{") - (self.texts[position] == "}")
            if not level:
                return position + 1
        raise NotationError("a brace is not closed")

    def argument(self) -> Node:
        """A braced group or, as in TeX, one token."""
        if self.peek().isdigit() or (len(self.peek()) == 1 and self.peek().isalpha()):
            item = self.items[self.position]
            kind = "number" if self.take().isdigit() else "name"
            return Node(kind, item.text, (), self.position - 1, self.position, item.style == "bold")
        tree = self.atom()
        return tree[0] if tree.kind == "group" and tree.value == "{" else tree

    # Atoms

    def atom(self) -> Node:
        self.depth += 1
        bar = self.open_bar
        try:
            if self.depth > MOST_NESTING:
                raise RecursionError
            return self.read_atom(self.position, self.peek())
        finally:
            self.depth -= 1
            self.open_bar = bar

    def read_atom(self, first: int, text: str) -> Node:
        style = self.items[first].style if text else ""
        if style == "prose":
            self.take()
            return self.node("prose", text, first)
        if text[:1].isdigit() or (text == "." and self.unspaced(2)[1:].isdigit()):
            return self.number()
        if text[:1].isalpha() or text in words.GREEK or text.startswith("\\math"):
            return self.name()
        if text in words.BRACKETS:
            return self.group()
        if text in _BARS or text == "\\|":
            return self.bars()
        if text in ("\\begin{matrix}", "\\begin{cases}"):
            return self.table()
        if text in _ATOMS or (text in ("\\cdot", ".", "*") and self.peek(1) in _STOPS):
            return self.node("name", "\\cdot" if self.take() == "." else text, first)
        if text in words.BIG_OPERATORS or text in words.NAMED_OPERATORS:
            return self.node("operator", self.take()[1:], first, NONE, NONE)
        return self.command(first, text)

    def command(self, first: int, text: str) -> Node:
        if text in ("\\frac", "\\binom"):
            self.take()
            above = self.argument()
            return self.node(text[1:], "", first, above, self.argument())
        if text == "\\sqrt":
            self.take()
            degree = self.group()[0] if self.peek() == "[" else NONE
            return self.node("root", "", first, self.argument(), degree)
        if text in words.ACCENTS:
            self.take()
            return self.node("accent", text, first, self.argument())
        if text in ("\\underbrace", "\\overbrace"):
            self.take()
            body = self.argument()
            label = self.script() if self.peek() in ("_", "^") else NONE
            return self.node("brace", "", first, body, label)
        raise self.unexpected()

    def number(self) -> Node:
        first, digits = self.position, self.take()
        while True:
            if self.peek().isdigit() and not self.items[self.position].spaced:
                digits += self.take()
            elif self.peek() == "." and self.peek(1).isdigit() and "." not in digits:
                digits += self.take() + self.take()
            elif self.peek().isdigit() and self.at_thousands(digits):
                digits += self.take()
            elif self.peek() in ("e", "E") and (power := self.exponent()):
                digits = f"{Decimal(f'{digits}e{power}'):f}"
                break
            elif self.peek() in (",", "{") and (length := self.thousands_mark(digits)):
                self.position += length
            else:
                break
            if len(digits) > MOST_DIGITS:
                raise NotationError(f"a number has more than {MOST_DIGITS} digits")
        return Node("number", digits, (), first, self.position, self.items[first].style == "bold")

    def unspaced(self, count: int) -> str:
        """The next tokens, up to a space."""
        rest = self.items[self.position + 1 : self.position + count]
        return self.peek() + "".join(x.text[0] for x in takewhile(lambda x: not x.spaced, rest))

    def at_thousands(self, digits: str) -> bool:
        r"""The second group of `10\,000`."""
        return "." not in digits and re.match(r"\d{3}(?!\d)", self.unspaced(4)) is not None

    def exponent(self) -> str:
        """Takes the e-3 of 1e-3. With spaces, 2e - 3 is a difference."""
        found = re.match(r"[eE]([-+]?\d\d?)(?!\d|\^)", self.unspaced(5))
        if not found or self.items[self.position].spaced:
            return ""
        self.position += len(found[0])
        return found[1]

    def thousands_mark(self, digits: str) -> int:
        """The length of the comma of 16,384. In brackets a bare one parts two arguments."""
        ahead = "".join(x[:1] or " " for x in self.texts[self.position : self.position + 7])
        found = re.match(r"(\{,\}|,)\d{3}(?!\d)", ahead)
        if not found or "." in digits or self.items[self.position + len(found[1])].spaced:
            return 0
        return len(found[1]) * (self.depth == 1 or found[1] != ",")

    def name(self) -> Node:
        first, item = self.position, self.items[self.position]
        text = self.take()
        if len(text) == 1 and item.style != "word":
            run = [text]
            for later in self.items[first + 1 : first + 20]:
                if len(later.text) != 1 or later.style == "word":
                    break
                if not (later.text.isalpha() or later.text == "-"):
                    break
                if later.spaced and not (len(run) == 1 and later.text == text == "S"):
                    break
                run.append(later.text)
            for length in range(len(run), 1, -1):
                word = "".join(run[:length])
                if word in self.known_words or (
                    self.texts[first + length] in ("(", "_")
                    and word.lower() + "(" in self.known_words
                ):
                    self.position = first + length
                    return self.node("name", word, first)
        return Node("name", text, (), first, self.position, item.style == "bold")

    def group(self) -> Node:
        first, opener = self.position, self.take()
        self.open_bar = ""
        if opener == "{" and self.peek() == "}":
            self.take()
            return self.node("group", "{", first, self.node("number", "1", first))
        inside = self.listing()
        if self.peek() != words.BRACKETS[opener] and (
            self.peek() not in (")", "]", "\\}") or opener == "{"
        ):
            raise (self.unexpected() if self.peek() else NotationError(f"`{opener}` is not closed"))
        self.take()
        return self.node("group", opener, first, inside)

    def bars(self) -> Node:
        first, opener = self.position, self.take()
        double = opener == "|" and self.peek() == "|" and self.bars_ahead() >= 3
        self.position += double
        self.open_bar = opener
        inside = self.sum()
        for _ in range(1 + double):
            if self.peek() not in (("\\|",) if opener == "\\|" else _BARS):
                raise NotationError("a bar is not closed")
            self.take()
        return self.node("norm" if double or opener == "\\|" else "bars", "", first, inside)

    def table(self) -> Node:
        first, kind = self.position, self.take()[7:-1]
        self.open_bar = ""
        rows: list[Node] = []
        while not self.peek().startswith("\\end"):
            start, cells = self.position, [self.cell(kind)]
            while self.peek() == "&":
                self.take()
                cells.append(self.cell(kind))
            rows.append(self.node("row", "", start, *cells))
            if self.peek() != "\\\\" and not self.peek().startswith("\\end"):
                raise self.unexpected()
            self.position += self.peek() == "\\\\"
        self.take()
        if not rows:
            raise NotationError("a matrix is empty")
        return self.node(kind, "", first, *rows)

    def cell(self, kind: str) -> Node:
        if kind == "matrix":
            return self.sum()
        while (
            self.peek() and self.items[self.position].style == "prose"
        ) or self.peek() == "\\quad":
            self.take()
        ends = ("&", "\\\\", "\\end{cases}", ",", ".", ";")
        content = NONE if self.peek() in ends else self.guarded_relation(ends)
        while self.peek() in (",", ".", ";"):
            self.take()
        return content

    def guarded_relation(self, ends: tuple[str, ...]) -> Node:
        """A case ends at its punctuation, which elsewhere would start a decimal or a factor."""
        stop = self.position
        while self.texts[stop] and self.texts[stop] not in ends[:3]:
            stop += 1
        while self.texts[stop - 1] in ends[3:]:
            stop -= 1
        saved, self.texts[stop] = self.texts[stop], ""
        try:
            return self.listing()
        finally:
            self.texts[stop] = saved
