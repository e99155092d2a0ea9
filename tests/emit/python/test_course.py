"""Every regression formula in generated/, where floats and memory are strained."""

import importlib
import inspect
import runpy
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from propto.expr.names import python_name
from propto.expr.nodes import Domain, Symbol
from propto.expr.traverse import walk
from propto.verify.arithmetic import precise
from propto.verify.evaluate import evaluate
from propto.verify.world import World

SCRIPTS = sorted((Path(__file__).parents[3] / "derivations").glob("[a-z]*.py"))


@pytest.fixture(scope="module")
def formulas():
    """Each generated function of a design X, with the expressions that it computes."""
    found = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(SCRIPTS[0].parent)
        for path in SCRIPTS:
            module = importlib.import_module(f"generated.{path.stem}")
            for function in runpy.run_path(str(path))["script"].functions:
                code = getattr(module, python_name(function.name))
                if "X" in inspect.signature(code).parameters:
                    found[code] = list(function.results.values())
    sys.modules.pop("_symbols")
    assert len(found) >= 20
    return found


def setting(code, results, X, Y):
    """A world with this design and response, and the function's arguments from it."""
    parts = {x for x in walk(*results) if isinstance(x, Symbol)}
    design = next(x for x in parts if x.name == "X")
    values = dict(zip(design.shape, X.shape, strict=True))
    arguments = dict(zip((x.name for x in design.shape), X.shape, strict=True)) | {"X": X, "Y": Y}
    for symbol in sorted(parts - set(values), key=repr):
        name = python_name(symbol.name)
        if symbol.plates or symbol.domain not in (Domain.SIZE, Domain.INDEX):
            plates = [values.setdefault(x, 2) for x in symbol.plates]
            event = [values.setdefault(x, 2) for x in symbol.shape if isinstance(x, Symbol)]
            square = symbol.domain is Domain.POSITIVE_DEFINITE
            member = 1e-10 * np.eye(*event) if square else np.full(event, 0.5)
            array = arguments.setdefault(name, np.tile(member, (*plates, *[1] * len(event))))
            values[symbol] = (array[..., None] if len(event) == 1 else array)[None]
    wanted = inspect.signature(code).parameters
    return values, {name: arguments.get(name, Y) for name in wanted}


def test_a_condition_number_of_1e7_and_a_mean_of_1e8_leave_six_digits(formulas):
    rng = np.random.default_rng(0)
    left = np.linalg.qr(np.column_stack([np.ones(8), rng.normal(size=(8, 2))])).Q
    X = left * [1e3, 1, 1e-4] @ np.linalg.qr(rng.normal(size=(3, 3))).Q
    errors = {}
    for code, results in formulas.items():
        values, arguments = setting(code, results, X, 1e8 + rng.normal(size=8))
        found, world = code(**arguments), World.given(values, arithmetic=precise())
        for k, result in enumerate(results):
            exact = np.squeeze(evaluate(result, world)).astype(float)
            gap = np.abs((found[k] if len(results) > 1 else found) - exact).max()
            errors[code.__name__, k] = gap / (np.abs(exact).max() or 1)
    assert {name: x for name, x in errors.items() if not x < 1e-6} == {}


def test_a_million_rows_need_memory_in_proportion(formulas):
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(10**6, 2)), rng.normal(size=10**6)
    for code, results in formulas.items():
        values, arguments = setting(code, results, X, Y)
        if any(values.get(x.shape.cols) == len(X) for x in results):
            continue  # the answer is itself n × n, as the prior predictive's scale is
        tracemalloc.start()
        found = code(**arguments)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 20 * X.nbytes, code.__name__
        assert all(np.isfinite(x).all() for x in (found if len(results) > 1 else [found]))
