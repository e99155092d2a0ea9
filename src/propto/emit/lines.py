"""Breaking a formula over lines, at the places where a typesetter would."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from propto.expr import nodes as n
from propto.expr.latex import Binding, latex, operand
from propto.expr.nodes import Expr
from propto.expr.traverse import map_children
from propto.families.family import Law
from propto.model.statements import law_latex, law_parts

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\S")
_WIDTHS = {
    **dict.fromkeys((r"\mathrm", r"\mathbf", r"\mathbb", r"\mathcal", r"\boldsymbol"), 0),
    **dict.fromkeys((r"\hat", r"\tilde", r"\bar", r"\operatorname", r"\text"), 0),
    **dict.fromkeys((r"\Bigl", r"\Bigr", r"\,"), 0.3),
    **dict.fromkeys((*"()[]|!i", r"\left", r"\right"), 0.7),
    **dict.fromkeys((*"ABCDGHKQRUXYNMWVPm", r"\Phi", r"\Sigma", r"\Psi"), 1.5),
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
    """What is never broken."""

    text: str
    lead: str = ""
    """What comes before it at the start of a line."""
    depth: int = 0
    """How many brackets are open where it starts."""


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
    whole = law_latex(right) if isinstance(right, Law) else latex(right)
    if width(whole) <= room:
        return [whole]
    inner = room - _INDENT
    pieces = _law(right, inner) if isinstance(right, Law) else _pieces(right, Binding.SUM, inner)
    return _filled(pieces, room)


def _filled(pieces: list[_Piece], room: float) -> list[str]:
    """The fewest lines, with the breaks in as few brackets as can be."""
    best: list[tuple[float, list[str]]] = [(0, [])]
    for end in range(1, len(pieces) + 1):
        options: list[tuple[float, list[str]]] = []
        for start in reversed(range(end)):
            line = pieces[start].lead * (start > 0) + " ".join(x.text for x in pieces[start:end])
            if options and width(line) > room - _INDENT * (start > 0):
                break
            cost, lines = best[start]
            options.append((cost + 1 + pieces[start].depth / 4, [*lines, line]))
        best.append(min(options, key=lambda option: option[0]))
    return best[-1][1]


def _law(law: Law, room: float) -> list[_Piece]:
    name, parameters = law_parts(law)
    pieces: list[_Piece] = []
    for at, parameter in enumerate(parameters):
        opening = (name + r"\Bigl(") * (at == 0)
        closing = r"\Bigr)" if at == len(parameters) - 1 else ","
        listed = parameter.T if len(parameters) == 1 and isinstance(parameter, n.Stack) else None
        inside = (
            _entries(listed)
            if listed
            else _pieces(parameter, Binding.SUM, room - width(opening) - 1)
        )
        pieces += _enclose(opening, inside, closing)
    return pieces


def _entries(row: Expr) -> list[_Piece]:
    """Those of (a_1, …, a_K), without its brackets."""
    first, last = re.sub(r"^(\\left)?\(|(\\right)?\)$", "", latex(row)).split(r" \dots,", 1)
    return [_Piece(first.strip() + r" \dots,"), _Piece(last.strip())]


def _enclose(opening: str, pieces: list[_Piece], closing: str) -> list[_Piece]:
    pieces = [pieces[0]._replace(text=f"{opening} {pieces[0].text}".strip()), *pieces[1:]]
    gap = " " * closing.startswith("\\")
    return [*pieces[:-1], pieces[-1]._replace(text=pieces[-1].text + gap + closing)]


def _inside(opening: str, node: Expr, closing: str, room: float) -> list[_Piece]:
    """Only the first piece has to share its line with the opening."""
    pieces = _pieces(node, Binding.SUM, room - width(closing))
    if width(opening + pieces[0].text + closing * (len(pieces) == 1)) > room:
        pieces = _pieces(node, Binding.SUM, room - width(opening + closing))
    deeper = (x._replace(depth=x.depth + 1) for x in pieces[1:])
    return _enclose(opening, [pieces[0], *deeper], closing)


def _pieces(node: Expr, least: Binding, room: float) -> list[_Piece]:
    """The node whole if it fits on a line, and else as the parts between which it may break."""
    whole = operand(node, least)
    if width(whole) <= room:
        return [_Piece(whole)]
    bracketed = whole != latex(node)
    parts = _inside(r"\Bigl[", node, r"\Bigr]", room) if bracketed else _parts(node, room)
    return parts if parts and len(parts) > 1 else [_Piece(whole)]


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
        case n.Div(n.ONE, below):
            return _inside(r"\Bigl[", below, r"\Bigr]^{-1}", room)
        case n.Div(above, below):
            short = width(latex(below)) < 8
            return _factors((1 / below, above) if short else (above, 1 / below), room)
        case n.Call("exp", (inner,)):
            return _inside(r"\exp\Bigl\{", inner, r"\Bigr\}", room)
        case n.Trace(inner):
            return _inside(r"\operatorname{tr}\Bigl(", inner, r"\Bigr)", room)
        case n.Pow(n.Add() as base) | n.Inverse(base) | n.Transpose(n.Add() as base):
            return _inside(r"\Bigl[", base, r"\Bigr]" + _around(node, base)[1], room)
        case n.Integral(_, body) | n.Sum(_, body) | n.Product(_, body):
            before, after = _around(node, body)
            if after or isinstance(body, n.Sum | n.Product):
                spare = room - max(width(before), width(after))
                return _enclose(before, _pieces(body, Binding.OPEN, spare), after)
            return _inside(before + r" \Bigl[", body, r"\Bigr]", room)
    return None


def _around(node: Expr, part: Expr) -> tuple[str, str]:
    """What is printed before and after one child."""
    hole = n.Symbol("#", event=part.shape)
    hollow = map_children(node, lambda child: hole if child is part else child)
    before, _, after = latex(hollow).partition(latex(hole))
    return before.strip(), after.strip()


def _factors(factors: tuple[Expr, ...], room: float) -> list[_Piece]:
    """A product breaks between scalars; inside a run of matrices, only if it must."""
    runs: list[list[Expr]] = []
    for factor in factors:
        if runs and not n.Mul(tuple(runs[-1])).is_scalar:
            runs[-1].append(factor)
        else:
            runs.append([factor])
    fits = [width(latex(n.Mul(tuple(run)))) <= room - 2 for run in runs]
    joined = [at > 0 and fit for run, fit in zip(runs, fits, strict=True) for at in range(len(run))]
    starts = {0, *accumulate(map(len, runs))}
    pieces: list[_Piece] = []
    for at, (factor, glued) in enumerate(zip(factors, joined, strict=True)):
        least = Binding.OPEN if at == len(factors) - 1 else Binding.PRODUCT
        small = bool(pieces) and width(pieces[-1].text) < 5
        spare = room - 2 - (width(pieces[-1].text) if small else 0)
        first, *rest = _pieces(factor, least, spare)
        trailing = at == len(factors) - 1 and width(latex(factor)) < 4
        if pieces and (glued or small or trailing or first.text[0].isdigit()):
            dot = r"\cdot " * first.text[0].isdigit()
            pieces[-1] = pieces[-1]._replace(text=f"{pieces[-1].text} {dot}{first.text}")
        else:
            pieces.append(_Piece(first.text, _TIMES, 2 * (at not in starts)))
        pieces += rest
    return [pieces[0]._replace(lead=""), *pieces[1:]]
