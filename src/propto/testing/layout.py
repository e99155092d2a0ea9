"""Between the evaluator's arrays and those that users see."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from propto.expr.latex import latex
from propto.expr.names import python_name
from propto.expr.nodes import ONE, Domain, Expr, Symbol
from propto.montecarlo.betting import Array
from propto.verify.evaluate import dimension, value
from propto.verify.frame import Frame


def names_of(symbols: Iterable[Symbol]) -> dict[str, Symbol]:
    named: dict[str, Symbol] = {}
    for symbol in symbols:
        name = python_name(symbol.name)
        if named.setdefault(name, symbol) != symbol:
            raise ValueError(f"{symbol.name} and {named[name].name} are both {name} in Python")
    return named


def flattened(node: Expr, array: Array) -> Array:
    """Without the axis of length one that a vector has."""
    if node.is_scalar or ONE not in node.shape:
        return array
    return array[..., 0] if node.shape.cols == ONE else array[..., 0, :]


def for_user(symbol: Symbol, array: Array) -> Any:
    """Vectors are 1-D, whole numbers are ints, and labels count from 0 so that `mu[z]` works."""
    array = flattened(symbol, np.asarray(array))
    if symbol.domain.discrete:
        array = array.astype(np.int64) - (symbol.domain is Domain.INDEX)
    return array if array.ndim else array.item()


def for_evaluator(symbol: Symbol, values: Any) -> Array:
    array = np.asarray(values, dtype=float)
    array = array + 1 if symbol.domain is Domain.INDEX else array
    if symbol.is_scalar or ONE not in symbol.shape:
        return array
    return array[..., None] if symbol.shape.cols == ONE else array[..., None, :]


def with_sizes(symbols: Mapping[str, Symbol], values: Mapping[str, Any]) -> dict[Symbol, Array]:
    """One point of a user's values, with no batch axis, and the sizes that their shapes imply."""
    arrays: dict[Symbol, Array] = {}
    for name in filter(values.__contains__, symbols):
        symbol, shape = symbols[name], np.shape(values[name])
        axes = [*symbol.plates, *(size for size in symbol.shape if size != ONE)]
        if len(shape) != len(axes):
            wanted = " × ".join(map(latex, axes)) or "a number"
            raise ValueError(f"{name} is {wanted}, but its value has shape {shape}")
        lengths = zip(axes, np.array(shape, float), strict=True)
        found = [(x, np.asarray(k)) for x, k in lengths if isinstance(x, Symbol)]
        for key, array in (*found, (symbol, for_evaluator(symbol, values[name]))):
            if arrays.setdefault(key, array) is not array and arrays[key] != array:
                raise ValueError(f"the values make {key.name} both {arrays[key]:g} and {array:g}")
    return arrays


def point_for_user(values: Mapping[Symbol, Array], position: int = 0) -> dict[str, Any]:
    """One point of a world's values, in which sizes have no batch axis."""
    return {
        name: for_user(symbol, values[symbol][position] if values[symbol].ndim else values[symbol])
        for name, symbol in names_of(values).items()
    }


def over_plates(node: Expr, indices: tuple[Symbol, ...], frame: Frame) -> Array:
    """The value for each member of some plates: axes that broadcast to (points, *plates)."""
    for index in indices:
        assert index.levels is not None
        count = dimension(index.levels, frame)
        frame = frame.bind(index, frame.along_new_axis(np.arange(1.0, count + 1)), count)
    values = value(node, frame)
    axes = 1 + len(indices)
    values = values.reshape((1,) * (axes + 2 * (not node.is_scalar) - values.ndim) + values.shape)
    return values.transpose(*reversed(range(axes)), *range(axes, values.ndim))
