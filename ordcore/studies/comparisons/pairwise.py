"""The comparison study's scores at one label share, and the tests behind its verdict."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

import pandas as pd

from ordcore.evaluation.measures import described
from ordcore.evaluation.significance import (
    ALPHA,
    ENOUGH_DATASETS,
    Difference,
    FoldDifferences,
    across_datasets,
    across_folds,
    holm_corrected,
)
from ordcore.studies.shared.contrasts import FOLD_TEST

PAPER_MEASURES = ("mze", "mae", "c_error")
Pair = tuple[str, str]


def as_published(method: str) -> str:
    return f"{method} (published)"


class Means:
    """The scores, and what is known of each method."""

    def __init__(
        self,
        scores: pd.DataFrame,
        datasets: list[str],
        roles: dict[str, Any],
        reported: Mapping[str, Any] | None = None,
    ) -> None:
        """`reported` has the published scores of methods that were not run. No test uses those."""
        self.reported = reported or {}
        self.datasets, self.roles, self.methods = datasets, roles, list(roles)
        # For each measure, a row for each dataset and trial, and a column for each method.
        self.by_fold: dict[str, pd.DataFrame] = {}
        # For each measure, the means over the folds: datasets by methods.
        self.tables: dict[str, pd.DataFrame] = {}
        for measure, rows in scores.groupby("measure", sort=False):
            trials = rows.groupby(["dataset", "trial", "method"])["value"]
            table = trials.mean().unstack()[list(roles)]
            # All methods are averaged over the same folds: those on which each has a score.
            table[table.dropna(axis=1, how="all").isna().any(axis=1)] = float("nan")
            self.by_fold[str(measure)] = table
            self.tables[str(measure)] = table.groupby("dataset").mean().reindex(datasets)
        self.paper_measures = [measure for measure in PAPER_MEASURES if measure in self.by_fold]
        # Those that compete. One that is given all the labels is only a reference.
        competing = [name for name, role in roles.items() if not role.get("all_labels")]
        self.rivals = competing or self.methods

    def with_reported(self, measure: str) -> pd.DataFrame:
        """The measure's table, and a column for each method whose scores are published ones."""
        columns = {
            as_published(name): pd.Series(scores.get(measure, {}), dtype=float)
            for name, scores in self.reported.items()
        }
        return self.tables[measure].assign(**columns)

    def n_scored(self, measure: str) -> pd.Series:
        """For each dataset, the number of its folds on which the measure is defined."""
        return self.by_fold[measure].notna().any(axis=1).groupby("dataset").sum()[self.datasets]

    def pairs(self, paper_tests_only: bool = False) -> list[tuple[str, str]]:
        """Each method that has a baseline, with it."""
        return [
            (name, role["baseline"])
            for name, role in self.roles.items()
            if role["baseline"] and (role["paper_tests"] or not paper_tests_only)
        ]

    def twins(self) -> list[tuple[str, str]]:
        """The pairs that differ only in having comparisons."""
        return [(name, baseline) for name, baseline in self.pairs() if name == f"{baseline}-R"]


class PairwiseTests:
    """The `leader` against each of its `rivals`.

    A `focus` is named beforehand, so only its own pairs count for Holm's correction. Without one
    the leader is the method with the best mean. As that is picked from the scores, all pairs count.
    """

    def __init__(
        self, means: Means, main: str, focus: str | None, test_ratios: Mapping[str, float]
    ) -> None:
        self.means, self.main, self.has_focus = means, main, focus is not None
        self._test_ratios = test_ratios
        self.average = means.tables[main].mean()
        errors = described(main).sign * self.average[means.rivals]
        ranked = list(errors.sort_values(kind="stable").index)
        self.leader = focus or ranked[0]
        self.rivals = [name for name in ranked if name != self.leader]
        own = [(self.leader, rival) for rival in self.rivals]
        self.pairs: list[Pair] = own if focus else list(combinations(ranked, 2))
        n_datasets = int((means.n_scored(main) > 0).sum())
        # Wilcoxon's least p-value is 2 ** (1 - n), and must be able to survive the correction.
        self.is_across_datasets = (
            n_datasets >= ENOUGH_DATASETS and len(self.pairs) * 2.0 ** (1 - n_datasets) < ALPHA
        )
        wilcoxon = "Wilcoxon's signed-rank test across the datasets"
        self.test = wilcoxon if self.is_across_datasets else FOLD_TEST
        self.overall = {measure: self._overall(measure) for measure in means.by_fold}

    def on_dataset(self, dataset: str) -> dict[Pair, Difference]:
        """By the main measure."""
        found = [across_folds([self._folds(self.main, dataset, pair)]) for pair in self.pairs]
        return self._corrected(found)

    def between(self, first: str, second: str) -> Difference | None:
        """Overall, by the main measure. None if the pair is not tested."""
        tests = self.overall[self.main]
        if (found := tests.get((second, first))) is None:
            return tests.get((first, second))
        turned = {"estimate": -found.estimate, "low": -found.high, "high": -found.low}
        return replace(found, effect=-found.effect, **turned)

    def _overall(self, measure: str) -> dict[Pair, Difference]:
        means, datasets = self.means.tables[measure], self.means.datasets
        if self.is_across_datasets:
            found = [across_datasets((means[a] - means[b]).to_numpy()) for a, b in self.pairs]
        else:
            found = [
                across_folds([self._folds(measure, dataset, pair) for dataset in datasets])
                for pair in self.pairs
            ]
        return self._corrected(found)

    def _folds(self, measure: str, dataset: str, pair: Pair) -> FoldDifferences:
        scores = self.means.by_fold[measure].loc[dataset]
        differences = scores[pair[0]].to_numpy() - scores[pair[1]].to_numpy()
        return FoldDifferences(differences, self._test_ratios[dataset])

    def _corrected(self, found: list[Difference]) -> dict[Pair, Difference]:
        return dict(zip(self.pairs, holm_corrected(found), strict=True))
