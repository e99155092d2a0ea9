"""The lines of a chain as expressions, under each admissible way of taking them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from propto.check import views
from propto.check.shared import Shared
from propto.check.variables import varied_by
from propto.expr import nodes as e
from propto.expr.nodes import Domain, Expr, Shape, ShapeError
from propto.model.model import Bound
from propto.notes.syntax import Node, NotationError
from propto.reading import densities
from propto.reading.chains import Chain, Side
from propto.reading.context import Env, Mode, Origin
from propto.reading.likelihoods import LIKELIHOODS
from propto.reading.lowering import Lowering
from propto.reading.scopes import Scope
from propto.reading.terms import (
    Key,
    factors_of,
    is_density,
    key_of,
    keys_in,
    members,
    names_in,
    subject_of,
    without_log,
)
from propto.reading.variables import scope_model

_MARGINAL = re.compile(r"\b(marginal|unconditional|prior predictive) (mean|variance|expect)[^.]*$")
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


@dataclass(eq=False)
class Forms:
    """Lowers the lines of one chain in one scope."""

    scope: Scope
    chain: Chain
    head: Node
    lines: list[Line]
    shared: Shared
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

        names = frozenset(name for line in self.lines if line.trees for name in outside(line.tree))
        marginal = _MARGINAL.search(self.chain.before)
        return names.difference(self.scope.declarations) if marginal else names

    def lowering(self, mode: Mode) -> Lowering:
        if mode not in self._lowerings:
            free = self._free | {mode.unknown} if mode.unknown else self._free
            self._lowerings[mode] = Lowering(
                self.scope, self.chain.position, mode, free, self._held, self.shared.discredited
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
                    if view == "value" or line.is_law or line.is_head:
                        self.errors.setdefault(line, error.with_traceback(None))
        return self._forms[key]

    def lower(
        self, line: Line, tree: Node, lowering: Lowering, view: str, want: Shape | None
    ) -> Expr:
        """One view of a line: its `value`, a law's `parameters`, a law `smoothed` by a probe, or,
        by the name of a domain, a density's integral over it.
        """
        if view == "parameters":
            return views.parameters(self.head, lowering, tree)
        if view == "smoothed":
            claimed = next((x.tree for x in self.lines if x.is_law), tree) if line.is_head else tree
            return views.smoothed(self.head, lowering, claimed, modelled=line.is_head)
        if view != "value":
            return views.mass(self.head, lowering, tree, Domain[view])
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

    def held_constant(self, *lines: Line) -> list[str]:
        """The defined symbols under a derivative that depend on its variable."""
        found: dict[str, None] = {}
        trees = (x.tree for x in lines if x.tree.has("derivative"))
        derivatives = (x for tree in trees for x in tree.walk() if x.kind == "derivative")
        for body, variable in (x.children for x in derivatives):
            for key in keys_in(body) & self.scope.definitions.keys() - keys_in(variable):
                used = self.scope.reading.ledger.expanded([key[0]], self.chain.position)
                if used & names_in(variable) and not key[0].endswith("("):
                    found[key[0]] = None
        return sorted(found)

    @property
    def leans_on_a_slip(self) -> bool:
        """Whether it has used a formula that has since been found wrong."""
        return any(x.sources & self.shared.discredited for x in self._lowerings.values())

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
            if e.Named in node.kinds and node not in seen:
                seen.add(node)
                origin = self.scope.origins.get(node) if isinstance(node, e.Named) else None
                found += [origin] if origin else []
                stack += node.children
        return found

    def variables(self, mode: Mode) -> list[tuple[Expr, ...]]:
        if mode not in self._variables:
            self._variables[mode] = varied_by(self.head, self.lowering(mode))
        return self._variables[mode]
