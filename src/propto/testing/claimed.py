"""One interface to whatever a user's function returns as a distribution."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import stats

from propto.families.draws import draw_position
from propto.montecarlo.betting import Array
from propto.montecarlo.calibration import randomised
from propto.testing.calling import number_text
from propto.testing.results import Finding, Verdict

_NOT_UNDERSTOOD = "a SciPy distribution, a list of them, or an array of probabilities"


class Claimed(ABC):
    """A distribution for an array of a known shape, whose parts may be independent."""

    shape: tuple[int, ...]
    discrete: bool
    entrywise = False
    """Whether every entry is independent of the others and has a cdf."""

    @abstractmethod
    def draws(self, rng: np.random.Generator, count: int) -> Array:
        """Of shape (count, *shape)."""

    @abstractmethod
    def log_density(self, values: Array) -> Array:
        """For values of shape (count, *shape), the terms: (count, *some leading axes of shape)."""

    def uniforms(self, values: Array, rng: np.random.Generator) -> Array:
        """The probability-integral transform of each entry, if `entrywise`."""
        raise NotImplementedError

    def limits(self) -> tuple[Array, Array]:
        """The ends of each entry's support, where they are known."""
        return np.full(self.shape, -np.inf), np.full(self.shape, np.inf)


def claimed_from(returned: Any, shape: tuple[int, ...]) -> Claimed:
    """Raises `Finding` if it is a distribution for something of another shape."""
    if isinstance(returned, stats.rv_continuous | stats.rv_discrete) and returned.numargs:
        raise TypeError(f"the function must call {returned.name} with its parameters")
    if isinstance(returned, list | tuple) and not shape:
        returned = np.array(returned)
    if isinstance(returned, np.ndarray) and returned.dtype != object:
        return _Table(returned, shape)
    if isinstance(returned, list | tuple | np.ndarray):
        if shape[:1] != (len(returned),):
            raise _misfit(f"a list of {len(returned)}", shape)
        return _Members([claimed_from(member, shape[1:]) for member in returned], shape)
    if type(returned).__name__ == "multinomial_frozen" and np.shape(returned.p)[:-1] == shape:
        return _Table(returned.p * (returned.n == 1)[..., None], shape)
    if not any(hasattr(returned, name) for name in ("logpdf", "logpmf")):
        raise TypeError(f"the function must return {_NOT_UNDERSTOOD}, not {returned!r:.60}")
    return _Entrywise(returned, shape) if hasattr(returned, "support") else _Joint(returned, shape)


