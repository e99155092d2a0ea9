"""The derived formula, to stand beside a claim that has failed."""

from __future__ import annotations

from propto.testing.settings import ModelLike


def derived_formula(model: ModelLike, target: str) -> list[str]:
    return []
