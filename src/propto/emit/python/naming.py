"""Names for the local variables of generated code."""

from keyword import iskeyword

from propto.emit.python.terms import Routine, SumByLabel, on_plate
from propto.expr import nodes as n
from propto.expr.names import python_name
from propto.expr.nodes import Expr, Symbol

_WORDS: dict[type[Expr], str] = {n.Sum: "sum", SumByLabel: "total", n.Maximum: "max"}
_RELATIONS = {"=": "is", "!=": "is_not", "<": "below", "<=": "up_to"}


def describe(node: Expr) -> str:
    """A name for a value that the derivation leaves unnamed, such as `sum_y` or `m_over_v`."""
    if isinstance(node, n.Named):
        return python_name(node.name)
    name = _spelt_out(node)
    if len(name) > 24 or not name.isidentifier() or iskeyword(name):
        source = next(iter(_sources(node)), "")
        kind = _WORDS.get(type(node), "term" if isinstance(node, n.Add) else "factor")
        kind = node.fields[0].rpartition(".")[2] if isinstance(node, Routine | n.Call) else kind
        name = f"{kind}_{source}".rstrip("_")
    return name


def _spelt_out(node: Expr) -> str:
    parts = [] if isinstance(node, n.Named) else [_spelt_out(x) for x in node.children]
    match node:
        case Symbol(name) | n.Named(name):
            return python_name(name).rstrip("_")
        case n.Number(value):
            return str(value) if value.denominator == 1 else f"{float(value):g}".replace(".", "_")
        case n.Div(n.Number(1), _):
            return f"inverse_{parts[1]}"
        case n.Div(_, n.Number(2)):
            return f"half_{parts[0]}"
        case n.Div():
            return "_over_".join(parts)
        case n.Pow(_, n.Number(2)):
            return f"{parts[0]}_squared"
        case n.Add():
            return "_plus_".join(parts).replace("_plus_minus_", "_minus_")
        case n.Neg():
            return f"minus_{parts[0]}"
        case n.Transpose():
            return parts[0] + "t"
        case n.Indexed():
            return parts[0]
        case n.Stack():
            return parts[1]
        case n.Filled(entry):
            return "zeros" if entry == n.ZERO else "ones" if entry == n.ONE else parts[0]
        case SumByLabel(_, n.Number(1), label):
            return f"count_by_{_spelt_out(label)}"
        case n.Binder():
            return f"{_WORDS.get(type(node), 'over')}_{parts[1]}"
        case Routine(name, arguments) | n.Call(name, arguments):
            return "_".join([name.rpartition(".")[2], *parts[: len(arguments)]])
        case n.Indicator(_, relation):
            return f"{parts[0]}_{_RELATIONS[relation]}_{parts[1]}"
    return "_".join(parts) or type(node).__name__.lower()


def _sources(node: Expr) -> list[str]:
    if isinstance(node, n.Named) or (isinstance(node, Symbol) and not on_plate(node)):
        return [_spelt_out(node)]
    return [name for child in node.children for name in _sources(child)]
