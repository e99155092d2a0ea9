"""Canonical keys: expressions with the same key have the same value.

A key ignores the order of terms and of scalar factors, the names of bound indices, the transposing
of anything symmetric or 1 × 1, and the rotation of a trace. Keys are compared, never printed.
"""

from functools import lru_cache
from hashlib import blake2b
from itertools import permutations

from propto.expr import nodes as n
from propto.expr.nodes import Domain, Expr, Symbol

Scope = tuple[Symbol, ...]

_SYMMETRIC = (Domain.SYMMETRIC, Domain.POSITIVE_DEFINITE)
_MOST_PERMUTED = 4


def key(node: Expr, flipped: bool = False, scope: Scope = ()) -> str:
    """The key of the node, or of its transpose, inside binders of the symbols in `scope`."""
    if scope and node.free_symbols.isdisjoint(scope):
        scope = ()
    return _key(node, flipped and not node.is_scalar, scope)


def is_symmetric(node: Expr) -> bool:
    return node.shape.square and key(node) == key(node, flipped=True)


@lru_cache(maxsize=1 << 16)
def _key(node: Expr, flipped: bool, scope: Scope) -> str:
    text = _describe(node, flipped, scope)
    return text if len(text) < 48 else blake2b(text.encode(), digest_size=16).hexdigest()


def _describe(node: Expr, flipped: bool, scope: Scope) -> str:
    def each(*parts: Expr, flip: bool = False) -> str:
        return ",".join(key(part, flip, scope) for part in parts)

    match node:
        case n.Number(value):
            return str(value)
        case Symbol() if node in scope:
            return f"#{scope[::-1].index(node)}" + "'" * flipped
        case Symbol():
            name = f"{node.name!r}{node.domain.name}({each(*node.shape, *node.plates)})"
            return name + "'" * (flipped and node.domain not in _SYMMETRIC)
        case n.Indexed(base, indices):
            return f"{each(base, flip=flipped)}[{each(*indices)}]"
        case n.Named(name, body):
            return f"{name!r}:({each(body, flip=flipped)})"
        case n.Transpose(operand):
            return each(operand, flip=not flipped)
        case n.Add(terms):
            return f"+({','.join(sorted(key(term, flipped, scope) for term in terms))})"
        case n.Mul(factors):
            return _product(factors, node.is_scalar, flipped, scope)
        case n.Trace(n.Mul(factors)) if not any(x.is_scalar for x in factors):
            turns = (factors[k:] + factors[:k] for k in range(len(factors)))
            return f"tr({min(_product(turn, True, False, scope) for turn in turns)})"
        case n.Trace(operand) | n.Det(operand):
            return f"{type(node).__name__}({min(each(operand), each(operand, flip=True))})"
        case n.Element(matrix, row, col):
            mirrored = f"{each(matrix, flip=True)};{each(col, row)}"
            return f"at({min(f'{each(matrix)};{each(row, col)}', mirrored)})"
        case n.Indicator(left, "=" | "!=" as relation, right):
            return f"{relation}({min(each(left, right), each(right, left))})"
        case n.Sum():
            return _nested_sums(node, flipped, scope)
        case n.Neg() | n.Div() | n.Inverse() | n.Pow() | n.Identity():
            return f"{type(node).__name__}({each(*node.children, flip=flipped)})"
        case n.Diag(vector):
            return f"diag({each(vector)})"
        case n.Binder(variable):
            inside, outside = node.scoped_children()
            inner = ",".join(key(part, False, (*scope, variable)) for part in inside)
            absent = [field is None for field in node.fields]
            own = key(variable) if isinstance(node, n.Integral | n.Expectation) else ""
            return f"{type(node).__name__}{absent}({own};{inner};{each(*outside)})" + "'" * flipped
    labels = [field for field in node.fields if isinstance(field, str | int)]
    return f"{type(node).__name__}{labels}({each(*node.children)})" + "'" * flipped


def _product(factors: tuple[Expr, ...], either_way: bool, flipped: bool, scope: Scope) -> str:
    scalars = sorted(key(x, False, scope) for x in factors if x.is_scalar)
    matrices = [x for x in factors if not x.is_scalar]
    chains = [
        [key(x, flip, scope) for x in (matrices[::-1] if flip else matrices)]
        for flip in ((False, True) if either_way else (flipped,))
    ]
    return f"*({','.join(scalars)};{','.join(min(chains))})"


def _nested_sums(node: n.Sum, flipped: bool, scope: Scope) -> str:
    """Finite sums whose limits do not use one another's indices can be taken in any order."""
    sums, body = [node], node.body
    while isinstance(body, n.Sum) and len(sums) < _MOST_PERMUTED:
        limits = body.lower.free_symbols | body.upper.free_symbols
        outer = {x.variable for x in sums}
        if outer & {*limits, body.variable} or n.INFINITY in (body.upper, node.upper):
            break
        sums.append(body)
        body = body.body
    return min(
        "sum("
        + ",".join(key(limit, False, scope) for x in order for limit in (x.lower, x.upper))
        + f";{key(body, flipped, (*scope, *(x.variable for x in order)))})"
        for order in permutations(sums)
    )
