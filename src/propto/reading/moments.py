"""Lowering means, variances and covariances."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from propto.expr import nodes as e
from propto.expr.build import exp, sum_over
from propto.expr.nodes import Domain, Expr, Symbol
from propto.expr.traverse import substitute, transform, walk
from propto.model.densities import confined, innermost_first, kernel
from propto.model.model import Model, Variable
from propto.notes.syntax import Node, NotationError
from propto.reading import densities
from propto.reading.binders import variable_of
from propto.reading.context import Env, Origin
from propto.reading.laws import lower_law
from propto.reading.members import member_density
from propto.reading.terms import (
    is_density,
    is_observable,
    key_of,
    members,
    names_in,
    subject_of,
    symbols_in,
)
from propto.reading.variables import scope_model, variable_named

if TYPE_CHECKING:
    from propto.reading.lowering import Lowering


_OUTCOMES = 3


def moment_of(node: Node, values: list[Expr], mean: Callable[[Expr], Expr]) -> Expr:
    if len(values) > 1 + (node.value == "Cov"):
        raise NotationError(f"{node.value} has too many arguments")
    if node.value == "E":
        return mean(values[0])
    if any(x.domain is Domain.SIMPLEX for value in values for x in value.free_symbols):
        return mean(values[0] * values[-1].T) - mean(values[0]) * mean(values[-1]).T  # monomials
    centred = [value - mean(value) for value in values]
    return mean(centred[0] * centred[-1].T)


def is_random(lowering: Lowering, node: Node) -> bool:
    random = lowering.symbols.averaged
    return node.value in random or (node.value.upper() in random and len(node.value) == 1)


def moment(lowering: Lowering, node: Node, env: Env) -> Expr | None:
    measure = node[2]
    if factors := _fitted(lowering, node):
        return _under_factors(lowering, node, factors, env)
    if is_density(measure) or measure.kind == "law":
        return _under_measure(lowering, node, env)
    if lowering.mode.terms == "abstract":
        return abstract_moment(lowering, node, env)
    built, query = scope_model(lowering), densities.Query()
    for symbol in (y for x in node[0].children for y in symbols_in(x)):
        variable = variable_named(lowering, symbol.value)
        if (
            variable
            and variable.symbol.name == symbol.value.upper()
            and not symbol.children
            and not variable.indices
        ):
            env = env.bind(key_of(symbol), variable.symbol)
    values = [lowering.sized(x, env) for x in node[0].children]
    conditions = measure[1] if measure.kind == "given" else node[1]
    for entry in conditions.children:
        densities.condition_on(lowering, entry, env, query)
    used = frozenset().union(*(value.free_symbols for value in values))
    random = [x for x in built.model.variables if x.symbol in used]
    named = {x.value for x in symbols_in(measure[0] if measure.kind == "given" else measure)}
    held = {x.symbol for name, x in built.variables.items() if name in lowering.held - named}
    leaves = set(built.leaves) if not conditions.children else set()
    query.given |= (
        held - leaves if any(x.symbol not in held for x in random) or not random else set()
    )
    query.given |= {
        lowering.symbols[name, 0]
        for name in lowering.held - named
        if name in lowering.scope.constants
    }
    query.targets = [x.symbol for x in random if x.symbol not in query.given]
    lawless = {x.name for x in used} & (
        lowering.symbols.averaged - set(built.variables) - {x.name for x in query.given}
    )
    if not query.targets or lawless or built.problems or not densities.answerable(lowering, query):
        return None
    if measure and not named & set(built.variables):
        return None
    value = moment_of(node, values, lambda body: expectation(lowering, body, query.given))
    # With nothing after a bar, the mean of a parameter may be the prior's or the posterior's.
    ambiguous = not conditions.children and not set(query.targets) <= set(built.leaves)
    # Nor do authors agree on what the variance of a matrix is.
    ambiguous |= node.value != "E" and any(e.ONE not in x.shape for x in values)
    origin = Origin("guess" if query.guessed or query.members or named or ambiguous else "model")
    return lowering.named(
        node.value, substitute(value, {x: y for x, y in query.values.items() if x != y}), origin
    )


def _fitted(lowering: Lowering, node: Node) -> list[Node]:
    """The densities q(μ), q(τ) that E_q means. Where the notes fit them, so does a bare mean."""
    name = node[2].value if node[2].kind == "symbol" else "q" * (not (node[2] or node[1].children))
    heads = dict.fromkeys(x.head for x in lowering.scope.definitions.get((name + "(", 1), ()))
    found = [x for x in heads if names_in(x[0]) & names_in(node[0])]
    return found or ([*heads][-1:] if node[2] else [])


def _under_factors(lowering: Lowering, node: Node, factors: list[Node], env: Env) -> Expr | None:
    if len(factors) > 1 and node.value != "E":
        return None
    body = node[0]
    for factor in factors[1:]:
        body = body.holding(node.holding(body, node[1], factor))
    value = _under_measure(lowering, node.holding(body, node[1], factors[0]), env)
    left_over = names_in(node[0]) & set(lowering.scope.declarations) - names_in(*factors)
    if value and (not node[2] or not all(map(is_observable, left_over))):
        return lowering.named(node.value, value, Origin("guess"))
    return value


def expectation(lowering: Lowering, body: Expr, given: set[Symbol]) -> Expr:
    """The mean over the model's variables in the body, and over their ancestors, one at a time."""
    built = scope_model(lowering)
    given = given & {x.symbol for x in built.model.variables}
    hidden = built.ancestors(set(body.free_symbols) - given, given) - given
    variables = [x for x in built.model.variables if x.symbol in hidden]
    forward = not any(built.ancestors({x}) & hidden for x in given)
    asked = {y for y in walk(body) if isinstance(y, e.Indexed) and y.base in hidden}
    if (
        not forward
        and len(asked) == 1
        and (found := _given_data(built.model, body, asked.pop(), given))
    ):
        return found
    ordered = variables[::-1] if forward else innermost_first(variables)
    for place, variable in enumerate(ordered):
        x = variable.symbol
        if x not in body.free_symbols:
            continue
        members_used = {y for y in walk(body) if isinstance(y, e.Indexed) and y.base == x}
        if forward and len(members_used) == 1:
            (member,) = members_used
            if all(i.free_symbols <= body.free_symbols for i in member.indices):
                body = _over_member(body, variable, member)
                continue
        outer = given | {y.symbol for y in ordered[place + 1 :]}
        weight = exp(variable.log_density) if forward else kernel(built.model, [x], outer)
        fixed = (y for y in built.model.variables if y.symbol in given)
        body = e.Expectation(x, body, *confined(weight, variable, fixed))
    return body


