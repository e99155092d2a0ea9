"""Expressions as plain, conventional LaTeX, in the order in which they were written."""

import re
from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

from propto.expr import nodes as n
from propto.expr.comparisons import is_interval
from propto.expr.nodes import Expr
from propto.expr.spelling import find_script, script, spell, subscripted
from propto.expr.traverse import substitute


class Binding(IntEnum):
    """How tightly printed text holds together."""

    SUM = 0
    SIGNED = 1
    OPEN = 2
    """It would swallow a factor that came after it: Σ_i y_i, log x."""
    PRODUCT = 3
    FACTOR = 4
    """It needs brackets only under a superscript."""
    ATOM = 5


class Printed(NamedTuple):
    text: str
    binding: Binding


_TALL = re.compile(r"\\(?:frac|sum|prod|int|binom|begin|left)(?![A-Za-z])")
_LOOKS_LIKE_A_FUNCTION = {*"pfqgBEFGILNP", r"\pi", r"\Gamma", r"\Phi", r"\psi", r"\ell"}
_RELATIONS = {"=": "=", "!=": r"\neq", "<": "<", "<=": r"\leq"}
_REVERSED = {**_RELATIONS, "<": ">", "<=": r"\geq"}
_FUNCTION_NAMES = {
    **{x: "\\" + x for x in ("sin", "cos", "tan", "arctan", "sinh", "cosh", "tanh", "max", "min")},
    "gamma": r"\Gamma",
    "beta": r"\mathrm{B}",
    "digamma": r"\psi",
    "trigamma": r"\psi'",
    "lower_gamma": r"\gamma",
    "normal_cdf": r"\Phi",
    "normal_quantile": r"\Phi^{-1}",
    "logistic": r"\operatorname{logit}^{-1}",
    "erfinv": r"\operatorname{erf}^{-1}",
}


def latex(node: Expr) -> str:
    return _print(node).text


def bracket(text: str, opening: str = "(", closing: str = ")") -> str:
    """Delimiters that grow only round something tall."""
    if _TALL.search(text):
        return rf"\left{opening} {text} \right{closing}"
    space = " " if opening[-1].isalpha() else ""
    return f"{opening}{space}{text}{space}{closing}"


def operand(node: Expr, least: Binding) -> str:
    """The node, in brackets unless it binds at least this tightly."""
    text, binding = _print(node)
    return text if binding >= least else _grouped(text, binding)


def _grouped(text: str, binding: Binding) -> str:
    """A sum that has round brackets inside gets square ones, unless it could pass for [a | b]."""
    square = binding is Binding.SUM and "(" in text and not re.search(r"[\[|]|\\mid", text)
    return bracket(text, "[", "]") if square else bracket(text)


def _print(node: Expr) -> Printed:
    return _PRINTERS[type(node)](node)


def _atom(text: str) -> Printed:
    return Printed(text, Binding.ATOM)


def _factor(text: str) -> Printed:
    return Printed(text, Binding.FACTOR)


def _name(name: str, subscripts: tuple[Expr, ...] = ()) -> Printed:
    text = subscripted(spell(name), [latex(x) for x in subscripts])
    raised = find_script(text, "^") is not None or text.endswith("'")
    return _factor(text) if raised else _atom(text)


def _call(name: str, *arguments: Expr) -> Printed:
    return _factor(name + bracket(", ".join(map(latex, arguments))))


def _number(node: n.Number) -> Printed:
    value = abs(node.value)
    text = str(value.numerator)
    if value.denominator > 1:
        short = repr(float(value)) if value < 10**9 else "e"
        decimal = value.denominator % 5 == 0 and "e" not in short and len(short) < 12
        text = short if decimal else rf"\frac{{{text}}}{{{value.denominator}}}"
    if node.value < 0:
        return Printed("-" + text, Binding.SIGNED)
    return _factor(text) if text.startswith("\\") else _atom(text)


def _add(node: n.Add) -> Printed:
    first, *rest = node.terms
    parts = [operand(first, Binding.SIGNED)]
    for term in rest:
        text = operand(term, Binding.SIGNED)
        parts.append("- " + text[1:] if text.startswith("-") else "+ " + text)
    return Printed(" ".join(parts), Binding.SUM)


