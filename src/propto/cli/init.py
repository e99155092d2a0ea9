"""`propto init`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument

from propto.cli import console
from propto.cli.build import build

_STARTER = Path(__file__).with_name("starter")


def init(
    directory: Annotated[Path, Argument(metavar="DIR", help="Made if it does not exist.")],
) -> None:
    """Start a course of your own: derivations/, generated/ and numeric/. Overwrites nothing."""
    files = {
        directory / source.relative_to(_STARTER).with_suffix(""): source
        for source in sorted(_STARTER.rglob("*.in"))
    }
    # A build replaces what is in generated/, so it runs only where there is nothing to replace.
    is_new = not any(os.path.lexists(directory / name) for name in ("derivations", "generated"))
    for target, source in files.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with target.open("xb") as file:
                file.write(source.read_bytes())
        except FileExistsError:
            print("kept", target)
        else:
            print("wrote", target)
    if is_new:
        build(directory)
    console.warn(f"In {directory}, `propto build` derives the results and `pytest` checks them.")
