"""The values that turn a switch, which ordinary random values may never reach.

No random real is equal to 1 or as large as 10, so two sides can differ in all that I(z = 1) or
max(x, 10) brings in and still agree at every ordinary point. So they can in a bump around x = 100.
"""

from typing import NamedTuple

import numpy as np

from propto.expr import nodes as n
from propto.expr.nodes import Domain, Expr, Symbol
from propto.expr.traverse import walk
from propto.verify.arithmetic import Array

_SWITCHES = ("abs", "sign", "max", "min", "floor", "ceil")
_OPEN_ENDS = {
    Domain.REAL: (-np.inf, np.inf),
    Domain.POSITIVE: (0, np.inf),
    Domain.UNIT: (0, 1),
    Domain.CORRELATION: (-1, 1),
    Domain.COUNT: (-1, np.inf),
}
"""Ordinary points reach all of the other domains."""
_DECADES = 2.5
_BEYOND_ORDINARY = 4


class Corner(NamedTuple):
    """Where to send a symbol: to these values if `exact`, and else near them or far out."""

    values: frozenset[float]
    exact: bool

    def moved(self, drawn: Array, domain: Domain, rng: np.random.Generator) -> Array:
        """Two entries in three are moved, if the domain allows it."""
        kind, aimed = rng.integers(3, size=drawn.shape), drawn
        if self.values:
            aimed = rng.choice(sorted(self.values), drawn.shape)
        if not self.exact:
            near = aimed + 0.05 * (abs(aimed) + 0.1) * rng.normal(size=drawn.shape)
            far = drawn * 10 ** rng.uniform(-_DECADES, _DECADES, drawn.shape)
            aimed = np.where(kind == 1, near, far)
        low, high = _OPEN_ENDS[domain]
        return np.where((kind > 0) & (low < aimed) & (aimed < high), aimed, drawn)


def corners_of(sides: tuple[Expr, Expr], only_exact: bool) -> frozenset[tuple[Symbol, Corner]]:
    """A real is made equal to something only for a test of equality: x < 0 and x ≤ 0 are one."""
    found: dict[Symbol, Corner] = {}
    for switch in (x for x in walk(*sides) if is_switch(x) or _is_far_shift(x)):
        numbers = {float(x.value) for x in walk(switch) if isinstance(x, n.Number)}
        equality = isinstance(switch, n.Indicator) and switch.relation in ("=", "!=")
        for symbol in switch.free_symbols & (sides[0].free_symbols | sides[1].free_symbols):
            values, exact = _aim(symbol, numbers, equality)
            known = found.get(symbol, Corner(frozenset(), exact))
            if symbol.domain in _OPEN_ENDS and (exact or not (only_exact or known.exact)):
                found[symbol] = Corner(values | known.values, exact)
    return frozenset(found.items())


def is_switch(node: Expr) -> bool:
    return type(node) is n.Indicator or (type(node) is n.Call and node.function in _SWITCHES)


def _is_far_shift(node: Expr) -> bool:
    """The x − 100 of a bump."""
    if type(node) is not n.Add:
        return False
    terms = [x.operand if type(x) is n.Neg else x for x in node.terms]
    far = any(type(x) is n.Number and abs(x.value) >= _BEYOND_ORDINARY for x in terms)
    return far and any(map(_is_real, terms))


def _is_real(term: Expr) -> bool:
    symbol = term.base if isinstance(term, n.Indexed) else term
    return isinstance(symbol, Symbol) and symbol.domain is Domain.REAL


def _aim(symbol: Symbol, numbers: set[float], equality: bool) -> Corner:
    if symbol.domain.discrete:
        beside = {float(round(x) + step) for x in numbers for step in (-1, 0, 1)}
        return Corner(frozenset({0.0, 1.0, *beside}), True)
    if equality:
        return Corner(frozenset({0.0, 1.0, *(numbers or (2.0,))}), True)
    return Corner(frozenset({*numbers, *(-x for x in numbers)}), False)
