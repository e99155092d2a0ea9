"""The model that a file of notes states."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from propto.expr.names import python_name
from propto.expr.nodes import Domain, Opaque, Symbol
from propto.expr.traverse import walk
from propto.model.model import Model, ModelError
from propto.notes.document import Document
from propto.notes.load import parse_document
from propto.notes.syntax import NONE, Node
from propto.reading.declarations import Declaration
from propto.reading.recursions import with_first_members
from propto.reading.chains import Chain
from propto.reading.variables import scope_model
from propto.reading.lowering import Lowering
from propto.reading.scopes import Reading, Scope
from propto.reading.terms import Subject, is_density, names_in, subject_of


def read_model(source: str | Document, observed: Iterable[str] = ()) -> Model:
    """The first model in the notes. Names in `observed` are Python names, or LaTeX."""
    document = parse_document(source) if isinstance(source, str) else source
    reading = Reading(document)
    if not reading.ledger.declarations and isinstance(source, str) and "$" not in source:
        reading = Reading(
            parse_document(
                "$$" + " \\\\ ".join(filter(None, map(str.strip, source.splitlines()))) + "$$"
            )
        )
    wanted = [observed] if isinstance(observed, str) else list(observed)
    ledger = reading.ledger
    end = [*ledger.starts, len(reading.chains)][1]
    _refuse_unread(reading, reading.chains[:end])
    if not ledger.declarations:
        raise ModelError(
            "no model is stated: write each law with \\sim, as in $y \\sim N(\\mu, 1)$"
        )
    _refuse_second_laws(reading)
    _declare_thresholds(reading, wanted)
    scope = Scope(reading, [x for x in reading.chains[:end] if _states_model(reading, x)], 0)
    lowering = Lowering(scope, ledger.declarations[0].chain.position)
    built = scope_model(lowering)
    for name, problem in built.problems.items():
        line = _line(reading, scope.declarations[name].chain)
        raise ModelError(
            getattr(problem, "message", None) or f"in the law of {name}, {problem}", line
        )
    variables, started = with_first_members(reading, built.variables)
    _refuse_loose_ends(Model(variables))
    _refuse_unused_definitions(scope, Model(variables))
    return Model(
        variables,
        _observed(Model(variables), wanted), (*dict.fromkeys(_assumptions(lowering, built.model)), *started),
    )


def _line(reading: Reading, chain: Chain) -> int:
    return reading.notes.document.locate(chain.sides[-1].span.start).line


def _declare_thresholds(reading: Reading, observed: list[str]) -> None:
    """Observed y_i = I(z_i > 0) has a law of its own: Bernoulli, with that probability."""
    ledger = reading.ledger
    for name, known in ledger.definitions.items():
        head, body = known[0].head, known[0].bodies[0]
        binary = body.kind == "cases" and {x.value for x in body.children[::2]} == {"0", "1"}
        if python_name(name) in map(python_name, observed) and (binary or body.kind == "indicator"):
            if binary:
                true = body[0].value == "1"
                body = Node("indicator", "", (body[1],))
                body = body if true else Node("add", "", (Node("number", "1"), Node("neg", "", (body,))))
            law = Node("law", "Bernoulli", (head, NONE, body))
            ledger.definitions[name] = []
            ledger.declarations.append(Declaration((Subject(head),), law, known[0].chain, 1))
    ledger.declarations.sort(key=lambda declaration: declaration.chain.position)


def _states_model(reading: Reading, chain: Chain) -> bool:
    """Claims are left out, so that a slip in one cannot bend the model's shapes."""
    claim = "\\sim" in chain.relations or "\\propto" in chain.relations or is_density(chain.head)
    return chain in reading.ledger.given or not claim


