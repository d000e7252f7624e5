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
# Copies give grades away if they miss them by less than this share of what other neighbours do.
TELLING = 0.75


def copy_warnings(dataset: Dataset, rows: Ints | None = None) -> list[str]:
    """Of near copies among `rows`, and of pictures that can be on both sides of a split."""
    rows = np.arange(len(dataset.items)) if rows is None else rows
    return _near_copy_warnings(dataset, rows) + _repeated_picture_warnings(dataset)


def may_repeat_by_chance(dataset: Dataset) -> bool:
    """Unrelated items can be equal if every feature is coarse, or if rounded ones go together.

    In the second case, a row's copy tells no more of its grade than its other neighbours do.
    """
    rows, grade = np.arange(len(dataset.items)), dataset.grades.position
    if _repeated_picture_warnings(dataset) or _share_of_repeated_texts(dataset, rows) >= WARN_FROM:
        return False
    if all(
        block.IS_TABULAR and len(pd.unique(values)) <= COARSE for block, values in dataset.features
    ):
        return True
    trios = grade[_copies(dataset, rows)[1]]
    own, of_copy, of_other = trios[(trios >= 0).all(axis=1)].T
    return bool(np.abs(own - of_copy).sum() > TELLING * np.abs(own - of_other).sum())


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
    share = max(_copies(dataset, rows)[0], _share_of_repeated_texts(dataset, rows))
    if share < WARN_FROM:
        return []
    return [
        f"About {share:.0%} of the rows are near copies of other rows. If they come from the same "
        "patient, speaker or the like, name that column in `groups`. Otherwise a model is tested "
        "on what it was trained on, and its scores are too good. If they are alike only by chance, "
        "name a column of ids in `groups`."
    ]


def _copies(dataset: Dataset, rows: Ints) -> tuple[float, Ints]:
    """The share that have a copy; and some such rows, each with a copy and its next neighbour.

    Chance is judged by shuffling each column, so that a few coarse features raise no alarm.
    """
    encoding, X = Encoding.fit(dataset.features.only(lambda block: block.IS_TABULAR), rows)
    if not X.shape[1]:
        return 0.0, np.empty((0, 3), np.int64)
    rng, X = np.random.default_rng(0), X[rows]
    sample, shuffled = rng.permutation(len(X))[:SAMPLE], X.copy()
    for _, at in encoding.parts():  # The indicators of one column of categories move together.
        shuffled[:, at] = rng.permutation(X[:, at])
    (found, near), (by_chance, _) = _nearest(X, sample), _nearest(shuffled, sample)
    usual = np.median(by_chance[:, 0])
    n_copies, n_by_chance = _count_before_a_gap(found, usual), _count_before_a_gap(by_chance, usual)
    trios = np.column_stack([sample, near[:, 0], near[np.arange(len(near)), n_copies]])
    return float((n_copies > 0).mean() - (n_by_chance > 0).mean()), rows[trios[n_copies > 0]]


def _count_before_a_gap(distances: Floats, usual: float) -> Ints:
    """For each row, how many of its neighbours are very near, and are followed by a gap.

    Among rows spread smoothly in m dimensions, j * m * log(distance j+1 / distance j) is
    exponential with mean 1. A gap is a value that such rows reach less than once in ten.
    """
    rank = np.arange(1, distances.shape[1])
    steps = rank * np.diff(np.log(distances + 1e-9), axis=1)
    typical = np.median(steps[:, len(rank) // 4 :].mean(axis=1))  # 1 / m
    is_gap = steps > typical * (3 + 2 * np.log(rank))
    return np.asarray((rank * (is_gap & (distances[:, :-1] < NEAR * usual))).max(axis=1))


def _nearest(X: Floats, sample: Ints) -> tuple[Floats, Ints]:
    """For each sampled row, the distances to its nearest other rows in order, and those rows."""
    count, distances, neighbours = min(NEIGHBOURS, len(X) - 1), [], []
    for row in sample:
        to_each = cdist(X[[row]], X)[0]
        to_each[row] = np.inf
        near = np.argpartition(to_each, count)[:count]
        neighbours.append(near[to_each[near].argsort()])
        distances.append(to_each[neighbours[-1]])
    return np.array(distances), np.array(neighbours)


def _share_of_repeated_texts(dataset: Dataset, rows: Ints) -> float:
    """In the column that has most. Short ones, such as "ok", recur by chance."""
    texts = (
        pd.Series(cells[rows]) for block, cells in dataset.features if isinstance(block, Words)
    )
    shares = [(each.duplicated(keep=False) & (each.str.len() > 80)).mean() for each in texts]
    return float(max(shares, default=0.0))
