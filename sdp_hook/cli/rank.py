from enum import StrEnum
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from sdp_hook.cli.options import ModelOption, StagedOption


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"
    sarif = "sarif"
    github = "github"
    gitlab = "gitlab"


class PathsAfterDashes(TyperCommand):
    """As in git, whatever follows `--` is a path, even if it looks like a range."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        ctx.meta["paths"] = args[cut + 1 :]
        return super().parse_args(ctx, args[:cut])


def rank(
    context: typer.Context,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[A..B] [-- PATH...]",
            help="The change between two revisions (A...B: since their merge base), and the files,"
            " folders or patterns to list.",
            show_default=False,
        ),
    ] = None,
    per_commit: Annotated[
        bool,
        typer.Option("--per-commit", help="A row per commit and file, on what was known before."),
    ] = False,
    staged: StagedOption = False,
    all_files: Annotated[
        bool, typer.Option("--all", help="Score every source file in the working tree.")
    ] = False,
    top: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="List only the N riskiest.")
    ] = None,
    fail_above: Annotated[
        str | None,
        typer.Option(metavar="X", help="Exit 1 above X expected fixes, or from med or high up."),
    ] = None,
    model: ModelOption = None,
    style: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="How to print the result.")
    ] = Format.table,
) -> None:
    """Rank what you are about to push: unpushed commits, edits and new files."""
    from sdp_hook.cli.run_rank import run_rank

    dashed = context.meta["paths"]
    run_rank(words or [], dashed, per_commit, staged, all_files, top, fail_above, model, style)
