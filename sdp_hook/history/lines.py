"""Which edit wrote each line of a file. Lists of edits are packed int32, to be spliced quickly."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sdp_hook.git.patches import Hunk

UNKNOWN = -1
LONGEST_PAST = 256  # edits remembered of each file

_WIDTH = 4


class Version(NamedTuple):
    """A file as one commit has it."""

    file: int  # the edit that created it, which names it across renames
    blob: str
    owners: bytes  # the edit that wrote each line
    past: bytes  # its latest edits, oldest first
    machine_made: bool = False

    @property
    def lines(self) -> int:
        return len(self.owners) // _WIDTH

    def with_unknown_lines(self, blob: str, lines: int) -> "Version":
        return self._replace(blob=blob, owners=pack(UNKNOWN) * lines)


NO_FILE = Version(UNKNOWN, "", b"", b"")


def pack(edit: int) -> bytes:
    return edit.to_bytes(_WIDTH, "little", signed=True)


def unpack(edits: bytes) -> NDArray[np.int32]:
    return np.frombuffer(edits, "<i4")


def runs(lists: Sequence[bytes]) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int64]]:
    """Each run of equal edits in these lists: which list it is in, its edit, and its length."""
    sizes = np.array([len(each) // _WIDTH for each in lists], np.int64)
    ends = np.cumsum(sizes)
    edits = unpack(b"".join(lists))
    is_start = np.ones(len(edits), bool)
    is_start[1:] = edits[1:] != edits[:-1]
    is_start[(ends - sizes)[sizes > 0]] = True
    starts = np.flatnonzero(is_start)
    return ends.searchsorted(starts, "right"), edits[starts], np.diff(np.append(starts, len(edits)))


def span(owners: bytes, start: int, count: int) -> bytes:
    return owners[max(start, 0) * _WIDTH : (start + count) * _WIDTH]


def remember(past: bytes, edit: int) -> bytes:
    return past[-(LONGEST_PAST - 1) * _WIDTH :] + pack(edit)


def splice(owners: bytes, hunks: Sequence[Hunk], edit: int, takes_blame: bool = True) -> bytes:
    """The owners after an edit. One that takes no blame leaves rewritten lines to their owners."""
    if not hunks:
        return owners
    needed = (hunks[-1][0] + hunks[-1][1]) * _WIDTH - len(owners)
    if needed > 0:
        owners += pack(UNKNOWN) * (needed // _WIDTH)
    mark = pack(edit)
    parts = []
    done = 0
    for start, removed, added in hunks:
        first = start * _WIDTH
        parts.append(owners[done:first])
        done = first + removed * _WIDTH
        if takes_blame or not removed:
            parts.append(mark * added)
        else:
            kept = owners[first:done][: added * _WIDTH]
            parts.append(kept + kept[-_WIDTH:] * (added - removed))
    parts.append(owners[done:])
    return b"".join(parts)


def merge_owners(sides: Sequence[bytes], hunks: Sequence[Sequence[Hunk]], edit: int) -> bytes:
    """As `git blame` does: a line belongs to the first parent that has it, else to the merge."""
    merged = unpack(splice(sides[0], hunks[0], edit)).copy()
    for owners, side_hunks in zip(sides[1:], hunks[1:], strict=True):
        theirs = unpack(splice(owners, side_hunks, edit))[: len(merged)]
        shared = merged[: len(theirs)]
        np.copyto(shared, theirs, where=shared == edit)
    return merged.tobytes()


def replaced_and_beside(owners: bytes, hunks: Sequence[Hunk]) -> tuple[bytes, bytes]:
    """The owners of the lines that hunks remove, and of the line on either side of each hunk."""
    replaced = b"".join([span(owners, start, removed) for start, removed, _ in hunks])
    beside = [span(owners, line, 1) for start, n, _ in hunks for line in (start - 1, start + n)]
    return replaced, b"".join(beside)
