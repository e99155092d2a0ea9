"""The pieces of `name(… | …)`: the name with its scripts, and each side of the bar."""

import re
from typing import TYPE_CHECKING

from propto.notes.syntax import NONE, Node, spanning
from propto.reading.lexicon import plain_name

if TYPE_CHECKING:
    from propto.reading.notation import Notation


def split_given(notation: Notation, inside: Node) -> tuple[Node, Node]:
    """The tuples before and after the first bar or semicolon."""
    if inside.kind != "list":
        return inside.become("tuple", "", notation.read(inside)), Node("tuple")
    found = re.search("[|;‖]", inside.value)
    cut = found.end() if found else len(inside.children)
    what, on = (notation.entries(part) for part in (inside.children[:cut], inside.children[cut:]))
    return spanning("tuple", "", *what), spanning(
        "tuple", found[0] * (found[0] == "‖") if found else "", *on
    )


def parts_of(head: Node) -> tuple[str, Node, Node]:
    """The name, subscript and superscript."""
    while head.kind == "prime":
        head = head[0]
    lower, upper = (head[1], head[2]) if head.kind == "scripts" else (NONE, NONE)
    return head.value if head.kind == "number" else plain_name(head), lower, upper
