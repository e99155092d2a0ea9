"""Every family, and finding one by the name that notes give it.

A family is in the table once one of the four modules declares it. Their order is that in which a
kernel is matched, and in which a shared spelling is tried.
"""

import re
from functools import lru_cache

from propto.families import discrete, location, multivariate, positive
from propto.families.discrete import *  # noqa: F403
from propto.families.family import Family, JointFamily
from propto.families.location import *  # noqa: F403
from propto.families.multivariate import *  # noqa: F403
from propto.families.positive import *  # noqa: F403

_DECLARED = [
    x for part in (location, positive, discrete, multivariate) for x in vars(part).values()
]
FAMILIES = tuple(dict.fromkeys(x for x in _DECLARED if isinstance(x, Family)))
JOINT_FAMILIES = tuple(x for x in _DECLARED if isinstance(x, JointFamily))


@lru_cache(maxsize=1024)
def _plain(spelling: str) -> str:
    return re.sub(r"[\s._]|[-–](?!\d)", "", spelling).lower()


_EVERY: tuple[Family | JointFamily, ...] = (*FAMILIES, *JOINT_FAMILIES)
_BY_SPELLING: dict[str, list[Family | JointFamily]] = {}
for _family in _EVERY:
    for _spelling in dict.fromkeys(map(_plain, _family.spellings)):
        _BY_SPELLING.setdefault(_spelling, []).append(_family)


def families_spelt(name: str) -> tuple[Family | JointFamily, ...]:
    """The families with this spelling, the likeliest first.

    Case, spaces, dots and hyphens do not count, except a minus before a digit: χ⁻² is not χ².
    """
    return tuple(_BY_SPELLING.get(_plain(name), ()))


def implied_convention(family: Family | JointFamily, name: str) -> str | None:
    """The convention that this spelling of the family brings with it, if any."""
    return family.implied.get(_plain(name))
