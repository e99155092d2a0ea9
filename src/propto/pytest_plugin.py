"""Prints the table of claims after a pytest run.

pytest loads this module in every project that has propto installed, so it imports nothing of
propto's until a test has. A lazy import would not do: pytest looks at every name of a plugin.
"""

import sys
from collections.abc import Generator

import pytest

_KEY = "propto claim"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Rows travel on the test's report, which is how they come back from xdist workers."""
    report = yield
    if ledger := sys.modules.get("propto.testing.ledger"):
        # Under Hypothesis a claim comes up once for each example, and the last is the smallest.
        rows = {result.row[:3]: result.row for result in ledger.take()}
        report.user_properties.extend((_KEY, row) for row in rows.values())
    return report


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    rows = [
        row
        for reports in terminalreporter.stats.values()
        for report in reports
        for key, row in getattr(report, "user_properties", ())
        if key == _KEY
    ]
    if rows and terminalreporter.verbosity >= 0:
        from propto.testing.ledger import table

        terminalreporter.section("propto: claims")
        terminalreporter.line(table(rows))
