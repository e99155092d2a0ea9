"""A block of statements, which hands to its parent whatever does not vary inside it."""

import builtins
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from propto.emit.python import printing
from propto.emit.python.arrays import CHAIN, CHAINS, Axes, Binding, Code
from propto.emit.python.module import indented, runtime_names
from propto.emit.python.naming import describe
from propto.expr import nodes as n
from propto.expr.names import python_name
from propto.expr.nodes import Expr, Symbol
from propto.expr.traverse import walk

_RESERVED = {
    *("rng", "draws", "warmup", "chains", "progress", "sizes", "first_label", "step", "start"),
    *("gibbs", "sweep", "transition", "range", "int", "max", "float", "dict", "tuple", "str"),
    *("sampler", "sum", "thin", "remedy"),
}
_VIEW = re.compile(r"-?[\w.]+(\[[:, None]*\]|\.m?T)*|[\d\s./*+()-]+")


class Scope:
    def __init__(self, parent: Scope | None = None, varying: Iterable[Symbol] = ()) -> None:
        self.parent = parent
        self.varying = frozenset(varying)
        self.lines: list[str] = []
        self.symbols: dict[Symbol, Code] = {}
        """Plates count among the event axes here."""
        self._values: dict[Expr, Code] = {}
        self._texts: dict[str, str] = {}
        self._repeated: set[Expr] = set()
        self._names: set[str] = set()
        self._children: list[Scope] = []
        self._order: dict[Symbol, int] = parent._order if parent else {CHAIN: 0}
        if parent:
            parent._children.append(self)
        else:
            self._names |= _RESERVED | runtime_names()
            self.symbols[CHAINS] = Code("chains")

    def name(self, wanted: str) -> str:
        """A name that hides none above and is hidden by none below."""
        taken = self._visible() | self._below()
        spare = (f"{wanted.rstrip('_')}_{k}" for k in range(2, len(taken) + 3))
        first = wanted + "_" if wanted in _RESERVED or wanted in runtime_names() else wanted
        name = first if first not in taken else next(x for x in spare if x not in taken)
        self._names.add(name)
        return name

    def _visible(self) -> set[str]:
        return self._names | (self.parent._visible() if self.parent else set())

    def _below(self) -> set[str]:
        return self._names.union(*(child._below() for child in self._children))

    def declare(self, symbol: Symbol, axes: Axes = ()) -> str:
        name = self.name(python_name(symbol.name))
        self.symbols[symbol] = Code(name, axes, len(dimensions(symbol)))
        return name

    def lookup(self, symbol: Symbol) -> Code | None:
        return self.symbols.get(symbol) or (self.parent.lookup(symbol) if self.parent else None)

    def ordered(self, *groups: Axes) -> Axes:
        """The axes of all the groups, in the order in which they were first met."""
        found = dict.fromkeys(axis for group in groups for axis in group)
        for axis in found:
            self._order.setdefault(axis, len(self._order))
        return tuple(sorted(found, key=self._order.__getitem__))

    @contextmanager
    def also_varying(self, symbols: frozenset[Symbol]) -> Iterator[None]:
        """While a child with symbols of its own is written, so that none goes to the parent."""
        before, self.varying = self.varying, self.varying | symbols
        yield
        self.varying = before

    def is_fixed(self, node: Expr) -> bool:
        """Whether the parent can compute it."""
        return self.parent is not None and not node.free_symbols & self.varying

    def value(self, node: Expr) -> Code:
        """The code for a lowered expression; parts that occur twice are computed once."""
        self.expect(node)
        return self.code(node)

    def expect(self, *nodes: Expr) -> None:
        uses = Counter(child for part in walk(*nodes) for child in part.children)
        self._repeated |= {part for part, count in uses.items() if count > 1}

    def code(self, node: Expr) -> Code:
        if node in self._values:
            return self._values[node]
        if self.is_fixed(node) or isinstance(node, n.Named) or node in self._repeated:
            return self.stored(node)
        return printing.print_node(node, self)

    def stored(self, node: Expr) -> Code:
        """The node's value in a variable, unless its code is as cheap as one."""
        if self.parent and self.is_fixed(node):
            return self.parent.stored(node)
        if node not in self._values:
            self.expect(node)
            code = printing.print_node(node, self)
            if not (
                code.text.isidentifier()
                if isinstance(node, n.Named)
                else _VIEW.fullmatch(code.text)
            ):
                known = self._texts.get(code.text) or self.assign(describe(node), code).text
                self._texts[code.text] = known
                code = replace(code, text=known, binding=Binding.ATOM)
            self._values[node] = code
        return self._values[node]

    def assign(self, wanted: str, code: Code) -> Code:
        name = self.name(wanted + "_" if hasattr(builtins, wanted) else wanted)
        self.lines.append(f"{name} = {code.text}")
        return replace(code, text=name, binding=Binding.ATOM)

    def define(self, wanted: str, arguments: list[str], inner: Scope, result: str) -> str:
        """A local function whose body is the inner scope's."""
        name = self.name(wanted.replace("__", "_"))
        body = indented([*inner.lines, f"return {result}"])
        self.lines += [""] * any(self.lines[-1:])
        signature = ", ".join(f"{x}: Array" for x in arguments)
        self.lines += [f"def {name}({signature}) -> Array:", *body, ""]
        return name


def dimensions(symbol: Symbol) -> tuple[Expr, ...]:
    """The lengths of the axes of the symbol's array."""
    return (*symbol.plates, *(size for size in symbol.shape if size != n.ONE))
