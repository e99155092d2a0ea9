"""Lowering a named law, and a scope's declarations, to the families and variables of a model."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from propto.expr import nodes as e
from propto.expr.build import add_all, exp, log
from propto.expr.nodes import Domain, Expr, Shape, ShapeError, Symbol
from propto.families import table as families
from propto.families.family import Family, JointFamily, Law, Slot
from propto.model.model import Variable
from propto.notes.syntax import Node, NotationError
from propto.reading.context import Env
from propto.reading.conventions import Form, spelling_of, with_variate
from propto.reading.declarations import Declaration
from propto.reading.terms import Subject, members, subject_of

if TYPE_CHECKING:
    from propto.reading.lowering import Lowering

_TRANSFORMED = {
    ("reciprocal", "Gamma"): families.INVERSE_GAMMA,
    ("reciprocal", "InverseGamma"): families.GAMMA,
    ("reciprocal", "InverseGaussian"): families.RECIPROCAL_INVERSE_GAUSSIAN,
    ("log", "Normal"): families.LOG_NORMAL,
}
"""The law of x, given that of 1/x or log x, where it has the same parameters."""
_OF_VECTORS = ("Dirichlet", "Multinomial")
"""For any other family, `y_1, …, y_n ~` gives each member the law."""


class WrongArity(ShapeError):
    pass


class Laws(NamedTuple):
    """A law for each variate: one, or two for a joint family."""

    form: Form
    variates: tuple[Expr, ...]
    laws: tuple[Law, ...]

    @property
    def log_density(self) -> Expr:
        return add_all(law.log_density(x) for x, law in zip(self.variates, self.laws, strict=True))


def lower_law(lowering: Lowering, node: Node, env: Env, variate: Expr | None = None) -> Laws:
    """In the first convention whose shapes fit. `variate` stands in for one that is not written."""
    written, node = node, _gathered(with_variate(node))
    forms = lowering.scope.conventions.candidates(node)
    if not families.families_spelt(spelling_of(node)):
        raise NotationError(f"`{spelling_of(node)}` is not a law that propto knows")
    if not forms:
        family = families.families_spelt(spelling_of(node))[0]
        wanted = next(iter(family.conventions))
        count = len(node.children) - 2
        raise WrongArity(
            f"the {family.name} law takes ({wanted}), not {count} argument{'s' * (count != 1)}"
        )
    if not node[0] and variate is None:
        raise NotationError("a law stands with no variable")
    errors = []
    for form in forms:
        try:
            found = _in_form(lowering, node, env, form, variate)
        except ShapeError as error:
            errors.append(error)
        else:
            lowering.scope.conventions.used[written] = form
            return found
    raise errors[0]


def _gathered(node: Node) -> Node:
    """Dirichlet(a, b, c) has one argument, a vector."""
    found = families.families_spelt(spelling_of(node))
    if (
        found
        and len(node.children) > 3
        and all(len(x.slots(c)) == 1 for x in found for c in x.conventions)
    ) and found[0].slots(next(iter(found[0].conventions)))[0].shape == "k1":
        return node.holding(*node.children[:2], Node("tuple", "", node.children[2:]))
    return node


def _in_form(lowering: Lowering, node: Node, env: Env, form: Form, variate: Expr | None) -> Laws:
    family = form.family
    joint = isinstance(family, JointFamily)
    entries = members(node[0]) if joint else (node[0],)
    if (variate is None and len(entries) != 1 + joint) or (joint and variate is not None):
        raise NotationError(f"the {family.name} law is for a pair")
    subjects = [subject_of(x) if variate is None else None for x in entries]
    transform = subjects[0].transform if subjects[0] and not joint else ""
    if subjects[0] and (
        transform or (entries[0].kind == "array" and family.name not in _OF_VECTORS)
    ):
        variates = [_variable(lowering, subjects[0], env)]
    else:
        variates = [variate or lowering.lower(x, env) for x in entries]
    sizes: dict[str, Expr] = {"1": e.ONE}
    slots = family.variates if isinstance(family, JointFamily) else (family.variate,)
    for slot, x in zip(slots, variates, strict=True):
        if family.name == "Categorical" and not x.is_scalar:
            raise ShapeError("a category is a scalar")
        _fit(slot, x, sizes, "variable", family)
    words = form.convention.split(", ")
    arguments = [
        _fit(slot, _argument(lowering, x, env, slot, sizes), sizes, word, family)
        for x, slot, word in zip(node.children[2:], form.slots, words, strict=False)
    ]
    parameters = family.conventions[form.convention](*arguments)
    if isinstance(family, JointFamily):
        return Laws(form, tuple(variates), family.factors(*variates, *parameters))
    law = family(*parameters)
    return Laws(
        form, tuple(variates), (_transformed(law, variates[0], transform) if transform else law,)
    )


def _variable(lowering: Lowering, subject: Subject, env: Env) -> Expr:
    return lowering.symbol(subject.symbol, env, subject.squared)


def _argument(lowering: Lowering, node: Node, env: Env, slot: Slot, sizes: dict[str, Expr]) -> Expr:
    known = all(letter in sizes for letter in slot.shape)
    want = Shape(*(sizes[letter] for letter in slot.shape)) if known else None
    value = lowering.sized(node, env, want) if want != e.SCALAR else lowering.lower(node, env, want)
    if value.is_scalar and want and want != e.SCALAR:
        if slot.domain is Domain.POSITIVE_DEFINITE:
            return value * e.Identity(want.rows)
        return e.Filled(value, *want)
    return (
        value.T
        if value.shape.rows == e.ONE
        and node.kind in ("matrix", "transpose")
        and not value.is_scalar
        and slot.shape[1] == "1"
        else value
    )


def _fit(
    slot: Slot, value: Expr, sizes: dict[str, Expr], role: str, family: Family | JointFamily
) -> Expr:
    wanted = Shape(
        *(sizes.setdefault(x, size) for x, size in zip(slot.shape, value.shape, strict=True))
    )
    if not wanted.matches(value.shape):
        raise ShapeError(
            f"the {role} of this {family.name} law must be {wanted}, not {value.shape}"
        )
    return value


def _transformed(law: Law, x: Expr, transform: str) -> Law:
    if (transform, law.family.name) in _TRANSFORMED and x.is_scalar:
        return _TRANSFORMED[transform, law.family.name](*law.parameters)
    if transform == "reciprocal" and law.family is families.WISHART:
        return families.INVERSE_WISHART(law.parameters[0], e.Inverse(law.parameters[1]))
    if not x.is_scalar or law.family.bounds:
        raise NotationError(
            f"a {law.family.name} law for this function of a variable is not understood"
        )
    value, log_slope = {
        "reciprocal": (1 / x, -2 * log(x)),
        "log": (log(x), -log(x)),
        "logit": (log(x / (1 - x)), -log(x * (1 - x))),
    }[transform]
    return families.IMPROPER(law.log_density(value) + log_slope)


def variables_of(lowering: Lowering, declaration: Declaration, env: Env) -> Iterator[Variable]:
    """The variables of one declaration."""
    table = lowering.symbols
    symbols = [table[subject.key] for subject in declaration.subjects]
    plates: list[tuple[Symbol, ...]] = []
    for subject, symbol in zip(declaration.subjects, symbols, strict=True):
        letters = subject.symbol.children
        if any(x.kind != "symbol" or x.children for x in letters):
            raise NotationError(f"{symbol.name} has an index that is not a plain letter")
        plates.append(
            tuple(
                Symbol(x.value, Domain.INDEX, levels=n)
                for x, n in zip(letters, symbol.plates, strict=True)
            )
        )
        for index in plates[-1]:
            env = env.bind((index.name, 0), index)
    elements = [x[indices] if indices else x for x, indices in zip(symbols, plates, strict=True)]
    line = lowering.scope.reading.notes.document.locate(
        declaration.chain.sides[declaration.side].span.start
    ).line
    body = declaration.body
    if declaration.is_law:
        found = lower_law(lowering, body, env)
        laws = (
            found.laws
            if len(found.laws) == len(symbols)
            else _chained(found.log_density, elements, True)
        )
    else:
        value = lowering.lower(body, env)
        for subject, x in zip(declaration.subjects, elements, strict=True):
            slopes = (
                {"log": 1 / x, "logit": 1 / (x * (1 - x)), "reciprocal": 1 / x**2}
                if x.is_scalar
                else {}
            )
            value = value * slopes[subject.transform] if subject.transform in slopes else value
        if declaration.chain.head[0].has("array"):  # each member takes its share of the whole
            value = value ** (1 / symbols[0].plates[0])
        kernel = (
            value.arguments[0]
            if isinstance(value, e.Call) and value.function == "exp"
            else log(value)
        )
        laws = _chained(
            kernel
            if value.free_symbols & set(symbols) or declaration.normalised or declaration.given
            else e.ZERO,
            elements,
            declaration.normalised,
        )
    for symbol, indices, law in zip(symbols, plates, laws, strict=True):
        yield Variable(symbol, law, indices, line)


def _chained(log_joint: Expr, variables: list[Expr], normalised: bool) -> tuple[Law, ...]:
    """A law for each variable given the later ones, whose product is the joint density."""
    symbols = [x.base if isinstance(x, e.Indexed) else x for x in variables]
    if not normalised:
        owner = next((x for x in symbols if x in log_joint.free_symbols), symbols[0])
        return tuple(families.IMPROPER(log_joint if x == owner else e.ZERO) for x in symbols)
    laws = []
    for x in variables[:-1]:
        if not isinstance(x, Symbol):
            raise NotationError("a joint law for variables with indices is not understood")
        marginal = log(e.Integral(x, exp(log_joint)))
        laws.append(families.IMPROPER(log_joint - marginal))
        log_joint = marginal
    return (*laws, families.IMPROPER(log_joint))
