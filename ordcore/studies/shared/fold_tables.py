"""Tables of what the folds predicted and chose, in the comparison and privileged studies."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.core.errors import listing
from ordcore.datasets.dataset import Dataset
from ordcore.pipeline.summary import Table

Folds = Sequence[Mapping[str, Any]]


def confusions(folds: Folds) -> dict[tuple[str, str], Ints]:
    """For each dataset and method, summed over the folds."""
    return {
        key: np.sum([fold["confusion"] for fold in group], axis=0)
        for key, group in _by_dataset_and_method(folds).items()
    }


def confusion_table(folds: Folds, datasets: Mapping[str, Dataset], measure: str) -> Table:
    scales = {tuple(dataset.grades.scale) for dataset in datasets.values()}
    most, note = max(map(len, scales)), f"Test items of all folds, as predicted for {measure}."
    columns = next(iter(scales))
    names = {name: each.grades.scale for name, each in datasets.items()}
    if len(scales) > 1:
        note += " The grades are numbered from the lowest."
        columns = tuple(f"#{at + 1}" for at in range(most))
        names = {key: list(map("{}: {}".format, columns, each)) for key, each in names.items()}
    rows = [
        [dataset, method, grade, *counts, *[None] * (most - len(counts))]
        for (dataset, method), matrix in confusions(folds).items()
        for grade, counts in zip(names[dataset], matrix, strict=True)
    ]
    header = ["Dataset", "Method", "True grade", *(f"As {name}" for name in columns)]
    return Table("Confusion matrices", header, rows, note)


def chosen_table(folds: Folds, grids: Mapping[str, Mapping[str, list[Any]]], measure: str) -> Table:
    rows = []
    for (dataset, method), group in _by_dataset_and_method(folds).items():
        choices = [fold["own_choice"] | fold["chosen"] for fold in group]
        own: dict[str, list[Any]] = {name: [] for fold in group for name in fold["own_choice"]}
        for name, values in {**own, **grids[method]}.items():
            # One of several grids may not have this parameter.
            if not (chosen := [each[name] for each in choices if name in each]):
                continue
            commonest, count = Counter(map(json.dumps, chosen)).most_common(1)[0]
            is_range = len(values) > 2 and all(type(each) in (int, float) for each in values)
            at_ends = (
                sum(each in (min(values), max(values)) for each in chosen) if is_range else None
            )
            rows.append([dataset, method, name, commonest.strip('"'), count, at_ends, len(chosen)])
    header = ["Dataset", "Method", "Parameter", "Commonest", "Times chosen", "At an end", "Folds"]
    note = (
        f"What tuning on {measure} chose. If many folds are at an end of the grid, a wider one may "
        "do better."
    )
    if tuning_itself := list(dict.fromkeys(f["method"] for f in folds if f["own_choice"])):
        note += f" {listing(tuning_itself)} tuned itself, and its own choices are shown too."
    return Table("Chosen parameters", header, rows, note if rows else "Empty, since none is tuned.")


def _by_dataset_and_method(folds: Folds) -> dict[tuple[str, str], list[Mapping[str, Any]]]:
    groups = defaultdict(list)
    for fold in folds:
        groups[fold["dataset"], fold["method"]].append(fold)
    return groups
