"""Load a table or a series of the catalogue. Each file's content is pinned by its hash."""

import csv
import io
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.io.arff import loadarff

from ordcore.core.randomness import stream
from ordcore.data.grades import Grades
from ordcore.data.items import Items
from ordcore.datasets.dataset import Dataset, Series, bin_by_rank
from ordcore.datasets.sources import NO_CONTENT, Content
from ordcore.features.blocks import Block, Category
from ordcore.features.encoding import RawFeatures
from ordcore.features.reading import content_blocks, read_features
from ordcore.features.words import Words
from ordcore.inputs.tables.columns import categories_in
from ordcore.inputs.tables.sheet import Sheet


def load(entry: Mapping[str, Any], files: Sequence[Path], content: Content = NO_CONTENT) -> Dataset:
    table = pd.concat([READERS[entry["reader"]](file) for file in files], ignore_index=True)
    target = table.pop(table.columns[-1])
    if "window" in entry:
        month = table["month"].to_numpy(np.int64) if "month" in table else None
        return Dataset.of_series(Series(target.to_numpy(np.float64), month), [])
    if "bins" in entry:
        scale = list(range(1, entry["bins"] + 1))
        position = bin_by_rank(
            target.to_numpy(np.float64), entry["bins"], stream("bins", len(target))
        )
    else:
        scale = entry.get("order") or sorted(target.unique())
        position = np.array([scale.index(value) for value in target])
    hidden = entry.get("privileged", [])
    return Dataset(
        Items.named(range(1, len(target) + 1)),
        Grades(list(map(str, scale)), position),
        published_features(table.drop(columns=hidden), entry.get("text", []), content),
        privileged=published_features(table[hidden]) if hidden else None,
    )


def published_features(
    table: pd.DataFrame, texts: Sequence[str] = (), content: Content = NO_CONTENT
) -> RawFeatures:
    """As the papers use them: every number as it is, and an indicator for every category."""
    numbers = table.select_dtypes("number")
    cells = {str(name): table[name].tolist() for name in table.columns.drop(numbers.columns)}
    sheet = Sheet("", cells, list(range(1, len(table) + 1)), "", "")
    blocks: list[Block] = []
    for name in (name for name in cells if name not in texts):
        level_of = dict(zip(cells[name], categories_in(sheet, name), strict=True))
        blocks.append(Category(name, [level_of[cell] for cell in sorted(level_of)]))
    blocks += [*map(Words, texts), *content_blocks(texts, [], content.encoders)]
    given = RawFeatures.of_numbers(map(str, numbers.columns), numbers.to_numpy(np.float64))
    read = read_features(sheet, blocks, content.encoders)
    return RawFeatures(given.blocks + read.blocks, given.values + read.values, len(table))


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
