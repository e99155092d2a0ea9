"""Derived posteriors beside those of conjugate-models, for each pair that both have.

pip install conjugate-models
python -m benchmarks.pairs_peer
"""

import numpy as np
from conjugate import distributions as law
from conjugate import models as m

from benchmarks.pairs import Setting, candidates, posterior_of
from propto import read_model
from propto.derive.posteriors import exact_posterior
from propto.expr.names import python_name
from propto.expr.nodes import Domain
from propto.expr.traverse import walk
from propto.verify.evaluate import evaluate
from propto.verify.world import World


def ab(x):
    return x.alpha, x.beta


def normal(x):
    return x.mu, x.sigma**2


def sums(y):
    return {"x_total": y.sum(), "n": len(y)}


def squares(y):
    return {"x2_total": (y**2).sum(), **sums(y)}


def multinormal(update, y, prior, **known):
    prior = law.MultivariateNormal(prior[0][:, 0], prior[1])
    found = update(n=len(y), x_bar=y[..., 0].mean(axis=0), prior=prior, **known)
    return found.mu, found.cov


def wishart(y, c, a):
    found = m.multivariate_normal_known_mean(
        X=y[..., 0], mu=c[0][:, 0], prior=law.InverseWishart(*a)
    )
    return found.nu, found.psi


def scaled(y, c, a):
    found = m.normal_known_mean(**squares(y), mu=c[0], prior=law.ScaledInverseChiSquared(*a))
    return found.nu / 2, found.nu * found.sigma2 / 2


def pareto(y, c, a):
    found = m.uniform_pareto(x_max=y.max(), n=len(y), prior=law.Pareto(a[1], a[0]))
    return found.alpha, found.x_m


UPDATES = {
    "Bernoulli probability Beta": lambda y, c, a: ab(
        m.binomial_beta(n=len(y), x=y.sum(), prior=law.Beta(*a))
    ),
    "Binomial probability Beta": lambda y, c, a: ab(
        m.binomial_beta(n=len(y) * c[0], x=y.sum(), prior=law.Beta(*a))
    ),
    "Geometric probability Beta": lambda y, c, a: ab(
        m.geometric_beta(**sums(y), prior=law.Beta(*a))
    ),
    "GeometricFailures probability Beta": lambda y, c, a: ab(
        m.geometric_beta(**sums(y), prior=law.Beta(*a), one_start=False)
    ),
    "NegativeBinomial probability Beta": lambda y, c, a: ab(
        m.negative_binomial_beta(r=c[0], n=len(y), x=y.sum(), prior=law.Beta(*a))
    ),
    "Poisson rate Gamma": lambda y, c, a: ab(m.poisson_gamma(**sums(y), prior=law.Gamma(*a))),
    "Exponential rate Gamma": lambda y, c, a: ab(
        m.exponential_gamma(**sums(y), prior=law.Gamma(*a))
    ),
    "Gamma rate Gamma": lambda y, c, a: ab(
        m.gamma_known_shape(**sums(y), alpha=c[0], prior=law.Gamma(*a))
    ),
    "InverseGamma scale Gamma": lambda y, c, a: ab(
        m.inverse_gamma_known_rate(
            reciprocal_x_total=(1 / y).sum(), n=len(y), alpha=c[0], prior=law.Gamma(*a)
        )
    ),
    "Pareto shape Gamma": lambda y, c, a: ab(
        m.pareto_gamma(n=len(y), ln_x_total=np.log(y).sum(), x_m=c[1], prior=law.Gamma(*a))
    ),
    "Weibull powered scale InverseGamma": lambda y, c, a: ab(
        m.weibull_inverse_gamma_known_shape(
            n=len(y), x_beta_total=(y ** c[0]).sum(), prior=law.InverseGamma(*a)
        )
    ),
    "Normal mean Normal": lambda y, c, a: normal(
        m.normal_known_variance(**sums(y), var=c[1], prior=law.Normal(a[0], a[1] ** 0.5))
    ),
    "Normal variance InverseGamma": lambda y, c, a: ab(
        m.normal_known_mean(**squares(y), mu=c[0], prior=law.InverseGamma(*a))
    ),
    "Normal variance ScaledInverseChiSquared": scaled,
    "Uniform upper Pareto": pareto,
    "Categorical probabilities Dirichlet": lambda y, c, a: [
        m.categorical_dirichlet(
            x=np.bincount(y.astype(int) - 1, minlength=3), prior=law.Dirichlet(a[0][:, 0])
        ).alpha
    ],
    "Multinomial probabilities Dirichlet": lambda y, c, a: [
        m.multinomial_dirichlet(x=y.sum(axis=0)[:, 0], prior=law.Dirichlet(a[0][:, 0])).alpha
    ],
    "MultivariateNormal mean Normal": lambda y, c, a: multinormal(
        m.multivariate_normal_known_covariance, y, a, cov=c[1]
    ),
    "MultivariateNormal variance InverseWishart": wishart,
}
"""Its posterior's parameters, in our order, from the data, the constants and the prior's."""


