"""What the words and marks around a step may change, so that a difference is no slip."""

import re

from propto.check.doubts import Doubt
from propto.check.lines import Line
from propto.check.pairs import Pair
from propto.check.runs import Run
from propto.check.wording import plain
from propto.expr.nodes import Expectation, Expr, Integral
from propto.expr.traverse import walk
from propto.notes.syntax import Node
from propto.notes.vocabulary import ORDERS
from propto.reading.chains import SENTENCE_END
from propto.reading.lexicon import ranged_letter
from propto.reading.likelihoods import LIKELIHOODS
from propto.reading.terms import names_in
from propto.reading.variables import scope_model
from propto.verify.corners import is_switch

_APPROXIMATE = re.compile(
    r"\b(approximately|asymptotically|roughly|for large \$\w\$)[^.]{0,40}$", re.I
)
_OTHER_BASE = r"\bbase[- ]\$?(2|10|two|ten)\b|\bin bits\b"
_FROZEN = re.compile(r"\bM[- ]step|[Ff]reez|frozen|\b(hold|keep|treat)\w* [^.]*(fixed|constant)")
_SPECIAL = re.compile(r"idempotent|orthonormal|orthogonal|\bdiagonal|projection|commut|triangular")
_PARTICULAR_DATA = re.compile(
    r"\b(if|when|suppose)\b[^.$]*\b(see|saw|observe|success|fail|event|heads)[^.$]*\.?\s*$", re.I
)


def proviso(run: Run, line: Line, other: Line, pair: Pair, anchored: bool) -> Doubt | None:
    trees = line.tree, other.tree
    nodes = [x for tree in trees for x in tree.walk()]
    if line.number <= 1 and _APPROXIMATE.search(run.chain.lead):
        return Doubt("an approximation is not checked", firm=True)
    if any(x.value == "log" for x in nodes) and run.scope.speaks_of(_OTHER_BASE):
        return Doubt("its logarithms may have another base than e")
    if "\\%" in line.side.latex + other.side.latex and Node("number", "100") in _factors(nodes):
        return Doubt("the factor 100 may only make a percentage", firm=True)
    exponents = (x for x in nodes if x.kind == "call" and x.value == "exp")
    if "i" not in run.scope.symbols.indices and "i" in names_in(*exponents):
        return Doubt("i may be the imaginary unit", firm=True)
    if anchored and _starts_late(run, nodes):
        return Doubt("a law that starts after the first member is not worked out", firm=True)
    if anchored and _PARTICULAR_DATA.search(run.chain.before) and _has_no_data(run, pair):
        return Doubt("it may rest on data that are given in words", firm=True)
    if any(x.kind == "derivative" for x in nodes) and _FROZEN.search(_prose(run)):
        return Doubt("the words may hold a defined symbol fixed")
    if anchored and _is_no_logarithm(run, line):
        return Doubt(f"{plain(run.head.value)} may be the likelihood, not its log", firm=True)
    if any(map(_has_kink, walk(pair.left, pair.right))):
        return Doubt("an integral over a threshold is not worked out", firm=True)
    if name := _special_matrix(run, pair):
        return Doubt(f"it may rest on what the words say of {plain(name)}", firm=True)
    if name := _two_valued(run, names_in(*trees)):
        return Doubt(f"it may rest on the values that {plain(name)} takes", firm=True)
    return None


def has_side_condition(run: Run, line: Line, other: Line) -> bool:
    """Whether "for i ≠ j" or "for θ < 0" stands beside it, which may leave out some points."""
    chains, position = run.scope.reading.chains, run.chain.position
    used = names_in(line.tree, other.tree)
    for near in chains[max(position - 1, 0) : position + 2]:
        names = names_in(*(side.tree for side in near.sides))
        compares = near.relations and ORDERS.issuperset(near.relations)
        positive = near.relations[:1] in ([">"], ["\\geq"]) and near.sides[-1].latex == "0"
        if compares and names and names <= used and not positive:
            return True
    return False


def picks_a_case(line: Line, other: Line) -> bool:
    """Whether it drops an I(θ < c), or writes r for min(1, r), as the words may allow."""
    return _has_threshold(other.tree) and not _has_threshold(line.tree)


def _has_threshold(tree: Node) -> bool:
    tests = (x[0].value for x in tree.walk() if x.kind == "indicator")
    extreme = any(x.kind == "call" and x.value in ("max", "min") for x in tree.walk())
    return extreme or tree.has("bars") or not set(tests).isdisjoint(ORDERS)


def _two_valued(run: Run, names: set[str]) -> str | None:
    """One that is said to be −1 or 1."""
    listed = (x for x in run.scope.chains if x.relations == ["\\in"] and x.head.value in names)
    signed = (x for x in listed if re.fullmatch(r"\\\{-1, ?\+?1\\\}", x.sides[1].latex))
    return next((x.head.value for x in signed), None)


def _factors(nodes: list[Node]) -> list[Node]:
    return [y for x in nodes if x.kind == "mul" for y in x.children]


def _starts_late(run: Run, nodes: list[Node]) -> bool:
    """A sum from t = 2, where the model's law is for t = 2, …, T."""
    starts = {x[1].value for x in nodes if x.kind in ("sum", "prod")} - {"", "0", "1"}
    declared = [x.chain.position for x in run.scope.declarations.values()] if starts else []
    beside = (y for x in declared for y in run.scope.reading.chains[x + 1 : x + 3])
    return any(ranged_letter(x) and x.sides[1].latex[:1] in starts for x in beside)


def _has_no_data(run: Run, pair: Pair) -> bool:
    return pair.left.free_symbols.isdisjoint(scope_model(run.forms.lowering(pair.mode)).leaves)


def _is_no_logarithm(run: Run, line: Line) -> bool:
    calls = {x.value for x in line.tree.walk() if x.kind == "call"}
    product = line.tree.kind not in ("add", "neg", "sum") and "log" not in calls
    product &= "exp" in calls or line.tree.has("prod") or line.side.relation == "\\propto"
    return product and LIKELIHOODS.get(run.head.value, False) and not run.scope.speaks_of("[Ll]og")


def _has_kink(node: Expr) -> bool:
    """Quadrature has a value only where the threshold is out of range, which no author means."""
    if not isinstance(node, Integral | Expectation) or node.variable.domain.discrete:
        return False
    switches = (x.free_symbols for x in walk(node.body) if is_switch(x))
    return any(node.variable in x and len(x) > 1 for x in switches)


def _prose(run: Run) -> str:
    return run.scope.reading.notes.prose[slice(*run.scope.inherited.offsets)]


def _special_matrix(run: Run, pair: Pair) -> str | None:
    symbols = pair.left.free_symbols | pair.right.free_symbols
    matrices = sorted(x.name for x in symbols if not x.is_scalar)
    prose = _prose(run) if matrices else ""
    sentences = [x for x in SENTENCE_END.split(prose) if _SPECIAL.search(x)]
    roots = [x for x in matrices if x in "LRUC" and "Cholesky" in prose]
    return next((x for x in matrices if x in roots or any(f"${x}$" in y for y in sentences)), None)
