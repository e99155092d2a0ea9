"""The course's regression models, run forwards with SciPy: from the prior down to the data.

Nothing here knows a posterior. Each model has two settings, since few data and a vague prior hide
other errors than a tight prior does. No constant is 0 or 1, and no two sizes are equal.
"""

import inspect

import numpy as np
from scipy import stats

from propto.testing import Simulator


def _regression_setting(n, p, s, seed, **scalars):
    rng = np.random.default_rng(seed)
    arrays = {
        "X": rng.normal(0.3, 0.8, (n, p)),
        "X_star": rng.normal(0.3, 1.5, (s, p)),
        "lambda_": rng.normal(1, 1, p),
        "b_0": rng.normal(1.5, 0.5, p),
        "Phi_0": stats.wishart(p + 3, (np.eye(p) + 0.5) / p).rvs(random_state=rng),
    }
    return {"n": n, "p": p, **arrays, **scalars}


REGRESSION = [
    _regression_setting(5, 2, 3, 1, nu_0=3.0, SS_0=7.0, g=2.5, kappa=3.0, alpha=1.7, b=2.5),
    _regression_setting(6, 3, 2, 2, nu_0=24.0, SS_0=6.0, g=0.6, kappa=0.4, alpha=14.0, b=4.0),
]


def normal(rng, mean, precision, phi):
    """One vector for each φ, with precision φ × `precision`."""
    noise = stats.multivariate_normal(cov=np.linalg.inv(precision)).rvs(len(phi), rng)
    return mean + noise.reshape(len(phi), -1) / np.sqrt(phi)[:, None]


def log_normal(x, mean, precision, phi):
    standard = stats.multivariate_normal(cov=np.linalg.inv(precision))
    return standard.logpdf((x - mean) * np.sqrt(phi)[:, None]) + x.shape[1] / 2 * np.log(phi)


def precision_prior(nu_0, SS_0):
    return stats.gamma(nu_0 / 2, scale=2 / SS_0)


def responses(rng, X, beta, phi):
    return stats.norm.rvs(beta @ X.T, 1 / np.sqrt(phi)[:, None], random_state=rng)


def log_likelihood(Y, X, beta, phi):
    return stats.norm.logpdf(Y, beta @ X.T, 1 / np.sqrt(phi)[:, None]).sum(1)


def normal_gamma(settings=REGRESSION, conjugate=True):
    """β has precision φΦ₀ if the prior is conjugate, and Φ₀ if it is semi-conjugate."""

    def simulate(rng, size, X, b_0, Phi_0, nu_0, SS_0):
        phi = precision_prior(nu_0, SS_0).rvs(size, rng)
        beta = normal(rng, b_0, Phi_0, phi**conjugate)
        return {"phi": phi, "beta": beta, "Y": responses(rng, X, beta, phi)}

    def log_prior(beta, phi, b_0, Phi_0, nu_0, SS_0):
        of_beta = log_normal(beta, b_0, Phi_0, abs(phi) ** conjugate)
        return precision_prior(nu_0, SS_0).logpdf(phi) + of_beta

    return Simulator(
        simulate,
        observed=["Y"],
        constants=settings,
        log_likelihood=log_likelihood,
        log_prior=log_prior,
    )


NORMAL_GAMMA = normal_gamma()
SEMICONJUGATE = normal_gamma(conjugate=False)
G_PRIOR = normal_gamma([x | {"Phi_0": x["X"].T @ x["X"] / x["g"]} for x in REGRESSION])
RIDGE = normal_gamma(
    [x | {"Phi_0": x["kappa"] * np.eye(x["p"]), "b_0": np.zeros(x["p"])} for x in REGRESSION]
)


def with_future(simulator):
    """Adds new responses at X*, and the linear combination λᵀβ."""

    def simulate(rng, size, **constants):
        wanted = inspect.signature(simulator.simulate).parameters
        state = simulator.simulate(rng, size, **{x: constants[x] for x in wanted if x in constants})
        future = responses(rng, constants["X_star"], state["beta"], state["phi"])
        return state | {"Y_star": future, "combination": state["beta"] @ constants["lambda_"]}

    return Simulator(simulate, observed=["Y"], constants=simulator.constants)


