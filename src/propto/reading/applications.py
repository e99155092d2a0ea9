"""Reading `name(…)`: special functions, named laws, moments, densities and other functions."""

from functools import reduce
from typing import TYPE_CHECKING

from propto.expr.nodes import FUNCTIONS
from propto.notes.syntax import NONE, Node, spanning
from propto.reading.arguments import parts_of, split_given
from propto.reading.lexicon import is_bracket, peel
from propto.reading.named_laws import named_law, names_law

if TYPE_CHECKING:
    from propto.reading.notation import Notation

_CALLS = {
    **{name: name for name in FUNCTIONS if name not in ("gamma", "beta", "binomial")},
    **dict.fromkeys(("tr", "Tr", "trace", "Trace"), "trace"),
    **dict.fromkeys(("det", "Det"), "det"),
    **{"diag": "diag", "Diag": "diag", "vec": "vec", "ln": "log", "etr": "etr"},
    **{"expit": "logistic", "sigmoid": "logistic", "sgn": "sign", "\\Gamma": "gamma"},
}
_UNLESS_A_SYMBOL = {"\\Phi": "normal_cdf", "\\psi": "digamma", "\\Psi": "digamma"}
_UNLESS_DEFINED = {"\\sigma": "logistic"}
_BY_ARITY = {("B", 2): "beta", ("B", 3): "incomplete_beta", ("\\gamma", 2): "lower_gamma"}
_INVERSES = {"erf": "erfinv", "normal_cdf": "normal_quantile", "logit": "logistic"}
MOMENTS = {
    **dict.fromkeys(("E", "\\mathbb{E}", "\\mathcal{E}"), "E"),
    **dict.fromkeys(("Var", "var", "VAR", "\\mathbb{V}", "V", "\\mathbb{Var}"), "Var"),
    **dict.fromkeys(("Cov", "cov", "COV", "\\mathbb{C}"), "Cov"),
}
_INDICATORS = ("I", "\\mathbb{I}", "\\mathbb{1}", "1", "\\delta", "\\mathcal{I}")


def application(notation: Notation, head: Node, following: Node) -> Node | None:
    """The head applied to the bracket that `following` stands on; None if they are multiplied."""
    group = peel(following)
    name, lower, upper = parts_of(head)
    if lower and is_bracket(group) and head[0].value in _INDICATORS and _is_interval(lower[0]):
        return _inside(notation, spanning("", "", head, group), group[0], lower)
    if not name or not is_bracket(group):
        return None
    whole, inside = spanning("", "", head, group), group[0]
    inside = inside[0] if inside.kind == "group" and inside.value == "{" else inside
    if name in ("max", "min") and not (lower or upper) and inside.kind == "list":
        return _extreme(whole, name, notation.entries(inside.children))
    if head.kind == "number" or (name in _INDICATORS and inside.kind == "relation"):
        found = name in _INDICATORS and inside.kind == "relation"
        return whole.become("indicator", "", notation.read(inside)) if found else None
    if name in MOMENTS and head.kind != "prime" and _is_moment(notation, name, group, lower):
        what, on = split_given(notation, inside)
        moment = whole.become("moment", MOMENTS[name], what, on, notation.measure(lower))
        return notation.raised(whole, moment, upper)
    if call := _special_function(notation, whole, head, inside):
        return call
    if _is_normal_density(notation, head, inside):
        zero, one = Node("number", "0"), Node("number", "1")
        return whole.become("law", "N", notation.read(inside), NONE, zero, one)
    if names_law(name, lower, inside) and not upper:
        return named_law(notation, whole, name, lower, inside)
    word = (len(name) > 1 and not name.startswith("\\")) or name.startswith("\\math")
    listed = inside.kind in ("list", "relation")
    if (word and name not in notation.lexicon.bare) or listed:
        applied = True
    else:
        transposed = head.kind == "prime" and notation.lexicon.prime_transposes
        transposed &= name in notation.lexicon.bare or name not in notation.lexicon.functions
        powered = (
            upper and not notation.decoration(upper)[0] and name not in notation.lexicon.functions
        )
        applied = not (transposed or powered or upper.value in ("T", "\\top", "\\mathrm{T}"))
        role = (
            f"{name}_"
            if lower
            and name not in notation.lexicon.functions
            and f"{name}_" in notation.lexicon.bare
            else name
        )
        applied = (
            applied
            and group.value != "\\{"
            and notation.lexicon.is_call(role, inside, group is not following)
        )
    if not applied or (group is not following and listed and following.kind == "prime"):
        return None
    label, indices = notation.subscript(name, lower)
    full = name + (f"_{{{label}}}" if label else "") + (f"^{{{upper.value}}}" if upper else "")
    what, on = split_given(notation, inside)
    what = what.holding(*what.children, *indices)
    return whole.become("apply", full + "'" * _primes(head) + "#" * len(indices), what, on)


