"""The table of a scope's symbols, each with its shape, plates and domain."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from propto.expr.build import add_all, multiply_all
from propto.expr.nodes import ONE, Domain, Expr, Neg, Number, Shape, Symbol
from propto.notes.syntax import Node, NotationError, distinct
from propto.reading.conventions import Conventions
from propto.reading.declarations import Declaration
from propto.reading.domains import positive_in, solve_domains
from propto.reading.facts import Fact
from propto.reading.sizes import Sizes
from propto.reading.terms import Key, is_density, key_of, members, subject_of, symbols_in

_MATRIX_DOMAINS = (Domain.POSITIVE_DEFINITE, Domain.SYMMETRIC)


@dataclass
class Symbols:
    kinds: dict[Key, str]
    sizes: Sizes
    domains: dict[Key, Domain]
    keys: frozenset[Key]
    declared: frozenset[Key]
    squared: frozenset[Key] = frozenset()
    """Those whose square is the variable, as σ² is."""
    size_keys: frozenset[Key] = frozenset()
    indices: frozenset[str] = frozenset()
    random: frozenset[str] = frozenset()
    """The names of which some density speaks, with a law or without."""
    averaged: frozenset[str] = frozenset()
    """Those that are random under an expectation: they have a law, or a mean of their own."""
    _made: dict[Key, Symbol] = field(default_factory=dict)

    def adopt(self, known: tuple[Symbol, ...], read: Callable[[str], Node]) -> None:
        """Take these symbols as they are, whatever the formulas suggest."""
        for symbol in known:
            if subject := subject_of(read(symbol.name)):
                key = subject.symbol.value, len(symbol.plates)
                self._made[key] = symbol
                self.kinds[key] = (
                    "S" if symbol.is_scalar else "C" if symbol.shape.cols == ONE else "M"
                )
                self.squared = self.squared | {key} if subject.squared else self.squared - {key}
                self.declared |= {key}

    def size(self, node: Node) -> Expr:
        node = self.sizes.find(node)
        match node.kind:
            case "number" if node.value.isdigit():
                return Number(Fraction(node.value))
            case "symbol" if (node.value, 0) in self._made and not node.children:
                return self._made[node.value, 0]
            case "symbol":
                taken = node.children and (node.value, 0) in self.keys
                return Symbol(f"{node.value}_{{\\bullet}}" if taken else node.value, Domain.SIZE)
            case "add" | "mul":
                parts = map(self.size, node.children)
                return add_all(parts) if node.kind == "add" else multiply_all(parts)
            case "neg":
                return Neg(self.size(node[0]))
            case "unknown":
                return Symbol(f"n_{{{node.value.split()[-1]}}}", Domain.SIZE)
        raise NotationError("a size is not a whole number or a letter")

    def shape(self, key: Key) -> Shape:
        if key in self._made:
            return self._made[key].shape
        return Shape(*map(self.size, self.sizes.shape(key)))

    def levels(self, letter: str) -> Expr:
        return self.size(self.sizes.range_of(Node("symbol", letter)))

    def __getitem__(self, key: Key) -> Symbol:
        if key not in self._made:
            self._made[key] = self._make(key)
        return self._made[key]

    def _make(self, key: Key) -> Symbol:
        name, count = key
        if key in self.size_keys:
            return Symbol(name, Domain.SIZE)
        if not count and name in self.indices and key not in self.declared:
            return Symbol(name, Domain.INDEX, levels=self.levels(name))
        known = self.sizes.plates.get(key)
        plates = tuple(map(self.size, known)) if known else tuple(map(self.levels, "ijkl"[:count]))
        if len(plates) != count:
            raise NotationError(f"{name} has too many indices")
        shape, domain = self.shape(key), self.domains.get(key, Domain.REAL)
        if not count and domain is Domain.REAL and self.kinds.get(key) == "C":
            domain = self.domains.get((name, 1), domain)
        if domain in _MATRIX_DOMAINS and not (shape.square and shape.rows != ONE):
            domain = Domain.POSITIVE if shape.cols == shape.rows == ONE else Domain.REAL
        levels = None
        if domain is Domain.INDEX or (name in self.sizes.ranges and count):
            domain, levels = (
                Domain.INDEX,
                self.size(self.sizes.range_of(Node("symbol", name, (Node("none"),)))),
            )
        if key in self.squared:
            name, domain = f"{name}^2", Domain.POSITIVE
        return Symbol(name, domain, shape, plates, levels)


def solve_symbols(
    formulas: list[Node],
    facts: list[Fact],
    conventions: Conventions,
    declarations: Mapping[str, Declaration],
    sizes: Sizes,
) -> Symbols:
    nodes = distinct(node for formula in formulas for node in formula.walk())
    subjects = [x for declaration in declarations.values() for x in declaration.subjects]
    declared = {x.key for x in subjects}
    targets = [y for x in nodes if is_density(x) for y in members(x[0])]
    averaged = [y for x in nodes if x.kind == "moment" for y in x[0].children if y.kind == "symbol"]
    indices = _indices(nodes)
    size_keys = _size_keys(nodes, sizes, indices)
    domains = solve_domains(nodes, facts, sizes.kinds, conventions)
    domains = _with_counts(domains, nodes, indices, declarations)
    for declaration in (x for x in declarations.values() if not x.is_law):
        domains = dict(positive_in(declaration.body, declaration.names, sizes.kinds)) | domains
    for name, count in declared & domains.keys():  # x is a value of X
        if len(name) == 1 and name.lower() not in declarations:
            domains[name.lower(), count] = domains[name, count]
    for node in (x for x in nodes if x.kind == "sum" and not x[2] and x[0] in targets):
        if not declarations and node[0].value not in indices:
            sizes.ranges[node[0].value] = Node("number", "3")  # any finite set of outcomes will do
            domains[key_of(node[0])] = Domain.INDEX
    return Symbols(
        kinds=dict(sizes.kinds),
        sizes=sizes,
        domains=domains,
        keys=frozenset(key_of(x) for x in nodes if x.kind in ("symbol", "array")),
        declared=frozenset(declared),
        squared=_squared(
            nodes, formulas, {x.key for x in subjects if x.squared}, declared, domains
        ),
        size_keys=frozenset(key for key in size_keys if key[0] not in declarations),
        indices=frozenset(indices - {name for name, _ in size_keys}),
        random=frozenset({x.symbol.value for x in map(subject_of, targets) if x} | {*declarations}),
        averaged=frozenset({x.value for x in averaged} | {*declarations}),
    )


def _indices(nodes: list[Node]) -> set[str]:
    subscripts = (index for x in nodes if x.kind == "symbol" for index in x.children)
    letters = {x.value for index in subscripts for x in symbols_in(index) if not x.children}
    tests = (x.children for x in nodes if x.kind == "relation" and x.value == "\\neq")
    for sides in (x for x in tests if all(y.kind == "symbol" and not y.children for y in x)):
        names = {x.value for x in sides}  # the j of i ≠ j, though nothing has it as a subscript
        letters |= names if names & letters else set()
    return letters | {y.value for x in nodes if x.kind == "element" for y in x.children[1:]}


def _size_keys(nodes: list[Node], sizes: Sizes, indices: set[str]) -> set[Key]:
    dimensions = [x for key in sizes.kinds for x in sizes.shape(key)]
    dimensions += [x for plates in sizes.plates.values() for x in plates]
    dimensions += [size for letter, size in sizes.ranges.items() if letter in indices]
    dimensions += [y for x in nodes if x.kind in ("identity", "filled") for y in x.children]
    symbols = [y for x in dimensions for y in symbols_in(sizes.find(x))]
    return {*map(key_of, symbols)} - {key_of(index) for x in symbols for index in x.children}


def _with_counts(
    domains: dict[Key, Domain], nodes: list[Node], indices: set[str], declared: Collection[str]
) -> dict[Key, Domain]:
    """The limits of a sum are whole numbers, and so is what it runs over."""
    counts = []
    for node in (x for x in nodes if x.kind in ("sum", "prod")):
        counts += [key_of(y) for x in node.children[1:3] for y in symbols_in(x)]
        counts += [key_of(node[0])] if node[0].value not in indices else []
    finer = {key for key, domain in domains.items() if domain in (Domain.BINARY, Domain.INDEX)}
    return domains | {x: Domain.COUNT for x in counts if x not in finer and x[0] not in declared}


def _squared(
    nodes: list[Node],
    formulas: list[Node],
    found: set[Key],
    declared: set[Key],
    domains: Mapping[Key, Domain],
) -> frozenset[Key]:
    """A square is the variable if it has a law, is integrated over, or is all that a law uses."""
    variables = [x[0] for x in nodes if x.kind == "integral"]
    variables += [x[1] for x in nodes if x.kind == "derivative"]
    variables += [y for x in nodes if is_density(x) for y in members(x[0])]
    subjects = [x for x in map(subject_of, variables) if x]
    plain = declared | {x.key for x in subjects if not x.squared}
    found |= {x.key for x in subjects if x.squared} - plain
    squares: set[Key] = set()
    alone: set[Key] = set()
    for law in (x for x in formulas if x.kind == "law"):
        for node in law.walk():
            for child in node.children:
                if child.kind == "symbol":
                    subject = subject_of(node)
                    (squares if subject and subject.squared else alone).add(key_of(child))
    return frozenset(
        found | {x for x in squares - alone - plain if domains.get(x) is Domain.POSITIVE}
    )
