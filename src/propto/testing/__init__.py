"""Tests of formulas and samplers that do not flake: exact where possible, else Monte Carlo."""

from propto.testing.distributions import assert_conditional, assert_posterior, assert_predictive
from propto.testing.formulas import assert_equal, assert_proportional
from propto.testing.information import assert_fisher_information
from propto.testing.invariant import assert_invariant
from propto.testing.marginal import assert_marginal_likelihood
from propto.testing.moments import assert_moment
from propto.testing.normalised import assert_normalised
from propto.testing.results import ClaimFailed, Result, Verdict
from propto.testing.simulator import Simulator

__all__ = [
    "ClaimFailed",
    "Result",
    "Simulator",
    "Verdict",
    "assert_conditional",
    "assert_equal",
    "assert_fisher_information",
    "assert_invariant",
    "assert_marginal_likelihood",
    "assert_moment",
    "assert_normalised",
    "assert_posterior",
    "assert_predictive",
    "assert_proportional",
]
