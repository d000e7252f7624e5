"""How a study divides a dataset: which rows keep a label, which are compared, which are tested."""

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.core.errors import InputError
from ordcore.core.randomness import stream
from ordcore.core.storage import Arrays


def rounded(count: float) -> int:
    """The nearest whole number. Half rounds up."""
    return int(count + 0.5 + 1e-9)


def simulated_pairs(rows: Ints, grade: Ints, group_size: int) -> Ints:
    """Rows of (above, below): all pairs of unequal grade within each run of `group_size` rows."""
    groups = rows[: len(rows) - len(rows) % group_size].reshape(-1, group_size)
    left, right = (groups[:, side].ravel() for side in np.triu_indices(group_size, 1))
    pairs = np.where(grade[left] > grade[right], [left, right], [right, left]).T
    return np.ascontiguousarray(pairs[grade[left] != grade[right]])


def random_draws(n_rows: int, n_draws: int, held_out: float, seed: int, dataset: str) -> Arrays:
    """For each draw, its test rows, and its training rows in random order."""
    n_test = int(n_rows * held_out)
    if not n_test:
        raise InputError(f"Dataset {dataset} has {n_rows} rows, too few to hold any out.")
    arrays: Arrays = {}
    for draw in range(n_draws):
        order = stream(seed, dataset, draw, "draw").permutation(n_rows)
        arrays |= {f"{draw}/test": order[:n_test], f"{draw}/train": order[n_test:]}
    return arrays
