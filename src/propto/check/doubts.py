"""Why two lines that differ at random points might both be right all the same.

A difference is a slip only if nothing that the notes leave open could explain it.
"""

import re
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from propto.check.lines import Forms, Line
from propto.check.pairs import Pair
from propto.check.wording import plain
from propto.expr import nodes as e
from propto.expr.nodes import Domain, Expr, Symbol
from propto.expr.traverse import substitute, walk
from propto.families.table import families_spelt
from propto.notes.syntax import Node
from propto.reading.context import Mode
from propto.reading.terms import is_density, names_in
from propto.reading.variables import scope_model

NEW_VALUE = "it may give the symbol a new value"
NO_IDENTITY = "it is no identity, and may be an equation to solve"
CONDITION = re.compile(
    r"\b(set(ting)?|solv\w*|equat(e|ing)|roots?|satisf\w+|if|iff|when(ever)?|requir\w+|must"
    r"|condition|constrain\w*|subject to|such that|so that|assum\w+|suppos\w+|impos\w+|want"
    r"|need|find|hypothes\w+)\b[^.]*\.?\W*$",
    re.I,
)
_HARMLESS = re.compile("is the mean of|are equal")
"""Nobody means anything else by x̄, and what fails for equal groups fails in general."""
_SPECIAL_CASE = re.compile(
    r"\b(flat|improper|uniform|reference|jeffreys|non-?informative|limit|special case|vague|zero)",
    re.I,
)
_DERIVED = re.compile(r"\\(hat|bar|tilde|mathrm)|_\{?[nN]\b|\*|'|post|new")
_SPECIAL_MATRICES = re.compile(r"[PRHQMWUEJCKLDGOZ]\b|[PRHQMWUEJCKLDGB]_|\\(Gamma|Pi|Lambda)")


class Doubt(NamedTuple):
    reason: str
    hint: str | None = None
    firm: bool = False
    """Whether it stands even if a small edit would make the lines agree."""


def symbols_of(pair: Pair) -> tuple[set[Symbol], set[Symbol]]:
    """The free symbols of each side, with the sizes that their shapes bring."""

    def own(side: Expr) -> set[Symbol]:
        free = substitute(side, dict(pair.settings)).free_symbols
        return {
            *free,
            *(y for x in free for size in (*x.shape, *x.plates) for y in size.free_symbols),
        }

    return own(pair.left), own(pair.right)


def _listed(symbols: set[Symbol]) -> str:
    return ", ".join(plain(x.name) for x in sorted(symbols, key=repr)[:4])


def _unknown(name: str) -> str:
    """An unknown function, as the reader would call it."""
    kinds = {"moment": "an expectation", "constant": "the constant", "measure": "the integral"}
    kinds["membership"] = "the set that it runs over"
    first = re.split(r"[ \[(#]|\d*(?:relation|everything|$)", name)[0]
    return kinds.get(first, f"{plain(first)}(…)")


def _unpinned(symbols: set[Symbol]) -> Doubt:
    first = min(symbols, key=repr)
    verb = "is" if len(symbols) == 1 else "are"
    return Doubt(
        f"it may depend on what {_listed(symbols)} {verb}, which the notes do not say",
        f"propto: ${first.name} = \\ldots$",
    )


def is_anchored(forms: Forms, pair: Pair) -> bool:
    """Whether the other line is the model's own value."""
    return any(x.kind in ("model", "loose") for x in forms.origins(pair.right))


def is_modelled(forms: Forms, pair: Pair) -> bool:
    """The same, but it may rest on a guess at what is asked of the model."""
    return any(x.kind in ("model", "loose", "guess") for x in forms.origins(pair.right))


