"""Scores averaged over folds, with their spread, for the studies that vary something."""

from typing import Any

import pandas as pd

from ordcore.evaluation.measures import described

ALL_DATASETS = "Average"
STANDARD_ERROR = "Standard error of MAE"


def fold_means(scores: pd.DataFrame, keys: list[str], with_average: bool) -> pd.DataFrame:
    """A row for each dataset and value of `keys`; `with_average` adds rows over all datasets."""
    by_fold = scores.pivot_table("value", ["dataset", *keys, "trial"], "measure", sort=False)
    by_fold = by_fold.reindex(columns=scores["measure"].unique())
    if with_average and scores["dataset"].nunique() > 1:
        overall = by_fold.groupby([*keys, "trial"], sort=False).mean()
        by_fold = pd.concat([by_fold, pd.concat({ALL_DATASETS: overall}, names=["dataset"])])
    groups = by_fold.groupby(["dataset", *keys], sort=False)
    means = with_deviations(groups.mean(), groups.std()).assign(
        **{STANDARD_ERROR: groups["mae"].sem()}
    )
    return means.rename_axis(index=str.capitalize).reset_index()


def with_deviations(means: Any, deviations: Any) -> pd.DataFrame:
    """From frames with a column for each measure, one for `Table.of`."""
    titles = {name: described(name).title for name in means.columns}
    return means.rename(columns=titles).join(deviations.rename(columns=titles).add_prefix("sd, "))
