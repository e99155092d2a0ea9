"""Lowering the terms of probability: functions, densities, laws and divergences."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from propto.expr import nodes as e
from propto.expr.build import exp, log, sqrt
from propto.expr.nodes import Expr, Shape, ShapeError, Symbol
from propto.expr.traverse import substitute
from propto.model.model import Variable
from propto.notes.syntax import NONE, Node, NotationError
from propto.reading import densities
from propto.reading.abstract import abstract_density
from propto.reading.context import Env, Origin
from propto.reading.declarations import NEARBY, density_of
from propto.reading.laws import lower_law, variables_of
from propto.reading.likelihoods import INFORMATION, JEFFREYS, LIKELIHOODS, information, likelihood
from propto.reading.moments import moment, moment_of
from propto.reading.terms import is_density, key_of, keys_in, stem, subject_of, symbols_in, topic_of

if TYPE_CHECKING:
    from propto.reading.lowering import Handler, Lowering

_DIVERGENCES = ("KL", "D_{KL}", "D_{\\mathrm{KL}}", "D")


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


def _function(lowering: Lowering, node: Node, env: Env) -> Expr | None:
    if node.value.endswith("'") and stem(node.value) not in ("p", "q", "\\pi"):
        return _slope(lowering, node, env)
    if JEFFREYS.fullmatch(node.value) and not node[1].children:
        fisher = information(lowering, node, env)
        return fisher and lowering.named(node.value, sqrt(e.Det(fisher)), Origin("guess"))
    if is_density(node):
        if lowering.mode.terms == "abstract":
            return abstract_density(lowering, node, env)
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
    elif node.value in INFORMATION and not node[1].children:
        value = information(lowering, node, env)
    return value and lowering.named(
        node.value,
        value,
        Origin(
            "guess"
            if node.value in "IJLl" and not lowering.scope.speaks_of("likelihood|information")
            else "model"
        ),
    )


def _slope(lowering: Lowering, node: Node, env: Env) -> Expr | None:
    """f′(x), where f is known. The prime may also only name another function."""
    if len(node[0].children) != 1:
        return None
    x = Node("symbol", "\\xi''")
    argument = lowering.lower(node[0][0], env)
    subject = subject_of(node[0][0])
    if subject and isinstance(argument, Symbol) and not argument.plates:
        x, variable = node[0][0], argument
    else:
        variable = Symbol(x.value, event=argument.shape)
        env = env.bind(key_of(x), variable)
    body = lowering.lower(node.become("apply", node.value[:-1], node[0].holding(x), node[1]), env)
    if e.Opaque in body.kinds or variable not in body.free_symbols:
        return None
    slope = substitute(
        e.Derivative(body, variable), {variable: argument} if variable != argument else {}
    )
    return lowering.named(node.value, slope, Origin("guess"))


def _stated(lowering: Lowering, node: Node, env: Env) -> Expr | None:
    if lowering.mode.terms == "abstract" or node in env.expanding:
        return None
    own = node if is_density(node) else NONE
    if node.kind == "apply" and (definition := lowering.definition(key_of(node), env, own)):
        written = (*node[0].children, *node[1].children)
        if not is_density(node) or len(written) == 1 or node == definition.head:
            arguments = [lowering.lower(x, env) for x in written]
            value = lowering.expand(definition, arguments, env)
            # p_J(ψ) need not be p_J(θ) at ψ: a density is often named by its argument.
            renamed = is_density(node) and node != definition.head and written[0].kind == "symbol"
            origin = Origin("stated" if renamed else "definition", node.value, definition)
            return value and lowering.named(node.value, value, origin)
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
                and chain.sides[number] not in lowering.discredited
                and len(env.expanding) < 4
            ):
                with suppress(NotationError, ShapeError):
                    value = lowering.sized(lowering.with_variate(tree, node), inner)
                    lowering.sources.add(chain.sides[number])
                    return lowering.named(
                        node.value, value, Origin("loose" if "\\propto" in relations else "stated")
                    )
    law = _stated_law(lowering, node) if is_density(node) else NONE
    return lowering.named(node.value, lowering.lower(law, inner), Origin("stated")) if law else None


def _moment(lowering: Lowering, node: Node, env: Env) -> Expr | None:
    """E[f(θ) | y] under the model, or else under the law that a line just before gives to θ | y."""
    if (value := moment(lowering, node, env)) or lowering.mode.terms == "abstract":
        return value
    for symbol in symbols_in(node[0]) if node[1].children and not node[2] else ():
        density = Node("apply", "p", (Node("tuple", "", (symbol,)), node[1]))
        if law := _stated_law(lowering, density):
            value = moment(lowering, node.holding(node[0], Node("tuple"), law), env)
            return value and lowering.named(node.value, value, Origin("stated"))
    return None


def _stated_law(lowering: Lowering, node: Node) -> Node:
    """The law that a line just before gives with ~ for this density."""
    chains = lowering.scope.reading.chains[max(lowering.position - NEARBY, 0) : lowering.position]
    for chain in (x for x in chains[::-1] if x.relations == ["\\sim"]):
        law = chain.sides[1].tree
        if law.kind == "law" and topic_of(density_of(chain, 1)) == topic_of(node):
            if chain.sides[1] in lowering.discredited:
                break
            lowering.sources.add(chain.sides[1])
            return lowering.with_variate(law, node)
    return NONE


def _opaque(lowering: Lowering, node: Node, env: Env) -> Expr:
    if node.kind == "moment":
        bound = tuple(value for key, value in env.values if key in keys_in(node))
        shape = moment_of(
            node, [lowering.sized(x, env) for x in node[0].children], lambda x: x
        ).shape
        return e.Opaque(repr(node), bound, *shape)
    name, arguments = f"{node.value}{len(node[0].children)}", []
    for entry in (*node[0].children, *node[1].children):
        try:
            arguments.append(lowering.sized(entry, env))
        except NotationError, ShapeError:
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
            variable = next(variables_of(lowering, declaration, env))
            own = (x for x in variable.bounds if x.element is not variable.element)
            lowering.bounds.update(dict.fromkeys(own))
            return variable
    return None


def _rival(lowering: Lowering, node: Node, env: Env) -> Expr | None:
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
        return moment(
            lowering, Node("moment", "E", (Node("tuple", "", (ratio,)), Node("tuple"), one)), env
        )
    first, second = (_labelled(lowering, x.value, env) for x in (one, other))
    if not first or not second or first.indices:
        return None
    x = first.symbol
    logs = first.law.log_density(x), second.law.log_density(x)
    return e.Expectation(x, logs[0] - logs[1], exp(logs[0]), *first.law.bounds)


HANDLERS: dict[str, Handler] = {"apply": _term(_function), "moment": _term(_moment), "law": _law}
