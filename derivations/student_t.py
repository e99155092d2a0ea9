"""A normal whose precision is gamma is Student-t."""

from _symbols import p, phi

from propto.script import Gamma, Normal, Script, StudentT, definite, positive, vector

script = Script("The Student-t as a scale mixture")
theta, m, Sigma = vector("theta", p), vector("m", p), definite("Sigma", p)
nu, s2 = positive(r"nu \hat{\sigma}^2")

model = script.model({theta: Normal(m, Sigma / phi), phi: Gamma(nu / 2, nu * s2 / 2)})
law = script.marginal(model, theta)
script.export("marginal", "The Student-t law of theta.", law)

script.section("Its density")
density = script.density(script.model({theta: StudentT(**law.parameters)}), theta)
script.export("log_density", "The log density of theta.", value=script.log(density))
