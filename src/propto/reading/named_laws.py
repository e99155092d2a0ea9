"""Reading a law by its name, as `Gamma(a, b)` in a formula or after `~`."""

import re
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING

from propto.families.family import Family, JointFamily
from propto.families.table import families_spelt
from propto.notes.syntax import NONE, Node, NotationError
from propto.reading.arguments import parts_of, split_given
from propto.reading.conventions import spelling_of, with_variate
from propto.reading.lexicon import is_bracket, plain_name
from propto.reading.limits import limits_on, unchained
from propto.reading.roles import by_keywords
from propto.reading.terms import stem

if TYPE_CHECKING:
    from propto.reading.notation import Notation

_NON_CENTRAL = "a non-central χ² law is not understood"


def _spelling(name: str) -> str:
    return re.sub(r"\\math\w+|[\\{}]", "", name)


def names_law(name: str, lower: Node, inside: Node) -> bool:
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


def named_law(notation: Notation, whole: Node, name: str, lower: Node, inside: Node) -> Node:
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
    name, lower, upper = parts_of(names[-1])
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
    law = named_law(notation, tree, name, lower, inside)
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
