"""The small edits that might repair a line: of a sign, a number, a power, a factor or a term.

Each function gives the edits of one kind at one node. They are tried in the order of this file.
"""

from collections.abc import Callable, Iterator

from propto.check.candidates import Candidate, Reach, Splice
from propto.check.sites import Draft
from propto.check.suspects import Suspects
from propto.check.typos import typos
from propto.notes.syntax import NONE, Node
from propto.reading.terms import MINUS_ONE, is_density, key_of, keys_in, symbols_in

SURPLUS_FACTOR = "this factor does not belong"
_ONE, _TWO = Node("number", "1"), Node("number", "2")
_HALF = Node("div", "", (_ONE, _TWO))
MARK, FACTOR, SYMBOL, TERM = Reach

type Edits = Iterator[Candidate]
type _Maker = Callable[[Draft, Node, Node], Edits]
_MAKERS: dict[Reach, list[_Maker]] = {reach: [] for reach in Reach}


def candidates(draft: Draft, reach: Reach, beyond: int, suspects: Suspects | None) -> Edits:
    """Those that are bolder than `beyond` and no bolder than `reach`, the smallest first."""

    def strangeness(edit: Candidate) -> tuple[bool, bool]:
        """First comes what the other line has, then what loses no symbol."""
        keeps = edit.old.kind != "symbol" and keys_in(edit.new) >= keys_in(edit.old)
        return edit.new not in draft.shared, not keeps

    for size in (x for x in Reach if beyond < x <= reach):
        found = [*typos(draft.side, draft.source)] if size is MARK else []
        sites = [(x, y, suspects.lacking(x) if suspects else None) for x, y in draft.sites]
        sites = sites if size > FACTOR else [x for x in sites if not x[2]]  # they add no symbol
        found += [
            edit
            for make in _MAKERS[size]
            for node, parent, lacking in sites
            for edit in make(draft, node, parent)
            if not (suspects and lacking) or suspects.may_supply(edit, lacking)
        ]
        yield from sorted((x for x in found if x.reach is size), key=strangeness)


def _edit(*reaches: Reach) -> Callable[[_Maker], _Maker]:
    def register(maker: _Maker) -> _Maker:
        for reach in reaches:
            _MAKERS[reach].append(maker)
        return maker

    return register


def _swapped(reach: Reach, old: Node, new: Node, text: str, complaint: str = "") -> Candidate:
    splices = (Splice(old.first, old.last, text),)
    return Candidate(reach, old, new, splices, complaint or f"this should be {text}")


def _without(parent: Node, child: Node) -> Node:
    rest = [x for x in parent.children if x is not child]
    return rest[0] if len(rest) == 1 else parent.holding(*rest)


def _is_exponent(node: Node, parent: Node) -> bool:
    return parent.value == "exp" or (parent.kind == "pow" and parent[1] is node)


# Signs and numbers


@_edit(MARK)
def _sign(draft: Draft, node: Node, parent: Node) -> Edits:
    later = parent.kind == "add" and parent[0] is not node
    if parent.kind == "pow" and node == MINUS_ONE:
        return  # dropping the power says it better
    if node.kind == "neg":
        at = next((k for k in range(node.first, node.last) if draft.token(k) == "-"), node.first)
        yield Candidate(
            MARK, node, node[0], (Splice(at, at + 1, "+" * later),), "the sign is wrong"
        )
    elif later and draft.token(node.first - 1) == "+":
        splice = Splice(node.first - 1, node.first, "-")
        yield Candidate(MARK, node, Node("neg", "", (node,)), (splice,), "the sign is wrong")
    elif parent.kind in ("add", "none") or _is_exponent(node, parent):
        splices = draft.prefixed(node, parent, "-")
        yield Candidate(MARK, node, Node("neg", "", (node,)), splices, "a minus sign is missing")


@_edit(MARK)
def _number(draft: Draft, node: Node, parent: Node) -> Edits:
    if node.kind != "number" or not node.value.isdigit():
        return
    value = int(node.value)
    unit = parent.kind == "mul" or (parent.kind in ("pow", "div") and parent[1] is node)
    for new in dict.fromkeys([value - 1, value + 1, *draft.other_numbers[:4], *[2] * (value < 6)]):
        if new > unit and new != value:
            text = f"{{{new}}}" if new > 9 and draft.token(node.first - 1) == "^" else str(new)
            yield _swapped(MARK, node, Node("number", str(new)), text, f"this should be {new}")


# Powers


@_edit(MARK)
def _surplus_power(draft: Draft, node: Node, parent: Node) -> Edits:
    if node.kind == "root":
        splice = Splice(node.first, node.first + 1, "")
        yield Candidate(MARK, node, node[0], (splice,), "this root does not belong")
    elif node.kind in ("pow", "transpose") and node.first <= node[0].first:
        projection = node.kind == "pow" and node[1] == _TWO and draft.is_matrix(node[0])  # P² = P
        if node[0].last < node.last and not projection:
            what = "power" if node.kind == "pow" else "transpose"
            splice = Splice(node[0].last, node.last, "")
            yield Candidate(MARK, node, node[0], (splice,), f"this {what} does not belong")


