"""Whether a difference between two lines is a slip.

A difference alone convicts a line when the notes leave nothing open. Otherwise it takes a repair:
a small edit that makes two formulas agree at every point is no accident. The more is left open, the
smaller the edit has to be.
"""

import re
from dataclasses import dataclass

from propto.check import doubts
from propto.check.candidates import Reach
from propto.check.doubts import Doubt
from propto.check.findings import Findings
from propto.check.lines import Line
from propto.check.pairs import Pair
from propto.check.provisos import proviso
from propto.check.runs import Run
from propto.reading.terms import cancels, is_density, names_in, subject_of, without_log

_SMALLEST_LINE = 4
"""In nodes. A shorter line is a small edit away from too many things."""
_LONG_LINE = 18
"""Two lines this long do not look alike by chance, however far apart they stand."""
_MODEL_MEMORY = 80
"""In chains. Notes that stated a model so long ago may have left it without a word."""
_INFERENCE = re.compile(
    r"\b(thus|therefore|hence|so|then|giv|get|obtain|becom|substitut|simplif|rewrit|writ|follow"
    r"|have|yield|proof|recall|again|find|arriv|see|lead|reduc|read|express|equal|is|are)",
    re.I,
)
_CONTRAST = re.compile(
    r"\b(if|case|instead|alternativ\w*|whereas|while|another|other|otherwise|unlike|versus|version"
    r"|variant|modif\w+|but)\b",
    re.I,
)


def _size(line: Line) -> int:
    return sum(1 for _ in line.tree.walk())


