"""Derivations written with SymPy: state a model and the moves, and the engine does the algebra.

Every family is here under its own name, as in `from propto.script import Gamma, Normal`.
"""

from collections.abc import Callable

from propto.script.derived import derive
from propto.script.laws import LAWS, Flat, Written
from propto.script.script import Script
from propto.script.symbols import definite, dot, index, matrix, members, positive, sizes, vector

__all__ = [
    "Flat",
    "Script",
    "definite",
    "derive",
    "dot",
    "index",
    "matrix",
    "members",
    "positive",
    "sizes",
    "vector",
]
__all__ += LAWS


def __getattr__(name: str) -> Callable[..., Written]:
    if name not in LAWS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return LAWS[name]
