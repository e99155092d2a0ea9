"""Verdicts on a line that has no value: its shapes do not conform, or it could not be read."""

from contextlib import suppress
from typing import TYPE_CHECKING

from propto.check.candidates import Reach
from propto.check.doubts import Doubt
from propto.check.findings import Findings
from propto.check.lines import Line
from propto.check.pairs import Pair
from propto.check.rederive import rederived
from propto.check.repair import Mend
from propto.check.wording import plain
from propto.expr import nodes as e
from propto.expr.nodes import ShapeError
from propto.notes.syntax import Node, NotationError
from propto.reading.context import Env, Misshapen, Mode
from propto.reading.terms import is_density, key_of, names_in, subject_of, symbols_in, without_log
from propto.verify.compare import Trial

if TYPE_CHECKING:
    from propto.check.runs import Run


def judge_shape(run: Run, line: Line, findings: Findings) -> None:
    error = run.forms.errors.get(line)
    if (
        not line.trees
        and line.side.items[-1:]
        and line.side.items[-1].text == "+"
        and line.number > 1
    ):
        findings.ill_formed(run, line, "the row stops after a plus sign", None, None)
        return
    if not isinstance(error, ShapeError):
        findings.unchecked(line.side, run.chain, Doubt(str(error or line.side.problem)))
        return
    mode = Mode(look_alikes=True, implicit=run.head.value == "[]")
    with suppress(NotationError):
        try:
            run.forms.lower(line, line.tree, run.forms.lowering(mode), run.view, None)
        except ShapeError as again:
            error = again
    node = error.node if isinstance(error, Misshapen) else line.tree
    certain = ("takes (" in str(error) and len(line.tree.value) > 0 and _is_common(node)) or (
        _all_pinned(run, node) and _is_on_topic(run, line, node)
    )
    mend = _mended(run, line, mode, findings, certain)
    if mend or certain:
        findings.ill_formed(run, line, plain(str(error)), node, mend)
    else:
        unknown = next((x.value for x in symbols_in(node)), "x")
        hint = f"propto: ${unknown}$ is $n \\times p$"
        findings.unchecked(
            line.side, run.chain, Doubt(f"its shapes are not clear: {plain(str(error))}", hint)
        )


def _is_common(law: Node) -> bool:
    """Other families are written with more kinds of argument list than can be known."""
    return (
        law.value in ("N", "MN", "Beta", "Bet")
        and not law[1]
        and (law.value == "MN" or len(law.children) == 3)
    )


def _is_on_topic(run: Run, line: Line, node: Node) -> bool:
    """A general rule quoted in passing reuses letters; a step of the derivation does not."""
    if is_density(without_log(run.head)):
        return not run.about_law or all(subject_of(x) for x in run.head[0].children)
    before = [x for x in run.references(line) if not x.is_head and run.forms.of(x, Mode())]
    return any(names_in(node) <= names_in(x.tree) for x in before[:1])


def _all_pinned(run: Run, node: Node) -> bool:
    """Whether the model or the prose fixes the shape of every symbol in it."""
    scope = run.scope
    lowering = run.forms.lowering(Mode(look_alikes=True))
    if run.scope.model is None or getattr(run.scope.model, "problems", None):
        return False
    known = names_in(*(x.body for x in scope.declarations.values()))
    known |= {k[0] for (x, _), y in scope.definitions.items() if x in known for k in y[0].uses}
    known |= {x.symbol.value for x in scope.facts if x.kinds}
    known |= {
        x
        for x, _ in scope.definitions
        if all(
            k[0] in known or k in scope.definitions for y in scope.definitions[x, _] for k in y.uses
        )
    }
    symbols = [lowering.look_alike(x) or x for x in symbols_in(node)]
    shaped = any(scope.symbols.kinds.get(key_of(x), "S") != "S" for x in symbols)
    defined = [x for x in symbols if key_of(x) in scope.definitions]
    return (
        shaped
        and all(
            lowering.varied(free=frozenset()).expand(scope.definitions[key_of(x)][0], [], Env())
            for x in defined
            if not x.children
        )
        and (len(symbols) > 1 or symbols[0].bold or symbols[0].value in scope.declarations)
        and not node.has("apply", "moment", "derivative", "matrix", "tuple", "array")
        and all(x.value in known and not x.children for x in symbols)
        and "1 × 1" not in str(run.forms.errors.get(run.lines[0], ""))
    )


def _mended(run: Run, line: Line, mode: Mode, findings: Findings, certain: bool) -> Mend | None:
    good = [x for x in run.references(line) if x.is_head or not findings.is_finding(x.side)]
    for other in good[:2]:
        relations = run.relations(line, other)
        for trying in (Mode(), mode) if relations else ():
            relation = relations[0]
            if trying.look_alikes and relation.varying is not None:
                relation = relation._replace(
                    varying=next(iter(run.forms.variables(trying)), relation.varying)
                )
            for right in list(run.forms.of(other, trying, relation.view))[:1]:
                pair = Pair(e.ONE, right, line.tree, trying, relation, Trial(()))
                pair = Pair(e.ONE, right, line.tree, trying, relation, run.comparer.trial(pair))
                if found := _searched(run, line, other, pair, certain):
                    return found
    return None


def _searched(run: Run, line: Line, other: Line, pair: Pair, certain: bool) -> Mend | None:
    """A small edit, then what the model gives, then another symbol."""
    editable = not pair.mode.look_alikes
    found = run.mender.mend(line, other, pair, Reach.MARK) if editable else None
    if found is None and certain and other.is_head and line.is_law:
        found = rederived(run.mender, line, pair)
    if found is None and certain and editable:
        found = run.mender.mend(line, other, pair, Reach.SYMBOL, beyond=Reach.MARK)
    if found is None and certain and other.is_head and not line.is_law:
        found = rederived(run.mender, line, pair)
    return found
