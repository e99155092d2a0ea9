"""The variables of a proportionality."""

from contextlib import suppress

from propto.expr import nodes as e
from propto.expr.nodes import Domain, Expr, ShapeError, Symbol
from propto.expr.traverse import walk
from propto.notes.syntax import Node, NotationError
from propto.reading import densities
from propto.reading.context import Env
from propto.reading.likelihoods import LIKELIHOODS
from propto.reading.lowering import Lowering
from propto.reading.terms import (
    DATA_WORDS,
    Subject,
    factors_of,
    is_density,
    is_observable,
    members,
    subject_of,
    without_log,
)
from propto.reading.variables import scope_model, variable_named


def varied_by(head: Node, lowering: Lowering) -> list[tuple[Expr, ...]]:
    """First what the head and the model say, then what a lax author might mean."""
    built = scope_model(lowering)
    targets: list[Expr] = []
    given: list[Expr] = []
    for term in (x for x in factors_of(without_log(head)) if x.kind == "apply"):
        targets += _arguments(lowering, term[0])
        given += _arguments(lowering, term[1])
    if without_log(head).value in LIKELIHOODS and all(
        is_observable(_base(x).name) for x in targets
    ):
        targets = [x for x in given if not is_observable(_base(x).name)] or targets  # ℓ(y | θ)
    if not targets:
        unknowns: list[Expr] = [
            x.symbol for x in built.model.variables if x.symbol not in built.leaves
        ]
        return [tuple(unknowns)] * bool(unknowns) + [(x,) for x in unknowns]
    leaves = (
        set(built.leaves)
        if built.variables
        else {_base(x) for x in targets if _base(x).name in "yYxXD"}
    )
    data = [x for x in targets if _base(x) in leaves and _base(x).name[0] != "\\"]
    data = [] if any(_base(x).name in DATA_WORDS for x in given) else data
    rest = tuple(dict.fromkeys(x for x in targets if x not in data))
    if rest or not is_density(without_log(head)):
        return [rest or tuple(targets)] + [
            (x,) for x in rest if len(rest) > 1 and not is_density(head)
        ]
    random = tuple(x for x in given if _base(x).name.removesuffix("^2") in lowering.symbols.random)
    random = random or tuple(x for x in given if _base(x).name.startswith("\\"))
    whole = tuple(map(_base, data))
    return list(dict.fromkeys(filter(None, [random, whole, *((x,) for x in random)])))


def targets_of(head: Node, lowering: Lowering) -> tuple[Expr, ...]:
    """What stands before the bar of the head."""
    core = without_log(head)
    return tuple(_arguments(lowering, core[0])) if is_density(core) else ()


def _arguments(lowering: Lowering, listed: Node) -> list[Expr]:
    found: list[Expr] = []
    for entry in (z for x in listed.children for y in members(x) for z in factors_of(y)):
        subject = subject_of(entry[1] if entry.kind == "relation" else entry)
        with suppress(NotationError, ShapeError):
            if subject and (whole := _variable_of(lowering, subject)):
                found.append(whole)
                continue
            value = lowering.symbol(subject.symbol, Env(), subject.squared) if subject else e.ONE
            while isinstance(value, e.Named):
                value = value.body
            member = isinstance(value, e.Indexed | e.Element) and entry.kind != "array"
            if (
                member
                and not lowering.mode.arrays
                and all(x.free_symbols for x in value.children[1:2])
            ):
                found.append(value)
            else:
                free = (
                    x
                    for x in value.free_symbols
                    if x.plates
                    or x.domain not in (Domain.SIZE, Domain.INDEX)
                    or x.name in lowering.symbols.random
                    or entry.kind == "relation"
                )
                found += sorted(free, key=repr)
    return found


def _variable_of(lowering: Lowering, subject: Subject) -> Symbol | None:
    """The array that a bare y stands for, or the variable that φ is a function of."""
    name, table = subject.symbol.value, lowering.symbols
    if source := densities.source_of(lowering, subject):
        return source.symbol
    if subject.symbol.children or subject.key in lowering.scope.definitions:
        return None
    variable = variable_named(lowering, name)
    if variable and variable.indices and table.kinds.get(subject.key, "S") == "S":
        own = (name, len(variable.indices))
        return table[own] if own in table.keys else variable.symbol
    return None


def _base(variable: Expr) -> Symbol:
    return next(x for x in walk(variable) if isinstance(x, Symbol))
