"""Newton's method by finite differences, which finds a target's bulk and its shape in warm-up."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations

import numpy as np

from propto.families.draws import Array


def climb(target: Callable[[Array], Array], x: Array) -> tuple[Array, Array]:
    """A point near a mode, and the columns of a square root of the covariance that it suggests."""
    size, height = x.shape[-1], target(x)
    axes = 0.3 * np.eye(size) * np.ones((*x.shape, 1))
    for _ in range(30):
        # The drop that a probe should cause: a third of an sd, unless rounding would hide that.
        drop = np.maximum(0.1, 1e-7 * np.abs(height))[..., None]
        axes, slopes, bends = probe(target, x, height, axes, drop)
        values, vectors = np.linalg.eigh(bends / drop[..., None])
        turn = vectors / np.sqrt(np.maximum(np.abs(values), 1e-4))[..., None, :]
        axes = axes @ turn
        newton = (axes @ turn.mT @ (slopes / drop)[..., None])[..., 0]
        origin, before = x, height
        for length in (2.0**-10, 2.0**-7, 2.0**-4, 0.25, 0.5, 1, 2, 8, 32, 128):
            trial = origin + length * newton
            found = target(trial)
            x, height = np.where((found > height)[..., None], trial, x), np.maximum(found, height)
        if (height - before).max() < 1 + size / 8 and np.abs(values).min() > 0.02:
            break
    return x, axes / np.sqrt(drop)[..., None]


def probe(
    target: Callable[[Array], Array], x: Array, height: Array, axes: Array, drop: Array
) -> tuple[Array, Array, Array]:
    """Axes stretched to cause about this drop, and the first and minus the second differences."""
    size, stretch = x.shape[-1], np.ones(x.shape)
    for _ in range(16):
        axes = axes * stretch[..., None, :]
        up, down = (
            np.stack([target(x + sign * axes[..., k]) - height for k in range(size)], axis=-1)
            for sign in (1, -1)
        )
        stretch = np.clip(np.sqrt(drop / np.abs(up + down)), 0.1, 5)
        if np.all((stretch > 0.4) & (stretch < 2.5)):
            break
    bends: Array = np.zeros(axes.shape)
    bends[..., range(size), range(size)] = -(up + down)
    for j, k in combinations(range(size), 2):
        both = target(x + axes[..., j] + axes[..., k]) - height
        bends[..., j, k] = bends[..., k, j] = up[..., j] + up[..., k] - both
    slopes, bends = (np.nan_to_num(y, posinf=0, neginf=0) for y in ((up - down) / 2, bends))
    return axes, slopes, bends
