"""The formats of the built-in datasets' files, whose content is pinned by hash."""

import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io.arff import loadarff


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


READERS: dict[str, Callable[[Path], pd.DataFrame]] = {
    "arff": arff,
    "csv": pd.read_csv,
    "headless_csv": lambda path: pd.read_csv(path, header=None),
    "spaced": lambda path: pd.read_csv(path, header=None, sep=r"\s+"),
    "ftse_spread": ftse_spread,
    "first_142_lines": lambda path: pd.read_csv(path, header=None, nrows=142),
    "dated_lines": lambda path: pd.read_csv(path, header=None, usecols=[1]),
    "titled_lines": lambda path: pd.read_csv(path, header=None, skiprows=1),
    "npy": lambda path: pd.DataFrame(np.load(path).astype(np.float64)),
}
