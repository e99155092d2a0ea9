"""The model that a file of notes states.

Statisticians state one law in many ways. Each idiom is first restated as `variable ~ law`, and the
rows then go through the reader that `check` uses.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial, reduce
from itertools import pairwise

from propto.expr.names import python_name
from propto.expr.nodes import Expr, ShapeError, Stack, Symbol
from propto.expr.traverse import substitute
from propto.model.model import Model, ModelError, Variable
from propto.notes.document import Document
from propto.notes.load import parse_document
from propto.notes.syntax import NotationError
from propto.reading.chains import Chain
from propto.reading.declarations import NEARBY, Declaration, placed
from propto.reading.definitions import Definition, definitions_in, linked
from propto.reading.document import Reading
from propto.reading.ledger import Ledger
from propto.reading.lowering import Lowering
from propto.reading.models import (
    asides,
    cases,
    constraints,
    equations,
    members,
    priors,
    prose,
    ranges,
    refusals,
    subjects,
    truncations,
)
from propto.reading.models.assumptions import assumptions_of, likely_conventions
from propto.reading.models.letters import settle_indices
from propto.reading.models.normalisers import missing_factors
from propto.reading.models.respelling import respell
from propto.reading.models.rows import Draft, Row, Span, line_of
from propto.reading.scopes import Scope
from propto.reading.terms import DATA_WORDS, is_density, names_in, subject_of
from propto.reading.variables import scope_model

_A_PARAGRAPH = 150
"""In characters of prose."""
_IDIOMS: tuple[Callable[[Draft], None], ...] = (
    asides.remarks,
    equations.assignments,
    asides.second_definitions,
    equations.links,
    equations.mean_functions,
    members.forward_steps,
    subjects.products,
    subjects.lists,
    subjects.differences,
    subjects.shifts,
    subjects.numbered_lists,
    subjects.chi_squared_ratios,
    priors.probability_vectors,
    priors.unbounded_uniforms,
    equations.probabilities,
    prose.flat_priors,
    constraints.in_formulas,
    constraints.in_words,
    priors.unnormalised_densities,
    priors.jacobians,
    truncations.half_laws,
    equations.vector_entries,
    equations.lagged_definitions,
    equations.error_terms,
    equations.thresholds,
    cases.labels,
    cases.mixtures,
    cases.numbered_members,
    members.numbered_laws,
    members.intercepts,
    members.separate_ranges,
    cases.pieces,
    members.ranges_from_zero,
    ranges.initial_states,
    equations.distant_definitions,
)
"""Each may leave rows for a later one: a mixture leaves a label, and a label leaves cases."""


def read_model(source: str | Document, observed: Iterable[str] = ()) -> Model:
    """The first model in the notes. Names in `observed` are Python names, or LaTeX."""
    wanted = [x.strip() for x in ([observed] if isinstance(observed, str) else observed)]
    draft = _draft(source, wanted)
    for restate in _IDIOMS:
        restate(draft)
    prose.refuse_unread_words(draft)
    refusals.refuse_observed_functions(draft)
    refusals.refuse_steps(draft)
    refusals.refuse_fixed_members(draft)
    ragged = ranges.plate_sizes(draft)
    scope = _first_scope(draft)
    lowering = Lowering(scope, draft.reading.ledger.declarations[0].chain.position)
    model = Model(_variables(draft, lowering, ragged))
    refusals.refuse_loose_ends(model)
    refusals.refuse_impossible_parameters(model)
    model = replace(model, observed=_observed(model, wanted))
    refusals.refuse_unused_definitions(scope, model)
    prose.refuse_unread_priors(draft, model)
    refusals.refuse_namesakes(model)
    refusals.refuse_neighbours(model)
    draft.assumptions += missing_factors(model, scope.declarations)
    return replace(model, assumptions=assumptions_of(draft, lowering, model))


def _draft(source: str | Document, observed: list[str]) -> Draft:
    """Text with no dollars and no law in a display is one formula a line."""
    reading = Reading(parse_document(source) if isinstance(source, str) else source)
    if not reading.chains and isinstance(source, str) and "$" not in source:
        lines = (f"$${line}$$" if line.strip() else "" for line in source.splitlines())
        reading = Reading(parse_document("\n".join(lines)))
    names = frozenset({*observed, *map(python_name, observed)})
    chains = _through_first_likelihood(reading, _through_first_model(reading), names)
    respell(reading, chains)
    settle_indices(chains, reading.lexicon, names)
    for side in (side for chain in chains for side in chain.sides if side.parsed):
        side.problem = None
        reading.read(side)
    draft = Draft(reading, [Row.of(x, reading) for x in chains], names)
    for later in reading.chains[len(chains) :][:1]:
        draft.assumptions.append(
            f"Another model starts on line {line_of(reading, later)}; it is left out."
        )
    return draft


def _through_first_model(reading: Reading) -> list[Chain]:
    """One second law, close to the first, is a case of it or a slip. Others open a new model."""
    ledger, chains = reading.ledger, reading.chains
    for start, end in pairwise([*ledger.starts[1:], len(chains)]):
        before = [x for x in ledger.declarations if x.chain.position < start]
        after = [x for x in ledger.declarations if start <= x.chain.position < end]
        again = _names(before) & _names(after)
        last, first = before[-1].chain, chains[start]
        apart = last.section != first.section or first.offset - last.offset > _A_PARAGRAPH
        if len(again) > 1 or apart or start - last.position > NEARBY:
            return chains[:start]
    return chains


def _through_first_likelihood(
    reading: Reading, chains: list[Chain], observed: frozenset[str]
) -> list[Chain]:
    """Once there is a prior, a later section that states the data's law again has another model."""
    first: dict[str, Declaration] = {}
    for declaration in (x for x in reading.ledger.declarations if x.chain in chains):
        name, section = declaration.names[0], declaration.chain.section
        earlier = first.setdefault(name, declaration)
        if python_name(name) in observed and earlier.chain.section < section and len(first) > 1:
            return [x for x in chains if x.section < section]
    return chains


