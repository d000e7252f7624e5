"""Fit one fold on nested subsets of its labels and comparisons."""

from typing import Any

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.core.errors import InputError
from ordcore.pipeline.training.fold_result import FoldResult
from ordcore.pipeline.training.splits import fold_numbers, place_of
from ordcore.pipeline.training.task import Task
from ordcore.studies.shared.fitting import tune_and_predict
from ordcore.studies.shared.trials import make_trial, new_inner_folds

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
    X, labelled = task.features(fold), task.split[f"{fold}/labelled"]
    result, grid = FoldResult(details={"left_out": left_out}), task.method.get("grid", {})
    for at, point in enumerate(points):
        rows, pairs = subsets(task, fold, point["n_labels"], point["n_comparisons"])
        inner = task.split[f"{fold}/inner"][rows]
        if grid and len(rows) < len(labelled):
            n_folds, purpose = task.settings["inner_folds"], f"inner folds of {len(rows)}"
            inner = new_inner_folds(task, fold, labelled[rows], n_folds, purpose)
        trial = make_trial(task, fold, X, labelled[rows], inner, pairs)
        part = tune_and_predict(task.model(fold), grid, trial, task.fitter)
        result.add_point(part, str(at), point)
    return result


def subsets(task: Task, fold: int, n_labels: int, n_pairs: int) -> tuple[Ints, Ints]:
    """IdIndex among the fold's labelled rows, and pairs. Smaller subsets lie within larger ones."""
    labelled, pairs = task.split[f"{fold}/labelled"], task.split[f"{fold}/pairs"]
    label_order = task.stream(fold, "order of labels").permutation(len(labelled))
    pair_order = task.stream(fold, "order of pairs").permutation(len(pairs))
    return np.sort(label_order[:n_labels]), pairs[np.sort(pair_order[:n_pairs])]


def fold_size(task: Task, fold: int) -> tuple[int, int]:
    """Its numbers of labels and of comparisons."""
    return len(task.split[f"{fold}/labelled"]), len(task.split[f"{fold}/pairs"])


def smallest_fold_size(task: Task) -> tuple[int, int]:
    """What every fold can supply. Means over the folds are comparable only within that."""
    shares = [place_of(task.split, fold).get("label_share") for fold in fold_numbers(task.split)]
    sizes = [fold_size(task, fold) for fold, share in enumerate(shares) if share == shares[0]]
    return min(labels for labels, _ in sizes), min(pairs for _, pairs in sizes)
