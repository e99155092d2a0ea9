import json
from dataclasses import replace

from propto.check.results import FileReport, Label
from propto.notes.document import Span
from propto.notes.load import parse_document
from propto.report import github, sarif, terminal
from propto.report import json as json_report

DIAGNOSTIC = r"""wrong[density]: this is not the density of Gamma(a, b)
 --> my notes.md:3:51
  |
2 | $$\tau \sim \text{Gamma}(a, b)$$
  |             ------------------ declared here
3 | $$p(\tau) = \frac{b^a}{\Gamma(a)} \tau^{a-1} \exp(-\tau)$$
  |                                                   ^^^^^ b is missing
  |
  = at a = 3, b = 2, τ = 1: yours is 1.472, the density is 0.5413
  = repair: write -b\tau for -\tau

2 steps: 1 wrong, 1 unchecked
"""


def with_message(report, message):
    return replace(report, steps=(replace(report.steps[0], message=message),))


def test_terminal(report):
    assert terminal.render([report]).startswith(DIAGNOSTIC)
    assert "f is not defined" not in terminal.render([report])
    assert "unchecked[equality]: f is not defined" in terminal.render([report], strict=True)
    assert "md:4:7: unchecked: f is not defined" in terminal.render([report], verbose=True)


def test_a_long_line_is_cut_around_its_term(report):
    document = parse_document("字" * 500 + "\tTERM" + "x" * 500)
    step = replace(report.steps[0], term=Label(Span(501, 505), ""), related=())
    source, marks = terminal.render([FileReport("a", (step,), None, document)]).split("\n")[3:5]
    assert len(source) < 110
    assert marks.index("^^^^") == source.index("TERM") + source.count("字")


def test_nothing_decided_is_no_pass(report):
    undecided = replace(report, steps=report.steps[1:])
    assert terminal.render([undecided]).startswith("Nothing was checked: 1 step unchecked")
    assert github.render([undecided]).startswith("::warning")


def test_text_cannot_steer_a_terminal_or_a_log(report):
    hostile = replace(with_message(report, "a\x1b[2J\n::error::100%"), path="a,b:\n.md")
    assert "\x1b" not in terminal.render([hostile])
    annotation, _summary = github.render([hostile]).splitlines()
    assert annotation.startswith("::error file=a%2Cb%3A .md,line=3,endLine=3,col=51,endColumn=56,")
    assert "100%25%0Aat a = 3" in annotation


def test_json(report):
    files = json.loads(json_report.render([report, FileReport("b.pdf", error="a PDF")]))["files"]
    step = files[0]["steps"][0]
    assert (step["line"], step["verdict"], step["follows"]) == (3, "wrong", None)
    assert step["repair"].endswith(r"\exp(-b\tau)")
    assert files[1] == {"path": "b.pdf", "error": "a PDF", "steps": []}


def test_sarif(report):
    reports = [with_message(report, r"\[a](b) {0}"), FileReport("b.pdf", error="a PDF")]
    (run,) = json.loads(sarif.render(reports))["runs"]
    (result,) = run["results"]
    place = result["locations"][0]["physicalLocation"]
    assert place == {
        "artifactLocation": {"uri": "my%20notes.md"},
        "region": {"startLine": 3, "startColumn": 51, "endLine": 3, "endColumn": 56},
    }
    assert result["message"]["text"].startswith(r"\\\[a\](b) {{0}}")
    assert [result["ruleId"]] == [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    (change,) = result["fixes"][0]["artifactChanges"][0]["replacements"]
    assert change == {"deletedRegion": place["region"], "insertedContent": {"text": r"-b\tau"}}
    assert not run["invocations"][0]["executionSuccessful"]
