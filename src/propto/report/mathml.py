"""LaTeX as MathML in which the author's text can only be text."""

from __future__ import annotations

import html
import re
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup, escape

_TAGS = re.compile(
    "m(i|n|o|text|space|row|frac|sqrt|root|style|su[bp]|subsup|under|over|underover|table|tr|td)"
)
_ATTRIBUTES = re.compile(
    "mathvariant|stretchy|fence|form|accent|accentunder|displaystyle|scriptlevel|linethickness"
    "|movablelimits|columnalign|width|minsize|maxsize|[lr]space"
)
_MARK = "faulty"
_FIXED = "()[]{}|‖/"
_TALL = ("mfrac", "mtable", "munderover")


def typeset(latex: str, term: tuple[int, int] | None = None) -> Markup:
    """With the slice `term` highlighted. LaTeX that cannot be typeset is shown as it is."""
    if not latex:
        return Markup()
    if term and _is_balanced(latex[term[0] : term[1]]):
        before, inside, after = latex[: term[0]], latex[term[0] : term[1]], latex[term[1] :]
        marked = rf"{before}{{\textcolor{{{_MARK}}}{{{inside}}}}}{after}"
    else:
        marked = latex
    try:
        inside = "".join(map(_serialise, convert_to_element(marked, display="block")))
    except Exception:  # The converter's errors have no common base.
        return typeset(latex) if marked != latex else Markup("<code>{}</code>").format(latex)
    return Markup('<math displaystyle="true">{}</math>').format(Markup(inside))


def _is_balanced(latex: str) -> bool:
    depth = 0
    for word in re.findall(r"\\.|[{}]", latex):
        depth += (word == "{") - (word == "}")
        if depth < 0:
            return False
    return depth == 0 and latex.lstrip()[:1] not in "^_'"


def _serialise(element: Element) -> str:
    """The converter leaves text unescaped and passes on links and styles, so neither is kept."""
    tag = element.tag if _TAGS.fullmatch(element.tag) else "mrow"
    attributes = {k: v for k, v in element.attrib.items() if _ATTRIBUTES.fullmatch(k)}
    if element.get("mathcolor") == _MARK:
        attributes["class"] = "term"
    text = re.sub(r"&#x[0-9A-Fa-f]+;", lambda entity: html.unescape(entity[0]), element.text or "")
    if text == "~":  # The converter's \sim is a letter, with no space around it.
        tag, text = "mo", "∼"
    elif text in ("/", "|", "‖"):
        attributes |= {"lspace": "0", "rspace": "0"}
    elif tag == "mi" and "Α" <= text <= "Ω":
        attributes["mathvariant"] = "normal"
    inside = str(escape(text)) + "".join(_fenced(list(element), tag))
    pairs = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
    return f"<{tag}{pairs}>{inside}</{tag}>"


def _fenced(children: list[Element], parent: str) -> list[str]:
    r"""Steps come without `\left` and `\right`, so brackets are paired here to let them grow."""
    if parent not in ("mrow", "mstyle", "mtd", "msqrt"):
        return [_serialise(child) for child in children]
    done: list[str] = []
    opened: list[int] = []
    for child in children:
        bracket = child[0] if child.tag in ("msup", "msub", "msubsup") and len(child) else child
        symbol = html.unescape(bracket.text or "") if bracket.tag == "mo" else ""
        if symbol and symbol in _FIXED:
            bracket.set("stretchy", "false")
        if symbol == "−" and opened[-1:] == [len(done) - 1]:
            bracket.set("form", "prefix")
        if symbol in ("(", "[", "{") and bracket is child:
            opened.append(len(done))
        done.append(_serialise(child))
        if symbol in (")", "]", "}") and opened:
            start = opened.pop()
            if any(f"<{tag}" in piece for piece in done[start + 1 : -1] for tag in _TALL):
                done[start:] = [_grown(done[start:-1], bracket, child)]
    return done


def _grown(pieces: list[str], closer: Element, holder: Element) -> str:
    first, last = (x.replace('"false"', '"true"') for x in (pieces[0], _serialise(closer)))
    group = f"<mrow>{first}{''.join(pieces[1:])}{last}</mrow>"
    if holder is closer:
        return group
    return f"<{holder.tag}>{group}{''.join(map(_serialise, holder[1:]))}</{holder.tag}>"
