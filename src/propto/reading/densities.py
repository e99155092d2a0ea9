"""What `p(a | b)` means: a density of the scope's model."""

import re
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from propto.expr import nodes as e
from propto.expr.build import absolute, exp, multiply_all
from propto.expr.nodes import Domain, Expr, Symbol
from propto.expr.traverse import substitute
from propto.families import table as families
from propto.model.densities import confined, density, hidden, kernel
from propto.model.model import Variable
from propto.notes.syntax import NONE, Node, NotationError
from propto.reading.context import Env, Origin
from propto.reading.definitions import solved_for
from propto.reading.members import member_density
from propto.reading.terms import (
    DATA_WORDS,
    Subject,
    factors_of,
    keys_in,
    members,
    names_in,
    subject_of,
)
from propto.reading.variables import ScopeModel, scope_model, variable_named

if TYPE_CHECKING:
    from propto.reading.lowering import Lowering

OF_THE_MODEL = re.compile(r"\[\]|p|P|Pr|\\mathbb\{P\}|f|\\pi|\\xi|p\^\{\*\}|[fpP]_\{.*\}")
_THE_MODEL = ("m", "M", "H", "I", "\\mathcal{M}")
"""What may stand after a bar for the model as a whole. H_0 and M_1 are each one of several."""


@dataclass
class Query:
    """A density as a question to the model."""

    targets: list[Symbol] = field(default_factory=list)
    given: set[Symbol] = field(default_factory=set)
    values: dict[Symbol, Expr] = field(default_factory=dict)
    members: dict[Symbol, e.Indexed] = field(default_factory=dict)
    """The targets of which one member is meant."""
    below: Node = NONE
    """For a probability, the condition such as X ≤ x."""
    slopes: list[Expr] = field(default_factory=list)
    """The Jacobian of each target that is a function of one of the model's variables."""
    guessed: bool = False


def entries_of(node: Node) -> list[Node]:
    """A list, in which `φ Y` is two names with the comma lost."""
    found = [y for x in node.children for y in members(x)]
    return [
        y for x in found for y in (factors_of(x) if all(map(subject_of, factors_of(x))) else (x,))
    ]


def _refer(
    lowering: Lowering, entry: Node, env: Env, query: Query, default: Variable | None
) -> Variable | None:
    """The variable that an argument speaks of; its value goes into the query."""
    name, value = entry, entry
    if entry.kind == "relation":
        name, value = entry[0], entry[1]
        others = {x.value for x in value.walk() if x.value.isupper()} - {name.value}
        if others & set(lowering.scope.declarations):
            return None
    elif (
        entry.kind == "add"
        and default is None
        and all(x.has("number") and not names_in(x) for x in entry.children[1:])
    ):
        name = entry[0]  # the N + 1 of p(N + 1 | ·)
    subject = subject_of(name)
    if subject and lowering.mode.look_alikes and (meant := lowering.look_alike(subject.symbol)):
        subject = subject._replace(symbol=meant)
    variable = (
        variable_named(lowering, subject.symbol.value)
        if subject and not subject.transform
        else None
    )
    if variable is None or subject is None:
        if default is not None and entry.kind != "relation" and not default.indices:
            query.values[default.symbol] = lowering.lower(value, env)
            return default
        return None
    symbol = variable.symbol
    if subject.squared != symbol.name.endswith("^2"):
        return None
    if entry.kind == "relation" and entry.value != "=":
        query.below = entry
    elif (
        symbol.plates
        and subject.symbol.children
        and name.kind != "array"
        and not lowering.mode.arrays
    ):
        indices = tuple(lowering.lower(x, env) for x in subject.symbol.children)
        if len(indices) != len(symbol.plates):
            return None
        if symbol in query.targets:  # the x_{t-1} of p(x_t | x_{t-1})
            return variable
        query.members[symbol] = e.Indexed(symbol, indices)
        bound = env.get(subject.key) is not None
        if bound or name != value or subject.symbol.value != symbol.name.removesuffix("^2"):
            query.values[symbol] = lowering.lower(value, env)
    elif not symbol.plates:
        if subject.symbol.children and name.kind != "array":
            return None
        query.values[symbol] = lowering.lower(value, env) if name.kind != "array" else symbol
    elif (key := (subject.symbol.value, len(symbol.plates))) in lowering.symbols.keys:
        query.values[symbol] = replace(lowering.symbols[key], plates=symbol.plates)
    return variable


