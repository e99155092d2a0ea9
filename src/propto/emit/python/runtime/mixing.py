"""How well the chains mix, judged by which draws are above the median: tails do not matter then."""

from __future__ import annotations

import warnings

import numpy as np

from propto.families.draws import Array


def some_entries(draws: Array) -> Array:
    """At most 32 entries of an unknown, along one last axis."""
    flat = draws.reshape(*draws.shape[:2], -1)
    return flat[..., :: -(-flat.shape[2] // 32)]


def memory(states: list[Array]) -> float:
    """The sweeps worth one independent draw, for the slowest unknown; axes (draws, chains, ...)."""
    worst = 0.0
    for draws in states:
        half = len(draws) * 2 // 5
        values = some_entries(draws[-2 * half :])
        signs = (values > np.median(values, axis=(0, 1))).astype(float)
        signs -= signs.mean(axis=(0, 1))
        variance = (signs**2).mean(axis=(0, 1)) + 1e-3
        # Normal values with correlation ρ have signs with correlation (2/π) arcsin ρ.
        lagged = np.sin(np.pi / 2 * (signs[1:] * signs[:-1]).mean(axis=(0, 1)) / variance)
        # A slow drift under fast noise shows only in the means of long stretches.
        drift = half * (signs.reshape(2, half, *signs.shape[1:]).mean(axis=1) ** 2).mean(
            axis=(0, 1)
        )
        typical = np.sort(drift / variance)[len(drift) * 3 // 4]  # the largest would be noise
        worst = max(worst, typical, (1 + lagged.max()) / (1.0001 - lagged.max()))
    return float(worst)


def agreed(draws: dict[str, Array]) -> dict[str, Array]:
    """The draws, with a warning if the halves of the chains are not alike (split R-hat)."""
    apart = []
    for name, values in draws.items():
        if values.shape[1] >= 200:
            spaced = some_entries(values[:, :: values.shape[1] // 100][:, :100])
            signs = (spaced > np.median(spaced, axis=(0, 1))).reshape(2 * len(values), 50, -1)
            between, within = signs.mean(axis=1).var(axis=0, ddof=1), signs.var(axis=1).mean(axis=0)
            apart += [name] * bool(np.any(between > 0.3 * within + 0.005))
    if apart:
        message = (
            f"the chains disagree on {', '.join(apart)}: raise warmup and thin, or look for modes"
        )
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return draws
