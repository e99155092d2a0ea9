"""Completing the square: regression with the normal-gamma prior."""

from _symbols import SS0, Phi0, X, Y, b0, beta, normal_gamma, phi

from propto.script import Script, dot

script = Script("Regression with the normal-gamma prior")
model = script.model(normal_gamma, observed=[Y])

script.section("The densities")
for x, name in ((beta, "prior_beta"), (phi, "prior_phi"), (Y, "likelihood")):
    density = script.density(model, x)
    script.export(f"log_{name}", "The log of its density.", value=script.log(density))

script.section("The posterior")
posterior = script.posterior(model)
b_n, nu_n, SS_n = posterior[beta].mean, 2 * posterior[phi].shape, 2 * posterior[phi].rate
Phi_n = (phi * posterior[beta].variance).I
script.export(
    "posterior", "The normal-gamma posterior.", b_n=b_n, Phi_n=Phi_n, nu_n=nu_n, SS_n=SS_n
)

script.section("The other form of {}", SS_n)
squares = dot(Y - X * beta, Y - X * beta) + dot(beta - b0, Phi0, beta - b0)
square = script.complete_square(squares, beta, mean=b_n.name, precision=Phi_n.name)
script.say("The square vanishes when {} is {}, which leaves", beta, b_n)
script.equate(SS_n, SS0 + square.minimum, "the least value")

script.section("The full conditional of {}", phi)
script.export("phi_conditional", "The law of phi given beta.", script.conditional(model, phi))
