"""The identities on which the rest of the course leans."""

from _symbols import X, Y, beta, n, p, phi, sigma2
from sympy import Determinant, Identity, exp, pi, sqrt

from propto.script import Script, definite, dot, positive, vector

script = Script("Quadratic forms, determinants and two integrals")
b, Phi, A = vector("b", p), definite("Phi", p), definite("A", p)
a, r = positive("a r")

script.section("A quadratic form")
quadratic = dot(beta - b, Phi, beta - b)
expanded = script.expand(quadratic, reason="the matrix is symmetric")
script.export("quadratic_form", "The quadratic form, multiplied out.", value=expanded)

script.section("Completing the square")
normal = script.recognise(exp(-(dot(beta, A, beta) - 2 * dot(b, beta)) / 2), beta, mean="m")
script.export("completed_square", "The normal law with this kernel.", normal)

script.section("Scaled determinants")
script.say("A scalar comes out of a determinant once for each row.")
noise = script.simplify(1 / sqrt(Determinant(sigma2 * Identity(n))))
prior = script.simplify(sqrt(Determinant(phi * Phi)))
script.export("noise_determinant", "The normal density's factor for the errors.", value=noise)
script.export("prior_determinant", "The normal density's factor for the prior.", value=prior)

script.section("The Gaussian and gamma integrals")
gaussian = script.integrate(exp(-phi * quadratic / 2), beta)
script.integrate(prior * (2 * pi) ** (-p / 2) * exp(-phi * quadratic / 2), beta)
gamma = script.integrate(phi ** (a - 1) * exp(-r * phi), phi)
script.export("log_gaussian_integral", "Log of the Gaussian integral.", value=script.log(gaussian))
script.export("log_gamma_integral", "Log of the gamma integral.", value=script.log(gamma))

script.section("Projection and sums of squares")
script.say("Let {} have full column rank.", X)
P = script.define("P_X", X * (X.T * X).I * X.T)
script.equate(P.T, P, "it is symmetric")
script.equate(P * P, P, "it is idempotent")
script.expand(P * X, reason="the inverse cancels")
residual = Y - X * beta
square = script.complete_square(dot(residual, residual), beta, mean=r"\hat{\beta}")
script.say("The last two terms are the least value of the sum of squares.")
fitted = script.put(residual, {beta: square.centre})
SSE = script.define("SSE", dot(fitted, fitted))
script.equate(SSE, square.minimum, "the square vanishes")
script.equate(SSE, dot(Y, Identity(n) - P, Y), "project")
gap = beta - square.centre
script.equate(dot(residual, residual), SSE + dot(gap, square.weight, gap), "collect terms")
script.export("least_squares_fit", "The fit and its error.", beta_hat=square.centre, SSE=SSE)
