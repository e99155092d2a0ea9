"""Lines are compared inside the model's support. This asks whether a law stops where that does."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from propto.check import wording
from propto.check.findings import Findings
from propto.check.lines import Line
from propto.check.results import Kind, Verdict
from propto.check.runs import Run
from propto.expr.nodes import ShapeError, Symbol
from propto.model.model import Model, Variable
from propto.notes.syntax import Node, NotationError
from propto.notes.vocabulary import ORDERS
from propto.reading import densities
from propto.reading.context import Env, Mode
from propto.reading.laws import lower_law
from propto.reading.terms import factors_of, is_density, subject_of
from propto.reading.variables import scope_model
from propto.verify.limits import Undecided
from propto.verify.supports import Stray, inside_law, stray_point

_CUT = re.compile(r"truncat|restrict|constrain|support|\\leq|\\geq|[<>]")


def judge(run: Run, earlier: list[Run], findings: Findings) -> None:
    if not is_density(run.head) or len(run.head[0].children) != 1:
        return
    for line in (x for x in run.lines[1:] if findings.is_confirmed(x.side)):
        with suppress(NotationError, ShapeError, Undecided):
            _judge_line(run, line, findings)


def _judge_line(run: Run, line: Line, findings: Findings) -> None:
    cuts = [x for x in factors_of(line.tree) if x.kind == "indicator"]
    beside = _limits_beside(run) if line is run.lines[-1] and line.tree.kind != "law" else []
    cuts += beside
    if not (line.tree.kind == "law" or cuts) or (found := _variable(run)) is None:
        return
    (model, variable), lowering = found, run.forms.lowering(Mode())
    limited = False
    if cuts:
        claimed = lowering.lower(line.tree.become("mul", "", *cuts))
    else:
        law = lower_law(lowering, line.tree, Env())
        if law.variates != (variable.symbol,):
            return
        claimed = inside_law(law.laws[0], variable.symbol)
        limited = law.laws[0].bounds != (None, None)
    stray = stray_point(claimed, variable, model, run.shared.seed, both_ways=limited)
    if stray and limited:
        _convict(line, stray, variable.symbol, findings)
    elif stray and (beside or not _CUT.search(run.chain.remark + run.chain.after[:80])):
        step, words = findings.steps[line.side], "it is cut to the support that the model gives"
        joined = "and" if step.verdict is Verdict.HOLDS_IF else "if"
        findings.steps[line.side] = replace(
            step,
            verdict=Verdict.HOLDS_IF,
            message=f"{step.message} {joined} {words}",
            assumptions=(*step.assumptions, words),
        )


def _limits_beside(run: Run) -> list[Node]:
    """The θ > c that follows a kernel in its formula, as indicators."""
    later = run.scope.reading.chains[run.chain.position + 1 : run.chain.position + 3]
    return [
        Node("indicator", "", (Node("relation", right.relation, (left.tree, right.tree)),))
        for chain in later
        if chain.formula == run.chain.formula and ORDERS.issuperset(chain.relations)
        for left, right in pairwise(chain.sides)
        if run.head[0][0] in (left.tree, right.tree)
    ]


def _variable(run: Run) -> tuple[Model, Variable] | None:
    """The scalar that the head is about, if every other variable in its limits is held."""
    lowering, subject = run.forms.lowering(Mode()), subject_of(run.head[0][0])
    built = scope_model(lowering)
    variable = built.variables.get(subject.symbol.value) if subject else None
    if not variable or variable.indices or not variable.symbol.is_scalar or built.problems:
        return None
    if lowering.lower(run.head[0][0]) is not variable.symbol or not run.knows_subject:
        return None
    query = densities.Query()
    for entry in densities.entries_of(run.head[1]):
        densities.condition_on(lowering, entry, Env(), query)
    children = [x for x in built.model.children(variable.symbol) if x.symbol in query.given]
    hidden = {x.symbol for x in built.model.variables} - query.given - {variable.symbol}
    limits = (y for x in (variable, *children) for bound in x.bounds for y in bound if y)
    if query.guessed or query.members or any(x.free_symbols & hidden for x in limits):
        return None
    if any(x != y for x, y in query.values.items()):
        return None
    kept = built.ancestors({variable.symbol, *(x.symbol for x in children)})
    return Model(tuple(x for x in built.model.variables if x.symbol in kept)), variable


def _convict(line: Line, stray: Stray, symbol: Symbol, findings: Findings) -> None:
    yours, theirs = ("not zero", "zero") if stray.claimed else ("zero", "not")
    findings.record(
        line.side,
        line.chain,
        Verdict.WRONG,
        Kind.LAW,
        f"this law gives {wording.plain(symbol.name)} another support than the model does",
        counterexample=(
            f"at {wording.assignments(stray.values)}: yours is {yours}, the model's is {theirs}"
        ),
    )
