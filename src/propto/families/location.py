"""Families with a location and a spread: the normal and its relatives."""

import numpy as np

from propto.expr.build import absolute, exp, log, log_gamma, normal_cdf, sqrt
from propto.expr.nodes import INFINITY, ONE, PI, ZERO, Domain, Expr, Neg, Trace
from propto.families.draws import Array, draw_truncated_normal
from propto.families.family import (
    DEFINITE,
    POSITIVE,
    REAL,
    VECTOR,
    Conventions,
    Family,
    Slot,
    as_written,
)
from propto.families.formulas import HALF, inverse, log_det, mahalanobis, outer, squared


def normal_log_density(x: Expr, mean: Expr, variance: Expr) -> Expr:
    share = HALF if x.is_scalar else x.shape.rows / 2
    return -share * log(2 * PI) - HALF * log_det(variance) - HALF * mahalanobis(x, mean, variance)


def normal_from_natural(of_x: Expr, of_square: Expr) -> tuple[Expr, Expr]:
    variance = inverse(-2 * of_square)
    return variance * of_x, variance


def _draw_normal(rng: np.random.Generator, mean: Array, variance: Array) -> Array:
    noise = rng.standard_normal(mean.shape)
    if variance.shape[-1] == 1:
        return np.asarray(mean + np.sqrt(variance) * noise)
    return np.asarray(mean + np.linalg.cholesky(variance) @ noise)


NORMAL_CONVENTIONS: Conventions = {
    "mean, variance": as_written,
    "mean, precision": lambda mean, precision: (mean, inverse(precision)),
    "mean, standard deviation": lambda mean, sd: (mean, squared(sd)),
}

NORMAL: Family = Family(
    name="Normal",
    spellings=(
        *("N", "Normal", "Norm", "No", "Nor", "Gaussian", "Gauss", "Gau", "MVN", "MVNormal"),
        *("MVNorm", "MultivariateNormal", "MultiNormal", "BivariateNormal", "dnorm", "dmnorm"),
    ),
    variate=VECTOR,
    parameters={"mean": VECTOR, "variance": DEFINITE},
    log_density=normal_log_density,
    statistics=lambda x: (x, outer(x)),
    from_natural=normal_from_natural,
    conventions=NORMAL_CONVENTIONS,
    words={"precision": DEFINITE, "standard deviation": POSITIVE},
    implied={"dnorm": "mean, precision", "dmnorm": "mean, precision"},
    draw=_draw_normal,
    in_scipy=lambda stats, mean, variance: (
        stats.multivariate_normal(np.ravel(mean), variance)
        if np.ndim(variance) == 2
        else stats.norm(mean, np.sqrt(variance))
    ),
)

MATRIX_NORMAL = Family(
    name="MatrixNormal",
    spellings=("MN", "MatrixNormal", "MatNormal", "MatN"),
    variate=Slot(Domain.REAL, "rc"),
    parameters={
        "mean": Slot(Domain.REAL, "rc"),
        "row covariance": Slot(Domain.POSITIVE_DEFINITE, "rr"),
        "column covariance": Slot(Domain.POSITIVE_DEFINITE, "cc"),
    },
    log_density=lambda x, mean, rows, columns: (
        -(x.shape.rows * x.shape.cols / 2) * log(2 * PI)
        - (x.shape.cols / 2) * log_det(rows)
        - (x.shape.rows / 2) * log_det(columns)
        - HALF * Trace(inverse(columns) * (x - mean).T * inverse(rows) * (x - mean))
    ),
    conventions={"mean, row covariance, column covariance": as_written},
    draw=lambda rng, mean, rows, columns: (
        mean
        + np.linalg.cholesky(rows)
        @ rng.standard_normal(mean.shape)
        @ np.linalg.cholesky(columns).mT
    ),
    in_scipy=lambda stats, mean, rows, columns: stats.matrix_normal(mean, rows, columns),
)


def _finite(limit: Expr) -> Expr | None:
    return None if limit in (INFINITY, Neg(INFINITY)) else limit


def _mass_between(mean: Expr, variance: Expr, lower: Expr, upper: Expr) -> Expr:
    sd = sqrt(variance)
    if _finite(upper) is None:
        return normal_cdf((mean - lower) / sd)
    below = normal_cdf((upper - mean) / sd)
    return below if _finite(lower) is None else below - normal_cdf((lower - mean) / sd)


TRUNCATED_NORMAL = Family(
    name="TruncatedNormal",
    spellings=("TN", "TruncatedNormal", "TruncNormal", "TruncNorm", "TruncN", "TNorm", "N+"),
    variate=REAL,
    parameters={"mean": REAL, "variance": POSITIVE, "lower": REAL, "upper": REAL},
    log_density=lambda x, mean, variance, lower, upper: (
        normal_log_density(x, mean, variance) - log(_mass_between(mean, variance, lower, upper))
    ),
    statistics=lambda x: (x, x**2),
    from_natural=normal_from_natural,
    conventions={
        "mean, variance, lower, upper": as_written,
        "mean, precision, lower, upper": lambda m, t, *limits: (m, inverse(t), *limits),
        "mean, standard deviation, lower, upper": lambda m, s, *limits: (m, s**2, *limits),
        "mean, variance": lambda mean, variance: (mean, variance, ZERO, INFINITY),
    },
    words={"precision": POSITIVE, "standard deviation": POSITIVE},
    bounds=lambda mean, variance, lower, upper: (_finite(lower), _finite(upper)),
    conditions=lambda x, mean, variance, lower, upper: (
        ((lower, upper),) if _finite(lower) and _finite(upper) else ()
    ),
    draw=draw_truncated_normal,
    in_scipy=lambda stats, mean, variance, lower, upper: stats.truncnorm(
        (lower - mean) / np.sqrt(variance),
        (upper - mean) / np.sqrt(variance),
        mean,
        np.sqrt(variance),
    ),
)