def agree(ours, theirs):
    return all(np.allclose(np.ravel(x), np.ravel(y)) for x, y in zip(ours, theirs, strict=True))


def single_pairs():
    for pair in (x for x in candidates() if str(x) in UPDATES):
        setting = Setting(pair)
        given = map(setting.parameters, (setting.data.law, setting.prior.law))
        theirs = UPDATES[str(pair)](setting.y, *given)
        yield pair, agree(setting.parameters(posterior_of(pair)), theirs)


def joint_parameters(text):
    """Random values by name, and the parameters of the spread's marginal and the mean's law."""
    model = read_model(f"$${text}$$", observed=["y"])
    factors = sorted(exact_posterior(model).factors, key=lambda x: x.symbol.domain is Domain.REAL)
    sizes = {x: 3 for x in walk(model.log_joint) if getattr(x, "domain", None) is Domain.SIZE}
    world = World(seed=1, points=1, sizes=sizes, bounds=model.bounds)
    ours = [evaluate(x, world)[0] for factor in factors for x in factor.law.parameters]
    return {python_name(x.name): np.squeeze(value) for x, value in world.drawn.items()}, ours


def joint_pairs():
    prior = r"\mu \sim N(m, s / k), \quad s \sim IG(a, b)"
    for name, family in (("Normal", "N"), ("LogNormal", r"\text{LogNormal}")):
        x, ours = joint_parameters(rf"y_i \sim {family}(\mu, s), \quad {prior}")
        y = x["y"] if name == "Normal" else np.log(x["y"])
        known = law.NormalInverseGamma(mu=x["m"], nu=x["k"], alpha=x["a"], beta=x["b"])
        found = m.normal(**squares(y), prior=known)
        yield f"{name} NormalInverseGamma", agree(ours, (*ab(found), found.mu, x["s"] / found.nu))
    x, ours = joint_parameters(
        r"y \sim N_n(X \beta, s I_n), \quad \beta \sim N_p(m, s V), \quad s \sim IG(a, b)"
    )
    known = law.NormalInverseGamma(mu=x["m"], delta_inverse=x["V"], alpha=x["a"], beta=x["b"])
    found = m.linear_regression(X=x["X"], y=x["y"], prior=known)
    theirs = (*ab(found), found.mu, x["s"] * found.delta_inverse)
    yield "Regression NormalInverseGamma", agree(ours, theirs)
    x, ours = joint_parameters(
        r"y_i \sim N_p(\mu, S), \quad \mu \sim N_p(m, S / k), \quad S \sim IW(\nu, V)"
    )
    known = law.NormalInverseWishart(mu=x["m"], kappa=x["k"], nu=x["nu"], psi=x["V"])
    found = m.multivariate_normal(X=x["y"], prior=known)
    theirs = (found.nu, found.psi, found.mu, x["S"] / found.kappa)
    yield "MultivariateNormal NormalInverseWishart", agree(ours, theirs)


if __name__ == "__main__":
    for name, same in (*single_pairs(), *joint_pairs()):
        print(f"{name}: {'agrees' if same else 'DIFFERS'}")
