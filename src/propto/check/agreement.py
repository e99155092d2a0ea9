"""Whether two lines agree under some admissible reading, and how they differ if none does."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import islice, product

from propto.check.lines import Forms, Line
from propto.check.pairs import Pair, Relation, stand_in
from propto.expr import nodes as e
from propto.expr.nodes import Domain, Expr, Symbol
from propto.expr.traverse import substitute, walk
from propto.model.model import Bound
from propto.notes.syntax import Node
from propto.reading.context import Env, Mode
from propto.reading.terms import is_density, key_of, symbols_in
from propto.verify.compare import UNDEFINED, Comparison, Trial

MOST_PAIRS = 16
"""Of readings of two lines, in one mode."""
_WORK = (900_000, 200_000)
"""For one comparison, under the model and under an arbitrary law."""
_OFTEN = 0.3
"""Lines that agree at a smaller share of points do so by chance, as y and y² do at y = 1."""
_TERMS = ("apply", "moment")


@dataclass
class Agreement:
    holds: Pair | None = None
    differs: list[Pair] = field(default_factory=list)
    reason: str = ""
    assumptions: tuple[str, ...] = ()
    partly: bool = False
    """Whether they agree at some points, as two cases of one function would."""

    sometimes: bool = False
    """Whether they agree at any point, in any mode."""
    undefined: list[Pair] = field(default_factory=list)
    """Those with no value at any point."""

    def __bool__(self) -> bool:
        return self.holds is not None

    @property
    def primary(self) -> Pair:
        """The difference that says most: under the model, with stated values filled in."""
        return max(
            self.differs,
            key=lambda x: (
                x.mode.terms == "model" and not x.mode.formal,
                x.mode.look_alikes,
                bool(x.settings),
                x.mode.implicit,
                not x.mode.arrays,
            ),
        )

    @property
    def worth_mending(self) -> list[Pair]:
        """One pair a mode, with two readings of the line at most."""
        pairs: dict[tuple[object, ...], Pair] = {}
        for pair in self.differs:
            pairs.setdefault((pair.mode, pair.settings, pair.tree), pair)
        trees = list(dict.fromkeys(pair.tree for pair in pairs.values()))[:2]
        return [pair for pair in pairs.values() if pair.tree in trees][:6]


def _rounding(*trees: Node) -> float:
    """The relative error that the decimals allow: each may be out by less than its last digit.

    0.25, or 0.9 inside a formula, is exact.
    """
    total = 0.0
    for node in (x for tree in trees for x in tree.walk() if x.kind == "number" and "." in x.value):
        short = len(node.value.strip("0.")) < 2 and node not in trees
        if (value := Fraction(node.value)) and value.denominator not in (1, 2, 4, 8) and not short:
            total += 0.99 * 10.0 ** -len(node.value.partition(".")[2]) / float(value)
    return min(total, 0.3)


def _turns_on_sign(node: Expr, symbols: list[e.Symbol]) -> bool:
    root = isinstance(node, e.Call) and node.function in ("sqrt", "abs")
    return root and not node.free_symbols.isdisjoint(symbols)


@dataclass(eq=False)
class Comparer:
    forms: Forms
    _trials: dict[tuple[object, ...], Trial] = field(default_factory=dict)
    _found: dict[tuple[Line, Line, Relation], Agreement] = field(default_factory=dict)

    def agree(self, line: Line, other: Line, relation: Relation) -> Agreement:
        key = line, other, relation
        if key not in self._found:
            self._found[key] = self._agree(line, other, relation)
        return self._found[key]

    def _agree(self, line: Line, other: Line, relation: Relation) -> Agreement:
        found = Agreement()
        seen: set[tuple[Expr, Expr]] = set()
        for mode in self._modes(line, other, relation):
            for pair in self.pairs(line, other, mode, relation):
                if (pair.left, pair.right) in seen:
                    continue
                seen.add((pair.left, pair.right))
                if self._settles(pair, found):
                    held = self.forms.held_constant(line, other) if mode.terms == "opaque" else ()
                    found.assumptions += tuple(f"{x} is held constant" for x in held)
                    return found
        for pair in found.differs[:4]:
            if (settled := self._with_settings(pair)) and self._settles(settled, found):
                return found
        return found

    def _settles(self, pair: Pair, found: Agreement) -> bool:
        result = pair.compare()
        if not result.holds and self._could_be_positive(pair, result):
            positive = replace(pair, trial=self.trial(pair, positive=True))
            again = positive.compare()
            if again.holds and result.holds is False:
                found.assumptions = (_positivity(pair),)
            if again.holds or result.holds is None:
                pair, result = positive, again
        if result.holds:
            found.holds = pair
        elif result.holds is False:
            found.differs.append(pair)
            often = result.agreeing >= _OFTEN * (result.agreeing + result.failing) > 0
            found.sometimes |= result.agreeing > 0
            found.partly |= often and pair.mode.terms == "model"
        else:
            found.reason = result.reason
            found.undefined += [pair] * (result.reason == UNDEFINED)
        return bool(result.holds)

    @staticmethod
    def _could_be_positive(pair: Pair, result: Comparison) -> bool:
        symbols = pair.left.free_symbols | pair.right.free_symbols
        loose = [x for x in symbols if x.domain in (Domain.REAL, Domain.SYMMETRIC)]
        if result.holds is None and result.reason != UNDEFINED:
            return False
        if any(x.shape.square and not x.is_scalar for x in loose):
            return True
        undefined = result.reason == UNDEFINED
        return bool(loose) and (
            undefined
            or result.agreeing > 0
            or any(_turns_on_sign(x, loose) for x in walk(pair.left, pair.right))
        )

    def _modes(self, line: Line, other: Line, relation: Relation) -> Iterator[Mode]:
        nodes = [node for x in (line, other) for tree in x.trees[:1] for node in tree.walk()]
        kinds = {node.kind for node in nodes}
        functions = {name[:-1] for name, _ in self.forms.scope.definitions if name.endswith("(")}
        terms = bool(kinds & set(_TERMS)) or any(x.value in functions for x in nodes)
        anchored = other.is_head and terms
        integrals = "integral" in kinds or any(x.kind == "sum" and not x[2] for x in nodes)
        scope = self.forms.scope
        defined = any(
            key_of(x) in scope.definitions or x.value.startswith(("\\hat", "\\bar"))
            for x in nodes
            if x.kind in ("symbol", "apply")
        )
        both = all(x.tree.has("integral", "sum") for x in (line, other))
        # Left unexpanded, a definition would pass for a constant of ∝.
        opaque = not anchored and (relation.varying is None or not defined)
        opaque &= both or not integrals
        chained = self.forms.held_constant(line, other)
        if opaque and not chained:
            yield Mode("opaque", formal=integrals)
        if integrals and both:
            yield Mode(formal=True)
        yield Mode()
        if opaque and chained:
            yield Mode("opaque", formal=integrals)
        if other.is_head and is_density(self.forms.head):
            yield Mode(implicit=True)
        indexed = any(x.kind == "apply" and any(y.children for y in symbols_in(x)) for x in nodes)
        if indexed or (anchored and self.forms.head.value in ("I", "\\mathcal{I}", "J")):
            yield Mode(arrays=True)
        if terms:
            yield Mode("stated", formal=integrals and both)
        if all(x.tree.has(*_TERMS) for x in (line, other)) or (terms and not anchored):
            yield Mode("abstract")
            if integrals and both:
                yield Mode("abstract", formal=True)
        lowering = self.forms.lowering(Mode())
        if any(lowering.look_alike(x) for x in nodes if x.kind == "symbol"):
            yield Mode(look_alikes=True, implicit=self.forms.head.value == "[]")
            if indexed:
                yield Mode(look_alikes=True, arrays=True)
        if lowering.unsized:
            yield from (Mode(identity=1), Mode(identity=2))

    def pairs(self, line: Line, other: Line, mode: Mode, relation: Relation) -> Iterator[Pair]:
        view = relation.view
        rights = self.forms.of(other, mode, view)
        lefts = self.forms.of(line, mode, view)
        if lefts and rights and self.forms.lowering(mode).unsized:
            shapes = next(iter(lefts)).shape, next(iter(rights)).shape
            if not shapes[0].matches(shapes[1]):
                lefts = {**self.forms.of(line, mode, view, shapes[1]), **lefts}
                rights = {**self.forms.of(other, mode, view, shapes[0]), **rights}
        if relation.varying is not None and (mode.look_alikes or mode.arrays):
            relation = relation._replace(
                varying=next(iter(self.forms.variables(mode)), relation.varying)
            )
        tolerance = _rounding(line.tree, other.tree)
        for left, right in islice(
            sorted(product(enumerate(lefts), enumerate(rights)), key=lambda x: x[0][0] + x[1][0]),
            MOST_PAIRS,
        ):
            pair = Pair(
                left[1], right[1], lefts[left[1]], mode, relation, Trial((), tolerance=tolerance)
            )
            yield replace(pair, trial=self.trial(pair))

    def trial(self, pair: Pair, positive: bool = False) -> Trial:
        """One set of points for all the lines of the chain, so that each is evaluated once."""
        varying, tolerance = pair.relation.varying, pair.trial.tolerance
        key = pair.mode, varying, positive, tolerance, pair.relation.view, pair.settings
        if key not in self._trials:
            bounds = list(self.forms.bounds(pair.mode))
            variables = None if varying is None else [*map(stand_in, varying)]
            for member in (x for x in varying or () if not isinstance(x, Symbol)):
                if stand_in(member).domain is Domain.COUNT and any(
                    x.upper and x.upper.free_symbols >= member.children[0].free_symbols
                    for x in bounds
                ):
                    bounds.append(Bound(stand_in(member), lower=member))
            values = dict(pair.settings)
            bounds = [
                Bound(x.element, *(y and substitute(y, values) for y in x[1:])) for x in bounds
            ]
            everything = [
                y for x in self.forms.lines[:40] for y in islice(self.forms.of(x, pair.mode), 1)
            ]
            self._trials[key] = Trial(
                (pair.left, pair.right, *everything),
                variables,
                tuple(bounds),
                self.forms.shared.seed,
                positive,
                tolerance,
                _WORK[pair.mode.terms == "abstract"],
                self.forms.shared.bench,
            )
        return self._trials[key]

    def _with_settings(self, pair: Pair) -> Pair | None:
        """With the values that the notes give nearby to symbols that only one side has."""
        scope, lowering = self.forms.scope, self.forms.lowering(pair.mode)
        one_sided = pair.left.free_symbols ^ pair.right.free_symbols
        both = pair.left.free_symbols & pair.right.free_symbols
        names = {x.name.removesuffix("^2") for x in one_sided | both}
        values = {}
        sizes = {key: x for key, x in scope.definitions.items() if key in scope.symbols.size_keys}
        for key, known in (scope.settings | sizes).items():
            if key[1] or key[0] not in names:
                continue
            setting, symbol = (
                scope.inherited.in_force(known, self.forms.chain.position),
                scope.symbols[key],
            )
            numeric = not setting.uses
            if (
                (symbol.domain is Domain.SIZE and pair.has_dimension(symbol))
                or symbol in (pair.relation.varying or ())
                or setting.chain is self.forms.chain
            ):
                continue
            if symbol in one_sided or (symbol in both and not numeric):
                value = lowering.expand(setting, [], Env())
                if (
                    value is not None
                    and symbol not in value.free_symbols
                    and symbol.shape.matches(value.shape)
                ):
                    same = setting.squared == (key in scope.symbols.squared)
                    values[symbol] = (
                        value if same else value ** (e.ONE / 2 if setting.squared else 2)
                    )
        values = {
            x: y for x, y in values.items() if not y.free_symbols & set(values) or x in one_sided
        }
        if not values:
            return None
        settled = replace(pair, settings=tuple(values.items()))
        return replace(settled, trial=self.trial(settled))


def _positivity(pair: Pair) -> str:
    symbols = sorted(pair.left.free_symbols | pair.right.free_symbols, key=repr)
    loose = [x for x in symbols if x.domain in (Domain.REAL, Domain.SYMMETRIC)]
    matrices = [x.name for x in loose if x.shape.square and not x.is_scalar]
    if matrices:
        verb = "is" if len(matrices) == 1 else "are"
        return f"{', '.join(matrices)} {verb} symmetric positive definite"
    return f"{', '.join(x.name for x in loose)} > 0"
