"""Names for the parameters of a derived law, and the form in which each is written."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from propto.algebra.keys import key
from propto.algebra.normal import Normaliser, normal_form
from propto.algebra.present import present, simplify, times
from propto.algebra.terms import Form, Term, content
from propto.expr import nodes as n
from propto.expr.names import python_name
from propto.expr.nodes import Expr, Named, Symbol
from propto.expr.spelling import find_script, spell, subscripted
from propto.expr.traverse import walk
from propto.families.formulas import inverse

_LETTERS = {"precision": "P", "mean": "m", "variance": "V", "weight": "w", "odds": r"\ell"}


@dataclass
class Namer:
    """Hands out names that no symbol of the model has."""

    taken: set[str]
    """As Python names, which are coarser than the LaTeX."""
    wishes: Mapping[str, str] = field(default_factory=dict)
    """The author's own, by the parameter's word."""
    label: str | None = None
    """If given, every parameter is named after the prior's: b_0 gives b_n with the label n."""
    random: Collection[Symbol] = ()
    """What stays outside a name where it can, as φ does in φΦ_n."""

    @classmethod
    def beside(cls, expressions: Iterable[Expr], wishes: Mapping[str, str] | None = None) -> Namer:
        nodes = (x for x in walk(*expressions) if isinstance(x, Symbol | Named))
        return cls({python_name(x.name) for x in nodes}, wishes or {})

    def name(
        self, word: str, value: Expr, owner: Symbol, indices: Iterable[Symbol], like: Expr | None
    ) -> Expr:
        """The value under a name, unless it is one symbol already."""
        if isinstance(value, Symbol | Named | n.Indexed | n.Number | n.Identity):
            return value
        name = self.wishes.get(word) or self._invent(word, owner, like)
        while word not in self.wishes and python_name(name) in self.taken:
            name = rf"\tilde{{{name}}}"
        self.taken.add(python_name(name))
        return Named(name, value, tuple(i for i in indices if i in value.free_symbols))

    def _invent(self, word: str, owner: Symbol, like: Expr | None) -> str:
        if word == "weight" and "w" not in self.taken:
            return "w"
        like = like.base if isinstance(like, n.Indexed) else like
        if self.label is None or not isinstance(like, Symbol) or like in self.random:
            return subscripted(_LETTERS.get(word, word[0]), [spell(owner.name.lstrip("#"))])
        where = find_script(like.name, "_")
        stem = like.name
        if where and stem[slice(*where)] in ("_0", "_{0}"):
            stem = stem[: where[0]] + stem[where[1] :]
        return subscripted(stem, [self.label])

    def parameter(self, word: str, value: Expr, owner: Symbol, indices: Iterable[Symbol]) -> Expr:
        """A parameter as what its terms share times a name for the rest, such as SS_n/2."""
        shared, named = self.split(word, normal_form(value), owner, indices)
        return simplify(shared.node * named)

    def split(
        self, word: str, form: Form, owner: Symbol, indices: Iterable[Symbol]
    ) -> tuple[Term, Expr]:
        shared, rest = content(form)
        random = tuple(x for x in shared.powers if x.base.free_symbols & set(self.random))
        if (
            len(form) > 1
            and form[0].chain
            and len({key(Term(chain=x.chain).node) for x in form}) == 1
        ):
            if not any(x.ranges for x in form):
                shared = replace(shared, chain=form[0].chain)
                rest = tuple(replace(term, chain=()) for term in rest)
        inside = Term(powers=tuple(x for x in shared.powers if x not in random))
        rest = Normaliser().distribute((inside,), rest)
        body = present(rest)
        if len(rest) > 1 or word in self.wishes or (self.label and _is_long(body)):
            lone = (x.summand for x in rest if x.coefficient == 1 and not x.ranges)
            like = next((x for x in lone if _is_hyperparameter(x)), None)
            body = self.name(word, body, owner, indices, like)
        return replace(shared, powers=random), body

    def normal(
        self,
        precision: Form,
        linear: Form,
        owner: Symbol,
        indices: tuple[Symbol, ...],
        like: Expr | None,
    ) -> tuple[Expr, Expr]:
        """The mean and precision of exp(hᵀx − xᵀP x/2), with any factor of both cancelled."""
        shared, core = self.split("precision", precision, owner, indices)
        algebra = Normaliser()
        reduced = algebra.distribute(algebra.form(inverse(shared.node)), linear)
        rows = precision[0].node.shape.rows
        h = present(reduced, n.Shape(rows, n.ONE))
        if "linear" in self.wishes:
            h = self.name("linear", h, owner, indices, None)
        whole = times(replace(shared, chain=()), core, *map(simplify, shared.chain))
        if not reduced:
            return h, whole
        mean: Expr = n.Mul((inverse(core), h))
        if h.is_scalar and not any(isinstance(x, n.Div) for x in (core, *walk(h))):
            mean = h / core
        if len(reduced) == 1:
            mean = simplify(mean)
        return self.name("mean", mean, owner, indices, like), whole


def _is_hyperparameter(node: Expr) -> bool:
    symbol = node.base if isinstance(node, n.Indexed) else node
    return isinstance(symbol, Symbol) and symbol.domain is not n.Domain.SIZE


def _is_long(node: Expr) -> bool:
    return any(isinstance(x, n.Add | n.Sum) for x in (node, *node.children))
