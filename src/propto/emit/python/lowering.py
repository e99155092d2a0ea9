"""From mathematics to numerics: no inverse is formed, and no Gram matrix is factored."""

from collections.abc import Iterable

from propto.emit.python import logs
from propto.emit.python.grams import as_gram, as_grams, as_projected, is_definite
from propto.emit.python.signs import is_positive
from propto.emit.python.sums import contract_sums
from propto.emit.python.systems import Systems, routine_like
from propto.emit.python.terms import (
    Local,
    Routine,
    Term,
    flipped,
    is_operator,
    is_zero,
    merged,
    on_plate,
    split,
    summands,
    unnamed,
)
from propto.expr import nodes as n
from propto.expr.build import add_all, exp, log, multiply_all, size, sqrt
from propto.expr.nodes import ONE, ZERO, Expr, Symbol
from propto.expr.traverse import map_children, walk
from propto.families.formulas import entrywise, sum_of_entries


class Lowering:
    """Rewrites for code in which the `varying` symbols change often and the rest never."""

    def __init__(self, varying: Iterable[Symbol] = ()) -> None:
        self.varying = frozenset(varying)
        self.systems = Systems(self)
        self._done: dict[Expr, Expr] = {}

    def __call__(self, node: Expr) -> Expr:
        return self.lower(self.contract(node))

    def contract(self, node: Expr) -> Expr:
        return contract_sums(node, self.varying)

    def varies(self, *nodes: Expr) -> bool:
        return any(node.free_symbols & self.varying for node in nodes)

    def lower(self, node: Expr) -> Expr:
        """Like a call, for an expression whose sums are already contracted."""
        if node not in self._done:
            self._done[node] = self._lower(logs.as_logistic(node))
        return self._done[node]

    def _lower(self, node: Expr) -> Expr:
        match node:
            case Local() | Routine():
                return node
            case n.Named(name, body, subscripts):
                return Local(name, self.lower(body), subscripts)
            case n.Call("log", (argument,)):
                return logs.lower_log(argument, self.lower, self.log_det)
            case n.Trace(matrix) | n.Det(matrix) if matrix.is_scalar:
                return self.lower(matrix)
            case n.Det(matrix) if is_definite(matrix):
                return exp(self.log_det(matrix))
            case n.Det(matrix):
                return Routine("np.linalg.det", (self.lower(matrix),))
            case n.Pow(n.Number(base), n.Number(power)) if power in range(300) and base <= 10:
                return n.Number(base ** int(power))  # NumPy refuses an integer as large as 10**20
            case n.Pow(_, n.Neg(n.Number(1))):
                return self._product(node)
            case n.Pow(base, exponent) if not base.is_scalar:
                if isinstance(exponent, n.Number) and exponent.value in range(1, 9):
                    return self.lower(multiply_all([base] * int(exponent.value)))
                return routine_like(base, "symmetric_power", self.lower(base), self.lower(exponent))
            case n.Add((first, n.Neg(second))) if first == second:
                return _zero_like(node)
            case n.Pow(base, n.Number(2)) if is_zero(self.lower(base)):
                return ZERO
            case n.Where(n.Number(truth), then, otherwise):
                return self.lower(then if truth else otherwise)
            case n.Sum(_, body) if is_zero(self.lower(body)):
                return _zero_like(node)
            case n.Add(terms):
                kept = [x for x in merged(list(map(self.lower, terms))) if not is_zero(x)]
                return add_all(kept) if kept else _zero_like(node)
            case n.Mul() | n.Div() | n.Neg() | n.Inverse() | n.Transpose():
                return self._product(node)
        return map_children(node, self.lower)

    def _product(self, node: Expr) -> Expr:
        term = split(node)
        if any(map(is_zero, (*term.above, *term.chain))):
            return _zero_like(node)
        if node.is_scalar and logs.is_ratio_of_giants(term):
            signs = [Routine("special.gammasgn", (self.lower(x),)) for x in logs.gamma_signs(term)]
            return multiply_all([*signs, exp(self.lower(log(term.times())))])
        above, below = (tuple(map(self._scalar, side)) for side in (term.above, term.below))
        if any(map(is_zero, above)):
            return _zero_like(node)
        scalars = logs.with_xlogy(term, Term(term.negative, above, below)).unsigned().folded()
        if node.is_scalar:
            return scalars.times()
        return scalars.times(self.chain(term.chain) if term.chain else n.Identity(node.shape.rows))

    def _scalar(self, factor: Expr) -> Expr:
        """A factor that `split` left whole; a product among them is a row times a column."""
        return self.chain(factor.factors) if isinstance(factor, n.Mul) else self.lower(factor)

    def chain(self, factors: tuple[Expr, ...]) -> Expr:
        """A product of matrices, taken from the right so that a vector stays a vector."""
        head, rest = factors[0], factors[1:]
        if not rest:
            if isinstance(head, n.Inverse):
                return self.systems.solve(head.operand, n.Identity(head.shape.rows))
            if isinstance(head, n.Transpose):
                return n.Transpose(self.lower(head.operand))
            return self.lower(head)
        if (square := self._as_square(factors)) is not None:
            return square
        if head.shape.rows == ONE and factors[-1].shape.cols != ONE:
            return n.Transpose(self.chain(flipped(factors)))
        for k, factor in enumerate(rest[:-1], 2):
            if factor.shape.cols == ONE:
                return n.Mul((self.chain(factors[:k]), self.chain(factors[k:])))
        if isinstance(head, n.Inverse):
            return self.systems.solve(head.operand, multiply_all(rest))
        if isinstance(unnamed(head), n.Add) and head.shape.square:
            terms = summands(head)
            if any(not x.chain or is_operator(multiply_all(x.chain)) for x in terms):
                return add_all(self.lower(x.times(multiply_all(x.chain + rest))) for x in terms)
        return n.Mul((self.chain((head,)), self.chain(rest)))

    def _as_square(self, factors: tuple[Expr, ...]) -> Expr | None:
        """BᵀMB as AᵀA, which cannot cancel."""
        gram = as_gram(Term(chain=factors)) or as_projected(factors)
        if gram is None or isinstance(gram.middle, Symbol | n.Indexed):
            return None
        design = multiply_all(gram.design)
        if isinstance(unnamed(gram.middle or design), n.Add) and gram.middle:
            pieces = (
                x.times(multiply_all((design.T, *x.chain, design))) for x in summands(gram.middle)
            )
            return add_all(map(self.lower, pieces))
        half = self.whiten(gram.middle, design) if gram.middle else self._shortened(design)
        return n.Mul((n.Transpose(half), half))

    def whiten(self, middle: Expr | None, operand: Expr) -> Expr:
        """An A with AᵀA = operandᵀ · middle · operand."""
        if middle is None:
            return self.lower(operand)
        if isinstance(middle, n.Diag):
            roots = self.contract(entrywise(sqrt, middle.vector))
            return self.lower(n.Diag(roots) * operand)
        if isinstance(middle, n.Inverse):
            root = self.root(middle.operand)
            whitened = self.systems.divide(root, self.lower(operand), transpose=True)
            return Local("whitened", whitened)
        root = self.root(middle)
        return root if isinstance(operand, n.Identity) else n.Mul((root, self.lower(operand)))

    def root(self, matrix: Expr) -> Expr:
        """The upper-triangular R with RᵀR = matrix."""
        grams = self.systems.with_design(matrix)
        if grams:
            root = routine_like(matrix, "gram_root", self.systems.design(grams, matrix))
        else:
            root = routine_like(matrix, "upper_root", self.lower(matrix))
        named = matrix.base if isinstance(matrix, n.Indexed) else matrix
        return Local(f"{named.name}_root" if isinstance(named, Symbol | n.Named) else "root", root)

    def log_det(self, matrix: Expr) -> Expr:
        term = split(matrix)
        if term.weight != Term() and is_positive(term.times()):
            scaled = matrix.shape.rows * self.lower(log(term.times()))
            return scaled + self.log_det(multiply_all(term.chain)) if term.chain else scaled
        match term.chain if term.weight == Term() else None:
            case ():
                return ZERO
            case (n.Inverse(operand),):
                return -self.log_det(operand)
            case (n.Diag(vector),) if is_positive(vector):
                return self(sum_of_entries(log, vector))
        if as_grams(matrix) is not None:
            return Routine("log_det_of_square", (self.root(matrix),))
        return Routine("log_abs_det", (self.lower(matrix),))

    def _shortened(self, residual: Expr) -> Expr:
        """y − Xβ in a basis of the columns of [X y]: as long, with p + 1 entries instead of n."""
        if residual.shape.cols != ONE or not self.varies(residual):
            return self.lower(residual)
        pieces = []
        for term in summands(residual):
            fixed, *rest = term.chain
            if not self.varies(*rest):
                fixed, rest = multiply_all(term.chain), []
            if self.varies(fixed) or on_plate(*fixed.free_symbols) or fixed.shape.square:
                return self.lower(residual)
            pieces.append((term, self.lower(fixed), rest))
        columns = tuple(fixed for _, fixed, _ in pieces)
        basis = Local("span", Routine("orthonormal_rows", columns, size("r"), residual.shape.rows))
        terms = []
        for term, fixed, rest in pieces:
            source = next((x for x in walk(fixed) if isinstance(x, Symbol) and not x.levels), None)
            name = source.name if source and source.domain is not n.Domain.SIZE else "ones"
            short = Local(f"{name}_short", n.Mul((basis, fixed)))
            terms.append(self.lower(term.times(multiply_all((short, *rest)))))
        return Local("residual", add_all(terms))


def _zero_like(node: Expr) -> Expr:
    return ZERO if node.is_scalar else n.Filled(ZERO, *node.shape)
