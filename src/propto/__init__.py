"""Derive, check and test the algebra of Bayesian statistics."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from propto.checking import Report as Report
    from propto.checking import check_file as check_file
    from propto.checking import check_text as check_text
    from propto.model.model import Model as Model
    from propto.model.model import ModelError as ModelError
    from propto.notes.document import UnreadableError as UnreadableError
    from propto.reading.models import read_model as read_model

__version__ = "0.1.0"

# Names load on first use, so that `propto --help` and the pytest plugin start at once.
_HOMES = {
    "Report": "propto.checking",
    "check_file": "propto.checking",
    "check_text": "propto.checking",
    "Model": "propto.model.model",
    "ModelError": "propto.model.model",
    "UnreadableError": "propto.notes.document",
    "read_model": "propto.reading.models",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'propto' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
