"""Laws that have a parameter inside a statistic, and so are known by the shape of their kernel."""

from dataclasses import replace

from propto.algebra.kernels import collect, involving, linear_part, log_terms, statistic_key
from propto.algebra.keys import key
from propto.algebra.normal import Normaliser, normal_form
from propto.algebra.present import simplify, tidy
from propto.algebra.rational import reduced
from propto.algebra.terms import Form, Term, as_node, letters, put, summed
from propto.derive.supports import Support
from propto.expr import nodes as n
from propto.expr.build import add_all, exp, log_gamma, multiply_all
from propto.expr.nodes import ONE, ZERO, Domain, Expr, Symbol
from propto.expr.traverse import transform
from propto.families.family import Law
from propto.families.formulas import inverse
from propto.families.table import (
    BETA_BINOMIAL,
    BINOMIAL,
    MATRIX_NORMAL,
    NEGATIVE_BINOMIAL,
    STUDENT_T,
)


def compound_law(kernel: Form, x: Symbol, support: Support) -> Law | None:
    if support.domain is Domain.COUNT and x.is_scalar and support.lower is None:
        return _count_law(kernel, x, support.upper)
    if support.domain is Domain.REAL and support.ends == (None, None) and x.shape.cols == ONE:
        return _student(kernel, x)
    if support.domain is Domain.REAL and x.shape.cols != ONE:
        return _matrix_normal(kernel, x)
    return None


def _student(kernel: Form, x: Symbol) -> Law | None:
    """[c + (x − m)ᵀW(x − m)]^{−(ν+d)/2} is t_ν(m, c W⁻¹/ν)."""
    node = transform(as_node(kernel), lambda part: _determinant_lemma(part, x))
    terms = involving(log_terms(node, {x}), {x})
    inside = {y.node for term in terms for y in term.powers if x in y.node.free_symbols}
    match list(inside):
        case [n.Call("log", (quadratic,)) as logarithm]:
            slope = [
                replace(t, powers=tuple(y for y in t.powers if y.node != logarithm)) for t in terms
            ]
        case _:
            return None
    collected = collect(quadratic, x)
    square = x**2 if x.is_scalar else x * x.T
    allowed = {statistic_key(x), statistic_key(square)}
    if collected.others or collected.statistics.keys() - allowed or any(t.ranges for t in terms):
        return None
    if statistic_key(square) not in collected.statistics:
        return None
    spread = simplify(inverse(collected.coefficient(square)))
    algebra = Normaliser()
    centre = algebra.across(spread, algebra.form(-collected.coefficient(x) / 2))
    location = simplify(as_node(centre, x.shape))
    df = simplify(-2 * as_node(tuple(slope)) - x.shape.rows)
    least = put(quadratic, x, location)
    return STUDENT_T(df, location, simplify(n.Mul((least / df, spread))))


def _matrix_normal(kernel: Form, x: Symbol) -> Law | None:
    """exp{⟨H, x⟩ − ½ Σ tr(C xᵀR x)} is matrix normal if all terms share their C or their R."""
    algebra = Normaliser({x})
    terms = involving(algebra.form(as_node(kernel)), {x})
    linear = [t for t in terms if set(collect(t.node, x).statistics) == {statistic_key(x)}]
    sides = [_two_sided(term, x) for term in terms if term not in linear]
    if not sides or None in sides:
        return None
    weights, *matrices = zip(*sides, strict=True)
    for shared in (1, 0):
        fixed = matrices[shared][0]
        inside = [x for span in (t.ranges for t in terms) for x, *_ in span]
        if len(set(map(key, matrices[shared]))) == 1 and fixed.free_symbols.isdisjoint(inside):
            pieces = zip(weights, matrices[1 - shared], strict=True)
            other = add_all(summed(t.ranges, replace(t, ranges=()).node * m) for t, m in pieces)
            rows, cols = (
                simplify(n.Inverse(m)) for m in ((other, fixed), (fixed, other))[1 - shared]
            )
            h = algebra.form(collect(as_node(tuple(linear)), x).coefficient(x))
            h = (
                algebra.distribute(h, algebra.form(cols))
                if shared
                else algebra.distribute(algebra.form(rows), h)
            )
            mean = n.Mul((rows, as_node(h, x.shape)) if shared else (as_node(h, x.shape), cols))
            return MATRIX_NORMAL(simplify(mean), rows, cols)
    return None


