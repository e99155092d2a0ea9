"""Finding the letter by which notes mean a size that they never tie to a vector or a sum."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from propto.notes.syntax import Node
from propto.reading.domains import proportions
from propto.reading.facts import ONE
from propto.reading.terms import factors_of, keys_in, names_in, symbols_in

if TYPE_CHECKING:
    from propto.reading.sizes import Sizes

_SAMPLE_SIZES = ("n", "N", "T", "m")
_DIMENSIONS = ("p", "d", "k", "D", "K", "M", "q", "m", "n", "N")


def name_unknowns(sizes: Sizes, formulas: list[Node], taken: Collection[str]) -> None:
    """Match each unnamed dimension to a customary letter that the same formulas use as a number."""
    shapes = {key: sizes.shape(key) for key, kind in sizes.kinds.items() if kind != "S"}
    lengths = [*(x for plates in sizes.plates.values() for x in plates), *sizes.ranges.values()]
    long = {*map(sizes.find, lengths)}
    long |= {rows for rows, cols in shapes.values() if cols not in (ONE, rows)}
    uses = Counter(map(sizes.find, [*lengths, *(x for shape in shapes.values() for x in shape)]))
    unnamed = sorted(
        (x for x in uses if x.kind == "unknown"), key=lambda x: (x not in long, -uses[x])
    )
    if not unnamed:
        return
    reserved = {*taken, *sizes.ranges, *_parameters(formulas, taken), *proportions(formulas)}
    used = names_in(*formulas, *uses) | reserved
    reserved |= used - {x for formula in formulas for x in _numbers_in(formula)}
    counting = _counting(formulas)
    for number, size in enumerate(unnamed):
        letters = _customary(sizes, size, size in long)
        beside, anywhere = _letters_near(sizes, size, formulas)
        options = [x for x in (*letters, *counting) if x in beside - reserved]
        options += [x for x in letters if x in anywhere - reserved]
        name = next(iter(options or [x for x in letters if x not in used]), f"n_{{{number + 10}}}")
        sizes.unify(size, Node("symbol", name))
        used.add(name)
        counting = [x for x in counting if x != name]
        if options:
            owner = next((key[0] for key, shape in shapes.items() if shape[0] == size), None)
            sizes.uncustomary |= {name} - {*letters}
            sizes.guessed.setdefault(
                name, f"{owner} has {name} rows" if owner else f"an index runs to {name}"
            )
        else:
            sizes.invented.add(name)


def _counting(formulas: list[Node]) -> list[str]:
    """The letters that stand where only a size does: (2π)^r, r log 2π, and 1/r before a sum."""
    found: list[Node] = []
    for node in (x for formula in formulas for x in formula.walk()):
        if node.kind == "pow" and _is_two_pi(node[0]):
            found.append(node[1])
        elif node.kind == "mul" and len(node.children) == 2:
            if node[1].value == "log" and node[1].children and _is_two_pi(node[1][0]):
                found.append(node[0])
            elif node[1].kind == "sum" and node[0].kind == "div" and node[0][0] == ONE:
                found += [node[0][1]] * (node[0][1].kind == "symbol" and not node[1][2])
    letters = (x.value for node in found for x in symbols_in(node) if not x.children)
    return list(dict.fromkeys(x for x in letters if len(x) == 1))


def _numbers_in(node: Node) -> Iterator[str]:
    """The letters that are computed with. The m of p(y | m) or of AIC(m) only names a model."""
    if node.kind == "symbol":
        yield node.value
    parts = [y for x in node.children for y in x.children] if node.kind == "apply" else None
    for part in node.children if parts is None else (x for x in parts if x.kind != "symbol"):
        yield from _numbers_in(part)


def _is_two_pi(node: Node) -> bool:
    return [x.value or x.kind for x in factors_of(node)] in (["2", "\\pi"], ["2", "pi"])


def _customary(sizes: Sizes, size: Node, long: bool) -> tuple[str, ...]:
    runners = [letter for letter, limit in sizes.ranges.items() if sizes.find(limit) == size]
    if "i" in runners or not runners:
        return _SAMPLE_SIZES if long else _DIMENSIONS
    labels = {name for name, count in sizes.plates if count}
    own = [x.upper() for x in runners if len(x) == 1 and x not in labels and x != "z"]
    return (*own, "m", "n") if own else ("K", "k", "J")


def _parameters(formulas: list[Node], taken: Collection[str]) -> set[str]:
    """The constants of the model's laws. Only n is both, as in a prior with variance σ²/n."""
    laws = [x for x in formulas if x.kind == "law" and names_in(x[0]) & set(taken)]
    first = {x[0]: x for x in reversed(laws)}.values()
    arguments = [y for x in first for y in x.children[2:]]
    return names_in(*arguments) - {"n"} | {x.value for x in arguments if x.kind == "symbol"}


def _letters_near(sizes: Sizes, size: Node, formulas: list[Node]) -> tuple[set[str], set[str]]:
    """The scalars that are no other size in the formulas that have this one, and in any formula."""
    beside, anywhere, rivals, named = set(), set(), set(), set()
    shapes = {key: sizes.shape(key) for key in frozenset().union(*map(keys_in, formulas))}
    plain = {key for key, shape in shapes.items() if shape == (ONE, ONE)}
    for formula in formulas:
        keys = keys_in(formula)
        own = {sizes.find(x) for key in keys for x in (*shapes[key], *sizes.plates.get(key, ()))}
        scalars = {name for name, count in keys & plain if not count}
        anywhere |= scalars
        named |= names_in(*own)
        if size in own:
            beside |= scalars
            rivals |= names_in(*own)
    return beside - rivals, anywhere - named
