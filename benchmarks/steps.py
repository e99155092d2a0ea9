"""What a step costs propto and math-verify. It needs the extra `peers`."""

import gc
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from statistics import median_low

ROUNDS = 9

# The left side, the right side, and a slip in it.
SCHOOL = [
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
COURSE = [
    (r"(w - m)^T A (w - m)", r"w^T A w - w^T A m - m^T A w + m^T A m", ("+ m", "- m")),
    (r"(y - X w)^T (y - X w)", r"y^T y - 2 w^T X^T y + w^T X^T X w", ("2 w", "w")),
    (
        r"t^{n/2} t^{v/2 - 1} e^{-t s/2} t^{p/2} e^{-t q/2}",
        r"t^{\frac{n + p + v}{2} - 1} e^{-\frac{t}{2} (s + q)}",
        ("- 1", "+ 1"),
    ),
    (r"\int_0^\infty t^{a-1} e^{-b t} dt", r"\Gamma(a) b^{-a}", ("-a", "a")),
    (
        r"(\frac{q + v s}{2})^{-\frac{p + v}{2}}",
        r"(\frac{v s}{2})^{-\frac{p + v}{2}} (1 + \frac{q}{v s})^{-\frac{p + v}{2}}",
        (r"\frac{q}{v s}", r"\frac{q}{s}"),
    ),
    (r"(t^p q)^{1/2} (\frac{n}{2 t^2})^{1/2}", r"t^{p/2 - 1} (n q / 2)^{1/2}", ("- 1", "- 2")),
    (
        r"v^{-n/2} e^{-s/(2 v)} v^{-a-1} e^{-b/v}",
        r"v^{-(n/2 + a) - 1} e^{-(s/2 + b)/v}",
        ("s/2 + b", "s + 1/b"),
    ),
    (
        r"\frac{n}{2} \log t - \frac{t}{2} q - \frac{n}{2} \log(2 \pi)",
        r"\log((2 \pi)^{-n/2} t^{n/2} e^{-t q/2})",
        ("t^{n/2}", "t^n"),
    ),
    (
        r"p^z (1-p)^{n-z} p^{a-1} (1-p)^{b-1}",
        r"p^{a + z - 1} (1-p)^{b + n - z - 1}",
        ("n - z", "n + z"),
    ),
    (
        r"\binom{k}{z} p^z (1-p)^{k-z} \frac{t^k e^{-t}}{k!}",
        r"\frac{(t p)^z e^{-t}}{z!} \frac{(t (1-p))^{k-z}}{(k-z)!}",
        ("(t (1-p))", "(t (1+p))"),
    ),
]
POSITIVE = "Let $a, b, n, q, s, t, v > 0$."


def in_one_document(pairs):
    from propto import check_text

    displays = "".join(f"\n\n$${left} = {right}$$" for left, right in pairs)
    truths = {"holds": True, "holds-if": True, "wrong": False}
    return [truths.get(step.verdict) for step in check_text(POSITIVE + displays).steps[1:]]


def in_a_document_each(pairs):
    return [truth for pair in pairs for truth in in_one_document([pair])]


def by_math_verify(pairs):
    from math_verify import parse, verify

    return [verify(parse(f"${left}$"), parse(f"${right}$")) for left, right in pairs]


JUDGES = {
    "math-verify": by_math_verify,
    "propto, in one document": in_one_document,
    "propto, in a document each": in_a_document_each,
}


def judge_steps(judge, steps):
    """For the true steps and for the false, the seconds that each takes and how many are right."""
    for right in ("z^2 + 2", "z^2 + 2z + 1", r"\log e^{z^2} + 2z + \Gamma(2)"):
        judge([("(z + 1)^2", right)])
    gc.collect()  # Imports are not counted, nor is the collection that they make due.
    found = []
    for truth in (True, False):
        pairs = [(left, right if truth else right.replace(*slip)) for left, right, slip in steps]
        start = time.process_time()
        verdicts = judge(pairs)
        found.append(((time.process_time() - start) / len(pairs), verdicts.count(truth)))
    return found


def compare(steps):
    """Each round is a new process, so that no cache can answer. Figures are medians."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        rounds = [[*fresh.map(judge_steps, JUDGES.values(), repeat(steps))] for _ in range(ROUNDS)]
    for name, results in zip(JUDGES, zip(*rounds, strict=True), strict=True):
        (true, confirmed), (false, rejected) = map(median_low, zip(*results, strict=True))
        ratios = sorted(
            _total(peer) / _total(own) for (peer, *_), own in zip(rounds, results, strict=True)
        )
        print(
            f"{name:28}{confirmed:3} confirmed in {1000 * true:5.1f} ms each,"
            f"{rejected:3} rejected in {1000 * false:5.1f} ms: "
            f"1/{median_low(ratios):.1f} (1/{ratios[0]:.0f} to 1/{ratios[-1]:.0f})"
        )


def _total(result):
    return sum(seconds for seconds, _ in result)
