"""Changes each constant, sign and operator in the formulas of generated/, and runs numeric/."""

import ast
import copy
import functools
import inspect
import warnings
from collections import Counter

import numpy as np

from numeric.course import checks_of, formulas
from propto.testing import Verdict

_SWAPS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.Pow: ast.Mult,
    ast.MatMult: ast.Mult,
    ast.USub: ast.UAdd,
}
_KILLS = {
    Verdict.WRONG: "rejected",
    Verdict.RAISED: "raised an error",
    Verdict.UNDEFINED: "gave NaN or an invalid law",
}
_NOT_FORMULAS = ("checked(", "require(", "sizes[")


def _sites(function):
    """The nodes that can be changed. Checks of the arguments are no part of a formula."""
    for statement in function.body:
        if not any(word in ast.unparse(statement) for word in _NOT_FORMULAS):
            for node in ast.walk(statement):
                number = isinstance(node, ast.Constant) and type(node.value) in (int, float)
                if number or type(getattr(node, "op", None)) in _SWAPS:
                    yield node


def mutants(formula):
    """Pairs of a description and a function."""
    original = ast.parse(inspect.getsource(formula))
    for position in range(len(list(_sites(original.body[0])))):
        tree = copy.deepcopy(original)
        node = list(_sites(tree.body[0]))[position]
        before = ast.unparse(node)
        if isinstance(node, ast.Constant):
            node.value += 1
        else:
            node.op = _SWAPS[type(node.op)]()
        namespace = dict(formula.__globals__)
        exec(compile(tree, "mutant", "exec"), namespace)
        line = formula.__code__.co_firstlineno + node.lineno - 1
        place = f"{formula.__module__}:{line}:{node.col_offset}"
        yield f"{place}: {before} -> {ast.unparse(node)}", namespace[formula.__name__]


def _flat(result):
    return np.concatenate(
        [np.ravel(x) for x in (result if isinstance(result, tuple) else [result])]
    )


def fate(formula, mutant):
    calls = []

    @functools.wraps(mutant)
    def watched(**arguments):
        calls.append(arguments)
        return mutant(**arguments)

    for check in checks_of(formula):
        verdict = check.run(watched).verdict
        if verdict in _KILLS:
            return _KILLS[verdict]
    same = all(np.allclose(_flat(formula(**x)), _flat(mutant(**x)), 1e-9) for x in calls[::20])
    return "changed nothing" if calls and same else "survived"


def main():
    warnings.simplefilter("ignore")
    tally = Counter()
    for formula in formulas():
        for description, mutant in mutants(formula):
            tally[found := fate(formula, mutant)] += 1
            if found in ("survived", "changed nothing"):
                print(f"{found}: {description}", flush=True)
    changing = tally.total() - tally["changed nothing"]
    print(f"{dict(tally)}: killed {1 - tally['survived'] / changing:.1%} of {changing}")
