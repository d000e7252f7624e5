"""Encode a dataset of the catalogue."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordcore.datasets.dataset import Dataset, bin_by_rank
from ordcore.datasets.readers import READERS
from ordcore.folds import stream


def load(entry: Mapping[str, Any], files: Sequence[Path]) -> Dataset:
    table = pd.concat([READERS[entry["reader"]](file) for file in files], ignore_index=True)
    target = table.pop(table.columns[-1])
    if "window" in entry:
        months = {str(name): table[name].to_numpy(np.int64) for name in table}
        return Dataset.of_series(target.to_numpy(np.float64), [], **months)
    if "bins" in entry:
        grades = list(range(1, entry["bins"] + 1))
        grade = bin_by_rank(target.to_numpy(np.float64), entry["bins"], stream("bins", len(target)))
    else:
        grades = entry.get("order") or sorted(target.unique())
        grade = np.array([grades.index(value) for value in target])
    features = pd.get_dummies(table, prefix_sep=" = ")
    X = np.ascontiguousarray(features.to_numpy(np.float64))
    return Dataset(X, grade, list(map(str, features.columns)), list(map(str, grades)))
