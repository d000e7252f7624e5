"""Dataset files of formats 1 and 3, which results folders of formats 1 and 2 hold.

They have one table `X` of numbers and indicators. It is read so that every fold gets the very
features that it had: outliers stay, and the categories are those of all rows.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from ordcore.core.files import Arrays
from ordcore.data.grades import Grades
from ordcore.data.items import Items
from ordcore.data.votes import Comparisons
from ordcore.datasets.dataset import Dataset, Partitions, Series
from ordcore.features.blocks import (
    PICTURE,
    TEXT,
    Block,
    Category,
    Components,
    Encoded,
    Measures,
    Number,
)
from ordcore.features.encoding import RawFeatures
from ordcore.features.words import Words
from ordcore.inputs.tables.numbers import is_blank


def earlier_dataset(meta: dict[str, Any], arrays: Arrays) -> Dataset:
    if "series" in arrays:
        return Dataset.of_series(Series(arrays["series"], arrays.get("month")), meta["notes"])
    n_rows, votes, privileged, partitions = len(arrays["grade"]), None, None, None
    # Models knew an item by its row. Format 1 did not store the items' names.
    items = Items(
        list(map(str, range(n_rows))), list(map(str, meta.get("items") or range(1, n_rows + 1)))
    )
    items.groups = list(map(str, arrays.get("group", [])))
    if "first" in arrays:
        columns = {"outcome": arrays["outcome"], "weight": arrays["count"]}
        columns["rater"] = arrays["rater"].astype(str).astype(object)
        votes = items.voted_on(Comparisons.unchecked(arrays["first"], arrays["second"], **columns))
    if (hidden := arrays.get("privileged")) is not None:
        privileged = RawFeatures.of_numbers(map(str, range(hidden.shape[1])), hidden)
    if "partition" in arrays:
        partitions = Partitions(arrays["partition"], arrays["is_test"])
    table = RawFeatures.of_table(_blocks_of_table(meta["columns"], arrays), arrays["X"])
    blocks, values = list(table.blocks), list(table.values)
    for block, its_values in _texts_and_pictures(meta, arrays):
        blocks.append(block)
        values.append(its_values)
    return Dataset(
        items,
        Grades(meta["grades"], arrays["grade"]),
        RawFeatures(blocks, values, n_rows),
        votes=votes,
        privileged=privileged,
        partitions=partitions,
        notes=meta["notes"],
        warnings=meta.get("warnings", []),
    )


def _blocks_of_table(names: list[str], arrays: Arrays) -> list[Block]:
    """An indicator was called "COLUMN = LEVEL". Format 1 gave a text's components one `block`."""
    X, numbers = arrays["X"], arrays.get("block", np.arange(len(names)))
    sizes = np.bincount(numbers)

    def source(at: int) -> tuple[type[Block], str]:
        if sizes[numbers[at]] > 1:
            return Components, names[at].rpartition(" ")[0]
        if " = " in names[at] and np.isin(np.nan_to_num(X[:, at]), (0, 1)).all():
            return Category, names[at].partition(" = ")[0]
        return Number, names[at]

    blocks: list[Block] = []
    for (kind, column), places in groupby(range(len(names)), source):
        levels = [names[at].partition(" = ")[2].casefold() for at in places]
        if kind is Number:
            blocks.append(Number(column, keeps_outliers=True))
        else:
            blocks.append(
                Category(column, levels) if kind is Category else Components(column, len(levels))
            )
    return blocks


def _texts_and_pictures(meta: dict[str, Any], arrays: Arrays) -> Iterator[tuple[Block, Any]]:
    texts = meta.get("texts", {})
    for column, cells in texts.items():
        yield Words(column), np.array(["" if is_blank(cell) else cell for cell in cells], object)
    for at, name in enumerate(meta.get("embeddings", [])):
        column, layer = (name, "") if name in texts else name.rsplit(", ", 1)
        block = Encoded(column, content=PICTURE if layer else TEXT, version=1, layer=layer)
        yield block, arrays[f"embeddings/{at}"]
    for at, column in enumerate(meta.get("measures", [])):
        values = arrays[f"measures/{at}"]
        yield Measures(column, TEXT if column in texts else PICTURE, values.shape[1], 1), values
