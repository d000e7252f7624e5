"""Fit and score one fold of the comparison study."""

from typing import Any

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.comparisons import Comparisons
from ordcore.core.folds import splits_of
from ordcore.evaluation.measures import log_loss
from ordcore.pipeline.task import FoldResult, Task
from ordcore.studies.fitting import Trial, tune_and_score

RELIABILITY_BINS = 10


def fit_fold(task: Task, fold: int) -> FoldResult:
    trial = make_trial(task, fold, task.split[f"{fold}/pairs"])
    result, fitted = tune_and_score(task.model(fold), task.method.get("grid", {}), trial, task.memo)
    if task.method.get("probabilities"):
        chances = result.arrays["probabilities"] = _probabilities(fitted["mae"], trial)
        result.details["log_loss"] = log_loss(trial.grade_test, chances)
        result.details["reliability"] = _reliability(chances, trial.grade_test)
    return result


def scaled_features(task: Task, fold: int) -> Floats:
    if task.settings["scaling"] == "all":
        return task.dataset.standardized()
    return task.dataset.standardized(task.split["fold"] != fold)


def make_trial(task: Task, fold: int, pairs: Ints) -> Trial:
    X, grade = scaled_features(task, fold), task.dataset.grade
    labelled, test = task.split[f"{fold}/labelled"], task.split["fold"] == fold
    inner, n_grades = splits_of(task.split[f"{fold}/inner"]), len(task.dataset.grades)
    arguments = votes_argument(task, X, pairs)
    return Trial(X[labelled], grade[labelled], n_grades, inner, X[test], grade[test], arguments)


def votes_argument(task: Task, X: Floats, pairs: Ints) -> dict[str, Any]:
    """The pairs as an argument of `fit`, if the method takes them. It sees no other rows."""
    if not task.method.get("comparisons"):
        return {}
    rows, index = np.unique(pairs, return_inverse=True)
    return {"comparisons": Comparisons(X[rows], *index.reshape(-1, 2).T)}


def _probabilities(fitted: Any, trial: Trial) -> Floats:
    table = np.zeros((len(trial.X_test), trial.n_grades))
    if fitted is None:
        table[:, trial.grade[0]] = 1.0
    else:
        table[:, fitted.classes_] = fitted.predict_proba(trial.X_test)
    return table


def _reliability(chances: Floats, true: Ints) -> list[list[float]]:
    """For each band of probability: how many were stated, their sum, and how many came true."""
    happened = (true[:, None] == np.arange(chances.shape[1])).ravel()
    band = np.minimum(chances.ravel() * RELIABILITY_BINS, RELIABILITY_BINS - 1).astype(int)
    return [
        np.bincount(band, weights, RELIABILITY_BINS).tolist()
        for weights in (None, chances.ravel(), happened)
    ]