def _takes_a_power(draft: Draft, node: Node, parent: Node) -> bool:
    if parent.kind == "pow" and parent[0] is node:
        return False
    if parent.kind in ("sum", "prod", "integral") and parent[3] is not node:
        return False
    return (
        node.kind in ("symbol", "element")
        or (node.kind in ("add", "div", "mul") and parent.kind in ("law", "div"))
        or (draft.token(node.first) in ("(", "[") and parent.kind not in ("call", "apply"))
    )


@_edit(MARK)
def _missing_square_or_transpose(draft: Draft, node: Node, parent: Node) -> Edits:
    if not _takes_a_power(draft, node, parent):
        return
    if not draft.is_matrix(node):
        splices = draft.wrapped(node, "", "^2", tight=True)
        yield Candidate(MARK, node, Node("pow", "", (node, _TWO)), splices, "a square is missing")
    if not draft.is_scalar(node):
        splices, new = draft.wrapped(node, "", draft.transpose, tight=True), (node,)
        yield Candidate(MARK, node, Node("transpose", "", new), splices, "a transpose is missing")


@_edit(FACTOR)
def _other_power(draft: Draft, node: Node, parent: Node) -> Edits:
    if node.kind == "pow" and node[1].kind == "symbol" and draft.token(node[1].first - 1) == "^":
        yield _swapped(FACTOR, node[1], _TWO, "2")
    if not _takes_a_power(draft, node, parent):
        return
    splices, inverse = draft.wrapped(node, "", "^{-1}", tight=True), (node, MINUS_ONE)
    yield Candidate(FACTOR, node, Node("pow", "", inverse), splices, "an inverse is missing")
    if parent.kind in ("div", "law") or (parent.kind, node.kind) == ("mul", "add"):
        splices = Splice(node.first, node.first, "\\sqrt{"), Splice(node.last, node.last, "}")
        yield Candidate(FACTOR, node, Node("root", "", (node, NONE)), splices, "a root is missing")


# Factors


@_edit(MARK, FACTOR, TERM)
def _surplus_factor(draft: Draft, node: Node, parent: Node) -> Edits:
    if parent.kind == "mul" and node.kind not in ("neg", "identity"):
        numeric = not node.has("symbol")
        start = node.first - (draft.token(node.first - 1) in ("\\cdot", "\\times"))
        end = node.last + (start == node.first and draft.token(node.last) in ("\\cdot", "\\times"))
        reach = MARK if node.kind == "number" else FACTOR if numeric else TERM
        splices, telling = (Splice(start, end, ""),), numeric or not node.has("apply")
        yield Candidate(reach, parent, _without(parent, node), splices, SURPLUS_FACTOR, telling)
    if node.kind == "div" and node[1].kind == "number" and node[0].last < node[1].last:
        above = draft.text(node[0])
        above = f"({above})" if node[0].kind in ("add", "neg") and above[0] != "(" else above
        yield _swapped(MARK, node, node[0], above, "this divisor does not belong")


@_edit(FACTOR, TERM)
def _logarithm(draft: Draft, node: Node, parent: Node) -> Edits:
    if node.kind == "call" and node.value in ("log", "exp") and node[0].first > node.first:
        reach = FACTOR if node[0].value == node.value or parent.kind == "none" else TERM
        splice = Splice(node.first, node.first + 1, "")
        yield Candidate(reach, node, node[0], (splice,), f"this {node.value} does not belong")
    if is_density(node) and parent.value != "log":
        splice, new = Splice(node.first, node.first, "\\log "), Node("call", "log", (node,))
        yield Candidate(FACTOR, node, new, (splice,), "a logarithm is missing")


def _exchanged(draft: Draft, one: Node, other: Node) -> tuple[Splice, ...]:
    return tuple(Splice(a.first, a.last, draft.text(b)) for a, b in ((one, other), (other, one)))


@_edit(FACTOR)
def _upside_down(draft: Draft, node: Node, parent: Node) -> Edits:
    if node.kind == "div" and draft.token(node.first) == "\\frac":
        new, splices = node.holding(node[1], node[0]), _exchanged(draft, node[0], node[1])
        yield Candidate(FACTOR, node, new, splices, "this ratio is upside down")


def _takes_a_factor(node: Node, parent: Node) -> bool:
    added = parent.kind in ("add", "neg", "none", "law")
    return (added or _is_exponent(node, parent)) and node.kind not in ("neg", "law")


def _scaled(reach: Reach, draft: Draft, site: tuple[Node, Node], by: Node, text: str) -> Candidate:
    node = site[0]
    gap = " \\cdot " if draft.token(node.first).isdigit() else " " * text[-1].isalpha()
    new, splices = Node("mul", "", (by, node)), draft.prefixed(*site, text + gap)
    return Candidate(reach, node, new, splices, f"the factor {text} is missing")


