"""Python's collector, which on its usual settings costs a tenth of the time of a check."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""Trees hold no cycles, so collecting after the usual 700 finds little."""


def collect_seldom() -> None:
    if 0 < gc.get_threshold()[0] < _OBJECTS_BETWEEN_COLLECTIONS:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """The same for a while, in a process that is not ours."""
    usual = gc.get_threshold()
    collect_seldom()
    try:
        yield
    finally:
        gc.set_threshold(*usual)
