"""A formula given as LaTeX, as a SymPy expression or as a Python function."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from propto.expr.latex import latex
from propto.expr.names import python_name
from propto.expr.nodes import Expr, Symbol
from propto.model.model import Bound, Model
from propto.montecarlo.betting import Array
from propto.testing.calling import Caller, name_of, parameters_of
from propto.testing.layout import flattened, for_evaluator, names_of, point_for_user
from propto.testing.settings import constants_of, sizes_of
from propto.verify.evaluate import evaluate, signed_log
from propto.verify.world import World, choose_sizes


def is_function(formula: Any) -> bool:
    return callable(formula) and not hasattr(formula, "free_symbols")


def expression_of(formula: Any, symbols: Iterable[Symbol] = ()) -> Expr:
    """LaTeX is read with the shapes and domains of the symbols that are known."""
    if isinstance(formula, Expr):
        return formula
    if isinstance(formula, str):
        from propto.reading.formulas import read_expression

        return read_expression(formula, tuple(symbols))
    from propto.expr.symbolic import Bridge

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
        given = {name: x for name, x in (at or {}).items() if name not in symbols}
        for function in filter(is_function, read):
            for x in parameters_of(function):
                needed = x.default is x.empty and x.kind not in (x.VAR_KEYWORD, x.VAR_POSITIONAL)
                if needed and x.name not in given:
                    symbols.setdefault(x.name, Symbol(x.name))
        return cls(tuple(read), symbols, bounds, given)

    def symbol(self, variable: Any) -> Symbol:
        written = str(getattr(variable, "name", variable))
        if found := self.symbols.get(written) or self.symbols.get(python_name(written)):
            return found
        raise ValueError(f"the symbols are {', '.join(self.symbols)}, not {written}")

    def world(self, ladder: int, **options: Any) -> World:
        nodes = [x for x in self.formulas if isinstance(x, Expr)]
        sizes = choose_sizes([*nodes, *self.symbols.values()], ladder)
        world = World(sizes=sizes, bounds=self.bounds, **options)
        for symbol in self.symbols.values():
            world.frame.lookup(symbol)
        return world

    def world_at(self, values: dict[str, Any]) -> World:
        """One point, by Python name. Sizes are read from the arrays."""
        arrays: dict[Symbol, Array] = {}
        for name, symbol in self.symbols.items():
            if name in values:
                array = for_evaluator(symbol, values[name])
                sizes = (*symbol.plates, *(() if symbol.is_scalar else symbol.shape))
                if array.ndim != len(sizes):
                    raise ValueError(f"{name} is {symbol.shape}, but at= gives shape {array.shape}")
                lengths = zip(sizes, array.shape, strict=True)
                arrays |= {x: np.asarray(k) for x, k in lengths if isinstance(x, Symbol)}
                arrays.setdefault(symbol, array[None] if sizes else array)
        if missing := [name for name, symbol in self.symbols.items() if symbol not in arrays]:
            raise ValueError(f"at= lacks {', '.join(missing)}")
        return World.given(arrays)

    def point(self, world: World, position: int) -> dict[str, Any]:
        return dict(self.given) | {
            name: point_for_user({symbol: world.drawn[symbol]}, position).popitem()[1]
            for name, symbol in self.symbols.items()
        }

    def values(self, formula: Expr | Callable[..., Any], world: World) -> Array:
        """At each point, as users see arrays."""
        if isinstance(formula, Expr):
            return flattened(formula, evaluate(formula, world))
        caller = Caller(formula, [*self.symbols, *self.given])
        with np.errstate(all="ignore"):
            found = np.array([caller(self.point(world, k)) for k in range(world.points)])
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
            return (
                (np.sign(np.exp(values) + 1), values)
                if log
                else (np.sign(values), np.log(abs(values)))
            )


def _symbols_in(node: Expr) -> list[Symbol]:
    return [*choose_sizes([node], 0), *sorted(node.free_symbols, key=repr)]
