"""Updates for a conditional that is no standard law."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from propto.emit.python.runtime.checks import require
from propto.emit.python.runtime.climbing import climb
from propto.emit.python.runtime.running import State
from propto.emit.python.runtime.targets import Target
from propto.families.draws import Array


class Stepper:
    """Metropolis steps that leave a fitted Student t invariant, and slice steps along its axes.

    The t is fitted in warm-up, first to the curvature and then to the draws, and is fixed after it.
    The members of a batch, (chains, *plates), move independently.
    """

    def __init__(
        self, name: str, domains: tuple[str, ...], batch: tuple[int, ...], warmup: int
    ) -> None:
        self.name, self.domains, self.batch, self.warmup = name, domains, batch, warmup
        self.refits = {int(warmup * share) for share in (0.06, 0.12, 0.25, 0.5, 0.85)}
        self.sweeps, self.fitted = 0, False
        self.history: list[Array] = []
        # How much of the state a proposal replaces, and what share of it a step does on average.
        self.renewal, self.efficiency = np.ones(batch[1:]), 0.0

    def step(
        self, rng: np.random.Generator, log_kernel: Callable[..., Array], values: State
    ) -> State:
        self.target = Target(log_kernel, self.domains, self.batch, values)
        self.x, self.height = self.target.start, self.target(self.target.start)
        size = self.x.shape[-1]
        if not self.sweeps:
            self.adopt(np.zeros(self.x.shape[1:]), np.eye(size) * np.ones((*self.x.shape[1:], 1)))
        self.sweeps += 1
        if self.height.min() == -np.inf and not self.find_support(rng):
            return values
        if self.sweeps in (2, 8, 20, 45, 90) and 2 * self.sweeps < self.warmup:
            # A fit costs about size² evaluations, so a large one is repeated only if it failed.
            failing = 0.3 if self.sweeps < 45 and size < 30 else 0.01 * (self.sweeps in (2, 45))
            if 1 < size <= 400 and self.efficiency < failing:
                self.fit_curvature()
            self.catch_up()
        self.advance(rng, size)
        if self.tuning:
            self.fit_draws()
        return self.target.unpacked(self.x)[0]

    @property
    def tuning(self) -> bool:
        return self.sweeps <= self.warmup

    def advance(self, rng: np.random.Generator, size: int) -> None:
        """Enough proposals to renew about half the state, and slices for what the t misses."""
        if not self.fitted:
            for axis in rng.permutation(size)[:30].tolist():
                self.slide(rng, axis, 10 if rng.random() < 0.1 else 1)
            return
        most = min((3 if self.batch[1:] else 5) + size // 2, 12)
        for _ in range(min(math.ceil(0.55 / (self.efficiency + 1e-3)), most)):
            self.metropolis(rng)
        if rng.random() < (0.15 if self.efficiency > 0.3 else 1):
            self.slide(rng, int(rng.integers(size)), 10 if rng.random() < 0.1 else 1)
        if size <= 2 and not self.batch[1:] and 2 * self.sweeps < self.warmup and self.sweeps % 2:
            self.slide(rng, int(rng.integers(size)), 30)  # the fit should know of other modes

    def move(self, chosen: Array, x: Array, height: Array) -> None:
        self.x = np.where(chosen[..., None], x, self.x)
        self.height = np.where(chosen, height, self.height)

    def find_support(self, rng: np.random.Generator) -> bool:
        """Search at all scales. In the first sweeps, another unknown may be the one at fault."""
        for _ in range(400):
            x = rng.standard_normal(self.x.shape) * 10 ** rng.uniform(-6, 6, (*self.batch, 1))
            height = self.target(x)
            self.move((self.height == -np.inf) & (height > -np.inf), x, height)
            if self.height.min() > -np.inf:
                return True
        message = f"no value of {self.name} is possible: the data are outside the support"
        require(self.sweeps < min(self.warmup, 5), message)
        return False

    def slide(self, rng: np.random.Generator, axis: int, widening: int) -> None:
        """Neal's (2003) shrinking interval, which is widened for heavy tails and far modes."""
        origin, direction = self.x, self.axes[..., axis]
        width = self.widths[..., axis] * widening
        level = self.height - rng.standard_exponential(self.batch)
        left = -width * rng.random(self.batch)
        right, jump, waiting = left + width, np.zeros(self.batch), np.ones(self.batch, bool)
        for _ in range(200):
            offset = left + (right - left) * rng.random(self.batch)
            x = origin + offset[..., None] * direction
            height = self.target(x)
            inside = waiting & (height >= level)
            self.move(inside, x, height)
            jump, waiting = np.where(inside, offset, jump), waiting & ~inside
            if not waiting.any():
                break
            left, right = np.where(offset < 0, offset, left), np.where(offset < 0, right, offset)
        if self.tuning:
            rate = 0.3 if self.sweeps < 0.85 * self.warmup else 0.05
            self.widths[..., axis] += rate * (
                6 * np.abs(jump).mean(axis=0) - self.widths[..., axis]
            )

    def metropolis(self, rng: np.random.Generator) -> None:
        """A Crank-Nicolson step: at most a fresh draw from the t, at least a random walk."""
        here, df = self.whitened(self.x), 4 + 2 * self.x.shape[-1]
        total, before = df + self.x.shape[-1], df + np.vecdot(here, here)
        spread = np.sqrt(
            self.renewal * (2 - self.renewal) * before / rng.chisquare(total, self.batch)
        )
        there = (1 - self.renewal)[..., None] * here
        there += spread[..., None] * rng.standard_normal(here.shape)
        x = self.centre + (self.axes @ there[..., None])[..., 0]
        height = self.target(x)
        log_ratio = (
            height - self.height + total / 2 * np.log((df + np.vecdot(there, there)) / before)
        )
        accepted = log_ratio > -rng.standard_exponential(self.batch)
        self.move(accepted, x, height)
        if self.tuning:
            share = accepted.mean(axis=0)
            self.efficiency += 0.03 * (float(np.mean(share * self.renewal)) - self.efficiency)
            # In few dimensions, long jumps pay even if most fail: they also cross between modes.
            aim = 0.25 * self.x.shape[-1] / (self.x.shape[-1] + 2)
            self.renewal = np.clip(self.renewal * np.exp(0.075 * (share / aim - 1)), 1e-6, 1)

    def whitened(self, x: Array) -> Array:
        return np.asarray((self.whitener @ (x - self.centre)[..., None])[..., 0])

    def adopt(self, centre: Array, axes: Array) -> None:
        self.centre, self.axes, self.widths = centre, axes, np.full(centre.shape, 6.0)
        self.whitener, self.fitted = np.linalg.solve(axes, np.eye(axes.shape[-1])), self.sweeps > 0

    def fit_curvature(self) -> None:
        """Every chain climbs, and the highest gives the fit."""
        self.x, axes = climb(self.target, self.x)
        self.height = self.target(self.x)
        self.adopt(self.highest(self.x), self.highest(axes))
        self.renewal, self.history = np.ones(self.batch[1:]), []

    def catch_up(self) -> None:
        """A chain that is far below another, in a poor local mode or on its way up, joins it."""
        x = self.highest(self.x) + np.zeros(self.x.shape)
        height = self.target(x)
        behind = height > self.height + 15 + 2 * x.shape[-1]
        self.move(behind, x, height)
        if behind.any():
            self.history = []

    def highest(self, values: Array) -> Array:
        return np.asarray(values[self.height.argmax(axis=0), *np.indices(self.batch[1:])])

    def fit_draws(self) -> None:
        """Correct the fit by the draws since the last time, as far as their two halves agree."""
        self.history.append(self.x)
        if self.sweeps not in self.refits or len(self.history) < 10:
            return
        count, size = len(self.history) * 2 // 5, self.x.shape[-1]
        white, self.history = self.whitened(np.array(self.history[-2 * count :])), []
        halves = white.reshape(2, -1, *white.shape[2:])
        shift = credible(halves.mean(axis=1))
        halves = halves - halves.mean(axis=(0, 1))
        sds = np.sqrt((halves**2).mean(axis=1)) + 1e-9
        scaled = np.moveaxis(halves / sds[:, None], 1, -1)
        excess = scaled @ scaled.mT / halves.shape[1] * (1 - np.eye(size))
        excess = credible(excess.reshape(*sds.shape[:-1], -1)).reshape(self.axes.shape)
        values, vectors = np.linalg.eigh(np.eye(size) + excess)
        turn = vectors * np.sqrt(np.maximum(values, 0) + 1 / halves.shape[1])[..., None, :]
        turn *= np.exp(credible(np.log(sds)))[..., None]
        self.adopt(self.centre + (self.axes @ shift[..., None])[..., 0], self.axes @ turn)


def credible(pair: Array) -> Array:
    """The mean of two estimates of a vector, shrunk to 0 by the noise that their gap shows."""
    mean, gap = (pair[0] + pair[1]) / 2, (pair[0] - pair[1]) / 2
    share = 1 - np.vecdot(gap, gap) / (np.vecdot(mean, mean) + 1e-300)
    return np.asarray(mean * np.maximum(share, 0)[..., None])
