"""Walking and rebuilding expressions, with substitution that never captures a bound variable."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from propto.expr.nodes import Binder, Derivative, Expr, Let, Named, Symbol


def walk(*roots: Expr) -> Iterator[Expr]:
    """Each distinct node, parents before their children, definitions included."""
    seen: set[Expr] = set()
    stack = list(reversed(roots))
    while stack:
        node = stack.pop()
        if node not in seen:
            seen.add(node)
            yield node
            stack.extend(reversed(node.children))


def map_children(node: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """The node with `change` applied to each child, bound variables included."""
    if not node.children:
        return node
    fields = tuple(
        change(field)
        if isinstance(field, Expr)
        else tuple(map(change, field))
        if isinstance(field, tuple)
        else field
        for field in node.fields
    )
    return node if fields == node.fields else type(node)(*fields)


def transform(
    node: Expr, change: Callable[[Expr], Expr | None], using: Symbol | None = None
) -> Expr:
    """Apply `change` once to every node, children first; None leaves a node as it is.

    With `using`, only the nodes in which that symbol is free are visited.
    """
    return _transform(change, using, {}, node)


def _transform(
    change: Callable[[Expr], Expr | None], using: Symbol | None, done: dict[Expr, Expr], node: Expr
) -> Expr:
    if using and using not in node.free_symbols:
        return node
    if node not in done:
        rebuilt = map_children(node, partial(_transform, change, using, done))
        done[node] = change(rebuilt) or rebuilt
    return done[node]


def substitute(node: Expr, values: Mapping[Symbol, Expr]) -> Expr:
    """Replace free symbols, all at once. A symbol with plates is replaced by another such."""
    relevant = {old: new for old, new in values.items() if old in node.free_symbols}
    if not relevant:
        return node
    if isinstance(node, Symbol):
        return relevant[node]
    if isinstance(node, Binder):
        return _substitute_under(node, relevant)
    if isinstance(node, Derivative):
        at = relevant.pop(node.variable, node.variable)
        if at != node.variable or any(node.variable in x.free_symbols for x in relevant.values()):
            dummy = fresh(node.variable, node, at, *relevant.values())
            body = substitute(node.body, {**relevant, node.variable: dummy})
            return Let(dummy, Derivative(body, dummy), at)
    return map_children(node, lambda child: substitute(child, relevant))


def _substitute_under(node: Binder, values: dict[Symbol, Expr]) -> Expr:
    inside, outside = node.scoped_children()
    inner = {old: new for old, new in values.items() if old != node.variable}
    variable = node.variable
    if any(variable in new.free_symbols for new in inner.values()):
        variable = inner[node.variable] = fresh(variable, *inside, *inner.values())
    rebuilt = iter(
        [
            variable,
            *(substitute(child, inner) for child in inside),
            *(substitute(child, values) for child in outside),
        ]
    )
    return map_children(node, lambda _: next(rebuilt))


def fresh(like: Symbol, *avoiding: Expr) -> Symbol:
    """A symbol like the given one whose name appears in none of the expressions."""
    taken = {node.name for node in walk(*avoiding) if isinstance(node, Symbol)}
    name = like.name
    spare = iter("jklmrstuv" if name in tuple("ijklm") else "")
    while name in taken:
        name = next(spare, None) or rf"\tilde{{{name}}}"
    return replace(like, name=name)


def expand_names(node: Expr) -> Expr:
    """Replace every named intermediate by its definition."""
    return transform(node, lambda part: part.body if isinstance(part, Named) else None)
