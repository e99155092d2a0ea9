"""Which symbols are scalars, columns or matrices, by propagating what each formula allows.

Evidence is weighed in order: a formula that contradicts what is already settled is set aside as the
outlier, and settles nothing.
"""

from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import product

from propto.notes.syntax import Node, distinct
from propto.notes.vocabulary import GREEK
from propto.reading.facts import Fact
from propto.reading.signatures import Signature, signatures
from propto.reading.terms import Key, factors_of, is_density, key_of, keys_in, stem, symbols_in

type Kinds = frozenset[str]
"""A subset of S (scalar), C (column), R (row) and M (matrix)."""
type _Patterns = tuple[str, ...]

_ANY: Kinds = frozenset("SCRM")
_NO_KIND: Kinds = frozenset()
_SCALAR: Kinds = frozenset("S")
_SYMBOL: Kinds = frozenset("SCM")
_KIND = {(False, False): "S", (True, False): "C", (False, True): "R", (True, True): "M"}
_TIMES = {"CR": "M", "RC": "S", "MM": "M", "MC": "C", "RM": "R"}
_TIMES |= {"S" + kind: kind for kind in _ANY} | {kind + "S": kind for kind in _ANY}
_DESIGN = Node("symbol", "X")
_MATRIX_LETTERS = ("\\Sigma", "\\Lambda", "\\Omega")


class _Conflict(Exception):
    pass


def _assignments(patterns: _Patterns, possible: tuple[Kinds, ...]) -> list[tuple[str, ...]]:
    """The kinds of a result and its parts, for each way of making their letters 1 or more."""
    letters = sorted(set("".join(patterns)) - {"1"})
    found = []
    for choice in product((False, True), repeat=len(letters)):
        many = dict(zip(letters, choice, strict=True)) | {"1": False}
        kinds = tuple(_KIND[many[x[0]], many[x[1]]] if x else "" for x in patterns)
        if all(not kind or kind in own for kind, own in zip(kinds[1:], possible, strict=True)):
            found.append(kinds)
    return found


@lru_cache(maxsize=1024)
def _narrowed(patterns: _Patterns, possible: tuple[Kinds, ...], allowed: Kinds) -> list[Kinds]:
    """What is left of the result and of each part, if the result is to be one of those allowed."""
    rows = [x for x in _assignments(patterns, possible) if x[0] in allowed]
    return [_ANY if "" in column else frozenset(column) for column in zip(*rows, strict=True)]


@cache
def _product(left: Kinds, right: Kinds) -> Kinds:
    return frozenset(_TIMES[a + b] for a in left for b in right if a + b in _TIMES)


@cache
def _factors(left: Kinds, right: Kinds, allowed: Kinds) -> tuple[Kinds, Kinds]:
    """What is left of each if their product is to be one of those allowed."""
    pairs = [(a, b) for a in left for b in right if _TIMES.get(a + b) in allowed]
    return frozenset(a for a, _ in pairs), frozenset(b for _, b in pairs)


def is_keyed(node: Node) -> bool:
    """Whether all its occurrences share one shape."""
    if node.kind != "apply":
        return node.kind == "symbol"
    return not is_density(node) and stem(node.value) not in ("I", "\\mathcal{I}", "J")


def _is_capital(name: str) -> bool:
    letter = stem(name).lstrip("\\")
    return letter[:1].isupper() and not letter.startswith("math")


def has_matrices(tree: Node) -> bool:
    return any(
        node.bold
        or node.kind in ("transpose", "identity", "filled", "matrix", "norm", "kron", "inner")
        or (node.kind == "call" and node.value in ("trace", "det", "vec", "diag", "etr"))
        or (node.kind == "symbol" and stem(node.value) in ("\\Sigma", "\\Lambda"))
        or _is_design_product(node)
        or (
            node.kind == "law"
            and (
                node[1]
                or any(
                    "dd" in x.parts[0][1:] or "k1" in (y for _, y in x.parts)
                    for x in signatures(node)
                    if x.parts
                )
                or node.value in ("MN", "MVN")
            )
        )
        for node in tree.walk()
    )


def _is_design_product(node: Node) -> bool:
    if node.kind != "mul" or len(node.children) != 2 or node[0] != _DESIGN:
        return False
    letter = node[1].value
    return letter in GREEK and letter.islower() and not node[1].children


