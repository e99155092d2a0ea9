"""The examples of docs/testing.md, and the slips that it tells the reader to make."""

import re
from pathlib import Path

import pytest

from tests.testing.models import failure

GUIDE = (Path(__file__).parents[2] / "docs" / "testing.md").read_text(encoding="utf-8")
CODE = "\n".join(re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL))


def example(name, code=CODE):
    namespace = {"__name__": "guide"}
    exec(code, namespace)
    return namespace[name]


@pytest.mark.parametrize("name", re.findall(r"def (test_\w+)", CODE))
def test_each_example_passes(name):
    assert example(name)() is None


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("test_variance", "scale=b + residual @ residual / 2", "scale=b + residual @ residual"),
        ("test_sweep", "cholesky(covariance)", "cholesky(covariance).T"),
    ],
)
def test_each_slip_fails_as_shown(name, right, wrong):
    """Up to the numbers, which may change with NumPy's generators."""
    result = failure(example(name, CODE.replace(right, wrong)))
    assert f"```text\n{result.verdict}: {result.claim}\n" in GUIDE
    assert all(line in GUIDE for line in result.details if line.startswith("derived:"))
