"""Models and derivations as the blocks of a document, each symbol introduced once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from propto.algebra.kernels import as_product, log_terms
from propto.derive.densities import names_shown, same_definition
from propto.derive.results import Condition, Derivation, Statement
from propto.derive.shorthand import by_name
from propto.emit.document import Block, Display, Paragraph, Row
from propto.emit.lines import width
from propto.expr import nodes as n
from propto.expr.build import log
from propto.expr.latex import latex
from propto.expr.nodes import ONE, Domain, Expr, Named, Symbol
from propto.expr.spelling import spell
from propto.expr.traverse import walk
from propto.families.family import Family, Law
from propto.families.table import CATEGORICAL, NORMAL, STUDENT_T
from propto.model.model import Model, Variable
from propto.model.statements import ModelRow, event_latex, family_words, model_rows
from propto.model.structure import reading_order

_SHORT = 14
"""The width, in letters, of a left side that can share its line."""
_RELATIONS = {"=": "=", "∝": r"\propto"}
_SCALARS = {Domain.POSITIVE: "positive", Domain.UNIT: "between 0 and 1"}
_MATRICES = {
    Domain.POSITIVE_DEFINITE: "symmetric positive definite ",
    Domain.SYMMETRIC: "symmetric ",
    Domain.POSITIVE: "positive ",
    Domain.SIMPLEX: "probability ",
}
_SECOND_PARAMETER = {NORMAL: "mean and variance", STUDENT_T: "location and squared scale"}
_WORDS = {"df": "degrees of freedom", "lower": "lower limit", "upper": "upper limit"}


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def inline(node: Expr) -> str:
    return f"${latex(node)}$"


@dataclass
class Writer:
    """Appends blocks, and remembers what the reader has been told."""

    blocks: list[Block] = field(default_factory=list)
    _declared: set[Symbol] = field(default_factory=set)
    _explained: set[Family] = field(default_factory=set)
    _defined: dict[str, Named] = field(default_factory=dict)

    def say(self, text: str) -> None:
        if text:
            self.blocks.append(Paragraph(text))

    def show(self, rows: Iterable[Row]) -> None:
        """One short relation joins the display before it, if that has only such."""
        shown, last = tuple(rows), self.blocks[-1] if self.blocks else None
        short = len(shown) == 1 and width(shown[0].left) < _SHORT
        if short and isinstance(last, Display) and self._is_open(last):
            self.blocks[-1] = Display(last.rows + shown)
        elif shown:
            self.say("Next," * isinstance(last, Display))
            self.blocks.append(Display(shown))

    def _is_open(self, display: Display) -> bool:
        """A display after "where" or "so that" ends its sentence."""
        before = self.blocks[-2] if len(self.blocks) > 1 else None
        continues = isinstance(before, Paragraph) and before.text[0].islower()
        return not continues and all(0 < width(row.left) < _SHORT for row in display.rows)

    def model(self, model: Model, variables: Sequence[Variable] | None = None) -> None:
        """The statements, with the shapes and conventions that they rely on."""
        if variables is None:
            variables = reading_order(model)
            self._defined.clear()
        told = " ".join(model.assumptions)
        pieces = enumerate(told.split("$"))  # they quote the notes, so their formulas are names
        self.say("".join(f"${spell(x)}$" if at % 2 and x else x for at, x in pieces))
        self._explained.update(x.law.family for x in variables if f"{x.law.family} is read" in told)
        rows = [_model_row(x) for x in model_rows(model, variables)]
        self.show(rows)
        parts = [x.element for x in variables if x.indices]
        parts += [by_name(y) for x in variables for y in (x.element, *x.law.parameters)]
        self.define(parts)
        sentences = [self._shapes(parts), self._conventions(x.law for x in variables)]
        self.say(" ".join(filter(None, sentences)))

    def derivation(self, derivation: Derivation) -> None:
        lines = [derivation.head, *(step.expression for step in derivation.steps)]
        laws = [x.law for x in derivation.conclusions]
        self.show(_rows(derivation))
        if laws:
            self.say("so that" * bool(derivation.steps))
            self.show(map(statement_row, derivation.conclusions))
        self.define([*(x for law in laws for x in law.parameters), *lines])
        shapes = self._shapes(lines[1:] if isinstance(lines[0], Named) else lines)
        closing = (
            shapes,
            self._conventions(laws),
            proviso(derivation.conditions),
            derivation.remark,
        )
        self.say(" ".join(filter(None, closing)))

    def together(self, derivations: Sequence[Derivation]) -> None:
        """Short derivations, in one display."""
        self.show(row for derivation in derivations for row in _rows(derivation))
        self.define(derivation.result for derivation in derivations)

    def define(self, nodes: Iterable[Expr], opening: str = "where") -> None:
        """The names that are new, each after those that it uses."""
        rows, nodes = [], list(nodes)
        for node in names_shown(nodes):
            known = self._defined.get(node.name)
            if known is None or not _reads_alike(known, node):
                self._defined[node.name] = node
                rows.append(Row(latex(node), "=", node.body))
        self.say(opening * bool(rows))
        self.show(rows)
        self.say(self._shapes(nodes) if not opening else "")

    def _shapes(self, nodes: Iterable[Expr]) -> str:
        alike: dict[tuple[str, str], list[str]] = {}
        for node in walk(*nodes):
            symbol = node.base if isinstance(node, n.Indexed) else node
            if not isinstance(symbol, Symbol) or symbol in self._declared:
                continue
            self._declared.add(symbol)
            if kind := _kind(symbol):
                alike.setdefault(kind, []).append(inline(node))
        clauses = [
            f"{listed(names)} {'is' if len(names) == 1 else 'are'} {kinds[len(names) > 1]}"
            for kinds, names in alike.items()
        ]
        return f"Here {'; '.join(clauses)}." * bool(clauses)

    def _conventions(self, laws: Iterable[Law]) -> str:
        """Only where authors differ."""
        families = dict.fromkeys(law.family for law in laws)
        new = [x for x in families if x not in self._explained and _is_disputed(x)]
        self._explained.update(new)
        return " ".join(
            f"The {family_words(x)} law is written with its "
            f"{_SECOND_PARAMETER.get(x) or listed([_WORDS.get(y, y) for y in x.parameters])}."
            for x in new
        )


def _reads_alike(one: Named, other: Named) -> bool:
    return same_definition(one, other) or latex(one.body) == latex(other.body)


def _is_disputed(family: Family) -> bool:
    """Whether its conventions differ by more than the order of the arguments."""
    return len({frozenset(words.split(", ")) for words in family.conventions}) > 1


def _rows(derivation: Derivation) -> list[Row]:
    return [
        Row(latex(derivation.head) * (at == 0), _RELATIONS[relation], value, reason)
        for at, (relation, value, reason) in enumerate(derivation.steps)
    ]


def _kind(symbol: Symbol) -> tuple[str, str] | None:
    """What one such symbol is, and what several are."""
    if symbol.is_scalar:
        words = _SCALARS.get(symbol.domain)
        return (words, words) if words else None
    rows, cols = map(latex, symbol.shape)
    size = rf"${rows} \times {cols}$ {_MATRICES.get(symbol.domain, '')}"
    article = "an" if rows in tuple("afhilmnrsxAFHILMNRSX8") else "a"
    nouns = ("vector", "vectors") if symbol.shape.cols == ONE else ("matrix", "matrices")
    return f"{article} {size}{nouns[0]}", f"{size}{nouns[1]}"


def _model_row(row: ModelRow) -> Row:
    left, right, members = row
    if isinstance(right, Law):
        return Row(left, r"\sim", right.family(*map(by_name, right.parameters)), tail=members)
    return Row(left, r"\propto", as_product(log_terms(log(right), ())), tail=members)


def statement_row(statement: Statement) -> Row:
    left, given, law = statement
    weights = law.parameters[0]
    if law.family is CATEGORICAL and isinstance(weights, n.Stack):
        event = rf"{latex(left)} = {event_latex([weights.variable], given)}"
        return Row(rf"\Pr({event})", "=", weights.body)
    return Row(event_latex([left], given), r"\sim", law)


def proviso(conditions: Sequence[Condition]) -> str:
    clauses = [
        f"${latex(x)} > 0$" if x.is_scalar else f"{inline(x)} is positive definite"
        for (x,) in conditions
    ]
    return f"This is a proper law provided that {listed(clauses)}." * bool(clauses)
