"""The two arithmetics of the evaluator: float64 to search, and mpmath to confirm."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
lazy import mpmath
lazy from scipy import special

from propto.verify import limits

type Array = Any
"""A NumPy array of float64 or of mpmath numbers."""
NOUGHT, PLUS = np.zeros(()), np.ones(())
"""NumPy compares with an array more quickly than with a Python number. The sign of a value that is
positive at every point is `PLUS` itself, so that products and powers can pass over it."""
_MANY = 3_000


@dataclass(frozen=True)
class Arithmetic:
    lift: Callable[[Array], Array]
    number: Callable[[Fraction], Array]
    function: Callable[[str], Callable[..., Array]]
    """Those of `FUNCTIONS`, with `power` and `log_gamma` (of the absolute value)."""
    inverse: Callable[[Array], Array]
    signed_log_det: Callable[[Array], tuple[Array, Array]]
    cancelled: float


def everywhere(truths: Array) -> bool:
    """NumPy's `all` for Booleans, which on a few points takes seven times as long."""
    return 0 not in np.asarray(truths, bool).tobytes()


def anywhere(truths: Array) -> bool:
    return 1 in np.asarray(truths, bool).tobytes()


def _float_number(value: Fraction) -> Array:
    try:
        return np.asarray(value.numerator / value.denominator)
    except OverflowError:
        raise limits.Undecided("a number is too large") from None


def _float_inverse(matrix: Array) -> Array:
    """NaN for each member of the batch that is singular."""
    try:
        inverse = np.linalg.inv(matrix)
    except np.linalg.LinAlgError:
        eye = np.eye(matrix.shape[-1])
        usable = (np.abs(np.linalg.det(matrix)) > 0)[..., None, None]
        inverse = np.where(usable, np.linalg.inv(np.where(usable, matrix, eye)), np.nan)
    sizes = abs(matrix), abs(inverse)
    if sizes[0].max() * sizes[1].max() < limits.SINGULAR:
        return inverse
    condition = sizes[0].max((-2, -1)) * sizes[1].max((-2, -1))
    return np.where((condition < limits.SINGULAR)[..., None, None], inverse, np.nan)


def _log_gamma(x: Array) -> Array:
    """A few by the standard library, since importing scipy.special takes longer than most pages."""
    if np.size(x) > _MANY:
        return _float_function("gammaln")(x)
    if everywhere((x > NOUGHT) & (x < 1e300)):
        return np.array([*map(math.lgamma, x.ravel().tolist())]).reshape(x.shape)
    infinite = ((x <= 0) & (x == np.floor(x))) | (x > 1e300)
    finite = np.where(infinite, 1, x)
    logs = np.fromiter(map(math.lgamma, finite.ravel().tolist()), float, finite.size)
    return np.where(infinite, np.inf, logs.reshape(finite.shape))


_NUMPY_FUNCTIONS: Mapping[str, Callable[..., Array]] = {
    **{
        name: getattr(np, name)
        for name in (
            *("exp", "log", "sqrt", "abs", "sign", "floor", "ceil", "power"),
            *("sin", "cos", "tan", "arctan", "sinh", "cosh", "tanh"),
        )
    },
    "log_gamma": _log_gamma,
    "gamma_sign": lambda x: np.where((x > 0) | (np.floor(x) % 2 == 0), 1.0, -1.0),
    "max": np.maximum,
    "min": np.minimum,
}


@cache
def _float_function(name: str) -> Callable[..., Array]:
    if name in _NUMPY_FUNCTIONS:
        return _NUMPY_FUNCTIONS[name]
    functions: dict[str, Callable[..., Array]] = {
        "gammaln": special.gammaln,
        "digamma": special.digamma,
        "trigamma": lambda x: special.polygamma(1, x),
        "erf": special.erf,
        "erfinv": special.erfinv,
        "normal_cdf": special.ndtr,
        "log_normal_cdf": special.log_ndtr,
        "normal_quantile": special.ndtri,
        "logit": special.logit,
        "logistic": special.expit,
        "lower_gamma": lambda s, x: special.gammainc(s, x) * special.gamma(s),
        "incomplete_beta": lambda x, a, b: special.betainc(a, b, x) * special.beta(a, b),
    }
    return functions[name]


FLOAT64 = Arithmetic(
    lift=lambda values: np.asarray(values, dtype=float),
    number=_float_number,
    function=_float_function,
    inverse=_float_inverse,
    signed_log_det=lambda matrix: tuple(np.linalg.slogdet(matrix)),
    cancelled=limits.CANCELLED,
)


@cache
def precise() -> Arithmetic:
    """Object arrays of mpmath numbers. Slow, so it serves a few points at a time."""
    mp = mpmath.mp.clone()
    mp.dps = limits.DIGITS
    scalar_functions = {
        "abs": abs,
        "max": max,
        "min": min,
        "arctan": mp.atan,
        "exp": lambda x: mp.exp(x) if x < 1e9 else mp.inf,
        "log_gamma": lambda x: mp.inf if x <= 0 and x == int(x) else mp.re(mp.loggamma(x)),
        "gamma_sign": lambda x: 1 if x > 0 or mp.floor(x) % 2 == 0 else -1,
        "trigamma": lambda x: mp.psi(1, x),
        "normal_cdf": mp.ncdf,
        "log_normal_cdf": lambda x: mp.log(mp.ncdf(x)),
        "normal_quantile": lambda p: mp.sqrt(2) * mp.erfinv(2 * p - 1),
        "logit": lambda p: mp.log(p / (1 - p)),
        "logistic": lambda x: 1 / (1 + mp.exp(-x)),
        "lower_gamma": lambda s, x: mp.gammainc(s, 0, x),
        "incomplete_beta": lambda x, a, b: mp.betainc(a, b, 0, x),
    }

    def entrywise(function: Callable[..., Any]) -> Callable[..., Array]:
        def real(*arguments: Any) -> Any:
            try:
                return mp.mpf(function(*map(mp.mpf, arguments)))
            except ArithmeticError, TypeError, ValueError:  # a pole, or a complex result
                return mp.nan

        of_arity = cache(lambda count: np.frompyfunc(real, count, 1))
        return lambda *arrays: np.asarray(of_arity(len(arrays))(*arrays), object)

    def matrixwise(function: Callable[[Any], Any], matrices: Array) -> Array:
        flat = matrices.reshape(-1, *matrices.shape[-2:])
        results = np.array([function(mp.matrix(one.tolist())) for one in flat], dtype=object)
        return results.reshape(matrices.shape[:-2] + results.shape[1:])

    def signed_log_det(matrices: Array) -> tuple[Array, Array]:
        det = matrixwise(mp.det, matrices)
        return entrywise(mp.sign)(det), entrywise(mp.log)(abs(det))

    # Nothing is left without an axis: a bare mpmath number is slow to combine with an array.
    lift = entrywise(lambda x: x)
    return Arithmetic(
        lift=lambda values: lift(np.array(values, dtype=float, ndmin=1)),
        number=lambda value: np.array([mp.mpf(value.numerator) / value.denominator], object),
        function=cache(lambda name: entrywise(scalar_functions.get(name) or getattr(mp, name))),
        inverse=lambda matrices: matrixwise(lambda one: mp.inverse(one).tolist(), matrices),
        signed_log_det=signed_log_det,
        cancelled=1e-15,  # drawn values, such as a simplex, are exact to float64 only
    )
