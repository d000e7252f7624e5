"""What a method is shown in a fold of labels plus comparisons, simulated or real.

It gets all that `grade` would give it. The votes come whole, and its `fit` gets `ids`, `groups` and
`graders` if it has arguments of those names.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.folds import splits_of
from ordcore.data.marks import Marks
from ordcore.data.votes import Comparisons
from ordcore.datasets.dataset import Dataset
from ordcore.evaluation.splits import inner_folds
from ordcore.models import interface
from ordcore.models.consensus import consensus_positions
from ordcore.pipeline.training.task import Task
from ordcore.studies.shared.fitting import Trial


def make_trial(
    task: Task, fold: int, X: Floats, labelled: Ints, inner: Ints, pairs: Ints | None
) -> Trial:
    """`inner` is each labelled row's tuning fold. Without `pairs`, the votes are the real ones.

    An inner fit gets no vote on a row that it is scored on, or on that row's group.
    """
    dataset, train, test = task.dataset, task.split[f"{fold}/train"], task.split[f"{fold}/test"]
    model, truth = task.model(fold), dataset.grades.position
    marks = _marks(dataset, labelled, interface.takes(model, "fit", "graders"))
    ids = np.array(dataset.items.ids, object) if pairs is None else None
    handed = taken_by(model, ids=ids, groups=groups_handed(task, np.arange(len(X))))
    by_mark = {name: values[marks.item] for name, values in handed.items()}
    by_mark |= {} if marks.grader is None else {"graders": marks.grader}

    def arguments(held_out: Ints) -> dict[str, Any]:
        if not task.method.get("comparisons"):
            return by_mark
        hidden = dataset.with_their_groups(held_out)
        if pairs is None:
            return by_mark | {"comparisons": _real(task, X, np.setdiff1d(train, hidden))}
        shown = pairs[~np.isin(pairs, hidden).any(axis=1)]
        return by_mark | {"comparisons": _simulated(task, X, shown)}

    fold_of_item = np.zeros(len(X), np.int64)
    fold_of_item[labelled] = inner
    rows, splits = marks.item, splits_of(fold_of_item[marks.item])
    trial = Trial(X[rows], marks.position, dataset.grades.size, splits, X[test], truth[test], test)
    trial.arguments = arguments(rows[:0])
    # Simulated pairs avoid the labelled rows, so without groups every inner fit can have them all.
    if task.method.get("grid") and (pairs is None or dataset.group is not None):
        trial.inner_arguments = [arguments(rows[held_out]) for _, held_out in splits]
    if "ids" in handed:
        trial.test_arguments = {"ids": handed["ids"][test]}
    trial.tunes_with_unlabelled = bool(task.method.get("unlabelled"))
    knows_items = "ids" in handed and "unlabelled" not in task.settings.get("withheld", [])
    if trial.tunes_with_unlabelled or (knows_items and interface.is_ours(model)):
        rest, blank = np.setdiff1d(train, labelled), np.full(len(X), "", object)
        trial.unlabelled = X[rest], {name: handed.get(name, blank)[rest] for name in by_mark}
    return trial


def stored_trial(task: Task, fold: int, X: Floats, pairs: Ints | None) -> Trial:
    """With the labels and inner folds that the split drew."""
    labelled, inner = task.split[f"{fold}/labelled"], task.split[f"{fold}/inner"]
    return make_trial(task, fold, X, labelled, inner, pairs)


def new_inner_folds(task: Task, fold: int, labelled: Ints, n_folds: int, purpose: str) -> Ints:
    """For other labels than those that the split drew."""
    rng = task.stream(fold, purpose)
    return inner_folds(labelled, task.dataset.grades.position, task.dataset.group, n_folds, rng)


def taken_by(model: Any, **arguments: NDArray[Any] | None) -> dict[str, NDArray[Any]]:
    """Those of the `arguments` that have a value, and that the model's `fit` takes."""
    return {
        name: values
        for name, values in arguments.items()
        if values is not None and interface.takes(model, "fit", name)
    }


def groups_handed(task: Task, rows: Ints) -> NDArray[Any] | None:
    """The group of each of the rows, if a method is to know them."""
    if task.dataset.group is None or "groups" in task.settings.get("withheld", []):
        return None
    return np.array(task.dataset.items.groups, object)[rows]


def _marks(dataset: Dataset, labelled: Ints, takes_graders: bool) -> Marks:
    """Each grader's marks on the `labelled` rows; or else the consensus of those marks alone."""
    if dataset.marks is None:
        return Marks.of(labelled, dataset.grades.position[labelled])
    marks = dataset.marks.on(labelled)
    if takes_graders:
        return marks
    return Marks.of(labelled, consensus_positions(marks, len(dataset.items))[labelled])


def _real(task: Task, X: Floats, rows: Ints) -> Comparisons:
    """The votes between `rows`. The method sees no other item."""
    assert task.dataset.votes is not None
    return task.dataset.votes.among(rows).changed(items=X[rows], groups=groups_handed(task, rows))


def _simulated(task: Task, X: Floats, pairs: Ints) -> Comparisons:
    """The first of each pair wins, unless their grades tie. The method sees no other item."""
    rows, index = np.unique(pairs, return_inverse=True)
    first, second = index.reshape(-1, 2).T
    above, below = task.dataset.grades.position[pairs].T
    votes = Comparisons(X[rows], first, second, groups=groups_handed(task, rows))
    return votes.changed(outcome=(above != below).astype(np.int64))
