"""Which subscripts of a model are indices, as n is in x_n, and which are labels, as c is in τ_c."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from propto.expr.names import python_name
from propto.notes.syntax import Node
from propto.reading.chains import Chain
from propto.reading.lexicon import Lexicon, bound_letters, plain_name, ranged_letter

_MAY_INDEX = frozenset("cdghklmnrst")
Pair = tuple[str, str]
"""A symbol, and one letter of its subscript."""


def settle_indices(chains: list[Chain], lexicon: Lexicon, observed: Collection[str]) -> None:
    """A letter on a variable is an index, unless some statement would leave it unbound."""
    stated = [x for x in chains if {"\\sim", "="} & set(x.relations) and not ranged_letter(x)]
    certain = {"i", "j", *map(ranged_letter, chains)}
    declared = {x for chain in stated if _is_law(chain) for x in _pairs(_subject(chain))}
    labels = {x for chain in stated for x in _unbound(chain, stated)} | _twins(stated)
    labels = {x for x in labels if x[1] not in certain}
    for base, letter in labels:
        lexicon.indices.discard(letter)
        lexicon.indexed_by[base].discard(letter)
    for base, letter in declared - labels:
        if letter in _MAY_INDEX or letter in certain:
            lexicon.indexed_by[base].add(letter)
            if all(letter != other for _, other in labels):
                lexicon.indices.add(letter)
    lexicon.subscripted.update(_group_labels(stated))
    for chain in stated:
        lexicon.labelled.update(_numbered(chain, observed))
        for base, letter in _pairs(chain.sides[-1].parsed):
            if letter in _values(chain, stated):
                lexicon.indexed_by[base].add(letter)


def _group_labels(chains: list[Chain]) -> Iterator[str]:
    """The S of a_{S_i}, where each a_j has a law. In y_{A_i} ~ …, A only names a sample."""
    subjects = (x for chain in filter(_is_law, chains) for x in _subject(chain).walk())
    plated = {
        plain_name(x)
        for x in subjects
        if x.kind == "scripts" and x[1] and plain_name(x[1][0]).islower()
    }
    for part in (x for chain in chains for x in chain.sides[-1].parsed.walk()):
        if (
            part.kind == "scripts"
            and part[1].has("group", "scripts")
            and plain_name(part) in plated
        ):
            yield from (x.value for x in part[1].walk() if x.kind == "name" and x.value.isupper())


def _numbered(chain: Chain, observed: Collection[str]) -> Iterator[Pair]:
    """μ_1 is a symbol of its own if it has a law, and so is b_1 in the prior of one parameter."""
    if not _is_law(chain) or any(x.tree.has("array", "stack") for x in chain.sides):
        return
    subject = _subject(chain)
    prior = python_name(plain_name(subject)) not in observed and not chain.head.has("given")
    single = not any(letter in "ijkt" for _, letter in _pairs(subject))
    for tree in (subject, chain.sides[-1].parsed)[: 1 + (prior and single)]:
        scripted = (x for x in tree.walk() if x.kind == "scripts" and x[1].value.isdigit())
        yield from ((plain_name(x), x[1].value) for x in scripted)


def _is_law(chain: Chain) -> bool:
    return "\\sim" in chain.relations or chain.sides[-1].tree.kind == "law"


def _subject(chain: Chain) -> Node:
    """The head without what it is conditional on, and without the p of p(x | y)."""
    head = chain.sides[0].parsed
    if chain.head.kind == "apply" and head.kind == "product":
        head = head[-1]
    while head.kind == "group":
        head = head[0]
    if head.kind == "list" and "|" in head.value:
        return head.holding(*head.children[: head.value.index("|") + 1])
    return head


def _pairs(tree: Node) -> Iterator[Pair]:
    for part in tree.walk():
        if part.kind == "scripts" and part[1] and part[1][0] and (base := plain_name(part[0])):
            yield from ((base, x.value) for x in part[1][0].walk() if x.kind == "name")


def _values(chain: Chain, chains: list[Chain]) -> set[str]:
    """The k of `y | z = k ~ …`, of `P(z = k) = …` and of `… if z = k`."""
    equated = [x[1] for x in chain.sides[0].parsed.walk() if x.kind == "relation"]
    beside = [x for x in chains if x.position == chain.position + 1 and x.role == "condition"]
    equated += [x.sides[1].parsed for x in beside]
    return {x.value for x in equated if x.kind == "name"}


def _unbound(chain: Chain, chains: list[Chain]) -> Iterator[Pair]:
    right = chain.sides[-1].parsed
    if chain.sides[-1].tree.has("array", "stack") or not (_is_law(chain) or chain.head.children):
        return
    bound = {letter for _, letter in _pairs(chain.sides[0].parsed)} | _values(chain, chains)
    bound.update(y for x in right.walk() if x.kind == "operator" for y in bound_letters(x))
    for part in right.walk():
        # In u_{g(i)} and u_{g_i}, g is no letter of the subscript but a variable.
        if part.kind == "scripts" and part[1] and not part[1].has("group", "scripts"):
            yield from (x for x in _pairs(part) if x[1] not in bound)


def _twins(chains: list[Chain]) -> set[Pair]:
    """y_t and y_c, each with a law, are two variables."""
    letters: dict[str, set[str]] = defaultdict(set)
    for chain in filter(_is_law, chains):
        for part in _subject(chain).walk():
            if part.kind == "scripts" and part[1] and part[1][0].kind == "name":
                letters[plain_name(part[0])].add(part[1][0].value)
    return {(base, x) for base, found in letters.items() if len(found) > 1 for x in found}
