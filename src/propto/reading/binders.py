"""Lowering sums, products, integrals and derivatives."""

from dataclasses import replace
from typing import TYPE_CHECKING

from propto.expr import nodes as e
from propto.expr.nodes import Domain, Expr, Shape, Symbol
from propto.expr.traverse import fresh, substitute, transform, walk
from propto.model.model import Bound
from propto.notes.syntax import Node, NotationError
from propto.reading.context import Env
from propto.reading.terms import key_of, keys_in, members, subject_of

if TYPE_CHECKING:
    from propto.reading.lowering import Handler, Lowering

_SERIES = {"sum": e.Sum, "prod": e.Product, "max": e.Maximum}


def _series(lowering: Lowering, node: Node, env: Env, want: Shape | None) -> Expr:
    key, table = key_of(node[0]), lowering.symbols
    lower, upper = (lowering.lower(x, env) if x else None for x in node.children[1:3])
    if key[1]:
        index = replace(table[key], name=f"{key[0]}'", plates=(), domain=Domain.COUNT)
    elif key[0] == "\\iota":
        taken = {name for name, _ in (*table.keys, *(x for x, _ in env.values))} - table.indices
        letter = next((x for x in "jkl" if x not in taken and (x, 0) not in keys_in(node)), key[0])
        index = Symbol(letter, Domain.INDEX, levels=upper)
    elif key[0] in table.indices or (upper and not lower):
        upper = upper or table.levels(key[0])
        whole = table.levels(key[0]) if upper == e.INFINITY else upper
        index = Symbol(
            key[0], Domain.INDEX, levels=whole.body if isinstance(whole, e.Named) else whole
        )
    else:
        index = replace(table[key], domain=Domain.COUNT) if key in table.size_keys else table[key]
    if any(index in value.free_symbols for known, value in env.values if known != key):
        index = fresh(index, *(value for _, value in env.values))
    body = lowering.lower(node[3], env.bind(key, index), want)
    if lower and upper and lower.free_symbols and upper.free_symbols:
        _keep_in_order(lowering, lower, upper)
    if upper is None and node.kind == "sum":
        return _integral_of(lowering, index, body, None, None, summed=True)
    if node.kind == "stack" and upper:
        return e.Stack(index, body, upper)
    return _SERIES[node.kind](index, body, lower or e.ONE, upper or e.INFINITY)


def _keep_in_order(lowering: Lowering, lower: Expr, upper: Expr) -> None:
    """Nobody means a sum from a to b where b is below a."""
    if isinstance(lower, Symbol) and lower.domain is Domain.COUNT:
        lowering.bounds[Bound(lower, upper=upper)] = None
    if isinstance(upper, Symbol) and upper.domain is Domain.COUNT:
        lowering.bounds[Bound(upper, lower=lower)] = None


def variable_of(lowering: Lowering, node: Node, env: Env) -> tuple[Symbol, Env]:
    """The symbol that `dx` or `dσ²` names, and an environment in which it is no longer defined."""
    subject = subject_of(node)
    if not subject or subject.transform or (subject.symbol.children and node.kind != "array"):
        raise NotationError("the variable of an integral or derivative is not a plain symbol")
    key, table = subject.key, lowering.symbols
    if (key[0], 1) in table.declared and key not in table.declared:
        key = key[0], 1
    symbol = table[key]
    if subject.squared != (key in table.squared):
        symbol = Symbol(key[0] + "^2" * subject.squared, Domain.POSITIVE)
    if symbol.domain is Domain.SIZE:
        symbol = replace(symbol, domain=Domain.POSITIVE)
    return symbol, env if symbol.plates else env.bind(key, symbol, subject.squared)


def _integral(lowering: Lowering, node: Node, env: Env, want: Shape | None) -> Expr:
    subject = subject_of(node[0])
    if subject and subject.symbol.children and node[0].kind != "array" and not subject.transform:
        array = lowering.symbols[subject.key]
        variable = replace(array, name=f"{array.name}'", plates=())
        inner = env.bind(subject.key, variable)
    else:
        variable, inner = variable_of(lowering, node[0], env)
    limits = [lowering.lower(x, env) if x else None for x in node.children[1:3]]
    if any(mark in node.value for mark in "<>=") or "\\leq" in node.value:
        raise NotationError("the region of an integral is not understood")
    if not variable.is_scalar:
        limits = [None, None]
    if node.value == "\\mathbb{R}" and variable.domain is Domain.REAL:
        limits = [-e.INFINITY, e.INFINITY]
    return _integral_of(
        lowering, variable, lowering.lower(node[3], inner, want), limits[0], limits[1]
    )


def _integral_of(
    lowering: Lowering,
    x: Symbol,
    body: Expr,
    lower: Expr | None,
    upper: Expr | None,
    summed: bool = False,
) -> Expr:
    support = next((y for y in lowering.bounds if y.element == x), None)
    if support and any(lowering.origins.get(y) for y in walk(body)):  # a density is zero outside it
        lower = support.lower if lower in (None, -e.INFINITY) and support.lower else lower
        upper = support.upper if upper in (None, e.INFINITY) and support.upper else upper
    if not lowering.mode.formal or x.plates:
        if x.domain.discrete and summed and lower and upper:
            return e.Sum(x, body, lower, upper)
        return e.Integral(x, body, lower, upper)
    # Any linear functional will do, so take one with two nodes: only a true identity survives it.
    nodes = replace(x, name=f"{x.name}'", plates=(e.as_expr(2),))
    k = Symbol("\\kappa'", Domain.INDEX, levels=e.as_expr(2))
    finite = [y for y in (lower, upper) if y is not None and y.free_symbols]
    region = f"measure {[y for y in (lower, upper) if y not in finite] if finite else ''}"
    if not finite and (lower, upper) not in ((None, None), _whole(x)):
        region += repr((lower, upper))
    return e.Sum(k, e.Opaque(region, (k, *finite)) * e.Let(x, body, nodes[k]), e.ONE, e.as_expr(2))


