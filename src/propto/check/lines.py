"""The lines of a chain as expressions, under each admissible way of taking them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from propto.expr import nodes as e
from propto.expr.build import exp
from propto.expr.nodes import Domain, Expr, Shape, ShapeError, Symbol
from propto.expr.traverse import walk
from propto.model.densities import innermost_first, kernel
from propto.model.model import Bound
from propto.notes.syntax import Node, NotationError
from propto.reading import densities
from propto.reading.binders import variable_of
from propto.reading.chains import Chain, Side
from propto.reading.context import Env, Mode, Origin
from propto.reading.declarations import law_subject
from propto.reading.laws import lower_law
from propto.reading.likelihoods import LIKELIHOODS
from propto.reading.lowering import Lowering
from propto.reading.scopes import Scope
from propto.reading.terms import (
    Key,
    Subject,
    factors_of,
    is_density,
    key_of,
    members,
    names_in,
    subject_of,
    without_log,
)
from propto.reading.variables import scope_model, variable_named

_PROBE_CENTRE = "c"
_CONSTANT = re.compile(r"[cCK](_\d)?'*")


@dataclass(eq=False)
class Line:
    """One side of a chain, or what the model makes of its head."""

    side: Side
    trees: tuple[Node, ...]
    chain: Chain
    number: int
    loose: bool = False
    """Whether a ∝ stands between it and the head."""
    is_head: bool = False

    @property
    def tree(self) -> Node:
        return self.trees[0]

    @property
    def is_law(self) -> bool:
        return bool(self.trees) and all(x.kind == "law" for x in factors_of(self.tree))


def lines_of(chain: Chain, first: int, last: int, head: Node) -> list[Line]:
    lines = []
    for number in range(first, last):
        side = chain.sides[number]
        trees = tuple(Lowering.with_variate(tree, head) for tree in side.readings)
        trees = tuple(map(_with_constant, trees)) if in_logs(head) and number > first else trees
        loose = "\\propto" in chain.relations[first:number]
        lines.append(Line(side, trees, chain, number, loose, number == first))
    return lines


def in_logs(head: Node) -> bool:
    return head != without_log(head) or LIKELIHOODS.get(head.value, False)


def _with_constant(tree: Node) -> Node:
    """A log density that ends in `+ c` ends in a constant."""
    last = tree[-1] if tree.kind == "add" else tree
    alone = sum(x == last for x in tree.walk()) == 1 and last is not tree
    if alone and last.kind == "symbol" and not last.children and _CONSTANT.fullmatch(last.value):
        return tree.holding(*tree.children[:-1], last.become("constant"))
    return tree


def density_of(chain: Chain, side: int) -> Node:
    """The head p(x | y) that `x | y ~ …` speaks of."""
    subject, given = law_subject(chain, side)
    what = Node("tuple", "", members(subject) if subject.kind == "tuple" else (subject,))
    return Node("apply", "p", (what, Node("tuple", "", given)))


@dataclass(eq=False)
class Forms:
    """Lowers the lines of one chain in one scope."""

    scope: Scope
    chain: Chain
    head: Node
    lines: list[Line]
    errors: dict[Line, Exception] = field(default_factory=dict)
    _lowerings: dict[Mode, Lowering] = field(default_factory=dict)
    _variables: dict[Mode, list[tuple[Expr, ...]]] = field(default_factory=dict)
    _forms: dict[tuple[Line, Mode, str, Shape | None], dict[Expr, Node]] = field(
        default_factory=dict
    )

    @cached_property
    def defines(self) -> Key | None:
        """The symbol or function of which this chain is a definition."""
        subject = subject_of(self.head)
        key = subject.key if subject else key_of(self.head)
        return (
            key if any(x.chain is self.chain for x in self.scope.definitions.get(key, ())) else None
        )

    @cached_property
    def _free(self) -> frozenset[Key]:
        heads = [x for x in factors_of(without_log(self.head)) if x.kind == "apply"]
        entries = [
            y
            for x in heads
            for y in members(x[0] if is_density(x) or len(x[0].children) == 1 else Node("tuple"))
        ]
        subjects = [subject_of(entry) for entry in entries]
        plain = Lowering(self.scope, self.chain.position)
        lone = {
            x.key
            for x in subjects
            if x and not x.symbol.value.startswith("\\hat") and not densities.source_of(plain, x)
        }
        return frozenset(lone if is_density(without_log(self.head)) else ())

    @cached_property
    def _held(self) -> frozenset[str]:
        def outside(node: Node) -> Iterator[str]:
            if node.kind == "moment":
                yield from names_in(*(x[1] for x in node.walk() if x.kind == "derivative"))
            elif node.kind == "symbol":
                yield node.value
            elif (
                node.kind not in ("integral", "sum")
                and not is_density(node)
                and "_{" not in node.value
            ):
                for child in node.children:
                    yield from outside(child)

        return frozenset(name for line in self.lines if line.trees for name in outside(line.tree))

    def lowering(self, mode: Mode) -> Lowering:
        if mode not in self._lowerings:
            self._lowerings[mode] = Lowering(
                self.scope, self.chain.position, mode, self._free, self._held
            )
        return self._lowerings[mode]

    def of(
        self, line: Line, mode: Mode, view: str = "value", want: Shape | None = None
    ) -> dict[Expr, Node]:
        """Each reading that can be lowered, with the tree that it comes from."""
        key = line, mode, view, want
        if key not in self._forms:
            found = self._forms[key] = {}
            for tree in line.trees:
                try:
                    found.setdefault(self.lower(line, tree, self.lowering(mode), view, want), tree)
                except (NotationError, ShapeError) as error:
                    if view == "value" or line.is_law:
                        self.errors.setdefault(line, error)
        return self._forms[key]

    def lower(
        self, line: Line, tree: Node, lowering: Lowering, view: str, want: Shape | None
    ) -> Expr:
        """One view of a line: its `value`, a law's `parameters`, a law `smoothed` by a probe, or,
        by the name of a domain, a density's integral over it.
        """
        if view == "parameters":
            return self._parameters(lowering, tree)
        if view == "smoothed":
            return self._smoothed(lowering, line, tree)
        if view != "value":
            return self._mass(lowering, tree, Domain[view])
        if not line.is_head:
            return lowering.sized(tree, Env(), want)
        # A head has the value that the model gives it, never that of the formulas that it heads.
        core = without_log(tree)
        env = Env(
            expanding=(core, self.defines or key_of(core))
            if core.kind != "symbol" or self.defines
            else ()
        )
        if is_density(core) and lowering.mode.implicit:
            also = names_in(
                *(x.tree for x in self.lines if x.trees and not x.tree.has("apply", "integral"))
            )
            also = self.scope.reading.ledger.expanded(also, self.chain.position)
            everything = frozenset(
                self.scope.declarations if core.value == "[]" and not core[1].children else also
            )
            if found := densities.model_density(lowering, core, env, everything):
                return found[0] if core is tree else e.Call("log", (found[0],))
        return lowering.sized(tree, env, want)

    def _mass(self, lowering: Lowering, tree: Node, support: Domain) -> Expr:
        variable, _ = variable_of(lowering, self.head[0][0], Env())
        subject = subject_of(self.head[0][0])
        if subject is None or not (variable.is_scalar or support is Domain.REAL):
            raise NotationError("it has no such support")
        variable = Symbol(variable.name + "'", support, variable.shape)
        env = Env().bind(subject.key, variable, subject.squared)
        return e.Integral(variable, lowering.sized(tree, env))

    def _variate(self, lowering: Lowering) -> Symbol:
        """A fresh variable with the shape of what the law is said of."""
        shape = lowering.sized(self.head[0][0]).shape if len(self.head[0].children) == 1 else None
        if shape is None:
            raise NotationError("the joint law of several expressions is not worked out")
        return Symbol("z'", Domain.REAL, shape)

    def _parameters(self, lowering: Lowering, tree: Node) -> Expr:
        if tree.kind != "law":
            raise NotationError("it is not a law")
        (law,) = lower_law(
            lowering, tree.holding(Node("none"), *tree.children[1:]), Env(), self._variate(lowering)
        ).laws
        tag = e.as_expr(sum(map(ord, law.family.name)) % 7)
        return e.Blocks((*map(e.Vec, law.parameters), tag), 1)

    def _smoothed(self, lowering: Lowering, line: Line, tree: Node) -> Expr:
        """E[exp(−|Z − c|²/2)] for all c fixes the law of Z, as does E[exp(−cZ)] if Z is positive.

        Where Z is linear or quadratic in normal variables, both are Gaussian integrals.
        """
        z = self._variate(lowering)
        claimed = next((x.tree for x in self.lines if x.is_law), None)
        if claimed is None or claimed.kind != "law":
            raise NotationError("it is not a law")
        bare = (claimed if line.is_head else tree).holding(
            Node("none"), *(claimed if line.is_head else tree).children[1:]
        )
        (law,) = lower_law(lowering, bare, Env(), z).laws
        domain = law.family.variate.domain

        def probe(x: Expr) -> Expr:
            if domain is Domain.POSITIVE and "log" not in law.family.name.lower():
                return exp(-Symbol(_PROBE_CENTRE + "'", Domain.UNIT) * x)
            offset = x - Symbol(_PROBE_CENTRE + "'", Domain.REAL, z.shape)
            return exp(-e.Trace(offset.T * offset) / 8)

        if not line.is_head:
            z = Symbol(z.name, domain, z.shape)
            return e.Integral(
                z,
                exp(law.log_density(z)) * probe(z),
                *((None, None) if domain.discrete else law.bounds),
            )
        built, query = scope_model(lowering), densities.Query()
        for entry in self.head[1].children:
            densities.condition_on(lowering, entry, Env(), query)
        value = lowering.sized(self.head[0][0])
        random = {x.symbol for x in built.model.variables}
        given = query.given & random | (
            random & set().union(*(x.free_symbols for x in law.parameters))
        )
        hidden = [
            x
            for x in built.model.variables
            if x.symbol in built.ancestors(set(value.free_symbols)) - given
        ]
        if not hidden or query.guessed:
            raise NotationError("the model does not give a law to what stands before ~")
        total = weight = kernel(built.model, [x.symbol for x in hidden], given)
        total = total * probe(value)
        for variable in innermost_first(hidden):
            limits = (
                (None, None)
                if variable.indices or variable.symbol.domain.discrete
                else variable.law.bounds
            )
            total, weight = (e.Integral(variable.symbol, x, *limits) for x in (total, weight))
        return lowering.named("E", total / weight, Origin("guess"))

    def bounds(self, mode: Mode) -> tuple[Bound, ...]:
        lowering = self.lowering(mode)
        for line in self.lines[:40]:
            self.of(line, mode)
        return (*scope_model(lowering).model.bounds, *lowering.bounds)

    def origins(self, *forms: Expr) -> list[Origin]:
        """Why the named parts have their values, leaving out what lies inside the model."""
        found, seen, stack = [], set(), list(forms)
        while stack:
            node = stack.pop()
            if node not in seen:
                seen.add(node)
                origin = self.scope.origins.get(node) if isinstance(node, e.Named) else None
                found += [origin] if origin else []
                stack += node.children
        return found

    # The variables of a proportionality

    def variables(self, mode: Mode) -> list[tuple[Expr, ...]]:
        """What ∝ varies: what the head and the model say, then what a lax author might mean."""
        if mode not in self._variables:
            self._variables[mode] = self._find_variables(mode)
        return self._variables[mode]

    def _find_variables(self, mode: Mode) -> list[tuple[Expr, ...]]:
        lowering = self.lowering(mode)
        built = scope_model(lowering)
        targets: list[Expr] = []
        given: list[Expr] = []
        for head in (x for x in factors_of(without_log(self.head)) if x.kind == "apply"):
            targets += self._arguments(lowering, head[0])
            given += self._arguments(lowering, head[1])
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
        rest = tuple(dict.fromkeys(x for x in targets if x not in data))
        if rest or not is_density(without_log(self.head)):
            return [rest or tuple(targets)] + [
                (x,) for x in rest if len(rest) > 1 and not is_density(self.head)
            ]
        random = tuple(
            x for x in given if _base(x).name.removesuffix("^2") in lowering.symbols.random
        )
        random = random or tuple(x for x in given if _base(x).name.startswith("\\"))
        whole = tuple(map(_base, data))
        return list(dict.fromkeys(filter(None, [random, whole, *((x,) for x in random)])))

    @property
    def targets(self) -> tuple[Expr, ...]:
        """What stands before the bar of the head."""
        core = without_log(self.head)
        return tuple(self._arguments(self.lowering(Mode()), core[0])) if is_density(core) else ()

    def _arguments(self, lowering: Lowering, listed: Node) -> list[Expr]:
        found: list[Expr] = []
        for entry in (z for x in listed.children for y in members(x) for z in factors_of(y)):
            subject = subject_of(entry[1] if entry.kind == "relation" else entry)
            with suppress(NotationError, ShapeError):
                if subject and (whole := self._variable_of(lowering, subject)):
                    found.append(whole)
                    continue
                value = (
                    lowering.symbol(subject.symbol, Env(), subject.squared) if subject else e.ONE
                )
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

    def _variable_of(self, lowering: Lowering, subject: Subject) -> Symbol | None:
        """The array that a bare y stands for, or the variable that φ is a function of."""
        name, table = subject.symbol.value, lowering.symbols
        if source := densities.source_of(lowering, subject):
            return source.symbol
        if subject.symbol.children or subject.key in self.scope.definitions:
            return None
        variable = variable_named(lowering, name)
        if variable and variable.indices and table.kinds.get(subject.key, "S") == "S":
            own = (name, len(variable.indices))
            return table[own] if own in table.keys else variable.symbol
        return None


def _base(variable: Expr) -> Symbol:
    return next(x for x in walk(variable) if isinstance(x, Symbol))
