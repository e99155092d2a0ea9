"""Laws whose left side is not one variable: a list, a product, a difference, a ratio."""

from propto.notes.syntax import NONE, Node
from propto.reading.conventions import with_variate
from propto.reading.facts import Fact
from propto.reading.models.equations import centre_of, moved
from propto.reading.models.rows import ONE, TWO, Draft, Row, Span, law, node, shown
from propto.reading.terms import is_density, names_in, subject_of

_OF_VECTORS = {"Dirichlet", "Multinomial"}


def lists(draft: Draft) -> None:
    """`y_1, …, y_n ~ N(μ, Σ)` is a law for each y_i, but (π_1, …, π_K) has one Dirichlet law."""
    for row in [x for x in draft.rows if x.is_law and x.left.kind == "array"]:
        name, size = row.left.value, row.left[0]
        if _is_one_vector(row):
            whole = row.left.become("symbol", name)
            draft.swap(row, row.saying(whole, "\\sim", row.right, row.given))
            draft.rewrite({row.left: whole}.get)
            draft.reading.facts.insert(0, Fact(0, whole, "C", size, ONE))
        else:
            index = _index_of(draft, row.left)
            member = row.saying(
                row.left.become("symbol", name, index), "\\sim", row.right, row.given
            )
            draft.swap(row, member, row.ranging(Span(index, ONE, size)))


def _is_one_vector(row: Row) -> bool:
    size = row.left[0]
    if size in (row.right[1], *(x[0] for x in row.right.children[2:] if x.kind == "array")):
        return bool(row.families & {*_OF_VECTORS, "Normal"})
    bracketed = "(" in row.chain.sides[0].latex
    return bool(row.families & _OF_VECTORS) and (
        bracketed or size.value not in ("n", "N", "m", "M")
    )


def _index_of(draft: Draft, array: Node) -> Node:
    """The letter that its members have elsewhere, or else one that runs to no other size."""
    for part in (x for row in draft.rows for x in row.right.walk()):
        own = part.kind == "symbol" and part.value == array.value and len(part.children) == 1
        if own and part[0].kind == "symbol" and not part[0].children:
            return part[0]
    sizes = {x.span.letter.value: x.span.last for x in draft.rows if x.span}
    used = {y.value for x in draft.rows for symbol in x.symbols for y in symbol.children}
    same = [letter for letter, size in sizes.items() if size == array[0]]
    free = [x for x in "ijklr" if x not in sizes and (x not in used or array[0].value == "n")]
    return Node("symbol", [*same, *free, "i"][0])


def products(draft: Draft) -> None:
    """p(x | μ) = Π_n N(x_n | μ, 1) is a law for each x_n."""
    for row in [x for x in draft.rows if x.relation == "=" and is_density(x.left)]:
        body, spans = row.right, []
        while body.kind == "prod":
            spans += [row.ranging(Span(*body.children[:3]))] * bool(body[1] and body[2])
            body = body[3]
        member = with_variate(body)[0] if body.kind == "law" and body is not row.right else NONE
        if member.kind == "symbol" and not draft.law_of(member.value):
            stated = with_variate(body)
            draft.swap(
                row, row.saying(member, "\\sim", stated.holding(NONE, *stated.children[1:])), *spans
            )


def differences(draft: Draft) -> None:
    """`y − m ~ N(0, V)` is `y ~ N(m, V)`."""
    for row in [x for x in draft.rows if x.is_law and x.left.kind == "add"]:
        first, *rest = row.left.children
        centre = centre_of(row.right)
        if first.kind == "symbol" and centre and not draft.law_of(first.value):
            terms = [x[0] if x.kind == "neg" else node("neg", x) for x in rest]
            mean = node("add", *terms, *[centre] * (centre.value != "0"))
            draft.swap(row, row.saying(first, "\\sim", moved(row.right, mean), row.given))


def shifts(draft: Draft) -> None:
    """`ν − 1 ~ Exp(r)` is a law for a new variable, of which ν is a function."""
    for row in [x for x in draft.rows if x.is_law and x.left.kind == "add"]:
        first, *rest = row.left.children
        known = not any(map(draft.law_of, names_in(row.left)))
        used = any(first.value in names_in(x.right) for x in draft.rows if x.is_law)
        if first.kind == "symbol" and known and used and not draft.is_observed(first):
            new = first.become("symbol", draft.unused(rf"\tilde{{{first.value}}}"), *first.children)
            terms = [x[0] if x.kind == "neg" else node("neg", x) for x in rest]
            definition = row.saying(first, "=", node("add", new, *terms))
            draft.swap(row, definition, row.saying(new, "\\sim", row.right, row.given))
            draft.assumptions.append(f"${row.chain.sides[0].latex}$ is called {shown(new)}.")


def numbered_lists(draft: Draft) -> None:
    """`x_1, x_2 ~ N(0, 9)`, beside a law for x_t, gives each of the first states that law."""
    plated = {x.value for row in draft.rows if row.is_law for x in row.symbols if x.children}
    for row in [x for x in draft.rows if x.is_law and x.left.kind == "tuple"]:
        bases = {x.value.partition("_")[0] for x in row.left.children}
        if len(bases) == 1 and bases <= plated and not row.right.has("matrix"):
            draft.swap(row, *(row.saying(x, "\\sim", row.right) for x in row.left.children))


def chi_squared_ratios(draft: Draft) -> None:
    """`S/σ² ~ χ²_ν`, for a constant S, is `σ² ~ IG(ν/2, S/2)`."""
    for row in [x for x in draft.rows if x.families == {"ChiSquared"} and x.left.kind == "div"]:
        above, below = row.left.children
        variance = subject_of(below)
        data = any(map(draft.is_observed, above.walk()))
        if variance and above != ONE and not data and not draft.law_of(variance.symbol.value):
            halves = (node("div", x, TWO) for x in (row.right[-1], above))
            draft.swap(row, row.saying(below, "\\sim", law("IG:shape scale", *halves)))
