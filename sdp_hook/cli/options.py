"""Options that several commands share."""

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sdp_hook.errors import SdpError

if TYPE_CHECKING:
    from sdp_hook.git.repository import Repository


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


def from_root(repo: "Repository", path: str) -> str:
    """A path as typed in the current folder, as git names it."""
    if repo.work_tree is None:
        return path
    typed = Path(os.path.abspath(path))  # noqa: PTH100  # resolve() would follow a linked file
    for candidate in (typed, typed.resolve()):
        if candidate.is_relative_to(repo.work_tree):
            return candidate.relative_to(repo.work_tree).as_posix()
    raise SdpError(f"{path} is outside the repository: give a path under {repo.work_tree}")


def to_root(repo: "Repository") -> str:
    """What leads from the current folder to the repository's root, such as `../`."""
    here = Path.cwd()
    inside = repo.work_tree and here.is_relative_to(repo.work_tree)
    return "../" * len(here.relative_to(repo.work_tree).parts) if repo.work_tree and inside else ""
