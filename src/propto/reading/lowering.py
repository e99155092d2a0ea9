"""From a tree that has been read to a shaped expression, with definitions filled in."""

from collections.abc import Callable, Container, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from fractions import Fraction

from propto.expr import nodes as e
from propto.expr.build import absolute, exp, multiply_all, sqrt
from propto.expr.nodes import Domain, Expr, Shape, ShapeError, Symbol
from propto.model.model import Bound
from propto.notes.syntax import NONE, Node, NotationError
from propto.reading import binders, matrices, probability
from propto.reading.assumptions import assumed, look_alike
from propto.reading.chains import Side
from propto.reading.context import Env, Misshapen, Mode, Origin
from propto.reading.declarations import placed
from propto.reading.definitions import Definition
from propto.reading.likelihoods import bare_likelihood
from propto.reading.matrices import Unsized
from propto.reading.moments import is_random
from propto.reading.scopes import Scope
from propto.reading.terms import MINUS_ONE, Key, is_density, key_of, names_in, subject_of

MOST_EXPANSION = 25
"""How deep definitions may be nested."""
MOST_NODES = 5000
"""In a definition with all others filled in; a larger one is left as a symbol."""
_OPPOSITES = ({"<", "\\geq"}, {">", "\\leq"}, {"=", "\\neq"})
_COMPARISONS = {"=": "=", "\\neq": "!=", "<": "<", "\\leq": "<=", ">": "<", "\\geq": "<="}


