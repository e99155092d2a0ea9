"""Marginal and predictive laws: a variable's parents are integrated out one at a time."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from propto.algebra.kernels import as_product, involving, linear_part, log_terms
from propto.algebra.normal import Normaliser, TooLarge
from propto.algebra.present import present, simplify
from propto.algebra.terms import put, replace_part
from propto.derive.densities import density, distinct, kernel_of
from propto.derive.elimination import as_density, eliminate
from propto.derive.members import Member, occurrences
from propto.derive.naming import Namer, model_namer
from propto.derive.results import Derivation, DerivationError, Statement, Step
from propto.derive.sizes import with_symbolic_sizes
from propto.derive.solving import solve
from propto.derive.supports import Support, as_integral, support_of
from propto.derive.verification import verified
from propto.expr import nodes as n
from propto.expr.build import exp
from propto.expr.latex import latex
from propto.expr.nodes import Expr, Symbol
from propto.expr.traverse import substitute
from propto.families.family import Law
from propto.families.table import IMPROPER, NORMAL
from propto.model.model import Model, Variable
from propto.model.statements import event_latex, family_words
from propto.model.structure import random_parents


@dataclass(frozen=True)
class Marginal:
    """The law of one member of a variable."""

    variable: Variable
    law: Law | None
    density: Expr
    derivations: tuple[Derivation, ...]
    """One for each variable that was integrated out."""


def marginal(
    model: Model,
    symbol: Symbol,
    over: Collection[Symbol] | None = None,
    given: Sequence[Expr] = (),
    names: Mapping[str, str] | None = None,
) -> Marginal | None:
    """Integrate out `over`, by default every ancestor; None if there is no closed form.

    `given` is what the model's laws are conditional on already, such as the data of a posterior.
    """
    try:
        return with_symbolic_sizes(_marginal, model, symbol, over and tuple(over), given, names)
    except TooLarge:
        return None


def _marginal(
    model: Model,
    symbol: Symbol,
    over: Collection[Symbol] | None,
    given: Sequence[Expr],
    names: Mapping[str, str] | None,
) -> Marginal | None:
    variable, namer = model[symbol], model_namer(model, names)
    ancestors = _ancestors(model, variable)
    hidden = [x for x in ancestors if over is None or x.symbol in over]
    for held in (x for x in ancestors if x not in hidden):
        if any(x in hidden for x in _ancestors(model, held)):
            raise DerivationError(f"{held.symbol.name} must be integrated out too")
    current, shown = _single(variable, variable.indices)
    members, derivations = {current.symbol: shown}, []
    for parent in hidden:
        ancestors.remove(parent)
        pair = _pair(current, parent)
        rest = [x.symbol for x in ancestors]
        found = pair and _integrate(_Stage(*pair, rest, given), namer)
        if not found:
            return None
        current = found[0]
        derivations.append(_restored(verified(found[1]), members))
    law = None if current.law.family is IMPROPER else current.law
    value = substitute(as_density(current.log_density), members)
    return Marginal(variable, law, value, tuple(derivations))


def _pair(child: Variable, parent: Variable) -> tuple[Variable, Variable] | None:
    """The two with the parent reduced to the one member that the child uses, if there is one."""
    if not parent.indices:
        return child, parent
    used = occurrences(parent.symbol, child.log_density)
    if len(used) != 1 or not used[0].free_symbols <= child.log_density.free_symbols:
        return None
    single, member = _single(parent, used[0].indices)
    parameters = (replace_part(x, member, single.symbol) for x in child.law.parameters)
    return replace(child, law=child.law.family(*parameters)), single


def predictive(
    model: Model,
    posterior: Sequence[Variable],
    symbol: Symbol,
    names: Mapping[str, str] | None = None,
) -> Marginal | None:
    """The law, given the data, of an unknown of the model that has no children among them."""
    laws = {x.symbol: x for x in posterior}
    unknowns = tuple(laws.get(x.symbol, x) for x in model.unknowns)
    data = [x.symbol for x in model.variables if x.symbol in model.observed]
    return marginal(Model(unknowns), symbol, given=data, names=names)


def _ancestors(model: Model, variable: Variable) -> list[Variable]:
    """Children first."""
    wanted, found = set(variable.parents), []
    for other in reversed(model.variables):
        if other.symbol in wanted:
            wanted |= other.parents
            found.append(other)
    return found


def _single(variable: Variable, at: tuple[Expr, ...]) -> tuple[Variable, Expr]:
    """One member as a variable without plates, and the member that it stands for."""
    if not variable.indices:
        return variable, variable.symbol
    member = variable.symbol[at]
    symbol = replace(variable.symbol, name=latex(member), plates=())
    names = dict(zip(variable.indices, at, strict=True))
    parameters = (
        replace_part(substitute(x, names), member, symbol) for x in variable.law.parameters
    )
    return Variable(symbol, variable.law.family(*parameters)), member


def _restored(derivation: Derivation, members: Mapping[Symbol, Expr]) -> Derivation:
    conclusions = tuple(
        x._replace(left=substitute(x.left, members)) for x in derivation.conclusions
    )
    return replace(derivation, conclusions=conclusions)


@dataclass(frozen=True)
class _Stage:
    """One integral: over the parent, with the remaining ancestors and the data held fixed."""

    child: Variable
    parent: Variable
    held: Sequence[Symbol]
    given: Sequence[Expr]

    def conditions(self, value: Expr, *more: Symbol) -> tuple[Expr, ...]:
        return (*more, *(y for y in self.held if y in value.free_symbols), *self.given)

    def named(self, left: Symbol, value: Expr, *more: Symbol) -> Expr:
        return density([left], self.conditions(value, *more), value)

    @property
    def integrand(self) -> Expr:
        x, v = self.child.symbol, self.parent.symbol
        return self.named(x, exp(self.child.log_density), v) * self.named(
            v, exp(self.parent.log_density)
        )

    def integral(self, body: Expr) -> Expr:
        support = support_of(self.parent, (self.parent, self.child))
        return as_integral(self.parent.symbol, body, support)

    def conclude(self, law: Law, steps: list[Step]) -> tuple[Variable, Derivation]:
        x, result = self.child.symbol, replace(self.child, law=law)
        statement = Statement(x, self.conditions(steps[0].expression), law)
        own = (b for b in self.child.bounds if self.parent.symbol not in _symbols(b))
        bounds = (*own, *self.parent.bounds, *result.bounds)
        conclusions = () if law.family is IMPROPER else (statement,)
        head = density([x], self.conditions(self.integral(self.integrand)), steps[0].expression)
        return result, Derivation(head, distinct(steps), (x,), conclusions, bounds=bounds)


def _integrate(stage: _Stage, namer: Namer) -> tuple[Variable, Derivation] | None:
    child, parent = stage.child, stage.parent
    x, v = child.symbol, parent.symbol
    steps = [Step("=", stage.integral(stage.integrand), "total probability")]
    if law := _normal_of_normal(child, parent, namer):
        last = Step("∝", kernel_of(law, x), "a normal with a normal mean")
        return stage.conclude(law, [*steps, last])
    joint, support = child.log_density + parent.log_density, support_of(parent, (parent, child))
    found = eliminate(joint, parent, support, replace(namer, wishes={}), later={x})
    if found is None or parent.law.family is IMPROPER:
        return None
    law = _recognise(found.remainder, child, parent, namer)
    if v.is_scalar or found.law.family is NORMAL:
        terms = log_terms(joint, {x, v})
        kernel = as_product(involving(terms, {x, v})) if law else as_density(joint)
        steps.append(Step("∝" if law else "=", stage.integral(kernel), "insert the densities"))
    else:
        # No quadrature could check this integral, but its value is a ratio of densities.
        below = stage.named(v, exp(found.law.log_density(v)), x)
        steps = [Step("=", stage.integrand / below, "Bayes' rule")]
    reason = f"the {family_words(found.law.family)} {'sum' if v.domain.discrete else 'integral'}"
    if law is None:
        last = Step("=", as_density(found.remainder), reason)
        return stage.conclude(IMPROPER(found.remainder), [*steps, last])
    kernel = as_product(involving(log_terms(found.remainder, {x}), {x}))
    steps += [Step("∝", kernel, reason), Step("∝", kernel_of(law, x), "rearrange")]
    return stage.conclude(law, steps)


def _symbols(bound: Sequence[Expr | None]) -> set[Symbol]:
    return {x for part in bound if part is not None for x in part.free_symbols}


def _normal_of_normal(child: Variable, parent: Variable, namer: Namer) -> Law | None:
    """If x | v ~ N(A v + c, V) and v ~ N(m, S), then x ~ N(A m + c, V + A S Aᵀ)."""
    if not (child.law.family is parent.law.family is NORMAL):
        return None
    (mean, noise), (centre, spread) = child.law.parameters, parent.law.parameters
    line = linear_part(mean, parent.symbol)
    if line is None or parent.symbol in noise.free_symbols:
        return None
    algebra, slope = Normaliser(), line[0]
    form = algebra.form(noise + n.Mul((slope, spread, slope.T)))
    variance = namer.parameter("variance", present(form), child.symbol, ())
    return NORMAL(simplify(put(mean, parent.symbol, centre)), variance)


def _recognise(remainder: Expr, child: Variable, parent: Variable, namer: Namer) -> Law | None:
    support = support_of(child, (child,))
    if any(end is not None and parent.symbol in end.free_symbols for end in support.ends):
        if support_of(parent, (parent,)).upper is not None or not child.symbol.domain.discrete:
            return None
        support = Support(child.symbol.domain)
    member = Member.of(child, support.domain)
    solution = solve(member.terms(remainder), member, support, namer)
    return solution.law if solution.shift is None else None


def linear_function(
    model: Model, symbol: Symbol, value: Expr, data: Sequence[Expr]
) -> tuple[Variable, tuple[Derivation, ...]]:
    """The law of a new symbol that is a linear function of a normal variable, from its moments."""
    used = [x for x in model.variables if x.symbol in value.free_symbols]
    normal = len(used) == 1 and used[0].law.family is NORMAL and not used[0].indices
    line = linear_part(value, used[0].symbol) if normal else None
    if line is None:
        raise DerivationError(f"{latex(value)} is not a linear function of one normal variable")
    variable = used[0]
    x, law, given = variable.symbol, variable.law, (*random_parents(model, variable), *data)
    mean = simplify(put(value, x, law.parameters[0]))
    variance = simplify(n.Mul((line[0], law.parameters[1], line[0].T)))
    weight, deviation = exp(variable.log_density), value - mean
    event = event_latex([symbol], given)
    first = n.Named(rf"\mathrm{{E}}[{event}]", n.Expectation(x, value, weight))
    second = n.Expectation(x, n.Mul((deviation, deviation.T)), weight)
    result = Variable(symbol, NORMAL(mean, variance))
    return result, (
        verified(Derivation(first, (Step("=", mean, "linearity"),))),
        verified(
            Derivation(
                n.Named(rf"\operatorname{{Var}}[{event}]", second),
                (Step("=", variance, "bilinearity"),),
                conclusions=(Statement(symbol, tuple(given), result.law),),
            )
        ),
    )
