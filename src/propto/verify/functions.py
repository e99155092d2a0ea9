"""Handlers for special functions, conditions, and functions about which nothing is known."""

import zlib
from fractions import Fraction
from functools import lru_cache, reduce

import numpy as np

from propto.expr import nodes as n
from propto.verify import limits
from propto.verify.arithmetic import NOUGHT, PLUS, Array, everywhere
from propto.verify.arrays import as_matrix, fitted, shape_of
from propto.verify.core import dimension, from_log, log_of, signed_log, value, value_of
from propto.verify.frame import Frame, SignedLog, signs_product

_IN_LOG_SPACE = {"exp", "normal_cdf", "gamma", "factorial", "beta", "binomial", "multigamma"}
_HALF = n.Number(Fraction(1, 2))


def _log_gamma(x: Array, frame: Frame) -> SignedLog:
    log = frame.arithmetic.function("log_gamma")(x)
    if everywhere(x > NOUGHT):
        return PLUS, log
    return np.where(log == np.inf, 1, frame.arithmetic.function("gamma_sign")(x)), log


def _gamma_ratio(above: list[Array], below: list[Array], frame: Frame) -> SignedLog:
    tops, bottoms = ([_log_gamma(x, frame) for x in side] for side in (above, below))
    sign = reduce(signs_product, [sign for sign, _ in tops + bottoms])
    return sign, sum(log for _, log in tops) - sum(log for _, log in bottoms)


@log_of(n.Call)
def _log_call(node: n.Call, frame: Frame) -> SignedLog | None:
    first, *rest = node.arguments
    if node.function == "sqrt":
        return signed_log(n.Pow(first, _HALF), frame)
    if node.function == "abs":
        sign, log = signed_log(first, frame)
        return abs(sign), log
    if node.function not in _IN_LOG_SPACE:
        return None
    x = value(first, frame)
    match node.function:
        case "exp":
            return PLUS, x
        case "normal_cdf":
            return PLUS, frame.arithmetic.function("log_normal_cdf")(x)
        case "gamma":
            return _log_gamma(x, frame)
        case "factorial":
            return _log_gamma(x + 1, frame)
        case "beta":
            y = value(rest[0], frame)
            return _gamma_ratio([x, y], [x + y], frame)
        case "binomial":
            k = value(rest[0], frame)
            return _gamma_ratio([x + 1], [k + 1, x - k + 1], frame)
    d = dimension(rest[0], frame)
    sign, log = _gamma_ratio([x - j / 2 for j in range(d)], [], frame)
    return sign, log + d * (d - 1) / 4 * signed_log(n.PI, frame)[1]


@value_of(n.Call)
def _function(node: n.Call, frame: Frame) -> Array:
    if node.function == "log":
        sign, log = signed_log(node.arguments[0], frame)
        return log if sign is PLUS else np.where(sign >= 0, log, log * np.nan)
    if node.function in _IN_LOG_SPACE:
        return from_log(node, frame)
    return frame.arithmetic.function(node.function)(*(value(x, frame) for x in node.arguments))


@value_of(n.Indicator)
def _indicator(node: n.Indicator, frame: Frame) -> Array:
    left, right = (np.asarray(value(side, frame), dtype=float) for side in (node.left, node.right))
    # n! / n is exact only in theory
    same = (left == right) | (abs(left - right) < limits.AGREE * np.minimum(abs(left), abs(right)))
    less = (left < right) & ~same
    truth = {"=": same, "!=": ~same, "<": less, "<=": less | same}[node.relation]
    return frame.arithmetic.lift(np.where(np.isnan(left) | np.isnan(right), np.nan, truth))


@value_of(n.Where)
def _where(node: n.Where, frame: Frame) -> Array:
    test = value(node.condition, frame) != 0
    test = test if node.is_scalar else np.asarray(test)[..., None, None]
    return np.where(test, value(node.then, frame), value(node.otherwise, frame))


@log_of(n.Where)
def _log_where(node: n.Where, frame: Frame) -> SignedLog:
    test = value(node.condition, frame) != 0
    then, otherwise = signed_log(node.then, frame), signed_log(node.otherwise, frame)
    return np.where(test, then[0], otherwise[0]), np.where(test, then[1], otherwise[1])


@value_of(n.Opaque)
def _opaque(node: n.Opaque, frame: Frame) -> Array:
    """A smooth positive function of the arguments, chosen by the name and the seed."""
    rows, cols = shape = shape_of(node, frame)
    arguments = [as_matrix(x, frame) for x in node.arguments]
    shapes = tuple(x.shape[-2:] for x in arguments)
    start, weights, level = _coefficients(frame.seed, node.name, shape, shapes)
    phase = frame.arithmetic.lift(start)
    for entries, (mixing, speeds) in zip(arguments, weights, strict=True):
        phase = phase + np.asarray((entries * mixing).sum((-2, -1)))[..., None, None] * speeds
    result = level + 0.3 * frame.arithmetic.function("sin")(phase)
    if rows == cols > 1:
        result = result + result.swapaxes(-1, -2) + 2 * np.eye(rows)
    return fitted(node, result)


@lru_cache(maxsize=256)
def _coefficients(
    seed: int, name: str, shape: tuple[int, int], arguments: tuple[tuple[int, int], ...]
) -> tuple[Array, list[tuple[Array, Array]], float]:
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    start = rng.uniform(0, 6, shape)
    weights = [(rng.uniform(0.4, 1.3, x), rng.uniform(0.6, 1.4, shape)) for x in arguments]
    return start, weights, rng.uniform(0.45, 0.6)
