"""Gives `check` and `derive` hostile inputs under a 3 GB cap on memory, and times each answer.

python -m benchmarks.limits [WORDS IN THE NAME]
"""

import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

CAP = 3 * 2**30
MOST_SECONDS = 15
MODEL = r"$$y_i \sim N(\mu, 1), i = 1, \dots, n$$ $$\mu \sim N(0, 1)$$"
MANY = 200_000

INPUTS = {
    "50,000 nested brackets.md": "$$x = " + "(" * 50_000 + "x" + ")" * 50_000 + "$$",
    "2,000 nested fractions.md": "$$x = " + r"\frac1{" * 2000 + "x" + "}" * 2000 + "$$",
    "a recursive macro.tex": r"\def\a{\a\a} $x = \a$",
    "two recursive macros, used often.tex": r"\def\a{\b\b} \def\b{\a}" + r" $x = \a$" * 20_000,
    "an input cycle.tex": r"\input{an input cycle} $(a+b)^2 = a^2 + 2ab + b^2$",
    "a tower of powers.md": "$$9^{9^{9^{9^{9^9}}}} = 9^{9^{9^{9^{9^8}}}}$$",
    "a factorial of a power.md": r"$$(10^{100})! = \Gamma(10^{100}) \binom{10^{50}}{10^{20}}$$",
    "a sum to 10^12.md": r"$$\sum_{i=1}^{10^{12}} i = \sum_{i=1}^{1000000000000} i^2$$",
    "nested sums.md": "$$" + "".join(rf"\sum_{{{i}=1}}^{{900}}" for i in "ijklm") + "ijklm = 1$$",
    "nested integrals.md": "$$" + r"\int_0^1" * 5 + " e^{xyzuv} dx dy dz du dv = 1$$",
    "a 10^9 x 10^9 matrix.md": r"Let $A$ be a $1000000000 \times 1000000000$ matrix."
    r" $$|2A| = 2|A|$$ $$\text{tr}(I_{1000000000}) = 10^9$$",
    "10^9 observations.md": MODEL.replace(", n", ", 1000000000")
    + r"$$\mu \mid y \sim N(\bar{y}, 1)$$",
    "a number of 15,000 digits.md": "$$" + "9" * 15_000 + " = 1 + 1$$",
    "a sum of 5,000 terms.md": "$$x = " + "+".join(["x"] * 5000) + " = 2x$$",
    "a chain of 3,000 steps.md": "$$(a+b)^2" + "".join(f"=a+{k % 9}b" for k in range(3000)) + "$$",
    "doubling definitions.md": "".join(
        f"$$a_{{{k + 1}}} = a_{{{k}}} a_{{{k}}}$$\n\n" for k in range(300)
    )
    + "$$a_{300} + 1 = 2 + a_{299}$$",
    "a YAML bomb.md": "---\nmacros: &a0 [x]\n"
    + "".join(f"k{k}: &a{k + 1} [*a{k}, *a{k}, *a{k}]\n" for k in range(60))
    + "---\n",
    "a binary file.md": "\0\1\2" * 100_000,
    "a truncated notebook.ipynb": '{"cells": [{"cell_type": "markdown", "source": ["$x',
    "a file of 6 MB.md": "words " * 10**6,
    **{
        f"{MANY:,} times {name}{suffix}": piece * MANY
        for name, piece in {
            "a dollar": "$5 ",
            "an open formula": "\\[",
            "an open definition": "\\def\\a{",
            "an open text": "$\\text{",
            "a backtick": "`` `",
            "a blank line": "$$\n\n\n",
            "a space": " ",
            "a bracket": "[](",
            "an inclusion": "\\input{a}",
        }.items()
        for suffix in (".md", ".tex")
    },
}
MODELS = {
    "10^9 observations.md": MODEL.replace(", n", ", 1000000000"),
    "a 10^9 x 10^9 matrix.md": r"$X$ is a $1000000000 \times 1000000000$ matrix."
    r" $$y \sim N(X\beta, I)$$ $$\beta \sim N(0, I)$$",
    "a tower of powers.md": MODEL.replace("N(0, 1)", "N(9^{9^{9^{9^9}}}, 1)"),
    "a high power of a sum.md": MODEL.replace(r"N(\mu,", r"N((\mu + a + b + c)^{1000},"),
    "a sum to 10^12.md": MODEL.replace("N(0, 1)", r"N(\sum_{k=1}^{10^{12}} k, 1)"),
    "50,000 nested brackets.md": MODEL.replace("N(0", "N(" + "(" * 50_000 + "0" + ")" * 50_000),
}


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def answer(path, *command):
    """Prints the first line of it, and returns whether it was a clear one."""
    start = cpu_seconds()
    done = subprocess.run(
        [sys.executable, "-m", "propto", *command, path.name],
        cwd=path.parent,
        capture_output=True,
        preexec_fn=cap,
    )
    words = (done.stderr or done.stdout).decode().partition("\n")[0].split(path.name)[-1]
    name = f"{command[0]} {path.name}"
    print(f"{name:48} {cpu_seconds() - start:5.1f} s  exit {done.returncode}  {words[:80]}")
    return done.returncode >= 0 and not re.search("a bug|memory|Traceback", words)


def main():
    clear = []
    with tempfile.TemporaryDirectory() as folder:
        for command, inputs in ((["check", "-v"], INPUTS), (["derive", "--observed=y"], MODELS)):
            for name in (name for name in inputs if " ".join(sys.argv[1:]) in name):
                Path(folder, name).write_text(inputs[name])
                clear.append(answer(Path(folder, name), *command))
    print(f"{sum(clear)} of {len(clear)} inputs got a clear answer within {MOST_SECONDS} s")
    sys.exit(not all(clear))


if __name__ == "__main__":
    main()
