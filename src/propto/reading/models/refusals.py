"""What a model must not leave out. Each of these would otherwise become a constant, in silence."""

from __future__ import annotations

from collections.abc import Sequence

from propto.expr.latex import latex
from propto.expr.nodes import Domain, Neg, Opaque, Symbol
from propto.expr.traverse import walk
from propto.model.model import Model, ModelError
from propto.reading.chains import Chain
from propto.reading.models.rows import Draft, line_of
from propto.reading.scopes import Reading, Scope
from propto.reading.terms import is_density, names_in, subject_of

_OUTSIDE = {
    Domain.POSITIVE: (Domain.REAL,),
    Domain.POSITIVE_DEFINITE: (Domain.REAL,),
    Domain.UNIT: (Domain.REAL, Domain.POSITIVE, Domain.COUNT),
    Domain.COUNT: (Domain.REAL, Domain.POSITIVE, Domain.UNIT),
}
"""For each kind of parameter, the variables that cannot be one."""


def refuse_unread_laws(reading: Reading, chains: Sequence[Chain]) -> None:
    document = reading.notes.document
    declared = {name for x in reading.ledger.declarations for name in x.names}
    for span, problem in reading.notes.unreadable:
        if "\\sim" in document.text[span.start : span.end]:
            raise ModelError(problem, document.locate(span.start).line)
    for chain in (x for x in chains if "\\sim" in x.relations and x not in reading.ledger.given):
        law = chain.sides[chain.relations.index("\\sim") + 1]
        subject = chain.sides[0]
        tree = subject.tree[0] if subject.tree.kind == "given" else subject.tree
        names = {x.value for x in tree.walk() if x.kind == "symbol"}
        if names & declared and (
            subject_of(tree) or names <= declared | {"i", "j"} or tree.kind == "tuple"
        ):
            continue  # a claim about the model
        unknown = (
            f"`{law.latex}` is not a law that propto knows"
            if law.tree.kind != "law"
            else f"`{subject.latex}` is not a variable that can be given a law"
        )
        raise ModelError(subject.problem or law.problem or unknown, line_of(reading, chain))


def refuse_second_laws(reading: Reading) -> None:
    """Further on in the notes, a second law opens another model, which is not read."""
    ledger = reading.ledger
    for start in ledger.starts[1:2]:
        second = next(x for x in ledger.declarations if x.chain.position >= start)
        first = [x for x in ledger.declarations if x.chain.position < start]
        if first[-1].chain.formula == second.chain.formula or start - first[-1].chain.position <= 2:
            message = f"{second.names[0]} is given two laws"
            raise ModelError(message, line_of(reading, second.chain))


def refuse_observed_functions(draft: Draft) -> None:
    for row in draft.rows:
        defined = row.relation == "=" and row.left.kind == "symbol" and draft.is_observed(row.left)
        unknown = any(map(draft.law_of, names_in(row.right)))
        if defined and unknown and not draft.law_of(row.left.value):
            raise draft.error(
                row,
                f"{row.left.value} is observed, but is a function of unknowns and has no law. For "
                r"censoring, give the values that are seen a law, and observe $c_j = I(z_j > u_j)$ "
                "for the others",
            )


def refuse_unused_definitions(scope: Scope, model: Model) -> None:
    constants = {x.name.removesuffix("^2") for x in model.constants}
    observed = {x.name for x in model.observed}
    for chain in (x for x in scope.chains if x.relations[:1] in (["="], [":="], ["\\approx"])):
        head, body = chain.sides[:2]
        subject = subject_of(head.tree)
        unsolved = set() if is_density(head.tree) else names_in(head.tree)
        names = {subject.symbol.value} if subject else unsolved - names_in(body.tree)
        used = names_in(body.tree)
        # A formula in the data is a later result, and no part of the model.
        random = body.problem or (used & set(scope.declarations) and not used & observed)
        if random and names & constants and not names & set(scope.declarations):
            problem = body.problem or (
                "it does not fit the laws that use it" if subject else "it cannot be solved for"
            )
            message = f"in the definition of {min(names & constants)}, {problem}"
            raise ModelError(message, line_of(scope.reading, chain))


def refuse_loose_ends(model: Model) -> None:
    symbols: dict[str, Symbol] = {}
    for variable in model.variables:
        name, line = variable.symbol.name, variable.line
        for symbol in sorted({variable.symbol, *variable.parents}, key=repr):
            if symbols.setdefault(symbol.name, symbol) != symbol:
                message = f"{symbol.name} has a different number of indices elsewhere in the model"
                raise ModelError(message, line)
            if symbol.domain is Domain.INDEX and not symbol.plates and symbol in model.constants:
                message = f"the index {symbol.name} is in the law of {name} but not on {name}"
                raise ModelError(message, line)
        for node in walk(*variable.law.parameters):
            if isinstance(node, Opaque):
                function = node.name.rstrip("0123456789")
                raise ModelError(
                    f"the function {function} in the law of {name} is not defined", line
                )


def refuse_impossible_parameters(model: Model) -> None:
    laws = {x.element: x.law for x in model.variables}
    for variable in (x for x in model.variables if x.law.family.draw is not None):
        name, family = variable.symbol.name, variable.law.family
        if variable.element in walk(*variable.law.parameters):
            raise ModelError(f"the model has a cycle: {name} → {name}", variable.line)
        for (word, slot), value in zip(
            family.parameters.items(), variable.law.parameters, strict=True
        ):
            law = laws.get(value)
            if law and law.family.draw and law.bounds == (None, None):
                wrong = law.family.variate.domain in _OUTSIDE.get(slot.domain, ())
                found = f"the {law.family.name} law of {latex(value)} allows other values"
            else:
                wrong = (
                    slot.domain in _OUTSIDE and isinstance(value, Neg) and not value.free_symbols
                )
                found = f"it is {latex(value)}"
            if wrong:
                domain = Domain.POSITIVE if slot.domain is Domain.POSITIVE_DEFINITE else slot.domain
                message = f"the {word} of {name} must be {domain.value}, but {found}"
                raise ModelError(message, variable.line)
