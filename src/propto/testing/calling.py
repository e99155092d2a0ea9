"""Calls a user's function with the values that it asks for by name."""

import inspect
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from propto.expr.names import python_name
from propto.montecarlo.scales import State
from propto.testing.results import Finding, Verdict


def name_of(function: Callable[..., Any]) -> str:
    name = getattr(getattr(function, "func", function), "__name__", "<lambda>")
    return "the function" if name == "<lambda>" else name


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    if not callable(function):
        raise TypeError(f"expected a function, not {type(function).__name__}")
    return list(inspect.signature(function).parameters.values())


def resolved(variable: Any, names: Collection[str], kind: str) -> str:
    """The Python name of something that is given by that name, in LaTeX or as a symbol."""
    written = str(getattr(variable, "name", variable))
    for name in (written, python_name(written)):
        if name in names:
            return name
    raise ValueError(f"the {kind} are {', '.join(names)}, not {written}.{hint(written, names)}")


def hint(name: str, names: Collection[str]) -> str:
    close = get_close_matches(name, names, 1)
    return f" Did you mean {close[0]}?" if close else ""


class Caller:
    """A function and the names that it may ask for. It gets copies, which it is free to change."""

    def __init__(self, function: Callable[..., Any], offered: Collection[str]) -> None:
        self._function, self.name = function, name_of(function)
        parameters = parameters_of(function)
        named = [x for x in parameters if x.kind not in (x.VAR_KEYWORD, x.VAR_POSITIONAL)]
        for parameter in named:
            if parameter.name not in offered and parameter.default is parameter.empty:
                asked = f"{self.name} asks for {parameter.name}"
                listed = f"{', '.join(offered)}.{hint(parameter.name, offered)}"
                raise TypeError(f"{asked}, but it can have only {listed}")
        self.named = [x.name for x in named if x.name in offered]
        self._left_out = {x.name: x.default for x in named if x.name not in offered}
        self._positional = [x.name for x in named if x.kind is x.POSITIONAL_ONLY]
        takes_all = any(x.kind is x.VAR_KEYWORD for x in parameters)
        self.wanted = list(offered) if takes_all else self.named

    def __call__(self, values: Mapping[str, Any]) -> Any:
        arguments = {
            name: value.copy() if isinstance(value := values[name], np.ndarray) else value
            for name in self.wanted
            if name in values
        }
        leading = [arguments.pop(name) for name in self._positional if name in arguments]
        try:
            return self._function(*leading, **arguments)
        except Exception as error:
            summary = f"{self.name} raised {type(error).__name__}: {error}"
            raise Finding(Verdict.RAISED, summary, self.at(values)) from error

    def defaults(self) -> list[str]:
        """A note for a failure, since a constant under another name silently keeps its default."""
        numbers = {name: x for name, x in self._left_out.items() if type(x) in (int, float)}
        return [f"not in the model, so left at the default: {shown(numbers)}"] if numbers else []

    def at(self, values: Mapping[str, Any]) -> str:
        return "at " + shown({name: values[name] for name in self.wanted if name in values})

    def over(self, state: State, constants: Mapping[str, Any], vectorized: bool) -> Any:
        """One call with the whole batch, or a list of the results for each of its members."""
        if vectorized:
            return self({**constants, **state})
        return [self({**constants, **member}) for member in members(state)]

    def numbers(self, state: State, constants: Mapping[str, Any], vectorized: bool) -> Any:
        """The results as an array of floats with a leading batch axis."""
        found, size = self.over(state, constants, vectorized), length(state)
        try:
            array = np.asarray(found, dtype=float)
        except TypeError, ValueError:
            raise TypeError(f"{self.name} must return a number or an array") from None
        if vectorized and not any(name in state for name in self.wanted):
            return np.broadcast_to(array, (size, *array.shape))
        if array.shape[:1] != (size,):
            summary = f"{self.name} returned shape {array.shape} for a batch of {size}"
            raise Finding(Verdict.UNDEFINED, summary)
        return array


def length(state: State) -> int:
    return len(next(iter(state.values())))


def members(state: State) -> Iterator[dict[str, Any]]:
    return (dict(zip(state, row, strict=True)) for row in zip(*state.values(), strict=True))


def part(state: State, chosen: Any) -> dict[str, Any]:
    """The members of a batch at an index, slice or mask."""
    return {name: values[chosen] for name, values in state.items()}


def joined(states: Sequence[State]) -> dict[str, Any]:
    return {name: np.concatenate([state[name] for state in states]) for name in states[0]}


def shown(values: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name} = {number_text(value)}"
        for name, value in values.items()
        if not isinstance(value, np.random.Generator)
    )


def number_text(value: Any, digits: int = 4) -> str:
    array = np.asarray(value)
    if array.size > 30:
        return f"an array of shape {array.shape}"
    if array.ndim:
        return "[" + ", ".join(number_text(entry, digits) for entry in array) + "]"
    return f"{array + 0:.{digits}g}" if array.dtype.kind == "f" else str(value)
