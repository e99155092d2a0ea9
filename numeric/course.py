"""All the checks, and all the formulas that they have to cover."""

import importlib
import inspect
from pathlib import Path

from numeric import abundance, densities, information, regression

CHECKS = [*densities.CHECKS, *regression.CHECKS, *information.CHECKS, *abundance.CHECKS]
GENERATED = Path(__file__).parents[1] / "generated"


def checks_of(formula):
    return [check for check in CHECKS if check.formula is formula]


def formulas():
    """A generated formula takes keywords only, which tells it from its module's helpers."""
    for path in sorted(GENERATED.glob("*.py")):
        module = importlib.import_module(f"generated.{path.stem}")
        for _, function in inspect.getmembers(module, inspect.isfunction):
            parameters = inspect.signature(function).parameters.values()
            keywords = all(x.kind is x.KEYWORD_ONLY for x in parameters)
            if function.__module__ == module.__name__ and keywords:
                yield function
