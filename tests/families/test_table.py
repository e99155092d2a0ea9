"""Every entry of the family table, against SciPy."""

import pickle

import numpy as np
import pytest
from scipy import stats

from propto.expr.build import exp, size
from propto.expr.names import python_name
from propto.expr.nodes import ONE, ZERO, Domain, Shape, ShapeError, Symbol, as_expr
from propto.expr.traverse import substitute
from propto.families import table
from propto.families.table import FAMILIES, JOINT_FAMILIES, families_spelt, implied_convention
from propto.model.model import Variable
from propto.verify.compare import equal, proportional
from propto.verify.evaluate import evaluate
from propto.verify.world import World

PROPER = [family for family in FAMILIES if family.draw]
SIZES = {letter: size(letter) for letter in "dkrc"}
CASES = [(family, False) for family in PROPER] + [
    (family, True) for family in PROPER if family.variate.shape in ("d1", "dd")
]


def symbol(name, slot, scalar=False):
    shape = Shape(*(ONE if scalar else SIZES.get(letter, ONE) for letter in slot.shape))
    levels = SIZES["k"] if slot.domain is Domain.INDEX else None
    return Symbol(name, slot.domain, shape, levels=levels)


def generic(family, scalar):
    """A variable of the family, and valid values of its parameters."""
    parameters = [symbol(name, slot, scalar) for name, slot in family.parameters.items()]
    variable = Variable(symbol("x", family.variate, scalar), family(*parameters))
    sizes = dict(zip(SIZES.values(), (3, 4, 3, 2), strict=True))
    world = World(seed=3, points=1, sizes=sizes, bounds=variable.bounds)
    values = [np.squeeze(evaluate(parameter, world), 0)[()] for parameter in parameters]
    # Wishart draws at the least df are singular to rounding.
    values = [
        x + 2 if name == "df" else x for name, x in zip(family.parameters, values, strict=True)
    ]
    return variable, values, sizes


def scipy_log_density(frozen, x):
    x = x[:, 0] if np.ndim(x) == 2 and x.shape[1] == 1 else x
    return float(frozen.logpmf(x) if hasattr(frozen, "logpmf") else frozen.logpdf(x))


@pytest.mark.parametrize(("family", "scalar"), CASES, ids=str)
def test_density_is_scipys(family, scalar):
    variable, values, sizes = generic(family, scalar)
    points = variable.law.draw(np.random.default_rng(0), values, (5,))
    given = {**sizes, **dict(zip(variable.law.parameters, values, strict=True))}
    ours = evaluate(variable.log_density, World.given({**given, variable.symbol: points}, 5))
    frozen = family.in_scipy(stats, *values)
    assert ours == pytest.approx([scipy_log_density(frozen, x) for x in points], rel=1e-9)


@pytest.mark.parametrize(("family", "scalar"), CASES, ids=str)
def test_draws_are_distributed_as_scipys(family, scalar):
    variable, values, _ = generic(family, scalar)
    rng, count = np.random.default_rng(1), 4000
    ours = variable.law.draw(rng, values, (count,)).reshape(count, -1)
    theirs = family.in_scipy(stats, *values).rvs(size=count, random_state=rng).reshape(count, -1)
    for direction in rng.normal(size=(3, ours.shape[1])):
        test = stats.ks_2samp((ours @ direction).round(9), (theirs @ direction).round(9))
        assert test.pvalue > 1e-5