@dataclass
class Evidence:
    run: Run
    findings: Findings

    def is_anchored(self, pair: Pair) -> bool:
        return doubts.is_anchored(self.run.forms, pair)

    def doubt(self, line: Line, other: Line, pair: Pair) -> Doubt | None:
        run, anchored = self.run, self.is_anchored(pair)
        found = doubts.doubt(run.forms, line, other, pair, self.findings.clues.unexplained)
        if not (found and found.firm) and (words := proviso(run, line, other, pair, anchored)):
            found = words if words.firm else found or words
        if found and found.firm:
            return found
        if not run.continues(line, other):
            earlier = self.findings.line_of(other.side)
            reason = f"it differs from line {earlier}, but may be a new definition"
            strays = any(
                x.trees and run.agree(x, line).differs and not run.agree(x, line)
                for x in run.after(line)
            )
            same = self.is_sandwiched(line, other) or (self.restates(line, other) and not strays)
            return Doubt(reason, firm=not same)
        if other.is_head and subject_of(run.head) and not anchored:
            return Doubt(doubts.NEW_VALUE, firm=True)
        if pair.relation.varying is not None and not run.knows_variables:
            return Doubt("it is not clear what ∝ varies")
        if self.is_equation(other) and not anchored:
            left, right = doubts.symbols_of(pair)
            if (left != right and left | right) or self.is_solving:
                short = min(_size(line), _size(other)) < _LONG_LINE
                return Doubt(
                    doubts.NO_IDENTITY, found.hint if found else None, self.is_solving and short
                )
        if self.findings.clues.constrained & names_in(line.tree, other.tree) and not anchored:
            return Doubt("it may rest on a constraint that the notes impose")
        if self.findings.clues.cites(line.side) and not anchored:
            return Doubt("it rests on an equation that it cites")
        return found

    def is_equation(self, other: Line) -> bool:
        named = without_log(self.run.head).kind in ("apply", "moment")
        return other.is_head and not self.run.about_law and not named

    @property
    def is_solving(self) -> bool:
        chain = self.run.chain
        return bool(doubts.CONDITION.search(chain.before)) or self.findings.clues.solving(chain)

    def restates(self, line: Line, other: Line) -> bool:
        """Whether a second formula for the same head is meant to be the same quantity."""
        run, chain, earlier = self.run, line.chain, other.chain
        lead = re.split(r"[.!?]\s|\$\$", chain.before.rstrip(" .:\n"))[-1]
        if chain.remark or earlier.remark or _CONTRAST.search(lead):
            return False
        long = min(_size(line), _size(other)) >= _LONG_LINE
        if run.scope.reading.ledger.epoch(earlier.position) != run.scope.epoch:
            return False
        if chain.section != earlier.section:
            listed = {
                x.section for x in run.scope.reading.threads.get(run.topic, ()) if len(x.sides) == 2
            }
            conditional = is_density(without_log(run.head)) and without_log(run.head)[1].children
            return long and (bool(conditional) or len(listed) < 3)
        derived = len(chain.sides) > 2 or chain.formula == earlier.formula
        return long or (chain.display and (derived or bool(_INFERENCE.search(lead))))

    def reach(self, line: Line, other: Line, pair: Pair) -> Reach | None:
        """The boldest edit that would show a slip in spite of a doubt."""
        if self.is_small(line, other, pair):
            return None
        if cancels(line.tree):
            return Reach.SYMBOL
        if self.is_sandwiched(line, other):
            return Reach.SYMBOL if other.chain is line.chain else Reach.FACTOR
        if not self.run.continues(line, other):
            loose = other.side.relation == "\\propto" or subject_of(self.run.head)
            return Reach.MARK if loose else Reach.FACTOR
        alike = names_in(line.tree) == names_in(other.tree) and _size(line) >= _LONG_LINE
        alike &= not line.tree.has("apply")  # a renaming can make a rule of probability trivial
        return Reach.SYMBOL if alike or self._has_stranger(line, other, pair) else Reach.FACTOR

    def is_small(self, line: Line, other: Line, pair: Pair) -> bool:
        if self.is_anchored(pair):
            return sum(x.kind in ("symbol", "number") for x in line.tree.walk()) < 2
        least = _SMALLEST_LINE if line.chain.display else 2 * _SMALLEST_LINE
        return _size(line) < least or (
            _size(other) < _SMALLEST_LINE
            and (not other.is_head or other.tree.kind in ("number", "symbol"))
        )

    def _has_stranger(self, line: Line, other: Line, pair: Pair) -> bool:
        """Whether it has a letter that the model, or the rest of the notes, knows nothing of."""
        left, right = doubts.symbols_of(pair)
        strangers = {x.name for x in left - right} & names_in(line.tree)
        strangers -= {x.name.swapcase() for x in right}
        if not strangers or any(len(name) > 1 for name in strangers) or len(left) < 3:
            return False
        if other.is_head and self.is_anchored(pair):
            return len(strangers) == 1
        return len(right) > 1 and all(map(self.findings.clues.is_stray, strangers))

    def is_sandwiched(self, line: Line, other: Line) -> bool:
        """Whether the next line returns to the value that this one left."""
        run = self.run
        return any(
            x.trees and run.agree(x, other) and not run.agree(x, line) for x in run.after(line)
        )

    def stands_alone(self, pair: Pair) -> bool:
        """Whether the difference convicts even though no repair is found."""
        return self._trusts_model() if self.is_anchored(pair) else not pair.settings

    def _trusts_model(self) -> bool:
        """Whether the model has borne out some other line, or is stated in full just here."""
        run = self.run
        declarations = run.scope.declarations.values()
        borne_out = self.findings.borne_out.get(run.scope.model_name)
        if any(x.trees and run.agree(x, run.lines[0]) for x in run.lines[1:]):
            return True
        if any(x.tree.has("cases") for x in run.lines if x.trees):
            return False
        oldest = min((x.chain.position for x in declarations), default=0)
        if run.chain.position - oldest > _MODEL_MEMORY:
            return borne_out is not None and borne_out.section == run.chain.section
        if borne_out:
            return True
        sections = {x.chain.section for x in run.scope.reading.ledger.declarations}
        nearby = {x.chain.section for x in declarations} == {run.chain.section}
        return (nearby or len(sections) == 1) and all(x.is_plain for x in declarations)
