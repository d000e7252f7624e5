"""Notice rows that nearly repeat others, as several rows of one patient do.

Folds that part such rows test a model on what it was trained on.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from ordcore.core.arrays import Floats, Ints
from ordcore.datasets.dataset import Dataset
from ordcore.features.blocks import is_of_pictures
from ordcore.features.encoding import Encoding, RawFeatures
from ordcore.features.words import Words

SAMPLE = 400
# The most copies of one row that can be noticed.
NEIGHBOURS = 60
# A copy is nearer than this share of the distance to a row's nearest neighbour by chance.
NEAR = 0.8
# The share of rows that must have a copy, beyond the share that has one by chance.
WARN_FROM = 0.25
# A coarse feature has at most so many values.
COARSE = 20


def copy_warnings(dataset: Dataset, rows: Ints | None = None) -> list[str]:
    """Of near copies among `rows`, and of pictures that can be on both sides of a split."""
    rows = np.arange(len(dataset.items)) if rows is None else rows
    return _near_copy_warnings(dataset, rows) + _repeated_picture_warnings(dataset)


def may_repeat_by_chance(dataset: Dataset) -> bool:
    """Where every feature is coarse, unrelated items can be equal, and so can new ones."""
    return all(
        block.IS_TABULAR and len(pd.unique(values)) <= COARSE for block, values in dataset.features
    )


def content_hashes(features: RawFeatures) -> Any:
    """A number for each row, which rows share if all their values are equal."""
    table = pd.concat([pd.DataFrame(values) for values in features.values], axis=1)
    return pd.util.hash_pandas_object(table, index=False).to_numpy()


def _repeated_picture_warnings(dataset: Dataset) -> list[str]:
    """Pictures are the same if all their measures are."""
    if not (pictures := dataset.features.only(is_of_pictures)).blocks:
        return []
    rows = pd.Series(content_hashes(pictures))
    if dataset.partitions is not None:
        splits = dataset.partitions.rows().values()
        count = max(rows[test].isin(set(rows[train])).sum() for train, test in splits)
        problem = f"Test rows of one partition that have the picture of a training row: {count:,}."
    else:
        group = pd.Series(rows.index if dataset.group is None else dataset.group)
        count = (group.groupby(rows).transform("nunique") > 1).sum()
        problem = f"{count:,} rows share their picture with another. Join them in `groups`."
    warning = f"{problem} A model that is tested on what it was trained on scores too well."
    return [warning] if count else []


def _near_copy_warnings(dataset: Dataset, rows: Ints) -> list[str]:
    """A warning if many of `rows` have a near copy and no groups are given."""
    if dataset.group is not None or len(rows) < 20:
        return []
    texts = [values[rows] for block, values in dataset.features if isinstance(block, Words)]
    share = max([copied_share(dataset, rows), *map(_repeated_share, texts)])
    if share < WARN_FROM:
        return []
    return [
        f"About {share:.0%} of the rows are near copies of other rows. If they come from the same "
        "patient, speaker or the like, name that column in `groups`. Otherwise a model is tested "
        "on what it was trained on, and its scores are too good. If they are alike only by chance, "
        "name a column of ids in `groups`."
    ]


def copied_share(dataset: Dataset, rows: Ints) -> float:
    """Chance is judged by shuffling each column, so that a few coarse features raise no alarm."""
    encoding, X = Encoding.fit(dataset.features.only(lambda block: block.IS_TABULAR), rows)
    if not X.shape[1]:
        return 0.0
    rng, X = np.random.default_rng(0), X[rows]
    sample, shuffled = rng.permutation(len(X))[:SAMPLE], X.copy()
    for _, at in encoding.parts():  # The indicators of one column of categories move together.
        shuffled[:, at] = rng.permutation(X[:, at])
    found, by_chance = _nearest(X, sample), _nearest(shuffled, sample)
    usual = np.median(by_chance[:, 0])
    return _share_before_a_gap(found, usual) - _share_before_a_gap(by_chance, usual)


def _share_before_a_gap(distances: Floats, usual: float) -> float:
    """The share of rows whose nearest neighbours are very near, and are followed by a gap.

    Among rows spread smoothly in m dimensions, j * m * log(distance j+1 / distance j) is
    exponential with mean 1. A gap is a value that such rows reach less than once in ten.
    """
    rank = np.arange(1, distances.shape[1])
    steps = rank * np.diff(np.log(distances + 1e-9), axis=1)
    typical = np.median(steps[:, len(rank) // 4 :].mean(axis=1))  # 1 / m
    is_gap = steps > typical * (3 + 2 * np.log(rank))
    return float((is_gap & (distances[:, :-1] < NEAR * usual)).any(axis=1).mean())


def _nearest(X: Floats, sample: Ints) -> Floats:
    """For each sampled row, the distances to its nearest other rows, in order."""
    count = min(NEIGHBOURS, len(X) - 1)
    return np.array(
        [np.sort(np.partition(cdist(X[[r]], X)[0], count)[: count + 1])[1:] for r in sample]
    )


def _repeated_share(texts: Any) -> float:
    """Of the texts. Short ones, such as "ok", recur by chance."""
    cells = pd.Series(texts)
    return float((cells.duplicated(keep=False) & (cells.str.len() > 80)).mean())
