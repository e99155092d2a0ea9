import pytest
import sympy
from sympy import IndexedBase, Piecewise, Sum

from propto.derive.conditionals import full_conditionals
from propto.derive.results import DerivationError
from propto.expr.symbolic import Bridge
from propto.model.model import ModelError
from propto.script import (
    Bernoulli,
    Categorical,
    Dirichlet,
    Gamma,
    InverseGamma,
    Normal,
    NormalGamma,
    Poisson,
    Script,
    definite,
    dot,
    index,
    members,
    positive,
    sizes,
    vector,
)
from propto.verify.compare import equal
from tests.algebra.expressions import Maker
from tests.derive.models import MODELS

n, p, K = sizes("n p K")
i, k, y = index("i", n), index("k", K), IndexedBase("y")
a, b, rate, phi = positive("a b lambda phi")


def counts(script):
    return script.model({y[i]: Poisson(rate), rate: Gamma(a, b)}, observed=[y])


def test_results_are_in_the_author_s_own_symbols():
    script = Script()
    law = script.conditional(counts(script), rate)
    assert (law.family, law.shape, law.rate) == ("Gamma", a + Sum(y[i], (i, 1, n)), b + n)
    assert script.written_out(script.posterior(counts(script))[rate].rate) == b + n


def test_results_and_scripts_display_as_mathematics():
    script = Script("Counts")
    law = script.conditional(counts(script), rate)
    assert r"\mathrm{Gamma}" in law._repr_markdown_()
    assert script._repr_markdown_().startswith("# Counts\n\n$$\n")
    assert "λ | · ~ Gamma(" in repr(law)


def test_a_keyword_chooses_a_convention():
    script = Script()
    model = script.model({y[i]: Poisson(rate), rate: Gamma(a, scale=b)}, observed=[y])
    assert script.conditional(model, rate).rate == 1 / b + n
    with pytest.raises(ModelError, match="shape, rate"):
        Gamma(a, size=b)


def test_a_joint_law_is_a_conditional_times_a_marginal():
    script, mu = Script(), sympy.Symbol("mu")
    statements = {y[i]: Normal(mu, precision=phi), (mu, phi): NormalGamma(0, rate, a, b)}
    posterior = script.posterior(script.model(statements, observed=[y]))
    assert script.written_out(posterior[phi].shape) == a + n / 2


def test_a_mixture_and_a_probit_can_be_stated():
    script, z, mu, weights = Script(), IndexedBase("z"), IndexedBase("mu"), vector("w", K)
    mixture = {
        y[i]: Normal(mu[z[i]], a),
        z[i]: Categorical(weights),
        weights: Dirichlet(vector("alpha", K)),
        mu[k]: Normal(0, b),
    }
    model = script.model(mixture, observed=[y])
    families = [script.conditional(model, x).family for x in (z, weights, mu)]
    assert families == ["Categorical", "Dirichlet", "Normal"]

    script, x, beta = Script(), members(vector("x", p)), vector("beta", p)
    probit = {
        y[i]: Bernoulli(Piecewise((1, z[i] > 0), (0, True))),
        z[i]: Normal(dot(x[i], beta), 1),
        beta: Normal(vector("m", p), definite("V", p)),
    }
    assert script.conditional(script.model(probit, observed=[y]), z).family == "TruncatedNormal"


def test_a_false_equation_stops_the_script():
    with pytest.raises(DerivationError, match="is wrong"):
        Script().equate((a + b) ** 2, a**2 + b**2, "wishful thinking")


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        ({vector("v", p): Gamma(a, b)}, "does not fit"),
        ({rate: InverseGamma(a, rate)}, "itself"),
        ({a: Gamma(1, b), b: Gamma(1, a)}, "cycle"),
        ({a: 3}, "not a law"),
        ({a: Gamma(1, 1)}, "observed but has no law"),
    ],
)
def test_a_bad_model_says_what_is_wrong(statements, message):
    with pytest.raises(ModelError, match=message):
        Script().model(statements, observed=[y] * message.startswith("observed"))


@pytest.mark.parametrize("name", MODELS)
def test_every_derived_parameter_is_a_sympy_expression(name):
    bridge = Bridge()
    for conditional in full_conditionals(MODELS[name][0], verify=False):
        for node in conditional.law.parameters if conditional.law else (conditional.log_kernel,):
            theirs = bridge.theirs(node)
            assert isinstance(theirs, sympy.Basic)
            assert equal(bridge.ours(theirs), node).holds is not False


@pytest.mark.parametrize("seed", range(40))
def test_the_bridge_keeps_the_value_both_ways(seed):
    node, bridge = Maker(seed).anything(3), Bridge()
    assert equal(bridge.ours(bridge.theirs(node)), node).holds is not False
