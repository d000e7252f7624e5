"""Fit and score one fold at each number of labels and comparisons."""

from dataclasses import replace
from typing import Any

import numpy as np

from ordcore.errors import InputError
from ordcore.folds import stratified_splits
from ordcore.solvers.arrays import Ints
from ordcore.studies.comparisons.protocol import make_trial, scaled_features, votes_argument
from ordcore.studies.fitting import tune_and_score
from ordcore.studies.task import FoldResult, Task
from ordcore.studies.worth.points import Point, label_entropy, wanted_points


def fit_fold(task: Task, fold: int) -> FoldResult:
    bits = task.settings.get("label_entropy") or label_entropy(task.dataset.grade)
    points, left_out = _points(task, fold, bits)
    X, whole = scaled_features(task, fold), make_trial(task, fold, task.split[f"{fold}/pairs"])
    result = FoldResult(details={"left_out": left_out, "label_entropy": bits})
    for at, point in enumerate(points):
        rows, pairs = subsets(task, fold, point["n_labels"], point["n_comparisons"])
        trial = replace(whole, X=whole.X[rows], grade=whole.grade[rows])
        trial.arguments = votes_argument(task, X, pairs)
        if len(rows) < len(whole.X):
            rng = task.stream(fold, f"inner folds of {len(rows)}")
            trial.inner = stratified_splits(trial.grade, task.settings["inner_folds"], rng)
        part = tune_and_score(
            task.model(fold), task.method.get("grid", {}), trial, task.memo_at(at)
        )
        result.absorb(part[0], str(at), point)
    return result


def subsets(task: Task, fold: int, n_labels: int, n_pairs: int) -> tuple[Ints, Ints]:
    """Places among the fold's labelled rows, and pairs. Smaller subsets lie within larger ones."""
    labelled, pairs = task.split[f"{fold}/labelled"], task.split[f"{fold}/pairs"]
    label_order = task.stream(fold, "order of labels").permutation(len(labelled))
    pair_order = task.stream(fold, "order of pairs").permutation(len(pairs))
    return np.sort(label_order[:n_labels]), pairs[np.sort(pair_order[:n_pairs])]


def _points(task: Task, fold: int, bits: float) -> tuple[list[Point], dict[str, Any]]:
    """A point that any fold cannot supply is left out of all, so that means stay comparable."""
    sizes = [
        (len(task.split[f"{each}/labelled"]), len(task.split[f"{each}/pairs"]))
        for each in range(task.split["fold"].max() + 1)
    ]
    most = sizes[fold] if task.settings["study"] == "amount" else np.min(sizes, axis=0).tolist()
    wanted = wanted_points(task.settings, *sizes[fold], bits)
    if not task.method.get("comparisons"):  # Its labels are all that can vary.
        if task.settings["study"] == "entropy":
            wanted = wanted_points({**task.settings, "label_shares": [1]}, *sizes[fold], bits)
        wanted = [point | {"n_comparisons": 0} for point in wanted]
        if task.settings["study"] == "amount":
            wanted = [wanted[0] | {"share": 0}]
        wanted = [point for at, point in enumerate(wanted) if point not in wanted[:at]]
    kept = [p for p in wanted if 1 <= p["n_labels"] <= most[0] and p["n_comparisons"] <= most[1]]
    if not kept:
        raise InputError(
            f"Study {task.settings['study']}, dataset {task.name}: no point can be run, since a "
            f"fold has only {most[0]} labels and {most[1]} comparisons. Ask for fewer."
        )
    return kept, {"points": [point for point in wanted if point not in kept], "most": list(most)}
