"""Finding the family whose sufficient statistics a log kernel is made of."""

from collections.abc import Iterator
from typing import NamedTuple

from propto.algebra.kernels import Collected, collect, statistic_key
from propto.algebra.normal import normal_form
from propto.algebra.present import simplify, tidy
from propto.algebra.signs import sign
from propto.algebra.terms import Form, as_node, content, scale
from propto.derive.naming import Namer
from propto.derive.results import ImproperError
from propto.derive.supports import MINUS_INFINITY, Support, natural_ends
from propto.expr import nodes as n
from propto.expr.latex import latex
from propto.expr.nodes import INFINITY, Domain, Expr, Symbol
from propto.expr.traverse import walk
from propto.families.family import Family, Law
from propto.families.formulas import HALF
from propto.families.table import FAMILIES, TRUNCATED_NORMAL

_INTERVALS = (Domain.REAL, Domain.POSITIVE, Domain.UNIT, Domain.CORRELATION)
_MUST_BE_POSITIVE = (Domain.POSITIVE, Domain.POSITIVE_DEFINITE)


class Match(NamedTuple):
    family: Family
    coefficients: tuple[Expr, ...]
    """One for each of the family's statistics."""
    limits: tuple[Expr, ...]
    """The trailing parameters, which only place the support."""

    @property
    def is_normal(self) -> bool:
        return tuple(self.family.parameters)[:2] == ("mean", "variance")

    @property
    def square(self) -> tuple[Form, Form]:
        """P and h, for a kernel exp(hᵀu − uᵀP u/2) in the first statistic u."""
        assert self.family.from_natural is not None
        linear, quadratic = self.coefficients
        unit_precision = -HALF * n.Identity(linear.shape.rows)
        h = self.family.from_natural(linear, unit_precision)[0]
        return scale(normal_form(quadratic), -2), normal_form(h)

    @property
    def parameters(self) -> tuple[Expr, ...]:
        assert self.family.from_natural is not None
        return tuple(map(tidy, self.family.from_natural(*self.coefficients)))

    def law(self, namer: Namer, x: Symbol, indices: tuple[Symbol, ...], prior: Law | None) -> Law:
        if self.is_normal:
            like = prior.parameters[:1] if prior else ()
            return self.family(*namer.normal(*self.square, x, indices, like), *self.limits)
        named = (
            namer.parameter(word, value, x, indices)
            if namer.label or word in namer.wishes or _is_long_matrix(value)
            else value
            for word, value in zip(self.family.parameters, self.parameters, strict=False)
        )
        return self.family(*named, *self.limits)


def _is_long_matrix(value: Expr) -> bool:
    inside = value.operand if isinstance(value, n.Inverse) else value
    return value.shape.cols != n.ONE and isinstance(inside, n.Add)


def match(kernel: Form, x: Symbol, support: Support, prior: Family | None = None) -> Match | None:
    """The prior's own family if it fits; else one with just these statistics; else with more."""
    whole = collect(as_node(kernel), x)
    found = []
    for family, limits in _on_support(x, support):
        assert family.statistics is not None
        collected = collect(as_node(kernel) - family.base(x), x) if family.base else whole
        statistics = family.statistics(x)
        if _uncovered(collected, statistics):
            continue
        candidate = Match(family, tuple(map(collected.coefficient, statistics)), limits)
        missing = len(statistics) - len(collected.statistics)
        if not missing or _is_proper(candidate):
            found.append(((family is not prior, missing), candidate))
    return min(found, key=lambda x: x[0])[1] if found else None


def spoiler(kernel: Form, x: Symbol, prior: Family) -> Expr | None:
    """The first term outside the prior's family, or else outside the one that comes nearest."""
    pieces = [collect(term.node, x) for term in kernel]
    outside = {}
    for family, _ in _on_support(x, Support(x.domain)):
        assert family.statistics is not None
        base = collect(family.base(x), x).statistics.values() if family.base else ()
        allowed = (*family.statistics(x), *base)
        pairs = zip(kernel, pieces, strict=True)
        outside[family] = [term for term, piece in pairs if _uncovered(piece, allowed)]
    terms = outside.get(prior) or min(filter(None, outside.values()), key=len, default=list(kernel))
    return simplify(terms[0].node) if terms else None


def _uncovered(collected: Collected, statistics: tuple[Expr, ...]) -> bool:
    return bool(collected.others or collected.statistics.keys() - map(statistic_key, statistics))


def _on_support(x: Symbol, support: Support) -> Iterator[tuple[Family, tuple[Expr, ...]]]:
    """The families that can have this support, each with the parameters that give it."""
    for family in FAMILIES:
        rows, cols = tuple(family.variate.shape)
        fits = x.is_scalar or (rows != "1" and (cols == "1") == (x.shape.cols == n.ONE))
        if family.statistics is None or not fits:
            continue
        domain = family.variate.domain
        if x.is_scalar and domain in _INTERVALS and support.domain in _INTERVALS:
            limits = _limits(family, support)
            if limits is not None:
                yield family, limits
        elif domain is support.domain and support.lower is None and support.upper is None:
            yield family, ()


def _limits(family: Family, support: Support) -> tuple[Expr, ...] | None:
    slots = tuple(Symbol(word) for word in family.parameters)
    movable = family.bounds(*slots) if family.bounds else (None, None)
    natural = natural_ends(family.variate.domain)
    values: dict[Expr, Expr] = {}
    for side, (slot, end, wanted) in enumerate(zip(movable, natural, support.ends, strict=True)):
        if slot is None:
            if end != wanted:
                return None
        elif wanted is None and family is TRUNCATED_NORMAL and support.ends != (None, None):
            values[slot] = INFINITY if side else MINUS_INFINITY
        elif wanted is None or wanted == end:
            return None
        else:
            values[slot] = wanted
    return tuple(values[slot] for slot in slots if slot in values)


def _is_proper(candidate: Match) -> bool:
    """Whether the law survives the coefficients that are zero."""
    if candidate.is_normal:
        return bool(candidate.square[0])
    for slot, value in zip(
        candidate.family.parameters.values(), candidate.parameters, strict=False
    ):
        vanishes = not normal_form(value) or sign(simplify(-value))
        divides = any(
            isinstance(x, n.Div | n.Inverse) and not normal_form(x.children[-1])
            for x in walk(value)
        )
        if divides or (vanishes and slot.domain in _MUST_BE_POSITIVE):
            return False
    return True


def must_be_positive(law: Law) -> tuple[Expr, ...]:
    """The parameters that have to be positive and that are not known to be."""
    found = []
    for (word, slot), value in zip(law.family.parameters.items(), law.parameters, strict=True):
        form = normal_form(value)
        if slot.domain not in _MUST_BE_POSITIVE or (not value.is_scalar and not value.shape.square):
            continue
        if sign(simplify(-value)):
            raise ImproperError(f"a {word} would be ${latex(simplify(value))}$")
        if len(form) == 1 and form[0].coefficient > 0 and not form[0].ranges:
            matrices = [x.operand if isinstance(x, n.Inverse) else x for x in form[0].chain]
            parts = [x.base for x in form[0].powers] + (
                matrices if len(matrices) == 1 else [value] * bool(matrices)
            )
        else:
            parts = [as_node(scale(form, 1 / content(form)[0].coefficient))]
        found += [simplify(x) for x in parts if sign(x) < 2]
    pairs = law.family.conditions
    if pairs and law.family.variate.domain is Domain.POSITIVE_DEFINITE:
        found += [simplify(b - a) for a, b in pairs(law.parameters[-1], *law.parameters)]
    return tuple(dict.fromkeys(found))
