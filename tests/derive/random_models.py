"""Random models from the family table: any family, on any plates, with any parents."""

import random

from propto.expr import nodes as n
from propto.expr.build import exp, index, size
from propto.expr.nodes import ONE, Domain, Shape, Symbol
from propto.families import table
from propto.model.model import Model, Variable

N, J, K, P = map(size, "nJKp")
i, j, k = index("i", N), index("j", J), index("k", K)
PROPER = [family for family in table.FAMILIES if family.draw is not None]
LENGTHS = {"1": ONE, "d": P, "r": P, "c": size("q"), "k": K}


class Builder:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.variables, self.count = [], 0

    def shape(self, slot, scalar):
        return Shape(*(ONE if scalar and x == "d" else LENGTHS[x] for x in tuple(slot.shape)))

    def symbol(self, domain, shape, indices):
        self.count += 1
        if domain is Domain.POSITIVE_DEFINITE and shape == n.SCALAR:
            domain = Domain.POSITIVE
        levels = K if domain is Domain.INDEX else None
        plates = tuple(x.levels for x in indices)
        return Symbol(f"u_{{{self.count}}}", domain, shape, plates, levels)

    def variable(self, family, scalar, indices, depth):
        symbol = self.symbol(family.variate.domain, self.shape(family.variate, scalar), indices)
        limited = family.bounds or family.conditions or family.total
        parameters = [
            self.parameter(slot.domain, self.shape(slot, scalar), indices, depth, limited)
            if not (family.total and slot.domain is Domain.COUNT)
            else self.symbol(slot.domain, n.SCALAR, ())
            for slot in family.parameters.values()
        ]
        self.variables.append(Variable(symbol, family(*parameters), indices))
        return symbol

    def parameter(self, domain, shape, indices, depth, plain):
        """A constant or a parent, perhaps scaled, shifted or picked by a label."""
        value = self.source(domain, shape, indices, depth)
        if plain or self.rng.random() < 0.6:
            return value
        if domain is Domain.REAL:
            return value + self.source(Domain.REAL, n.SCALAR, indices, 0) * self.source(
                domain, shape, indices, depth
            )
        if domain in (Domain.POSITIVE, Domain.POSITIVE_DEFINITE):
            scale = self.source(Domain.POSITIVE, n.SCALAR, indices, depth)
            link = exp(self.source(Domain.REAL, n.SCALAR, indices, 0))
            return self.rng.choice((scale * value, value / scale, link * value))
        return value

    def source(self, domain, shape, indices, depth):
        own = tuple(x for x in indices if self.rng.random() < 0.4)
        scalar = shape == n.SCALAR
        wanted = self.symbol(domain, shape, ()).domain
        families = [
            x
            for x in PROPER
            if x.variate.domain is wanted and self.shape(x.variate, scalar) == shape
        ]
        if depth == 0 or not families or self.rng.random() < 0.3:
            symbol = self.symbol(domain, shape, own)
            return symbol[own] if own else symbol
        family = self.rng.choice(families)
        if indices == (i,) and self.rng.random() < 0.15:
            label = self.variable(table.CATEGORICAL, False, (i,), depth - 1)
            return self.variable(family, scalar, (k,), 0)[label[i]]
        symbol = self.variable(family, scalar, own, depth - 1)
        return symbol[own] if own else symbol


def random_model(seed):
    builder = Builder(seed)
    rng = builder.rng
    family = rng.choice([*PROPER, *[table.NORMAL] * 10])
    indices = rng.choice([(), (i,), (i,), (i, j)])
    data = builder.variable(family, rng.random() < 0.6, indices, rng.choice((1, 1, 2)))
    return Model(tuple(builder.variables), frozenset({data}))