def source_of(lowering: Lowering, subject: Subject) -> Variable | None:
    """The scalar variable of which a symbol is a one-to-one function, as σ² is for φ = 1/σ²."""
    variables = scope_model(lowering).variables
    for definition in lowering.scope.definitions.get(subject.key, ())[:1]:
        sources = [key for key in definition.uses if key[0] in variables]
        if len(sources) == 1 and not sources[0][1] and solved_for(definition, sources[0]):
            variable = variables[sources[0][0]]
            simple = variable.symbol.is_scalar and not variable.symbol.domain.discrete
            return variable if simple and not variable.indices else None
    return None


def _transformed(lowering: Lowering, entry: Node, env: Env, query: Query) -> Variable | None:
    subject = subject_of(entry)
    variable = source_of(lowering, subject) if subject else None
    if (
        variable is None
        or variable.symbol not in (value := lowering.lower(entry, env)).free_symbols
    ):
        return None
    query.slopes.append(absolute(e.Derivative(value, variable.symbol)))
    return variable


def _query(lowering: Lowering, node: Node, env: Env) -> Query | None:
    built, query = scope_model(lowering), Query()
    label = node.value.partition("_{")[2][:-1]
    labels = (
        [variable_named(lowering, x) for x in re.split("[,|]", label.replace("\\mid", "|"))]
        if label
        else []
    )
    entries = (
        entries_of(node[0])
        if len(node[0].children) > 1 or node[0][0].kind != "mul"
        else [node[0][0]]
    )
    if not OF_THE_MODEL.fullmatch(node.value) or not all(labels):
        return None
    for place, entry in enumerate(entries):
        default = labels[place] if place < len(labels) else None
        if entry.value in DATA_WORDS and entry.value not in built.variables:
            query.targets += built.leaves
            continue
        variable = default and not default.indices and entry.kind != "relation" and default
        if variable:
            query.values[variable.symbol] = lowering.lower(entry, env)
        elif not (
            variable := _refer(lowering, entry, env, query, default)
            or _transformed(lowering, entry, env, query)
        ):
            return None
        query.targets.append(variable.symbol)
    for entry in entries_of(node[1]):
        condition_on(lowering, entry, env, query)
    query.given -= set(query.targets)
    return query if query.targets else None


def condition_on(lowering: Lowering, entry: Node, env: Env, query: Query) -> None:
    built = scope_model(lowering)
    _require_whole(lowering, entry, query)
    if entry.kind == "everything":
        query.given.update({x.symbol for x in built.model.variables} - built.predicted)
    elif entry.value in DATA_WORDS and entry.value not in built.variables:
        if built.leaves and set(built.leaves) <= set(query.targets):
            raise NotationError("the notes state no law for the data")
        query.given.update(built.leaves)
        for leaf in (x for x in built.leaves if len(x.name) == 1 and not x.plates):
            key = leaf.name.lower(), 0
            if key in lowering.symbols.keys and key not in lowering.scope.definitions:
                query.values[leaf] = lowering.symbols[key]
    elif variable := _refer(lowering, entry, env, query, None):
        query.given.add(variable.symbol)
    elif entry.kind == "relation":
        value = lowering.lower(entry[1], env)
        constant = lowering.lower(entry[0], env)
        if entry.value != "=" or not isinstance(constant, Symbol):
            raise NotationError("a condition is not understood")
        query.values[constant] = value
        query.given.add(constant)
    elif subject := subject_of(entry):
        plain = re.sub(r"^\\hat\{(.*?)\}(?=_|$)", r"\1", subject.symbol.value)
        if (
            plain != subject.symbol.value
            and plain in lowering.scope.constants
            and entry.kind != "array"
        ):
            constant = lowering.symbols[plain, 0]
            query.values[constant] = lowering.symbol(
                subject.symbol, env, constant.name.endswith("^2")
            )
            query.given.add(constant)
            return
        named = lowering.symbols.keys & {(subject.symbol.value, count) for count in range(4)}
        query.given.update(lowering.symbols[key] for key in named)
        if subject.key in lowering.scope.definitions:
            used = lowering.lower(entry, env).free_symbols & {
                x.symbol for x in built.model.variables
            }
            query.given.update(used)
            query.guessed |= len(used) > 1 or any(x.plates for x in used)
        elif subject.symbol.value not in lowering.scope.constants:
            rivals = bool(lowering.scope.reading.ledger.rivals)
            query.guessed |= subject.symbol.value not in _THE_MODEL or rivals
    else:
        query.guessed = True


