"""One fold of the noise study: no votes, then votes of which a growing share is flipped."""

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.pipeline.training.fold_result import FoldResult
from ordcore.pipeline.training.task import Task
from ordcore.studies.shared.fitting import tune_and_predict
from ordcore.studies.shared.trials import stored_trial


def fit_fold(task: Task, fold: int) -> FoldResult:
    pairs, result = task.split[f"{fold}/pairs"], FoldResult()
    order = task.stream(fold, "flips").permutation(len(pairs))
    points = [({"n_comparisons": 0}, pairs[:0])]
    for share in task.settings["flipped"] if task.method.get("comparisons") else []:
        points.append(
            ({"n_comparisons": len(pairs), "flipped": share}, flipped(pairs, order, share))
        )
    X, grid = task.features(fold), task.method.get("grid", {})
    for at, (varied, given) in enumerate(points):
        trial = stored_trial(task, fold, X, given)
        part = tune_and_predict(task.model(fold), grid, trial, task.fitter)
        result.add_point(part, str(at), varied)
    return result


def flipped(pairs: Ints, order: Ints, share: float) -> Ints:
    """The pairs flipped at a smaller share are flipped at a larger one too."""
    return np.where((order < round(share * len(pairs)))[:, None], pairs[:, ::-1], pairs)
