"""The usual tests of a sampler, as people write them. Each returns its smallest adjusted p-value.

They watch the same statistics: the coefficients, the variance and the log likelihood.
"""

import time

import numpy as np
from scipy import stats

from benchmarks.montecarlo.regression import CONSTANTS, data, log_likelihood, simulate

X = CONSTANTS["X"]
_RANKS, _THINNING = 9, 3


def _statistics(state):
    likelihood = log_likelihood(X=X, **state)
    return np.concatenate([state["beta"], np.stack([state["sigma2"], likelihood], -1)], -1)


def _swept(sweep, rng, state):
    return state | sweep(rng, y=state["y"], sigma2=state["sigma2"], **CONSTANTS)


def _for(seconds, step):
    end, results = time.process_time() + seconds, []
    while time.process_time() < end:
        results.append(step())
    return np.array(results)


def _adjusted(p_values):
    return min(1.0, np.min(p_values) * np.size(p_values))


def geweke(sweep, rng, seconds):
    """Forward draws against a chain that redraws the data; errors from 30 batch means."""
    state = simulate(rng, None, **CONSTANTS)

    def step():
        state.update(_swept(sweep, rng, state))
        state["y"] = data(rng, X, state["beta"], state["sigma2"])
        return _statistics(state), _statistics(simulate(rng, None, **CONSTANTS))

    chain, forward = _for(seconds, step).swapaxes(0, 1)
    means = np.array([batch.mean(0) for batch in np.array_split(chain, 30)])
    error = np.sqrt(means.var(0, ddof=1) / 30 + forward.var(0) / len(forward))
    return _adjusted(2 * stats.norm.sf(abs(chain.mean(0) - forward.mean(0)) / error))


def calibration(sweep, rng, seconds):
    """The rank of the truth among thinned draws of a fresh chain, by a χ² test."""

    def step():
        truth = simulate(rng, None, **CONSTANTS)
        state, draws = simulate(rng, None, **CONSTANTS) | {"y": truth["y"]}, []
        for _ in range((_RANKS + 1) * _THINNING):
            draws.append(state := _swept(sweep, rng, state))
        kept = [_statistics(x) for x in draws[2 * _THINNING - 1 :: _THINNING]]
        return (np.array(kept) < _statistics(truth)).sum(0)

    ranks = _for(seconds, step).T
    return _adjusted([stats.chisquare(np.bincount(x, minlength=_RANKS + 1)).pvalue for x in ranks])


def two_sample(sweep, rng, seconds):
    """Forward draws against other forward draws after a sweep, by Kolmogorov-Smirnov tests."""

    def step():
        forward, other = (simulate(rng, 5000, **CONSTANTS) for _ in range(2))
        return _statistics(forward), _statistics(_swept(sweep, rng, other))

    def test(batches):
        forward, swept = (np.concatenate(x) for x in zip(*batches, strict=True))
        return _adjusted(stats.ks_2samp(forward, swept, method="asymp").pvalue)

    # Trials, which are not charged, tell how many batches can be drawn and sorted in the time.
    batches = 4
    for _ in range(2):
        start = time.process_time()
        test([step() for _ in range(batches)])
        batches = max(1, round(batches * seconds / (time.process_time() - start)))
    return test([step() for _ in range(batches)])
