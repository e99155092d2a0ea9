"""Families of counts and labels."""

import numpy as np

from propto.expr.build import beta, binomial, exp, factorial, log, log_gamma
from propto.expr.nodes import ONE, Call, Domain, Element, Expr
from propto.families.draws import draw_position
from propto.families.family import COUNT, POSITIVE, UNIT, Family, Slot, as_written
from propto.families.formulas import sum_of_entries

SIMPLEX: Slot = Slot(Domain.SIMPLEX, "k1")


def _from_log_odds(of_x: Expr) -> tuple[Expr]:
    return (Call("logistic", (of_x,)),)


BERNOULLI = Family(
    name="Bernoulli",
    spellings=("Bernoulli", "Bern", "Ber", "dbern"),
    variate=Slot(Domain.BINARY),
    parameters={"probability": UNIT},
    log_density=lambda x, p: x * log(p) + (1 - x) * log(1 - p),
    statistics=lambda x: (x,),
    from_natural=_from_log_odds,
    conventions={"probability": as_written},
    draw=lambda rng, p: rng.random(p.shape) < p,
    in_scipy=lambda stats, p: stats.bernoulli(p),
)

BINOMIAL = Family(
    name="Binomial",
    spellings=("Binomial", "Bin", "Binom", "Bi", "dbinom", "dbin"),
    variate=COUNT,
    parameters={"trials": COUNT, "probability": UNIT},
    log_density=lambda x, n, p: log(binomial(n, x)) + x * log(p) + (n - x) * log(1 - p),
    conventions={"trials, probability": as_written, "probability, trials": lambda p, n: (n, p)},
    implied={"dbin": "probability, trials"},
    bounds=lambda n, p: (None, n),
    draw=lambda rng, n, p: rng.binomial(n.astype(np.int64), p),
    in_scipy=lambda stats, n, p: stats.binom(np.int64(n), p),
)

BETA_BINOMIAL = Family(
    name="BetaBinomial",
    spellings=("BetaBinomial", "BetaBin", "BetBin", "BeBin", "BetaBinom", "BB"),
    variate=COUNT,
    parameters={"trials": COUNT, "alpha": POSITIVE, "beta": POSITIVE},
    log_density=lambda x, n, a, b: (
        log(binomial(n, x)) + log(beta(x + a, n - x + b)) - log(beta(a, b))
    ),
    conventions={"trials, alpha, beta": as_written},
    bounds=lambda n, a, b: (None, n),
    draw=lambda rng, n, a, b: rng.binomial(n.astype(np.int64), rng.beta(a, b)),
    in_scipy=lambda stats, n, a, b: stats.betabinom(np.int64(n), a, b),
)

POISSON = Family(
    name="Poisson",
    spellings=("Poisson", "Pois", "Poiss", "Poi", "Po", "dpois"),
    variate=COUNT,
    parameters={"rate": POSITIVE},
    log_density=lambda x, rate: x * log(rate) - rate - log(factorial(x)),
    statistics=lambda x: (x,),
    from_natural=lambda of_x: (exp(of_x),),
    base=lambda x: -log(factorial(x)),
    conventions={"rate": as_written},
    draw=lambda rng, rate: rng.poisson(rate),
    in_scipy=lambda stats, rate: stats.poisson(rate),
)

GEOMETRIC = Family(
    name="Geometric",
    spellings=("Geometric", "Geom", "Geo"),
    variate=COUNT,
    # The first trial that succeeds: 1, 2, ...
    parameters={"probability": UNIT},
    log_density=lambda x, p: log(p) + (x - 1) * log(1 - p),
    conventions={"probability": as_written},
    bounds=lambda p: (ONE, None),
    draw=lambda rng, p: rng.geometric(p),
    in_scipy=lambda stats, p: stats.geom(p),
)

