"""A log density, split over the switches that decide how it depends on some symbols.

So Poisson(λ₁ if i ≤ k else λ₂) is a Poisson(λ₁) density for some i and is free of λ₁ for the rest,
and likewise Bernoulli(z p) as z is 1 or 0.
"""

from collections.abc import Collection, Iterator

from propto.algebra.kernels import involving, log_terms
from propto.algebra.keys import key
from propto.algebra.rules import is_log
from propto.algebra.signs import is_binary
from propto.algebra.terms import Form, as_node, combine, replace_part
from propto.expr import nodes as n
from propto.expr.build import sum_over
from propto.expr.comparisons import negated
from propto.expr.latex import is_shorthand
from propto.expr.nodes import ONE, ZERO, Expr, Symbol
from propto.expr.traverse import transform, walk
from propto.model.model import Variable

_MOST_CASES = 3
"""How many times one density is split in two."""


def log_density_by_cases(variable: Variable, symbols: Collection[Symbol]) -> Expr:
    """Terms that are free of the symbols may be left out."""
    body = variable.law.log_density(variable.element)
    return sum_over(variable.indices, _by_cases(body, symbols, _MOST_CASES))


def _by_cases(body: Expr, symbols: Collection[Symbol], depth: int) -> Expr:
    bound = {x.variable for x in walk(body) if isinstance(x, n.Binder)}
    switches = (x for x in _switches(body, symbols) if x.free_symbols.isdisjoint(bound))
    switch = next(switches, None)
    if switch is None or not depth:
        return body
    body = transform(
        body, lambda x: x.body if isinstance(x, n.Named) and switch in walk(x) else None
    )
    opposite = negated(switch) if isinstance(switch, n.Indicator) else 1 - switch
    on, off = (
        _case(replace_part(replace_part(body, opposite, 1 - value), switch, value), symbols, depth)
        for value in (ONE, ZERO)
    )
    both = {key(x.node) for x in on} & {key(x.node) for x in off}
    terms = [x for x in on if key(x.node) in both]
    for weight, case in ((switch, on), (opposite, off)):
        own = (x for x in case if key(x.node) not in both)
        terms += (y for x in own for y in log_terms(n.Mul((weight, x.node)), symbols))
    return as_node(involving(combine(terms), symbols))


def _case(body: Expr, symbols: Collection[Symbol], depth: int) -> Form:
    return log_terms(_by_cases(as_node(log_terms(body, symbols)), symbols, depth - 1), symbols)


def _switches(body: Expr, symbols: Collection[Symbol]) -> Iterator[Expr]:
    for part in walk(body) if not body.free_symbols.isdisjoint(symbols) else ():
        if isinstance(part, n.Where) and is_binary(part.condition):
            # x_{t-1} stays whole, except for the sake of x_0.
            if not is_shorthand(part) or not part.then.free_symbols.isdisjoint(symbols):
                yield part.condition
        elif part.free_symbols.isdisjoint(symbols):
            continue
        elif is_log(part) or (isinstance(part, n.Pow) and is_binary(part.exponent)):
            yield from _binary_parts(part, symbols)
        elif isinstance(part, n.Add) and not any(map(is_log, walk(part))):
            seen = [x for term in part.terms for x in _binary_parts(term, symbols)]
            yield from (x for x in seen if seen.count(x) > 1)


def _binary_parts(node: Expr, symbols: Collection[Symbol]) -> list[Expr]:
    starts = {x.condition for x in walk(node) if isinstance(x, n.Where) and is_shorthand(x)}
    return [
        x
        for x in walk(node)
        if is_binary(x) and x.free_symbols.isdisjoint(symbols) and x not in starts
        if not (isinstance(x, Symbol) and x.plates)
    ]
