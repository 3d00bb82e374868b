"""Source files as they stand on disk."""

import os
import stat

from sdp_hook.git.diffs import untracked_files
from sdp_hook.git.repository import Repository
from sdp_hook.source.languages import language_of
from sdp_hook.source.selection import LARGEST_FILE

ON_DISK = "0"  # stands for the blob of a file that git has not hashed


def is_on_disk(blob: str) -> bool:
    return bool(blob) and not blob.strip("0")


def read_from_disk(repo: Repository, path: str) -> bytes | None:
    """None for a link, a file that is too large, and one that cannot be read."""
    if repo.work_tree is None:
        return None
    file = repo.work_tree / path
    try:
        status = file.lstat()
        fits = stat.S_ISREG(status.st_mode) and status.st_size <= LARGEST_FILE
        return file.read_bytes() if fits else None
    except OSError:
        return None


def new_source_files(repo: Repository) -> list[str]:
    return [path for path in map(os.fsdecode, untracked_files(repo)) if language_of(path)]
