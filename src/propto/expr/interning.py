"""Equal nodes are one object, so that comparing and hashing them costs nothing."""

from threading import RLock
from typing import Any
from weakref import ref

_FEWEST_TO_SWEEP = 20_000


class Interned(type):
    """A class whose instances keep their constructor's arguments in `fields`.

    The table is swept now and then. A `WeakValueDictionary` runs Python code whenever an entry is
    made and whenever it dies, which costs as much as building the node.
    """

    def __call__(cls, *fields: Any, **named: Any) -> Any:
        call = (cls, fields, *named.items()) if named else (cls, fields)
        known = _TABLE.get(call)
        if known is not None and (node := known()) is not None:
            return node
        node = type.__call__(cls, *fields, **named)
        with _LOCK:
            if named or len(fields) < len(node.fields):
                node = _entered((cls, node.fields), node)
            return _entered(call, node)


_TABLE: dict[tuple[Any, ...], ref[Any]] = {}
_LOCK = RLock()
_sweep_at = _FEWEST_TO_SWEEP


def _entered(call: tuple[Any, ...], node: Any) -> Any:
    """The node, or the equal one that is there already."""
    if (first := _TABLE.setdefault(call, ref(node))()) is not None:
        if len(_TABLE) > _sweep_at:
            _sweep()
        return first
    del _TABLE[call]  # so that it stands after its children
    return _entered(call, node)


def _sweep() -> None:
    """From the newest back, since an entry keeps its node's children alive."""
    global _sweep_at
    calls = list(_TABLE)
    while calls:
        if _TABLE[calls[-1]]() is None:
            del _TABLE[calls[-1]]
        calls.pop()
    _sweep_at = max(2 * len(_TABLE), _FEWEST_TO_SWEEP)