@_edit(FACTOR)
def _missing_two(draft: Draft, node: Node, parent: Node) -> Edits:
    if _takes_a_factor(node, parent):
        yield _scaled(FACTOR, draft, (node, parent), _HALF, "\\frac{1}{2}")
        yield _scaled(FACTOR, draft, (node, parent), _TWO, "2")


@_edit(TERM)
def _missing_factor(draft: Draft, node: Node, parent: Node) -> Edits:
    parameters = [x for _, x in draft.models[1:] if x.kind in ("div", "mul", "pow")]
    for factor, text in draft.foreign.items() if _takes_a_factor(node, parent) else ():
        if factor.kind == "symbol" or factor in parameters:
            tight = factor.kind in ("symbol", "pow") or text.startswith("\\frac")
            yield _scaled(TERM, draft, (node, parent), factor, text if tight else f"({text})")


# Conditions and symbols


@_edit(FACTOR)
def _condition(draft: Draft, node: Node, parent: Node) -> Edits:
    entries = (*node[0].children, *node[1].children) if is_density(node) else ()
    if len(entries) != 2:
        return
    if len(node[0].children) == 1:
        new, splices = node.holding(node[1], node[0]), _exchanged(draft, *entries)
        yield Candidate(FACTOR, node, new, splices, "the condition is the wrong way round")
    mark = " \\mid " if len(node[0].children) == 2 else ","
    splice = Splice(entries[0].last, entries[1].first, mark)
    yield Candidate(FACTOR, node, NONE, (splice,), f"this should be {mark.strip()}")


@_edit(SYMBOL)
def _symbol(draft: Draft, node: Node, parent: Node) -> Edits:
    if node.kind != "symbol":
        return
    if parent.kind == "div" and parent[0] is node:
        yield _swapped(SYMBOL, node, _ONE, "1")
    everywhere = [x for x in symbols_in(draft.tree) if x == node and x.last > x.first]
    for other, text in draft.foreign.items():
        counts = parent.kind not in ("sum", "prod") or parent[3] is node or not other.children
        if other.kind == "symbol" and key_of(other) != key_of(node) and counts:
            text = f"{{{text}}}" if draft.token(node.first - 1) == "^" and len(text) > 1 else text
            yield _swapped(SYMBOL, node, other, text)
            if len(everywhere) > 1 and everywhere[0] is node and node not in draft.shared:
                splices = tuple(Splice(x.first, x.last, text) for x in everywhere)
                new, complaint = _renamed(draft.tree, node, other), f"{draft.text(node)} should be "
                yield Candidate(SYMBOL, draft.tree, new, splices, complaint + text)


def _renamed(tree: Node, old: Node, new: Node) -> Node:
    if key_of(old) not in keys_in(tree):
        return tree
    return new if tree == old else tree.holding(*(_renamed(x, old, new) for x in tree.children))


# Terms


@_edit(FACTOR, TERM)
def _surplus_term(draft: Draft, node: Node, parent: Node) -> Edits:
    if parent.kind == "add" and parent[0] is not node:
        splice = Splice(node.first - (draft.token(node.first - 1) == "+"), node.last, "")
        reach, new = TERM if node.has("symbol") else FACTOR, _without(parent, node)
        yield Candidate(reach, parent, new, (splice,), "this term does not belong")


@_edit(FACTOR, TERM)
def _missing_term(draft: Draft, node: Node, parent: Node) -> Edits:
    if not (parent.kind == "law" or (parent.kind == "pow" and parent[1] is node != MINUS_ONE)):
        return
    symbols = [(x, text) for x, text in draft.foreign.items() if x.kind == "symbol"]
    for term, text in [(_ONE, "1"), *symbols]:
        for sign, signed in (("+", term), ("-", Node("neg", "", (term,)))):
            splices = draft.wrapped(node.become("symbol"), "", f" {sign} {text}", tight=False)
            reach, new = FACTOR if term is _ONE else TERM, Node("add", "", (node, signed))
            yield Candidate(reach, node, new, splices, f"{sign} {text} is missing")


@_edit(FACTOR)
def _degree_of_freedom(draft: Draft, node: Node, parent: Node) -> Edits:
    if node.kind == "symbol" and key_of(node) in draft.sizes and parent.kind in ("mul", "div"):
        new = Node("add", "", (node, MINUS_ONE))
        yield _swapped(FACTOR, node, new, f"({draft.text(node)} - 1)")


@_edit(TERM)
def _miscopied(draft: Draft, node: Node, parent: Node) -> Edits:
    if node in draft.shared or not parent or node.kind in ("symbol", "number", "tuple"):
        return
    for other, text in draft.foreign.items():
        if other.kind == node.kind and other != node:
            yield _swapped(TERM, node, other, text, "this term is miscopied")._replace(
                telling=False
            )
