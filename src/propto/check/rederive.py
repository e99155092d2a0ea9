"""Repairs that no small edit gives: the full conditional, derived from the model."""

from contextlib import suppress
from itertools import combinations

from propto.check.lines import Line
from propto.check.pairs import Pair
from propto.check.repair import Mend, Mender
from propto.expr.build import exp
from propto.expr.nodes import Expr, Indexed, Symbol
from propto.expr.traverse import expand_names
from propto.reading.variables import scope_model
lazy from propto.derive.conditionals import full_conditional
lazy from propto.expr.latex import latex


def rederived(mender: Mender, line: Line, pair: Pair) -> Mend | None:
    """The right parameters for a named law, or the right kernel for a formula."""
    forms = mender.comparer.forms
    model = scope_model(forms.lowering(pair.mode)).model
    variables = [x.base if isinstance(x, Indexed) else x for x in pair.relation.varying or ()]
    if len(variables) != 1 or variables[0] not in {x.symbol for x in model.variables}:
        return None
    assert isinstance(variables[0], Symbol)
    primes = forms.scope.reading.lexicon.prime_transposes

    def written(node: Expr) -> str:
        text = latex(expand_names(node))
        return text.replace("^{\\top}", "'").replace("^\\top", "'") if primes else text

    with suppress(ValueError):
        conditional = full_conditional(model, variables[0], verify=False)
        whole, law = line.tree, conditional.law
        if law is not None and conditional.shift is None and line.is_law:
            texts = [written(x) for x in law.parameters]
            arguments = list(zip(whole.children[2:], texts, strict=False))
            for chosen in (y for count in (1, 2, 3) for y in combinations(arguments, count)):
                if found := mender.rewrite(
                    line, pair, chosen[0][0], list(chosen), "the model gives another value"
                ):
                    return found
            text = f"\\mathrm{{{law.family.spellings[0]}}}\\left({', '.join(texts)}\\right)"
            return mender.rewrite(line, pair, whole, [(whole, text)], "the model gives another law")
        steps = [x.expression for x in conditional.derivation.steps[::-1][:2]]
        for kernel in (*steps, exp(conditional.log_kernel)):
            if found := mender.rewrite(
                line, pair, whole, [(whole, written(kernel))], "the model gives another kernel"
            ):
                return found
    return None
