"""Symbols and counterexamples in words, for messages."""

import re
import unicodedata
from functools import lru_cache
from math import isfinite

import numpy as np

from propto.expr.nodes import Symbol
from propto.verify.arithmetic import Array
from propto.verify.examples import Counterexample

_MARKS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303", "underline": "\u0332"}


def _letter(match: re.Match[str]) -> str:
    name = match[1].removeprefix("var").replace("ambda", "amda")
    try:
        return unicodedata.lookup(
            f"GREEK {'CAPITAL' if name[0].isupper() else 'SMALL'} LETTER {name}"
        )
    except KeyError:
        return {"ell": "ℓ", "bullet": "•"}.get(name, match[0])


@lru_cache(maxsize=1024)
def plain(latex: str) -> str:
    r"""A name as Unicode: σ̂² for `\hat{\sigma}^2`."""
    text = re.sub(r"\\([a-zA-Z]+)", _letter, latex)
    text = re.sub(r"\\(?:math\w+|text)\{([^{}]*)\}", r"\1", text)
    text = re.sub(
        r"\\(hat|bar|tilde|underline)\{(.)\}", lambda found: found[2] + _MARKS[found[1]], text
    )
    return re.sub(r"\{(.)\}", r"\1", text).replace("^2", "²").replace("^*", "*")


def number(values: Array) -> str:
    array = np.asarray(values, dtype=float)
    if array.ndim >= 2 and array.shape[-1] == 1:
        array = array[..., 0]
    if array.ndim == 0:
        return f"{value + 0:.4g}" if isfinite(value := float(array)) else "not finite"
    return "[" + ", ".join(map(number, array)) + "]"


def assignments(values: dict[Symbol, Array]) -> str:
    ordered = sorted(values.items(), key=lambda item: (np.size(item[1]), item[0].name))
    return ", ".join(f"{plain(symbol.name.rstrip(chr(39)))} = {number(x)}" for symbol, x in ordered)


def counterexample(example: Counterexample, other: str, logs: bool) -> str:
    """`other` names what the line is compared with."""
    first = example.points[0]
    if len(example.points) == 1:
        where = f"at {assignments(dict(first.values))}: " if first.values else ""
        return f"{where}yours is {number(first.left)}, {other} is {number(first.right)}"
    second = example.points[1]
    moved = {x for x, value in first.values.items() if not np.array_equal(value, second.values[x])}
    held = {x: value for x, value in first.values.items() if x not in moved}
    start, end = (assignments({x: point.values[x] for x in moved}) for point in (first, second))
    where = f"at {assignments(held)}, " if held else ""
    if np.ndim(first.left):
        return f"{where}the two are not in the same ratio at {start} and at {end}"
    yours, theirs = (number(x if logs else np.exp(x)) for x in example.log_ratios)
    change = (
        f"adds {yours} to yours but {theirs} to" if logs else f"multiplies yours by {yours} but"
    )
    return f"{where}going from {start} to {end} {change} {other}" + (
        "" if logs else f" by {theirs}"
    )
