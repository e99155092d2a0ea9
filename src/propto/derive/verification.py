"""Every derivation goes past the numerical judge before anyone sees it."""

from collections.abc import Iterable
from dataclasses import replace

from propto.derive.densities import names_shown, same_definition
from propto.derive.members import replace_members
from propto.derive.results import Derivation, DerivationError, Statement, Step
from propto.derive.supports import Support
from propto.expr import nodes as n
from propto.expr.build import exp, log, multiply_all, sum_over
from propto.expr.latex import latex
from propto.expr.nodes import Expr, Symbol
from propto.expr.traverse import substitute, transform
from propto.model.model import Bound
from propto.verify.compare import Comparison, Trial

_ATTEMPTS = ("", "positive", "", "positive", "", "narrow")
"""Where few points have any density, reals are kept positive, or the variable moves little."""


def verified(derivation: Derivation) -> Derivation:
    """The derivation, if each line agrees with the one before, and the last with its laws."""
    lines = [Step("=", derivation.head), *derivation.steps]
    if derivation.conclusions and derivation.varying:
        densities = (_log_density(x, derivation) for x in derivation.conclusions)
        inside = (
            Support(n.Domain.REAL, *x.law.bounds).indicator(x.left) for x in derivation.conclusions
        )
        lines.append(Step("∝", multiply_all([exp(n.Add(tuple(densities))), *inside])))
    _check_names(line.expression for line in lines[1:])
    judge = _Judge(derivation, [line.expression for line in lines])
    for at in range(1, len(lines)):
        outcome = judge.compare(at, lines[at].relation == "∝")
        # A member's own factors can be positive where the whole joint almost never is.
        if outcome.holds or (outcome.holds is None and at == 1 and derivation.member):
            continue
        problem = "is wrong" if outcome.holds is False else "could not be verified"
        raise DerivationError(
            f"the step to {latex(lines[at].expression)} {problem}: "
            f"{outcome.counterexample or outcome.reason}"
        )
    return derivation


def _check_names(lines: Iterable[Expr]) -> None:
    """The numbers see a name's body but a reader sees only the name, so it must have one body."""
    first: dict[str, n.Named] = {}
    for node in names_shown(lines):
        if not same_definition(first.setdefault(node.name, node), node):
            raise DerivationError(f"{latex(node)} stands for two different formulas")


def _log_density(statement: Statement, derivation: Derivation) -> Expr:
    """Of every member, unless only one of them varies."""
    left = statement.left
    every = (
        isinstance(left, n.Indexed) and left.base in derivation.varying and not derivation.member
    )
    plates = [x for x in left.children[1:] if isinstance(x, Symbol)] if every else []
    return sum_over(plates, statement.law.log_density(left))


class _Judge:
    def __init__(self, derivation: Derivation, lines: list[Expr]) -> None:
        self._varying, self._bounds = derivation.varying, derivation.bounds
        lines = [transform(line, _power_inside) for line in lines]
        if derivation.member:
            symbol = derivation.varying[0]
            moved = replace(symbol, name=f"new {symbol.name}")
            lines = [_move_member(line, symbol, moved, derivation.member) for line in lines]
            self._varying = (moved,)
            self._bounds += tuple(
                Bound(*(x and substitute(x, {symbol: moved}) for x in bound))  # type: ignore[arg-type]
                for bound in self._bounds
            )
        self._lines = tuple(lines)
        self._trials: dict[tuple[bool, int], Trial] = {}

    def compare(self, at: int, proportional: bool) -> Comparison:
        for seed, attempt in enumerate(_ATTEMPTS):
            if (proportional, seed) not in self._trials:
                varying = self._varying if proportional else None
                bounds = self._bounds + (self._narrowed() if attempt == "narrow" else ())
                trial = Trial(self._lines, varying, bounds, seed, attempt == "positive")
                self._trials[proportional, seed] = trial
            trial = self._trials[proportional, seed]
            outcome = trial.compare(self._lines[at - 1], self._lines[at])
            if outcome.holds is not None:
                break
        return outcome

    def _narrowed(self) -> tuple[Bound, ...]:
        """As θ must be if the data lie within θ ± ½."""
        floors = {x.element: x.lower for x in self._bounds if isinstance(x.lower, n.Number)}
        reals = (x for x in self._varying if x.is_scalar and not (x.plates or x.domain.discrete))
        starts = {x: floors.get(x) or n.ONE / 2 for x in reals}
        return tuple(Bound(x, start, start + n.ONE / 4) for x, start in starts.items())


def _power_inside(node: Expr) -> Expr | None:
    """y log p as log p^y, which has a value when both are 0."""
    match node:
        case n.Mul((y, n.Call("log", (p,)))) if y.is_scalar:
            return log(p**y)
    return None


def _move_member(line: Expr, symbol: Symbol, moved: Symbol, member: tuple[Symbol, ...]) -> Expr:
    def value(at: tuple[Expr, ...]) -> Expr:
        tests = (n.Indicator(a, "=", b) for a, b in zip(at, member, strict=True))
        return n.Where(multiply_all(tests), moved[member], symbol[at])

    return replace_members(line, symbol, value)
