"""Laws that the words beside them, or a second law, make something else than their marks say.

The checker then knows no law for the variable, and leaves what rests on it unchecked.
"""

import re

from propto.reading.chains import Chain
from propto.reading.conventions import forms_of
from propto.reading.declarations import Declaration
from propto.reading.terms import is_observable, names_in, symbols_in

_CUT = re.compile(r"[\s,(]*(?:\w+-)?(?:truncated|restricted|constrained) (?:to|at|below|above)\b")
_CORRELATED = re.compile(r"[^$]*\b(?:have|with) correlation\b")
_UNDER = re.compile(r"\b[Uu]nder \$[^$]+\$,? *$")
_FAILURE = re.compile(r"probability of (?:a )?failure|failure probability")
_IF_BEFORE = re.compile(r"\b(?:if|when|whenever) \$[^$]+\$,?(?: then)?\s*$", re.I)
_IF_AFTER = re.compile(r"[\s,]*(?:if|when|whenever) \$")
_RECENT = 8
COUNTS_TRIALS = re.compile(r"number of (?:\w+ )?trials")


def caveat(new: Declaration, old: Declaration | None, chains: list[Chain]) -> str | None:
    """`old` is the law of the same variable in the same statement of the model."""
    if old and old.body != new.body and not new.chain.label and _are_cases(old, new, chains):
        return "its law is stated case by case"
    if is_one_case(new, chains):
        return "its law is stated for one value of another variable"
    if _starts_elsewhere(new, chains):
        return "its index does not start at 1"
    words = new.chain.sequel if new.is_law else ""
    if _CUT.match(words):
        return "its law is cut short in words"
    if _CORRELATED.match(words):
        return "it is correlated with another variable"
    families = {x.family.name for x in forms_of(new.body)} if words else set()
    if "NegativeBinomial" in families and COUNTS_TRIALS.search(words):
        return "it counts trials, not failures"
    if families & {"Geometric", "NegativeBinomial"} and _FAILURE.search(words):
        return "its probability is that of a failure"
    return None


def _are_cases(old: Declaration, new: Declaration, chains: list[Chain]) -> bool:
    """Given H_0 and given H_1, or for one range of i and for another."""
    labels = [names_in(*x.given) - names_in(x.body) for x in (old, new)]
    ranges = [chains[x.chain.position + 1 : x.chain.position + 2] for x in (old, new)]
    indices = set(new.subjects[0].symbol.children)
    ranged = all(any(y.head in indices for y in x) for x in ranges)
    worded = all(_UNDER.search(x.chain.before) for x in (old, new))
    near = new.chain.position - old.chain.position <= 2
    return near and (ranged or worded or (all(labels) and labels[0] != labels[1]))


def is_one_case(new: Declaration, chains: list[Chain]) -> bool:
    """If γ = 1 then θ ~ N(0, v), where γ has a law."""
    test = case_of(new.chain, chains)
    recent = chains[max(new.chain.position - _RECENT, 0) : new.chain.position + _RECENT]
    return test is not None and any(x.head == test.head and "\\sim" in x.relations for x in recent)


def case_of(chain: Chain, chains: list[Chain]) -> Chain | None:
    """The w = 1 of "if w = 1 then …" or of "… whenever w = 1"."""
    step = -1 if _IF_BEFORE.search(chain.before) else 1 if _IF_AFTER.match(chain.after) else 0
    tests = chains[chain.position + step : chain.position + step + 1] if step else []
    return next((x for x in tests if x.relations == ["="] and x.head.kind == "symbol"), None)


def _starts_elsewhere(new: Declaration, chains: list[Chain]) -> bool:
    """For data. A law that looks back, as of x_t given x_{t-1}, is expected to start later."""
    after = chains[new.chain.position + 1 : new.chain.position + 2]
    ranges = (x.sides[1].tree for x in after if x.head in new.subjects[0].symbol.children)
    firsts = [x[0] for x in ranges if x.kind == "tuple" and x.has("everything")]
    lagged = any(y.kind == "add" for x in symbols_in(new.body) for y in x.children)
    return bool(firsts) and firsts[0].value != "1" and is_observable(new.names[0]) and not lagged
