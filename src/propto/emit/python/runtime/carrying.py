"""Steps for unknowns that a plate pins down, and that cannot integrate it out."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import linalg

from propto.emit.python.runtime.paths import PathStepper
from propto.emit.python.runtime.running import State
from propto.emit.python.runtime.stepping import Stepper
from propto.emit.python.runtime.targets import batch_sums, constrained, unconstrained
from propto.families.draws import Array


class Carrier:
    """Moves a block of unknowns, and with it a plate whose members keep their standard scores.

    The scores are under a normal approximation to the members' conditional, found by Newton steps
    from a centre that is learnt in warm-up. Any approximation gives a valid step, and a good one
    makes it as free as if the plate were integrated out. Members are measured from the centre, in
    units of `spread`.
    """

    def __init__(
        self, name: str, domains: tuple[str, ...], shape: tuple[int, ...], warmup: int
    ) -> None:
        self.domain, self.shape, self.warmup = domains[-1], shape, warmup
        self.centre, self.spread, self.rough = np.zeros(shape), np.ones(shape), True
        self.history: list[Array] = []
        self.slopes: Array | None = None
        self.stepper, self.alone = (Stepper(name, domains[:-1], shape[:1], warmup) for _ in "12")
        self.scorer: Stepper | Refresher = Stepper(name, ("real",), shape, warmup)
        self.plate: Stepper | PathStepper = Stepper(name, domains[-1:], shape, warmup)

    def step(
        self,
        rng: np.random.Generator,
        log_kernel: Callable[..., Array],
        terms: Callable[..., Array],
        values: State,
    ) -> State:
        """The plate comes last in `values` and in both functions; `terms` has one a member."""
        block, members, self.terms = values[:-1], values[-1], terms
        if self.rough:  # plain steps in turn, unless the approximation has proved good
            (members,) = self.plate.step(rng, partial(terms, *block), (members,))
            block = self.alone.step(rng, lambda *x: log_kernel(*x, members), block)
        free = unconstrained(self.domain, members)
        if self.stepper.sweeps < self.warmup // 4:
            self.follow(block, free)
        mean, root = self.approximation(block)
        scores = self.multiplied(root, (free - self.centre) / self.spread - mean)
        (scores,) = self.scorer.step(
            rng, lambda x: self.heights(block, mean + self.divided(root, x)), (scores,)
        )

        def carried(*block: Array) -> tuple[Array, Array]:
            mean, root = self.approximation(block)
            members, jacobian = self.members(mean + self.divided(root, scores))
            return members, batch_sums(jacobian - np.log(root[-1]), self.shape[:1])

        def kernel(*block: Array) -> Array:
            members, jacobian = carried(*block)
            return np.asarray(log_kernel(*block, members) + jacobian)

        moved = self.stepper.step(rng, kernel, block)
        return (*moved, carried(*moved)[0])

    def follow(self, block: State, free: Array) -> None:
        """The centre is at first each chain's own state, and then the average of its states.

        At the end the members are regressed on the block, which gives Newton a better start.
        """
        rate = 2 / max(self.stepper.sweeps - 30, 2)
        self.centre += rate * (free - self.centre)
        sds = 1 / self.newton(block, np.zeros(self.shape))[1][-1]
        self.spread += rate * (
            (self.spread * np.clip(1.5 * sds, 0.1, 2)).mean(axis=0) - self.spread
        )
        if self.stepper.sweeps >= 25:
            self.history.append(np.hstack([self.features(block), free.reshape(len(free), -1)]))
        if self.stepper.sweeps == self.warmup // 4 - 1 and self.history:
            self.rough, size = self.scorer.efficiency < 0.75, self.features(block).shape[1]
            features, members = np.hsplit(np.vstack(self.history), [size])
            if len(features) > 4 * size:
                self.slopes = np.linalg.lstsq(features, members, rcond=None)[0]

    def features(self, block: State) -> Array:
        parts = (x.reshape(len(x), -1) for x in map(unconstrained, self.stepper.domains, block))
        return np.hstack([np.ones((self.shape[0], 1)), *parts])

    def members(self, offsets: Array) -> tuple[Array, Array | float]:
        """With their log Jacobians."""
        members, jacobian = constrained(self.domain, self.centre + self.spread * offsets)
        return members, 0.0 if jacobian is None else jacobian

    def heights(self, block: State, offsets: Array) -> Array:
        members, jacobian = self.members(offsets)
        return np.asarray(self.terms(*block, members) + jacobian)

    def approximation(self, block: State) -> tuple[Array, Array]:
        """The mean of the members, and the diagonals of a triangular root of their precision."""
        mean = np.zeros(self.shape)
        if self.slopes is not None:
            guess = (self.features(block) @ self.slopes).reshape(self.shape)
            mean = (guess - self.centre) / self.spread
        for _ in range(2 if self.slopes is None else 1):
            change, root = self.newton(block, mean)
            mean = mean + change
        return mean, root

    def newton(self, block: State, at: Array) -> tuple[Array, Array]:
        down, middle, up = (self.heights(block, at + offset) for offset in (-1, 0, 1))
        sound = np.isfinite(down + middle + up)
        bend = np.maximum(np.where(sound, 2 * middle - up - down, 1), 1e-4)
        return np.where(sound, (up - down) / (2 * bend), 0), np.sqrt(bend)[None]

    def multiplied(self, root: Array, offsets: Array) -> Array:
        return np.asarray(root[-1] * offsets)

    def divided(self, root: Array, scores: Array) -> Array:
        return np.asarray(scores / root[-1])


class PathCarrier(Carrier):
    """For terms that hold a member and the one before it, so that the precision is tridiagonal."""

    def __init__(
        self, name: str, domains: tuple[str, ...], shape: tuple[int, ...], warmup: int
    ) -> None:
        super().__init__(name, domains, shape, warmup)
        self.scorer, self.plate = Refresher(warmup), PathStepper(name, domains[-1:], shape, warmup)
        # Moving every other member changes each term through one of its two members only.
        self.even = np.arange(shape[1]) % 2 == 0
        self.probes = [sign * x for x in (self.even, ~self.even) for sign in (1, -1)] + [1]

    def newton(self, block: State, at: Array) -> tuple[Array, Array]:
        changes = np.array([self.heights(block, at + x) for x in self.probes])
        changes -= self.heights(block, at)
        changes = np.where(np.abs(changes) < 1e100, changes, 0)
        up, down = np.where(self.even, changes[:2], changes[2:4])
        up_before, down_before = np.where(self.even, changes[2:4], changes[:2])
        # Each term's own 2 × 2 block is made semi-definite, and so then is their sum.
        bend, bend_before = np.maximum(-up - down, 0), np.maximum(-up_before - down_before, 0)
        limit = np.sqrt(bend * bend_before)
        cross = np.clip(up + up_before - changes[4], -limit, limit)
        cross[:, 0], slope = 0, (up - down) / 2
        slope[:, :-1] += (up_before - down_before)[:, 1:] / 2
        bend[:, :-1] += bend_before[:, 1:]
        bands = np.array([cross.ravel(), bend.ravel() * (1 + 1e-12) + 1e-6])
        root = linalg.cholesky_banded(bands, check_finite=False)
        change = linalg.cho_solve_banded((root, False), slope.ravel(), check_finite=False)
        return change.reshape(self.shape), root.reshape(2, *self.shape)

    def multiplied(self, root: Array, offsets: Array) -> Array:
        return np.asarray(root[1] * offsets + np.roll(root[0] * offsets, -1))

    def divided(self, root: Array, scores: Array) -> Array:
        solved = linalg.lapack.dtbtrs(root.reshape(2, -1), scores.reshape(-1, 1))[0]
        return np.asarray(solved.reshape(self.shape))


class Refresher:
    """Crank-Nicolson steps of all the scores at once: exact draws, if the path is normal."""

    def __init__(self, warmup: int) -> None:
        self.tunings, self.renewal, self.efficiency = warmup, 1.0, 0.0

    def step(self, rng: np.random.Generator, terms: Callable[..., Array], values: State) -> State:
        (scores,) = values
        noise = np.sqrt(self.renewal * (2 - self.renewal)) * rng.standard_normal(scores.shape)
        proposal = (1 - self.renewal) * scores + noise
        old, new = ((terms(x) + x**2 / 2).sum(axis=1) for x in (scores, proposal))
        accepted = new - old > -rng.standard_exponential(len(scores))
        if self.tunings:
            self.tunings -= 1
            self.efficiency += 0.03 * (accepted.mean() * self.renewal - self.efficiency)
            self.renewal = min(self.renewal * np.exp(0.3 * (accepted.mean() - 0.3)), 1)
        return (np.where(accepted[:, None], proposal, scores),)
