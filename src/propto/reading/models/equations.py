"""Laws that are stated as equations: probabilities, error terms, thresholds, entries of vectors."""

from collections.abc import Sequence

from propto.families.family import JointFamily
from propto.notes.syntax import NONE, Node
from propto.reading.conventions import forms_of
from propto.reading.definitions import Definition, solved_for
from propto.reading.models.rows import (
    ONE,
    TWO,
    ZERO,
    Draft,
    Row,
    complement,
    law,
    node,
    rewritten,
    shown,
)
from propto.reading.noise import EPSILONS
from propto.reading.terms import (
    factors_of,
    is_density,
    key_of,
    members,
    names_in,
    stem,
    subject_of,
    symbols_in,
)

_SYMMETRIC = ("Normal", "MatrixNormal", "StudentT", "Cauchy", "Laplace", "Logistic")
_INVERSE_LINKS = {"logit": "logistic", "normal_quantile": "normal_cdf"}


def assignments(draft: Draft) -> None:
    """BUGS defines with an arrow."""
    for row in [x for x in draft.rows if x.relation in ("\\leftarrow", "\\gets")]:
        if row.symbols and not draft.law_of(row.symbols[0].value):
            draft.swap(row, row.saying(row.left, "=", row.right))


def links(draft: Draft) -> None:
    """log(p / (1 − p)) = η and log(μ / t) = η are solved for the parameter of a law."""
    for row in [x for x in draft.rows if x.relation == "=" and x.left.kind == "call"]:
        ratio = row.left[0] if row.left.value == "log" else NONE
        if ratio.kind == "div" and ratio[1] == complement(ratio[0]):
            draft.swap(row, row.saying(Node("call", "logit", (ratio[0],)), "=", row.right))
            continue
        used = names_in(*(x.right for x in draft.rows if x.is_law))
        indices = {y for x in symbols_in(row.left) for y in x.children}
        inside = (x for x in symbols_in(row.left) if x.value in used and x not in indices)
        wanted = [x for x in inside if not draft.law_of(x.value)]
        if len(wanted) == 1 and not subject_of(row.left):
            equation = Definition(row.right, (row.left,), row.chain)
            if (solved := solved_for(equation, key_of(wanted[0]))) and not solved.squared:
                draft.swap(row, row.saying(solved.head, "=", solved.bodies[0]))


def mean_functions(draft: Draft) -> None:
    """Where a law uses f(x_i), the equation f(x) = a + b x states no density."""
    for row in [x for x in draft.rows if x.relation == "=" and is_density(x.left)]:
        name, slots = row.left.value, row.left[0].children
        parts = (x for other in draft.rows if other.is_law for x in other.right.walk())
        calls = [x for x in parts if x.kind == "apply" and x.value == name]
        calls = [x for x in calls if len(x[0].children) == len(slots)]
        if calls and not row.left[1].children:
            arguments = (dict(zip(slots, x[0].children, strict=True)) for x in calls)
            values = (rewritten(row.right, x.get) for x in arguments)
            draft.rows.remove(row)
            draft.rewrite(dict(zip(calls, values, strict=True)).get)


def lagged_definitions(draft: Draft) -> None:
    """m_t = a + b y_{t-1} is written into the law of y_t, where it makes no cycle."""
    for row in [x for x in draft.rows if x.relation in ("=", ":=") and subject_of(x.left)]:
        head = row.symbols[0]
        lagged = {x.value for x in symbols_in(row.right) if x.children and x[-1].kind == "add"}
        users = [x for x in draft.rows if x.is_law and head.value in names_in(x.right)]
        if not users or draft.law_of(head.value) or not head.children:
            continue
        terms = row.right.children if row.right.kind == "add" else (row.right,)
        if any(_noise_in(draft, x, head)[0] for x in terms):
            continue
        if head.value in lagged:
            message = (
                f"{head.value} is defined by a recursion with no error term, which is not read"
            )
            raise draft.error(row, message)
        if lagged.isdisjoint(x.value for user in users for x in user.symbols):
            continue
        value = _value_of(row)
        if value and all(
            y == head for x in users for y in symbols_in(x.right) if y.value == head.value
        ):
            draft.rows.remove(row)
            draft.rewrite({row.left: row.right, **value}.get)


def _value_of(row: Row) -> dict[Node, Node]:
    """What the equation gives for its symbol, or for the square of it."""
    if row.left.kind == "symbol":
        return {row.left: row.right}
    symbol = row.symbols[0]
    solved = solved_for(Definition(row.right, (row.left,), row.chain), key_of(symbol))
    if solved is None:
        return {}
    value = solved.bodies[0]
    return {symbol: node("root", value, NONE) if solved.squared else value}


