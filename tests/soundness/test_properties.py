import pytest

from tests.soundness.properties import (
    PROPERTIES,
    a_changed_step_never_holds,
    numpy_agrees,
    outcomes,
    printing_keeps_the_value,
)

CASES = 60


@pytest.mark.parametrize("check", PROPERTIES)
def test_property(check):
    found = dict(outcomes(check, range(CASES)))
    assert {seed: x for seed, x in found.items() if isinstance(x, str)} == {}
    assert sum(x is True for x in found.values()) > CASES / 2


@pytest.mark.parametrize(
    ("check", "seeds"),
    [
        (numpy_agrees, [4755]),  # a product of two negations
        (printing_keeps_the_value, [16455]),  # log n beside a bracket
        (a_changed_step_never_holds, [1342]),  # a repair at the end of a side
        (a_changed_step_never_holds, [2433, 9030, 9053, 10003, 12174, 14762, 16003]),  # Γ(|c| + 1)
    ],
)
def test_rare_cases(check, seeds):
    assert [x for _, x in outcomes(check, seeds) if isinstance(x, str)] == []
