"""`propto derive`."""

import re
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from propto.cli import console
lazy from propto.derive.results import DerivationError
lazy from propto.emit.derived import render
lazy from propto.model.model import ModelError
lazy from propto.notes.document import UnreadableError
lazy from propto.notes.load import load_document
lazy from propto.reading.models import read_model


class Format(StrEnum):
    TEXT = "text"
    LATEX = "latex"
    MARKDOWN = "markdown"
    NUMPY = "numpy"
    JSON = "json"


def derive(
    file: Annotated[Path, Argument(metavar="FILE", help=r"Notes that state a model with \sim.")],
    observed: Annotated[list[str], Option(metavar="NAME[,NAME]", help="The observed variables.")],
    format: Annotated[Format, Option(help="numpy writes a Gibbs sampler.")] = Format.TEXT,
) -> None:
    """Derive a model's full conditionals step by step, or write its Gibbs sampler."""
    # The comma of y_{i,j} separates nothing.
    names = [x.strip() for x in re.split(r",(?![^{]*\})", ",".join(observed)) if x.strip()]
    try:
        text = render(read_model(load_document(file), names), format.value)
    except (UnreadableError, ModelError, DerivationError) as error:
        console.fail(f"{file}: {error}")
    sys.stdout.write(text.rstrip("\n") + "\n")
