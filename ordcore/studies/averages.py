"""Scores averaged over folds, with standard errors, for the noise, active and votes studies."""

import pandas as pd

from ordcore.evaluation.measures import MEASURES, titles

ALL_DATASETS = "Average"
STANDARD_ERROR = "Standard error of MAE"


def fold_means(scores: pd.DataFrame, keys: list[str], with_average: bool) -> pd.DataFrame:
    """A row for each dataset and value of `keys`; `with_average` adds rows over all datasets."""
    by_fold = scores.pivot_table("value", ["dataset", *keys, "fold"], "measure", sort=False)
    by_fold = by_fold.reindex(columns=list(MEASURES))
    if with_average and scores["dataset"].nunique() > 1:
        overall = by_fold.groupby([*keys, "fold"], sort=False).mean()
        by_fold = pd.concat([by_fold, pd.concat({ALL_DATASETS: overall}, names=["dataset"])])
    groups = by_fold.groupby(["dataset", *keys], sort=False)
    means = groups.mean().assign(se=groups["mae"].sem()).reset_index()
    names = titles() | {"se": STANDARD_ERROR}
    return means.rename(columns=lambda name: names.get(name) or name.capitalize())
