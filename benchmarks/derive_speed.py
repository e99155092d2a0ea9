"""CPU time of `propto derive`, whole process, beside that of importing SymPy and scipy.stats.

python benchmarks/derive_speed.py
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

PROPTO = str(Path(sys.executable).with_name("propto"))
BASELINE = [sys.executable, "-c", "import sympy, scipy.stats"]
ROUNDS = 3

DESIGN = r"$X$ is an $n \times p$ matrix. "
PRECISION = DESIGN + r"$y \sim N(X\beta, I_n/\phi)$, "
GAMMA = r"$\phi \sim \text{Gamma}(\nu_0/2, SS_0/2)$"
COURSE = {
    "normal-gamma regression": PRECISION + r"$\beta \sim N(b_0, (\phi\Phi_0)^{-1})$, " + GAMMA,
    "g-prior": PRECISION + r"$\beta \sim N(b_0, (\phi X^T X/g)^{-1})$, " + GAMMA,
    "independent Jeffreys": PRECISION + r"$p(\beta, \phi) \propto 1/\phi$",
    "Zellner-Siow": PRECISION
    + r"$\beta \sim N(b_0, (\tau\phi X^T X)^{-1})$, $\tau \sim \text{Gamma}(1/2, n/2)$, "
    + GAMMA,
    "semi-conjugate regression": DESIGN
    + r"$y \sim N(X\beta, \sigma^2 I)$, $\beta \sim N(m, V)$, $\sigma^2 \sim IG(a, b)$",
    "N-mixture": r"$y_{ij} \sim \text{Binomial}(N_i, p)$ for $i = 1, \dots, n$ and "
    r"$j = 1, \dots, J$; $N_i \sim \text{Poisson}(\lambda)$, "
    r"$\lambda \sim \text{Gamma}(a, b)$, $p \sim \text{Beta}(c, d)$",
}


def coefficients(count):
    """A regression with a scalar for each slope, so that every unknown meets every other."""
    mean = " + ".join(rf"\beta_{{{k}}} x_{{{k}, i}}" for k in range(1, count))
    priors = ", ".join(rf"$\beta_{{{k}}} \sim N(0, v)$" for k in range(1, count))
    likelihood = rf"$y_i \sim N({mean}, \sigma^2)$ for $i = 1, \dots, n$; "
    return likelihood + priors + r", $\sigma^2 \sim IG(a, b)$"


def ladder(count):
    """Means that each centre the next, with a variance on every rung."""
    rungs = ", ".join(
        rf"$\mu_{{{k}}} \sim N(\mu_{{{k + 1}}}, v_{{{k + 1}}})$, $v_{{{k}}} \sim IG(a, b)$"
        for k in range(1, count // 2 + 1)
    )
    return r"$y_i \sim N(\mu_{1}, v_{1})$ for $i = 1, \dots, n$; " + rungs


def cpu_seconds(command):
    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before, environment = used(), {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)
    return used() - before


def main():
    large = {"30 slopes and a variance": coefficients(31), "30 on a ladder": ladder(30)}
    print("| Model | Derivation | Sampler | Target |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        notes = Path(folder, "model.md")
        for name, text in {**COURSE, **large}.items():
            notes.write_text(text)
            command = [PROPTO, "derive", str(notes), "--observed", "y", "--format"]
            commands = ([*command, "text"], [*command, "numpy"], BASELINE)
            rounds = [list(map(cpu_seconds, commands)) for _ in range(ROUNDS)]
            *ours, imports = map(statistics.median, zip(*rounds, strict=True))
            cells = " | ".join(f"{x:.2f} s, {x / imports:.2f}×" for x in ours)
            print(f"| {name} | {cells} | {10 if name in large else 2}× |")


if __name__ == "__main__":
    main()
