"""The shapes that each kind of node asks of its parts, as patterns such as "rc", "dd" and "11"."""

from functools import lru_cache
from typing import NamedTuple

from propto.families.family import JointFamily
from propto.notes.syntax import Node
from propto.reading.conventions import forms_of, with_variate
from propto.reading.terms import is_density, members

_MATRIX_POWERS = {"1", "2", "0.5", "div(1, 2)"}
_CALLS = {"trace": ("11", "dd"), "det": ("11", "dd"), "etr": ("11", "dd"), "vec": ("x1", "rc")}


class Signature(NamedTuple):
    result: str
    parts: tuple[tuple[Node, str], ...] = ()
    """A part with an empty pattern is unconstrained."""


def _all(pattern: str, *nodes: Node) -> tuple[tuple[Node, str], ...]:
    return tuple((node, pattern) for node in nodes if node)


@lru_cache(maxsize=16384)
def signatures(node: Node) -> list[Signature]:
    """The alternatives for any node but a symbol or a product."""
    parts = node.children
    match node.kind:
        case "number":
            return [Signature("rc" if node.value == "0" else "11")]
        case "add" | "neg" | "same":
            return [Signature("rc", _all("rc", *parts))]
        case "transpose":
            return [Signature("cr", _all("rc", node[0]))]
        case "div":
            return [Signature("rc", ((node[0], "rc"), (node[1], "11")))]
        case "pow" | "root":
            power = node[1][0] if node[1].kind == "neg" else node[1]
            shape = "dd" if not power or repr(power) in _MATRIX_POWERS else "11"
            return [Signature(shape, ((node[0], shape), *_all("11", node[1])))]
        case "bars":
            return [Signature("11", _all(shape, node[0])) for shape in ("dd", "d1")]
        case "norm":
            return [Signature("11", ((node[0], "dc"), *_all("dd", node[1])))]
        case "inner":
            return [Signature("11", (*_all("d1", node[0], node[1]), *_all("dd", node[2])))]
        case "call" if node.value == "diag":
            return [Signature("dd", _all(shape, *parts)) for shape in ("d1", "11", "dd")]
        case "call":
            result, argument = _CALLS.get(node.value, ("11", "11"))
            return [Signature(result, _all(argument, *parts))]
        case "sum" | "integral":
            limits = _all("11", node[1], node[2])
            return [Signature("rc", ((node[3], "rc"), (node[0], ""), *limits))]
        case "prod" | "max" | "indicator" | "relation":
            return [Signature("11", _all("11", *parts))]
        case "cases":
            return [Signature("rc", (*_all("rc", *parts[::2]), *_all("", *parts[1::2])))]
        case "at":
            return [Signature("rc", ((node[0], "rc"), *_all("xy", node[1], node[2])))]
        case "derivative":
            forms = [("rc", "rc", "11"), ("rc", "11", "rc"), ("cr", "11", "rc")]
            forms += [("rc", "r1", "c1"), ("rc", "r1", "1c"), ("rc", "1c", "r1")]
            return [Signature(a, ((node[0], b), (node[1], c))) for a, b, c in forms]
        case "moment":
            return [_moment(node)]
        case "law":
            return _law(with_variate(node))
        case "apply" if is_density(node):
            return [Signature("11", _all("", *parts))]
        case "element":
            return [Signature("11", _all("", *parts))]
        case "stack" | "repeated":
            return [Signature("d1", _all("11", parts[-1]))]
        case "pi":
            return [Signature("11")]
        case "identity":
            return [Signature("dd")]
    return [Signature("xy", _all("", *parts))]


def _moment(node: Node) -> Signature:
    arguments, rest = node[0].children, _all("", node[1], node[2])
    if node.value == "E":
        return Signature("rc", (*_all("rc", *arguments[:1]), *rest))
    if len(arguments) == 2:
        return Signature("rc", ((arguments[0], "r1"), (arguments[1], "c1"), *rest))
    return Signature("dd", (*_all("d1", *arguments[:1]), *rest))


def _law(node: Node) -> list[Signature]:
    found = []
    for form in forms_of(node):
        if isinstance(form.family, JointFamily):
            slots = [slot.shape for slot in form.family.variates]
            variate = tuple(zip(members(node[0]), slots, strict=False)) if node[0] else ()
        else:
            listed = node[0].kind == "array" and form.family.variate.shape != "k1"
            member = node[0].become("symbol", node[0].value, Node("symbol", "i"))
            variate = _all(form.family.variate.shape, member if listed else node[0])
        shapes = [slot.shape for slot in form.slots]
        # A scalar variance for a vector stands for that multiple of the identity.
        for lifted in (shapes, ["11" if shape == "dd" else shape for shape in shapes]):
            arguments = tuple(
                (argument, "" if argument.kind == "number" else shape)
                for argument, shape in zip(node.children[2:], lifted, strict=True)
            )
            found.append(Signature("11", variate + arguments))
            if not any(shape == "d1" for shape in shapes):
                break
    return found or [Signature("11", _all("", *node.children))]
