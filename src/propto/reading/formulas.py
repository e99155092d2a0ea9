"""One formula, read by itself."""

from collections.abc import Iterable

from propto.expr.nodes import Expr, Symbol
from propto.notes.document import Document, Formula, Span
from propto.notes.syntax import NotationError
from propto.notes.tokens import tokenize
from propto.reading.document import Reading
from propto.reading.lowering import Lowering
from propto.reading.scopes import Scope


def read_expression(latex: str, symbols: Iterable[Symbol] = ()) -> Expr:
    """The expression that some LaTeX stands for, in the given symbols and any that it adds."""
    formula = Formula(tokenize(latex), Span(0, len(latex)), display=True)
    reading = Reading(Document(latex, (formula,)), tuple(symbols))
    if reading.notes.unreadable:
        raise NotationError(reading.notes.unreadable[0][1])
    if len(reading.chains) != 1 or len(reading.chains[0].sides) != 1:
        raise NotationError("it is not one expression")
    side = reading.chains[0].sides[0]
    if side.problem:
        raise NotationError(side.problem)
    return Lowering(Scope(reading, reading.chains, 0), 0).sized(side.tree)