def _multiply(node: n.Mul) -> Printed:
    if is_interval(node.factors):
        return _interval(*node.factors)
    parts: list[str] = []
    binding = Binding.PRODUCT
    for position, factor in enumerate(node.factors):
        text, own = _print(factor)
        last = position == len(node.factors) - 1
        if own is Binding.SIGNED and position == 0 and isinstance(factor, n.Neg):
            text, binding = "-" + operand(factor.operand, Binding.PRODUCT), own
        elif own is Binding.OPEN and last:
            binding = min(binding, own)
        elif own is Binding.OPEN and isinstance(factor, n.Call):
            text = _call(r"\log", *factor.arguments).text
        elif own < Binding.PRODUCT:
            text = _grouped(text, own)
        if parts and _needs_dot(parts[-1], text, node.factors[position - 1].is_scalar):
            parts.append(r"\cdot")
        elif parts and (_is_wordy(node.factors[position - 1]) or _is_wordy(factor)):
            parts.append(r"\,")
        parts.append(text)
    return Printed(" ".join(parts), binding)


def _interval(*tests: Any) -> Printed:
    above = (f"{_RELATIONS[x.relation]} {latex(x.right)}" for x in tests)
    return _factor(r"\mathbb{I}" + bracket(" ".join([latex(tests[0].left), *above])))


def _is_wordy(node: Expr) -> bool:
    """SSE, or p(a | b): a name that runs into its neighbour without a thin space."""
    return isinstance(node, n.Symbol | n.Named) and bool(re.match(r"[A-Za-z][A-Za-z(]", node.name))


def _needs_dot(before: str, after: str, scalar: bool) -> bool:
    """Where juxtaposition would read as one number, a mixed fraction or a function's call."""
    if after[0].isdigit() or (before.isdigit() and re.match(r"\\frac\{\d+\}\{\d+\}", after)):
        return True
    return scalar and before in _LOOKS_LIKE_A_FUNCTION and bool(re.match(r"(\\left)?[(\[]", after))


def _exponent(node: Expr) -> str:
    """A simple fraction is set with a slash, since a stacked one is too small to read."""
    match node:
        case n.Neg(inner) if not isinstance(inner, n.Add | n.Neg):
            return "-" + _exponent(inner)
        case n.Neg(n.Add() as inner):
            return "-" + bracket(_exponent(inner))
        case n.Add(terms):
            texts = [bracket(_exponent(x)) if isinstance(x, n.Add) else _exponent(x) for x in terms]
            signed = (f"- {x[1:]}" if x[0] == "-" else f"+ {x}" for x in texts[1:])
            return " ".join([texts[0], *signed])
        case n.Div(n.Neg(above), below):
            return _exponent(n.Neg(above / below))
        case n.Div(above, n.Number() | n.Symbol() as below) if not _TALL.search(latex(node)[5:]):
            return f"{operand(above, Binding.PRODUCT)}/{operand(below, Binding.ATOM)}"
        case n.Number(value) if "frac" in latex(node):
            return str(value)
    return latex(node)


def _raised(base: Expr, exponent: str) -> Printed:
    return _factor(operand(base, Binding.ATOM) + script("^", exponent))


def _function(node: n.Call) -> Printed:
    first, *rest = node.arguments
    inside = latex(first)
    match node.function:
        case "exp":
            short = len(inside) <= 16 and all(x.name != "e" for x in first.free_symbols)
            short = short and not _TALL.search(inside) and "^" not in inside
            return _factor(f"e^{{{inside}}}" if short else r"\exp" + bracket(inside, r"\{", r"\}"))
        case "log" if _is_tight(first):
            return Printed(rf"\log {inside}", Binding.OPEN)
        case "log":
            return _call(r"\log", first)
        case "sqrt":
            return _factor(rf"\sqrt{{{inside}}}")
        case "abs":
            return _bars(first)
        case "floor" | "ceil":
            return _atom(bracket(inside, rf"\l{node.function}", rf"\r{node.function}"))
        case "factorial":
            return _factor(operand(first, Binding.ATOM) + "!")
        case "binomial":
            return _atom(rf"\binom{{{inside}}}{{{latex(rest[0])}}}")
        case "multigamma":
            return _call(r"\Gamma" + script("_", latex(rest[0])), first)
        case "incomplete_beta":
            return _factor(r"\mathrm{B}" + bracket(f"{inside}; {', '.join(map(latex, rest))}"))
    name = _FUNCTION_NAMES.get(node.function, rf"\operatorname{{{node.function}}}")
    return _call(name, *node.arguments)


def _is_tight(node: Expr) -> bool:
    if isinstance(node, n.Call):
        return node.function in ("gamma", "beta", "multigamma", "binomial", "normal_cdf", "abs")
    if isinstance(node, n.Number):
        return node.value > 0 and node.value.denominator == 1
    return isinstance(node, n.Symbol | n.Indexed | n.Named | n.Element | n.Det | n.Constant)


