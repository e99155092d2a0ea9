import pytest

from tests.soundness.properties import PROPERTIES, outcomes

CASES = 60


@pytest.mark.parametrize("check", PROPERTIES)
def test_property(check):
    found = dict(outcomes(check, range(CASES)))
    assert {seed: x for seed, x in found.items() if isinstance(x, str)} == {}
    assert sum(x is True for x in found.values()) > CASES / 2
