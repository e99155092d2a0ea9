"""A log kernel as a function of unconstrained numbers."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from scipy import special

from propto.emit.python.runtime.running import State
from propto.families.draws import Array


def unconstrained(domain: str, x: Array) -> Array:
    match domain:
        case "positive" | "shape":
            return np.asarray(np.log(x))
        case "unit":
            return np.asarray(special.logit(x))
        case "correlation":
            return np.asarray(special.logit((x + 1) / 2))
        case "simplex":
            return np.asarray(np.log(x[..., :-1] / x[..., -1:]))
        case "definite":
            rows, cols = np.tril_indices(x.shape[-1])
            entries = np.linalg.cholesky(x)[..., rows, cols]
            return np.where(rows == cols, np.log(np.abs(entries)), entries)
    return x


def constrained(domain: str, free: Array) -> tuple[Array, Array | None]:
    """The inverse of `unconstrained`, and terms that add up to its log Jacobian."""
    match domain:
        case "positive":
            return np.exp(free), np.where(np.abs(free) < 340, free, -np.inf)
        case "shape":  # beyond e^25, differences of log gamma are mostly rounding
            return np.exp(free), np.where((free > -340) & (free < 25), free, -np.inf)
        case "unit" | "correlation":
            share = special.expit(free)
            return (share if domain == "unit" else 2 * share - 1), np.log(share * (1 - share))
        case "simplex":
            last = np.zeros((*free.shape[:-1], 1))
            shares = special.softmax(np.concatenate([free, last], axis=-1), axis=-1)
            return shares, np.log(shares)
        case "definite":
            size = int(np.sqrt(2 * free.shape[-1]))
            rows, cols = np.tril_indices(size)
            root = np.zeros((*free.shape[:-1], size, size))
            root[..., rows, cols] = np.where(rows == cols, np.exp(free), free)
            # A nearly singular proposal is refused before anything tries to factor it.
            pivots = np.diagonal(root, axis1=-2, axis2=-1)
            sound = (pivots > 1e-6 * np.abs(root).max(axis=-1)).all(axis=-1, keepdims=True)
            jacobian = np.where(sound, (rows == cols) * (size + 1 - rows) * free, -np.inf)
            return np.where(sound[..., None], root @ root.mT, np.eye(size)), jacobian
    return free, None


class Target:
    """A log kernel of several unknowns, laid end to end in arrays of shape (*batch, size)."""

    def __init__(
        self,
        log_kernel: Callable[..., Array],
        domains: tuple[str, ...],
        batch: tuple[int, ...],
        values: State,
    ) -> None:
        parts = list(map(unconstrained, domains, values))
        self.log_kernel, self.domains, self.batch = log_kernel, domains, batch
        self.shapes = [x.shape for x in parts]
        self.start = np.concatenate([x.reshape(*batch, -1) for x in parts], axis=-1)

    def unpacked(self, x: Array) -> tuple[State, Array]:
        """The unknowns, and the log Jacobian."""
        values, first, jacobian = [], 0, np.zeros(self.batch)
        for domain, shape in zip(self.domains, self.shapes, strict=True):
            last = first + math.prod(shape[len(self.batch) :])
            value, terms = constrained(domain, x[..., first:last].reshape(shape))
            if terms is not None:
                jacobian += terms if terms.shape == self.batch else batch_sums(terms, self.batch)
            values.append(value)
            first = last
        return tuple(values), jacobian

    def __call__(self, x: Array) -> Array:
        try:
            return self.heights(x)
        except np.linalg.LinAlgError:  # a wild proposal, which must not stop the other chains
            heights = np.full(self.batch, -np.inf)
            for chain in range(len(x)):
                alone = self.start.copy()
                alone[chain] = x[chain]
                with suppress(np.linalg.LinAlgError):
                    heights[chain] = self.heights(alone)[chain]
            return heights

    def heights(self, x: Array) -> Array:
        values, jacobian = self.unpacked(x)
        height = self.log_kernel(*values) + jacobian
        return np.where(height < np.inf, height, -np.inf)


def batch_sums(terms: Array, batch: tuple[int, ...]) -> Array:
    return np.asarray(terms.reshape(*batch, -1).sum(axis=-1))
