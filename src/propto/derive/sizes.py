"""Deriving with symbols for large literal sizes, since 10⁵ observations cannot be verified."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cache
from typing import Any

from propto.algebra.present import simplify
from propto.expr import nodes as n
from propto.expr.latex import latex
from propto.expr.nodes import Domain, Expr, Symbol
from propto.expr.traverse import map_children, walk
from propto.families.family import Family
from propto.model.model import Model

_LARGEST_LITERAL = 12
_SIZE_FIELDS = ("upper", "size", "rows", "cols")


def with_symbolic_sizes[Result](
    derive: Callable[..., Result], model: Model, *arguments: Any
) -> Result:
    """`derive(model, *arguments)`, found and verified for any size and then set to the model's."""
    nodes = walk(*(part for x in model.variables for part in (x.element, *x.law.parameters)))
    literals = {
        size: Symbol(latex(size), Domain.SIZE)
        for x in nodes
        if isinstance(x, Symbol)
        for size in (*x.shape, *x.plates)
        if isinstance(size, n.Number) and size.value > _LARGEST_LITERAL
    }
    if not literals:
        return derive(model, *arguments)
    found = derive(*_throughout((model, *arguments), _resizer(dict(literals.items()))))
    return _throughout(found, _resizer({new: old for old, new in literals.items()}))


def _resizer(sizes: Mapping[Expr, Expr]) -> Callable[[Expr], Expr]:
    """A number is replaced only where it is a size: 20 trials are not 20 observations."""

    def size(node: Expr) -> Expr:
        return sizes.get(node) or visit(node)

    @cache
    def visit(node: Expr) -> Expr:
        if isinstance(node, Symbol):
            event, plates = n.Shape(*map(size, node.event)), tuple(map(size, node.plates))
            levels = node.levels and size(node.levels)
            return sizes.get(node) or replace(node, event=event, plates=plates, levels=levels)
        if not isinstance(node, n.Binder | n.Identity | n.Filled) or isinstance(node, n.Integral):
            changed = map_children(node, visit)
            return changed if changed == node else _folded(changed)
        named = zip(node.__match_args__, node.fields, strict=True)
        rebuild: Any = type(node)
        return rebuild(*(x and (size if k in _SIZE_FIELDS else visit)(x) for k, x in named))  # type: ignore[no-any-return]

    return visit


def _folded(node: Expr) -> Expr:
    """20/2 + 1 as 11."""
    numbers = [x for x in node.children if isinstance(x, n.Number)]
    plain = isinstance(node, n.Add | n.Div | n.Mul) and len(numbers) > 1
    return simplify(node) if plain else node


def _throughout[Held](value: Held, change: Callable[[Expr], Expr]) -> Held:
    """A record or collection, with every expression in it changed."""
    held: Any = value
    if isinstance(held, Expr):
        held = change(held)
    elif isinstance(held, tuple | list | frozenset):
        held = getattr(held, "_make", type(held))(_throughout(x, change) for x in held)
    elif is_dataclass(held) and not isinstance(held, Family | type):
        held = replace(
            held, **{x.name: _throughout(getattr(held, x.name), change) for x in fields(held)}
        )
    return held  # type: ignore[no-any-return]
