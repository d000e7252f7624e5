"""How a study divides a dataset into training and test rows.

`group` numbers each row's group, whose rows stay together. None makes each row its own group.
"""

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.core.errors import InputError
from ordcore.core.folds import assign_folds

NO_FOLD = -1


def rounded(count: float) -> int:
    """The nearest whole number. Half rounds up."""
    return int(count + 0.5 + 1e-9)


def grouped_folds(grade: Ints, group: Ints | None, n_folds: int, rng: np.random.Generator) -> Ints:
    """The fold of each row. Groups are stratified by their mean grade.

    A negative grade is a blank. A group with only blanks gets NO_FOLD, and so is always trained on.
    """
    member = _numbered(group, len(grade))
    n_graded = np.bincount(member, grade >= 0)
    means = np.bincount(member, np.maximum(grade, 0))[n_graded > 0] / n_graded[n_graded > 0]
    fold = np.full(len(n_graded), NO_FOLD)
    fold[n_graded > 0] = assign_folds(np.rint(means).astype(np.int64), n_folds, rng)
    return fold[member]


def inner_folds(
    rows: Ints, grade: Ints, group: Ints | None, n_folds: int, rng: np.random.Generator
) -> Ints:
    """The tuning fold of each of the labelled `rows`."""
    if group is not None and len(np.unique(group[rows])) < 2:
        raise InputError(
            f"All {len(rows)} labelled rows of a fold are in one group, so none can be held out "
            "for tuning. Use more labels, or smaller groups."
        )
    return grouped_folds(grade[rows], None if group is None else group[rows], n_folds, rng)


def random_cut(
    n_rows: int, group: Ints | None, n_first: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Two parts in random order. The first has `n_first` rows, or as near as whole groups allow."""
    member = _numbered(group, n_rows)
    sizes = np.bincount(member)
    if len(sizes) < 2:
        raise InputError("All rows are in one group, so none can be held out.")
    order = rng.permutation(len(sizes))
    n_groups = 1 + np.abs(sizes[order].cumsum()[:-1] - n_first).argmin()
    if group is None:
        return order[:n_groups], order[n_groups:]
    rows = rng.permutation(n_rows)
    is_first = np.isin(member[rows], order[:n_groups])
    return rows[is_first], rows[~is_first]


def _numbered(group: Ints | None, n_rows: int) -> Ints:
    return np.arange(n_rows) if group is None else np.unique(group, return_inverse=True)[1]
