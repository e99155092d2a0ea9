"""`propto derive`."""

from __future__ import annotations

import re
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from propto.cli import console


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
    from propto.derive.results import DerivationError
    from propto.emit.derived import render
    from propto.model.model import ModelError
    from propto.notes.document import UnreadableError
    from propto.notes.load import load_document
    from propto.reading.models import read_model

    # The comma of y_{i,j} separates nothing.
    names = [x.strip() for x in re.split(r",(?![^{]*\})", ",".join(observed)) if x.strip()]
    try:
        text = render(read_model(load_document(file), names), format.value)
    except (UnreadableError, ModelError, DerivationError) as error:
        console.fail(f"{file}: {error}")
    sys.stdout.write(text.rstrip("\n") + "\n")
