"""Checking a document: each chain is cut into runs, and each run judged in its best scope."""

from __future__ import annotations

from collections.abc import Iterator

from propto.check.blame import Blame
from propto.check.doubts import Doubt, is_anchored, symbols_of
from propto.check.findings import Findings
from propto.check.indices import judge_index_counts
from propto.check.lines import Line, density_of, lines_of
from propto.check.normalising import judge_normalisation
from propto.check.results import Kind, Step, Verdict
from propto.check.runs import Run
from propto.expr import nodes as e
from propto.notes.document import Document
from propto.notes.syntax import Node
from propto.notes.vocabulary import ORDERS
from propto.reading.chains import Chain
from propto.reading.conventions import forms_of, spelling_of
from propto.reading.lexicon import ranged_letter
from propto.reading.scopes import Reading, Scope
from propto.reading.terms import MINUS_ONE, is_density, keys_in, members, stem, subject_of

_JOINING = ("=", ":=", "=:", "\\propto")
_MOST_EARLIER_MODELS = 2


def check_document(document: Document, seed: int = 0) -> tuple[Step, ...]:
    reading = Reading(document, starts_chains=True)
    findings = Findings(reading)
    for scope in reading.scopes():
        _check_scope(scope, findings, seed)
    steps = list(findings.steps.values())
    for span, problem in reading.notes.unreadable:
        place = document.locate(span.start)
        steps.append(
            Step(
                span, place.line, place.line, Verdict.UNCHECKED, Kind.NOTATION, problem, place.cell
            )
        )
    return tuple(sorted(steps, key=lambda step: step.span))


def _check_scope(scope: Scope, findings: Findings, seed: int) -> None:
    chains = [chain for chain in scope.chains if len(chain.sides) > 1]
    for chain in chains:
        _mark_givens(scope, chain, findings)
    runs = _with_best_conventions(
        scope, [run for chain in chains for run in _runs(scope, chain, findings, seed)]
    )
    preferred = 0
    for run in runs:
        options = [run]
        while (
            options[-1].disputed()
            and options[-1].scope.earlier
            and len(options) <= _MOST_EARLIER_MODELS
        ):
            options.append(_moved(run, options[-1].scope.earlier))
        scores = [option.agreeing() for option in options] if len(options) > 1 else [0]
        best = max(range(len(options)), key=lambda k: (scores[k], k == preferred, -k))
        preferred = best if len(set(scores)) > 1 else preferred
        Blame(options[best], findings).judge()
        judge_normalisation(options[best], findings)
    for chain in chains:
        judge_index_counts(scope, chain, findings)


def _mark_givens(scope: Scope, chain: Chain, findings: Findings) -> None:
    declared = scope.reading.ledger.given.get(chain)
    imposed = chain.role in ("premise", "condition") or ranged_letter(chain)
    for number, side in enumerate(chain.sides[1:], 1):
        setting = any(
            x.chain is chain and side in x.sides for known in scope.settings.values() for x in known
        )
        if (
            number == declared
            and "apply" not in (x.kind for y in chain.sides[1:number] for x in y.tree.walk())
        ) or (
            side.relation == "="
            and declared
            and number < declared
            and chain.relations[declared - 1] == "\\sim"
        ):
            findings.given(side, chain, Kind.MODEL)
        elif (
            side.relation in ("=!", "\\in", "\\notin", "\\to", "\\perp", "\\leftarrow", "\\gets")
            or (
                imposed
                and len(chain.sides) < 4
                and side.relation != "\\propto"
                and not chain.head.has("apply", "moment", "sum", "integral")
            )
            or (setting and number == 1 and len(chain.sides) == 2 and not keys_in(side.tree))
            or (side.relation == "=" and _sets_a_value(chain, number))
            or (side.relation in ORDERS and (not chain.display or len(side.items) < 8))
        ):
            findings.given(side, chain, Kind.CONDITION)
        elif side.relation not in (*_JOINING, "\\sim") and not _is_rounding(chain, number):
            words = (
                "an inequality"
                if side.relation in ORDERS
                else "an approximation"
                if "ap" in side.relation or "asy" in side.relation
                else "this relation"
            )
            findings.unchecked(side, chain, Doubt(f"{words} is not checked"))


def _sets_a_value(chain: Chain, number: int) -> bool:
    """`a = b = 1`, `π = 1/2` and `(a, b) = (1, 2)` in a line of text state values."""
    before, after = chain.sides[number - 1].tree, chain.sides[number].tree
    named = all(map(subject_of, members(before))) if before else False
    valued = all(x.kind == "symbol" or not keys_in(x) for x in members(after))
    return not chain.display and named and valued and bool(after)


