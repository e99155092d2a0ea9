"""The part of a joint density that one member of a plate sees."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product

from propto.algebra.kernels import involving, log_terms
from propto.algebra.normal import Normaliser
from propto.algebra.terms import Form, Term, opened_in, replace_part, summed
from propto.expr import nodes as n
from propto.expr.build import add_all, multiply_all
from propto.expr.nodes import ONE, Expr, Symbol
from propto.expr.traverse import fresh, map_children, substitute, transform, walk
from propto.model.model import Variable

_MOST_MEMBERS = 4
"""How many members of the symbol one term may use."""


@dataclass(frozen=True)
class Member:
    """One member of a variable, and the symbol that stands in for it during the algebra."""

    variable: Variable
    stand_in: Symbol
    stacked: bool = False
    """Whether the stand-in is the vector of all the members."""

    @classmethod
    def of(cls, variable: Variable, domain: n.Domain | None = None) -> Member:
        symbol = variable.symbol
        name = f"#{symbol.name}"
        return cls(variable, replace(symbol, name=name, plates=(), domain=domain or symbol.domain))

    @classmethod
    def all_of(cls, variable: Variable) -> Member:
        symbol = variable.symbol
        vector = Symbol(f"#{symbol.name}", symbol.domain, n.Shape(symbol.plates[0], ONE))
        return cls(variable, vector, stacked=True)

    @property
    def indices(self) -> tuple[Symbol, ...]:
        return () if self.stacked else self.variable.indices

    def restore(self, node: Expr) -> Expr:
        """The expression in the model's own symbols."""
        variable = self.variable
        if not self.stacked:
            return substitute(node, {self.stand_in: variable.element})

        def visit(part: Expr) -> Expr:
            if isinstance(part, n.Element) and part.matrix == self.stand_in:
                return variable.symbol[part.row]
            if part == self.stand_in:
                return n.Stack(variable.indices[0], variable.element, variable.symbol.plates[0])
            return map_children(part, visit)

        return visit(node)

    def terms(self, log_density: Expr) -> Form:
        """The terms that hold the member, in the stand-in."""
        symbol, x = self.variable.symbol, self.stand_in
        if self.stacked:
            opened = opened_in(log_density, symbol)
            entries = replace_members(opened, symbol, lambda at: n.Element(x, at[0]))
            local = transform(entries, self._as_diagonal)
        elif not symbol.plates:
            local = substitute(log_density, {symbol: x})
        else:
            narrowed = replace(symbol, domain=x.domain)
            whole = involving(
                log_terms(substitute(log_density, {symbol: narrowed}), {narrowed}), {narrowed}
            )
            parts = (part for term in whole for part in self._isolate(term, narrowed))
            local = substitute(add_all(parts), {narrowed: symbol})
        return involving(log_terms(local, {x}), {x})

    def _as_diagonal(self, node: Expr) -> Expr | None:
        """(c_1 x_1, …, c_p x_p)ᵀ is diag(c) x."""
        x = self.stand_in
        if not (
            isinstance(node, n.Stack) and isinstance(node.body, n.Mul) and node.shape == x.shape
        ):
            return None
        weights = [y for y in node.body.factors if y != n.Element(x, node.variable)]
        if len(weights) + 1 != len(node.body.factors) or any(x in y.free_symbols for y in weights):
            return None
        return n.Diag(replace(node, body=multiply_all(weights))) * x

    def _isolate(self, term: Term, symbol: Symbol) -> Iterator[Expr]:
        """Σ_i f(θ_{e_i}) leaves Σ_i 1(e_i = k) f(θ_k); with two members, each may be θ_k or not."""
        pieces = (term,)
        if hides_member(term.summand, symbol):
            pieces = involving(Normaliser({symbol}).form(term.node), {symbol})  # type: ignore[assignment]
        for piece in pieces:
            piece = piece.apart_from(*self.indices)
            body, members = piece.summand, occurrences(symbol, piece.summand)
            if hides_member(body, symbol) or len(members) > _MOST_MEMBERS:
                cases = [replace_members(body, symbol, lambda at: self._either(symbol, at))]
            else:
                choices = list(product((True, False), repeat=len(members)))[:-1]
                cases = [self._case(body, members, choice) for choice in choices]
            yield n.Number(piece.coefficient) * summed(piece.ranges, add_all(cases))

    def _case(self, body: Expr, members: list[n.Indexed], chosen: tuple[bool, ...]) -> Expr:
        tests = []
        for member, is_it in zip(members, chosen, strict=True):
            tests.append(self._test(member.indices, is_it))
            body = replace_part(body, member, self.stand_in) if is_it else body
        return multiply_all([*tests, body])

    def _either(self, symbol: Symbol, at: tuple[Expr, ...]) -> Expr:
        return self._test(at, True) * self.stand_in + self._test(at, False) * symbol[at]

    def _test(self, at: tuple[Expr, ...], same: bool) -> Expr:
        if not same and len(at) == 1:
            return n.Indicator(at[0], "!=", self.indices[0])
        equal = multiply_all(n.Indicator(a, "=", b) for a, b in zip(at, self.indices, strict=True))
        return equal if same else 1 - equal


def occurrences(symbol: Symbol, *nodes: Expr) -> list[n.Indexed]:
    return [x for x in walk(*nodes) if isinstance(x, n.Indexed) and x.base == symbol]


def hides_member(node: Expr, symbol: Symbol) -> bool:
    """Whether a member's index is bound inside the expression."""
    return any(
        isinstance(part, n.Binder)
        and any(part.variable in x.free_symbols for x in occurrences(symbol, part.body))
        for part in walk(node)
    )


def replace_members(node: Expr, symbol: Symbol, value: Callable[[tuple[Expr, ...]], Expr]) -> Expr:
    """Replace each member of a symbol by a function of its indices."""
    if symbol not in node.free_symbols:
        return node
    if isinstance(node, n.Indexed) and node.base == symbol:
        return value(tuple(replace_members(x, symbol, value) for x in node.indices))
    if isinstance(node, n.Binder):
        used = value(tuple(ONE for _ in symbol.plates))
        if node.variable in used.free_symbols:
            spare = fresh(node.variable, node, used)
            body = substitute(node.body, {node.variable: spare})
            node = replace(node, variable=spare, body=body)
    return map_children(node, lambda child: replace_members(child, symbol, value))
