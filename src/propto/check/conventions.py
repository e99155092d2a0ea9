"""Choosing, once for a scope, the convention of each family whose notes state none."""

from collections.abc import Iterable

from propto.check.doubts import is_modelled, symbols_of
from propto.check.runs import Run
from propto.expr import nodes as e
from propto.notes.syntax import Node
from propto.reading.conventions import forms_of, spelling_of
from propto.reading.scopes import Scope
from propto.reading.terms import MINUS_ONE, stem

_MOST_DISPUTED = 6


def with_best_conventions(scope: Scope, runs: list[Run]) -> list[Run]:
    """Overrule a family's default convention only where that mends some lines and breaks none."""
    laws = [x for formula in scope.formulas for x in formula.walk() if x.kind == "law"]
    at_odds = [run for run in runs if laws and _is_at_odds(run)]
    for law in {spelling_of(x): x for x in laws}.values():
        if not at_odds:
            break
        alike = [x for x in laws if spelling_of(x) == spelling_of(law)]
        if scope.conventions.stated(law) or any(map(_shows_variance, alike)):
            continue
        declared = any(x.body in alike for x in scope.declarations.values())
        disputed = [
            x
            for x in at_odds
            if declared or any(y in alike for z in x.lines if z.trees for y in z.tree.walk())
        ]
        others = (
            scope.with_form(spelling_of(law), x) for x in scope.conventions.candidates(law)[1:]
        )
        if disputed and (moved := _best_of(others, runs, disputed[:_MOST_DISPUTED])):
            scope, runs = moved[0].scope, moved
            at_odds = [*filter(_is_at_odds, runs)]
    return runs


def _best_of(scopes: Iterable[Scope], runs: list[Run], disputed: list[Run]) -> list[Run] | None:
    """The runs in the scope that mends most lines, of those that break none."""
    gains = {x: sum(run.under(x).agreeing() - run.agreeing() for run in disputed) for x in scopes}
    for scope in sorted((x for x in gains if gains[x] > 0), key=lambda x: -gains[x]):
        moved = [run.under(scope) for run in runs]
        pairs = zip(moved, runs, strict=True)
        if all(new.agreeing() >= old.agreeing() for new, old in pairs if old.uses_model):
            return moved
    return None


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


def _is_at_odds(run: Run) -> bool:
    if not (run.disputed() and _differs(run)):
        return False
    return not any(x.borne_out() for x in run.under_earlier_models)


def _differs(run: Run) -> bool:
    """Whether some line is at odds with a law, as opposed to being merely undecided."""
    for line in (x for x in run.lines[1:] if x.trees):
        references = run.references(line)[:2]
        if any(run.agree(line, other) for other in references):
            continue
        for other, pair in ((x, y) for x in references for y in run.agree(line, x).differs):
            lawful = line.tree.has("law") or other.tree.has("law") or is_modelled(run.forms, pair)
            left, right = symbols_of(pair)
            if (
                lawful
                and e.Opaque not in pair.left.kinds | pair.right.kinds
                and (len(left ^ right) < 4 or left <= right)
            ):
                return True
    return False
