"""Which chains define a symbol or a function, and which only impose a value for a while."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from propto.notes.syntax import NONE, Node
from propto.reading.chains import Chain, Side
from propto.reading.lexicon import Lexicon, plain_name, ranged_letter
from propto.reading.notation import Notation
from propto.reading.terms import MINUS_ONE, Key, is_density, key_of, keys_in, subject_of

_IMPOSING = re.compile(
    r"\b(if|when|whenever|under|for|at|case|iff|unless|hypothesis|substituting|suppose that)\W*$",
    re.I,
)
_CONSTANTS = {("\\pi", 0), ("e", 0), ("\\infty", 0)}


@dataclass(eq=False)
class Definition:
    head: Node
    """A symbol, or a function applied to symbols."""
    bodies: tuple[Node, ...]
    """The formulas given for it, the one to use first."""
    chain: Chain
    sides: tuple[Side | None, ...] = ()
    """Where each body is written; None if it was solved for."""
    squared: bool = False
    setting: bool = False
    """Whether it is a special case, such as μ = 0, rather than what the symbol means."""
    optional: bool = False
    """Whether it is only a label under a brace."""

    @property
    def key(self) -> Key:
        return key_of(self.head)

    @cached_property
    def uses(self) -> frozenset[Key]:
        own = keys_in(self.head) - {self.key}
        return frozenset().union(*map(keys_in, self.bodies)) - own


def _definable(node: Node) -> tuple[Node, bool] | None:
    if node.kind == "apply":
        arguments = (*node[0].children, *node[1].children)
        named = all((x := subject_of(y)) and not x.transform for y in arguments)
        plain = node.value in ("p", "P", "[]", "\\mathrm{Pr}", "Pr") or node[1].children
        return (node, False) if named and not (is_density(node) and plain) else None
    subject = subject_of(node)
    if not subject or subject.transform or node.kind == "array" or subject.key in _CONSTANTS:
        return None
    lettered = all(x.kind == "symbol" and not x.children for x in subject.symbol.children)
    return (subject.symbol, subject.squared) if lettered else None


def _equal_run(chain: Chain) -> list[Side]:
    run = chain.sides[:1]
    for side in chain.sides[1:]:
        if side.relation not in ("=", ":=", "=:"):
            break
        run.append(side)
    return run


def definitions_in(chain: Chain, lexicon: Lexicon) -> Iterator[Definition]:
    yield from _brace_labels(chain, lexicon)
    run = _equal_run(chain)
    if len(run) < 2 or ranged_letter(chain):
        return
    imposed = chain.role in ("premise", "condition") or (
        not chain.display and bool(_IMPOSING.search(chain.before))
    )
    for named in (run[0], run[-1]):
        found = _definable(named.tree)
        if not found or (named is not run[0] and _definable(run[0].tree) and len(run) == 2):
            continue
        head, squared = found
        others = [x for x in run[::-1] if x is not named and x.tree]
        others = [x for x in others if key_of(head) not in keys_in(x.tree)]
        others.sort(key=lambda side: side.tree.kind in ("symbol", "number") and len(run) > 2)
        if (
            named is not run[0]
            and named.relation != "=:"
            and named.tree.kind == "symbol"
            and (
                len(run) > 2
                or not re.search(
                    r"(let|writ|defin|denot|set|with|where)\w*\W*$", chain.before, re.I
                )
            )
        ):
            continue
        if others and not (named is not run[0] and head.kind == "apply"):
            numeric = all(not keys_in(side.tree) - _CONSTANTS for side in others)
            bodies = tuple(x.tree[0][0] if x.tree.kind == "given" else x.tree for x in others)
            numeric |= not chain.display and len(run) == 2 and bodies[0].value == "n"  # as in g = n
            yield Definition(head, bodies, chain, tuple(others), squared, imposed or numeric)


def _brace_labels(chain: Chain, lexicon: Lexicon) -> Iterator[Definition]:
    for side in chain.sides:
        for node in side.parsed.walk() if side.tree else ():
            label = node[1][0] if node.kind == "brace" and node[1] else NONE
            if plain_name(label):
                reader = Notation(lexicon)
                head, body = reader.read(label), reader.read(node[0])
                if head.kind == "transpose":
                    head, body = head[0], body.become("transpose", "", body)
                if (found := _definable(head)) and key_of(found[0]) not in keys_in(body):
                    yield Definition(found[0], (body,), chain, (None,), found[1], optional=True)


def solved_for(definition: Definition, unknown: Key) -> Definition | None:
    """The same equation as a definition of a symbol that stands once in its body."""
    body = definition.bodies[-1]
    if sum(x.kind == "symbol" and key_of(x) == unknown for x in body.walk()) != 1:
        return None
    value = definition.head
    value = Node("pow", "", (value, Node("number", "2"))) if definition.squared else value
    while not ((subject := subject_of(body)) and not subject.transform and subject.key == unknown):
        place = next(k for k, x in enumerate(body.children) if unknown in keys_in(x))
        others = body.children[:place] + body.children[place + 1 :]
        if not (value := _undone(body, place, others, value)):
            return None
        body = body[place]
    return Definition(subject.symbol, (value,), definition.chain, (None,), subject.squared)


def _undone(node: Node, place: int, others: tuple[Node, ...], value: Node) -> Node:
    if node.kind == "add":
        return Node("add", "", (value, *(Node("neg", "", (x,)) for x in others)))
    if node.kind == "neg":
        return Node("neg", "", (value,))
    if node.kind == "div":
        return Node("div", "", (others[0], value)) if place else Node("mul", "", (value, others[0]))
    if node.kind == "pow" and node[1].kind == "neg" and not place:
        inverse = Node("pow", "", (value, MINUS_ONE))
        return inverse if node[1] == MINUS_ONE else Node("root", "", (inverse, node[1][0]))
    if node.kind == "root" and not node[1]:
        return Node("pow", "", (value, Node("number", "2")))
    if node.kind == "call" and node.value in ("log", "exp", "logit", "logistic"):
        opposite = {"log": "exp", "exp": "log", "logit": "logistic", "logistic": "logit"}
        return Node("call", opposite[node.value], (value,))
    return NONE


def linked(chain: Chain) -> Definition | None:
    """`log λ_i = …` and `logit(p_i) = …` define what is inside."""
    subject = subject_of(chain.head)
    if chain.relations != ["="] or not subject or not subject.transform or not chain.sides[1].tree:
        return None
    if not _definable(subject.symbol) or subject.key in keys_in(chain.sides[1].tree):
        return None
    turned = Definition(chain.sides[1].tree, (chain.head,), chain)
    return solved_for(turned, subject.key)
