"""Paths as typed in the current folder, and as git names them."""

import os
from pathlib import Path

from sdp_hook.errors import SdpError
from sdp_hook.git.repository import Repository


def from_root(repo: Repository, path: str) -> str:
    """A path as typed in the current folder, as git names it."""
    if repo.work_tree is None:
        return path
    typed = Path(os.path.abspath(path))  # noqa: PTH100  # resolve() would follow a linked file
    for candidate in (typed, typed.resolve()):
        if candidate.is_relative_to(repo.work_tree):
            return candidate.relative_to(repo.work_tree).as_posix()
    raise SdpError(f"{path} is outside the repository: give a path under {repo.work_tree}")


def to_root(repo: Repository) -> str:
    """What leads from the current folder to the repository's root, such as `../`."""
    here = Path.cwd()
    inside = repo.work_tree and here.is_relative_to(repo.work_tree)
    return "../" * len(here.relative_to(repo.work_tree).parts) if repo.work_tree and inside else ""
