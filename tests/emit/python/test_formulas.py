"""Generated formulas against the evaluator, and against mpmath where floats are strained."""

import inspect
import tracemalloc

import mpmath
import numpy as np
import pytest

from propto.emit.python.formulas import Function, formula_module
from propto.emit.python.terms import EmitError
from propto.expr import nodes as e
from propto.expr.build import binomial, exp, gamma, index, log, matrix, size, sqrt, sum_over, vector
from propto.expr.names import python_name
from propto.expr.nodes import ONE, ZERO, Det, Domain, Identity, Inverse, Named, Symbol, Trace
from propto.verify.evaluate import evaluate
from propto.verify.world import World

n, p, s, K = size("n"), size("p"), size("s"), size("K")
i, j, k = index("i", n), index("j", p), index("k", K)
X, Z, Y, b_0 = matrix("X", n, p), matrix("Z", s, p), vector("Y", n), vector("b_0", p)
Phi_0, S = (matrix(name, p, p, Domain.POSITIVE_DEFINITE) for name in (r"\Phi_0", "S"))
V, A = matrix("V", n, n, Domain.POSITIVE_DEFINITE), matrix("A", p, p)
w, a, c = vector("w", n, Domain.POSITIVE), Symbol("a", Domain.POSITIVE), Symbol("c")
q = Symbol("q", Domain.UNIT)
x, y = Symbol("x", event=e.Shape(p, ONE), plates=(n,)), Symbol("y", plates=(n,))
t, u = Symbol("t", Domain.POSITIVE, plates=(n,)), Symbol("u", plates=(p, n))
z, mu = Symbol("z", Domain.INDEX, plates=(n,), levels=K), Symbol(r"\mu", plates=(K,))

Phi_n = Named(r"\Phi_n", X.T * X + Phi_0)
b_n = Named("b_n", Inverse(Phi_n) * (X.T * Y + Phi_0 * b_0))
SS_n = Named("SS_n", a + (Y - X * b_n).T * (Y - X * b_n) + (b_n - b_0).T * Phi_0 * (b_n - b_0))
P = Named("P_X", X * Inverse(X.T * X) * X.T)
beta_hat = Inverse(X.T * X) * X.T * Y
SSE = Y.T * (Identity(n) - P) * Y
SPREAD = Identity(s) + Z * Inverse(Phi_n) * Z.T
in_k = e.Indicator(z[i], "=", k)

EXPRESSIONS = [
    *(b_n, SS_n, beta_hat, SSE, SPREAD, P, Inverse(Phi_n), log(Det(Phi_n)), Det(a * Phi_n)),
    b_n.T * Phi_n * b_n,
    Inverse(X.T * X / a + Inverse(S)) * (X.T * Y / a + Inverse(S) * b_0),
    Inverse(X.T * Inverse(V) * X + a * Identity(p)) * (X.T * Inverse(V) * Y + b_0),
    Inverse(X.T * e.Diag(w) * X + Phi_0) * (X.T * e.Diag(w) * Y + Z.T * Z * b_0),
    Inverse(sum_over([i], t[i] * x[i] * x[i].T) + S) * sum_over([i], t[i] * x[i] * y[i]),
    Inverse(c * X.T * X + S) * b_0,
    Inverse(Inverse(X.T * X) + Inverse(Phi_0)) * b_0,
    Inverse(A) * b_0 - (b_0.T * Inverse(A)).T,
    b_0.T * Inverse(A.T) * S,
    Inverse(a * Identity(p)) * b_0 + Inverse(e.Diag(b_0)) * b_0,
    b_0 * b_0.T * S * b_0 + A * b_0 * (Y.T * Y),
    S * b_0 * Y.T * X * A,
    X * e.Diag(b_0) + e.Diag(w) * X,
    Det(A) + Trace(Inverse(S) * A) + log(Det(Inverse(S) * a)) + log(Det(e.Diag(w))),
    A**2 + S ** (ONE / 2) + S**-ONE,
    e.Kronecker(A, b_0) * b_0,
    e.Vec(X) + e.Kronecker(b_0, Y),
    e.Blocks((a * X.T * X, b_0, b_0.T, n / 2), 2),
    sum_over([i], (y[i] - x[i].T * b_0) ** 2 / a),
    sum_over([i, j], u[j, i] * e.Element(X, i, j) * j - c),
    sum_over([k], mu[k] * sum_over([i], in_k * (y[i] - mu[k]) ** 2)),
    sum_over([k], mu[k] * sum_over([i], in_k * x[i] * x[i].T)),
    sum_over([i, k], in_k * mu[k] * y[i]) + sum_over([i], mu[z[i]] * t[i]),
    sum_over([i], Inverse(S) * x[i]) + sum_over([i], t[i] * Identity(p)) * b_0,
    sum_over([j], j * sum_over([i], e.Where(e.Indicator(i, "<=", j), y[i], c * t[i]))),
    sum_over([j], j * sum_over([i], e.Indicator(j, "<=", i) * y[i])),
    sum_over([i, j], e.Indicator(i, "<", j) * u[j, i]),
    e.Sum(i, y[i] - y[i - 1] * i, e.as_expr(2), n),
    e.Maximum(i, y[i], ONE, n) * e.Product(i, t[i], ONE, n) + log(e.Product(i, t[i], ONE, n)),
    e.Stack(i, x[i] * y[i], n) + e.Filled(c, n, p),
    e.Where(e.Indicator(c, "<", ZERO), b_0, -b_0) - (c - (a - q)) * b_0 / (a * q),
    -(c**2) + (-c) ** 2 + a**-c - 2 ** (a / 3) + (a**c) ** q,
    gamma(a + 400) / gamma(a + 399) * sqrt(Det(S)) * a ** (n / 2),
    gamma(-q) / gamma(a),
    -(Det(S) * -a),
    sqrt(e.as_expr(10) ** 20) * a,
    log(binomial(n, p) * q**p * (1 - q) ** (n - p)) + log(c**2) + log(1 - exp(c) / (1 + exp(c))),
    *(
        e.Call(name, (q, a, a + 1)[:arity])
        for name, arity in e.FUNCTIONS.items()
        if "multi" not in name
    ),
    log(e.Call("multigamma", (a + n, p))),
]


