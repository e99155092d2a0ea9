"""Log kernels: their sufficient statistics, and the product that each stands for."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from propto.algebra.keys import is_symmetric, key
from propto.algebra.normal import Normaliser
from propto.algebra.present import factored, present, raised, simplify
from propto.algebra.rules import is_log
from propto.algebra.terms import (
    Form,
    Power,
    Range,
    Term,
    as_node,
    combine,
    flip,
    letters,
    replace_part,
    scale,
    summed,
    unit,
    zero,
)
from propto.expr import nodes as n
from propto.expr.build import exp, index, log, multiply_all
from propto.expr.nodes import ONE, Expr, Symbol
from propto.expr.traverse import fresh, walk


def involving(form: Iterable[Term], symbols: Collection[Symbol]) -> Form:
    return tuple(term for term in form if not term.free_symbols.isdisjoint(symbols))


def free_of(form: Iterable[Term], symbols: Collection[Symbol]) -> Form:
    return tuple(term for term in form if term.free_symbols.isdisjoint(symbols))


def log_terms(log_density: Expr, symbols: Collection[Symbol]) -> Form:
    """The terms of a log density, with its logs split and its squares left whole."""
    return Normaliser(symbols, multiply_out=False).form(log_density)


class Collected(NamedTuple):
    """A form as Σ ⟨coefficient, statistic⟩ + the terms that are no such product."""

    statistics: dict[str, Expr]
    coefficients: dict[str, Form]
    """Both by the key of the statistic."""
    others: Form

    def coefficient(self, statistic: Expr) -> Expr:
        return as_node(self.coefficients.get(statistic_key(statistic), ()), statistic.shape)


def statistic_key(statistic: Expr) -> str:
    return key(Normaliser().argument(statistic))


def collect(node: Expr, x: Symbol) -> Collected:
    """Multiply out in x, drop what is free of it, and gather the coefficient of each statistic."""
    algebra = Normaliser({x})
    statistics: dict[str, Expr] = {}
    parts: dict[str, list[Term]] = {}
    others = []
    for term in involving(algebra.form(node), {x}):
        found = _split(term, x)
        if found is None:
            others.append(term)
            continue
        statistic, coefficient = found
        if not statistic.is_scalar and is_symmetric(statistic):
            halves = algebra.form(coefficient) + algebra.form(coefficient.T)
            form = scale(halves, Fraction(1, 2))
        else:
            form = algebra.form(coefficient)
        statistics[name := statistic_key(statistic)] = statistic
        parts.setdefault(name, []).extend(form)
    coefficients = {name: form for name, terms in parts.items() if (form := combine(terms))}
    return Collected({name: statistics[name] for name in coefficients}, coefficients, tuple(others))


def _split(term: Term, x: Symbol) -> tuple[Expr, Expr] | None:
    """The term as a statistic of x and a coefficient of the same shape."""
    own = tuple(power for power in term.powers if x in power.node.free_symbols)
    rest = Term(term.coefficient, tuple(power for power in term.powers if power not in own)).node
    found = None if x.is_scalar else _cut_words(own, x) or _entrywise(own, x)
    statistic, matrix = found or (Term(powers=own).summand, ONE)
    if not statistic.free_symbols.isdisjoint(span.variable for span in term.ranges):
        return None
    return statistic, summed(term.ranges, n.Mul((rest, matrix)))


def _cut_words(own: tuple[Power, ...], x: Symbol) -> tuple[Expr, Expr] | None:
    """tr(x W) = ⟨Wᵀ, x⟩, and likewise for x⁻¹; for a vector, xᵀW x and (uᵀx)(vᵀx) too."""
    chains = []
    for base, exponent in own:
        chain = letters(base)
        if chain is None or exponent not in (ONE, n.as_expr(2)):
            return None
        chains += [chain] * (1 if exponent == ONE else 2)
    cuts = [_cut(chain, x) for chain in chains]
    match cuts:
        case [(statistic, matrix)]:
            return statistic, matrix
        case [(first, u), (second, v)] if first == second == x and x.shape.cols == ONE:
            return x * x.T, n.Mul((u, v.T))
    return None


def _cut(chain: tuple[Expr, ...], x: Symbol) -> tuple[Expr, Expr] | None:
    places = [at for at, factor in enumerate(chain) if x in factor.free_symbols]
    identity = n.Identity(x.shape.rows)
    if x.shape.cols == ONE and len(places) == 2 and (chain[0], chain[-1]) == (x.T, x):
        return x * x.T, multiply_all(chain[1:-1] or [identity])
    if len(places) != 1:
        return None
    at = places[0]
    factor, others = chain[at], chain[at + 1 :] + chain[:at]
    if factor == x.T:
        return x, multiply_all(others or [identity])
    if factor in (x, *([n.Inverse(x)] if x.shape.square else [])):
        return factor, multiply_all(flip(others) or [identity])
    return None


def _entrywise(own: tuple[Power, ...], x: Symbol) -> tuple[Expr, Expr] | None:
    """f(x_k) = ⟨e_k, the vector of all f(x_l)⟩."""
    function = Term(powers=own).summand
    entries = [y for y in walk(function) if isinstance(y, n.Element) and y.matrix == x]
    if len(entries) != 1 or x.shape.cols != ONE:
        return None
    k = fresh(index("k", x.shape.rows), function)
    if x in replace_part(function, entries[0], k).free_symbols:
        return None
    body = replace_part(function, entries[0], n.Element(x, k))
    return n.Stack(k, body, x.shape.rows), unit(entries[0].row, x.shape.rows)


def with_two_pi(form: Form) -> Form:
    """c log 2 + c log π as c log(2π)."""
    terms = list(form)
    for term in (x for x in form if Power(log(n.PI)) in x.powers):
        twin = replace_part(term.node, log(n.PI), log(2))
        other = next((x for x in terms if x is not term and key(x.node) == key(twin)), None)
        if other is not None:
            whole = Power(log(2 * n.PI))
            powers = tuple(whole if x.base == log(n.PI) else x for x in term.powers)
            terms[terms.index(term)] = replace(term, powers=powers)
            terms.remove(other)
    return tuple(terms)


def as_product(form: Form) -> Expr:
    """exp(form), with c log u written u^c."""
    bases: dict[str, tuple[tuple[Range, ...], Expr]] = {}
    exponents: dict[str, list[Term]] = {}
    inside = []
    for term in with_two_pi(form):
        logs = [x for x in term.powers if is_log(x.base)]
        if len(logs) != 1 or logs[0].exponent != ONE:
            inside.append(term)
            continue
        base = logs[0].base.children[0]
        over = tuple(span for span in term.ranges if span.variable in base.free_symbols)
        name = key(base) + repr(over)
        bases[name] = over, base
        powers = tuple(x for x in term.powers if x is not logs[0])
        ranges = tuple(span for span in term.ranges if span not in over)
        exponents.setdefault(name, []).append(replace(term, powers=powers, ranges=ranges))
    above, below = _powers(bases, exponents)
    # Beside many powers, a fraction holds only the plain factors, so that it stays short.
    plain = [x for x in above if not isinstance(x, n.Pow | n.Product)]
    top = plain if plain and len(above) - len(plain) > 2 else above
    fraction = n.Div(multiply_all(top), multiply_all(below))
    front = [fraction, *(x for x in above if x not in top)] if below else above
    return flat_product([*front, *([exp(factored(tuple(inside)))] if inside else [])])


def _powers(
    bases: dict[str, tuple[tuple[Range, ...], Expr]], exponents: dict[str, list[Term]]
) -> tuple[list[Expr], list[Expr]]:
    """The factors above and below the line; those under one product sign are kept together."""
    sides: tuple[dict[tuple[Range, ...], list[Expr]], ...] = ({(): []}, {(): []})
    for name, (over, base) in bases.items():
        exponent = Normaliser().settle_all(exponents[name])
        divides = exponent == (Term(Fraction(-1)),)
        if exponent:
            shown = simplify(base)
            sides[divides].setdefault(over, []).append(
                shown if divides else raised(shown, exponent)
            )
    above, below = (
        [x for over, factors in side.items() for x in _multiplied(over, factors)] for side in sides
    )
    return above, below


def _multiplied(ranges: tuple[Range, ...], factors: list[Expr]) -> list[Expr]:
    for variable, lower, upper in reversed(ranges):
        factors = [n.Product(variable, multiply_all(factors), lower, upper)]
    return factors


def flat_product(parts: Iterable[Expr]) -> Expr:
    """One product, without the ones."""
    factors = (x for part in parts for x in (part.factors if isinstance(part, n.Mul) else (part,)))
    return multiply_all(x for x in factors if x != ONE)


def linear_part(node: Expr, x: Symbol) -> tuple[Expr, Expr] | None:
    """(A, c) if a scalar or vector is A x + c, for a scalar or vector x; else None."""
    probe = Symbol("#probe", event=node.shape)
    form = Normaliser({x}).form(node)
    collected = collect(n.Mul((probe.T, as_node(involving(form, {x}), node.shape))), x)
    if collected.others or not set(collected.statistics) <= {statistic_key(x)}:
        return None
    offset = present(free_of(form, {x}), node.shape)
    if not collected.statistics:
        return zero(n.Shape(node.shape.rows, x.shape.rows)), offset
    # The coefficient of x in probeᵀA x is Aᵀ probe, and each of its terms ends in the probe.
    rows = Normaliser({probe}).form(collected.coefficient(x))
    columns = n.Add(tuple(_without_probe(term, probe) for term in rows))
    return simplify(columns.T), offset


def _without_probe(term: Term, probe: Symbol) -> Expr:
    if term.chain[-1:] == (probe,):
        return replace(term, chain=term.chain[:-1] or (n.Identity(probe.shape.rows),)).node
    own = next(x for x in term.powers if probe in x.base.free_symbols)
    cut = _cut(letters(own.base) or (), probe)
    row = (cut[1].T,) if cut else ()
    powers = tuple(x for x in term.powers if x is not own)
    return replace(term, powers=powers, chain=(*term.chain, *row)).node
