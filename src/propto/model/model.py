"""Random variables on plates, and their joint density."""

from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from propto.expr.build import add_all, sum_over
from propto.expr.nodes import ONE, Domain, Expr, Indexed, Indicator, Symbol, Where
from propto.families.family import Law
lazy from propto.model.statements import model_latex


class ModelError(ValueError):
    """A model that cannot be used, with the line of the notes at fault where there is one."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message if line is None else f"line {line}: {message}")
        self.message = message
        self.line = line


class Bound(NamedTuple):
    """Limits on a symbol, or on each member of one with plates, in terms of other symbols."""

    element: Expr
    lower: Expr | None = None
    upper: Expr | None = None
    total: Expr | None = None


@dataclass(frozen=True)
class Variable:
    """One `~` statement. The members of a symbol with plates are conditionally independent."""

    symbol: Symbol
    law: Law
    indices: tuple[Symbol, ...] = ()
    """One index for each of the symbol's plates; the law may use them."""
    line: int | None = None

    @property
    def element(self) -> Expr:
        """The left side of the statement: y_{ij}, or the symbol itself."""
        return Indexed(self.symbol, self.indices) if self.indices else self.symbol

    @cached_property
    def log_density(self) -> Expr:
        """Summed over the plates."""
        return sum_over(self.indices, self.law.log_density(self.element))

    @cached_property
    def parents(self) -> frozenset[Symbol]:
        """Every other symbol in the law, random or constant."""
        used = frozenset().union(*(parameter.free_symbols for parameter in self.law.parameters))
        return used - {self.symbol, *self.indices}

    @property
    def bounds(self) -> tuple[Bound, ...]:
        """What the law requires of this variable and of its parameters, beyond their domains."""
        family, parameters = self.law.family, self.law.parameters
        total = family.total(*parameters) if family.total else None
        own = Bound(self.element, *self.law.bounds, total)
        found = [own] if any(limit is not None for limit in own[1:]) else []
        pairs = family.conditions(self.element, *parameters) if family.conditions else ()
        for smaller, larger in pairs:
            if isinstance(larger, Symbol | Indexed):
                found.append(Bound(larger, lower=smaller))
            elif isinstance(smaller, Symbol | Indexed):
                found.append(Bound(smaller, upper=larger))
        for parameter in parameters:  # a group of ragged data has at least one member
            match parameter:
                case Where(Indicator(Symbol() as index, "<=", Indexed() as size)) if (
                    index in self.indices
                ):
                    found.append(Bound(size, ONE, index.levels))
        return tuple(dict.fromkeys(found))


@dataclass(frozen=True)
class Model:
    """Variables, kept with parents first. Those that are not observed are the unknowns."""

    variables: tuple[Variable, ...]
    observed: frozenset[Symbol] = frozenset()
    assumptions: tuple[str, ...] = ()
    """Conventions that the source left unstated and that change the answer, as sentences."""

    def __post_init__(self) -> None:
        by_symbol: dict[Symbol, Variable] = {}
        for variable in self.variables:
            if by_symbol.setdefault(variable.symbol, variable) is not variable:
                raise ModelError(f"{variable.symbol.name} is given two laws", variable.line)
        graph = {
            symbol: [other for other in by_symbol if other in variable.parents]
            for symbol, variable in by_symbol.items()
        }
        try:
            order = tuple(TopologicalSorter(graph).static_order())
        except CycleError as error:
            cycle = error.args[1]
            path = " → ".join(symbol.name for symbol in cycle)
            raise ModelError(f"the model has a cycle: {path}", by_symbol[cycle[0]].line) from None
        object.__setattr__(self, "variables", tuple(by_symbol[symbol] for symbol in order))

    def _repr_markdown_(self) -> str:
        return f"$$\n{model_latex(self)}\n$$"

    def __getitem__(self, symbol: Symbol) -> Variable:
        return {variable.symbol: variable for variable in self.variables}[symbol]

    @property
    def unknowns(self) -> tuple[Variable, ...]:
        return tuple(x for x in self.variables if x.symbol not in self.observed)

    @cached_property
    def constants(self) -> tuple[Symbol, ...]:
        """The symbols without a law, other than sizes, in order of name."""
        used = frozenset().union(*(variable.parents for variable in self.variables))
        found = used - {variable.symbol for variable in self.variables}
        return tuple(sorted((x for x in found if x.domain is not Domain.SIZE), key=repr))

    @cached_property
    def log_joint(self) -> Expr:
        return add_all(variable.log_density for variable in self.variables)

    @property
    def bounds(self) -> tuple[Bound, ...]:
        return tuple(bound for variable in self.variables for bound in variable.bounds)

    def children(self, symbol: Symbol) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.variables if symbol in variable.parents)
