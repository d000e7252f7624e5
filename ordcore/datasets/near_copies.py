"""Notice rows that nearly repeat others, as several rows of one patient do.

Folds that part such rows test a model on what it was trained on.
"""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from ordcore.core.arrays import Floats, Ints
from ordcore.datasets.dataset import Dataset

SAMPLE = 400
# The most copies of one row that can be noticed.
NEIGHBOURS = 60
# A copy is nearer than this share of the distance to a row's nearest neighbour by chance.
NEAR = 0.8
# The share of rows that must have a copy, beyond the share that has one by chance.
WARN_FROM = 0.25


def near_copy_warnings(dataset: Dataset, rows: Ints | None = None) -> list[str]:
    """A warning if many of `rows` have a near copy and no groups are given."""
    rows = np.arange(len(dataset.grade)) if rows is None else rows
    if dataset.group is not None or len(rows) < 20:
        return []
    texts = ([cells[row] for row in rows] for cells in dataset.texts.values())
    share = max([copied_share(dataset, rows), *map(_repeated_share, texts)])
    if share < WARN_FROM:
        return []
    return [
        f"About {share:.0%} of the rows are near copies of other rows. If they come from the same "
        "patient, speaker or the like, name that column in `groups`. Otherwise a model is tested "
        "on what it was trained on, and its scores are too good."
    ]


def copied_share(dataset: Dataset, rows: Ints) -> float:
    """Chance is judged by shuffling each column, so that a few coarse features raise no alarm."""
    if not dataset.columns:
        return 0.0
    rng, X = np.random.default_rng(0), dataset.standardized(rows)[rows]
    sample, shuffled = rng.permutation(len(X))[:SAMPLE], X.copy()
    # The indicators of one column of categories move together.
    source = pd.factorize(pd.Series(dataset.columns).str.partition(" = ")[0])[0]
    for column in range(source.max() + 1):
        shuffled[:, source == column] = rng.permutation(X[:, source == column])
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


def _repeated_share(texts: list[str]) -> float:
    """Of the texts. Short ones, such as "ok", recur by chance."""
    cells = pd.Series(texts)
    return float((cells.duplicated(keep=False) & (cells.str.len() > 80)).mean())
