"""Other things that two lines can be compared by than their values."""

from propto.expr import nodes as e
from propto.expr.build import exp
from propto.expr.nodes import Domain, Expr, Symbol
from propto.families.family import Law
from propto.model.densities import integrate, kernel
from propto.notes.syntax import Node, NotationError
from propto.reading import densities
from propto.reading.binders import variable_of
from propto.reading.context import Env, Origin
from propto.reading.laws import lower_law
from propto.reading.lowering import Lowering
from propto.reading.terms import (
    subject_of,
)
from propto.reading.variables import scope_model


def mass(head: Node, lowering: Lowering, tree: Node, support: Domain) -> Expr:
    variable, _ = variable_of(lowering, head[0][0], Env())
    subject = subject_of(head[0][0])
    if subject is None or not (variable.is_scalar or support is Domain.REAL):
        raise NotationError("it has no such support")
    variable = Symbol(variable.name + "'", support, variable.shape)
    env = Env().bind(subject.key, variable, subject.squared)
    return e.Integral(variable, lowering.sized(tree, env))


def _variate(head: Node, lowering: Lowering) -> Symbol:
    """A fresh variable with the shape of what the law is said of."""
    shape = lowering.sized(head[0][0]).shape if len(head[0].children) == 1 else None
    if shape is None:
        raise NotationError("the joint law of several expressions is not worked out")
    return Symbol("z'", Domain.REAL, shape)


def _bare(tree: Node, lowering: Lowering, variate: Symbol) -> Law:
    if tree.kind != "law":
        raise NotationError("it is not a law")
    return lower_law(lowering, tree.holding(Node("none"), *tree.children[1:]), Env(), variate).laws[
        0
    ]


def parameters(head: Node, lowering: Lowering, tree: Node) -> Expr:
    law = _bare(tree, lowering, _variate(head, lowering))
    tag = e.as_expr(sum(map(ord, law.family.name)) % 7)
    return e.Blocks((*map(e.Vec, law.parameters), tag), 1)


def smoothed(head: Node, lowering: Lowering, claimed: Node, modelled: bool) -> Expr:
    """E[exp(−|Z − c|²/2)] for all c fixes the law of Z, as does E[exp(−cZ)] if Z is positive.

    Where Z is linear or quadratic in normal variables, both are Gaussian integrals. The mean is
    under the model if `modelled`, and else under the claimed law.
    """
    z = _variate(head, lowering)
    law = _bare(claimed, lowering, z)
    domain = law.family.variate.domain

    def probe(x: Expr) -> Expr:
        if domain is Domain.POSITIVE and "log" not in law.family.name.lower():
            return exp(-Symbol("c'", Domain.UNIT) * x)
        offset = x - Symbol("c'", Domain.REAL, z.shape)
        return exp(-e.Trace(offset.T * offset) / 8)

    if not modelled:
        z = Symbol(z.name, domain, z.shape)
        return e.Integral(
            z,
            exp(law.log_density(z)) * probe(z),
            *((None, None) if domain.discrete else law.bounds),
        )
    built, query = scope_model(lowering), densities.Query()
    for entry in head[1].children:
        densities.condition_on(lowering, entry, Env(), query)
    value = lowering.varied(free=frozenset()).sized(head[0][0])
    random = {x.symbol for x in built.model.variables}
    given = query.given & random | (random & set().union(*(x.free_symbols for x in law.parameters)))
    hidden = [
        x
        for x in built.model.variables
        if x.symbol in built.ancestors(set(value.free_symbols)) - given
    ]
    if not hidden or query.guessed:
        raise NotationError("the model does not give a law to what stands before ~")
    joint = kernel(built.model, [x.symbol for x in hidden], given)
    fixed = [x for x in built.model.variables if x.symbol in given]
    total, weight = (integrate(x, hidden, fixed) for x in (joint * probe(value), joint))
    return lowering.named("E", total / weight, Origin("guess"))
