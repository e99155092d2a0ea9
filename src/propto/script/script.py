"""A derivation as a sequence of moves. Each is verified, is written up, and returns its result."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from propto.algebra.kernels import log_terms
from propto.algebra.present import expand, present
from propto.algebra.rational import reduced
from propto.derive import information, marginals, moves
from propto.derive.conditionals import full_conditional
from propto.derive.posteriors import exact_posterior
from propto.derive.results import Condition, Derivation, DerivationError
from propto.emit.document import Document, Heading
from propto.emit.formats import to_markdown, to_text
from propto.emit.python.formulas import Function
from propto.emit.sections import Writer, inline
from propto.expr.build import log
from propto.expr.counterparts import Sympy
from propto.expr.nodes import Expr, Named, Symbol
from propto.expr.symbolic import Bridge, latex_name
from propto.expr.traverse import expand_names, substitute
from propto.model.model import Model, Variable
from propto.script.laws import Written, build_model, symbol_in
from propto.script.results import (
    CompletedSquare,
    DerivedInformation,
    DerivedLaw,
    DerivedPosterior,
)


class Script:
    """Keyword arguments named for a parameter, as in `mean="m"`, name what a move introduces."""

    def __init__(self, title: str = "") -> None:
        self._title, self._writer, self._bridge = title, Writer(), Bridge()
        self._heads: dict[Sympy, Expr] = {}
        self.functions: list[Function] = []

    @property
    def document(self) -> Document:
        return Document(self._title, tuple(self._writer.blocks))

    def _repr_markdown_(self) -> str:
        return to_markdown(self.document)

    def __repr__(self) -> str:
        return to_text(self.document)

    # Words and definitions

    def section(self, title: str, *formulas: Sympy) -> None:
        self._writer.blocks.append(Heading(self._fill(title, formulas)))

    def say(self, text: str, *formulas: Sympy) -> None:
        """A paragraph, with a formula in place of each `{}`."""
        self._writer.say(self._fill(text, formulas))

    def _fill(self, text: str, formulas: Sequence[Sympy]) -> str:
        first, *rest = text.split("{}")
        if len(rest) != len(formulas):
            raise ValueError(f"the text has {len(rest)} gaps for {len(formulas)} formulas")
        shown = (inline(self._bridge.ours(x)) for x in formulas)
        return first + "".join(x + after for x, after in zip(shown, rest, strict=True))

    def define(self, name: str, value: Sympy) -> Sympy:
        named = Named(latex_name(name), self._bridge.ours(value))
        self._writer.define([named], opening="")
        return self._bridge.theirs(named)

    def written_out(self, value: Sympy) -> Sympy:
        """The formula with every name replaced by its definition."""
        return self._bridge.theirs(expand_names(self._bridge.ours(value)))

    def model(self, statements: Mapping[Sympy, Written], observed: Iterable[Sympy] = ()) -> Model:
        model = build_model(self._bridge, statements, observed)
        self._writer.model(model)
        return model

    def _symbol(self, model: Model, x: Sympy) -> Symbol:
        return symbol_in(self._bridge, model, x)

    def _record(self, *derivations: Derivation) -> Sympy:
        for derivation in derivations:
            self._writer.derivation(derivation)
        head, result = derivations[-1].head, self._bridge.theirs(derivations[-1].result)
        if isinstance(head, Named) and all(step.relation == "=" for step in derivations[-1].steps):
            self._heads[result] = head
        return result

    def _rewrite(self, value: Sympy, result: Expr, reason: str) -> Sympy:
        """An earlier result is shown under its own head, such as p(Y), and not written again."""
        head = self._heads.get(value) or self._bridge.ours(value)
        return self._record(moves.rewrite(head, result, reason))

    def _law(self, derivations: tuple[Derivation, ...], *fields: Sympy) -> DerivedLaw:
        for derivation in derivations:
            self._writer.derivation(derivation)
        return DerivedLaw(self._bridge, derivations, *fields)

    # Moves on a formula

    def expand(self, value: Sympy, *symbols: Sympy, reason: str = "multiply out") -> Sympy:
        """In these symbols; by default in all of them, with names opened."""
        node = self._bridge.ours(value)
        result = expand(node, set(map(self._bridge.symbol, symbols)) or None)
        return self._rewrite(value, reduced(result), reason)

    def simplify(self, value: Sympy, *names: Sympy, reason: str = "simplify") -> Sympy:
        """Cancel and collect, after replacing these names by their definitions."""
        node = self._bridge.ours(value)
        opened = moves.opened(node, set(map(self._bridge.ours, names)))
        return self._rewrite(value, reduced(opened), reason)

    def equate(self, value: Sympy, other: Sympy, reason: str) -> Sympy:
        """Show one formula equal to another. The build fails if it is not."""
        return self._rewrite(value, self._bridge.ours(other), reason)

    def complete_square(self, quadratic: Sympy, x: Sympy, **names: str) -> CompletedSquare:
        node, symbol = self._bridge.ours(quadratic), self._bridge.symbol(x)
        derivation, *parts = moves.complete_square(node, symbol, _wishes(names))
        self._writer.derivation(derivation)
        return CompletedSquare(*map(self._bridge.theirs, parts))

    def recognise(self, kernel: Sympy, x: Sympy, **names: str) -> DerivedLaw:
        """The law in x to which the kernel is proportional."""
        node = self._bridge.ours(kernel)
        law, derivation = moves.recognise(node, self._bridge.symbol(x), _wishes(names))
        return self._law((derivation,), law, log(node))

    def integrate(self, integrand: Sympy, x: Sympy) -> Sympy:
        return self._record(moves.integrate(self._bridge.ours(integrand), self._bridge.symbol(x)))

    def put(self, value: Sympy, values: Mapping[Sympy, Sympy]) -> Sympy:
        """Unlike SymPy's `subs`, this sees into names and captures no index."""
        bridge = self._bridge
        changes = {bridge.symbol(x): bridge.ours(new) for x, new in values.items()}
        return bridge.theirs(substitute(bridge.ours(value), changes))

    def log(self, value: Sympy) -> Sympy:
        """The log of a product, term by term, so that generated code does not overflow."""
        return self._bridge.theirs(present(log_terms(log(self._bridge.ours(value)), ())))

    # Moves on a model

    def density(self, model: Model, *variables: Sympy) -> Sympy:
        """Write out the density of some variables given their parents, or of all of them."""
        symbols = [self._symbol(model, x) for x in variables]
        return self._record(moves.write_density(model, symbols))

    def conditional(self, model: Model, x: Sympy, **names: str) -> DerivedLaw:
        found = full_conditional(model, self._symbol(model, x), names=_wishes(names))
        self._writer.derivation(found.derivation)
        return DerivedLaw.of(self._bridge, found)

    def mass_ratio(self, model: Model, x: Sympy) -> Sympy:
        """For a count, its full conditional's mass at x + 1 over that at x."""
        found = full_conditional(model, self._symbol(model, x))
        return self._record(moves.mass_ratio(found))

    def posterior(self, model: Model, steps: bool = True, **names: str) -> DerivedPosterior:
        """Without `steps`, the document states only the result."""
        found = exact_posterior(model, _wishes(names))
        if found is None:
            raise DerivationError("the posterior is no product of standard laws")
        self._writer.say("" if steps else "The posterior is")
        self._writer.derivation(found.derivation if steps else replace(found.derivation, steps=()))
        return DerivedPosterior(self._bridge, (found.derivation,), model, found)

    def evidence(self, posterior: DerivedPosterior) -> Sympy:
        """The marginal likelihood."""
        if posterior.exact.evidence is None:
            raise DerivationError("the marginal likelihood needs a proper prior and no labels")
        return self._record(posterior.exact.evidence)

    def marginal(
        self, source: Model | DerivedPosterior, x: Sympy, over: Sequence[Sympy] = (), **names: str
    ) -> DerivedLaw:
        """The law of x with `over` integrated out, or by default all that it depends on."""
        laws = _Laws.of(source)
        hidden = [self._symbol(laws.model, y) for y in over] or None
        return self._marginal(laws, self._symbol(laws.model, x), names, hidden)

    def predict(
        self, posterior: DerivedPosterior, x: Sympy, law: Written, **names: str
    ) -> DerivedLaw:
        """The law given the data of a new variable, whose law given the unknowns is stated."""
        (new,) = build_model(self._bridge, {x: law}, ()).variables
        laws = _Laws.of(posterior).with_variable(new)
        self._writer.model(laws.model, [new])
        return self._marginal(laws, new.symbol, names)

    def linear(self, posterior: DerivedPosterior, x: Sympy, value: Sympy) -> DerivedLaw:
        """The law given the data of x, a new name for a linear function of a normal unknown."""
        laws, node = _Laws.of(posterior), self._bridge.ours(value)
        symbol = self._bridge.symbol(x)
        new, derivations = marginals.linear_function(laws.model, symbol, node, laws.data)
        self._writer.define([Named(symbol.name, node)], opening="")
        self._record(*derivations)
        return self._marginal(laws.with_variable(new), symbol, {})

    def _marginal(
        self, laws: _Laws, x: Symbol, names: Mapping[str, str], over: Sequence[Symbol] | None = None
    ) -> DerivedLaw:
        found = marginals.marginal(laws.model, x, over, laws.data, _wishes(names))
        if found is None:
            raise DerivationError(f"the marginal law of {x.name} has no closed form")
        return self._law(found.derivations, found.law, log(found.density), laws.conditions)

    def information(self, model: Model, *parameters: Sympy) -> DerivedInformation:
        """The log likelihood, its derivatives and the expected Fisher information."""
        found = information.information(model, list(map(self._bridge.symbol, parameters)))
        derivations = (found.log_likelihood, *found.scores, *found.curvatures, found.fisher)
        self._writer.together(derivations)
        return DerivedInformation(self._bridge, derivations, found)

    def jeffreys(
        self,
        found: DerivedInformation,
        independent: bool = False,
        change: tuple[Sympy, Sympy, Sympy] | None = None,
    ) -> Sympy:
        """The prior's kernel. With `change=(phi, sigma2, 1 / sigma2)`, in the new variable."""
        prior = information.jeffreys(found.exact, independent)
        if change is not None:
            old, new = map(self._bridge.symbol, change[:2])
            prior = information.change_of_variable(prior, old, new, self._bridge.ours(change[2]))
        return self._record(prior)

    # Code

    def export(
        self, name: str, summary: str, law: DerivedLaw | None = None, /, **values: Sympy
    ) -> None:
        """A function of the generated module, which returns the law's parameters and the values."""
        results = dict(law.nodes) if law else {}
        results |= {word: self._bridge.ours(value) for word, value in values.items()}
        if not results or not name.isidentifier() or name in (x.name for x in self.functions):
            raise ValueError(f"{name!r} must be a new Python name, with something to return")
        needs = tuple(x.positive for x in law.conditions) if law else ()
        self.functions.append(Function(name, summary, results, needs))


def _wishes(names: Mapping[str, str]) -> dict[str, str]:
    return {word.replace("_", " "): latex_name(name) for word, name in names.items()}


class _Laws(NamedTuple):
    """The laws of a model or of a posterior, and what they are conditional on."""

    model: Model
    data: tuple[Symbol, ...] = ()
    conditions: tuple[Condition, ...] = ()

    @classmethod
    def of(cls, source: Model | DerivedPosterior) -> _Laws:
        if isinstance(source, Model):
            return cls(source)
        data = tuple(x.symbol for x in source.model.variables if x.symbol in source.model.observed)
        return cls(Model(source.exact.factors), data, source.exact.conditions)

    def with_variable(self, variable: Variable) -> _Laws:
        return self._replace(model=Model((*self.model.variables, variable)))
