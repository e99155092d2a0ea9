"""Updates for a conditional that is no standard law."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from propto.emit.python.runtime.checks import require
from propto.emit.python.runtime.running import State
from propto.families.draws import Array


def unconstrained(domain: str, x: Array) -> Array:
    match domain:
        case "positive":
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


class Slice:
    """Slice steps along a set of axes, and Metropolis proposals from a fitted Student t.

    The axes, their widths and the t are learnt during warm-up and then fixed. The members of a
    batch, (chains, *plates), move independently.
    """

    def __init__(
        self, name: str, domains: tuple[str, ...], batch: tuple[int, ...], warmup: int
    ) -> None:
        self.name, self.domains, self.batch, self.warmup = name, domains, batch, warmup
        self.refits = {int(warmup * share) for share in (0.06, 0.12, 0.25, 0.5, 0.85)}
        self.sweeps, self.acceptance = 0, 0.0
        self.history: list[Array] = []
        self.centre: Array | None = None

    def step(
        self,
        rng: np.random.Generator,
        log_kernel: Callable[..., Array],
        values: State,
    ) -> State:
        parts = list(map(unconstrained, self.domains, values))
        self.shapes, self.log_kernel = [x.shape for x in parts], log_kernel
        self.x = np.concatenate([x.reshape(*self.batch, -1) for x in parts], axis=-1)
        size = self.x.shape[-1]
        if not self.sweeps:
            self.axes = self.whitener = np.eye(size) * np.ones((*self.batch[1:], 1, 1))
            self.widths = np.full((*self.batch[1:], size), 4.0)
        self.sweeps += 1
        self.height = self.log_density(self.x)
        if self.height.min() == -np.inf and not self.find_support(rng):
            return values
        tuning = self.sweeps <= self.warmup
        if self.centre is not None and (tuning or self.acceptance > 0.1):
            accepted = self.metropolis(rng, self.centre)
            self.acceptance += tuning * 0.05 * (accepted - self.acceptance)
        if tuning or self.acceptance < 0.5:
            for axis in range(size):
                self.slide(rng, axis, tuning)
        elif rng.random() < 0.2:  # the fitted t may miss a tail
            self.slide(rng, int(rng.integers(size)), tuning)
        if tuning:
            self.learn()
        return self.unpacked(self.x)[0]

    def unpacked(self, x: Array) -> tuple[State, Array | float]:
        values, first = [], 0
        jacobian: Array | float = 0.0
        for domain, shape in zip(self.domains, self.shapes, strict=True):
            last = first + math.prod(shape[len(self.batch) :])
            value, terms = constrained(domain, x[..., first:last].reshape(shape))
            if terms is not None:
                jacobian = jacobian + terms.reshape(*self.batch, -1).sum(axis=-1)
            values.append(value)
            first = last
        return tuple(values), jacobian

    def log_density(self, x: Array) -> Array:
        values, jacobian = self.unpacked(x)
        height = self.log_kernel(*values) + jacobian + np.zeros(self.batch)
        return np.where(np.isfinite(height), height, -np.inf)

    def move(self, chosen: Array, x: Array, height: Array) -> None:
        self.x = np.where(chosen[..., None], x, self.x)
        self.height = np.where(chosen, height, self.height)

    def find_support(self, rng: np.random.Generator) -> bool:
        """Search at all scales. In the first sweeps, another unknown may be the one at fault."""
        for _ in range(400):
            x = rng.standard_normal(self.x.shape) * 10 ** rng.uniform(-6, 6, (*self.batch, 1))
            height = self.log_density(x)
            self.move((self.height == -np.inf) & (height > -np.inf), x, height)
            if self.height.min() > -np.inf:
                return True
        message = f"no value of {self.name} is possible: the data are outside the support"
        require(self.sweeps < min(self.warmup, 5), message)
        return False

    def slide(self, rng: np.random.Generator, axis: int, tuning: bool) -> None:
        """Neal's (2003) shrinking interval; one in ten is far wider, for heavy tails."""
        origin, direction = self.x, self.axes[..., axis]
        width = self.widths[..., axis] * (10 if rng.random() < 0.1 else 1)
        level = self.height - rng.standard_exponential(self.batch)
        left = -width * rng.random(self.batch)
        right, jump, waiting = left + width, np.zeros(self.batch), np.ones(self.batch, bool)
        for _ in range(200):
            offset = left + (right - left) * rng.random(self.batch)
            x = origin + offset[..., None] * direction
            height = self.log_density(x)
            inside = waiting & (height >= level)
            self.move(inside, x, height)
            jump, waiting = np.where(inside, offset, jump), waiting & ~inside
            if not waiting.any():
                break
            left, right = np.where(offset < 0, offset, left), np.where(offset < 0, right, offset)
        if tuning:
            rate = 0.3 if self.sweeps < 0.85 * self.warmup else 0.05
            self.widths[..., axis] += rate * (
                6 * np.abs(jump).mean(axis=0) - self.widths[..., axis]
            )

    def metropolis(self, rng: np.random.Generator, centre: Array) -> float:
        size = self.x.shape[-1]
        df = 4 + size
        noise = rng.standard_normal(self.x.shape) / np.sqrt(
            rng.chisquare(df, (*self.batch, 1)) / df
        )
        x = centre + (self.axes @ noise[..., None])[..., 0]
        here = (self.whitener @ (self.x - centre)[..., None])[..., 0]
        spreads = (df + np.vecdot(noise, noise)) / (df + np.vecdot(here, here))
        height = self.log_density(x)
        log_ratio = height - self.height + (df + size) / 2 * np.log(spreads)
        accepted = log_ratio > -rng.standard_exponential(self.batch)
        self.move(accepted, x, height)
        return float(accepted.mean())

    def learn(self) -> None:
        """Turn the axes so that the draws since the last time look uncorrelated along them."""
        self.history.append(self.x)
        if self.sweeps not in self.refits or len(self.history) < 10:
            return
        recent, self.history = np.array(self.history[len(self.history) // 5 :]), []
        white = (self.whitener @ (recent - recent.mean(axis=0))[..., None])[..., 0]
        count, size = recent.shape[0] * recent.shape[1], recent.shape[-1]
        covariance = np.einsum("tc...i,tc...j->...ij", white, white) / count
        sds = np.sqrt(np.diagonal(covariance, axis1=-2, axis2=-1))[..., None] + 1e-12
        values, vectors = np.linalg.eigh(covariance / sds / sds.mT)
        turn = sds * vectors * np.sqrt(np.maximum(values, 0) + size / count)[..., None, :]
        self.axes, self.whitener = self.axes @ turn, np.linalg.solve(turn, self.whitener)
        self.centre = recent.mean(axis=(0, 1))
        self.widths[...] = 6
