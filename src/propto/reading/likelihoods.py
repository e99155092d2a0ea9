"""Lowering the likelihood and the Fisher information."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from propto.expr import nodes as e
from propto.expr.build import add_all, exp, log, sum_over
from propto.expr.nodes import Expr
from propto.expr.traverse import transform
from propto.model.model import Variable
from propto.notes.syntax import NONE, Node
from propto.reading import densities
from propto.reading.binders import components, jacobian, variable_of
from propto.reading.context import Env, Origin
from propto.reading.densities import localised
from propto.reading.terms import stem, subject_of
from propto.reading.variables import scope_model

if TYPE_CHECKING:
    from propto.reading.lowering import Lowering


LIKELIHOODS = {"\\mathcal{L}": False, "L": False, "\\ell": True, "LL": True, "l": True}
"""The names of the likelihood, and whether each is its logarithm."""


JEFFREYS = re.compile(r"(p|\\pi)[_^]\{(J|.*Jeff.*)\}")
INFORMATION = ("I", "\\mathcal{I}", "J")


def _parameters(lowering: Lowering, arguments: Node, env: Env) -> tuple[list[Node], list[Variable]]:
    """The parameters that a likelihood is a function of, and the data that depend on them."""
    built = scope_model(lowering)
    entries = [y for x in arguments.children for y in components(lowering, x, env)]
    subjects = [subject_of(x) for x in entries]
    if not all(subjects) or built.problems:
        return [], []
    names = {
        stem(x.symbol.value) if x.symbol.value.startswith("\\hat") else x.symbol.value
        for x in subjects
        if x
    }
    data = [built.model[x] for x in built.leaves if x.name not in names]
    data = [x for x in data if not names or names & {y.name.removesuffix("^2") for y in x.parents}]
    data = [x for x in data if "*" not in x.symbol.name and "tilde" not in x.symbol.name]
    own = [x for x in data if x.symbol.name in ("y", "Y")]
    return entries, own or data


def likelihood(lowering: Lowering, arguments: Node, env: Env) -> Expr | None:
    entries, data = _parameters(lowering, arguments, env)
    if not data:
        return None
    query = densities.Query()
    for entry in entries:
        densities.condition_on(lowering, entry, env, query)
    if query.guessed:
        return None
    return localised(lowering, exp(add_all(x.log_density for x in data)), env, query.values)


def information(lowering: Lowering, node: Node, env: Env) -> Expr | None:
    entries, data = _parameters(lowering, node[0], env)
    if not data:
        return None
    variables = [variable_of(lowering, entry, env)[0] for entry in entries]
    terms = []
    for observation in data:
        x = replace(observation.symbol, name="y''", plates=())
        log_density = transform(
            observation.law.log_density(observation.element),
            lambda y, o=observation, x=x: x if y == o.element else None,  # type: ignore[misc]
        )
        if not set(variables) <= log_density.free_symbols:
            return None
        curvature = -jacobian(log_density, [variables, variables])
        mean = e.Expectation(x, curvature, exp(log_density), *observation.law.bounds)
        terms.append(mean if lowering.mode.arrays else sum_over(observation.indices, mean))
    return localised(lowering, add_all(terms), env, {})


def bare_likelihood(lowering: Lowering, node: Node, env: Env) -> Expr | None:
    """A lone 𝓛, as in ∂ log 𝓛 / ∂θ."""
    value = likelihood(lowering, NONE, env) if node.value in ("\\mathcal{L}", "\\ell") else None
    if value is None or node.value in lowering.scope.constants:
        return None
    return lowering.named(
        node.value, log(value) if LIKELIHOODS[node.value] else value, Origin("model")
    )