def _names(declarations: list[Declaration]) -> set[str]:
    return {name.lower() if len(name) == 1 else name for x in declarations for name in x.names}


def _first_scope(draft: Draft) -> Scope:
    reading = draft.reading
    chains = reading.chains = [row.as_chain(at) for at, row in enumerate(draft.rows)]
    definitions: dict[str, list[Definition]] = defaultdict(list)
    for chain in (x for x in chains if len(x.sides) > 1):
        for found in filter(None, (*definitions_in(chain, reading.lexicon), linked(chain))):
            definitions[found.key[0]].append(found)
    ledger = reading.ledger = Ledger(chains, dict(definitions)).read()
    ledger.caveats.clear()  # the idioms have read or refused each
    refusals.refuse_cases_in_words(reading)
    refusals.refuse_second_laws(reading)
    _declare_needed(draft, chains)
    refusals.refuse_unread_laws(draft, chains)
    if not ledger.declarations:
        raise ModelError(r"no model is stated: write each law with \sim, as in $y \sim N(\mu, 1)$")
    # Claims are left out, so that a slip in one cannot bend the model's shapes.
    stating = [x for x in chains if x in ledger.given or not _may_be_a_claim(x)]
    return Scope(reading, stating, 0, chosen=likely_conventions(draft))


def _declare_needed(draft: Draft, chains: list[Chain]) -> None:
    """The only law of a parameter or of the data is no claim, whatever it looks like."""
    ledger = draft.reading.ledger
    for row, chain in zip(draft.rows, chains, strict=False):
        if row.is_law and (subject := subject_of(row.left)) and not _is_conditional(draft, row):
            declared = {name for x in ledger.declarations for name in x.names}
            used = names_in(*(x.body for x in ledger.declarations))
            name = subject.symbol.value
            if name not in declared and (name in used or draft.is_observed(row.left)):
                law = placed(row.right, row.left)
                ledger.declarations.append(Declaration((subject,), law, chain, 1))
                ledger.given[chain] = 1
    ledger.declarations.sort(key=lambda declaration: declaration.chain.position)


def _is_conditional(draft: Draft, row: Row) -> bool:
    """On anything but constants, such as the design."""
    lettered = all(x.kind == "symbol" and x.value not in DATA_WORDS for x in row.given)
    return not lettered or any(draft.law_of(x.value) for x in row.given)


def _may_be_a_claim(chain: Chain) -> bool:
    return bool({"\\sim", "\\propto"} & set(chain.relations)) or is_density(chain.head)


def _variables(draft: Draft, lowering: Lowering, ragged: list[Span]) -> tuple[Variable, ...]:
    scope, built = lowering.scope, scope_model(lowering)
    for name, problem in built.problems.items():
        message = getattr(problem, "message", None) or f"in the law of {name}, {problem}"
        raise ModelError(message, line_of(scope.reading, scope.declarations[name].chain))
    found = []
    for variable in _with_whole_matrices(list(built.variables.values())):
        try:
            cut = truncations.truncated(draft, lowering, variable)
            confined = ranges.confined(draft, lowering, cut)
        except (NotationError, ShapeError) as error:
            message = f"in the limits of {variable.symbol.name}, {error}"
            raise ModelError(message, variable.line) from None
        found.append(reduce(partial(ranges.padded, draft), ragged, confined))
    return tuple(found)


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
