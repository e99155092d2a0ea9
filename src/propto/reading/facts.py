"""What the prose says of the symbols: their shapes, their ranges and the conventions of laws."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from propto.expr.nodes import Domain
from propto.notes.syntax import NONE, Node
from propto.reading.chains import Chain
from propto.reading.terms import members, subject_of

ONE = Node("number", "1")
ReadText = Callable[[str], Node]


class Fact(NamedTuple):
    offset: int
    symbol: Node
    kinds: str = ""
    """Any of S (scalar), C (column) and M (matrix)."""
    rows: Node = NONE
    cols: Node = NONE
    domain: Domain | None = None

    @property
    def lasts(self) -> bool:
        """Notes say once how large a design matrix is, and go on using it from model to model."""
        return self.kinds == "M" and self.rows != self.cols


_MATH = r"\$[^$]+\$"
_LIST = rf"(?P<names>{_MATH}(?:(?:,? and |, ){_MATH}){{0,5}})"
_FILLER = r"(?:(?!(?:and|or|of|with|for|in|is|are|to|on|as|by|if|where)\b)[\w-]+,? ){0,4}?"
_NOUN = r"(?P<noun>(?:column |row )?vectors?|matri(?:x|ces)|scalars?)"
_BY = r"\$(?P<rows>[^$=]+?) ?\\times ?(?P<cols>[^$=]+)\$"
_LENGTH = r"\$(?P<rows>[^$=]{1,8})\$"
_IS = r" (?:is|are|be|being|denotes?|as|is now|are both)(?: an?| the)? "
_VERBS = (" is ", " denotes ", " has ", " be ")
_HAS = "(?:of|has|have|with)"
_SHAPES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_BY}(?:-dimensional)? (?P<words>{_FILLER}(?:(?:matrix|vector) of {_FILLER})?){_LIST}",
        rf"{_LIST}{_IS}(?P<words>{_FILLER}){_BY}(?P<more>(?: [\w-]+){{0,3}})",
        rf"{_LIST} \({_BY}\)",
        rf"{_LIST},? (?:is |are )?(?:an? {_FILLER})?{_HAS} (?:size|dimensions?|shape) {_BY}",
        rf"{_LENGTH}(?:[- ]dimensional|-variate|-vectors?) (?P<words>{_FILLER}){_LIST}",
        rf"{_LIST}{_IS}{_FILLER}{_LENGTH}(?:[- ]dimensional|[- ]vector)",
        rf"{_LIST},? (?:(?:is|are) (?:an? )?{_FILLER}|each )?{_HAS} (?:length|dimension) {_LENGTH}",
        rf"{_LIST} (?:holds|contains|collects) (?:the )?\$(?P<rows>[a-zA-Z])\$ [a-z]",
        rf"{_LENGTH} \w+ in the vector {_LIST}",
        rf"(?P<words>(?:[\w-]+ ){{0,2}}){_NOUN} (?:\w+s )?{_LIST}",
        rf"{_LIST}{_IS}(?P<words>{_FILLER}){_NOUN}(?![\w-])",
    )
]
_DOMAINS = [
    (re.compile(pattern, re.IGNORECASE), domain)
    for pattern, domain in (
        (
            rf"{_LIST} (?:is |are |be )?(?:both |all |strictly )?positive(?![- ]?(?:semi|def|int))",
            Domain.POSITIVE,
        ),
        (rf"\bpositive (?:constants?|scalars?|numbers?|reals?) {_LIST}", Domain.POSITIVE),
        (rf"{_LIST}{_IS}{_FILLER}positive[- ]definite", Domain.POSITIVE_DEFINITE),
        (rf"{_LIST}{_IS}{_FILLER}symmetric(?!,? (?:and )?positive)", Domain.SYMMETRIC),
    )
]
_DEFINITE = re.compile("definite|covariance|precision|correlation")
_RANGES = {
    ("0", "1"): Domain.UNIT,
    ("-1", "1"): Domain.CORRELATION,
    ("0", "\\infty"): Domain.POSITIVE,
}


def _named(listed: str, read: ReadText) -> Iterator[Node]:
    for text in re.findall(r"\$([^$]+)\$", listed):
        if re.search(r"<|\\[lg]eq", text):
            return  # "a matrix of rank $r ≤ n$, $B$ is …"
        for entry in members(read(re.split(r"=|\\in\b|>|\\sim", text)[0])):
            if (subject := subject_of(entry)) and not subject.transform:
                yield subject.symbol


def prose_facts(prose: str, read: ReadText) -> list[Fact]:
    text = re.sub(r"\s", " ", prose).replace(" $$ ", " .. ")
    facts: list[Fact] = []
    for sentence in re.finditer(r"(?:[^.$]|\$[^$]*\$){1,1000}", text):
        words = re.sub(" +", " ", sentence[0])
        if "$" in words:
            facts += _sentence_facts(words, sentence.start(), read)
    return facts


def _sentence_facts(words: str, offset: int, read: ReadText) -> Iterator[Fact]:
    def matches(pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
        found = pattern.finditer(words)
        return (x for x in found if words.count("$", 0, x.start("names")) % 2 == 0)

    shaped = re.search("times|vector|matri|scalar|dimension|length|variate|holds|co[nl]", words)
    for match in (x for pattern in _SHAPES if shaped for x in matches(pattern)):
        parts = match.groupdict()
        rows, cols = (read(parts[x]) if parts.get(x) else NONE for x in ("rows", "cols"))
        noun = (parts.get("noun") or "").lower()
        kinds = "M" if noun[:1] == "m" else "S" if noun[:1] == "s" else "C"
        if rows and cols:
            kinds = "C" if cols == ONE else "" if rows == ONE else "M"
        described = f"{parts.get('words', '')} {parts.get('more', '')}"
        if "matri" in described and not cols:
            kinds, cols = "M", rows
        definite = kinds == "M" and (rows == cols) and _DEFINITE.search(described)
        domain = Domain.POSITIVE_DEFINITE if definite else None
        if "row" not in noun and not (parts.get("rows") and not rows):
            names = parts["names"]
            if words.startswith(_VERBS, match.end("names")) and match.end("names") == match.end():
                names = re.sub(rf",? and {_MATH}$", "", names)  # "the matrix X and n is its length"
            for symbol in _named(names, read):
                if symbol not in (rows, cols):
                    yield Fact(offset, symbol, kinds, rows, cols, domain)
    for pattern, domain in _DOMAINS if re.search("positive|symmetric", words) else ():
        for match in matches(pattern):
            yield from (Fact(offset, x, domain=domain) for x in _named(match["names"], read))


def formula_facts(chain: Chain) -> Iterator[Fact]:
    """From `a, b > 0`, `0 < θ < 1`, `θ ∈ (0, 1)` and `X ∈ ℝ^{n × p}`."""
    trees, relations = [side.tree for side in chain.sides], chain.relations
    subject, fact = chain.head, Fact(chain.offset, NONE)
    if "=" in relations:
        return
    texts = [side.latex.replace(" ", "") for side in chain.sides]
    if relations in ([">"], ["\\geq"]) and (
        texts[1] == "0" or (texts[1].isdigit() and relations == [">"])
    ):
        fact = fact._replace(domain=Domain.POSITIVE)
    elif len(relations) == 2 and set(relations) <= {"<", "\\leq"}:
        subject, fact = trees[1], fact._replace(domain=_RANGES.get((texts[0], texts[2])))
    elif relations == ["\\in"]:
        fact = _membership(fact, trees[1], texts[1])
    if fact.domain or fact.kinds:
        for entry in members(subject):
            if (found := subject_of(entry)) and not found.transform:
                yield fact._replace(symbol=found.symbol)


def _membership(fact: Fact, tree: Node, text: str) -> Fact:
    if text == "\\{0,1\\}":
        return fact._replace(domain=Domain.BINARY)
    if text[:1] in "([" and (ends := tuple(text[1:-1].split(","))) in _RANGES:
        return fact._replace(domain=_RANGES[ends])
    if text.startswith("\\mathbb{N}"):
        return fact._replace(domain=Domain.COUNT)
    if not text.startswith(("\\mathbb{R}", "R^")):
        return fact
    if "+" in text[:14] and "p+" not in text:
        return fact._replace(domain=Domain.POSITIVE)
    if tree.kind != "pow":
        plain = tree.kind == "symbol" and "^" not in text
        real = Domain.REAL if text == "\\mathbb{R}" else None
        return fact._replace(kinds="S", domain=real) if plain else fact
    rows, cols = tree[1].children[:2] if tree[1].kind == "mul" else (tree[1], ONE)
    return fact._replace(kinds="C" if cols == ONE else "M", rows=rows, cols=cols)
