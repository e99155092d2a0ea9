"""From marks to meaning: symbols, powers, transposes, brackets and matrices.

Where the marks leave a choice, as in `a/bc` or the reach of a product, each reading is returned.
The nodes that come out are:

    number  symbol(indices)  array(size)  tuple  given(what, on)  relation  constant  everything
    add  neg  mul  div  pow  root  transpose  kron  bars  norm  inner  call  indicator  cases
    identity  filled  matrix  element  sum  prod  max  integral  derivative  at
    law(variate, size, arguments)  apply(arguments, given)  moment(arguments, given, measure)
"""

import re

from propto.notes.syntax import NONE, Node, NotationError, spanning
from propto.reading import products
from propto.reading.arguments import split_given
from propto.reading.dots import written_list
from propto.reading.lexicon import Lexicon, plain_name
from propto.reading.named_laws import bare_law

MOST_READINGS = 12
_TRANSPOSE = re.compile(r"(-?)(T|\\top|\\mathrm\{T\}|')")
_DECORATION = re.compile(
    r"(\*+|\\dagger|\+|-$|\\mathrm\{\w\w+\}|new|old|obs|rep|miss?|pred"
    r"|\((\w|[stikm][+-]1)\)) ?(.*)"
)
_DOTS = ("\\bullet", "\\cdot", "+")
_EVERYTHING = ("\\cdot", "\\bullet", "\\dots", "rest", "others", "else", "everything else", "all")


def readings(tree: Node, lexicon: Lexicon, subject: Node | None = None) -> tuple[Node, ...]:
    """The admissible meanings, the likeliest first. The right side of a ~ has a `subject`."""
    found: dict[Node, None] = {}
    queue: list[tuple[int, ...]] = [()]
    for choices in queue:
        reader = Notation(lexicon, choices, subject or NONE)
        try:
            found[reader.read(tree) if subject is None else reader.law_side(tree)] = None
        except NotationError:
            if not choices:
                raise
        for place in range(len(choices), len(reader.options)):
            prefix = choices + (0,) * (place - len(choices))
            queue += [(*prefix, option) for option in range(1, reader.options[place])]
        del queue[MOST_READINGS:]
    return tuple(found)


def _lacks_comma(entry: Node) -> bool:
    r"""As in `y_1, \dots y_n`."""
    pair = entry.kind == "product" and len(entry.children) == 2
    return pair and "\\dots" in (entry[0].value, entry[1].value)


def _is_first(member: Node) -> bool:
    r"""Whether a list that starts with it can be a whole array, as `y_{k+1}, \dots, y_n` is not."""
    return not any(x.kind == "add" for x in member.children) and "+" not in member.value


def number(value: int | str, like: Node = NONE) -> Node:
    return like.become("number", str(value))


