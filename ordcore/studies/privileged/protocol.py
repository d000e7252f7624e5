"""Fit one trial of the study of privileged features."""

import numpy as np

from ordcore.core.folds import splits_of
from ordcore.features.scaling import scaled_privileged
from ordcore.pipeline.training.fold_result import FoldResult
from ordcore.pipeline.training.task import Task
from ordcore.studies.shared.fitting import Trial, add_probabilities, tune_and_predict
from ordcore.studies.shared.trials import groups_handed, taken_by


def fit_fold(task: Task, fold: int) -> FoldResult:
    split = {
        key.partition("/")[2]: a for key, a in task.split.items() if key.startswith(f"{fold}/")
    }
    X, train, privileged = task.features(fold), split["train"], task.split.get("privileged")
    if task.dataset.privileged is not None:
        privileged = task.dataset.privileged.fitted(train).table()
    if "hidden" in split:
        X, privileged = np.delete(X, split["hidden"], axis=1), X[:, split["hidden"]]
    trial = Trial(
        X[train],
        split["train_grade"],
        task.dataset.grades.size,
        splits_of(split["inner"]),
        X[split["test"]],
        split["test_grade"],
        split["test"],
    )
    model, grid = task.model(fold), task.method.get("grid", {})
    trial.arguments = taken_by(model, groups=groups_handed(task, train))
    if task.method.get("privileged"):
        assert privileged is not None
        trial.arguments["privileged"] = scaled_privileged(privileged[train])
    if task.method.get("unlabelled"):  # Here every training row has its label.
        trial.unlabelled, trial.tunes_with_unlabelled = (X[:0], {}), True
    result = tune_and_predict(model, grid, trial, task.fitter, tuned_on="mae")
    add_probabilities(result, trial, task.method, model)
    return result
