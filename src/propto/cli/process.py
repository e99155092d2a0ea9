"""How the command's own process and its workers are set up."""

import atexit
import gc
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from propto.collecting import collect_seldom


def tune() -> None:
    # The matrices are tiny: BLAS threads would only spin, and fight with the worker processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    collect_seldom()
    atexit.register(gc.freeze)  # nor is a last collection on the way out of any use


def stop_once(*_: object) -> None:
    """Handles Ctrl-C so that a second one cannot break into the tidying up."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt


@contextmanager
def deaf_children() -> Iterator[None]:
    """Processes started here ignore Ctrl-C, and leave it to their parent to stop them."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