@pytest.mark.parametrize(("family", "scalar"), [c for c in CASES if c[0].statistics], ids=str)
def test_natural_parameters_give_back_the_kernel(family, scalar):
    variable, values, sizes = generic(family, scalar)
    x, rng = variable.symbol, np.random.default_rng(0)
    statistics = family.statistics(x)
    natural = [Symbol(f"c_{k}", event=t.shape) for k, t in enumerate(statistics)]
    # Regress the log density on the statistics: it must fit exactly, with these coefficients.
    given = {**sizes, **dict(zip(variable.law.parameters, values, strict=True))}
    world = World.given({**given, x: variable.law.draw(rng, values, (60,))}, 60)
    columns = [np.reshape(evaluate(t, world), (60, -1)) for t in statistics]
    design = np.hstack([*columns, np.ones((60, 1))])
    response = evaluate(variable.log_density - (family.base(x) if family.base else ZERO), world)
    assert np.isfinite(design).all()
    fitted = np.linalg.lstsq(design, response)[0]
    assert design @ fitted == pytest.approx(response, abs=1e-8)
    pieces = np.split(fitted, np.cumsum([column.shape[1] for column in columns]))
    for c, t, piece in zip(natural, statistics, pieces, strict=False):
        given[c] = piece.reshape(evaluate(t, world).shape[1:])
    for found, value in zip(family.from_natural(*natural), values, strict=False):
        assert evaluate(found, World.given(given))[0] == pytest.approx(value, rel=1e-6)


@pytest.mark.parametrize("family", [*FAMILIES, *JOINT_FAMILIES], ids=str)
def test_each_convention_gives_the_parameters(family):
    assert set(family.implied.values()) <= set(family.conventions)
    assert all(family in families_spelt(spelling.upper()) for spelling in family.spellings)
    for name, convert in family.conventions.items():
        words = zip(name.split(", "), family.slots(name), strict=False)
        folded = family.name.startswith("Half")
        arguments = [ZERO if folded and w == "location" else symbol(w, s, True) for w, s in words]
        assert len(convert(*arguments)) == len(family.parameters)


WITNESSES = {
    "Normal(mean, precision)": ((1, 4), stats.norm(1, 0.5)),
    "Normal(mean, standard deviation)": ((1, 4), stats.norm(1, 4)),
    "TruncatedNormal(mean, precision, lower, upper)": (
        (1, 4, 0, 3),
        stats.truncnorm(-2, 4, 1, 0.5),
    ),
    "TruncatedNormal(mean, standard deviation, lower, upper)": (
        (1, 2, 0, 3),
        stats.truncnorm(-0.5, 1, 1, 2),
    ),
    "TruncatedNormal(mean, variance)": ((1, 4), stats.truncnorm(-0.5, np.inf, 1, 2)),
    "StudentT(df, location, scale)": ((5, 1, 3), stats.t(5, 1, 3)),
    "StudentT(location, scale, df)": ((1, 3, 5), stats.t(5, 1, 3)),
    "StudentT(location, precision, df)": ((1, 4, 5), stats.t(5, 1, 0.5)),
    "StudentT(df)": ((5,), stats.t(5)),
    "Cauchy(location, squared scale)": ((1, 9), stats.cauchy(1, 3)),
    "Laplace(location, rate)": ((1, 4), stats.laplace(1, 0.25)),
    "Gamma(shape, scale)": ((3, 4), stats.gamma(3, scale=4)),
    "InverseGamma(shape, reciprocal scale)": ((3, 4), stats.invgamma(3, scale=0.25)),
    "ScaledInverseChiSquared(df)": ((6,), stats.invgamma(3, scale=0.5)),
    "Exponential(mean)": ((4,), stats.expon(scale=4)),
    "LogNormal(mean, precision)": ((1, 4), stats.lognorm(0.5, scale=np.e)),
    "LogNormal(mean, standard deviation)": ((1, 4), stats.lognorm(4, scale=np.e)),
    "Weibull(shape, rate)": ((3, 8), stats.weibull_min(3, scale=0.5)),
    "Weibull(shape, powered scale)": ((3, 8), stats.weibull_min(3, scale=2)),
    "Weibull(shape, inverse scale)": ((3, 4), stats.weibull_min(3, scale=0.25)),
    "HalfNormal(standard deviation)": ((3,), stats.halfnorm(scale=3)),
    "HalfNormal(location, variance)": ((0, 9), stats.halfnorm(scale=3)),
    "HalfNormal(location, standard deviation)": ((0, 3), stats.halfnorm(scale=3)),
    "HalfCauchy(location, scale)": ((0, 3), stats.halfcauchy(scale=3)),
    "Rayleigh(scale)": ((3,), stats.rayleigh(scale=3)),
    "NegativeBinomial(successes, failure probability)": ((3, 0.25), stats.nbinom(3, 0.75)),
    "NegativeBinomial(mean, dispersion)": ((6, 2), stats.nbinom(2, 0.25)),
    "NegativeBinomial(shape, rate)": ((2, 3), stats.nbinom(2, 0.75)),
    "DiscreteUniform(upper)": ((5,), stats.randint(1, 6)),
    "Wishart(df, inverse scale)": ((5, 4), stats.wishart(5, 0.25)),
    "Wishart(inverse scale, df)": ((4, 5), stats.wishart(5, 0.25)),
    "InverseWishart(df, inverse scale)": ((5, 4), stats.invwishart(5, 0.25)),
    "InverseWishart(inverse scale, df)": ((4, 5), stats.invwishart(5, 0.25)),
}


