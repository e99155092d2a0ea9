"""Source that draws from a standard law."""

from __future__ import annotations

from collections.abc import Callable

from propto.emit.python.arrays import Axes, Binding, Code
from propto.emit.python.lowering import Lowering
from propto.emit.python.module import listed
from propto.emit.python.plates import integer, length
from propto.emit.python.scope import Scope
from propto.emit.python.terms import Local
from propto.expr import nodes as n
from propto.expr.build import sqrt
from propto.expr.nodes import ONE, Expr, Symbol
from propto.families import table as f
from propto.families.family import Family, Law

NOISE = "#noise"

_CALLS = {
    f.TRUNCATED_NORMAL: "draw_truncated_normal(rng, each({0}, {size}, 0), {1}, {2}, {3})",
    f.CAUCHY: "{0} + {1} * rng.standard_cauchy({size})",
    f.LAPLACE: "rng.laplace({0}, {1}, {size})",
    f.LOGISTIC: "rng.logistic({0}, {1}, {size})",
    f.UNIFORM: "rng.uniform({0}, {1}, {size})",
    f.CHI_SQUARED: "rng.chisquare({0}, {size})",
    f.SCALED_INVERSE_CHI_SQUARED: "{0} * {1} / rng.chisquare({0}, {size})",
    f.EXPONENTIAL: "rng.standard_exponential({size}) / {0}",
    f.LOG_NORMAL: "rng.lognormal({0}, np.sqrt({1}), {size})",
    f.WEIBULL: "{1} * rng.weibull({0}, {size})",
    f.INVERSE_GAUSSIAN: "walds(rng, {0}, {1}, {size})",
    f.RECIPROCAL_INVERSE_GAUSSIAN: "1 / walds(rng, {0}, {1}, {size})",
    f.PARETO: "{1} * (1 + rng.pareto({0}, {size}))",
    f.HALF_NORMAL: "np.abs(rng.normal(0, np.sqrt({0}), {size}))",
    f.HALF_CAUCHY: "{0} * np.abs(rng.standard_cauchy({size}))",
    f.F: "rng.f({0}, {1}, {size})",
    f.BETA: "betas(rng, {0}, {1}, {size})",
    f.BERNOULLI: "1.0 * (rng.random({size}) < {0})",
    f.BINOMIAL: "1.0 * rng.binomial(np.int64({0}), {1}, {size})",
    f.BETA_BINOMIAL: "1.0 * rng.binomial(np.int64({0}), rng.beta({1}, {2}, {size}))",
    f.POISSON: "1.0 * rng.poisson({0}, {size})",
    f.GEOMETRIC: "1.0 * rng.geometric({0}, {size})",
    f.GEOMETRIC_FAILURES: "rng.geometric({0}, {size}) - 1.0",
    f.NEGATIVE_BINOMIAL: "1.0 * rng.negative_binomial({0}, {1}, {size})",
    f.DISCRETE_UNIFORM: "1.0 * rng.integers({0}, {1}, {size}, endpoint=True)",
    f.CATEGORICAL: "1 + draw_position(rng, each({0}, {size}))",
    f.MULTINOMIAL: "1.0 * rng.multinomial(np.int64({0}), {1}, {size})",
    f.DIRICHLET: "draw_dirichlet(rng, each({0}, {size}))",
    f.WISHART: "draw_wishart(rng, {0}, each({1}, {size}, 2))",
    f.INVERSE_WISHART: "draw_inverse_wishart(rng, {0}, each({1}, {size}, 2))",
}


_AS_GAMMA: dict[Family, Callable[..., Law]] = {
    f.WISHART: lambda df, scale: f.GAMMA(df / 2, 1 / (2 * scale)),
    f.INVERSE_WISHART: lambda df, scale: f.INVERSE_GAMMA(df / 2, scale / 2),
}


