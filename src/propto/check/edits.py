"""The small edits that might repair a line: of a sign, a number, a power, a factor or a term."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from propto.check.candidates import Candidate, Reach, Splice
from propto.check.typos import typos
from propto.notes.layout import latex_of
from propto.notes.syntax import NONE, Node
from propto.reading.chains import Side
from propto.reading.terms import MINUS_ONE, Key, is_density, key_of, keys_in, symbols_in

SURPLUS_FACTOR = "this factor does not belong"
_ONE, _TWO = Node("number", "1"), Node("number", "2")
_HALF = Node("div", "", (_ONE, _TWO))


class Editor:
    """Edits of one side. `models` are the lines that it should agree with."""

    def __init__(
        self,
        side: Side,
        tree: Node,
        models: list[tuple[Side, Node]],
        transpose: str,
        kinds: Mapping[Key, str],
        source: str,
    ) -> None:
        self.source = source
        self.kinds = kinds
        self.side = side
        self.tree = tree
        self.transpose = transpose
        own = set(tree.walk())
        self.shared = {node for _, model in models[:1] for node in model.walk()}
        self.foreign = {
            node: latex_of(source.items[node.first : node.last])
            for source, model in models
            for node in model.walk()
            if node.first < node.last <= len(source.items)
            and (node.kind == "symbol" or node not in own)
        }
        self.parameters = [model for _, model in models[1:] if model.kind in ("div", "mul", "pow")]
        self.foreign |= {x: self.text(x) for x in symbols_in(tree) if x.last > x.first}

    def text(self, node: Node) -> str:
        return latex_of(self.side.items[node.first : node.last])

    def is_matrix(self, node: Node) -> bool:
        return node.kind == "symbol" and self.kinds.get(key_of(node)) == "M"

    def token(self, position: int) -> str:
        return self.side.items[position].text if 0 <= position < len(self.side.items) else ""

    def sites(self, node: Node, parent: Node) -> Iterator[tuple[Node, Node]]:
        """The nodes with their parents, leaving out the inside of what was copied unchanged."""
        if node.last > node.first:
            yield node, parent
        if node not in self.shared and node.kind != "symbol":
            skipped = {"law": 2, "sum": 1, "prod": 1, "integral": 1}.get(node.kind, 0)
            for child in node.children[skipped:] if node.kind != "relation" else ():
                yield from self.sites(child, node)

    def candidates(self, reach: Reach, beyond: int = 0) -> Iterator[Candidate]:
        """Those that are bolder than `beyond` and no bolder than `reach`, the smallest first."""
        makers = [self.signs, self.numbers, self.powers, self.factors]
        makers += [self.missing_factors] * (reach >= Reach.TERM)
        makers += [self.conditions, self.terms] * (reach >= Reach.FACTOR)
        makers += [self.symbols] * (reach >= Reach.SYMBOL)
        sites = list(self.sites(self.tree, NONE))
        found = [*typos(self.side, self.source)]
        found += [edit for maker in makers for site in sites for edit in maker(*site)]
        for size in range(beyond + 1, reach + 1):
            yield from sorted((x for x in found if x.reach == size), key=self.strangeness)

    def strangeness(self, edit: Candidate) -> tuple[bool, bool]:
        """First comes what the other line has, then what loses no symbol."""
        keeps = edit.old.kind != "symbol" and keys_in(edit.new) >= keys_in(edit.old)
        return edit.new not in self.shared, not keeps

    def wrapped(self, node: Node, before: str, after: str, tight: bool) -> tuple[Splice, ...]:
        """Text round a node, with brackets if it would not hold together under `tight` binding."""
        opened = self.token(node.first) in ("(", "[", "\\{") and self.token(node.last - 1) in (
            ")",
            "]",
            "\\}",
        )
        loose = node.kind in ("add", "neg") or (tight and node.kind not in ("symbol", "number"))
        if loose and not (opened and self.balanced(node.first + 1, node.last - 1)):
            before, after = before + "(", ")" + after
        if self.token(node.first - 1) in ("^", "_"):
            before, after = "{" + before, after + "}"
        return Splice(node.first, node.first, before), Splice(node.last, node.last, after)

    def balanced(self, first: int, last: int) -> bool:
        depth = 0
        for position in range(first, last):
            depth += (self.token(position) in "([") - (self.token(position) in ")]")
            if depth < 0:
                return False
        return True

    def signs(self, node: Node, parent: Node) -> Iterator[Candidate]:
        later = parent.kind == "add" and parent[0] is not node
        if node == MINUS_ONE and parent.kind == "pow":
            return  # dropping the power says it better
        if node.kind == "neg":
            at = next((k for k in range(node.first, node.last) if self.token(k) == "-"), node.first)
            yield Candidate(
                Reach.MARK, node, node[0], (Splice(at, at + 1, "+" * later),), "the sign is wrong"
            )
        elif later and self.token(node.first - 1) == "+":
            splice = Splice(node.first - 1, node.first, "-")
            yield Candidate(
                Reach.MARK, node, Node("neg", "", (node,)), (splice,), "the sign is wrong"
            )
        elif (
            parent.kind in ("add", "none")
            or (parent.kind == "call" and parent.value == "exp")
            or (parent.kind == "pow" and parent[1] is node)
        ):
            splices = self.inside(node, parent, "-", "")
            yield Candidate(
                Reach.MARK, node, Node("neg", "", (node,)), splices, "a minus sign is missing"
            )

    def inside(self, node: Node, parent: Node, before: str, after: str) -> tuple[Splice, ...]:
        """As `wrapped`, but within the brackets of a function's argument."""
        if (
            parent.kind == "call"
            and self.token(node.first) in ("(", "[", "\\{")
            and self.balanced(node.first + 1, node.last - 1)
        ):
            node = Node(node.kind, node.value, node.children, node.first + 1, node.last - 1)
        return self.wrapped(node, before, after, tight=False)

    def numbers(self, node: Node, parent: Node) -> Iterator[Candidate]:
        if node.kind != "number" or not node.value.isdigit():
            return
        value = int(node.value)
        others = [int(x.value) for x in self.foreign if x.kind == "number" and x.value.isdigit()]
        for new in dict.fromkeys([value - 1, value + 1, *others[:4], *[2] * (value < 6)]):
            unit = parent.kind == "mul" or (parent.kind in ("pow", "div") and parent[1] is node)
            if new > unit and new != value:
                text = f"{{{new}}}" if new > 9 and self.token(node.first - 1) == "^" else str(new)
                splice = Splice(node.first, node.last, text)
                yield Candidate(
                    Reach.MARK, node, Node("number", str(new)), (splice,), f"this should be {new}"
                )

    def powers(self, node: Node, parent: Node) -> Iterator[Candidate]:
        if (
            node.kind in ("pow", "transpose")
            and node[0].first >= node.first
            and node[0].last < node.last
        ):
            if node.kind == "pow" and node[1] == _TWO and self.is_matrix(node[0]):
                return  # P² = P is how a projection is used
            what = "power" if node.kind == "pow" else "transpose"
            yield Candidate(
                Reach.MARK,
                node,
                node[0],
                (Splice(node[0].last, node.last, ""),),
                f"this {what} does not belong",
            )
        if node.kind == "pow" and node[1].kind == "symbol" and self.token(node[1].first - 1) == "^":
            splice = Splice(node[1].first, node[1].last, "2")
            yield Candidate(Reach.FACTOR, node[1], _TWO, (splice,), "this should be 2")
        if node.kind == "root":
            splices: tuple[Splice, ...] = (Splice(node.first, node.first + 1, ""),)
            yield Candidate(Reach.MARK, node, node[0], splices, "this root does not belong")
        bracketed = self.token(node.first) in ("(", "[") and parent.kind not in ("call", "apply")
        whole = node.kind in ("add", "div", "mul") and parent.kind in ("law", "div")
        limit = parent.kind in ("sum", "prod", "integral") and parent[3] is not node
        raised = parent.kind == "pow" and parent[0] is node
        if (node.kind in ("symbol", "element") or bracketed or whole) and not (limit or raised):
            for new, after, complaint in (
                (Node("pow", "", (node, _TWO)), "^2", "a square is missing"),
                (Node("transpose", "", (node,)), self.transpose, "a transpose is missing"),
                (Node("pow", "", (node, MINUS_ONE)), "^{-1}", "an inverse is missing"),
            ):
                reach = Reach.FACTOR if "inverse" in complaint else Reach.MARK
                if after == "^2" and self.is_matrix(node):
                    continue
                yield Candidate(
                    reach, node, new, self.wrapped(node, "", after, tight=True), complaint
                )
            if parent.kind in ("div", "law"):
                splices = (
                    Splice(node.first, node.first, "\\sqrt{"),
                    Splice(node.last, node.last, "}"),
                )
                yield Candidate(
                    Reach.FACTOR,
                    node,
                    Node("root", "", (node, Node("none"))),
                    splices,
                    "a root is missing",
                )

    def factors(self, node: Node, parent: Node) -> Iterator[Candidate]:
        if parent.kind == "mul" and node.kind not in ("neg", "identity"):
            rest = [x for x in parent.children if x is not node]
            numeric = not symbols_in(node)
            start = node.first - (self.token(node.first - 1) in ("\\cdot", "\\times"))
            end = node.last + (
                start == node.first and self.token(node.last) in ("\\cdot", "\\times")
            )
            new = rest[0] if len(rest) == 1 else parent.holding(*rest)
            yield Candidate(
                Reach.MARK if node.kind == "number" else Reach.FACTOR if numeric else Reach.TERM,
                parent,
                new,
                (Splice(start, end, ""),),
                SURPLUS_FACTOR,
                telling=numeric or not node.has("apply"),
            )
        if node.kind == "call" and node.value in ("log", "exp") and node[0].first > node.first:
            reach = (
                Reach.FACTOR if node[0].value == node.value or parent.kind == "none" else Reach.TERM
            )
            yield Candidate(
                reach,
                node,
                node[0],
                (Splice(node.first, node.first + 1, ""),),
                f"this {node.value} does not belong",
            )
        if is_density(node) and parent.value != "log":
            splices = (Splice(node.first, node.first, "\\log "),)
            yield Candidate(
                Reach.FACTOR, node, Node("call", "log", (node,)), splices, "a logarithm is missing"
            )
        if node.kind == "div" and node[1].kind == "number" and node[0].last < node[1].last:
            above = self.text(node[0])
            above = f"({above})" if node[0].kind in ("add", "neg") and above[0] != "(" else above
            splices = (Splice(node.first, node.last, above),)
            yield Candidate(Reach.MARK, node, node[0], splices, "this divisor does not belong")
        if node.kind == "div" and self.token(node.first) == "\\frac":
            swaps = tuple(
                Splice(a.first, a.last, self.text(b))
                for a, b in (node.children, node.children[::-1])
            )
            yield Candidate(
                Reach.FACTOR,
                node,
                node.holding(node[1], node[0]),
                swaps,
                "this ratio is upside down",
            )
        if _is_summand(node, parent):
            for factor, text in ((_HALF, "\\frac{1}{2}"), (_TWO, "2")):
                yield self.scaled(Reach.FACTOR, node, parent, factor, text)

    def missing_factors(self, node: Node, parent: Node) -> Iterator[Candidate]:
        for factor, text in self.foreign.items() if _is_summand(node, parent) else ():
            if factor.kind == "symbol" or factor in self.parameters:
                tight = factor.kind in ("symbol", "pow") or text.startswith("\\frac")
                yield self.scaled(Reach.TERM, node, parent, factor, text if tight else f"({text})")

    def scaled(self, reach: Reach, node: Node, parent: Node, factor: Node, text: str) -> Candidate:
        gap = " \\cdot " if self.token(node.first).isdigit() else " " * text[-1].isalpha()
        new = Node("mul", "", (factor, node))
        return Candidate(
            reach,
            node,
            new,
            self.inside(node, parent, text + gap, ""),
            f"the factor {text} is missing",
        )

    def conditions(self, node: Node, parent: Node) -> Iterator[Candidate]:
        if is_density(node) and len(node[0].children) == len(node[1].children) == 1:
            what, on = node[0][0], node[1][0]
            swaps = (
                Splice(what.first, what.last, self.text(on)),
                Splice(on.first, on.last, self.text(what)),
            )
            yield Candidate(
                Reach.FACTOR,
                node,
                node.holding(node[1], node[0]),
                swaps,
                "the condition is the wrong way round",
            )
        if is_density(node) and len(node[0].children) + len(node[1].children) == 2:
            one, two = (*node[0].children, *node[1].children)
            mark = " \\mid " if len(node[0].children) == 2 else ","
            splices: tuple[Splice, ...] = (Splice(one.last, two.first, mark),)
            yield Candidate(Reach.FACTOR, node, NONE, splices, f"this should be {mark.strip()}")

    def symbols(self, node: Node, parent: Node) -> Iterator[Candidate]:
        if node.kind != "symbol":
            return
        if parent.kind == "div" and parent[0] is node:
            yield Candidate(
                Reach.SYMBOL, node, _ONE, (Splice(node.first, node.last, "1"),), "this should be 1"
            )
        everywhere = [x for x in symbols_in(self.tree) if x == node and x.last > x.first]
        for other, text in self.foreign.items():
            if other.kind == "symbol" and key_of(other) != key_of(node):
                text = (
                    f"{{{text}}}" if self.token(node.first - 1) == "^" and len(text) > 1 else text
                )
                yield Candidate(
                    Reach.SYMBOL,
                    node,
                    other,
                    (Splice(node.first, node.last, text),),
                    f"this should be {text}",
                )
                if len(everywhere) > 1 and everywhere[0] is node and node not in self.shared:
                    splices = tuple(Splice(x.first, x.last, text) for x in everywhere)
                    yield Candidate(
                        Reach.SYMBOL,
                        self.tree,
                        _renamed(self.tree, node, other),
                        splices,
                        f"{self.text(node)} should be {text}",
                    )

    def terms(self, node: Node, parent: Node) -> Iterator[Candidate]:
        if parent.kind == "add" and parent[0] is not node:
            rest = [x for x in parent.children if x is not node]
            start = node.first - (self.token(node.first - 1) == "+")
            new = rest[0] if len(rest) == 1 else parent.holding(*rest)
            reach = Reach.TERM if symbols_in(node) else Reach.FACTOR
            yield Candidate(
                reach, parent, new, (Splice(start, node.last, ""),), "this term does not belong"
            )
        if parent.kind == "law" or (parent.kind == "pow" and parent[1] is node != MINUS_ONE):
            extra = [(_ONE, "1"), *((x, y) for x, y in self.foreign.items() if x.kind == "symbol")]
            for (term, text), sign in ((x, y) for x in extra for y in "+-"):
                new = Node("add", "", (node, term if sign == "+" else Node("neg", "", (term,))))
                splices = self.wrapped(
                    Node("symbol", "", (), node.first, node.last),
                    "",
                    f" {sign} {text}",
                    tight=False,
                )
                yield Candidate(
                    Reach.FACTOR if term is _ONE else Reach.TERM,
                    node,
                    new,
                    splices,
                    f"{sign} {text} is missing",
                )
        if node not in self.shared and parent.kind != "none":
            for other, text in self.foreign.items():
                if other.kind == node.kind not in ("symbol", "number", "tuple") and other != node:
                    yield Candidate(
                        Reach.TERM,
                        node,
                        other,
                        (Splice(node.first, node.last, text),),
                        "this term is miscopied",
                        telling=False,
                    )


def _is_summand(node: Node, parent: Node) -> bool:
    exponent = parent.value == "exp" or (parent.kind == "pow" and parent[1] is node)
    added = parent.kind in ("add", "neg", "none", "law")
    return (added or exponent) and node.kind not in ("neg", "law")


def _renamed(tree: Node, old: Node, new: Node) -> Node:
    if key_of(old) not in keys_in(tree):
        return tree
    return new if tree == old else tree.holding(*(_renamed(x, old, new) for x in tree.children))
