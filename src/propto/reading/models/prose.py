"""Priors that are given in words alone. One that is not read would leave a constant, in silence."""

import re
from itertools import product

from propto.model.model import Model, ModelError
from propto.notes.syntax import Node
from propto.reading.chains import Chain
from propto.reading.models.rows import ONE, Draft, line_of, node
from propto.reading.terms import names_in, subject_of

_FLAT = re.compile(
    r"\b(?:flat|improper uniform) prior (?:on|for) \$(?P<on>[^$]+)\$"
    r"|\$(?P<has>[^$]+)\$ (?:has|gets|is given) an? (?:improper )?flat prior"
)
_ANY_PRIOR = (
    r"\bpriors?(?: distributions?)? (?:on|for|over) (?:(?:the )?\w+ )?(?:\$[^$]+\$(?:, | and ))*{}",
    r"{} (?:has|have|gets?|receives?|is given|is assigned) (?:(?!no\b)\S+ ){{1,5}}priors?\b",
)
_DENIAL = re.compile(r"\b(no|not|without|could|might|later|next|if|instead)\b[^.]*$", re.I)


def flat_priors(draft: Draft) -> None:
    """A flat prior on μ is p(μ) ∝ 1."""
    for row in [x for x in draft.rows if x.is_law]:
        for found in _asserted(_FLAT, row.chain):
            variable = draft.reading.read_text(text := found["on"] or found["has"])
            subject = subject_of(variable)
            stated = names_in(*(x.left for x in draft.rows if x.relation in ("\\sim", "\\propto")))
            used = names_in(*(x.right for x in draft.rows))
            if subject and subject.symbol.value in used - stated:
                head = Node("apply", "p", (node("tuple", variable), node("tuple")))
                draft.rows.insert(draft.rows.index(row), row.saying(head, "\\propto", ONE))
                draft.assumptions.append(f"The prior of ${text}$ is flat.")


def refuse_unread_priors(draft: Draft, model: Model) -> None:
    laws = [x.chain for x in draft.rows if x.is_law]
    for symbol, pattern in product(sorted(model.constants, key=repr), _ANY_PRIOR):
        name = re.escape(symbol.name.removesuffix("^2"))
        written = rf"\$(?:\\boldsymbol\{{)?{name}\}}?(?:\^2|_[ijkt])?\$"
        if chain := next((x for x in laws if _asserted(pattern.format(written), x)), None):
            message = rf"the prior of {symbol.name} is in words; write it with \sim or \propto"
            raise ModelError(message, line_of(draft.reading, chain))


def _asserted(pattern: str | re.Pattern[str], chain: Chain) -> list[re.Match[str]]:
    """The matches in the words around a formula, but for those in a denial or an aside."""
    near = " ".join(f"{chain.before} . {chain.after}".split())
    return [x for x in re.finditer(pattern, near) if not _DENIAL.search(near[: x.start()])]