def doubt(
    forms: Forms, line: Line, other: Line, pair: Pair, unexplained: list[set[str]]
) -> Doubt | None:
    """`unexplained` holds the names in each earlier equation that was not itself confirmed."""
    left, right = symbols_of(pair)
    if notation := _unread_notation(forms, (line, other), pair, left | right):
        return Doubt(notation, firm=True)
    if size := _unnamed_size(forms, pair, left, right):
        return size
    if unknown := next((x for x in walk(pair.left, pair.right) if isinstance(x, e.Opaque)), None):
        return Doubt(f"nothing in the notes pins down {_unknown(unknown.name)}")
    origins = forms.origins(pair.left, pair.right)
    if pair.mode.formal or any(x.kind in ("guess", "stated", "constant") for x in origins):
        return Doubt("it does not follow from what could be read of the model")
    functions = [
        x.definition for x in origins if x.definition and x.definition.head.kind == "apply"
    ]
    if any(x.chain.section != forms.chain.section for x in functions):
        return Doubt("it uses a function that another section defines")
    assumptions = (x for x in origins if x.kind == "assumption" and not _HARMLESS.search(x.text))
    if assumed := next(assumptions, None):
        return Doubt(f"it fails if {plain(assumed.text)}, but the notes do not say so")
    if not pair.left.shape.matches(pair.right.shape) and not is_anchored(forms, pair):
        return Doubt(f"one side seems to be {pair.left.shape} and the other {pair.right.shape}")
    model = scope_model(forms.lowering(pair.mode)).model
    laws = [x for x in model.variables if x.law.family.draw or x.symbol in right]
    modelled = {y for x in laws for y in (x.symbol, *x.parents, *x.indices)}
    modelled |= {z for x in modelled for y in (*x.shape, *x.plates) for z in y.free_symbols}
    if is_anchored(forms, pair) and other.is_head:
        return _against_model(forms, pair, left, right, modelled)
    if left != right and not (left | right) <= modelled:
        return _unpinned((left ^ right) - modelled or (left | right) - modelled)
    loose = {
        x
        for x in (left | right) - modelled
        if _DERIVED.search(x.name)
        or (
            x.shape.square
            and not x.is_scalar
            and x.domain is Domain.REAL
            and _SPECIAL_MATRICES.match(x.name)
        )
    }
    if loose:
        return _unpinned(loose)
    names = {x.name.removesuffix("^2") for x in left | right} | names_in(line.tree, other.tree)
    if any(known and known <= names for known in unexplained):
        return Doubt("it may rest on an earlier equation that could not be confirmed")
    if left != right and (pair.relation.varying is None or len(left ^ right) > len(left & right)):
        return Doubt(f"it may rest on a value of {_listed(left ^ right)} that is given in words")
    return None


def _unnamed_size(forms: Forms, pair: Pair, left: set[Symbol], right: set[Symbol]) -> Doubt | None:
    """A letter may be the dimension for which the notes seem to have none."""
    scope, symbols = forms.scope, sorted(left | right, key=repr)
    sizes = scope.symbols.sizes
    doubtful = {*sizes.invented, *sizes.guessed}
    unnamed = [x for x in symbols if x.name in doubtful and x.domain is Domain.SIZE]
    unnamed = [x for x in unnamed if x.name in sizes.invented or pair.has_dimension(x)]
    numbers = (x for x in symbols if x.is_scalar and not (x.plates or pair.has_dimension(x)))
    letters = [x for x in numbers if len(x.name) == 1 and x.name not in scope.declarations]
    letters = [x for x in letters if x not in unnamed and x.domain is not Domain.INDEX]
    letters += [x for x in symbols if x.name in sizes.uncustomary]
    for size, letter in product(unnamed, letters):
        if letter is size or (letter.name in scope.constants and size.name in sizes.guessed):
            continue
        fits = replace(pair, settings=(*pair.settings, (letter, size))).compare().holds
        usual = letter.name in "npdkmNDKMq" and letter.domain is not Domain.SIZE
        usual &= e.Opaque not in pair.left.kinds | pair.right.kinds
        if fits or (usual and letter in left ^ right and size.name in sizes.invented):
            reason = f"it is not known whose dimension {letter.name} is"
            return Doubt(reason, f"propto: $x$ has length ${letter.name}$", firm=bool(fits))
    return None


