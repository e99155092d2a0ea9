"""Families on the simplex and on positive definite matrices, and the laws of pairs."""

import numpy as np

from propto.expr.build import log, log_gamma, multigamma
from propto.expr.nodes import Domain, Expr
from propto.families.discrete import SIMPLEX
from propto.families.draws import draw_dirichlet, draw_inverse_wishart, draw_wishart
from propto.families.family import (
    DEFINITE,
    POSITIVE,
    VECTOR,
    Conventions,
    Family,
    JointFamily,
    Slot,
    as_written,
)
from propto.families.formulas import HALF, entrywise, inverse, log_det, sum_of_entries, trace
from propto.families.location import NORMAL
from propto.families.positive import GAMMA, INVERSE_GAMMA

DIRICHLET = Family(
    name="Dirichlet",
    spellings=("Dirichlet", "Dir", "Dirich", "ddirch", "ddirich"),
    variate=SIMPLEX,
    parameters={"concentration": Slot(Domain.POSITIVE, "k1")},
    log_density=lambda x, alpha: (
        log_gamma(sum_of_entries(lambda a: a, alpha))
        - sum_of_entries(log_gamma, alpha)
        + sum_of_entries(lambda x, a: (a - 1) * log(x), x, alpha)
    ),
    statistics=lambda x: (entrywise(log, x),),
    from_natural=lambda of_logs: (entrywise(lambda of_log: of_log + 1, of_logs),),
    conventions={"concentration": as_written},
    draw=lambda rng, alpha: draw_dirichlet(rng, alpha[..., 0])[..., None],
    in_scipy=lambda stats, alpha: stats.dirichlet(np.ravel(alpha)),
)


def _wishart_constant(df: Expr, size: Expr) -> Expr:
    return (df * size / 2) * log(2) + log(multigamma(df / 2, size))


_WISHART_CONVENTIONS: Conventions = {
    "df, scale": as_written,
    "scale, df": lambda scale, df: (df, scale),
    "df, inverse scale": lambda df, rate: (df, inverse(rate)),
    "inverse scale, df": lambda rate, df: (df, inverse(rate)),
}

WISHART = Family(
    name="Wishart",
    spellings=("Wishart", "W", "Wish", "Wi", "dwish"),
    variate=DEFINITE,
    parameters={"df": POSITIVE, "scale": DEFINITE},
    log_density=lambda x, df, scale: (
        ((df - x.shape.rows - 1) / 2) * log_det(x)
        - HALF * trace(inverse(scale) * x)
        - (df / 2) * log_det(scale)
        - _wishart_constant(df, x.shape.rows)
    ),
    statistics=lambda x: (log_det(x), x),
    from_natural=lambda of_log_det, of_x: (
        2 * of_log_det + of_x.shape.rows + 1,
        inverse(-2 * of_x),
    ),
    conventions=_WISHART_CONVENTIONS,
    words={"inverse scale": DEFINITE},
    implied={"dwish": "inverse scale, df"},
    conditions=lambda x, df, scale: ((x.shape.rows - 1, df),),
    draw=draw_wishart,
    in_scipy=lambda stats, df, scale: stats.wishart(df, scale),
)

INVERSE_WISHART = Family(
    name="InverseWishart",
    spellings=("IW", "InverseWishart", "InvWishart", "InvWish", "IWishart", "W-1", "Wishart-1"),
    variate=DEFINITE,
    parameters={"df": POSITIVE, "scale": DEFINITE},
    log_density=lambda x, df, scale: (
        -((df + x.shape.rows + 1) / 2) * log_det(x)
        - HALF * trace(scale * inverse(x))
        + (df / 2) * log_det(scale)
        - _wishart_constant(df, x.shape.rows)
    ),
    statistics=lambda x: (log_det(x), inverse(x)),
    from_natural=lambda of_log_det, of_inverse: (
        -2 * of_log_det - of_inverse.shape.rows - 1,
        -2 * of_inverse,
    ),
    conventions=_WISHART_CONVENTIONS,
    words={"inverse scale": DEFINITE},
    conditions=lambda x, df, scale: ((x.shape.rows - 1, df),),
    draw=draw_inverse_wishart,
    in_scipy=lambda stats, df, scale: stats.invwishart(df, scale),
)

