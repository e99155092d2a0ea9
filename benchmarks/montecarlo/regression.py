"""Semi-conjugate regression with n = 7 and p = 3, and a Gibbs sweep with a wrong rate."""

import numpy as np

TEXT = r"""
Let $X$ be an $n \times p$ matrix.
$$y \sim N(X\beta, \sigma^2 I_n), \quad \beta \sim N(m, V), \quad \sigma^2 \sim IG(a, b)$$
"""
CONSTANTS = {
    "X": np.random.default_rng(0).normal(size=(7, 3)),
    "m": np.array([1.0, -0.5, 0.3]),
    "V": np.array([[2.0, 0.5, 0.0], [0.5, 1.0, 0.3], [0.0, 0.3, 1.5]]),
    "a": 3.0,
    "b": 2.0,
}


def simulate(rng, size, X, m, V, a, b):
    """With `size` None, one draw and no batch axis."""
    batch = () if size is None else (size,)
    beta = m + rng.standard_normal((*batch, len(m))) @ np.linalg.cholesky(V).T
    sigma2 = b / rng.standard_gamma(a, batch)
    return {"beta": beta, "sigma2": sigma2, "y": data(rng, X, beta, sigma2)}


def data(rng, X, beta, sigma2):
    noise = rng.standard_normal((*np.shape(sigma2), len(X)))
    return beta @ X.T + np.sqrt(sigma2)[..., None] * noise


def log_likelihood(y, X, beta, sigma2):
    residual = y - beta @ X.T
    squares = np.einsum("...i,...i->...", residual, residual)
    return -(len(X) * np.log(sigma2) + squares / sigma2) / 2


def sweep_with(error):
    """The rate of σ² is too large by the relative error. It takes a batch or a single draw."""

    def sweep(rng, y, X, sigma2, m, V, a, b):
        variance = np.asarray(sigma2)[..., None]
        root = np.linalg.cholesky(X.T @ X / variance[..., None] + np.linalg.inv(V))
        linear = (y @ X / variance + np.linalg.solve(V, m))[..., None]
        white = np.linalg.solve(root, linear) + rng.standard_normal(linear.shape)
        beta = np.linalg.solve(root.mT, white)[..., 0]
        rate = (1 + error) * (b + ((y - beta @ X.T) ** 2).sum(-1) / 2)
        return {"beta": beta, "sigma2": rate / rng.standard_gamma(a + len(X) / 2, rate.shape)}

    return sweep
