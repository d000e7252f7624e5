"""What a method is shown in a fold of labels plus comparisons, simulated or real."""

from inspect import signature
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.folds import splits_of
from ordcore.data.votes import Comparisons
from ordcore.evaluation.splits import inner_folds
from ordcore.pipeline.training.task import Task
from ordcore.studies.shared.fitting import Trial


def make_trial(
    task: Task, fold: int, X: Floats, labelled: Ints, inner: Ints, pairs: Ints | None
) -> Trial:
    """`inner` is each labelled row's tuning fold. Without `pairs`, the votes are the real ones.

    An inner fit gets no vote on a row that it is scored on, or on that row's group.
    """
    dataset, train, test = task.dataset, task.split[f"{fold}/train"], task.split[f"{fold}/test"]
    ids = {"ids": labelled} if pairs is None and takes_ids(task, fold) else {}

    def arguments(held_out: Ints) -> dict[str, Any]:
        if not task.method.get("comparisons"):
            return ids
        hidden = dataset.with_their_groups(held_out)
        if pairs is None:
            return ids | {"comparisons": real_votes(task, X, np.setdiff1d(train, hidden))}
        return {"comparisons": _simulated(task, X, pairs[~np.isin(pairs, hidden).any(axis=1)])}

    grade, splits = dataset.grade, splits_of(inner)
    trial = Trial(
        X[labelled], grade[labelled], len(dataset.grades), splits, X[test], grade[test], test
    )
    trial.arguments, trial.test_arguments = arguments(labelled[:0]), dict.fromkeys(ids, test)
    # Simulated pairs avoid the labelled rows, so without groups every inner fit can have them all.
    if task.method.get("grid") and (pairs is None or dataset.group is not None):
        trial.inner_arguments = [arguments(labelled[held_out]) for _, held_out in splits]
    return trial


def stored_trial(task: Task, fold: int, X: Floats, pairs: Ints | None) -> Trial:
    """With the labels and inner folds that the split drew."""
    labelled, inner = task.split[f"{fold}/labelled"], task.split[f"{fold}/inner"]
    return make_trial(task, fold, X, labelled, inner, pairs)


def new_inner_folds(task: Task, fold: int, labelled: Ints, n_folds: int, purpose: str) -> Ints:
    """For other labels than those that the split drew."""
    rng = task.stream(fold, purpose)
    return inner_folds(labelled, task.dataset.grade, task.dataset.group, n_folds, rng)


def takes_ids(task: Task, fold: int) -> bool:
    """Whether the method can know a labelled item again among the votes."""
    return "ids" in signature(task.model(fold).fit).parameters


def real_votes(task: Task, X: Floats, items: Ints) -> Comparisons:
    """The votes between `items`, which are sorted. The method sees no other rows."""
    assert task.dataset.votes is not None
    first, second, outcome, weight, rater = task.dataset.votes.among(items)
    first, second = np.searchsorted(items, first), np.searchsorted(items, second)
    return Comparisons(X[items], first, second, outcome, weight, rater, ids=items)


def _simulated(task: Task, X: Floats, pairs: Ints) -> Comparisons:
    """The first of each pair wins, unless their grades tie. The method sees no other rows."""
    rows, index = np.unique(pairs, return_inverse=True)
    first, second = index.reshape(-1, 2).T
    votes, grades = Comparisons(X[rows], first, second), task.dataset.grade[pairs]
    # Set afterwards, since outcomes of only 1 and 0 would be warned of as a likely mistake.
    votes.outcome[grades[:, 0] == grades[:, 1]] = 0
    return votes
