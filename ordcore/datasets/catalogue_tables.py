"""Encode a dataset of the catalogue."""

import csv
import io
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.io.arff import loadarff

from ordcore.core.randomness import stream
from ordcore.datasets.dataset import Dataset, Series, bin_by_rank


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


def arff(path: Path) -> pd.DataFrame:
    table = pd.DataFrame(loadarff(io.StringIO(path.read_text("latin-1")))[0])
    for name in table.columns[table.dtypes == np.dtype(object)]:
        table[name] = table[name].str.decode("latin-1").replace("?", np.nan)
    return table


def ftse_spread(path: Path) -> pd.DataFrame:
    days = pd.read_csv(path).dropna(subset=["High", "Low"])
    days = days[days["Date"].between("2008-10-01", "2012-09-30")]
    month = pd.factorize(days["Date"].str[:7])[0]
    # Rounded to the quoted precision, so that equal spreads are equal.
    return pd.DataFrame({"month": month, "spread": (days["High"] - days["Low"]).round(2)})


def cefr_sentences(path: Path) -> pd.DataFrame:
    """The grade is the higher of the two graders' levels, which never differ by more than one."""
    table = pd.read_csv(path, sep="\t", header=None, quoting=csv.QUOTE_NONE, na_filter=False)
    levels = dict(enumerate(("A1", "A2", "B1", "B2", "C1", "C2"), 1))
    return pd.DataFrame({"text": table[0], "level": table[[1, 2]].max(axis=1).map(levels)})


READERS: dict[str, Callable[[Path], pd.DataFrame]] = {
    "arff": arff,
    "csv": pd.read_csv,
    "headless_csv": lambda path: pd.read_csv(path, header=None),
    "spaced": lambda path: pd.read_csv(path, header=None, sep=r"\s+"),
    "ftse_spread": ftse_spread,
    "cefr_sentences": cefr_sentences,
    "first_142_lines": lambda path: pd.read_csv(path, header=None, nrows=142),
    "dated_lines": lambda path: pd.read_csv(path, header=None, usecols=[1]),
    "titled_lines": lambda path: pd.read_csv(path, header=None, skiprows=1),
    "npy": lambda path: pd.DataFrame(np.load(path).astype(np.float64)),
}
