"""Regression in which the coefficients and the noise are independent a priori."""

from _symbols import Phi0, X, Y, b0, beta, likelihood, n, p, phi, precision_prior, sigma2
from sympy import Identity

from propto.script import InverseGamma, Normal, Script, definite, positive, vector

script = Script("Semi-conjugate regression")

script.section("With a precision")
model = script.model(
    {Y: likelihood, beta: Normal(b0, precision=Phi0), phi: precision_prior}, observed=[Y]
)
law = script.conditional(model, beta, mean="m", precision="P")
script.export("beta_given_phi", "The normal full conditional of beta.", law)
script.export(
    "phi_given_beta", "The gamma full conditional of phi.", script.conditional(model, phi)
)

script.section("With a variance")
mu, Sigma = vector("mu_beta", p), definite("Sigma_beta", p)
alpha, b = positive("alpha b")
model = script.model(
    {
        Y: Normal(X * beta, sigma2 * Identity(n)),
        beta: Normal(mu, Sigma),
        sigma2: InverseGamma(alpha, b),
    },
    observed=[Y],
)
law = script.conditional(model, beta, mean="c", precision="A")
script.export("beta_given_sigma2", "The normal full conditional of beta.", law)
law = script.conditional(model, sigma2)
script.export("sigma2_given_beta", "The inverse-gamma full conditional of sigma2.", law)
