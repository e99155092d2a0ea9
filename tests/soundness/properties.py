"""Properties of a random expression. Each returns what went wrong, True, or None if it is moot.

`python -m tests.soundness.properties 100000` runs that many cases, shared among the properties.
"""

import random
import sys
from collections import Counter

import numpy as np

import propto
from propto.algebra.present import expand
from propto.emit.python.formulas import Function, formula_module
from propto.expr.latex import latex
from propto.reading.formulas import read_expression
from propto.testing.calling import Caller
from propto.testing.layout import flattened, point_for_user
from propto.verify.arithmetic import precise
from propto.verify.evaluate import evaluate
from propto.verify.world import World
from tests.soundness.expressions import (
    DECLARATIONS,
    SYMBOLS,
    S,
    a,
    beta,
    changed,
    expression,
    identities,
    n,
    p,
    slips,
)


def _world(rng, points=1):
    world = World(seed=rng.randrange(2**31), points=points, sizes={n: 5, p: rng.choice((2, 3))})
    for symbol in SYMBOLS:
        world.frame.lookup(symbol)
    return world


def _moderate(values):
    """Finite, and neither so large nor so small that rounding decides."""
    return 1e-6 < abs(values).max() < 1e12


def _same(left, right, tolerance=1e-7):
    return np.shape(left) == np.shape(right) and bool(
        abs(left - right).max() <= tolerance * abs(left).max()
    )


def mpmath_agrees(rng):
    node, world = expression(rng), _world(rng)
    values = evaluate(node, world)
    if not _moderate(values):
        return None
    exact = evaluate(node, world.only([0], precise())).astype(float)
    return _same(exact, values) or f"{latex(node)}: {values} against {exact}"


def numpy_agrees(rng):
    node, world = expression(rng), _world(rng)
    values = flattened(node, evaluate(node, world))[0]
    if not _moderate(values):
        return None
    namespace, point = {}, point_for_user(world.drawn)
    exec(formula_module("A test.", [Function("formula", "A test.", {"v": node})]), namespace)
    emitted = Caller(namespace["formula"], point)(point)
    return _same(values, np.asarray(emitted)) or f"{latex(node)}: {values} against {emitted}"


def printing_keeps_the_value(rng):
    node, world = expression(rng), _world(rng, 2)
    values = evaluate(node, world)
    if not _moderate(values):
        return None
    return _same(values, evaluate(read_expression(latex(node), SYMBOLS), world)) or latex(node)


def a_rewrite_keeps_the_value(rng):
    node, world = expression(rng), _world(rng, 2)
    values = evaluate(node, world)
    if not _moderate(values):
        return None
    rewritten = expand(node, rng.choice(((), (beta,), (a, S), None)))
    return _same(values, evaluate(rewritten, world)) or f"{latex(node)}: {latex(rewritten)}"


def _judged(rng, changes):
    """A step, whether its sides agree at some points, and the verdicts on it."""
    left, world = expression(rng), _world(rng, 4)
    right = changed(rng, left, changes)
    if right is None or not all(_moderate(evaluate(side, world)) for side in (left, right)):
        return None
    step = f"{latex(left)} = {latex(right)}"
    report = propto.check_text(f"{DECLARATIONS}\n$${step}$$\n", seed=rng.randrange(100))
    verdicts = {str(x.verdict) for x in report.steps}
    return step, _same(evaluate(left, world), evaluate(right, world), 1e-5), verdicts


def a_true_step_is_never_wrong(rng):
    if not (judged := _judged(rng, identities)):
        return None
    step, same, verdicts = judged
    if not same or verdicts & {"wrong", "ill-formed"}:
        return f"{step}: {verdicts}, numbers agree: {same}"
    return "holds" in verdicts or None


def a_changed_step_never_holds(rng):
    if not (judged := _judged(rng, slips)) or judged[1]:
        return None
    step, _, verdicts = judged
    return f"{step}: {verdicts}" if "holds" in verdicts else "wrong" in verdicts or None


PROPERTIES = (
    mpmath_agrees,
    numpy_agrees,
    printing_keeps_the_value,
    a_rewrite_keeps_the_value,
    a_true_step_is_never_wrong,
    a_changed_step_never_holds,
)


def outcomes(check, seeds):
    for seed in seeds:
        try:
            yield seed, check(random.Random(seed))
        except Exception as error:
            yield seed, f"{latex(expression(random.Random(seed)))}: {error!r:.300}"


def main(cases, *names):
    chosen = [check for check in PROPERTIES if check.__name__ in names or not names]
    for check in chosen:
        tally = Counter()
        for seed, outcome in outcomes(check, range(-(-int(cases) // len(chosen)))):
            tally[{True: "confirmed", None: "undecided"}.get(outcome, "failed")] += 1
            if isinstance(outcome, str):
                print(f"{check.__name__}, seed {seed}: {outcome}")
        print(f"{check.__name__}: {dict(tally)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
