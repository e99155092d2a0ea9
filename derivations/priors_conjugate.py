"""Three ways to choose the normal-gamma prior."""

from _symbols import SS0, X, Y, b0, beta, likelihood, n, p, phi, precision_prior
from sympy import Identity, S, ZeroMatrix

from propto.script import Gamma, Normal, Script, dot, positive

script = Script("The g, ridge and unit-information priors")
g, kappa = positive("g kappa")
names = {"mean": "b_n", "precision": "Phi_n", "shape": "nu_n", "rate": "SS_n"}


def update(beta_prior, phi_prior):
    model = script.model({Y: likelihood, beta: beta_prior, phi: phi_prior}, observed=[Y])
    posterior = script.posterior(model, steps=False, **names)
    return posterior, {
        "b_n": posterior[beta].mean,
        "Phi_n": (phi * posterior[beta].variance).I,
        "nu_n": 2 * posterior[phi].shape,
        "SS_n": 2 * posterior[phi].rate,
    }


script.section("Zellner's g-prior")
posterior, found = update(Normal(b0, precision=phi * X.T * X / g), precision_prior)
script.export("g_prior", "The normal-gamma posterior.", **found)
script.expand(found["b_n"], reason="shrunk towards the prior mean")
evidence = script.evidence(posterior)
script.export("g_log_marginal_likelihood", "The log of p(Y | g).", value=script.log(evidence))
script.say("The design then drops out of the determinants.")
script.simplify(evidence, found["Phi_n"])

script.section("The ridge prior")
_, found = update(Normal(ZeroMatrix(p, 1), precision=phi * kappa * Identity(p)), precision_prior)
script.export("ridge", "The normal-gamma posterior.", **found)
script.say("The posterior mean is where the penalised sum of squares is least.")
penalised = dot(Y - X * beta, Y - X * beta) + kappa * dot(beta, beta)
script.complete_square(penalised, beta, mean="b_n", precision="Phi_n")

script.section("The unit-information prior")
script.say("This prior carries the information of one observation.")
_, found = update(Normal(b0, precision=phi * X.T * X / n), Gamma(S.Half, SS0 / 2))
script.say("The data choose its other parameters.")
beta_hat = script.define(r"\hat{\beta}", (X.T * X).I * X.T * Y)
s2 = script.define("s^2", dot(Y - X * beta_hat, Y - X * beta_hat) / (n - p))
chosen = {b0: script.define(b0.name, beta_hat), SS0: script.define(SS0.name, s2)}
found = {word: script.put(value, chosen) for word, value in found.items()}
script.say("The posterior mean is then the least-squares estimate itself.")
script.expand(found["b_n"], reason="the weights add to one")
script.export("unit_information", "The normal-gamma posterior.", **found)