def _two_sided(term: Term, x: Symbol) -> tuple[Term, Expr, Expr] | None:
    """A term −(c/2) tr(C xᵀR x) as c, R and C."""
    own = [power for power in term.powers if x in power.node.free_symbols]
    chain = letters(own[0].node) if len(own) == 1 else None
    if chain is None or [y for y in chain if x in y.free_symbols] not in ([x, x.T], [x.T, x]):
        return None
    start = chain.index(x.T)
    chain = chain[start + 1 :] + chain[:start]
    middle = chain.index(x)
    weight = replace(term, powers=tuple(y for y in term.powers if y is not own[0])).scaled(-2)
    rows = multiply_all(chain[:middle] or [n.Identity(x.shape.rows)])
    return weight, rows, multiply_all(chain[middle + 1 :] or [n.Identity(x.shape.cols)])


def _determinant_lemma(node: Expr, x: Symbol) -> Expr | None:
    """|A + c u vᵀ| = |A| (1 + c vᵀA⁻¹u), where only u and v hold x."""
    if not (isinstance(node, n.Det) and x in node.free_symbols):
        return None
    form = log_terms(node.operand, {x})
    own, rest = involving(form, {x}), tuple(t for t in form if x not in t.free_symbols)
    if len(own) != 1 or not rest or own[0].ranges or len(own[0].chain) != 2:
        return None
    u, v = own[0].chain
    if u.shape.cols != ONE:
        return None
    update = multiply_all([replace(own[0], chain=()).node, v, n.Inverse(as_node(rest)), u])
    return n.Det(as_node(rest)) * (1 + update)


def _log_beta(node: Expr) -> Expr | None:
    match node:
        case n.Call("log", (n.Call("beta", (a, b)),)):
            return log_gamma(a) + log_gamma(b) - log_gamma(a + b)
    return None


def _count_law(kernel: Form, x: Symbol, upper: Expr | None) -> Law | None:
    """By its gamma functions: each Γ(±x + c) is above the line or below it."""
    collected = collect(transform(as_node(kernel), _log_beta), x)
    gammas: dict[tuple[Expr, Expr], Expr] = {}
    for name, statistic in collected.statistics.items():
        match statistic:
            case n.Call("log", (n.Call("gamma" | "factorial" as function, (argument,)),)):
                line = linear_part(argument + int(function == "factorial"), x)
                power = simplify(as_node(collected.coefficients[name]))
                if line is None or (line[0], power) in gammas:
                    return None
                gammas[line[0], power] = line[1]
            case _ if statistic != x:
                return None
    down = n.Neg(ONE)
    if collected.others or gammas.pop((ONE, down), None) != ONE:
        return None
    slope = collected.coefficient(x)
    if upper is None:
        if gammas.keys() != {(ONE, ONE)} or slope == ZERO:
            return None
        return NEGATIVE_BINOMIAL(tidy(gammas[ONE, ONE]), reduced(1 - exp(slope)))
    if normal_form(gammas.pop((down, down), ZERO) - upper - 1):
        return None
    if not gammas:
        return BINOMIAL(upper, reduced(exp(slope) / (1 + exp(slope))))
    if gammas.keys() == {(ONE, ONE), (down, ONE)} and slope == ZERO:
        return BETA_BINOMIAL(upper, tidy(gammas[ONE, ONE]), tidy(gammas[down, ONE] - upper))
    return None
