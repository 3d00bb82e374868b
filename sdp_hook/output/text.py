"""Keeping users' text as text."""

import shlex
import sys
import unicodedata
from datetime import UTC, datetime, timedelta

_NAMED = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}


def printable(text: str) -> str:
    """Control characters, direction overrides and stray bytes, spelt out as escapes."""
    return text if text.isprintable() else "".join(map(_spelt, text))


def _spelt(character: str) -> str:
    code = ord(character)
    if character.isprintable() or unicodedata.category(character) == "Zs":
        return character
    if 0xDC80 <= code <= 0xDCFF:
        code -= 0xDC00
    return _NAMED.get(character) or (f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}")


def typed_path(path: str) -> str:
    """A path as it must be typed in a shell."""
    word = f"./{path}" if path.startswith("-") else path
    if word.isprintable():
        return shlex.quote(word)
    return "$'" + printable(word.replace("\\", "\\\\").replace("'", "\\'")) + "'"


def date(time: int) -> str:
    # Past the year 9999, datetime overflows.
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=min(time, 2**37))
    return f"{moment:%Y-%m-%d}"


def note(*notes: str) -> None:
    for each in notes:
        print(f"sdp-hook: {printable(each)}", file=sys.stderr)
