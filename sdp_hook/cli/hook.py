from typing import Annotated

import typer

from sdp_hook.cli.run_hook import run_hook


def hook(
    remote: Annotated[str, typer.Argument(metavar="[REMOTE]", help="As git gives it.")] = "",
    url: Annotated[str, typer.Argument(metavar="[URL]", help="As git gives it.")] = "",
    stop_status: Annotated[int, typer.Option(hidden=True)] = 1,
) -> None:
    """The pre-push entry, for git itself, pre-commit, prek, husky and lefthook."""
    run_hook(remote, stop_status)
