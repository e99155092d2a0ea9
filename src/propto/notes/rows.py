"""Splitting a display into statements, and each statement into the sides of its relations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from propto.notes.layout import Lexeme
from propto.notes.vocabulary import BRACKETS, CLOSERS, OPERATORS, RELATIONS

_CONDITIONAL = ("if", "for", "when", "unless", "under", "s.t.", "such", "subject", "at", "as")
_MISREAD_PROPTO = ("\\alpha", "\\infty")
_TABLES = {"\\begin{matrix}": 1, "\\begin{cases}": 1, "\\end{matrix}": -1, "\\end{cases}": -1}
_NESTING = dict.fromkeys(CLOSERS, -1) | dict.fromkeys(BRACKETS, 1) | _TABLES


@dataclass
class Statement:
    """The lexemes of one chain of relations, or of one expression that stands alone."""

    items: list[Lexeme] = field(default_factory=list)
    label: str = ""
    """What stands before a colon, as the P of `P: X ~ N(0, 1)`."""
    role: str = ""
    """`premise` before an arrow, `consequence` after one, `condition` after "if", or `aside`."""
    remark: str = ""
    """The words that follow it in the display."""

    @property
    def sides(self) -> list[tuple[Lexeme | None, tuple[Lexeme, ...]]]:
        """Each side with the relation before it. The first is empty if a relation comes first."""
        cuts = [k for k, item in _outermost(self.items) if _is_relation(item)]
        law = next((k for k in cuts if self.items[k].text == "\\sim"), 0)
        cuts = [k for k in cuts if k >= law or not _conditions(self.items[:k])]
        ends = [*cuts, len(self.items)]
        later = [
            (self.items[cut], _trimmed(self.items[cut + 1 : end]))
            for cut, end in zip(cuts, ends[1:], strict=True)
        ]
        return [(None, _trimmed(self.items[: ends[0]])), *later]


def _is_relation(item: Lexeme) -> bool:
    return item.text in RELATIONS and not item.style


def _trimmed(items: Sequence[Lexeme]) -> tuple[Lexeme, ...]:
    end = len(items)
    while end and items[end - 1].text in (".", ",", ";", "\\quad"):
        end -= 1
    return tuple(items[:end])


def _outermost(items: Sequence[Lexeme]) -> Iterator[tuple[int, Lexeme]]:
    """The lexemes outside all brackets. A row that opens with a relation closes what is open."""
    depth = 0
    for position, item in enumerate(items):
        if change := _NESTING.get(item.text):
            depth = max(depth + change, 0)
        elif depth == 0 or item.style == "row":
            depth = 0
            yield position, item._replace(style="") if item.style == "row" else item


def _has_relation(items: Sequence[Lexeme]) -> bool:
    return any(_is_relation(item) for _, item in _outermost(items))


def _rows(items: Sequence[Lexeme]) -> Iterator[list[Lexeme]]:
    row: list[Lexeme] = []
    environments = 0
    for position, item in enumerate(items):
        environments += _TABLES.get(item.text, 0)
        breaks = item.text == "\\\\" and not environments
        if breaks and not (position > 3 and "\\substack" in (x.text for x in row[-12:])):
            yield row
            row = []
        else:
            row.append(item._replace(style="cell") if environments and item.text == "&" else item)
    yield row


@dataclass
class _Splitter:
    statements: list[Statement] = field(default_factory=list)
    main: Statement | None = None
    """The chain that a row continues if it opens with a relation or an operator."""
    role: str = ""
    label: str = ""

    def row(self, row: list[Lexeme], next_row_relates: bool) -> None:
        indented = bool(row) and row[0].text in ("&", "\\quad")
        cells = _cells(row, self.main.items if self.main and self.continues(row) else [])
        for number, (separator, cell) in enumerate(cells):
            if separator is not None:
                self.separate(separator)
            if not cell:
                continue
            if self.main and self.joins(cell, number == 0, indented, next_row_relates):
                opening = cell[0]._replace(style="row") if _is_relation(cell[0]) else cell[0]
                self.main.items += [opening, *cell[1:]]
            elif number and not _has_relation(cell) and self.statements and not self.role:
                self.statements[-1].remark += " ".join(x.text for x in cell if x.style) + " "
            else:
                self.start(cell, becomes_main=number == 0 or self.role == "consequence")

    def continues(self, row: list[Lexeme]) -> bool:
        opening = next((x for x in row if x.text not in ("&", "\\quad")), None)
        return opening is not None and not _is_relation(opening)

    def joins(self, cell: list[Lexeme], first: bool, indented: bool, next_relates: bool) -> bool:
        assert self.main is not None
        if _is_relation(cell[0]):
            return True
        if not first:
            return False
        last = self.main.items[-1]
        if last.text in OPERATORS or _is_relation(last) or _is_open(self.main.items):
            return True
        if last.text in (".", ",", ";"):
            return False
        if _has_relation(cell):
            return cell[0].text in OPERATORS and (indented or cell[0].text != "-")
        return (
            cell[0].text in OPERATORS
            or (indented and _has_relation(self.main.items))
            or (indented and next_relates)
        )

    def separate(self, separator: Lexeme) -> None:
        if separator.text == "\\Rightarrow":
            if self.statements and not self.statements[-1].role:
                self.statements[-1].role = "premise"
            self.role, self.main = "consequence", None
        elif separator.text == ":" and self.statements:
            if not _has_relation(self.statements[-1].items):
                self.label = "".join(x.text for x in self.statements.pop().items)
                self.main = None
        elif separator.style == "prose" or separator.text == "\\forall":
            if self.statements:
                self.statements[-1].remark += separator.text + " "
            if separator.text.lower().lstrip("( ").partition(" ")[0] in _CONDITIONAL:
                self.role = "condition"

    def start(self, cell: list[Lexeme], becomes_main: bool) -> None:
        statement = Statement(cell, self.label, self.role)
        inner = cell[1:-1]
        if (
            (cell[0].text, cell[-1].text) == ("(", ")")
            and not _has_relation(cell)
            and _has_relation(inner)
            and not _is_open(inner)
        ):
            statement.items = [x for x in inner if x.style != "prose"]
            statement.role, becomes_main = "aside", False
        self.statements.append(statement)
        self.role = self.label = ""
        if becomes_main or self.main is None or not _has_relation(self.main.items):
            self.main = statement


def _is_open(items: Sequence[Lexeme]) -> bool:
    last_row = max((k for k, x in enumerate(items) if x.style == "row"), default=0)
    return sum((x.text in BRACKETS) - (x.text in CLOSERS) for x in items[last_row:]) > 0


def _cells(row: list[Lexeme], before: list[Lexeme]) -> list[tuple[Lexeme | None, list[Lexeme]]]:
    """The row's statements, each with the separator before it; `before` may hold open brackets."""
    inherited = before if _is_open(before) else []
    outside = {k - len(inherited) for k, _ in _outermost([*inherited, *row])}
    cells: list[tuple[Lexeme | None, list[Lexeme]]] = [(None, [])]
    tabs = 0
    for position, item in enumerate(row):
        cell = cells[-1][1]
        is_tab = item.text == "&" and not item.style
        tabs += is_tab
        if is_tab or item.text == "\\quad":
            rest = [x for x in row[position + 1 :] if x.text not in ("&", "\\quad")]
            column = not is_tab or tabs % 2 == 0
            if position in outside and column and _stands_apart(cell, rest):
                cells.append((item, []))
        elif item.text == ":" and [x.text for x in cell[-2:]] == ["=", "1"]:  # k = 1:K
            cell.append(item._replace(text="\\dots"))
        elif position in outside and (
            item.text in ("\\Rightarrow", ":", "\\forall") or item.style == "prose"
        ):
            wanted = cell and (cell[-1].text in OPERATORS or _is_relation(cell[-1]))
            if item.style == "prose" and wanted and not item.text.startswith("("):
                cell.append(item)  # words that stand for a quantity
            else:
                cells.append((item, []))
        else:
            cell.append(item)
    return [
        (separator if number == 0 else None, piece)
        for separator, cell in cells
        for number, piece in enumerate(_split_at_commas(_restore_propto(cell)))
    ]


