"""Reading `name(…)`: special functions, named laws, moments, densities and other functions."""

import re
from functools import reduce
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING

from propto.expr.nodes import FUNCTIONS
from propto.families.family import Family, JointFamily
from propto.families.table import families_spelt
from propto.notes.syntax import NONE, Node, NotationError, spanning
from propto.reading.conventions import spelling_of, with_variate
from propto.reading.lexicon import is_bracket, peel, plain_name
from propto.reading.limits import limits_on, unchained
from propto.reading.roles import by_keywords
from propto.reading.terms import stem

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
_NON_CENTRAL = "a non-central χ² law is not understood"
_INDICATORS = ("I", "\\mathbb{I}", "\\mathbb{1}", "1", "\\delta", "\\mathcal{I}")


def split_given(notation: Notation, inside: Node) -> tuple[Node, Node]:
    """The tuples before and after the first bar or semicolon."""
    if inside.kind != "list":
        return inside.become("tuple", "", notation.read(inside)), Node("tuple")
    found = re.search("[|;‖]", inside.value)
    cut = found.end() if found else len(inside.children)
    what, on = (notation.entries(part) for part in (inside.children[:cut], inside.children[cut:]))
    return spanning("tuple", "", *what), spanning(
        "tuple", found[0] * (found[0] == "‖") if found else "", *on
    )


def _parts(head: Node) -> tuple[str, Node, Node]:
    """The name, subscript and superscript."""
    while head.kind == "prime":
        head = head[0]
    lower, upper = (head[1], head[2]) if head.kind == "scripts" else (NONE, NONE)
    return head.value if head.kind == "number" else plain_name(head), lower, upper


def _spelling(name: str) -> str:
    return re.sub(r"\\math\w+|[\\{}]", "", name)


def application(notation: Notation, head: Node, following: Node) -> Node | None:
    """The head applied to the bracket that `following` stands on; None if they are multiplied."""
    group = peel(following)
    name, lower, upper = _parts(head)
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
    if _names_law(name, lower, inside) and not upper:
        return _law(notation, whole, name, lower, inside)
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
    name, lower, upper = _parts(head)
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


def _names_law(name: str, lower: Node, inside: Node) -> bool:
    """Away from `~`, a single plain letter names a law only in N(m, V) and t_ν(m, S)."""
    spelling = _spelling(name)
    if name == "\\mathcal{B}":
        return inside.kind == "list"
    if not families_spelt(spelling) or name in ("\\gamma", "\\beta", "\\mu", "\\mathbb{N}"):
        return False
    if len(name) > 1:
        return inside.kind == "list" or len(spelling) > 2 or name == "\\mathcal{N}"
    several = inside.kind == "list"
    return (name == "N" and (several or (inside.kind == "product" and not lower))) or (
        name == "t" and several and (bool(lower) or ";" in inside.value)
    )


def _law(notation: Notation, whole: Node, name: str, lower: Node, inside: Node) -> Node:
    spelling = _spelling(name)
    if spelling.startswith("Mu") and inside.value.startswith(";") and inside[0].value in "nNm":
        inside = inside.become("list", "," * len(inside.value), *inside.children)
    what, on = split_given(notation, inside) if inside else (Node("tuple"), Node("tuple"))
    variate = NONE if not on.children else what[0] if len(what.children) == 1 else what
    arguments = list((on if on.children else what).children)
    if spelling == "B" and arguments:
        counted = stem(arguments[0].value) in ("n", "N", "m") or arguments[-1].value in (
            "p",
            "\\theta",
        )
        spelling = "Bernoulli" if len(arguments) == 1 else "Binomial" if counted else "Beta"
    if lower.value == "+":
        spelling, lower = spelling + "+", NONE
    size = notation.measure(lower)
    families = families_spelt(spelling)
    if size and families and "df" in next(iter(families[0].conventions)):
        arities = {len(families[0].slots(convention)) for convention in families[0].conventions}
        extra = list(size.children) if size.kind == "tuple" else [size]
        if len(arguments) not in arities or not arguments:
            arguments, size = [*extra, *arguments], NONE
    elif size.kind == "tuple" and spelling in ("N", "TN") and len(arguments) == 2:
        spelling, arguments, size = "TN", [*arguments, *size.children], NONE
    elif size.kind == "tuple" and families and all(map(_is_of_a_scalar, families)):
        raise NotationError("only a normal law can be cut short")
    if size and spelling.lower().startswith("chi"):
        raise NotationError(_NON_CENTRAL)
    keywords = [_spelling(x[0].value) if x.kind == "relation" else "" for x in arguments]
    arguments = [x[1] if x.kind == "relation" else x for x in arguments]
    return by_keywords(whole.become("law", spelling, variate, size, *arguments), keywords)