GEOMETRIC_FAILURES = Family(
    name="GeometricFailures",
    spellings=("Geometric0", "Geometric", "Geom", "Geo", "dgeom"),
    variate=COUNT,
    # The failures before the first success: 0, 1, ...
    parameters={"probability": UNIT},
    log_density=lambda x, p: log(p) + x * log(1 - p),
    statistics=lambda x: (x,),
    from_natural=lambda of_x: (1 - exp(of_x),),
    conventions={"probability": as_written},
    draw=lambda rng, p: rng.geometric(p) - 1,
    in_scipy=lambda stats, p: stats.geom(p, loc=-1),
)

NEGATIVE_BINOMIAL = Family(
    name="NegativeBinomial",
    spellings=("NegBin", "NegativeBinomial", "NegBinom", "NegBinomial", "NB", "NBin", "dnegbin"),
    variate=COUNT,
    # The failures before the given number of successes.
    parameters={"successes": POSITIVE, "probability": UNIT},
    log_density=lambda x, r, p: (
        log_gamma(x + r) - log_gamma(r) - log(factorial(x)) + r * log(p) + x * log(1 - p)
    ),
    conventions={
        "successes, probability": as_written,
        "successes, failure probability": lambda r, q: (r, 1 - q),
        "probability, successes": lambda p, r: (r, p),
        "mean, dispersion": lambda mean, r: (r, r / (r + mean)),
        "shape, rate": lambda shape, rate: (shape, rate / (rate + 1)),
    },
    words={
        "failure probability": UNIT,
        **dict.fromkeys(("mean", "dispersion", "shape", "rate"), POSITIVE),
    },
    implied={"dnegbin": "probability, successes"},
    draw=lambda rng, r, p: rng.negative_binomial(r, p),
    in_scipy=lambda stats, r, p: stats.nbinom(r, p),
)

DISCRETE_UNIFORM = Family(
    name="DiscreteUniform",
    spellings=("DiscreteUniform", "DiscreteUnif", "DiscUnif", "DUniform", "DU"),
    variate=COUNT,
    parameters={"lower": COUNT, "upper": COUNT},
    log_density=lambda x, lower, upper: -log(upper - lower + 1),
    conventions={"lower, upper": as_written, "upper": lambda upper: (ONE, upper)},
    bounds=lambda lower, upper: (lower, upper),
    conditions=lambda x, lower, upper: ((lower, upper),),
    draw=lambda rng, lower, upper: rng.integers(lower, upper, endpoint=True),
    in_scipy=lambda stats, lower, upper: stats.randint(lower, upper + 1),
)

CATEGORICAL = Family(
    name="Categorical",
    spellings=("Categorical", "Cat", "Discrete", "Multinoulli", "dcat", "Multinomial", "Mult"),
    variate=Slot(Domain.INDEX),
    parameters={"probabilities": SIMPLEX},
    log_density=lambda x, p: log(Element(p, x)),
    conventions={"probabilities": as_written},
    draw=lambda rng, p: 1 + draw_position(rng, p[..., 0]),
    in_scipy=lambda stats, p: stats.rv_discrete(values=(1 + np.arange(len(p)), np.ravel(p))),
)

MULTINOMIAL = Family(
    name="Multinomial",
    spellings=("Multinomial", "Mult", "Multi", "Multin", "Multinom", "Mu", "dmulti"),
    variate=Slot(Domain.COUNT, "k1"),
    parameters={"trials": COUNT, "probabilities": SIMPLEX},
    log_density=lambda x, n, p: (
        log(factorial(n)) + sum_of_entries(lambda x, p: x * log(p) - log(factorial(x)), x, p)
    ),
    conventions={"trials, probabilities": as_written, "probabilities, trials": lambda p, n: (n, p)},
    implied={"dmulti": "probabilities, trials"},
    total=lambda n, p: n,
    draw=lambda rng, n, p: rng.multinomial(n.astype(np.int64), p[..., 0])[..., None],
    in_scipy=lambda stats, n, p: stats.multinomial(n, np.ravel(p)),
)
