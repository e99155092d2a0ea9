"""The results so far, for the table of claims."""

import textwrap
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest

from propto.testing.results import ClaimFailed, Finding, Result, Verdict

_RESULTS: deque[Result] = deque(maxlen=10_000)
_HEADINGS = ("Claim", "Method", "Verdict", "Evidence")
_WIDEST = (42, 18, 12, 48)


def assertion(claim: str, seed: int, check: Callable[[], Result]) -> Result:
    """Run a check, record its result, and raise unless the claim holds."""
    __tracebackhide__ = True
    cause = None
    try:
        result = replace(check(), claim=claim)
    except Finding as finding:
        result = Result(claim, "", finding.verdict, finding.summary, finding.details)
        cause = finding.__cause__
    _RESULTS.append(replace(result, calibration=None))
    if result.verdict is Verdict.HOLDS:
        return result
    raise ClaimFailed(
        result.noting(f"to reproduce it, repeat the call with seed={seed}")
    ) from cause


def take() -> list[Result]:
    """The results recorded since the last call."""
    return [_RESULTS.popleft() for _ in range(len(_RESULTS))]


def table(rows: Iterable[Sequence[str]]) -> str:
    """Rows of claim, method, verdict and evidence, as plain text."""
    wrapped = [
        [textwrap.wrap(cell, widest) for cell, widest in zip(row, _WIDEST, strict=True)]
        for row in (_HEADINGS, *rows)
    ]
    lines = [line for row in wrapped for line in zip_longest(*row, fillvalue="")]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, tuple("-" * width for width in widths))
    return "\n".join(
        "  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines
    )
