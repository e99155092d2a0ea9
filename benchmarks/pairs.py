"""The table of conjugate pairs in docs/families.md, found by trying every prior on every parameter.

    pip install conjugate-models
    python benchmarks/pairs.py

The engine verifies each derivation. Here each posterior is checked again, with SciPy's densities
alone, and its parameters are compared with those of conjugate-models where that has the pair.
"""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import stats

from propto.derive.conditionals import full_conditional
from propto.derive.results import DerivationError
from propto.expr.build import index, size
from propto.expr.nodes import ONE, ZERO, Domain, Shape, ShapeError, Symbol
from propto.expr.traverse import substitute
from propto.families.table import FAMILIES, NORMAL, UNIFORM
from propto.model.model import Model, Variable
from propto.verify.evaluate import evaluate
from propto.verify.world import World

PAGE = Path(__file__).parents[1] / "docs" / "families.md"
n, d = size("n"), size("d")
i = index("i", n)


@dataclass(frozen=True)
class Pair:
    likelihood: str
    parameter: str
    prior: str
    model: Model


def symbol(name, slot, vector, plates=()):
    shape = Shape(*(d if letter != "1" and vector else ONE for letter in slot.shape))
    domain = slot.domain
    if domain is Domain.POSITIVE_DEFINITE and shape.rows == ONE:
        domain = Domain.POSITIVE
    return Symbol(name, domain, shape, plates, d if domain is Domain.INDEX else None)


def roles():
    """Each likelihood, with each argument that any of its conventions has."""
    for family in (x for x in FAMILIES if x.draw and x.variate.shape != "rc"):
        scalar = family.variate.shape in ("11", "d1")
        entries = any("k" in slot.shape for slot in family.parameters.values())
        for vector in (False, True) if family is NORMAL else (entries or not scalar,):
            seen = set()
            for convention in family.conventions:
                words = convention.split(", ")
                for word in (x for x in words if x not in seen):
                    yield family, vector, convention, word
                seen.update(words)


def candidates():
    for family, vector, convention, word in roles():
        words, slots = convention.split(", "), family.slots(convention)
        arguments = {w: symbol(f"c_{k}", slots[k], vector) for k, w in enumerate(words)}
        role = arguments[word]
        if family is UNIFORM and word == "upper":
            arguments["lower"] = ZERO
        for prior in (x for x in FAMILIES if x.draw and x.variate.shape != "rc"):
            unknown = symbol(r"\theta", prior.variate, not role.is_scalar)
            fits = unknown.domain is role.domain or (
                role.domain is Domain.REAL and unknown.domain is Domain.POSITIVE
            )
            matrix_only = prior.variate.shape not in ("11", "d1")
            if not fits or unknown.shape != role.shape or (matrix_only and role.is_scalar):
                continue
            try:
                law = family(
                    *family.conventions[convention](*(arguments | {word: unknown}).values())
                )
            except ShapeError:
                continue
            slots_0 = enumerate(prior.parameters.values())
            hyper = [symbol(f"a_{k}", slot, not role.is_scalar) for k, slot in slots_0]
            data = symbol("y", family.variate, vector, (n,))
            variables = (Variable(unknown, prior(*hyper)), Variable(data, law, (i,)))
            name = ("Multivariate" if family is NORMAL and vector else "") + family.name
            yield Pair(name, word, prior.name, Model(variables, frozenset({data})))


def posterior_of(pair):
    """The law of the unknown, if the engine finds one."""
    found = full_conditional(pair.model, pair.model.unknowns[0].symbol)
    return found.law if found.shift is None else None


class Setting:
    """Numbers for a pair's constants and data."""

    def __init__(self, pair):
        self.prior, self.data = pair.model.variables
        world = World(seed=1, points=1, sizes={n: 5, d: 3}, bounds=pair.model.bounds)
        for part in (
            pair.model.log_joint,
            *self.prior.law.parameters,
            *self.data.law.parameters,
            self.data.symbol[1],
        ):
            evaluate(substitute(part, {i: ONE}), world)
        self.values, self.y = world.drawn, world.drawn[self.data.symbol][0]

    def parameters(self, law, theta=None):
        changed = {} if theta is None else {self.prior.symbol: theta}
        world = World.given(self.values | changed)
        return [evaluate(x, world)[0] for x in law.parameters]

    def log_density(self, law, x, theta=None):
        frozen = law.family.in_scipy(stats, *self.parameters(law, theta))
        x = x[:, 0] if np.ndim(x) == 2 and x.shape[1] == 1 else x
        return float(frozen.logpmf(x) if hasattr(frozen, "logpmf") else frozen.logpdf(x))


def agrees_with_scipy(pair, law):
    """Whether prior × likelihood / posterior is one number, at draws from the posterior."""
    setting = Setting(pair)
    ratios = [
        setting.log_density(setting.prior.law, theta)
        + sum(setting.log_density(setting.data.law, y, theta) for y in setting.y)
        - setting.log_density(law, theta)
        for theta in law.draw(np.random.default_rng(0), setting.parameters(law), (3,))
    ]
    return bool(np.ptp(ratios) < 1e-7)


def peer_updates():
    """conjugate-models' posterior parameters, in our order, from (y, constants, prior)."""
    from conjugate import distributions as law
    from conjugate import models as m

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

    return {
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


def agrees_with_peer(pair, law, update):
    setting = Setting(pair)
    theirs = update(setting.y, *map(setting.parameters, (setting.data.law, setting.prior.law)))
    ours = setting.parameters(law)
    return all(np.allclose(np.ravel(x), np.ravel(y)) for x, y in zip(ours, theirs, strict=True))


def main():
    peers, rows, tried = peer_updates(), {}, 0
    for pair in candidates():
        tried += 1
        try:
            law = posterior_of(pair)
        except DerivationError as error:
            print(f"not derived: {pair.likelihood} {pair.parameter} {pair.prior}: {error}")
            continue
        if law is None:
            continue
        name = f"{pair.likelihood} {pair.parameter} {pair.prior}"
        if not agrees_with_scipy(pair, law):
            print(f"{name}: SciPy disagrees")  # DEBUG
        mark = ""
        if name in peers:
            mark = "*" if agrees_with_peer(pair, law, peers[name]) else "†"
            print(f"{name}: conjugate-models {'agrees' if mark == '*' else 'differs'}")
        posterior = "" if law.family.name == pair.prior else f" → {law.family.name}"
        rows.setdefault((pair.likelihood, pair.parameter), []).append(pair.prior + posterior + mark)
    lines = [
        "| Likelihood | Unknown | Priors, and the posterior's family if it is another |",
        "|---|---|---|",
    ]
    lines += [
        f"| {' | '.join(role)} | {', '.join(priors)} |".replace("*", r"\*")
        for role, priors in rows.items()
    ]
    found = [x for priors in rows.values() for x in priors]
    closed = sum("→" not in x for x in found)
    text = (
        f"Of {tried} combinations, {len(found)} have a standard posterior, {closed} of them in the prior's own family.\n\n"
        + "\n".join(lines)
    )
    page = PAGE.read_text(encoding="utf-8")
    page = re.sub(r"(?s)(?<=<!-- pairs -->\n).*(?=<!-- end -->)", lambda _: text + "\n", page)
    PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
