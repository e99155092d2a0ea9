"""Families on the positive numbers and on the unit interval."""

import numpy as np

from propto.expr.build import beta, log, log_gamma, sqrt
from propto.expr.nodes import PI, ZERO, Expr
from propto.families.family import POSITIVE, REAL, UNIT, Family, as_written
from propto.families.formulas import HALF, centred, inverse
from propto.families.location import (
    NORMAL_CONVENTIONS,
    normal_from_natural,
    normal_log_density,
)


def _gamma_log_density(x: Expr, shape: Expr, rate: Expr) -> Expr:
    return shape * log(rate) - log_gamma(shape) + (shape - 1) * log(x) - rate * x


def _inverse_gamma_log_density(x: Expr, shape: Expr, scale: Expr) -> Expr:
    return shape * log(scale) - log_gamma(shape) - (shape + 1) * log(x) - scale / x


GAMMA = Family(
    name="Gamma",
    spellings=("Gamma", "Gam", "Ga", "G", "dgamma"),
    variate=POSITIVE,
    parameters={"shape": POSITIVE, "rate": POSITIVE},
    log_density=_gamma_log_density,
    statistics=lambda x: (log(x), x),
    from_natural=lambda of_log_x, of_x: (of_log_x + 1, -of_x),
    conventions={"shape, rate": as_written, "shape, scale": lambda a, b: (a, inverse(b))},
    words={"scale": POSITIVE},
    implied={"dgamma": "shape, rate"},
    draw=lambda rng, shape, rate: rng.standard_gamma(shape) / rate,
    in_scipy=lambda stats, shape, rate: stats.gamma(shape, scale=1 / rate),
)

INVERSE_GAMMA = Family(
    name="InverseGamma",
    spellings=(
        *("IG", "InverseGamma", "InvGamma", "InvGam", "InvGa", "IGamma", "IGa", "IGam"),
        *("Gamma-1", "InvertedGamma", "dinvgamma"),
    ),
    variate=POSITIVE,
    parameters={"shape": POSITIVE, "scale": POSITIVE},
    log_density=_inverse_gamma_log_density,
    statistics=lambda x: (log(x), 1 / x),
    from_natural=lambda of_log_x, of_inverse: (-of_log_x - 1, -of_inverse),
    # Notes call b in exp(-b/x) both a scale (of x) and a rate (of 1/x): the words settle nothing.
    conventions={
        "shape, scale": as_written,
        "shape, reciprocal scale": lambda a, b: (a, inverse(b)),
    },
    words={"reciprocal scale": POSITIVE},
    draw=lambda rng, shape, scale: scale / rng.standard_gamma(shape),
    in_scipy=lambda stats, shape, scale: stats.invgamma(shape, scale=scale),
)

CHI_SQUARED = Family(
    name="ChiSquared",
    spellings=("chi2", "ChiSquared", "ChiSquare", "ChiSq", "dchisq", "dchisqr"),
    variate=POSITIVE,
    parameters={"df": POSITIVE},
    log_density=lambda x, df: _gamma_log_density(x, df / 2, HALF),
    conventions={"df": as_written},
    draw=lambda rng, df: rng.chisquare(df),
    in_scipy=lambda stats, df: stats.chi2(df),
)

SCALED_INVERSE_CHI_SQUARED = Family(
    name="ScaledInverseChiSquared",
    spellings=(
        *("Inv-chi2", "ScaledInverseChiSquared", "ScaledInvChi2", "ScaleInvChi2", "InverseChi2"),
        *("ScaledInverseChi2", "InvChiSq", "InverseChiSquared", "SIchi2", "Ichi2", "chi-2"),
    ),
    variate=POSITIVE,
    parameters={"df": POSITIVE, "squared scale": POSITIVE},
    log_density=lambda x, df, square: _inverse_gamma_log_density(x, df / 2, df * square / 2),
    conventions={"df, squared scale": as_written, "df": lambda df: (df, 1 / df)},
    draw=lambda rng, df, square: df * square / rng.chisquare(df),
    in_scipy=lambda stats, df, square: stats.invgamma(df / 2, scale=df * square / 2),
)

