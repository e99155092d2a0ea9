"""Times every command and Python entry point, beside its peer where it has one.

python -m benchmarks.speed [commands|library|steps|scaling|cores]... [NOTES FILE]...

`steps` needs `pip install math-verify==0.9.0 antlr4-python3-runtime==4.11.0`.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import importlib.util
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "precision.md"
PROPTO = ("-m", "propto")
REPEATS = 3

TRUE_STEPS = [
    (r"(y - m)^2", r"y^2 - 2 y m + m^2"),
    (
        r"a (x - u)^2 + b (x - v)^2",
        r"(a+b) (x - \frac{a u + b v}{a+b})^2 + \frac{a b}{a+b} (u-v)^2",
    ),
    (r"t^{n/2} t^{a-1} e^{-b t} e^{-s t/2}", r"t^{a + n/2 - 1} e^{-t (b + s/2)}"),
    (r"\frac{1}{1/s + n/v}", r"\frac{s v}{v + n s}"),
    (r"\frac{a + y}{a + b + n}", r"\frac{a+b}{a+b+n} \frac{a}{a+b} + \frac{n}{a+b+n} \frac{y}{n}"),
    (r"\log(t^a e^{-b t})", r"a \log t - b t"),
    (r"\frac{\Gamma(a + 1)}{\Gamma(a)}", r"a"),
    (r"(b + q/2)^{-a}", r"b^{-a} (1 + \frac{q}{2 b})^{-a}"),
    (r"\frac{y}{t} - \frac{n - y}{1 - t}", r"\frac{y - n t}{t (1 - t)}"),
    (r"\int_0^\infty t e^{-b t} dt", r"\frac{1}{b^2}"),
]
FALSE_STEPS = [(left, "2 " + right) for left, right in TRUE_STEPS]


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def process(*arguments, repeats=REPEATS):
    """The cheapest of a few runs of Python, start-up included."""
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


def seconds(function, *arguments, **options):
    start = time.process_time()
    function(*arguments, **options)
    return time.process_time() - start


def book(lines):
    """Chapters that take turns: the example, slip and all, and each page of the course."""
    pages = [x.read_text("utf-8") for x in (EXAMPLE, *sorted(ROOT.glob("generated/*.md")))]
    text, count = "", 0
    while text.count("\n") < lines:
        text, count = text + pages[count % len(pages)] + "\n", count + 1
    return text


def commands(folder, notes):
    baseline = process("-c", "import sympy, scipy.stats").cpu
    print(f"{'import sympy, scipy.stats':44}{baseline:7.2f} s")
    runs = {
        "--version": ["--version"],
        "--help": ["--help"],
        **{f"check {x.name}": ["check", x] for x in (EXAMPLE, *notes)},
        **{f"check --format {x}": ["check", EXAMPLE, "--format", x] for x in ("sarif", "html")},
        "check --diff": ["check", EXAMPLE, "--diff"],
        **{
            f"derive --format {x}": ["derive", EXAMPLE, "--observed", "y", "--format", x]
            for x in ("text", "numpy")
        },
        "init": ["init", folder / "course"],
        "build (one script)": ["build", folder / "course"],
        "build --check (the whole course)": ["build", ROOT, "--check"],
    }
    for name, arguments in runs.items():
        cost = process(*PROPTO, *arguments, repeats=1 if name == "init" else REPEATS)
        print(f"{name:44}{cost.cpu:7.2f} s {cost.cpu / baseline:6.2f}× {cost.megabytes:5.0f} MB")


def library(folder, notes):
    from scipy import stats

    import propto
    from propto.testing import assert_conditional, assert_equal, assert_invariant

    def claimed(y, mu, a, b):
        return stats.gamma(a + len(y) / 2, scale=1 / (b + ((y - mu) ** 2).sum() / 2))

    def sweep(rng, y, mu, a, b):
        return {"tau": rng.gamma(a + len(y) / 2, 1 / (b + ((y - mu) ** 2).sum() / 2))}

    text = EXAMPLE.read_text("utf-8")
    model = propto.read_model(text, observed=["y"])
    calls = {
        "check_file": lambda: propto.check_file(EXAMPLE),
        "check_text": lambda: propto.check_text(text),
        "read_model": lambda: propto.read_model(text, observed=["y"]),
        "assert_equal": lambda: assert_equal(*TRUE_STEPS[0]),
        "assert_conditional": lambda: assert_conditional(model, "tau", claimed),
        "assert_invariant": lambda: assert_invariant(model, sweep),
    }
    for name, call in calls.items():
        print(f"{name:44}{1000 * min(seconds(call) for _ in range(REPEATS)):7.1f} ms")


def steps(folder, notes):
    import propto

    def ours(left, right):
        text = f"Let $a, b, n, q, s, t, v > 0$. $${left} = {right}$$"
        verdict = propto.check_text(text).steps[-1].verdict
        return {"holds": True, "holds-if": True, "wrong": False}.get(verdict)

    def theirs(left, right):
        from math_verify import parse, verify

        return verify(parse(f"${left}$"), parse(f"${right}$"))

    has_peer = importlib.util.find_spec("math_verify")
    for name, judge in {"propto": ours, **({"math-verify": theirs} if has_peer else {})}.items():
        judge("(x + 1)^2", "x^2 + 2")  # Imports are not counted.
        for truth, pairs in ((True, TRUE_STEPS), (False, FALSE_STEPS)):
            start = time.process_time()
            right = sum(judge(*pair) is truth for pair in pairs)
            each = 1000 * (time.process_time() - start) / len(pairs)
            print(f"{f'{name}, {truth} steps':44}{each:7.1f} ms a step, {right} of 10 right")


def scaling(folder, notes):
    start_up = process(*PROPTO, "check", EXAMPLE).cpu
    text = book(1000)
    small, large = folder / "small.md", folder / "large.md"
    small.write_text(text, "utf-8"), large.write_text(text * 10, "utf-8")
    costs = [process(*PROPTO, "check", path, repeats=1) for path in (small, large)]
    for times, cost in zip((1, 10), costs, strict=True):
        name = f"a book of {times * len(text.splitlines()):,} lines"
        print(f"{name:44}{cost.cpu:7.2f} s {cost.megabytes:5.0f} MB")
    ratio = (costs[1].cpu - start_up) / (costs[0].cpu - start_up)
    print(
        f"ten times the text costs {costs[1].cpu / costs[0].cpu:.1f}×; {ratio:.1f}× less start-up"
    )


def cores(folder, notes):
    (folder / "class").mkdir()
    for number in range(40):
        (folder / "class" / f"{number}.md").write_text(book(400), "utf-8")
    one, two = (process(*PROPTO, "check", folder / "class", f"-j{n}", repeats=1) for n in (1, 2))
    print(
        f"40 files: {one.wall:.1f} s on 1 core, {two.wall:.1f} s on 2: {one.wall / two.wall:.2f}×"
    )


def main():
    studies = {study.__name__: study for study in (commands, library, steps, scaling, cores)}
    notes = [Path(word) for word in sys.argv[1:] if word not in studies]
    for name in [word for word in sys.argv[1:] if word in studies] or studies:
        print(f"\n{name}")
        with tempfile.TemporaryDirectory() as folder:
            studies[name](Path(folder), notes)


if __name__ == "__main__":
    main()
