"""Applies a generated formula to each of a batch of data sets, and makes laws of the results."""

import inspect

import numpy as np
from scipy import stats
from scipy.special import gammaln


def each(formula, random, constants):
    """The formula's results for each draw of the random variables, stacked field by field."""
    wanted = inspect.signature(formula).parameters
    fixed = {name: x for name, x in constants.items() if name in wanted and name not in random}
    used = {name: x for name, x in random.items() if name in wanted}
    size = len(next(iter(random.values()), [None]))
    if used:
        results = [
            formula(**fixed, **{name: x[k] for name, x in used.items()}) for k in range(size)
        ]
    else:
        results = [formula(**fixed)] * size
    if isinstance(results[0], tuple):
        return type(results[0])(*map(np.array, zip(*results, strict=True)))
    return np.array(results)


def gamma(shape, rate):
    return stats.gamma(shape, scale=1 / rate)


def inverse_gamma(shape, scale):
    return stats.invgamma(shape, scale=scale)


def normal(mean, variance):
    return stats.norm(mean, np.sqrt(variance)) if np.ndim(mean) < 2 else Elliptical(mean, variance)


def student(df, location, scale):
    if np.ndim(location) < 2:
        return stats.t(df, location, np.sqrt(scale))
    return Elliptical(location, scale, df)


class Elliptical:
    """A batch of multivariate normal or Student-t laws; SciPy's take one at a time."""

    def __init__(self, location, scale, df=None):
        if not np.allclose(scale, scale.mT):
            raise ValueError("the scale matrix is not symmetric")
        self.location, self.root, self.df = location, np.linalg.cholesky(scale), df

    def rvs(self, size, random_state):
        noise = self.root @ random_state.standard_normal((size, *self.location.shape, 1))
        if self.df is None:
            return self.location + noise[..., 0]
        precision = random_state.chisquare(self.df, noise.shape[:2]) / self.df
        return self.location + noise[..., 0] / np.sqrt(precision)[..., None]

    def logpdf(self, x):
        size, df = x.shape[-1], self.df
        squares = (np.linalg.solve(self.root, (x - self.location)[..., None]) ** 2).sum((-2, -1))
        volume = np.log(np.diagonal(self.root, axis1=-2, axis2=-1)).sum(-1)
        if df is None:
            return -(size * np.log(2 * np.pi) + squares) / 2 - volume
        constant = gammaln((df + size) / 2) - gammaln(df / 2) - size / 2 * np.log(df * np.pi)
        return constant - volume - (df + size) / 2 * np.log1p(squares / df)
