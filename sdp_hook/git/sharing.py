"""One file on a remote, as the only content of a ref that is replaced and never added to."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sdp_hook.errors import SdpError
from sdp_hook.git.objects import read_blobs
from sdp_hook.git.repository import GitError, Repository

REF = "refs/sdp-hook/model"  # outside refs/heads, so no clone fetches it and no CI job starts
FILE_NAME = "model.bin"
# A remote that lasts for one command. Given one of the user's, or even just its URL, git would
# apply its refspecs, and point tracking refs at objects that are about to be deleted.
_PASSING_REMOTE = "sdp-hook-model"


def default_remote(repo: Repository) -> str:
    """The current branch's remote, else origin, else the only one."""
    remotes = repo.remotes
    tracked = repo.config.get(f"branch.{repo.ask('branch', '--show-current')}.remote")
    for name in (tracked, "origin"):
        if name and name in remotes:
            return name
    if len(remotes) == 1:
        return remotes[0]
    if remotes:
        raise SdpError(f"this repository has several remotes: name one of {', '.join(remotes)}")
    raise SdpError("this repository has no remote: give a URL, or add one with `git remote add`")


def without_password(text: str) -> str:
    """CI jobs put tokens in URLs."""
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def _urls(repo: Repository, remote: str, *options: str) -> list[str]:
    if remote not in repo.remotes:
        return [remote]
    return repo.ask("remote", "get-url", *options, "--", remote).split("\n")


@contextmanager
def _scratch_objects(repo: Repository) -> Iterator[None]:
    """Git writes objects to a temporary folder, or each night would leave a model in the clone.

    A separate repository would lack this one's credentials. Nothing run here may write a ref.
    """
    own = (repo.work_tree or repo.git_dir) / repo.ask("rev-parse", "--git-path", "objects")
    inherited = os.environ.get("GIT_OBJECT_DIRECTORY")
    with TemporaryDirectory(prefix="sdp-hook-") as folder:
        Path(folder, "info").mkdir()
        Path(folder, "info", "alternates").write_bytes(os.fsencode(own) + b"\n")
        os.environ["GIT_OBJECT_DIRECTORY"] = folder
        try:
            yield
        finally:
            del os.environ["GIT_OBJECT_DIRECTORY"]
            if inherited is not None:
                os.environ["GIT_OBJECT_DIRECTORY"] = inherited


def _transfer(repo: Repository, *args: str) -> bytes:
    try:
        return repo.run(*args, network=True)
    except GitError as error:
        raise GitError(without_password(str(error))) from None


def publish(repo: Repository, remote: str, content: bytes, message: str, time: int) -> None:
    urls = _urls(repo, remote, "--push", "--all")
    with _scratch_objects(repo):
        blob = repo.ask("hash-object", "-w", "--stdin", stdin=content)
        tree = repo.ask("mktree", stdin=f"100644 blob {blob}\t{FILE_NAME}\n".encode())
        # Written out, so that it needs no identity or signing key, and one model has one id.
        who = f"sdp-hook <> {time} +0000"
        text = f"tree {tree}\nauthor {who}\ncommitter {who}\n\n{message}\n"
        commit = repo.ask("hash-object", "-w", "-t", "commit", "--stdin", stdin=text.encode())
        for url in urls:
            _transfer(
                repo,
                *("-c", f"remote.{_PASSING_REMOTE}.url={url}"),
                *("push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed"),
                *("--recurse-submodules=no", _PASSING_REMOTE, f"+{commit}:{REF}"),
            )


def retrieve(repo: Repository, remote: str, largest: int) -> bytes:
    """The published file. No ref, object or shallow boundary of this repository changes."""
    url, shown = _urls(repo, remote)[0], without_password(remote)
    listing = os.fsdecode(_transfer(repo, "ls-remote", "--", url, REF))
    rows = (line.split("\t") for line in listing.splitlines())
    commit = next((row[0] for row in rows if row[1:] == [REF]), None)
    remedy = "run `sdp-hook train` and `sdp-hook model push` in a full clone"
    if commit is None:
        raise SdpError(f"{shown} has no shared model: {remedy}")
    with _scratch_objects(repo):
        _fetch(repo, url, commit, largest)
        entry = repo.ask("ls-tree", commit, "--", FILE_NAME).split()
        if entry[1:2] != ["blob"]:
            raise SdpError(f"{REF} on {shown} holds no {FILE_NAME}: {remedy}")
        for _, content in read_blobs(repo, [entry[2]], largest):
            return content
    raise SdpError(
        f"the model on {shown} is larger than the limit of {largest >> 20} MiB: {remedy}"
    )


def _fetch(repo: Repository, url: str, commit: str, largest: int) -> None:
    settings = {
        # A server that can filter keeps an oversized file to itself. Git would save `--filter`
        # in the repository's configuration.
        f"remote.{_PASSING_REMOTE}.url": url,
        f"remote.{_PASSING_REMOTE}.promisor": "true",
        f"remote.{_PASSING_REMOTE}.partialCloneFilter": f"blob:limit={largest + 1}",
        # The commit has no parents, so there is nothing to negotiate and no depth to give.
        "fetch.negotiationAlgorithm": "noop",
        "fetch.bundleURI": "",
        "fetch.writeCommitGraph": "false",
        "fetch.unpackLimit": "1",
    }
    _transfer(
        repo,
        *(word for key, value in settings.items() for word in ("-c", f"{key}={value}")),
        *("fetch", "--quiet", "--no-tags", "--no-prune", "--no-prune-tags", "--no-auto-gc"),
        *("--no-recurse-submodules", "--no-write-fetch-head", _PASSING_REMOTE, commit),
    )
