"""Checks a claimed density exactly: its log ratio to the model's must not depend on the variable.

The claim is normalised, so that proves it, provided that the two supports agree as well.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from propto.montecarlo.betting import Array
from propto.montecarlo.scales import Scale, State, as_rows, entry_names
from propto.testing.calling import number_text, part
from propto.testing.claim import Claim
from propto.testing.claimed import Claimed
from propto.testing.regime import Kernel
from propto.testing.results import Calibration, Result, Verdict
from propto.testing.running import percent
from propto.verify import limits

_OWN_DRAWS = 5
_NEGLIGIBLE = 20.0
"""How far below the claim's typical log density a point no longer counts."""
_NUDGE = 1e-7
_EXTREME = 1e100


class Agreement(NamedTuple):
    compared: int
    logs: tuple[Array, Array]
    fault: Result | None


class Identity:
    """A claim and the model's kernel, compared at a batch of points."""

    def __init__(self, claim: Claim, kernel: Kernel, tolerance: float) -> None:
        self._claim, self._kernel = claim, kernel
        self.tolerance = max(tolerance, limits.DIFFER_CALCULUS * kernel.by_quadrature)

    def compare(self, state: State, rng: np.random.Generator) -> Agreement:
        claim = self._claim
        claimed = claim.at(state)
        values = self._values(claimed, state, rng)
        ours, theirs = self._logs(claimed, state, values)
        claim.require_defined(theirs[:_OWN_DRAWS].T, state)
        with np.errstate(all="ignore"):
            gaps, ours = _gaps(ours, theirs)
        if (faulty := np.isinf(gaps)).any():
            row, at = np.argwhere(faulty)[0].tolist()
            fault = self._support_fault(state, at, values[row, at], gaps[row, at] > 0)
        elif (point := self._confirmed(state, values, gaps)) is not None:
            fault = self._shape_fault(part(state, [point, point]), rng)
        else:
            fault = None
        usable = np.isfinite(gaps)
        moved = (values != values[0]).reshape(*gaps.shape, -1).any(-1)
        return Agreement(int((usable & moved).any(0).sum()), (ours[usable], theirs[usable]), fault)

    def _values(self, claimed: Claimed, state: State, rng: np.random.Generator) -> Array:
        """Draws of the claim, the model's own values, and values beside the ends of the support."""
        own = state[self._claim.target]
        draws = claimed.draws(rng, _OWN_DRAWS).astype(float)
        self._claim.require_defined(draws.swapaxes(0, 1), state)
        whole = claimed.discrete
        if not whole:
            # Under a shape of 0.001, draws come so near to zero that floats lose their digits.
            draws = np.copysign(np.clip(abs(draws), 1 / _EXTREME, _EXTREME), draws)
            # Whether a density's support includes its ends is a matter of taste.
            own = np.where(np.any([own == x for x in claimed.limits()], 0), draws[0], own)
        values = [*draws, own, np.roll(own, 1, 0)]
        if claimed.entrywise:
            entries = rng.integers(own[0].size, size=len(own))
            chosen = (np.arange(own[0].size) == entries[:, None]).reshape(own.shape)
            values.append(np.where(chosen, own, draws[0]))
            for limit in claimed.limits():
                step = 1 if whole else 2e-9 * np.maximum(abs(limit), 1e-3)
                usable = chosen & np.isfinite(limit)
                with np.errstate(invalid="ignore"):
                    near = (limit - step, limit + step, *[limit] * whole) if usable.any() else ()
                values += [np.where(usable, x, draws[0]) for x in near]
        return np.array(values, dtype=float)

    def _logs(self, claimed: Claimed, state: State, values: Array) -> tuple[Array, Array]:
        count, size = values.shape[:2]
        repeated = part(state, np.tile(np.arange(size), count))
        repeated[self._claim.target] = values.reshape(-1, *values.shape[2:])
        step = 40 if self._kernel.by_quadrature else self._claim.regime.largest_batch
        chunks = (part(repeated, slice(k, k + step)) for k in range(0, count * size, step))
        ours = np.concatenate([self._kernel.log(chunk) for chunk in chunks])
        return ours.reshape(count, size), self._claim.log_density(claimed, values)

    def _confirmed(self, state: State, values: Array, gaps: Array) -> int | None:
        """A point whose gap is no rounding error, which would jump when the inputs are nudged."""
        sizes = np.nan_to_num(abs(gaps))
        if sizes.max() <= self.tolerance:
            return None
        suspects = np.argsort(-sizes.max(0))[:4]
        suspects = suspects[sizes.max(0)[suspects] > self.tolerance]
        chosen = np.resize(suspects, max(len(suspects), 2))
        rows = sizes[:, chosen].argmax(0)
        stable = np.ones(len(chosen), bool)
        for k in (1, -2, 3):
            nudged = {name: _nudged(x[chosen], k * _NUDGE) for name, x in state.items()}
            moved = np.array([_nudged(x, k * _NUDGE, state[self._claim.target]) for x in values])
            with np.errstate(all="ignore"):
                again, _ = _gaps(*self._logs(self._claim.at(nudged), nudged, moved[:, chosen]))
                ratios = again[rows, np.arange(len(chosen))] / gaps[rows, chosen]
            stable &= abs(ratios - 1) < 0.02
        return int(chosen[stable].min()) if stable.any() else None

    def _fault(self, summary: str, state: State, point: int) -> Result:
        twice = part(state, [point, point])
        details = self._claim.where(state, point), f"claimed there: {self._claim.at(twice)}"
        lines = (*(x.removesuffix(", …") for x in details), *self._claim.derived(twice))
        return Result("", "", Verdict.WRONG, summary, lines)

    def _support_fault(self, state: State, point: int, value: Array, excluded: bool) -> Result:
        at = f"{self._claim.target} = {number_text(value, 10)}"
        summary = (
            f"the claim rules out {at}, which the model allows"
            if excluded
            else f"the claim allows {at}, which the model rules out"
        )
        return self._fault(summary, state, point)

    def _shape_fault(self, state: State, rng: np.random.Generator) -> Result:
        """Reweight the claim's draws to the model's density, and see what moves."""
        target, claimed = self._claim.target, self._claim.at(state)
        values = claimed.draws(rng, 100 if self._kernel.by_quadrature else 1000).astype(float)
        with np.errstate(all="ignore"):
            ratios = np.subtract(*self._logs(claimed, state, values)).ravel()
        weights = softmax(np.nan_to_num(ratios, nan=-np.inf, neginf=-np.inf))
        draws = values.reshape(-1, *values.shape[2:])
        return self._fault(_difference(target, draws, weights), state, 0)


