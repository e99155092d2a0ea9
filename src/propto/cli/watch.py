"""Checking again what has been saved."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator

from propto.cli.workers import Outcome

_PAUSE = 0.3


def watch_notes(
    find: Callable[[], list[str]], check: Callable[[list[str]], list[Outcome]]
) -> Iterator[list[Outcome]]:
    """The outcomes for all the files, at first and after each change."""
    stamps: dict[str, tuple[int, int] | None] = {}
    outcomes: dict[str, Outcome] = {}
    while True:
        current = {path: _stamp(path) for path in find()}
        if current != stamps:
            changed = [path for path, stamp in current.items() if stamps.get(path, ()) != stamp]
            outcomes |= zip(changed, check(changed), strict=True)
            stamps = current
            yield [outcomes[path] for path in current]
        time.sleep(_PAUSE)


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
