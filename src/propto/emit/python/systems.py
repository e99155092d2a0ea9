"""Linear systems Px = b, by least squares wherever P is a sum of Gram matrices.

With P = Σ w AᵀA and b = Σ w Aᵀc, x minimises Σ w ‖Ax − c‖², and QR of the stacked √w A finds it
without squaring the condition number. If only two weights vary, one basis diagonalises P for good.
"""

from typing import TYPE_CHECKING, NamedTuple

from propto.emit.python.grams import Gram, as_grams, as_targets, is_definite
from propto.emit.python.terms import Local, Routine, Term, on_plate, split, summands, unnamed
from propto.expr import nodes as n
from propto.expr.build import add_all, multiply_all, size, sqrt
from propto.expr.nodes import ONE, ZERO, Expr, Symbol
from propto.families.formulas import entrywise

if TYPE_CHECKING:
    from propto.emit.python.lowering import Lowering


_ROW = size("one")


def routine_like(like: Expr, name: str, *arguments: Expr) -> Expr:
    return Routine(name, arguments, *like.shape)


def _join(blocks: list[Expr]) -> Expr:
    """One under another. A block of one row keeps its axis."""
    blocks = [
        Routine("as_row", (x,), _ROW, x.shape.cols) if x.shape.rows == ONE else x for x in blocks
    ]
    if len(blocks) == 1:
        return blocks[0]
    rows = add_all(x.shape.rows for x in blocks)
    return Routine("join", tuple(blocks), rows, blocks[0].shape.cols)


class _Diagonalised(NamedTuple):
    """WᵀPW = diag(precisions), and Wᵀb = linear."""

    basis: Expr
    precisions: Expr
    linear: Expr


