"""The limits that a comparison puts on one variable."""

from collections.abc import Sequence

from propto.notes.syntax import Node

INFINITY = Node("symbol", "\\infty")
MINUS_INFINITY = Node("neg", "", (INFINITY,))
SIGNS = {"<": "<", "\\leq": "<", ">": ">", "\\geq": ">"}


def limits_on(
    variable: Node, sides: Sequence[Node], relations: Sequence[str]
) -> tuple[Node, Node] | None:
    """From a < x, x < b, a < x < b or |x| < b, or the same with >. None for anything else."""
    signs = {SIGNS.get(x) for x in relations}
    if signs not in ({"<"}, {">"}) or sum(variable in x.walk() for x in sides) != 1:
        return None
    match [*sides] if signs == {"<"} else [*reversed(sides)]:
        case [lower, middle, upper] if middle == variable:
            return lower, upper
        case [lower, last] if last == variable:
            return lower, INFINITY
        case [first, upper] if first == variable:
            return MINUS_INFINITY, upper
        case [first, upper] if first.kind == "bars" and first[0] == variable:
            return Node("neg", "", (upper,)), upper
    return None


def unchained(comparison: Node) -> tuple[list[Node], list[str]]:
    """The sides and relations of a comparison that stands inside a formula."""
    if comparison.kind != "relation":
        return [comparison], []
    sides, relations = unchained(comparison[0])
    return [*sides, comparison[1]], [*relations, comparison.value]