@pytest.mark.parametrize("expression", EXPRESSIONS, ids=lambda x: str(EXPRESSIONS.index(x)))
def test_code_agrees_with_the_evaluator(expression, load):
    function = load(formula_module("", [Function("f", "", {"v": expression})])).f
    world = World(seed=2, points=1, sizes={n: 7, p: 3, s: 2, K: 4})
    expected = np.squeeze(evaluate(expression, world))
    values = {python_name(k.name): np.squeeze(v) for k, v in world.drawn.items()}
    values["first_label"] = 1
    given = {name: values[name] for name in inspect.signature(function).parameters}
    assert function(**given) == pytest.approx(expected, rel=1e-8, abs=1e-10)


@pytest.fixture(scope="module")
def regression(load):
    results = {"b_n": b_n, "SS_n": SS_n, "log_det": log(Det(Phi_n)), "fit": beta_hat, "SSE": SSE}
    return load(formula_module("Regression.", [Function("posterior", "NG.", results)])).posterior


def test_an_ill_conditioned_design_and_a_large_mean_lose_nothing(regression):
    rng = np.random.default_rng(0)
    left = np.linalg.qr(np.column_stack([np.ones(30), rng.normal(size=(30, 2))])).Q
    design = left * [1e3, 1, 1e-4] @ np.linalg.qr(rng.normal(size=(3, 3))).Q
    response = 1e8 + design @ [1, 2, 3] + rng.normal(size=30)
    found = regression(X=design, Y=response, Phi_0=1e-12 * np.eye(3), b_0=np.ones(3), a=1)
    with mpmath.workdps(60):
        D, r, prior = mpmath.matrix(design), mpmath.matrix(response), mpmath.mpf(1e-12)
        precision = D.T * D + prior * mpmath.eye(3)
        mean = precision**-1 * (D.T * r + prior * mpmath.ones(3, 1))
        squares = 1 + (r.T * r)[0] + 3 * prior - (mean.T * precision * mean)[0]
        errors = (r.T * r - r.T * D * (D.T * D) ** -1 * D.T * r)[0]
        assert found.b_n == pytest.approx([float(x) for x in mean], rel=1e-7)
        assert (found.SS_n, found.SSE) == pytest.approx((float(squares), float(errors)), rel=1e-7)
        assert found.log_det == pytest.approx(float(mpmath.log(mpmath.det(precision))), abs=1e-8)


def test_memory_is_linear_in_the_rows(regression):
    rng = np.random.default_rng(0)
    design, response = rng.normal(size=(10**6, 2)), rng.normal(size=10**6)
    tracemalloc.start()
    found = regression(X=design, Y=response, Phi_0=np.eye(2), b_0=np.zeros(2), a=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * design.nbytes
    assert pytest.approx(10**6, rel=0.01) == found.SSE


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"Y": np.ones(5)}, r"Y must have shape \(n\) with n = 4, as in X"),
        ({"Y": np.ones((4, 1))}, r"Y must have shape \(n\)"),
        ({"Y": [1, 2, np.nan, 4]}, "Y holds a NaN"),
        ({"Y": np.ma.masked_equal([1, 2, 3, 4], 2)}, "Y holds a NaN, a masked"),
        ({"Y": list("abcd")}, "Y must be real numbers"),
        ({"a": -1}, "a must be positive"),
        ({"Phi_0": [[1, 2], [2, 1]]}, "Phi_0 must be symmetric and positive definite"),
        ({"X": np.ones((4, 2))}, "full column rank"),
    ],
)
def test_bad_arguments_are_named(regression, change, message):
    good = {"X": np.eye(4, 2), "Y": np.ones(4), "Phi_0": np.eye(2), "b_0": np.ones(2), "a": 1}
    with pytest.raises(ValueError, match=message):
        regression(**good | change)


def test_text_stays_text(load):
    text = 'x"""\nraise SystemExit\n"""\\ \x00' + " long," * 40
    awkward = Symbol("np") + Symbol("checked") + Symbol('a"); b("')
    module = load(formula_module(text, [Function("f(); g", text, {"v": awkward})]))
    assert "raise SystemExit" in module.__doc__
    assert module.f_g(np_=1, checked_=2, a_b=3) == 6


def test_an_integral_is_refused():
    with pytest.raises(EmitError, match="integral"):
        formula_module("", [Function("f", "", {"v": e.Integral(c, exp(-(c**2)) * a)})])


def test_an_export_may_share_a_routines_name(load):
    module = load(formula_module("", [Function("least_squares", "", {"v": beta_hat})]))
    assert module.least_squares(X=np.eye(3, 2), Y=[1, 2, 3]) == pytest.approx([1, 2])


def test_a_results_conditions_are_checked(load):
    module = load(formula_module("", [Function("f", "", {"v": SSE}, positive=(n - p, X.T * X))]))
    with pytest.raises(ValueError, match="needs n - p > 0"):
        module.f(X=np.eye(2), Y=[1, 2])
    with pytest.raises(ValueError, match="positive definite; check X"):
        module.f(X=np.ones((3, 2)), Y=[1, 2, 4])