def _moving_prior(rng, size, X, b_0, Phi_0, nu_0, SS_0):
    b_0 = stats.norm.rvs(b_0, size=(size, len(b_0)), random_state=rng)
    return NORMAL_GAMMA.simulate(rng, size, X, b_0, Phi_0, nu_0, SS_0) | {"centre": b_0}


MOVING_PRIOR = Simulator(_moving_prior, observed=["centre"], constants=REGRESSION)
"""The prior mean is drawn too, so that a prior predictive has something to depend on."""


def variance_model(prior):
    """Semi-conjugate regression in σ², whose law is `prior(alpha, b)`."""

    def simulate(rng, size, X, mu_beta, Sigma_beta, alpha, b):
        sigma2 = prior(alpha, b).rvs(size, rng)
        beta = stats.multivariate_normal(mu_beta, Sigma_beta).rvs(size, rng)
        return {"sigma2": sigma2, "beta": beta, "Y": responses(rng, X, beta, 1 / sigma2)}

    def log_prior(beta, sigma2, mu_beta, Sigma_beta, alpha, b):
        of_beta = stats.multivariate_normal(mu_beta, Sigma_beta).logpdf(beta)
        return prior(alpha, b).logpdf(sigma2) + of_beta

    renamed = {"mu_beta": "b_0", "Sigma_beta": "Phi_0", "nu": "alpha", "s2": "b"}
    return Simulator(
        simulate,
        observed=["Y"],
        constants=[x | {new: x[old] for new, old in renamed.items()} for x in REGRESSION],
        log_likelihood=lambda Y, X, beta, sigma2: log_likelihood(Y, X, beta, 1 / abs(sigma2)),
        log_prior=log_prior,
    )


INVERSE_GAMMA = variance_model(lambda alpha, b: stats.invgamma(alpha, scale=b))
RECIPROCAL = variance_model(lambda alpha, b: stats.invgamma(alpha, scale=1 / b))
SCALED_CHI_SQUARED = variance_model(lambda nu, s2: stats.invgamma(nu / 2, scale=nu * s2 / 2))


def _until(size, draw):
    """The first `size` of the draws that are kept; `draw` returns some, and which to keep."""
    kept = []
    while sum(len(x["phi"]) for x in kept) < size:
        state, keep = draw(20_000)
        kept.append({name: x[keep] for name, x in state.items()})
    return {name: np.concatenate([x[name] for x in kept])[:size] for name in state}


def improper(power):
    """The prior φ^(power(p) - 1), flat in β, on a wide window.

    Only data sets far from its edges are kept. A choice made by the data leaves the posterior as
    it is, and theirs has under 1e-6 of its mass outside the window.
    """

    def simulate(rng, size, X, p):
        rate = power(p)
        depth = stats.truncexpon(20 * rate, scale=1 / rate) if rate else stats.uniform(0, 20)

        def draw(count):
            phi = np.exp(6 - depth.rvs(count, rng))
            beta = stats.uniform(-1e4, 2e4).rvs((count, p), rng)
            Y = responses(rng, X, beta, phi)
            fit, squares, *_ = np.linalg.lstsq(X, Y.T)
            inside = (abs(np.log(squares)) < 2.2) & (abs(fit).max(0) < 9e3)
            return {"phi": phi, "beta": beta, "Y": Y}, inside

        return _until(size, draw)

    return Simulator(
        simulate,
        observed=["Y"],
        constants=REGRESSION,
        log_likelihood=log_likelihood,
        log_prior=lambda phi, p: np.where(phi > 0, (power(p) - 1) * np.log(phi), -np.inf),
    )


JEFFREYS = improper(lambda p: p / 2)
INDEPENDENT_JEFFREYS = improper(lambda p: 0)


def _unit_information_setting(setting):
    X, n, p = setting["X"], setting["n"], setting["p"]
    Y = stats.norm.rvs(X @ setting["b_0"], 1.7, random_state=n)
    fit, (squares,), *_ = np.linalg.lstsq(X, Y)
    prior = {"b_0": fit, "Phi_0": X.T @ X / n, "nu_0": 1.0, "SS_0": squares / (n - p)}
    return setting | prior | {"Y": Y}


