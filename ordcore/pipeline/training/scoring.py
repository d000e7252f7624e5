"""From the folds that the train step lists to their rows of scores.csv."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from math import isnan
from pathlib import Path
from typing import Any

from ordcore.core.errors import InputError, errors_about
from ordcore.evaluation.measures import MEASURES, Measure, Predictions
from ordcore.pipeline.training.fold_result import WHOLE, FoldResult

KEY_COLUMNS = ("study", "dataset", "method", "fold", "measure")


def folds_of(manifests: Iterable[Path]) -> Iterator[dict[str, Any]]:
    """Each fold's entry, with the names of its study, dataset and method."""
    for file in manifests:
        manifest = json.loads(file.read_bytes())
        for entry in manifest["folds"]:
            yield {key: manifest[key] for key in KEY_COLUMNS[:3]} | entry


def measured_folds(
    manifests: Iterable[Path],
    find: Callable[[str], Path],
    measures: Mapping[str, Measure],
    main: str,
) -> list[dict[str, Any]]:
    """The same entries with their `scores`. `find` gives the path of a fold's file."""
    folds: list[dict[str, Any]] = []
    checked = set()
    for fold in folds_of(manifests):
        result, n_grades = FoldResult.read(find(fold["file"])), fold["n_grades"]
        with errors_about("Dataset {dataset}, method {method}, fold {fold}".format(**fold)):
            fold["scores"] = score_fold(result, measures, n_grades)
        if WHOLE in result.points:
            aim = result.aim_for(WHOLE, main, measures[main])
            fold["confusion"] = result.predictions(WHOLE, aim, n_grades).table.astype(int).tolist()
            fold["chosen"] = result.chosen_at(WHOLE)[aim]
            fold["own_choice"] = result.own_choice_at(WHOLE, aim)
        if fold["dataset"] not in checked:
            checked.add(fold["dataset"])
            _require_errors(result, measures, n_grades)
        del fold["environment"]
        folds.append(fold)
    return folds


def scored_folds(files: Iterable[Path]) -> list[dict[str, Any]]:
    """The same, from the measure step's files."""
    return [fold for file in files for fold in json.loads(file.read_bytes())["folds"]]


def score_rows(folds: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        {key: fold[key] for key in KEY_COLUMNS[:3]} | fold["place"] | row
        for fold in folds
        for row in fold["scores"]
    ]


def scores_csv(folds: Iterable[dict[str, Any]]) -> bytes:
    rows = score_rows(folds)
    found = {name for row in rows for name in row} - {*KEY_COLUMNS, "value"}
    varied = sorted(found, key=lambda name: (name == "repeat", name))

    def place(row: dict[str, Any]) -> list[Any]:
        return [row[name] for name in KEY_COLUMNS] + [
            (name in row, row.get(name)) for name in varied
        ]

    text = io.StringIO()
    writer = csv.DictWriter(text, [*KEY_COLUMNS, "value", *varied], lineterminator="\n")
    writer.writeheader()
    writer.writerows(sorted(rows, key=place))
    return text.getvalue().encode()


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


def _require_errors(result: FoldResult, measures: Mapping[str, Measure], n_grades: int) -> None:
    """A user's measure of which more is better, such as accuracy, would crown the worst method."""
    for name in sorted(measures.keys() - MEASURES.keys()):
        true = result.arrays["true"]
        try:
            right = measures[name].value(Predictions(true, true, n_grades))
            wrong = measures[name].value(Predictions(true, (true + 1) % n_grades, n_grades))
        except InputError:  # It need not be defined for predictions that no method made.
            continue
        if right > wrong:
            raise InputError(
                f"The measure {name} gives {right:g} for perfect predictions and {wrong:g} for "
                "wrong ones, but it must be an error, so that less is better. Return its negative."
            )
