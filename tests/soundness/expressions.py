"""Random well-shaped expressions, and changes to them that do or do not keep their value."""

from fractions import Fraction

from propto.expr import nodes as e
from propto.expr.build import absolute, exp, gamma, index, log, matrix, size, sqrt, vector
from propto.expr.nodes import ONE, Domain, Symbol
from propto.expr.traverse import map_children, walk

n, p = size("n"), size("p")
a, b = (Symbol(name, Domain.POSITIVE) for name in ("a", r"\tau"))
c, t = Symbol("c"), Symbol(r"\mu")
x, beta, y = vector("x", p), vector(r"\beta", p), vector("y", n)
A, S = (matrix(name, p, p, Domain.POSITIVE_DEFINITE) for name in ("A", r"\Sigma"))
M, X = matrix("M", p, p), matrix("X", n, p)
w, i = Symbol("w", Domain.POSITIVE, plates=(n,)), index("i", n)
SYMBOLS = (n, p, a, b, c, t, x, beta, y, A, S, M, X, w)
DECLARATIONS = r"""
Let $a > 0$, $\tau > 0$ and $w_i > 0$ for $i = 1, \dots, n$, and let $c \in \mathbb{R}$ and
$\mu \in \mathbb{R}$. Let $x \in \mathbb{R}^p$, $\beta \in \mathbb{R}^p$, $y \in \mathbb{R}^n$,
$M \in \mathbb{R}^{p \times p}$ and $X \in \mathbb{R}^{n \times p}$. Let $A$ be a $p \times p$
positive definite matrix, and let $\Sigma$ be a $p \times p$ positive definite matrix.
"""
HALF = e.Div(ONE, e.as_expr(2))

# For each kind of value, its leaves and its ways to branch. `g` makes a part of a given kind.
GRAMMAR = {
    "positive": (
        (a, b, a, b, n, p, e.as_expr(2), e.as_expr(3), HALF),
        (
            lambda g: g("positive") + g("positive"),
            lambda g: g("positive") * g("positive"),
            lambda g: g("positive") / g("positive"),
            lambda g: g("positive") ** g("exponent"),
            lambda g: sqrt(g("positive")),
            lambda g: exp(g("exponent")),
            lambda g: gamma(g("positive", 1)),
            lambda g: absolute(g("real")) + 1,
            lambda g: e.Det(g("definite")),
            lambda g: e.Trace(g("definite")),
            lambda g: (v := g("vector")).T * g("definite") * v + 1,
            lambda g: e.Sum(i, w[i] * g("positive", 0), ONE, n),
            lambda g: e.Product(i, w[i] ** g("exponent", 0), ONE, n),
        ),
    ),
    "exponent": (
        (a, c, e.as_expr(2), e.as_expr(-1), HALF, -HALF),
        (lambda g: g("exponent", 0) / 2, lambda g: a - 1, lambda g: -(g("exponent", 0) * b)),
    ),
    "real": (
        (c, t, a),
        (
            lambda g: g("positive", -1),
            lambda g: g("real") + g("real"),
            lambda g: g("real") - g("positive"),
            lambda g: -g("real"),
            lambda g: g("real") * g("real"),
            lambda g: g("real") / g("positive"),
            lambda g: g("real") ** 2,
            lambda g: log(g("positive")),
            lambda g: g("vector").T * g("vector"),
            lambda g: g("vector").T * g("square") * g("vector"),
            lambda g: g("data").T * g("data"),
            lambda g: e.Trace(g("square")),
            lambda g: e.Sum(i, (w[i] - g("real", 0)) ** 2, ONE, n),
            lambda g: e.Sum(i, log(w[i]) * g("real"), ONE, n),
        ),
    ),
    "vector": (
        (x, beta),
        (
            lambda g: g("vector") + g("vector"),
            lambda g: g("vector") - g("vector"),
            lambda g: g("real") * g("vector"),
            lambda g: g("square") * g("vector"),
            lambda g: X.T * g("data"),
        ),
    ),
    "data": ((y,), (lambda g: X * g("vector"), lambda g: y - X * g("vector"))),
    "definite": (
        (A, S),
        (
            lambda g: g("definite") + g("definite"),
            lambda g: X.T * X + g("definite"),
            lambda g: g("definite") + g("positive") * e.Identity(p),
            lambda g: g("positive") * g("definite"),
            lambda g: g("definite") / g("positive"),
            lambda g: e.Inverse(g("definite")),
            lambda g: g("definite") + (v := g("vector")) * v.T,
        ),
    ),
    "square": (
        (M, A),
        (
            lambda g: g("definite", -1),
            lambda g: g("square") * g("square"),
            lambda g: g("square") - g("square"),
            lambda g: g("square").T,
            lambda g: g("vector") * g("vector").T,
        ),
    ),
}


