"""Verdicts for one run of a chain: which line opens a wrong class, and which only stay in it.

Each line is compared with the one before, with the model, and with earlier formulas for the same
head. Comparing neighbours alone would blame the line that returns to the right value.
"""

from dataclasses import dataclass

from propto.check import doubts
from propto.check.agreement import Agreement
from propto.check.candidates import Reach
from propto.check.doubts import Doubt
from propto.check.edits import SURPLUS_FACTOR
from propto.check.evidence import Evidence
from propto.check.excuses import excuse
from propto.check.findings import Findings
from propto.check.indices import judge_escaped_index
from propto.check.lines import Line
from propto.check.pairs import Pair, Relation
from propto.check.provisos import has_side_condition, picks_a_case
from propto.check.rederive import rederived
from propto.check.repair import Mend
from propto.check.results import Kind, Verdict
from propto.check.runs import Run
from propto.check.shapes import judge_shape
from propto.reading.context import Mode
from propto.reading.terms import is_density, names_in, subject_of

MOST_TROUBLES = 40


@dataclass
class Blame:
    run: Run
    findings: Findings

    def __post_init__(self) -> None:
        self.evidence = Evidence(self.run, self.findings)

    def judge(self) -> None:
        troubles = 0
        for line in (x for x in self.run.lines[1:] if not self.findings.has(x.side)):
            if troubles < MOST_TROUBLES:
                self._judge(line)
                troubles += not self.findings.is_confirmed(line.side)
            else:
                reason = f"{MOST_TROUBLES} earlier steps of its chain could not be confirmed"
                self.findings.unchecked(line.side, line.chain, Doubt(reason))
        self._judge_announced()

    def _judge(self, line: Line) -> None:
        run, findings = self.run, self.findings
        modes = (Mode("opaque"), Mode(), Mode(look_alikes=True))
        if not line.trees or not any(run.forms.of(line, x, run.view) for x in modes):
            judge_shape(run, line, findings)
            return
        references = run.references(line)
        good = [x for x in references if x.is_head or not findings.is_finding(x.side)]
        if self._confirms(line, good):
            return
        for other in (x for x in references if x not in good):
            misshapen = findings.verdict(other.side) is Verdict.ILL_FORMED
            if run.agree(line, other) and not (misshapen and other.chain is not line.chain):
                findings.follows(run, line, other, good)
                return
        good += [run.mended[x] for x in references[:1] if x in run.mended]
        if any(self._blames(line, other) for other in good):
            return
        for other in good:
            if agreement := excuse(run, line, other):
                findings.holds(run, line, other, agreement)
                return
        self._undecided(line, good)

    def _confirms(self, line: Line, good: list[Line]) -> bool:
        run, findings = self.run, self.findings
        exact = any(
            first.is_head
            and run.relations(line, first) == [Relation()]
            and any(map(self.evidence.is_anchored, run.agree(line, first).differs))
            for first in good[:1]
        )
        for other in (x for x in good if not (exact and x.loose)):
            if agreement := run.agree(line, other):
                if other is good[0] or not self._slips_by_a_constant(line, good[0], agreement):
                    findings.holds(run, line, other, agreement)
                    if other.is_head or findings.is_confirmed(other.side):
                        run.settle_reading(line, agreement)
                return True
        return False

    def _slips_by_a_constant(self, line: Line, before: Line, agreement: Agreement) -> bool:
        """An = that is only a ∝ is a slip if a sign or a number sets it right, else only loose."""
        assert agreement.holds
        found = self.run.agree(line, before)
        if (
            agreement.holds.relation.varying is None
            or self.run.relations(line, before) != [Relation()]
            or not found.differs
            or before.is_head
            or before.chain is not line.chain
        ):
            return False
        if mend := self._mend(line, before, found.worth_mending, Reach.MARK):
            self.findings.wrong(self.run, line, before, mend.pair, mend)
            return True
        agreement.assumptions += ("= stands for ∝",)
        return False

    def _mend(self, line: Line, other: Line, pairs: list[Pair], reach: Reach) -> Mend | None:
        for pair in pairs:
            left, right = doubts.symbols_of(pair)
            apart = left - right and right - left and pair.relation.varying is None
            if (reach >= Reach.SYMBOL or not apart) and (
                mend := self.run.mender.mend(line, other, pair, reach)
            ):
                return mend
        return None

    def _mend_back(self, earlier: Line, line: Line, pair: Pair) -> Mend | None:
        """A repair of the line before, which nothing has confirmed, that would fit this one."""
        announced = earlier is self.run.announced and self.run.concludes(earlier)
        if earlier.is_head or not (announced or earlier in self.run.lines):
            return None
        if self.findings.is_confirmed(earlier.side) or self.evidence.is_sandwiched(line, earlier):
            return None
        found = self.run.comparer.agree(earlier, line, pair.relation)
        return self._mend(earlier, line, found.worth_mending, Reach.MARK)

    def _blames(self, line: Line, other: Line) -> bool:
        run, evidence = self.run, self.evidence
        found = run.agree(line, other)
        if not found.differs:
            return self._is_undefined(line, other, found)
        if found.partly and (not other.is_head or line.tree.has("cases")):
            return False
        if found.sometimes and (has_side_condition(run, line, other) or picks_a_case(line, other)):
            found.partly = True
            return False
        if judge_escaped_index(run, line, other, found, self.findings):
            return True
        pair = found.primary
        doubt = evidence.doubt(line, other, pair)
        if doubt is None and not excuse(run, line, other):
            return self._convicts(line, other, found)
        reach = None if doubt and doubt.firm else evidence.reach(line, other, pair)
        if reach is None:
            return False
        if (mend := self._mend(line, other, found.worth_mending, reach)) and mend.is_telling:
            self._convict(line, other, mend.pair, mend, evidence.is_sandwiched(line, other))
            return True
        if (other.is_head and evidence.is_anchored(pair)) or run.names_kernel(line, other):
            mend = run.mender.mend_definition(line, other, pair, Reach.FACTOR)
            if mend and mend.is_telling:
                self.findings.wrong_definition(run, line, other, pair, mend)
                return True
        if (back := self._mend_back(other, line, pair)) and back.is_telling:
            self._convict_earlier(other, line, back)
            return True
        return False

    def _is_undefined(self, line: Line, other: Line, found: Agreement) -> bool:
        """A line with no value anywhere is a slip if a small edit gives it the right one."""
        if not self.run.continues(line, other):
            return False
        mend = self._mend(line, other, found.undefined[:2], Reach.FACTOR)
        if mend:
            return self.findings.undefined(self.run, line, other, mend)
        for pair in filter(self.evidence.is_anchored, found.undefined[:1]):
            mend = self.run.mender.mend_definition(line, other, pair, Reach.FACTOR)
            if mend and mend.is_telling and pair.undefined_at():
                self.findings.wrong_definition(self.run, line, other, pair, mend)
                return True
        return False

    def _convicts(self, line: Line, other: Line, found: Agreement) -> bool:
        """Where nothing is in doubt. The repair is sought from the smallest up."""
        run, pair = self.run, found.primary
        mend = self._mend(line, other, found.worth_mending, Reach.FACTOR)
        reach = Reach.TERM if self.evidence.is_anchored(pair) else Reach.SYMBOL
        if not mend and (fix := run.mender.mend_definition(line, other, pair, reach)):
            self.findings.wrong_definition(run, line, other, pair, fix)
            return True
        mend = mend or self._as_proportionality(line, other, pair)
        mend = mend or (rederived(run.mender, line, pair) if line.is_law else None)
        mend = mend or run.mender.mend(line, other, pair, Reach.TERM, beyond=Reach.FACTOR)
        if mend is None and run.anchor and pair.relation.varying:
            against = run.agree(line, run.anchor)
            mend = rederived(run.mender, line, against.primary) if against.differs else None
        if not (mend and mend.is_telling) and not self.evidence.stands_alone(pair):
            return False
        self._convict(line, other, mend.pair if mend else pair, mend)
        return True

    def _as_proportionality(self, line: Line, other: Line, pair: Pair) -> Mend | None:
        """The repair for a density whose constant is missing altogether."""
        run = self.run
        if not (other.is_head and is_density(run.head) and line.tree.has("apply")):
            return None
        for varying in run.forms.variables(Mode())[:1] if pair.relation == Relation() else ():
            if run.comparer.agree(line, other, Relation(varying)):
                return run.mender.loosen(line, pair)
        return None

    def _convict(
        self, line: Line, other: Line, pair: Pair, mend: Mend | None, certain: bool = False
    ) -> None:
        """Blame the line, unless the notes speak more for a repair of the one before."""
        findings = self.findings
        back = None if certain else self._mend_back(other, line, pair)
        small = mend is not None and mend.reach <= Reach.FACTOR
        if back and not (
            mend and small and findings.clues.support(mend) >= findings.clues.support(back)
        ):
            self._convict_earlier(other, line, back)
        elif certain or other.is_head or findings.is_confirmed(other.side):
            findings.wrong(self.run, line, other, pair, mend)
        else:
            findings.wrong(self.run, line, other, pair, mend and mend.unsafe)

    def _convict_earlier(self, earlier: Line, line: Line, back: Mend) -> None:
        self.findings.wrong(self.run, earlier, line, back.pair, back.unsafe)
        repaired = f"line {self.findings.line_of(earlier.side)} is repaired"
        self.findings.holds(self.run, line, earlier, Agreement(back.pair, assumptions=(repaired,)))

    def _judge_announced(self) -> None:
        """A result stated before its proof is held against the line that the proof ends in."""
        run, findings = self.run, self.findings
        last, stated = run.lines[-1], run.announced
        if stated is None or not last.trees or findings.is_finding(last.side):
            return
        proved = len(run.lines) > 2 and findings.is_confirmed(last.side)
        concluded = run.concludes(stated)
        if findings.verdict(stated.side) not in (Verdict.GIVEN, Verdict.UNCHECKED):
            return
        if not (proved or concluded) or any(run.agree(x, stated) for x in run.lines[1:] if x.trees):
            return
        relation = (run.relations(last, stated) or [Relation()])[0]
        found = run.comparer.agree(stated, last, relation)
        if found.differs and not self.evidence.is_small(stated, last, found.primary):
            reach = Reach.FACTOR if concluded else Reach.MARK
            mend = self._mend(stated, last, found.worth_mending, reach)
            if mend and mend.is_telling:
                findings.wrong(run, stated, last, mend.pair, mend.unsafe)
            elif concluded and self._has_lost_a_factor(stated, last):
                findings.wrong(run, stated, last, found.primary, None)

    def _has_lost_a_factor(self, stated: Line, last: Line) -> bool:
        lost = {*last.tree.walk()} - {*stated.tree.walk()}
        if len(names_in(last.tree) - names_in(stated.tree)) != 1 or len(lost) > 8:
            return False
        mend = self._mend(last, stated, self.run.agree(last, stated).worth_mending, Reach.TERM)
        return mend is not None and mend.term.text == SURPLUS_FACTOR

    def _undecided(self, line: Line, references: list[Line]) -> None:
        run, findings = self.run, self.findings
        if self._is_definition(line, references):
            findings.given(line.side, run.chain, Kind.DEFINITION)
            return
        reason = Doubt("there is nothing to compare it with")
        for other in references[::-1]:
            found = run.agree(line, other)
            if found.differs:
                reason = self.evidence.doubt(line, other, found.primary) or Doubt(
                    "it is true at some points only"
                    if found.partly
                    else "it does not follow from the formulas, but may from the words"
                )
            elif found.reason or other in run.forms.errors:
                error = run.forms.errors.get(other)
                reason = Doubt(found.reason or f"in the line that it follows from, {error}")
        if (reason.reason == doubts.NO_IDENTITY and self.evidence.is_solving) or (
            reason.reason == doubts.NEW_VALUE and not names_in(line.tree)
        ):
            findings.given(line.side, run.chain, Kind.CONDITION)
        else:
            findings.unchecked(line.side, run.chain, reason)
        if line is run.lines[1] and not run.about_law and run.head.kind not in ("apply", "moment"):
            findings.clues.note_equation(run.chain, run.head, line.tree)

    def _is_definition(self, line: Line, references: list[Line]) -> bool:
        run = self.run
        if line.side.relation == ":=":
            return True
        if line is not run.lines[1] or line.side.relation == "\\sim":
            return False
        if run.earlier:
            afresh = run.forms.defines and run.head.kind != "apply"
            return bool(afresh) and not any(self.evidence.restates(line, x) for x in run.earlier)
        if run.head.kind != "apply":
            return subject_of(run.head) is not None
        labelled = (
            not is_density(run.head)
            or run.head.value in ("q", "g", "h")
            or ("_" in run.head.value and not line.tree.has("integral"))
        )
        differing = (y for x in references for y in run.agree(line, x).differs)
        return labelled and not any(map(self.evidence.is_anchored, differing))
