"""Unknowns that have to move together.

A count and its rate, or a plate and its hyperparameters, pin each other down, so that updating them
in turn crawls along a ridge.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from propto.derive.members import occurrences
from propto.derive.results import Conditional
from propto.emit.python.kernels import factors_of, log_terms
from propto.expr import nodes as n
from propto.expr.build import add_all, sum_over
from propto.expr.nodes import Domain, Expr, Symbol
from propto.expr.traverse import substitute
from propto.families.table import BETA, DIRICHLET, GAMMA, INVERSE_GAMMA, NORMAL
from propto.model.model import Model, Variable

_INTEGRABLE = (NORMAL, GAMMA, INVERSE_GAMMA, BETA)


@dataclass(frozen=True)
class Path:
    """A plate whose members are tied to those at most `lag` places before them."""

    variable: Variable
    lag: int
    terms: Expr
    """The terms of the log joint whose last member is `variable.element`."""


@dataclass(frozen=True)
class Block:
    """Continuous unknowns in one Metropolis or slice step, and what is kept from holding them."""

    variables: tuple[Variable, ...]
    integrated: Conditional | None = None
    """Summed or integrated out, and then drawn afresh."""
    carried: Conditional | Path | None = None
    """A plate that moves along with the block."""


def as_path(model: Model, variable: Variable) -> Path | None:
    symbol, lag, terms = variable.symbol, 0, []
    if len(variable.indices) != 1 or not symbol.is_scalar:
        return None
    for factor in factors_of(model, [symbol]):
        times = set()
        for member in occurrences(symbol, factor.element, *factor.law.parameters):
            match member.indices[0]:
                case n.Add((time, n.Neg(n.Number(steps)))):
                    lag = max(lag, int(steps))
                case time:
                    pass
            times.add(time)
        time = times.pop()
        if times or time not in factor.indices or not isinstance(time, Symbol):
            return None
        others = [x for x in factor.indices if x != time]
        own = sum_over(others, add_all(log_terms(factor, [symbol])))
        terms.append(substitute(own, {time: variable.indices[0]}))
    finite = symbol.domain in (Domain.INDEX, Domain.BINARY) or not symbol.domain.discrete
    return Path(variable, lag, add_all(terms)) if lag and finite else None


def is_entangled(found: Conditional) -> bool:
    """Whether the unknown is one whole, not a plate of members that can move apart."""
    return not found.variable.indices or found.stacked or not found.independent


def is_unbounded_count(found: Conditional, unknowns: frozenset[Symbol]) -> bool:
    limited = found.upper is not None and not found.upper.free_symbols & unknowns
    return found.variable.symbol.domain in (Domain.COUNT, Domain.SIZE) and not limited


def find_blocks(
    model: Model, found: list[Conditional], together: set[Symbol]
) -> tuple[list[Block], list[Block]]:
    """Those that the sweep needs, and those that would only make it mix better.

    `together` holds the unknowns that have a joint draw already.
    """
    wholes = [x for x in found if _can_join_a_block(model, x)]
    irregular = {x.variable for x in wholes if x.law is None}
    needed, remedies = [], []
    for plate in (x for x in found if x not in wholes):
        block = _around(model, plate, wholes)
        if block is None:
            continue
        if plate.variable.symbol.domain.discrete or isinstance(block.carried, Path):
            needed.append(block)  # counts and series hardly ever mix without it
        elif irregular.intersection(block.variables):
            needed.append(block)
        elif not any(x.domain.discrete for x in _blanket(model, plate.variable)):
            variables = (*block.variables, *_crossed_with(model, plate.variable))
            remedies.append(replace(block, variables=variables))
    if left := irregular.difference(*(x.variables for x in needed)):
        needed.append(_with_numbers_beside(model, left))
    exact = {x.variable for x in found if x.law and is_entangled(x)}
    for rivals in (exact & group for group in _sharing_a_parameter(model)):
        covered = any(rivals.issubset(x.variables) for x in (*needed, *remedies))
        if len(rivals) > 1 and not covered and not together.issuperset(x.symbol for x in rivals):
            remedies.append(_with_numbers_beside(model, rivals))
    return [x for x in needed if x.variables], [x for x in remedies if x.variables]


def _can_join_a_block(model: Model, found: Conditional) -> bool:
    """A plate can only if nothing else would move it."""
    variable = found.variable
    if variable.symbol.domain.discrete or not is_entangled(found):
        return False
    return not variable.indices or not (found.law or as_path(model, variable))


def _with_numbers_beside(model: Model, variables: set[Variable]) -> Block:
    """These cost a dimension each, and would otherwise move the block's target at every sweep."""
    near = set().union(*(_blanket(model, x) for x in variables))
    numbers = {x for x in near if x.is_scalar and not x.plates and not x.domain.discrete}
    return Block(tuple(x for x in model.unknowns if x in variables or x.symbol in numbers))


def _sharing_a_parameter(model: Model) -> Iterator[set[Variable]]:
    """Continuous unknowns whose sum or product the data may know far better than each alone."""
    continuous = [x for x in model.unknowns if not x.symbol.domain.discrete]
    for child in (x for x in model.variables if x.symbol in model.observed):
        for parameter in child.law.parameters:
            yield {x for x in continuous if x.symbol in parameter.free_symbols}


def _crossed_with(model: Model, plate: Variable) -> list[Variable]:
    """The column effects beside these row effects, if no hyperparameter can free them."""
    unknowns = {x.symbol for x in model.unknowns}
    rows = [x.symbol.plates[:1] for x in model.children(plate.symbol)]
    groups = (x for x in _sharing_a_parameter(model) if plate in x and plate.symbol.plates in rows)
    beside = set().union(*groups)
    return [
        x
        for x in model.unknowns
        if x in beside and len(x.indices) == 1 and x.symbol.plates != plate.symbol.plates
        if not x.parents & unknowns and len(beside) == 2
    ]


def _blanket(model: Model, variable: Variable) -> set[Symbol]:
    """The other unknowns that share a factor with this one."""
    near = {y for x in factors_of(model, [variable.symbol]) for y in (x.symbol, *x.parents)}
    return {x.symbol for x in model.unknowns if x.symbol in near and x != variable}


def _around(model: Model, plate: Conditional, wholes: list[Conditional]) -> Block | None:
    """The block of the unknowns beside a plate or a count, if these can be freed from it."""
    variable, law, symbol = plate.variable, plate.law, plate.variable.symbol
    unknowns, near = frozenset(x.symbol for x in model.unknowns), _blanket(model, variable)
    members = tuple(
        x.variable
        for x in wholes
        if x.variable.symbol in near
        # A vector or matrix that can be drawn exactly is worth its dimensions only as a location.
        if not x.law
        or x.variable.symbol.is_scalar
        or (x.law.family is NORMAL and symbol not in x.variable.parents)
    )
    limits = [x for x in (plate.lower, plate.upper) if x is not None]
    if any(x.free_symbols & unknowns for x in limits):
        return None
    if (path := as_path(model, variable)) and path.lag == 1 and not symbol.domain.discrete:
        return Block(members, carried=path)
    if plate.stacked or not plate.independent:
        return None
    if symbol.domain.discrete:
        summable = symbol.is_scalar and is_unbounded_count(plate, unknowns)
        return Block(members, plate) if summable else None
    if law is None:
        return Block(members, carried=plate) if symbol.is_scalar else None
    integrable = law.family is DIRICHLET or (symbol.is_scalar and law.family in _INTEGRABLE)
    return Block(members, plate) if integrable and plate.shift is None else None
