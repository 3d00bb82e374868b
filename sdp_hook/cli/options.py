"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class PlainFormat(StrEnum):
    table = "table"
    json = "json"


PlainFormatOption = Annotated[
    PlainFormat, typer.Option("--format", case_sensitive=False, help="How to print the result.")
]
ModelOption = Annotated[
    Path | None,
    typer.Option("--model", metavar="FILE", help="Use this model file, not the stored one."),
]
StagedOption = Annotated[bool, typer.Option("--staged", help="Score what is in the index.")]
FixesOption = Annotated[
    Path | None,
    typer.Option(
        "--fixes",
        metavar="FILE",
        help="Take fixes from this list of commits or tickets, or tracker export.",
    ),
]
RangeArgument = Annotated[
    str | None, typer.Argument(metavar="[A..B]", help="A range of revisions.", show_default=False)
]
