"""Derive, check and test the algebra of Bayesian statistics."""

# Names load on first use, so that `propto --help` and the pytest plugin start at once.
lazy from propto.checking import Report, check_file, check_text
lazy from propto.model.model import Model, ModelError
lazy from propto.notes.document import UnreadableError
lazy from propto.reading.models import read_model

__version__ = "0.1.0"
__all__ = [
    "Model",
    "ModelError",
    "Report",
    "UnreadableError",
    "check_file",
    "check_text",
    "read_model",
]