def _require_whole(lowering: Lowering, entry: Node, query: Query) -> None:
    """A condition must fix a variable that has a law: y > c and y_1, …, y_{n-1} tell less."""
    built = scope_model(lowering)
    if entry.kind == "relation" and entry.value != "=":
        raise NotationError("an inequality after the bar is not worked out")
    name, _, label = (entry[0] if entry.kind == "relation" else entry).value.partition("_")
    if name in built.problems:
        raise NotationError(f"the law of {name} is not understood: {built.problems[name]}")
    variable = built.variables.get(name)
    if variable and variable.indices and variable.symbol not in query.targets:
        numbered = entry.kind == "symbol" and any(x.kind == "number" for x in entry.children)
        shorter = entry.kind == "array" and entry[0].kind == "add"
        if variable.symbol in built.leaves and (numbered or shorter or re.match(r"\{?[-1]", label)):
            raise NotationError("conditioning on part of the data is not worked out")


def answerable(lowering: Lowering, query: Query) -> bool:
    """Whether every symbol that would have to be averaged over has a law."""
    built = scope_model(lowering)
    random = {x.symbol for x in built.model.variables}
    upstream = built.ancestors({*query.targets, *(query.given & random)})
    direct = built.ancestors(set(query.targets), query.given)
    below = any(built.ancestors({x}) & set(query.targets) for x in query.given & random)
    lawless = {
        x
        for x in (upstream if below else direct) - random - query.given
        if x.name.removesuffix("^2") in lowering.symbols.random
    }
    return not lawless and not any(
        name in lowering.scope.declarations and set(query.targets) & _uses(lowering, name)
        for name in built.problems
        if below or len(query.given) > 1
    )


def _uses(lowering: Lowering, name: str) -> set[Symbol]:
    body = lowering.scope.declarations[name].body
    return {lowering.symbols[key] for key in keys_in(body) if key in lowering.symbols.declared}


def model_density(
    lowering: Lowering, node: Node, env: Env, also: frozenset[str] = frozenset()
) -> tuple[Expr, Query] | None:
    """The density and the query behind it, given `also` as well; None if the model cannot say."""
    query = _query(lowering, node, env)
    if query is None:
        return None
    built = scope_model(lowering)
    query.given |= {x.symbol for name, x in built.variables.items() if name in also} - set(
        query.targets
    )
    if not answerable(lowering, query):
        return None
    value, exact = _answer(lowering, built, query, env)
    value = value / multiply_all(query.slopes) if query.slopes else value
    kind = "guess" if query.guessed else "model" if exact else "loose"
    return lowering.named(
        node.value, localised(lowering, value, env, query.values), Origin(kind)
    ), query


