"""Tune a method on one training set, refit each measure's winner, and score it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from inspect import signature
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.evaluation import grid_search
from ordcore.evaluation.measures import MEASURES, errors
from ordcore.models import interface
from ordcore.pipeline.task import FoldResult, Memo


@dataclass
class Trial:
    """Labelled rows with the other arguments of `fit`, their inner folds, and the test rows."""

    X: Floats
    grade: Ints
    n_grades: int
    inner: Sequence[tuple[Ints, Ints]]
    X_test: Floats
    grade_test: Ints
    arguments: dict[str, Any] = field(default_factory=dict)


def tune_and_score(
    model: Any, grid: Any, trial: Trial, memo: Memo, tuned_on: str | None = None
) -> tuple[FoldResult, dict[str, Any]]:
    """The result, and each measure's fitted model. Each measure tunes for itself by default."""
    points = grid_search.grid_points(model, grid)
    winners, tuning = dict.fromkeys(MEASURES, 0), {}
    if len(points) > 1:
        table = tuning_errors(model, points, trial, memo)
        tuning = {"tuning_errors": table, "tuning_points": np.array(list(map(repr, points)))}
        for measure in MEASURES:
            column = list(MEASURES).index(tuned_on or measure)
            winners[measure] = grid_search.best_point(model, points, table[:, :, column])[0]
    refits = {index: refit(model, points[index], trial) for index in sorted(set(winners.values()))}
    fitted = {measure: refits[index] for measure, index in winners.items()}
    result = score_fitted(fitted, trial)
    result.arrays |= tuning
    result.details["chosen"] = {measure: points[index] for measure, index in winners.items()}
    for index, refitted in refits.items():
        users = "+".join(measure for measure in winners if winners[measure] == index)
        stored = interface.fitted_arrays(refitted)
        result.arrays |= {f"model/{users}/{name}": array for name, array in stored.items()}
    return result, fitted


def score_fitted(fitted: Mapping[str, Any], trial: Trial, **arguments: Any) -> FoldResult:
    """Score the test rows. `fitted` has the model for each measure."""
    result = FoldResult(arrays={"true": trial.grade_test})
    predictions: dict[tuple[int, str], Ints] = {}
    for column, measure in enumerate(MEASURES):
        decision = _decision(fitted[measure], measure)
        key = id(fitted[measure]), str(decision)
        if key not in predictions:
            predictions[key] = predict(fitted[measure], trial, **decision, **arguments)
        value = errors(trial.grade_test, predictions[key], trial.n_grades)[column]
        result.scores.append(
            {"measure": measure, "value": None if np.isnan(value) else float(value)}
        )
        result.arrays[f"predicted/{measure}"] = predictions[key]
    return result


def tuning_errors(model: Any, points: list[grid_search.Point], trial: Trial, memo: Memo) -> Floats:
    """The errors on the inner folds, of shape (inner folds, points, measures)."""
    on = partial(grid_search.split_errors, model, points, trial.X, trial.grade, trial.n_grades)
    return np.array(
        [memo(str(at), partial(on, split, trial.arguments)) for at, split in enumerate(trial.inner)]
    )


def refit(model: Any, point: Mapping[str, Any], trial: Trial) -> Any:
    """Fit to all labelled rows. None if they have one grade, which is then the prediction."""
    if np.ptp(trial.grade) == 0:
        return None
    fitted = grid_search.on_positions(model, trial.n_grades).set_params(**point)
    fitted.fit(trial.X, trial.grade, **trial.arguments)
    return fitted


def predict(fitted: Any, trial: Trial, **decision: Any) -> Ints:
    if fitted is None:
        return np.full(len(trial.X_test), trial.grade[0])
    return grid_search.predict_positions(fitted, trial.X_test, trial.n_grades, **decision)


def _decision(fitted: Any, measure: str) -> dict[str, str]:
    """The argument that tells `predict` which measure to aim for, if it takes one."""
    asks = fitted is not None and "measure" in signature(fitted.predict).parameters
    return {"measure": MEASURES[measure].decision} if asks else {}
