"""What a check found, whether it passed or not."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple

lazy from propto.testing.plot import calibration_figure


class Verdict(StrEnum):
    HOLDS = "holds"
    WRONG = "wrong"
    STUCK = "stuck"
    """A sampler that does not move."""
    UNDEFINED = "undefined"
    """The function returned NaN, or something that is no value of the variable."""
    RAISED = "raised"
    INCONCLUSIVE = "inconclusive"


class Finding(Exception):
    """Ends a check early. `assertion` turns it into a `ClaimFailed`."""

    def __init__(self, verdict: Verdict, summary: str, *details: str) -> None:
        super().__init__(summary)
        self.verdict, self.summary, self.details = verdict, summary, details


class Calibration(NamedTuple):
    """Pairs of samples that have the same distribution if the claim is right."""

    reference: str
    tested: str
    samples: dict[str, tuple[Any, Any]]


@dataclass(frozen=True)
class Result:
    claim: str
    method: str
    verdict: Verdict
    summary: str
    """For a pass, how small an error would have been seen; else what is wrong."""
    details: tuple[str, ...] = ()
    draws: int = 0
    calibration: Calibration | None = field(default=None, repr=False, compare=False)

    def __str__(self) -> str:
        lines = [f"{self.verdict}: {self.claim}", self.summary, *self.details]
        return "\n  ".join(line.replace("\n", "\n    ") for line in lines)

    def noting(self, *details: str) -> Result:
        return replace(self, details=(*self.details, *details))

    @property
    def row(self) -> tuple[str, str, str, str]:
        return self.claim, self.method, self.verdict.value, self.summary

    def plot(self) -> Any:
        """The calibration plot, as a Matplotlib figure. Needs the `plot` extra."""
        return calibration_figure(self)


class ClaimFailed(AssertionError):
    """Any verdict but `holds`."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result
