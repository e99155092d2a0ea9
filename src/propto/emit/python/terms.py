"""Products taken apart into scalars and a chain of matrices, and the nodes that code adds."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache

from propto.expr import nodes as n
from propto.expr.build import add_all, multiply_all
from propto.expr.nodes import ONE, ZERO, Domain, Expr, Symbol
from propto.families.formulas import entrywise


class EmitError(ValueError):
    """An expression that has no NumPy form."""


@dataclass(frozen=True, eq=False)
class Routine(Expr):
    """A call of NumPy, SciPy or a runtime routine, on arguments that are ready to print."""

    name: str
    arguments: tuple[Expr, ...]
    rows: Expr = ONE
    cols: Expr = ONE

    def _find_shape(self) -> n.Shape:
        return n.Shape(self.rows, self.cols)


class Local(n.Named):
    """A local variable whose body is ready to print, and which no rewrite looks into."""


@dataclass(frozen=True, eq=False)
class SumByLabel(n.Binder):
    """The sum of the body over those values of the variable at which `label` equals `group`."""

    label: Expr
    group: Symbol

    def scoped_children(self) -> tuple[tuple[Expr, ...], tuple[Expr, ...]]:
        return (self.body, self.label), (self.group,)


@dataclass(frozen=True, eq=False)
class SplitSums(n.Binder):
    """The vector whose entry k + 1 sums the body over the first k values, and `late` after them."""

    late: Expr

    def scoped_children(self) -> tuple[tuple[Expr, ...], tuple[Expr, ...]]:
        return (self.body, self.late), ()

    def _find_shape(self) -> n.Shape:
        assert self.variable.levels is not None
        return n.Shape(self.variable.levels + 1, ONE)


@dataclass(frozen=True)
class Term:
    """± (product of `above`) / (product of `below`) × (product of `chain`).

    An empty chain in a matrix term stands for the identity.
    """

    negative: bool = False
    above: tuple[Expr, ...] = ()
    below: tuple[Expr, ...] = ()
    chain: tuple[Expr, ...] = ()

    def __mul__(self, other: Term) -> Term:
        return Term(
            self.negative != other.negative,
            self.above + other.above,
            self.below + other.below,
            self.chain + other.chain,
        )

    @property
    def weight(self) -> Term:
        return replace(self, chain=())

    def over(self, other: Term) -> Term:
        """Divided by the other's scalars, with equal factors cancelled."""
        above, below = [*self.above, *other.below], []
        for factor in (*self.below, *other.above):
            if factor in above:
                above.remove(factor)
            else:
                below.append(factor)
        return Term(self.negative != other.negative, tuple(above), tuple(below), self.chain)

    def parted(self, symbols: frozenset[Symbol]) -> tuple[Term, Term]:
        """The scalars that are free of the symbols, and the rest of the term."""
        above = tuple(x for x in self.above if not x.free_symbols & symbols)
        below = tuple(x for x in self.below if not x.free_symbols & symbols)
        return Term(self.negative, above, below), Term(
            False,
            tuple(x for x in self.above if x not in above),
            tuple(x for x in self.below if x not in below),
            self.chain,
        )

    def unsigned(self) -> Term:
        """With the minus signs of its factors moved to the front."""
        flips = sum(isinstance(x, n.Neg) for x in self.above)
        above = tuple(x.operand if isinstance(x, n.Neg) else x for x in self.above)
        return replace(self, negative=self.negative != flips % 2, above=above)

    def folded(self) -> Term:
        """With its numbers multiplied out."""
        sides = [
            [x.value for x in side if isinstance(x, n.Number)] for side in (self.above, self.below)
        ]
        if sum(map(len, sides)) < 2 or 0 in sides[1]:
            return self
        ratio = Fraction(math.prod(sides[0])) / math.prod(sides[1])
        above, below = (
            (
                *([n.as_expr(number)] if number != 1 else []),
                *(x for x in side if not isinstance(x, n.Number)),
            )
            for number, side in ((ratio.numerator, self.above), (ratio.denominator, self.below))
        )
        return replace(self, above=above, below=below)

    def times(self, value: Expr | None = None) -> Expr:
        """The scalars times a value that stands in for the chain."""
        product = multiply_all((*self.above, *(() if value is None else (value,))))
        if self.below:
            product = n.Div(product, multiply_all(self.below))
        return n.Neg(product) if self.negative else product

    def joined(self) -> Expr:
        return self.times(multiply_all(self.chain) if self.chain else None)


@lru_cache(maxsize=4096)
def split(node: Expr) -> Term:
    match node:
        case n.Neg(operand):
            return Term(negative=True) * split(operand)
        case n.Div(numerator, denominator):
            return split(numerator) * _reciprocal(split(denominator))
        case n.Mul(factors):
            term = Term()
            for factor in factors:
                term *= split(factor)
            return _close_runs(term)
        case n.Transpose(operand):
            term = split(operand)
            return replace(term, chain=flipped(term.chain))
        case n.Inverse(operand) | n.Pow(operand, n.Neg(n.Number(1))):
            return _reciprocal(split(operand))
        case n.Det(operand) | n.Trace(operand) if operand.is_scalar:
            return split(operand)
        case n.Identity() | n.Number(1):
            return Term()
        case n.Named(_, body) if type(node) is n.Named and is_operator(body):
            return split(body)
    return Term(above=(node,)) if node.is_scalar else Term(chain=(node,))