class KindSolver:
    def __init__(self) -> None:
        self.kinds: dict[Key, Kinds] = {}
        self.formulas: dict[Key, list[Node]] = {}
        self._up: dict[str, Kinds] = {}
        self._settled: dict[str, set[Kinds]] = {}
        self._users: dict[Key, list[str]] = {}
        """The nodes in `_up` and `_settled`, by their content, that each symbol bears on."""
        self._changed: list[Key] = []

    def possible(self, node: Node) -> Kinds:
        found = self._up.get(node.content)
        if found is None:
            found = self._up[node.content] = self._possible(node)
            for key in keys_in(node):
                self._users.setdefault(key, []).append(node.content)
        return found

    def _possible(self, node: Node) -> Kinds:
        if is_keyed(node):
            return self.kinds.get(key_of(node), _SYMBOL)
        if node.kind == "mul":
            return self._prefixes(node)[-1]
        found = _NO_KIND.union(*[kinds[0] for _, kinds in self._options(node, _ANY)])
        return found - {"S"} if node.kind in ("identity", "matrix", "filled") else found

    def _prefixes(self, node: Node) -> list[Kinds]:
        states = [_SCALAR]
        for factor in node.children:
            states.append(_product(states[-1], self.possible(factor)))
        if not states[-1] and all(map(self.possible, node.children)):
            states[-1] = (
                _ANY if any(x.kind == "transpose" for x in node.children[1:-1]) else states[-1]
            )
        return states

    def _options(self, node: Node, allowed: Kinds) -> list[tuple[Signature, list[Kinds]]]:
        """The signatures that fit, each with the kinds of its result and its parts."""
        options = []
        for signature in signatures(node):
            patterns, possible = [signature.result], []
            for part, pattern in signature.parts:
                patterns.append(pattern)
                possible.append(self.possible(part) if pattern else _ANY)
            if kinds := _narrowed(tuple(patterns), tuple(possible), allowed):
                options.append((signature, kinds))
        return options

    def _narrow(self, node: Node, allowed: Kinds) -> None:
        allowed &= self.possible(node)
        if not allowed:
            raise _Conflict
        if node.kind == "number":
            return
        settled = self._settled.setdefault(node.content, set())
        if allowed in settled:
            return
        settled.add(allowed)
        if is_keyed(node):
            key = key_of(node)
            current = self.kinds.get(key, _SYMBOL)
            if not allowed & current:
                raise _Conflict
            if allowed & current != current:
                self.kinds[key] = allowed & current
                self._changed.append(key)
            for child in node.children:
                self._narrow(child, _SCALAR if node.kind == "symbol" else _ANY)
        elif node.kind == "mul":
            states = self._prefixes(node)
            for factor, before in zip(node.children[::-1], states[-2::-1], strict=True):
                allowed, own = _factors(before, self.possible(factor), allowed)
                if not own:
                    return  # X aᵀb is well formed, but not from the left
                self._narrow(factor, own)
        else:
            wanted: dict[Node, Kinds] = {}
            for signature, kinds in self._options(node, allowed):
                for (part, _), own in zip(signature.parts, kinds[1:], strict=True):
                    wanted[part] = wanted.get(part, _NO_KIND) | own
            for part, found in wanted.items():
                self._narrow(part, found)

    def attempt(self, node: Node, allowed: Kinds = _ANY) -> bool:
        """Narrow a node and whatever follows from that; if anything conflicts, change nothing."""
        saved = dict(self.kinds)
        self._changed = []
        try:
            self._narrow(node, allowed)
            while self._changed:
                affected = {x: None for key in self._changed for x in self.formulas.get(key, ())}
                for user in [x for key in self._changed for x in self._users.pop(key, ())]:
                    self._up.pop(user, None)
                    self._settled.pop(user, None)
                self._changed = []
                for formula in affected:
                    self._narrow(formula, _ANY)
        except _Conflict:
            self.kinds, self._up, self._settled = saved, {}, {}
            return False
        return True

    def add(self, formula: Node) -> None:
        for key in keys_in(formula):
            self.formulas.setdefault(key, []).append(formula)
        if not self.attempt(formula):
            for key in keys_in(formula):
                self.formulas[key].pop()

    def prefer(self, node: Node, kinds: str) -> None:
        current = self.possible(node)
        if not current.isdisjoint(kinds) and not current.issubset(kinds):
            self.attempt(node, frozenset(kinds))