def _bars(node: Expr) -> Printed:
    inside = latex(node)
    return _atom(rf"\left| {inside} \right|" if "|" in inside else bracket(inside, "|", "|"))


def condition_latex(node: Expr) -> str:
    """With a constant on the right: z > 0, and not 0 < z."""
    if not isinstance(node, n.Indicator):
        return rf"{latex(node)} \neq 0"
    if node.right.free_symbols and not node.left.free_symbols:
        return f"{latex(node.right)} {_REVERSED[node.relation]} {latex(node.left)}"
    return f"{latex(node.left)} {_RELATIONS[node.relation]} {latex(node.right)}"


def is_shorthand(node: n.Where) -> bool:
    """Whether it is x_0 for t = 1 and x_{t-1} otherwise, which everyone writes as x_{t-1}."""
    later: Expr = node
    while isinstance(later, n.Where):
        first = later.then.base if isinstance(later.then, n.Indexed) else later.then
        timed = isinstance(later.condition, n.Indicator) and isinstance(
            later.condition.left, n.Symbol
        )
        if not (timed and isinstance(first, n.Symbol) and re.search(r"_(0|\{-\d+\})$", first.name)):
            return False
        later = later.otherwise
    return isinstance(later, n.Indexed) and any(isinstance(x, n.Add) for x in later.indices)


def _where(node: n.Where) -> Printed:
    if is_shorthand(node):
        return _print(node.otherwise)
    rows = []
    rest: Expr = node
    while isinstance(rest, n.Where):
        rows.append(rf"{latex(rest.then)} & \text{{if }} {condition_latex(rest.condition)}")
        rest = rest.otherwise
    cases = r" \\ ".join([*rows, rf"{latex(rest)} & \text{{otherwise}}"])
    return Printed(rf"\begin{{cases}} {cases} \end{{cases}}", Binding.OPEN)


def _filled(node: n.Filled) -> Printed:
    size = latex(node.rows)
    size += "" if node.cols == n.ONE else rf" \times {latex(node.cols)}"
    if node.entry in (n.ZERO, n.ONE):
        return _atom(rf"\mathbf{{{latex(node.entry)}}}" + script("_", size))
    return _print(n.Mul((node.entry, n.Filled(n.ONE, node.rows, node.cols))))


def _element(node: n.Element) -> Printed:
    where = (node.row,) if node.matrix.shape.cols == n.ONE else (node.row, node.col)
    match node.matrix:
        case n.Symbol(name):
            return _name(name, where)
        case n.Blocks(entries, 1) if isinstance(node.row, n.Number) and entries[0].is_scalar:
            if node.matrix.shape.rows == n.as_expr(len(entries)):
                return _print(entries[int(node.row.value) - 1])
        case n.Indexed(n.Symbol(name), before) | n.Named(name, _, before):
            return _name(name, (*before, *where))
    return _atom(bracket(latex(node.matrix), "[", "]") + subscripted("", [latex(x) for x in where]))


def _blocks(node: n.Blocks) -> Printed:
    rows = r" \\ ".join(" & ".join(map(latex, row)) for row in node.rows)
    return _atom(rf"\begin{{pmatrix}} {rows} \end{{pmatrix}}")


def _over(command: str, node: n.Sum | n.Product | n.Maximum) -> Printed:
    limits = f"_{{{latex(node.variable)}={latex(node.lower)}}}" + script("^", latex(node.upper))
    return Printed(f"{command}{limits} {operand(node.body, Binding.OPEN)}", Binding.OPEN)


def _negative(node: n.Neg) -> Printed:
    body = node.operand
    outer: list[n.Maximum] = []
    while isinstance(body, n.Maximum):
        outer.append(body)
        body = body.body
    if not (outer and isinstance(body, n.Neg)):
        return Printed("-" + operand(node.operand, Binding.OPEN), Binding.SIGNED)
    least = " ".join(r"\min" + _index_range(x) for x in outer)
    return Printed(f"{least} {operand(body.operand, Binding.OPEN)}", Binding.OPEN)


def _index_range(node: n.Maximum) -> str:
    if node.lower == n.ONE and node.upper == node.variable.levels:
        return script("_", latex(node.variable))
    return rf"_{{{latex(node.lower)} \leq {latex(node.variable)} \leq {latex(node.upper)}}}"


def _transpose(node: n.Transpose) -> Printed:
    if isinstance(node.operand, n.Stack):
        return _atom(latex(node.operand).removesuffix(r"^\top"))
    return _raised(node.operand, r"\top")


def _maximum(node: n.Maximum) -> Printed:
    return Printed(rf"\max{_index_range(node)} {operand(node.body, Binding.OPEN)}", Binding.OPEN)


