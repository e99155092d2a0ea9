"""The N-mixture model: repeated counts of animals that are not all seen."""

from sympy import IndexedBase, Symbol

from propto.script import Beta, Binomial, Gamma, Poisson, Script, index, positive, sizes

script = Script("The N-mixture model")
n, J = sizes("n J")
i, j = index("i", n), index("j", J)
y, N, p, lam = IndexedBase("y"), IndexedBase("N"), Symbol("p"), positive("lambda")
priors = {
    N[i]: Poisson(lam),
    lam: Gamma(*positive("alpha_lambda beta_lambda")),
    p: Beta(*positive("alpha_p beta_p")),
}

model = script.model({y[i, j]: Binomial(N[i], p), **priors}, observed=[y])
script.export("log_joint", "The log joint density.", value=script.log(script.density(model)))

script.section("The detection probability {}", p)
script.export("p_conditional", "The beta full conditional of p.", script.conditional(model, p))

script.section("The mean abundance {}", lam)
script.export("lambda_conditional", "Its gamma full conditional.", script.conditional(model, lam))

script.section("The abundance {}", N[i])
kernel = script.conditional(model, N).log_kernel
script.export("N_log_kernel", "The log full conditional of each N, up to a constant.", value=kernel)
script.say("Its masses can be built up one from another.")
script.export("N_ratio", "The mass at N + 1 over that at N.", value=script.mass_ratio(model, N))

script.section("One visit")
once = IndexedBase("c")
script.say(
    "With a single count {} at each site, the animals that were missed are Poisson.", once[i]
)
model = script.model({once[i]: Binomial(N[i], p), **priors}, observed=[once])
script.export("missed", "The Poisson law of N - c.", script.conditional(model, N))
script.export("one_count", "The Poisson law of c.", script.marginal(model, once, over=[N]))
