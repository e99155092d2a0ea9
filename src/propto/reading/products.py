"""Reading a run of factors: how far a slash, a logarithm, a sum or an integral reaches."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from propto.notes.syntax import NONE, Node, NotationError, replaced, spanning
from propto.reading.applications import MOMENTS, application
from propto.reading.lexicon import bound_letters, is_bracket, peel, plain_name

if TYPE_CHECKING:
    from propto.reading.notation import Notation

_INTEGRALS = {"int": 1, "iint": 2, "iiint": 3}
_FUNCTIONS = ("exp", "log", "sin", "cos", "tan", "arctan", "sinh", "cosh", "tanh", "det", "trace")
_PREFIX_WORDS = {
    "exp": "exp",
    "log": "log",
    "ln": "log",
    "det": "det",
    "tr": "trace",
    "Tr": "trace",
}
_COUNTER = Node("symbol", "\\iota")
"""The index of a sum that is written out with dots."""


class Factor(NamedTuple):
    mark: str
    """What joins it to the factor before: a space, `*`, `/` or `⊗`."""
    node: Node


def _done(node: Node) -> Node:
    """A node that is read already, standing among those that are not."""
    return node.become("read", "", node)


def _factors(node: Node) -> list[Factor]:
    if node.kind != "product":
        return [Factor(" ", node)]
    return [Factor(mark, x) for mark, x in zip(" " + node.value, node.children, strict=True)]


def _product(factors: list[Factor]) -> Node:
    if len(factors) == 1:
        return factors[0].node
    return spanning("product", "".join(x.mark for x in factors[1:]), *(x.node for x in factors))


def _mentions(node: Node, letter: str) -> bool:
    return any(x.kind in ("name", "symbol") and x.value == letter for x in node.walk())


# Sums of terms


def read_sum(notation: Notation, node: Node) -> Node:
    terms = list(node.children)
    for position in range(len(terms) - 2, -1, -1):
        terms[position:] = _reach_over_terms(notation, terms[position], terms[position + 1 :])
    read = [notation.read(term) for term in terms]
    if any(x.kind == "everything" for x in read):
        return _written_out(node, "sum", read)
    return read[0] if len(read) == 1 else node.holding(*read)


def _reach_over_terms(notation: Notation, term: Node, later: list[Node]) -> list[Node]:
    """`∫ a + b dx` and `Σ_i a_i + b_i` run on past the plus sign."""
    factors = _factors(term[0] if term.kind == "neg" else term)
    for place, (_, operator) in enumerate(factors[:-1]):
        if operator.kind != "operator":
            continue
        count, tail = 0, []
        if operator.value in _INTEGRALS and not _differentials(factors):
            for position, other in enumerate(later):
                last = _factors(other[0] if other.kind == "neg" else other)
                if any(x.node.value in _INTEGRALS for x in last):
                    break
                if cuts := _differentials(last, 0):
                    count, tail, inner = position + 1, last[cuts[0] :], _product(last[: cuts[0]])
                    later = [
                        *later[:position],
                        other.holding(inner) if other.kind == "neg" else inner,
                        *later[count:],
                    ]
                    break
        elif operator.value == "sum" and (letters := bound_letters(operator)):
            loose = [any(_uses_freely(x, letter) for letter in letters) for x in later]
            count = len(loose) - loose[::-1].index(True) if any(loose) else 0
            count = count if count and not notation.choose(2) else 0
        if count:
            body = spanning("add", "", _product(factors[place + 1 :]), *later[:count])
            merged = _product(
                [*factors[: place + 1], Factor(" ", body.become("group", "{", body)), *tail]
            )
            return [spanning("neg", "", merged) if term.kind == "neg" else merged, *later[count:]]
    return [term, *later]


def _uses_freely(node: Node, letter: str) -> bool:
    rebound = any(
        x.kind == "operator" and (letter in bound_letters(x) or not x[0]) for x in node.walk()
    )
    return not rebound and _mentions(node, letter)


def _written_out(whole: Node, kind: str, parts: list[Node]) -> Node:
    """`a_1 + … + a_n` as a sum, from where its first and last members differ."""
    dots = next(k for k, x in enumerate(parts) if x.kind == "everything")
    if dots and dots + 1 < len(parts):
        for start in range(dots):
            ends: set[tuple[Node, Node]] = set()
            body = _generalised(parts[start], parts[-1], ends)
            if body and len(ends) == 1 and next(iter(ends))[0].kind == "number":
                lower, upper = ends.pop()
                series = whole.become(kind, "", _COUNTER, lower, upper, body)
                joined = "add" if kind == "sum" else "mul"
                return whole.become(joined, "", *parts[:start], series) if start else series
    raise NotationError("the pattern that the dots continue is not clear")


def written_list(first: Node, last: Node) -> Node | None:
    """`a, …, a` and `τ_1², …, τ_p²` as vectors."""
    whole = spanning("repeated", "", first, last)
    if first == last:
        return whole.holding(first)
    ends: set[tuple[Node, Node]] = set()
    body = _generalised(first, last, ends)
    if not body or len(ends) != 1 or first.kind == "number" or next(iter(ends))[0].value != "1":
        return None
    return whole.become("stack", "", _COUNTER, *ends.pop(), body)


def _generalised(first: Node, last: Node, ends: set[tuple[Node, Node]]) -> Node | None:
    if first == last:
        return first
    if first.kind == last.kind == "symbol" and first.value != last.value:
        base, _, label = last.value.partition("_")
        own, _, start = first.value.partition("_")
        if base != own or len(label) != 1 or not (start.isdigit() or len(first.children) == 1):
            return None
        ends.add((first[0] if first.children else Node("number", start), Node("symbol", label)))
        return first.become("symbol", base, _COUNTER)
    if first.kind == "number":
        ends.add((first, last))
        return _COUNTER
    if (first.kind, first.value, len(first.children)) != (
        last.kind,
        last.value,
        len(last.children),
    ):
        return None
    children = [
        _generalised(a, b, ends) for a, b in zip(first.children, last.children, strict=True)
    ]
    return None if None in children else first.holding(*children)  # type: ignore[arg-type]


# Products


def read_product(notation: Notation, node: Node) -> Node:
    factors = _factors(node)
    if factors[0].node.value in _INTEGRALS and len(factors) == 2 and factors[1].node.value == "{":
        factors[1:] = _factors(factors[1].node[0])  # \int{f(x) dx}
    factors = list(_applied(notation, factors))
    return _reach(notation, factors)


def _applied(notation: Notation, factors: list[Factor]) -> Iterator[Factor]:
    """The factors with each function joined to its bracket."""
    differentials = {k + 1 for k in _differentials(factors)}
    position = 0
    while position < len(factors):
        mark, node = factors[position]
        following = factors[position + 1] if position + 1 < len(factors) else Factor("", NONE)
        position += 1
        if node.kind == "operator" and node.value in ("Pr", "max", "min") and not node[0]:
            node = node.become("name", node.value)
        elif node.kind == "name" and node.value in _PREFIX_WORDS and following.node:
            node = node.become("operator", _PREFIX_WORDS[node.value], NONE, NONE)
        fused = None
        if following.mark == " " and not {position, position - 1} & differentials:
            fused = application(notation, node, following.node)
        if fused:
            group = peel(following.node)
            node = replace(replaced(following.node, group, _done(fused)), first=node.first)
            position += 1
        elif (
            plain_name(node) in MOMENTS and plain_name(node).startswith("\\math") and following.node
        ):
            node = node.become("operator", MOMENTS[plain_name(node)], NONE, NONE)
        yield Factor(mark, node)


def _differentials(factors: list[Factor], after: int | None = None) -> list[int]:
    """Where each `d` of a `dx` stands, once an integral sign has been passed."""
    if after is None:
        signs = [
            k
            for k, x in enumerate(factors)
            if x.node.kind == "operator" and x.node.value in _INTEGRALS
        ]
        after = signs[0] if signs else len(factors)
    return [
        k
        for k in range(after + 1, len(factors) - 1)
        if plain_name(factors[k].node) == "d"
        and not (factors[k].node.kind == "scripts" and factors[k].node[1])
        and factors[k + 1].mark == " "
        and (plain_name(factors[k + 1].node) or is_bracket(factors[k + 1].node))
    ]


def _is_prefix(node: Node) -> bool:
    return (
        node.kind == "operator"
        or _derivative_parts(node)[0] is NONE
        or plain_name(node) == "\\nabla"
    )


def _reach(notation: Notation, factors: list[Factor]) -> Node:
    if not factors:
        raise NotationError("an operator has nothing to act on")
    out: list[Factor] = []
    rest = list(factors)
    while rest:
        mark, node = rest[0]
        if not _is_prefix(node):
            out.append(Factor(mark, notation.read(node)))
            rest = rest[1:]
            continue
        if node.value in _INTEGRALS:
            read, rest = _integral(notation, rest)
        elif node.kind == "operator" and node.value in ("sum", "prod", "max"):
            read, rest = _big_operator(notation, node, rest[1:])
        elif node.kind == "operator":
            read, rest = _function(notation, node, rest[1:])
        else:
            read, rest = _differentiated(notation, node, rest[1:])
        out.append(Factor(mark, read))
    return _joined(notation, out)


def _joined(notation: Notation, factors: list[Factor]) -> Node:
    for place, factor in enumerate(factors):
        if factor.mark == "⊗" and place:
            sides = _joined(notation, factors[:place]), _joined(notation, factors[place:])
            return spanning("kron", "", *sides)
    done: list[Node] = [factors[0].node]
    position = 1
    while position < len(factors):
        mark, node = factors[position]
        position += 1
        if mark != "/":
            done.append(node)
            continue
        run = [node]
        for later in factors[position:]:
            if later.mark != " ":
                break
            run.append(later.node)
        short = next((k for k, x in enumerate(run) if k and not _is_small(x)), len(run))
        numeric = node.kind == done[-1].kind == "number" and (short == 1 or node.value != "2")
        lengths = list(dict.fromkeys([1, short, len(run)] if numeric else [short, 1, len(run)]))
        length = lengths[notation.choose(len(lengths))]
        position += length - 1
        done = [spanning("div", "", _multiplied(done), _multiplied(run[:length]))]
    if any(x.kind == "everything" for x in done) and len(done) > 1:
        return _written_out(spanning("", "", *done), "prod", done)
    return _multiplied(done)


def _is_small(node: Node) -> bool:
    return node.kind in ("symbol", "number", "root") or (
        node.kind == "pow" and node[1].kind == "number"
    )


def _multiplied(nodes: list[Node]) -> Node:
    return nodes[0] if len(nodes) == 1 else spanning("mul", "", *nodes)


def _function(notation: Notation, operator: Node, rest: list[Factor]) -> tuple[Node, list[Factor]]:
    name = operator.value
    if not rest or name not in (*_FUNCTIONS, "E", "Var"):
        raise NotationError(f"`{name}` is not understood here")
    first = rest[0].node
    run = 1
    while run < len(rest) and rest[run].mark == " " and not _is_prefix(rest[run].node):
        run += 1
    divided = run + 1 if run < len(rest) and rest[run].mark == "/" else run
    if _is_prefix(first):
        lengths = [len(rest), run] if first.value in ("sum", "prod", *_INTEGRALS) else [max(run, 2)]
    elif is_bracket(peel(first)) or (first.kind == "group" and name != "log"):
        lengths = (
            [1] if name != "log" or (first.kind == "group" and first.value != "(") else [1, run]
        )
    else:
        short = next((k for k in range(1, run) if not plain_name(rest[k].node)), run)
        lengths = [short, 1, run, divided]
    lengths = list(dict.fromkeys(lengths))
    length = lengths[notation.choose(len(lengths))]
    group = peel(first)
    outside = length == 1 and group is not first and is_bracket(group)
    outside = outside and (name != "log" or bool(notation.choose(2)))
    argument = notation.read(group) if outside else _reach(notation, rest[:length])
    whole = spanning("", "", operator, argument)
    if name in MOMENTS:
        call = whole.become("moment", name, spanning("tuple", "", argument), Node("tuple"), NONE)
    else:
        call = whole.become("call", name, argument)
    if operator[0] and operator[0].value != "e":
        base = operator.become("call", name, notation.measure(operator[0]))
        call = whole.become("div", "", call, base)
    call = notation.raised(whole, call, operator[1])
    return notation.read(replaced(first, group, _done(call))) if outside else call, rest[length:]


def _big_operator(
    notation: Notation, operator: Node, rest: list[Factor]
) -> tuple[Node, list[Factor]]:
    letters = bound_letters(operator)
    if operator[0] and not letters:
        raise NotationError(f"the limit `{operator[0].value}` is not understood")
    end = len(rest)
    for position, (mark, node) in enumerate(rest):
        again = node.kind == "operator" and node.value in ("sum", "prod")
        if again and position and (mark == "/" or bound_letters(node) == letters):
            end = position
            break
    if not letters:
        letters = _implicit_index(notation, rest[:end])
    using = [k for k, x in enumerate(rest[:end]) if any(_mentions(x.node, y) for y in letters)]
    least = using[-1] + 1 if using else end
    if any(_is_prefix(x.node) for x in rest[:least]) and operator.value == "sum":
        least = end
    cuts = [least]
    if operator.value == "prod":
        marked = next((k for k in range(least, end) if rest[k].mark == "*"), end)
        enclosed = is_bracket(rest[least - 1].node) and least == 1 if rest else False
        cuts = [least, marked] if enclosed else [marked, least]
        cuts = list(dict.fromkeys([*cuts, end, *range(least + 1, end)]))[:5]
    cut = cuts[notation.choose(len(cuts))]
    body = _reach(notation, rest[:cut])
    lower, upper = _limits(notation, operator)
    for letter in reversed(letters):
        index = Node("symbol", letter)
        body = spanning("", "", operator, body).become(
            operator.value, "", index, lower, upper, body
        )
    return body, rest[cut:]


def _implicit_index(notation: Notation, factors: list[Factor]) -> list[str]:
    for factor in factors:
        for node in factor.node.walk():
            if node.kind == "script" or node.kind == "symbol":
                for inner in node.walk():
                    if inner.value in notation.lexicon.indices and inner.kind in ("name", "symbol"):
                        return [inner.value]
    raise NotationError("a sum or product has no index")


def _limits(notation: Notation, operator: Node) -> tuple[Node, Node]:
    limit = operator[0][0] if operator[0] else NONE
    limit = (
        limit[-1]
        if limit.kind == "list" and limit.value.strip(",") == "" and limit[0].kind == "name"
        else limit
    )
    upper = notation.measure(operator[1])
    if limit.kind == "list":
        raise NotationError(f"the limit `{operator[0].value}` is not understood")
    if limit.kind != "relation":
        return NONE, upper
    if limit.value == "=":
        return notation.read(limit[1]), upper
    if limit.value == "\\geq" and not upper:
        return notation.read(limit[1]), Node("symbol", "\\infty")
    members = limit[1][0] if limit[1].kind == "group" else NONE
    if limit.value == "\\in" and members.kind == "list" and members[0].kind == "number":
        return members[0], notation.read(members[-1])
    if limit.value == "\\in" and plain_name(limit[1]).startswith("\\mathcal"):
        return NONE, NONE
    raise NotationError(f"the limit `{operator[0].value}` is not understood")


def _integral(notation: Notation, factors: list[Factor]) -> tuple[Node, list[Factor]]:
    operator = factors[0].node
    places = _differentials(factors)
    if not places:
        raise NotationError("an integral has no differential")
    mine, owed = [], 0
    for position, (_, node) in enumerate(factors[1:], 1):
        if node.kind == "operator" and node.value in _INTEGRALS and not mine:
            owed += _INTEGRALS[node.value]
        elif position in places and (not mine or position == mine[-1] + 2):
            owed -= 1
            mine += [position] * (owed < 0)
    if not mine:
        raise NotationError("an integral has no differential")
    leading = mine[0] == 1 and mine[-1] + 2 < len(factors)
    inside = factors[mine[-1] + 2 :] if leading else factors[1 : mine[0]]
    body = _reach(notation, inside) if inside else Node("number", "1")
    limits = (
        (notation.measure(operator[0]), notation.measure(operator[1]))
        if operator[1]
        else (NONE, NONE)
    )
    region = operator[0].value if operator[0] and not operator[1] else ""
    whole = spanning("", "", operator, body, factors[mine[-1] + 1].node)
    for place in mine:
        body = whole.become(
            "integral", region, notation.read(factors[place + 1].node), *limits, body
        )
    return body, [] if leading else factors[mine[-1] + 2 :]


# Derivatives


def _derivative_parts(node: Node) -> tuple[Node | None, list[Node]]:
    """What a fraction differentiates (NONE if what follows it) and by what; None if it is none."""
    if node.kind != "frac":
        return None, []
    above, below = _factors(node[0]), _factors(node[1])
    marks = ("d", "\\partial")
    if (
        plain_name(above[0].node) not in marks
        or plain_name(below[0].node) not in marks
        or len(below) < 2
    ):
        return None, []
    variables = [x.node for x in below if plain_name(x.node) not in marks]
    order = above[0].node[2].value if above[0].node.kind == "scripts" else "1"
    if order.isdigit() and int(order) > len(variables) == 1 and int(order) < 5:
        raised = variables[0]
        if raised.kind == "scripts" and raised[2].value == order:
            variables = [raised.holding(raised[0], raised[1], NONE)] * int(order)
    if str(len(variables)) != order:
        return None, []
    return _product(above[1:]) if len(above) > 1 else NONE, variables


def _derivative(notation: Notation, whole: Node, body: Node, variables: list[Node]) -> Node:
    for variable in variables:
        body = whole.become("derivative", "", body, notation.read(variable))
    return body


def read_derivative(notation: Notation, node: Node) -> Node | None:
    body, variables = _derivative_parts(node)
    if body is NONE:
        raise NotationError("a derivative has nothing to act on")
    return body and _derivative(notation, node, notation.read(body), variables)


def _differentiated(
    notation: Notation, operator: Node, rest: list[Factor]
) -> tuple[Node, list[Factor]]:
    variables = _derivative_parts(operator)[1]
    if operator.kind != "frac":
        if operator.kind != "scripts" or not operator[1] or not operator[1][0]:
            raise NotationError("`\\nabla` does not name its variable")
        variables = [operator[1][0]] * (2 if operator[2].value == "2" else 1)
    lengths = [1, len(rest)] if rest and is_bracket(rest[0].node) else [len(rest)]
    lengths = list(dict.fromkeys(lengths))
    length = lengths[notation.choose(len(lengths))]
    body = _reach(notation, rest[:length])
    return _derivative(notation, spanning("", "", operator, body), body, variables), rest[length:]
