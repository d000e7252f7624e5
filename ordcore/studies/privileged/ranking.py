"""The split of a table that names no privileged columns: its most telling half become them."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError
from ordcore.core.files import Arrays
from ordcore.core.folds import splits_of
from ordcore.core.randomness import stream
from ordcore.datasets.dataset import Dataset
from ordcore.evaluation.measures import MEASURES
from ordcore.models.papers.svorim import SVORIM
from ordcore.pipeline.fits.fit import Fit, Fitter
from ordcore.studies.privileged import split
from ordcore.studies.shared.fitting import Search, Trial

SHUFFLES = 20


def make_split(dataset: Dataset, params: Mapping[str, Any]) -> Arrays:
    blocks = dataset.features.blocks
    if all(each.IS_TABULAR for each in blocks) and dataset.standardized().shape[1] < 2:
        raise InputError("It has one feature, so none can be privileged.")
    arrays = split.make_split(dataset, params)
    for at in range(params["design"]["trials"]):
        train, grade = arrays[f"{at}/train"], arrays[f"{at}/train_grade"]
        X = dataset.standardized(train)[train]
        inner = splits_of(arrays[f"{at}/inner"])
        trial = Trial(X, grade, dataset.grades.size, inner, X[:0], grade[:0], train[:0])
        rng = stream(params["seed"], params["dataset"], at, "ranking")
        importance = arrays[f"{at}/importance"] = permutation_importance(trial, params["grid"], rng)
        arrays[f"{at}/hidden"] = np.sort(np.argsort(-importance, kind="stable")[: X.shape[1] // 2])
    return arrays


def permutation_importance(trial: Trial, grid: Any, rng: np.random.Generator) -> Floats:
    """A tuned SVORIM's held-out MAE with each feature shuffled, within the training rows."""
    model, fitter = SVORIM(kernel="rbf"), Fitter(nullcontext)
    search = Search(model, grid, trial, fitter)
    best = search.points[search.best(search.tuning_errors([MEASURES["mae"]])[:, :, 0])[0]]
    X, grade = trial.X, trial.y
    total = np.zeros(X.shape[1])
    for at, (_, test) in enumerate(trial.inner):
        rows = np.tile(test, SHUFFLES)
        fitted = Fit(fitter, model, best, trial.inner_rows(at)).model
        X_test, donors = X[rows], rng.integers(len(X), size=len(rows))
        for column in range(X.shape[1]):
            X_test[:, column] = X[donors, column]
            predicted = trial.inner_rows(at).y[0] if fitted is None else fitted.predict(X_test)
            total[column] += np.abs(predicted - grade[rows]).sum()
            X_test[:, column] = X[rows, column]
    return total / (SHUFFLES * len(X))