def _given_data(model: Model, body: Expr, member: e.Indexed, given: set[Symbol]) -> Expr | None:
    """The posterior mean of a function of one member."""
    x = replace(member.base, name=member.base.name + "'", plates=())
    weight = member_density(model, [member.base], given, {member.base: member}, {member.base: x})
    body = transform(body, lambda y: x if y == member else None)
    unknowns = {y.symbol for y in model.variables} - given
    usable = weight and member.indices[0].free_symbols and not body.free_symbols & unknowns
    return e.Expectation(x, body, weight) if weight and usable else None


def _over_member(body: Expr, variable: Variable, member: e.Indexed) -> Expr:
    x = replace(variable.symbol, name=variable.symbol.name + "''", plates=())
    indices = dict(zip(variable.indices, member.indices, strict=True))
    log_density = transform(
        variable.law.log_density(variable.element), lambda y: x if y == variable.element else None
    )
    bounds = [limit and substitute(limit, indices) for limit in variable.law.bounds]
    body = transform(body, lambda y: x if y == member else None)
    return e.Expectation(x, body, exp(substitute(log_density, indices)), *bounds)


def _under_measure(lowering: Lowering, node: Node, env: Env) -> Expr | None:
    measure = node[2]
    if measure.kind == "law" and not measure[0]:
        names = {x.value for x in symbols_in(node[0])}
        twins = [
            x.body[0]
            for x in lowering.scope.declarations.values()
            if x.is_law and x.body.value == measure.value
        ]
        twins = [
            x
            for x in twins
            if (y := subject_of(x))
            and not y.symbol.children
            and {y.symbol.value, y.symbol.value.lower()} & names
        ]
        if len(twins) != 1:
            return None
        twin = (
            twins[0]
            if twins[0].value in names or twins[0].kind != "symbol"
            else Node("symbol", twins[0].value.lower())
        )
        measure = measure.holding(twin, *measure.children[1:])
    variables = []
    for entry in members(measure[0]):
        variable, env = variable_of(lowering, entry, env)
        variables.append(variable)
    weight = lowering.lower(measure, env)
    if isinstance(weight, e.Opaque) and not lowering.mode.formal:
        return None
    bounds = (
        lower_law(lowering, measure, env).laws[0].bounds if measure.kind == "law" else (None, None)
    )
    variables.sort(key=lambda x: x.domain is not Domain.REAL)

    def mean(body: Expr) -> Expr:
        marginal = weight
        for x in variables:
            body, marginal = e.Expectation(x, body, marginal, *bounds), e.Integral(x, marginal)
        return body

    return moment_of(node, [lowering.sized(x, env) for x in node[0].children], mean)


def abstract_moment(lowering: Lowering, node: Node, env: Env) -> Expr | None:
    """On a space of three outcomes with arbitrary weights, where only the rules of means hold."""
    if node[1].children or (node[2] and node[2].kind != "symbol"):
        return None
    k = Symbol("\\omega''", Domain.INDEX, levels=e.as_expr(_OUTCOMES))
    weight = e.Opaque("probability", (k,))
    values = [lowering.sized(x, env._replace(outcome=k)) for x in node[0].children]
    if not any(k in value.free_symbols for value in values) and any(
        x.kind == "apply" or (len(x.value) == 1 and x.value.isupper()) for x in node[0].walk()
    ):
        return None
    return moment_of(
        node, values, lambda body: sum_over([k], weight * body) / sum_over([k], weight)
    )
