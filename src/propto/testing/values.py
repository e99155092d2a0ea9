"""Compares a claimed number or array with the model's own, found by calculus."""

from collections.abc import Callable, Sequence

import numpy as np

from propto.montecarlo.betting import Array
from propto.montecarlo.scales import State
from propto.testing.calling import Caller, number_text, part
from propto.testing.forward import Forward
from propto.testing.plan import FEWEST_POINTS, Plan
from propto.testing.regime import Regime
from propto.testing.results import Calibration, Finding, Result, Verdict
from propto.verify import limits
from propto.verify.limits import Undecided

_POINTS = 3


def claimed_values(
    function: Caller, regime: Regime, state: State, plan: Plan, shape: tuple[int, ...]
) -> Array:
    """The function's results, which must be finite and of the given shape, after the batch axis."""
    values = function.numbers(state, regime.constants, plan.vectorized)
    if values.shape[1:] != shape and not values[0].size == 1 == np.prod(shape):
        summary = f"{function.name} returned shape {values.shape[1:]}, not {shape}"
        raise Finding(Verdict.UNDEFINED, summary)
    if (faulty := ~np.isfinite(values).reshape(len(values), -1).all(1)).any():
        at = function.at({**regime.constants, **part(state, faulty.argmax())})
        raise Finding(Verdict.UNDEFINED, f"{function.name} returned NaN or infinity", at)
    return values.reshape(len(values), *shape)


def by_quadrature(
    regimes: Sequence[Regime],
    function: Callable[[Regime], Caller],
    truth: Callable[[Forward, State], tuple[Array, Array]],
    plan: Plan,
    rng: np.random.Generator,
) -> Result | None:
    """`truth` gives the model's values and the scale of their errors, or raises `Undecided`."""
    tolerance, pairs = max(plan.tolerance, limits.DIFFER_CALCULUS), []
    for regime in regimes:
        if not isinstance(regime, Forward):
            return None
        caller = function(regime)
        for state in plan.points(regime, _POINTS, rng):
            try:
                ours, scale = truth(regime, state)
            except Undecided:
                break
            known = np.isfinite(ours).reshape(len(ours), -1).all(1)
            if known.sum() < 2:
                continue
            state, ours, scale = part(state, known), ours[known], scale[known]
            theirs = claimed_values(caller, regime, state, plan, ours.shape[1:])
            pairs += list(zip(ours, theirs, strict=True))
            faulty = (abs(theirs - ours) > tolerance * scale).reshape(len(ours), -1).any(1)
            if faulty.any():
                k = int(faulty.argmax())
                at = caller.at({**regime.constants, **part(state, k)})
                summary = disagreement("the claim", theirs[k], ours[k], "the model gives")
                return Result("", "quadrature", Verdict.WRONG, summary, (at,), 0, _plot(pairs))
    if len(pairs) < (FEWEST_POINTS if plan.at is None else 1):
        return None
    summary = f"would have seen a relative error of {tolerance:g}"
    details = (f"compared with the model's value at {len(pairs)} points",)
    return Result("", "quadrature", Verdict.HOLDS, summary, details, 0, _plot(pairs))


def disagreement(subject: str, claimed: Array, other: Array, source: str) -> str:
    claimed, other = np.asarray(claimed), np.asarray(other)
    at = np.unravel_index(abs(claimed - other).argmax(), claimed.shape)
    subject = f"entry {list(map(int, at))} of {subject}" if claimed.size > 1 else subject
    gap = float(claimed[at] - other[at])
    digits = int(np.clip(3 + np.log10(abs(other[at]) / abs(gap) + 1), 4, 16))
    values = f"{number_text(claimed[at], digits)} where {source} {number_text(other[at], digits)}"
    return f"{subject} is too {'large' if gap > 0 else 'small'}, by {abs(gap):.2g}: {values}"


def _plot(pairs: list[tuple[Array, Array]]) -> Calibration:
    ours, theirs = (
        np.concatenate([np.ravel(x) for x in side]) for side in zip(*pairs, strict=True)
    )
    return Calibration("the model", "the claim", {"value": (ours, theirs)})
