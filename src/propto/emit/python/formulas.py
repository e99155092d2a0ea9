"""Results of a derivation as a module of NumPy functions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from propto.emit.python.inputs import read_inputs, sizes_in, without_unused_sizes
from propto.emit.python.lowering import Lowering
from propto.emit.python.module import assemble, docstring, indented
from propto.emit.python.requirements import require_positive
from propto.emit.python.scope import Scope
from propto.expr.names import python_name
from propto.expr.nodes import Domain, Expr, Symbol
from propto.expr.traverse import walk


@dataclass(frozen=True)
class Function:
    """One generated function, of the free symbols of its results.

    A result with a free index is an array with an axis for it.
    """

    name: str
    summary: str
    results: Mapping[str, Expr]
    """By their LaTeX names. Several are returned as a named tuple."""
    positive: tuple[Expr, ...] = ()
    """Scalars that must be above zero and matrices that must be positive definite."""


def formula_module(summary: str, functions: Iterable[Function]) -> str:
    return assemble(summary, [lines for x in functions for lines in _definitions(x)])


def _definitions(function: Function) -> list[list[str]]:
    lowering, scope = Lowering(), Scope()
    results = [lowering(node) for node in function.results.values()]
    nodes = (*function.results.values(), *function.positive)
    parts, free = list(walk(*nodes)), frozenset().union(*(node.free_symbols for node in nodes))
    symbols = [x for x in parts if isinstance(x, Symbol) and x in free and _is_argument(x)]
    inputs = read_inputs(scope, symbols, sizes_in(parts))
    require_positive(function.positive, "this result needs", scope)
    scope.lines.append("")
    scope.expect(*results)
    codes = [scope.value(node) for node in results]
    kinds = ["Array" if x.axes or x.rank else "float" for x in codes]
    values = [
        f"float({x.text})" if kind == "float" else x.aligned(scope.ordered(x.axes)).text
        for x, kind in zip(codes, kinds, strict=True)
    ]
    name, record = python_name(function.name), []
    kind, value = kinds[0], values[0]
    if len(results) > 1:
        kind = "".join(word[:1].upper() + word[1:] for word in name.split("_")) + "Result"
        fields = list(map(Scope().name, map(python_name, function.results)))
        record = [
            f"class {kind}(NamedTuple):",
            *indented(map("{}: {}".format, fields, kinds, strict=True)),
        ]
        value = f"{kind}({', '.join(map('{}={}'.format, fields, values, strict=True))})"
    arguments = "\n".join(["", "", "Args:", *indented(inputs.documentation)])
    body = [
        docstring(function.summary.strip() + (arguments if inputs.documentation else ""), 4),
        *without_unused_sizes([*scope.lines, f"return {value}"]),
    ]
    signature = ", ".join(["*", *inputs.signature]) if inputs.signature else ""
    return [x for x in (record, [f"def {name}({signature}) -> {kind}:", *indented(body)]) if x]


def _is_argument(symbol: Symbol) -> bool:
    return bool(symbol.plates) or symbol.domain not in (Domain.SIZE, Domain.INDEX)
