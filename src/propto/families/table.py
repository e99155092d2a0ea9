"""Every family, and finding one by the name that notes give it."""

from __future__ import annotations

import re

from propto.families.discrete import (
    BERNOULLI,
    BETA_BINOMIAL,
    BINOMIAL,
    CATEGORICAL,
    DISCRETE_UNIFORM,
    GEOMETRIC,
    GEOMETRIC_FAILURES,
    MULTINOMIAL,
    NEGATIVE_BINOMIAL,
    POISSON,
)
from propto.families.family import Family, JointFamily
from propto.families.location import (
    CAUCHY,
    IMPROPER,
    LAPLACE,
    LOGISTIC,
    MATRIX_NORMAL,
    NORMAL,
    STUDENT_T,
    TRUNCATED_NORMAL,
    UNIFORM,
)
from propto.families.multivariate import (
    DIRICHLET,
    INVERSE_WISHART,
    NORMAL_GAMMA,
    NORMAL_INVERSE_CHI_SQUARED,
    NORMAL_INVERSE_GAMMA,
    NORMAL_INVERSE_WISHART,
    NORMAL_WISHART,
    WISHART,
)
from propto.families.positive import (
    BETA,
    CHI_SQUARED,
    EXPONENTIAL,
    GAMMA,
    HALF_CAUCHY,
    HALF_NORMAL,
    INVERSE_GAMMA,
    INVERSE_GAUSSIAN,
    LOG_NORMAL,
    PARETO,
    RECIPROCAL_INVERSE_GAUSSIAN,
    SCALED_INVERSE_CHI_SQUARED,
    WEIBULL,
    F,
)

__all__ = [
    "BERNOULLI",
    "BETA",
    "BETA_BINOMIAL",
    "BINOMIAL",
    "CATEGORICAL",
    "CAUCHY",
    "CHI_SQUARED",
    "DIRICHLET",
    "DISCRETE_UNIFORM",
    "EXPONENTIAL",
    "FAMILIES",
    "GAMMA",
    "GEOMETRIC",
    "GEOMETRIC_FAILURES",
    "HALF_CAUCHY",
    "HALF_NORMAL",
    "IMPROPER",
    "INVERSE_GAMMA",
    "INVERSE_GAUSSIAN",
    "INVERSE_WISHART",
    "JOINT_FAMILIES",
    "LAPLACE",
    "LOGISTIC",
    "LOG_NORMAL",
    "MATRIX_NORMAL",
    "MULTINOMIAL",
    "NEGATIVE_BINOMIAL",
    "NORMAL",
    "NORMAL_GAMMA",
    "NORMAL_INVERSE_CHI_SQUARED",
    "NORMAL_INVERSE_GAMMA",
    "NORMAL_INVERSE_WISHART",
    "NORMAL_WISHART",
    "PARETO",
    "POISSON",
    "RECIPROCAL_INVERSE_GAUSSIAN",
    "SCALED_INVERSE_CHI_SQUARED",
    "STUDENT_T",
    "TRUNCATED_NORMAL",
    "UNIFORM",
    "WEIBULL",
    "WISHART",
    "F",
    "families_spelt",
    "implied_convention",
]

FAMILIES = (
    NORMAL,
    MATRIX_NORMAL,
    TRUNCATED_NORMAL,
    STUDENT_T,
    CAUCHY,
    LAPLACE,
    LOGISTIC,
    UNIFORM,
    IMPROPER,
    GAMMA,
    INVERSE_GAMMA,
    CHI_SQUARED,
    SCALED_INVERSE_CHI_SQUARED,
    EXPONENTIAL,
    LOG_NORMAL,
    WEIBULL,
    INVERSE_GAUSSIAN,
    RECIPROCAL_INVERSE_GAUSSIAN,
    PARETO,
    HALF_NORMAL,
    HALF_CAUCHY,
    F,
    BETA,
    BERNOULLI,
    BINOMIAL,
    BETA_BINOMIAL,
    POISSON,
    GEOMETRIC,
    GEOMETRIC_FAILURES,
    NEGATIVE_BINOMIAL,
    DISCRETE_UNIFORM,
    CATEGORICAL,
    MULTINOMIAL,
    DIRICHLET,
    WISHART,
    INVERSE_WISHART,
)
JOINT_FAMILIES = (
    NORMAL_GAMMA,
    NORMAL_INVERSE_GAMMA,
    NORMAL_INVERSE_CHI_SQUARED,
    NORMAL_WISHART,
    NORMAL_INVERSE_WISHART,
)


def _plain(spelling: str) -> str:
    return re.sub(r"[\s._]|[-–](?!\d)", "", spelling).lower()


_BY_SPELLING: dict[str, list[Family | JointFamily]] = {}
for _family in (*FAMILIES, *JOINT_FAMILIES):
    for _spelling in dict.fromkeys(map(_plain, _family.spellings)):
        _BY_SPELLING.setdefault(_spelling, []).append(_family)


def families_spelt(name: str) -> tuple[Family | JointFamily, ...]:
    """The families with this spelling, the likeliest first.

    Case, spaces, dots and hyphens do not count, except a minus before a digit: χ⁻² is not χ².
    """
    return tuple(_BY_SPELLING.get(_plain(name), ()))


def implied_convention(family: Family | JointFamily, name: str) -> str | None:
    """The convention that this spelling of the family brings with it, if any."""
    return family.implied.get(_plain(name))
