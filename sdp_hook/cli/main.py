"""The entry point, and the one place where errors become a line and an exit status."""

import gc
import io
import os
import sys
from contextlib import suppress

from sdp_hook.cli.faults import GateFailed, describe

ERROR_STATUS = 2


def _dispatch(arguments: list[str]) -> int:
    """Calls that have no options skip typer, whose start takes longer than scoring a push."""
    match arguments:
        case ["hook", "--stop-status", status, "--", *words] if status.isdigit():
            _hook(words, int(status))
        case ["hook", *words] if _are_plain(words):
            _hook(words, 1)
        case ["rank", *words] if _are_plain(words):
            from sdp_hook.cli.run_rank import run_rank

            run_rank(words)
            return 0
    from sdp_hook.cli.app import run

    return run(arguments)


def _are_plain(words: list[str]) -> bool:
    return not any(word.startswith("-") for word in words)


def _hook(words: list[str], stop_status: int) -> None:
    from sdp_hook.cli.run_hook import run_hook

    run_hook(next(iter(words), ""), stop_status)


def _run() -> int:
    try:
        return _dispatch(sys.argv[1:])
    except GateFailed:
        return 1
    except KeyboardInterrupt:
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
    # Threads that drain git's pipes need the interpreter briefly but often.
    sys.setswitchinterval(0.001)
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
