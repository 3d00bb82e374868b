"""Which part of a diff git is asked to write out: files that count, and that it can read."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sdp_hook.git.diffs import without
from sdp_hook.git.patches import FileDiff
from sdp_hook.source.languages import language_of
from sdp_hook.source.selection import LARGEST_FILE, Role, Selection

LONGEST_PATHSPEC = 200  # entries; longer ones slow git down, and overflow Windows' command line


class Spread(NamedTuple):
    """How many source files and tests a change touches. Pure renames are left out."""

    width: int
    tests: int


def spread_of(listing: Sequence[FileDiff], selection: Selection) -> Spread:
    gone = {diff.old_blobs[0] for diff in listing if not diff.blob}
    roles = [
        selection.role(diff.path)
        for diff in listing
        if diff.blob and diff.blob != diff.old_blobs[0] and diff.blob not in gone
    ]
    return Spread(roles.count(Role.PRODUCT), roles.count(Role.TEST))


def pathspec_for(paths: Iterable[str], selection: Selection) -> list[str]:
    """A short pathspec that covers whatever counts among `paths`, and little else."""
    source = [path for path in set(paths) if language_of(path)]
    suffixes = sorted({path.rpartition(".")[2] for path in source})
    folders = sorted(selection.skippable_folders(source))
    return [*(f"*.{suffix}" for suffix in suffixes), *map(without, folders)]


def shortened(pathspec: list[str]) -> list[str]:
    """The pathspec itself or, if that is too long, only its suffixes."""
    if len(pathspec) <= LONGEST_PATHSPEC:
        return pathspec
    return [entry for entry in pathspec if entry.startswith("*")]


def blobs_in(listing: Iterable[FileDiff]) -> set[str]:
    """The blobs on either side, less the zeros that stand for a file in the working tree."""
    return {blob for diff in listing for blob in (diff.blob, *diff.old_blobs) if blob.strip("0")}


def unreadable(listing: Iterable[FileDiff], sizes: dict[str, int]) -> tuple[list[str], list[str]]:
    """The paths with a version that is missing from the object store, and those too large."""
    missing, large = [], []
    for diff in listing:
        found = [sizes.get(blob, -1) for blob in blobs_in([diff])]
        if -1 in found:
            missing.append(diff.path)
        elif max(found, default=0) > LARGEST_FILE:
            large.append(diff.path)
    return missing, large
