"""From the folds that the train step lists to their rows of scores.csv."""

import json
from collections.abc import Iterable, Iterator, Mapping
from math import isnan
from pathlib import Path
from typing import Any

from ordcore.evaluation.measures import Measure
from ordcore.pipeline.training.fold_result import FoldResult

KEY_COLUMNS = ("study", "dataset", "method", "fold", "measure")


def folds_of(manifests: Iterable[Path]) -> Iterator[dict[str, Any]]:
    """Each fold's entry, with the names of its study, dataset and method."""
    for file in manifests:
        manifest = json.loads(file.read_bytes())
        for entry in manifest["folds"]:
            yield {key: manifest[key] for key in KEY_COLUMNS[:3]} | entry


def scored_folds(files: Iterable[Path]) -> list[dict[str, Any]]:
    """The same entries from the measure step's files, which add their `scores`."""
    return [fold for file in files for fold in json.loads(file.read_bytes())["folds"]]


def score_rows(folds: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        {key: fold[key] for key in KEY_COLUMNS[:3]} | fold["place"] | row
        for fold in folds
        for row in fold["scores"]
    ]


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
