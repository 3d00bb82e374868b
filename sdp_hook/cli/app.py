"""The commands, and the options that come before them."""

import os
from pathlib import Path
from typing import Annotated

import typer

from sdp_hook.cli import evaluate, explain, fixes, hook, install, model, rank, report, train
from sdp_hook.errors import SdpError

app = typer.Typer(
    help="Predict which files and changes will need a fix, from this repository's own history.",
    epilog="Start with `sdp-hook install`, then push. `sdp-hook COMMAND -h` describes a command.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
# The list of commands has one line for each, and would cut a longer description short.
app.command(cls=rank.PathsAfterDashes, short_help="Rank what you are about to push.")(rank.rank)
app.command(short_help="The pre-push entry, for git and for hook runners.")(hook.hook)
app.add_typer(train.app, name="train")
app.command()(explain.explain)
app.command()(fixes.fixes)
app.command(short_help="Test the model on this repository's past.")(evaluate.evaluate)
app.command(short_help="Write a self-contained HTML report.")(report.report)
app.command()(install.install)
app.command()(install.uninstall)
app.add_typer(model.app, name="model")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"sdp-hook {version('sdp-hook')}")
        raise typer.Exit


@app.callback()
def options(
    folder: Annotated[
        Path | None, typer.Option("-C", metavar="DIR", help="Run as if started in this folder.")
    ] = None,
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    if folder:
        from sdp_hook.git.repository import LOCATION_VARIABLES

        if not folder.is_dir():
            raise SdpError(f"-C {folder} is not a folder: give the path of a git repository")
        os.chdir(folder)
        for name in LOCATION_VARIABLES:
            os.environ.pop(name, None)


def run(arguments: list[str]) -> int:
    # Typer prepares every option of every command that it holds, which a single call does not need.
    commands = app.registered_commands
    named = [
        each for each in commands if each.callback and [each.callback.__name__] == arguments[:1]
    ]
    if named:
        app.registered_commands, app.registered_groups = named, []
    try:
        return app(arguments, prog_name="sdp-hook", standalone_mode=False) or 0
    except typer.Abort as error:
        raise KeyboardInterrupt from error
