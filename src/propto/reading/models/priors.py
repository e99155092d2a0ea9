"""Laws in a form that the reader would take for another."""

from propto.expr.nodes import Domain
from propto.notes.syntax import NONE, Node
from propto.reading.facts import Fact
from propto.reading.limits import INFINITY
from propto.reading.models.rows import (
    ONE,
    TWO,
    ZERO,
    Draft,
    complement,
    node,
)
from propto.reading.terms import Subject, is_density, members, names_in, subject_of, symbols_in


def probability_vectors(draft: Draft) -> None:
    """Dirichlet(a, b, c) has one argument; and a label that is Multinomial(1, π) is categorical."""
    subscripts = {y.value for row in draft.rows for x in symbols_in(row.right) for y in x.children}
    for row in [x for x in draft.rows if x.families & {"Categorical", "Dirichlet"}]:
        variate, size, *arguments = row.right.children
        if len(arguments) > 1 and ("Multinomial" not in row.families and not _is_sized(arguments)):
            arguments = [node("tuple", *arguments)]
        elif len(arguments) > 2:  # the trials, and then each cell's probability
            arguments = [arguments[0], node("tuple", *arguments[1:])]
        elif len(arguments) == 2 and (
            "Multinomial" not in row.families or row.left.value in subscripts
        ):
            arguments = arguments[1:]
        elif arguments[:1] and arguments[0].kind == "repeated" and arguments[0][0].kind == "div":
            share = arguments[0][0]
            arguments = [node("mul", share, Node("filled", "1", (share[1], NONE)))]
        draft.swap(row, row.with_right(row.right.holding(variate, size, *arguments)))


def _is_sized(arguments: list[Node]) -> bool:
    """As Categorical(K, π) and Categorical(1, π) are, and Categorical(p, 1 − p) is not."""
    first, last = arguments[0], arguments[-1]
    return len(arguments) == 2 and first.value in ("1", "K") and last.kind in ("symbol", "array")


def unbounded_uniforms(draft: Draft) -> None:
    """Uniform(−∞, ∞) and Uniform(0, ∞) are flat priors."""
    for row in [x for x in draft.rows if "Uniform" in x.families and x.right[-1] == INFINITY]:
        if row.right[2] == ZERO:
            draft.reading.facts[:0] = (Fact(0, x, domain=Domain.POSITIVE) for x in row.symbols)
        elif row.right[2] != node("neg", INFINITY):
            raise draft.error(row, "a flat prior must start at 0 or at -∞")
        head = Node("apply", "p", (node("tuple", *members(row.left)), node("tuple")))
        draft.swap(row, row.saying(head, "\\propto", ONE))


def unnormalised_densities(draft: Draft) -> None:
    """p(μ, σ²) = 1/σ² has no constant to get right, and may have no integral."""
    for row in [x for x in draft.rows if x.relation == "=" and is_density(x.left)]:
        own = names_in(row.left[0])
        lawless = not any(map(draft.law_of, own)) and not any(
            map(draft.is_observed, row.left.walk())
        )
        plain = not row.left[1].children and not row.right.has("law", "apply")
        if lawless and plain and names_in(row.right) <= own and not row.left.has("relation"):
            draft.swap(row, row.saying(row.left, "\\propto", row.right))


def jacobians(draft: Draft) -> None:
    """p(μ, log σ) ∝ 1 is p(μ, σ²) ∝ 1/σ²."""
    for row in [x for x in draft.rows if x.relation == "\\propto" and is_density(x.left)]:
        subjects = [x for x in map(subject_of, members(row.left[0])) if x]
        if len(subjects) < len(members(row.left[0])) or not any(x.transform for x in subjects):
            continue
        variables = [_variable(draft, x) for x in subjects]
        pairs = zip(subjects, variables, strict=True)
        slopes = [_slope(x.transform, variable) for x, variable in pairs if x.transform]
        head = row.left.holding(node("tuple", *variables), row.left[1])
        factors = [*[row.right] * (row.right != ONE), *slopes]
        draft.swap(row, row.saying(head, "\\propto", node("mul", *factors)))


def _variable(draft: Draft, subject: Subject) -> Node:
    """Between log σ and log σ² there is only a constant factor, so the laws decide."""
    square = node("pow", subject.symbol, TWO)
    used = [x for row in draft.rows if row.is_law for x in row.right.walk()]
    only_squared = used.count(square) == used.count(subject.symbol) > 0
    squared = subject.squared or (subject.transform == "log" and only_squared)
    return square if squared else subject.symbol


def _slope(transform: str, x: Node) -> Node:
    below = {
        "log": x,
        "logit": node("mul", x, complement(x)),
        "reciprocal": node("mul", x, x),
    }
    return node("div", ONE, below[transform])
