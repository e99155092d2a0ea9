"""Handlers for numbers, symbols, sums, products and powers.

Products and powers have handlers in log space too, so that densities neither overflow nor vanish.
"""

from functools import reduce
from operator import add, mul

import numpy as np

from propto.expr import nodes as n
from propto.expr.nodes import Expr
from propto.verify import limits
from propto.verify.arithmetic import FLOAT64, NOUGHT, PLUS, Array, everywhere
from propto.verify.core import from_log, log_of, signed_log, to_log, value, value_of
from propto.verify.frame import Frame, SignedLog, signs_product, without_residue
from propto.verify.limits import Undecided

value_of(n.Number)(lambda node, frame: frame.arithmetic.number(node.value))
value_of(n.Symbol)(lambda node, frame: frame.lookup(node))
value_of(n.Named)(lambda node, frame: value(node.body, frame))
log_of(n.Named)(lambda node, frame: signed_log(node.body, frame))
value_of(n.Let)(lambda node, frame: value(node.body, _let(node, frame)))
log_of(n.Let)(lambda node, frame: signed_log(node.body, _let(node, frame)))
value_of(n.Neg)(lambda node, frame: -value(node.operand, frame))


def _let(node: n.Let, frame: Frame) -> Frame:
    return frame.bind(node.variable, value(node.value, frame))


@value_of(n.Constant)
def _constant(node: n.Constant, frame: Frame) -> Array:
    if node.name == "pi":
        return 4 * frame.arithmetic.function("arctan")(frame.arithmetic.lift(1))
    return frame.arithmetic.lift(np.inf)


@log_of(n.Neg)
def _log_negate(node: n.Neg, frame: Frame) -> SignedLog:
    sign, log = signed_log(node.operand, frame)
    return -sign, log


@value_of(n.Add)
def _add(node: n.Add, frame: Frame) -> Array:
    terms = [value(term, frame) for term in node.terms]
    scale = reduce(add, map(abs, terms))
    return without_residue(reduce(add, terms), scale, frame.arithmetic.cancelled)


@log_of(n.Add)
def _log_add(node: n.Add, frame: Frame) -> SignedLog | None:
    """In log space only where the plain sum has overflowed or vanished."""
    if frame.arithmetic is not FLOAT64:
        return None
    plain = to_log(value(node, frame), frame)
    if everywhere(np.isfinite(plain[1])):
        return plain
    parts = [signed_log(term, frame) for term in node.terms]
    top = reduce(np.maximum, [log for _, log in parts])
    top = np.where(np.isfinite(top), top, 0)
    terms = [sign * np.exp(log - top) for sign, log in parts]
    total = without_residue(reduce(add, terms), reduce(add, map(abs, terms)), limits.CANCELLED)
    return np.sign(total), top + np.log(abs(total))


def _factors(node: n.Mul, frame: Frame) -> tuple[list[Expr], list[Array], Array | None]:
    """The scalar factors, the values of the runs that come to 1 × 1, and the remaining matrix."""
    scalars, runs, matrix = [], [], None
    rows: Expr = n.ONE
    for factor in node.factors:
        if factor.is_scalar:
            scalars.append(factor)
            continue
        right = value(factor, frame)
        if matrix is None:
            matrix, rows = right, factor.shape.rows
            continue
        left, matrix = matrix, matrix @ right
        if frame.entries <= limits.FEW_ENTRIES:
            matrix = without_residue(matrix, abs(left) @ abs(right), frame.arithmetic.cancelled)
        if rows is n.ONE and factor.shape.cols is n.ONE:
            runs.append(matrix[..., 0, 0])
            matrix = None
    return scalars, runs, matrix


def _switches(factors: list[Expr], frame: Frame) -> list[Array]:
    """The factors whose zero outweighs an undefined one: an indicator, and the x of x log y."""
    if len(factors) == 2 and type(factors[1]) is n.Call and factors[1].function == "log":
        return [] if everywhere((x := value(factors[0], frame)) != NOUGHT) else [x]
    return [value(x, frame) for x in factors if type(x) is n.Indicator]


@value_of(n.Mul)
def _multiply(node: n.Mul, frame: Frame) -> Array:
    scalars, runs, matrix = _factors(node, frame)
    parts = [value(x, frame) for x in scalars] + runs
    if not parts:
        return matrix
    scale = np.asarray(reduce(mul, parts))
    if matrix is not None:
        product = scale[..., None, None] * matrix
        for switch in _switches(scalars, frame):
            product = np.where((switch == 0)[..., None, None], 0, product)
        return product
    if frame.arithmetic is FLOAT64 and not everywhere(np.isfinite(scale)):
        return from_log(node, frame)
    return scale


@log_of(n.Mul)
def _log_multiply(node: n.Mul, frame: Frame) -> SignedLog:
    scalars, runs, _ = _factors(node, frame)
    (sign, log), *rest = [signed_log(x, frame) for x in scalars] + [to_log(x, frame) for x in runs]
    for other_sign, other_log in rest:
        sign, log = signs_product(sign, other_sign), log + other_log
    for switch in _switches(scalars, frame):
        sign, log = np.where(switch == 0, 0, sign), np.where(switch == 0, -np.inf, log)
    return sign, log


@value_of(n.Div)
def _divide(node: n.Div, frame: Frame) -> Array:
    below = value(node.denominator, frame)
    if frame.arithmetic is not FLOAT64:
        below = np.where(below == 0, frame.arithmetic.lift(np.nan), below)
    if not node.is_scalar:
        return value(node.numerator, frame) / below[..., None, None]
    ratio = value(node.numerator, frame) / below
    if frame.arithmetic is FLOAT64 and not everywhere(np.isfinite(ratio + below)):
        return from_log(node, frame)
    return ratio


@log_of(n.Div)
def _log_divide(node: n.Div, frame: Frame) -> SignedLog:
    above, below = signed_log(node.numerator, frame), signed_log(node.denominator, frame)
    return signs_product(above[0], below[0]), above[1] - below[1]


@value_of(n.Pow)
def _power(node: n.Pow, frame: Frame) -> Array:
    exponent = value(node.exponent, frame)
    if node.is_scalar:
        if type(node.exponent) is n.Number and node.exponent.value.denominator == 1:
            return frame.arithmetic.function("power")(value(node.base, frame), exponent)
        return from_log(node, frame)
    matrix = value(node.base, frame)
    if exponent.size == 1 and float(exponent.flat[0]) in range(-9, 10):
        times = int(exponent.flat[0])
        base = frame.arithmetic.inverse(matrix) if times < 0 else matrix
        return reduce(np.matmul, [base] * abs(times), np.eye(matrix.shape[-1]))
    matrix = matrix.astype(float)
    if not np.allclose(matrix, matrix.swapaxes(-1, -2)):
        raise Undecided("a fractional power of a matrix that is not symmetric")
    spectrum, vectors = np.linalg.eigh(matrix)
    scaled = vectors * (spectrum ** exponent.astype(float)[..., None])[..., None, :]
    return frame.arithmetic.lift(scaled @ vectors.swapaxes(-1, -2))


@log_of(n.Pow)
def _log_power(node: n.Pow, frame: Frame) -> SignedLog:
    sign, log = signed_log(node.base, frame)
    exponent = value(node.exponent, frame)
    if (sign is PLUS or everywhere(sign > NOUGHT)) and everywhere(exponent != NOUGHT):
        return sign, exponent * log
    sign = frame.arithmetic.function("power")(sign, exponent)
    log = np.where(exponent == 0, 0, exponent * log)
    return sign, log + 0 * sign  # NaN for a root of a negative number
