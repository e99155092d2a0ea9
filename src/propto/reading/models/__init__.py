"""The model that a file of notes states.

Statisticians state one law in many ways. Each idiom is first restated as `variable ~ law`, and the
rows then go through the reader that `check` uses.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from propto.expr.names import python_name
from propto.expr.nodes import Expr, Stack, Symbol
from propto.expr.traverse import substitute, walk
from propto.families.table import NORMAL
from propto.model.model import Model, ModelError, Variable
from propto.notes.document import Document
from propto.notes.load import parse_document
from propto.reading.chains import Chain
from propto.reading.conventions import Form, forms_of, spelling_of
from propto.reading.declarations import Declaration, Ledger, placed
from propto.reading.definitions import Definition, definitions_in, linked
from propto.reading.lowering import Lowering
from propto.reading.models import (
    cases,
    equations,
    members,
    priors,
    ranges,
    refusals,
    subjects,
    truncations,
)
from propto.reading.models.letters import settle_indices
from propto.reading.models.rows import Draft, Row, line_of
from propto.reading.scopes import Reading, Scope
from propto.reading.terms import Subject, is_density, names_in, stem
from propto.reading.variables import scope_model

_IDIOMS = (
    members.forward_steps,
    subjects.products,
    subjects.lists,
    subjects.differences,
    subjects.chi_squared_ratios,
    priors.probability_vectors,
    priors.unbounded_uniforms,
    priors.jacobians,
    truncations.constraints,
    truncations.half_laws,
    equations.probabilities,
    equations.vector_entries,
    equations.error_terms,
    equations.thresholds,
    cases.labels,
    cases.mixtures,
    cases.numbered_members,
    members.numbered_laws,
    members.separate_ranges,
    cases.pieces,
    members.ranges_from_zero,
    ranges.initial_states,
    equations.distant_definitions,
)


def read_model(source: str | Document, observed: Iterable[str] = ()) -> Model:
    """The first model in the notes. Names in `observed` are Python names, or LaTeX."""
    wanted = [x.strip() for x in ([observed] if isinstance(observed, str) else observed)]
    draft = _draft(source, wanted)
    for restate in _IDIOMS:
        restate(draft)
    refusals.refuse_observed_functions(draft)
    ragged = ranges.plate_sizes(draft)
    scope = _first_scope(draft)
    lowering = Lowering(scope, draft.reading.ledger.declarations[0].chain.position)
    lowered = _variables(lowering)
    variables = [truncations.truncated(draft, lowering, x) for x in _with_whole_matrices(lowered)]
    variables = [ranges.confined(draft, lowering, x) for x in variables]
    for span in ragged:
        variables = [ranges.padded(draft, x, span) for x in variables]
    model = Model(tuple(variables))
    refusals.refuse_loose_ends(model)
    refusals.refuse_impossible_parameters(model)
    model = replace(model, observed=_observed(model, wanted))
    refusals.refuse_unused_definitions(scope, model)
    notes = (*_assumptions(lowering, model), *draft.assumptions, *_strays(model))
    return replace(model, assumptions=tuple(dict.fromkeys(notes)))


def _draft(source: str | Document, observed: list[str]) -> Draft:
    """Text with no dollars and no law in a display is one formula a line."""
    reading = Reading(parse_document(source) if isinstance(source, str) else source)
    if not reading.chains and isinstance(source, str) and "$" not in source:
        lines = (f"$${line}$$" if line.strip() else "" for line in source.splitlines())
        reading = Reading(parse_document("\n".join(lines)))
    settle_indices(reading.chains, reading.lexicon)
    for chain in reading.chains:
        for side in chain.sides:
            side.problem = side.problem if not side.parsed else None
            reading.read(side)
    names = {python_name(x) for x in observed}
    return Draft(
        reading, [Row.of(x, reading) for x in reading.chains], frozenset(names | set(observed))
    )


def _first_scope(draft: Draft) -> Scope:
    reading = draft.reading
    chains = reading.chains = [row.as_chain(at) for at, row in enumerate(draft.rows)]
    definitions: dict[str, list[Definition]] = defaultdict(list)
    for chain in (x for x in chains if len(x.sides) > 1):
        for found in filter(None, (*definitions_in(chain, reading.lexicon), linked(chain))):
            definitions[found.key[0]].append(found)
    ledger = reading.ledger = Ledger(chains, dict(definitions)).read()
    chains = chains[: [*ledger.starts, len(chains)][1]]
    _declare_needed(draft, chains)
    refusals.refuse_unread_laws(reading, chains)
    if not ledger.declarations:
        raise ModelError(r"no model is stated: write each law with \sim, as in $y \sim N(\mu, 1)$")
    refusals.refuse_second_laws(reading)
    # Claims are left out, so that a slip in one cannot bend the model's shapes.
    stating = [x for x in chains if x in ledger.given or not _may_be_a_claim(x)]
    return Scope(reading, stating, 0, chosen=_conventions(draft))


def _declare_needed(draft: Draft, chains: list[Chain]) -> None:
    """The only law of a parameter or of the data is no claim, whatever it looks like."""
    ledger = draft.reading.ledger
    for row, chain in zip(draft.rows, chains, strict=False):
        if row.is_law and row.left.kind == "symbol" and not row.given:
            declared = {name for x in ledger.declarations for name in x.names}
            used = names_in(*(x.body for x in ledger.declarations))
            name = row.left.value
            if name not in declared and (name in used or draft.is_observed(row.left)):
                law = placed(row.right, row.left)
                ledger.declarations.append(Declaration((Subject(row.left),), law, chain, 1))
                ledger.given[chain] = 1
    ledger.declarations.sort(key=lambda declaration: declaration.chain.position)


def _may_be_a_claim(chain: Chain) -> bool:
    return bool({"\\sim", "\\propto"} & set(chain.relations)) or is_density(chain.head)


def _conventions(draft: Draft) -> dict[str, Form]:
    """N(μ, σ) takes a standard deviation, and N(μ, τ) with a gamma law for τ a precision."""
    laws = [x.right for x in draft.rows if x.is_law]
    normals = [x for x in laws if any(form.family is NORMAL for form in forms_of(x))]
    spreads = [x[-1] for x in normals if names_in(x[-1])]
    priors = {
        stem(x.value): row.families if (row := draft.law_of(x.value)) else set() for x in spreads
    }
    if any(x.kind != "symbol" for x in spreads):
        return {}
    if "InverseGamma" not in priors.get("\\sigma", {"InverseGamma"}):
        convention = "mean, standard deviation"
    elif any("Gamma" in priors.get(x, ()) for x in ("\\tau", "\\lambda", "\\phi", "\\kappa")):
        convention = "mean, precision"
    else:
        return {}
    plain = (x for x in normals if next(forms_of(x)).family is NORMAL)
    implied = NORMAL.implied
    spellings = {spelling_of(x) for x in plain if spelling_of(x).lower() not in implied}
    return dict.fromkeys(spellings, Form(NORMAL, convention))


def _variables(lowering: Lowering) -> list[Variable]:
    scope, built = lowering.scope, scope_model(lowering)
    for name, problem in built.problems.items():
        message = getattr(problem, "message", None) or f"in the law of {name}, {problem}"
        raise ModelError(message, line_of(scope.reading, scope.declarations[name].chain))
    return list(built.variables.values())


def _with_whole_matrices(variables: list[Variable]) -> Iterator[Variable]:
    """Where each W_{dk} has a law, W is the matrix of them."""
    arrays = {x.symbol.name: x for x in variables if len(x.indices) == 2 and x.symbol.is_scalar}
    for variable in variables:
        wholes: dict[Symbol, Expr] = {}
        for symbol in (x for x in variable.parents if x.name in arrays and not x.plates):
            entries = arrays[symbol.name]
            (row, col), (rows, cols) = entries.indices, entries.symbol.plates
            if symbol.shape == (rows, cols):
                wholes[symbol] = Stack(row, Stack(col, entries.element, cols), rows)
        parameters = (substitute(x, wholes) for x in variable.law.parameters)
        yield replace(variable, law=variable.law.family(*parameters))


def _observed(model: Model, names: list[str]) -> frozenset[Symbol]:
    known = {python_name(x.symbol.name): x.symbol for x in model.variables}
    for name in names:
        if name not in known and python_name(name) not in known:
            raise ModelError(
                f"`{name}` has no law in the model; those that do are {', '.join(known)}",
                min(x.line or 1 for x in model.variables),
            )
    return frozenset(known.get(name) or known[python_name(name)] for name in names)


def _assumptions(lowering: Lowering, model: Model) -> Iterator[str]:
    conventions = lowering.scope.conventions
    for declaration in (x for x in lowering.scope.declarations.values() if x.is_law):
        law = declaration.body
        if len(conventions.candidates(law)) > 1 and not conventions.stated(law):
            form = conventions.used[law]
            yield f"{form.family.name} is read as ({form.convention})."
    for node in walk(model.log_joint):
        origin = lowering.origins.get(node)
        if origin and origin.kind == "assumption":
            words = (_as_text(x) for x in origin.text.split())
            yield re.sub("^[a-z]", lambda x: x[0].upper(), " ".join(words)) + "."


def _strays(model: Model) -> Iterator[str]:
    """An unknown that nothing links to the data usually shows a misspelling."""
    linked = set(model.observed)
    families = [
        {x.symbol, *(y.symbol for y in model.variables if y.symbol in x.parents)}
        for x in model.variables
    ]
    while more := [x for x in families if x & linked and x - linked]:
        linked.update(*more)
    for variable in (x for x in model.variables if linked and x.symbol not in linked):
        yield f"Nothing links ${variable.symbol.name}$ to the data."


def _as_text(word: str) -> str:
    """An assumption quotes symbols from the notes with no dollars round them."""
    return f"${word}$" if re.search(r"[\\_^$]|^[b-zA-Z]$", word) else word