@pytest.mark.parametrize(
    ("family", "convention"), [(x, name) for x in PROPER for name in x.conventions], ids=str
)
def test_conventions_mean_what_they_say(family, convention):
    words, convert = convention.split(", "), family.conventions[convention]
    if set(words) == set(family.parameters):
        assert convert(*words) == tuple(family.parameters)
        return
    arguments, witness = WITNESSES[f"{family.name}({convention})"]
    law = family(*convert(*map(as_expr, arguments)))
    ours = evaluate(law.log_density(as_expr(2)), World.given({}))
    assert ours == pytest.approx(scipy_log_density(witness, 2))


def test_a_normal_gamma_has_its_textbook_kernel():
    x, phi = Symbol("x"), Symbol(r"\phi", Domain.POSITIVE)
    m, (k, a, b) = Symbol("m"), (Symbol(name, Domain.POSITIVE) for name in "kab")
    first, second = table.NORMAL_GAMMA.factors(x, phi, m, k, a, b)
    joint = exp(first.log_density(x) + second.log_density(phi))
    kernel = phi ** (a - ONE / 2) * exp(-phi * (b + k * (x - m) ** 2 / 2))
    assert proportional(joint, kernel, {x, phi}).holds


@pytest.mark.parametrize("family", JOINT_FAMILIES, ids=str)
def test_a_pair_factors_into_a_normal_and_a_marginal(family):
    x, spread = symbol("x", family.variates[0]), symbol("v", family.variates[1])
    first, second = family.factors(
        x, spread, *map(symbol, *zip(*family.parameters.items(), strict=True), strict=True)
    )
    assert first.family is table.NORMAL
    assert second.family.variate == family.variates[1]
    # Doubling a precision halves the covariance, and doubling a variance doubles it.
    doubled = substitute(first.parameters[1], {spread: 2 * spread})
    factor = as_expr(2) if "Inverse" in family.name else ONE / 2
    assert equal(doubled, factor * first.parameters[1]).holds


def test_spellings():
    assert families_spelt("inv. gamma") == (table.INVERSE_GAMMA,)
    assert families_spelt("chi-2") != families_spelt("chi2")
    assert families_spelt("Galenshore") == ()
    assert implied_convention(table.NORMAL, "dnorm") == "mean, precision"
    assert pickle.loads(pickle.dumps(table.GAMMA)) is table.GAMMA


def test_a_half_distribution_is_centred():
    with pytest.raises(ShapeError):
        table.HALF_CAUCHY.conventions["location, scale"](ONE, ONE)


@pytest.mark.parametrize(
    ("latex", "name"),
    [
        (r"\beta", "beta"),
        ("b_0", "b_0"),
        (r"\sigma^2", "sigma2"),
        (r"\sigma_{\beta}^{2}", "sigma2_beta"),
        (r"\lambda", "lambda_"),
        (r"\hat{\boldsymbol{\beta}}", "beta_hat"),
        (r"\mathrm{SS}_0", "SS_0"),
        ("X^*", "X_star"),
        ("φ", "phi"),
        ("__import__('os')", "import_prime_os_prime"),
        ("2", "x2"),
    ],
)
def test_python_names(latex, name):
    assert python_name(latex) == name
