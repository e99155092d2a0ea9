"""Random well-shaped expressions over a fixed cast of symbols."""

import random

from propto.expr import nodes as n
from propto.expr.build import exp, gamma, index, log, matrix, size, sqrt, vector
from propto.expr.nodes import ONE, Domain, Shape, Symbol

N, P, K = size("n"), size("p"), size("K")
i, j, k = index("i", N), index("j", P), index("k", K)
a, b = Symbol("a", Domain.POSITIVE), Symbol("b", Domain.POSITIVE)
c, d = Symbol("c"), Symbol("d")
u, v, Y = vector("u", P), vector("v", P), vector("Y", N)
A, S = (matrix(name, P, P, Domain.POSITIVE_DEFINITE) for name in "AS")
M, X = matrix("M", P, P), matrix("X", N, P)
y, w = Symbol("y", plates=(N,)), Symbol("w", Domain.POSITIVE, plates=(N,))
t = Symbol("t", Domain.POSITIVE, plates=(P,))
x = Symbol("x", event=Shape(P, ONE), plates=(N,))
mu = Symbol(r"\mu", plates=(K,))
z = Symbol("z", Domain.INDEX, plates=(N,), levels=K)
TARGETS = (a, c, u, A, y, t, mu, z)


class Maker:
    def __init__(self, seed):
        self.rng = random.Random(seed)

    def pick(self, depth, leaves, *makers):
        if depth <= 0 or self.rng.random() < 0.15:
            return n.as_expr(self.rng.choice(leaves))
        return self.rng.choice(makers)(depth - 1)

    def positive(self, depth):
        pos, real, vec, pd = self.positive, self.scalar, self.vector, self.definite
        return self.pick(
            depth,
            (a, b, 2, N, w[i], t[j]),
            lambda h: pos(h) + pos(h),
            lambda h: pos(h) * pos(h),
            lambda h: pos(h) / pos(h),
            lambda h: pos(h) ** real(0),
            lambda h: sqrt(pos(h)),
            lambda h: exp(real(min(h, 1))),
            lambda h: gamma(pos(0)),
            lambda h: n.Det(pd(h)),
            lambda h: n.Product(i, pos(min(h, 1)), ONE, N),
            lambda h: (lambda q: q.T * pd(h) * q)(vec(0)),
        )

    def scalar(self, depth):
        pos, real, vec, square = self.positive, self.scalar, self.vector, self.square
        return self.pick(
            depth,
            (a, c, d, 1, 3, -2, y[i], mu[z[i]], mu[k], n.Indicator(z[i], "=", k)),
            pos,
            lambda h: real(h) + real(h),
            lambda h: real(h) - real(h),
            lambda h: real(h) * real(h),
            lambda h: real(h) / pos(h),
            lambda h: real(h) ** 2,
            lambda h: sqrt(real(h) ** 2),
            lambda h: log(pos(h)),
            lambda h: vec(h).T * vec(h),
            lambda h: n.Trace(square(h)),
            lambda h: n.Det(square(min(h, 1))),
            lambda h: n.Element(vec(h), j),
            lambda h: n.Element(square(h), j, ONE),
            lambda h: n.Sum(i, real(h), ONE, N),
            lambda h: n.Sum(j, real(h), ONE, P),
            lambda h: n.Sum(k, real(h), ONE, K),
        )

    def vector(self, depth):
        vec = self.vector
        return self.pick(
            depth,
            (u, v, x[i], X.T * Y, n.Filled(c, P)),
            lambda h: vec(h) - vec(h),
            lambda h: self.scalar(h) * vec(h),
            lambda h: self.square(h) * vec(h),
            lambda h: n.Sum(i, vec(h), ONE, N),
            lambda h: n.Stack(j, self.scalar(h), P),
        )

    def definite(self, depth):
        pd = self.definite
        return self.pick(
            depth,
            (A, S, n.Identity(P), X.T * X),
            lambda h: pd(h) + pd(h),
            lambda h: self.positive(h) * pd(h),
            lambda h: n.Inverse(pd(h)),
            lambda h: n.Named("D", pd(h)),
            lambda h: n.Diag(n.Stack(j, self.positive(h), P)),
        )

    def square(self, depth):
        square = self.square
        return self.pick(
            depth,
            (A, M),
            self.definite,
            lambda h: square(h) * square(h),
            lambda h: square(h) - square(h),
            lambda h: square(h).T,
            lambda h: n.Inverse(self.definite(h) * M),
            lambda h: n.Mul((self.vector(h), self.vector(h).T)),
            lambda h: n.Sum(i, square(h), ONE, N),
        )

    def anything(self, depth=4):
        return self.rng.choice((self.scalar, self.scalar, self.vector, self.square))(depth)
