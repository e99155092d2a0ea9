"""`propto build`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from propto.cli import console


def build(
    directory: Annotated[
        Path, Argument(metavar="[DIR]", help="The folder that holds derivations/.")
    ] = Path(),
    check: Annotated[bool, Option("--check", help="Write nothing; fail if out of date.")] = False,
) -> None:
    """Run the scripts in derivations/, verify each step, and write generated/."""
    from propto.emit.build import BuildError
    from propto.emit.build import build as build_course

    try:
        changed = build_course(directory, check)
    except BuildError as error:
        console.fail(str(error))
    for path in changed:
        print("stale" if check else "wrote" if path.exists() else "removed", path)
    if not changed:
        print(f"{directory / 'generated'} is up to date")
    elif check:
        console.warn("Run `propto build` to bring them up to date.")
        raise typer.Exit(console.FINDINGS)
