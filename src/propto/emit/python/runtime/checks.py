"""Checks of the arguments and the results of a generated function."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from propto.families.draws import Array


def require(condition: ArrayLike, message: str) -> None:
    if not np.all(condition):
        raise ValueError(message)


def given_sizes(**sizes: int | None) -> dict[str, tuple[int, str]]:
    """What `checked` remembers, begun with the sizes that the caller gave."""
    given = {name: size for name, size in sizes.items() if size is not None}
    return {name: (whole_number(name, size, 1), name) for name, size in given.items()}


def checked(
    name: str,
    value: ArrayLike,
    domain: str,
    axes: tuple[str | int, ...] = (),
    sizes: dict[str, tuple[int, str]] | None = None,
) -> Array:
    """The argument as floats. `sizes` remembers each named size and which argument gave it."""
    try:
        array = np.ma.filled(np.ma.asarray(value).astype(float, casting="same_kind"), np.nan)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be real numbers, in a rectangular array") from None
    wanted = f"have shape ({', '.join(map(str, axes))})" if axes else "be one number"
    require(array.ndim == len(axes), f"{name} must {wanted}, but its shape is {array.shape}")
    require(array.size > 0, f"{name} is empty")
    for axis, length in zip(axes, array.shape, strict=True):
        known, reason = axis, ""
        if isinstance(axis, str) and sizes is not None:
            known, source = sizes.setdefault(axis, (length, name))
            reason = f" with {axis} = {known}" + (f", as in {source}" if source != axis else "")
        require(length == known, f"{name} must {wanted}{reason}, but its shape is {array.shape}")
    require(np.isfinite(array), f"{name} holds a NaN, a masked or an infinite value")
    require(in_domain(np.asarray(array), domain), f"{name} must be {domain}")
    result: Array = np.asarray(array)[()]
    return result


def in_domain(x: Array, domain: str) -> Any:
    match domain:
        case "positive":
            return x > 0
        case "between 0 and 1":
            return (x > 0) & (x < 1)
        case "between -1 and 1":
            return np.abs(x) < 1
        case "0 or 1":
            return (x == 0) | (x == 1)
        case "a non-negative integer":
            return (x >= 0) & (x == np.round(x))
        case "a positive integer":
            return (x >= 1) & (x == np.round(x))
        case "on the simplex":
            return (x >= 0) & (np.abs(x.sum(axis=-1, keepdims=True) - 1) < 1e-6)
        case "symmetric":
            return bool(np.abs(x - x.mT).max() <= 1e-8 * np.abs(x).max())
        case "symmetric and positive definite":
            return is_definite(x) and in_domain(x, "symmetric")
    return True


def from_one(name: str, labels: Array, levels: int | None, first_label: int | None) -> Array:
    """Labels that count from 1, as the model does. Labels that include 0 can only count from 0."""
    require(first_label in (None, 0, 1), "first_label must be 0 or 1")
    lowest, highest = int(labels.min()), int(labels.max())
    if first_label is None:
        first_label = min(lowest, 1)
        if levels is not None and lowest > 0 and highest < levels:
            warnings.warn(
                f"{name} holds neither 0 nor {levels}, so it could count from 0 or from 1. "
                "It is read from 1; pass first_label to say which.",
                stacklevel=4,
            )
    last = highest if levels is None else levels - 1 + first_label
    require(
        first_label <= lowest and highest <= last,
        f"{name} must hold labels from {first_label} to {last}, not {lowest} to {highest}",
    )
    return np.asarray(labels + 1 - first_label, dtype=np.intp)


def is_definite(matrix: Array) -> bool:
    try:
        np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return False
    return True


def whole_number(name: str, value: int, least: int) -> int:
    whole = isinstance(value, int | np.integer) and value >= least
    require(whole, f"{name} must be an integer, at least {least}")
    return int(value)


def finite(name: str, values: Array) -> Array:
    require(np.isfinite(values), f"the draws of {name} are not finite: is the posterior proper?")
    return values


def integers(name: str, values: Array) -> Array:
    return np.asarray(finite(name, values), np.int64)


def settled(name: str, values: Array) -> Array:
    """For an unknown with an improper prior, under which an improper posterior drifts away."""
    sizes: Array = np.abs(finite(name, values))
    inside = sizes.max() < 1e30 and np.median(sizes) > 1e-30
    require(inside, f"the draws of {name} drift without limit: the posterior is improper")
    return np.asarray(values)
