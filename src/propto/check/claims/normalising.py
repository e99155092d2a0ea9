"""A density that is written out with its constant must integrate to one, whatever the model."""

import re
from dataclasses import replace

from propto.check.candidates import Reach
from propto.check.findings import Findings
from propto.check.lines import Line
from propto.check.pairs import Pair, Relation
from propto.check.results import Verdict
from propto.check.runs import Run
from propto.expr import nodes as e
from propto.expr.nodes import Domain
from propto.notes.syntax import Node
from propto.reading.context import Mode
from propto.reading.terms import is_density, names_in, subject_of
from propto.verify.compare import Trial

_SUPPORTS = (Domain.REAL, Domain.POSITIVE, Domain.UNIT, Domain.COUNT)
_CONSTANTS = ("gamma", "beta", "factorial", "binomial")
_OPEN = ("apply", "law", "moment", "integral", "cases", "indicator", "sum", "prod", "constant")
_NAMED = re.compile(r"densit|p\.?[dm]\.?f|mass function|distribution|prior|posterior", re.I)


def judge(run: Run, earlier: list[Run], findings: Findings) -> None:
    """Blame the formula only if a small edit mends it: its support may be given in words."""
    line = run.lines[1]
    if findings.verdict(line.side) not in (Verdict.GIVEN, Verdict.UNCHECKED):
        return
    if not _is_written_out(run, line):
        return
    pairs = [pair for support in _SUPPORTS for pair in _masses(run, line, support)]
    results = []
    for pair in pairs:
        results.append(pair.compare().holds)
        if results[-1]:
            return
    one = replace(run.lines[0], trees=(Node("number", "1"),), is_head=False)
    for pair in pairs[:: len(line.trees)]:
        mend = run.mender.mend(line, one, pair, Reach.FACTOR)
        if mend and mend.is_telling:
            findings.unnormalised(run, line, pair, mend.unsafe)
            return
    growing = (x for x in line.tree.walk() if _grows_like_a_square(x, run.head[0][0]))
    if (term := next(growing, None)) and "\\pi" in names_in(line.tree) and results[:1] == [None]:
        findings.unnormalised(run, line, pairs[0], None, term)


def _is_written_out(run: Run, line: Line) -> bool:
    head = run.head
    if run.about_law or not is_density(head) or line.loose or not line.trees:
        return False
    subject = subject_of(head[0][0]) if len(head[0].children) == 1 else None
    if subject is None or subject.transform or subject.symbol.children or line.tree.has(*_OPEN):
        return False
    names = names_in(line.tree)
    constant = "\\pi" in names or any(x.value in _CONSTANTS for x in line.tree.walk())
    named = head.value == "p" or head[1].children or _NAMED.search(run.chain.before)
    return bool(constant and named) and subject.symbol.value in names


def _masses(run: Run, line: Line, support: Domain) -> list[Pair]:
    relation, found = Relation(view=support.name), []
    for form, tree in run.forms.of(line, Mode(), relation.view).items():
        pair = Pair(form, e.ONE, tree, Mode(), relation, Trial(()))
        found.append(replace(pair, trial=run.comparer.trial(pair)))
    return found


def _grows_like_a_square(node: Node, variable: Node) -> bool:
    """Whether it is exp((x − m)²/c), with every sign a plus."""
    if node.kind != "call" or node.value != "exp":
        return False
    exponent = node[0][0] if node[0].kind == "div" else node[0]
    squared = exponent.kind == "pow" and exponent[1].value == "2" and exponent[0].kind == "add"
    positive = node[0].kind != "div" or not node[0][1].has("neg", "add")
    return squared and positive and variable in exponent[0].children
