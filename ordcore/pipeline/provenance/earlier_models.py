"""The models that a fold stored, where its method has changed so that a refit cannot repeat it."""

from typing import Any

import numpy as np

from ordcore.evaluation.grid_search import on_positions, predict_positions
from ordcore.evaluation.measures import described
from ordcore.models import interface, stored
from ordcore.pipeline.fold_result import FoldResult
from ordcore.pipeline.provenance.records import REVISION, Record
from ordcore.pipeline.task import Task


def was_revised_since(record: Record, task: Task, fold: int) -> bool:
    return record.get("revision", 1) < REVISION and interface.is_ours(task.model(fold))


def earlier_models(
    task: Task, fold: int, result: FoldResult, refit: FoldResult
) -> dict[tuple[str, str], Any]:
    """For each point and measure that kept its model. The method must be one of ours."""
    models: dict[tuple[str, str], Any] = {}
    n_grades = len(task.dataset.grades)
    for point in result.points:
        by_aims: dict[str, dict[str, Any]] = {}
        for key, array in result.arrays_at(point).items():
            if key.startswith("model/"):
                _, aims, name = key.split("/", 2)
                by_aims.setdefault(aims, {})[name] = array
        for aims, arrays in by_aims.items():
            new, n_features = (
                on_positions(task.model(fold), n_grades),
                refit.asked[point][0].shape[1],
            )
            model = stored.restored(new, n_grades, n_features, arrays)
            models |= {(point, aim): model for aim in aims.split("+")}
    return models


def repeats_predictions(
    result: FoldResult, refit: FoldResult, point: str, aim: str, model: Any
) -> bool:
    """Whether the model gives the predictions of `result`. The `refit` knows what was asked."""
    X, arguments = refit.asked[point]
    decision = interface.decision_for(model, described(aim).decision)
    predicted = predict_positions(model, X, len(model.classes_), **decision, **arguments)
    return np.array_equal(predicted, result.arrays_at(point)[f"predicted/{aim}"])
