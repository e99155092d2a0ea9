"""LaTeX as MathML in which the author's text can only be text."""

import html
import re
import unicodedata
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

from propto.notes.tokens import COMPUTED

_TAGS = re.compile(
    "m(i|n|o|text|space|row|frac|sqrt|root|style|su[bp]|subsup|under|over|underover|table|tr|td)"
)
_ATTRIBUTES = re.compile(
    "mathvariant|stretchy|fence|form|accent|accentunder|displaystyle|scriptlevel|linethickness"
    "|movablelimits|columnalign|width|minsize|maxsize|[lr]space"
)
_MARK = "faulty"
_ROWS = ("mrow", "mstyle", "mtd", "msqrt")
_SCRIPTED = ("msup", "msub", "msubsup")
_LIMITS = {"msub": "munder", "msubsup": "munderover"}
_TALL = ("mfrac", "mtable", "munderover")
_OPENERS, _CLOSERS, _BARS = {*"([{"}, {*")]}"}, {*"|‖/"}
_BEFORE_A_SIGN = {*"=∝∼≈,;", *_OPENERS}
_OPERATORS = {"~": "∼", ";": ";"}
"""The converter makes letters of these, with no space around them."""


def typeset(latex: str, term: tuple[int, int] | None = None) -> Markup:
    """With the slice `term` highlighted. LaTeX that cannot be typeset is shown as it is."""
    if not latex:
        return Markup()
    marked = latex
    if term and _can_be_grouped(latex[term[0] : term[1]]):
        before, inside, after = latex[: term[0]], latex[term[0] : term[1]], latex[term[1] :]
        marked = rf"{before}{{\textcolor{{{_MARK}}}{{{inside}}}}}{after}"
    try:
        converted = convert_to_element(marked.replace(COMPUTED, r"\square"), display="block")
    except Exception:  # The converter's errors have no common base.
        return typeset(latex) if marked != latex else Markup("<code>{}</code>").format(latex)
    math = Element("math", displaystyle="true")
    math.extend([_rebuilt(child) for child in converted])
    return Markup(tostring(math, encoding="unicode", short_empty_elements=False))


def _can_be_grouped(latex: str) -> bool:
    depth = 0
    for word in re.findall(r"\\.|[{}]", latex):
        depth += (word == "{") - (word == "}")
        if depth < 0:
            return False
    return depth == 0 and latex.lstrip()[:1] not in "^_'"


def _rebuilt(source: Element) -> Element:
    """The converter passes on links and styles, so only what is known to be harmless is kept."""
    element = Element(
        source.tag if _TAGS.fullmatch(source.tag) else "mrow",
        {name: value for name, value in source.attrib.items() if _ATTRIBUTES.fullmatch(name)},
    )
    if source.get("mathcolor") == _MARK:
        element.set("class", "term")
    _set_text(element, re.sub(r"&#x\w+;", lambda x: html.unescape(x[0]), source.text or ""))
    children = [_rebuilt(child) for child in source]
    if element.tag in _LIMITS and children and children[0].text in ("∑", "∏"):
        element.tag = _LIMITS[element.tag]
    element.extend(_bracketed(_spaced(children)) if element.tag in _ROWS else children)
    return element


def _set_text(element: Element, text: str) -> None:
    if element.tag == "mi" and text in _OPERATORS:
        element.tag, text = "mo", _OPERATORS[text]
    if text in _OPENERS | _CLOSERS | _BARS:
        element.set("stretchy", "false")
    if text in _BARS:
        element.attrib |= {"lspace": "0", "rspace": "0"}
    variant = element.get("mathvariant", "normal")
    element.text = "".join(_in_variant(letter, variant) for letter in text)
    if element.tag == "mi" and "Α" <= text <= "Ω":
        element.set("mathvariant", "normal")


def _in_variant(letter: str, variant: str) -> str:
    """Browsers ignore `mathvariant`, but Unicode has bold and double-struck letters of its own."""
    name = re.sub("LATIN |GREEK |LETTER ", "", unicodedata.name(letter, ""))
    style = variant.upper().replace("BOLD-ITALIC", "BOLD ITALIC" if letter.islower() else "BOLD")
    try:
        return unicodedata.lookup(f"MATHEMATICAL {style} {name}")
    except KeyError:
        return letter


def _spaced(row: list[Element]) -> list[Element]:
    """As in TeX, a sign hugs its operand, and a name such as log stands apart from a letter."""
    done: list[Element] = []
    for element in row:
        if done and element.text == "−" and done[-1].text in _BEFORE_A_SIGN:
            element.set("form", "prefix")
        if done and any(map(_is_name, pair := (done[-1], element))):
            done += [Element("mspace", width="0.17em")] * all(_base(x).tag != "mo" for x in pair)
        done.append(element)
    return done


def _is_name(element: Element) -> bool:
    upright = len(element) > 1 and all(x.get("mathvariant") == "normal" for x in element)
    return upright or (element.tag == "mi" and len(element.text or "") > 1)


def _base(element: Element) -> Element:
    return element[0] if element.tag in _SCRIPTED and len(element) else element


def _bracketed(row: list[Element]) -> list[Element]:
    r"""Steps come without `\left` and `\right`, so brackets are paired here to let them grow."""
    done: list[Element] = []
    opened: list[int] = []
    for element in row:
        if element.text in _OPENERS:
            opened.append(len(done))
        done.append(element)
        if _base(element).text in _CLOSERS and opened:
            start = opened.pop()
            if any(x.tag in _TALL for inner in done[start + 1 : -1] for x in inner.iter()):
                done[start:] = [_grown(done[start:])]
    return done


def _grown(row: list[Element]) -> Element:
    """A bracket stretches to the row that it stands in; a power goes on that whole row."""
    *inside, last = row
    group = Element("mrow")
    group.extend([*inside, _base(last)])
    for bracket in (group[0], group[-1]):
        bracket.set("stretchy", "true")
    if last.tag not in _SCRIPTED:
        return group
    last[0] = group
    return last