def _given_the_data(rng, size, Y, X, n, p, b_0, Phi_0, nu_0, SS_0):
    """A prior that depends on the data cannot make them, so its draws face a rejection step."""
    highest = log_likelihood(Y, X, b_0[None], np.array([n / (n - p) / SS_0]))

    def draw(count):
        phi = precision_prior(nu_0, SS_0).rvs(count, rng)
        beta = normal(rng, b_0, Phi_0, phi)
        keep = log_likelihood(Y, X, beta, phi) - highest > -stats.expon.rvs(
            size=count, random_state=rng
        )
        return {"phi": phi, "beta": beta}, keep

    return _until(size, draw)


UNIT_INFORMATION = Simulator(
    _given_the_data,
    observed=[],
    constants=[_unit_information_setting(x) for x in REGRESSION],
    log_likelihood=log_likelihood,
    log_prior=NORMAL_GAMMA.log_prior,
)


def _mixture(rng, size, X, w, b, Phi, nu, SS):
    z = stats.rv_discrete(values=(range(len(w)), w)).rvs(size=size, random_state=rng)
    components = zip(b, Phi, nu, SS, strict=True)
    each = np.array([NORMAL_GAMMA.simulate(rng, size, X, *prior)["Y"] for prior in components])
    return {"z": z, "Y": each[z, np.arange(size)]}


def _mixture_setting(setting):
    scales = np.array([0.3, 1.2, 4.0, 9.0])
    return {
        "X": setting["X"],
        "w": np.array([0.5, 0.1, 0.25, 0.15]),
        "b": setting["b_0"] * np.array([[1.2], [0.5], [0.9], [1.1]]),
        "Phi": setting["Phi_0"] * scales[:, None, None],
        "nu": setting["nu_0"] * np.array([0.8, 2.5, 1.4, 0.5]),
        "SS": setting["SS_0"] * np.array([0.5, 3.0, 0.6, 1.5]),
    }


MIXTURE = Simulator(_mixture, observed=["Y"], constants=[_mixture_setting(x) for x in REGRESSION])


def _zellner_siow(rng, size, X, n, b_0, nu_0, SS_0):
    phi = precision_prior(nu_0, SS_0).rvs(size, rng)
    tau = stats.gamma(1 / 2, scale=2 / n).rvs(size, rng)
    return {"phi": phi, "tau": tau, "beta": normal(rng, b_0, X.T @ X, tau * phi)}


ZELLNER_SIOW = Simulator(
    _zellner_siow,
    observed=["phi"],
    constants=REGRESSION,
    log_likelihood=lambda beta, tau, phi, X, b_0: log_normal(beta, b_0, X.T @ X, abs(tau) * phi),
    log_prior=lambda tau, n: stats.gamma.logpdf(tau, 1 / 2, scale=2 / n),
)


def _scale_mixture(rng, size, Sigma, nu, sigma2_hat):
    m = stats.norm.rvs(size=(size, len(Sigma)), random_state=rng)
    phi = precision_prior(nu, nu * sigma2_hat).rvs(size, rng)
    return {"m": m, "phi": phi, "theta": normal(rng, m, np.linalg.inv(Sigma), phi)}


SCALE_MIXTURE = Simulator(
    _scale_mixture,
    observed=["m"],
    constants=[{"Sigma": x["Phi_0"], "nu": x["nu_0"], "sigma2_hat": x["g"]} for x in REGRESSION],
)


def _natural(rng, size, A):
    """A third of A is the prior's precision. The log joint is -βᵀAβ/2 + bᵀβ, plus terms in b."""
    beta = normal(rng, 0, A / 3, np.ones(size))
    return {
        "beta": beta,
        "b": normal(rng, beta @ A * 2 / 3, np.linalg.inv(A * 2 / 3), np.ones(size)),
    }


NATURAL = Simulator(
    _natural,
    observed=["b"],
    constants=[{"A": x["Phi_0"]} for x in REGRESSION],
    log_likelihood=lambda beta, b: (b * beta).sum(1),
    log_prior=lambda beta, A: -(beta @ A * beta).sum(1) / 2,
)
