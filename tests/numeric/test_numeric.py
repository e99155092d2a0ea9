"""`make` runs every check at full length; here we see that they are there and can fail."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.montecarlo.mutants import fate, mutants
from generated import conjugate_regression
from numeric import __main__ as command
from numeric.course import CHECKS, checks_of, formulas
from numeric.slips import SLIPS
from numeric.stacked import Elliptical


def test_every_generated_formula_has_a_check():
    found = list(formulas())
    assert conjugate_regression.posterior in found
    assert [f"{x.__module__}.{x.__name__}" for x in found if not checks_of(x)] == []


QUICK = [x for x in CHECKS if not x.claim.endswith(("mean zero", "information", "likelihood"))]
"""The rest have long pilots."""


@pytest.mark.parametrize("check", QUICK, ids=lambda check: check.formula.__name__)
def test_a_short_run_rejects_no_generated_formula(check):
    result = check.run(draws=100)
    assert result.verdict == "holds" or "budget" in result.summary, result


@pytest.mark.parametrize("slip", SLIPS, ids=lambda slip: slip.wrong.__name__)
def test_each_slip_is_rejected(slip):
    assert checks_of(slip.right)[0].run(slip.wrong).verdict == "wrong"


def test_mutants_of_a_formula_are_killed():
    formula = conjugate_regression.phi_conditional
    fates = [fate(formula, mutant) for _, mutant in mutants(formula)]
    assert fates.count("rejected") > 5
    assert "survived" not in fates


def test_the_command_fails_if_a_slip_is_missed(monkeypatch, capsys):
    slip = SLIPS[3]
    monkeypatch.setattr(command, "CHECKS", checks_of(slip.right))
    for slips, code, word in (
        ([slip], 0, "rejected"),
        ([slip._replace(wrong=slip.right)], 1, "MISSED"),
    ):
        monkeypatch.setattr(command, "SLIPS", slips)
        assert command.main(jobs=1) == code
        assert f" {word} " in capsys.readouterr().out


@pytest.mark.parametrize("df", [None, 3.5])
def test_the_batched_laws_are_scipy_s(df):
    scale, x = np.array([[2.0, 0.5], [0.5, 1.0]]), np.array([[0.3, -1.0]])
    witness = stats.multivariate_t([1, 2], scale, df or np.inf)
    ours = Elliptical(np.array([[1.0, 2.0]]), scale[None], df)
    assert ours.logpdf(x) == pytest.approx(witness.logpdf(x))