_SCALAR_WORDS = dict.fromkeys(("df", "sum of squares", "squared scale"), POSITIVE)

NORMAL_GAMMA = JointFamily(
    name="NormalGamma",
    spellings=("NG", "NormalGamma", "NoGa", "NGa", "GaussianGamma"),
    variates=(VECTOR, POSITIVE),
    parameters={"mean": VECTOR, "precision": DEFINITE, "shape": POSITIVE, "rate": POSITIVE},
    factors=lambda x, phi, mean, precision, shape, rate: (
        NORMAL(mean, inverse(phi * precision)),
        GAMMA(shape, rate),
    ),
    conventions={
        "mean, precision, shape, rate": as_written,
        "mean, precision, df, sum of squares": lambda m, p, df, ss: (m, p, df / 2, ss / 2),
        "mean, covariance, shape, rate": lambda m, v, a, b: (m, inverse(v), a, b),
        "mean, precision, squared scale, df": lambda m, p, s2, df: (m, p, df / 2, df * s2 / 2),
    },
    words={"covariance": DEFINITE, **_SCALAR_WORDS},
)

NORMAL_INVERSE_GAMMA = JointFamily(
    name="NormalInverseGamma",
    spellings=("NIG", "NormalInverseGamma", "NormalInvGamma", "NInvGamma", "NGamma-1"),
    variates=(VECTOR, POSITIVE),
    parameters={"mean": VECTOR, "covariance": DEFINITE, "shape": POSITIVE, "scale": POSITIVE},
    factors=lambda x, variance, mean, covariance, shape, scale: (
        NORMAL(mean, variance * covariance),
        INVERSE_GAMMA(shape, scale),
    ),
    conventions={
        "mean, covariance, shape, scale": as_written,
        "mean, precision, shape, scale": lambda m, p, a, b: (m, inverse(p), a, b),
    },
    words={"precision": DEFINITE},
)

NORMAL_INVERSE_CHI_SQUARED = JointFamily(
    name="NormalInverseChiSquared",
    spellings=("N-Inv-chi2", "NormalInverseChiSquared", "NormalInvChi2", "NIchi2", "NIX"),
    variates=(VECTOR, POSITIVE),
    parameters={"mean": VECTOR, "precision": DEFINITE, "df": POSITIVE, "squared scale": POSITIVE},
    factors=lambda x, variance, mean, precision, df, square: (
        NORMAL(mean, variance * inverse(precision)),
        INVERSE_GAMMA(df / 2, df * square / 2),
    ),
    conventions={"mean, precision, df, squared scale": as_written},
)

_WISHART_PAIR = {"mean": VECTOR, "sample size": POSITIVE, "df": POSITIVE, "scale": DEFINITE}
_WISHART_PAIR_CONVENTIONS: Conventions = {
    "mean, sample size, df, scale": as_written,
    "mean, sample size, scale, df": lambda m, kappa, scale, df: (m, kappa, df, scale),
    "mean, sample size, df, inverse scale": lambda m, kappa, df, t: (m, kappa, df, inverse(t)),
    "mean, sample size, inverse scale, df": lambda m, kappa, t, df: (m, kappa, df, inverse(t)),
}

NORMAL_WISHART = JointFamily(
    name="NormalWishart",
    spellings=("NW", "NormalWishart", "GaussianWishart"),
    variates=(VECTOR, DEFINITE),
    parameters=_WISHART_PAIR,
    factors=lambda x, precision, mean, kappa, df, scale: (
        NORMAL(mean, inverse(kappa * precision)),
        WISHART(df, scale),
    ),
    conventions=_WISHART_PAIR_CONVENTIONS,
    words={"inverse scale": DEFINITE},
)

NORMAL_INVERSE_WISHART = JointFamily(
    name="NormalInverseWishart",
    spellings=("NIW", "NormalInverseWishart", "NormalInvWishart"),
    variates=(VECTOR, DEFINITE),
    parameters=_WISHART_PAIR,
    factors=lambda x, covariance, mean, kappa, df, scale: (
        NORMAL(mean, covariance / kappa),
        INVERSE_WISHART(df, scale),
    ),
    conventions=_WISHART_PAIR_CONVENTIONS,
    words={"inverse scale": DEFINITE},
)
