"""Fit and score one fold on nested subsets of its labels and comparisons."""

from dataclasses import replace
from typing import Any

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.core.errors import InputError
from ordcore.core.folds import stratified_splits
from ordcore.pipeline.task import FoldResult, Task
from ordcore.studies.comparisons.protocol import make_trial, scaled_features, votes_argument
from ordcore.studies.fitting import tune_and_score

# The sizes of one subset, `n_labels` and `n_comparisons`, and whatever the study derived them from.
Point = dict[str, Any]


def fit_points(
    task: Task, fold: int, study: str, wanted: list[Point], most: tuple[int, int]
) -> FoldResult:
    """Fit at each point that asks for no more than `most` labels and comparisons."""
    points = [p for p in wanted if 1 <= p["n_labels"] <= most[0] and p["n_comparisons"] <= most[1]]
    if not points:
        raise InputError(
            f"Study {study}, dataset {task.name}: no point can be run, since a "
            f"fold has only {most[0]} labels and {most[1]} comparisons. Ask for fewer."
        )
    left_out = {"points": [point for point in wanted if point not in points], "most": list(most)}
    X, whole = scaled_features(task, fold), make_trial(task, fold, task.split[f"{fold}/pairs"])
    result, grid = FoldResult(details={"left_out": left_out}), task.method.get("grid", {})
    for at, point in enumerate(points):
        rows, pairs = subsets(task, fold, point["n_labels"], point["n_comparisons"])
        trial = replace(whole, X=whole.X[rows], grade=whole.grade[rows])
        trial.arguments = votes_argument(task, X, pairs)
        if len(rows) < len(whole.X):
            rng = task.stream(fold, f"inner folds of {len(rows)}")
            trial.inner = stratified_splits(trial.grade, task.settings["inner_folds"], rng)
        part = tune_and_score(task.model(fold), grid, trial, task.memo_at(at))[0]
        result.add_point(part, str(at), point)
    return result


def subsets(task: Task, fold: int, n_labels: int, n_pairs: int) -> tuple[Ints, Ints]:
    """Places among the fold's labelled rows, and pairs. Smaller subsets lie within larger ones."""
    labelled, pairs = task.split[f"{fold}/labelled"], task.split[f"{fold}/pairs"]
    label_order = task.stream(fold, "order of labels").permutation(len(labelled))
    pair_order = task.stream(fold, "order of pairs").permutation(len(pairs))
    return np.sort(label_order[:n_labels]), pairs[np.sort(pair_order[:n_pairs])]


def fold_size(task: Task, fold: int) -> tuple[int, int]:
    """Its numbers of labels and of comparisons."""
    return len(task.split[f"{fold}/labelled"]), len(task.split[f"{fold}/pairs"])


def smallest_fold_size(task: Task) -> tuple[int, int]:
    """What every fold can supply. Means over the folds are comparable only within that."""
    sizes = [fold_size(task, fold) for fold in range(task.split["fold"].max() + 1)]
    return min(labels for labels, _ in sizes), min(pairs for _, pairs in sizes)
