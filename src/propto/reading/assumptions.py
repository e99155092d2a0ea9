"""The closed list of what may be taken for granted, and the marks that transcripts confuse.

Nothing here solves for whatever would make a line true.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from propto.expr import nodes as e
from propto.expr.build import sum_over
from propto.expr.nodes import Domain, Expr, ShapeError, Symbol
from propto.notes.syntax import Node, NotationError
from propto.notes.vocabulary import GREEK
from propto.reading.context import Env, Origin
from propto.reading.declarations import Declaration
from propto.reading.noise import EPSILONS
from propto.reading.scopes import Scope
from propto.reading.terms import is_observable, key_of, names_in, stem

if TYPE_CHECKING:
    from propto.reading.lowering import Lowering

LOOK_ALIKES = (
    ("\\gamma", "y", "Y", "r"),
    ("\\rho", "p", "P"),
    ("\\chi", "x", "X"),
    ("\\nu", "v", "V"),
    ("\\mu", "u"),
    ("\\alpha", "a"),
    ("\\beta", "B"),
    ("\\eta", "n"),
    ("\\tau", "t", "T"),
    ("\\omega", "w", "W"),
    ("\\kappa", "k", "K"),
    ("\\Delta", "N"),
    ("\\phi", "\\varphi"),
    ("\\epsilon", "\\varepsilon"),
    ("\\theta", "\\vartheta"),
    ("\\sigma", "\\delta"),
    ("s", "S"),
    ("z", "Z"),
)


def look_alike(scope: Scope, node: Node) -> Node | None:
    """The symbol of the model that a stranger resembles, or is with an index too many."""
    key, letter, known = key_of(node), stem(node.value), scope.modelled
    if key in known or key in scope.definitions or not node.value.startswith(letter):
        return None
    letters = [letter, *(x for group in LOOK_ALIKES if letter in group for x in group)]
    if letter.upper() in scope.declarations and letter.upper() not in letters:
        return None  # u is then a value of U, and no μ
    for count in (key[1], key[1] - 1):
        for other in letters if count > 0 or not key[1] else ():
            name = other + node.value[len(letter) :]
            if (name, count) in known:
                return node.become("symbol", name, *node.children[:count])
    return None


def _sample_mean(lowering: Lowering, node: Node, env: Env) -> tuple[Expr, str] | None:
    name, table = stem(node.value), lowering.symbols
    label = node.value.partition("_")[2].strip("{}")
    if not node.value.startswith("\\bar"):
        return None
    count = len(label.split()) if "\\bullet" in label else len(node.children) + 1
    if label and "\\bullet" not in label and label not in ("n", "N"):
        name = f"{name}_{label}"
    if (name, count) not in table.keys and not (count == 1 and table.kinds.get((name, 0)) == "C"):
        return None
    plates = (
        table[name, count].plates if (name, count) in table.keys else table.shape((name, 0))[:1]
    )
    kept = [x == "." for x in label.split()] if "\\bullet" in label else _shared(node, count)
    given, inner, letters, averaged = iter(node.children), env, [], []
    for place, (keep, size) in enumerate(zip(kept, plates, strict=True)):
        letters.append(next(given) if keep else Node("symbol", "ijkl"[place] + "'"))
        if not keep:
            averaged.append(Symbol(letters[-1].value, Domain.INDEX, levels=size))
            inner = inner.bind(key_of(letters[-1]), averaged[-1])
    mean = sum_over(averaged, lowering.lower(Node("symbol", name, tuple(letters)), inner))
    for index in averaged:
        mean = mean / (index.levels or e.ONE)
    return mean, f"{node.value} is the mean of {name}"


def _shared(node: Node, count: int) -> list[bool]:
    """ȳ_j from y_ij keeps the place that j has in the alphabet."""
    places = {"ijkl".find(x.value) for x in node.children}
    if len(places) == count - 1 and all(0 <= place < count for place in places):
        return [place in places for place in range(count)]
    return [False] + [True] * (count - 1)


def _data_first(scope: Scope) -> list[Declaration]:
    """An estimate is made from the data in hand, and never from those still to come."""
    return sorted(scope.declarations.values(), key=lambda x: not is_observable(x.names[0]))


def _least_squares(lowering: Lowering, node: Node, env: Env) -> tuple[Expr, str] | None:
    name = stem(node.value)
    if node.value != f"\\hat{{{name}}}" or node.children:
        return None
    for declaration in _data_first(lowering.scope):
        law = declaration.body
        if (
            declaration.is_law
            and len(law.children) == 4
            and law[2].kind == "mul"
            and law[2][-1].value == name
        ) and (
            (len(law[2].children) == 2 and law[3].has("identity")) or len(names_in(law[3])) == 1
        ):
            design, response = (lowering.lower(x, env) for x in (law[2][0], law[0]))
            if not design.is_scalar:
                estimate = e.Inverse(design.T * design) * design.T * response
                return estimate, f"{node.value} is the least-squares estimate"
    return None


def _fitted(lowering: Lowering, node: Node, env: Env) -> tuple[Expr, str] | None:
    """ŷ is the mean at the estimates, and ε̂ is what it leaves of y."""
    name = stem(node.value)
    residual = name in EPSILONS or name in lowering.scope.reading.ledger.errors.values()
    for declaration in _data_first(lowering.scope):
        law = declaration.body
        if (
            node.value != f"\\hat{{{name}}}"
            or not declaration.is_law
            or law[0].kind != "symbol"
            or len(law.children) < 3
        ):
            continue
        if (
            (residual or law[0].value == name)
            and law[2].kind in ("mul", "add")
            and len(node.children) == len(law[0].children)
        ):
            for letter, index in zip(law[0].children, node.children, strict=True):
                env = env.bind(key_of(letter), lowering.lower(index, env))
            fitted = lowering.lower(_at_estimates(law[2]), env)
            if residual:
                return lowering.lower(law[0], env) - fitted, f"{node.value} is the residual"
            return fitted, f"{node.value} is the fitted value"
    return None


def _at_estimates(mean: Node) -> Node:
    if mean.kind == "symbol":
        letter, _, label = mean.value.partition("_")
        greek = letter in GREEK and letter.islower()
        return (
            mean.become("symbol", f"\\hat{{{letter}}}{_}{label}", *mean.children) if greek else mean
        )
    return mean.holding(*map(_at_estimates, mean.children))


def _mirrored_block(lowering: Lowering, node: Node, env: Env) -> Expr | None:
    """The Σ_21 of a law's covariance is the transpose of the Σ_12 above it."""
    for law in (x.body for x in lowering.scope.declarations.values()):
        blocks = law[-1].children if law.kind == "law" and law[-1].kind == "matrix" else ()
        if len(blocks) == 4 and blocks[2] == node != blocks[1]:
            return lowering.lower(blocks[1], env).T
    return None


ASSUMPTIONS: tuple[Callable[[Lowering, Node, Env], tuple[Expr, str] | None], ...] = (
    _sample_mean,
    _least_squares,
    _fitted,
)


def assumed(lowering: Lowering, node: Node, env: Env) -> Expr | None:
    """The customary meaning of a symbol that the notes never define."""
    if "21" in node.value and (mirrored := _mirrored_block(lowering, node, env)):
        return mirrored
    if not node.value.startswith(("\\bar", "\\hat")) or key_of(node) in lowering.symbols.declared:
        return None
    if node.value in names_in(*(x.body for x in lowering.scope.declarations.values())):
        return None
    for assumption in ASSUMPTIONS:
        try:
            found = assumption(lowering, node, env)
        except NotationError, ShapeError:
            continue
        if found and found[0].shape.matches(lowering.symbols.shape(key_of(node))):
            indices = tuple(lowering.lower(x, env) for x in node.children)
            return lowering.named(node.value, found[0], Origin("assumption", found[1]), indices)
    return None
