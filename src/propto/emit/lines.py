"""Breaking a formula over lines, at the places where a typesetter would."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from propto.expr import nodes as n
from propto.expr.latex import Binding, latex, operand
from propto.expr.nodes import Expr
from propto.families.family import Law
from propto.model.statements import law_latex, law_parts

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\S")
_WIDTHS = {
    **dict.fromkeys((r"\mathrm", r"\mathbf", r"\mathbb", r"\mathcal", r"\boldsymbol"), 0),
    **dict.fromkeys((r"\hat", r"\tilde", r"\bar", r"\operatorname", r"\text"), 0),
    **dict.fromkeys((r"\Bigl", r"\Bigr", r"\,"), 0.3),
    **dict.fromkeys((*"()[]|!i", r"\left", r"\right"), 0.7),
    **dict.fromkeys((*"XYNMWVPm", r"\Phi", r"\Sigma", r"\Psi"), 1.5),
    **dict.fromkeys(
        ("=", r"\propto", r"\sim", r"\mid", r"\leq", r"\geq", r"\times", r"\top", r"\quad"), 2
    ),
    **dict.fromkeys(("+", "-", r"\dots"), 2.45),
    **dict.fromkeys((r"\exp", r"\log", r"\max", r"\min", r"\int"), 2.8),
    **dict.fromkeys((r"\sum", r"\prod"), 3.2),
}
"""In letters of 5.8 points, fitted to the lines of the course as beamer sets them."""
_INDENT = 4
_TIMES = r"\times "


class _Piece(NamedTuple):
    text: str
    lead: str | None = ""
    """What comes before it at the start of a line; None if no line may start with it."""


def width(text: str) -> float:
    """Roughly how many lower-case letters wide the LaTeX is when set."""
    return _run(iter(_TOKEN.findall(text)))


def _run(tokens: Iterator[str], display: bool = True) -> float:
    """Only in display style do a sum's limits go above and below it, and take no room."""
    total, limits = 0.0, False
    for token in tokens:
        if token == "}":
            break
        if token in "^_":
            script = _argument(next(tokens, ""), tokens, False)
            total += 0 if limits else 0.65 * script
        else:
            total += _argument(token, tokens, display)
            limits = display and token in (r"\sum", r"\prod")
    return total


def _argument(token: str, tokens: Iterator[str], display: bool) -> float:
    if token in (r"\frac", r"\binom"):
        widest = max(_argument(next(tokens, ""), tokens, False) for _ in range(2))
        return widest + (0.5 if token == r"\frac" else 2.5)
    if token in (r"\begin", r"\end"):
        _argument(next(tokens, ""), tokens, display)
        return 1.5
    return _run(tokens, display) if token == "{" else _WIDTHS.get(token, 1)


def broken(right: Expr | Law, room: float) -> list[str]:
    """The formula's lines. Each after the first opens with the operator that joins it on."""
    pieces = _law(right, room) if isinstance(right, Law) else _pieces(right, Binding.SUM, room)
    lines = [pieces[0].text]
    for text, lead in pieces[1:]:
        limit = room - _INDENT * (len(lines) > 1)
        if lead is None or width(f"{lines[-1]} {text}") <= limit:
            lines[-1] += " " + text
        else:
            lines.append(lead + text)
    return lines


def _law(law: Law, room: float) -> list[_Piece]:
    if width(law_latex(law)) <= room:
        return [_Piece(law_latex(law))]
    name, parameters = law_parts(law)
    pieces: list[_Piece] = []
    for parameter in parameters:
        pieces += [_Piece(",", None)] * bool(pieces) + _pieces(parameter, Binding.SUM, room - 8)
    return _enclose(name + r"\Bigl(", pieces, r"\Bigr)")


def _enclose(opening: str, pieces: list[_Piece], closing: str) -> list[_Piece]:
    first = _Piece(f"{opening} {pieces[0].text}".strip(), pieces[0].lead)
    return [first, *pieces[1:], *([_Piece(closing, None)] if closing else [])]


def _pieces(node: Expr, least: Binding, room: float) -> list[_Piece]:
    """The node whole if it fits on a line, and else as the parts between which it may break."""
    whole = operand(node, least)
    if width(whole) <= room - _INDENT:
        return [_Piece(whole)]
    parts = _parts(node, room)
    if parts is None:
        return [_Piece(whole)]
    return parts if whole == latex(node) else _enclose(r"\Bigl[", parts, r"\Bigr]")


def _parts(node: Expr, room: float) -> list[_Piece] | None:
    match node:
        case n.Add(terms):
            pieces = _pieces(terms[0], Binding.SIGNED, room)
            for term in terms[1:]:
                sign, rest = ("-", term.operand) if isinstance(term, n.Neg) else ("+", term)
                pieces += _enclose(sign, _pieces(rest, Binding.OPEN, room - 2), "")
            return pieces
        case n.Neg(inner):
            return _enclose("-", _pieces(inner, Binding.OPEN, room - 2), "")
        case n.Mul(factors):
            return _factors(factors, room)
        case n.Div(above, below):
            parts = (1 / below, above) if width(latex(below)) < 8 else (above, 1 / below)
            return _factors(parts, room) if above != n.ONE else None
        case n.Call("exp", (inner,)):
            return _enclose(r"\exp\Bigl\{", _pieces(inner, Binding.SUM, room - 5), r"\Bigr\}")
        case n.Pow(n.Add() as base):
            exponent = latex(n.Pow(n.ONE, node.exponent))[1:]
            return _enclose(r"\Bigl[", _pieces(base, Binding.SUM, room), r"\Bigr]" + exponent)
        case n.Integral(_, body) | n.Sum(_, body) | n.Product(_, body):
            before, _, after = latex(_hollow(node)).partition(latex(_HOLE))
            if isinstance(node, n.Integral) and after:
                return _enclose(before, _pieces(body, Binding.OPEN, room - 6), after.strip())
            return _enclose(before + r"\Bigl[", _pieces(body, Binding.SUM, room - 4), r"\Bigr]")
    return None


_HOLE = n.Symbol("#")


def _hollow(node: n.Binder) -> Expr:
    return type(node)(node.variable, _HOLE, *node.fields[2:])


def _factors(factors: tuple[Expr, ...], room: float) -> list[_Piece]:
    """A product breaks between scalars, and never inside a run of matrices."""
    groups: list[list[Expr]] = []
    for factor in factors:
        if groups and not n.Mul(tuple(groups[-1])).is_scalar:
            groups[-1].append(factor)
        else:
            groups.append([factor])
    pieces: list[_Piece] = []
    for at, group in enumerate(groups):
        for place, factor in enumerate(group):
            last = at == len(groups) - 1 and place == len(group) - 1
            first, *rest = _pieces(factor, Binding.OPEN if last else Binding.PRODUCT, room - 2)
            small = pieces and width(pieces[-1].text) < 4
            glued = r"\cdot " * (bool(pieces) and first.text[0].isdigit()) + first.text
            lead = None if place or small or glued != first.text else _TIMES
            if lead is None and pieces:
                pieces[-1] = pieces[-1]._replace(text=f"{pieces[-1].text} {glued}")
            else:
                pieces.append(_Piece(glued, lead if pieces else ""))
            pieces += rest
    return pieces
