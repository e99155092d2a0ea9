"""Ranks that decide whether a posterior is proper."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from scipy import optimize

from propto.families.draws import Array


def column_rank(design: Array) -> int:
    """Whatever the units of the columns."""
    lengths = np.linalg.norm(design, axis=0)
    scaled = design[:, lengths > 0] / lengths[lengths > 0]
    return int(np.linalg.matrix_rank(scaled, tol=1e-12)) if scaled.size else 0


def has_full_rank(design: Array) -> bool:
    return column_rank(design) == len(design.T)


def above_rounding(squares: Array, *data: Array) -> Array:
    """Whether a sum of squares is more than what an exact fit to the data would leave."""
    return np.asarray(squares > 1e-28 * sum(np.sum(x**2) for x in data))


class Ranks:
    """What the data can tell apart, read off a predictor by moving each coefficient in turn."""

    def __init__(
        self,
        predictor: Callable[..., Array],
        shapes: dict[str, tuple[int, ...]],
        flat: tuple[str, ...],
        cells: tuple[int, ...],
    ) -> None:
        self.predictor, self.shapes, self.cells = predictor, shapes, cells
        self.design = np.hstack([np.empty((math.prod(cells), 0)), *map(self.columns, flat)])
        self.rank = column_rank(self.design)
        self.identified = self.rank == self.design.shape[1]
        self.residual_df = len(self.design) - self.rank

    def columns(self, name: str) -> Array:
        """From a generic point, so that a product of coefficients is not taken for zero."""
        size, rng = math.prod(self.shapes[name]), np.random.default_rng(0)
        point = {key: rng.uniform(1, 2, (1, *shape)) for key, shape in self.shapes.items()}
        point[name] = point[name] + np.eye(size + 1, size, -1).reshape(-1, *self.shapes[name])
        values = np.broadcast_to(self.predictor(**point), (size + 1, *self.cells))
        return np.asarray((values[1:] - values[0]).reshape(size, -1).T)

    def spare(self, name: str) -> int:
        """The directions of a random effect that no flat one shares; plenty, if it has many."""
        size = math.prod(self.shapes[name]) - self.rank
        if size > 16:
            return size
        return column_rank(np.hstack([self.design, self.columns(name)])) - self.rank

    def overlap(self, lowest: Array, highest: Array) -> bool:
        """Whether every direction of the flat coefficients makes some observation less likely.

        One that can only help does not move the predictor, except down where the data are at their
        lowest possible value and up where they are at their highest.
        """
        lowest, highest = (np.broadcast_to(x, self.cells).ravel() for x in (lowest, highest))
        design = self.design / np.abs(self.design).max(axis=0)
        moves = optimize.LinearConstraint(design, -1.0 * lowest, 1.0 * highest)
        gains = (1.0 * highest - lowest) @ design
        return bool(optimize.milp(-gains, constraints=moves, bounds=(-np.inf, np.inf)).fun > -0.5)
