"""The symbols of the regression course. Respell one here and it changes on every page."""

from sympy import Identity

from propto.script import Gamma, Normal, definite, matrix, positive, sizes, vector

n, p, s = sizes("n p s")
Y, X, beta = vector("Y", n), matrix("X", n, p), vector("beta", p)
Y_new, X_new = vector("Y^*", s), matrix("X^*", s, p)
phi, sigma2 = positive("phi sigma^2")
b0, Phi0 = vector("b_0", p), definite("Phi_0", p)
nu0, SS0 = positive("nu_0 SS_0")

likelihood = Normal(X * beta, Identity(n) / phi)
future = Normal(X_new * beta, Identity(s) / phi)
precision_prior = Gamma(nu0 / 2, SS0 / 2)
normal_gamma = {Y: likelihood, beta: Normal(b0, precision=phi * Phi0), phi: precision_prior}
