"""The arguments of a generated function: their names, sizes, checks and documentation."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from propto.emit.python.arrays import rank_of
from propto.emit.python.module import listed
from propto.emit.python.scope import Scope, dimensions
from propto.expr import nodes as n
from propto.expr.nodes import Domain, Expr, Symbol
from propto.expr.traverse import walk


@dataclass
class Inputs:
    required: dict[str, str] = field(default_factory=dict)
    """Each keyword, with its type."""
    optional: dict[str, str] = field(default_factory=dict)
    redundant: list[str] = field(default_factory=list)
    """Optional sizes that the arrays show anyway."""
    documentation: list[str] = field(default_factory=list)

    @property
    def signature(self) -> list[str]:
        return [
            *(f"{name}: {kind}" for name, kind in self.required.items()),
            *(f"{name}: {kind} | None = None" for name, kind in self.optional.items()),
            *(f"{name}: int | None = None" for name in self.redundant),
        ]


def sizes_in(nodes: Iterable[Expr]) -> list[Symbol]:
    """The size symbols that the expressions mention, in their shapes and ranges too."""
    found: dict[Symbol, None] = {}
    for node in walk(*nodes):
        if isinstance(node, Symbol):
            if node.domain is Domain.SIZE and not node.plates:
                found[node] = None
            found.update(dict.fromkeys(sizes_in((*dimensions(node), node.levels or n.ONE))))
    return list(found)


def read_inputs(
    scope: Scope, symbols: Sequence[Symbol], sizes: Sequence[Symbol], *, takes_sizes: bool = False
) -> Inputs:
    """Declare the symbols and sizes, and write the lines that check and measure them.

    With `takes_sizes`, a caller may also pass a size that the arrays show, and it is checked.
    """
    inputs = Inputs()
    sizes = list(dict.fromkeys((*sizes, *sizes_in(symbols))))
    names = {x: scope.declare(x) for x in (*symbols, *sizes)}
    shown = [names[x] for x in sizes if any(x in dimensions(symbol) for symbol in symbols)]
    if shown and takes_sizes:
        inputs.redundant += shown
        scope.lines.append(f"sizes = given_sizes({', '.join(f'{x}={x}' for x in shown)})")
    elif any(map(dimensions, symbols)):
        scope.lines.append("sizes: dict[str, tuple[int, str]] = {}")
    for symbol in symbols:
        _check(symbol, scope, inputs)
    labels = [x for x in symbols if x.domain is Domain.INDEX]
    measured = _measure(symbols, scope)
    for size in (x for x in sizes if x not in measured):
        name = names[size]
        check = f'int(checked("{name}", {name}, "a positive integer"))'
        if any(x.levels == size for x in labels):
            inputs.optional[name] = "int"
            inputs.documentation.append(f"{name}: the number of labels; by default, the last seen")
            check = f"None if {name} is None else {check}"
        else:
            inputs.required[name] = "int"
            inputs.documentation.append(f"{name}: a positive integer")
        scope.lines.append(f"{name} = {check}")
    if inputs.redundant:
        inputs.documentation.append(f"{', '.join(shown)}: read from the arrays unless given")
    _count_labels(labels, scope, inputs)
    return inputs


def without_unused_sizes(lines: list[str]) -> list[str]:
    """Drop the readings of sizes that nothing goes on to use."""
    code = re.sub(r'"[^"]*"|#.*', "", "\n".join(lines))
    readings = [re.match(r"(\w+) = sizes\[", line) for line in lines]
    return [
        line
        for line, size in zip(lines, readings, strict=True)
        if not size or len(re.findall(rf"\b{size[1]}\b", code)) > 1
    ]


def _domain(symbol: Symbol) -> str:
    if symbol.domain in (Domain.POSITIVE_DEFINITE, Domain.SYMMETRIC) and rank_of(symbol) < 2:
        return "real" if symbol.domain is Domain.SYMMETRIC else "positive"
    words = {
        Domain.POSITIVE_DEFINITE: "symmetric and positive definite",
        Domain.INDEX: Domain.COUNT.value,
        Domain.SIZE: "a positive integer",
    }
    return words.get(symbol.domain, symbol.domain.value)


def shape_words(symbol: Symbol, scope: Scope) -> list[str]:
    return [_size_words(size, scope) for size in dimensions(symbol)]


def _size_words(size: Expr, scope: Scope) -> str:
    inline = Scope()
    inline.symbols = {x: code for x in size.free_symbols if (code := scope.lookup(x))}
    return inline.code(size).text


def _check(symbol: Symbol, scope: Scope, inputs: Inputs) -> None:
    name, axes = scope.code(symbol).text, shape_words(symbol, scope)
    inputs.required[name] = "ArrayLike" if axes else "float"
    shape = f"shape {listed(axes)}" if axes else "a number"
    domain = "labels" if symbol.domain is Domain.INDEX else _domain(symbol)
    inputs.documentation.append(f"{name}: {shape}" + ("" if domain == "real" else f", {domain}"))
    quoted = [x if x.isdigit() else f'"{x}"' for x in axes]
    rest = f", {listed(quoted)}, sizes" if axes else ""
    scope.lines.append(f'{name} = checked("{name}", {name}, "{_domain(symbol)}"{rest})')


def _measure(symbols: Sequence[Symbol], scope: Scope) -> set[Symbol]:
    """Read sizes off the arrays, and check the lengths that are formulas in them."""
    lengths = dict.fromkeys(size for symbol in symbols for size in dimensions(symbol))
    measured: set[Symbol] = set()
    for length in sorted(lengths, key=lambda x: len(list(walk(x)))):
        words = _size_words(length, scope)
        found = f'sizes["{words}"][0]'
        match length:
            case Symbol(_, Domain.SIZE):
                size = length
            case n.Add((Symbol(_, Domain.SIZE) as size, n.Number(extra))) if size not in measured:
                found += f" - {extra}"
            case _ if length.free_symbols and length.free_symbols <= {*measured, *symbols}:
                message = f'sizes["{words}"][1] + " must have an axis of length {words}"'
                scope.lines.append(f"require({found} == {words}, {message})")
                continue
            case _:
                continue
        measured.add(size)
        scope.lines.append(f"{scope.code(size).text} = {found}")
    return measured


def _count_labels(labels: list[Symbol], scope: Scope, inputs: Inputs) -> None:
    for symbol in labels:
        name = scope.code(symbol).text
        levels = "None" if symbol.levels is None else scope.code(symbol.levels).text
        scope.lines.append(f'{name} = from_one("{name}", {name}, {levels}, first_label)')
    for name in inputs.optional:
        sources = [x for x in labels if x.levels and scope.code(x.levels).text == name]
        highest = ", ".join(f"{scope.code(x).text}.max()" for x in sources)
        highest = f"max({highest})" if len(sources) > 1 else highest
        scope.lines.append(f"{name} = {name} or int({highest})")
    if labels:
        inputs.optional["first_label"] = "int"
        inputs.documentation.append(
            "first_label: 0 or 1. By default labels count from 1, as in the model, unless they "
            "include 0."
        )
