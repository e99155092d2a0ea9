"""Lowering functions, densities, laws, moments, divergences and Fisher information."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from propto.expr import nodes as e
from propto.expr.build import add_all, exp, log, sum_over
from propto.expr.nodes import Domain, Expr, Shape, ShapeError, Symbol
from propto.expr.traverse import substitute, transform, walk
from propto.model.densities import innermost_first, kernel
from propto.model.model import Variable
from propto.notes.syntax import NONE, Node, NotationError
from propto.reading import densities
from propto.reading.binders import components, jacobian, variable_of
from propto.reading.densities import localised, scope_model, variable_named
from propto.reading.laws import lower_law, variables_of
from propto.reading.terms import is_density, key_of, keys_in, members, stem, subject_of, symbols_in

if TYPE_CHECKING:
    from propto.reading.lowering import Env, Handler, Lowering

LIKELIHOODS = {"\\mathcal{L}": False, "L": False, "\\ell": True, "LL": True, "l": True}
"""The names of the likelihood, and whether each is its logarithm."""
_INFORMATION = ("I", "\\mathcal{I}", "J")
_DIVERGENCES = ("KL", "D_{KL}", "D_{\\mathrm{KL}}", "D")
_OUTCOMES = 3


def _term(compute: Callable[[Lowering, Node, Env], Expr | None]) -> Handler:
    """A term is what the model makes it, what the notes say it is, or else an unknown function."""

    def handler(lowering: Lowering, node: Node, env: Env, want: Shape | None) -> Expr:
        terms = lowering.mode.terms
        sources = {"opaque": (), "stated": (_stated, compute)}.get(terms, (compute, _stated))
        for source in sources:
            with suppress(NotationError):
                if (value := source(lowering, node, env)) is not None:
                    return value
        return _opaque(lowering, node, env)

    return handler


def computed(lowering: Lowering, node: Node, env: Env) -> Expr | None:
    """What the model alone says of a term."""
    return _moment(lowering, node, env) if node.kind == "moment" else _function(lowering, node, env)


def _function(lowering: Lowering, node: Node, env: Env) -> Expr | None:
    from propto.reading.lowering import Origin

    if is_density(node):
        if lowering.mode.terms == "abstract":
            return densities.abstract_density(lowering, node, env)
        return (
            _rival(lowering, node, env)
            or (densities.model_density(lowering, node, env) or (None,))[0]
        )
    if node.value in _DIVERGENCES and node[1].value:
        return _divergence(lowering, node, env)
    if node.value.startswith("F_{") and len(node[0].children) == 1:
        below = Node("relation", "\\leq", (Node("symbol", node.value[3:-1]), node[0][0]))
        return _function(lowering, node.become("apply", "P", node[0].holding(below), node[1]), env)
    value = None
    if node.value in LIKELIHOODS:
        value = likelihood(lowering, node[0], env)
        value = log(value) if value and LIKELIHOODS[node.value] else value
    elif node.value in _INFORMATION and not node[1].children:
        value = _information(lowering, node, env)
    return value and lowering.named(
        node.value,
        value,
        Origin(
            "guess"
            if node.value in "IJLl" and not lowering.scope.speaks_of("likelihood|information")
            else "model"
        ),
    )


def _stated(lowering: Lowering, node: Node, env: Env) -> Expr | None:
    from propto.reading.lowering import Origin

    if lowering.mode.terms == "abstract" or node in env.expanding:
        return None
    if node.kind == "apply" and (definition := lowering.definition(key_of(node), env)):
        written = (*node[0].children, *node[1].children)
        if not is_density(node) or len(written) == 1 or node == definition.head:
            arguments = [lowering.lower(x, env) for x in written]
            value = lowering.expand(definition, arguments, env)
            return value and lowering.named(
                node.value, value, Origin("definition", node.value, definition)
            )
    chains = lowering.scope.thread(node)
    earlier = [x for x in chains if x.position < lowering.position]
    inner = env._replace(expanding=(*env.expanding, node))
    for chain in [*earlier[:-3:-1], *(x for x in chains if x.position > lowering.position)][:3]:
        for number in range(len(chain.sides) - 1, 0, -1):
            tree, relations = chain.sides[number].tree, set(chain.relations[:number])
            if (
                tree
                and relations <= {"=", ":=", "\\propto"}
                and node not in tree.walk()
                and len(env.expanding) < 4
            ):
                with suppress(NotationError, ShapeError):
                    value = lowering.sized(lowering.with_variate(tree, node), inner)
                    return lowering.named(
                        node.value, value, Origin("loose" if "\\propto" in relations else "stated")
                    )
    return None


def _opaque(lowering: Lowering, node: Node, env: Env) -> Expr:
    if node.kind == "moment":
        bound = tuple(value for key, value in env.values if key in keys_in(node))
        shape = _moment_of(
            node, [lowering.sized(x, env) for x in node[0].children], lambda x: x
        ).shape
        return e.Opaque(repr(node), bound, *shape)
    name, arguments = f"{node.value}{len(node[0].children)}", []
    for entry in (*node[0].children, *node[1].children):
        try:
            arguments.append(lowering.sized(entry, env))
        except (NotationError, ShapeError):
            name += repr(entry)
            arguments += [value for key, value in env.values if key in keys_in(entry)]
    if env.outcome is not None and not is_density(node) and not arguments:
        arguments.append(env.outcome)
    return e.Opaque(name, tuple(arguments), *lowering.symbols.shape(key_of(node)))


def _law(lowering: Lowering, node: Node, env: Env, _: Shape | None) -> Expr:
    if not node[0] and node.value == "Beta" and len(node.children) == 4:
        return e.Call("beta", tuple(lowering.lower(x, env) for x in node.children[2:]))
    found = lower_law(lowering, node, env)
    for x, law in zip(found.variates, found.laws, strict=True):
        lowering.bounds.update(
            dict.fromkeys(Variable(x, law).bounds if isinstance(x, Symbol) else ())
        )
    return exp(found.log_density)


def _labelled(lowering: Lowering, label: str, env: Env) -> Variable | None:
    """The law that stands after `P:` or `Q:`."""
    scope = lowering.scope
    for declaration in (*scope.reading.ledger.rivals, *scope.declarations.values()):
        if (
            declaration.chain.label == label
            and declaration.chain.section == scope.chains[0].section
        ):
            return next(variables_of(lowering, declaration, env))
    return None


def _rival(lowering: Lowering, node: Node, env: Env) -> Expr | None:
    from propto.reading.lowering import Origin

    variable = _labelled(lowering, node.value.upper(), env) if node.value in "pq" else None
    if variable is None or node[1].children or len(node[0].children) != 1 or variable.indices:
        return None
    entry = node[0][0]
    x = lowering.lower(entry[1] if entry.kind == "relation" and entry.value == "=" else entry, env)
    return lowering.named(node.value, exp(variable.law.log_density(x)), Origin("model"))


def _divergence(lowering: Lowering, node: Node, env: Env) -> Expr | None:
    if len(node[0].children) != 1 or len(node[1].children) != 1:
        return None
    one, other = node[0][0], node[1][0]
    if is_density(one) and is_density(other):
        ratio = Node("call", "log", (Node("div", "", (one, other)),))
        return _moment(
            lowering, Node("moment", "E", (Node("tuple", "", (ratio,)), Node("tuple"), one)), env
        )
    first, second = (_labelled(lowering, x.value, env) for x in (one, other))
    if not first or not second or first.indices:
        return None
    x = first.symbol
    logs = first.law.log_density(x), second.law.log_density(x)
    return e.Expectation(x, logs[0] - logs[1], exp(logs[0]), *first.law.bounds)


# Likelihood and information


def _parameters(lowering: Lowering, arguments: Node, env: Env) -> tuple[list[Node], list[Variable]]:
    """The parameters that a likelihood is a function of, and the data that depend on them."""
    built = scope_model(lowering)
    entries = [y for x in arguments.children for y in components(lowering, x, env)]
    subjects = [subject_of(x) for x in entries]
    if not all(subjects) or built.problems:
        return [], []
    names = {
        stem(x.symbol.value) if x.symbol.value.startswith("\\hat") else x.symbol.value
        for x in subjects
        if x
    }
    data = [built.model[x] for x in built.leaves if x.name not in names]
    data = [x for x in data if not names or names & {y.name.removesuffix("^2") for y in x.parents}]
    data = [x for x in data if "*" not in x.symbol.name and "tilde" not in x.symbol.name]
    own = [x for x in data if x.symbol.name in ("y", "Y")]
    return entries, own or data


def likelihood(lowering: Lowering, arguments: Node, env: Env) -> Expr | None:
    entries, data = _parameters(lowering, arguments, env)
    if not data:
        return None
    query = densities.Query()
    for entry in entries:
        densities.condition_on(lowering, entry, env, query)
    if query.guessed:
        return None
    return localised(lowering, exp(add_all(x.log_density for x in data)), env, query.values)


def _information(lowering: Lowering, node: Node, env: Env) -> Expr | None:
    entries, data = _parameters(lowering, node[0], env)
    if not data:
        return None
    variables = [variable_of(lowering, entry, env)[0] for entry in entries]
    terms = []
    for observation in data:
        x = replace(observation.symbol, name="y''", plates=())
        log_density = transform(
            observation.law.log_density(observation.element),
            lambda y, o=observation, x=x: x if y == o.element else None,  # type: ignore[misc]
        )
        if not set(variables) <= log_density.free_symbols:
            return None
        curvature = -jacobian(log_density, [variables, variables])
        mean = e.Expectation(x, curvature, exp(log_density), *observation.law.bounds)
        terms.append(mean if lowering.mode.arrays else sum_over(observation.indices, mean))
    return localised(lowering, add_all(terms), env, {})


# Moments


def _moment_of(node: Node, values: list[Expr], mean: Callable[[Expr], Expr]) -> Expr:
    if len(values) > 1 + (node.value == "Cov"):
        raise NotationError(f"{node.value} has too many arguments")
    if node.value == "E":
        return mean(values[0])
    centred = [value - mean(value) for value in values]
    return mean(centred[0] * centred[-1].T)


def is_random(lowering: Lowering, node: Node) -> bool:
    random = lowering.symbols.averaged
    return node.value in random or (node.value.upper() in random and len(node.value) == 1)


def _moment(lowering: Lowering, node: Node, env: Env) -> Expr | None:
    from propto.reading.lowering import Origin

    measure = node[2]
    if is_density(measure) or measure.kind == "law":
        return _under_measure(lowering, node, env)
    if lowering.mode.terms == "abstract":
        return _abstract_moment(lowering, node, env)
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
    value = _moment_of(node, values, lambda body: expectation(lowering, body, query.given))
    # With nothing after a bar, the mean of a parameter may be the prior's or the posterior's.
    ambiguous = not conditions.children and not set(query.targets) <= set(built.leaves)
    origin = Origin("guess" if query.guessed or query.members or named or ambiguous else "model")
    return lowering.named(
        node.value, substitute(value, {x: y for x, y in query.values.items() if x != y}), origin
    )


def expectation(lowering: Lowering, body: Expr, given: set[Symbol]) -> Expr:
    """The mean over the model's variables in the body, and over their ancestors, one at a time."""
    built = scope_model(lowering)
    given = given & {x.symbol for x in built.model.variables}
    hidden = built.ancestors(set(body.free_symbols) - given, given) - given
    variables = [x for x in built.model.variables if x.symbol in hidden]
    forward = not any(built.ancestors({x}) & hidden for x in given)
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
        body = e.Expectation(x, body, weight, *((None, None) if x.plates else variable.law.bounds))
    return body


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

    return _moment_of(node, [lowering.sized(x, env) for x in node[0].children], mean)


def _abstract_moment(lowering: Lowering, node: Node, env: Env) -> Expr | None:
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
    return _moment_of(
        node, values, lambda body: sum_over([k], weight * body) / sum_over([k], weight)
    )


def bare_likelihood(lowering: Lowering, node: Node, env: Env) -> Expr | None:
    """A lone 𝓛, as in ∂ log 𝓛 / ∂θ."""
    from propto.reading.lowering import Origin

    value = likelihood(lowering, NONE, env) if node.value in ("\\mathcal{L}", "\\ell") else None
    if value is None or node.value in lowering.scope.constants:
        return None
    return lowering.named(
        node.value, log(value) if LIKELIHOODS[node.value] else value, Origin("model")
    )


HANDLERS: dict[str, Handler] = {"apply": _term(_function), "moment": _term(_moment), "law": _law}
