"""Models built from nodes, each with the family that every unknown's conditional should have."""

from propto.expr import nodes as n
from propto.expr.build import exp, index, log, matrix, size, vector
from propto.expr.nodes import ONE, ZERO, Domain, Shape, Symbol
from propto.families import table as f
from propto.model.model import Model, Variable

N, P, J, K = size("n"), size("p"), size("J"), size("K")
i, j, k, col = index("i", N), index("j", J), index("k", K), index("j", P)


def real(name, *plates):
    return Symbol(name, plates=plates)


def positive(name, *plates):
    return Symbol(name, Domain.POSITIVE, plates=plates)


def count(name, *plates):
    return Symbol(name, Domain.COUNT, plates=plates)


def binary(name, *plates):
    return Symbol(name, Domain.BINARY, plates=plates)


def definite(name):
    return matrix(name, P, P, Domain.POSITIVE_DEFINITE)


def model(*statements):
    """The first statement is that of the data."""
    variables = [
        Variable(left.base, law, left.indices)
        if isinstance(left, n.Indexed)
        else Variable(left, law)
        for left, law in statements
    ]
    return Model(tuple(variables), frozenset({variables[0].symbol}))


a, b, c, d = map(positive, "abcd")
mu, m0 = real(r"\mu"), real("m_0")
sigma2, tau2, phi, lam = map(positive, (r"\sigma^2", r"\tau^2", r"\phi", r"\lambda"))
prob = Symbol("q", Domain.UNIT)
Y, X, beta, b0 = vector("Y", N), matrix("X", N, P), vector(r"\beta", P), vector("b_0", P)
Phi0, Sigma, Psi = definite(r"\Phi_0"), definite(r"\Sigma"), definite(r"\Psi_0")
nu0, SS0, kappa0 = positive(r"\nu_0"), positive("SS_0"), positive(r"\kappa_0")
y, x, yij = real("y", N), real("x", N), real("y", N, J)
rows, yvec = (Symbol(name, event=Shape(P, ONE), plates=(N,)) for name in "xy")
counts, visits, hits = count("y", N), count("y", N, J), binary("y", N)
theta, effect, means = real(r"\theta", J), real(r"\alpha", N), real(r"\mu", K)
z = Symbol("z", Domain.INDEX, plates=(N,), levels=K)
weights, variances = vector(r"\pi", K, Domain.SIMPLEX), positive(r"\sigma^2", K)
abundance, latent, present = count("N", N), real("z", N), binary("z", N)
scales, slopes, included = positive(r"\tau^2", P), real(r"\beta", P), binary(r"\gamma", P)
w, xij, flat = positive("w", N), real("x", N, P), f.IMPROPER(ZERO)
IG = (sigma2, f.INVERSE_GAMMA(a, b))
REGRESSION = (Y, f.NORMAL(X * beta, n.Identity(N) / phi))
switch = count("k")

