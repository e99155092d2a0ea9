"""Features for a claimed distribution, from the probability-integral transform of forward draws.

If the claim is right, the transform is uniform whatever the conditioning variables are. Its
products with those variables are what tell a posterior from the prior, which is calibrated too.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from propto.montecarlo.betting import Array, Batch, Feature
from propto.montecarlo.scales import REACH, State, Summary, spaced

_CLIP = 3.0
_TAIL = float(ndtr(-_CLIP))
_MEAN_SQUARE = (
    1 + 2 * _TAIL * (_CLIP**2 - 1) - 2 * _CLIP * np.exp(-(_CLIP**2) / 2) / np.sqrt(2 * np.pi)
)
"""Of a standard normal clipped at ±_CLIP."""
_SQUARE_UNIT = _CLIP**2 - _MEAN_SQUARE
_MOST_ENTRIES = 6
_MOST_CONTEXT = 4


def randomised(below: Array, up_to: Array, rng: np.random.Generator) -> Array:
    """Uniform between P(X < x) and P(X ≤ x), which makes the transform exact under ties."""
    return below + (up_to - below) * rng.random(np.shape(up_to))


def rank(truth: Array, draws: Array, rng: np.random.Generator) -> Array:
    """The transform from draws of the claim, along the first axis, in place of its cdf."""
    count = len(draws) + 1
    return randomised((draws < truth).sum(0) / count, ((draws <= truth).sum(0) + 1) / count, rng)


class Calibration:
    """The features of some uniform rows, each named by its subject."""

    def __init__(
        self, variable: str, subjects: Sequence[str], given: State, independent: bool
    ) -> None:
        """`given` holds pilot draws. `independent` says that the claim makes the rows so."""
        with np.errstate(all="ignore"):
            self._context = Summary(given, _MOST_CONTEXT) if given else None
        self._pooled = independent and len(subjects) > 1
        self._rows = spaced(len(subjects), _MOST_ENTRIES if independent else len(subjects))
        names = [subjects[k] for k in self._rows] + [variable] * self._pooled
        self.features = [
            *(Feature(variable, name, "location", -_CLIP, deviations=_CLIP) for name in names),
            *(Feature(variable, name, "spread", -_SQUARE_UNIT / 2, "relative") for name in names),
            *(Feature(variable, f"the skewness of {name}", unit=-2) for name in names),
            *(Feature(variable, f"the weight in the tails of {name}", unit=-2) for name in names),
        ]
        self._crossed = spaced(len(names), _MOST_ENTRIES)
        for _, other in self._context.names if self._context else ():
            self.features += [
                Feature(variable, f"the dependence of {part}{names[k]} on {other}", unit=-unit)
                for part, unit in (("", _CLIP * REACH), ("the spread of ", _SQUARE_UNIT * REACH))
                for k in self._crossed
            ]
        if self._pooled:
            subject = f"the dependence between the entries of {variable}"
            self.features.append(Feature(variable, subject, unit=-(_CLIP**2)))

    def __call__(self, uniforms: Array, given: State) -> Batch:
        z = ndtri(np.clip(uniforms, _TAIL, 1 - _TAIL))
        centred = 2 * uniforms - 1
        squared = centred**2
        shapes = [
            self._select(rows)
            for rows in (
                z / _CLIP,
                (z**2 - _MEAN_SQUARE) / _SQUARE_UNIT,
                centred * (5 * squared - 3) / 2,  # Legendre polynomials
                (squared * (35 * squared - 30) + 3) / 8,
            )
        ]
        rows = list(shapes)
        if self._context:
            crossed = np.concatenate([shape[self._crossed] for shape in shapes[:2]])
            with np.errstate(all="ignore"):
                rows.extend(crossed * (other / np.float32(REACH)) for other in self._context(given))
        if self._pooled:
            rows.append((z[1:] * z[:-1]).mean(0, keepdims=True).astype(np.float32) / _CLIP**2)
        return Batch(np.concatenate(rows))

    def _select(self, rows: Array) -> Array:
        pooled = [rows.mean(0)] if self._pooled else []
        return np.vstack([rows[self._rows], *pooled], dtype=np.float32)
