"""The count model's inputs. Training, ranking and evaluation all call these functions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sdp_hook.history import lines
from sdp_hook.history.clock import DAY
from sdp_hook.history.lines import UNKNOWN, Version
from sdp_hook.history.records import Change, Edits, Table
from sdp_hook.model.kernel import WORDS, Bags, Floats, Indices, tally
from sdp_hook.model.profiles import (
    COUNTS,
    as_replaced,
    joined,
    patch_sources,
    path_bags,
    profile_texts,
)

_OLDEST = 3650.0  # days; anything older, or dated far in the future, is simply old
log = np.log1p


@dataclass(frozen=True)
class Rows:
    """Things to score: their features by name, and their fingerprints."""

    features: Mapping[str, Floats]
    bags: Bags

    def __len__(self) -> int:
        return len(self.bags)

    @property
    def matrix(self) -> Floats:
        return np.column_stack(list(self.features.values()))


def days_between(then: Indices, now: Indices | int) -> Floats:
    days = (now - then) / DAY
    return np.where(days < -365, _OLDEST, days.clip(0, _OLDEST))


class EditLists:
    """A list of edits for each row, such as a file's past or the owners of some lines."""

    def __init__(self, packed: Sequence[bytes], edits: Edits, now: Indices) -> None:
        self.count = len(packed)
        rows, ids, lengths = lines.runs(packed)
        known = ids != UNKNOWN
        self.rows, self.ids, self.weights = rows[known], ids[known], lengths[known].astype(float)
        self.edits: Table = edits[self.ids]
        self.days = days_between(self.edits["time"], now[self.rows])
        self._decays: dict[float, Floats] = {}

    def sum(self, values: Table | float = 1.0, half_life: float | None = None) -> Floats:
        weights = self.weights
        if half_life:
            if half_life not in self._decays:
                self._decays[half_life] = weights * np.exp2(-self.days / half_life)
            weights = self._decays[half_life]
        return np.bincount(self.rows, weights * values, self.count).astype(float)

    def mean(self, values: Table | float = 1.0, half_life: float | None = None) -> Floats:
        return self.sum(values, half_life) / np.maximum(self.sum(), 1)

    def youngest(self, where: Table | bool = True) -> Floats:
        least = np.full(self.count, _OLDEST)
        np.minimum.at(least, self.rows, np.where(where, self.days, _OLDEST))
        return least

    def distinct(self, values: Table, within: float = np.inf) -> Floats:
        recent = self.days <= within
        pairs, _ = tally(self.rows[recent] << 32 | values[recent])
        return np.bincount(pairs >> 32, minlength=self.count).astype(float)


def _file_age(versions: Sequence[Version], edits: Edits, now: Indices) -> Floats:
    files = np.array([version.file for version in versions], np.int64)
    age = np.zeros(len(files))
    known = files != UNKNOWN
    age[known] = days_between(edits[files[known]]["time"], now[known])
    return age


def _past_features(past: EditLists) -> dict[str, Floats]:
    edits = past.edits
    fix, chance, churn = edits["fix"], edits["chance"] / 100, edits["churn"]
    focus = 1 / np.maximum(edits["width"], 1)
    return {
        **{f"edits.{days}d": log(past.sum(1.0, days)) for days in (14, 90, 365, 1460)},
        **{f"edits.focused_{days}d": log(3 * past.sum(focus, days)) for days in (90, 365, 1460)},
        **{f"edits.churn_{days}d": log(past.sum(log(churn), days)) for days in (90, 730)},
        "edits.churn_lines": log(past.sum(churn, 365)),
        "edits.days_since": log(past.youngest()),
        "edits.tested": log(past.sum(edits["tested"], 730)),
        "edits.tested_share": (past.sum(edits["tested"], 730) + 0.5) / (past.sum(1.0, 730) + 1.5),
        "edits.authors": log(past.distinct(edits["author"])),
        "edits.recent_authors": log(past.distinct(edits["author"], within=365)),
        **{f"fixes.{days}d": log(2 * past.sum(fix, days)) for days in (60, 365, 1460)},
        "fixes.focused": log(3 * past.sum(fix * focus, 730)),
        "fixes.likely": log(2 * past.sum(chance * focus**0.5, 730)),
        "fixes.share": (past.sum(fix, 730) + 0.4) / (past.sum(1.0, 730) + 2),
        "fixes.per_edit": np.log(
            (past.sum(edits["repairs"], 730) + 0.6) / (past.sum(1.0, 730) + 4)
        ),
        "fixes.days_since": log(past.youngest(fix)),
    }


def _folder_features(paths: Sequence[str], past: EditLists, size: Floats) -> dict[str, Floats]:
    """How the other files in each file's folder have fared."""
    numbers: dict[str, int] = {}
    folder = np.array([numbers.setdefault(p.rpartition("/")[0], len(numbers)) for p in paths], int)

    def beside(values: Floats) -> Floats:
        return np.asarray(np.bincount(folder, values)[folder] - values)

    root = np.sqrt(size)
    features = {}
    for name, values in (
        ("fixes", past.sum(past.edits["fix"], 730)),
        ("edits", past.sum(1 / np.maximum(past.edits["width"], 1), 180)),
    ):
        usual = (values.sum() + 1) / (root.sum() + 1)
        features[f"folder.{name}"] = np.log((beside(values) + 1) / (beside(root) * usual + 1))
    features["folder.files"] = log(beside(np.ones(len(paths))))
    return features


