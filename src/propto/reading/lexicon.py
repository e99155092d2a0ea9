"""The roles that letters play in one document: index or label, function or factor."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from propto.expr.nodes import Domain, Symbol
from propto.notes.syntax import NONE, Node
from propto.reading.chains import Chain

_ALWAYS_INDICES = frozenset("ij")
_OFTEN_INDICES = frozenset("klstgchr")
_LABELS = re.compile(r"Cat|Discrete|Multinoulli")
DENSITY_LETTERS = frozenset({"p", "P", "Pr", "f", "q", "\\pi", "\\xi", "\\mathbb{P}", "g", "h"})
_FUNCTION_LETTERS = DENSITY_LETTERS | {"F", "L", "E", "\\ell", "\\Gamma", "\\Phi", "\\psi"}


def plain_name(node: Node) -> str:
    """The name without its scripts: `\\hat{\\beta}` for β̂₀². Empty if the node is no name."""
    if node.kind == "name":
        return node.value
    if node.kind == "accent" and (inner := plain_name(node[0])):
        return f"{node.value}{{{inner}}}"
    if node.kind in ("scripts", "prime") or (node.kind == "group" and node.value == "{"):
        return plain_name(node[0])
    return ""


def peel(node: Node) -> Node:
    """What a stack of scripts, primes and factorials stands on."""
    while node.kind in ("scripts", "prime", "factorial"):
        node = node[0]
    return node


def is_bracket(node: Node) -> bool:
    return node.kind == "group" and node.value in ("(", "[", "\\{")


def is_simple(node: Node) -> bool:
    """A lone symbol or number, which nobody brackets in order to multiply by it."""
    return node.kind == "number" or bool(plain_name(node))


def is_span(limit: Node) -> bool:
    """1 ≤ i ≤ n."""
    chained = limit.kind == "relation" and limit[0].kind == "relation" != limit[0][0].kind
    return chained and limit.value == limit[0].value == "\\leq"


def bound_letters(operator: Node) -> list[str]:
    """The letters that a sum or product binds, from its lower limit."""
    lower = operator[0][0] if operator[0] else NONE
    lower = lower[0] if lower.kind == "group" else lower
    lower = lower[0] if lower.kind == "list" and lower.value in (":", "|") else lower
    found = []
    for part in lower.children if lower.kind == "list" else [lower]:
        part = part[0][1] if is_span(part) else part[0] if part.kind == "relation" else part
        if lower.value == "\\in" and part.kind == "scripts" and part[1]:
            part = part[1][0]  # a sum over m_i ∈ A runs over i
        if part.kind == "name" or (lower.value == "=" and part.kind == "scripts"):
            found.append(plain_name(part))
    return found


def _subscripts(tree: Node) -> Iterator[tuple[str, list[str]]]:
    for node in tree.walk():
        if node.kind == "scripts" and node[1] and node[1][0] and (base := plain_name(node[0])):
            yield base, [x.value for x in node[1][0].walk() if x.kind == "name"]


def _subscripted(tree: Node) -> Iterator[str]:
    stack = [tree]
    while stack:
        if (node := stack.pop()).kind == "scripts" and node[1]:
            yield plain_name(node[0])
        else:
            stack += node.children


def _is_power(node: Node) -> bool:
    return node.kind == "scripts" and bool(node[2]) and not node[1]


def _integrates(tree: Node, letter: Node) -> bool:
    """Whether the letter may be bound in the tree, or stands in a further expectation."""
    operators = (x for x in tree.walk() if x.kind == "operator")
    inner = any(x.value == "E" for x in tree.walk())
    return inner or any(x.value == "int" or letter.value in bound_letters(x) for x in operators)


def ranged_letter(chain: Chain) -> str:
    """The i of `i = 1, …, n` or `i ∈ {1, …, n}`."""
    sides = [side.parsed for side in chain.sides]
    if chain.relations == ["\\leq", "\\leq"] and sides[0].value == "1" and sides[2].kind == "name":
        return sides[1].value if sides[1].kind == "name" else ""
    if len(chain.sides) != 2 or chain.sides[0].parsed.kind != "name":
        return ""
    values = chain.sides[1].parsed
    values = values[0] if values.kind == "group" else values
    dotted = values.kind == "list" and values[0].kind == "number"
    dotted = dotted or (values.kind == "product" and "\\dots" in (x.value for x in values.children))
    return chain.sides[0].parsed.value if dotted and chain.relations[0] in ("=", "\\in") else ""


@dataclass
class Lexicon:
    indices: set[str] = field(default_factory=lambda: set(_ALWAYS_INDICES))
    indexed_by: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """For each base, the letters that are seen to index it."""
    labelled: set[tuple[str, str]] = field(default_factory=set)
    """Bases with a numeric subscript that have a law or a definition of their own."""
    functions: set[str] = field(default_factory=set)
    formulas: set[str] = field(default_factory=set)
    """Functions that are defined by a formula in their argument, as an energy E(w) is."""
    bare: set[str] = field(default_factory=set)
    """Names that stand somewhere with no bracket after them."""
    applied: set[str] = field(default_factory=set)
    """Names that stand somewhere with one."""
    defined: set[str] = field(default_factory=set)
    subscripted: set[str] = field(default_factory=set)
    """Names that have a subscript somewhere other than inside another."""
    labels: set[str] = field(default_factory=set)
    """Variables whose values are categories."""
    integrated: set[str] = field(default_factory=set)
    bracket_densities: bool = False
    prime_transposes: bool = False
    t_is_size: bool = False

    def is_index(self, base: str, letter: str) -> bool:
        return letter in self.indices or letter in self.indexed_by.get(base, ())

    def is_call(self, name: str, argument: Node, raised: bool) -> bool:
        """Whether `name(argument)` applies a function rather than multiplies."""
        if argument.kind in ("list", "relation"):
            return True
        core = re.sub(r"^\\(tilde|hat|bar)\{(.*)\}$", r"\2", name)
        known = name in self.functions or core in _FUNCTION_LETTERS
        if name not in self.bare:
            return known or (is_simple(argument) and not raised and argument.kind != "number")
        return known and is_simple(argument) and (not raised or name in self.functions)

    def learn(self, chains: list[Chain], known: tuple[Symbol, ...] = ()) -> Lexicon:
        for symbol in known:
            self.bare.update((symbol.name, symbol.name.partition("_")[0] + "_"))
            if symbol.domain is Domain.INDEX and not symbol.plates:
                self.indices.add(symbol.name)
        ranged: dict[int, set[str]] = defaultdict(set)
        for chain in chains:
            if letter := ranged_letter(chain):
                ranged[chain.formula].add(letter)
                if (
                    letter not in "nNp"
                    or chain.sides[1].latex.rstrip("\\} ").split(",")[-1].strip()[:1] == "N"
                ):
                    self.indices.add(letter)
        for chain in chains:
            self._learn_head(chain)
        for chain in chains:
            for side in chain.sides:
                self._learn_indices(side.parsed, ranged[chain.formula])
                self._learn_names(side.parsed)
                self.subscripted.update(_subscripted(side.parsed))
        return self

    def _learn_head(self, chain: Chain) -> None:
        head = chain.sides[0].parsed
        if len(chain.sides) < 2 or chain.relations[0] not in ("=", ":=", "\\sim", "\\propto"):
            return
        target = head[0] if head.kind == "list" else head
        if (name := plain_name(target)) and not (name == "e" and _is_power(target)):
            self.defined.add(name)
            for base, letters in _subscripts(target):
                if chain.relations[0] == "\\sim":
                    self.indexed_by[base].update(set(letters) & _OFTEN_INDICES)
                    if len(letters) == 2 and set(letters) <= {*_OFTEN_INDICES, *"ijdnm"}:
                        self.indices.update(letters)
            if chain.relations[0] == "\\sim" and _LABELS.search(chain.sides[1].latex):
                self.labels.add(name)
                self.indices.update([name] * (target.kind == "name"))
            if target.kind == "scripts" and target[1] and target[1].value.isdigit():
                self.labelled.add((name, target[1].value))
        if (
            head.kind == "product"
            and len(head.children) == 2
            and is_bracket(head[1])
            and (is_simple(head[1][0]) or head[1][0].kind == "list")
        ):
            self.functions.add(plain_name(head[0]))
            letter, body = head[1][0], chain.sides[1].parsed
            lower = letter.kind == "name" and letter.value.lstrip("\\").islower()
            if (
                lower
                and letter in body.walk()
                and head[1].value == "("
                and not _integrates(body, letter)
            ):
                self.formulas.add(plain_name(head[0]))

    def _learn_indices(self, tree: Node, ranged: set[str]) -> None:
        bound = set(ranged)
        for node in tree.walk():
            if node.kind == "operator" and node.value in ("sum", "prod", "max", "min"):
                bound.update(bound_letters(node))
                self.t_is_size |= bool(node[1]) and node[1].value == "T"
            elif node.kind == "relation" and plain_name(node[0]) in self.labels:
                self.indices |= {node[1].value} & _OFTEN_INDICES  # the k of z = k
        for base, letters in _subscripts(tree):
            used = {x for x in letters if x in bound or x in _ALWAYS_INDICES}
            if used and (len(letters) < 3 or len(used) > 1):
                self.indexed_by[base] |= used
                self.indices |= used & _OFTEN_INDICES

    def _learn_names(self, tree: Node) -> None:
        applied: set[int] = set()
        for node in tree.walk():
            if node.kind == "product":
                for factor, following in zip(node.children, node.children[1:], strict=False):
                    group = peel(following)
                    if factor.value == "d":
                        self.integrated.add(plain_name(following))
                    if factor.kind == "prime" and group.kind != "group":
                        self.prime_transposes = True
                    if is_bracket(group) and (name := plain_name(factor)):
                        applied.update(map(id, factor.walk()))
                        self.applied.add(name)
                        if group[0].kind == "list":
                            self.functions.add(name)
            elif node.kind == "prime" and node[0].kind == "group":
                self.prime_transposes = True
            elif node.kind == "group" and node.value == "[" and node[0].kind == "list":
                self.bracket_densities |= "|" in node[0].value and id(node) not in applied
            elif node.kind == "scripts" and node[1] and plain_name(node[0]):
                applied.update(map(id, node[0].walk()))  # Φ₀ says nothing of Φ(x)
                if id(node) not in applied:
                    self.bare.add(f"{plain_name(node[0])}_")
            elif node.kind in ("name", "accent") and id(node) not in applied:
                self.bare.add(plain_name(node))
            if node.kind == "product":
                applied.update(
                    id(peel(group))
                    for factor, group in zip(node.children, node.children[1:], strict=False)
                    if is_bracket(peel(group)) and (plain_name(factor) or factor.kind == "operator")
                )
