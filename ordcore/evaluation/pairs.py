"""Which pairs of rows are compared, when comparisons are simulated from hidden grades.

Each sampler gives rows of (above, below). A pair of equal grade is a tie.
"""

import numpy as np

from ordcore.core.arrays import Ints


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
