"""Stratified folds."""

import numpy as np

from ordcore.core.arrays import Ints


def assign_folds(grade: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """The fold of each row: shuffle, sort stably by grade, and deal round-robin."""
    order = rng.permutation(len(grade))
    order = order[np.argsort(grade[order], kind="stable")]
    fold = np.empty(len(grade), np.int64)
    fold[order] = np.arange(len(grade)) % n_folds
    return fold


def splits_of(fold_of_row: Ints) -> list[tuple[Ints, Ints]]:
    """The training and test rows of each fold that has a row."""
    return [
        (np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold))
        for fold in np.unique(fold_of_row)
    ]
