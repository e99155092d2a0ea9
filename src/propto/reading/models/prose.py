"""What the words near a model say of it. Words that change it are read or refused."""

import re
from dataclasses import replace
from itertools import product

from propto.families.table import families_spelt
from propto.model.model import Model, ModelError
from propto.notes.syntax import Node
from propto.reading.caveats import COUNTS_TRIALS
from propto.reading.chains import SENTENCE_END, Chain
from propto.reading.models.rows import ONE, Draft, Row, line_of, node
from propto.reading.roles import clashing_role
from propto.reading.terms import names_in, subject_of

_LIST = r"(?:\$[^$]+\$(?:,? and |, ))*\$[^$]+\$"
_FLAT = re.compile(
    rf"(?:\b(?:flat|improper uniform) priors? (?:on|for) (?P<on>{_LIST})"
    rf"|(?P<has>{_LIST}) (?:ha(?:s|ve)|gets?|is given) (?:an? )?(?:improper )?flat priors?\b)"
    r"(?! (?:on|over|between) )"
)
_ANY_PRIOR = (
    r"\bpriors?(?: distributions?)? (?:on|for|over) (?:(?:the )?\w+ )?(?:\$[^$]+\$(?:, | and ))*{}",
    r"{} (?:has|have|gets?|receives?|is given|is assigned) (?:(?!no\b)\S+ ){{1,5}}priors?\b",
    r"{} (?:~|(?:is|are|follows?) (?:(?:an?|standard|independent|iid|i\.i\.d\.) )*"
    r"(?:[Nn]ormal|Gaussian|[Uu]niform|N\(|(?:[Gg]amma|[Bb]eta) ?\())",
    r"\b(?:similarly|likewise) for {}",
    r"\b[Bb]oth {} and \. ",
    r"\$(?:P|\\Pr|\\mathbb\{{P\}})\({name} ?= ?[\d.]+\) ?=",
)
_CHANGES = {
    r"on the (?:log|logit)[- ]scale|shifted by": "write the law of the transformed variable",
    r"sums?[- ]to[- ]zero|(?:means|are|be) ordered|first \w+ (?:is )?(?:fixed|set) (?:at|to)"
    r"|must be (?:positive|negative|increasing)": "a constraint is read only as a < x < b",
    r"zeros are not \w+|(?:observed|recorded) only (?:if|when)": "a selected sample is not read",
    r"[Ww]ith probability \S+ \$[^$=]+=[^.]*otherwise": r"write a spike as w \delta_0 + (1 - w) …",
    r"for (?:all |each |those )\$\w\$ (?:with|such that|where)|for \$\(\w, ?\w\) ?\\in": (
        "give only those members an index"
    ),
    r"[Ww]e observe (?:only )?(?:that )?\$[^$=]+(?:[<>]|\\[lg]eq)": "observe an indicator",
}
"""Phrases that no model survives, each with what to do."""
_OF_FAMILIES = {
    "NegativeBinomial": (COUNTS_TRIALS.pattern, "give the failures, y - r, the law"),
    "InverseGamma": (r"^\W*(?:the|an) [Ii]nverse[- ]Gaussian", "write InvGaussian"),
}
_BARE_LAW = re.compile(r"\$((?:\\math\w+\{)?([A-Za-z]+)\}? ?\([^$=]*\))\$")
_DENIAL = re.compile(r"\b(no|not|without|could|might|later|next|if|instead)\b[^.]*$", re.I)


def flat_priors(draft: Draft) -> None:
    """A flat prior on μ is p(μ) ∝ 1."""
    for row in [x for x in draft.rows if x.is_law]:
        for found in _asserted(_FLAT, row.chain):
            for text in re.findall(r"\$([^$]+)\$", found["on"] or found["has"]):
                _give_flat_prior(draft, row, text)


def _give_flat_prior(draft: Draft, beside: Row, text: str) -> None:
    variable = draft.reading.read_text(text)
    subject = subject_of(variable)
    stated = names_in(*(x.left for x in draft.rows if x.relation in ("\\sim", "\\propto")))
    if subject and subject.symbol.value in names_in(*(x.right for x in draft.rows)) - stated:
        head = Node("apply", "p", (node("tuple", variable), node("tuple")))
        wordless = Row(replace(beside.chain, after=""))
        draft.rows.insert(draft.rows.index(beside), wordless.saying(head, "\\propto", ONE))
        draft.assumptions.append(f"The prior of ${text}$ is flat.")


def refuse_unread_words(draft: Draft) -> None:
    """Those in the sentence of a law: further off, they may speak of something else."""
    for row in (x for x in draft.rows if x.variables):
        lead, rest = row.chain.lead, SENTENCE_END.split(row.chain.after)
        for pattern, advice in _CHANGES.items():
            following = rest[1:2] if "observe" in pattern else []
            if found := re.search(pattern, " ".join(" ".join([lead, rest[0], *following]).split())):
                raise draft.error(row, f"“{found[0]}” changes the model; {advice}")
        for pattern, advice in (y for x, y in _OF_FAMILIES.items() if x in row.families):
            if found := re.search(pattern, rest[0].partition("\\sim")[0]):
                raise draft.error(row, f"“{found[0].strip(', ')}” changes the law; {advice}")
        if clash := clashing_role(row.right, row.chain, len(row.chain.sides) - 1):
            raise draft.error(row, f"no convention of this law has {clash}")


def refuse_unread_priors(draft: Draft, model: Model) -> None:
    laws = [x.chain for x in draft.rows if x.is_law]
    read = "".join(side.latex for x in draft.reading.notes.chains for side in x.sides)
    for chain in laws if model.constants else ():
        for found in _asserted(_BARE_LAW, chain):
            arguments = found[1][found[1].index("(") :].replace(" ", "")
            named = families_spelt(found[2]) and (len(found[2]) > 1 or found[2] in "NU")
            if named and arguments not in read.replace(" ", ""):
                message = rf"it is not clear what has the law {found[1]}; write it with \sim"
                raise ModelError(message, line_of(draft.reading, chain))
    for symbol, pattern in product(sorted(model.constants, key=repr), _ANY_PRIOR):
        name = re.escape(symbol.name.removesuffix("^2"))
        written = rf"\$(?:\\boldsymbol\{{)?{name}\}}?(?:\^2|_[ijkt])?\$"
        for chain in (x for x in laws if _asserted(pattern.format(written, name=name), x)):
            message = rf"the prior of {symbol.name} is in words; write it with \sim or \propto"
            raise ModelError(message, line_of(draft.reading, chain))


def _asserted(pattern: str | re.Pattern[str], chain: Chain) -> list[re.Match[str]]:
    """The matches in the words around a formula, but for those in a denial or an aside."""
    near = " ".join(f"{chain.before} . {chain.after}".split())
    return [x for x in re.finditer(pattern, near) if not _DENIAL.search(near[: x.start()])]
