"""The diffs of a list of commits, in order: from the cache, else from several gits at once."""

import os
import struct
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple, Protocol

from sdp_hook.errors import SdpError
from sdp_hook.git.commits import Commit
from sdp_hook.git.diffs import list_commits, patch_commits, without
from sdp_hook.git.objects import blob_sizes
from sdp_hook.git.patches import read_diff, read_listing
from sdp_hook.git.repository import GitError, Repository
from sdp_hook.history.scope import (
    LONGEST_PATHSPEC,
    Spread,
    blobs_in,
    pathspec_for,
    shortened,
    spread_of,
    unreadable,
)
from sdp_hook.source.languages import language_of
from sdp_hook.source.selection import Selection

_BATCH = 400  # commits for one git process
_HEADER = struct.Struct("<3I")
_PARTIAL = (
    "this partial clone lacks the past versions of its files: fetch them with"
    " `git backfill` or `git fetch --refetch --no-filter`, or use `sdp-hook model pull`"
)


class MissingHistory(SdpError):
    """A partial clone has the commits but not their content."""


class CommitDiff(NamedTuple):
    spread: Spread
    listing: bytes  # against the first parent; only of a merge, or if the patch skips a file
    patch: bytes
    missing: tuple[str, ...] = ()  # paths whose blobs the object store lacks

    def pack(self) -> bytes:
        return _HEADER.pack(*self.spread, len(self.listing)) + self.listing + self.patch

    @classmethod
    def unpack(cls, packed: bytes) -> "CommitDiff":
        *spread, length = _HEADER.unpack_from(packed)
        end = _HEADER.size + length
        return cls(Spread(*spread), packed[_HEADER.size : end], packed[end:])


class Cache(Protocol):
    def get(self, keys: Sequence[str]) -> dict[str, bytes]: ...
    def put(self, values: dict[str, bytes]) -> None: ...


def stream_diffs(
    repo: Repository, commits: Sequence[Commit], selection: Selection, cache: Cache | None
) -> Iterator[CommitDiff]:
    """A commit's diff depends on that commit and `selection` alone, never on its batch."""
    workers = min(os.cpu_count() or 1, 4)
    size = max(50, min(_BATCH, len(commits) // workers + 1))
    pending: deque[Future[list[CommitDiff]]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        for start in range(0, len(commits), size):
            batch = commits[start : start + size]
            pending.append(pool.submit(_cached_batch, repo, batch, selection, cache))
            if len(pending) > workers:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _cached_batch(
    repo: Repository, commits: Sequence[Commit], selection: Selection, cache: Cache | None
) -> list[CommitDiff]:
    # Parents are part of the key, because deepening a shallow clone changes them.
    keys = [f"{commit.id}{len(commit.parents)}" for commit in commits]
    found = {key: CommitDiff.unpack(v) for key, v in cache.get(keys).items()} if cache else {}
    wanted = {key: commit for key, commit in zip(keys, commits, strict=True) if key not in found}
    if wanted:
        fresh = dict(zip(wanted, _diff_batch(repo, list(wanted.values()), selection), strict=True))
        if cache:
            cache.put({key: diff.pack() for key, diff in fresh.items() if not diff.missing})
        found |= fresh
    return [found[key] for key in keys]


def _diff_batch(repo: Repository, commits: list[Commit], selection: Selection) -> list[CommitDiff]:
    try:
        raw = list_commits(repo, commits)
    except GitError as error:
        if repo.is_partial:  # without trees
            raise MissingHistory(_PARTIAL) from error
        raise
    listings = [read_listing(output)[0] for output in raw]
    source = {
        commit: [diff for diff in listing if language_of(diff.path)]
        for commit, listing in zip(commits, listings, strict=True)
        if any(selection.counts(diff.path) for diff in listing)
    }
    blobs = blobs_in(chain.from_iterable(source.values()))
    sizes = blob_sizes(repo, blobs)
    if len(sizes) < 0.9 * len(blobs) and repo.is_partial:
        raise MissingHistory(_PARTIAL)

    patcher = _Patcher(repo, selection, {c: [d.path for d in diffs] for c, diffs in source.items()})
    missing = {}
    plain: list[Commit] = []
    merges: list[Commit] = []
    for commit, diffs in source.items():
        absent, large = unreadable(diffs, sizes)
        if absent or large:
            missing[commit] = tuple(filter(selection.counts, absent))
            patcher.patch([commit], renames=True, skipped=absent + large)
        else:
            (merges if commit.parents[1:] else plain).append(commit)
    patcher.patch(plain, renames=True)
    # Looking for renames makes a merge much slower, so do it only where a side lacks a file.
    patcher.patch(merges, renames=False)
    moved = [c for c in merges if any("" in d.old_blobs for d in read_diff(patcher.patches[c]))]
    patcher.patch(moved, renames=True)
    return [
        CommitDiff(
            spread_of(listing, selection),
            output if commit in missing or (commit.parents[1:] and commit in source) else b"",
            patcher.patches.get(commit, b""),
            missing.get(commit, ()),
        )
        for commit, listing, output in zip(commits, listings, raw, strict=True)
    ]


class _Patcher:
    def __init__(self, repo: Repository, selection: Selection, paths: dict[Commit, list[str]]):
        self._repo, self._selection, self._paths = repo, selection, paths
        self.patches: dict[Commit, bytes] = {}

    def patch(self, commits: list[Commit], renames: bool, skipped: Sequence[str] = ()) -> None:
        """Halve a batch whose pathspec is too long, or that git cannot read, down to one commit."""
        if not commits:
            return
        paths = chain.from_iterable(self._paths[commit] for commit in commits)
        pathspec = pathspec_for(paths, self._selection)
        if len(commits) == 1 or len(pathspec) <= LONGEST_PATHSPEC:
            pathspec = [*shortened(pathspec), *map(without, skipped)]
            try:
                outputs = patch_commits(self._repo, commits, pathspec, renames)
            except GitError:
                # A merge also reads its other parents' blobs, which no listing has shown.
                if len(commits) == 1 and not commits[0].parents[1:]:
                    raise
                if len(commits) == 1:
                    self.patches.setdefault(commits[0], b"")
                    return
            else:
                self.patches.update(zip(commits, outputs, strict=True))
                return
        self.patch(commits[: len(commits) // 2], renames)
        self.patch(commits[len(commits) // 2 :], renames)