def _refuse_unread(reading: Reading, chains: list[Chain]) -> None:
    """A law that is skipped would silently turn its variable into a constant."""
    declared = {name for x in reading.ledger.declarations for name in x.names}
    for span, problem in reading.notes.unreadable:
        if "\\sim" in reading.notes.document.text[span.start : span.end]:
            raise ModelError(problem, reading.notes.document.locate(span.start).line)
    for chain in (x for x in chains if "\\sim" in x.relations and x not in reading.ledger.given):
        place = chain.relations.index("\\sim") + 1
        subject, law = chain.sides[place - 1], chain.sides[place]
        if (
            any(
                x.kind == "symbol" and x.value in declared
                for x in (subject.tree[0] if subject.tree.kind == "given" else subject.tree).walk()
            )
            and subject.tree
        ):
            continue
        problem = (
            subject.problem
            or law.problem
            or (
                f"`{law.latex}` is not a law that propto knows"
                if law.tree.kind != "law"
                else f"`{subject.latex}` is not a variable that can be given a law"
            )
        )
        raise ModelError(problem, _line(reading, chain))


def _refuse_second_laws(reading: Reading) -> None:
    ledger = reading.ledger
    for start in ledger.starts[1:2]:
        second = next(x for x in ledger.declarations if x.chain.position >= start)
        first = [x for x in ledger.declarations if x.chain.position < start]
        if first[-1].chain.formula == second.chain.formula or start - first[-1].chain.position <= 2:
            raise ModelError(f"{second.names[0]} is given two laws", _line(reading, second.chain))


def _refuse_unused_definitions(scope: Scope, model: Model) -> None:
    """A definition that is skipped would turn a function of unknowns into a constant."""
    constants = {x.name.removesuffix("^2") for x in model.constants}
    for chain in scope.chains:
        subject = subject_of(chain.head)
        if subject and subject.symbol.value in constants and chain.relations[:1] in (["="], [":="]):
            body = chain.sides[1]
            if body.problem or names_in(body.tree) & set(scope.declarations):
                problem = body.problem or "it does not fit the laws that use it"
                raise ModelError(f"in the definition of {subject.symbol.value}, {problem}", _line(scope.reading, chain))


def _refuse_loose_ends(model: Model) -> None:
    for variable in model.variables:
        loose = [x.name for x in variable.parents if x.domain is Domain.INDEX and not x.plates]
        loose = sorted(set(loose) - {x.symbol.name for x in model.variables})
        if loose:
            raise ModelError(
                f"the index {loose[0]} is in the law of {variable.symbol.name} but not on {variable.symbol.name}",
                variable.line,
            )
        for node in walk(*variable.law.parameters):
            if isinstance(node, Opaque):
                name = node.name.rstrip("0123456789")
                raise ModelError(
                    f"the function {name} in the law of {variable.symbol.name} is not defined",
                    variable.line,
                )
    names: dict[str, Symbol] = {}
    for variable in model.variables:
        for symbol in sorted({variable.symbol, *variable.parents}, key=repr):
            if names.setdefault(symbol.name, symbol) != symbol:
                raise ModelError(
                    f"{symbol.name} has a different number of indices elsewhere in the model",
                    variable.line,
                )


def _observed(model: Model, names: list[str]) -> frozenset[Symbol]:
    known = {python_name(x.symbol.name): x.symbol for x in model.variables}
    found = set()
    for name in map(str.strip, names):
        symbol = known.get(name) or known.get(python_name(name))
        if symbol is None:
            raise ModelError(
                f"`{name}` has no law in the model; those that do are {', '.join(known)}",
                min(x.line or 1 for x in model.variables),
            )
        found.add(symbol)
    return frozenset(found)


def _assumptions(lowering: Lowering, model: Model) -> Iterator[str]:
    conventions = lowering.scope.conventions
    for declaration in lowering.scope.declarations.values():
        law = declaration.body
        if (
            declaration.is_law
            and len(conventions.candidates(law)) > 1
            and not conventions.stated(law)
        ):
            form = conventions.used[law]
            yield f"{form.family.name} is read as ({form.convention})."
    for node in walk(model.log_joint):
        origin = lowering.origins.get(node)
        if origin and origin.kind == "assumption":
            yield origin.text[0].upper() + origin.text[1:] + "."
