"""A precision read as a sum of weighted Gram matrices, Σ w BᵀMB, and a right side to match."""

from dataclasses import dataclass

from propto.emit.python.signs import is_positive
from propto.emit.python.terms import Term, flipped, split, summands, transposed, unnamed
from propto.expr import nodes as n
from propto.expr.build import multiply_all
from propto.expr.nodes import ONE, Domain, Expr, Symbol
from propto.expr.traverse import substitute


@dataclass(frozen=True)
class Gram:
    """w BᵀMB with w ≥ 0. `design` holds the factors of B; no `middle` means the identity."""

    weight: Term
    design: tuple[Expr, ...]
    middle: Expr | None

    @property
    def matrices(self) -> tuple[Expr, ...]:
        return self.design if self.middle is None else (self.middle, *self.design)


def as_gram(term: Term) -> Gram | None:
    chain, half = term.chain, len(term.chain) // 2
    design = chain[len(chain) - half :]
    middle = chain[half] if len(chain) % 2 else None
    if (
        term.negative
        or chain[:half] != flipped(design)
        or not all(is_positive(x, or_zero=True) for x in (*term.above, *term.below))
        or (design and design[0].shape.rows == ONE and design[-1].shape.cols == ONE)
        or (middle is not None and not is_definite(middle))
    ):
        return None
    return Gram(term.weight, design, middle)


def as_grams(matrix: Expr) -> list[Gram] | None:
    found = [as_gram(term) for term in summands(matrix)]
    return None if None in found else [gram for gram in found if gram]


def is_definite(matrix: Expr) -> bool:
    """Whether a matrix is positive semi-definite on the face of it."""
    match unnamed(matrix):
        case Symbol(_, domain) | n.Indexed(Symbol(_, domain)):
            return domain is Domain.POSITIVE_DEFINITE
        case n.Inverse(operand):
            return is_definite(operand)
        case n.Diag(vector):
            return is_positive(vector, or_zero=True)
        case n.Add() | n.Mul() | n.Div() | n.Identity():
            return as_grams(matrix) is not None
    return False


def as_projected(factors: tuple[Expr, ...]) -> Gram | None:
    """vᵀ(I − P)v = ‖(I − P)v‖² for a projection P = X(XᵀX)⁻¹Xᵀ."""
    if len(factors) != 3 or factors[0] != transposed(factors[2]):
        return None
    match summands(factors[1]):
        case [Term(False, (), (), ()), Term(True, (), (), (left, n.Inverse(inner), right))]:
            if right == transposed(left) and split(unnamed(inner)) == Term(chain=(right, left)):
                return Gram(Term(), factors[1:], None)
    return None


def as_targets(right: Expr, grams: list[Gram]) -> tuple[list[list[Expr]], list[Term]]:
    """Write a right side as Σ w BᵀMc: the terms of each Gram's c, and the terms left over."""
    targets: list[list[Expr]] = [[] for _ in grams]
    left_over = []
    fullest_first = sorted(range(len(grams)), key=lambda k: -len(grams[k].matrices))
    for term in summands(right):
        for k in fullest_first:
            if (target := _target(term, grams[k])) is not None:
                targets[k].append(target)
                break
        else:
            left_over.append(term)
    return targets, left_over


def _target(term: Term, gram: Gram) -> Expr | None:
    prefix = flipped(gram.design)
    rest = term.chain[len(prefix) :]
    if term.chain[: len(prefix)] != prefix or not rest:
        return None
    if gram.middle is not None:
        if len(rest) > 1 and rest[0] == gram.middle:
            rest = rest[1:]
        elif (unweighted := _without_weights(rest, gram.middle)) is not None:
            rest = (unweighted,)
        else:
            return None
    ratio = term.weight.over(gram.weight)
    return ratio.times(multiply_all(rest)) if all(map(is_positive, ratio.below)) else None


def _without_weights(rest: tuple[Expr, ...], middle: Expr) -> Expr | None:
    """The vector c, given the entries w_i c_i and diag(w)."""
    match rest, middle:
        case (n.Stack(i, entry, size),), n.Diag(n.Stack(j, weight)) if entry.is_scalar:
            ratio = split(entry).over(split(substitute(weight, {j: i})))
            if all(map(is_positive, ratio.below)):
                return n.Stack(i, ratio.times(), size)
    return None