def solve_kinds(formulas: list[Node], facts: Iterable[Fact]) -> dict[Key, str]:
    solver = KindSolver()
    for fact in facts:
        solver.prefer(fact.symbol, fact.kinds)
    occurrences = [node for formula in formulas for node in formula.walk()]
    nodes = distinct(occurrences)
    for node in nodes:
        if node.kind == "transpose" and node[0].kind == "symbol":
            solver.prefer(node[0], "CM")
    for formula in formulas:
        solver.add(formula)
    for node in nodes:
        if node.kind in ("transpose", "norm") or (
            node.kind == "call" and node.value in ("trace", "det", "vec")
        ):
            solver.prefer(node[0], "CMR" if node.kind != "call" else "M")
        elif node.kind == "kron":
            solver.prefer(node[0], "CMR")
            solver.prefer(node[1], "CMR")
        elif node.kind == "law":
            for part, pattern in signatures(node)[0].parts:
                if pattern == "k1" or (node[1] and part == node[0]):
                    solver.prefer(part, "CM")
    _by_custom(solver, occurrences, nodes)
    return {key: next(k for k in "SCM" if k in kinds) for key, kinds in solver.kinds.items()}


def _by_custom(solver: KindSolver, occurrences: list[Node], nodes: list[Node]) -> None:
    """Where formulas leave it open: bold is no scalar, and capitals among vectors are matrices."""
    symbols = [node for node in nodes if is_keyed(node)]
    for node in filter(_is_design_product, nodes):
        solver.prefer(node[0], "M")
        solver.prefer(node[1], "C")
    bold = {x: None for x in occurrences if x.kind == "symbol" and x.bold}
    for symbol in bold:
        solver.prefer(symbol, "CM")
    for node in nodes:  # a quadratic form is more likely than a product of matrices
        if node.kind == "transpose" and node[0].kind == "add":
            capitals = all(_is_capital(x.value) for x in symbols_in(node[0]))
            solver.prefer(node[0], "M" if capitals else "C")
    barred = {
        y for x in nodes if x.kind == "bars" for y in factors_of(x[0]) if _is_capital(y.value)
    }
    traced = (x[0] for x in nodes if x.kind == "call" and x.value in ("trace", "det"))
    barred |= {
        y for x in traced for y in factors_of(x) if _is_capital(y.value) and y.value not in "NJT"
    }
    for symbol in symbols:
        if stem(symbol.value) in _MATRIX_LETTERS or symbol in barred:
            solver.prefer(symbol, "M")
    for _ in range(2):
        for node in nodes:
            parts = (
                factors_of(node)
                if node.kind == "mul"
                else node.children[2:]
                if node.kind == "law"
                else ()
            )
            whole = node[0] if node.kind == "law" else node
            if any("S" not in solver.possible(x) for x in (whole, *parts) if x and parts):
                for part in parts:
                    core = part[0] if part.kind in ("pow", "transpose") else part
                    for symbol in symbols_in(core) if node.kind == "law" else factors_of(core):
                        if (
                            symbol.kind == "symbol"
                            and _is_capital(symbol.value)
                            and stem(symbol.value) not in "NJ"
                        ):
                            solver.prefer(symbol, "M")
    for node in (x for x in nodes if x.kind == "mul" and x[-1].value in ("y", "b", "x", "v")):
        if "S" not in solver.possible(node[-2]):
            solver.prefer(node[-1], "C")
    shaped = cache(has_matrices)
    by_name = {key_of(x): x for x in symbols}
    for symbol in symbols:
        plain = by_name.get((stem(symbol.value), len(symbol.children)))
        if plain and symbol.value.startswith("\\hat") and "S" not in solver.possible(plain):
            solver.prefer(symbol, "".join(solver.possible(plain)))
    for symbol in symbols:  # those that no formula ties to a vector need no propagation
        key = key_of(symbol)
        if all(
            not shaped(x) and all("S" in solver.kinds.get(y, "S") for y in keys_in(x))
            for x in solver.formulas.get(key, ())
        ) and "S" in solver.kinds.get(key, "S"):
            solver.kinds[key] = _SCALAR
    for symbol in sorted(
        symbols,
        key=lambda x: (_is_capital(x.value), stem(x.value) in ("\\beta", "w", "\\theta", "\\mu")),
    ):
        solver.prefer(symbol, "S")
    for symbol in symbols:
        solver.prefer(symbol, "M" if _is_capital(symbol.value) else "C")
