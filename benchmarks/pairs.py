"""The table of conjugate pairs in docs/families.md, found by trying every prior on every parameter.

    python benchmarks/pairs.py

The engine verifies each derivation. Here each posterior is checked again, with SciPy's densities
alone.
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

    def __str__(self):
        return f"{self.likelihood} {self.parameter} {self.prior}"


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
    try:
        found = full_conditional(pair.model, pair.model.unknowns[0].symbol)
    except DerivationError:
        return None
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


def table(laws):
    """Markdown for the posterior of each pair."""
    rows = {}
    for pair, law in laws.items():
        posterior = "" if law.family.name == pair.prior else f" → {law.family.name}"
        rows.setdefault(f"{pair.likelihood} | {pair.parameter}", []).append(pair.prior + posterior)
    closed = sum(law.family.name == pair.prior for pair, law in laws.items())
    lines = [
        f"{len(laws)} pairs have a standard posterior, {closed} of them in the prior's own family.",
        "",
        "| Likelihood | Unknown | Priors, and the posterior's family if it is another |",
        "|---|---|---|",
        *(f"| {role} | {', '.join(priors)} |" for role, priors in rows.items()),
    ]
    return "\n".join(lines) + "\n"


def main():
    laws = {pair: law for pair in candidates() if (law := posterior_of(pair))}
    if wrong := [str(pair) for pair, law in laws.items() if not agrees_with_scipy(pair, law)]:
        raise SystemExit(f"SciPy disagrees on {', '.join(wrong)}")
    page = PAGE.read_text(encoding="utf-8")
    page = re.sub(r"(?s)(?<=<!-- pairs -->\n).*(?=<!-- end -->)", lambda _: table(laws), page)
    PAGE.write_text(page, encoding="utf-8")
    print(f"{len(laws)} pairs, all confirmed by SciPy")


if __name__ == "__main__":
    main()
