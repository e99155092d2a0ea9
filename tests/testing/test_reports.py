import os
import subprocess
import sys

import pytest
from scipy import stats

from propto.testing import assert_conditional, assert_invariant, assert_posterior
from tests.testing.models import COUNTS, counts_sweep, failure, model

UNRELATED = """
import sys

def test_nothing_heavy_was_loaded(pytestconfig):
    assert pytestconfig.pluginmanager.has_plugin("propto.pytest_plugin")
    assert not {"numpy", "scipy", "sympy", "propto.testing"} & set(sys.modules)
"""
CLAIMS = """
from propto.testing import assert_equal

def square(u):
    return u * u

def test_right():
    assert_equal("u^2", square)

def test_wrong():
    assert_equal("2u", square)
"""


def run_pytest(folder, source):
    (folder / "test_it.py").write_text(source)
    command = [sys.executable, "-m", "pytest", "-p", "propto.pytest_plugin"]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_the_plugin_costs_unrelated_runs_nothing(tmp_path):
    run = run_pytest(tmp_path, UNRELATED)
    assert run.returncode == 0, run.stdout
    assert "propto: claims" not in run.stdout


def test_the_plugin_prints_the_table_of_claims(tmp_path):
    table = run_pytest(tmp_path, CLAIMS).stdout.split("propto: claims")[1].splitlines()
    assert table[1].split() == ["Claim", "Method", "Verdict", "Evidence"]
    assert table[3].split()[:5] == ["u^2", "=", "square", "exact", "holds"]
    assert table[4].split()[:5] == ["2u", "=", "square", "exact", "wrong"]


def prior(a, b):
    return stats.gamma(a, scale=1 / b)


@pytest.mark.parametrize(
    "result",
    [
        lambda: assert_invariant(COUNTS, counts_sweep, vectorized=True, draws=2000),
        lambda: failure(assert_posterior, COUNTS, "lambda_", prior, vectorized=True),
        lambda: failure(assert_conditional, model("counts"), "lambda_", prior),
    ],
)
def test_a_result_draws_its_calibration(result):
    pytest.importorskip("matplotlib")
    found = result()
    figure = found.plot()
    assert found.claim in figure.get_suptitle()
    assert all(len(axes.lines[-1].get_xdata()) > 10 for axes in figure.axes)