@dataclass(eq=False)
class Lowering:
    scope: Scope
    position: int
    mode: Mode = field(default_factory=Mode)
    free: frozenset[Key] = frozenset()
    """Symbols that are variables here, whatever definitions they have."""
    held: frozenset[str] = frozenset()
    """Random symbols on which every expectation conditions."""
    discredited: Container[Side] = ()
    """The sides that have been found wrong, which stand in for no term."""
    overrides: Mapping[Definition, Node] = field(default_factory=dict)
    bounds: dict[Bound, None] = field(default_factory=dict)
    sources: set[Side] = field(default_factory=set)
    """The formulas of other chains that have stood in for a term."""
    unsized: bool = False
    _done: dict[tuple[str, Env, Shape | None], Expr | ValueError] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.symbols = self.scope.symbols
        self.origins: dict[Expr, Origin] = self.scope.origins

    def varied(self, **changes: object) -> Lowering:
        return replace(self, bounds=dict(self.bounds), _done={}, **changes)  # type: ignore[arg-type]

    def lower(self, node: Node, env: Env = Env(), want: Shape | None = None) -> Expr:  # noqa: B008
        """`want` is the shape that a bare identity or zero is to take."""
        key = node.content, env, want
        found = self._done.get(key)
        if found is None:
            try:
                found = _HANDLERS.get(node.kind, _unread)(self, node, env, want)
            except (NotationError, Misshapen) as error:
                found = copy(error)  # without its traceback, which would keep all else alive
            except ShapeError as error:
                found = Misshapen(str(error), node)
            self._done[key] = found
        if isinstance(found, ValueError):
            raise copy(found)
        return found

    def sized(self, node: Node, env: Env = Env(), want: Shape | None = None) -> Expr:  # noqa: B008
        """As `lower`, but an identity that nothing sizes takes one of the scope's sizes."""
        try:
            return self.lower(node, env)
        except Unsized:
            if want is None or want == e.SCALAR:
                self.unsized = True
                size = matrices.default_size(self)
                want = Shape(size, size)
            return self.lower(node, env, want)

    def named(
        self, name: str, body: Expr, origin: Origin, subscripts: tuple[Expr, ...] = ()
    ) -> Expr:
        uncertain = origin.kind in ("guess", "stated", "loose")  # equal nodes share one origin
        found = e.Named(f"{name} ({origin.kind})" if uncertain else name, body, subscripts)
        self.origins[found] = origin
        return found

    def look_alike(self, node: Node) -> Node | None:
        return look_alike(self.scope, node)

    def restrict(
        self, symbol: Symbol, domain: Domain, lower: Expr | None, upper: Expr | None
    ) -> None:
        """Keep a value of a variable inside that variable's support."""
        lower = lower or (e.ZERO if domain in (Domain.POSITIVE, Domain.UNIT) else None)
        upper = upper or (e.ONE if domain in (Domain.UNIT, Domain.BINARY) else None)
        if lower or upper:
            self.bounds[Bound(symbol, lower, upper)] = None

    @staticmethod
    def with_variate(tree: Node, head: Node) -> Node:
        """A bare law after p(x | …) is a law of x."""
        if tree.kind != "law" or not is_density(head):
            return tree
        return placed(tree, head[0][0] if len(head[0].children) == 1 else head[0])

    def definition(self, key: Key, env: Env, head: Node = NONE) -> Definition | None:
        """If some have just this `head`, one of those: q(μ) and q(τ) are two densities."""
        if key in self.free or key in env.expanding or self.mode.terms == "opaque":
            return None
        known = self.scope.definitions.get(key)
        if not known or (key in self.symbols.size_keys):
            return None
        alike = [x for x in known if x.head == head] if head else None
        return self.scope.inherited.in_force(alike or known, self.position)

    def expand(self, definition: Definition, arguments: list[Expr], env: Env) -> Expr | None:
        """The definition's value at these indices or arguments; None if it has none."""
        if len(env.expanding) > MOST_EXPANSION:
            raise NotationError(f"its definitions are nested more than {MOST_EXPANSION} deep")
        head = definition.head
        parameters = head.children if head.kind == "symbol" else head[0].children + head[1].children
        inner = env._replace(expanding=(*env.expanding, definition.key))
        for parameter, argument in zip(parameters, arguments, strict=True):
            subject = subject_of(parameter)
            if subject and not subject.symbol.children:
                inner = inner.bind(subject.key, argument, subject.squared)
        want = self.symbols.shape(definition.key)
        for body in (
            [self.overrides[definition]] if definition in self.overrides else definition.bodies
        ):
            try:
                value = self.sized(self.with_variate(body, head), inner, want)
            except NotationError, ShapeError:
                continue
            if value.node_count > MOST_NODES:
                return None
            if value.shape.matches(want) or definition.key not in self.symbols.keys:
                return value
        return None

    def symbol(self, node: Node, env: Env, square: bool = False) -> Expr:
        """The symbol's value or, if `square`, that of its square."""
        value, squared = self._symbol(node, env)
        if squared == square:
            return value
        return sqrt(value) if squared else value**2

    def _symbol(self, node: Node, env: Env) -> tuple[Expr, bool]:
        key, table = key_of(node), self.symbols
        if (bound := env.get(key)) is not None and not node.children:
            return bound, key in env.squares
        if constant := self._constant(key):
            return constant, False
        indices = tuple(self.lower(index, env) for index in node.children)
        if (definition := self.definition(key, env)) and (
            value := self.expand(definition, list(indices), env)
        ) is not None:
            name = node.value + "^2" * definition.squared
            origin = Origin("definition", name, definition)
            return self.named(name, value, origin, indices), definition.squared
        if function := self._function_named(node, env):
            return self.lower(function.head, env), False
        if self.mode.look_alikes and (meant := self.look_alike(node)):
            value, squared = self._symbol(meant, env)
            return self.named(
                node.value, value, Origin("misread", f"{_shown(node)} for {_shown(meant)}")
            ), squared
        if (
            self.mode.terms != "opaque"
            and key not in self.free
            and (found := assumed(self, node, env) or bare_likelihood(self, node, env))
        ):
            return found, False
        if env.outcome is not None and is_random(self, node):
            return e.Opaque(node.value, (*indices, env.outcome), *table.shape(key)), False
        if key in table.size_keys and indices:
            origin = Origin("assumption", f"all the {_shown(node)} are equal")
            return self.named(node.value, table.size(node), origin, indices), False
        return matrices.member(self, node, indices, env), key in table.squared

    def _function_named(self, node: Node, env: Env) -> Definition | None:
        """The definition of L(w), for the bare L of ∇L."""
        if node.children or node.value in self.scope.constants | self.symbols.random:
            return None
        keys = (key for key in self.scope.definitions if key[0] == node.value + "(")
        found = self.definition(next(keys, ("", 0)), env)
        return found if found and node.value not in names_in(*found.bodies) else None

    def _constant(self, key: Key) -> Expr | None:
        if key == ("\\infty", 0):
            return e.INFINITY
        if key not in (("\\pi", 0), ("e", 0)) or key[0] in self.symbols.random:
            return None
        if self.symbols.kinds.get(key, "S") != "S" or self.symbols.domains.get(key) is Domain.UNIT:
            return None
        if key[0] == "e" and "e" in self.scope.constants:
            return None
        return e.PI if key[0] == "\\pi" else exp(1)


def _shown(node: Node) -> str:
    indices = "".join(x.value for x in node.children)
    return node.value + (f"_{{{indices}}}" if len(indices) > 1 else f"_{indices}" * len(indices))


def _number(_: Lowering, node: Node, env: Env, want: Shape | None) -> Expr:
    number = e.as_expr(int(node.value) if node.value.isdigit() else Fraction(node.value))
    return e.Filled(number, *want) if want and want != e.SCALAR and number is e.ZERO else number


