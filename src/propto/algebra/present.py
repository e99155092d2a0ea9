"""A normal form as a statistician would write it."""

from collections.abc import Collection, Sequence
from fractions import Fraction
from functools import lru_cache

from propto.algebra.normal import Normaliser, normal_form
from propto.algebra.terms import (
    E,
    Form,
    Power,
    Range,
    Term,
    content,
    scale,
    summed,
    unit_position,
    untransposed,
    zero,
)
from propto.expr import nodes as n
from propto.expr.build import add_all, exp, index, multiply_all, sqrt
from propto.expr.nodes import ONE, Domain, Expr, Shape, Symbol
from propto.expr.traverse import fresh, map_children


@lru_cache(maxsize=1 << 12)
def simplify(node: Expr) -> Expr:
    """Cancel and collect, with brackets and names left as they are."""
    return present(normal_form(node), node.shape)


def expand(node: Expr, symbols: Collection[Symbol] | None = None) -> Expr:
    """Multiply out the brackets, and open the names, that hold these symbols; by default all."""
    return present(normal_form(node, symbols), node.shape)


def present(form: Form, shape: Shape = n.SCALAR) -> Expr:
    if not form:
        return zero(shape)
    plain = all(map(_is_count, form))  # n + 1, but 1 + xᵀx
    form = tuple(sorted(form, key=lambda x: x.monomial == ONE and (plain or x.coefficient < 0)))
    first = next((term for term in form if term.coefficient > 0), form[0])
    return add_all(map(_term, (first, *(term for term in form if term is not first))))


def factored(form: Form, shape: Shape = n.SCALAR) -> Expr:
    """With whatever every term has taken outside a bracket."""
    if len(form) < 2:
        return present(form, shape)
    shared, rest = content(form)
    if all(term.coefficient < 0 for term in rest):
        shared, rest = shared.scaled(-1), scale(rest, -1)
    return times(shared, present(rest))


def times(scalar: Term, *parts: Expr) -> Expr:
    """A scalar term in front of parts that are presented already."""
    powers = [Power(_atom(x.base), x.exponent) for x in scalar.powers]
    powers += [Power(x) for x in parts if x.is_scalar and x != ONE]
    return _fraction(scalar.coefficient, powers, [x for x in parts if not x.is_scalar])


def _term(term: Term) -> Expr:
    if term.monomial == ONE and term.coefficient.denominator % 5 == 0:
        return n.as_expr(term.coefficient)  # printed as a decimal, as it was probably written
    term = _without_units(term)
    powers, chain = list(term.powers), list(term.chain)
    groups = _groups(term)
    sums = []
    for ranges in groups:
        bound = {span.variable for span in ranges}
        inside = [x for x in powers if x.node.free_symbols & bound]
        powers = [x for x in powers if x not in inside]
        used = [at for at, x in enumerate(chain) if x.free_symbols & bound]
        span = slice(used[0], used[-1] + 1) if used else slice(0)
        total = summed(ranges, _term(Term(powers=tuple(inside), chain=tuple(chain[span]))))
        if used:
            chain[span] = [total]
        else:
            sums.append(Power(total))
    shown = [Power(_atom(x.base), x.exponent) for x in powers]
    matrices = [x if isinstance(x, n.Sum) and groups else _atom(x) for x in chain]
    return _fraction(term.coefficient, _merged(shown + sums), matrices)


def _merged(powers: list[Power]) -> list[Power]:
    """A sum can meet itself only here, since until now it was held open."""
    if not any(isinstance(x.base, n.Sum) for x in powers):
        return powers
    return list(Normaliser().merge(Term(powers=tuple(powers))).powers)


def _groups(term: Term) -> list[list[Range]]:
    """The sums, split into those that factorise: Σ_i Σ_j a_i b_j = (Σ_i a_i)(Σ_j b_j)."""
    groups = [[span] for span in term.ranges]
    for factor in (*(x.node for x in term.powers), multiply_all(term.chain)):
        linked = [g for g in groups if any(x.variable in factor.free_symbols for x in g)]
        if len(linked) > 1:
            merged = [x for x in term.ranges if any(x in group for group in linked)]
            groups = [merged, *(group for group in groups if group not in linked)]
    return groups


def _without_units(term: Term) -> Term:
    """Σ_k f_k e_k is a stack, and Σ_k f_k e_k e_kᵀ a diagonal."""
    for span in term.ranges:
        k, chain = span.variable, term.chain
        places = [at for at, x in enumerate(chain) if k in x.free_symbols]
        if not places or unit_position(untransposed(chain[places[0]])) != k or span.lower != ONE:
            continue
        at = places[0]
        pair = places == [at, at + 1] and chain[at + 1] == chain[at].T
        inside = tuple(x for x in term.powers if k in x.node.free_symbols)
        entry = Term(powers=inside).summand
        others = [x for x in term.ranges if x is not span]
        # A sum that only the entries use goes inside them.
        outside = Term(powers=tuple(x for x in term.powers if x not in inside), chain=chain)
        inner = [x for x in others if x.variable not in outside.summand.free_symbols]
        if not (pair or len(places) == 1) or not n.same_size(span.upper, _length(chain[at])):
            continue
        stack: Expr = n.Stack(k, summed(inner, entry), span.upper)
        if pair:
            stack = n.Diag(stack) if inside else n.Identity(span.upper)
        elif isinstance(chain[at], n.Transpose):
            stack = stack.T
        chain = (*chain[:at], stack, *chain[places[-1] + 1 :])
        if len(chain) > 1:
            chain = tuple(x for x in chain if not isinstance(x, n.Identity)) or chain[:1]
        rest = tuple(x for x in others if x not in inner)
        return _without_units(Term(term.coefficient, outside.powers, chain, rest))
    return term


