"""What can be said of a posterior under an improper prior when it has no closed form.

Proper full conditionals can hide an improper posterior (Hobert and Casella, 1996).
"""

from collections.abc import Iterator
from fractions import Fraction

from propto.algebra.kernels import involving, log_terms
from propto.algebra.normal import normal_form
from propto.algebra.rules import is_log
from propto.algebra.terms import Form, Term
from propto.expr import nodes as n
from propto.expr.build import log
from propto.expr.latex import latex
from propto.expr.nodes import ZERO, Expr, Symbol
from propto.families.table import NORMAL
from propto.model.model import Model, Variable


def improper_priors(model: Model) -> list[Variable]:
    """The flat ones and the powers. Any other kernel is taken to have a finite integral."""
    kernels = [x for x in model.unknowns if x.law.family.draw is None]
    return [x for x in kernels if all(map(_is_power, _terms(x))) and not _is_integrable(x)]


def _is_integrable(variable: Variable) -> bool:
    """As powers above −1 are, between 0 and 1."""
    return variable.symbol.domain is n.Domain.UNIT and all(
        x.free_symbols == {variable.symbol} and x.coefficient > -1 for x in _terms(variable)
    )


def _terms(variable: Variable) -> Form:
    return involving(log_terms(variable.law.parameters[0], {variable.symbol}), {variable.symbol})


def _is_power(term: Term) -> bool:
    return any(is_log(x.base) and x.exponent == n.ONE for x in term.powers)


def variance_shape(model: Model, variable: Variable) -> Fraction | None:
    """The a for which the prior is v^(−a−1), where v is the variance of the normal children."""
    symbol, terms = variable.symbol, _terms(variable)
    powers = {
        _power(x.law.parameters[1], symbol) if x.law.family is NORMAL else None
        for x in model.children(symbol)
    }
    if symbol.plates or len(powers) != 1 or not (power := powers.pop()):
        return None
    if any(x.summand != log(symbol) or x.ranges for x in terms):
        return None
    return -sum((x.coefficient for x in terms), Fraction(1)) / power


def _power(variance: Expr, symbol: Symbol) -> Fraction | None:
    """The k for which the variance is symbol^k times something else."""
    term, *others = normal_form(variance, {symbol})
    own = [x.node for x in term.powers if symbol in x.node.free_symbols]
    if others or any(symbol in x.free_symbols for x in term.chain):
        return None
    match own:
        case [Symbol()]:
            return Fraction(1)
        case [n.Pow(Symbol(), n.Number(exponent))]:
            return exponent
    return None


def collapses(model: Model, variable: Variable) -> bool:
    """Whether it is a variance of unknowns, with infinite prior mass near 0."""
    latent = not any(x.symbol in model.observed for x in model.children(variable.symbol))
    shape = variance_shape(model, variable)
    return latent and shape is not None and shape >= 0


def verdict(model: Model) -> str:
    """A paragraph, with formulas between dollars; empty if no prior is improper."""
    improper = improper_priors(model)
    for variable in (x for x in improper if collapses(model, x)):
        return (
            "The posterior is improper, although the full conditionals are not: the prior of "
            f"${latex(variable.symbol)}$ has infinite mass where that variance is 0, and the "
            "likelihood does not vanish there."
        )
    needs = "; ".join(x for variable in improper for x in _needs(model, variable))
    opening = "A prior is improper, and proper full conditionals do not make the posterior proper."
    closing = f" It needs at least that {needs}." if needs else " Whether it is, is not settled."
    return (opening + closing) * bool(improper)


def _needs(model: Model, variable: Variable) -> Iterator[str]:
    name, shape = latex(variable.symbol), variance_shape(model, variable)
    if shape is not None:
        children = ", ".join(latex(x.symbol) for x in model.children(variable.symbol))
        least = f"more than ${latex(n.as_expr(-2 * shape))}$" if shape < 0 else "some"
        yield f"${children}$ has {least} degrees of freedom beyond any flat effects"
    elif variable.law.parameters == (ZERO,) and variable.symbol.domain is n.Domain.REAL:
        yield f"the data determine ${name}$"