class Systems:
    def __init__(self, lowering: Lowering) -> None:
        self.lowering = lowering

    def with_design(self, matrix: Expr) -> list[Gram] | None:
        """The Gram terms of a matrix, if forming one of them would lose accuracy."""
        # A sampler cannot afford a QR for each member of a plate at every sweep.
        costly = self.lowering.varying and on_plate(*matrix.free_symbols)
        grams = None if costly else as_grams(matrix)
        return grams if grams and any(x.design for x in grams) else None

    def solve(self, matrix: Expr, right: Expr) -> Expr:
        lowering = self.lowering
        if right.shape.cols == ONE and (found := self._diagonalised(matrix, right)):
            return n.Mul((found.basis, lowering(entrywise(n.Div, found.linear, found.precisions))))
        grams = self.with_design(matrix)
        if not grams:
            if is_definite(matrix):
                return self._by_root(matrix, right)
            return routine_like(right, "solve", lowering.lower(matrix), lowering.lower(right))
        targets, left_over = as_targets(right, grams)
        if not any(targets):
            return self._by_root(matrix, right)
        stacked = [self._block(x, matrix, c, right) for x, c in zip(grams, targets, strict=True)]
        design, target = self.design(grams, matrix), Local("target", _join(stacked))
        fitted = routine_like(right, "least_squares", design, target)
        if left_over:
            return fitted + self._by_root(matrix, add_all(_whole(x, right) for x in left_over))
        return fitted

    def normal_draw(self, mean: Expr, variance: Expr, noise: Expr) -> Expr:
        """mean + (a square root of the variance) × noise."""
        lowering, spread, centre = self.lowering, split(variance), split(unnamed(mean))
        scale = Term() if spread.weight == Term() else Term(above=(sqrt(spread.times()),))
        match spread.chain:
            case ():
                deviation = noise
            case (n.Diag(),):
                deviation = lowering.whiten(spread.chain[0], noise)
            case (n.Inverse(precision),):
                shared = centre.chain[:1] == spread.chain and spread.weight == Term()
                right = n.Filled(ZERO, *mean.shape)
                linear = centre.times(multiply_all(centre.chain[1:])) if shared else right
                found = self._diagonalised(precision, linear)
                if found is None:
                    deviation = self.divide(lowering.root(precision), noise)
                else:
                    rotated = entrywise(
                        lambda b, d, z: b / d + z / sqrt(d), found.linear, found.precisions, noise
                    )
                    deviation = n.Mul((found.basis, lowering(rotated)))
                    if shared:
                        return deviation
            case _:
                deviation = n.Mul((lowering.root(multiply_all(spread.chain)).T, noise))
        return lowering.lower(mean + scale.times(Local("deviation", deviation)))

    def divide(self, root: Expr, right: Expr, transpose: bool = False) -> Expr:
        """R⁻¹b or R⁻ᵀb. A triangle that serves many right sides is solved for once."""
        many = on_plate(*right.free_symbols - root.free_symbols)
        if many or (self.lowering.varies(right) and not self.lowering.varies(root)):
            solved = routine_like(root, "solve", root, n.Identity(root.shape.rows))
            whitener = Local("whitener", solved)
            return n.Mul((whitener.T if transpose else whitener, right))
        return routine_like(right, "solve_transposed" if transpose else "solve", root, right)

    def design(self, grams: list[Gram], matrix: Expr) -> Expr:
        """The stacked square roots."""
        stacked = _join([self._block(gram, matrix, None, matrix) for gram in grams])
        return Local("design", stacked) if isinstance(stacked, Routine) else stacked

    def _by_root(self, matrix: Expr, right: Expr) -> Expr:
        root = self.lowering.root(matrix)
        return self.divide(root, self.divide(root, self.lowering.lower(right), transpose=True))

    def _half(self, gram: Gram, matrix: Expr, target: list[Expr] | None = None) -> Expr:
        """A, or the whitened c, without the weight."""
        design = multiply_all(gram.design) if gram.design else n.Identity(matrix.shape.rows)
        return self.lowering.whiten(gram.middle, add_all(target) if target else design)

    def _block(self, gram: Gram, matrix: Expr, target: list[Expr] | None, like: Expr) -> Expr:
        """√w A, or √w c. A constant A that is met again and again is first cut to p rows."""
        lowering, design = self.lowering, self._half(gram, matrix)
        block = self._half(gram, matrix, target) if target else design
        if target == []:
            block = n.Filled(ZERO, design.shape.rows, like.shape.cols)
        tall = gram.design and design.shape.rows != ONE
        if tall and lowering.varies(matrix) and not lowering.varies(*gram.matrices):
            span = Routine("orthonormal_rows", (design,), size("r"), design.shape.rows)
            block = Local("short", n.Mul((Local("span", span), block)))
        if gram.weight == Term() or target == []:
            return block
        return n.Mul((lowering.lower(sqrt(gram.weight.times())), block))

    def _diagonalised(self, matrix: Expr, right: Expr) -> _Diagonalised | None:
        lowering, grams = self.lowering, as_grams(matrix)
        if not grams or on_plate(*matrix.free_symbols) or not lowering.varies(matrix, right):
            return None
        if any(lowering.varies(*gram.matrices) for gram in grams):
            return None
        groups: dict[Term, list[Expr]] = {}
        for gram in sorted(grams, key=lambda gram: not gram.design):
            fixed, moving = gram.weight.parted(lowering.varying)
            half = self._half(gram, matrix)
            scaled = half if fixed == Term() else n.Mul((lowering.lower(sqrt(fixed.times())), half))
            groups.setdefault(moving, []).append(scaled)
        halves = [_join(blocks) for blocks in groups.values()]
        if len(halves) > 2:
            return None
        basis = Local("basis", routine_like(matrix, "diagonalising_basis", halves[0], halves[-1]))
        spectra = [
            Routine("column_squares", (n.Mul((x, basis)),), basis.shape.cols) for x in halves
        ]
        precisions = add_all(
            weight.times(Local("spectrum", x)) for weight, x in zip(groups, spectra, strict=True)
        )
        linear = self._rotated(basis, right, grams, matrix)
        return _Diagonalised(basis, Local("precisions", lowering.lower(precisions)), linear)

    def _rotated(self, basis: Expr, right: Expr, grams: list[Gram], matrix: Expr) -> Expr:
        """Wᵀb as Σ w (AW)ᵀc, since Aᵀc would lose what AW keeps."""
        targets, left_over = as_targets(right, grams)
        terms = [x.times(multiply_all((basis.T, *x.chain))) for x in left_over]
        for gram, target in zip(grams, targets, strict=True):
            rotated: Expr = n.Mul((self._half(gram, matrix), basis))
            alone = len(_same_weight(grams, gram, self.lowering.varying)) == 1
            if gram.design and alone and rotated.shape.rows != ONE:
                rotated = routine_like(rotated, "reorthogonalised", rotated)
            loadings = Local("loadings", rotated)
            for part in (x for piece in target for x in summands(piece)):
                whitened = self._half(gram, matrix, [multiply_all(part.chain)])
                projection = Local("projection", n.Mul((loadings.T, whitened)))
                terms.append(gram.weight.over(Term().over(part.weight)).times(projection))
        if not terms:
            return n.Filled(ZERO, *right.shape)
        return Local("linear", self.lowering.lower(add_all(terms)))


def _same_weight(grams: list[Gram], gram: Gram, varying: frozenset[Symbol]) -> list[Gram]:
    return [x for x in grams if x.weight.parted(varying)[1] == gram.weight.parted(varying)[1]]


def _whole(term: Term, like: Expr) -> Expr:
    return term.joined() if term.chain else term.times(n.Identity(like.shape.rows))
