"""The monomials of the normal form.

A term is a rational number × sums over plates × commuting powers × an ordered chain of matrices.
Any 1 × 1 run of matrices, and any trace, is one of the commuting factors: a *word*.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, reduce
from math import gcd
from typing import NamedTuple

from propto.algebra.keys import is_symmetric, key
from propto.expr import nodes as n
from propto.expr.build import add_all, index, multiply_all
from propto.expr.nodes import ONE, ZERO, Expr, Shape, Symbol
from propto.expr.traverse import fresh, map_children, substitute

E = n.Call("exp", (ONE,))
"""Exponentials are held as powers of this base, so that they merge like any others."""


class Range(NamedTuple):
    variable: Symbol
    lower: Expr
    upper: Expr


class Power(NamedTuple):
    base: Expr
    exponent: Expr = ONE

    @property
    def node(self) -> Expr:
        if self.base == E:
            return n.Call("exp", (self.exponent,))
        return self.base if self.exponent == ONE else n.Pow(self.base, self.exponent)


@dataclass(frozen=True)
class Term:
    coefficient: Fraction = Fraction(1)
    powers: tuple[Power, ...] = ()
    chain: tuple[Expr, ...] = ()
    ranges: tuple[Range, ...] = ()

    @cached_property
    def summand(self) -> Expr:
        """The term without its coefficient and its sums."""
        return multiply_all([*(power.node for power in self.powers), *self.chain])

    @property
    def monomial(self) -> Expr:
        """The term without its coefficient."""
        return summed(self.ranges, self.summand) if self.ranges else self.summand

    @property
    def node(self) -> Expr:
        if self.coefficient == 1:
            return self.monomial
        number = n.Number(self.coefficient)
        return number if self.monomial == ONE else n.Mul((number, self.monomial))

    @property
    def free_symbols(self) -> frozenset[Symbol]:
        return self.monomial.free_symbols

    def scaled(self, factor: Fraction | int) -> Term:
        return self if factor == 1 else self.with_coefficient(self.coefficient * factor)

    def with_coefficient(self, coefficient: Fraction) -> Term:
        return Term(coefficient, self.powers, self.chain, self.ranges)

    def apart_from(self, *others: Expr) -> Term:
        """The same term, with bound indices that the other expressions do not use."""
        taken = {x.name for other in others for x in other.free_symbols}
        term = self
        for old in (span.variable for span in self.ranges if span.variable.name in taken):
            renamed = {old: fresh(old, term.monomial, *others)}
            term = Term(
                term.coefficient,
                tuple(Power(*(substitute(x, renamed) for x in power)) for power in term.powers),
                tuple(substitute(x, renamed) for x in term.chain),
                tuple(Range(renamed.get(x, x), *limits) for x, *limits in term.ranges),
            )
        return term


type Form = tuple[Term, ...]
"""A sum of unlike terms, in the order in which they first appeared."""


def summed(ranges: Sequence[Range], body: Expr) -> Expr:
    for variable, lower, upper in reversed(ranges):
        body = n.Sum(variable, body, lower, upper)
    return body


def combine(terms: Iterable[Term]) -> Form:
    like: dict[str, Term] = {}
    for term in terms:
        name = key(term.monomial)
        first = like.get(name)
        like[name] = first.with_coefficient(first.coefficient + term.coefficient) if first else term
    return tuple(term for term in like.values() if term.coefficient)


def scale(form: Form, factor: Fraction | int) -> Form:
    return tuple(term.scaled(factor) for term in form) if factor else ()


def zero(shape: Shape) -> Expr:
    return ZERO if shape == n.SCALAR else n.Filled(ZERO, *shape)


def as_node(form: Form, shape: Shape = n.SCALAR) -> Expr:
    """The form as an expression fit for keys and for evaluation; `present` makes one to read."""
    return add_all(term.node for term in form) if form else zero(shape)


def atom(node: Expr) -> Term:
    return Term(powers=(Power(node),)) if node.is_scalar else Term(chain=(node,))


def content(form: Form) -> tuple[Term, Form]:
    """The number and the scalar factors that every term has, and what is left of the terms."""
    denominators = {term.coefficient.denominator for term in form}
    number = Fraction(
        reduce(gcd, (term.coefficient.numerator for term in form)),
        denominators.pop() if len(denominators) == 1 else 1,
    )
    outside = [
        {key(x.node) for x in term.powers if x.node.free_symbols.isdisjoint(_bound(term))}
        for term in form
    ]
    shared = set.intersection(*outside)
    rest = tuple(
        replace(
            term,
            coefficient=term.coefficient / number,
            powers=tuple(x for x in term.powers if key(x.node) not in shared),
        )
        for term in form
    )
    return Term(number, tuple(x for x in form[0].powers if key(x.node) in shared)), rest


def share_a_chain(form: Form) -> bool:
    """Whether it is a sum of several multiples of one matrix, as XᵀX + XᵀX/g is."""
    if len(form) < 2 or any(x.free_symbols & {*_bound(term)} for term in form for x in term.chain):
        return False
    return len({key(multiply_all(term.chain)) for term in form}) == 1


def _bound(term: Term) -> list[Symbol]:
    return [span.variable for span in term.ranges]


def replace_part(node: Expr, old: Expr, new: Expr) -> Expr:
    """Replace a sub-expression wherever its symbols mean what they mean outside."""
    if node == old:
        return new
    if not old.free_symbols <= node.free_symbols:
        return node
    if isinstance(node, n.Binder) and node.variable in new.free_symbols:
        spare = fresh(node.variable, node, new)
        node = replace(node, variable=spare, body=substitute(node.body, {node.variable: spare}))
    return map_children(node, lambda child: replace_part(child, old, new))


def opened_in(node: Expr, symbol: Symbol) -> Expr:
    """With the names that depend on the symbol replaced by their definitions."""
    if symbol not in node.free_symbols:
        return node
    inside = map_children(node, lambda child: opened_in(child, symbol))
    return inside.body if isinstance(inside, n.Named) else inside


def put(node: Expr, symbol: Symbol, value: Expr) -> Expr:
    """Substitute a value. A name would no longer mean what it did, so it does not survive."""
    return substitute(opened_in(node, symbol), {symbol: value})


# Chains of matrices


def unit(position: Expr, size: Expr) -> Expr:
    """The column of the identity at this position. Entries, stacks and diagonals reduce to it."""
    row = index("#", size)
    return n.Stack(row, n.Indicator(row, "=", position), size)


def unit_position(node: Expr) -> Expr | None:
    match node:
        case n.Stack(Symbol("#"), n.Indicator(_, _, position)):
            return position
    return None


def untransposed(factor: Expr) -> Expr:
    return factor.operand if isinstance(factor, n.Transpose) else factor


def flip(chain: Sequence[Expr]) -> tuple[Expr, ...]:
    """The transposed chain."""
    return tuple(
        x.operand if isinstance(x, n.Transpose) else x if is_symmetric(x) else n.Transpose(x)
        for x in reversed(chain)
    )


def word(chain: tuple[Expr, ...]) -> Expr:
    """The scalar that a chain from a row vector to a column vector comes to."""
    row, col = unit_position(untransposed(chain[0])), unit_position(chain[-1])
    if row is not None and col is not None:
        if len(chain) == 2:
            return n.Indicator(row, "=", col)
        return n.Element(multiply_all(chain[1:-1]), row, col)
    if row is not None:
        return n.Element(multiply_all(chain[1:]), row)
    return n.Mul(chain) if col is None else word(flip(chain))


def letters(node: Expr) -> tuple[Expr, ...] | None:
    """The chain whose trace this word is; None if the scalar is no word."""
    match node:
        case n.Element(matrix, row, col):
            rows, cols = matrix.shape
            right = () if cols == ONE else (unit(col, cols),)
            return (unit(row, rows).T, *chain_of(matrix), *right)
        case n.Trace(matrix):
            return chain_of(matrix)
        case n.Mul(factors) if not any(x.is_scalar for x in factors):
            return factors
    return None


def chain_of(matrix: Expr) -> tuple[Expr, ...]:
    return matrix.factors if isinstance(matrix, n.Mul) else (matrix,)


def cancel(chain: tuple[Expr, ...]) -> tuple[Expr, ...]:
    """Drop identities, and any inverse together with what it inverts."""
    if len(chain) < 2:
        return chain
    identity = (n.Identity(chain[0].shape.rows),)
    chain = tuple(x for x in chain if not isinstance(x, n.Identity))
    for at, factor in enumerate(chain):
        inverse = untransposed(factor)
        if not isinstance(inverse, n.Inverse):
            continue
        inverted = chain_of(inverse.operand)
        wanted = list(map(key, inverted if inverse is factor else flip(inverted)))
        start, end = at - len(wanted), at + 1 + len(wanted)
        if list(map(key, chain[at + 1 : end])) == wanted:
            return cancel(chain[:at] + chain[end:]) or identity
        if start >= 0 and list(map(key, chain[start:at])) == wanted:
            return cancel(chain[:start] + chain[at + 1 :]) or identity
    return chain or identity


def split_words(chain: tuple[Expr, ...]) -> tuple[list[Expr], tuple[Expr, ...]]:
    """Take the runs that come to 1 × 1 out of a chain."""
    words, start = [], None
    rest: list[Expr] = []
    for factor in chain:
        if factor.shape.rows == ONE:
            start = len(rest)
        rest.append(factor)
        if factor.shape.cols == ONE and start is not None:
            words.append(word(tuple(rest[start:])))
            rest, start = rest[:start], None
    return words, tuple(rest)