EXPONENTIAL = Family(
    name="Exponential",
    spellings=("Exp", "Exponential", "Expo", "Expon", "Ex", "dexp"),
    variate=POSITIVE,
    parameters={"rate": POSITIVE},
    log_density=lambda x, rate: log(rate) - rate * x,
    statistics=lambda x: (x,),
    from_natural=lambda of_x: (-of_x,),
    conventions={"rate": as_written, "mean": lambda mean: (inverse(mean),)},
    words={"mean": POSITIVE},
    implied={"dexp": "rate"},
    draw=lambda rng, rate: rng.exponential(1 / rate),
    in_scipy=lambda stats, rate: stats.expon(scale=1 / rate),
)

LOG_NORMAL = Family(
    name="LogNormal",
    spellings=("LogNormal", "LN", "lnN", "logN", "LogNorm", "dlnorm"),
    variate=POSITIVE,
    parameters={"mean": REAL, "variance": POSITIVE},
    log_density=lambda x, mean, variance: normal_log_density(log(x), mean, variance) - log(x),
    statistics=lambda x: (log(x), log(x) ** 2),
    from_natural=lambda of_log_x, of_square: normal_from_natural(of_log_x + 1, of_square),
    conventions=NORMAL_CONVENTIONS,
    words={"precision": POSITIVE, "standard deviation": POSITIVE},
    implied={"dlnorm": "mean, precision"},
    draw=lambda rng, mean, variance: rng.lognormal(mean, np.sqrt(variance)),
    in_scipy=lambda stats, mean, variance: stats.lognorm(np.sqrt(variance), scale=np.exp(mean)),
)

WEIBULL = Family(
    name="Weibull",
    spellings=("Weibull", "Weib", "Wei", "We", "dweib"),
    variate=POSITIVE,
    parameters={"shape": POSITIVE, "scale": POSITIVE},
    log_density=lambda x, shape, scale: (
        log(shape) - shape * log(scale) + (shape - 1) * log(x) - x**shape * scale ** (-shape)
    ),
    conventions={
        "shape, scale": as_written,
        "shape, rate": lambda k, rate: (k, rate ** (-1 / k)),  # survival exp(-rate x^k)
        "shape, powered scale": lambda k, theta: (k, theta ** (1 / k)),  # exp(-x^k / theta)
        "scale, shape": lambda scale, k: (k, scale),
        "shape, inverse scale": lambda k, inverse: (k, 1 / inverse),  # exp(-(inverse x)^k)
    },
    words={"rate": POSITIVE, "powered scale": POSITIVE, "inverse scale": POSITIVE},
    implied={"dweib": "shape, rate"},
    draw=lambda rng, shape, scale: scale * rng.weibull(shape),
    in_scipy=lambda stats, shape, scale: stats.weibull_min(shape, scale=scale),
)


def _wald_log_density(x: Expr, mean: Expr, shape: Expr) -> Expr:
    return HALF * log(shape / (2 * PI)) - shape * (x - mean) ** 2 / (2 * mean**2 * x)


INVERSE_GAUSSIAN = Family(
    name="InverseGaussian",
    spellings=(
        "InvGaussian",
        "InverseGaussian",
        "InvGauss",
        "IGauss",
        "InverseNormal",
        "Wald",
        "IG",
    ),
    variate=POSITIVE,
    parameters={"mean": POSITIVE, "shape": POSITIVE},
    log_density=lambda x, mean, shape: _wald_log_density(x, mean, shape) - 3 * log(x) / 2,
    statistics=lambda x: (x, 1 / x),
    from_natural=lambda of_x, of_inverse: (sqrt(of_inverse / of_x), -2 * of_inverse),
    base=lambda x: -3 * log(x) / 2,
    conventions={"mean, shape": as_written},
    draw=lambda rng, mean, shape: rng.wald(mean, shape),
    in_scipy=lambda stats, mean, shape: stats.invgauss(mean / shape, scale=shape),
)

RECIPROCAL_INVERSE_GAUSSIAN = Family(
    name="ReciprocalInverseGaussian",
    spellings=("RIG", "ReciprocalInverseGaussian"),
    variate=POSITIVE,
    # The mean and shape are those of 1/x, which is inverse Gaussian.
    parameters={"mean": POSITIVE, "shape": POSITIVE},
    log_density=lambda x, mean, shape: _wald_log_density(1 / x, mean, shape) - log(x) / 2,
    statistics=lambda x: (x, 1 / x),
    from_natural=lambda of_x, of_inverse: (sqrt(of_x / of_inverse), -2 * of_x),
    base=lambda x: -log(x) / 2,
    conventions={"mean, shape": as_written},
    draw=lambda rng, mean, shape: 1 / rng.wald(mean, shape),
    in_scipy=lambda stats, mean, shape: stats.recipinvgauss(mean / shape, scale=1 / shape),
)

