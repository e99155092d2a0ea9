"""Proving two expressions equal from their normal forms."""

from dataclasses import replace

from propto.algebra.keys import key
from propto.algebra.normal import Normaliser, TooLarge
from propto.algebra.signs import sign
from propto.algebra.terms import Form, Power, Term, letters, summed
from propto.expr import nodes as n
from propto.expr.build import add_all, gamma, log, multiply_all
from propto.expr.nodes import Expr
from propto.expr.traverse import transform

_BUDGET = 1500
"""Products of two terms. A checker asks for many proofs, and can do without any one of them."""
_MOST_ROUNDS = 8


def prove_equal(left: Expr, right: Expr, budget: int = _BUDGET) -> bool:
    """True if the two are equal wherever both are defined. False says nothing."""
    if not left.shape.matches(right.shape):
        return False
    try:
        algebra = Normaliser(None, budget=budget)
        left, right = transform(left, _in_gammas), transform(right, _in_gammas)
        if _vanishes(algebra.form(left - right), algebra):
            return True
        both_positive = left.is_scalar and sign(left) and sign(right)
        return bool(both_positive) and _vanishes(algebra.form(log(left) - log(right)), algebra)
    except TooLarge, RecursionError:
        return False


def _in_gammas(node: Expr) -> Expr | None:
    match node:
        case n.Call("factorial", (x,)):
            return gamma(x + 1)
        case n.Call("beta", (a, b)):
            return gamma(a) * gamma(b) / gamma(a + b)
        case n.Call("binomial", (total, part)):
            return gamma(total + 1) / (gamma(part + 1) * gamma(total - part + 1))
    return None


def _vanishes(form: Form, algebra: Normaliser) -> bool:
    for _ in range(_MOST_ROUNDS):
        reduced = _cleared(form, algebra)
        if reduced is None:
            reduced = algebra.form(add_all(map(_reduced, form)))
        if reduced == form or not reduced:
            return not reduced
        form = reduced
    return False


def _cleared(form: Form, algebra: Normaliser) -> Form | None:
    """The form times a bracket that it is divided by. That is zero only if the form is."""
    for term in form:
        for base, exponent in term.powers:
            divides = isinstance(exponent, n.Number) and exponent.value <= -1
            if divides and isinstance(base, n.Add) and base.free_symbols <= term.free_symbols:
                terms = (x.apart_from(base) for x in form)
                merged = (algebra.merge(replace(x, powers=(*x.powers, Power(base)))) for x in terms)
                return algebra.settle_all(merged)
    return None


def _reduced(term: Term) -> Expr:
    """Use (A + B)⁻¹A = I − (A + B)⁻¹B once, in the term's chain or in one of its words."""
    factors = []
    for power in term.powers:
        chain = letters(power.base)
        shorter = _reduced_chain(chain) if chain else None
        factors.append(power.node if shorter is None else n.Trace(shorter) ** power.exponent)
    if term.chain:
        factors.append(_reduced_chain(term.chain) or multiply_all(term.chain))
    return n.Number(term.coefficient) * summed(term.ranges, multiply_all(factors))


def _reduced_chain(chain: tuple[Expr, ...]) -> Expr | None:
    for at, factor in enumerate(chain):
        if not (isinstance(factor, n.Inverse) and isinstance(factor.operand, n.Add)):
            continue
        parts = [x for x in Normaliser(None).form(factor.operand) if not x.ranges]
        if not parts:
            continue
        lead = max(parts, key=lambda x: (len(x.chain), not isinstance(x.chain[0], n.Identity)))
        wanted = [key(x) for x in lead.chain]
        identity = n.Identity(factor.shape.rows)
        rest, scalar = factor.operand - lead.node, replace(lead, chain=()).node
        start, end = at - len(wanted), at + 1 + len(wanted)
        if list(map(key, chain[at + 1 : end])) == wanted:
            return multiply_all([*chain[:at], (identity - factor * rest) / scalar, *chain[end:]])
        if start >= 0 and list(map(key, chain[start:at])) == wanted:
            middle = (identity - n.Mul((rest, factor))) / scalar
            return multiply_all([*chain[:start], middle, *chain[at + 1 :]])
    return None
