"""Laws that are stated in words: "θ has a $Beta(a, b)$ prior", "the kernel of a $Gamma(a, b)$"."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from propto.families.table import families_spelt
from propto.notes.layout import Lexeme
from propto.reading.words import SYNONYMS

Piece = str | list[Lexeme]
"""Prose, or the lexemes of a formula in the line."""

_PLAIN = r"(?:(?!not\b|approx|asympt|and\b|or\b|with\b|if\b|when\b|mixture|trunc)[\w.,-]+ )"
_VERB = r"(?:is|are|be|has|have|follows?|forms?|denote)"
_GIVEN = r"(?:,? (?:given|conditional on) ⟦(?P<given>\d+)⟧,?)?"
_SUBJECT, _LAW = r"⟦(?P<subject>\d+)⟧", r"⟦(?P<law>\d+)⟧"
_NAME = r"(?P<name>(?:inverse[- ]|negative |multivariate )?[a-z-]+)"
_ROLE = r"(?:an? |un|known |common |prior |fixed )*"
_CLAUSE = r"(?:and )?(?:that|let|where|assume|suppose|give|put|take)\b"
_SECOND = rf",? (?:and )?(?!{_CLAUSE})(?:{_ROLE}[a-z]+(?: [a-z]+)? )?⟦\d+⟧"
_ROLES = rf"(?P<roles>{_ROLE}[a-z ]+? ⟦\d+⟧(?:{_SECOND})?)"
_WORDED = rf"{_NAME}(?:ly)? (?:(?:distribut\w+|prior|random variables?|density) )*with {_ROLES}"
_STATEMENTS = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"{_SUBJECT}{_GIVEN} {_VERB} {_PLAIN}{{0,8}}?{_LAW}",
        rf"{_SUBJECT}{_GIVEN} {_VERB} {_PLAIN}{{0,8}}?{_WORDED}",
        rf"\b(?:give|assign)s? (?:to )?{_SUBJECT} (?:an?|the) {_PLAIN}{{0,4}}?{_LAW}",
        rf"(?<!truncated ){_LAW} (?:prior|posterior)(?: distribution)? (?:on|for|over) "
        rf"(?:the \w+ )?{_SUBJECT}",
    )
]
_TRANSFORM = re.compile(r"\b(?:inverse|reciprocal|log(?:arithm|it)?|root|square) of $")
_PLURAL = re.compile(r"⟧ (?:have|are|follow) |\bpriors\b")
_OTHERS = re.compile(r"(?:⟦\d+⟧, )*⟦\d+⟧,? and $")
_UNIFORM = re.compile(
    rf"{_SUBJECT} {_VERB} {_PLAIN}{{0,4}}?uniform(?:ly)? (?:distribut\w+ |prior )?(?:on|over) "
    r"(?:the \w+ )?⟦(?P<support>\d+)⟧"
)
_KERNEL = re.compile(
    r"^[^⟦]{0,120}?\b(?:kernel|form|density|recogni[sz]\w+|which is|this is|i\.e\.|posterior)\b"
    r"(?:(?!not\b|prior)[^⟦.]){0,40}⟦(?P<law>\d+)⟧",
    re.I,
)


class Worded(NamedTuple):
    """A statement of law, as if it had been written with ~; with no subject, as a row with ∝."""

    place: int
    """Which of the pieces ends it."""
    items: list[Lexeme]


def worded_laws(pieces: Sequence[Piece]) -> Iterator[Worded]:
    """The pieces are those of one stretch of text between displays."""
    text = " ".join(
        f"⟦{k}⟧" if isinstance(x, list) else x.replace("⟦", "") for k, x in enumerate(pieces)
    )
    text = re.sub(r" ([.,])", r"\1", " ".join(text.split()))
    taken = set()
    for match in (x for pattern in _STATEMENTS for x in pattern.finditer(text)):
        found = match.groupdict()
        subject = _formula(pieces, found["subject"])
        law = _named(pieces, found["law"]) if "law" in found else _described(pieces, found)
        place = max(map(int, re.findall("⟦(\\d+)", match[0])))
        sentence = re.split(r"[.;] ", text[: match.start()])[-1][-50:] + match[0]
        lead = text[: match.start("subject") - 1]
        if law and _is_subject(subject) and place not in taken and not _TRANSFORM.search(lead):
            taken.add(place)
            if _PLURAL.search(match[0]) and (others := _OTHERS.search(lead)):
                for number in re.findall(r"\d+", others[0])[::-1]:
                    if _is_subject(other := _formula(pieces, number)):
                        subject = [*other, *_marks(subject[0], ","), *subject]
            given = _formula(pieces, found["given"]) if found.get("given") else []
            if re.search(r"posterior|conditional dis|marginal|predictive", sentence, re.I):
                if "posterior" not in sentence.lower() or "predictive" in sentence.lower():
                    continue
                given = [*given, *_marks(law[0], ",") * bool(given), _word(law[0], "data")]
            bar = [*_marks(law[0], "\\mid"), *given] if given else []
            yield Worded(place, [*subject, *bar, *_marks(law[0], "\\sim"), *law])
    for match in _UNIFORM.finditer(text):
        subject, support = (_formula(pieces, x) for x in match.group("subject", "support"))
        if _is_subject(subject) and (law := _uniform_on(support)):
            yield Worded(int(match["support"]), [*subject, *_marks(law[0], "\\sim"), *law])
    if (kernel := _KERNEL.match(text)) and int(kernel["law"]) not in taken:
        law = _named(pieces, kernel["law"])
        if law and all(x.text not in ("|", "\\mid", ";") for x in law):
            yield Worded(int(kernel["law"]), [*_marks(law[0], "\\propto"), *law])


def _formula(pieces: Sequence[Piece], number: str) -> list[Lexeme]:
    piece = pieces[int(number)]
    return piece if isinstance(piece, list) else []


def _marks(near: Lexeme, *texts: str) -> list[Lexeme]:
    """Lexemes that are not in the source, and so are never edited."""
    return [Lexeme(text, near.start, near.start, from_macro=True) for text in texts]


def _word(near: Lexeme, text: str) -> Lexeme:
    return _marks(near, text)[0]._replace(style="word")


def _is_subject(items: list[Lexeme]) -> bool:
    return 0 < len(items) < 24 and not {x.text for x in items} & set("=+-()<>/")


def _named(pieces: Sequence[Piece], number: str) -> list[Lexeme]:
    """The formula if it is a named law; the name may be the word just before it."""
    items = _formula(pieces, number)
    texts = [x.text for x in items]
    if "(" not in texts or ")" not in texts[-2:] or {"=", "\\sim"} & set(texts[: texts.index("(")]):
        return []
    name = re.sub(r"\\math\w+|[\\{}^]|_.*", "", "".join(texts[: texts.index("(")]))
    before = pieces[int(number) - 1]
    if not name and isinstance(before, str) and before.split():
        name = before.split()[-1]
        items = [_word(items[0], name), *items]
    return items if families_spelt(name) and (len(name) > 1 or name in "NU") else []


def _uniform_on(support: list[Lexeme]) -> list[Lexeme]:
    """The law on an interval, or on a set such as {1, …, n}."""
    texts = [x.text for x in support]
    listed = texts[:1] == ["\\{"] and "\\dots" in texts
    if not (listed or (texts[:1] in (["("], ["["]) and texts.count(",") == 1)):
        return []
    return [_word(support[0], "Uniform"), *support]


def _described(pieces: Sequence[Piece], found: dict[str, str]) -> list[Lexeme]:
    """From "normal with mean $m$ and variance $v$", if the family has such parameters."""
    name = found["name"].lower().removesuffix("ly")
    families = families_spelt(name) if len(name) > 3 else ()
    roles, arguments = [], []
    for words, number in re.findall("([^⟦⟧]*)⟦(\\d+)", found["roles"]):
        role = re.sub(
            r"\b(and|an?|(un)?known|common|prior|fixed|matrix|vector|success)\b|,", "", words
        )
        roles.append(" ".join(role.lower().split()))
        arguments.append(_formula(pieces, number))
    if not families or not all(arguments) or any(x.text in "=<>" for y in arguments for x in y):
        return []
    roles = [SYNONYMS.get(x, x.removesuffix(" parameter")) for x in roles]
    conventions = [x.split(", ") for x in families[0].conventions]
    listed = roles[0].startswith("parameter") and any(len(x) == len(roles) for x in conventions)
    if not (listed or roles in conventions or (name, roles) == ("poisson", ["mean"])):
        return []
    first, inside = arguments[0][0], []
    for role, argument in zip(roles, arguments, strict=True):
        keyword = [] if listed else [_word(argument[0], role), *_marks(argument[0], "=")]
        inside += [*_marks(argument[0], ","), *keyword, *argument]
    closing = Lexeme(")", inside[-1].end, inside[-1].end, from_macro=True)
    return [_word(first, name), *_marks(first, "("), *inside[1:], closing]
