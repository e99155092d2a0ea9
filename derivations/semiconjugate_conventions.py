"""The full conditional of the variance, under the other ways to write its prior."""

from _symbols import X, Y, beta, n, sigma2
from sympy import Identity

from propto.script import InverseGamma, Normal, ScaledInverseChiSquared, Script, positive

script = Script("Other conventions for the variance")
alpha, b, nu, s2 = positive("alpha b nu s^2")
likelihood = Normal(X * beta, sigma2 * Identity(n))

script.section("When {} is the scale of {}", b, 1 / sigma2)
model = script.model({Y: likelihood, sigma2: InverseGamma(alpha, 1 / b)}, observed=[Y])
law = script.conditional(model, sigma2)
script.export("reciprocal", "In the prior's convention.", shape=law.shape, b=1 / law.scale)

script.section("A scaled inverse chi-squared prior")
model = script.model({Y: likelihood, sigma2: ScaledInverseChiSquared(nu, s2)}, observed=[Y])
law = script.conditional(model, sigma2)
script.say("In the prior's own terms, the degrees of freedom and the squared scale are")
df = script.define("nu_n", 2 * law.shape)
square = script.define("s_n^2", 2 * law.scale / df)
script.export("scaled_inverse_chi_squared", "In the prior's convention.", df=df, s2=square)
