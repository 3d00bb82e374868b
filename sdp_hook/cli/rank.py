import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from sdp_hook.cli.options import ModelOption, StagedOption, from_root, to_root
from sdp_hook.config import parse_threshold
from sdp_hook.errors import SdpError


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


def _sort_arguments(words: list[str]) -> tuple[str | None, list[str]]:
    paths = [word for word in words if Path(word).exists()]
    ranges = [word for word in words if word not in paths]
    if len(ranges) > 1:
        raise SdpError(f"{ranges[1]!r} is not a file here: give one range, and put paths after --")
    if ranges and ".." not in ranges[0]:
        raise SdpError(f"{ranges[0]!r} is neither a range nor a file: write A..B, or -- PATH")
    return next(iter(ranges), None), paths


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
    from sdp_hook.output.terminal import progress_bar
    from sdp_hook.output.text import note
    from sdp_hook.risk import ranking as job
    from sdp_hook.risk.project import Project
    from sdp_hook.wording import plural

    try:
        threshold = None if fail_above is None else parse_threshold(fail_above)
    except ValueError as error:
        raise SdpError(f"--fail-above is {fail_above!r}: it must be {error}") from error
    revisions, paths = _sort_arguments(words or [])
    project = Project.open()
    paths = [from_root(project.repo, path) for path in [*paths, *context.meta["paths"]]]
    with progress_bar() as progress:
        request = job.Request(revisions, per_commit, staged, all_files, paths, model)
        ranking = job.rank(project, request, progress)
    # A whole tree always has risky files, so the project's threshold is for changes only.
    if threshold is None and ranking.mode == "change":
        threshold = project.settings.fail_above
    above = ranking.above(threshold)

    note(*ranking.notes)
    if top is None and style in (Format.table, Format.markdown):
        top = project.settings.top
    rows = ranking.files[:top]
    try:
        if style is Format.table:
            from sdp_hook.output.table import print_table

            if top != 0:
                print_table(ranking, rows, to_root(project.repo))
        else:
            from sdp_hook.output.formats import FORMATS

            sys.stdout.write(FORMATS[style](ranking, rows))
    finally:
        # A reader that closes the pipe early must not turn a failed gate into a pass.
        if above:
            note(f"{plural(len(above), 'file')} over the threshold of {threshold}: {above[0].path}")
            raise typer.Exit(1)
