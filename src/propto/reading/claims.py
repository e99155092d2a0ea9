"""Whether a statement of law sets up a model, or is a claim about one.

`θ ~ Beta(a, b)` declares θ. The same marks are a claim if they condition on θ's data, or average
over its parents.
"""

import re
from typing import TYPE_CHECKING

from propto.notes.syntax import Node
from propto.reading.conventions import spelling_of
from propto.reading.declarations import (
    LAWS_REACH,
    NEARBY,
    Declaration,
    kernel_before,
    law_subject,
    statements_of,
)
from propto.reading.noise import EPSILONS, last_term
from propto.reading.terms import (
    DATA_WORDS,
    is_observable,
    keys_in,
    members,
    names_in,
    stem,
)

if TYPE_CHECKING:
    from propto.reading.ledger import Ledger

DATA = ("y", "Y", "x", "X", "D", "\\mathcal{D}", "\\mathrm{data}", "\\mathrm{Data}")
_MOST_LAWS = 40
_POSTERIOR = re.compile(r"(posterior|full conditional)[^.\n]{0,80}\s*$", re.I)


def is_claim(ledger: Ledger, new: Declaration) -> bool:
    if _is_listed(ledger, new) or _is_new_noise(ledger, new):
        return False
    position = new.chain.position
    completes = _completes_a_model(ledger, new)
    since = ledger.starts[-1] if completes else 0  # a new prior's letters owe nothing to old data
    mentioned = ledger.expanded(names_in(*new.given, new.body), position, since) - set(new.names)
    mentioned |= {stem(name) for name in mentioned if name.startswith("\\bar")}
    if _is_conclusion(ledger, new) or _is_given_data(ledger, new, mentioned):
        return True
    olds = [ledger.current.get(name) or _as_value(ledger, name, new) for name in new.names]
    if new.names[0] in DATA_WORDS and any(map(is_observable, ledger.current)):
        return True
    if not any(olds) and new.given and new.names[0] in ("y", "Y"):
        return False
    if not any(olds):
        return _restates_a_transform(ledger, new) or any(
            _is_function_of_others(ledger, name, new) for name in new.names
        )
    stale = all(old.chain.section < ledger.fresh_start() for old in olds if old)
    if stale and not (new.normalised or new.given):
        return False
    if not all(olds):
        return not new.is_law
    siblings = {name for old in olds if old for name in old.names}
    if siblings & names_in(*new.given) and not _strangers(ledger, mentioned, new.chain.position):
        return True
    return not completes and _follows_from(ledger, [old for old in olds if old], new, mentioned)


def _descendants(ledger: Ledger, names: list[str]) -> set[str]:
    found = set(names)
    parents = {name: ledger.parents(x) | names_in(*x.given) for name, x in ledger.current.items()}
    while more := {name for name, above in parents.items() if above & found} - found:
        found |= more
    return found - set(names)


def opens_model(ledger: Ledger, new: Declaration) -> bool:
    """Whether it is the data's law, in a display that goes on to the priors."""
    chain = new.chain
    rows = ledger.chains[max(chain.position - 1, 0) : chain.position + 4]
    laws = [x for x in rows if x.formula == chain.formula and x.relations == ["\\sim"]]
    priors = names_in(*(law_subject(x, 1)[0] for x in laws[1:]))
    needed = names_in(*(x.body for x in ledger.current.values() if x.names != new.names))
    first = laws[:1] == [chain] and is_observable(new.names[0]) and new.names[0] not in needed
    return first and bool(priors & names_in(new.body) - {*new.names})


