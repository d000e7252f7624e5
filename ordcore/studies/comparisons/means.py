"""The comparison study's scores at one label share, and what is known of each method."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

PAPER_MEASURES = ("mze", "mae", "c_error")


@dataclass
class Means:
    # For each measure, a row for each dataset and trial, and a column for each method.
    by_fold: dict[str, pd.DataFrame]
    datasets: list[str]
    roles: dict[str, dict[str, Any]]

    @classmethod
    def of(
        cls, scores: pd.DataFrame, datasets: list[str], roles: dict[str, dict[str, Any]]
    ) -> "Means":
        by_fold = {}
        for measure, rows in scores.groupby("measure", sort=False):
            trials = rows.groupby(["dataset", "trial", "method"])["value"]
            table = trials.mean().unstack()[list(roles)]
            # All methods are averaged over the same folds: those on which each has a score.
            table[table.dropna(axis=1, how="all").isna().any(axis=1)] = float("nan")
            by_fold[str(measure)] = table
        return cls(by_fold, datasets, roles)

    def n_scored(self, measure: str) -> pd.Series:
        """For each dataset, the number of its folds on which the measure is defined."""
        return self.by_fold[measure].notna().any(axis=1).groupby("dataset").sum()[self.datasets]

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """For each measure, the means over the folds: datasets by methods."""
        return {
            measure: table.groupby("dataset").mean().reindex(self.datasets)
            for measure, table in self.by_fold.items()
        }

    def deviations(self, measure: str) -> pd.DataFrame:
        return self.by_fold[measure].groupby("dataset").std().reindex(self.datasets)

    @property
    def methods(self) -> list[str]:
        return list(self.roles)

    @property
    def rivals(self) -> list[str]:
        """Those that compete. One that is given all the labels is only a reference."""
        competing = [name for name, role in self.roles.items() if not role.get("all_labels")]
        return competing or self.methods

    @property
    def paper_measures(self) -> list[str]:
        return [measure for measure in PAPER_MEASURES if measure in self.by_fold]

    def group(self, with_comparisons: bool) -> list[str]:
        """One of the two groups in the paper's tests."""
        return [
            name
            for name, role in self.roles.items()
            if role["paper_tests"] and role["comparisons"] == with_comparisons
        ]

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
