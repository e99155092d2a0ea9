"""Whether a density integrates, or sums, to one."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from scipy.integrate import quad
from scipy.optimize import minimize

from propto.expr.nodes import Domain, Expr, Integral, Symbol
from propto.model.model import Model
from propto.montecarlo.betting import Array
from propto.testing.ledger import assertion
from propto.testing.results import Finding, Result, Verdict
from propto.testing.sides import Sides, title_of
from propto.verify import limits, rules
from propto.verify.evaluate import evaluate
from propto.verify.limits import Undecided
from propto.verify.sizes import SMALLEST
from propto.verify.world import World

_POINTS = 4
_TOLERANCE = 1e-5
_TERMS = 600
_LIMITS = {
    Domain.REAL: (-math.inf, math.inf),
    Domain.POSITIVE: (0, math.inf),
    Domain.UNIT: (0, 1),
    Domain.CORRELATION: (-1, 1),
    Domain.COUNT: (0, math.inf),
    Domain.SIZE: (1, math.inf),
    Domain.BINARY: (0, 1),
}


def assert_normalised(
    density: Any,
    variable: Any,
    *,
    lower: Any = None,
    upper: Any = None,
    symbols: Model | Iterable[Any] = (),
    log: bool = False,
    seed: int = 0,
) -> Result:
    """Assert that a density has mass one, at several values of its other symbols.

    It is LaTeX, a SymPy expression or a Python function, which if `log` returns the logarithm. The
    limits are numbers or formulas, and default to those of the variable's domain.
    """
    __tracebackhide__ = True
    given = [x for x in (lower, upper) if x is not None and not isinstance(x, int | float)]
    sides = Sides.of((density, *given), symbols)
    symbol = sides.symbol(variable)
    if symbol.domain not in _LIMITS:
        raise ValueError(f"cannot integrate over a variable that is {symbol.domain.value}")
    read = iter(sides.formulas[1:])
    ends = [
        default if end is None else end if isinstance(end, int | float) else next(read)
        for end, default in zip((lower, upper), _LIMITS[symbol.domain], strict=True)
    ]

    def check() -> Result:
        masses = 0
        # A density's parameters are taken to be positive unless they are declared real.
        for ladder in (SMALLEST, 1):
            options = {"seed": seed * 7 + ladder, "points": _POINTS, "rounded": ladder == SMALLEST}
            world = sides.world(ladder, positive=True, **options)
            for k in range(_POINTS):
                mass = _mass(sides, symbol, ends, world.only([k], world.frame.arithmetic), log)
                if abs(mass - 1) > _TOLERANCE:
                    at = sides.shown(world, k, without=symbol)
                    details = (f"at {at}",) if at else ()
                    summary = f"its mass is {mass:.6g}, not 1"
                    return Result("", "quadrature", Verdict.WRONG, summary, details)
                masses += not math.isnan(mass)
        if masses < _POINTS:
            summary = "its mass cannot be computed: it diverges, or is undefined inside the limits"
            raise Finding(Verdict.INCONCLUSIVE, summary, "symbols= can narrow a parameter's domain")
        summary = f"would have seen a relative error of {_TOLERANCE:g}"
        return Result("", "quadrature", Verdict.HOLDS, summary, (f"at {masses} settings",))

    return assertion(f"{title_of(density)} integrates to one", seed, check)


def _mass(sides: Sides, symbol: Symbol, ends: list[Any], world: World, log: bool) -> float:
    """At a world of one point; NaN if it cannot be found."""
    density, shape = sides.formulas[0], world.drawn[symbol].shape[1:]
    lower, upper = (
        np.asarray(x if isinstance(x, int | float) else sides.values(x, world)[0], float)
        for x in ends
    )

    def logs(points: Array) -> Array:
        count = len(points)
        values = {x: a.repeat(count, 0) if a.ndim else a for x, a in world.drawn.items()}
        values[symbol] = points.reshape(count, *shape)
        sign, size = sides.logs(density, World.given(values, count), log)
        return np.where(sign < 0, np.nan, size)

    with np.errstate(all="ignore"):
        if not shape:
            return _on_a_line(logs, lower, upper, symbol.domain.discrete)
        if isinstance(density, Expr):
            try:
                return float(evaluate(Integral(symbol, density), world)[0])
            except Undecided:
                pass
        plane = math.prod(shape) <= 2 and symbol.domain is Domain.REAL
        return _in_a_plane(logs, math.prod(shape)) if plane else math.nan


def _on_a_line(logs: Callable[[Array], Array], lower: Array, upper: Array, whole: bool) -> float:
    if whole:
        terms = np.exp(logs(np.arange(lower, min(upper, lower + _TERMS) + 1)))
        ended = upper <= lower + _TERMS or terms[-1] * _TERMS < limits.CONVERGED
        return float(terms.sum()) if ended else math.nan

    def where_defined(points: Array) -> Array:
        """Code may overflow at the farthest nodes, where the convergence test shows no mass."""
        try:
            return logs(points)
        except Finding as finding:
            if not isinstance(finding.__cause__, ArithmeticError | ValueError):
                raise
            return (
                np.concatenate([*map(where_defined, points[:, None])])
                if len(points) > 1
                else np.full(1, np.nan)
            )

    for count in (193, 1537):
        points, log_weights = rules.line_nodes(where_defined, lower, upper, count, 0)
        terms = np.nan_to_num(np.exp(where_defined(points) + log_weights), nan=0, posinf=0)
        if rules.converged(terms) and terms.any():
            return float(terms.sum())
    return _adaptively(where_defined, points, terms)


def _adaptively(logs: Callable[[Array], Array], points: Array, terms: Array) -> float:
    """For a density with kinks or jumps, between the outermost nodes that carry any mass."""
    heavy = np.flatnonzero(terms > 1e-12 * terms.sum())
    if not len(heavy) or heavy[0] == 0 or heavy[-1] == len(terms) - 1:
        return math.nan
    breaks = points[heavy[0] - 1 : heavy[-1] + 2]

    def density(x: float) -> float:
        return float(np.exp(logs(np.array([x])))[0])

    inner = breaks[1 : -1 : 1 + len(breaks) // 10]
    mass, error, *_ = quad(density, *breaks[[0, -1]], points=inner, epsrel=1e-7, full_output=True)
    return float(mass) if error < _TOLERANCE / 10 * mass else math.nan


def _in_a_plane(logs: Callable[[Array], Array], size: int) -> float:
    """A double-exponential rule along each axis of the Laplace approximation."""
    peak = minimize(lambda x: -logs(x[None])[0], np.full(size, 0.1))
    root = np.linalg.cholesky((peak.hess_inv + peak.hess_inv.T) / 2 + 1e-12 * np.eye(size))
    t = np.linspace(-3.2, 3.2, 81)
    nodes, weights = np.sinh(np.sinh(t)), np.cosh(np.sinh(t)) * np.cosh(t) * (t[1] - t[0])
    grid = np.indices((len(t),) * size).reshape(size, -1)
    terms = np.exp(logs(peak.x + (root @ nodes[grid]).T)) * weights[grid].prod(0)
    terms = np.nan_to_num(terms * np.linalg.det(root))
    coarse = terms[(grid % 2 == 0).all(0)].sum() * 2**size
    return float(terms.sum()) if abs(coarse / terms.sum() - 1) < 1e-3 else math.nan
