"""Bringing an expression to a sum of unlike terms.

Brackets are multiplied out, and names opened, only where they hold a chosen symbol. So the normal
form in β expands (Y − Xβ)ᵀ(Y − Xβ), while that in φ keeps it as the sum of squares that it is.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, reduce

from propto.algebra import rules
from propto.algebra.indices import without_delta
from propto.algebra.keys import key
from propto.algebra.matrices import lower
from propto.algebra.signs import is_binary
from propto.algebra.terms import (
    Form,
    Power,
    Range,
    Term,
    as_node,
    atom,
    cancel,
    combine,
    content,
    flip,
    scale,
    share_a_chain,
    split_words,
    summed,
    unit_position,
    untransposed,
)
from propto.expr import nodes as n
from propto.expr.build import multiply_all
from propto.expr.nodes import ONE, ZERO, Domain, Expr, Symbol
from propto.expr.traverse import map_children

MOST_PRODUCTS = 60_000
"""Of two terms, in one normal form."""
_UNIT: Form = (Term(),)


class TooLarge(ValueError):
    """A normal form that would take more work than its budget."""


class Normaliser:
    """Normal forms in some symbols, or with `None` in all of them."""

    def __init__(
        self,
        symbols: Collection[Symbol] | None = (),
        multiply_out: bool = True,
        budget: int = MOST_PRODUCTS,
    ) -> None:
        self._symbols = symbols
        self.multiplies_out = multiply_out
        self._budget = budget
        self._known: dict[Expr, Form] = {}
        # The argument of a function is left factored, unless the aim is a canonical form.
        self.inner = Normaliser(symbols, False, budget) if symbols and multiply_out else self

    def opens(self, node: Expr | Term) -> bool:
        return self._symbols is None or not node.free_symbols.isdisjoint(self._symbols)

    def form(self, node: Expr) -> Form:
        found = self._known.get(node)
        if found is None:
            found = self._known[node] = self._form(node)
        return found

    def argument(self, node: Expr) -> Expr:
        return as_node(self.inner.form(node), node.shape)

    def _form(self, node: Expr) -> Form:
        match node:
            case n.Number(value):
                return (Term(value),) if value else ()
            case Symbol() | n.Constant() | n.Maximum():
                return (atom(node),)
            case n.Named(_, body):
                return self.form(body) if self.opens(node) else (atom(node),)
            case n.Add(terms):
                return combine(term for part in terms for term in self.form(part))
            case n.Neg(operand):
                return scale(self.form(operand), -1)
            case n.Mul(factors):
                return self.product(*map(self.form, factors))
            case n.Transpose(operand):
                if len(form := self.form(operand)) > 1 and not operand.is_scalar:
                    form = self._bundle(form)
                return tuple(replace(term, chain=flip(term.chain)) for term in form)
            case n.Sum(variable, body, first, last) if _is_plate(node):
                span = Range(variable, self.argument(first), self.argument(last))
                return self.total(span, self.form(body))
        rewritten = rules.rewrite(node, self)
        if rewritten is not None:
            return rewritten
        return self.settle(atom(map_children(node, self.argument)))

    def one_term(self, node: Expr) -> Term:
        """The node as one term with no sums in front: what its terms share, times a bracket."""
        form = self.inner.form(node)
        if not form:
            return atom(as_node(form, node.shape))
        if len(form) == 1 and not form[0].ranges:
            return form[0]
        shared, rest = content(form)
        if rest[0].chain and share_a_chain(rest):
            scalars = as_node(tuple(replace(term, chain=()) for term in rest))
            return Term(shared.coefficient, (*shared.powers, Power(scalars)), rest[0].chain)
        bracket = atom(as_node(rest))
        return Term(shared.coefficient, shared.powers + bracket.powers, bracket.chain)

    def total(self, span: Range, form: Form) -> Form:
        """The sum of a form over one more index."""
        terms = (term.apart_from(span.variable) for term in form)
        return self.settle_all(replace(term, ranges=(span, *term.ranges)) for term in terms)

    def product(self, *forms: Form) -> Form:
        return self.distribute(*map(self._bundle, forms))

    def distribute(self, *forms: Form) -> Form:
        """The product with every bracket multiplied out, whatever it holds."""
        return self.settle_all(reduce(self._times, forms, _UNIT))

    def across(self, factor: Expr, form: Form) -> Form:
        """The factor, in one piece so that it can cancel, times each term."""
        return combine(x for term in form for x in self.product(self.form(factor), (term,)))

    def _bundle(self, form: Form) -> Form:
        """Put back in one bracket the terms that there is no reason to multiply out."""
        if len(form) < 2:
            return form
        form = self._with_one_slope(form)
        opened = list(map(self._stays_apart, form))
        closed = tuple(term for term, is_open in zip(form, opened, strict=True) if not is_open)
        if len(closed) < 2:
            return form
        return (atom(as_node(closed)), *(x for x, o in zip(form, opened, strict=True) if o))

    def _with_one_slope(self, form: Form) -> Form:
        """μ − φμ as (1 − φ)μ, so that its square has (1 − φ)² in it."""
        if not self.multiplies_out or len(self._symbols or ()) != 1:
            return form
        (x,) = self._symbols or ()
        linear = [term for term in form if Power(x) in term.powers and not term.chain + term.ranges]
        slopes = tuple(replace(t, powers=tuple(y for y in t.powers if y.base != x)) for t in linear)
        if len(linear) < 2 or any(map(self.opens, slopes)):
            return form
        sign = -1 if slopes[0].coefficient < 0 else 1
        whole = Term(Fraction(sign), (Power(as_node(scale(slopes, sign))), Power(x)))
        return (whole, *(term for term in form if term not in linear))

    def _stays_apart(self, term: Term) -> bool:
        if self.multiplies_out:
            return self.opens(term)
        return any(rules.is_log(x.base) for x in term.powers)

    def _times(self, left: Form, right: Form) -> Form:
        self._budget -= len(left) * len(right)
        if self._budget < 0:
            raise TooLarge("the expression is too large to multiply out")
        joined = [x for one in left for other in right for x in self._join(one, other)]
        # Like terms are rare unless both are sums, and `settle_all` combines any that are left.
        return combine(joined) if len(left) > 1 < len(right) else tuple(joined)

    def _join(self, left: Term, right: Term) -> Form:
        if left.ranges or right.ranges:
            right = right.apart_from(left.summand, *(span.variable for span in left.ranges))
            left = left.apart_from(right.summand)
        if left.chain and right.chain:
            # Beside a unit vector, a stack or a diagonal gives up one of its entries.
            last, first = left.chain[-1], right.chain[0]
            if _is_unit(last) and last.shape.rows == ONE and (rows := lower(first, self)):
                tail = (replace(right, chain=right.chain[1:], ranges=()),)
                return self._under(right.ranges, left, self._times(rows, tail))
            if _is_unit(first) and first.shape.cols == ONE and (rows := lower(last, self)):
                head = (replace(left, chain=left.chain[:-1], ranges=()),)
                inner = self._times(self._times(head, rows), (replace(right, ranges=()),))
                return self._under(left.ranges + right.ranges, Term(), inner)
        chain = left.chain + right.chain
        words, chain = split_words(cancel(chain)) if chain else ([], ())
        powers = (*left.powers, *right.powers, *map(Power, words))
        one, other = left.coefficient, right.coefficient
        coefficient = one if other == 1 else other if one == 1 else one * other
        return (self.merge(Term(coefficient, powers, chain, left.ranges + right.ranges)),)

    def _under(self, ranges: tuple[Range, ...], left: Term, right: Form) -> Form:
        form = self._times((left,), right)
        for span in reversed(ranges):
            form = self.total(span, form)
        return form

    def merge(self, term: Term) -> Term:
        """Add the exponents of equal bases."""
        like: dict[str, Power] = {}
        for power in term.powers:
            if first := like.get(name := key(power.base)):
                power = Power(first.base, self._add_exponents(first.exponent, power.exponent))
            like[name] = power
        coefficient, powers = term.coefficient, []
        for power in like.values():
            base, exponent = power
            whole = 1 if exponent is ONE else rules.small_integer(exponent)
            if isinstance(base, n.Number) and base.value and whole is not None:
                coefficient *= base.value**whole
            elif whole is not None and whole > 0 and is_binary(base):
                powers.append(Power(base))
            elif exponent != ZERO:
                powers.append(power)
        return Term(coefficient, tuple(powers), term.chain, term.ranges)

    def _add_exponents(self, one: Expr, other: Expr) -> Expr:
        if isinstance(one, n.Number) and isinstance(other, n.Number):
            return _sum_of_numbers(one, other)
        return other if one == ZERO else self.argument(n.Add((one, other)))

    def settle_all(self, terms: Iterable[Term]) -> Form:
        return combine(settled for term in terms for settled in self.settle(term))

    def settle(self, term: Term) -> Form:
        """Carry out the sums that can be done, and open a bracket that stands alone."""
        simpler = without_delta(term) or _without_idle_sum(term)
        if simpler is None and self._needs_opening(term):
            simpler = term.monomial
        return (term,) if simpler is None else scale(self.form(simpler), term.coefficient)

    def _needs_opening(self, term: Term) -> bool:
        if isinstance(term.summand, n.Add):
            return True
        return self.multiplies_out and any(
            isinstance(base, n.Add) and exponent == ONE and self.opens(base)
            for base, exponent in term.powers
        )


@lru_cache(maxsize=256)
def _sum_of_numbers(one: n.Number, other: n.Number) -> Expr:
    return n.Number(one.value + other.value)


def _is_unit(factor: Expr) -> bool:
    return unit_position(untransposed(factor)) is not None


def _is_plate(node: n.Sum) -> bool:
    """A finite sum whose limits cannot be captured by another sum, so that it moves freely."""
    limits = node.lower.free_symbols | node.upper.free_symbols
    sized = all(x.domain is Domain.SIZE and not x.plates for x in limits)
    return sized and n.INFINITY not in (node.upper, *node.lower.children)


def _without_idle_sum(term: Term) -> Expr | None:
    idle = [span for span in term.ranges if span.variable not in term.summand.free_symbols]
    if not idle:
        return None
    counts = [x.upper if x.lower == ONE else x.upper - x.lower + 1 for x in idle]
    return multiply_all([*counts, summed([x for x in term.ranges if x not in idle], term.summand)])


def normal_form(node: Expr, symbols: Collection[Symbol] | None = ()) -> Form:
    return Normaliser(symbols).form(node)