def _gaps(ours: Array, theirs: Array) -> tuple[Array, Array]:
    """The log ratios, less that at the claim's first draw; and our log density on its scale.

    A gap is infinite where only one density is zero, and NaN where neither density matters.
    """
    offset = ours[0] - theirs[0]
    ours = ours - np.where(np.isfinite(offset), offset, np.nan)
    floor = theirs[:_OWN_DRAWS].min(0) - _NEGLIGIBLE
    matters = (ours > floor) | (theirs > floor)
    gaps = (ours - theirs) / (1 + 1e-2 * (abs(offset) + abs(theirs[0])))
    gaps = np.where(matters & (theirs < np.inf) & (ours < np.inf), gaps, np.nan)
    gaps[0] = np.where(offset == -np.inf, -np.inf, gaps[0])
    return gaps, ours


def _nudged(values: Array, by: float, like: Array | None = None) -> Array:
    kept = Scale.of(values if like is None else like) in (Scale.DISCRETE, Scale.SIMPLEX)
    return values if kept else values * (1 + by)


def _difference(target: str, draws: Array, weights: Array) -> str:
    """The largest change, in an entry's centre or spread or a correlation, that weights make."""
    scale = Scale.of(draws)
    relative = scale is Scale.POSITIVE and draws.min() > 0
    rows, names = (
        as_rows(np.log(draws) if relative else draws),
        entry_names(target, draws.shape[1:]),
    )
    spread = rows.std(1, keepdims=True)
    if not spread.any():
        return f"the claim leaves {target} too little room to vary"
    z = (rows - rows.mean(1, keepdims=True)) / np.where(spread > 0, spread, np.inf)
    excess = 1 / len(weights) - weights
    shifts = z @ excess
    products = (z * excess) @ z.T + np.outer(shifts, shifts)
    about = "about" if 1 / (weights @ weights) > len(weights) / 20 else "at least"
    k = int(abs(shifts).argmax())
    i, j = np.unravel_index(abs(products).argmax(), products.shape)
    if abs(shifts[k]) > abs(products[i, j]) / 2 or about == "at least":
        change = abs(shifts[k] * spread[k, 0])
        amount = percent(np.expm1(change)) if relative else f"{change:.2g}"
        return f"{names[k]} is too {'large' if shifts[k] > 0 else 'small'}, by {about} {amount}"
    if i != j:
        word = "large" if products[i, j] > 0 else "small"
        pair = f"the correlation of {names[i]} and {names[j]}"
        return f"{pair} is too {word}, by about {abs(products[i, j]):.2g}"
    word = "spread out" if products[i, i] > 0 else "concentrated"
    change = abs(np.log1p(-min(products[i, i], 0.999))) / 2
    return f"{names[i]} is too {word}, by about {percent(np.expm1(change))}"


def agreement_plot(agreements: list[Agreement]) -> Calibration:
    ours, theirs = (np.concatenate(x) for x in zip(*(x.logs for x in agreements), strict=True))
    return Calibration("the model", "the claim", {"log density": (ours, theirs)})
