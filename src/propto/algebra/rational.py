"""Scalar fractions in lowest terms. SymPy does this, and is loaded only when it is asked for."""

from fractions import Fraction
from typing import Any

lazy import sympy

from propto.algebra.keys import key
from propto.algebra.normal import normal_form
from propto.algebra.present import simplify
from propto.algebra.rules import small_integer
from propto.algebra.terms import Term, as_node, summed
from propto.expr import nodes as n
from propto.expr.build import add_all, multiply_all
from propto.expr.nodes import Expr


def reduced(node: Expr) -> Expr:
    """Each coefficient over one denominator and factorised: 1 − 1/(1 + b) is b/(1 + b)."""
    like: dict[str, tuple[Expr, list[Term]]] = {}
    for term in normal_form(node):
        plain = tuple(x for x in term.powers if not term.ranges and _is_plain(x.base))
        rest = Term(powers=tuple(x for x in term.powers if x not in plain), chain=term.chain)
        part = summed(term.ranges, rest.summand)
        like.setdefault(key(part), (part, []))[1].append(Term(term.coefficient, plain))
    terms = [n.Mul((_factorised(as_node(tuple(c))), part)) for part, c in like.values()]
    return simplify(add_all(terms) if terms else node)


def _is_plain(node: Expr) -> bool:
    return not isinstance(node, n.Mul | n.Trace)


def _factorised(node: Expr) -> Expr:
    atoms: dict[str, tuple[Any, Expr]] = {}

    def forth(part: Expr) -> Any:
        match part:
            case n.Number(value):
                return sympy.Rational(value.numerator, value.denominator)
            case n.Add(terms):
                return sympy.Add(*map(forth, terms))
            case n.Mul(factors) if all(x.is_scalar for x in factors):
                return sympy.Mul(*map(forth, factors))
            case n.Pow(base, exponent) if (whole := small_integer(exponent)) is not None:
                return forth(base) ** whole
        return atoms.setdefault(key(part), (sympy.Symbol(f"x{len(atoms):04}"), part))[0]

    def back(part: Any) -> Expr:
        if part.is_Rational:
            return n.as_expr(Fraction(part.p, part.q))
        if part.is_Symbol:
            return dict(atoms.values())[part]
        if part.is_Pow:
            return back(part.base) ** back(part.exp)
        if part.is_Add:
            return add_all(map(back, part.args))
        # SymPy writes 1 − p as −(p − 1); the sign is put back so that the bracket is positive.
        factors = [x.as_base_exp() for x in part.args]
        turned = [(b, e) for b, e in factors if b.is_Add and b.as_coeff_Add()[0] < 0]
        kept = [back(-b if (b, e) in turned else b) ** back(e) for b, e in factors]
        return multiply_all([n.as_expr((-1) ** int(abs(sum(e for _, e in turned)))), *kept])

    return back(sympy.factor(forth(node)))
