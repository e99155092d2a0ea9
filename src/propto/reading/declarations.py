"""Which statements of law set up a model, and which are claims about one.

`θ ~ Beta(a, b)` declares θ. The same marks are a claim if they condition on θ's data, or average
over its parents. If they do neither and θ has a law already, a new model begins.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from propto.families.family import JointFamily
from propto.notes.syntax import NONE, Node
from propto.reading.chains import Chain
from propto.reading.conventions import forms_of, spelling_of, with_variate
from propto.reading.definitions import Definition, solved_for
from propto.reading.terms import (
    DATA_WORDS,
    Subject,
    factors_of,
    is_density,
    is_observable,
    keys_in,
    members,
    names_in,
    stem,
    subject_of,
    topic_of,
)

NEARBY = 8
"""How many chains on a definition may stand and still belong to a statement."""
_NOISE = ("\\epsilon", "\\varepsilon", "e", "u", "\\eta", "E")
_DATA = ("y", "Y", "x", "X", "D", "\\mathcal{D}", "\\mathrm{data}", "\\mathrm{Data}")
_CONCLUSION = re.compile(r"\b(so|thus|hence|therefore|that is|i\.e\.|means|implies)\b[^.]*$", re.I)
_POSTERIOR = re.compile(r"(posterior|full conditional)[^.\n]{0,80}\s*$", re.I)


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


def _statements(chain: Chain) -> Iterator[Declaration]:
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
    if is_density(chain.head) and stem(chain.head.value) in ("p", "P", "[]", "\\pi", "f", "Pr"):
        yield from _densities(chain)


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


def _is_derivation(chain: Chain) -> bool:
    long = len(chain.sides) > 2 and not subject_of(chain.head)
    return long or "\\propto" in chain.relations or is_density(chain.head)


@dataclass
class Ledger:
    """The declarations of a document in order, and the places where a new model begins."""

    chains: list[Chain]
    definitions: dict[str, list[Definition]]
    """By name. The equation of a regression with an error term is rewritten in place."""
    declarations: list[Declaration] = field(default_factory=list)
    local: dict[int, list[Declaration]] = field(default_factory=dict)
    """Hypotheses that hold within one formula, by formula."""
    rivals: list[Declaration] = field(default_factory=list)
    """Further labelled laws of one symbol, as in `P: X ~ …, Q: X ~ …`."""
    given: dict[Chain, int] = field(default_factory=dict)
    """The side of each chain that declares."""
    likelihoods: list[Chain] = field(default_factory=list)
    """Each statement of the data's law, even if it only repeats the last."""
    repeated: dict[Declaration, list[int]] = field(default_factory=dict)
    """The sections in which a declaration is stated again word for word."""
    starts: list[int] = field(default_factory=lambda: [0])
    _current: dict[str, Declaration] = field(default_factory=dict)
    _block: int | None = None

    def epoch(self, position: int) -> int:
        return bisect_right(self.starts, position) - 1

    def read(self) -> Ledger:
        for chain in (x for x in self.chains if len(x.sides) > 1):
            found = list(_statements(chain))
            if chain.role == "worded" and self._is_written_out(found):
                self.given[chain] = 1
                continue
            if found and not any(map(self._is_claim, found)):
                self.given[chain] = found[0].side
                for declaration in found:
                    self._declare(self._with_response(declaration))
            elif found or _is_derivation(chain):
                self._block = None
        return self

    def _is_written_out(self, worded: list[Declaration]) -> bool:
        """Whether a formula nearby gives the law that these words describe."""
        if not worded or worded[0].given:
            return not worded
        position, names = worded[0].chain.position, {x.lower() for x in worded[0].names}
        return any(
            names & {name.lower() for name in other.names} and not other.given[1:] and other.is_law
            for chain in self.chains[max(position - 3, 0) : position + NEARBY]
            if chain.role != "worded" and len(chain.sides) > 1
            for other in _statements(chain)
            if not _POSTERIOR.search(chain.before) and not names_in(*other.given) & set(_DATA)
        )

    def _declare(self, new: Declaration) -> None:
        chain = new.chain
        olds = [self._current[name] for name in new.names if name in self._current]
        if new.is_law and not chain.role and (new.names[0] in _DATA or self._opens_model(new)):
            self.likelihoods.append(chain)
        if olds and all(old.body == new.body for old in olds):
            for old in olds:
                self.repeated.setdefault(old, []).append(chain.section)
            return
        if chain.role == "premise" and olds:
            self.local.setdefault(chain.formula, []).append(new)
            return
        if olds and chain.label and olds[0].chain.label:
            self.rivals.append(new)
            return
        self._block = chain.position if self._block is None else self._block
        if olds or self._brings_new_data(new):
            inside = any(old.chain.position >= self._block for old in olds)
            self._block = chain.position if inside else self._block
            self.starts += [self._block] * (self._block > self.starts[-1])
        self.declarations.append(new)
        self._current.update(dict.fromkeys(new.names, new))

    def _brings_new_data(self, new: Declaration) -> bool:
        """Whether it is a second likelihood, after the work on a first one has begun."""
        name, block = new.names[0], self._block or 0
        if not is_observable(name):
            return False
        earlier = [x for x in self._current.values() if x.chain.position < block]
        used = set().union(*(names_in(x.body) for x in self._current.values()))
        return name not in used and bool(earlier)

    def _with_response(self, noise: Declaration) -> Declaration:
        """From y = m + ε and a law for ε centred on zero, the law of y, and ε as y − m."""
        law, error = noise.body, noise.subjects[0].symbol
        centred = noise.is_law and any(
            form.convention.startswith(("mean,", "location")) for form in forms_of(law)
        )
        if not (centred and stem(error.value) in _NOISE and law[2].value == "0"):
            return noise
        for name, known in self.definitions.items():
            for equation in known:
                body = equation.bodies[-1]
                near = abs(equation.chain.position - noise.chain.position) <= NEARBY
                terms = [x for x in body.children if x.kind == "symbol" and x.value == error.value]
                if near and body.kind == "add" and terms and equation.head.kind == "symbol":
                    residual = solved_for(equation, (error.value, len(terms[0].children)))
                    if residual and name != error.value:
                        self.definitions[name] = [x for x in known if x.bodies[-1] != body]
                        self.definitions.setdefault(error.value, []).append(residual)
                        rest = [x for x in body.children if x is not terms[0]]
                        mean = rest[0] if len(rest) == 1 else body.holding(*rest)
                        shifted = law.holding(equation.head, law[1], mean, *law.children[3:])
                        return Declaration(
                            (Subject(equation.head),), shifted, noise.chain, noise.side
                        )
        return noise

    # Claim or declaration

    def expanded(self, names: Iterable[str], position: int) -> set[str]:
        """The names, with those in their definitions so far and just ahead."""
        found, queue = set(names), list(names)
        ahead = self.chains[position + 1 : position + 1 + NEARBY]
        horizon = next((x.position for x in ahead if _is_derivation(x)), position + NEARBY)
        while queue:
            name = queue.pop()
            near = [x for x in self.definitions.get(name, ()) if x.chain.position <= horizon]
            near = [x for x in near if not x.setting and name not in self._current]
            near = [
                x for x in near if x.chain.section >= self._fresh_start or name.startswith("\\hat")
            ]
            for new in {key[0] for x in near[-2:] for key in x.uses} - found:
                found.add(new)
                queue.append(new)
        return found

    def _parents(self, declaration: Declaration) -> set[str]:
        used = names_in(declaration.body) - set(declaration.names)
        return self.expanded(used, declaration.chain.position) - set(declaration.names)

    def _descendants(self, names: list[str]) -> set[str]:
        found = set(names)
        parents = {name: self._parents(x) | names_in(*x.given) for name, x in self._current.items()}
        while more := {name for name, above in parents.items() if above & found} - found:
            found |= more
        return found - set(names)

    def _is_claim(self, new: Declaration) -> bool:
        if self._is_listed(new):
            return False
        position = new.chain.position
        mentioned = self.expanded(names_in(*new.given, new.body), position) - set(new.names)
        mentioned |= {stem(name) for name in mentioned if name.startswith("\\bar")}
        if self._is_conclusion(new) or self._is_given_data(new, mentioned):
            return True
        olds = [self._current.get(name) or self._as_value(name, new) for name in new.names]
        if new.names[0] in DATA_WORDS and any(map(is_observable, self._current)):
            return True
        if not any(olds) and new.given and new.names[0] in ("y", "Y"):
            return False
        if not any(olds):
            return self._restates_a_transform(new) or any(
                self._is_function_of_others(name, position) for name in new.names
            )
        stale = all(old.chain.section < self._fresh_start for old in olds if old)
        if stale and not (new.normalised or new.given):
            return False
        if not all(olds):
            return not new.is_law
        siblings = {name for old in olds if old for name in old.names}
        if siblings & names_in(*new.given) and not self._strangers(mentioned):
            return True
        return self._follows_from([old for old in olds if old], new, mentioned)

    @property
    def _fresh_start(self) -> int:
        return self.likelihoods[-1].section if len(self.likelihoods) > 1 else 0

    def _opens_model(self, new: Declaration) -> bool:
        """Whether it is the data's law, in a display that goes on to the priors."""
        chain = new.chain
        rows = self.chains[max(chain.position - 1, 0) : chain.position + 4]
        laws = [x for x in rows if x.formula == chain.formula and x.relations == ["\\sim"]]
        priors = names_in(*(law_subject(x, 1)[0] for x in laws[1:]))
        needed = names_in(*(x.body for x in self._current.values() if x.names != new.names))
        first = laws[:1] == [chain] and is_observable(new.names[0]) and new.names[0] not in needed
        return first and bool(priors & names_in(new.body) - {*new.names})

    def _is_listed(self, new: Declaration) -> bool:
        """Whether it is a further row of a display that states a model."""
        chain = new.chain
        above = (
            x for x in self.chains[max(chain.position - 3, 0) : chain.position] if x in self.given
        )
        listed = any(x.formula == chain.formula and x.role != "premise" for x in above)
        listed |= self._opens_model(new)
        on_data = names_in(*new.given) & set(_DATA) or any(x.has("everything") for x in new.given)
        return listed and chain.display and new.is_law and not on_data and not chain.role

    def _is_conclusion(self, new: Declaration) -> bool:
        if not new.is_law:
            return new.chain.role == "consequence" and bool(self._current)
        variate, given = Node("tuple", "", members(new.body[0])), Node("tuple", "", new.given)
        return kernel_before(self.chains, new.chain, variate, given) is not None

    def _is_given_data(self, new: Declaration, mentioned: set[str]) -> bool:
        below = self._descendants(new.names)
        if below & (mentioned | {name.swapcase() for name in mentioned}):
            return True
        if any(x.kind == "everything" for x in new.given):
            return True
        letter = stem(new.names[0])
        if letter in _DATA and not is_observable(new.names[0]):  # a predictive
            return bool(names_in(*new.given) & {letter, *DATA_WORDS})
        unmodelled = names_in(*new.given) & set(_DATA) - set(self._current)
        samples = any(x.kind == "array" or x.value.startswith(("y_", "Y_")) for x in new.given)
        parameter = letter.startswith("\\") or below or not new.is_law
        return letter not in (*_DATA, "z", "Z") and bool((unmodelled or samples) and parameter)

    def _as_value(self, name: str, new: Declaration) -> Declaration | None:
        """In p(x), x may be a value of X."""
        return (
            self._current.get(name.upper())
            if new.chain.sides[new.side].relation != "\\sim"
            else None
        )

    def _is_function_of_others(self, name: str, position: int) -> bool:
        if name.startswith("\\bar") and stem(name).lower() in map(str.lower, self._current):
            return True
        known = [x for x in self.definitions.get(name, ()) if not x.setting and not x.optional]
        for definition in (x for x in known if x.chain.position <= position + 2):
            used = self.expanded({key[0] for key in definition.uses}, position)
            lawless = any(
                stem(x) in _NOISE[:2] and x not in self._current and x not in self.definitions
                for x in used
            )
            if not lawless and (used & set(self._current) or len(definition.uses) > 2):
                return True
        return False

    def _strangers(self, names: set[str]) -> set[str]:
        """Those that no law or definition so far has introduced."""
        known = set(self._current).union(*map(self._parents, self.declarations[-40:]))
        return {
            x
            for x in names - known - {"\\pi"}
            if all(y.setting for y in self.definitions.get(x, ()))
            and not x.startswith(("\\hat", "\\bar"))
        }

    def _restates_a_transform(self, new: Declaration) -> bool:
        """A law for σ², where φ = 1/σ² has one with the same constants."""
        return any(
            {key[0] for key in definition.uses} == set(new.names) - set(self._current)
            and self._parents(old) == self._parents(new)
            for name, old in self._current.items()
            for definition in self.definitions.get(name, ())
            if definition.uses
        )

    def _follows_from(self, olds: list[Declaration], new: Declaration, mentioned: set[str]) -> bool:
        """Whether it restates the law of symbols that have one, or is their marginal."""
        parents = set().union(*map(self._parents, olds))
        strangers = self._strangers(mentioned)
        averaged = bool(parents & set(self._current) - mentioned - set(new.names))
        if new.chain.sides[new.side].relation == "\\sim":
            stated = (
                bool(_POSTERIOR.search(new.chain.before)) and "prior" not in new.chain.before[-40:]
            )
            named_as_pair = len(olds) > 1 and olds[0] is not olds[1] and not strangers
            return not new.chain.label and (
                stated
                or named_as_pair
                or (averaged and not strangers and bool(keys_in(new.body) - keys_in(new.body[0])))
            )
        if (
            new.is_law
            and "prior" in new.chain.before[-40:]
            and new.chain.section != olds[0].chain.section
        ):
            return False
        if new.is_law:
            same = spelling_of(new.body) == spelling_of(olds[0].body) and olds[0].is_law
            return (
                not strangers
                or (not same and averaged)
                or (len(strangers) == 1 and bool(mentioned & parents))
            )
        shared = bool(mentioned & parents) or (
            not parents
            and olds[0].chain.section == new.chain.section
            and olds[0].is_law
            and new.normalised
        )
        return shared or bool(new.given) or (averaged and bool(mentioned))
