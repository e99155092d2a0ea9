"""Two lines as expressions, and how they are to be related."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from propto.expr import nodes as e
from propto.expr.build import exp, multiply_all
from propto.expr.nodes import Domain, Expr, ShapeError, Symbol
from propto.expr.traverse import substitute, walk
from propto.notes.syntax import Node, NotationError
from propto.reading.binders import isolated
from propto.reading.context import Mode
from propto.verify.compare import Comparison, Trial
from propto.verify.examples import Counterexample


class Relation(NamedTuple):
    """Equality, or proportionality in some variables; `logs` is equality up to a constant term."""

    varying: tuple[Expr, ...] | None = None
    logs: bool = False
    view: str = "value"


@dataclass(frozen=True)
class Pair:
    left: Expr
    right: Expr
    tree: Node
    """The reading of the left line."""
    mode: Mode
    relation: Relation
    trial: Trial
    settings: tuple[tuple[Symbol, Expr], ...] = ()

    def prepared(self, side: Expr) -> Expr:
        if self.relation.varying is None and not self.settings:
            return side
        return _prepared(side, self.relation, self.settings)

    def compare(self, quick: bool = True) -> Comparison:
        try:
            left, right = self._sides(self.left)
        except (NotationError, ShapeError) as error:
            return Comparison(None, str(error))
        return Comparison(True) if left is right else self.trial.compare(left, right, quick)

    def accepts(self, guess: Expr) -> bool:
        """Whether it would hold with this for its left side."""
        return self.admits(guess) and bool(replace(self, left=guess).compare().holds)

    def admits(self, guess: Expr) -> bool:
        """Whether it might: a quicker test, which a guess can pass by a coincidence of sizes."""
        try:
            left, right = self._sides(guess)
        except NotationError, ShapeError:
            return False
        return left is right or (left.shape.matches(right.shape) and self.trial.admits(left, right))

    def undefined_at(self) -> Counterexample | None:
        """A point at which the right side has a value and the left has none."""
        return self.trial.undefined_at(self.prepared(self.left), self.prepared(self.right))

    def has_dimension(self, size: Symbol) -> bool:
        symbols = self.left.free_symbols | self.right.free_symbols
        return any(size in y.free_symbols for x in symbols for y in (*x.shape, *x.plates))

    def _sides(self, written: Expr) -> tuple[Expr, Expr]:
        left, right = _conformed(self.prepared(written), self.prepared(self.right))
        if left is right is e.ONE and self.relation.varying and written.free_symbols:
            raise NotationError("neither side depends on what ∝ varies")
        return left, right


@lru_cache(maxsize=64)
def _prepared(side: Expr, relation: Relation, settings: tuple[tuple[Symbol, Expr], ...]) -> Expr:
    side = substitute(side, dict(settings))
    if relation.varying is None:
        return side
    side = exp(side) if relation.logs else side
    for variable in relation.varying:
        if isinstance(variable, e.Indexed | e.Element):
            side = isolated(side, variable, stand_in(variable))
    return _varying_part(side, frozenset(map(stand_in, relation.varying))) or e.ONE


def stand_in(member: Expr) -> Symbol:
    """A variable that takes the place of one member of an array."""
    if isinstance(member, Symbol):
        return member
    base = next(x for x in walk(member) if isinstance(x, Symbol))
    indices = "".join(x.name for x in member.children[1:] if isinstance(x, Symbol))
    domain = Domain.UNIT if base.domain is Domain.SIMPLEX else base.domain
    return Symbol(f"{base.name}_{{{indices}}}'", domain, member.shape, levels=base.levels)


def _varying_part(node: Expr, varying: frozenset[Symbol]) -> Expr | None:
    """Without the factors that are constant, which spares a normalising integral."""
    if not node.free_symbols & varying:
        return None if node.is_scalar else node
    if isinstance(node, e.Named):
        return _varying_part(node.body, varying)
    if isinstance(node, e.Mul) and all(x.is_scalar for x in node.factors):
        return multiply_all(filter(None, (_varying_part(x, varying) for x in node.factors)))
    if isinstance(node, e.Div) and node.is_scalar:
        above, below = (_varying_part(x, varying) for x in node.children)
        return (above or e.ONE) / below if below else above
    return node


def _conformed(left: Expr, right: Expr) -> tuple[Expr, Expr]:
    """A zero has any shape, and a gradient is a row to some authors and a column to others."""
    if not left.shape.matches(right.shape):
        if e.ZERO in (left, right):
            shape = (right if left == e.ZERO else left).shape
            left, right = (e.Filled(e.ZERO, *shape) if x == e.ZERO else x for x in (left, right))
        elif left.shape.matches(right.shape.transposed) and any(
            isinstance(x, e.Derivative | e.Blocks) for x in walk(left, right)
        ):
            left = left.T
    return left, right
