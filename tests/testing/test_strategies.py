import numpy as np
import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st
from scipy import stats

from propto.testing import assert_conditional, strategies
from tests.testing.models import TEXTS, failure, model

QUICK = settings(max_examples=15, derandomize=True, database=None, deadline=None)
SEARCH = settings(QUICK, max_examples=200)


@QUICK
@given(strategies.positive_definite(strategies.sizes()))
def test_positive_definite(matrix):
    assert (matrix == matrix.T).all()
    assert np.linalg.eigvalsh(matrix).min() > 0.1


@QUICK
@given(strategies.designs(strategies.sizes(), strategies.sizes(1, 4)))
def test_designs_have_full_column_rank(X):
    assert np.linalg.matrix_rank(X) == X.shape[1]


@QUICK
@given(strategies.simplexes(strategies.sizes()))
def test_simplexes(weights):
    assert weights.min() > 0
    assert weights.sum() == pytest.approx(1)


def test_a_transposed_factor_shrinks_to_small_whole_numbers():
    def differs(matrix):
        root = np.linalg.cholesky(matrix)
        return not np.allclose(root.T @ root, matrix)

    found = find(strategies.positive_definite(strategies.sizes()), differs, settings=SEARCH)
    assert found.shape == (2, 2)
    assert set(found.ravel()) <= {1, 2}


@pytest.mark.parametrize("name", TEXTS)
@QUICK
@given(data=st.data())
def test_worlds_are_valid(name, data):
    world = data.draw(strategies.worlds(model(name)))
    assert len(world["y"]) == world["n"]
    if name == "abundance":
        assert (world["y"] <= world["N"][:, None]).all()
    if name == "tanks":
        assert max(world["y"].max(), world["c"]) <= world["theta"]
    if name == "covariance":
        assert world["nu"] > world["p"] - 1
    if name == "mixture":
        assert world["mu"][world["z"]].shape == world["y"].shape


def test_a_world_shrinks_to_the_least_that_shows_the_slip():
    def scale_for_rate(y, a, b, n):
        return stats.gamma(a + y.sum(), scale=1 / (1 / b + n))

    worlds = strategies.worlds(model("counts"))
    world = find(worlds, lambda world: world["b"] != 1 / world["b"], settings=SEARCH)
    assert (world["n"], world["a"], world["b"], world["y"].tolist()) == (1, 1, 2, [0])
    result = failure(assert_conditional, model("counts"), "lambda_", scale_for_rate, at=world)
    assert result.details[0] == "at y = [0], a = 1, b = 2, n = 1"
    assert_conditional(model("counts"), "lambda_", scale_for_rate, at=world | {"b": 1})
