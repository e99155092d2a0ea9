import types
from functools import cache

import pytest

from propto.emit.python.gibbs import gibbs_module
from propto.reading.models import read_model
from tests.emit.python.models import EXAMPLES


@pytest.fixture(scope="session")
def load():
    """Import generated source."""

    def load(source):
        module = types.ModuleType("generated")
        exec(compile(source, "generated.py", "exec"), module.__dict__)
        return module

    return load


@pytest.fixture(scope="session")
def sampler(load):
    """The module for an example, or for statements in LaTeX."""

    @cache
    def sampler(source):
        text = (
            EXAMPLES[source].read_text(encoding="utf-8") if source in EXAMPLES else f"$${source}$$"
        )
        model = read_model(text, observed=["y"])
        module = load(code := gibbs_module(model))
        module.model, module.code = model, code
        return module

    return sampler
