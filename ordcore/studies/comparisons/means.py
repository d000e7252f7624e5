"""The comparison study's scores, averaged over folds, and what is known of each method."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

PAPER_MEASURES = ("mze", "mae", "c_error")


@dataclass
class Means:
    # For each measure, datasets by methods.
    tables: dict[str, pd.DataFrame]
    roles: dict[str, dict[str, Any]]

    @classmethod
    def of(
        cls, scores: pd.DataFrame, datasets: list[str], roles: dict[str, dict[str, Any]]
    ) -> "Means":
        means = {
            str(measure): rows.groupby(["dataset", "method"])["value"].mean().unstack()
            for measure, rows in scores.groupby("measure")
        }
        order = {"index": datasets, "columns": list(roles)}
        return cls({measure: table.reindex(**order) for measure, table in means.items()}, roles)

    @property
    def methods(self) -> list[str]:
        return list(self.roles)

    @property
    def datasets(self) -> list[str]:
        return list(self.tables["mae"].index)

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
