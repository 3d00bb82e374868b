"""Learning a model as of one commit, from nothing that came after it."""

import math
from dataclasses import astuple, replace

import numpy as np

from sdp_hook.history.cache import DiskCache
from sdp_hook.model.examples import Examples
from sdp_hook.model.fitting import Grid, choose, fit
from sdp_hook.model.kernel import Floats
from sdp_hook.model.prior import CHANGE, FILES, LEVEL_QUANTILES, shipped
from sdp_hook.risk.contents import Contents
from sdp_hook.risk.dataset import Dataset
from sdp_hook.risk.layout import Facts
from sdp_hook.risk.packing import (
    SHIPPED_CEILING,
    Fitted,
    assemble,
    describe,
    history_arrays,
    shipped_fit,
)
from sdp_hook.risk.project import Project
from sdp_hook.risk.stored import Model
from sdp_hook.risk.timeline import Progress, Timeline, silent

GRIDS = {
    FILES: Grid((1000, math.inf, 300), (0.01, 0.05), (1.0, 0.5, 0.0)),
    CHANGE: Grid((1000, math.inf, 300), (0.02, 0.1), (1.0, 0.5, 0.0)),
}
_FEWEST_TO_CHOOSE = 20  # fixes on each side of the split
_FEWEST_FOR_LEVELS = 30  # changes


def learn(
    project: Project, tip: str, cache: DiskCache | None, progress: Progress = silent
) -> tuple[Model, list[str]]:
    """The model, and the paths that it could not read."""
    timeline = Timeline.read(project, tip)
    last = timeline.last
    snapshots = [*timeline.snapshots_before(last), last]
    history = timeline.replay(cache, timeline.watched_before(last), snapshots, progress)
    dataset = Dataset(project, history, Contents(project, cache))
    progress("Fitting", 0, 3)
    fits = {FILES: fit_files(timeline, dataset, last)}
    progress("Fitting", 1, 3)
    fits[CHANGE] = fit_changes(timeline, dataset, last)
    progress("Fitting", 2, 3)
    edits = history.edits.fresh
    facts = Facts(
        commit=tip,
        time=timeline.times[-1],
        commits=len(timeline.commits),
        source_commits=len(np.unique(edits["commit"][~edits["sweep"]])),
        fixes=len(history.fixes),
        horizon_days=project.settings.horizon_days,
        settings=project.digest,
        shallow=any(commit.id in project.repo.shallow_commits for commit in timeline.commits),
    )
    arrays = history_arrays(history, dataset.tree(last), fits[FILES][0])
    return assemble(facts, fits, arrays), history.missing


def fit_files(timeline: Timeline, dataset: Dataset, cutoff: int) -> Fitted:
    places = [place for place in timeline.snapshots_before(cutoff) if dataset.tree(place).paths]
    if not places:
        return shipped_fit(FILES, timeline.project.settings.horizon_days)
    folds = []
    if len(places) > 2:
        split = places[-2]
        folds = [
            (dataset.file_examples(places[:-2], split), dataset.file_examples([split], cutoff))
        ]
    return _fit(FILES, timeline.project, dataset.file_examples(places, cutoff), folds)


def fit_changes(timeline: Timeline, dataset: Dataset, cutoff: int) -> Fitted:
    project = timeline.project
    watched = timeline.watched_before(cutoff)
    rows = dataset.changes_among(watched)
    if not len(rows):
        return shipped_fit(CHANGE, project.settings.horizon_days)
    folds = []
    if snapshots := timeline.snapshots_before(cutoff)[:-1]:
        split = snapshots[-1]
        past = dataset.change_examples(dataset.changes_among(watched, until=split), split)
        folds = [(past, dataset.change_examples(dataset.changes_among(watched, split), cutoff))]
    examples = dataset.change_examples(rows, cutoff)
    times = np.array([dataset.changes[row].occasion.time for row in rows])
    # How often a team fixes things drifts, so recent changes say more about the coming ones.
    recency = np.exp2(-(timeline.times[cutoff] - times).clip(0) / project.horizon)
    return _fit(CHANGE, project, examples, folds, recency)


def _fit(
    task: str,
    project: Project,
    examples: Examples,
    folds: list[tuple[Examples, Examples]],
    recency: Floats | None = None,
) -> Fitted:
    prior, grid = shipped(task, project.settings.horizon_days), GRIDS[task]
    usable = [fold for fold in folds if min(p.fixes.sum() for p in fold) >= _FEWEST_TO_CHOOSE]
    choice = choose(usable, prior.counts, grid) if usable else grid.default
    estimator = fit(examples, prior.counts, choice, recency)
    estimator = replace(estimator, ceiling=max(estimator.ceiling, SHIPPED_CEILING[task]))
    if task == CHANGE and len(examples.fixes) >= _FEWEST_FOR_LEVELS:
        expected = estimator.predict(examples.features, examples.bags)
        med, high = np.quantile(expected, LEVEL_QUANTILES, weights=recency, method="inverted_cdf")
    else:
        med, high = np.array(prior.levels) * math.exp(
            estimator.counts.intercept - prior.counts.intercept
        )
    return describe(
        task, estimator, (float(med), float(high)), len(examples.fixes), astuple(choice)
    )
