"""The macros of common LaTeX packages, in terms of plain commands."""

from dataclasses import replace
from functools import cache

from propto.notes.definitions import macro_of
from propto.notes.macros import Macro, Parameter

_STAR, _ONE, _ORDER = Parameter("*"), Parameter(), Parameter("[", "]")
_GROUP = Parameter("{", "}")


def _derivative(d: str) -> Macro:
    r"""`\pdv[2]{f}{x}`, the mixed `\pdv{f}{x}{y}`, and the operator `\pdv{x}`."""
    power = r"\IfValueT{#2}{^{#2}}"
    plain = rf"\frac{{{d}{power} #3}}{{{d} #4{power}}}"
    mixed = rf"\frac{{{d}^2 #3}}{{{d} #4 {d} #5}}"
    operator = rf"\frac{{{d}{power}}}{{{d} #3{power}}}"
    body = rf"\IfValueTF{{#4}}{{\IfValueTF{{#5}}{{{mixed}}}{{{plain}}}}}{{{operator}}}"
    return macro_of(body, (_STAR, _ORDER, _ONE, _GROUP, _GROUP))


@cache
def usual() -> dict[str, Macro]:
    """What an undefined command means in every package and renderer that has it."""
    macros = {
        "\\alt": macro_of("#1", (_ONE, _ONE)),
        "\\temporal": macro_of("#3"),
        "\\invisible": macro_of("", (_ONE,)),
        # An overlay's braces group nothing, and often hold a whole row of an alignment.
        **dict.fromkeys(("\\action", "\\only", "\\uncover", "\\visible"), macro_of("#1")),
        "\\onslide": macro_of("#1", (_GROUP,)),
        "\\abs": macro_of(r"\left|#2\right|", (_STAR, _ONE)),
        "\\norm": macro_of(r"\left\|#2\right\|", (_STAR, _ONE)),
        "\\tr": macro_of(r"\operatorname{tr}"),
        "\\Tr": macro_of(r"\operatorname{tr}"),
        "\\R": macro_of(r"\mathbb{R}"),
        "\\dif": macro_of(r"\,\mathrm{d}"),
        "\\dd": macro_of(r"\,\mathrm{d}"),
        "\\dv": _derivative(r"\mathrm{d}"),
        "\\odv": _derivative(r"\mathrm{d}"),
        "\\pdv": _derivative(r"\partial"),
        "\\mathchoice": macro_of("#1", (_ONE,) * 4),
        "\\widebar": macro_of(r"\overline{#1}"),
        **dict.fromkeys(("\\indep", "\\independent"), macro_of(r"\perp")),
        **dict.fromkeys(("\\require", "\\sout", "\\tikzmark"), macro_of("", (_ONE,))),
        **dict.fromkeys(("\\fragment", "\\tikzmarknode"), macro_of("#2")),
        **dict.fromkeys(("\\adjustbox", "\\raisebox", "\\scalebox"), macro_of("#2")),
        "\\resizebox": macro_of("#3"),
    }
    return {name: replace(macro, presumed=True) for name, macro in macros.items()}


@cache
def package(name: str) -> dict[str, Macro]:
    if name != "physics":
        return {}
    return {
        "\\qty": macro_of(""),
        "\\pqty": macro_of(r"\left(#1\right)"),
        "\\bqty": macro_of(r"\left[#1\right]"),
        "\\Bqty": macro_of(r"\left\{#1\right\}"),
        "\\vqty": macro_of(r"\left|#1\right|"),
        "\\vb": macro_of(r"\mathbf{#2}", (_STAR, _ONE)),
        "\\va": macro_of(r"\mathbf{#2}", (_STAR, _ONE)),
        "\\trace": macro_of(r"\operatorname{tr}"),
        "\\rank": macro_of(r"\operatorname{rank}"),
        "\\grad": macro_of(r"\nabla"),
        "\\flatfrac": macro_of(r"\frac{#1}{#2}"),
        "\\qq": macro_of(r"\quad\text{#2}\quad", (_STAR, _ONE)),
        "\\qc": macro_of(r",\quad"),
        "\\qand": macro_of(r"\quad\text{and}\quad"),
        "\\pmqty": macro_of(r"\begin{pmatrix}#1\end{pmatrix}"),
        "\\bmqty": macro_of(r"\begin{bmatrix}#1\end{bmatrix}"),
    }