def _answer(lowering: Lowering, built: ScopeModel, query: Query, env: Env) -> tuple[Expr, bool]:
    model, targets = built.model, query.targets
    random = {x.symbol for x in model.variables}
    given = query.given & random
    forward = not any(built.ancestors({x}) & set(targets) for x in given)
    first = model[targets[0]]
    direct = len(targets) == 1 and forward and first.parents & random <= given
    exact = (
        not (built.ancestors({*targets}, given) - given) & built.unnormalised if forward else True
    )
    if query.below:
        return _probability(lowering, density(model, targets, given), first, query, env), exact
    valued = any(x in query.values for x in query.members if x != targets[0])
    if direct and targets[0] in query.members and not valued:
        member = query.members[targets[0]]
        x = query.values.pop(targets[0], member)
        indices = dict(zip(first.indices, member.indices, strict=True))
        law = first.law.family(
            *(substitute(parameter, indices) for parameter in first.law.parameters)
        )
        if first.law.family is families.IMPROPER:
            return exp(substitute(first.law.parameters[0], indices)), exact
        return exp(law.log_density(x)), exact
    if set(targets) & set(query.members):
        if found := member_density(model, targets, given, query.members, query.values):
            query.values = {x: y for x, y in query.values.items() if x not in query.members}
            return found, exact
        if any(x in query.values for x in query.members) or hidden(model, targets, given):
            raise NotationError("the marginal law of one member of an array is not worked out")
        return kernel(model, targets, given), False
    if any(x in query.values for x in query.members):
        raise NotationError("conditioning on one member of an array is not worked out")
    query.guessed |= bool(query.members) and not forward
    return density(model, targets, given), exact


def _probability(
    lowering: Lowering, value: Expr, variable: Variable, query: Query, env: Env
) -> Expr:
    x, relation = variable.symbol, query.below
    if (
        len(query.targets) > 1
        or x.plates
        or not x.is_scalar
        or relation.value not in ("<", "\\leq", ">", "\\geq")
    ):
        raise NotationError("this probability is not worked out")
    limit = lowering.lower(relation[1], env)
    if x in limit.free_symbols:
        raise NotationError("this probability is not worked out")
    fixed = (y for y in scope_model(lowering).model.variables if y.symbol in query.given)
    value, lower, upper = confined(value, variable, fixed)
    if isinstance(limit, Symbol):
        lowering.restrict(limit, x.domain, lower, upper)
    is_tail = relation.value in (">", "\\geq")
    if x.domain.discrete:
        strict = relation.value in ("<", "\\geq")
        below = e.Sum(x, value, lower or e.ZERO, e.Call("ceil", (limit,)) - 1 if strict else limit)
        return 1 - below if is_tail else below
    start = lower or (e.ZERO if x.domain in (Domain.POSITIVE, Domain.UNIT) else -e.INFINITY)
    end = upper or (e.ONE if x.domain is Domain.UNIT else e.INFINITY)
    # One less the rest would lose a small tail in the error of quadrature.
    mass = e.Integral(x, value, *((limit, end) if is_tail else (start, limit)))
    inside = e.Indicator(start, "<=", limit) * e.Indicator(limit, "<=", end)
    return mass if isinstance(limit, Symbol) else e.Where(inside, mass, e.ZERO / e.ZERO)


def localised(lowering: Lowering, value: Expr, env: Env, values: dict[Symbol, Expr]) -> Expr:
    """A formula of the model at these values, and at those that enclosing functions have bound."""
    bound = {}
    for key, there in env.values:
        symbol = lowering.symbols[key] if key in lowering.symbols.keys else None
        if (
            symbol is not None
            and symbol in value.free_symbols
            and symbol.domain is not Domain.INDEX
        ):
            same = (key in env.squares) == (key in lowering.symbols.squared)
            bound[symbol] = (
                there if same else there ** (e.as_expr(2) if key not in env.squares else e.ONE / 2)
            )
    model = scope_model(lowering).model
    for variable in model.variables:
        point = values.get(variable.symbol)
        if isinstance(point, Symbol) and point != variable.symbol and not point.plates:
            lowering.restrict(point, variable.symbol.domain, *variable.law.bounds)
    changes = {old: new for old, new in {**bound, **values}.items() if old != new}
    if any(not old.shape.matches(new.shape) for old, new in changes.items()):
        raise NotationError("a value has another shape than its variable")
    return substitute(value, changes)