def _whole(x: Symbol) -> tuple[Expr, Expr]:
    ranges = {Domain.POSITIVE: (e.ZERO, e.INFINITY), Domain.UNIT: (e.ZERO, e.ONE)}
    return ranges.get(x.domain, (-e.INFINITY, e.INFINITY))


def components(lowering: Lowering, node: Node, env: Env) -> tuple[Node, ...]:
    """The entries of a tuple, or of the tuple that a symbol such as θ is defined as."""
    if node.kind == "symbol":
        known = lowering.scope.definitions.get(key_of(node)) or lowering.scope.settings.get(
            key_of(node)
        )
        for definition in known or ():
            entries = members(definition.bodies[0])
            if (
                len(entries) > 1
                and all(map(subject_of, entries))
                and definition.chain.position <= lowering.position
            ):
                return entries
    return members(node)


def _derivative(lowering: Lowering, node: Node, env: Env, _: Shape | None) -> Expr:
    layers: list[tuple[tuple[Node, ...], bool]] = []
    while node.kind == "derivative" and len(layers) < 2:
        by = node[1][0] if node[1].kind == "transpose" else node[1]
        layers.append((components(lowering, by, env), node[1].kind == "transpose"))
        node = node[0]
    inner, entries = env, {}
    for entry in (x for listed, _ in layers for x in listed):
        subject = subject_of(entry)
        if subject and subject.symbol.children and not subject.transform:
            entries[entry] = Symbol(
                f"{subject.symbol.value}'", lowering.symbols[subject.key].domain
            )
        else:
            entries[entry], inner = variable_of(lowering, entry, inner)
    body = lowering.lower(node, inner)
    at = {variable: lowering.lower(entry, env) for entry, variable in entries.items()}
    for variable, value in at.items():
        if isinstance(value, e.Indexed | e.Element):
            body = isolated(body, value, variable)
    variables = [[entries[x] for x in listed] for listed, _ in reversed(layers)]
    if len(at) == len(layers) == 1 and (slope := _by_chain_rule(body, *next(iter(at.items())))):
        return slope
    if not all(x in body.free_symbols for x in variables[0]) and (
        len(variables[0]) == 1
        and body.free_symbols
        and node.kind in ("symbol", "apply", "call", "moment")
    ):
        raise NotationError("it is not known how the function depends on the variable")
    result = jacobian(body, variables)
    if len(layers) == 1 and layers[0][1] and body.is_scalar:
        result = result.T
    return substitute(result, {x: value for x, value in at.items() if x != value})


def _by_chain_rule(body: Expr, variable: Symbol, value: Expr) -> Expr | None:
    """dλ/dφ, where φ is defined as a function of λ alone."""
    if not isinstance(value, e.Named) or len(value.free_symbols) != 1:
        return None
    (source,) = value.free_symbols
    if (
        source not in body.free_symbols
        or source.plates
        or not (source.is_scalar and value.is_scalar)
    ):
        return None
    whole = substitute(body, {variable: value})
    return e.Derivative(whole, source) / e.Derivative(value, source)


def jacobian(body: Expr, variables: list[list[Symbol]]) -> Expr:
    """The gradient in one list of variables, or the block Hessian in two."""
    firsts = [e.Derivative(body, x) for x in variables[0]]
    if len(variables) == 1:
        return firsts[0] if len(firsts) == 1 else e.Blocks(tuple(firsts), 1)
    blocks = [
        e.Derivative(first, x).T
        if first.is_scalar and not x.is_scalar and len(firsts) > 1
        else e.Derivative(first, x)
        for first in firsts
        for x in variables[1]
    ]
    return blocks[0] if len(blocks) == 1 else e.Blocks(tuple(blocks), len(variables[1]))


def isolated(body: Expr, entry: e.Indexed | e.Element, variable: Symbol) -> Expr:
    """The body with one member of an array replaced by a variable, wherever that member appears."""
    if isinstance(entry, e.Element):
        if not isinstance(entry.matrix, Symbol) or entry.matrix.shape.cols != e.ONE:
            raise NotationError("an entry of a matrix cannot be varied alone")
        vector, size = entry.matrix, entry.matrix.shape.rows
        k = Symbol("\\iota'", Domain.INDEX, levels=size)
        chosen = e.Where(e.Indicator(k, "=", entry.row), variable, e.Element(vector, k))
        return e.Let(vector, body, e.Stack(k, chosen, size))
    fixed = {
        x: replace(x, name=x.name + "''") for index in entry.indices for x in index.free_symbols
    }
    marks = [substitute(index, fixed) for index in entry.indices]

    def change(node: Expr) -> Expr | None:
        if not isinstance(node, e.Indexed) or node.base != entry.base:
            return None
        tests = tuple(e.Indicator(a, "=", b) for a, b in zip(node.indices, marks, strict=True))
        return e.Where(e.Mul(tests), variable, node)

    changed = transform(body, change, entry.base)
    for index, mark in fixed.items():
        changed = e.Let(mark, changed, index)
    return changed


def _at(lowering: Lowering, node: Node, env: Env, want: Shape | None) -> Expr:
    variable, inner = variable_of(lowering, node[1], env)
    return e.Let(variable, lowering.lower(node[0], inner, want), lowering.lower(node[2], env))


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(_SERIES, _series),
    "stack": _series,
    "integral": _integral,
    "derivative": _derivative,
    "at": _at,
}
