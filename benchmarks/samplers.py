"""Generated samplers beside JAGS: the least bulk ESS a CPU second, over 4 chains.

    pip install arviz
    OPENBLAS_NUM_THREADS=1 python benchmarks/samplers.py [PROBLEM...]

Both sides pay for their set-up and warm-up. JAGS runs as a process, driven by a script, and is
not charged for writing its draws to disk.
"""

import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import arviz
import numpy as np

from propto import read_model
from propto.emit.python.gibbs import gibbs_module

MODELS = Path(__file__).parents[1] / "examples" / "models"
CHAINS = 4


@dataclass(frozen=True)
class Problem:
    data: dict
    bugs: str
    bugs_data: dict
    monitored: tuple[str, ...]
    warmup: int
    draws: int
    bugs_start: dict


def regression(rng):
    n, p = 1000, 10
    X = rng.normal(size=(n, p))
    y = X @ rng.normal(size=p) + rng.normal(size=n)
    bugs = """
        for (i in 1:n) { y[i] ~ dnorm(mu[i], phi) }
        mu <- X %*% beta
        beta ~ dmnorm(mu_0, P)
        phi ~ dgamma(a, b)
        sigma2 <- 1 / phi"""
    shared = {"y": y, "X": X, "mu_0": np.zeros(p), "a": 2, "b": 1}
    ours, theirs = {"Sigma_0": 100 * np.eye(p)}, {"P": np.eye(p) / 100, "n": n}
    return Problem(shared | ours, bugs, shared | theirs, ("beta", "sigma2"), 500, 5000, {})


def n_mixture(rng):
    n, J = 100, 4
    y = rng.binomial(rng.poisson(8, (n, 1)), 0.4, (n, J))
    bugs = """
        for (i in 1:n) {
            N[i] ~ dpois(lambda_)
            for (j in 1:J) { y[i, j] ~ dbin(p, N[i]) }
        }
        lambda_ ~ dgamma(a, b)
        p ~ dbeta(c, d)"""
    data = {"y": y, "a": 1, "b": 0.1, "c": 1, "d": 1}
    start = {"N": y.max(axis=1) + 1}
    return Problem(data, bugs, data | {"n": n, "J": J}, ("lambda_", "p"), 1000, 10000, start)


def hierarchical_normal(rng):
    n, J = 20, 50
    y = rng.normal(rng.normal(5, 1, J), 2, (n, J))
    bugs = """
        for (j in 1:J) {
            theta[j] ~ dnorm(mu, psi)
            for (i in 1:n) { y[i, j] ~ dnorm(theta[j], phi) }
        }
        mu ~ dnorm(m_0, 1 / v_0)
        psi ~ dgamma(a, b)
        phi ~ dgamma(c, d)
        tau2 <- 1 / psi
        sigma2 <- 1 / phi"""
    data = {"y": y, "m_0": 0, "v_0": 100, "a": 2, "b": 1, "c": 2, "d": 1}
    return Problem(data, bugs, data | {"n": n, "J": J}, ("mu", "tau2", "sigma2"), 500, 5000, {})


def gaussian_mixture(rng):
    n, K = 500, 3
    y = rng.normal(rng.choice([-4, 0, 5], n, p=[0.3, 0.3, 0.4]), 1)
    bugs = """
        for (i in 1:n) {
            z[i] ~ dcat(pi)
            y[i] ~ dnorm(mu[z[i]], phi[z[i]])
        }
        for (k in 1:K) {
            mu[k] ~ dnorm(m_0, 1 / v_0)
            phi[k] ~ dgamma(a, b)
        }
        pi ~ ddirch(alpha)"""
    data = {"y": y, "m_0": 0, "v_0": 100, "a": 2, "b": 1, "alpha": np.ones(K)}
    start = {"mu": np.quantile(y, [0.17, 0.5, 0.83])}
    return Problem(data, bugs, data | {"n": n, "K": K}, ("mu",), 500, 2000, start)


PROBLEMS = (regression, n_mixture, hierarchical_normal, gaussian_mixture)


def run_propto(name, problem):
    module = {}
    text = (MODELS / f"{name}.md").read_text(encoding="utf-8")
    exec(gibbs_module(read_model(text, observed=["y"])), module)
    seconds = []
    for _ in range(3):  # the same run, which is too short to time once
        began = time.process_time()
        draws = module["gibbs"](**problem.data, draws=problem.draws, warmup=problem.warmup, rng=0)
        seconds.append(time.process_time() - began)
    return draws, np.median(seconds)


def r_dump(values):
    lines = []
    for name, value in values.items():
        array = np.asarray(value)
        text = f"c({', '.join(map(repr, array.ravel('F').tolist()))})"
        if array.ndim > 1:
            text = f"structure({text}, .Dim=c({', '.join(map(str, array.shape))}))"
        lines.append(f'"{name}" <- {text}\n')
    return "".join(lines)


def run_jags(problem):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.bug").write_text(f"model {{{problem.bugs}\n}}\n")
        (folder / "data.R").write_text(r_dump(problem.bugs_data))
        script = ["model in model.bug", "data in data.R", f"compile, nchains({CHAINS})"]
        for chain in range(1, CHAINS + 1):
            seed = f'".RNG.name" <- "base::Mersenne-Twister"\n".RNG.seed" <- {chain}\n'
            (folder / f"start{chain}.R").write_text(r_dump(problem.bugs_start) + seed)
            script.append(f"parameters in start{chain}.R, chain({chain})")
        script += ["initialize", f"update {problem.warmup}"]
        script += [*(f"monitor {x}" for x in problem.monitored), f"update {problem.draws}"]
        seconds = jags(folder, script)
        jags(folder, [*script, "coda *"])
        return read_coda(folder, problem), seconds


def jags(folder, script):
    (folder / "script").write_text("\n".join([*script, "exit\n"]))
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(["jags", "script"], cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def read_coda(folder, problem):
    names = [line.split()[0].split("[")[0] for line in (folder / "CODAindex.txt").open()]
    chains = [np.loadtxt(folder / f"CODAchain{k + 1}.txt", usecols=1) for k in range(CHAINS)]
    values = np.reshape(chains, (CHAINS, len(names), problem.draws)).swapaxes(1, 2)
    return {name: values[..., np.equal(names, name)] for name in problem.monitored}


def columns(draws, problem):
    """The monitored scalars. A mixture's means are sorted, since its labels are arbitrary."""
    arrays = [draws[name].reshape(CHAINS, problem.draws, -1) for name in problem.monitored]
    joined = np.concatenate(arrays, axis=-1)
    return np.moveaxis(np.sort(joined) if "K" in problem.bugs_data else joined, -1, 0)


def main(wanted):
    print("| Model | JAGS, ESS/s | propto, ESS/s | Ratio | Largest gap in a mean, in sds |")
    print("|---|---|---|---|---|")
    for make in (x for x in PROBLEMS if not wanted or x.__name__ in wanted):
        problem = make(np.random.default_rng(1))
        runs = (run_jags(problem), run_propto(make.__name__, problem))
        theirs, ours = (columns(draws, problem) for draws, _ in runs)
        rates = [
            min(float(arviz.ess(x)) for x in found) / seconds
            for found, (_, seconds) in zip((theirs, ours), runs, strict=True)
        ]
        gap = np.abs(ours.mean((1, 2)) - theirs.mean((1, 2))) / ours.std((1, 2))
        cells = [f"{rates[0]:,.0f}", f"{rates[1]:,.0f}", f"{rates[1] / rates[0]:.1f}×"]
        print(f"| {make.__name__} | {' | '.join(cells)} | {gap.max():.2f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