def _is_rounding(chain: Chain, number: int) -> bool:
    """`≈ 0.37` is checked to the digits given."""
    tree = chain.sides[number].tree
    return (
        chain.sides[number].relation == "\\approx"
        and bool(tree)
        and not keys_in(tree)
        and "." in chain.sides[number].latex
    )


def _runs(scope: Scope, chain: Chain, findings: Findings, seed: int) -> Iterator[Run]:
    first = 0
    for end in range(1, len(chain.sides) + 1):
        relation = chain.sides[end].relation if end < len(chain.sides) else ""
        about_law = first + 1 < len(chain.sides) and chain.sides[first + 1].relation == "\\sim"
        joins = (
            relation == "\\sim" or (relation == "=" and chain.sides[end].tree.kind == "law")
            if about_law
            else relation in _JOINING or (relation and _is_rounding(chain, end))
        )
        if joins:
            continue
        open_sides = not all(findings.has(side) for side in chain.sides[first + 1 : end])
        if end - first > 1 and (open_sides or is_density(chain.head)):
            head = density_of(chain, first + 1) if about_law else chain.sides[first].tree
            lines = lines_of(chain, first, end, head)
            if about_law:
                lines[0] = Line(
                    lines[0].side,
                    (head,) if all(head[0].children) else (),
                    chain,
                    first,
                    is_head=True,
                )
            yield Run(scope, chain, head, lines, seed, about_law)
        first = (
            end - 1
            if relation == "\\sim" or ((about_law and relation in _JOINING) and end - 1 > first)
            else end
        )


def _moved(run: Run, scope: Scope) -> Run:
    return Run(scope, run.chain, run.head, run.lines, run.seed, run.about_law)


def _with_best_conventions(scope: Scope, runs: list[Run]) -> list[Run]:
    """Overrule a family's default convention only where that mends some lines and breaks none."""
    laws = [x for formula in scope.formulas for x in formula.walk() if x.kind == "law"]
    for law in {spelling_of(x): x for x in laws}.values():
        disputed = [run for run in runs if run.disputed() and _differs(run)]
        if not disputed:
            break
        alike = [x for x in laws if spelling_of(x) == spelling_of(law)]
        if scope.conventions.stated(law) or any(map(_shows_variance, alike)):
            continue
        declared = any(x.body in alike for x in scope.declarations.values())
        disputed = [
            x
            for x in disputed
            if declared or any(y in alike for z in x.lines if z.trees for y in z.tree.walk())
        ]
        for form in scope.conventions.candidates(law)[1:4]:
            other = scope.with_form(spelling_of(law), form)
            if any(_moved(run, other).agreeing() > run.agreeing() for run in disputed[:6]):
                moved = [_moved(run, other) for run in runs]
                if all(
                    new.agreeing() >= old.agreeing()
                    for new, old in zip(moved, runs, strict=True)
                    if old.uses_model
                ):
                    scope, runs = other, moved
                    break
    return runs


def _shows_variance(law: Node) -> bool:
    """Nobody writes σ², τ⁻¹ or 1/τ for the precision or the standard deviation of a normal."""
    normal = any(form.convention == "mean, variance" for form in forms_of(law))
    squares = [
        x for x in law[-1].walk() if x.kind == "pow" and x[1] in (MINUS_ONE, Node("number", "2"))
    ]
    return (
        normal
        and spelling_of(law)[0] != "d"
        and any(
            x[1] != MINUS_ONE or stem(x[0].value) not in ("\\sigma", "\\Sigma") for x in squares
        )
        and not any(x.kind == "div" and x[1] in squares for x in law[-1].walk())
    )


def _differs(run: Run) -> bool:
    """Whether some line is at odds with a law, as opposed to being merely undecided."""
    for line in (x for x in run.lines[1:] if x.trees):
        references = run.references(line)[:2]
        if any(run.agree(line, other) for other in references):
            continue
        for other, pair in ((x, y) for x in references for y in run.agree(line, x).differs):
            lawful = line.tree.has("law") or other.tree.has("law") or is_anchored(run.forms, pair)
            left, right = symbols_of(pair)
            if (
                lawful
                and e.Opaque not in pair.left.kinds | pair.right.kinds
                and len(left ^ right) < 4
            ):
                return True
    return False
