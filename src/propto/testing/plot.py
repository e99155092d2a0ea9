"""The calibration plot."""

from typing import Any

import numpy as np

from propto.testing.results import Result

_MOST_PANELS = 6
_LEVELS = np.linspace(0, 1, 101)


def calibration_figure(result: Result) -> Any:
    """One panel a statistic: how far the tested cdf is from the reference, and a 95% band."""
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise ImportError("plots need Matplotlib: install propto[plot]") from None
    if result.calibration is None:
        raise ValueError(f"there is nothing to plot: {result.summary}")
    reference, tested, samples = result.calibration
    panels = list(samples.items())[-_MOST_PANELS:]
    figure = Figure(figsize=(max(3 * len(panels), 5.5), 3.2), layout="constrained")
    figure.suptitle(f"{result.verdict}: {result.claim}", parse_math=False)
    rows = figure.subplots(1, len(panels), squeeze=False, sharey=result.draws > 0)
    for axes, (name, (expected, found)) in zip(rows[0], panels, strict=True):
        axes.set_title(name, fontsize="medium", parse_math=False)
        axes.axhline(0, color="0.4", linewidth=0.8)
        if not result.draws:
            axes.plot(expected, found - expected, ".")
            axes.set(xlabel=reference, ylabel=f"{tested} less {reference}")
        elif len(expected) and len(found):
            _difference_of_cdfs(axes, np.sort(expected), np.sort(found), reference == "uniform")
            axes.set(xlabel=f"quantile, {reference}")
            rows[0, 0].set(ylabel=f"excess cdf,\n{tested}")
    return figure


def _difference_of_cdfs(axes: Any, expected: Any, found: Any, exact: bool) -> None:
    at = np.quantile(expected, _LEVELS, method="inverted_cdf")
    ours, theirs = (np.searchsorted(x, at, "right") / len(x) for x in (expected, found))
    band = 1.96 * np.sqrt(_LEVELS * (1 - _LEVELS) * (1 / len(found) + (not exact) / len(expected)))
    axes.fill_between(_LEVELS, -band, band, color="0.88")
    axes.plot(ours, theirs - ours)
