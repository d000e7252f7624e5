"""Tune a method on one training set, refit each measure's winner, and predict the test rows."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.evaluation import grid_search
from ordcore.evaluation.measures import DEFAULT_MEASURES, MEASURES, Measure
from ordcore.models import interface
from ordcore.pipeline.training.fold_result import WHOLE, FoldResult
from ordcore.pipeline.training.task import Memo

# The measures to aim for, by name. Each gets its own predictions.
Aims = Mapping[str, Measure]
DEFAULT_AIMS: Aims = {name: MEASURES[name] for name in DEFAULT_MEASURES}


@dataclass
class Trial:
    """Labelled rows with the other arguments of `fit`, their inner folds, and the test rows."""

    X: Floats
    # Positions on the scale.
    y: Ints
    n_grades: int
    inner: Sequence[tuple[Ints, Ints]]
    X_test: Floats
    y_test: Ints
    # The test rows' places in the dataset.
    rows_test: Ints
    arguments: dict[str, Any] = field(default_factory=dict)
    # For each inner fold, the arguments that it takes in place of those.
    inner_arguments: Sequence[dict[str, Any]] | None = None
    # The other arguments of `predict`.
    test_arguments: dict[str, Any] = field(default_factory=dict)
    # Training rows with no label, which the last fit also gets; and their values of the arguments.
    unlabelled: tuple[Floats, dict[str, Any]] | None = None


def tune_and_predict(
    model: Any,
    grid: Any,
    trial: Trial,
    memo: Memo,
    aims: Aims = DEFAULT_AIMS,
    tuned_on: str | None = None,
) -> FoldResult:
    """Each of the `aims` picks its own winner, unless the one named `tuned_on` picks for all."""
    points = grid_search.grid_points(model, grid)
    winners, tuning = dict.fromkeys(aims, 0), {}
    if len(points) > 1:
        table = tuning_errors(model, points, trial, memo, list(aims.values()))
        tuning = {"tuning_errors": table, "tuning_points": np.array(list(map(repr, points)))}
        for name in aims:
            column = list(aims).index(tuned_on or name)
            winners[name], error = grid_search.best_point(model, points, table[:, :, column])
            can_be_scored = hasattr(model, "predict_proba") or not aims[name].needs_probabilities
            if np.isnan(error) and can_be_scored:
                warnings.warn(
                    f"In some folds {aims[name].title} was undefined in every tuning fold, for "
                    "want of two grades, so nothing was tuned for it.",
                    grid_search.MisleadingScoresWarning,
                    stacklevel=1,
                )
    refits = {index: refit(model, points[index], trial) for index in sorted(set(winners.values()))}
    result = predict_each({name: refits[index] for name, index in winners.items()}, trial, aims)
    result.arrays |= tuning
    result.details["chosen"] = {name: points[index] for name, index in winners.items()}
    for names, fitted in _distinct(result.models[WHOLE]).items():
        stored = interface.fitted_arrays(fitted)
        result.arrays |= {f"model/{names}/{key}": array for key, array in stored.items()}
    return result


def predict_each(fitted: Mapping[str, Any], trial: Trial, aims: Aims = DEFAULT_AIMS) -> FoldResult:
    """Predict the test rows. `fitted` has the model for each of the `aims`."""
    arrays = {"rows": trial.rows_test, "true": trial.y_test}
    made: dict[tuple[int, str], Ints] = {}
    for name, measure in aims.items():
        decision = interface.decision_for(fitted[name], measure.decision)
        key = id(fitted[name]), str(decision)
        if key not in made:
            made[key] = predict(fitted[name], trial, **decision)
        arrays[f"predicted/{name}"] = made[key]
    asked = trial.X_test, trial.test_arguments
    return FoldResult({WHOLE: {}}, {}, arrays, {WHOLE: fitted}, {WHOLE: asked})


def add_probabilities(
    result: FoldResult, trial: Trial, method: Mapping[str, Any], model: Any
) -> None:
    """Store each winner's probabilities, if `model` has any, so that no later use needs a refit."""
    if not hasattr(model, "predict_proba") or method.get("probabilities") is False:
        return
    for names, fitted in _distinct(result.models[WHOLE]).items():
        if fitted is None:
            chances = np.eye(trial.n_grades)[predict(fitted, trial)]
        else:
            try:
                chances = grid_search.predict_probabilities(
                    fitted, trial.X_test, trial.n_grades, **trial.test_arguments
                )
            except Exception as error:  # A user's estimator can raise anything.
                if method.get("probabilities"):
                    raise
                message = f"In some folds it gave no probabilities: {error!r}."
                warnings.warn(message, grid_search.MisleadingScoresWarning, stacklevel=1)
                return
        result.arrays[f"probabilities/{names}"] = chances


def tuning_errors(
    model: Any, points: list[grid_search.Point], trial: Trial, memo: Memo, measures: list[Measure]
) -> Floats:
    """The errors on the inner folds, of shape (inner folds, points, measures)."""
    on = partial(grid_search.split_errors, model, points, trial.X, trial.y, trial.n_grades)
    arguments = trial.inner_arguments or [trial.arguments] * len(trial.inner)
    return np.array(
        [
            memo(str(at), partial(on, split, arguments[at], measures))
            for at, split in enumerate(trial.inner)
        ]
    )


def refit(model: Any, point: Mapping[str, Any], trial: Trial) -> Any:
    """Fit to all labelled rows. None if they have one grade, which is then the prediction."""
    if np.ptp(trial.y) == 0:
        return None
    fitted = grid_search.on_positions(model, trial.n_grades).set_params(**point)
    X, y, arguments = trial.X, trial.y, dict(trial.arguments)
    if trial.unlabelled is not None:
        rows, more = trial.unlabelled
        X, y = np.vstack([X, rows]), np.append(y, np.full(len(rows), np.nan))
        arguments |= {name: np.append(arguments[name], values) for name, values in more.items()}
    fitted.fit(X, y, **arguments)
    return fitted


def predict(fitted: Any, trial: Trial, **decision: Any) -> Ints:
    if fitted is None:
        return np.full(len(trial.X_test), trial.y[0])
    return grid_search.predict_positions(
        fitted, trial.X_test, trial.n_grades, **decision, **trial.test_arguments
    )


def _distinct(fitted: Mapping[str, Any]) -> dict[str, Any]:
    """Each model once, under the joined names of the measures that it won."""
    return {
        "+".join(name for name in fitted if fitted[name] is model): model
        for model in fitted.values()
    }
