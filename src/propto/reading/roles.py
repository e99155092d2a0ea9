"""The part that an argument of a law is given, by a keyword or in the words that follow."""

import re
from collections.abc import Iterator
from itertools import permutations, product

from propto.notes.layout import latex_of
from propto.notes.syntax import Node, NotationError
from propto.reading.chains import Chain
from propto.reading.conventions import Form, forms_of, spelling_of, with_variate
from propto.reading.words import SYNONYMS

_ROLE = (
    r"(?P<role>(?:inverse |reciprocal |squared )?scale|standard deviation|sd"
    r"|(?:inverse |co)?variance|precision|rate|mean|dispersion|shape)(?: parameters?| matrix)?"
)
_QUALITY = r"(?:(?:an?|the|its|prior|known|unknown|common|fixed) )*"
_SAME_ROLE = {**SYNONYMS, "inverse scale": "rate", "inverse variance": "precision"}
_KEYWORDS = {
    **SYNONYMS,
    **{"sigma": "standard deviation", "sdlog": "standard deviation", "meanlog": "mean"},
    **{"loc": "location", "var": "variance", "prec": "precision", "prob": "probability"},
}
_OTHER_WORDS = {
    "mean": ("location",),
    "location": ("mean",),
    "size": ("trials", "successes", "dispersion"),
}
_IN_FAMILY = {
    ("Exponential", "scale"): "mean",
    ("Poisson", "mean"): "rate",
    ("InverseGamma", "rate"): "scale",
    **{(x, "scale"): "standard deviation" for x in ("Normal", "LogNormal", "HalfNormal")},
}
_MOMENTS = {"mean", "variance", "standard deviation", "precision"}
_ROLES = {
    *_MOMENTS,
    "location",
    "scale",
    "rate",
    "shape",
    "size",
    "probability",
    "df",
    "dispersion",
}
_WALD = re.compile(r"inverse[- ]Gaussian", re.I)
_NO_MOMENTS = ("Gamma", "InverseGamma", "Beta", "Weibull")


def described_form(law: Node, chain: Chain, side: int) -> Form | None:
    """The convention that the words after the law single out, if they do."""
    forms = list(forms_of(with_variate(law)))
    if _WALD.search(chain.lead + chain.sequel):
        forms = [x for x in forms if x.family.name == "InverseGaussian"] or forms
        if len(forms) == 1:
            return forms[0]
    if implied := _by_its_mean(law, forms, chain, side):
        return implied
    fitting = forms
    for place, role in _roles(law, chain, side) if len(forms) > 1 else ():
        fitting = [x for x in fitting if _fits(x, place, role)] or fitting
    return fitting[0] if len(fitting) < len(forms) else None


def _by_its_mean(law: Node, forms: list[Form], chain: Chain, side: int) -> Form | None:
    """Gamma(a, b) with mean ab takes a scale. A geometric law may be said to count failures."""
    sentence = chain.sequel
    if "failures" in sentence:
        return next((x for x in forms if x.family.name == "GeometricFailures"), None)
    found = re.search(r"\bmean (?:is |of )?\$([^$]+)\$", sentence)
    if not found or not forms or forms[0].family.name not in ("Gamma", "Exponential"):
        return None
    *above, last = (x.replace(" ", "") for x in _texts(law, chain, side))
    top, mean = "".join(above), found[1].replace(" ", "")
    if mean in (f"{top or 1}/{last}", rf"\frac{{{top or 1}}}{{{last}}}"):
        return forms[0]
    return forms[1] if mean == top + last else None


def clashing_role(law: Node, chain: Chain, side: int) -> str | None:
    """A part that the words give an argument, and that it cannot have: Gamma(m, v) with mean m."""
    forms = list(forms_of(with_variate(law))) if law.kind == "law" else []
    for place, role in _roles(law, chain, side) if forms else ():
        elsewhere = any(role in x.convention.split(", ") for x in forms)
        foreign = role in _MOMENTS and forms[0].family.name in _NO_MOMENTS
        if (elsewhere or foreign) and not any(_fits(x, place, role) for x in forms):
            return f"the {role} as argument {place + 1}"
    return None


def by_keywords(law: Node, keywords: list[str]) -> Node:
    """Gamma(rate = 2, shape = 9), with its arguments in the order of a convention that it names."""
    roles = [_KEYWORDS.get(x, x) for x in keywords]
    forms, arguments = list(forms_of(law)), law.children[2:]
    if not forms or _ROLES.isdisjoint(roles):
        return law
    for order, form in product(permutations(range(len(roles))), forms):
        pairs = enumerate(roles[x] for x in order)
        if all(_fits(form, at, x) if x in _ROLES else order[at] == at for at, x in pairs):
            name = f"{spelling_of(law)}:{form.convention}"
            return law.become("law", name, *law.children[:2], *(arguments[x] for x in order))
    raise NotationError(f"no convention of this law takes ({', '.join(filter(None, roles))})")


def _fits(form: Form, place: int, role: str) -> bool:
    role = _IN_FAMILY.get((form.family.name, role), role)
    return form.convention.split(", ")[place] in (role, *_OTHER_WORDS.get(role, ()))


def _roles(law: Node, chain: Chain, side: int) -> Iterator[tuple[int, str]]:
    texts = _texts(law, chain, side)
    for place, text in enumerate(texts):
        if texts.count(text) == 1 and (role := _role_of(text, chain.after)):
            yield place, role


def _texts(law: Node, chain: Chain, side: int) -> list[str]:
    items = chain.sides[side].items
    return [latex_of(items[x.first : x.last]) for x in with_variate(law).children[2:]]


def _role_of(argument: str, prose: str) -> str | None:
    if not argument:
        return None
    spelt = " ?".join(map(re.escape, argument.replace(" ", "")))
    written = rf"(?:\${spelt}(?: ?> ?0)?\$" + (
        rf"|(?<!\S){spelt}\b)" if argument.isdigit() else ")"
    )
    words = " ".join(prose.split())
    patterns = (
        rf"(?:\bwith|\band|\bhas|,) {_QUALITY}{_ROLE} {written}",
        rf"{written} (?:is|denotes|being|as) {_QUALITY}{_ROLE}\b(?! of)",
    )
    found = next(filter(None, (re.search(x, words) for x in patterns)), None)
    return _SAME_ROLE.get(found["role"], found["role"]) if found else None