def _partner_heat(past: EditLists) -> Floats:
    """How often the files that change together with each file have been fixed."""
    heat = log(past.sum(past.edits["fix"], 730))[past.rows]
    commit = past.edits["commit"]
    others = (np.bincount(commit, heat)[commit] - heat) / np.maximum(
        np.bincount(commit)[commit] - 1, 1
    )
    return past.sum(others, 730) / (past.sum(1.0, 730) + 1)


def file_features(
    paths: Sequence[str], versions: Sequence[Version], counts: Floats, edits: Edits, now: int
) -> dict[str, Floats]:
    nows = np.full(len(paths), now)
    past = EditLists([version.past for version in versions], edits, nows)
    live = EditLists([version.owners for version in versions], edits, nows)
    column = dict(zip(COUNTS, counts.T, strict=True)).__getitem__
    code = column("code_lines")
    return {
        "size.lines": log(code),
        "size.tokens": log(column("tokens")),
        "size.words": log(column("words")),
        "size.comments": log(column("comment_lines")),
        "size.strings": log(column("strings")),
        "size.numbers": log(column("numbers")),
        "size.branches": log(column("branches")),
        "size.indent": log(column("indent")),
        "size.branch_density": np.sqrt(column("branches") / (code + 10)),
        **_past_features(past),
        "age.file": log(_file_age(versions, edits, nows)),
        **{f"age.fresh_{days}d": log(live.sum(1.0, days)) for days in (90, 730)},
        "age.fresh_share": live.mean(1.0, 365),
        "age.patches": log(live.distinct(live.ids)),
        "fixes.lines": log(live.sum(live.edits["fix"], 1460)),
        "fixes.line_share": np.sqrt(live.mean(live.edits["fix"])),
        **_folder_features(paths, past, code),
        "folder.partners": _partner_heat(past),
    }


def change_rows(changes: Sequence[Change], edits: Edits) -> Rows:
    sources = [patch_sources(change.path, change.patch) for change in changes]
    removed = profile_texts(source[0] for source in sources)
    added = profile_texts(source[1] for source in sources)
    facts = np.array(
        [
            (time, author, *spread, churn, chance, change.before.lines, len(change.hunks))
            for change in changes
            for time, author, spread, churn, chance in [change.occasion]
        ]
    ).reshape(-1, 9)
    time, author, width, tests, others, total, chance, size, hunks = facts.T
    lines_removed = np.array([sum(hunk[1] for hunk in change.hunks) for change in changes], float)
    lines_added = np.array([sum(hunk[2] for hunk in change.hunks) for change in changes], float)
    now = time.astype(np.int64)
    versions = [change.before for change in changes]
    touched = [lines.replaced_and_beside(change.before.owners, change.hunks) for change in changes]
    past = EditLists([version.past for version in versions], edits, now)
    replaced = EditLists([each[0] for each in touched], edits, now)
    near = EditLists([each[0] + each[1] for each in touched], edits, now)
    code = added.column("code_lines")
    both = joined(added.bags, removed.bags)
    new_keys = both.sizes - removed.bags.sizes
    new_words = both.only(WORDS).sizes - removed.column("words")
    features = {
        "size.added": log(lines_added),
        "size.code": log(code),
        "size.no_code": (code == 0) * 1.0,
        "size.tokens": log(added.column("tokens")),
        "size.words": log(added.column("words")),
        "size.strings": log(added.column("strings")),
        "size.numbers": log(added.column("numbers")),
        "size.removed": log(lines_removed),
        "size.removed_code": log(removed.column("code_lines")),
        "size.hunks": log(hunks),
        "logic.branches": log(added.column("branches")),
        "logic.new_branches": log((added.column("branches") - removed.column("branches")).clip(0)),
        "logic.novel": log(new_keys),
        "logic.novel_share": new_keys / (added.bags.sizes + 1),
        "logic.new_words": log(new_words),
        "logic.indent": log(added.column("indent")),
        "logic.comments": log(lines_added - code),
        "spread.files": log(width),
        "spread.churn": log(total),
        "spread.share": (lines_added + lines_removed) / np.maximum(total, 1),
        "spread.tests": log(tests),
        "spread.tested": (tests > 0) * 1.0,
        "spread.others": log(others),
        "purpose.fix": chance,
        "file.lines": log(size),
        "file.new": np.array([not version.blob for version in versions], float),
        "file.age": log(_file_age(versions, edits, now)),
        **_past_features(past),
        "edits.own_share": past.mean(past.edits["author"] == author[past.rows]),
        "edits.own": log(past.sum(past.edits["author"] == author[past.rows])),
        "lines.youngest": log(near.youngest()),
        "lines.fresh": near.mean(1.0, 30),
        "lines.recent": near.mean(1.0, 365),
        "lines.fixed": near.mean(near.edits["fix"]),
        "lines.fixed_lately": log(near.sum(near.edits["fix"], 180)),
        "lines.fix_age": log(near.youngest(near.edits["fix"])),
        "lines.replaced_fresh": log(replaced.sum(1.0, 90)),
        "lines.replaced_fixed": log(replaced.sum(replaced.edits["fix"], 730)),
        "lines.patches": log(near.distinct(near.ids)),
        "lines.own": near.mean(near.edits["author"] == author[near.rows]),
    }
    paths = path_bags([change.path for change in changes])
    return Rows(features, joined(added.bags, as_replaced(removed.bags), paths))
