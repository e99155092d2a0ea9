"""`propto build`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from propto.cli import console
lazy from propto.emit.build import BuildError
lazy from propto.emit.build import build as build_course


def build(
    directory: Annotated[
        Path, Argument(metavar="[DIR]", help="The folder that holds derivations/.")
    ] = Path(),
    check: Annotated[bool, Option("--check", help="Write nothing; fail if out of date.")] = False,
) -> None:
    """Run the scripts in derivations/, verify each step, and write generated/."""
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
