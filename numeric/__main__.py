"""Runs every check and every slip, and prints the table. Exits with 1 if any goes the wrong way."""

import sys

from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import track

from numeric.checks import ALPHA
from numeric.course import CHECKS, checks_of, formulas
from numeric.slips import SLIPS
from propto.testing import Verdict
from propto.testing.ledger import table


def run(position):
    """A row of the table, and what to show if it is not as it should be."""
    if position < len(CHECKS):
        check = CHECKS[position]
        result = check.run()
        fault = None if result.verdict is Verdict.HOLDS else f"{check.claim}\n{result}"
        return (check.claim, *result.row[1:]), fault
    slip = SLIPS[position - len(CHECKS)]
    result = checks_of(slip.right)[0].run(slip.wrong)
    rejected = result.verdict is Verdict.WRONG
    row = f"slip: {slip.claim}", result.method, "rejected" if rejected else "MISSED", result.summary
    return row, None if rejected else f"{slip.claim} was not rejected\n{result}"


def main(jobs=-1):
    count, console = len(CHECKS) + len(SLIPS), Console(stderr=True)
    results = Parallel(jobs, return_as="generator")(delayed(run)(k) for k in range(count))
    shown = track(
        results, "Checking", count, console=console, transient=True, disable=not console.is_terminal
    )
    rows, found = zip(*shown, strict=True)
    faults = [fault for fault in found if fault]
    faults += [f"{x.__module__}.{x.__name__} has no check" for x in formulas() if not checks_of(x)]
    held, rejected = (sum(row[2] == word for row in rows) for word in ("holds", "rejected"))
    print(table(rows), *faults, sep="\n\n")
    print(
        f"\n{held} of {len(CHECKS)} claims hold, each at a false-alarm level of {ALPHA:g}; "
        f"{rejected} of {len(SLIPS)} slips are rejected"
    )
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
