"""The statements that give a symbol a law or a density, in whichever way they are written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from propto.families.family import JointFamily
from propto.notes.syntax import NONE, Node
from propto.reading.chains import Chain
from propto.reading.conventions import forms_of, with_variate
from propto.reading.terms import (
    Subject,
    factors_of,
    is_density,
    keys_in,
    members,
    names_in,
    stem,
    subject_of,
    topic_of,
)

NEARBY = 8
"""How many chains on a definition may stand and still belong to a statement."""
LAWS_REACH = 600
"""How many chains on a law holds. A limit keeps the cost of a long book linear."""
_CONCLUSION = re.compile(r"\b(so|thus|hence|therefore|that is|i\.e\.|means|implies)\b[^.]*$", re.I)


@dataclass(eq=False)
class Declaration:
    subjects: tuple[Subject, ...]
    body: Node
    """A law with its variate filled in, or the formula of a density."""
    chain: Chain
    side: int
    given: tuple[Node, ...] = ()
    normalised: bool = True
    origin: Declaration | None = None
    """The statement about one observation from which this, about a sample, is made."""

    @property
    def names(self) -> list[str]:
        return [subject.symbol.value for subject in self.subjects]

    @property
    def is_law(self) -> bool:
        return self.body.kind == "law"

    @property
    def is_plain(self) -> bool:
        """Whether it is a named law, or a prior as short as 1/σ²."""
        return self.is_law or sum(1 for _ in self.body.walk()) < 12


def for_members(declaration: Declaration, letter: str) -> Declaration:
    subject = declaration.subjects[0]
    member = subject.symbol.become("symbol", letter, Node("symbol", "i"))

    def indexed(node: Node) -> Node:
        return member if node == subject.symbol else node.holding(*map(indexed, node.children))

    subjects = (subject._replace(symbol=member),)
    return replace(
        declaration, subjects=subjects, body=indexed(declaration.body), origin=declaration
    )


def law_subject(chain: Chain, side: int) -> tuple[Node, tuple[Node, ...]]:
    """What the `~` before this side speaks of, and what it conditions on."""
    first = side - 1
    while first and chain.sides[first].relation == "\\sim":
        first -= 1
    trees = [x.tree for x in chain.sides[: first + 1]]
    head = trees[0] if set(chain.relations[:first]) <= {"="} and subject_of(trees[0]) else trees[-1]
    if head.kind != "given":
        return head, trees[-1][1].children if trees[-1].kind == "given" else ()
    return head[0][0] if len(head[0].children) == 1 else head[0], head[1].children


def density_of(chain: Chain, side: int) -> Node:
    """The head p(x | y) that `x | y ~ …` speaks of."""
    subject, given = law_subject(chain, side)
    what = Node("tuple", "", members(subject) if subject.kind == "tuple" else (subject,))
    return Node("apply", "p", (what, Node("tuple", "", given)))


def kernel_before(chains: list[Chain], chain: Chain, what: Node, given: Node) -> Chain | None:
    """The derivation, just before a statement of law, of a density of the same variables."""
    if not given.children and not _CONCLUSION.search(chain.before):
        return None
    for earlier in chains[max(chain.position - 5, 0) : chain.position][::-1]:
        head = earlier.head
        if is_density(head) and "\\propto" in earlier.relations:
            conditions = [names_in(topic_of(head.holding(what, x))[1]) for x in (head[1], given)]
            alike = conditions[0] == conditions[1] or not given.children
            alike = alike or head[1].has("everything") or given.has("everything")
            same = head[0] == what and head[1].children and earlier.section == chain.section
            return earlier if same and alike else None
        if earlier.display and "\\sim" in earlier.relations and earlier.formula != chain.formula:
            break
    return None


def placed(law: Node, variate: Node) -> Node:
    """The law with a variate, if it has none of its own."""
    law = with_variate(law)
    return law if law[0] else law.holding(variate, *law.children[1:])


def _subjects(node: Node) -> tuple[Subject, ...]:
    entries = (x[0] if x.kind == "relation" and x.value == "=" else x for x in members(node))
    found = [subject_of(entry) for entry in entries]
    return tuple(x for x in found if x) if all(found) else ()


def statements_of(chain: Chain) -> Iterator[Declaration]:
    """Whatever in the chain has the form of a declaration."""
    for number, side in enumerate(chain.sides):
        if side.relation == "\\sim" and side.tree.kind == "law":
            subject, given = law_subject(chain, number)
            if subjects := _subjects(subject):
                law = placed(_at_conditions(side.tree, given), subject)
                if len(subjects) > 1 and subject.kind == "tuple" and _is_shared(law):
                    for entry, one in zip(subject.children, subjects, strict=False):
                        yield Declaration(
                            (one,), law.holding(entry, *law.children[1:]), chain, number, given
                        )
                else:
                    yield Declaration(subjects, law, chain, number, given)
            return
    if found := _categorical(chain):
        yield found
    elif is_density(chain.head) and stem(chain.head.value) in ("p", "P", "[]", "\\pi", "f", "Pr"):
        yield from _densities(chain)


def _categorical(chain: Chain) -> Declaration | None:
    """P(z_i = k) = w_k."""
    head, weight = chain.head, chain.sides[-1].tree
    if chain.relations != ["="] or not is_density(head) or len(head[0].children) != 1:
        return None
    event = head[0][0]
    if (event.kind, event.value, weight.kind) != ("relation", "=", "symbol"):
        return None
    label, outcome = event.children
    if label.kind != "symbol" or outcome.kind != "symbol" or weight.children != (outcome,):
        return None
    law = weight.become("law", "Categorical", label, NONE, weight.holding())
    return Declaration((Subject(label),), law, chain, 1, head[1].children)


def _at_conditions(law: Node, given: tuple[Node, ...]) -> Node:
    """Given z = k, the k of a law is z. Given z = 0, the law is one case of the true one."""
    tests = [x for x in given if x.kind == "relation" and x.value == "="]
    if any(x[1].kind != "symbol" for x in tests):
        return law.become("law", "law by cases", NONE, NONE)
    names = {x[1]: x[0] for x in tests}
    return names.get(law) or (
        law.holding(*(_at_conditions(x, given) for x in law.children)) if names else law
    )


def _is_shared(law: Node) -> bool:
    """`α, β ~ N(0, 1)` gives each the law; `β, φ ~ NG(…)` gives the pair one."""
    joint = any(isinstance(form.family, JointFamily) for form in forms_of(law))
    return not joint and not any(
        x.kind == "matrix" or stem(x.value) == "\\Sigma" for x in law.walk()
    )


def _densities(chain: Chain) -> Iterator[Declaration]:
    what, given = chain.head[0], chain.head[1].children
    subjects = _subjects(what)
    labelled = "_" in chain.head.value or "^" in chain.head.value
    for number, side in enumerate(chain.sides[1:], 1):
        if not subjects or side.relation not in ("=", ":=", "\\propto") or not side.tree:
            return
        if any(is_density(x) for x in side.tree.walk()):
            continue
        laws = [with_variate(x) for x in factors_of(side.tree) if x.kind == "law"]
        if len(laws) == len(factors_of(side.tree)):
            laws = [placed(x, what[0] if len(subjects) == 1 else what) for x in laws]
            found = [Declaration(_subjects(x[0]), x, chain, number, given) for x in laws]
            if sorted(y for x in found for y in x.names) == sorted(
                x.symbol.value for x in subjects
            ):
                yield from found
        elif (
            not labelled
            and (chain.head.value not in ("f", "P", "Pr") or given)
            and not what.has("relation")
            and (chain.head.value not in ("P", "Pr") or keys_in(side.tree))
        ):
            normalised = "\\propto" not in chain.relations[:number]
            normalised = normalised and bool(names_in(side.tree) & names_in(what) or given)
            yield Declaration(subjects, side.tree, chain, number, given, normalised)
        return


def is_derivation(chain: Chain) -> bool:
    long = len(chain.sides) > 2 and not subject_of(chain.head)
    return long or "\\propto" in chain.relations or is_density(chain.head)
