"""How a lecturer writes the indicators and stacks that the algebra works with.

Σ_{i=1}^n 1(i ≤ k) y_i is Σ_{i=1}^k y_i, Σ_i 1(z_i = k) is the count n_k, and (β_1, …, β_p)ᵀ is β.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from propto.algebra.keys import key
from propto.algebra.normal import normal_form
from propto.algebra.present import simplify, tidy
from propto.algebra.signs import is_integer
from propto.algebra.terms import replace_part
from propto.derive.densities import is_density
from propto.derive.results import Condition, Derivation, Statement
from propto.expr import nodes as n
from propto.expr.comparisons import is_interval, limits_of
from propto.expr.nodes import ONE, ZERO, Domain, Expr, Symbol
from propto.expr.traverse import map_children, substitute, walk
from propto.model.model import Bound

_COUNTS = ("n", "m", "c", "N", "M", "C")
_ARITHMETIC = (n.Add, n.Neg, n.Mul, n.Transpose)


def in_shorthand(derivation: Derivation) -> Derivation:
    symbols = (x for x in walk(derivation.head) if isinstance(x, Symbol))
    taken = {x.name for x in symbols if x.plates or not x.is_scalar}
    writer = _Writer(derivation.bounds, derivation.varying, [x for x in _COUNTS if x not in taken])

    def write(node: Expr) -> Expr:
        return by_name(writer.write(node))

    conclusions = (
        Statement(_whole(left), given, law.family(*map(write, law.parameters)))
        for left, given, law in derivation.conclusions
    )
    return replace(
        derivation,
        conclusions=tuple(conclusions),
        steps=tuple(x._replace(expression=write(x.expression)) for x in derivation.steps),
        conditions=tuple(Condition(write(x)) for (x,) in derivation.conditions),
    )


def by_name(node: Expr) -> Expr:
    """X β, and not X (β_1, …, β_p)ᵀ."""
    if is_density(node):
        return node
    inside = map_children(node, by_name)
    return map_children(inside, _whole) if isinstance(node, _ARITHMETIC) else inside


def _whole(node: Expr) -> Expr:
    match node:
        case n.Stack(index, n.Indexed(symbol, indices)) if indices == (index,) and symbol.is_scalar:
            return n.Named(symbol.name, node)
        case n.Stack(row, n.Stack(col, n.Indexed(symbol, indices))) if indices == (row, col):
            return n.Named(symbol.name, node)
    return node


@dataclass
class _Writer:
    bounds: Sequence[Bound]
    varying: Sequence[Symbol]
    letters: list[str]
    _counts: dict[str, str] = field(default_factory=dict)

    def write(self, node: Expr) -> Expr:
        if not any(isinstance(x, n.Indicator) for x in walk(node)) or is_density(node):
            return node
        if isinstance(node, n.Sum | n.Product):
            nest = self._nest(node)
            return (self._count(nest) if isinstance(nest, n.Sum) else None) or nest
        written = map_children(node, self.write)
        pairs = zip(node.children, written.children, strict=True)
        direct = any(isinstance(a, n.Sum) and not isinstance(b, n.Sum) for a, b in pairs)
        constant = _has_sum(node) > _has_sum(written) and node.free_symbols.isdisjoint(self.varying)
        arithmetic = node.is_scalar and isinstance(node, (*_ARITHMETIC, n.Div))
        return tidy(written) if arithmetic and (direct or constant) else _with_interval(written)

    def _nest(self, node: n.Sum | n.Product) -> Expr:
        body = self._nest(node.body) if isinstance(node.body, type(node)) else self.write(node.body)
        return self._limited(replace(node, body=body))

    def _count(self, node: n.Sum) -> Expr | None:
        body: Expr = node
        while isinstance(body, n.Sum):
            body = body.body
        tests = body.factors if isinstance(body, n.Mul) else (body,)
        if not all(isinstance(x, n.Indicator) and x.relation == "=" for x in tests):
            return None
        free = [x for x in walk(node) if _is_index(x) and x in node.free_symbols]
        slots = {x: Symbol(f"#{at}", Domain.INDEX) for at, x in enumerate(free)}
        kind = key(substitute(node, slots))
        if not free or (kind not in self._counts and not self.letters):
            return None
        if kind not in self._counts:
            self._counts[kind] = self.letters.pop(0)
        return n.Named(self._counts[kind], node, tuple(free))

    def _limited(self, node: n.Sum | n.Product) -> Expr:
        """With the comparisons of its own index moved into its limits."""
        i, body = node.variable, node.body
        if isinstance(body, type(node)) and i not in body.upper.free_symbols:
            inner = self._limited(replace(node, body=body.body))
            if inner != replace(node, body=body.body):
                return replace(body, body=inner)
        for test in self._tests_of(node):
            outside = replace_part(body, test, ZERO)
            if not normal_form(outside if isinstance(node, n.Sum) else outside - 1):
                first, last = limits_of(i, test)
                body = simplify(replace_part(body, test, ONE))
                if i in body.free_symbols or isinstance(node, n.Product):
                    return type(node)(i, body, first, last)
                return simplify((last - first + 1) * body)
        return node

    def _tests_of(self, node: n.Sum | n.Product) -> Iterator[n.Indicator]:
        """Those that cut the range short, at a place that is known to lie within it."""
        i = node.variable
        for test in (x for x in walk(node.body) if isinstance(x, n.Indicator)):
            narrows = limits_of(i, test) != limits_of(i, None) and node.lower == ONE
            limit = test.right if test.left == i else test.left
            if narrows and limit.free_symbols <= node.free_symbols and is_integer(limit):
                tops = (x.upper for x in self.bounds if _symbol(x.element) == _symbol(limit))
                if isinstance(limit, n.Number) or {*tops} & {node.upper, node.upper - 1}:
                    yield test


def _with_interval(node: Expr) -> Expr:
    """1(a ≤ x) 1(x ≤ b), at the end of a product, as one factor."""
    if isinstance(node, n.Mul) and len(node.factors) > 2 and is_interval(node.factors[-2:]):
        return n.Mul((*node.factors[:-2], n.Mul(node.factors[-2:])))
    return node


def _has_sum(node: Expr) -> bool:
    return isinstance(node, n.Sum) or (
        not isinstance(node, n.Named) and any(map(_has_sum, node.children))
    )


def _symbol(node: Expr) -> Expr:
    return node.base if isinstance(node, n.Indexed) else node


def _is_index(node: Expr) -> bool:
    return isinstance(node, Symbol) and node.domain is Domain.INDEX and not node.plates
