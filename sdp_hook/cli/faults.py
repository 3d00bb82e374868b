"""Any exception as one line."""

import os
import traceback

from sdp_hook.errors import SdpError
from sdp_hook.output.text import printable


class GateFailed(Exception):
    """A file is above the threshold, and the user has been told."""


def describe(error: BaseException) -> str:
    if os.environ.get("SDP_HOOK_TRACEBACK"):
        traceback.print_exception(error)
    if isinstance(error, SdpError):
        line = str(error)
    elif hasattr(error, "format_message"):  # a usage error, from whichever click typer uses
        line = f"{error.format_message().rstrip('.')}; see --help"
    elif isinstance(error, OSError):
        where = f" for {error.filename}" if error.filename else ""
        line = f"{error.strerror or error}{where}: check the path, its permissions and free space"
    else:
        line = f"internal error ({error!r:.200}): please report it, run with SDP_HOOK_TRACEBACK=1"
    return printable(line)
