"""What the arguments of a generated function must satisfy together."""

from collections.abc import Iterable

from propto.emit.python.lowering import Lowering
from propto.emit.python.module import literal
from propto.emit.python.printing import condition
from propto.emit.python.scope import Scope, dimensions
from propto.emit.python.terms import Routine
from propto.expr import nodes as n
from propto.expr.latex import latex
from propto.expr.nodes import Domain, Expr
from propto.expr.traverse import expand_names


def require(test: Expr, message: str, scope: Scope) -> None:
    code = condition(Lowering()(test), scope)
    scope.lines.append(f"require({code.text}, {literal(message)})")


def require_positive(nodes: Iterable[Expr], reason: str, scope: Scope) -> list[str]:
    """Check scalars to be positive and matrices positive definite; return what was checked."""
    lowering, statements = Lowering(), []
    # A scalar may be computed through a matrix, so the matrices are checked first.
    for node in sorted(dict.fromkeys(nodes), key=lambda x: x.is_scalar):
        statement = f"{latex(node)} {'> 0' if node.is_scalar else 'positive definite'}"
        statements.append(statement)
        names = [scope.code(x).text for x in sorted(node.free_symbols, key=repr) if scope.lookup(x)]
        if node.is_scalar:
            test = _is_positive(node)
        elif grams := lowering.systems.with_design(lowering.contract(node)):
            test = Routine("has_full_rank", (lowering.systems.design(grams, node),))
        else:
            test = Routine("is_definite", (lowering(node),))
        require(test, f"{reason} {statement}; check {', '.join(names)}", scope)
    return statements


def _is_positive(node: Expr) -> Expr:
    """What is computed from real vectors is a sum of squares, which rounding keeps from being 0."""
    data = sorted(expand_names(node).free_symbols, key=repr)
    vectors = [x for x in data if x.domain is Domain.REAL and len(dimensions(x)) == 1]
    if not vectors:
        return n.Indicator(n.ZERO, "<", node)
    return Routine("above_rounding", (Lowering()(node), *vectors))
