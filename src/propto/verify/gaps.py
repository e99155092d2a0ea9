"""The relative difference between two sides at each point of a world; NaN where it has none.

There are only a few points, so plain Python is quicker here than NumPy.
"""

from collections.abc import Iterator, Sequence
from itertools import cycle
from math import inf, isfinite, isnan, nan
from operator import sub
from typing import Any

import numpy as np

from propto.verify.arithmetic import PLUS, Array
from propto.verify.frame import SignedLog
from propto.verify.limits import LARGEST_LOG

Gaps = list[float]
_Logs = Sequence[tuple[float, Any]]
"""A sign and a logarithm at each point. That may be one of mpmath's numbers."""
_PRECISE_LOG = 1e3
"""Beyond this, the rounding error of one ratio would be taken for a change at the others."""


def at_each_point(side: SignedLog, points: int) -> _Logs:
    signs = [1] if side[0] is PLUS else np.asarray(side[0]).ravel().tolist()
    logs = np.asarray(side[1]).ravel().tolist()
    return list(zip(cycle(signs), logs * (points // len(logs))))


def of_equality(left: _Logs, right: _Logs) -> Iterator[float]:
    return map(_gap, left, right, strict=False)


def of_proportionality(
    left: _Logs, right: _Logs, places: Sequence[object], group: int
) -> Iterator[float]:
    """Within each group of points, the change in the ratio from the first point that has one.

    `places` tells the points apart: tight bounds can pin a count to one value, at which any two
    sides are in proportion.
    """
    for start in range(0, len(left), group):
        members = range(start, start + group)
        finite = (k for k in members if isfinite(left[k][1] - right[k][1]))
        first = min(finite, key=lambda k: max(abs(left[k][1]), _PRECISE_LOG), default=start)
        sign, ratio = left[first][0] * right[first][0], left[first][1] - right[first][1]
        outside_support = all(right[k][1] == -inf for k in members)
        for k in members:
            zeros = (left[k][1] == -inf) + (right[k][1] == -inf)
            telling = zeros == 1 or (not zeros and places[k] != places[first])
            usable = telling and not outside_support
            yield _gap(left[k], right[k], sign, ratio) if usable else nan


def _gap(
    left: tuple[float, Any], right: tuple[float, Any], factor: float = 1, log_factor: Any = 0
) -> float:
    (sign, log), (other_sign, other_log) = left, right
    if sign * other_sign * factor > 0 and abs(log) < LARGEST_LOG > abs(other_log):
        # A log of 1e6 carries a rounding error of 1e-10 before anything is compared.
        return float(abs(log - other_log - log_factor) / (1 + 1e-3 * abs(log)))
    if not (log < LARGEST_LOG and other_log < LARGEST_LOG) or isnan(sign * other_sign):
        return nan
    if log == -inf:
        return 0 if other_log == -inf else inf
    return nan if log <= -LARGEST_LOG else inf


def changes(left: _Logs, right: _Logs, added: bool) -> Gaps:
    """How far the ratio, or the difference, is at each later point from that at the first."""
    if added:
        ours, theirs = ([float(sign * np.exp(log)) for sign, log in x] for x in (left, right))
        scales = [abs(x) + abs(y) + 1e-9 for x, y in zip(ours, theirs, strict=True)]
        first, *later = map(sub, ours, theirs, strict=True)
        return [abs(x - first) / (scales[0] + y) for x, y in zip(later, scales[1:], strict=True)]
    first, *later = (
        x - y if max(abs(x), abs(y)) < LARGEST_LOG else nan
        for (_, x), (_, y) in zip(left, right, strict=True)
    )
    return [abs(x - first) for x in later]


def of_matrices(left: Array, right: Array, group: int | None) -> Gaps:
    """With a `group`, the right side is first scaled to fit at the first point of each."""
    left, right = left.astype(float), right.astype(float)
    if group:
        factor = (left * right).sum((1, 2)) / (right * right).sum((1, 2))
        right = right * np.repeat(factor[::group], group)[:, None, None]
    scale = np.maximum(abs(left), abs(right)).max((1, 2))
    gaps: Gaps = np.where(scale == 0, 0, abs(left - right).max((1, 2)) / scale).tolist()
    return gaps
