"""Checking a document: each chain is cut into runs, and each run judged in its best scope."""

from collections.abc import Iterator

from propto.check.blame import Blame
from propto.check.claims import JUDGES
from propto.check.conventions import with_best_conventions
from propto.check.doubts import Doubt
from propto.check.findings import Findings
from propto.check.givens import JOINING, is_rounding, mark_givens
from propto.check.lines import Line, lines_of
from propto.check.results import Kind, Step, Verdict
from propto.check.runs import Run
from propto.check.shared import Shared
from propto.expr.nodes import ShapeError
from propto.notes.document import Document
from propto.notes.syntax import Node, NotationError
from propto.reading.chains import Chain
from propto.reading.chapters import readings_of
from propto.reading.declarations import density_of
from propto.reading.document import Reading
from propto.reading.scopes import Scope, scopes_of
from propto.reading.terms import is_density, names_in
from propto.verify.limits import Undecided


def check_document(document: Document, seed: int = 0) -> tuple[Step, ...]:
    steps = [step for x in readings_of(document) for step in _check_reading(x, Shared(seed))]
    return tuple(sorted(steps, key=lambda step: step.span))


def _check_reading(reading: Reading, shared: Shared) -> list[Step]:
    findings = Findings(reading, shared)
    for scope in scopes_of(reading):
        chains = [chain for chain in scope.chains if len(chain.sides) > 1]
        try:
            _check_scope(scope, chains, findings)
        except (NotationError, ShapeError, Undecided) as error:
            for chain, side in ((x, y) for x in chains for y in x.sides[1:] if not findings.has(y)):
                findings.unchecked(side, chain, Doubt(f"in the formulas around it, {error}"))
        shared.bench.clear()
    steps = list(findings.steps.values())
    for span, problem in reading.notes.unreadable:
        line, _, cell = reading.notes.document.locate(span.start)
        steps.append(Step(span, line, line, Verdict.UNCHECKED, Kind.NOTATION, problem, cell))
    return steps


def _check_scope(scope: Scope, chains: list[Chain], findings: Findings) -> None:
    for chain in chains:
        mark_givens(scope, chain, findings)
    runs = [run for chain in chains for run in _runs(scope, chain, findings)]
    runs = with_best_conventions(scope, runs)
    judged: list[Run] = []
    models_back = 0
    for run in runs:
        fresh = run.under(run.scope) if run.forms.leans_on_a_slip else run
        chosen, models_back = _under_best_model(fresh, models_back)
        Blame(chosen, findings).judge()
        for judge in JUDGES:
            judge(chosen, judged, findings)
        judged.append(chosen)


def _under_best_model(run: Run, models_back: int) -> tuple[Run, int]:
    """In a tie, the notes stay with the last choice."""
    options = [run, *run.under_earlier_models]
    scores = [option.borne_out() for option in options] if len(options) > 1 else [0]
    best = max(range(len(options)), key=lambda k: (scores[k], k == models_back, -k))
    return options[best], best if len(set(scores)) > 1 else models_back


def _runs(scope: Scope, chain: Chain, findings: Findings) -> Iterator[Run]:
    first = 0
    for end in range(1, len(chain.sides) + 1):
        relation = chain.sides[end].relation if end < len(chain.sides) else ""
        about_law = first + 1 < len(chain.sides) and chain.sides[first + 1].relation == "\\sim"
        joins = (
            relation == "\\sim" or (relation == "=" and chain.sides[end].tree.kind == "law")
            if about_law
            else relation in JOINING or (relation and is_rounding(chain, end))
        )
        if joins:
            continue
        open_sides = not all(findings.has(side) for side in chain.sides[first + 1 : end])
        if end - first > 1 and (
            open_sides or (not about_law and (is_density(chain.head) or chain.display))
        ):
            head = density_of(chain, first + 1) if about_law else chain.sides[first].tree
            lines = lines_of(chain, first, end, head)
            if about_law:
                head = _unshifted(scope, head)
                lines[0] = Line(
                    lines[0].side,
                    (head,) if all(head[0].children) else (),
                    chain,
                    first,
                    is_head=True,
                )
            yield Run(scope, chain, head, lines, findings.shared, about_law)
        first = (
            end - 1
            if relation == "\\sim" or ((about_law and relation in JOINING) and end - 1 > first)
            else end
        )


def _unshifted(scope: Scope, head: Node) -> Node:
    """The law of N − c, given c, is a statement about the density of N."""
    subject = head[0][0]
    if subject.kind != "add" or subject[0].value not in scope.declarations:
        return head
    known = head[1].has("everything") or not names_in(*subject.children[1:]) & (
        set(scope.declarations) - names_in(head[1])
    )
    alone = subject[0].value not in names_in(*subject.children[1:])
    return head.holding(head[0].holding(subject[0]), head[1]) if known and alone else head
