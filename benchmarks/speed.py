"""Times every command and Python entry point, beside its peer where it has one.

python -m benchmarks.speed [STUDY]... [--notes FILE...] [--pages FOLDER]

The study `steps` needs the extra `peers`: `pip install -e ".[peers]"`.
"""

import argparse
import gc
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "precision.md"
LARGE_MODEL = ROOT / "examples" / "models" / "gaussian_mixture.md"
REPEATS = 3
ROUNDS = 7

POSITIVE = "Let $a, b, n, q, s, t, v > 0$."
STEPS = [  # The left side, the right side, and a slip in it.
    (r"(y - m)^2", r"y^2 - 2 y m + m^2", ("- 2", "+ 2")),
    (
        r"a (x - u)^2 + b (x - v)^2",
        r"(a+b) (x - \frac{a u + b v}{a+b})^2 + \frac{a b}{a+b} (u-v)^2",
        ("(u-v)", "(u+v)"),
    ),
    (r"t^{n/2} t^{a-1} e^{-b t} e^{-s t/2}", r"t^{a + n/2 - 1} e^{-t (b + s/2)}", ("s/2", "s")),
    (r"\frac{1}{1/s + n/v}", r"\frac{s v}{v + n s}", ("v + n s", "s + n v")),
    (
        r"\frac{a + y}{a + b + n}",
        r"\frac{a+b}{a+b+n} \frac{a}{a+b} + \frac{n}{a+b+n} \frac{y}{n}",
        (r"\frac{y}{n}", "y"),
    ),
    (r"\log(t^a e^{-b t})", r"a \log t - b t", ("b t", "t / b")),
    (r"\frac{\Gamma(a + 2)}{\Gamma(a)}", r"a^2 + a", ("+", "-")),
    (r"(b + q/2)^{-a}", r"b^{-a} (1 + \frac{q}{2 b})^{-a}", ("b^{-a}", "b^{a}")),
    (r"\frac{y}{t} - \frac{n - y}{1 - t}", r"\frac{y - n t}{t (1 - t)}", ("n t", "n")),
    (r"\int_0^\infty t e^{-b t} dt", r"\frac{1}{b^2}", ("b^2", "b")),
]


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def python(*arguments, repeats=REPEATS):
    """The cheapest of a few runs, start-up included."""
    costs = []
    for _ in range(repeats):
        start = time.perf_counter()
        command = [sys.executable, *map(str, arguments)]
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in (0, 1):
            sys.exit(f"{' '.join(command)} failed")
        costs.append(Cost(sum(usage[:2]), time.perf_counter() - start, usage.ru_maxrss / 1024))
    return Cost(*map(min, zip(*costs, strict=True)))


def propto(*arguments, repeats=REPEATS):
    return python("-m", "propto", *arguments, repeats=repeats)


def seconds(function):
    start = time.process_time()
    function()
    return time.process_time() - start


def books(pages, lines):
    """Documents of about so many lines, each of the next pages in turn."""
    text = ""
    for page in cycle(sorted(pages.rglob("*.md"))):
        text += page.read_text("utf-8") + "\n"
        if text.count("\n") >= lines:
            yield text
            text = ""


def commands(folder, options):
    baseline = python("-c", "import sympy, scipy.stats").cpu
    print(f"{'import sympy, scipy.stats':56}{baseline:7.2f} s")
    runs = [
        ["--version"],
        ["--help"],
        *(["check", path] for path in (EXAMPLE, *options.notes)),
        *(["check", EXAMPLE, "--format", x] for x in ("json", "sarif", "github", "html")),
        ["check", EXAMPLE, "--diff"],
        *(
            ["derive", path, "--observed", "y", "--format", x]
            for path in (EXAMPLE, LARGE_MODEL)
            for x in ("text", "numpy")
        ),
        ["init", folder / "starter"],
        ["build", folder / "starter"],
        ["build", ROOT, "--check"],
    ]
    for arguments in runs:
        cost = propto(*arguments, repeats=1 if "init" in arguments else REPEATS)
        name = " ".join("." if x == ROOT else getattr(x, "name", x) for x in arguments)
        print(f"{name:56}{cost.cpu:7.2f} s {cost.cpu / baseline:6.2f}× {cost.megabytes:5.0f} MB")


