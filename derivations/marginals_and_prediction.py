"""Integrating the precision out of the normal-gamma posterior."""

from _symbols import Y, Y_new, beta, future, normal_gamma, p, phi
from sympy import Symbol

from propto.script import Script, dot, vector

script = Script("Marginal and predictive laws")
posterior = script.posterior(script.model(normal_gamma, observed=[Y]), steps=False)

script.section("The marginal posterior of {}", beta)
script.export("beta_marginal", "The Student-t law of beta.", script.marginal(posterior, beta))

script.section("A linear combination")
contrast = vector("lambda", p)
combination = script.linear(posterior, Symbol("theta"), dot(contrast, beta))
script.export("linear_combination", "The Student-t law of lambda' beta.", combination)

script.section("Prediction")
script.say("New responses {} are independent of {} given {} and {}.", Y_new, Y, beta, phi)
prediction = script.predict(posterior, Y_new, future, variance="V")
script.export("predictive", "The Student-t law of new responses.", prediction)