def _power(lowering: Lowering, node: Node, env: Env, want: Shape | None) -> Expr:
    base, power = node.children
    whole = power[0] if power.kind == "neg" else power
    if base.kind == "symbol" and whole.kind == "number" and whole.value in ("2", "4", "6"):
        square = lowering.symbol(base, env, square=True)
        if not isinstance(square, e.Pow):
            half = e.as_expr(int(whole.value) // 2 * (1 if whole is power else -1))
            return square if half == e.ONE else square**half
    value = lowering.lower(base, env, want)
    if power == MINUS_ONE and not value.is_scalar:
        return e.Inverse(value)
    return value ** lowering.lower(power, env)


def _root(lowering: Lowering, node: Node, env: Env, want: Shape | None) -> Expr:
    value = lowering.lower(node[0], env, want)
    if node[1] or not value.is_scalar:
        return value ** (1 / (lowering.lower(node[1], env) if node[1] else e.as_expr(2)))
    return sqrt(value)


def _call(lowering: Lowering, node: Node, env: Env, _: Shape | None) -> Expr:
    arguments = tuple(lowering.sized(x, env) for x in node.children)
    if node.value in matrices.FUNCTIONS:
        return matrices.FUNCTIONS[node.value](*arguments)
    first = arguments[0]
    if node.value == "binomial" and isinstance(arguments[1], Symbol | e.Indexed):
        lowering.bounds[Bound(arguments[1], upper=first)] = None
    if (
        node.value == "factorial"
        and isinstance(first, e.Add)
        and isinstance(taken := first.terms[1], e.Neg)
    ) and isinstance(taken.operand, Symbol | e.Indexed):
        lowering.bounds[Bound(taken.operand, upper=first.terms[0])] = None
    return e.Call(node.value, arguments)


def _bars(lowering: Lowering, node: Node, env: Env, _: Shape | None) -> Expr:
    value = lowering.sized(node[0], env)
    if value.is_scalar:
        return absolute(value)
    return sqrt(value.T * value) if value.shape.cols == e.ONE else e.Det(value)


def _condition(lowering: Lowering, node: Node, env: Env, _: Shape | None = None) -> Expr:
    if node.kind == "indicator":
        return _condition(lowering, node[0], env)
    if node.kind == "tuple":
        return multiply_all(_condition(lowering, x, env) for x in node.children)
    if node.kind != "relation" or node.value not in _COMPARISONS:
        raise NotationError("a condition is not understood")
    chained = node[0].kind == "relation"
    sides = [lowering.lower(x, env) for x in (node[0][1] if chained else node[0], node[1])]
    left, right = sides[::-1] if node.value in (">", "\\geq") else sides
    test = e.Indicator(left, _COMPARISONS[node.value], right)
    return _condition(lowering, node[0], env) * test if chained else test


def _cases(lowering: Lowering, node: Node, env: Env, want: Shape | None) -> Expr:
    result: Expr = e.ZERO / e.ZERO
    if (
        len(node.children) == 4
        and node[1].children == node[3].children
        and {node[1].value, node[3].value} in _OPPOSITES
    ):
        node = node.holding(*node.children[:3], Node("none"))
    for value, condition in reversed(
        list(zip(node.children[::2], node.children[1::2], strict=True))
    ):
        shaped = value.value == "0" and not condition and lowering.lower(node[0], env, want).shape
        then = lowering.lower(value, env, shaped or want)
        result = e.Where(_condition(lowering, condition, env), then, result) if condition else then
    return result


def _array(lowering: Lowering, node: Node, env: Env, want: Shape | None) -> Expr:
    index = lowering.symbols[node.value, 1].plates[0]
    counter = Symbol("i", Domain.INDEX, levels=index)
    entry = lowering.lower(
        node.become("symbol", node.value, Node("symbol", "i")), env.bind(("i", 0), counter)
    )
    return e.Stack(counter, entry, index)


def _tuple(lowering: Lowering, node: Node, env: Env, want: Shape | None) -> Expr:
    entries = tuple(lowering.lower(x, env) for x in node.children)
    return e.Blocks(entries, 1)


def _constant(lowering: Lowering, node: Node, env: Env, want: Shape | None) -> Expr:
    return lowering.named("\\text{const}", e.Opaque(f"constant {node.first}"), Origin("constant"))


def _transpose(lowering: Lowering, node: Node, env: Env, want: Shape | None) -> Expr:
    value = lowering.lower(node[0], env, want and want.transposed)
    listed = node[0].kind in (
        "tuple",
        "array",
    )  # (a, b)ᵀ is how a column is written in a line of text
    return value if listed else value.T


def _unread(lowering: Lowering, node: Node, env: Env, want: Shape | None) -> Expr:
    raise NotationError(_UNREAD.get(node.kind, f"a {node.kind} is not understood here"))


Handler = Callable[[Lowering, Node, Env, Shape | None], Expr]

_HANDLERS: dict[str, Handler] = {
    "number": _number,
    "pi": lambda *_: e.PI,
    "symbol": lambda lowering, node, env, _: lowering.symbol(node, env),
    "neg": lambda lowering, node, env, want: -lowering.lower(node[0], env, want),
    "div": lambda lowering, node, env, want: (
        lowering.lower(node[0], env, want) / lowering.lower(node[1], env)
    ),
    "transpose": _transpose,
    "pow": _power,
    "root": _root,
    "call": _call,
    "bars": _bars,
    "indicator": _condition,
    "cases": _cases,
    "array": _array,
    "tuple": _tuple,
    "constant": _constant,
    **matrices.HANDLERS,
    **binders.HANDLERS,
    **probability.HANDLERS,
}
_UNREAD = {
    "everything": "the dots are not understood",
    "relation": "a relation stands inside it",
    "given": "a bar stands outside a density",
    "none": "a part of it is missing",
}
