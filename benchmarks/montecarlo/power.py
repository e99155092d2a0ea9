"""The smallest error in a rate that each test catches half of the time in one CPU second."""

import functools
import time

import numpy as np

import propto
from benchmarks.montecarlo import peers
from benchmarks.montecarlo.regression import CONSTANTS, TEXT, log_likelihood, simulate, sweep_with
from propto.testing import ClaimFailed, Simulator, Verdict, assert_invariant

ALPHA, SECONDS, RUNS = 1e-6, 1.0, 24
SAME = Simulator(simulate, observed=["y"], constants=CONSTANTS, log_likelihood=log_likelihood)


def by_propto(model, vectorized):
    def catches(sweep, seed):
        end = time.process_time() + SECONDS

        @functools.wraps(sweep)
        def timed(**values):
            if time.process_time() > end:
                raise TimeoutError
            return sweep(**values)

        try:
            assert_invariant(model, timed, vectorized=vectorized, draws=10**9, seed=seed)
        except ClaimFailed as failure:
            return failure.result.verdict is Verdict.WRONG

    return catches


def by_peer(test):
    return lambda sweep, seed: test(sweep, np.random.default_rng(seed), SECONDS) < ALPHA


def threshold(catches, error):
    """An up-and-down search from a guess, which settles around the error caught half the time."""
    tried = []
    for seed in range(RUNS):
        tried.append(error)
        step = 1.5 if seed < 4 else 1.12
        error = error / step if catches(sweep_with(error), seed) else error * step
    return float(np.exp(np.log(tried[RUNS // 3 :]).mean()))


def main():
    model = propto.read_model(TEXT, observed=["y"])
    for name, catches, guess in (
        ("Geweke loop", by_peer(peers.geweke), 0.1),
        ("simulation-based calibration", by_peer(peers.calibration), 0.3),
        ("two-sample test, vectorised", by_peer(peers.two_sample), 0.01),
        ("propto, same constants", by_propto(SAME, False), 0.03),
        ("propto, same constants, vectorised", by_propto(SAME, True), 0.005),
        ("propto, its own constants", by_propto(model, False), 0.01),
        ("propto, its own constants, vectorised", by_propto(model, True), 0.005),
    ):
        print(f"{name:40}{threshold(catches, guess):.2%}", flush=True)