def _length(vector: Expr) -> Expr:
    return untransposed(vector).shape.rows


def _atom(node: Expr) -> Expr:
    match node:
        case Symbol() | n.Named() | n.Number() | n.Maximum():
            return node
        case n.Mul(factors) if not any(x.is_scalar for x in factors):
            return n.Mul(tuple(map(_atom, factors)))
        case n.Transpose(operand) | n.Inverse(operand):
            return type(node)(_atom(operand))
        case n.Indicator(Symbol() | n.Number() as label, "=", n.Indexed() as member):
            return n.Indicator(member, "=", label)
        case n.Stack(_, _, size) if (position := unit_position(node)) is not None:
            k = fresh(index("k", size), position)
            return n.Stack(k, n.Indicator(simplify(position), "=", k), size)
        case n.Pow() if not node.is_scalar:
            return map_children(node, simplify)
        case n.Add() | n.Mul() | n.Pow() | n.Stack():
            shown = simplify(node) if not isinstance(node, n.Stack) else None
            return shown or _stack(node)
        case n.Call("log", (n.Mul((n.Number(), n.Constant())),)):
            return node
    return map_children(node, tidy)


def _stack(node: Expr) -> Expr:
    form = normal_form(node)
    if len(form) == 1 and form[0].chain and isinstance(form[0].chain[0], n.Stack):
        return map_children(node, simplify)
    return present(form, node.shape)


def _halved(form: Form, shape: Shape = n.SCALAR) -> Expr:
    """(n + p)/2 rather than n/2 + p/2."""
    if len(form) > 1 and shape == n.SCALAR:
        shared, _ = content(form)
        if shared.coefficient.denominator > 1:
            number = shared.coefficient * (
                -1 if sum(x.coefficient < 0 for x in form) > len(form) / 2 else 1
            )
            return times(Term(number), present(scale(form, 1 / number)))
        halves = tuple(x for x in form if x.coefficient.denominator == 2 and _is_count(x))
        if 1 < len(halves) < len(form):
            rest, half = present(tuple(x for x in form if x not in halves)), _halved(halves)
            return half + rest if isinstance(rest, n.Neg) else rest + half
    return present(form, shape)


def _is_count(term: Term) -> bool:
    return not term.ranges and all(_rank(x.base) < 3 and x.exponent == ONE for x in term.powers)


def _rank(base: Expr) -> int:
    """Numbers come first, then sizes, symbols, brackets, products of matrices, and sums last."""
    match base:
        case n.Number() | n.Constant():
            return 0
        case Symbol(_, Domain.SIZE):
            return 1
        case n.Mul() | n.Trace():
            return 5
        case n.Sum() | n.Product():
            return 7
        case n.Named("#", body):
            return _rank(body)
        case n.Call("log" | "exp"):
            return 6
        case n.Add(terms):
            return 5 if any(_is_heavy(x) for x in terms) else 4
    return 3 if isinstance(base, n.Call | n.Det) else 2


def _is_heavy(node: Expr) -> bool:
    if isinstance(node, n.Div | n.Sum):
        return True
    return isinstance(node, n.Mul | n.Neg) and any(
        not x.is_scalar or _is_heavy(x) for x in node.children
    )


def _fraction(coefficient: Fraction, powers: Sequence[Power], chain: Sequence[Expr]) -> Expr:
    above: list[Expr] = []
    below, after = [], []
    for base, exponent in sorted(powers, key=lambda x: _rank(x.base)):
        form = normal_form(exponent)
        if base == E:
            after.append(exp(factored(form)))
        elif all(term.coefficient < 0 for term in form) and isinstance(exponent, n.Number):
            below.append(raised(base, scale(form, -1)))
        else:
            (after if _rank(base) >= 5 else above).append(raised(base, form))
    size = abs(coefficient)
    above = [n.as_expr(size.numerator)] * (size.numerator != 1) + above
    below = [n.as_expr(size.denominator)] * (size.denominator != 1) + below
    front = [n.Div(multiply_all(above), multiply_all(below))] if below else above
    flat = [y for x in after for y in (x.factors if isinstance(x, n.Mul) and not chain else (x,))]
    if chain and isinstance(chain[-1], n.Sum):
        flat = after
    product = multiply_all([*front, *flat, *chain])
    return n.Neg(product) if coefficient < 0 else product


def raised(base: Expr, exponent: Form) -> Expr:
    return base if exponent == (Term(),) else n.Pow(base, _halved(exponent))


def tidy(node: Expr) -> Expr:
    """Simplified, and over one denominator or under one root if all of it can be."""
    form = normal_form(node)
    if len(form) == 1 and form[0] == Term(powers=form[0].powers) and len(form[0].powers) > 1:
        exponents = [x.exponent for x in form[0].powers]
        if all(isinstance(x, n.Number) and x.value.denominator == 2 for x in exponents):
            return sqrt(simplify(simplify(node**2)))
    return _halved(form, node.shape)
