"""The part that the prose gives an argument of a law: "with mean $θ$", "$b$ is the scale"."""

import re

from propto.notes.layout import latex_of
from propto.notes.syntax import Node
from propto.reading.chains import Chain
from propto.reading.conventions import Form, forms_of, with_variate
from propto.reading.words import SYNONYMS

_ROLE = (
    r"(?P<role>(?:inverse |reciprocal |squared )?scale|standard deviation|sd|(?:co)?variance"
    r"|precision|rate|mean|dispersion|shape)(?: parameters?| matrix)?"
)
_QUALITY = r"(?:(?:an?|the|its|prior|known|unknown|common|fixed) )*"
_SAME_ROLE = {**SYNONYMS, "inverse scale": "rate"}


def described_form(law: Node, chain: Chain, side: int) -> Form | None:
    """The convention that the words after the law single out, if they do."""
    law = with_variate(law)
    forms = list(forms_of(law))
    fitting = forms
    for place, argument in enumerate(law.children[2:] if len(forms) > 1 else ()):
        text = latex_of(chain.sides[side].items[argument.first : argument.last])
        if role := _role_of(text, chain.after):
            role = "mean" if (forms[0].family.name, role) == ("Exponential", "scale") else role
            fitting = [x for x in fitting if x.convention.split(", ")[place] == role] or fitting
    return fitting[0] if len(fitting) < len(forms) else None


def _role_of(argument: str, prose: str) -> str | None:
    if not argument:
        return None
    spelt = " ?".join(map(re.escape, argument.replace(" ", "")))
    written = rf"(?:\${spelt}(?: ?> ?0)?\$" + (
        rf"|(?<!\S){spelt}\b)" if argument.isdigit() else ")"
    )
    words = " ".join(prose.split())
    patterns = (
        rf"(?:\bwith|\band|,) {_QUALITY}{_ROLE} {written}",
        rf"{written} (?:is|denotes|being|as) {_QUALITY}{_ROLE}\b(?! of)",
    )
    found = next(filter(None, (re.search(x, words) for x in patterns)), None)
    return _SAME_ROLE.get(found["role"], found["role"]) if found else None
