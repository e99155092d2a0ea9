"""What a model must not leave out. Each of these would otherwise become a constant, in silence."""

from collections.abc import Sequence
from fractions import Fraction

from propto.expr.latex import latex
from propto.expr.nodes import Add, Domain, Indexed, Neg, Opaque, Sum, Symbol
from propto.expr.traverse import walk
from propto.model.model import Model, ModelError
from propto.notes.syntax import Node
from propto.reading.caveats import is_one_case
from propto.reading.chains import Chain
from propto.reading.declarations import NEARBY
from propto.reading.document import Reading
from propto.reading.models.assumptions import unlinked
from propto.reading.models.rows import ONE, Draft, line_of
from propto.reading.scopes import Scope
from propto.reading.terms import is_density, names_in, stem, subject_of, symbols_in

CENSORING = (
    "For censoring, give the values that are seen a law, and observe $c_j = I(z_j > u_j)$ for the "
    "others"
)
_DEFINING = (["="], [":="], ["\\approx"])
_OUTSIDE = {
    Domain.POSITIVE: (Domain.REAL,),
    Domain.POSITIVE_DEFINITE: (Domain.REAL,),
    Domain.UNIT: (Domain.REAL, Domain.POSITIVE, Domain.COUNT),
    Domain.COUNT: (Domain.REAL, Domain.POSITIVE, Domain.UNIT),
}
"""For each kind of parameter, the variables that cannot be one."""


def refuse_unread_laws(draft: Draft, chains: Sequence[Chain]) -> None:
    reading = draft.reading
    document, ledger = reading.notes.document, reading.ledger
    declared = {name for x in ledger.declarations for name in x.names}
    for span, problem in reading.notes.unreadable:
        if "\\sim" in document.text[span.start : span.end]:
            raise ModelError(problem, document.locate(span.start).line)
    for chain in (x for x in chains if "\\sim" in x.relations and x not in ledger.given):
        subject, law = chain.sides[0], chain.sides[chain.relations.index("\\sim") + 1]
        tree = subject.tree[0] if subject.tree.kind == "given" else subject.tree
        known = names_in(tree) & (declared | ledger.definitions.keys())
        if known and not any(
            draft.is_observed(x) for x in symbols_in(tree) if x.value not in known
        ):
            continue  # a claim about the model
        unknown = (
            f"`{law.latex}` is not a law that propto knows"
            if law.tree.kind != "law"
            else f"`{subject.latex}` is not a variable that can be given a law"
        )
        raise ModelError(subject.problem or law.problem or unknown, line_of(reading, chain))


def refuse_cases_in_words(reading: Reading) -> None:
    for declaration in reading.ledger.declarations:
        if is_one_case(declaration, reading.chains) and not declaration.given:
            message = "this law is for one case; put the case after a bar, or write a mixture"
            raise ModelError(message, line_of(reading, declaration.chain))


def refuse_second_laws(reading: Reading) -> None:
    laws: dict[str, Node] = {}
    for declaration in reading.ledger.declarations:
        for name in declaration.names:
            if laws.setdefault(name, declaration.body) != declaration.body:
                raise ModelError(f"{name} is given two laws", line_of(reading, declaration.chain))


def refuse_observed_functions(draft: Draft) -> None:
    for row in draft.rows:
        defined = row.relation == "=" and row.left.kind == "symbol" and draft.is_observed(row.left)
        unknown = any(map(draft.law_of, names_in(row.right)))
        if defined and unknown and not draft.law_of(row.left.value):
            raise draft.error(
                row,
                f"{row.left.value} is observed, but is a function of unknowns and has no law. "
                + CENSORING,
            )


def refuse_fixed_members(draft: Draft) -> None:
    """a_1 = 0, beside a law for every a_j."""
    plated = {y.value for x in draft.rows if x.is_law for y in x.symbols if y.children}
    for row in (x for x in draft.rows if x.relation == "=" and x.right.kind == "number"):
        name, _, label = row.left.value.partition("_")
        first = label == "1" or row.left.children == (ONE,)
        if first and name in plated and not draft.is_observed(row.left.become("symbol", name)):
            raise draft.error(row, f"{name}_1 is fixed but has a law; make it a symbol of its own")


def refuse_steps(draft: Draft) -> None:
    """i = 1, 3, …, 2n − 1."""
    for row in (x for x in draft.rows if x.span):
        first, second = row.right.children[:2]
        listed = first.kind == second.kind == "number"
        if listed and Fraction(second.value) - Fraction(first.value) != 1:
            raise draft.error(row, "an index must run in steps of 1")


def refuse_neighbours(model: Model) -> None:
    """Laws of θ_i given later members are full conditionals, whose product is not the joint."""
    for variable in model.variables:
        parts = list(walk(*variable.law.parameters))
        own = set(variable.indices)
        everywhere = {
            x.variable for x in parts if isinstance(x, Sum) and not x.upper.free_symbols & own
        }
        for member in (x for x in parts if isinstance(x, Indexed) and x.base == variable.symbol):
            steps = [x for x in member.indices if isinstance(x, Add) and x.terms[0] in own]
            back = any(isinstance(x.terms[-1], Neg) for x in steps)
            if not back and (steps or everywhere.intersection(member.indices)):
                name = variable.symbol.name
                message = f"the model has a cycle: each {name} depends on the others. "
                raise ModelError(message + "Give the vector one law", variable.line)


def refuse_unused_definitions(scope: Scope, model: Model) -> None:
    """Further on, or in terms of the data, such an equation is a result, and may be left out."""
    constants = {x.name.removesuffix("^2") for x in model.constants}
    unknowns = set(scope.declarations) - {x.name for x in model.observed}
    end = max(x.chain.position for x in scope.declarations.values()) + NEARBY // 2
    for chain in (x for x in scope.chains if x.position <= end and x.relations[:1] in _DEFINING):
        head, body = chain.sides[:2]
        defined, used = names_in(head.tree) - names_in(body.tree), names_in(body.tree)
        subject = subject_of(head.tree)
        plated = subject and subject.symbol.children
        random = used & unknowns and (plated or used & set(scope.declarations) <= unknowns)
        if is_density(head.tree) or defined & set(scope.declarations) or not defined & constants:
            continue
        if random or (subject and body.problem):
            problem = (
                "it does not fit the laws that use it" if subject else "it cannot be solved for"
            )
            message = f"in the definition of {min(defined & constants)}, {body.problem or problem}"
            raise ModelError(message, line_of(scope.reading, chain))


def refuse_namesakes(model: Model) -> None:
    """Where nothing links a_j to the data, an a_{S,i} in the data's law was meant to."""
    strays = unlinked(model)
    linked = [x for x in model.variables if x not in strays]
    used = {y.name for x in linked for y in (x.symbol, *x.parents)}
    for stray in strays:
        name = stray.symbol.name
        others = (x for x in sorted(used) if stem(x) == stem(name) and "_" in x + name)
        if twin := next(others, None):
            message = f"{name} has a law, but the rest of the model has {twin}, which is read as "
            raise ModelError(message + "another symbol", stray.line)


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
