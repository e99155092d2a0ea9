import pytest

from propto.check.results import Edit, FileReport, Kind, Label, Repair, Step, Verdict
from propto.notes.document import Span
from propto.notes.load import parse_document

NOTES = r"""# Prior on $\tau$
$$\tau \sim \text{Gamma}(a, b)$$
$$p(\tau) = \frac{b^a}{\Gamma(a)} \tau^{a-1} \exp(-\tau)$$
$$x = f(x)$$
"""


def span(piece):
    return Span(NOTES.index(piece), NOTES.index(piece) + len(piece))


@pytest.fixture
def report():
    side, term = r"\frac{b^a}{\Gamma(a)} \tau^{a-1} \exp(-\tau)", r"-\tau"
    repair = Repair(
        side.replace(term, r"-b\tau"),
        r"write -b\tau for -\tau",
        (Edit(span(term), r"-b\tau"),),
        safe=True,
    )
    wrong = Step(
        *(span(side), 3, 3, Verdict.WRONG, Kind.DENSITY, "this is not the density of Gamma(a, b)"),
        head=r"p(\tau)",
        relation="=",
        latex=side,
        term=Label(span(term), "b is missing"),
        term_in_latex=(side.index(term), len(side) - 1),
        related=(Label(span(r"\text{Gamma}(a, b)"), "declared here"),),
        counterexample="at a = 3, b = 2, τ = 1: yours is 1.472, the density is 0.5413",
        repair=repair,
    )
    unchecked = Step(
        *(span("f(x)"), 4, 4, Verdict.UNCHECKED, Kind.EQUALITY, "f is not defined"),
        head="x",
        relation="=",
        latex="f(x)",
    )
    return FileReport("my notes.md", (wrong, unchecked), document=parse_document(NOTES))