PARETO = Family(
    name="Pareto",
    spellings=("Pareto", "Par", "Pa", "dpar"),
    variate=POSITIVE,
    parameters={"shape": POSITIVE, "minimum": POSITIVE},
    log_density=lambda x, shape, minimum: log(shape) + shape * log(minimum) - (shape + 1) * log(x),
    statistics=lambda x: (log(x),),
    from_natural=lambda of_log_x: (-of_log_x - 1,),
    conventions={"shape, minimum": as_written, "minimum, shape": lambda m, shape: (shape, m)},
    implied={"dpar": "shape, minimum"},
    bounds=lambda shape, minimum: (minimum, None),
    draw=lambda rng, shape, minimum: minimum * (1 + rng.pareto(shape)),
    in_scipy=lambda stats, shape, minimum: stats.pareto(shape, scale=minimum),
)

HALF_NORMAL = Family(
    name="HalfNormal",
    spellings=("HalfNormal", "HN", "HalfN", "Normal+"),
    variate=POSITIVE,
    parameters={"variance": POSITIVE},
    log_density=lambda x, variance: log(2) + normal_log_density(x, ZERO, variance),
    conventions={
        "standard deviation": lambda sd: (sd**2,),
        "variance": as_written,
        "location, variance": centred,
        "location, standard deviation": lambda location, sd: centred(location, sd**2),
    },
    words={"location": REAL, "standard deviation": POSITIVE},
    draw=lambda rng, variance: np.abs(rng.normal(0, np.sqrt(variance))),
    in_scipy=lambda stats, variance: stats.halfnorm(scale=np.sqrt(variance)),
)

HALF_CAUCHY = Family(
    name="HalfCauchy",
    spellings=("HalfCauchy", "HC", "C+", "Cauchy+", "Ca+"),
    variate=POSITIVE,
    parameters={"scale": POSITIVE},
    log_density=lambda x, scale: log(2 / PI) - log(scale) - log(1 + x**2 / scale**2),
    conventions={"scale": as_written, "location, scale": centred},
    words={"location": REAL},
    draw=lambda rng, scale: scale * np.abs(rng.standard_cauchy(scale.shape)),
    in_scipy=lambda stats, scale: stats.halfcauchy(scale=scale),
)

RAYLEIGH = Family(
    name="Rayleigh",
    spellings=("Rayleigh", "Rayl"),
    variate=POSITIVE,
    parameters={"squared scale": POSITIVE},
    log_density=lambda x, square: log(x) - log(square) - x**2 / (2 * square),
    conventions={"scale": lambda scale: (scale**2,), "squared scale": as_written},
    words={"scale": POSITIVE},
    draw=lambda rng, square: rng.rayleigh(np.sqrt(square)),
    in_scipy=lambda stats, square: stats.rayleigh(scale=np.sqrt(square)),
)

F = Family(
    name="F",
    spellings=("F", "FisherSnedecor", "Snedecor"),
    variate=POSITIVE,
    parameters={"numerator df": POSITIVE, "denominator df": POSITIVE},
    log_density=lambda x, upper, lower: (
        (upper / 2) * log(upper / lower)
        - log(beta(upper / 2, lower / 2))
        + (upper / 2 - 1) * log(x)
        - ((upper + lower) / 2) * log(1 + upper * x / lower)
    ),
    conventions={"numerator df, denominator df": as_written},
    draw=lambda rng, upper, lower: rng.f(upper, lower),
    in_scipy=lambda stats, upper, lower: stats.f(upper, lower),
)

BETA = Family(
    name="Beta",
    spellings=("Beta", "Bet", "Be", "dbeta"),
    variate=UNIT,
    parameters={"alpha": POSITIVE, "beta": POSITIVE},
    log_density=lambda x, a, b: (a - 1) * log(x) + (b - 1) * log(1 - x) - log(beta(a, b)),
    statistics=lambda x: (log(x), log(1 - x)),
    from_natural=lambda of_log_x, of_log_rest: (of_log_x + 1, of_log_rest + 1),
    conventions={"alpha, beta": as_written},
    draw=lambda rng, a, b: rng.beta(a, b),
    in_scipy=lambda stats, a, b: stats.beta(a, b),
)
