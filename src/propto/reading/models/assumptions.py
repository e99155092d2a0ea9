"""What a model is read with that its notes do not say."""

import re
from collections.abc import Iterator

from propto.expr.traverse import walk
from propto.families.table import BINOMIAL, EXPONENTIAL, GAMMA, NORMAL
from propto.model.model import Model, Variable
from propto.reading.conventions import Form, forms_of, spelling_of
from propto.reading.lowering import Lowering
from propto.reading.models.rows import Draft
from propto.reading.terms import factors_of, names_in, stem

_SCALED = (GAMMA, EXPONENTIAL)


def likely_conventions(draft: Draft) -> dict[str, Form]:
    """By spelling, where the model's own laws speak against the usual one."""
    return _of_normals(draft) | _of_binomials(draft) | _of_means(draft)


def _of_means(draft: Draft) -> dict[str, Form]:
    """A gamma or an exponential law whose mean is the product of its arguments takes a scale."""
    found: dict[str, Form] = {}
    for row in (x for x in draft.rows if (x.left.kind, x.left.value) == ("moment", "E")):
        subject = row.left[0][0]
        stated = draft.law_of(subject.value)
        if stated and set(factors_of(row.right)) == set(stated.right.children[2:]):
            forms = (x for x in forms_of(stated.right) if x.convention in ("mean", "shape, scale"))
            found |= {spelling_of(stated.right): x for x in forms if x.family in _SCALED}
    return found


def _of_binomials(draft: Draft) -> dict[str, Form]:
    """Binomial(θ, n), with a beta law for θ, has its probability first."""
    rows = [x for x in draft.rows if x.families == {"Binomial"} and len(x.right.children) == 4]
    firsts = {spelling_of(x.right): draft.law_of(x.right[2].value) for x in rows}
    turned = (name for name, prior in firsts.items() if prior and "Beta" in prior.families)
    return dict.fromkeys(turned, Form(BINOMIAL, "probability, trials"))


def _of_normals(draft: Draft) -> dict[str, Form]:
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


def assumptions_of(draft: Draft, lowering: Lowering, model: Model) -> tuple[str, ...]:
    """As sentences, with formulas between dollars."""
    strays = (f"Nothing links ${x.symbol.name}$ to the data." for x in unlinked(model))
    found = (*_of_the_reader(lowering, model), *_lawless(model), *draft.assumptions, *strays)
    return tuple(dict.fromkeys(found))


def _of_the_reader(lowering: Lowering, model: Model) -> Iterator[str]:
    conventions = lowering.scope.conventions
    for declaration in (x for x in lowering.scope.declarations.values() if x.is_law):
        law = declaration.body
        inferred = conventions.described and law not in conventions.described
        if len(conventions.candidates(law)) > 1 and (inferred or not conventions.stated(law)):
            form = conventions.used[law]
            yield f"{form.family.name} is read as ({form.convention})."
    for node in walk(model.log_joint):
        origin = lowering.origins.get(node)
        if origin and origin.kind == "assumption":
            words = (_as_text(x) for x in origin.text.split())
            yield re.sub("^[a-z]", lambda x: x[0].upper(), " ".join(words)) + "."


def _lawless(model: Model) -> Iterator[str]:
    """A prior that was not read shows here, as a parameter of the data's law that is fixed."""
    parents = {y for x in model.variables if x.symbol in model.observed for y in x.parents}
    scalars = (
        x for x in model.constants if x in parents and not x.plates and not x.domain.discrete
    )
    if names := [f"${x.name}$" for x in scalars if x.is_scalar or x.name.startswith("\\")]:
        yield f"Taken as known, having no law: {', '.join(names)}."


def unlinked(model: Model) -> list[Variable]:
    """An unknown that nothing links to the data usually shows a misspelling."""
    linked = set(model.observed)
    families = [
        {x.symbol, *(y.symbol for y in model.variables if y.symbol in x.parents)}
        for x in model.variables
    ]
    while more := [x for x in families if x & linked and x - linked]:
        linked.update(*more)
    return [x for x in model.variables if linked and x.symbol not in linked]


def _as_text(word: str) -> str:
    """An assumption quotes symbols from the notes with no dollars round them."""
    return f"${word}$" if re.search(r"[\\_^$]|^[b-zA-Z]$", word) else word
