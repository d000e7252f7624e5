"""From a fold's predictions to its rows of scores.csv."""

from collections.abc import Iterable, Mapping
from math import isnan
from typing import Any

from ordcore.evaluation.measures import MEASURES, Measure, user_measure
from ordcore.pipeline.training.fold_result import FoldResult
from ordcore.pipeline.user_functions import Functions


def measure_name(reference: str) -> str:
    """A user's measure goes by its function's name."""
    return reference.rpartition(":")[2]


def find_measures(references: Iterable[str], functions: Functions) -> dict[str, Measure]:
    return {
        measure_name(each): MEASURES.get(each) or user_measure(measure_name(each), functions[each])
        for each in references
    }


def score_fold(
    result: FoldResult, measures: Mapping[str, Measure], n_grades: int
) -> list[dict[str, Any]]:
    """Each row has a measure, its value or None, and whatever the study varies."""
    rows = []
    for point, varied in result.points.items():
        for name, measure in measures.items():
            aim = result.aim_for(point, name, measure)
            value = measure.value(result.predictions(point, aim, n_grades))
            rows.append({"measure": name, "value": None if isnan(value) else value} | varied)
    return rows
