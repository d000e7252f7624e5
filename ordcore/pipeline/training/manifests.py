"""A study's folds, as the train step lists them and as the measure step scores them."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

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