def _called(method: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    try:
        return method(*arguments, **keywords)
    except Exception as error:
        summary = f"the claimed distribution raised {type(error).__name__}: {error}"
        raise Finding(Verdict.RAISED, summary) from error


def _misfit(what: str, shape: tuple[int, ...]) -> Finding:
    return Finding(Verdict.UNDEFINED, f"the claim is {what}, but the variable has shape {shape}")


class _Entrywise(Claimed):
    """A univariate distribution, classic or new-style, whose parameters may be arrays."""

    entrywise = True

    def __init__(self, distribution: Any, shape: tuple[int, ...]) -> None:
        self._distribution, self.shape = distribution, shape
        self._classic = hasattr(distribution, "rvs")
        self.discrete = (
            not hasattr(getattr(distribution, "dist", distribution), "pdf")
            if self._classic
            else any("Discrete" in base.__name__ for base in type(distribution).__mro__)
        )
        self._limits = distribution.support()
        self._own = np.shape(self._limits[0])
        aligned = zip(self._own[::-1], shape[::-1], strict=False)
        extra = self._own[: max(len(self._own) - len(shape), 0)]
        if math.prod(extra) > 1 or any(own not in (1, wanted) for own, wanted in aligned):
            raise _misfit(f"for shape {self._own}", shape)
        if np.isnan(self._limits).any():
            raise Finding(Verdict.UNDEFINED, f"the claim has NaN or invalid parameters: {self}")

    def draws(self, rng: np.random.Generator, count: int) -> Array:
        if self._classic:
            return _called(self._distribution.rvs, size=(count, *self.shape), random_state=rng)
        return self._distribution.icdf(rng.random((count, *self.shape)))

    def log_density(self, values: Array) -> Array:
        return (self._distribution.logpmf if self.discrete else self._distribution.logpdf)(values)

    def uniforms(self, values: Array, rng: np.random.Generator) -> Array:
        up_to = np.reshape(self._distribution.cdf(values), self.shape)
        if not self.discrete:
            return up_to
        return randomised(up_to - self._distribution.pmf(values).reshape(self.shape), up_to, rng)

    def limits(self) -> tuple[Array, Array]:
        lower, upper = (
            np.zeros(self.shape) + np.squeeze(x)[()]
            if np.size(x) == 1
            else np.broadcast_to(x, self.shape)
            for x in self._limits
        )
        return lower, upper

    def __str__(self) -> str:
        frozen = self._distribution
        if not hasattr(frozen, "kwds"):
            return "a table of probabilities" if self._classic else str(frozen)
        arguments = [number_text(x, 10) for x in frozen.args]
        arguments += [f"{name}={number_text(x, 10)}" for name, x in frozen.kwds.items()]
        return f"{frozen.dist.name}({', '.join(arguments)})"


class _Joint(Claimed):
    """A multivariate distribution, or any object with `rvs` and `logpdf` or `logpmf`."""

    def __init__(self, distribution: Any, shape: tuple[int, ...]) -> None:
        self._distribution, self.shape = distribution, shape
        self.discrete = not hasattr(distribution, "logpdf")
        self._log = distribution.logpmf if self.discrete else distribution.logpdf
        self._name = type(distribution).__name__.removesuffix("_frozen")
        if not hasattr(distribution, "rvs") and self._name != "dirichlet_multinomial":
            raise TypeError(f"the function must return {_NOT_UNDERSTOOD}: this one has no rvs")

    def draws(self, rng: np.random.Generator, count: int) -> Array:
        if self._name == "dirichlet_multinomial":  # SciPy cannot draw from it
            weights = rng.standard_gamma(self._distribution.alpha, (count, *self.shape))
            trials = np.asarray(self._distribution.n, int)
            return rng.multinomial(trials, weights / weights.sum(-1, keepdims=True))
        size = (count, *self.shape[:-1]) if self._name == "multinomial" else count
        found = np.asarray(_called(self._distribution.rvs, size=size, random_state=rng))
        if found.size != count * math.prod(self.shape):
            raise _misfit(f"for shape {found.shape[1:]}", self.shape)
        return found.reshape(count, *self.shape)

    def log_density(self, values: Array) -> Array:
        if self._name in ("multivariate_normal", "multivariate_t") and len(self.shape) == 1:
            return _called(self._log, values)
        return np.array([self._one(x) for x in values])

    def _one(self, value: Array) -> Array:
        try:
            return self._log(value)
        except ValueError:  # how SciPy's Dirichlet and Wishart say "outside the support"
            return -np.inf

    def __str__(self) -> str:
        named = ("df", "mean", "loc", "cov", "shape", "scale", "alpha", "n", "p")
        found = {name: getattr(self._distribution, name, None) for name in named}
        arguments = [
            f"{name}={number_text(x, 10)}"
            for name, x in found.items()
            if x is not None and not callable(x)
        ]
        return f"{self._name}({', '.join(arguments)})"


class _Table(Claimed):
    """Probabilities of 0, 1, 2, … along the last axis."""

    entrywise = discrete = True

    def __init__(self, probabilities: Array, shape: tuple[int, ...]) -> None:
        if probabilities.ndim == 0 or probabilities.shape[:-1] not in (shape, ()):
            raise TypeError(f"the function must return {_NOT_UNDERSTOOD} along a last axis")
        if not ((probabilities >= 0).all() and np.allclose(probabilities.sum(-1), 1, 0, 1e-9)):
            summary = "the function returned numbers that are not probabilities adding up to one"
            raise Finding(Verdict.UNDEFINED, summary, f"it must return {_NOT_UNDERSTOOD}")
        self._table = np.broadcast_to(probabilities, (*shape, probabilities.shape[-1]))
        self._values, self.shape = np.arange(probabilities.shape[-1]), shape

    def draws(self, rng: np.random.Generator, count: int) -> Array:
        return draw_position(rng, np.broadcast_to(self._table, (count, *self._table.shape)))

    def _mass(self, chosen: Array) -> Array:
        return (self._table * chosen).sum(-1)

    def log_density(self, values: Array) -> Array:
        return np.log(self._mass(self._values == values[..., None]))

    def uniforms(self, values: Array, rng: np.random.Generator) -> Array:
        at = np.asarray(values)[..., None]
        return randomised(self._mass(self._values < at), self._mass(self._values <= at), rng)

    def limits(self) -> tuple[Array, Array]:
        return np.zeros(self.shape), np.full(self.shape, self._values[-1])

    def __str__(self) -> str:
        return f"probabilities {number_text(self._table)}"


class _Members(Claimed):
    """Independent distributions along the first axis."""

    def __init__(self, members: Sequence[Claimed], shape: tuple[int, ...]) -> None:
        self.members, self.shape = members, shape
        self.discrete = any(member.discrete for member in members)
        self.entrywise = all(member.entrywise for member in members)

    def draws(self, rng: np.random.Generator, count: int) -> Array:
        return np.stack([member.draws(rng, count) for member in self.members], 1)

    def log_density(self, values: Array) -> Array:
        terms = (member.log_density(values[:, k]) for k, member in enumerate(self.members))
        return np.stack([x.reshape(len(values), -1).sum(1) for x in terms], 1)

    def uniforms(self, values: Array, rng: np.random.Generator) -> Array:
        return np.array([x.uniforms(y, rng) for x, y in zip(self.members, values, strict=True)])

    def limits(self) -> tuple[Array, Array]:
        lower, upper = zip(*(member.limits() for member in self.members), strict=True)
        return np.array(lower), np.array(upper)

    def __str__(self) -> str:
        return str(self.members[0]) + ", …" * (len(self.members) > 1)