class Notation:
    """One reading of one side, fixed by the choices that it is given."""

    def __init__(
        self, lexicon: Lexicon, choices: tuple[int, ...] = (), subject: Node = NONE
    ) -> None:
        self.lexicon = lexicon
        self.subject = subject
        self._euler: bool | None = None
        self.choices = choices
        self.options: list[int] = []
        self.braces: list[tuple[Node, Node]] = []

    def choose(self, count: int) -> int:
        if count < 2:
            return 0
        self.options.append(count)
        place = len(self.options) - 1
        return min(self.choices[place], count - 1) if place < len(self.choices) else 0

    def law_side(self, tree: Node) -> Node:
        if tree.kind == "cases" and all(len(row.children) == 2 for row in tree.children):
            return self.law_by_cases(tree)
        return bare_law(self, tree) or self.read(tree)

    def law_by_cases(self, tree: Node) -> Node:
        """One family in every case is that family with parameters by cases."""
        laws = [self.law_side(row[0]) for row in tree.children]
        conditions = [self.read(row[1]) for row in tree.children]
        if len({(x.kind, x.value, len(x.children)) for x in laws}) > 1 or laws[0].kind != "law":
            raise NotationError("the cases do not all name the same law")
        arguments = [
            values[0]
            if len(set(values)) == 1
            else tree.holding(*(x for pair in zip(values, conditions, strict=True) for x in pair))
            for values in zip(*(law.children[2:] for law in laws), strict=True)
        ]
        return tree.become("law", laws[0].value, NONE, NONE, *arguments)

    def read(self, node: Node) -> Node:
        match node.kind:
            case "number" | "none" | "read":
                return self.leaf(node)
            case "name" | "accent":
                return self.symbol(node)
            case "scripts" | "prime":
                return self.scripted(node)
            case "add":
                return products.read_sum(self, node)
            case "product" | "operator":
                return products.read_product(self, node)
            case "frac":
                quotient = products.read_derivative(self, node)
                return quotient or node.become("div", "", self.read(node[0]), self.read(node[1]))
            case "group":
                return self.group(node)
            case "list":
                return self.listing(node)
            case "matrix" | "cases":
                return self.table(node)
            case "binom" | "factorial":
                function = "binomial" if node.kind == "binom" else "factorial"
                return node.become("call", function, *map(self.read, node.children))
            case "root":
                inside = self.read(node[0])
                if inside.kind == "mul":
                    inside = inside.holding(
                        *products.with_circle_constant(self, [*inside.children])
                    )
                return node.holding(inside, self.read(node[1]))
            case "percent":
                return node.become("div", "", self.read(node[0]), number(100))
            case "brace":
                return self.read(node[0])
            case "norm":
                return node.become("norm", "", self.read(node[0]), NONE)
            case "prose":
                if node.value.lower().startswith("const") or " constant" in node.value:
                    return node.become("constant")
                if node.value.lower() in _EVERYTHING:
                    return node.become("everything")
                raise NotationError(f"“{node.value}” is words, not a formula")
        return node.holding(*map(self.read, node.children))

    @staticmethod
    def leaf(node: Node) -> Node:
        if node.kind == "number" and node.bold and node.value in "01":
            return node.become("filled", node.value, NONE, NONE)
        return node[0] if node.kind == "read" else node

    # Symbols

    def symbol(self, node: Node, lower: Node = NONE, mark: str = "") -> Node:
        if node.kind == "accent" and node[0].kind in ("scripts", "prime"):
            inner = node[0]  # \hat{\sigma^2} is \hat{\sigma}^2
            if node.value == "\\bar" and inner.kind == "scripts" and inner[2].value.isdigit():
                raise NotationError("the mean of a power is not understood")
            return self.read(
                node.become(inner.kind, "", node.holding(inner[0]), *inner.children[1:])
            )
        name = plain_name(node)
        if not name:
            raise NotationError(f"`{node.value}` over a formula is not understood")
        bold = any(x.bold for x in node.walk()) if node.children else node.bold
        if name in ("I", "\\mathbb{I}") and not mark and "I" not in self.lexicon.defined:
            size = self.read(lower[0]) if lower and lower[0] else NONE
            return node.become(
                "identity",
                "",
                size[0]
                if size.kind == "tuple" or (size.kind == "mul" and size[0] == size[1])
                else size,
            )
        if name.lower() in _EVERYTHING and not lower:
            return node.become("everything", name)
        if name.lower().rstrip(".") in ("const", "constant", "cst", "cte"):
            return node.become("constant")
        if name in ("\\partial", "\\nabla", "\\vdots", "\\ddots", "\\top", "*"):
            raise NotationError(f"`{name}` is not understood here")
        label, indices = self.subscript(name, lower)
        if indices and indices[0].kind == "array":
            return node.become("array", name + mark, indices[0][0])
        name = name if len(name) == 1 or name[0] == "\\" else rf"\mathrm{{{name}}}"
        if label:
            name += f"_{label}" if len(label) == 1 else f"_{{{label}}}"
        return Node("symbol", name + mark, tuple(indices), node.first, node.last, bold)

    def subscript(self, base: str, lower: Node) -> tuple[str, list[Node]]:
        """The part of a subscript that belongs to the name, and the part that indexes."""
        tree = lower[0] if lower else NONE
        if not tree:
            return lower.value, []
        if tree.kind == "list" and tree.value == ":" and tree[0].value == "1":
            return "", [tree.become("array", "", self.read(tree[1]))]
        if tree.kind == "number":
            own = (base, tree.value) in self.lexicon.labelled or tree.value.startswith("0")
            if not own and len(tree.value) == 1 and self.lexicon.indexed_by.get(base):
                return "", [tree]
            return lower.value, []
        listed = tree.kind == "product" or (tree.kind == "list" and set(tree.value) == {","})
        pieces = list(tree.children) if listed else [tree]
        if listed and len(pieces) == 2 and pieces[1].kind == "group":
            pieces = [
                tree.become(
                    "scripts", "", pieces[0], pieces[1].become("script", "", pieces[1][0]), NONE
                )
            ]
        if len(pieces) == 1 and self.is_labelled_index(pieces[0]):
            pieces = [pieces[0][0], pieces[0][1][0]]
        indexing = [self.indexes(base, piece) for piece in pieces]
        letters = sum(x.kind == "name" and x.value.islower() and len(x.value) == 1 for x in pieces)
        if not any(indexing) or letters > sum(indexing) + (tree.kind == "list"):
            return lower.value, []
        labels = [x.value if x.kind in ("name", "number") else "?" for x in pieces]
        dotted = any(x in _DOTS for x in labels)
        label = " ".join(
            "." if index else "\\bullet" if text in _DOTS else text
            for text, index in zip(labels, indexing, strict=True)
            if dotted or not index
        )
        chosen = [piece for piece, index in zip(pieces, indexing, strict=True) if index]
        if any(piece.kind in ("neg", "group", "list") for piece in chosen):
            return lower.value, []  # y_{-i} and y_{(i)} are no members of y
        return label, [self.read(piece) for piece in chosen]

    def is_labelled_index(self, piece: Node) -> bool:
        """As in y_{A_i}, the i-th member of sample A."""
        if piece.kind != "scripts" or piece[2] or not piece[1] or not piece[1][0]:
            return False
        letter = piece[0].value
        capital = len(letter) == 1 and letter.isupper()
        return capital and letter not in self.lexicon.defined | self.lexicon.subscripted

    def indexes(self, base: str, piece: Node) -> bool:
        return any(x.kind == "name" and self.lexicon.is_index(base, x.value) for x in piece.walk())

    def scripted(self, node: Node) -> Node:
        base = node[0]
        if node.kind == "prime":
            named = plain_name(base)
            if self.lexicon.prime_transposes or not named:
                return node.become("transpose", "", self.read(base))
            inner = self.read(base)
            return node.become(inner.kind, inner.value + "'", *inner.children)
        lower, upper = node[1], node[2]
        while base.kind == "group" and base.value == "{" and plain_name(base):
            base = base[0]
        if base.kind == "scripts" and lower and not base[1] and not upper:
            base, upper = base[0], base[2]
        if base.kind in ("name", "accent") and plain_name(base):
            mark, upper = self.decoration(upper)
            inner = self.symbol(node.become(base.kind, base.value, *base.children), lower, mark)
            if inner.kind == "symbol":
                end = lower.last if lower and lower.last != node.last else base.last
                inner = inner.placed(
                    inner.first, end if upper else node.last, inner.bold or base.bold
                )
        elif (
            base.kind == "group"
            and base.value == "["
            and lower
            and upper
            and not _TRANSPOSE.fullmatch(upper.value)
            and not self.indexes("", lower[0])
        ):
            return self.between(node, self.read(base), self.measure(lower), self.measure(upper))
        else:
            inner = self.subscripted(node, base, lower)
        return self.raised(node, inner, upper)

    def between(self, node: Node, body: Node, lower: Node, upper: Node) -> Node:
        """[F(x)]_a^b, where x is the letter that the notes integrate over."""
        variable, lower = (lower[0], lower[1]) if lower.kind == "relation" else (NONE, lower)
        upper = upper[1] if upper.kind == "relation" else upper
        used = [x for x in body.walk() if x.kind == "symbol" and x.value in self.lexicon.integrated]
        options = list(dict.fromkeys(x for x in used if x not in (lower, upper)))
        if not (variable or options):
            raise NotationError("it is not clear in which variable the bracket is evaluated")
        variable = variable or options[self.choose(len(options))]
        start, end = (node.become("at", "", body, variable, limit) for limit in (lower, upper))
        return node.become("add", "", end, Node("neg", "", (start,)))

    @staticmethod
    def decoration(upper: Node) -> tuple[str, Node]:
        """A star or a bracketed label is part of the name; a transpose or power may follow it."""
        found = _DECORATION.fullmatch(upper.value) if upper else None
        if not found or not (found[3] in ("", "2", "-1") or _TRANSPOSE.fullmatch(found[3])):
            return "", upper
        power = {"2": number(2), "-1": Node("neg", "", (number(1),))}.get(found[3], NONE)
        rest = upper.become("script", found[3], power) if found[3] else NONE
        return f"^{found[1]}" if len(found[1]) == 1 else f"^{{{found[1]}}}", rest

    def subscripted(self, node: Node, base: Node, lower: Node) -> Node:
        if not lower:
            return self.read(base)
        if not lower[0]:
            raise NotationError(f"the subscript `{lower.value}` is not understood")
        if base.kind == "number" and lower[0].has("relation"):
            return node.become("indicator", "", self.condition(lower[0]))
        if base.kind == "number" and base.value in "01":
            size = self.read(lower[0])
            pair = size.kind in ("mul", "tuple") and len(size.children) == 2
            rows, cols = size.children if pair else (size, NONE)
            return node.become("filled", base.value, rows, cols)
        inner = self.read(base)
        if inner.kind == "norm":
            weight = self.read(lower[0])
            if weight.kind == "number" and weight.value != "2":
                raise NotationError(f"the {weight.value}-norm is not understood")
            return inner if lower.value in "2F" else node.become("norm", "", inner[0], weight)
        if inner.kind in ("moment", "inner"):
            return node.become(inner.kind, inner.value, inner[0], inner[1], self.measure(lower))
        if lower[0].kind == "relation":
            where, value = self.read(lower[0][0]), self.read(lower[0][1])
            return node.become("at", "", inner, where, value)
        label, indices = self.subscript("", lower)
        if label or not 0 < len(indices) < 3:
            raise NotationError(f"the subscript `{lower.value}` on a bracket is not understood")
        return node.become("element", "", inner, *indices)

    def measure(self, lower: Node) -> Node:
        if lower and not lower[0]:
            raise NotationError(f"the subscript `{lower.value}` is not understood")
        return self.read(lower[0]) if lower else NONE

    def condition(self, node: Node) -> Node:
        while node.kind == "group":
            node = node[0]
        return self.read(node)

    def raised(self, node: Node, base: Node, upper: Node) -> Node:
        if not upper:
            return base
        transposed = _TRANSPOSE.fullmatch(upper.value)
        if transposed and not (upper.value == "T" and self.lexicon.t_is_size and not base.bold):
            if transposed[1]:
                base = node.become("pow", "", base, Node("neg", "", (number(1),)))
            return node.become("transpose", "", base)
        if not upper[0]:
            raise NotationError(f"the superscript `{upper.value}` is not understood")
        if (
            base.kind == "symbol"
            and base.value == "e"
            and not base.children
            and self.is_euler(upper[0])
        ):
            return node.become("call", "exp", self.read(upper[0]))
        return node.become("pow", "", base, self.read(upper[0]))

    def is_euler(self, power: Node) -> bool:
        """Where e also has a law or a value, one choice serves for a whole side."""
        if "e" not in self.lexicon.defined or power.kind == "number":
            return "e" not in self.lexicon.defined
        if self._euler is None:
            self._euler = not self.choose(2)
        return self._euler

    # Brackets and lists

    def group(self, node: Node) -> Node:
        inside = node[0]
        if node.value == "\\langle":
            if inside.kind == "list" and inside.value == ",":
                return node.become("inner", "", self.read(inside[0]), self.read(inside[1]), NONE)
            return node.become("moment", "E", *split_given(self, inside), NONE)
        if node.value in ("\\lfloor", "\\lceil"):
            return node.become("call", node.value[2:], self.read(inside))
        if node.value == "[" and self.lexicon.bracket_densities:
            entries = inside.children if inside.kind == "list" else [inside]
            if all(plain_name(x) or x.kind == "prose" for x in entries):
                return node.become("apply", "[]", *split_given(self, inside))
        if node.value == "[" and inside.kind == "relation":
            return node.become("indicator", "", self.read(inside))
        inner = self.read(inside)
        return inner.placed(node.first, node.last, inner.bold) if node.value != "{" else inner

    def listing(self, node: Node) -> Node:
        what, on = split_given(self, node)
        if on.children:
            return node.become("given", "", what, on)
        return what[0] if len(what.children) == 1 else what

    def entries(self, nodes: tuple[Node, ...]) -> list[Node]:
        """The members of a list, with `y_1, …, y_n` as the array y."""
        found: list[Node] = []
        rest = [y for x in nodes for y in (x.children if _lacks_comma(x) else (x,))]
        nodes = tuple(rest)
        if (
            len(nodes) > 2
            and nodes[-2].value == "\\dots"
            and not (
                plain_name(nodes[-1])
                and nodes[-1].kind == "scripts"
                and not nodes[-1][2]
                and nodes[0] != nodes[-1]
            )
        ) and (listed := written_list(self.read(nodes[0]), self.read(nodes[-1]))):
            return [listed]
        while rest:
            node = rest.pop(0)
            base = plain_name(rest[0]) if rest and rest[0].kind == "scripts" else ""
            if node.value == "\\dots" and base and found and rest[0][1] and rest[0][1][0]:
                last, size = rest.pop(0), len(found)
                while (
                    found and found[-1].kind == "symbol" and found[-1].value.split("_")[0] == base
                ):
                    first = found.pop()
                if len(found) == size or last[2] or not _is_first(first):
                    raise NotationError("a list with dots is not understood")
                whole = spanning("array", base, first, last)
                found.append(whole.holding(self.read(last[1][0])))
            else:
                found.append(self.read(node))
        return found

    def table(self, node: Node) -> Node:
        widths = {len(row.children) for row in node.children}
        if node.kind == "cases":
            if widths != {2}:
                raise NotationError("each case needs a value and a condition")
            return node.holding(
                *(self.read(cell) for row in node.children for cell in row.children)
            )
        if len(widths) != 1:
            raise NotationError("the rows of a matrix differ in length")
        cells = [cell for row in node.children for cell in row.children]
        if any(cell.value in ("\\dots", "\\vdots", "\\ddots") for cell in cells):
            raise NotationError("a matrix with dots is not understood")
        return node.become("matrix", str(widths.pop()), *map(self.read, cells))
