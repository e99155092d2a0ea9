import types

import pytest


@pytest.fixture(scope="session")
def load():
    """Import generated source."""

    def load(source):
        module = types.ModuleType("generated")
        exec(compile(source, "generated.py", "exec"), module.__dict__)
        return module

    return load
