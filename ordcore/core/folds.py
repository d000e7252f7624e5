"""Stratified folds."""

import numpy as np

from ordcore.core.arrays import Ints

NO_FOLD = -1


def assign_folds(grade: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """The fold of each row: shuffle, sort stably by grade, and deal round-robin."""
    order = rng.permutation(len(grade))
    order = order[np.argsort(grade[order], kind="stable")]
    fold = np.empty(len(grade), np.int64)
    fold[order] = np.arange(len(grade)) % n_folds
    return fold


def grouped_folds(grade: Ints, group: Ints | None, n_folds: int, rng: np.random.Generator) -> Ints:
    """The fold of each row. Groups are stratified by their mean grade.

    A negative grade is a blank. A group with only blanks gets NO_FOLD, and so is always trained on.
    """
    member = group_numbers(group, len(grade))
    n_graded = np.bincount(member, grade >= 0)
    means = np.bincount(member, np.maximum(grade, 0))[n_graded > 0] / n_graded[n_graded > 0]
    fold = np.full(len(n_graded), NO_FOLD)
    fold[n_graded > 0] = assign_folds(np.rint(means).astype(np.int64), n_folds, rng)
    return fold[member]


def group_numbers(group: Ints | None, n_rows: int) -> Ints:
    """From 0. Without groups, each row is its own."""
    return np.arange(n_rows) if group is None else np.unique(group, return_inverse=True)[1]


def splits_of(fold_of_row: Ints) -> list[tuple[Ints, Ints]]:
    """The training and test rows of each fold that has a row."""
    return [
        (np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold))
        for fold in np.unique(fold_of_row)
    ]
