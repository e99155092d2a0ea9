"""Verdicts for one run of a chain: which line opens a wrong class, and which only stay in it.

Each line is compared with the one before, with the model, and with earlier formulas for the same
head. Comparing neighbours alone would blame the line that returns to the right value.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from propto.check import doubts
from propto.check.agreement import Agreement, Pair, Relation
from propto.check.doubts import Doubt
from propto.check.edits import Reach
from propto.check.findings import Findings
from propto.check.lines import Line
from propto.check.rederive import rederived
from propto.check.repair import Mend
from propto.check.results import Kind, Verdict
from propto.check.runs import Run
from propto.check.shapes import judge_shape
from propto.reading.context import Mode
from propto.reading.likelihoods import LIKELIHOODS
from propto.reading.terms import is_density, subject_of, without_log

_SMALLEST_LINE = 4
"""In nodes. A shorter line is a small edit away from too many things."""


@dataclass
class Blame:
    run: Run
    findings: Findings

    def judge(self, first: int = 1) -> None:
        for line in self.run.lines[first:]:
            if not self.findings.has(line.side):
                self._judge(line)
        self._judge_announced()

    def _judge_announced(self) -> None:
        """A result stated before its proof is held against the line that the proof ends in."""
        run, findings = self.run, self.findings
        last = run.lines[-1]
        if len(run.lines) < 3 or not findings.is_confirmed(last.side) or not last.trees:
            return
        for stated in run.earlier[-1:]:
            if (
                findings.verdict(stated.side) in (Verdict.GIVEN, Verdict.UNCHECKED)
                and stated.number == 1
            ):
                found = run.comparer.agree(
                    stated, last, (run.relations(last, stated) or [Relation()])[0]
                )
                if (
                    found.differs
                    and not self._is_small(stated, last, found.differs[0])
                    and (mend := self._mend(stated, last, found, Reach.MARK))
                ):
                    findings.wrong(run, stated, last, mend[1], _unsafe(mend[0]))

    def _is_bad(self, line: Line) -> bool:
        return not line.is_head and self.findings.is_finding(line.side)

    def _judge(self, line: Line) -> None:
        run, findings = self.run, self.findings
        if not line.trees or not any(
            run.forms.of(line, x, run.view)
            for x in (Mode("opaque"), Mode(), Mode(look_alikes=True))
        ):
            judge_shape(run, line, findings)
            return
        references = run.references(line)
        good = [x for x in references if not self._is_bad(x)]
        exact = bool(good) and good[0].is_head and run.relations(line, good[0]) == [Relation()]
        exact = exact and any(
            doubts.is_anchored(run.forms, x) for x in run.agree(line, good[0]).differs
        )
        for other in (x for x in good if not (exact and x.loose)):
            if agreement := run.agree(line, other):
                if other is good[0] or not self._slips_by_a_constant(line, good[0], agreement):
                    findings.holds(run, line, other, agreement)
                    if other.is_head or findings.is_confirmed(other.side):
                        run.settle_reading(line, other, agreement)
                return
        for other in (x for x in references if x not in good):
            if run.agree(line, other) and not (
                other.chain is not line.chain and findings.verdict(other.side) is Verdict.ILL_FORMED
            ):
                findings.follows(run, line, other, good)
                return
        good += [run.mended[x] for x in references[:1] if x in run.mended]
        if not self._blamed(line, good) and not self._excused(line, good):
            self._undecided(line, good)

    def _slips_by_a_constant(self, line: Line, before: Line, agreement: Agreement) -> bool:
        """An = that is only a ∝ is a slip if a sign or a number sets it right, else only loose."""
        assert agreement.holds
        found = self.run.agree(line, before)
        if agreement.holds.relation.varying is None or self.run.relations(line, before) != [
            Relation()
        ]:
            return False
        if (
            not found.differs
            or before.is_head
            or before.chain is not line.chain
            or self.findings.verdict(before.side) is Verdict.UNCHECKED
        ):
            return False
        if mend := self._mend(line, before, found, Reach.MARK):
            self.findings.wrong(self.run, line, before, mend[1], mend[0])
            return True
        agreement.assumptions += ("= stands for ∝",)
        return False

    def _mend(
        self, line: Line, other: Line, found: Agreement, reach: Reach
    ) -> tuple[Mend, Pair] | None:
        for pair in _worth_mending(found):
            left, right = doubts.symbols_of(pair)
            if (
                reach < Reach.SYMBOL
                and (left - right and right - left)
                and pair.relation.varying is None
            ):
                continue
            if mend := self.run.mender.mend(line, other, pair, reach):
                return mend, pair
        return None

    def _blamed(self, line: Line, references: list[Line]) -> bool:
        run = self.run
        for other in references:
            found = run.agree(line, other)
            if not found.differs or (
                found.partly and (not other.is_head or line.tree.has("cases"))
            ):
                continue
            pair = _primary(found)
            open_doubt = self.doubt(line, other, pair)
            if open_doubt is None and not self._lax(line, other):
                self._convict(line, other, found, pair)
                return True
            if self._is_small(line, other, pair):
                continue
            sandwiched = self._is_sandwiched(line, other)
            reach = Reach.SYMBOL if sandwiched or self._has_stranger(other, pair) else Reach.FACTOR
            if other.chain is not line.chain and not sandwiched:
                reach = (
                    Reach.MARK
                    if other.side.relation == "\\propto" or subject_of(run.head)
                    else Reach.FACTOR
                )
            if mend := self._mend(line, other, found, reach):
                self._convict(line, other, found, mend[1], mend[0], certain=sandwiched)
                return True
            if (
                other.is_head
                and doubts.is_anchored(run.forms, pair)
                and (mend2 := run.mender.mend_definition(line, other, pair, Reach.FACTOR))
            ):
                self.findings.wrong_definition(run, line, other, pair, mend2)
                return True
            if (
                (
                    not other.is_head
                    and not self.findings.is_confirmed(other.side)
                    and other.chain is line.chain
                )
                and other in run.lines
                and (
                    back := self._mend(
                        other, line, run.comparer.agree(other, line, pair.relation), Reach.MARK
                    )
                )
            ):
                self._convict_earlier(other, line, back)
                return True
        return False

    def doubt(self, line: Line, other: Line, pair: Pair) -> Doubt | None:
        run = self.run
        if other.chain is not line.chain:
            earlier = self.findings.line_of(other.side)
            return Doubt(f"it differs from line {earlier}, but may be a new definition")
        if pair.relation.varying is not None and not run.knows_variables:
            return Doubt("it is not clear what ∝ varies")
        if self._is_equation(other) and not doubts.is_anchored(run.forms, pair):
            left, right = doubts.symbols_of(pair)
            if (
                (left != right and left | right)
                or doubts.CONDITION.search(run.chain.before)
                or self.findings.solving(run.chain)
            ):
                return Doubt("it is no identity, and may be an equation to solve")
        if self.findings.cites(line.side) and not doubts.is_anchored(run.forms, pair):
            return Doubt("it rests on an equation that it cites")
        return doubts.doubt(run.forms, line, other, pair, self.findings.unexplained)

    def _is_equation(self, other: Line) -> bool:
        named = without_log(self.run.head).kind in ("apply", "moment")
        return other.is_head and not self.run.about_law and not named

    def _is_small(self, line: Line, other: Line, pair: Pair) -> bool:
        if doubts.is_anchored(self.run.forms, pair):
            return sum(x.kind in ("symbol", "number") for x in line.tree.walk()) < 2
        if self._is_equation(other) and (
            doubts.CONDITION.search(self.run.chain.before) or self.findings.solving(self.run.chain)
        ):
            return True
        return any(
            sum(1 for _ in x.tree.walk()) < _SMALLEST_LINE
            for x in (line, other)
            if not x.is_head or x.tree.kind in ("number", "symbol")
        )

    def _has_stranger(self, other: Line, pair: Pair) -> bool:
        """Whether one undeclared letter stands in a formula that the model fixes."""
        left, right = doubts.symbols_of(pair)
        strangers = [x.name for x in left - right]
        plain = (
            len(strangers) == 1
            and len(strangers[0]) == 1
            and strangers[0].swapcase() not in {x.name for x in right}
        )
        return (
            other.is_head and plain and doubts.is_anchored(self.run.forms, pair) and len(left) > 2
        )

    def _is_sandwiched(self, line: Line, other: Line) -> bool:
        """Whether the next line returns to the value that this one left."""
        later = self.run.lines[self.run.place(line) + 1 :][:1]
        return other.chain is line.chain and any(
            x.trees and self.run.agree(x, other) and not self.run.agree(x, line) for x in later
        )

    def _laxer(self, line: Line, other: Line) -> Iterator[tuple[Relation, str]]:
        run = self.run
        first, *rest = run.relations(line, other) or [Relation(())]
        for relation in rest:
            yield (
                relation,
                "∝ varies only " + ", ".join(map(repr, relation.varying or ()))
                if relation.varying != first.varying
                else "",
            )
        if first != Relation():
            return
        forms = run.forms.origins(*run.forms.of(line, Mode("stated")), *run.forms.of(other, Mode()))
        logs = run.head != without_log(run.head) or LIKELIHOODS.get(run.head.value, False)
        likelihood = without_log(run.head).value in LIKELIHOODS or (
            logs and is_density(without_log(run.head)) and run.scope.speaks_of("up to|constant")
        )
        if line.loose or likelihood or any(x.kind == "loose" for x in forms):
            for varying in run.forms.variables(Mode())[:1]:
                yield Relation(varying, logs), "a constant is left out"
        elif other.is_head and is_density(run.head) and not run.agree(line, other).differs:
            for varying in run.forms.variables(Mode())[:1]:
                yield (
                    Relation(varying),
                    "its normalising constant, which could not be checked, is right",
                )

    def _lax(self, line: Line, other: Line) -> Agreement | None:
        for relation, words in self._laxer(line, other):
            if agreement := self.run.comparer.agree(line, other, relation):
                return replace(
                    agreement, assumptions=(*agreement.assumptions, *filter(None, [words]))
                )
        return None

    def _excused(self, line: Line, references: list[Line]) -> bool:
        for other in references:
            if agreement := self._lax(line, other):
                self.findings.holds(self.run, line, other, agreement)
                return True
        return False

    def _convict(
        self,
        line: Line,
        other: Line,
        found: Agreement,
        pair: Pair,
        mend: Mend | None = None,
        certain: bool = False,
    ) -> None:
        run = self.run
        anchored = other.is_head and doubts.is_anchored(run.forms, pair)
        if mend is None and (small := self._mend(line, other, found, Reach.FACTOR)):
            mend, pair = small
        if mend is None and (
            definition := run.mender.mend_definition(line, other, pair, Reach.TERM)
        ):
            self.findings.wrong_definition(run, line, other, pair, definition)
            return
        certain = certain or anchored or self.findings.is_confirmed(other.side)
        if not certain and not other.is_head and other in run.lines:
            back = self._mend(
                other, line, run.comparer.agree(other, line, pair.relation), Reach.MARK
            )
            if back and (
                mend is None or self.findings.support(back[0]) > self.findings.support(mend)
            ):
                self._convict_earlier(other, line, back)
                return
        mend = mend or (rederived(run.mender, line, pair) if line.is_law else None)
        mend = mend or run.mender.mend(line, other, pair, Reach.TERM, beyond=Reach.FACTOR)
        if mend is None and run.anchor and pair.relation.varying:
            against = run.agree(line, run.anchor)
            mend = rederived(run.mender, line, _primary(against)) if against.differs else None
        if mend and not certain and not other.is_head:
            mend = _unsafe(mend)
        self.findings.wrong(run, line, other, pair, mend)

    def _convict_earlier(self, earlier: Line, line: Line, back: tuple[Mend, Pair]) -> None:
        mend = _unsafe(back[0])
        self.findings.wrong(self.run, earlier, line, back[1], mend)
        self.findings.holds(
            self.run,
            line,
            earlier,
            Agreement(
                back[1], assumptions=(f"line {self.findings.line_of(earlier.side)} is repaired",)
            ),
        )

    def _undecided(self, line: Line, references: list[Line]) -> None:
        run = self.run
        fresh = line is run.lines[1] and not run.earlier and line.side.relation != "\\sim"
        labelled = not is_density(run.head) or (
            "_" in run.head.value and not line.tree.has("integral")
        )
        named = subject_of(run.head) or (
            run.head.kind == "apply"
            and labelled
            and not any(
                doubts.is_anchored(run.forms, y)
                for x in references
                for y in run.agree(line, x).differs
            )
        )
        if (fresh or line.side.relation == ":=") and (named or line.side.relation == ":="):
            self.findings.given(line.side, run.chain, Kind.DEFINITION)
            return
        reason = Doubt("there is nothing to compare it with")
        for other in references[::-1]:
            found = run.agree(line, other)
            if found.differs:
                reason = self.doubt(line, other, _primary(found)) or Doubt(
                    "it is true at some points only"
                )
            elif found.reason or other in run.forms.errors:
                reason = Doubt(
                    found.reason or f"in the line that it follows from, {run.forms.errors[other]}"
                )
        if "to solve" in reason.reason and (
            doubts.CONDITION.search(run.chain.before) or self.findings.solving(run.chain)
        ):
            self.findings.given(line.side, run.chain, Kind.CONDITION)
        else:
            self.findings.unchecked(line.side, run.chain, reason)
        if line is run.lines[1] and not run.about_law and run.head.kind not in ("apply", "moment"):
            self.findings.note_equation(run.chain, run.head, line.tree)


def _unsafe(mend: Mend) -> Mend:
    """Where either of two lines could be the wrong one, the repair is never applied unseen."""
    return mend._replace(repair=replace(mend.repair, safe=False))


def _primary(found: Agreement) -> Pair:
    """The pair that says most: under the model, with look-alikes and stated values filled in."""
    return max(
        found.differs,
        key=lambda x: (
            x.mode.terms == "model" and not x.mode.formal,
            x.mode.look_alikes,
            bool(x.settings),
            x.mode.implicit and x.mode.look_alikes,
            not x.mode.arrays,
        ),
    )


def _worth_mending(found: Agreement) -> list[Pair]:
    """One pair a mode, with two readings of the line at most."""
    pairs: dict[tuple[object, ...], Pair] = {}
    for pair in found.differs:
        pairs.setdefault((pair.mode, pair.settings, pair.tree), pair)
    trees = list(dict.fromkeys(pair.tree for pair in pairs.values()))[:2]
    return [pair for pair in pairs.values() if pair.tree in trees][:6]
