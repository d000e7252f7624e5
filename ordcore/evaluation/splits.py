"""How a study divides a dataset into training and test rows, and which rows it compares.

`group` numbers each row's group, whose rows stay together. None makes each row its own group.
Comparisons simulated from hidden grades are rows of (above, below). Equal grades are a tie.
"""

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.core.errors import InputError
from ordcore.core.folds import group_numbers, grouped_folds


def rounded(count: float) -> int:
    """The nearest whole number. Half rounds up."""
    return int(count + 0.5 + 1e-9)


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
    member = group_numbers(group, n_rows)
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


def simulated_pairs(rows: Ints, grade: Ints, group_size: int, ties: bool = False) -> Ints:
    """The paper's design: all pairs within each run of `group_size` rows."""
    groups = rows[: len(rows) - len(rows) % group_size].reshape(-1, group_size)
    left, right = (groups[:, side].ravel() for side in np.triu_indices(group_size, 1))
    return answered(left, right, grade, ties)


def random_pairs(
    rows: Ints,
    grade: Ints,
    count: int,
    rng: np.random.Generator,
    ties: bool = False,
    max_gap: int | None = None,
) -> Ints:
    """`count` different pairs, or all that there are, of grades at most `max_gap` apart.

    Every such pair is equally likely. They are numbered and not listed, as there may be billions.
    """
    rows = rows[np.argsort(grade[rows], kind="stable")]
    ordered = grade[rows]
    # A row's partners are a run of the rows after it.
    start = np.arange(1, len(rows) + 1) if ties else np.searchsorted(ordered, ordered, "right")
    end = len(rows) if max_gap is None else np.searchsorted(ordered, ordered + max_gap, "right")
    before = np.append(0, np.cumsum(end - start))
    chosen = rng.choice(before[-1], min(count, before[-1]), replace=False)
    lower = np.searchsorted(before, chosen, "right") - 1
    return answered(rows[lower], rows[start[lower] + chosen - before[lower]], grade, ties)


def answered(left: Ints, right: Ints, grade: Ints, ties: bool) -> Ints:
    """The pairs with the higher grade first, and without the ties unless they are wanted."""
    pairs = np.where(grade[left] > grade[right], [left, right], [right, left]).T
    return np.ascontiguousarray(pairs if ties else pairs[grade[left] != grade[right]])
