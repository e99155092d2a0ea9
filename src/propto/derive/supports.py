"""The limits that a model's supports put on one member of a variable."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from propto.algebra.kernels import linear_part
from propto.algebra.keys import key
from propto.algebra.present import simplify
from propto.algebra.signs import is_positive, sign
from propto.algebra.terms import replace_part
from propto.derive.members import occurrences
from propto.derive.results import DerivationError
from propto.expr import nodes as n
from propto.expr.build import extreme_over, log, multiply_all, sum_over
from propto.expr.nodes import INFINITY, ONE, ZERO, Domain, Expr, Symbol
from propto.expr.traverse import fresh, substitute, walk
from propto.families.family import Law
from propto.model.model import Variable

MINUS_INFINITY = n.Neg(INFINITY)
_NATURAL: dict[Domain, tuple[Expr | None, Expr | None]] = {
    Domain.POSITIVE: (ZERO, None),
    Domain.COUNT: (ZERO, None),
    Domain.UNIT: (ZERO, ONE),
    Domain.CORRELATION: (n.Neg(ONE), ONE),
}


class Support(NamedTuple):
    domain: Domain
    lower: Expr | None = None
    upper: Expr | None = None
    """Limits beyond those of the domain."""
    unsolved: tuple[Expr, ...] = ()
    """The logs of the indicators that are no such limits, to be added to the kernel."""

    @property
    def ends(self) -> tuple[Expr | None, Expr | None]:
        lower, upper = natural_ends(self.domain)
        return self.lower or lower, self.upper or upper

    def indicator(self, x: Expr) -> Expr:
        sides = ((self.lower, x), (x, self.upper))
        return multiply_all(n.Indicator(a, "<=", b) for a, b in sides if a and b)


class _Inequality(NamedTuple):
    smaller: Expr
    larger: Expr
    indices: tuple[Symbol, ...]
    when: Expr = ONE


def natural_ends(domain: Domain) -> tuple[Expr | None, Expr | None]:
    return _NATURAL.get(domain, (None, None))


def as_integral(x: Symbol, body: Expr, support: Support) -> Expr:
    lower, upper = support.ends
    if x.domain is Domain.COUNT:
        return n.Sum(x, body, lower or ZERO, upper or INFINITY)
    if not x.is_scalar or (lower is None and upper is None):
        return n.Integral(x, body)
    return n.Integral(x, body, lower or MINUS_INFINITY, upper or INFINITY)


def threshold(law: Law) -> n.Indicator | None:
    """The comparison, if the law only says whether it holds: y ~ Bernoulli(1(z > 0))."""
    if law.family.variate.domain is not Domain.BINARY:
        return None
    test = law.parameters[0]
    while isinstance(test, n.Named):
        test = test.body
    if isinstance(test, n.Where) and (test.then, test.otherwise) == (ONE, ZERO):
        test = test.condition
    return test if isinstance(test, n.Indicator) and test.relation in ("<", "<=") else None


def support_of(variable: Variable, factors: Sequence[Variable]) -> Support:
    symbol = variable.symbol
    limits: tuple[list[Expr], list[Expr]] = ([], [])
    unsolved = []
    for factor in factors:
        if any(x.total and symbol in x.total.free_symbols for x in factor.bounds):
            raise DerivationError(
                f"{symbol.name} is the total of {factor.symbol.name}, which leaves it no freedom: "
                "observe it too"
            )
        for smaller, larger, indices, when in _inequalities(factor, symbol):
            solved = _solve(_Inequality(smaller, larger, indices, when), variable)
            if solved is None:
                unsolved.append(sum_over(indices, log(n.Indicator(smaller, "<=", larger) ** when)))
            else:
                limits[solved[0]].append(solved[1])
    return _tightest(symbol.domain, *limits)._replace(unsolved=tuple(unsolved))


def _inequalities(factor: Variable, symbol: Symbol) -> Iterator[_Inequality]:
    found = [
        _only_if(_Inequality(smaller, larger, factor.indices), symbol)
        for element, lower, upper, _ in factor.bounds
        for smaller, larger in ((lower, element), (element, upper))
        if smaller is not None and larger is not None and element.is_scalar
    ]
    if (test := threshold(factor.law)) is not None and factor.symbol != symbol:
        step = int(symbol.domain.discrete)
        gap = step * (test.relation == "<")
        found.append(
            _Inequality(
                test.left + gap, test.right, factor.indices, n.Indicator(factor.element, "=", ONE)
            )
        )
        below = test.right + (step - gap)
        found.append(
            _Inequality(below, test.left, factor.indices, n.Indicator(factor.element, "=", ZERO))
        )
    return (x for x in found if symbol in x.smaller.free_symbols | x.larger.free_symbols)


def _only_if(inequality: _Inequality, symbol: Symbol) -> _Inequality:
    """y ≤ N in one case and y ≤ 0 in the other limits N only in the first."""
    match inequality.larger:
        case n.Where(when, limit, other) if symbol not in when.free_symbols | other.free_symbols:
            if symbol in limit.free_symbols:
                return inequality._replace(larger=limit, when=when)
    return inequality


def _solve(inequality: _Inequality, variable: Variable) -> tuple[int, Expr] | None:
    """Which side it limits, 0 for below and 1 for above, and the limit."""
    symbol, gap = variable.symbol, inequality.larger - inequality.smaller
    members = occurrences(symbol, gap) if symbol.plates else [symbol]
    bound = {x.variable for x in walk(gap) if isinstance(x, n.Binder)}
    if len(members) != 1 or not symbol.is_scalar or members[0].free_symbols & bound:
        return None
    x = Symbol("#", symbol.domain)
    line = linear_part(replace_part(gap, members[0], x), x)
    if line is None or not (is_positive(line[0]) or is_positive(simplify(-line[0]))):
        return None
    side = int(not is_positive(line[0]))
    limit = simplify(-line[1] / line[0])
    at = members[0].indices if isinstance(members[0], n.Indexed) else ()
    return side, _over_children(limit, side, inequality, at, variable.indices)


def _over_children(
    limit: Expr, side: int, inequality: _Inequality, at: tuple[Expr, ...], own: tuple[Symbol, ...]
) -> Expr:
    """The tightest limit among the children that belong to the member at the indices `own`."""
    names: dict[Symbol, Expr] = {}
    for used, index in zip(at, own, strict=True):
        if isinstance(used, Symbol) and used in inequality.indices:
            names.setdefault(used, index)
    spare = {
        i: fresh(i, *own, limit, *at) if i in own else i
        for i in inequality.indices
        if i not in names
    }
    names |= spare
    tests = [n.Indicator(substitute(a, names), "=", b) for a, b in zip(at, own, strict=True)]
    when = simplify(multiply_all([*tests, substitute(inequality.when, names)]))
    limit = substitute(limit, names)
    if when != ONE:
        limit = n.Where(when, limit, INFINITY if side else MINUS_INFINITY)
    plates = [i for i in spare.values() if i in limit.free_symbols]
    return extreme_over(plates, limit, least=bool(side))


def _tightest(domain: Domain, lowers: list[Expr], uppers: list[Expr]) -> Support:
    if domain is Domain.REAL and any(map(sign, lowers)):
        domain = Domain.POSITIVE
    if domain is Domain.POSITIVE and ONE in uppers:
        domain = Domain.UNIT
    sides = []
    for side, (limits, end) in enumerate(zip((lowers, uppers), natural_ends(domain), strict=True)):
        kept = [x for x in {key(x): x for x in limits}.values() if not _within(end, x, side)]
        # A limit of unknown sign may lie outside the domain.
        if end is not None and kept and not any(_within(x, end, side) for x in kept):
            kept.append(end)
        pick = "min" if side else "max"
        sides.append(reduce(lambda a, b, pick=pick: n.Call(pick, (a, b)), kept) if kept else None)  # type: ignore[misc]
    return Support(domain, *sides)  # type: ignore[arg-type]


def _within(tight: Expr | None, loose: Expr, side: int) -> bool:
    """Whether one limit is known to be at least as tight as another."""
    if tight is None:
        return False
    return bool(sign(simplify(loose - tight if side else tight - loose)))
