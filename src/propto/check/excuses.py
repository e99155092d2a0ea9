"""What a lax author might mean by a line that is not strictly true."""

from collections.abc import Iterator
from dataclasses import replace

from propto.check.agreement import Agreement
from propto.check.lines import Line
from propto.check.pairs import Relation
from propto.check.runs import Run
from propto.check.variables import targets_of
from propto.reading.context import Mode
from propto.reading.likelihoods import LIKELIHOODS
from propto.reading.terms import is_density, is_observable, names_in, without_log


def excuse(run: Run, line: Line, other: Line) -> Agreement | None:
    """An agreement in a laxer sense, which is named among its assumptions."""
    for relation, words in _laxer(run, line, other):
        if agreement := run.comparer.agree(line, other, relation):
            return replace(agreement, assumptions=(*agreement.assumptions, *filter(None, [words])))
    return None


def _laxer(run: Run, line: Line, other: Line) -> Iterator[tuple[Relation, str]]:
    first, *rest = run.relations(line, other) or [Relation(())]
    for relation in rest:
        varying = relation.varying or ()
        narrowed = varying != first.varying and varying != targets_of(
            run.head, run.forms.lowering(Mode())
        )
        yield relation, f"∝ varies only {', '.join(map(repr, varying))}" * narrowed
    variables = run.forms.variables(Mode())
    if first != Relation() or not variables:
        return
    core = without_log(run.head)
    origins = run.forms.origins(*run.forms.of(line, Mode("stated")), *run.forms.of(other, Mode()))
    likelihood = core.value in LIKELIHOODS or (
        run.in_logs and is_density(core) and run.scope.speaks_of("up to|constant")
    )
    if line.loose or likelihood or any(x.kind == "loose" for x in origins):
        yield Relation(variables[0], run.in_logs), "a constant is left out"
    elif other.is_head and _is_posterior(run) and not run.agree(line, other).differs:
        yield Relation(variables[0]), "its constant, which could not be checked, is right"


def _is_posterior(run: Run) -> bool:
    return is_density(run.head) and not any(map(is_observable, names_in(run.head[0]) - {"p"}))
