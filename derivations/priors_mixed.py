"""Finite and continuous mixtures of conjugate priors."""

from _symbols import X, Y, b0, beta, likelihood, n, p, phi, precision_prior
from sympy import IndexedBase, S, Symbol

from propto.script import (
    Categorical,
    Gamma,
    Normal,
    Script,
    definite,
    members,
    positive,
    sizes,
    vector,
)

script = Script("Mixtures of conjugate priors")

script.section("A finite mixture")
z, w = Symbol("z"), vector("w", sizes("K"))
b, Phi = members(vector("b", p)), members(definite("Phi", p))
nu, SS = IndexedBase("nu", positive=True), IndexedBase("SS", positive=True)
script.say("The label {} picks one of the normal-gamma priors.", z)
model = script.model(
    {
        z: Categorical(w),
        Y: likelihood,
        beta: Normal(b[z], precision=phi * Phi[z]),
        phi: Gamma(nu[z] / 2, SS[z] / 2),
    },
    observed=[Y],
)
posterior = script.posterior(model, steps=False, weight="u")
script.export("mixture_weights", "The posterior weight of each component.", posterior[z])

script.section("The Zellner-Siow prior")
tau = positive("tau")
model = script.model(
    {
        Y: likelihood,
        beta: Normal(b0, precision=tau * phi * X.T * X),
        tau: Gamma(S.Half, n / 2),
        phi: precision_prior,
    },
    observed=[Y],
)
script.say("Integrating {} out gives a Cauchy prior.", tau)
cauchy = script.marginal(model, beta, over=[tau])
script.export("zellner_siow_prior", "The Student-t law of beta given phi.", cauchy)
script.export("tau_conditional", "The gamma law of tau.", script.conditional(model, tau))
