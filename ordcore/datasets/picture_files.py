"""The files of a dataset's pictures. They are read where they lie, and not copied."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordcore.datasets.dataset import Dataset
from ordcore.datasets.sources import picture_columns
from ordcore.datasets.user_table import reader_of
from ordcore.features.embedding_cache import picture_hash
from ordcore.inputs.pictures import Picture, pictures_in

# For each of a dataset's tables, the picture that each cell names.
Pictures = list[dict[str, Picture]]


def find_pictures(
    entry: Mapping[str, Any], tables: Sequence[Path], folders: Sequence[str]
) -> Pictures:
    """Each table's paths start from its folder, even if the table is a copy that lies elsewhere."""
    found: Pictures = []
    names = entry.get("file_names") or [entry.get("file", tables[0].name)]
    reader = reader_of(entry)
    for table, folder, name in zip(tables, folders, names, strict=True):
        sheet = reader.read(table, [[entry["target"]]], name)
        sheet.folder = Path(folder)
        found.append({})
        for column in map(sheet.find, picture_columns(entry)):
            found[-1] |= zip(sheet.columns[column], pictures_in(sheet, column), strict=True)
    return found


def hashes_of(pictures: Pictures) -> list[dict[str, str]]:
    return [{cell: picture_hash(each) for cell, each in table.items()} for table in pictures]


def pictures_by_row(dataset: Dataset, pictures: Pictures) -> dict[str, list[Picture]]:
    """For each of the dataset's columns of pictures."""
    table = np.zeros(len(dataset.grade), np.int64)
    if (given := dataset.partitions) is not None:
        table = 2 * np.unique(given.number, return_inverse=True)[1] + given.is_test
    return {
        column: [pictures[at][cell] for at, cell in zip(table, cells, strict=True)]
        for column, cells in dataset.pictures.items()
    }


def repeated_picture_warnings(
    dataset: Dataset, pictures: Mapping[str, Sequence[Picture]]
) -> list[str]:
    """If rows with the very same pictures can be on both sides of a split."""
    if not pictures:
        return []
    rows = pd.Series(zip(*(map(picture_hash, files) for files in pictures.values()), strict=True))
    if dataset.partitions is not None:
        splits = dataset.partitions.rows().values()
        count = max(rows[test].isin(set(rows[train])).sum() for train, test in splits)
        problem = f"Test rows of one partition that have the picture of a training row: {count:,}."
    else:
        group = pd.Series(rows.index if dataset.group is None else dataset.group)
        count = (group.groupby(rows).transform("nunique") > 1).sum()
        problem = f"{count:,} rows share their picture with another. Join them in `groups`."
    warning = f"{problem} A model that is tested on what it was trained on scores too well."
    return [warning] if count else []