def _completes_a_model(ledger: Ledger, new: Declaration) -> bool:
    """Whether it is the prior that a law stated just before it still lacks."""
    recent = [x for x in ledger.opening if new.chain.position - x.chain.position <= NEARBY // 2]
    needed = names_in(*(x.body for x in recent)) - {y for x in ledger.opening for y in x.names}
    plain = new.chain.relations == ["\\sim"] and not _POSTERIOR.search(new.chain.before)
    return plain and not new.chain.role and needed.issuperset(new.names)


def _is_new_noise(ledger: Ledger, new: Declaration) -> bool:
    """Whether it is the law of the errors of a regression, whose letter an earlier one used too."""
    return new.names[0] in ledger.errors.values() and ledger.regression(new) is not None


def _is_listed(ledger: Ledger, new: Declaration) -> bool:
    """Whether it is a further row of a display that states a model."""
    chain = new.chain
    above = (
        x for x in ledger.chains[max(chain.position - 3, 0) : chain.position] if x in ledger.given
    )
    listed = any(x.formula == chain.formula and x.role != "premise" for x in above)
    listed |= opens_model(ledger, new)
    on_data = names_in(*new.given) & set(DATA) or any(x.has("everything") for x in new.given)
    return listed and chain.display and new.is_law and not on_data and not chain.role


def _is_conclusion(ledger: Ledger, new: Declaration) -> bool:
    if not new.is_law:
        return new.chain.role == "consequence" and bool(ledger.current)
    variate, given = Node("tuple", "", members(new.body[0])), Node("tuple", "", new.given)
    return kernel_before(ledger.chains, new.chain, variate, given) is not None


def _is_given_data(ledger: Ledger, new: Declaration, mentioned: set[str]) -> bool:
    below = _descendants(ledger, new.names)
    if below & (mentioned | {name.swapcase() for name in mentioned}):
        return True
    if any(x.kind == "everything" for x in new.given):
        return True
    letter = stem(new.names[0])
    if letter in DATA and not is_observable(new.names[0]):  # a predictive
        return bool(names_in(*new.given) & {letter, *DATA_WORDS})
    unmodelled = names_in(*new.given) & set(DATA) - set(ledger.current)
    samples = any(x.kind == "array" or x.value.startswith(("y_", "Y_")) for x in new.given)
    parameter = letter.startswith("\\") or below or not new.is_law or new.names[0] in ledger.current
    return letter not in (*DATA, "z", "Z") and bool((unmodelled or samples) and parameter)


def _as_value(ledger: Ledger, name: str, new: Declaration) -> Declaration | None:
    """In p(x), x may be a value of X."""
    return (
        ledger.current.get(name.upper()) if new.chain.sides[new.side].relation != "\\sim" else None
    )


def _is_function_of_others(ledger: Ledger, name: str, new: Declaration) -> bool:
    if name.startswith("\\bar") and stem(name).lower() in map(str.lower, ledger.current):
        return True
    position = new.chain.position
    for definition in ledger.defined(name, position - LAWS_REACH, position + 3):
        if definition.setting or definition.optional:
            continue
        used = ledger.expanded({key[0] for key in definition.uses}, position)
        # In y = Xβ + ε, where ε has no law, the law of y is what gives it one.
        errors = {x for x in used if stem(x) in EPSILONS} | names_in(last_term(definition))
        errors -= names_in(new.body)
        lawless = any(x not in ledger.current and x not in ledger.definitions for x in errors)
        if not lawless and (used & set(ledger.current) or len(definition.uses) > 2):
            return True
    return False


def _strangers(ledger: Ledger, names: set[str], position: int) -> set[str]:
    """Those that no law or definition of this chapter has introduced."""
    fresh = ledger.fresh_start()
    laws = [x for x in ledger.declarations[-_MOST_LAWS:] if x.chain.section >= fresh]
    known = {"\\pi"}
    for law in laws:
        needed = ledger.parents(law) - known
        laws += [ledger.current[x] for x in needed if x in ledger.current]
        known |= {*law.names, *needed}

    def is_defined(name: str) -> bool:
        found = ledger.defined(name, position - LAWS_REACH, position + LAWS_REACH)
        return any(x.chain.section >= fresh and not x.setting for x in found)

    return {x for x in names - known if not (is_defined(x) or x.startswith(("\\hat", "\\bar")))}


def _restates_a_transform(ledger: Ledger, new: Declaration) -> bool:
    """A law for σ², where φ = 1/σ² has one with the same constants."""
    return any(
        {key[0] for key in definition.uses} == set(new.names) - set(ledger.current)
        and ledger.parents(old) == ledger.parents(new)
        for name, old in ledger.current.items()
        for definition in ledger.definitions.get(name, ())
        if definition.uses
    )


def _follows_from(
    ledger: Ledger, olds: list[Declaration], new: Declaration, mentioned: set[str]
) -> bool:
    """Whether it restates the law of symbols that have one, or is their marginal."""
    parents = set().union(*map(ledger.parents, olds))
    strangers = _strangers(ledger, mentioned, new.chain.position)
    averaged = bool(parents & set(ledger.current) - mentioned - set(new.names))
    if new.chain.sides[new.side].relation == "\\sim":
        stated = bool(_POSTERIOR.search(new.chain.before)) and "prior" not in new.chain.before[-40:]
        named_as_pair = len(olds) > 1 and olds[0] is not olds[1] and not strangers
        upstream = sorted(parents)
        for name in upstream:
            above = ledger.parents(ledger.current[name]) if name in ledger.current else set()
            upstream += sorted(above - {*upstream})
        averaged = averaged and not mentioned.isdisjoint(upstream)
        return not new.chain.label and (
            stated
            or named_as_pair
            or (averaged and not strangers and bool(keys_in(new.body) - keys_in(new.body[0])))
        )
    if (
        new.is_law
        and "prior" in new.chain.before[-40:]
        and new.chain.section != olds[0].chain.section
    ):
        return False
    if new.is_law:
        same = spelling_of(new.body) == spelling_of(olds[0].body) and olds[0].is_law
        return (
            not strangers
            or (not same and averaged)
            or (len(strangers) == 1 and bool(mentioned & parents))
        )
    shared = bool(mentioned & parents) or (
        not parents
        and olds[0].chain.section == new.chain.section
        and olds[0].is_law
        and new.normalised
    )
    return shared or bool(new.given) or (averaged and bool(mentioned))


def is_written_out(ledger: Ledger, worded: list[Declaration]) -> bool:
    """Whether a formula nearby gives the law that these words describe."""
    if not worded or worded[0].given:
        return not worded
    position, names = worded[0].chain.position, {x.lower() for x in worded[0].names}
    return any(
        names & {name.lower() for name in other.names} and not other.given[1:] and other.is_law
        for chain in ledger.chains[max(position - 3, 0) : position + NEARBY]
        if chain.role != "worded" and len(chain.sides) > 1
        for other in statements_of(chain)
        if not _POSTERIOR.search(chain.before) and not names_in(*other.given) & set(DATA)
    )
