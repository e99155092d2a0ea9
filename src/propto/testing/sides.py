"""A formula given as LaTeX, as a SymPy expression or as a Python function."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from propto.expr.latex import latex
from propto.expr.nodes import Expr, Symbol
from propto.model.model import Bound, Model
from propto.montecarlo.betting import Array
from propto.testing.calling import Caller, hint, name_of, parameters_of, resolved, shown
from propto.testing.layout import flattened, names_of, point_for_user, with_sizes
from propto.testing.settings import constants_of, sizes_of
from propto.verify.evaluate import evaluate, signed_log
from propto.verify.sizes import order_sizes
from propto.verify.world import World
lazy from propto.expr.symbolic import Bridge
lazy from propto.reading.formulas import read_expression


def is_function(formula: Any) -> bool:
    return callable(formula) and not hasattr(formula, "free_symbols")


def expression_of(formula: Any, symbols: Iterable[Symbol] = ()) -> Expr:
    """LaTeX is read with the shapes and domains of the symbols that are known."""
    if isinstance(formula, Expr):
        return formula
    if isinstance(formula, str):
        return read_expression(formula, tuple(symbols))
    return Bridge().ours(formula)


def title_of(formula: Any) -> str:
    written = latex(formula) if isinstance(formula, Expr) else str(formula)
    text = name_of(formula) if is_function(formula) else " ".join(written.split())
    return text if len(text) <= 60 else text[:59] + "…"


@dataclass(frozen=True)
class Sides:
    """Some formulas over shared symbols."""

    formulas: tuple[Expr | Callable[..., Any], ...]
    symbols: dict[str, Symbol]
    """By Python name, sizes included."""
    bounds: tuple[Bound, ...]
    given: Mapping[str, Any]
    """Values that only functions use, which are passed on as they are."""

    @classmethod
    def of(
        cls,
        formulas: Sequence[Any],
        declared: Model | Iterable[Any],
        at: Mapping[str, Any] | None = None,
    ) -> Sides:
        """A name that a function asks for, and that is not declared or given, is a real number."""
        bounds: tuple[Bound, ...] = ()
        if isinstance(declared, Model):
            bounds, variables = declared.bounds, (x.symbol for x in declared.variables)
            declared = [*sizes_of(declared, 0), *constants_of(declared), *variables]
        known = dict.fromkeys(x for one in declared for x in _symbols_in(expression_of(one)))
        read = list(formulas)
        for k in sorted(range(len(read)), key=lambda k: isinstance(read[k], str)):
            if not is_function(read[k]):
                read[k] = expression_of(read[k], known)
                known |= dict.fromkeys(_symbols_in(read[k]))
        symbols = names_of(known)
        declared_names = set(symbols)
        given = {name: x for name, x in (at or {}).items() if name not in symbols}
        for function in filter(is_function, read):
            for name in _required(function):
                if name not in given and _root(name) not in declared_names:
                    symbols.setdefault(name, Symbol(name))
        return cls(tuple(read), symbols, bounds, given)

    def symbol(self, variable: Any) -> Symbol:
        return self.symbols[resolved(variable, self.symbols, "symbols")]

    def _names_in(self, formula: Expr | Callable[..., Any]) -> list[str]:
        if isinstance(formula, Expr):
            return list(names_of(_symbols_in(formula)))
        wanted = Caller(formula, self._offered).wanted
        return [
            name if name in self.symbols or name in self.given else _root(name) for name in wanted
        ]

    @property
    def _offered(self) -> list[str]:
        return [*self.symbols, *self.given, *self._squares]

    @cached_property
    def _squares(self) -> list[str]:
        """Such as `sigma2` for a function, where the formula beside it has σ² and so σ."""
        asked = (name for x in self.formulas if not isinstance(x, Expr) for name in _required(x))
        return [name for name in asked if name not in self.symbols and name not in self.given]

    def strays(self) -> list[str]:
        """Notes on names that one side alone uses, and that look like one on the other side."""
        left, right = (set(self._names_in(x)) for x in self.formulas)
        hints = {name: hint(name, sorted(left - right)) for name in sorted(right - left)}
        return [f"only the right side has {name}.{text}" for name, text in hints.items() if text]

    def world(self, ladder: int, **options: Any) -> World:
        nodes = [x for x in self.formulas if isinstance(x, Expr)]
        sizes = order_sizes([*nodes, *self.symbols.values()]).on(ladder)
        world = World(sizes=sizes, bounds=self.bounds, **options)
        for symbol in self.symbols.values():
            world.frame.lookup(symbol)
        return world

    def world_at(self, values: dict[str, Any]) -> World:
        """One point, by Python name. Sizes are read from the arrays."""
        arrays = with_sizes(self.symbols, values)
        if missing := [name for name, symbol in self.symbols.items() if symbol not in arrays]:
            raise ValueError(f"at= lacks {', '.join(missing)}")
        return World.given(arrays)

    def _point(self, world: World, position: int) -> dict[str, Any]:
        values = point_for_user({x: world.drawn[x] for x in self.symbols.values()}, position)
        return {**self.given, **values, **{x: values[_root(x)] ** 2 for x in self._squares}}

    def shown(self, world: World, position: int, without: Symbol | None = None) -> str:
        """The values at one point of the symbols that the formulas use."""
        used = {name for formula in self.formulas for name in self._names_in(formula)}
        values = self._point(world, position).items()
        return shown(
            {x: a for x, a in values if x in used and self.symbols.get(x, a) is not without}
        )

    def values(self, formula: Expr | Callable[..., Any], world: World) -> Array:
        """At each point, as users see arrays."""
        if isinstance(formula, Expr):
            return flattened(formula, evaluate(formula, world))
        caller = Caller(formula, self._offered)
        with np.errstate(all="ignore"):
            found = np.array([caller(self._point(world, k)) for k in range(world.points)])
        if found.dtype.kind not in "biufc":
            raise TypeError(f"{caller.name} must return a number or an array")
        return np.where(found.imag == 0, found.real, np.nan).astype(float)

    def logs(
        self, formula: Expr | Callable[..., Any], world: World, log: bool
    ) -> tuple[Array, Array]:
        """A scalar's sign and log. If `log`, a Python function returns the log itself."""
        with np.errstate(all="ignore"):
            if isinstance(formula, Expr) and formula.is_scalar:
                sign, size = signed_log(formula, world.frame)
                return np.broadcast_to(sign, world.points), np.broadcast_to(size, world.points)
            values = self.values(formula, world)
            if values.size != world.points:
                raise ValueError(f"{title_of(formula)} is not a scalar")
            values = values.ravel()
            return (np.ones_like(values), values) if log else (np.sign(values), np.log(abs(values)))


def _required(function: Callable[..., Any]) -> list[str]:
    named = (x for x in parameters_of(function) if x.kind not in (x.VAR_KEYWORD, x.VAR_POSITIONAL))
    return [x.name for x in named if x.default is x.empty]


def _root(name: str) -> str:
    """`sigma_0` for `sigma2_0`; a name that is no square stays as it is."""
    return re.sub(r"^([A-Za-z]+)2(?=_|$)", r"\1", name)


def _symbols_in(node: Expr) -> list[Symbol]:
    return [*order_sizes([node]).symbols, *sorted(node.free_symbols, key=repr)]
