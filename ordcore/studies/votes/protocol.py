"""One draw of the study of real votes. Held-out items take their votes with them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError
from ordcore.data.votes import Comparisons
from ordcore.datasets.dataset import Dataset
from ordcore.models.interface import takes
from ordcore.pipeline.fits.fit import Fit
from ordcore.pipeline.training.fold_result import WHOLE, FoldResult
from ordcore.pipeline.training.task import Task
from ordcore.studies.shared.fitting import DEFAULT_AIMS, Trial, predict_each, tune_and_predict
from ordcore.studies.shared.trials import make_trial, new_inner_folds

INNER_FOLDS = 3


def fit_fold(task: Task, fold: int) -> FoldResult:
    dataset, train, n_labels = task.dataset, task.split[f"{fold}/train"], task.settings["labels"]
    if n_labels >= len(train):
        raise InputError(
            f"Study votes, dataset {task.name}: {n_labels} labels leave none of its "
            f"{len(train)} training items to grade. Give it fewer in votes.labels_for."
        )
    X, labelled, result = task.features(fold), train[:n_labels], FoldResult()
    tested = {
        "new": task.split[f"{fold}/test"],
        "compared": _compared_items(dataset, train, n_labels),
    }
    if not X.shape[1] and not takes(task.model(fold), "fit", "ids"):
        X = np.zeros((len(X), 1))  # Such a method can then only learn how common each grade is.
    inner = new_inner_folds(task, fold, labelled, INNER_FOLDS, "inner")
    for name, shown, varied in _conditions(task, fold):
        trial, fitted = make_trial(shown, fold, X, labelled, inner, None), None
        # Compared items are graded with all their votes, so tuning keeps them all too.
        trial.inner_arguments = trial.inner_arguments if dataset.group is not None else None
        votes = trial.arguments.get("comparisons")
        count = {"n_comparisons": 0 if votes is None else len(votes.first)}
        for items, rows in tested.items():
            if not len(rows):
                continue
            trial = _testing(trial, X, dataset, rows)
            if fitted is None:
                grid = task.method.get("grid", {})
                part = fitted = tune_and_predict(task.model(fold), grid, trial, task.fitter)
            else:
                part = predict_each(fitted.fits[WHOLE], trial, DEFAULT_AIMS)
                part.details["chosen"] = fitted.details["chosen"]
            result.add_point(part, f"{items}{name}", {"items": items, **count, **varied})
            if (fit := fitted.fits[WHOLE]["mae"]).has("predict_range"):
                found = _ranges(fit, trial) | {"items": items, **count, **varied}
                result.details.setdefault("ranges", []).append(found)
    result.details["compared_share"] = len(tested["compared"]) / len(dataset.items)
    return result


def _conditions(task: Task, fold: int) -> Iterator[tuple[str, Task, dict[str, Any]]]:
    """No votes, all of them, and each thinner set: its name, its task, and its columns."""
    yield "0", replace(task, method={**task.method, "comparisons": False}), {}
    if not task.method.get("comparisons"):
        return
    yield "1", task, {}
    train = task.split[f"{fold}/train"]
    assert task.dataset.votes is not None
    votes = task.dataset.votes
    votes = votes.where(np.isin(votes.first, train) & np.isin(votes.second, train))
    for per_item in task.settings.get("thin", []):
        kept = thinned(votes, round(per_item * len(train)), task.stream(fold, "thinning"))
        shown = replace(task, dataset=replace(task.dataset, votes=kept))
        yield f"1-thin-{per_item}", shown, {"votes_per_item": per_item}


def thinned(votes: Comparisons, count: int, rng: np.random.Generator) -> Comparisons:
    """So many of the votes, at random, and all of any proxy's. A count is that many votes."""
    if (of_proxy := votes.is_of_proxy).any():
        others = thinned(votes.where(~of_proxy), count, rng)
        return Comparisons.joined([others, votes.where(of_proxy)])
    repeats = np.ceil(votes.weight).astype(np.int64)
    drawn = rng.choice(repeats.sum(), min(count, repeats.sum()), replace=False)
    rows, times = np.unique(repeats.cumsum().searchsorted(drawn, "right"), return_counts=True)
    return votes.where(rows).changed(weight=votes.weight[rows] * times / repeats[rows])


def _ranges(fit: Fit, trial: Trial) -> dict[str, Any]:
    """How often the model's 90% range holds the grade, and its mean width in grades."""
    low, high = fit.call("predict_range", trial.X_test, **trial.test_arguments).T
    held = (low <= trial.y_test) & (trial.y_test <= high)
    return {"held": float(held.mean()), "width": float((high - low + 1).mean())}


def _compared_items(dataset: Dataset, train: Ints, n_labels: int) -> Ints:
    """The training items that have votes and no label."""
    assert dataset.votes is not None
    return np.intersect1d(train[n_labels:], train[dataset.votes.among(train).compared()])


def _testing(trial: Trial, X: Floats, dataset: Dataset, rows: Ints) -> Trial:
    ids = {"ids": np.array(dataset.items.ids, object)[rows]} if trial.test_arguments else {}
    true = dataset.grades.position[rows]
    return replace(trial, X_test=X[rows], y_test=true, rows_test=rows, test_arguments=ids)
