"""Logarithms taken inside, so that nothing overflows on the way."""

from collections.abc import Callable
from dataclasses import replace

from propto.emit.python.grams import is_definite
from propto.emit.python.signs import is_positive
from propto.emit.python.terms import Local, Routine, Term, split, unnamed
from propto.expr import nodes as n
from propto.expr.build import add_all, log, multiply_all
from propto.expr.nodes import ONE, ZERO, Expr

GAMMAS = ("gamma", "factorial", "binomial", "beta", "multigamma")
_OF_CALLS = {
    "gamma": "special.gammaln",
    "beta": "special.betaln",
    "multigamma": "special.multigammaln",
    "normal_cdf": "special.log_ndtr",
}


def as_logistic(node: Expr) -> Expr:
    """e^x / (1 + e^x) and 1 / (1 + e^(−x)) as the function that they are."""
    match node:
        case n.Div(top, n.Add((n.Number(1), power)) | n.Add((power, n.Number(1)))):
            if isinstance(power, n.Call) and power.function == "exp" and top in (ONE, power):
                (x,) = power.arguments
                return n.Call("logistic", (-x if top == ONE else x,))
    return node


def lower_log(node: Expr, lower: Callable[[Expr], Expr], log_det: Callable[[Expr], Expr]) -> Expr:
    """log(node), ready to print."""

    def call(name: str, *arguments: Expr) -> Expr:
        return Routine(name, tuple(map(lower, arguments)))

    if isinstance(node, n.Named) and _is_giant(node):
        return Local(f"log_{node.name}", lower(log(node.body)), node.subscripts)
    match _exposed(node):
        case n.Number(1):
            return ZERO
        case n.Call("exp", (x,)):
            return lower(x)
        case n.Call("sqrt", (x,)):
            return lower(log(x) / 2)
        case n.Call("factorial", (x,)):
            return call("special.gammaln", x + 1)
        case n.Call("binomial", (total, chosen)):
            logs = [call("special.gammaln", x + 1) for x in (total, chosen, total - chosen)]
            return logs[0] - logs[1] - logs[2]
        case n.Call("logistic", (n.Neg(x),)):
            return -call("log1p_exp", x)
        case n.Call("logistic", (x,)):
            return lower(x) - call("log1p_exp", x)
        case n.Call(function, arguments) if function in _OF_CALLS:
            return call(_OF_CALLS[function], *arguments)
        case n.Add((n.Number(1), n.Call("exp", (x,)))):
            return call("log1p_exp", x)
        case n.Add((n.Number(1), rest)):
            return call("np.log1p", rest)
        case n.Indicator() as test:
            return n.Where(lower(test), ZERO, -n.INFINITY)
        case n.Det(matrix) if not matrix.is_scalar:
            return log_det(matrix)
        case n.Pow(base, exponent) as power if _has_log(power):
            return lower(exponent * log(base))
        case n.Product(index, body, first, last) if _has_log(body):
            return n.Sum(index, lower(log(body)), first, last)
        case n.Sum(index, body, _, size) as total if _is_giant(total):
            return call("log_sum_exp", n.Stack(index, log(body), size))
        case n.Mul() | n.Div() | n.Inverse() as product if terms := _log_of_product(product):
            return add_all(map(lower, terms))
    return call("np.log", node)


def _exposed(node: Expr) -> Expr:
    """The node as the function whose logarithm is known, even behind a name or as 1 − F(x)."""
    match as_logistic(node):
        case n.Named(_, body) if isinstance(_exposed(body), n.Call | n.Det | n.Indicator):
            return _exposed(body)
        case n.Named(_, n.Mul() | n.Div() as body) if is_ratio_of_giants(split(body)):
            return body
        case n.Add((n.Number(1), n.Neg(rest))):
            inner = _exposed(rest)
            if isinstance(inner, n.Call) and inner.function in ("logistic", "normal_cdf"):
                return n.Call(inner.function, (-inner.arguments[0],))
    return as_logistic(node)


def _has_log(node: Expr) -> bool:
    """Whether a factor's logarithm can be taken by itself."""
    match node:
        case n.Pow(base, exponent):
            return _has_log(base) or bool(split(exponent).below)
        case n.Mul() | n.Div() if all(x.is_scalar for x in node.children):
            return all(map(_has_log, node.children))
        case n.Product(_, body):
            return _has_log(body)
    return is_positive(node, or_zero=True) or _is_giant(node)


def _is_giant(node: Expr) -> bool:
    """Whether a positive scalar is of a kind that leaves the range of floats at ordinary sizes."""
    match node:
        case n.Det(matrix):
            return is_definite(matrix)
        case n.Pow(base) | n.Call("sqrt", (base,)):
            return _is_giant(base)
        case n.Named(_, body) if type(node) is n.Named:
            return _exposed(node) is not node and _is_giant(body)
        case n.Sum(_, body):
            return _is_giant(body) and body.is_scalar and not gamma_signs(split(unnamed(body)))
        case n.Mul() | n.Div():
            return any(map(_is_giant, node.children)) and _has_log(node)
    return isinstance(node, n.Call) and node.function in GAMMAS


def is_ratio_of_giants(term: Term) -> bool:
    """Whether a positive product has factors, such as Γ(n/2), that overflow before it does."""
    factors = (*term.above, *term.below)
    return (
        not (term.negative or term.chain)
        and len(factors) > 1
        and any(map(_is_giant, factors))
        and all(map(_has_log, factors))
    )


def gamma_signs(term: Term) -> list[Expr]:
    """The signs that `gammaln` drops, where an argument may be negative."""
    calls = [x for x in (*term.above, *term.below) if isinstance(x, n.Call)]
    gammas = [x.arguments[0] for x in calls if x.function == "gamma"]
    return [x for x in gammas if not is_positive(x)]


def _log_of_product(node: Expr) -> list[Expr]:
    term = split(node)
    above, below = (tuple(filter(_has_log, side)) for side in (term.above, term.below))
    if (not above and not below) or term == Term(above=(node,)):
        return []
    rest = term.over(Term(False, above, below)).times()
    return [*map(log, above), *(-log(x) for x in below), *([] if rest == ONE else [log(rest)])]


def with_xlogy(written: Term, lowered: Term) -> Term:
    """c log x as xlogy(c, x) where x may be zero, since 0 log 0 is 0 in a density."""
    for k, factor in enumerate(written.above):
        if isinstance(factor, n.Call) and factor.function == "log":
            others = lowered.above[:k] + lowered.above[k + 1 :]
            if not all(map(is_positive, others)) and not is_positive(_exposed(factor.arguments[0])):
                return replace(lowered, above=(_times_log(multiply_all(others), lowered.above[k]),))
    return lowered


def _times_log(coefficient: Expr, logarithm: Expr) -> Expr:
    match logarithm:
        case Routine("np.log", (argument,)):
            return Routine("special.xlogy", (coefficient, argument))
        case Routine("np.log1p", (argument,)):
            return Routine("special.xlog1py", (coefficient, argument))
        case n.Add(terms):
            return add_all(_times_log(coefficient, term) for term in terms)
        case n.Where(_, _, n.Neg(n.Constant())):
            return n.Where(coefficient, logarithm, ZERO)
    return n.Mul((coefficient, logarithm))
