"""Every tolerance and budget of the numerical judge.

Budgets count evaluations, not seconds, so that a verdict does not depend on the machine.
"""

AGREE = 1e-9
"""Relative difference below which two algebraic values are equal."""
AGREE_CALCULUS = 2e-6
"""The same after quadrature or finite differences."""
DIFFER_CALCULUS = 2e-4
"""Relative difference above which two such values differ; between the two nothing is decided."""
AGREE_PRECISE = 1e-11
"""The same in high precision, where only the rounding of the drawn values remains."""
BEYOND_ROUNDING = 1e-5
"""A gap this wide at every point is taken as real, until the line comes to be blamed for it."""
PLAIN_CHANGE = 1e-2
"""A gap that changes by this much with a symbol depends on it, whatever the numerical error."""
DIGITS = 40

POINTS = 12
"""In a world. They cost no more than one, except under an integral or a derivative."""
POINTS_CALCULUS = 4
POINTS_EXAMPLE = 6
MORE_POINTS = (120, 24)
"""Where most points are undefined, or the sides agree at some only."""
FEWEST_POINTS = 4
"""At which two sides must agree."""

CANCELLED = 3e-13
"""A sum this small beside its terms is rounding error, and is taken as zero."""
CANCELLED_CALCULUS = 1e-9
CONVERGED = 5e-7
"""How far a quadrature rule may be from the same rule on half the nodes."""
LARGEST_LOG = 1e7
"""Beyond this the rounding error of a logarithm would hide a slip."""
SINGULAR = 1e10
"""The condition number above which an inverse is not trusted."""

FEW_ENTRIES = 1200
"""Beyond this a batch lies under an integral, which looks for cancellation itself."""
MOST_ENTRIES = 3_000_000
"""In any one array."""
MOST_WORK = 4_000_000
"""Entries computed under sums and integrals, in one world."""
WORK_TO_WIDEN = 100_000
"""What those further points may take."""
LABORIOUS = 2_000
"""Above this much work at a point, fewer points are quicker, so a guess is first tried at one."""
WORK_A_POINT = 20_000
"""The least that a world of many points is allowed."""
MOST_TERMS = 20_000
"""In one finite sum or product."""
MOST_DIMENSIONS = 40
"""In one Gaussian integral or gradient."""


class Undecided(Exception):
    """An expression that cannot be evaluated within the budgets; the message says why."""


class TooCostly(Undecided):
    def __init__(self, message: str = "its sums and integrals take too much work") -> None:
        super().__init__(message)
