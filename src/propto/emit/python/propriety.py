"""The conditions under which an improper prior gives a proper posterior.

Where the posterior has a closed form they are exact. Otherwise they are necessary ones, after
Hobert and Casella (1996): proper full conditionals can hide an improper posterior.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from propto.derive.members import replace_members
from propto.derive.posteriors import exact_posterior
from propto.derive.propriety import collapses, improper_priors, variance_shape
from propto.derive.results import DerivationError
from propto.emit.python.arrays import CHAIN, Code
from propto.emit.python.laws import shape_text
from propto.emit.python.logs import as_logistic
from propto.emit.python.lowering import Lowering
from propto.emit.python.module import listed, literal
from propto.emit.python.plan import Plan
from propto.emit.python.printing import condition
from propto.emit.python.requirements import require_positive
from propto.emit.python.scope import Scope, dimensions
from propto.emit.python.terms import split, unnamed
from propto.expr import nodes as n
from propto.expr.nodes import ONE, ZERO, Domain, Expr, Symbol
from propto.expr.traverse import substitute
from propto.families.table import BERNOULLI, BINOMIAL, NORMAL, POISSON
from propto.model.model import Model, ModelError, Variable

_REASON = "the posterior is improper: it needs"
_LINKS = ("exp", "logistic", "normal_cdf")


def check_propriety(plan: Plan, root: Scope) -> list[str]:
    """Write the checks, and return their statements."""
    model = plan.model
    improper = improper_priors(model)
    if not improper:
        return []
    with suppress(DerivationError):
        if exact := exact_posterior(model):
            return require_positive(
                _known(model, [x.positive for x in exact.conditions]), _REASON, root
            )
    needed = [x.positive for found in plan.conditionals for x in found.conditions]
    statements = require_positive(_known(model, needed), _REASON, root)
    for variable in (x for x in improper if collapses(model, x)):
        message = (
            f"the posterior is improper: the prior of {variable.symbol.name} has infinite mass "
            "where that variance is 0, and the likelihood does not vanish there"
        )
        raise ModelError(message, variable.line)
    for statement, test in _rank_tests(model, improper, root):
        root.lines.append(f"require({test}, {literal(f'{_REASON} {statement}')})")
        statements.append(statement)
    return [*statements, "These may not suffice. Draws that drift off to infinity are an error."]


def _known(model: Model, nodes: list[Expr]) -> list[Expr]:
    return [x for x in nodes if x.free_symbols.isdisjoint(y.symbol for y in model.unknowns)]


def _response(data: Variable) -> Expr:
    """The parameter that a regression acts on, without any known exposure."""
    node = as_logistic(unnamed(data.law.parameters[0 if data.law.family is NORMAL else -1]))
    powers = [x for x in split(node).above if isinstance(x, n.Call) and x.function == "exp"]
    return powers[0] if len(powers) == 1 and data.law.family is POISSON else node


def _is_link(data: Variable) -> bool:
    node = _response(data)
    return isinstance(node, n.Indicator) or (isinstance(node, n.Call) and node.function in _LINKS)


def _predictor(model: Model, data: Variable) -> Expr:
    """The data's linear predictor, each normal effect written as its mean plus a deviation."""
    node = _response(data)
    if _is_link(data):
        node = node.right - node.left if isinstance(node, n.Indicator) else node.children[0]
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


def _rank_tests(model: Model, improper: list[Variable], root: Scope) -> Iterator[tuple[str, str]]:
    """The data must pin down the flat coefficients, and leave enough for each variance."""
    data, *others = (x for x in model.variables if x.symbol in model.observed)
    predictor = _predictor(model, data)
    used = [x for x in model.unknowns if x.symbol in predictor.free_symbols]
    if others or not used or any(x.symbol.domain is not Domain.REAL for x in used):
        return
    flat = [root.code(x.symbol).text for x in used if x in improper and x.law.parameters == (ZERO,)]
    ranks = cache(lambda: _ranks(predictor, data, [x.symbol for x in used], flat, root))
    if flat:
        yield f"a predictor of full rank in {', '.join(flat)}", f"{ranks()}.identified"
    if flat and data.law.family in (BERNOULLI, BINOMIAL, POISSON) and _is_link(data):
        top = ONE if data.law.family is BERNOULLI else data.law.bounds[1] or n.INFINITY
        ends = (n.Indicator(data.element, "=", x) for x in (ZERO, top))
        texts = ", ".join(condition(Lowering()(x), root).aligned(data.indices).text for x in ends)
        yield f"data that no value of {', '.join(flat)} separates", f"{ranks()}.overlap({texts})"
    for variable in improper:
        shape, (child, *more) = variance_shape(model, variable), model.children(variable.symbol)
        if shape is not None and not more and (child is data or child in used):
            name = root.code(child.symbol).text
            spare = f'{ranks()}.spare("{name}")' if child in used else f"{ranks()}.residual_df"
            statement = f"over {-2 * shape} degrees of freedom in {name}, beyond any flat effects"
            yield statement, f"{spare} > {float(-2 * shape)}"


def _ranks(
    predictor: Expr, data: Variable, used: list[Symbol], flat: list[str], root: Scope
) -> str:
    """Define the predictor and its `Ranks`."""
    names, inner = [root.code(x).text for x in used], Scope(root, used)
    code = inner.value(Lowering(used)(predictor)).aligned((CHAIN, *data.indices))
    function = root.define("predictor", names, inner, code.text)
    sizes = [shape_text(root, (), dimensions(x)) for x in used]
    events = ", ".join(f'"{name}": {size}' for name, size in zip(names, sizes, strict=True))
    cells = shape_text(root, (), dimensions(data.symbol))
    quoted = listed([f'"{x}"' for x in flat])
    return root.assign("ranks", Code(f"Ranks({function}, {{{events}}}, {quoted}, {cells})")).text