def _stack(node: n.Stack) -> Printed:
    if isinstance(node.body, n.Stack) and isinstance(node.body.body, n.Indexed):
        size = rf"{latex(node.size)} \times {latex(node.body.size)}"
        return _atom(bracket(latex(node.body.body), "[", "]") + script("_", size))
    first, last = (latex(substitute(node.body, {node.variable: x})) for x in (n.ONE, node.size))
    return _factor(bracket(rf"{first}, \dots, {last}") + r"^\top")


def _diag(node: n.Diag) -> Printed:
    inside = latex(node.vector)
    if isinstance(node.vector, n.Stack):
        return _factor(r"\operatorname{diag}" + inside.removesuffix(r"^\top"))
    return _call(r"\operatorname{diag}", node.vector)


def _integral(node: n.Integral) -> Printed:
    body, variable = operand(node.body, Binding.OPEN), latex(node.variable)
    if node.variable.domain.discrete and node.lower is None:
        return Printed(rf"\sum_{{{variable}}} {body}", Binding.OPEN)
    limits = ""
    if node.lower is not None or node.upper is not None:
        floor = n.Neg(n.INFINITY) if node.variable.domain is n.Domain.REAL else n.ZERO
        ceiling = n.ONE if node.variable.domain is n.Domain.UNIT else n.INFINITY
        limits = script("_", latex(node.lower or floor)) + script("^", latex(node.upper or ceiling))
    return Printed(rf"\int{limits} {body} \, d{variable}", Binding.OPEN)


def _derivative(node: n.Derivative) -> Printed:
    body, below, order = node.body, rf"\partial {latex(node.variable)}", ""
    if isinstance(body, n.Derivative):
        outer = node.variable.T if not body.is_scalar else node.variable
        same = body.variable == node.variable and body.is_scalar
        below = (
            rf"\partial {latex(node.variable**2)}"
            if same
            else rf"\partial {latex(body.variable)} \, \partial "
            + latex(node.variable if node.variable.is_scalar else outer)
        )
        body, order = body.body, "^2"
    if isinstance(body, n.Symbol | n.Named):
        return _factor(rf"\frac{{\partial{order} {latex(body)}}}{{{below}}}")
    text = rf"\frac{{\partial{order}}}{{{below}}} {operand(body, Binding.OPEN)}"
    return Printed(text, Binding.OPEN)


def _let(node: n.Let) -> Printed:
    at = f"{latex(node.variable)} = {latex(node.value)}"
    return _factor(rf"\left. {latex(node.body)} \right|_{{{at}}}")


_PRINTERS: dict[type, Callable[[Any], Printed]] = {
    n.Number: _number,
    n.Constant: lambda x: _atom(r"\pi" if x == n.PI else r"\infty"),
    n.Symbol: lambda x: _name(x.name),
    n.Indexed: lambda x: _name(x.base.name, x.indices),
    n.Named: lambda x: _name(x.name, x.subscripts),
    n.Opaque: lambda x: _call(spell(x.name), *x.arguments) if x.arguments else _name(x.name),
    n.Add: _add,
    n.Neg: _negative,
    n.Mul: _multiply,
    n.Div: lambda x: _factor(rf"\frac{{{latex(x.numerator)}}}{{{latex(x.denominator)}}}"),
    n.Pow: lambda x: _raised(x.base, _exponent(x.exponent)),
    n.Call: _function,
    n.Indicator: lambda x: _factor(r"\mathbb{I}" + bracket(condition_latex(x))),
    n.Where: _where,
    n.Transpose: _transpose,
    n.Inverse: lambda x: _raised(x.operand, "-1"),
    n.Det: lambda x: _bars(x.operand),
    n.Trace: lambda x: _call(r"\operatorname{tr}", x.operand),
    n.Identity: lambda x: _atom("I" + script("_", latex(x.size))),
    n.Filled: _filled,
    n.Element: _element,
    n.Diag: _diag,
    n.Vec: lambda x: _call(r"\operatorname{vec}", x.operand),
    n.Kronecker: lambda x: Printed(
        rf"{operand(x.left, Binding.FACTOR)} \otimes {operand(x.right, Binding.FACTOR)}",
        Binding.SUM,
    ),
    n.Blocks: _blocks,
    n.Sum: lambda x: _over(r"\sum", x),
    n.Product: lambda x: _over(r"\prod", x),
    n.Maximum: _maximum,
    n.Stack: _stack,
    n.Integral: _integral,
    n.Expectation: lambda x: _factor(r"\mathrm{E}" + bracket(latex(x.body), "[", "]")),
    n.Let: _let,
    n.Derivative: _derivative,
}
