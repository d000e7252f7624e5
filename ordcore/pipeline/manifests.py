"""The results of training jobs, read from their manifests."""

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


def score_rows(folds: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        {key: fold[key] for key in KEY_COLUMNS[:4]} | row
        for fold in folds
        for row in fold["scores"]
    ]
