"""Reading a run of factors: how far a slash, a logarithm, a sum or an integral reaches."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

from propto.notes.syntax import NONE, Node, NotationError, replaced, spanning
from propto.reading.applications import MOMENTS, application
from propto.reading.dots import written_out
from propto.reading.factors import (
    INTEGRALS,
    Factor,
    derivative_parts,
    differentials,
    done,
    factors_in,
    filter_of,
    implicit_index,
    limits_of,
    mentions,
    product_of,
    subset_of,
)
from propto.reading.lexicon import bound_letters, is_bracket, peel, plain_name
from propto.reading.terms import stem

if TYPE_CHECKING:
    from propto.reading.notation import Notation

_PREFIX_WORDS = {
    "exp": "exp",
    "log": "log",
    "ln": "log",
    "det": "det",
    "logit": "logit",
    "tr": "trace",
    "Tr": "trace",
}
_FUNCTIONS = {*_PREFIX_WORDS.values(), "sin", "cos", "tan", "arctan", "sinh", "cosh", "tanh"}


# Sums of terms


def read_sum(notation: Notation, node: Node) -> Node:
    terms = list(node.children)
    for position in range(len(terms) - 2, -1, -1):
        terms[position:] = _reach_over_terms(notation, terms[position], terms[position + 1 :])
    read = [notation.read(term) for term in terms]
    if any(x.kind == "everything" for x in read):
        return written_out(node, "sum", read)
    return read[0] if len(read) == 1 else node.holding(*read)


def _reach_over_terms(notation: Notation, term: Node, later: list[Node]) -> list[Node]:
    """`∫ a + b dx` and `Σ_i a_i + b_i` run on past the plus sign."""
    factors = factors_in(term[0] if term.kind == "neg" else term)
    for place, (_, operator) in enumerate(factors[:-1]):
        if operator.kind != "operator":
            continue
        count, tail = 0, []
        if operator.value in INTEGRALS and not differentials(factors):
            for position, other in enumerate(later):
                last = factors_in(other[0] if other.kind == "neg" else other)
                if any(x.node.value in INTEGRALS for x in last):
                    break
                if cuts := differentials(last, 0):
                    count, tail, inner = position + 1, last[cuts[0] :], product_of(last[: cuts[0]])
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
            body = spanning("add", "", product_of(factors[place + 1 :]), *later[:count])
            merged = product_of(
                [*factors[: place + 1], Factor(" ", body.become("group", "{", body)), *tail]
            )
            return [spanning("neg", "", merged) if term.kind == "neg" else merged, *later[count:]]
    return [term, *later]


def _uses_freely(node: Node, letter: str) -> bool:
    rebound = any(
        x.kind == "operator" and (letter in bound_letters(x) or not x[0]) for x in node.walk()
    )
    return not rebound and mentions(node, letter)


# Products


def read_product(notation: Notation, node: Node) -> Node:
    factors = factors_in(node)
    if factors[0].node.value in INTEGRALS and len(factors) == 2 and factors[1].node.value == "{":
        factors[1:] = factors_in(factors[1].node[0])  # \int{f(x) dx}
    factors = list(_applied(notation, factors))
    return _reach(notation, factors)


def _applied(notation: Notation, factors: list[Factor]) -> Iterator[Factor]:
    """The factors with each function joined to its bracket."""
    variables = {k + 1 for k in differentials(factors)}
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
        if following.mark == " " and not {position, position - 1} & variables:
            fused = application(notation, node, following.node)
        if fused and (length := _wider_operand(notation, fused, factors[position:])):
            operand = product_of(factors[position : position + length])
            bracket = spanning("group", "(", operand)
            node = done(application(notation, node, bracket) or fused)
            position += length
        elif fused:
            group = peel(following.node)
            node = replace(replaced(following.node, group, done(fused)), first=node.first)
            position += 1
        elif (
            plain_name(node) in MOMENTS and plain_name(node).startswith("\\math") and following.node
        ):
            scripts = node.children[1:] if node.kind == "scripts" else (NONE, NONE)
            node = node.become("operator", MOMENTS[plain_name(node)], *scripts)
        yield Factor(mark, node)


def _wider_operand(notation: Notation, fused: Node, rest: list[Factor]) -> int:
    """How many factors the mean takes in E(X − μ)² or E(x − μ)(x − μ)ᵀ; 0 for its bracket alone."""
    first = rest[0].node
    if fused.kind != "moment" or fused[1].children or fused[0][0].kind == "symbol":
        return 0
    run = list(takewhile(lambda x: x.mark == " " and not _starts_an_operator(x.node), rest))
    length = max(k for k, x in enumerate(run, 1) if is_bracket(peel(x.node)))
    if length == 1 and not (first.kind == "scripts" and first[2]):
        return 0
    return ((length, 0) if fused[0][0].kind == "add" else (0, length))[notation.choose(2)]


def _starts_an_operator(node: Node) -> bool:
    return _is_prefix(node) or plain_name(node) in MOMENTS


def _is_prefix(node: Node) -> bool:
    return (
        node.kind == "operator"
        or derivative_parts(node)[0] is NONE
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
        if node.value in INTEGRALS:
            read, rest = _integral(notation, rest)
        elif node.kind == "operator" and node.value in ("sum", "prod", "max", "min"):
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
    if factors[0].node.value == "2":
        nodes = with_circle_constant(notation, [x.node for x in factors])
        factors = [Factor(x.mark, node) for x, node in zip(factors, nodes, strict=True)]
    if _is_mixed_number(factors) and notation.choose(2):
        return spanning("add", "", *(x.node for x in factors))
    taken: list[Node] = [factors[0].node]
    position = 1
    while position < len(factors):
        mark, node = factors[position]
        position += 1
        if mark != "/":
            taken.append(node)
            continue
        run = [node]
        for later in factors[position:]:
            if later.mark != " ":
                break
            run.append(later.node)
        short = next((k for k, x in enumerate(run) if k and not _is_small(x)), len(run))
        numeric = node.kind == taken[-1].kind == "number" and (short == 1 or node.value != "2")
        alike = next((k for k, x in enumerate(run) if not _is_gamma(x)), len(run)) or short
        lengths = [1, short, len(run)] if numeric else [max(short, alike), short, 1, len(run)]
        lengths = list(dict.fromkeys(lengths))
        length = lengths[notation.choose(len(lengths))]
        position += length - 1
        taken = [spanning("div", "", _multiplied(taken), _multiplied(run[:length]))]
    if any(x.kind == "everything" for x in taken) and len(taken) > 1:
        return written_out(spanning("", "", *taken), "prod", taken)
    return _multiplied(taken)


def _is_mixed_number(factors: list[Factor]) -> bool:
    """3½."""
    if [(x.mark, x.node.kind) for x in factors] != [(" ", "number"), (" ", "div")]:
        return False
    return all(x.kind == "number" for x in factors[1].node.children)


def with_circle_constant(notation: Notation, factors: list[Node]) -> list[Node]:
    """Where π is also a weight, that of 2π or √(νπ) is still 3.14, unless 1 − π is beside it."""
    circle = Node("symbol", "\\pi")
    if "\\pi" not in notation.lexicon.defined or sum(mentions(x, "\\pi") for x in factors) != 1:
        return factors
    return [x.become("pi") if x == circle else x for x in factors]


def _is_gamma(node: Node) -> bool:
    """Those after a slash go below it together, as in n!/k!(n − k)!."""
    return node.kind == "call" and node.value in ("gamma", "factorial")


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
        lengths = [len(rest), run] if first.value in ("sum", "prod", *INTEGRALS) else [max(run, 2)]
    elif is_bracket(peel(first)) or (first.kind == "group" and name != "log"):
        closed = name != "log" or (first.kind == "group" and first.value != "(")
        quotient = divided > run and is_bracket(peel(rest[run].node))
        lengths = [1] if closed else [1, run, divided if quotient else run]
    else:
        short = next((k for k in range(1, run) if not plain_name(rest[k].node)), run)
        lengths = [short, 1, run, divided]
    lengths = list(dict.fromkeys(lengths))
    length = lengths[notation.choose(len(lengths))]
    group = peel(first)
    outside = length == 1 and group is not first and is_bracket(group)
    outside = outside and (name != "log" or bool(notation.choose(2)))
    if outside and name == "trace" and group[0].kind != "name":
        outside = not notation.choose(2)  # tr(A + B)⁻¹ is often the trace of the inverse
    argument = notation.read(group) if outside else _reach(notation, rest[:length])
    whole = spanning("", "", operator, argument)
    if name in MOMENTS:
        operand, measure = spanning("tuple", "", argument), notation.measure(operator[0])
        call = whole.become("moment", name, operand, Node("tuple"), measure)
    elif operator[1].value == "-1" and name not in ("det", "trace"):
        raise NotationError(f"`{name}^{{-1}}` may be an inverse function")
    else:
        call = whole.become("call", name, argument)
    if name not in MOMENTS and operator[0] and operator[0].value != "e":
        base = operator.become("call", name, notation.measure(operator[0]))
        call = whole.become("div", "", call, base)
    call = notation.raised(whole, call, operator[1])
    return notation.read(replaced(first, group, done(call))) if outside else call, rest[length:]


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
            while rest[end - 1].node.kind == "operator" and end > 1:
                end -= 1
            break
    if not letters:
        letters = implicit_index(notation, rest[:end])
    using = [k for k, x in enumerate(rest[:end]) if any(mentions(x.node, y) for y in letters)]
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
    if is_min := operator.value == "min":
        operator = operator.become("operator", "max", *operator.children)
        body = Node("neg", "", (body,))
    lower, upper = limits_of(notation, operator)
    if condition := filter_of(operator):
        neutral = Node("number", "1" if operator.value == "prod" else "0")
        body = body.become("cases", "", body, notation.read(condition), neutral, NONE)
    if subset := subset_of(operator):
        where = Node("tuple", "", (*(Node("symbol", x) for x in letters), notation.read(subset)))
        weight = Node("apply", "membership", (where, Node("tuple")))
        body = body.become("pow" if operator.value == "prod" else "mul", "", body, weight)
    limit = operator[0][0] if operator[0] else NONE
    for letter in reversed(letters):
        member = limit.value == "=" and limit[0].kind == "scripts"
        index = notation.read(limit[0]) if member else Node("symbol", letter)
        body = spanning("", "", operator, body).become(
            operator.value, "", index, lower, upper, body
        )
    return Node("neg", "", (body,)) if is_min else body, rest[cut:]


def _integral(notation: Notation, factors: list[Factor]) -> tuple[Node, list[Factor]]:
    operator = factors[0].node
    places = differentials(factors)
    if not places:
        raise NotationError("an integral has no differential")
    mine: list[int] = []
    owed = 0
    for position, (_, node) in enumerate(factors[1:], 1):
        if node.kind == "operator" and node.value in INTEGRALS and not mine:
            owed += INTEGRALS[node.value]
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


def _derivative(notation: Notation, whole: Node, body: Node, variables: list[Node]) -> Node:
    for variable in variables:
        body = whole.become("derivative", "", body, notation.read(variable))
    return body


def read_derivative(notation: Notation, node: Node) -> Node | None:
    body, variables = derivative_parts(node)
    if body is NONE:
        raise NotationError("a derivative has nothing to act on")
    return body and _derivative(notation, node, notation.read(body), variables)


def _sole_argument(notation: Notation, factors: list[Factor]) -> Node:
    """The w of ∇J(w). In ∇J(ŵ) the gradient is taken first, so that is left unread."""
    function = notation.read(factors[0].node) if len(factors) == 1 else NONE
    if function.kind != "apply" or len(function[0].children) != 1 or function[1].children:
        return NONE
    argument = function[0][0]
    plain = argument.kind == "symbol" and stem(argument.value) == argument.value
    return done(argument) if plain and not argument.children else NONE


def _differentiated(
    notation: Notation, operator: Node, rest: list[Factor]
) -> tuple[Node, list[Factor]]:
    variables = derivative_parts(operator)[1]
    if operator.kind != "frac":
        lower, upper = operator.children[1:] if operator.kind == "scripts" else (NONE, NONE)
        variable = lower[0] if lower else _sole_argument(notation, rest)
        if not variable:
            raise NotationError("`\\nabla` does not name its variable")
        variables = [variable] * (2 if upper.value == "2" else 1)
    lengths = [1, len(rest)] if rest and is_bracket(rest[0].node) else [len(rest)]
    lengths = list(dict.fromkeys(lengths))
    length = lengths[notation.choose(len(lengths))]
    body = _reach(notation, rest[:length])
    return _derivative(notation, spanning("", "", operator, body), body, variables), rest[length:]
