"""Takes scalars out of matrices, so that N(Xβ, σ²V) costs no n × n matrix for each draw."""

from propto.expr.build import multiply_all
from propto.expr.nodes import ONE, ZERO, Call, Det, Div, Expr, Identity, Inverse, Mul, Where
from propto.expr.traverse import expand_names, transform


def scalars_out(node: Expr) -> Expr:
    return transform(expand_names(node), _rewrite)


def zero_log_zero(node: Expr) -> Expr:
    """Makes 0 log 0 zero, as it is in the mass of a certain event."""

    def guarded(part: Expr) -> Expr | None:
        match part:
            case Mul((count, Call("log"))):
                return Where(count, part, ZERO)
        return None

    return transform(node, guarded)


def split(matrix: Expr) -> tuple[Expr, Expr]:
    """A scalar and a matrix with the given product."""
    if isinstance(matrix, Mul) and not matrix.is_scalar:
        rest = [factor for factor in matrix.factors if not factor.is_scalar]
        if len(rest) == 1:
            return multiply_all(factor for factor in matrix.factors if factor.is_scalar), rest[0]
    return ONE, matrix


def _rewrite(node: Expr) -> Expr | None:
    match node:
        case Div(matrix, scalar) if not node.is_scalar:
            return _product((1 / scalar, matrix))
        case Mul(factors):
            return _product(factors)
        case Inverse(operand) if not operand.is_scalar:
            scalar, matrix = split(operand)
            return _product(
                (1 / scalar, matrix if isinstance(matrix, Identity) else Inverse(matrix))
            )
        case Det(operand) if not operand.is_scalar:
            scalar, matrix = split(operand)
            power = scalar**matrix.shape.rows
            return power if isinstance(matrix, Identity) else power * Det(matrix)
    return None


def _product(factors: tuple[Expr, ...]) -> Expr:
    flat = [part for factor in factors for part in split(factor) if part != ONE]
    if any(not x.is_scalar and not isinstance(x, Identity) for x in flat):
        kept = multiply_all(x for x in flat if not isinstance(x, Identity))
        if kept.shape.matches(Mul(factors).shape):
            return kept
    return multiply_all(flat)