def _is_of_a_scalar(family: Family | JointFamily) -> bool:
    return isinstance(family, Family) and family.variate.shape == "11"


def bare_law(notation: Notation, tree: Node) -> Node | None:
    """The right side of `~`, where any name is a law, and may be cut off by an indicator."""
    factors = list(tree.children) if tree.kind == "product" else [tree]
    names = []
    while factors and plain_name(factors[0]):
        names.append(factors.pop(0))
    if not names:
        return None
    name, lower, upper = _parts(names[-1])
    name = "".join(plain_name(x) for x in names[:-1]) + name
    if upper and not families_spelt(_spelling(name + upper.value)):
        raise NotationError(f"`{_spelling(name)}^{{{upper.value}}}` is not a law that propto knows")
    name += upper.value
    bracket = factors.pop(0) if factors and is_bracket(factors[0]) else NONE
    if not bracket and not families_spelt(_spelling(name)):
        raise NotationError(f"`{_spelling(name)}` is not a law that propto knows")
    members = bracket[0][0] if bracket and bracket[0].kind == "group" else bracket and bracket[0]
    if members.kind == "list" and "U" in name:
        braced = "\\{" in (bracket.value, bracket[0].value)
        if braced or (members[-2].value == "\\dots" and members[0].kind == "number"):
            return tree.become("law", "DiscreteUniform", NONE, NONE, *_ends(notation, members))
    inside = members if bracket and bracket[0].value == "{" else bracket and bracket[0]
    law = _law(notation, tree, name, lower, inside)
    if (
        not law[0]
        and (first := with_variate(law)[0])
        and first != _subject(notation)
        and not _takes_a_list(law)
    ):
        surplus = f"`{_spelling(name)}` has one argument too many"
        raise NotationError(_NON_CENTRAL if _spelling(name) == "chi2" else surplus)
    if not factors:
        return law
    rest = notation.read(tree.become("product", " " * (len(factors) - 1), *factors))
    if rest.kind != "indicator" or law.value != "N" or len(law.children) != 4:
        raise NotationError("what follows the law is not understood")
    return law.become("law", "TN", *law.children, *_limits(notation, rest[0]))


def _takes_a_list(law: Node) -> bool:
    """As Cat(0.3, 0.7) and Dirichlet(a, b) do."""
    return any(x.name in ("Categorical", "Dirichlet") for x in families_spelt(spelling_of(law)))


def _ends(notation: Notation, listed: Node) -> tuple[Node, Node]:
    """The first and the last of {1, n} or of {1, 2, …, n}."""
    numbers = [
        float(x.value) for x in takewhile(lambda x: x.kind == "number", listed.children[:-1])
    ]
    steps = {b - a for a, b in pairwise(numbers)}
    if steps - {1} or (len(listed.children) > 2 and listed[-2].value != "\\dots"):
        raise NotationError("a discrete uniform law must be over consecutive whole numbers")
    return notation.read(listed[0]), notation.read(listed[-1])


def _subject(notation: Notation) -> Node:
    subject = notation.subject
    return notation.read(subject[0] if subject.kind == "list" else subject)


def _limits(notation: Notation, condition: Node) -> tuple[Node, Node]:
    """Those that an indicator after a law puts on its variable, which may be written x for X."""
    variable = _subject(notation)
    for name in (variable.value, variable.value.lower()):
        value = variable.become(variable.kind, name, *variable.children)
        if found := limits_on(value, *unchained(condition)):
            return found
    raise NotationError("the indicator after the law must set its variable between limits")
