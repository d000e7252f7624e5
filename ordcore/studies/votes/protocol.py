"""One draw of the study of real votes. Held-out items take their votes with them."""

from inspect import signature
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.comparisons import Comparisons
from ordcore.core.errors import InputError
from ordcore.core.folds import stratified_splits
from ordcore.pipeline.task import FoldResult, Task
from ordcore.studies.fitting import Trial, score_fitted, tune_and_score


def fit_fold(task: Task, fold: int) -> FoldResult:
    dataset, train, n_labels = task.dataset, task.split[f"{fold}/train"], task.settings["labels"]
    if n_labels >= len(train):
        raise InputError(
            f"Study votes, dataset {task.name}: {n_labels} labels leave none of its "
            f"{len(train)} training items to grade."
        )
    X = dataset.standardized(train)
    votes, labelled = _votes_among(task, X, train), train[:n_labels]
    groups = {
        "new": task.split[f"{fold}/test"],
        "compared": np.intersect1d(train[n_labels:], [votes.first, votes.second]),
    }
    model, result = task.model(fold), FoldResult()
    takes_ids = "ids" in signature(model.fit).parameters
    inner = stratified_splits(dataset.grade[labelled], 3, task.stream(fold, "inner"))
    for used in (False, True) if task.method.get("comparisons") else (False,):
        arguments: dict[str, Any] = {"comparisons": votes} if used else {}
        trial = Trial(
            X[labelled],
            dataset.grade[labelled],
            len(dataset.grades),
            inner,
            X[groups["new"]],
            dataset.grade[groups["new"]],
            arguments | ({"ids": labelled} if takes_ids else {}),
        )
        part, fitted = tune_and_score(model, task.method.get("grid", {}), trial, task.memo_at(used))
        count = {"n_comparisons": len(votes.first) * used}
        result.add_point(part, f"new{used:d}", {"items": "new", **count})
        if len(rows := groups["compared"]):
            trial.X_test, trial.grade_test = X[rows], dataset.grade[rows]
            part = score_fitted(fitted, trial, **({"ids": rows} if takes_ids else {}))
            result.add_point(part, f"compared{used:d}", {"items": "compared", **count})
    return result


def _votes_among(task: Task, X: Floats, items: Ints) -> Comparisons:
    votes = task.dataset.votes
    assert votes is not None
    kept = np.isin(votes.first, items) & np.isin(votes.second, items)
    first, second, outcome, weight, rater = (part[kept] for part in votes)
    return Comparisons(X, first, second, outcome, weight, rater, ids=np.arange(len(X)))
