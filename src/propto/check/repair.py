"""Searching for an edit that makes a line agree, and checking it again from its tokens."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from propto.check.agreement import Comparer
from propto.check.candidates import Candidate, Reach, Splice
from propto.check.edits import candidates
from propto.check.lines import Line
from propto.check.pairs import Pair
from propto.check.results import Edit, Label, Repair
from propto.check.sites import Draft
from propto.check.splicing import described, spliced
from propto.check.suspects import Suspects
from propto.expr.nodes import ZERO, Expr, Filled, ShapeError, Symbol
from propto.expr.traverse import substitute
from propto.notes.syntax import Node, NotationError, replaced
from propto.reading.chains import Side, read_side
from propto.reading.context import Env
from propto.reading.definitions import Definition
from propto.reading.terms import cancels
from propto.verify.compare import uses_calculus

MOST_SEARCHES = 40
"""For one chain."""
MOST_CANDIDATES = 260
MOST_CANDIDATES_WITH_CALCULUS = 45


class Mend(NamedTuple):
    """A verified repair, and the place that it blames."""

    side: Side
    repair: Repair
    term: Label
    term_in_latex: tuple[int, int]
    tree: Node
    reach: Reach
    pair: Pair
    is_telling: bool
    """Whether it is evidence of a slip: a rewrite or a zero would fit anything."""

    @property
    def unsafe(self) -> Mend:
        """Where either of two lines could be the wrong one, the repair is never applied unseen."""
        return self._replace(repair=replace(self.repair, safe=False))


@dataclass(eq=False)
class Mender:
    comparer: Comparer
    searches: int = 0
    _suspects: Suspects | None = None

    def draft(self, side: Side, tree: Node, other: Line) -> Draft:
        scope = self.comparer.forms.scope
        written = not other.is_head or other.tree.kind not in ("apply", "moment")
        models = [(other.side, other.tree)] if written and other.side is not side else []
        declared = [
            (x.chain.sides[x.side], y)
            for x in scope.declarations.values()
            for y in x.body.children[2:]
        ]
        declared += [
            (x.chain.sides[0], y.symbol)
            for x in scope.declarations.values()
            for y in x.subjects
            if y.symbol in x.chain.head.walk() and x.side == 1
        ]
        transpose = "'" if scope.reading.lexicon.prime_transposes else "^\\top"
        transpose = "^T" if "^T" in side.latex else transpose
        later = [
            (x.side, x.tree)
            for x in self.comparer.forms.lines
            if x.trees and x.side is not side and x.side.span > side.span
        ]
        models = [*(models or [(side, Node("none")), *declared]), *later[:1]]
        source = scope.reading.notes.document.text
        table = scope.symbols
        return Draft(side, tree, models, transpose, table.kinds, table.size_keys, source)

    def mend(
        self, line: Line, other: Line, pair: Pair, reach: Reach, beyond: int = 0
    ) -> Mend | None:
        """An edit of the line, no bolder than `reach`, under which the pair agrees."""
        forms = self.comparer.forms
        lowering = forms.lowering(pair.mode)

        def lower(tree: Node) -> Expr:
            return forms.lower(line, tree, lowering, pair.relation.view, pair.right.shape)

        draft = self.draft(line.side, pair.tree, other)
        return self._search(draft, pair, lower, reach, beyond, line, self._suspects_in(pair))

    def _suspects_in(self, pair: Pair) -> Suspects:
        if not (self._suspects and self._suspects.pair is pair):
            self._suspects = Suspects(pair, self.comparer.forms.lowering(pair.mode).lower)
        return self._suspects

    def mend_definition(self, line: Line, other: Line, pair: Pair, reach: Reach) -> Mend | None:
        """The same, where the slip is in a definition that the line uses."""
        forms = self.comparer.forms
        used = dict.fromkeys(x.definition for x in forms.origins(pair.left) if x.definition)
        epoch = forms.scope.reading.ledger.epoch
        for definition in [x for x in used if epoch(x.chain.position) >= forms.scope.epoch][:6]:
            side = definition.sides[0]
            if side is None or not side.tree:
                continue

            def lower(tree: Node, definition: Definition = definition) -> Expr:
                lowering = forms.lowering(pair.mode).varied(overrides={definition: tree})
                return forms.lower(line, pair.tree, lowering, pair.relation.view, pair.right.shape)

            draft = self.draft(
                side, side.tree, replace(other, is_head=True, trees=(Node("apply"),))
            )
            if found := self._search(draft, pair, lower, reach, 0, None):
                return found
        return None

    def mend_value(self, line: Line, pair: Pair, unknown: Symbol, reach: Reach) -> Mend | None:
        """An edit of a solution, under which the two sides of its equation agree."""
        lowering = self.comparer.forms.lowering(pair.mode)

        def lower(tree: Node) -> Expr:
            value = lowering.sized(tree, Env(), unknown.shape)
            if not value.shape.matches(unknown.shape):
                raise ShapeError("the solution has another shape than the unknown")
            return substitute(left - right, {unknown: value})

        left, right = pair.left, pair.right
        zero = Filled(ZERO, *(right if left is ZERO else left).shape)
        left, right = (zero if side is ZERO else side for side in (left, right))
        residual = replace(pair, left=lower(line.tree), right=zero, settings=())
        return self._search(self.draft(line.side, line.tree, line), residual, lower, reach, 0, line)

    def _search(
        self,
        draft: Draft,
        pair: Pair,
        lower: Callable[[Node], Expr],
        reach: Reach,
        beyond: int,
        line: Line | None,
        suspects: Suspects | None = None,
    ) -> Mend | None:
        self.searches += 1
        if self.searches > MOST_SEARCHES:
            return None
        budget = (
            MOST_CANDIDATES_WITH_CALCULUS
            if uses_calculus(pair.left) and not pair.mode.formal
            else MOST_CANDIDATES
        )
        budget //= 1 if line else 4
        found: list[Mend] = []
        seen = {pair.left}
        for candidate in candidates(draft, reach, beyond, suspects):
            unique = len(found) == 1 and found[0].repair.safe and candidate.reach is found[0].reach
            if len(seen) > budget or (found and not unique):
                break
            if not candidate.new:
                found += self._confirmed(draft.side, candidate, pair, lower)
                continue
            with suppress(NotationError, ShapeError):
                left = lower(replaced(draft.tree, candidate.old, candidate.new))
                if left not in seen and left.shape.matches(pair.right.shape):
                    seen.add(left)
                    if pair.admits(left):
                        found += self._confirmed(draft.side, candidate, pair, lower)
        if not found:
            return None
        best = found[0]
        return best._replace(repair=replace(best.repair, safe=best.repair.safe and len(found) == 1))

    def _confirmed(
        self, side: Side, candidate: Candidate, pair: Pair, lower: Callable[[Node], Expr]
    ) -> Iterator[Mend]:
        forms = self.comparer.forms
        reading = forms.scope.reading
        splices = sorted(x for x in candidate.splices if x.text or x.first < x.last)
        try:
            items = spliced(side.items, splices)
        except ValueError:
            return
        again = read_side(items, side.relation, side.span, reading.notes.words)
        again = reading.read(replace(again, left=side.left))
        fresh = pair.trial.afresh()
        for tree in again.readings:
            with suppress(NotationError, ShapeError):
                tree = forms.lowering(pair.mode).with_variate(tree, forms.head)
                mended = replace(pair, left=lower(tree), trial=fresh)
                if mended.compare().holds:
                    words = described(side, candidate, splices, again, reading.notes.document.text)
                    empty = _vanishes(mended) or cancels(tree) > cancels(side.tree)
                    telling = candidate.telling and not empty
                    yield Mend(side, *words, tree, candidate.reach, pair, telling)
                    return

    def loosen(self, line: Line, pair: Pair) -> Mend:
        """∝ for =, where the caller has found the sides proportional."""
        side = line.side
        edits = (Edit(side.mark, "\\propto"),) if side.mark.end - side.mark.start == 1 else ()
        repair = Repair(f"\\propto {side.latex}", "write \\propto for =", edits)
        term = Label(side.mark, "the normalising constant is missing")
        return Mend(side, repair, term, (0, 0), line.tree, Reach.MARK, pair, is_telling=True)

    def rewrite(
        self, line: Line, pair: Pair, node: Node, texts: list[tuple[Node, str]], complaint: str
    ) -> Mend | None:
        """A repair that is given as text for some nodes, if it survives the same check."""
        forms = self.comparer.forms
        splices = tuple(Splice(old.first, old.last, text) for old, text in texts)

        def lower(tree: Node) -> Expr:
            return forms.lower(
                line, tree, forms.lowering(pair.mode), pair.relation.view, pair.right.shape
            )

        partial = line.is_law and node is not line.tree and len(texts) < len(line.tree.children) - 2
        candidate = Candidate(Reach.TERM, node, node, splices, complaint, telling=partial)
        return next(self._confirmed(line.side, candidate, pair, lower), None)


def _vanishes(pair: Pair) -> bool:
    return pair.relation.varying is None and replace(pair, right=pair.left).accepts(ZERO)
