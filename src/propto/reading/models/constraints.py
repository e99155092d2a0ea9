"""The limits that stand beside a law or a density, as a formula or in words.

Each is honoured or refused: one that was passed over would give the posterior of another model.
"""

import re
from itertools import pairwise, product
from typing import NamedTuple

from propto.notes.syntax import Node
from propto.reading.declarations import NEARBY
from propto.reading.limits import INFINITY, SIGNS, limits_on
from propto.reading.models.refusals import CENSORING
from propto.reading.models.rows import ZERO, Draft, Row
from propto.reading.models.truncations import Limits, is_real, limit
from propto.reading.terms import members, names_in, subject_of

_JOINING = re.compile(
    r"\$[ ,]*(with|for|where|subject to|(truncated|restricted|constrained) to)? *$"
)
_IMPOSING = re.compile(
    r"\b(subject to|such that|with|only if|(constrain|restrict|impos|requir)\w*)"
    r"( (to|that|the|an?|by|is|satisfy|be|\w+ing))*[\s:]*$"
)
_EXPLAINING = re.compile(r"\s*(means|indicates|implies|corresponds|represents|would)\b")
_CUT = re.compile(
    r"[\s,(]*(?:(?:but|and|which|is|are|distribution|prior) )*(?:\w+-)?"
    r"(?P<verb>truncated|restricted|constrained|censored|(?=on|over|with support))\s*(?P<how>.*)"
)
_INTERVAL = re.compile(
    r"(?:to|on|over|with support(?: on)?) (?:lie in |the interval )*\$[(\[]([^,$]+),([^,$]+)[)\]]\$"
    r"|(?:to lie )?between \$?(-?[\w.]+)\$? and \$?(-?\w+(?:\.\d+)?)"
)
_POSITIVE = re.compile(
    r"(to|on) (be |the )?(positive|non-?negative)|(from )?below at (zero|\$?0\b(?!\.\d))"
)
_HALF_LINE = re.compile(r"\\mathbb\{R\}[_^]\{?(\+|>0|\\geq0)\}?")


class _Comparison(NamedTuple):
    sides: list[Node]
    relations: list[str]
    counted: bool = False
    """Whether it is a list of whole numbers."""


def in_formulas(draft: Draft) -> None:
    """`β ~ N(0, 1), β > 0` is a truncated law."""
    last = max((at for at, row in enumerate(draft.rows) if row.variables), default=0)
    for row, after in pairwise(draft.rows[: last + NEARBY // 2]):
        beside = row.variables and _adjoins(row, after)
        if (beside or _is_imposed(row, after)) and not _EXPLAINING.match(after.chain.after):
            _impose(draft, after)


def in_words(draft: Draft) -> None:
    """So is one that is "truncated to (−1, 1)"."""
    thresholds = any(x.right.has("indicator", "cases") for x in draft.rows)
    for row in {x.chain.formula: x for x in draft.rows if x.variables}.values():
        words = " ".join(row.chain.after.split())
        found = _CUT.match(words)
        if row.left.value in draft.limits or "TruncatedNormal" in row.families:
            continue
        verb, how = found.group("verb", "how") if found else ("", words)
        if verb == "censored":
            if not thresholds:
                raise draft.error(row, f"this variable is said to be censored. {CENSORING}")
        elif limits := _described(draft, how):
            for variable in row.variables:
                limit(draft, row, variable, limits)
        elif verb and not row.is_bounded:
            advice = "only a normal law can be, with limits such as a < x < b"
            raise draft.error(row, f"this law is said to be {verb}; {advice}")


def _described(draft: Draft, words: str) -> Limits | None:
    if found := _INTERVAL.match(words):
        lower, upper = map(draft.reading.read_text, filter(None, found.groups()))
        return Limits(lower, upper) if lower and upper else None
    return Limits(ZERO, INFINITY, strict=True) if _POSITIVE.match(words) else None


def _adjoins(row: Row, after: Row) -> bool:
    return after.chain.formula == row.chain.formula or bool(_JOINING.search(after.chain.before))


def _is_imposed(row: Row, after: Row) -> bool:
    if after.chain.formula == row.chain.formula:
        return row.span is not None or set(row.chain.relations) <= SIGNS.keys()
    return bool(_IMPOSING.search(after.chain.before))


def _impose(draft: Draft, constraint: Row) -> None:
    comparison = _as_comparison(constraint)
    sides = comparison.sides
    stated = [*filter(None, map(draft.statement_of, sorted(names_in(*sides))))]
    indices = {x for row in draft.rows for symbol in row.symbols for x in symbol.children}
    if not stated or not indices.isdisjoint(sides):
        return
    if not set(comparison.relations) <= SIGNS.keys():
        _refuse_equation(draft, constraint, stated)
    elif not any(x.has("apply", "moment") for x in sides):
        for chosen in product(*map(members, sides)):  # as in a, b > 0
            _compare(draft, constraint, comparison._replace(sides=[*chosen]))


def _refuse_equation(draft: Draft, equation: Row, stated: list[Row]) -> None:
    left = equation.left
    total = left.kind in ("sum", "add") and equation.right.kind == "number"
    if total and all(map(is_real, stated)):
        raise draft.error(equation, "a constraint on a sum is not read; eliminate one term")
    of_two = left.kind in ("moment", "apply") and len({*left[0].children}) == 2
    if of_two and re.search("Cov|[Cc]or", left.value) and equation.right != ZERO:
        raise draft.error(equation, "a correlation is not read; give the variables one law")


def _compare(draft: Draft, constraint: Row, comparison: _Comparison) -> None:
    """Only the support of a density that is written out may depend on another variable."""
    stated = {x: row for x in names_in(*comparison.sides) if (row := draft.statement_of(x))}
    if not stated:
        return
    written = [x for x, row in stated.items() if not row.is_law]
    dependent = [x for x in written if set(stated) - {x} <= names_in(*_conditions(stated[x]))]
    name = min(dependent or stated)
    side = next(x for x in comparison.sides if name in names_in(x))
    variable = side[0] if side.kind == "bars" else side
    ends = limits_on(variable, comparison.sides, comparison.relations)
    if ends and subject_of(variable) and (dependent or len(stated) == 1):
        strict = comparison.relations[0] in "<>"
        limit(draft, stated[name], variable, Limits(*ends, strict, comparison.counted))
    elif not any(x.is_bounded for x in stated.values()):
        raise draft.error(constraint, "a constraint must set one variable between known limits")


def _conditions(density: Row) -> tuple[Node, ...]:
    return (density.right, *density.left[1].children)


def _as_comparison(row: Row) -> _Comparison:
    """With x ∈ (a, b) as a ≤ x ≤ b, and so too x = a, …, b."""
    values = row.right.children if row.right.kind == "tuple" else ()
    if row.relation in ("=", "\\in") and row.right.has("everything") and len(values) > 1:
        last = INFINITY if values[-1].kind == "everything" else values[-1]
        if values[0].kind == "number":
            return _Comparison([values[0], row.left, last], ["\\leq"] * 2, counted=True)
    if row.chain.relations == ["\\in"]:
        text = row.chain.sides[1].latex.replace(" ", "")
        if text[:1] in "([" and len(values) == 2:
            return _Comparison([values[0], row.left, values[1]], ["\\leq"] * 2)
        if _HALF_LINE.fullmatch(text):
            return _Comparison([ZERO, row.chain.head], ["\\leq"])
    return _Comparison([side.tree for side in row.chain.sides], row.chain.relations)
