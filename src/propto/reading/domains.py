"""The values that each symbol may take, from its law, the prose, and the places where it stands."""

from collections.abc import Iterable, Iterator, Mapping

from propto.expr.nodes import Domain
from propto.families.family import JointFamily
from propto.notes.syntax import Node
from propto.reading.conventions import Conventions, with_variate
from propto.reading.facts import Fact
from propto.reading.terms import Key, factors_of, is_density, key_of, members, stem, subject_of

_RANKS = ("variate", "parameter", "stated", "count", "unit", "positive")
Evidence = Iterator[tuple[str, Node, Domain]]


def solve_domains(
    nodes: list[Node], facts: Iterable[Fact], kinds: Mapping[Key, str], conventions: Conventions
) -> dict[Key, Domain]:
    found = [("stated", fact.symbol, fact.domain) for fact in facts if fact.domain]
    for node in nodes:
        found += (
            _from_law(node, conventions, kinds) if node.kind == "law" else _from_use(node, kinds)
        )
    domains: dict[Key, Domain] = {}
    for _, symbol, domain in sorted(found, key=lambda evidence: _RANKS.index(evidence[0])):
        known = domains.setdefault(key_of(symbol), domain)
        if (
            known is Domain.POSITIVE
            and domain in (Domain.UNIT, Domain.COUNT, Domain.BINARY)
            and not any(rank == "variate" and x == symbol for rank, x, _ in found)
        ):
            domains[key_of(symbol)] = domain
    for count, limit in (y for x in nodes if is_density(x) for y in _compared(x)):
        if domains.get(key_of(count)) is Domain.COUNT and key_of(limit) not in domains:
            domains[key_of(limit)] = Domain.COUNT
    return domains


def _compared(probability: Node) -> Iterator[tuple[Node, ...]]:
    """The X and the k of P(X > k)."""
    events = (x.children for x in probability[0].children if x.kind == "relation")
    return (x for x in events if all(y.kind == "symbol" for y in x))


def positive_in(
    density: Node, names: list[str], kinds: Mapping[Key, str]
) -> Iterator[tuple[Key, Domain]]:
    """The variables of a density such as 1/θ that would make it negative if they were."""
    return ((key_of(x), y) for _, x, y in _positive(density, kinds) if x.value in names)


def proportions(formulas: list[Node]) -> set[str]:
    """The letters that stand as the p of (1 − p)ᵏ or of log(1 − p)."""
    nodes = (x for y in formulas for x in y.walk() if x.kind == "pow" or x.value == "log")
    return {x.value for node in nodes if node.children for _, x, _ in _complement(node[0])}


def _from_law(node: Node, conventions: Conventions, kinds: Mapping[Key, str]) -> Evidence:
    law = with_variate(node)
    fitting = [
        form
        for form in conventions.candidates(law)
        if all(
            slot.shape != "11" or kinds.get(key_of(argument), "S") == "S"
            for slot, argument in zip(form.slots, law.children[2:], strict=True)
        )
    ]
    if not fitting:
        return
    family = fitting[0].family
    if family.name == "Uniform" and law[2].kind == "number":
        yield from (("parameter", x, y) for _, x, y in _positive(law[3], kinds))
        if law[0].kind == "symbol":
            yield "variate", law[0], Domain.UNIT if law[3].value == "1" else Domain.POSITIVE
    slots = family.variates if isinstance(family, JointFamily) else (family.variate,) * 9
    for entry, slot in zip(members(law[0]) if law[0] else (), slots, strict=False):
        if subject := subject_of(entry):
            domain = Domain.POSITIVE if subject.squared else slot.domain
            domain = {"log": Domain.POSITIVE, "logit": Domain.UNIT}.get(subject.transform, domain)
            yield "variate", subject.symbol, domain
    given = zip(law.children[2:], fitting[0].slots, strict=True)
    for argument, slot in (
        (y, z) for x, z in given for y in (x.children[::2] if x.kind == "cases" else (x,))
    ):
        if slot.domain in (Domain.POSITIVE, Domain.POSITIVE_DEFINITE):
            yield from (("parameter", x, y) for _, x, y in _positive(argument, kinds, sums=True))
        elif slot.domain is not Domain.REAL and argument.kind == "symbol":
            yield "parameter", argument, slot.domain