def _student_log_density(x: Expr, df: Expr, location: Expr, scale: Expr) -> Expr:
    size = x.shape.rows
    return (
        log_gamma((df + size) / 2)
        - log_gamma(df / 2)
        - (size / 2) * log(df * PI)
        - HALF * log_det(scale)
        - ((df + size) / 2) * log(1 + mahalanobis(x, location, scale) / df)
    )


STUDENT_T = Family(
    name="StudentT",
    spellings=("t", "StudentT", "Student", "St", "MVT", "MultivariateT", "nst", "dt", "dmt"),
    variate=VECTOR,
    parameters={"df": POSITIVE, "location": VECTOR, "squared scale": DEFINITE},
    log_density=_student_log_density,
    conventions={
        "df, location, squared scale": as_written,
        "location, squared scale, df": lambda m, s, df: (df, m, s),
        "df, location, scale": lambda df, m, s: (df, m, squared(s)),
        "location, scale, df": lambda m, s, df: (df, m, squared(s)),
        "location, precision, df": lambda m, precision, df: (df, m, inverse(precision)),
        "df": lambda df: (df, ZERO, ONE),
    },
    words={"scale": POSITIVE, "precision": DEFINITE},
    implied={"dt": "location, precision, df", "dmt": "location, precision, df"},
    draw=lambda rng, df, location, scale: (
        location
        + _draw_normal(rng, np.zeros(location.shape), scale)
        * np.sqrt(df / rng.chisquare(df))[..., None, None]
    ),
    in_scipy=lambda stats, df, location, scale: (
        stats.multivariate_t(np.ravel(location), scale, df)
        if np.ndim(scale) == 2
        else stats.t(df, location, np.sqrt(scale))
    ),
)

CAUCHY = Family(
    name="Cauchy",
    spellings=("Cauchy", "Ca", "C", "dcauchy"),
    variate=REAL,
    parameters={"location": REAL, "scale": POSITIVE},
    log_density=lambda x, location, scale: (
        -log(PI) - log(scale) - log(1 + (x - location) ** 2 / scale**2)
    ),
    conventions={
        "location, scale": as_written,
        "location, squared scale": lambda location, square: (location, sqrt(square)),
    },
    words={"squared scale": POSITIVE},
    draw=lambda rng, location, scale: location + scale * rng.standard_cauchy(scale.shape),
    in_scipy=lambda stats, location, scale: stats.cauchy(location, scale),
)

LAPLACE = Family(
    name="Laplace",
    spellings=("Laplace", "Lap", "DoubleExponential", "DoubleExp", "DE", "DExpo", "ddexp"),
    variate=REAL,
    parameters={"location": REAL, "scale": POSITIVE},
    log_density=lambda x, location, scale: -log(2 * scale) - absolute(x - location) / scale,
    conventions={
        "location, scale": as_written,
        "location, rate": lambda location, rate: (location, inverse(rate)),
    },
    words={"rate": POSITIVE},
    implied={"ddexp": "location, rate"},
    draw=lambda rng, location, scale: rng.laplace(location, scale),
    in_scipy=lambda stats, location, scale: stats.laplace(location, scale),
)

LOGISTIC = Family(
    name="Logistic",
    spellings=("Logistic", "Logis"),
    variate=REAL,
    parameters={"location": REAL, "scale": POSITIVE},
    log_density=lambda x, location, scale: (
        -log(scale) - (x - location) / scale - 2 * log(1 + exp(-(x - location) / scale))
    ),
    conventions={"location, scale": as_written},
    draw=lambda rng, location, scale: rng.logistic(location, scale),
    in_scipy=lambda stats, location, scale: stats.logistic(location, scale),
)

GUMBEL = Family(
    name="Gumbel",
    spellings=("Gumbel", "Gumb"),
    variate=REAL,
    parameters={"location": REAL, "scale": POSITIVE},
    log_density=lambda x, location, scale: (
        -log(scale) - (x - location) / scale - exp(-(x - location) / scale)
    ),
    conventions={"location, scale": as_written},
    draw=lambda rng, location, scale: rng.gumbel(location, scale),
    in_scipy=lambda stats, location, scale: stats.gumbel_r(location, scale),
)

UNIFORM = Family(
    name="Uniform",
    spellings=("Uniform", "U", "Unif", "Un", "dunif"),
    variate=REAL,
    parameters={"lower": REAL, "upper": REAL},
    log_density=lambda x, lower, upper: -log(upper if lower == ZERO else upper - lower),
    statistics=lambda x: (),
    from_natural=lambda: (),
    conventions={"lower, upper": as_written},
    bounds=lambda lower, upper: (lower, upper),
    conditions=lambda x, lower, upper: ((lower, upper),),
    draw=lambda rng, lower, upper: rng.uniform(lower, upper),
    in_scipy=lambda stats, lower, upper: stats.uniform(lower, upper - lower),
)

IMPROPER = Family(
    name="Improper",
    spellings=("Flat", "dflat"),
    variate=Slot(Domain.REAL, "rc"),
    # An expression in the variable itself, whose symbol carries the domain and the shape.
    parameters={"log kernel": REAL},
    log_density=lambda x, log_kernel: log_kernel,
    conventions={"": lambda: (ZERO,)},
)
