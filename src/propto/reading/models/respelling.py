"""Other spellings of subscripts and sums, changed before any letter is given a meaning."""

import re
from collections.abc import Collection
from itertools import zip_longest

from propto.notes.layout import lexemes
from propto.notes.syntax import NONE, Node
from propto.notes.tokens import tokenize
from propto.reading.chains import Chain, Side, read_side
from propto.reading.document import Reading


def respell(reading: Reading, chains: list[Chain]) -> None:
    sides = [side for chain in chains for side in chain.sides]
    before = [side.parsed for side in sides]
    for side in (x for x in sides if x.problem):
        side.parsed = _as_sum(side, reading.notes.words) or side.parsed
    heads = (x.sides[0].parsed for x in chains if "\\sim" in x.relations)
    if any(_as_subscripts(x) != x for x in heads):
        for side in sides:
            side.parsed = _as_subscripts(side.parsed)
    if before != [side.parsed for side in sides]:
        reading.lexicon.learn(chains)


def _as_sum(side: Side, words: Collection[str]) -> Node:
    """β_1 x_{i1} + … + β_p x_{ip} is Σ_j β_j x_{ij}."""
    texts = [item.text for item in side.items]
    j = next((x for x in "jkl" if x not in texts), "r")
    for total in (x for x in side.parsed.walk() if x.kind == "add"):
        values = [term.value for term in total.children[:-1]]
        dots = values.index("\\dots") if "\\dots" in values else 0
        last = total[dots + 1]
        for first in total.children[:dots]:
            spelt = (texts[term.first : term.last] for term in (first, last))
            changes = {pair for pair in zip_longest(*spelt) if pair[0] != pair[1]}
            one, size = changes.pop() if len(changes) == 1 else ("", "")
            if one == "1" and size:
                term = side.items[last.first : last.last]
                general = (x._replace(text=j) if x.text == size else x for x in term)
                opening, closing = (
                    lexemes(tokenize(x)) for x in (rf"(\sum_{{{j}=1}}^{{{size}}}", ")")
                )
                items = [
                    *side.items[: first.first],
                    *opening,
                    *general,
                    *closing,
                    *side.items[last.last :],
                ]
                return read_side(items, side.relation, side.span, words).parsed
    return NONE


def _as_subscripts(tree: Node) -> Node:
    """BUGS writes y[i] for y_i, and machine learning x^{(i)}."""
    parts = [_as_subscripts(x) for x in tree.children]
    if tree.kind == "scripts" and not parts[1] and re.fullmatch(r"\([ijknt]\)", parts[2].value):
        return _scripted(tree, parts[0], parts[2][0][0])
    if tree.kind != "product":
        return tree.holding(*parts)
    factors, gaps = parts[:1], ""
    for gap, part in zip(tree.value, parts[1:], strict=False):
        if part.kind == "group" and part.value == "[" and factors[-1].kind in ("name", "accent"):
            factors[-1] = _scripted(factors[-1], factors[-1], part[0])
        else:
            factors, gaps = [*factors, part], gaps + gap
    return tree.become("product", gaps, *factors) if gaps else factors[0]


def _scripted(place: Node, base: Node, index: Node) -> Node:
    return place.become("scripts", "", base, index.become("script", index.value, index), NONE)
