"""Times every command and Python entry point, beside its peer where it has one.

python -m benchmarks.speed [STUDY]... [--notes FILE...] [--pages FOLDER]

The study `steps` needs the extra `peers`: `pip install -e ".[peers]"`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from benchmarks.steps import COURSE, SCHOOL, compare

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "precision.md"
LARGE_MODEL = ROOT / "examples" / "models" / "gaussian_mixture.md"
REPEATS = 3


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


def steps(folder, options):
    for name, chosen in {"of the course": COURSE, "of school algebra": SCHOOL}.items():
        print(f"steps {name}")
        compare(chosen)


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
