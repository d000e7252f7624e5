"""One draw of the study of real votes. Held-out items take their votes with them."""

from dataclasses import replace

from ordcore.core.errors import InputError
from ordcore.pipeline.fold_result import WHOLE, FoldResult
from ordcore.pipeline.task import Task
from ordcore.studies.fitting import DEFAULT_AIMS, predict_each, tune_and_predict
from ordcore.studies.trials import make_trial, new_inner_folds, takes_ids
from ordcore.studies.votes.items import compared_items

INNER_FOLDS = 3


def fit_fold(task: Task, fold: int) -> FoldResult:
    dataset, train, n_labels = task.dataset, task.split[f"{fold}/train"], task.settings["labels"]
    if n_labels >= len(train):
        raise InputError(
            f"Study votes, dataset {task.name}: {n_labels} labels leave none of its "
            f"{len(train)} training items to grade."
        )
    X, labelled, result = task.features(fold), train[:n_labels], FoldResult()
    compared = compared_items(dataset, train, n_labels)
    inner = new_inner_folds(task, fold, labelled, INNER_FOLDS, "inner")
    for used in (False, True) if task.method.get("comparisons") else (False,):
        shown = replace(task, method={**task.method, "comparisons": used})
        trial = make_trial(shown, fold, X, labelled, inner, None)
        # Compared items are graded with all their votes, so tuning keeps them all too.
        trial.inner_arguments = trial.inner_arguments if dataset.group is not None else None
        grid = task.method.get("grid", {})
        new = tune_and_predict(task.model(fold), grid, trial, task.memo_at(used))
        count = {"n_comparisons": len(trial.arguments["comparisons"].first) if used else 0}
        result.add_point(new, f"new{used:d}", {"items": "new", **count})
        if len(compared):
            trial.X_test, trial.grade_test = X[compared], dataset.grade[compared]
            trial.rows_test, ids = compared, {"ids": compared} if takes_ids(task, fold) else {}
            part = predict_each(new.models[WHOLE], trial, DEFAULT_AIMS, **ids)
            part.details["chosen"] = new.details["chosen"]
            result.add_point(part, f"compared{used:d}", {"items": "compared", **count})
    result.details["compared_share"] = len(compared) / len(dataset.grade)
    return result
