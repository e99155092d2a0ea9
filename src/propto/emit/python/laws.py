"""Source that draws from a standard law."""

import ast
import inspect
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
    f.TRUNCATED_NORMAL: "draw_truncated_normal(rng, each({0}, {size}), {1}, {2}, {3})",
    f.INVERSE_GAUSSIAN: "walds(rng, {0}, {1}, {size})",
    f.RECIPROCAL_INVERSE_GAUSSIAN: "1 / walds(rng, {0}, {1}, {size})",
    f.BETA: "betas(rng, {0}, {1}, {size})",
    f.CATEGORICAL: "1 + draw_position(rng, each({0}, {size}, 1))",
    f.MULTINOMIAL: "1.0 * rng.multinomial(np.int64({0}), {1}, {size})",
    f.DIRICHLET: "draw_dirichlet(rng, each({0}, {size}, 1))",
    f.WISHART: "draw_wishart(rng, {0}, each({1}, {size}, 2))",
    f.INVERSE_WISHART: "draw_inverse_wishart(rng, {0}, each({1}, {size}, 2))",
}
"""For laws with vector parameters or extreme values. Others are drawn as their families declare."""

_AS_GAMMA: dict[Family, Callable[..., Law]] = {
    f.WISHART: lambda df, scale: f.GAMMA(df / 2, 1 / (2 * scale)),
    f.INVERSE_WISHART: lambda df, scale: f.INVERSE_GAMMA(df / 2, scale / 2),
}


def shape_text(scope: Scope, axes: Axes, event: tuple[Expr, ...] = ()) -> str:
    lengths = [*(length(x, scope) for x in axes), *(integer(x, scope) for x in event if x != ONE)]
    return listed(lengths)


def _declared_draw(family: Family) -> str:
    """The source of a scalar family's `draw`, as a template like those of `_CALLS`."""
    assert family.draw is not None
    tree = ast.parse("".join(inspect.findsource(family.draw)[0]))
    line = family.draw.__code__.co_firstlineno
    draw = next(x for x in ast.walk(tree) if isinstance(x, ast.Lambda) and x.lineno == line)
    places = {x.arg: f"each({{{k}}}, {{size}})" for k, x in enumerate(draw.args.args[1:])}
    for name in (x for x in ast.walk(draw.body) if isinstance(x, ast.Name)):
        name.id = places.get(name.id, name.id)
    return ("1.0 * ({})" if family.variate.domain.discrete else "{}").format(ast.unparse(draw.body))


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
        template = _CALLS.get(law.family) or _declared_draw(law.family)
        text = template.format(*texts, size=shape_text(self.scope, self.axes))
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