def shape_text(scope: Scope, axes: Axes, event: tuple[Expr, ...] = ()) -> str:
    lengths = [*(length(x, scope) for x in axes), *(integer(x, scope) for x in event if x != ONE)]
    return listed(lengths)


class Drawing:
    """Draws with the given axes. Noise that depends on no unknown is made ahead, in batches."""

    def __init__(
        self, root: Scope, scope: Scope, varying: frozenset[Symbol], axes: Axes, name: str
    ) -> None:
        self.root, self.scope, self.axes, self.name = root, scope, axes, name
        self.lowering = Lowering(varying)

    def draw(self, law: Law) -> Code:
        if law.family in _AS_GAMMA and law.parameters[1].is_scalar:
            law = _AS_GAMMA[law.family](*law.parameters)
        parameters = [self.lowering.contract(x) for x in law.parameters]
        if law.family in _FORMULAS:
            node = _FORMULAS[law.family](self, *parameters)
            return self.scope.value(node).aligned(self.axes)
        named = zip(law.family.parameters, map(self.lowering.lower, parameters), strict=True)
        nodes = [
            x if isinstance(x, Local) or not x.children else Local(word.replace(" ", "_"), x)
            for word, x in named
        ]
        self.scope.expect(*nodes)
        texts = [self.scope.code(x).aligned(self.axes).within(Binding.ATOM) for x in nodes]
        text = _CALLS[law.family].format(*texts, size=shape_text(self.scope, self.axes))
        return Code(text, self.axes, binding=Binding.SUM)

    def _noise(self, text: str, shape: n.Shape = n.SCALAR) -> Expr:
        symbol = Symbol(f"{NOISE}{len(self.scope.symbols)}", event=shape)
        code = Code(text, self.axes, sum(x != ONE for x in shape))
        self.scope.symbols[symbol] = self.scope.assign("noise", code)
        self.scope.varying |= {symbol}
        self.lowering.varying |= {symbol}
        return symbol

    def _stream(self, word: str, *arguments: str) -> str:
        call = Code(f"Noise(rng, {', '.join((word, *arguments))})")
        return f"{self.root.assign(f'{self.name}_{word}', call).text}.next()"

    def normals(self, shape: n.Shape) -> Expr:
        size = shape_text(self.root, self.axes, shape)
        return self._noise(self._stream("normals", size), shape)

    def gammas(self, shape: Expr) -> Expr:
        lowered, size = self.lowering.lower(shape), shape_text(self.root, self.axes)
        code = self.scope.value(lowered).aligned(self.axes)
        if self.lowering.varies(lowered):
            return self._noise(f"gammas(rng, {code.text}, {size})")
        return self._noise(self._stream("gammas", size, code.text))

    def normal(self, mean: Expr, variance: Expr) -> Expr:
        noise = self.normals(mean.shape)
        if mean.is_scalar:
            return self.lowering.lower(mean + sqrt(variance) * noise)
        return self.lowering.systems.normal_draw(mean, variance, noise)

    def student(self, df: Expr, location: Expr, scale: Expr) -> Expr:
        mixing = self.gammas(df / 2)
        centred = self.normal(n.Filled(n.ZERO, *location.shape), scale)
        return self.lowering.lower(location + Local("deviation", centred) * sqrt(df / (2 * mixing)))

    def matrix_normal(self, mean: Expr, rows: Expr, columns: Expr) -> Expr:
        left, right = self.lowering.root(rows), self.lowering.root(columns)
        return self.lowering.lower(mean + left.T * self.normals(mean.shape) * right)


_FORMULAS: dict[Family, Callable[..., Expr]] = {
    f.NORMAL: Drawing.normal,
    f.STUDENT_T: Drawing.student,
    f.MATRIX_NORMAL: Drawing.matrix_normal,
    f.GAMMA: lambda self, shape, rate: self.lowering.lower(self.gammas(shape) / rate),
    f.INVERSE_GAMMA: lambda self, shape, scale: self.lowering.lower(scale / self.gammas(shape)),
}
