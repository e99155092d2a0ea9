"""The relations that claim nothing, and those that are beyond checking."""

from propto.check.doubts import Doubt
from propto.check.findings import Findings
from propto.check.results import Kind
from propto.notes.vocabulary import ORDERS
from propto.reading.chains import Chain
from propto.reading.lexicon import ranged_letter
from propto.reading.scopes import Scope
from propto.reading.terms import keys_in, members, subject_of

JOINING = ("=", ":=", "=:", "\\propto")
_CONDITIONS = ("=!", "\\in", "\\notin", "\\to", "\\perp", "\\leftarrow", "\\gets")
_UNCHECKED = {
    **dict.fromkeys(ORDERS, "an inequality"),
    **dict.fromkeys(("\\approx", "\\asymptotic"), "an approximation"),
}


def mark_givens(scope: Scope, chain: Chain, findings: Findings) -> None:
    for number, side in enumerate(chain.sides[1:], 1):
        if _states_model(scope, chain, number):
            findings.given(side, chain, Kind.MODEL)
        elif _is_condition(scope, chain, number):
            findings.given(side, chain, Kind.CONDITION)
        elif side.relation not in (*JOINING, "\\sim") and not is_rounding(chain, number):
            words = _UNCHECKED.get(side.relation, "this relation")
            findings.unchecked(side, chain, Doubt(f"{words} is not checked"))


def _states_model(scope: Scope, chain: Chain, number: int) -> bool:
    if chain.sides[number] in scope.reading.ledger.errors:
        return True
    declared = scope.reading.ledger.given.get(chain, 0)
    if number == declared:
        return not any(side.tree.has("apply") for side in chain.sides[1:number])
    names_subject = chain.relations[number - 1] == "=" and chain.relations[declared - 1] == "\\sim"
    return number < declared and names_subject


def _is_condition(scope: Scope, chain: Chain, number: int) -> bool:
    side = chain.sides[number]
    if side.relation in _CONDITIONS or (side.relation == "=" and _sets_a_value(chain, number)):
        return True
    if side.relation in ORDERS and (not chain.display or len(side.items) < 8):
        return True
    if chain.role in ("premise", "condition") or ranged_letter(chain):
        derived = side.relation == "\\propto" or chain.head.has(
            "apply", "moment", "sum", "integral"
        )
        if len(chain.sides) < 4 and not derived:
            return True
    settings = (x for known in scope.settings.values() for x in known)
    numeric = len(chain.sides) == 2 and not keys_in(side.tree)
    return numeric and any(side in setting.sides for setting in settings)


def _sets_a_value(chain: Chain, number: int) -> bool:
    """`a = b = 1`, `π = 1/2` and `(a, b) = (1, 2)` in a line of text state values."""
    before, after = chain.sides[number - 1].tree, chain.sides[number].tree
    named = all(map(subject_of, members(before))) if before else False
    valued = all(x.kind == "symbol" or not keys_in(x) for x in members(after))
    return not chain.display and named and valued and bool(after)


def is_rounding(chain: Chain, number: int) -> bool:
    """`≈ 0.37` is checked to the digits given."""
    tree = chain.sides[number].tree
    return (
        chain.sides[number].relation == "\\approx"
        and bool(tree)
        and not keys_in(tree)
        and "." in chain.sides[number].latex
    )
