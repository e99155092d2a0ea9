"""One symbol that is written in two ways, and two symbols that share a letter.

Notes give a law to Y_i and then compute with y_i. They also write a bold β for (α, β).
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from propto.notes.syntax import Node
from propto.reading.chains import Chain
from propto.reading.terms import names_in, stem, subject_of, symbols_in

_OBSERVATIONS = "xyzwt"
_UNDERLINED = re.compile(r"\\underline ?\{? ?(\\?\w+)\}?")


@dataclass
class Aliases:
    cases: dict[str, str] = field(default_factory=dict)
    """The spelling of each letter whose members are written in both cases."""
    fonts: dict[tuple[str, bool], str] = field(default_factory=dict)
    """The name for a letter in bold, or for one that is not."""
    underlines_vectors: bool = False
    """Rather than marking the prior's constants, as econometricians do."""

    def apply(self, node: Node) -> Node:
        if not (self.cases or self.fonts or self.underlines_vectors):
            return node
        node = node.holding(*map(self.apply, node.children)) if node.children else node
        if node.kind not in ("symbol", "array"):
            return node
        if self.underlines_vectors and (plain := _UNDERLINED.sub(r"\1", node.value)) != node.value:
            node = replace(node, value=plain, bold=True)
        if not node.children and (name := self.fonts.get((node.value, node.bold))):
            return replace(node, value=name)
        letter = stem(node.value)
        member = node.value == letter and (node.children or node.bold)
        if letter in self.cases and (member or node.value.startswith(f"\\bar{{{letter}}}")):
            return replace(node, value=node.value.replace(letter, self.cases[letter], 1))
        return node


def find_aliases(chains: list[Chain]) -> Aliases:
    laws = [chain for chain in chains if chain.relations == ["\\sim"]]
    underlined = any(_UNDERLINED.search(side.latex) for chain in chains for side in chain.sides)
    priors = any(
        f"\\underline{{{name}}}" in names_in(x.sides[1].tree)
        for x in laws
        for name in names_in(x.head)
    )
    fonts = dict(_fonts(chains)) | dict(_values(laws))
    return Aliases(dict(_cases(chains)), fonts, underlined and not priors)


def _values(laws: list[Chain]) -> Iterator[tuple[tuple[str, bool], str]]:
    """In `X | Θ = θ ~ …`, Θ and θ are one parameter."""
    for chain in (x for x in laws if x.head.kind == "given"):
        for name, value in (x.children for x in chain.head[1].children if x.kind == "relation"):
            if name.value[:1] == "\\" and name.value != name.value.lower() == value.value:
                yield from (((name.value, bold), value.value) for bold in (False, True))


def _members(node: Node) -> set[str]:
    return {x.value for x in node.walk() if x.kind in ("symbol", "array") and x.children}


def _cases(chains: list[Chain]) -> Iterator[tuple[str, str]]:
    """The spelling that is first given a law wins. `y_i = log Y_i` shows two symbols."""
    lawful: dict[str, str] = {}
    apart: set[str] = set()
    for chain in (x for x in chains if len(x.sides) > 1):
        head = chain.head[0][0] if chain.head.kind == "given" else chain.head
        subject = subject_of(head)
        if subject and subject.symbol.children:
            name = subject.symbol.value
            if name.swapcase() in _members(chain.sides[1].tree) and chain.sides[1].tree.children:
                apart |= {name.lower()} if not subject_of(chain.sides[1].tree) else set()
            if chain.relations[0] == "\\sim" and len(name) == 1 and name.lower() in _OBSERVATIONS:
                lawful.setdefault(name.lower(), name)
    return ((name.swapcase(), name) for letter, name in lawful.items() if letter not in apart)


def _fonts(chains: list[Chain]) -> Iterator[tuple[tuple[str, bool], str]]:
    """A letter is two symbols if it is bold in one place and can only be a number in another."""
    nodes = [x for chain in chains for side in chain.sides for x in side.tree.walk()]
    bold = {x.value for x in nodes if x.kind == "symbol" and x.bold and not x.children}
    numbers = [x[1] for x in nodes if x.kind == "div"]
    numbers += [x[0] for x in nodes if x.kind == "pow" and x[1].value == "2"]
    numbers += [y for x in numbers if x.kind == "add" for y in x.children]
    numbers += [x[0] for x in numbers if x.kind == "neg"]
    for chain in (x for x in chains if x.head.bold and x.relations == ["="]):
        numbers += [x for x in symbols_in(chain.sides[1].tree) if x == chain.head]
    plain = {x.value for x in numbers if x.kind == "symbol" and not x.bold and not x.children}
    indexed = set().union(*map(_members, (side.tree for x in chains for side in x.sides)))
    for name in sorted(bold & plain):
        if name in indexed:  # its members belong to the bold one, which keeps the name
            yield (name, False), f"\\mathit{{{name}}}"
        elif name.islower():
            yield (name, True), f"\\boldsymbol{{{name}}}"