def expression(rng, kind=None, depth=3):
    leaves, branches = GRAMMAR[kind or rng.choice(("real", "real", "positive", "vector", "square"))]
    if depth <= 0 or (kind and rng.random() < 0.3):
        return rng.choice(leaves)

    def part(kind, most=None):
        """`most` caps the depth; -1 keeps it, for a part that only changes the kind."""
        return expression(
            rng, kind, depth if most == -1 else min(depth - 1, 9 if most is None else most)
        )

    return rng.choice(branches)(part)


def identities(node):
    """Expressions with the same value, by rules of the textbook and not of the engine."""
    match node:
        case e.Add(terms):
            yield e.Add(terms[::-1])
        case e.Neg(e.Add(terms)):
            yield e.Add(tuple(-term for term in terms))
        case e.Mul((left, e.Add(terms))):
            yield e.Add(tuple(left * term for term in terms))
        case e.Mul(factors) if all(factor.is_scalar for factor in factors):
            yield e.Mul(factors[::-1])
        case e.Mul(factors) if node.is_scalar:
            yield e.Mul(tuple(z if z.is_scalar else z.T for z in factors[::-1]))
        case e.Div(above, below):
            yield below**-1 * above
        case e.Pow(base, e.Number(Fraction(numerator=2))):
            yield e.Mul((base, base))
        case e.Pow(base, exponent):
            yield exp(exponent * log(base))
        case e.Call("log", (e.Div(above, below),)):
            yield log(above) - log(below)
        case e.Call("sqrt", (inner,)):
            yield inner**HALF
        case e.Call("gamma", (inner,)):
            yield gamma(inner + 1) / inner
        case e.Det(operand):
            yield 1 / e.Det(e.Inverse(operand))
            yield e.Det(a * operand) / a**p
        case e.Trace(operand):
            yield e.Trace(e.Inverse(A) * operand * A)
        case e.Inverse(operand):
            yield node * operand * node
        case e.Transpose(e.Add(terms)):
            yield e.Add(tuple(term.T for term in terms))
        case e.Product(variable, body, lower, upper):
            yield exp(e.Sum(variable, log(body), lower, upper))
        case e.Sum(variable, body, lower, upper):
            yield e.Sum(variable, body + c, lower, upper) - n * c


def slips(node):
    """Expressions that very probably have another value."""
    match node:
        case e.Add(terms):
            yield e.Add((*terms[:-1], -terms[-1]))
            yield terms[0]
        case e.Neg(operand) | e.Inverse(operand) | e.Call(_, (operand,)):
            yield operand
        case e.Mul((left, right)) if left.shape == right.shape == M.shape:
            yield right * left
        case e.Mul():
            yield 2 * node
        case e.Div(above, below):
            yield below * above
        case e.Pow(base, exponent):
            yield base ** (exponent + 1)
        case e.Transpose(operand) if operand.shape == M.shape:
            yield operand
        case e.Number(value) if value != 1:
            yield e.Number(value + 1)
        case Symbol():
            twins = {a: b, b: a, c: t, t: c, x: beta, beta: x, A: S, S: A, M: M.T}
            yield from [twins[node]] if node in twins else []


def changed(rng, node, changes):
    """The expression with one part changed; None if no rule applies."""
    options = [(part, new) for part in walk(node) for new in changes(part)]
    if not options:
        return None
    old, new = rng.choice(options)

    def replace(part):
        return new if part == old else map_children(part, replace)

    return replace(node)
