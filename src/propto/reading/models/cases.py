"""Laws that are stated case by case: given a label, over part of a range, or as a mixture."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from itertools import takewhile

from propto.notes.syntax import NONE, Node
from propto.reading.conventions import forms_of
from propto.reading.models.equations import vector_of
from propto.reading.models.members import numbered
from propto.reading.models.rows import (
    ONE,
    ZERO,
    Draft,
    Row,
    Span,
    complement,
    law,
    node,
    relation,
    rewritten,
    shown,
    span_of,
)
from propto.reading.terms import Key, factors_of, key_of

_POINT_MASSES = ("\\delta_0", "\\delta_{0}", "\\delta", "\\mathbb{I}_0")
Case = tuple[Node, Node]
"""A law, and the condition under which it holds."""


def labels(draft: Draft) -> None:
    """`y_i | z_i = k ~ N(μ_k, 1)` is `y_i ~ N(μ_{z_i}, 1)`."""
    for row in [x for x in draft.rows if x.relation == "\\sim"]:
        after = [x for x in draft.trailing(row) if x.chain.role == "condition" and not x.span]
        after = [x for x in after if x.relation == "=" and draft.law_of(x.left.value)]
        given = [*row.given, *(relation(x.left, "=", x.right) for x in after)]
        values = {x[1]: x[0] for x in given if _is_test(x) and x[1].kind == "symbol"}
        if any(map(_is_test, given)):
            kept = (x[0] if _is_test(x) and x[1] in values else x for x in given)
            draft.swap(row, row.saying(row.left, "\\sim", rewritten(row.right, values.get), kept))
            draft.rows = [x for x in draft.rows if x not in after]


def _is_test(tree: Node) -> bool:
    return tree.kind == "relation" and tree.value == "=" and tree[0].kind == "symbol"


def numbered_members(draft: Draft) -> None:
    """μ_{z_i} is one of the variables μ_1 and μ_2; or of μ_0 and μ_1, if z_i is 0 or 1."""

    def change(part: Node) -> Node | None:
        if part.kind != "symbol" or len(part.children) != 1 or not draft.law_of(part[0].value):
            return None
        values = [x for x in "123456789" if draft.law_of(f"{part.value}_{x}")]
        values = ["1", "0"] if _is_binary(draft, part[0]) else values
        tests = [relation(part[0], "=", Node("number", x)) for x in values]
        return _cases([numbered(part, x) for x in values], tests) if len(values) > 1 else None

    draft.rewrite(change)


def _is_binary(draft: Draft, symbol: Node) -> bool:
    row = draft.law_of(symbol.value) if symbol.kind == "symbol" else None
    return row is not None and "Bernoulli" in row.families


def pieces(draft: Draft) -> None:
    """Several laws for one variable, each for some of its members, are one law by cases."""
    draft.rewrite(_without_spans)
    stated: dict[Key, list[Row]] = defaultdict(list)
    for row in draft.rows:
        if row.is_law and row.left.kind == "symbol":
            stated[key_of(row.left)].append(row)
    for (name, count), rows in stated.items():
        numbered_rows = (stated.get((f"{name}_{k}", count - 1), []) for k in range(1, 10))
        firsts = [x[0] for x in takewhile(bool, numbered_rows)] if count else []
        if firsts and len(rows) == 1 and rows[0].left[-1].kind == "symbol":
            _open_with(draft, firsts, rows[0])
        elif len(rows) > 1:
            _join(draft, rows)


def _without_spans(tree: Node) -> Node | None:
    """Among cases, `i = 1, …, k` is i ≤ k, and the last needs no condition."""
    if tree.kind != "cases":
        return None
    values, conditions = tree.children[::2], tree.children[1::2]
    if not all(x.kind == "tuple" and _is_test(x[0]) and x.has("everything") for x in conditions):
        return None
    spans = (span_of(x[0][0], x.holding(x[0][1], *x.children[1:])) for x in conditions)
    tests = [relation(x.letter, "\\leq", x.last) for x in spans if x]
    return _cases(values, tests)


def _cases(values: Sequence[Node], conditions: Sequence[Node]) -> Node:
    if len(set(values)) == 1:
        return values[0]
    pairs = zip(values, [*conditions[:-1], NONE], strict=True)
    return node("cases", *(x for pair in pairs for x in pair))


def _by_cases(draft: Draft, row: Row, cases: Sequence[Case]) -> Node:
    laws, conditions = [x for x, _ in cases], [x for _, x in cases]
    if len({(*(x.family for x in forms_of(one)),) for one in laws}) > 1:
        raise draft.error(row, f"the cases of {row.symbols[0].value} must be of one family")
    arguments = zip(*(x.children[2:] for x in laws), strict=True)
    return laws[0].holding(NONE, laws[0][1], *(_cases(x, conditions) for x in arguments))


def _open_with(draft: Draft, firsts: list[Row], rest: Row) -> None:
    """x_1, and perhaps x_2, have laws of their own, and the later x_t another."""
    *others, time = rest.left.children
    places = {row: Node("number", str(place)) for place, row in enumerate(firsts, 1)}
    cases = [(row.right, relation(time, "=", place)) for row, place in places.items()]
    draft.swap(rest, rest.with_right(_by_cases(draft, rest, [*cases, (rest.right, NONE)])))
    draft.rows = [x for x in draft.rows if x not in places]
    draft.rewrite({x.left: rest.left.holding(*others, place) for x, place in places.items()}.get)


def _join(draft: Draft, rows: list[Row]) -> None:
    indices = set(rows[0].left.children)
    after = [[x for x in draft.trailing(row) if x.left in indices] for row in rows]
    conditions = [_condition(row, own) for row, own in zip(rows, after, strict=True)]
    if not all(conditions) or len(set(conditions)) < len(rows):
        return
    cases = [(row.right, test) for row, test in zip(rows, conditions, strict=True)]
    draft.swap(rows[0], rows[0].saying(rows[0].left, "\\sim", _by_cases(draft, rows[0], cases)))
    spent = [*rows[1:], *(x for own in after[:-1] for x in own)]
    draft.rows = [x for x in draft.rows if x not in spent]
    for row in after[-1]:
        whole = row.right.holding(ONE, *row.right.children[1:])
        draft.swap(row, *[row.with_right(whole)] * bool(row.span))


def _condition(row: Row, after: list[Row]) -> Node:
    tests = [x for x in row.given if _is_test(x)]
    for other in after:
        span = other.span
        sign, limit = ("\\leq", span.last) if span else (other.relation, other.right)
        tests.append(relation(other.left, sign, limit))
    return tests[0] if tests else NONE


def mixtures(draft: Draft) -> None:
    """A weighted sum of laws is one law given a label, which is made up if the notes have none."""
    for row in [x for x in draft.rows if x.relation == "\\sim" and not x.is_law]:
        tree, label = row.right, _new_label(draft, row)
        if tree.kind == "sum" and (part := _component(tree[3])) and part[0].kind == "symbol":
            weight, component = part
            chosen = rewritten(
                component.holding(NONE, *component.children[1:]), {tree[0]: label}.get
            )
            weights = law("Categorical", vector_of(weight))
            rows = _labelled(draft, row, label, weights)
            draft.swap(row, row.with_right(chosen), *rows, row.ranging(Span(*tree.children[:3])))
        elif tree.kind == "add" and len(tree.children) == 2:
            one, other = map(_component, tree.children)
            if one and other and _add_to_one(one[0], other[0]):
                first = one[0].kind != "add" if one[1] and other[1] else bool(one[1])
                _two_components(draft, row, *((one, other) if first else (other, one)))


def _new_label(draft: Draft, row: Row) -> Node:
    indices = row.symbols[0].children if row.symbols else ()
    return Node("symbol", draft.unused("z", "c", "s", "\\gamma", "\\zeta"), indices)


def _labelled(draft: Draft, row: Row, label: Node, its_law: Node) -> list[Row]:
    draft.assumptions.append(
        f"The mixture for {shown(*row.symbols)} is written with a label {shown(label)}, "
        "which says from which component it is drawn."
    )
    return [row.saying(label, "\\sim", its_law)]


def _component(term: Node) -> tuple[Node, Node] | None:
    """The weight and the law; NONE for a point mass at zero."""
    factors = factors_of(term)
    for at, factor in enumerate(factors[1:], 1):
        name = factor.value.rstrip("(")
        if factor.kind == "law" or name in _POINT_MASSES:
            return node("mul", *factors[:at]), factor if factor.kind == "law" else NONE
    return None


def _add_to_one(one: Node, other: Node) -> bool:
    if one.kind == other.kind == "number":
        return Fraction(one.value) + Fraction(other.value) == 1
    return one == complement(other) or other == complement(one)


def _two_components(draft: Draft, row: Row, on: tuple[Node, Node], off: tuple[Node, Node]) -> None:
    """The label is 1 for the component `on`, which is never the point mass."""
    label, more = on[0], []
    if not any(_is_binary(draft, x) for x in label.walk()):
        label = _new_label(draft, row)
        more = _labelled(draft, row, label, law("Bernoulli", on[0]))
    slab = on[1].holding(NONE, *on[1].children[1:])
    if off[1]:
        cases = [(slab, relation(label, "=", ONE)), (off[1], relation(label, "=", ZERO))]
        draft.swap(row, row.with_right(_by_cases(draft, row, cases)), *more)
    elif any(x.family.name in ("Poisson", "Binomial", "Bernoulli") for x in forms_of(slab)):
        switched = slab.holding(*slab.children[:-1], node("mul", label, slab[-1]))
        draft.swap(row, row.with_right(switched), *more)
    else:
        value = row.left.become("symbol", draft.unused(rf"\tilde{{{row.left.value}}}"))
        value = value.holding(*row.left.children)
        product = row.saying(row.left, "=", node("mul", label, value))
        draft.swap(row, product, row.saying(value, "\\sim", slab), *more)