def _reciprocal(term: Term) -> Term:
    chain: tuple[Expr, ...]
    match term.chain:
        case ():
            chain = ()
        case (n.Inverse(operand),):
            chain = split(operand).chain
        case (n.Diag(n.Stack(index, entry, size)),):
            chain = (n.Diag(n.Stack(index, 1 / entry, size)),)
        case (n.Diag(vector),):
            chain = (n.Diag(entrywise(lambda entry: 1 / entry, vector)),)
        case _:
            chain = (n.Inverse(multiply_all(term.chain)),)
    return Term(term.negative, term.below, term.above, chain)


def _close_runs(term: Term) -> Term:
    """Move each run from a row to a column, which is a number, among the scalars."""
    chain: list[Expr] = []
    above = list(term.above)
    for factor in term.chain:
        chain.append(factor)
        rows = [k for k, x in enumerate(chain) if x.shape.rows == ONE]
        if rows and factor.shape.cols == ONE:
            above.append(n.Mul(tuple(chain[rows[-1] :])))
            del chain[rows[-1] :]
    return Term(term.negative, tuple(above), term.below, tuple(chain))


def is_operator(node: Expr) -> bool:
    """Whether a square matrix is better applied piece by piece than formed."""
    if node.is_scalar or not node.shape.square:
        return False
    chain = split(node).chain
    return not chain or any(isinstance(x, n.Inverse | n.Diag) for x in chain)


def unnamed(node: Expr) -> Expr:
    while type(node) is n.Named:
        node = node.body
    return node


def summands(node: Expr) -> list[Term]:
    """The terms of a sum, with scalars distributed over sums of matrices. Zeros are left out."""
    node = unnamed(node)
    if isinstance(node, n.Add):
        return [term for part in node.terms for term in summands(part)]
    term = split(node)
    if any(map(is_zero, (*term.above, *term.chain))):
        return []
    match term.chain:
        case (only,) if only != node:
            return [term.weight * inner for inner in summands(only)]
        case (n.Transpose(operand),):
            return [replace(x, chain=flipped(x.chain)) for x in summands(operand)]
    return [term]


def merged(terms: list[Expr]) -> list[Expr]:
    """The terms of a sum, with its numbers added up, and its totals by one label in one pass."""
    alike: dict[object, list[Expr]] = {}
    for position, term in enumerate(terms):
        match term.operand if isinstance(term, n.Neg) else term:
            case n.Number():
                key: object = n.Number
            case SumByLabel(index, _, label, group):
                key = (index, label, group)
            case _:
                key = position
        alike.setdefault(key, []).append(term)
    return [_total(x) if len(x) > 1 else x[0] for x in alike.values()]


def _total(terms: list[Expr]) -> Expr:
    signed = [(-1, x.operand) if isinstance(x, n.Neg) else (1, x) for x in terms]
    first = signed[0][1]
    if isinstance(first, SumByLabel):
        bodies = (x.children[1] if sign > 0 else -x.children[1] for sign, x in signed)
        return replace(first, body=add_all(bodies))
    return n.as_expr(sum(sign * x.fields[0] for sign, x in signed))


def is_zero(node: Expr) -> bool:
    if isinstance(node, n.Neg | n.Transpose | n.Filled):
        return is_zero(node.children[0])
    return node == ZERO


def on_plate(*symbols: Symbol) -> bool:
    """Whether any of the symbols is an index."""
    return any(x.domain is Domain.INDEX and not x.plates for x in symbols)


def flipped(chain: tuple[Expr, ...]) -> tuple[Expr, ...]:
    """The factors of the transposed product."""
    return tuple(map(transposed, reversed(chain)))


def transposed(node: Expr) -> Expr:
    if isinstance(node, n.Transpose):
        return node.operand
    return node if _is_symmetric(node) else n.Transpose(node)


def _is_symmetric(node: Expr) -> bool:
    if node.is_scalar or not node.shape.square:
        return node.is_scalar
    match node:
        case Symbol(_, domain) | n.Indexed(Symbol(_, domain)):
            return domain in (Domain.SYMMETRIC, Domain.POSITIVE_DEFINITE)
        case n.Named(_, x) | n.Inverse(x) | n.Pow(x) | n.Sum(_, x) | SumByLabel(_, x):
            return _is_symmetric(x)
        case n.Add(terms):
            return all(map(_is_symmetric, terms))
        case n.Mul() | n.Div() | n.Neg():
            return split(node).chain == flipped(split(node).chain)
    return isinstance(node, n.Identity | n.Diag)
