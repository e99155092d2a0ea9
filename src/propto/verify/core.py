"""The core of the evaluator: it finds each node's handler, and keeps what that computes.

A node has a plain value and, if it is a scalar, a signed logarithm. Each comes from the other where
it has no handler of its own. An undefined value is NaN at that point only.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from propto.expr.nodes import Expr
from propto.verify import limits
from propto.verify.arithmetic import NOUGHT, PLUS, Array, everywhere
from propto.verify.frame import Frame, SignedLog
from propto.verify.limits import Undecided

type _OfValue = Callable[[Any, Frame], Array]
type _OfLog = Callable[[Any, Frame], SignedLog | None]

_VALUES: dict[type, _OfValue] = {}
_LOGS: dict[type, _OfLog] = {}


def value_of(kind: type[Expr]) -> Callable[[_OfValue], _OfValue]:
    """Registers the handler for the value of a kind of node."""

    def register(handler: _OfValue) -> _OfValue:
        _VALUES[kind] = handler
        return handler

    return register


def log_of(kind: type[Expr]) -> Callable[[_OfLog], _OfLog]:
    """The same for its signed logarithm. The handler returns None to leave it to the value."""

    def register(handler: _OfLog) -> _OfLog:
        _LOGS[kind] = handler
        return handler

    return register


def value(node: Expr, frame: Frame) -> Array:
    if frame.parent is not None:
        frame = frame.owner(node)
    found = frame.values.get(node)
    if found is None:
        found = frame.values[node] = np.asarray(_VALUES.get(type(node), from_log)(node, frame))
    return found


def signed_log(node: Expr, frame: Frame) -> SignedLog:
    if frame.parent is not None:
        frame = frame.owner(node)
    found = frame.logs.get(node)
    if found is None:
        handler = _LOGS.get(type(node))
        found = (handler and handler(node, frame)) or to_log(value(node, frame), frame)
        frame.logs[node] = found
    return found


def to_log(values: Array, frame: Frame) -> SignedLog:
    function = frame.arithmetic.function
    if everywhere(values > NOUGHT):
        return PLUS, function("log")(values)
    return function("sign")(values), function("log")(abs(values))


def from_log(node: Expr, frame: Frame) -> Array:
    sign, log = signed_log(node, frame)
    size = frame.arithmetic.function("exp")(log)
    return size if sign is PLUS else sign * size


def dimension(size: Expr, frame: Frame) -> int:
    values = value(size, frame)
    length = float(values.flat[0])
    if not (length.is_integer() and length >= 1 and (not values.ndim or (values == length).all())):
        raise Undecided("a size is not a positive integer")
    if length**2 > limits.MOST_ENTRIES and length * frame.entries > limits.MOST_TERMS:
        raise Undecided("a size is too large")
    return int(length)
