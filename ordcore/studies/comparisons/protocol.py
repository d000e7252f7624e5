"""Fit one fold of the comparison study."""

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.evaluation.measures import DEFAULT_MEASURES, MEASURES
from ordcore.pipeline.training.fold_result import WHOLE, FoldResult, find_measures
from ordcore.pipeline.training.task import Task
from ordcore.studies.shared.fitting import Trial, add_probabilities, tune_and_predict
from ordcore.studies.shared.trials import make_trial, new_inner_folds, stored_trial

RELIABILITY_BINS = 10


def fit_fold(task: Task, fold: int) -> FoldResult:
    trial, model, grid = _trial(task, fold), task.model(fold), task.method.get("grid", {})
    aims = find_measures(task.settings.get("aims", DEFAULT_MEASURES), task.functions)
    # The one that `tune_on` names, if it is set.
    main = "mae" if "mae" in aims else next(iter(aims))
    result = tune_and_predict(model, grid, trial, task.fitter, aims)
    add_probabilities(result, trial, task.method, model)
    if task.method.get("probabilities"):
        predictions = result.predictions(WHOLE, main, trial.n_grades)
        assert predictions.probabilities is not None
        result.details["log_loss"] = MEASURES["log_loss"].value(predictions)
        result.details["reliability"] = _reliability(predictions.probabilities, trial.y_test)
    return result


def _trial(task: Task, fold: int) -> Trial:
    X, pairs = task.features(fold), task.split.get(f"{fold}/pairs")
    if not task.method.get("all_labels"):
        return stored_trial(task, fold, X, pairs)
    train = task.split[f"{fold}/train"]
    labelled = train[task.dataset.grades.position[train] >= 0]
    inner = new_inner_folds(task, fold, labelled, task.settings["inner_folds"], "all labels")
    return make_trial(task, fold, X, labelled, inner, pairs)


def _reliability(chances: Floats, true: Ints) -> list[list[float]]:
    """For each band of probability: how many were stated, their sum, and how many came true."""
    happened = (true[:, None] == np.arange(chances.shape[1])).ravel()
    band = np.minimum(chances.ravel() * RELIABILITY_BINS, RELIABILITY_BINS - 1).astype(int)
    return [
        np.bincount(band, weights, RELIABILITY_BINS).tolist()
        for weights in (None, chances.ravel(), happened)
    ]
