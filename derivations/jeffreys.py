"""Fisher information in regression, the priors that it gives, and their posteriors."""

from _symbols import X, Y, Y_new, beta, future, likelihood, phi, sigma2

from propto.script import Flat, Script

script = Script("Fisher information and Jeffreys priors")
names = {"mean": r"\hat{\beta}", "rate": "SSE"}

script.section("The Hessian and the information")
found = script.information(script.model({Y: likelihood}, observed=[Y]), beta, phi)
blocks = {"beta_beta": (beta, beta), "beta_phi": (beta, phi), "phi_phi": (phi, phi)}
script.export("hessian", "Its blocks.", **{k: found.hessian(*at) for k, at in blocks.items()})
script.export(
    "fisher_information",
    "The diagonal blocks; the others are zero.",
    beta_beta=found.fisher(beta, beta),
    phi_phi=found.fisher(phi, phi),
)

for title, name, independent in (
    ("The Jeffreys prior", "jeffreys", False),
    ("The independent Jeffreys prior", "independent", True),
):
    script.section(title)
    prior = script.jeffreys(found, independent)
    script.say("In terms of the variance {}, the same prior is", sigma2)
    moved = script.jeffreys(found, independent, change=(phi, sigma2, 1 / sigma2))
    script.export(
        f"{name}_prior", "Its kernel in phi and in sigma2.", in_phi=prior, in_sigma2=moved
    )
    script.say("With {} of full column rank, the model is", X)
    model = script.model({Y: likelihood, beta: Flat(), phi: Flat(prior)}, observed=[Y])
    posterior = script.posterior(model, **names)
    script.export(f"{name}_beta_given_phi", "The normal law of beta.", posterior[beta])
    script.export(f"{name}_phi", "The gamma posterior of phi.", posterior[phi])
    script.export(f"{name}_beta", "The Student-t law of beta.", script.marginal(posterior, beta))

script.section("Prediction under the independent Jeffreys prior")
prediction = script.predict(posterior, Y_new, future, variance="V")
script.export("independent_predictive", "The Student-t law of new responses.", prediction)