def _stands_apart(cell: list[Lexeme], rest: list[Lexeme]) -> bool:
    if not cell or not rest or _is_relation(cell[-1]) or _is_relation(rest[0]):
        return False
    if cell[-1].text in OPERATORS:
        return _has_relation(rest) and rest[0].text not in OPERATORS
    if cell[-1].text == ",":
        return _has_relation(cell) and rest[0].text != "\\dots"
    return rest[0].text not in OPERATORS


def _restore_propto(cell: list[Lexeme]) -> list[Lexeme]:
    """Transcripts of handwriting have α or ∞ for ∝, or beside it."""
    if len(cell) > 1 and cell[0].text in _MISREAD_PROPTO and cell[1].text == "\\propto":
        return cell[1:]
    if len(cell) < 4 or _has_relation(cell):
        return cell
    for position, item in _outermost(cell[:-2]):
        after_density = position and cell[position - 1].text in (")", "]")
        conditional = any(x.text in ("|", "\\mid") for x in cell[:position])
        alone = cell[position + 1].text not in OPERATORS | {"^", "_", ",", "|", "\\mid"}
        opens = position == 0 and (item.text == "\\infty" or cell[1].text == "\\exp")
        if item.text in _MISREAD_PROPTO and alone and (opens or (after_density and conditional)):
            return [*cell[:position], item._replace(text="\\propto"), *cell[position + 1 :]]
    return cell


def _split_at_commas(cell: list[Lexeme]) -> list[list[Lexeme]]:
    """`a = 1, b = 2` is two statements; `i = 1, …, n` and `y | a, b ~ N(a, b)` are one each."""
    cuts = [k for k, item in _outermost(cell) if item.text in (",", ";")]
    if not cuts:
        return [cell]
    pieces = [cell[a:b] for a, b in zip([0, *cuts], [*cuts, len(cell)], strict=True)]
    last_relation = max((k for k, piece in enumerate(pieces) if _has_relation(piece)), default=0)
    has_law = any(x.text == "\\sim" for x in cell)
    groups: list[list[Lexeme]] = [pieces[0]]
    for number, piece in enumerate(pieces[1:], 1):
        texts = [x.text for x in (*piece[1:2], *pieces[number - 1][-1:])]
        listed = "\\dots" in texts or (len(piece) == 2 and piece[1].text.isdigit())
        if (
            number <= last_relation
            and _has_relation(groups[-1])
            and not (has_law and _conditions(groups[-1]))
            and (not listed or _has_relation(piece))
        ):
            groups.append(piece[1:])
        else:
            groups[-1] = groups[-1] + piece
    return groups


def _conditions(items: list[Lexeme]) -> bool:
    """Whether a list of conditions is still open, as in `φ = 1/σ² | y_1` or `θ | X = x`."""
    texts = [x.text for _, x in _outermost(items)]
    return "\\sim" not in texts and (texts.count("|") + texts.count("\\mid")) % 2 == 1


def statements(items: Sequence[Lexeme]) -> list[Statement]:
    splitter = _Splitter()
    rows = [row for row in _rows(items) if row]
    for row, following in zip(rows, [*rows[1:], []], strict=False):
        opening = next((x for x in following if x.text != "&"), None)
        splitter.row(row, opening is not None and _is_relation(opening))
    return splitter.statements
