"""The marginal likelihood of conjugate regression, found in two ways."""

from _symbols import SS0, X, Y, b0, beta, normal_gamma, p, phi

from propto.script import Normal, Script, dot, vector

script = Script("The marginal likelihood")
model = script.model(normal_gamma, observed=[Y])
posterior = script.posterior(model, steps=False)
SS_n = 2 * posterior[phi].rate

script.section("As the constant in Bayes' rule")
evidence = script.evidence(posterior)
script.export("log_marginal_likelihood", "The log of p(Y).", value=script.log(evidence))

script.section("As the prior predictive law")
predictive = script.marginal(model, Y, variance="V")
script.export("prior_predictive", "The Student-t law of Y, with its n by n scale.", predictive)

script.say("Both have {} in the same place, which gives it a third form.", Y)
V = predictive.squared_scale * predictive.df / SS0
gap = Y - predictive.location
script.equate(SS_n, SS0 + dot(gap, V.I, gap), "compare the kernels")

script.section("Through the least-squares estimate")
script.say("If {} has full column rank, the data act only through the fit and its residuals.", X)
beta_hat = script.define(r"\hat{\beta}", (X.T * X).I * X.T * Y)
SSE = script.define("SSE", dot(Y - X * beta_hat, Y - X * beta_hat))
estimate = vector("B", p)
script.say("As a random vector {}, the estimate has the law", estimate)
sampling = Normal(beta, precision=phi * X.T * X)
fit = script.marginal(
    script.model({estimate: sampling, beta: normal_gamma[beta], phi: normal_gamma[phi]}),
    estimate,
    over=[beta],
    variance="W",
)
gap = beta_hat - b0
script.equate(SS_n, SS0 + SSE + dot(gap, (phi * fit.variance).I, gap), "compare the kernels")