def library(folder, options):
    from benchmarks.entry_points import CALLS

    for name, call in CALLS.items():
        print(f"{name:56}{1000 * min(seconds(call) for _ in range(REPEATS)):7.1f} ms")


def by_propto(left, right):
    from propto import check_text

    verdict = check_text(f"{POSITIVE} $${left} = {right}$$").steps[-1].verdict
    return {"holds": True, "holds-if": True, "wrong": False}.get(verdict)


def by_math_verify(left, right):
    from math_verify import parse, verify

    return verify(parse(f"${left}$"), parse(f"${right}$"))


def judge_steps(judge):
    """For the true steps and for the false, the seconds that each takes and how many are right."""
    for right in ("z^2 + 2", "z^2 + 2z + 1", r"\log e^{z^2} + 2z + \Gamma(2)"):
        judge("(z + 1)^2", right)
    gc.collect()  # Imports are not counted, nor is the collection that they make due.
    found = []
    for truth in (True, False):
        pairs = [(left, right if truth else right.replace(*slip)) for left, right, slip in STEPS]
        start = time.process_time()
        right = sum(judge(*pair) is truth for pair in pairs)
        found.append(((time.process_time() - start) / len(pairs), right))
    return found


def steps(folder, options):
    """Each step is a document by itself, and each round a new process, so no cache can answer."""
    judges = {"propto": by_propto, "math-verify": by_math_verify}
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        rounds = [[*fresh.map(judge_steps, judges.values())] for _ in range(ROUNDS)]
    totals = []
    for name, results in zip(judges, zip(*rounds, strict=True), strict=True):
        cheapest = [min(x) for x in zip(*results, strict=True)]
        totals.append(sum(each for each, _ in cheapest))
        for truth, (each, right) in zip(("true", "false"), cheapest, strict=True):
            label = f"{name}, {truth} steps"
            print(f"{label:56}{1000 * each:7.1f} ms, {right} of {len(STEPS)} right")
    print(f"math-verify takes {totals[1] / totals[0]:.1f}× as long")


def scaling(folder, options):
    text, costs = next(books(options.pages, 1000)), []
    for times in (1, 10):
        (folder / "book.md").write_text(text * times, "utf-8")
        costs.append(cost := propto("check", folder / "book.md", repeats=1))
        name = f"a book of {times * len(text.splitlines()):,} lines"
        print(f"{name:56}{cost.cpu:7.2f} s {cost.megabytes:5.0f} MB")
    print(f"ten times the text costs {costs[1].cpu / costs[0].cpu:.1f}×")


def cores(folder, options):
    for number, text in zip(range(60), books(options.pages, 150), strict=False):
        (folder / f"{number}.md").write_text(text, "utf-8")
    one, two = (propto("check", folder, f"-j{n}", repeats=1).wall for n in (1, 2))
    print(f"60 files: {one:.1f} s on one core, {two:.1f} s on two: {one / two:.2f}×")


def main():
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # A child's peak memory counts its parent's, so the studies that import anything come last.
    studies = {study.__name__: study for study in (commands, scaling, cores, library, steps)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("studies", nargs="*", help=f"any of {', '.join(studies)}")
    parser.add_argument("--notes", nargs="+", type=Path, default=[], help="more files to check")
    parser.add_argument("--pages", type=Path, default=ROOT / "generated", help="Markdown for books")
    options = parser.parse_args()
    if unknown := set(options.studies) - set(studies):
        parser.error(f"there is no study {unknown.pop()}")
    for name in (name for name in studies if name in (options.studies or studies)):
        print(f"\n{name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            studies[name](Path(folder), options)


if __name__ == "__main__":
    main()
