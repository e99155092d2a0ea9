"""Equations that are solved step by step: the solution that they end in must satisfy each."""

from dataclasses import replace
from itertools import takewhile

from propto.check.agreement import Agreement
from propto.check.candidates import Reach
from propto.check.findings import Findings
from propto.check.lines import Line
from propto.check.pairs import Pair, Relation
from propto.check.results import Kind, Verdict
from propto.check.runs import Run
from propto.expr.nodes import Expr, ShapeError, Symbol
from propto.notes.syntax import NotationError
from propto.reading.context import Env, Mode
from propto.reading.terms import keys_in, subject_of

_MOST_STEPS = 9


def judge(run: Run, earlier: list[Run], findings: Findings) -> None:
    if not _is_solution(run, findings):
        return
    display = takewhile(lambda x: x.chain.formula == run.chain.formula, reversed(earlier))
    above = takewhile(lambda x: not _is_solution(x, findings), display)
    equations = [x for x in above if _is_equation(x, findings)][:_MOST_STEPS]
    _judge(equations[::-1], run, findings)


def _is_solution(run: Run, findings: Findings) -> bool:
    named = subject_of(run.head) and not run.about_law and run.lines[1].trees
    return bool(named) and not _is_equation(run, findings)


def _is_equation(run: Run, findings: Findings) -> bool:
    undecided = not findings.is_finding(run.lines[-1].side)
    plain = set(run.chain.relations) == {"="} and all(x.trees for x in run.lines)
    subject = subject_of(run.head)
    solved = subject and subject.key not in keys_in(run.lines[1].tree if plain else run.head)
    return run.chain.display and plain and undecided and not solved


def _judge(equations: list[Run], solution: Run, findings: Findings) -> None:
    pairs = {run: pair for run in equations if (pair := _at_solution(run, solution))}
    equations = [*pairs]
    if not equations:
        return
    results = {run: pair.compare().holds for run, pair in pairs.items()}
    line = findings.line_of(solution.lines[1].side)
    for run, pair in pairs.items():
        last, before = run.lines[-1], run.lines[-2]
        if run is equations[0] or not results[equations[0]]:
            continue
        if results[run]:
            findings.holds(run, last, before, Agreement(pair), f"line {line} solves it")
        elif results[run] is False:
            mend = run.mender.mend(last, before, pair, Reach.FACTOR)
            if mend:
                findings.wrong(run, last, before, pair, mend.unsafe)
    if results.get(equations[0]):
        first = findings.line_of(equations[0].lines[-1].side)
        side, message = solution.lines[1].side, f"it solves the equation of line {first}"
        if not findings.is_finding(side):
            findings.record(
                side, solution.chain, Verdict.HOLDS, Kind.EQUALITY, message, evidence="sampled"
            )
    elif True not in results.values():
        _blame_solution(*[*pairs.items()][-1], solution, findings)


def _blame_solution(equation: Run, pair: Pair, solution: Run, findings: Findings) -> None:
    """Only if a small edit makes it one: the equation may need more than the notes write."""
    line, ((unknown, _),) = solution.lines[1], pair.settings
    if pair.compare().holds is not False:
        return
    mend = solution.mender.mend_value(line, pair, unknown, Reach.FACTOR)
    if mend:
        findings.unsolved(solution, line, equation.lines[-1], pair, mend.unsafe)


def _at_solution(run: Run, solution: Run) -> Pair | None:
    """The last two sides of an equation, with the solution in place of the unknown."""
    subject = subject_of(solution.head)
    assert subject is not None
    used = keys_in(run.lines[-1].tree) | keys_in(run.lines[-2].tree)
    if subject.key not in used or subject.transform or subject.key[1]:
        return None
    mode = Mode(unknown=subject.key)
    lowering = run.forms.lowering(mode)
    try:
        unknown = lowering.symbols[subject.key]
        value = lowering.sized(solution.lines[1].tree, Env(), unknown.shape)
    except NotationError, ShapeError:
        return None
    same = subject.squared == (subject.key in lowering.symbols.squared)
    if not same or unknown in value.free_symbols or not unknown.shape.matches(value.shape):
        return None
    return _solved(run, run.lines[-1], mode, unknown, value)


def _solved(run: Run, line: Line, mode: Mode, unknown: Symbol, value: Expr) -> Pair | None:
    for pair in run.comparer.pairs(line, run.lines[-2], mode, Relation()):
        if unknown in pair.left.free_symbols | pair.right.free_symbols:
            if pair.compare().holds is not False:
                return None  # an identity says nothing of the unknown
            pair = replace(pair, settings=((unknown, value),))
            return replace(pair, trial=run.comparer.trial(pair, positive=True))
    return None