def _unread_notation(
    forms: Forms, lines: tuple[Line, Line], pair: Pair, symbols: set[Symbol]
) -> str | None:
    integrals = (x for y in lines for x in y.tree.walk() if x.kind == "integral")
    unlimited = {x[0].value.lower() for x in integrals if not (x[1] or x.value)}
    if unlimited & {x.name.lower() for x in symbols} and not is_anchored(forms, pair):
        return "an indefinite integral is not checked"
    scalars = {x.name for x in symbols if x.domain is not Domain.SIZE}
    products = (x.children for y in lines for x in y.tree.walk() if x.kind == "mul")
    own = forms.scope.constants | forms.scope.symbols.random
    own |= names_in(forms.head[0]) if forms.head.kind == "apply" else set()
    if "d" in scalars - own and any(x[-2].value == "d" for x in products):
        return "a differential outside an integral is not checked"
    if "\\Delta" in scalars - forms.scope.constants:
        return "Δ may be a difference rather than a number"
    return None


def _against_model(
    forms: Forms, pair: Pair, left: set[Symbol], right: set[Symbol], modelled: set[Symbol]
) -> Doubt | None:
    if (
        strangers := (left ^ right)
        - modelled
        - {x for x in right if x.name in names_in(forms.head) and is_density(forms.head)}
    ):
        return _unpinned(strangers)
    if named := _other_family(forms):
        return Doubt(f"it may be about the {named} law, not the model's")
    stated = {y for x in forms.scope.declarations.values() for y in x.body.walk()}
    if count := next((x for x in pair.tree.walk() if _is_large(x) and x not in stated), None):
        return Doubt(f"{count.value} may come from data that are given in words")
    relevant = pair.prepared(pair.right).free_symbols
    missing = {
        x
        for x in relevant - left
        if x.domain not in (Domain.SIZE, Domain.INDEX) and "'" not in x.name
    }
    declarations = forms.scope.declarations
    lawless = names_in(*(y for x in declarations.values() for y in x.given)) - declarations.keys()
    averaged = {x for x in missing if x.name in lawless}
    if averaged and any(x.kind == "moment" and not x[1].children for x in forms.head.walk()):
        return Doubt(f"it may average over {_listed(averaged)}, whose law was not read")
    built = scope_model(forms.lowering(pair.mode))
    data = set(built.leaves)
    if (missing & data and not left & data and len(left) < 3) or 2 * len(missing) > len(relevant):
        return Doubt(f"it may rest on a value of {_listed(missing)} that is given in words")
    declared = max((x.chain.position for x in forms.scope.declarations.values()), default=0)
    between = forms.scope.reading.chains[declared].offset, forms.chain.offset
    prose = forms.scope.reading.notes.prose[slice(*between)]
    random = {x.symbol for x in built.model.variables}
    constants = [x.parents - random for x in built.model.variables]
    priorless = any(len(x) > 1 and x <= missing for x in constants)
    if priorless or (missing and _SPECIAL_CASE.search(prose)):
        return Doubt(f"it leaves out {_listed(missing)}, and may be about another model")
    return None


def _is_large(node: Node) -> bool:
    return node.kind == "number" and float(node.value) > 12


def _other_family(forms: Forms) -> str | None:
    """The family named just before, if f(x) may be its density and not the model's."""
    if not is_density(forms.head) or forms.head[1].children or forms.head.value[0] != "f":
        return None
    words = re.findall(r"([\w-]+) (?:distribution|density|law)", forms.chain.before.lower())
    named = [(word, found) for word in words if (found := families_spelt(word))]
    own = {x.law.family for x in scope_model(forms.lowering(Mode())).model.variables}
    return named[-1][0] if named and own.isdisjoint(named[-1][1]) else None