def probabilities(draft: Draft) -> None:
    """P(z_i = k) = w_k is a categorical law, and logit P(y_i = 1) = η_i a Bernoulli one."""
    for row in [x for x in draft.rows if x.relation == "="]:
        head, value = row.left, row.right
        if head.kind == "call" and head.value in _INVERSE_LINKS:
            head, value = head[0], Node("call", _INVERSE_LINKS[head.value], (value,))
        event = head[0][0] if is_density(head) and len(head[0].children) == 1 else NONE
        variable, outcome = event.children if event.value == "=" else (event, NONE)
        if variable.kind == "symbol" and not draft.law_of(variable.value):
            named = head.value in ("P", "Pr", "\\mathbb{P}")
            if (outcome or named) and (stated := _discrete_law(outcome, value)):
                draft.swap(row, row.saying(variable, "\\sim", stated, head[1].children))


def _discrete_law(outcome: Node, probability: Node) -> Node:
    if outcome == ONE:
        return law("Bernoulli", probability)
    if probability.kind == "symbol" and probability.children[-1:] == (outcome,):
        return law("Categorical", vector_of(probability))
    alike = probability.kind == "div" and probability[0] == ONE and probability[1] != outcome
    if alike and outcome.kind != "number" and not probability[1].children:
        return law("DiscreteUniform", ONE, probability[1])
    return NONE


def vector_of(entry: Node) -> Node:
    """The vector w, from its entry w_k."""
    return entry.holding(*entry.children[:-1])


def thresholds(draft: Draft) -> None:
    """Observed y_i = I(z_i > 0) has a law of its own: Bernoulli, with that probability."""
    for row in [x for x in draft.rows if x.relation == "=" and draft.is_observed(x.left)]:
        test = row.right
        if test.kind == "cases" and set(test.children[::2]) == {ZERO, ONE}:
            stated = node("indicator", test[1])
            test = stated if test[0] == ONE else node("indicator", _opposite(test[1]))
        if test.kind == "indicator":
            draft.swap(row, row.saying(row.left, "\\sim", law("Bernoulli", test)))


def _opposite(comparison: Node) -> Node:
    signs = {"<": "\\geq", ">": "\\leq", "\\leq": ">", "\\geq": "<", "=": "\\neq", "\\neq": "="}
    return comparison.become("relation", signs.get(comparison.value, ""), *comparison.children)


def error_terms(draft: Draft) -> None:
    """y = m + ε, with a law for ε that is centred on zero, is a law for y."""
    for row in [x for x in draft.rows if x.relation == "=" and subject_of(x.left)]:
        response = row.symbols[0]
        restated = draft.law_of(response.value)
        if row not in draft.rows or (restated and restated.chain.position < row.chain.position):
            continue
        terms = row.right.children if row.right.kind == "add" else (row.right,)
        # θ_j = μ + τ η_j can stay a definition, but neither the data nor a recursion can.
        needed = draft.is_observed(response) or response.value in names_in(row.right)
        for term in reversed(terms):
            noise, scale = _noise_in(draft, term, response)
            if noise and (needed or stem(noise.symbols[0].value) in EPSILONS):
                mean = node("add", *([x for x in terms if x is not term] or [ZERO]))
                shifted = moved(noise.right, mean, scale)
                draft.swap(row, row.saying(row.left, "\\sim", shifted))
                # A later law for y only says the same again.
                draft.rows = [x for x in draft.rows if x not in (noise, restated)]
                break


def _noise_in(draft: Draft, term: Node, response: Node) -> tuple[Row | None, list[Node]]:
    """The law of the error in a term such as σ ε_i, and the term's other factors."""
    factors = factors_of(term[0] if term.kind == "neg" else term)
    error = factors[-1]
    row = draft.law_of(error.value) if error.kind == "symbol" else None
    if not row or len(row.symbols) > 1 or set(error.children) != set(response.children):
        return None, []
    uses = sum(x.value == error.value for other in draft.rows for x in other.right.walk())
    scalable = len(factors) == 1 or row.families == {"Normal"}
    usable = centre_of(row.right).value == "0" and scalable and uses == 1
    return (row, list(factors[:-1])) if usable else (None, [])


def _location(stated: Node) -> int | None:
    """Which child of a symmetric law is its centre."""
    form = next(forms_of(stated), None)
    words = form.convention.split(", ") if form and form.family.name in _SYMMETRIC else []
    return next((at for at, word in enumerate(words, 2) if word in ("mean", "location")), None)