def _is_interval(node: Node) -> bool:
    pair = node.kind == "group" and node[0].kind == "list" and node[0].value == ","
    return pair and node.value in ("(", "[")


def _inside(notation: Notation, whole: Node, value: Node, script: Node) -> Node:
    """I_{(a, b)}(x)."""
    lower, upper = map(notation.read, script[0][0].children)
    first, last = ("<" if script.value[end] in "()" else "\\leq" for end in (0, -1))
    above = whole.become("relation", first, lower, notation.read(value))
    return whole.become("indicator", "", whole.become("relation", last, above, upper))


def _primes(head: Node) -> int:
    return 1 + _primes(head[0]) if head.kind == "prime" else 0


def _extreme(whole: Node, name: str, entries: list[Node]) -> Node:
    """The largest or smallest of some numbers and arrays."""

    def signed(node: Node) -> Node:
        return node if name == "max" else Node("neg", "", (node,))

    index, found = Node("symbol", "i"), []
    for entry in entries:
        member = signed(entry.become("symbol", entry.value, index))
        listed = entry.kind == "array"
        found.append(
            signed(entry.become("max", "", index, NONE, entry[0], member)) if listed else entry
        )
    return reduce(lambda one, other: whole.become("call", name, one, other), found)


def _is_moment(notation: Notation, name: str, group: Node, lower: Node) -> bool:
    if name == "V":
        return name not in notation.lexicon.bare and not lower
    own = notation.lexicon.defined | notation.lexicon.formulas
    return name != "E" or group.value != "(" or "E" not in own


def _special_function(notation: Notation, whole: Node, head: Node, inside: Node) -> Node | None:
    name, lower, upper = parts_of(head)
    arguments = inside.children if inside.kind == "list" else (inside,)
    function = _CALLS.get(name) or _BY_ARITY.get((name, len(arguments)))
    if name in _UNLESS_A_SYMBOL and not lower and not {name, f"{name}_"} & notation.lexicon.bare:
        function = _UNLESS_A_SYMBOL[name]
    lexicon = notation.lexicon
    if not (lower or upper or {name, f"{name}_"} & (lexicon.bare | lexicon.functions)):
        function = function or _UNLESS_DEFINED.get(name)
    if function == "gamma" and lower and lower[0] and len(arguments) == 1:
        function, arguments, lower = "multigamma", (*arguments, lower[0]), NONE
    if function in _INVERSES and upper.value == "-1":
        function, upper = _INVERSES[function], NONE
    if function == "digamma" and head.kind == "prime":
        function = "trigamma"
    elif head.kind == "prime" or lower or (upper.value == "-1" and function != "gamma"):
        return None
    if function is None or (function != "diag" and FUNCTIONS.get(function, 1) != len(arguments)):
        return None
    call = whole.become("call", function, *notation.entries(tuple(arguments)))
    return notation.raised(whole, call, upper)


def _is_normal_density(notation: Notation, head: Node, inside: Node) -> bool:
    """φ(x), in notes that also have Φ(x) and give neither letter another part."""
    lexicon = notation.lexicon
    if head.kind != "name" or head.value not in ("\\phi", "\\varphi") or inside.kind == "list":
        return False
    taken = {head.value, "\\Phi"} & (lexicon.bare | lexicon.functions)
    return "\\Phi" in lexicon.applied and not taken
