"""The conditions under which an improper prior gives a proper posterior.

Where the posterior has a closed form they are exact. Otherwise they are necessary ones, after
Hobert and Casella (1996): proper full conditionals can hide an improper posterior.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from propto.algebra.kernels import log_terms
from propto.derive.members import replace_members
from propto.derive.posteriors import exact_posterior
from propto.derive.results import DerivationError
from propto.emit.python.arrays import CHAIN, Code
from propto.emit.python.laws import shape_text
from propto.emit.python.lowering import Lowering
from propto.emit.python.module import listed, literal
from propto.emit.python.plan import Plan
from propto.emit.python.requirements import require_positive
from propto.emit.python.scope import Scope, dimensions
from propto.emit.python.terms import split, unnamed
from propto.expr import nodes as n
from propto.expr.build import log
from propto.expr.nodes import ZERO, Domain, Expr, Symbol
from propto.expr.traverse import expand_names, substitute
from propto.families.table import NORMAL
from propto.model.model import Model, ModelError, Variable

_REASON = "the posterior is improper: it needs"
_LINKS = ("exp", "logistic", "normal_cdf")


def check_propriety(plan: Plan, root: Scope) -> list[str]:
    """Write the checks, and return their statements."""
    model = plan.model
    improper = [x for x in model.unknowns if x.law.family.draw is None]
    if not improper:
        return []
    with suppress(DerivationError):
        if exact := exact_posterior(model):
            return require_positive(
                _known(model, [x.positive for x in exact.conditions]), _REASON, root
            )
    needed = [x.positive for found in plan.conditionals for x in found.conditions]
    statements = require_positive(_known(model, needed), _REASON, root)
    shapes = {x: shape for x in improper if (shape := _variance_shape(model, x)) is not None}
    for variable, shape in shapes.items():
        latent = not any(x.symbol in model.observed for x in model.children(variable.symbol))
        if latent and shape >= 0:
            message = (
                f"the posterior is improper: the prior of {variable.symbol.name} has infinite mass "
                "where that variance is 0, and the likelihood does not vanish there"
            )
            raise ModelError(message, variable.line)
    statements += _check_ranks(model, improper, shapes, root)
    return [*statements, "These may not suffice. Draws that drift off to infinity are an error."]


def _known(model: Model, nodes: list[Expr]) -> list[Expr]:
    return [x for x in nodes if x.free_symbols.isdisjoint(y.symbol for y in model.unknowns)]


def _variance_shape(model: Model, variable: Variable) -> Fraction | None:
    """The a for which the prior is v^(−a−1), where v is the variance of the normal children."""
    symbol, children = variable.symbol, model.children(variable.symbol)
    terms = [x for x in log_terms(variable.law.parameters[0], {symbol}) if symbol in x.free_symbols]
    powers = {
        _power(x.law.parameters[1], symbol) if x.law.family is NORMAL else 0 for x in children
    }
    if symbol.plates or len(powers) != 1 or not (power := powers.pop()):
        return None
    if any(x.summand != log(symbol) or x.ranges for x in terms):
        return None
    return -(sum((x.coefficient for x in terms), Fraction(1))) / power


def _power(variance: Expr, symbol: Symbol) -> Fraction:
    """The k for which the variance is symbol^k times something else; 0 if there is none."""
    _, term = split(expand_names(variance)).parted(frozenset({symbol}))
    total = Fraction(0)
    for sign, factor in (*((1, x) for x in term.above), *((-1, x) for x in term.below)):
        match factor:
            case Symbol():
                total += sign
            case n.Pow(Symbol(), n.Number(exponent)):
                total += sign * exponent
            case n.Pow(Symbol(), n.Neg(n.Number(exponent))):
                total -= sign * exponent
            case _:
                return Fraction(0)
    return Fraction(0) if any(symbol in x.free_symbols for x in term.chain) else total


def _predictor(model: Model, data: Variable) -> Expr:
    """The data's linear predictor, each normal effect written as its mean plus a deviation."""
    node = unnamed(data.law.parameters[0 if data.law.family is NORMAL else -1])
    if isinstance(node, n.Call) and node.function in _LINKS:
        node = node.arguments[0]
    for effect in reversed(model.unknowns):
        if effect.law.family is NORMAL:
            node = _uncentred(node, effect)
    return node


def _uncentred(node: Expr, effect: Variable) -> Expr:
    symbol, mean = effect.symbol, effect.law.parameters[0]
    if not effect.indices:
        return substitute(node, {symbol: mean + symbol})
    return replace_members(
        node,
        symbol,
        lambda at: substitute(mean, dict(zip(effect.indices, at, strict=True))) + symbol[at],
    )


def _check_ranks(
    model: Model, improper: list[Variable], shapes: dict[Variable, Fraction], root: Scope
) -> Iterator[str]:
    """The data must pin down the flat coefficients, and leave enough for each variance."""
    data, *others = (x for x in model.variables if x.symbol in model.observed)
    predictor = _predictor(model, data)
    used = [x for x in model.unknowns if x.symbol in predictor.free_symbols]
    if others or not used or any(x.symbol.domain is not Domain.REAL for x in used):
        return
    names = [root.code(x.symbol).text for x in used]
    flat = [
        name
        for name, x in zip(names, used, strict=True)
        if x in improper and x.law.parameters == (ZERO,)
    ]
    inner = Scope(root, [x.symbol for x in used])
    code = inner.value(Lowering(inner.varying)(predictor)).aligned((CHAIN, *data.indices))
    function = root.define("predictor", [f"{x}: Array" for x in names], inner, code.text)
    sizes = [shape_text(root, (), dimensions(x.symbol)) for x in used]
    events = ", ".join(f'"{name}": {size}' for name, size in zip(names, sizes, strict=True))
    cells = shape_text(root, (), dimensions(data.symbol))
    quoted = listed([f'"{x}"' for x in flat])
    ranks = root.assign("ranks", Code(f"Ranks({function}, {{{events}}}, {quoted}, {cells})")).text
    tests = (
        {f"a predictor of full rank in {', '.join(flat)}": f"{ranks}.identified"} if flat else {}
    )
    for variable, shape in shapes.items():
        child, *more = model.children(variable.symbol)
        if not more and (child is data or child in used):
            name = root.code(child.symbol).text
            spare = f'{ranks}.spare("{name}")' if child in used else f"{ranks}.residual_df"
            statement = f"over {-2 * shape} degrees of freedom in {name}, beyond any flat effects"
            tests[statement] = f"{spare} > {float(-2 * shape)}"
    for statement, test in tests.items():
        root.lines.append(f"require({test}, {literal(f'{_REASON} {statement}')})")
        yield statement
