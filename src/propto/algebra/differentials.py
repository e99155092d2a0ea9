"""Gradients and Jacobians, read off from a differential."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from propto.algebra.kernels import linear_part
from propto.algebra.present import simplify
from propto.algebra.terms import zero
from propto.expr import nodes as n
from propto.expr.build import add_all, exp, log, sqrt
from propto.expr.latex import latex
from propto.expr.nodes import PI, Expr, Symbol


class NotDifferentiable(ValueError):
    """An expression for which there is no rule."""


_SLOPES: dict[str, Callable[[Expr], Expr]] = {
    "exp": exp,
    "log": lambda u: 1 / u,
    "sqrt": lambda u: 1 / (2 * sqrt(u)),
    "gamma": lambda u: n.Call("gamma", (u,)) * n.Call("digamma", (u,)),
    "factorial": lambda u: n.Call("factorial", (u,)) * n.Call("digamma", (u + 1,)),
    "digamma": lambda u: n.Call("trigamma", (u,)),
    "logistic": lambda u: n.Call("logistic", (u,)) * (1 - n.Call("logistic", (u,))),
    "normal_cdf": lambda u: exp(-(u**2) / 2) / sqrt(2 * PI),
}


def derivative(node: Expr, x: Symbol) -> Expr:
    """The value of `Derivative(node, x)`, for a scalar or vector x."""
    dx = replace(x, name="#d", domain=n.Domain.REAL)
    change = differential(node, x, dx)
    line = linear_part(change, dx) if x.shape.cols == node.shape.cols == n.ONE else None
    if line is None or x.plates:
        raise NotDifferentiable(f"cannot differentiate {latex(node)} by {latex(x)}")
    return simplify(line[0].T) if node.is_scalar else line[0]


def differential(node: Expr, x: Symbol, dx: Expr) -> Expr:
    """The part of the change in the node that is linear in the change dx."""

    @cache
    def d(part: Expr) -> Expr:
        if x not in part.free_symbols:
            return zero(part.shape)
        match part:
            case Symbol():
                return dx
            case n.Named(_, body):
                return d(body)
            case n.Add(terms):
                return add_all(d(term) for term in terms if x in term.free_symbols)
            case n.Neg(inner) | n.Transpose(inner) | n.Trace(inner):
                return type(part)(d(inner))
            case n.Sum() | n.Stack():
                return replace(part, body=d(part.body))
            case n.Element(matrix):
                return replace(part, matrix=d(matrix))
            case n.Mul(factors):
                varied = (at for at, factor in enumerate(factors) if x in factor.free_symbols)
                return add_all(
                    n.Mul((*factors[:at], d(factors[at]), *factors[at + 1 :])) for at in varied
                )
            case n.Div(above, below):
                return d(n.Mul((above, below**-1)))
            case n.Pow(base, exponent) if base.is_scalar:
                in_base = n.Mul((exponent, base ** (exponent - 1), d(base)))
                return in_base + n.Mul((part, log(base), d(exponent)))
            case n.Inverse(inner):
                return -n.Mul((part, d(inner), part))
            case n.Det(inner):
                return n.Mul((part, n.Trace(n.Mul((n.Inverse(inner), d(inner))))))
            case n.Call(function, (inner,)) if function in _SLOPES:
                return n.Mul((_SLOPES[function](inner), d(inner)))
        raise NotDifferentiable(f"cannot differentiate {latex(part)} by {latex(x)}")

    return d(node)
