"""Laws with SymPy parameters, and the `Model` that a dictionary of them states."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import sympy

from propto.expr import nodes as n
from propto.expr.counterparts import Sympy
from propto.expr.names import python_name
from propto.expr.nodes import Domain, Expr, Symbol
from propto.expr.symbolic import Bridge
from propto.families.family import Family, JointFamily, Law, Slot
from propto.families.table import FAMILIES, IMPROPER, JOINT_FAMILIES
from propto.model.model import Model, ModelError, Variable

_ARRAYS = (sympy.Symbol, sympy.MatrixSymbol, sympy.Indexed)


@dataclass(frozen=True)
class Written:
    """A law as a script wrote it."""

    family: Family | JointFamily
    convention: str
    arguments: tuple[Sympy, ...]


def _maker(family: Family | JointFamily) -> Callable[..., Written]:
    def make(*arguments: Sympy, **named: Sympy) -> Written:
        given = {word.replace("_", " "): value for word, value in named.items()}
        for convention in (", ".join(family.parameters), *family.conventions):
            words = convention.split(", ")
            if len(arguments) <= len(words) and set(words[len(arguments) :]) == given.keys():
                values = (*arguments, *(given[word] for word in words[len(arguments) :]))
                return Written(family, convention, values)
        raise ModelError(f"{family.name} takes ({') or ('.join(family.conventions)})")

    return make


_ALL: tuple[Family | JointFamily, ...] = (*FAMILIES, *JOINT_FAMILIES)
LAWS = {x.name: _maker(x) for x in _ALL if x is not IMPROPER}
"""By family name. Positional arguments are the family's own parameters; keywords choose others."""


def Flat(kernel: Sympy = 1) -> Written:
    """A prior known up to a factor, and perhaps improper: `Flat(1 / phi)`."""
    return Written(IMPROPER, "log kernel", (sympy.log(kernel, evaluate=False),))


def build_model(
    bridge: Bridge, statements: Mapping[Sympy, Written], observed: Iterable[Sympy]
) -> Model:
    for left, written in statements.items():
        if not isinstance(written, Written):
            raise ModelError(f"the right side of {left} is not a law")
        _declare(bridge, left, written)
    for written in statements.values():
        for argument, slot in zip(
            written.arguments, written.family.slots(written.convention), strict=True
        ):
            _narrow(bridge, argument, slot)
    variables = [x for left, law in statements.items() for x in _variables(bridge, left, law)]
    data = frozenset(map(bridge.symbol, observed))
    for symbol in data - {x.symbol for x in variables}:
        raise ModelError(f"{symbol.name} is observed but has no law")
    return Model(tuple(reversed(variables)), data)


def _sides(left: Sympy, family: Family | JointFamily) -> list[tuple[Sympy, Slot]]:
    slots = family.variates if isinstance(family, JointFamily) else (family.variate,)
    sides = left if isinstance(left, tuple) else (left,)
    if len(sides) != len(slots):
        raise ModelError(f"{family.name} is the law of {len(slots)} variables, not of {left}")
    return list(zip(sides, slots, strict=True))


def _declare(bridge: Bridge, left: Sympy, written: Written) -> None:
    for side, slot in _sides(left, written.family):
        if slot.domain is Domain.INDEX:
            bridge.declare(side, domain=slot.domain, levels=bridge.ours(written.arguments[0].rows))
        elif slot.domain is not Domain.REAL:
            scalar = bridge.symbol(side).is_scalar and slot.domain is Domain.POSITIVE_DEFINITE
            bridge.declare(side, domain=Domain.POSITIVE if scalar else slot.domain)


def _narrow(bridge: Bridge, argument: Sympy, slot: Slot) -> None:
    """A symbol that is a whole parameter lies in that parameter's domain."""
    if not isinstance(argument, _ARRAYS):
        return
    node = bridge.ours(argument)
    symbol = node.base if isinstance(node, n.Indexed) else node
    domain = slot.domain
    if domain is Domain.POSITIVE_DEFINITE and symbol.is_scalar:
        domain = Domain.POSITIVE
    if isinstance(symbol, Symbol) and domain is not Domain.REAL:
        wider = (Domain.REAL, Domain.POSITIVE) if domain is Domain.UNIT else (Domain.REAL,)
        if symbol.domain in wider:
            bridge.declare(argument, domain=domain)


def _variables(bridge: Bridge, left: Sympy, written: Written) -> list[Variable]:
    family = written.family
    elements = [bridge.ours(side) for side, _ in _sides(left, family)]
    arguments = tuple(map(bridge.ours, written.arguments))
    parameters = family.conventions.get(written.convention, lambda *x: x)(*arguments)
    if isinstance(family, JointFamily):
        laws: tuple[Law, ...] = family.factors(*elements, *parameters)
    else:
        laws = (Law(family, parameters),)
    return [_variable(element, law) for element, law in zip(elements, laws, strict=True)]


def _variable(element: Expr, law: Law) -> Variable:
    symbol, *indices = element.children if isinstance(element, n.Indexed) else (element,)
    plain = tuple(i for i in indices if isinstance(i, Symbol) and i.domain is Domain.INDEX)
    if not isinstance(symbol, Symbol) or len(set(plain)) != len(indices):
        raise ModelError("the left side of a law must be a symbol, or one with distinct indices")
    used = {x for value in law.parameters for x in value.free_symbols}
    try:
        law.log_density(element)
    except n.ShapeError as error:
        raise ModelError(f"the law of {symbol.name} does not fit it: {error}") from None
    if symbol in used and law.family is not IMPROPER:
        raise ModelError(f"the law of {symbol.name} depends on {symbol.name} itself")
    return Variable(symbol, law, plain)


def symbol_in(bridge: Bridge, model: Model, x: Sympy) -> Symbol:
    """A model that was read from notes has no SymPy symbols, so a Python name serves too."""
    for symbol in (variable.symbol for variable in model.variables):
        if x == python_name(symbol.name) if isinstance(x, str) else symbol == bridge.symbol(x):
            return symbol
    raise ModelError(f"{x} has no law in this model")
