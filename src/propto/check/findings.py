"""The verdicts so far, and the words in which each is given."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from propto.check import wording
from propto.check.agreement import Agreement
from propto.check.clues import Clues
from propto.check.commuting import taken_for_numbers
from propto.check.doubts import Doubt, is_anchored, is_modelled
from propto.check.lines import Line
from propto.check.pairs import Pair
from propto.check.repair import Mend
from propto.check.results import Kind, Label, Step, Verdict
from propto.check.shared import Shared
from propto.notes.layout import AS_WRITTEN
from propto.notes.syntax import Node
from propto.reading.chains import Chain, Side
from propto.reading.document import Reading
from propto.reading.terms import is_density, names_in
from propto.verify.compare import uses_calculus
from propto.verify.examples import Counterexample
lazy from propto.algebra.proofs import prove_equal

if TYPE_CHECKING:
    from propto.check.runs import Run

_PROOF_BUDGET = 60
_LARGEST_PROOF = 70
"""In nodes: a longer line is only sampled, since a proof changes no verdict."""


@dataclass
class Findings:
    reading: Reading
    shared: Shared
    steps: dict[Side, Step] = field(default_factory=dict)
    borne_out: dict[frozenset[Node], Chain] = field(default_factory=dict)
    """The latest chain to agree with each model."""

    def __post_init__(self) -> None:
        self.clues = Clues(self.reading)

    def has(self, side: Side) -> bool:
        return side in self.steps

    def verdict(self, side: Side) -> Verdict | None:
        return self.steps[side].verdict if side in self.steps else None

    def is_finding(self, side: Side) -> bool:
        return self.verdict(side) in (Verdict.WRONG, Verdict.ILL_FORMED)

    def is_confirmed(self, side: Side) -> bool:
        return self.verdict(side) in (Verdict.HOLDS, Verdict.HOLDS_IF)

    def line_of(self, side: Side) -> int:
        return self.reading.notes.document.locate(side.span.start).line

    def record(
        self, side: Side, chain: Chain, verdict: Verdict, kind: Kind, message: str, **details: Any
    ) -> None:
        locate = self.reading.notes.document.locate
        start, end = locate(side.span.start), locate(max(side.span.end - 1, side.span.start))
        head = chain.sides[0].latex if chain.sides[1:2] == [side] else ""
        relation = AS_WRITTEN.get(side.relation, side.relation)
        if chain.silenced and verdict.is_finding:
            verdict, message, details = Verdict.GIVEN, "a comment says to ignore it", {}
        if verdict.is_finding:
            self.shared.discredited.add(side)
        self.steps[side] = Step(
            side.span,
            start.line,
            end.line,
            verdict,
            kind,
            message,
            start.cell,
            head,
            relation,
            side.latex,
            **details,
        )

    def given(self, side: Side, chain: Chain, kind: Kind) -> None:
        message = {Kind.MODEL: "a statement of the model", Kind.DEFINITION: "a definition"}.get(
            kind, "a condition"
        )
        self.record(side, chain, Verdict.GIVEN, kind, message)

    def unchecked(self, side: Side, chain: Chain, doubt: Doubt) -> None:
        kind = Kind.NOTATION if side.problem else _kind_of(side)
        self.record(
            side, chain, Verdict.UNCHECKED, kind, wording.plain(doubt.reason), hint=doubt.hint
        )

    def _name(self, run: Run, other: Line, pair: Pair) -> str:
        if other.is_head and is_modelled(run.forms, pair):
            return "the model's density" if is_density(run.head) else "the model's value"
        if other.is_head:
            return "the left side"
        return f"line {self.line_of(other.side)}"

    def _assumptions(self, run: Run, pair: Pair) -> tuple[list[str], list[str]]:
        """Those that the verdict rests on, and those that only name a size."""
        origins = run.forms.origins(pair.left, pair.right)
        found = [x.text for x in origins if x.kind == "assumption"]
        found += [f"possibly misread: {x.text}" for x in origins if x.kind == "misread"]
        if (
            pair.mode.implicit
            and is_density(run.head)
            and (run.head.value != "[]" or run.head[1].children)
        ):
            found.append("the left side conditions on all that the right side mentions")
        if run.uses_model:
            found += [
                f"{form.family.name} is written with ({form.convention})"
                for form in run.scope.chosen.values()
            ]
            if run.scope.epoch != self.reading.ledger.epoch(run.chain.position):
                first = next(iter(run.scope.declarations.values()), None)
                found += [
                    f"the model is that of line {self.line_of(x.chain.sides[x.side])}"
                    for x in [*run.scope.declarations.values()][-1:]
                    if first
                ]
        names = {x.name for side in (pair.left, pair.right) for x in side.free_symbols}
        sizes = [text for name, text in run.scope.symbols.sizes.guessed.items() if name in names]
        return list(map(wording.plain, dict.fromkeys(found))), list(map(wording.plain, sizes))

    def holds(
        self, run: Run, line: Line, other: Line, agreement: Agreement, message: str = ""
    ) -> None:
        pair = agreement.holds
        assert pair is not None
        if is_anchored(run.forms, pair):
            self.borne_out[run.scope.model_name] = run.chain

        found, sizes = self._assumptions(run, pair)
        found += map(wording.plain, agreement.assumptions)
        found += taken_for_numbers(pair)
        misread = [x for x in found if x.startswith("possibly")]
        message = message or f"it agrees with {self._name(run, other, pair)}"
        if found:
            message = "; ".join(misread) if misread else f"{message} if {' and '.join(found)}"
        self.record(
            line.side,
            line.chain,
            Verdict.HOLDS_IF if found else Verdict.HOLDS,
            Kind.MISREAD if misread else _kind_of(line.side, run, other),
            message,
            assumptions=(*found, *sizes),
            evidence="proved" if _proved(pair) else "sampled",
        )

    def _first_slip(self, side: Side) -> int:
        return self.steps[side].follows or self.steps[side].line

    def follows(self, run: Run, line: Line, other: Line, good: list[Line]) -> None:
        first = self._first_slip(other.side)
        example = next(
            (self._example(run, x, y) for x in good for y in run.agree(line, x).differs[-1:]), None
        )
        self._carries(run, line, other, first, example or self.steps[other.side].counterexample)

    def _carries(self, run: Run, line: Line, other: Line, first: int, example: str | None) -> None:
        self.record(
            line.side,
            line.chain,
            Verdict.WRONG,
            _kind_of(line.side, run, other),
            f"this carries on the slip of line {first}",
            follows=first,
            counterexample=example,
        )

    def _example(self, run: Run, other: Line, pair: Pair) -> str | None:
        return self._in_words(run, other, pair, pair.compare(quick=False).counterexample)

    def _in_words(
        self, run: Run, other: Line, pair: Pair, example: Counterexample | None
    ) -> str | None:
        if example is None:
            return None
        return wording.counterexample(example, self._name(run, other, pair), pair.relation.logs)

    def _related(self, run: Run, other: Line, pair: Pair) -> tuple[Label, ...]:
        if not other.is_head:
            return (Label(other.side.span, "it should agree with this"),)
        targets = names_in(run.head[0]) if is_density(run.head) else set()
        declared = [
            x
            for name, x in run.scope.declarations.items()
            if name in targets and is_anchored(run.forms, pair)
        ]
        return tuple(Label(x.chain.sides[x.side].span, "declared here") for x in declared[:2])

    def wrong(self, run: Run, line: Line, other: Line, pair: Pair, mend: Mend | None) -> None:
        found_again = pair.compare(quick=False)
        if found_again.holds is not False:
            self.unchecked(
                line.side, line.chain, Doubt("the difference is within the numerical error")
            )
            return
        verb = "equal to" if pair.relation.varying is None else "proportional to"
        message = f"this is not {verb} {self._name(run, other, pair)}"
        if other.is_head and is_density(run.head) and (line.is_law or run.about_law):
            message = f"this is not the law of {wording.plain(_subject(run))} under the model"
        if pair.relation.logs:
            message = f"this differs from {self._name(run, other, pair)} by more than a constant"
        found, sizes = self._assumptions(run, pair)
        self.record(
            line.side,
            line.chain,
            Verdict.WRONG,
            _kind_of(line.side, run, other),
            message,
            related=self._related(run, other, pair),
            counterexample=self._in_words(run, other, pair, found_again.counterexample),
            assumptions=(*found, *sizes),
            notes=self._conventions(run, line),
            **_mended(mend),
        )
        if mend:
            run.mended[line] = replace(line, trees=(mend.tree,))

    def undefined(self, run: Run, line: Line, other: Line, mend: Mend) -> bool:
        pair, name = mend.pair, self._name(run, other, mend.pair)
        example = pair.undefined_at()
        if example:
            self.record(
                line.side,
                line.chain,
                Verdict.WRONG,
                _kind_of(line.side, run, other),
                f"this has no finite value where {name} has one",
                counterexample=wording.counterexample(example, name, logs=False),
                **_mended(mend),
            )
            run.mended[line] = replace(line, trees=(mend.tree,))
        return example is not None

    def unsolved(self, run: Run, line: Line, equation: Line, pair: Pair, mend: Mend) -> None:
        """`pair` has the two sides of the equation, at the solution as written."""
        example = pair.compare(quick=False).counterexample
        if example:
            words = wording.counterexample(example, "its left side", logs=False)
            self.record(
                line.side,
                line.chain,
                Verdict.WRONG,
                Kind.EQUALITY,
                f"this does not solve the equation of line {self.line_of(equation.side)}",
                related=(Label(equation.side.span, "it should satisfy this"),),
                counterexample=words.replace("yours", "the equation's right side"),
                **_mended(mend),
            )

    def unnormalised(
        self, run: Run, line: Line, pair: Pair, mend: Mend | None, term: Node | None = None
    ) -> None:
        """`pair` sets the integral of the line against 1."""
        example = pair.compare(quick=False).counterexample
        example = example or pair.undefined_at()
        details = _mended(mend)
        if term:
            details = {"term": Label(line.side.span_of(term), "this grows without bound")}
        variable = wording.plain(run.chain.text_of(run.head[0][0]))
        if example:
            self.record(
                line.side,
                line.chain,
                Verdict.WRONG,
                Kind.DENSITY,
                f"this does not integrate to 1 over {variable}",
                counterexample=wording.counterexample(example, "that of a density", logs=False),
                **details,
            )

    @staticmethod
    def _conventions(run: Run, line: Line) -> tuple[str, ...]:
        conventions = run.scope.conventions
        laws = [
            x
            for x in line.tree.walk()
            if x in conventions.used and len(conventions.candidates(x)) > 1
        ]
        return tuple(
            f"read as {conventions.used[law]}"
            + ("" if conventions.stated(law) else "; no other convention makes it hold")
            for law in laws[:1]
        )

    def wrong_definition(self, run: Run, line: Line, other: Line, pair: Pair, mend: Mend) -> None:
        chain = next(x for x in self.reading.chains if mend.side in x.sides)
        used = self.line_of(line.side)
        example = self._example(run, other, pair)
        example = example or self._in_words(run, other, pair, pair.undefined_at())
        if not self.is_finding(mend.side):
            related = (Label(line.side.span, "it is used here"),)
            name = self._name(run, other, pair)
            message = f"with this definition, line {used} does not agree with {name}"
            self.record(
                mend.side,
                chain,
                Verdict.WRONG,
                Kind.DEFINITION,
                message,
                related=related,
                counterexample=example,
                **_mended(mend),
            )
        self._carries(run, line, other, self.line_of(mend.side), example)

    def ill_formed(
        self, run: Run, line: Line, reason: str, node: Node | None, mend: Mend | None
    ) -> None:
        details = _mended(mend) or (
            {"term": Label(line.side.span_of(node), reason)} if node else {}
        )
        self.record(line.side, line.chain, Verdict.ILL_FORMED, Kind.SHAPE, reason, **details)
        if mend:
            run.mended[line] = replace(line, trees=(mend.tree,))


def _mended(mend: Mend | None) -> dict[str, Any]:
    return (
        {"repair": mend.repair, "term": mend.term, "term_in_latex": mend.term_in_latex}
        if mend
        else {}
    )


def _subject(run: Run) -> str:
    text = run.chain.sides[0].latex
    return text.replace("\\mid", "|").replace("\\cdot", "·").replace("\\boldsymbol", "")


def _kind_of(side: Side, run: Run | None = None, other: Line | None = None) -> Kind:
    if side.relation == "\\sim" or side.tree.kind == "law":
        return Kind.LAW
    if run and other and other.is_head and is_density(run.head):
        return Kind.DENSITY
    if any(
        x.has("integral", "derivative", "moment")
        for x in (side.tree, other.tree if other else side.tree)
    ):
        return Kind.CALCULUS
    return Kind.PROPORTIONALITY if side.relation == "\\propto" else Kind.EQUALITY


def _proved(pair: Pair) -> bool:
    if (
        pair.relation.varying is not None
        or pair.mode.formal
        or uses_calculus(pair.left)
        or uses_calculus(pair.right)
    ):
        return False
    small = pair.left.node_count + pair.right.node_count <= _LARGEST_PROOF
    if pair.trial.positive or pair.trial.tolerance or not small:
        return False
    return prove_equal(pair.prepared(pair.left), pair.prepared(pair.right), _PROOF_BUDGET)
