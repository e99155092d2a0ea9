"""Generated samplers: invariance, their arguments and their messages."""

import ast
import sys

import numpy as np
import pytest

from propto.emit.python.gibbs import gibbs_module
from propto.expr.build import index, size
from propto.expr.nodes import ONE, ZERO, Domain, Symbol
from propto.families.table import CAUCHY, NORMAL
from propto.model.model import Model, ModelError, Variable
from propto.testing import assert_invariant
from tests.emit.python import models
from tests.emit.python.models import EXAMPLES, LOGISTIC


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_leaves_its_posterior_invariant(sampler, name):
    module = sampler(name)
    assert_invariant(module.model, module.sweep, draws=1000)


@pytest.mark.parametrize(
    "name",
    ["RANDOM_EFFECTS", "RANDOM_SLOPES", "INTERCEPT", "OVERDISPERSED", "RATES", "ONE_HOT"],
)
def test_each_kind_of_update_leaves_its_posterior_invariant(sampler, name):
    module = sampler(getattr(models, name))
    assert_invariant(module.model, module.sweep, draws=1000)


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_module_stands_alone(sampler, name):
    code = sampler(name).code
    nodes = list(ast.walk(ast.parse(code, feature_version=(3, 11))))
    imported = {x.module for x in nodes if isinstance(x, ast.ImportFrom)}
    imported |= {y.name for x in nodes if isinstance(x, ast.Import) for y in x.names}
    assert {x.split(".")[0] for x in imported} <= {"numpy", "scipy", *sys.stdlib_module_names}
    assert "inv(" not in code
    assert max(map(len, code.splitlines())) <= 100


GROUPS = r"y_i \sim N(\theta_{g_i}, 1), \quad \theta_j \sim N(0, 100), \quad j = 1, \dots, J"


@pytest.mark.parametrize("first", [0, 1])
def test_labels_count_from_zero_or_one(sampler, first):
    draws = sampler(GROUPS).gibbs(y=[5, 5, -5], g=np.array([0, 0, 1]) + first, rng=0)
    assert draws["theta"].mean(axis=(0, 1)) == pytest.approx([5, -5], abs=0.2)


def test_ambiguous_labels_are_not_read_silently(sampler):
    with pytest.warns(UserWarning, match="could count from 0 or from 1"):
        sampler(GROUPS).gibbs(y=[5, -5], g=[1, 2], J=3, draws=1)
    draws = sampler(GROUPS).gibbs(y=[5, -5], g=[1, 2], J=3, first_label=0, rng=0)
    assert draws["theta"].mean(axis=(0, 1)) == pytest.approx([0, 5, -5], abs=0.6)
    with pytest.raises(ValueError, match="g must hold labels from 0 to 1, not 0 to 2"):
        sampler(GROUPS).gibbs(y=[5, -5], g=[0, 2], J=2)


BINOMIAL = r"y \sim \text{Bin}(m, \theta), \quad \theta \sim \text{Beta}(1, 1)"
REFERENCE = r"y \sim N(X\beta, \sigma^2 I), \quad p(\beta, \sigma^2) \propto 1/\sigma^2"
FLAT_SPREAD = (
    r"y_j \sim N(\theta_j, 1), \quad \theta_j \sim N(\mu, \tau^2), \quad p(\mu, \tau) \propto 1"
)
LINE = np.column_stack([np.ones(4), np.arange(4)])


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        (BINOMIAL, {"y": 7, "m": 5}, "m, y: outside the support"),
        (BINOMIAL, {"y": 1.5, "m": 5}, "y must be a non-negative integer"),
        (BINOMIAL, {"y": [1, 2], "m": 5}, "y must be one number"),
        (BINOMIAL, {"y": np.nan, "m": 5}, "y holds a NaN"),
        (BINOMIAL, {"y": 1, "m": 5, "draws": 0}, "draws must be an integer, at least 1"),
        (REFERENCE, {"y": [1, 3, 2], "X": LINE}, "X must have shape"),
        (REFERENCE, {"y": [1, 3, 2, 5], "X": np.ones((4, 2))}, "improper.*positive definite"),
        (REFERENCE, {"y": [1, 3], "X": LINE[:2]}, "improper"),
        (REFERENCE, {"y": LINE @ [0.1, 0.7], "X": LINE}, "improper"),
        (FLAT_SPREAD, {"y": [1, 2]}, "improper.*degrees of freedom"),
        (LOGISTIC, {"y": [0, 1, 0], "x": [1, 1, 1]}, "improper.*full rank"),
        (LOGISTIC, {"y": [0, 0, 1], "x": [1, 2, 3], "draws": 10}, "improper.*separates"),
        (LOGISTIC, {"y": [0, 1, 0, 1], "x": [1, 2, 2, 3]}, "improper.*separates"),
        (LOGISTIC, {"y": [0, 1, 0], "x": [1, 2, 3], "n": 4}, "y must have shape .* with n = 4"),
    ],
)
def test_bad_arguments_are_named(sampler, model, arguments, message):
    with pytest.raises(ValueError, match=message):
        sampler(model).gibbs(**arguments, rng=0)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (FLAT_SPREAD.replace(r"\tau) \propto 1", r"\tau^2) \propto 1/\tau^2"), "infinite mass"),
        (r"y \sim N(0, 1)", "nothing to sample"),
    ],
)
def test_a_model_without_a_posterior_is_refused(sampler, model, message):
    with pytest.raises(ModelError, match=message):
        sampler(model)


def test_a_seed_fixes_the_draws_and_progress_is_reported(sampler, capsys):
    gibbs, reports = sampler(BINOMIAL).gibbs, []
    first = gibbs(
        y=1, m=5, draws=7, warmup=3, chains=2, rng=1, progress=lambda *x: reports.append(x)
    )
    again = gibbs(
        y=1, m=5, draws=7, warmup=3, chains=2, rng=np.random.default_rng(1), progress=True
    )
    assert first["theta"].shape == (2, 7)
    assert (first["theta"] == again["theta"]).all()
    assert reports[-1] == (10, 10)
    assert capsys.readouterr().err.endswith("draw 10 of 10\n")


def test_an_unstated_convention_heads_the_module(sampler):
    module = sampler(r"y \sim \text{Poisson}(\lambda), \quad \lambda \sim \text{Gamma}(a, b)")
    assert "rate" in module.__doc__.split("Model:")[0]


def test_chains_that_disagree_are_reported(sampler):
    model = r"y \sim N(a + b^3, 10^{-8}), \quad a \sim N(0, 1), \quad b \sim N(0, 1)"
    with pytest.warns(RuntimeWarning, match="the chains disagree on"):
        sampler(model).gibbs(y=0, draws=200, warmup=0, rng=0)


def test_a_models_text_stays_text(load):
    x = Symbol('x"""); raise SystemExit #', plates=(size("n"),))
    mean, rng = Symbol("np"), Symbol("rng", Domain.POSITIVE)
    variables = (
        Variable(mean, CAUCHY(ZERO, ONE)),
        Variable(x, NORMAL(mean, rng), (index("i", size("n")),)),
    )
    module = load(gibbs_module(Model(variables, frozenset({x}), ('"""\nraise SystemExit\\',))))
    assert "raise SystemExit" in module.__doc__
    assert list(module.gibbs(x_raiseSystemExit=[1, 2], rng_=1, draws=5, warmup=5)) == ["np_"]
