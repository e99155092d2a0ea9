"""The kinds of claim that are no comparison of two lines, one to a module.

Each module here has a function `judge(run, earlier, findings)`. It is called for every run once its
lines have been compared, with the runs of the scope that came before.
"""

from collections.abc import Callable
from importlib import import_module
from pkgutil import iter_modules

from propto.check.findings import Findings
from propto.check.runs import Run

JUDGES: list[Callable[[Run, list[Run], Findings], None]] = [
    import_module(f"{__name__}.{module.name}").judge for module in iter_modules(__path__)
]