def _positive(node: Node, kinds: Mapping[Key, str], sums: bool = False) -> Evidence:
    """The symbols that must be positive, or positive definite, for the whole to be so."""
    if node.kind == "symbol":
        kind = kinds.get(key_of(node), "S")
        yield "positive", node, Domain.POSITIVE_DEFINITE if kind == "M" else Domain.POSITIVE
    elif node.kind == "array":
        yield "positive", Node("symbol", node.value, (node[0],)), Domain.POSITIVE
    elif node.kind in ("stack", "repeated") or (node.kind == "call" and node.value == "diag"):
        yield from _positive(node[-1], kinds, sums)
    elif node.kind == "matrix" and len(node.children) == int(node.value) ** 2:
        for entry in node.children[:: int(node.value) + 1]:
            yield from _positive(entry, kinds, sums)
    elif node.kind == "mul":
        factors = factors_of(node)
        flanks = {x[0] for x in factors if x.kind == "transpose"}
        for factor in factors:
            if factor not in flanks and (not flanks or kinds.get(key_of(factor)) != "C"):
                yield from _positive(factor, kinds, sums)
    elif node.kind in ("div", "root", "kron", "tuple") or (node.kind == "add" and sums):
        for child in node.children:
            yield from _positive(child, kinds, sums)
    elif node.kind == "pow" and (
        node[1].value != "2" or (node[0].kind == "symbol" and sums and _is_scale(node[0]))
    ):
        yield from _positive(node[0], kinds, sums)
    elif (node.kind == "bars" or node.value == "det") and any(
        kinds.get(key_of(x)) == "M" for x in node.walk()
    ):
        yield from _positive(node[0], kinds, True)


def _is_scale(symbol: Node) -> bool:
    return stem(symbol.value) not in ("x", "y", "z", "\\mu", "\\rho", "\\beta", "m")


def _complement(node: Node) -> Evidence:
    """1 − θ is positive only for a probability, and 1 − ρ² for a correlation."""
    if (
        node.kind == "add"
        and len(node.children) == 2
        and node[0].value == "1"
        and node[1].kind == "neg"
    ):
        taken = node[1][0]
        if taken.kind == "symbol":
            yield "unit", taken, Domain.UNIT
        elif taken.kind == "pow" and taken[0].kind == "symbol" and taken[1].value == "2":
            yield "unit", taken[0], Domain.CORRELATION
    elif node.kind in ("mul", "div"):
        for child in node.children:
            yield from _complement(child)


def _from_use(node: Node, kinds: Mapping[Key, str]) -> Evidence:
    if node.kind == "symbol" and stem(node.value) == "\\sigma" and node.value.count("_{") == 0:
        yield "positive", node, Domain.POSITIVE
    elif node.kind == "call" and node.value in ("factorial", "binomial"):
        for argument in node.children:
            for term in argument.children if argument.kind == "add" else (argument,):
                term = term[0] if term.kind == "neg" else term
                if term.kind == "symbol":
                    yield "count", term, Domain.COUNT
    elif (
        node.kind == "call"
        and node.value in ("logit", "normal_quantile")
        and node[0].kind == "symbol"
    ):
        yield "unit", node[0], Domain.UNIT
    elif node.kind == "call" and node.value in ("gamma", "digamma", "beta", "multigamma"):
        for argument in node.children:
            yield from _positive(argument, kinds, sums=True)
    elif (
        node.kind == "root"
        or (node.value == "log" and node.kind == "call")
        or (node.kind == "pow" and node[1].has("symbol", "div"))
    ):
        yield from _complement(node[0])
        yield from _positive(node[0], kinds)
    elif (
        node.kind == "integral"
        and node[1].value == "0"
        and (subject := subject_of(node[0]))
        and node[2].value in ("1", "\\infty")
    ):
        yield "unit", subject.symbol, Domain.UNIT if node[2].value == "1" else Domain.POSITIVE
