"""Linear algebra on stacks of matrices.

Arguments have equally many leading axes, so a right side with one axis fewer is a vector.
"""

from __future__ import annotations

import math

import numpy as np

from propto.families.draws import Array


def matvec(matrix: Array, vector: Array) -> Array:
    return np.asarray(np.einsum("...ij,...j->...i", matrix, vector))


def join(*blocks: Array, axis: int) -> Array:
    """Concatenate along an axis counted from the end, broadcasting the axes before it."""
    leading = np.broadcast_shapes(*(block.shape[:axis] for block in blocks))
    return np.concatenate([np.broadcast_to(x, leading + x.shape[axis:]) for x in blocks], axis)


def solve(matrix: Array, right: Array) -> Array:
    if right.ndim < matrix.ndim:
        return np.linalg.solve(matrix, right[..., None])[..., 0]
    return np.linalg.solve(matrix, right)


def solve_transposed(root: Array, right: Array) -> Array:
    """Solve Rᵀx = b. Reversed, Rᵀ is upper triangular, so elimination never pivots."""
    axis = -1 if right.ndim < root.ndim else -2
    return np.flip(solve(root.mT[..., ::-1, ::-1], np.flip(right, axis)), axis)


def upper_root(matrix: Array) -> Array:
    """The upper-triangular R with RᵀR = matrix."""
    return np.linalg.cholesky(matrix).mT


def triangle(design: Array) -> Array:
    """The R of A = QR."""
    return np.asarray(np.linalg.qr(design, mode="r"))


def gram_root(design: Array) -> Array:
    """The upper-triangular R with RᵀR = AᵀA. Forming AᵀA would square the condition number."""
    return full_rank(triangle(design))


def full_rank(root: Array) -> Array:
    pivots = np.abs(np.diagonal(root, axis1=-2, axis2=-1))
    lengths = np.linalg.norm(root, axis=-2)
    if pivots.shape != lengths.shape or np.any(pivots <= 1e-13 * lengths):
        raise np.linalg.LinAlgError("the design matrix does not have full column rank")
    return root


def least_squares(design: Array, target: Array) -> Array:
    """The x that minimises ‖Ax − c‖, from the QR factor of [A c]."""
    size, vector = design.shape[-1], target.ndim < design.ndim
    columns = target[..., None, :] if vector else target.mT
    root = triangle(join(design.mT, columns, axis=-2).mT)[..., :size, :]
    solution = solve(full_rank(root[..., :size]), root[..., size:])
    return solution[..., 0] if vector else solution


def log_det_of_square(root: Array) -> Array:
    """log |RᵀR| for a triangular R."""
    return np.asarray(2 * np.log(np.abs(np.diagonal(root, axis1=-2, axis2=-1))).sum(axis=-1))


def log_abs_det(matrix: Array) -> Array:
    return np.asarray(np.linalg.slogdet(matrix).logabsdet)


def symmetric_power(matrix: Array, exponent: Array) -> Array:
    values, vectors = np.linalg.eigh(matrix)
    scaled = vectors * values[..., None, :] ** np.asarray(exponent)[..., None, None]
    return np.asarray(scaled @ vectors.mT)


def orthonormal_rows(*columns: Array) -> Array:
    """Orthonormal rows that span these columns: they shorten a residual and keep its length."""
    return np.linalg.qr(np.column_stack(columns)).Q.T


def diagonalising_basis(first: Array, second: Array) -> Array:
    """A W that makes both WᵀAᵀAW and WᵀBᵀBW diagonal, as in the generalised SVD."""
    roots = [triangle(x) / (np.linalg.norm(x) or 1) for x in (first, second)]
    rotation, root = np.linalg.qr(np.vstack(roots))
    return solve(full_rank(root), np.linalg.svd(rotation[: len(roots[0])]).Vh.T)


def reorthogonalised(loadings: Array) -> Array:
    """Undo the rounding that would leak a huge response from one column into the others."""
    gram = loadings.T @ loadings
    squares = np.diagonal(gram)
    sizeable = np.where(squares > 1e-20 * squares.max(), squares, np.inf)
    return np.asarray(loadings - (loadings / sizeable) @ (gram - np.diag(squares)))


def column_squares(matrix: Array) -> Array:
    return np.asarray((matrix**2).sum(axis=-2))


def sum_by_label(values: Array, labels: Array, levels: int, axis: int) -> Array:
    """Along the axis, the total of the values that carry each label from 1 to `levels`."""
    shape = np.broadcast(values, labels).shape
    before, after = math.prod(shape[:axis]), math.prod(shape[axis + 1 :])
    firsts = np.arange(before)[:, None] * (levels * after) + np.arange(-after, 0)
    cells = firsts.reshape(*shape[:axis], 1, *shape[axis + 1 :]) + np.intp(labels) * after
    if np.shape(values) != shape:
        values = values + np.zeros(shape)
    totals = np.bincount(cells.ravel(), np.ravel(values), before * levels * after)
    return totals.reshape(*shape[:axis], levels, *shape[axis + 1 :])


def split_totals(early: Array, late: Array) -> Array:
    """For k from 0 to n, the total of the first k early terms and of the late ones after them."""
    early, late = np.broadcast_arrays(early, late)
    totals = np.zeros((*early.shape[:-1], early.shape[-1] + 1))
    totals[..., 1:] = early.cumsum(axis=-1)
    totals[..., :-1] += late[..., ::-1].cumsum(axis=-1)[..., ::-1]
    return totals


def log1p_exp(x: Array) -> Array:
    return np.asarray(np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))))


def log_sum_exp(logs: Array) -> Array:
    return np.asarray(np.logaddexp.reduce(logs, axis=-1))


def vector_of(*entries: Array | float) -> Array:
    return np.stack(np.broadcast_arrays(*entries), axis=-1, dtype=float)


def stack_columns(matrix: Array) -> Array:
    return matrix.mT.reshape(*matrix.shape[:-2], -1, 1)


def kronecker(left: Array, right: Array) -> Array:
    product = left[..., :, None, :, None] * right[..., None, :, None, :]
    return np.reshape(product, (*product.shape[:-4], left.shape[-2] * right.shape[-2], -1))


def block_matrix(*blocks: Array, width: int) -> Array:
    rows = [blocks[k : k + width] for k in range(0, len(blocks), width)]
    return join(*(join(*row, axis=-1) for row in rows), axis=-2)