MODELS = {
    "normal-gamma": (
        model(
            REGRESSION,
            (beta, f.NORMAL(b0, n.Inverse(phi * Phi0))),
            (phi, f.GAMMA(nu0 / 2, SS0 / 2)),
        ),
        {"beta": "Normal", "phi": "Gamma"},
    ),
    "semi-conjugate": (
        model((Y, f.NORMAL(X * beta, sigma2 * n.Identity(N))), (beta, f.NORMAL(b0, Sigma)), IG),
        {"beta": "Normal", "sigma2": "InverseGamma"},
    ),
    "reference": (
        model(REGRESSION, (beta, flat), (phi, f.IMPROPER(log(1 / phi)))),
        {"beta": "Normal", "phi": "Gamma"},
    ),
    "weighted rows": (
        model((y[i], f.NORMAL(rows[i].T * beta, sigma2 / w[i])), (beta, f.NORMAL(b0, Sigma)), IG),
        {"beta": "Normal", "sigma2": "InverseGamma"},
    ),
    "line": (
        model(
            (y[i], f.NORMAL(mu + real("s") * x[i], 1 / phi)),
            (mu, f.NORMAL(m0, c)),
            (real("s"), f.NORMAL(ZERO, d)),
            (phi, f.GAMMA(a, b)),
        ),
        {"mu": "Normal", "s": "Normal", "phi": "Gamma"},
    ),
    "normal-inverse-gamma": (
        model((y[i], f.NORMAL(mu, sigma2)), (mu, f.NORMAL(m0, sigma2 / kappa0)), IG),
        {"mu": "Normal", "sigma2": "InverseGamma"},
    ),
    "n-mixture": (
        model(
            (visits[i, j], f.BINOMIAL(abundance[i], prob)),
            (abundance[i], f.POISSON(lam)),
            (lam, f.GAMMA(a, b)),
            (prob, f.BETA(c, d)),
        ),
        {"N": None, "lambda_": "Gamma", "q": "Beta"},
    ),
    "one visit": (
        model((counts[i], f.BINOMIAL(abundance[i], prob)), (abundance[i], f.POISSON(lam))),
        {"N": "Poisson"},
    ),
    "crossed": (
        model(
            (yij[i, j], f.NORMAL(effect[i] + theta[j], sigma2)),
            (effect[i], f.NORMAL(ZERO, c)),
            (theta[j], f.NORMAL(mu, tau2)),
            (mu, flat),
            (tau2, f.SCALED_INVERSE_CHI_SQUARED(nu0, d)),
            IG,
        ),
        {
            **dict.fromkeys(("alpha", "theta", "mu"), "Normal"),
            **dict.fromkeys(("tau2", "sigma2"), "InverseGamma"),
        },
    ),
    "mixture": (
        model(
            (y[i], f.NORMAL(means[z[i]], variances[z[i]])),
            (z[i], f.CATEGORICAL(weights)),
            (weights, f.DIRICHLET(vector(r"\alpha", K, Domain.POSITIVE))),
            (means[k], f.NORMAL(m0, c)),
            (variances[k], f.INVERSE_GAMMA(a, b)),
        ),
        {"z": "Categorical", "pi": "Dirichlet", "mu": "Normal", "sigma2": "InverseGamma"},
    ),
    "normal-inverse-Wishart": (
        model(
            (yvec[i], f.NORMAL(beta, Sigma)),
            (beta, f.NORMAL(b0, Sigma / kappa0)),
            (Sigma, f.INVERSE_WISHART(nu0, Psi)),
        ),
        {"beta": "Normal", "Sigma": "InverseWishart"},
    ),
    "Wishart": (
        model((yvec[i], f.NORMAL(b0, n.Inverse(Sigma))), (Sigma, f.WISHART(nu0, Psi))),
        {"Sigma": "Wishart"},
    ),
    "lasso": (
        model(
            (Y, f.NORMAL(X * beta, sigma2 * n.Identity(N))),
            (beta, f.NORMAL(n.Filled(ZERO, P), sigma2 * n.Diag(n.Stack(col, scales[col], P)))),
            (scales[col], f.EXPONENTIAL(lam / 2)),
            (lam, f.GAMMA(c, d)),
            IG,
        ),
        {
            "beta": "Normal",
            "tau2": "ReciprocalInverseGaussian",
            "lambda_": "Gamma",
            "sigma2": "InverseGamma",
        },
    ),
    "spike and slab": (
        model(
            (y[i], f.NORMAL(n.Sum(col, included[col] * slopes[col] * xij[i, col], ONE, P), c)),
            (slopes[col], f.NORMAL(ZERO, d)),
            (included[col], f.BERNOULLI(prob)),
            (prob, f.UNIFORM(ZERO, ONE)),
        ),
        {"beta": "Normal", "gamma": "Bernoulli", "q": "Beta"},
    ),
    "probit": (
        model(
            (hits[i], f.BERNOULLI(n.Indicator(ZERO, "<", latent[i]))),
            (latent[i], f.NORMAL(rows[i].T * beta, ONE)),
            (beta, f.NORMAL(b0, Sigma)),
        ),
        {"z": "TruncatedNormal", "beta": "Normal"},
    ),
    "taxicab": (
        model((y[i], f.UNIFORM(ZERO, lam)), (lam, f.PARETO(a, b))),
        {"lambda_": "Pareto"},
    ),
    "window": (
        model((y[i], f.UNIFORM(mu - 1, mu + 1)), (mu, f.NORMAL(m0, c))),
        {"mu": "TruncatedNormal"},
    ),
    "exposure": (
        model((counts[i], f.POISSON(lam * w[i])), (lam, f.EXPONENTIAL(b))),
        {"lambda_": "Gamma"},
    ),
    "pumps": (
        model(
            (counts[i], f.POISSON(positive(r"\theta", N)[i] * w[i])),
            (positive(r"\theta", N)[i], f.GAMMA(a, b)),
            (a, f.EXPONENTIAL(ONE)),
            (b, f.GAMMA(c, d)),
        ),
        {"theta": "Gamma", "a": None, "b": "Gamma"},
    ),
    "change point": (
        model(
            (counts[i], f.POISSON(n.Where(n.Indicator(i, "<=", switch), lam, phi))),
            (lam, f.GAMMA(a, b)),
            (phi, f.GAMMA(c, d)),
            (switch, f.DISCRETE_UNIFORM(ONE, N)),
        ),
        {"lambda_": "Gamma", "phi": "Gamma", "k": None},
    ),
    "occupancy": (
        model(
            (binary("y", N, J)[i, j], f.BERNOULLI(present[i] * prob)),
            (present[i], f.BERNOULLI(Symbol(r"\psi", Domain.UNIT))),
            (prob, f.BETA(a, b)),
        ),
        {"z": "Bernoulli", "q": "Beta"},
    ),
    "log-linear": (
        model((counts[i], f.POISSON(exp(rows[i].T * beta))), (beta, f.NORMAL(b0, Sigma))),
        {"beta": None},
    ),
    "multinomial": (
        model(
            (vector("y", K, Domain.COUNT), f.MULTINOMIAL(count("m"), weights)),
            (weights, f.DIRICHLET(n.Filled(a, K))),
        ),
        {"pi": "Dirichlet"},
    ),
    "binomial": (
        model((count("y"), f.BINOMIAL(count("m"), prob)), (prob, f.BETA(a, b))),
        {"q": "Beta"},
    ),
}
