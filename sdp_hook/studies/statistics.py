"""Compare methods over folds and data sets. The rank tests follow Demšar (2006)."""

import math
import warnings
from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np
from scipy import stats

from sdp_hook.studies.results import Panel, RankFigure, Score

ALPHA = 0.05
TIE = 0.005  # the papers print two decimals, and call equal what prints the same


class Measure:
    """One measure's values, by data set and method."""

    def __init__(self, scores: Iterable[Score], name: str, *, lower_is_better: bool) -> None:
        self.sign = 1 if lower_is_better else -1
        self.folds: dict[str, dict[str, list[float]]] = {}
        for score in scores:
            if score.measure == name:
                methods = self.folds.setdefault(score.dataset, {})
                methods.setdefault(score.method, []).append(score.value)

    @property
    def datasets(self) -> list[str]:
        return list(self.folds)

    def mean(self, dataset: str, method: str) -> float:
        return fmean(self.folds[dataset][method])

    def overall(self, method: str) -> float:
        return fmean(self.mean(dataset, method) for dataset in self.folds)

    def lead(self, dataset: str, method: str, rival: str) -> float:
        """By how much `method` is the better of the two."""
        return self.sign * (self.mean(dataset, rival) - self.mean(dataset, method))

    def ordered(self, dataset: str, methods: Sequence[str]) -> list[str]:
        """The methods, best first."""
        return sorted(methods, key=lambda method: self.sign * self.mean(dataset, method))

    def wins_losses_ties(self, method: str, rival: str) -> tuple[int, int, int]:
        leads = [self.lead(dataset, method, rival) for dataset in self.folds]
        wins, losses = sum(lead >= TIE for lead in leads), sum(lead <= -TIE for lead in leads)
        return wins, losses, len(leads) - wins - losses

    def t_test(self, dataset: str, method: str, rival: str) -> float:
        """The p-value of an unpaired, two-sided t-test over the folds."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # folds that are all alike
            p = stats.ttest_ind(self.folds[dataset][method], self.folds[dataset][rival]).pvalue
        return float(np.nan_to_num(p, nan=1.0))

    def mean_ranks(self, methods: Sequence[str]) -> dict[str, float]:
        """Mean ranks over the data sets, best first."""
        ranks = stats.rankdata(self._means(methods), axis=1).mean(axis=0)
        return dict(sorted(zip(methods, ranks.tolist(), strict=True), key=lambda pair: pair[1]))

    def nemenyi(self, name: str, title: str, methods: Sequence[str]) -> RankFigure:
        ranks = self.mean_ranks(methods)
        distance = critical_difference(len(methods), len(self.folds))
        groups: list[tuple[str, ...]] = []
        for first in ranks.values():
            group = tuple(m for m, rank in ranks.items() if first <= rank < first + distance)
            if len(group) > 1 and not (groups and set(group) <= set(groups[-1])):
                groups.append(group)
        with np.errstate(invalid="ignore", divide="ignore"):  # every method tied
            p = stats.friedmanchisquare(*np.transpose(self._means(methods))).pvalue
        friedman_p = float(np.nan_to_num(p, nan=1.0))
        return RankFigure(name, title, ranks, distance, tuple(groups), friedman_p)

    def panels(self) -> tuple[Panel, ...]:
        return tuple(
            Panel(
                dataset,
                {method: tuple(values) for method, values in methods.items()},
                {method: self.mean(dataset, method) for method in methods},
            )
            for dataset, methods in self.folds.items()
        )

    def _means(self, methods: Sequence[str]) -> list[list[float]]:
        # Rounded so that the order of a sum cannot break a tie.
        return [[round(self.sign * self.mean(d, m), 12) for m in methods] for d in self.folds]


def critical_difference(methods: int, datasets: int) -> float:
    """The least gap between two mean ranks that the Nemenyi test calls significant."""
    q = float(stats.studentized_range.ppf(1 - ALPHA, methods, np.inf)) / math.sqrt(2)
    return q * math.sqrt(methods * (methods + 1) / (6 * datasets))
