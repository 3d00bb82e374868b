"""The entry point, and the one place where errors become a line and an exit status."""

import gc
import io
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from sdp_hook.cli import evaluate, explain, fixes, hook, install, model, rank, report, train
from sdp_hook.cli.faults import describe
from sdp_hook.errors import SdpError

ERROR_STATUS = 2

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


def _run() -> int:
    try:
        return app(prog_name="sdp-hook", standalone_mode=False) or 0
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except BrokenPipeError:
        return 0
    except SystemExit as stop:
        # Typer turns a closed pipe into status 1, which would read as a risky file.
        return 0 if isinstance(stop.__context__, BrokenPipeError) else int(stop.code or 0)
    except Exception as error:
        if type(error).__name__ == "NoArgsIsHelpError":
            print(error)
        else:
            print(f"sdp-hook: {describe(error)}", file=sys.stderr)
        return ERROR_STATUS


def main() -> None:
    # Nothing here gains from BLAS threads, and starting them slows every import of numpy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Histories are millions of small tuples without cycles; collecting often only costs time.
    gc.set_threshold(200_000, 50, 100)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    status = _run()
    try:
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            with suppress(OSError):
                print(f"sdp-hook: {describe(error)}", file=sys.stderr)
            status = ERROR_STATUS
    gc.freeze()
    sys.exit(status)
