"""Names for the parameters of a derived law, and the form in which each is written."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count

from propto.algebra.normal import Normaliser, normal_form
from propto.algebra.present import present, simplify, tidy
from propto.algebra.rational import reduced
from propto.algebra.terms import Form, Term, content, share_a_chain
from propto.expr import nodes as n
from propto.expr.names import python_name
from propto.expr.nodes import Expr, Named, Symbol
from propto.expr.spelling import find_script, spell, subscripted
from propto.expr.traverse import walk
from propto.families.formulas import inverse
from propto.model.model import Model

Indices = tuple[Symbol, ...]

_LETTERS = {
    **{"precision": "P", "mean": "m", "variance": "V", "odds": r"\ell", "df": r"\nu"},
    **dict.fromkeys(("shape", "alpha", "concentration"), "a"),
    **dict.fromkeys(("rate", "scale", "beta"), "b"),
}


@dataclass
class Namer:
    """Hands out names that no symbol of the model has."""

    taken: set[str]
    """As Python names, which are coarser than the LaTeX."""
    wishes: Mapping[str, str] = field(default_factory=dict)
    """The author's own, by the parameter's word."""
    random: Collection[Symbol] = ()
    """What stays outside a name where it can, as φ does in φΦ_n."""
    label: str | None = None
    """If given, every parameter is named, and after the prior's: b_0 gives b_n."""
    priors: Collection[Symbol] = ()
    """The hyperparameters that a name may be modelled on."""
    lone: bool = False
    """Whether no two unknowns are of one kind, so that a_n need not say whose it is."""

    @classmethod
    def beside(cls, expressions: Iterable[Expr], wishes: Mapping[str, str] | None = None) -> Namer:
        nodes = (x for x in walk(*expressions) if isinstance(x, Symbol | Named))
        return cls({python_name(x.name) for x in nodes}, wishes or {})

    def name(
        self, word: str, value: Expr, owner: Symbol, indices: Indices, like: Iterable[Expr] = ()
    ) -> Expr:
        """The value under a name, unless it is one symbol already."""
        if isinstance(value, Symbol | Named | n.Indexed | n.Number | n.Identity):
            return value
        free = (x for x in self._candidates(word, owner, like) if python_name(x) not in self.taken)
        name = self.wishes.get(word) or next(free)
        self.taken.add(python_name(name))
        return Named(name, value, tuple(i for i in indices if i in value.free_symbols))

    def _candidates(self, word: str, owner: Symbol, like: Iterable[Expr]) -> Iterator[str]:
        """The best first. A posterior's names differ from those of the full conditionals."""
        for symbol in (x.base if isinstance(x, n.Indexed) else x for x in like):
            if self.label and isinstance(symbol, Symbol) and symbol in self.priors:
                stem, where = symbol.name, find_script(symbol.name, "_")
                if where and stem[slice(*where)] in ("_0", "_{0}"):
                    stem = stem[: where[0]] + stem[where[1] :]
                yield subscripted(stem, [self.label])
        letter, mark = _LETTERS.get(word, word[0]), spell(owner.name.lstrip("#"))
        letter = "S" if word == "scale" and not owner.is_scalar else letter
        if word in ("weight", "variance"):
            yield letter
        if self.label and self.lone:
            yield subscripted(letter, [self.label])
        for accent in ("{}", r"\tilde{{{}}}", r"\check{{{}}}")[self.label is not None :]:
            yield subscripted(accent.format(letter), [mark])
        yield from (subscripted(letter, [mark, str(number)]) for number in count(1))

    def parameter(self, word: str, value: Expr, owner: Symbol, indices: Indices) -> Expr:
        """A parameter as what its terms share times a name for the rest, such as SS_n/2."""
        if isinstance(value, n.Inverse):
            return n.Inverse(self.parameter(word, value.operand, owner, indices))
        if not (form := normal_form(value)):
            return value
        shared, named = self._split(word, form, owner, indices)
        return tidy(shared.node * named)

    def _split(self, word: str, form: Form, owner: Symbol, indices: Indices) -> tuple[Term, Expr]:
        shared, rest = content(form)
        outside = tuple(x for x in shared.powers if not x.base.free_symbols.isdisjoint(self.random))
        alike = share_a_chain(form)
        if alike and word not in self.wishes:
            shared = replace(shared, chain=form[0].chain)
            rest = tuple(replace(term, chain=()) for term in rest)
        inside = Term(powers=tuple(x for x in shared.powers if x not in outside))
        rest = Normaliser().distribute((inside,), rest)
        body = present(rest)
        if alike and word in self.wishes and form[0].chain:
            body = reduced(body)
        counting = all(x.domain is n.Domain.SIZE for x in body.free_symbols) and body.is_scalar
        long = len(rest) > 1 or (self.label and _is_long(body))
        if word in self.wishes or (long and not counting):
            lone = (x.summand for x in rest if x.coefficient == 1 and not x.ranges)
            body = self.name(word, body, owner, indices, lone)
        return replace(shared, powers=outside), body

    def normal(
        self, precision: Form, linear: Form, owner: Symbol, indices: Indices, like: Iterable[Expr]
    ) -> tuple[Expr, Expr]:
        """The mean and variance of exp(hᵀx − xᵀP x/2), with any factor of both cancelled."""
        shared, core = self._split("precision", precision, owner, indices)
        variance = simplify(inverse(n.Mul((shared.node, core))))
        cancelled = Normaliser().across(inverse(shared.node), linear)
        h = present(cancelled, n.Shape(variance.shape.rows, n.ONE))
        if not cancelled:
            return h, variance
        if "linear" in self.wishes:
            h = self.name("linear", h, owner, indices)
        mean: Expr = n.Mul((inverse(core), h))
        if len(cancelled) == 1 or core == n.ONE:
            mean = simplify(mean)
        elif h.is_scalar and not any(isinstance(x, n.Div) for x in (core, *walk(h))):
            mean = h / core
        return self.name("mean", mean, owner, indices, like), variance


def model_namer(model: Model, wishes: Mapping[str, str] | None = None) -> Namer:
    parts = (part for x in model.variables for part in (x.element, *x.law.parameters))
    return replace(Namer.beside(parts, wishes), random={x.symbol for x in model.unknowns})


def _is_long(node: Expr) -> bool:
    return any(isinstance(x, n.Add | n.Sum | n.Stack) for x in (node, *node.children))