def centre_of(stated: Node) -> Node:
    at = _location(stated)
    return stated[at] if at else NONE


def moved(stated: Node, centre: Node, scale: Sequence[Node] = ()) -> Node:
    """The law with another centre; a normal one may be scaled too."""
    children = [NONE, *stated.children[1:]]
    children[_location(stated) or 0] = centre
    if scale:
        squares = [node("pow", x, TWO) for x in scale]
        children[-1] = node("mul", *squares, *[children[-1]] * (children[-1] != ONE))
    return stated.holding(*children)


def vector_entries(draft: Draft) -> None:
    """Under one law for (α, β)ᵀ, the predictor α + β x_i is (1, x_i) times that vector."""
    for row in list(draft.rows):
        trees = [side.tree for side in row.chain.sides]
        if row.chain.relations == ["=", "\\sim"] and trees[0].kind == "symbol":
            if entries := _entries(trees[1]):
                draft.swap(row, row.saying(trees[0], "\\sim", trees[2]))
                _gather(draft, trees[0], entries)
        elif row.relation == "=" and row.left.kind == "symbol" and draft.law_of(row.left.value):
            if entries := _entries(row.right):
                draft.rows.remove(row)
                _gather(draft, row.left, entries)
        elif row.is_law and (entries := _entries(row.left)) and _is_of_a_vector(row, len(entries)):
            letters = {x.value.partition("_")[0] for x in entries}
            name = draft.unused(*[*letters] * (len(letters) == 1), "\\theta", "b", "\\xi", "v")
            vector = Node("symbol", name, entries[0].children)
            draft.swap(row, row.saying(vector, "\\sim", row.right))
            _gather(draft, vector, entries)
            draft.assumptions.append(f"The vector of {shown(*entries)} is called {shown(vector)}.")


def _entries(tree: Node) -> tuple[Node, ...]:
    entries = members(tree)
    return entries if len(entries) > 1 and all(x.kind == "symbol" for x in entries) else ()


def _is_of_a_vector(row: Row, length: int) -> bool:
    """`α, β ~ N(0, 1)` gives each the law, and `β, φ ~ NG(…)` is a law for a pair."""
    families = [form.family for form in forms_of(row.right)]
    if any(isinstance(x, JointFamily) for x in families):
        return False
    stacked = row.left.kind != "tuple" or row.right[1].value == str(length)
    matrices = any(x.kind == "matrix" or stem(x.value) == "\\Sigma" for x in row.right.walk())
    return stacked or matrices or bool(row.families & {"Dirichlet", "Multinomial"})


def _gather(draft: Draft, vector: Node, entries: Sequence[Node]) -> None:
    names = [x.value for x in entries]

    def own(part: Node) -> list[Node]:
        return [x for x in factors_of(part) if x.kind == "symbol" and x.value in names]

    def change(part: Node) -> Node | None:
        if part.kind == "tuple" and [x.value for x in part.children] == names:
            return vector.holding(*part[0].children)
        terms = part.children if part.kind == "add" else (part,)
        linear = [x for x in terms if len(own(x)) == 1]
        used = {own(x)[0].value: x for x in linear}
        if part.kind == "add" and len(used) == len(linear) > 1:
            row = (_coefficient(used.get(name), name) for name in names)
            member = vector.holding(*own(linear[0])[0].children)
            product = node("mul", Node("matrix", str(len(names)), tuple(row)), member)
            return node("add", product, *(rewritten(x, change) for x in terms if x not in linear))
        if part.kind == "symbol" and part.value in names:
            place = Node("number", str(names.index(part.value) + 1))
            return node("element", vector.holding(*part.children), place)
        return None

    draft.rewrite(change)


def _coefficient(term: Node | None, name: str) -> Node:
    if term is None:
        return ZERO
    return node("mul", *([x for x in factors_of(term) if x.value != name] or [ONE]))


def distant_definitions(draft: Draft) -> None:
    """A function of unknowns that a law uses belongs to the model, however far on it is defined."""
    for row in [x for x in draft.rows if x.relation in ("=", ":=") and len(x.symbols) == 1]:
        users = [x for x in draft.rows if x.is_law and row.symbols[0].value in names_in(x.right)]
        used = list(symbols_in(row.right))
        random = any(draft.law_of(x.value) for x in used) and not any(map(draft.is_observed, used))
        if users and random and draft.rows.index(users[-1]) < draft.rows.index(row):
            draft.rows.remove(row)
            draft.swap(users[-1], row, users[-1])
