"""The commands put together. Their imports are lazy, so that each loads only what it runs."""

import io
import signal
import sys
from typing import Annotated

import typer

from propto import __version__
from propto.cli import console, process
from propto.cli.build import build
from propto.cli.check import check
from propto.cli.derive import derive
from propto.cli.init import init

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (check, derive, build, init):
    app.command(short_help=command.__doc__)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"propto {__version__}")
        raise typer.Exit


@app.callback()
def propto(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Derive, check and test the algebra of Bayesian statistics."""


def main() -> None:
    process.tune()
    signal.signal(signal.SIGINT, process.stop_once)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="propto")
    except Exception as error:
        console.warn(f"error: {console.describe(error)}")
        sys.exit(console.UNUSABLE)
