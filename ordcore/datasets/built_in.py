"""Encode a dataset of the catalogue."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordcore.core.randomness import stream
from ordcore.datasets.dataset import Dataset, Series, bin_by_rank
from ordcore.datasets.readers import READERS


def load(entry: Mapping[str, Any], files: Sequence[Path]) -> Dataset:
    table = pd.concat([READERS[entry["reader"]](file) for file in files], ignore_index=True)
    target = table.pop(table.columns[-1])
    if "window" in entry:
        month = table["month"].to_numpy(np.int64) if "month" in table else None
        return Dataset.of_series(Series(target.to_numpy(np.float64), month), [])
    if "bins" in entry:
        grades = list(range(1, entry["bins"] + 1))
        grade = bin_by_rank(target.to_numpy(np.float64), entry["bins"], stream("bins", len(target)))
    else:
        grades = entry.get("order") or sorted(target.unique())
        grade = np.array([grades.index(value) for value in target])
    hidden = [table.pop(name) for name in entry.get("privileged", [])]
    privileged = np.column_stack(hidden) if hidden else None
    texts = {name: table.pop(name).tolist() for name in entry.get("text", [])}
    features = pd.get_dummies(table, prefix_sep=" = ") if len(table.columns) else table
    X = np.ascontiguousarray(features.to_numpy(np.float64))
    columns = list(map(str, features.columns))
    block = np.arange(len(columns)) if texts else None
    return Dataset(X, grade, columns, list(map(str, grades)), [], block, privileged, texts=texts)
