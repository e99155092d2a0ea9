"""The runs of letters that spell one name, such as that of a law."""

import re
from collections.abc import Iterator, Sequence

from propto.families.table import FAMILIES, JOINT_FAMILIES, families_spelt
from propto.notes.layout import Lexeme
from propto.notes.vocabulary import ABBREVIATIONS

SYNONYMS = {"covariance": "variance", "sd": "standard deviation", "degrees of freedom": "df"}
"""For the parameters of a law."""
_INDEPENDENT = re.compile(r"(i\.? ?i\.? ?d|ind(ep(endent)?)?)\b\.? *")
_NOT_OF_A_NAME = re.compile(r"\\math\w+|[\\{}^]")
_SPELLINGS = frozenset(
    spelling.lower().replace("-", "") + "("
    for spellings in [x.spellings for x in FAMILIES] + [x.spellings for x in JOINT_FAMILIES]
    for spelling in spellings
    if len(spelling) > 2
) | {
    "inv-gamma(",
    "inverse-gamma(",
    "inv-wishart(",
    "tr(",
    "pr(",
    "vec(",
    "erf(",
    "corr(",
    "se(",
    "sd(",
}


def without_iid(items: Sequence[Lexeme]) -> Sequence[Lexeme]:
    """`\\text{i.i.d. normal}` names the normal law."""
    if not items or not items[0].style or not (found := _INDEPENDENT.match(items[0].text)):
        return items
    name = items[0].text[found.end() :]
    return [items[0]._replace(text=name), *items[1:]] if name else items[1:]


def glue_law_names(items: Sequence[Lexeme]) -> Iterator[Lexeme]:
    """`\\text{Inv-}\\chi^2`, `\\ln \\mathcal{N}` and `N^+` are each one name."""
    end = 0
    for position, first in enumerate(items):
        if position < end:
            continue
        if (
            first.style in ("word", "prose")
            or first.text in ("\\log", "\\chi", "N", "C", "I")
            or (first.text == "W" and position == 0 and "," in (x.text for x in items))
            or first.text.startswith("\\mathcal")
        ):
            name, length = _longest_law_name(items[position : position + 10])
            end = position + length
            if length:
                first = first._replace(text=name, end=items[end - 1].end, style="word")
            elif first.style == "prose" and families_spelt(first.text):
                first = first._replace(style="word")
        yield first


def _longest_law_name(items: Sequence[Lexeme]) -> tuple[str, int]:
    """The name that two or more of the first lexemes spell, and how many those are."""
    found, name, depth = ("", 0), "", 0
    plain_log, script = items[0].text == "\\log", items[0].text.startswith("\\mathcal")
    for count, item in enumerate(items[:9], 1):
        name += _NOT_OF_A_NAME.sub("", item.text)
        if "_" in name:
            break
        depth += (item.text == "{") - (item.text == "}")
        plain_log = plain_log and not (item.style or "mathcal" in item.text)
        applied = count < len(items) and items[count].text == "("
        if (
            count > 1
            and (applied or ("chi" in name and name[-1] == "2"))
            and not (depth or plain_log or item.text == "^")
            and families_spelt(name)
            and (len(name) > 2 or name[-1] == "+" or script)
        ):
            found = name, count
    return found


def known_words(formulas: list[list[Lexeme]]) -> frozenset[str]:
    """Names set upright somewhere, and runs of capitals that are defined."""
    found = set(ABBREVIATIONS | _SPELLINGS)
    for items in formulas:
        found.update(x.text for x in items if x.style == "word" and len(x.text) > 2)
        opening = re.match(r"[A-Z]{3,}(?=[=_(])", "".join(x.text for x in items[:8]))
        if opening and len({*opening[0]} & {*"XYAB"}) < 2 and not any(x.style for x in items[:3]):
            found.add(opening[0])
    text = "\n".join("".join(x.text for x in items) for items in formulas)
    return frozenset(found | set(re.findall(r"\\sim(IG|NG|IW|NIG|NIW|MN|TN|NB|Ga|Be|Po)\(", text)))
