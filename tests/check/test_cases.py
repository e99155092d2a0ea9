"""Short notes with the verdict on each line in the margin.

A line's margin is empty if it claims nothing. `follows` is a line that carries on a slip, and a row
that starts with `>` is the repair of the line above.
"""

import gc
import re
from pathlib import Path

import pytest

import propto


def read_cases():
    for path in sorted(Path(__file__).with_name("cases").glob("*.txt")):
        for case in path.read_text("utf-8").split("=== ")[1:]:
            title, *rows = case.rstrip().split("\n")
            lines, verdicts, repairs = [], {}, {}
            for row in rows:
                if row.startswith(">"):
                    repairs[len(lines)] = row[1:].strip()
                    continue
                margin, _, text = row.partition("|")
                lines.append(text[1:])
                if margin.strip():
                    verdicts[len(lines)] = set(margin.split())
            yield pytest.param("\n".join(lines), verdicts, repairs, id=f"{path.stem}: {title}")


CASES = list(read_cases())


def verdicts_of(text, seed=0):
    found = {}
    for step in propto.check_text(text, seed=seed).steps:
        if step.verdict != "given":
            found.setdefault(step.line, set()).add("follows" if step.follows else step.verdict)
    return found


@pytest.mark.parametrize(("text", "verdicts", "repairs"), CASES)
def test_each_line_gets_its_verdict_and_repair(text, verdicts, repairs):
    assert verdicts_of(text) == verdicts
    steps = propto.check_text(text).steps
    offered = {x.line: x.repair.summary for x in steps if x.repair and x.line in repairs}
    assert offered == repairs
    assert all(x.counterexample for x in steps if x.verdict == "wrong")
    assert all(x.message for x in steps if x.verdict == "unchecked")


@pytest.mark.parametrize(("text", "verdicts", "repairs"), CASES)
def test_verdicts_survive_another_seed_and_other_letters(text, verdicts, repairs):
    swaps = {r"\theta": r"\zeta", r"\lambda": r"\omega"}
    renamed = (
        text if r"\Theta" in text else re.sub(r"\\theta|\\lambda", lambda x: swaps[x[0]], text)
    )
    assert verdicts_of(renamed, seed=17) == verdicts


@pytest.mark.parametrize(("text", "verdicts", "repairs"), [x for x in CASES if x.values[2]])
def test_a_repair_applied_to_the_source_mends_its_line(text, verdicts, repairs):
    step = next(x for x in propto.check_text(text).steps if x.repair and x.line in repairs)
    for span, replacement in sorted(step.repair.edits, reverse=True):
        text = text[: span.start] + replacement + text[span.end :]
    assert not verdicts_of(text).get(step.line, set()) & {"wrong", "ill-formed"}


@pytest.mark.parametrize(
    "page", sorted(Path(__file__).parents[2].glob("generated/*.md")), ids=lambda x: x.stem
)
def test_every_step_of_the_course_is_confirmed(page):
    verdicts = {step.verdict for step in propto.check_file(page).steps}
    assert "holds" in verdicts
    assert verdicts <= {"holds", "holds-if", "given"}


def test_chapters_that_reuse_letters_raise_no_alarm():
    pages = ("priors_conjugate", "semiconjugate", "site_abundance", "conjugate_regression")
    folder = Path(__file__).parents[2] / "generated"
    book = "\n".join((folder / f"{page}.md").read_text("utf-8") for page in pages)
    assert propto.check_text(book).findings == ()


def test_a_law_that_is_stated_again_holds_however_long_ago_it_was_first_stated():
    chapter = (
        r"""
# A chapter
$$y \mid \theta \sim \text{Poisson}(\theta), \quad \theta \sim \text{Gamma}(a, b)$$
$$\theta \mid y \sim \text{Gamma}(a + y, b + 1)$$
"""
        + "Let $c > 0$. " * 250
    )
    claims = [x for x in propto.check_text(chapter * 4).steps if x.verdict != "given"]
    assert [x.verdict for x in claims] == ["holds"] * 4


def test_the_seed_does_not_decide_whether_a_rarely_defined_step_is_checked():
    step = r"$$\log(b - a) + \log(d - c) = \log((b - a)(d - c))$$"
    assert {propto.check_text(step, seed=seed).steps[0].verdict for seed in range(20)} == {"holds"}


def test_a_check_leaves_the_collector_as_it_found_it():
    before = gc.get_threshold()
    gc.set_threshold(555, 11, 12)
    try:
        propto.check_text("$$a + a = 2a$$")
        assert gc.get_threshold()[:2] == (555, 11)
    finally:
        gc.set_threshold(*before)


def test_a_small_tail_is_not_lost_in_the_error_of_quadrature():
    notes = r"Let $X \sim \text{Weibull}(k, s)$. $$P(X > 3t) = e^{-(3t/s)^k}$$"
    assert {propto.check_text(notes, seed=seed).steps[-1].verdict for seed in range(8)} == {"holds"}
