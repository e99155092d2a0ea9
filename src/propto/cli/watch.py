"""Checking again what has been saved."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from time import sleep

from propto.cli.outcome import Outcome

_PAUSE = 0.3

_Stamp = tuple[int, int] | None


def watch_notes(
    find: Callable[[], list[str]], check: Callable[[list[str]], list[Outcome]]
) -> Iterator[list[Outcome]]:
    """The outcomes for all the files, at first and after each change to them or their macros."""
    stamps: dict[str, dict[Path, _Stamp]] = {}
    outcomes: dict[str, Outcome] = {}
    while True:
        paths = find()
        changed = [path for path in paths if path not in stamps or _is_stale(stamps[path])]
        if changed or list(outcomes) != paths:
            # Stamped before the check, so that a save during it is not missed.
            stamps |= {path: {Path(path): _stamp(Path(path))} for path in changed}
            outcomes |= zip(changed, check(changed), strict=True)
            for path in changed:
                document = outcomes[path].report.document
                stamps[path] |= {x: _stamp(x) for x in (document.included if document else ())}
            outcomes = {path: outcomes[path] for path in paths}
            stamps = {path: stamps[path] for path in paths}
            yield list(outcomes.values())
        sleep(_PAUSE)


def _is_stale(stamps: dict[Path, _Stamp]) -> bool:
    return any(_stamp(path) != stamp for path, stamp in stamps.items())


def _stamp(path: Path) -> _Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
