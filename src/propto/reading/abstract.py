"""Densities of an arbitrary joint law, under which only the rules of probability hold."""

from typing import TYPE_CHECKING

from propto.expr import nodes as e
from propto.expr.build import exp, multiply_all, sum_over
from propto.expr.nodes import Domain, Expr, Symbol
from propto.families import table as families
from propto.notes.syntax import Node, NotationError
from propto.reading.context import Env
from propto.reading.densities import OF_THE_MODEL, entries_of
from propto.reading.terms import key_of, subject_of

if TYPE_CHECKING:
    from propto.reading.lowering import Lowering


_COMPONENTS = 2


def abstract_density(lowering: Lowering, node: Node, env: Env) -> Expr:
    """A conditional of a mixture of product laws, whose marginals all have closed forms.

    Its weights and parameters are arbitrary, so only the rules of probability survive it.
    """
    what, given = (
        [x for x in entries_of(part) if x.kind != "everything"] for part in node.children
    )
    if len(given) != len(entries_of(node[1])):
        raise NotationError("what the dot conditions on is not known")
    law = "p" if OF_THE_MODEL.fullmatch(node.value) else node.value

    def joint(entries: list[Node]) -> Expr:
        k = Symbol("\\kappa''", Domain.INDEX, levels=e.as_expr(_COMPONENTS))
        weight = e.Opaque(f"{law} weight", (k,))
        parts = [_component(lowering, entry, env, law, k) for entry in dict.fromkeys(entries)]
        return sum_over([k], multiply_all([weight, *parts])) / sum_over([k], weight)

    return joint(what + given) / joint(given) if given else joint(what)


def _component(lowering: Lowering, entry: Node, env: Env, law: str, k: Symbol) -> Expr:
    name, value = (
        (entry[0], entry[1]) if entry.kind == "relation" and entry.value == "=" else (entry, entry)
    )
    subject = subject_of(name)
    if subject is None:
        raise NotationError("an argument of a density is not a variable")
    label = subject.symbol.value.rstrip("'")
    label = label.lower() if len(label) == 1 else label
    x = lowering.lower(value, env)
    indices = tuple(lowering.lower(i, env) for i in subject.symbol.children if name.kind != "array")
    level = e.Opaque(f"{law} {label}", (k, *indices))
    key = (
        (label, 0)
        if entry.kind == "relation" and (label, 0) in lowering.symbols.keys
        else key_of(subject.symbol)
    )
    domain = Domain.POSITIVE if subject.squared else lowering.symbols[key].domain
    if not x.is_scalar:
        offset = x - e.Filled(level, *x.shape)
        entries = x.shape.rows * x.shape.cols
        return exp(-e.Trace(offset.T * offset) / 2) / (2 * e.PI) ** (entries / 2)
    if domain is Domain.INDEX and (levels := lowering.symbols[key].levels):
        return exp(families.BINOMIAL(levels - 1, level).log_density(x - 1))
    member = {
        Domain.POSITIVE: families.GAMMA(2 + level, 1 + level),
        Domain.UNIT: families.BETA(2 + level, 3 - level),
        Domain.COUNT: families.POISSON(1 + 2 * level),
        Domain.BINARY: families.BERNOULLI(level),
    }.get(domain, families.NORMAL(2 * level, e.ONE))
    return exp(member.log_density(x))
