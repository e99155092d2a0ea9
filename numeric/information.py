"""Checks of the Hessian and the Fisher information in regression, and of the priors they give."""

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from generated import jeffreys
from numeric import simulators
from numeric.checks import Applied, Check
from numeric.stacked import each
from propto.testing import assert_equal, assert_fisher_information, assert_invariant, assert_moment

MODEL = simulators.NORMAL_GAMMA
_STEP = 1e-3


def curvature(formula, **_):
    """Along a direction through each of some forward draws, against SciPy's log likelihood."""

    def claimed(Y, X, beta, phi, u, v):
        blocks = formula(Y=Y, X=X, beta=beta, phi=phi)
        return u @ blocks.beta_beta @ u + 2 * v * u @ blocks.beta_phi + v**2 * blocks.phi_phi

    def differences(Y, X, beta, phi, u, v):
        steps = _STEP * np.array([-1, 0, 1])
        logs = simulators.log_likelihood(Y, X, beta + np.outer(steps, u), phi + steps * v)
        return np.diff(logs, 2)[0] / _STEP**2

    rng = np.random.default_rng(0)
    for setting in MODEL.constants * 4:
        prior = {name: setting[name] for name in ("X", "b_0", "Phi_0", "nu_0", "SS_0")}
        point = {name: x[0] for name, x in MODEL.simulate(rng, 2, **prior).items()}
        point |= {"X": setting["X"], "u": rng.normal(size=setting["p"]), "v": point["phi"]}
        result = assert_equal(differences, claimed, at=point, tolerance=1e-5)
    return result


def cross_term(formula, draws, **options):
    def beta_phi(**values):
        return Applied(formula, values, MODEL)().beta_phi * np.sqrt(values["phi"])[:, None]

    unobserved = replace(MODEL, observed=[])
    return assert_moment(
        unobserved,
        beta_phi,
        lambda beta: 0 * beta,
        given=["beta", "phi"],
        draws=3 * draws,
        **options,
    )


def information(formula, draws, **options):
    def claimed(**values):
        blocks = zip(*Applied(formula, values, MODEL)(), strict=True)
        return np.array([block_diag(*pair) for pair in blocks])

    return assert_fisher_information(MODEL, ["beta", "phi"], claimed, draws=3 * draws, **options)


def as_a_prior(simulator, field):
    """A Metropolis step on log φ that uses the kernel must keep the simulator's posterior."""

    def test(formula, draws, **options):
        def sweep(rng, Y, X, beta, phi, p):
            def log_target(phi):
                kernels = each(formula, {"phi": phi, "sigma2": 1 / phi}, {"p": p})
                jacobian = phi if field == "in_phi" else 1 / phi
                prior = getattr(kernels, field) * jacobian
                if not (prior > 0).all():
                    raise ValueError("the prior's kernel is not positive")
                return np.log(prior) + simulators.log_likelihood(Y, X, beta, phi)

            proposal = phi * np.exp(rng.normal(0, 1.2, len(phi)))
            accepted = log_target(proposal) - log_target(phi) > -rng.exponential(size=len(phi))
            return {"phi": np.where(accepted, proposal, phi)}

        return assert_invariant(simulator, sweep, draws=2 * draws, **options)

    return test


CHECKS = [
    *(
        Check(f"the {name} prior in {variable}", formula, as_a_prior(simulator, field))
        for name, formula, simulator in (
            ("Jeffreys", jeffreys.jeffreys_prior, simulators.JEFFREYS),
            ("independent Jeffreys", jeffreys.independent_prior, simulators.INDEPENDENT_JEFFREYS),
        )
        for variable, field in (("φ", "in_phi"), ("σ²", "in_sigma2"))
    ),
    Check("the Hessian", jeffreys.hessian, curvature),
    Check("its cross term has mean zero", jeffreys.hessian, cross_term),
    Check("the Fisher information", jeffreys.fisher_information, information),
]
