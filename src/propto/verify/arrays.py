"""Handlers for matrices, and for the members of arrays."""

import math
from functools import lru_cache

import numpy as np

from propto.expr import nodes as n
from propto.expr.nodes import Expr
from propto.verify import limits
from propto.verify.arithmetic import FLOAT64, Array, everywhere
from propto.verify.core import dimension, log_of, signed_log, value, value_of
from propto.verify.frame import Frame, SignedLog
from propto.verify.limits import Undecided


def as_matrix(node: Expr, frame: Frame) -> Array:
    values = value(node, frame)
    return values[..., None, None] if node.is_scalar else values


def fitted(node: Expr, matrix: Array) -> Array:
    return matrix[..., 0, 0] if node.is_scalar else matrix


def shape_of(node: Expr, frame: Frame) -> tuple[int, int]:
    rows, cols = (dimension(size, frame) for size in node.shape)
    if rows * cols * frame.entries > limits.MOST_ENTRIES:
        raise Undecided("a matrix is too large")
    return rows, cols


@lru_cache(maxsize=64)
def _every_place(shape: tuple[int, ...]) -> tuple[Array, ...]:
    return np.ix_(*map(np.arange, shape))


def _gather(array: Array, indices: list[Array], event: int) -> Array:
    """Pick along the axes that follow the batch axes; NaN where an index is out of range."""
    batch = array.ndim - len(indices) - event
    picks = list(_every_place(array.shape[:batch]))
    inside: Array = np.True_
    for index, length in zip(indices, array.shape[batch:], strict=False):
        position = np.asarray(index, dtype=float)
        valid = (position >= 1) & (position <= length) & (position == np.floor(position))
        picks.append(np.where(valid, position - 1, 0).astype(int))
        inside = inside & valid
    picked = array[tuple(picks)]
    if everywhere(inside):
        return picked
    return np.where(inside.reshape(inside.shape + (1,) * event), picked, np.nan)


@value_of(n.Indexed)
def _indexed(node: n.Indexed, frame: Frame) -> Array:
    indices = [value(index, frame) for index in node.indices]
    return _gather(value(node.base, frame), indices, 0 if node.is_scalar else 2)


@value_of(n.Element)
def _element(node: n.Element, frame: Frame) -> Array:
    indices = [value(node.row, frame), value(node.col, frame)]
    return _gather(as_matrix(node.matrix, frame), indices, 0)


@value_of(n.Inverse)
def _inverse(node: n.Inverse, frame: Frame) -> Array:
    if node.is_scalar:
        return value(n.Div(n.ONE, node.operand), frame)
    return frame.arithmetic.inverse(value(node.operand, frame))


@log_of(n.Det)
def _log_det(node: n.Det, frame: Frame) -> SignedLog:
    if node.operand.is_scalar:
        return signed_log(node.operand, frame)
    matrix = value(node.operand, frame)
    sign, log = frame.arithmetic.signed_log_det(matrix)
    if frame.arithmetic is not FLOAT64:
        return sign, log
    # Beside Hadamard's bound, a determinant this small is the rounding error of a singular matrix.
    bound = np.log(np.abs(matrix).max(-1)).sum(-1)
    singular = log < bound + math.log(limits.CANCELLED) * max(1, matrix.shape[-1] / 8)
    return np.where(singular, 0, sign), np.where(singular, -np.inf, log)


@value_of(n.Kronecker)
def _kronecker(node: n.Kronecker, frame: Frame) -> Array:
    rows, cols = shape_of(node, frame)
    left, right = as_matrix(node.left, frame), as_matrix(node.right, frame)
    blocks = left[..., :, None, :, None] * right[..., None, :, None, :]
    return fitted(node, blocks.reshape(*blocks.shape[:-4], rows, cols))


@value_of(n.Vec)
def _vec(node: n.Vec, frame: Frame) -> Array:
    matrix = as_matrix(node.operand, frame)
    return fitted(node, matrix.swapaxes(-1, -2).reshape(*matrix.shape[:-2], -1, 1))


@value_of(n.Blocks)
def _blocks(node: n.Blocks, frame: Frame) -> Array:
    rows = [[as_matrix(block, frame) for block in row] for row in node.rows]
    batch = np.broadcast_shapes(*{block.shape[:-2] for row in rows for block in row})
    full = [[np.broadcast_to(block, batch + block.shape[-2:]) for block in row] for row in rows]
    return fitted(node, np.concatenate([np.concatenate(row, -1) for row in full], -2))


@value_of(n.Stack)
def _stack(node: n.Stack, frame: Frame) -> Array:
    length = dimension(node.size, frame)
    indices = frame.arithmetic.lift(frame.along_new_axis(np.arange(1, length + 1)))
    rows = as_matrix(node.body, frame.bind(node.variable, indices, length))
    return fitted(node, np.moveaxis(frame.spread(rows, length, 2)[..., 0], 0, -2))


@value_of(n.Transpose)
def _transpose(node: n.Transpose, frame: Frame) -> Array:
    return fitted(node, as_matrix(node.operand, frame).swapaxes(-1, -2))


@value_of(n.Trace)
def _trace(node: n.Trace, frame: Frame) -> Array:
    return as_matrix(node.operand, frame).trace(axis1=-2, axis2=-1)


@value_of(n.Identity)
def _identity(node: n.Identity, frame: Frame) -> Array:
    return fitted(node, frame.arithmetic.lift(np.eye(*shape_of(node, frame))))


@value_of(n.Filled)
def _filled(node: n.Filled, frame: Frame) -> Array:
    return fitted(node, as_matrix(node.entry, frame) * np.ones(shape_of(node, frame)))


@value_of(n.Diag)
def _diagonal(node: n.Diag, frame: Frame) -> Array:
    return fitted(node, as_matrix(node.vector, frame) * np.eye(*shape_of(node, frame)))
