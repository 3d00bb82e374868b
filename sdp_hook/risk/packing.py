"""Turning a replayed history and its fitted estimators into a model's arrays."""

import math
import os
from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from sdp_hook.history import lines
from sdp_hook.history.habits import partners
from sdp_hook.history.lines import Version
from sdp_hook.history.records import History, Table
from sdp_hook.model.estimator import Estimator, Svr
from sdp_hook.model.kernel import WORDS, Bags, Keys, Vocabulary, keys_in_view
from sdp_hook.model.prior import CHANGE, FILES, shipped
from sdp_hook.risk.container import Container, encode
from sdp_hook.risk.layout import ARRAYS, FILE, VERSION, Facts, TaskFacts, key_of
from sdp_hook.risk.stored import Model

if TYPE_CHECKING:
    from sdp_hook.risk.dataset import Tree

SHIPPED_CEILING = {FILES: 40.0, CHANGE: 6.0}
_TREE_BATCH = 5000  # files whose fingerprints are embedded at once

Fitted = tuple[Estimator, TaskFacts]


def describe(
    task: str,
    estimator: Estimator,
    levels: tuple[float, float],
    examples: int = 0,
    choice: tuple[float, float, float] = (math.inf, 0.0, 0.0),
) -> Fitted:
    shrinkage, c, kernel_weight = choice
    return estimator, TaskFacts(
        features=list(shipped(task).names),
        intercept=float(estimator.counts.intercept),
        ceiling=estimator.ceiling,
        svr_rows=estimator.svr.vocabulary.rows,
        svr_intercept=estimator.svr.intercept,
        dispersion=shipped(task).dispersion,
        levels=list(levels),
        examples=examples,
        shrinkage=0.0 if math.isinf(shrinkage) else float(shrinkage),
        c=c,
        kernel_weight=kernel_weight,
    )


def shipped_fit(task: str, horizon_days: int) -> Fitted:
    prior = shipped(task, horizon_days)
    return describe(task, Estimator(prior.counts, Svr.none(), SHIPPED_CEILING[task]), prior.levels)


def shipped_model(horizon_days: int) -> Model:
    """A model that knows no history."""
    fits = {task: shipped_fit(task, horizon_days) for task in (FILES, CHANGE)}
    return assemble(Facts("", 0, 0, 0, 0, horizon_days, "", False), fits, {})


def assemble(facts: Facts, fits: Mapping[str, Fitted], arrays: Mapping[str, Table]) -> Model:
    everything: dict[str, Any] = dict(arrays)
    for task, (estimator, _) in fits.items():
        counts, svr = estimator.counts, estimator.svr
        everything |= {
            f"{task}_counts": np.concatenate(
                [counts.weights, counts.centre, counts.scale, counts.low, counts.high]
            ),
            f"{task}_keys": svr.vocabulary.keys,
            f"{task}_holders": svr.vocabulary.holders,
            f"{task}_weights": svr.weights,
        }
    header = {"model": asdict(facts)} | {task: asdict(fit[1]) for task, fit in fits.items()}
    packed = {
        name: np.ascontiguousarray(everything.get(name, []), kind).view(np.uint8).data
        for name, kind in ARRAYS.items()
    }
    return Model(Container(b"".join(encode(header, packed)), "in memory"))


def history_arrays(history: History, tree: "Tree", estimator: Estimator) -> dict[str, Table]:
    # Later entries win, so the same content at the same path is known by its newest version.
    every = [*history.superseded, *history.files.items()]
    keyed = dict(sorted({key_of(path, each.blob): each for path, each in every}.items()))
    version_keys = np.array(list(keyed), np.uint64)

    paths = sorted(history.files, key=key_of)
    files = np.zeros(len(paths), FILE)
    files["content"] = [key_of(path, history.files[path].blob) for path in paths]
    files["version"] = version_keys.searchsorted(files["content"])
    current = [history.files[path] for path in paths]
    files["partner"], files["together"], files["occasions"] = partners(current, history.edits.fresh)
    row_of = {path: row for row, path in enumerate(paths)}
    scored = np.array([row_of[path] for path in tree.paths], np.int64)
    files["scored"][scored] = True
    files["counts"][scored] = tree.counts
    for start in range(0, len(scored), _TREE_BATCH):
        batch = np.arange(start, min(start + _TREE_BATCH, len(scored)))
        files["kernel_term"][scored[batch]] = estimator.kernel_term(tree.rows(batch).bags)
    return {
        "commits": np.frombuffer(bytes.fromhex("".join(c.id for c in history.commits)), np.uint8),
        "edits": history.edits.fresh,
        "version_keys": version_keys,
        **_version_arrays(list(keyed.values())),
        "path_keys": np.array([key_of(path) for path in paths], np.uint64),
        "files": files,
        "paths": np.frombuffer(os.fsencode("".join(f"{path}\0" for path in paths)), np.uint8),
        **_index_arrays(tree.keys, scored, files),
    }


def _version_arrays(versions: list[Version]) -> dict[str, Table]:
    rows, owners, lengths = lines.runs([version.owners for version in versions])
    table = np.zeros(len(versions), VERSION)
    table["file"] = [version.file for version in versions]
    table["machine_made"] = [version.machine_made for version in versions]
    table["pasts"] = [len(lines.unpack(version.past)) for version in versions]
    table["runs"] = np.bincount(rows, minlength=len(versions))
    table["first_past"] = np.cumsum(table["pasts"]) - table["pasts"]
    table["first_run"] = np.cumsum(table["runs"]) - table["runs"]
    pasts = lines.unpack(b"".join(version.past for version in versions))
    return {"versions": table, "pasts": pasts, "run_owners": owners, "run_lengths": lengths}


def _index_arrays(bags: list[Keys], rows: Table, files: Table) -> dict[str, Table]:
    """The inverted index. This also sets the length of each file's vector."""
    # Passages come first in a bag. Key and file share a word, and are sorted where they lie,
    # since a large tree has tens of millions.
    first_word = keys_in_view(WORDS, np.zeros(1, np.uint32))[0]
    passages = Bags.of([keys[: keys.searchsorted(first_word)] for keys in bags])
    pairs = np.empty((len(passages.keys), 2), "<u4")
    pairs[:, 0], pairs[:, 1] = np.repeat(rows.astype(np.uint32), passages.sizes), passages.keys
    del passages
    pairs.view("<u8").sort(axis=0)
    holding = pairs[:, 0].astype(np.int32)
    starts = np.flatnonzero(np.diff(pairs[:, 1], prepend=first_word))
    keys, holders = pairs[starts, 1], np.diff(starts, append=len(pairs)).astype(np.int32)
    del pairs, starts
    squares = Vocabulary(keys, holders, len(files)).idf(np.arange(len(files) + 1)) ** 2
    files["length"] = np.sqrt(
        np.bincount(holding, np.repeat(squares[holders], holders), len(files))
    )
    return {"index_keys": keys, "index_holders": holders, "index_files": holding}
