"""Which family a law names, and in which convention: rate or scale, variance or precision."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from propto.families.family import Family, JointFamily, Slot
from propto.families.table import families_spelt, implied_convention
from propto.notes.syntax import Node
from propto.reading.terms import stem, symbols_in
from propto.reading.words import SYNONYMS

type AnyFamily = Family | JointFamily

_WORDS = re.compile(
    r"\b(inverse scale|squared scale|standard deviation|degrees of freedom|(?:co)?variance"
    r"|precision|rate|scale|sd|failures?)s?\b"
)
_STATES = re.compile(
    r"written|parameteri[sz]|parametri[sz]|convention|denotes? (?:the|a)|argument|takes"
)
_ARGUMENT = re.compile(r"second (?:argument|parameter) (?:of|in) (?:the |an? |every )?$")
_TYPICAL_LETTERS = {
    "df": r"\\nu|^[nvk]\b|^[nv]_",
    "minimum": r"^[xy]_|^[mcL]\b|theta",
    "covariance": r"^V|Sigma",
    "precision": r"kappa|ambda|^n_|Phi|^k",
    "sum of squares": "SS",
    "shape": r"^a\b|^a_|alpha",
}
"""Used only to tell apart the orders and forms that a family's conventions take."""


class Form(NamedTuple):
    """A family in one convention."""

    family: AnyFamily
    convention: str

    @property
    def slots(self) -> tuple[Slot, ...]:
        return self.family.slots(self.convention)

    def __str__(self) -> str:
        return f"{self.family.name}({self.convention})"


def spelling_of(law: Node) -> str:
    return law.value.partition(":")[0]


def forms_of(law: Node, arity: int | None = None) -> Iterator[Form]:
    """Those with the right number of arguments, the likeliest first."""
    count = len(law.children) - 2 if arity is None else arity
    for family in families_spelt(spelling_of(law)):
        for convention in family.conventions:
            if len(family.slots(convention)) == count:
                yield Form(family, convention)


def with_variate(law: Node) -> Node:
    """R's `dnorm(x, m, s)` lists the variate among the arguments."""
    if law[0] or any(forms_of(law)) or not any(forms_of(law, len(law.children) - 3)):
        return law
    return law.holding(law[2], law[1], *law.children[3:])


@dataclass(frozen=True)
class Conventions:
    """One choice a family for a whole scope: at each use, a wrong posterior could pass."""

    prose: str = ""
    chosen: Mapping[str, Form] = field(default_factory=dict)
    """By spelling, where the default has been overruled."""
    described: Mapping[Node, Form] = field(default_factory=dict)
    """The laws beside which the prose says what an argument is."""
    used: dict[Node, Form] = field(default_factory=dict)
    """The form in which each law has been read."""

    _stated: dict[tuple[str, int], Form | None] = field(default_factory=dict)

    def stated(self, law: Node) -> Form | None:
        key = law.value, len(law.children)
        if key not in self._stated:
            self._stated[key] = self._find_stated(law)
        return self._as_described(law) or self._stated[key]

    def _as_described(self, law: Node) -> Form | None:
        """What is said of one law holds for its like, but σ² is a variance whatever is said."""
        alike = {
            x.children[2:]: form
            for x, form in self.described.items()
            if (x.value, len(x.children)) == (law.value, len(law.children))
        }
        if not alike or law.children[2:] in alike:
            return alike.get(law.children[2:])
        form, *others = dict.fromkeys(alike.values())
        normal = form.convention.startswith("mean, ") and form.family.name != "NegativeBinomial"
        return None if others or (normal and law[-1].has("pow", "div")) else form

    def _find_stated(self, law: Node) -> Form | None:
        forms = list(forms_of(law))
        keywords = law.value.partition(":")[2]
        if named := next((x for x in forms if x.convention == keywords), None):
            return named
        if len(forms) > 1:
            for words in ([keywords] if keywords else []) or self._sentences(forms[0].family):
                if found := _singled_out(forms, words):
                    return found
        return None

    def _sentences(self, family: AnyFamily) -> Iterator[str]:
        """From each mention of the family to the end of the clause, the latest first."""
        name = (
            "[- ]?".join(re.findall("[A-Z][a-z]*", family.name))
            .lower()
            .replace("inverse", r"inv\w*")
        )
        name = {"normal": "normal|gaussian"}.get(name, name)
        pattern = (
            rf"(?<!inverse[- ])(?<!inv-)(?<!normal-)(?<!log-)\b(?:{name})s?\b(?!-)([^.;•]{{0,140}})"
        )
        for match in reversed(list(re.finditer(pattern, self.prose))):
            clause = re.split(
                r"(?:,| and) (?:and )?the (?:inv|gamma|normal|wishart|beta)", match[1]
            )[0]
            shaped = "shape" in clause and any("shape" in x for x in family.conventions)
            placed = _ARGUMENT.search(self.prose[max(match.start() - 40, 0) : match.start()])
            if (shaped or placed or _STATES.search(clause)) and "unknown" not in clause:
                yield clause

    def candidates(self, law: Node) -> list[Form]:
        """All that the number of arguments allows, the one to use first."""
        forms = list(forms_of(law))
        if forms and forms[0].family.name == "Uniform" and "discrete uniform" in self.prose:
            return list(forms_of(law.become("law", "DiscreteUniform", *law.children)))
        if len(forms) < 2:
            return forms
        implied = implied_convention(forms[0].family, spelling_of(law))
        ranked = sorted(forms, key=lambda x: (x.convention != implied, -_letter_score(x, law)))
        first = self.stated(law) or self.chosen.get(spelling_of(law))
        return sorted(ranked, key=lambda form: form != first)


def _singled_out(forms: list[Form], text: str) -> Form | None:
    said = {SYNONYMS.get(word, word) for word in _WORDS.findall(text)}
    words = [{SYNONYMS.get(x, x) for x in form.convention.split(", ")} for form in forms]
    telling = said & (set().union(*words) - set.intersection(*words))
    fitting = [form for form, own in zip(forms, words, strict=True) if telling and telling <= own]
    return fitting[0] if fitting else None


def _letter_score(form: Form, law: Node) -> int:
    first = next(iter(form.family.conventions)).split(", ")
    words = form.convention.split(", ")
    if len(words) < 3 and sorted(words) != sorted(first):
        return 0  # letters never decide between a rate and a scale, or a variance and a precision
    score = 0
    for word, argument in zip(words, law.children[2:], strict=False):
        names = [x.value for x in symbols_in(argument)]
        pattern = _TYPICAL_LETTERS.get(word)
        if word == "precision" and not isinstance(form.family, JointFamily):
            continue
        if pattern and names and re.search(pattern, names[0]):
            score += 1
        if word in ("location", "mean") and names and stem(names[0]) in ("\\mu", "m"):
            score += 1
    return score
