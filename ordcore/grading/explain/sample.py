"""The rows that `explain` analyses, and the checks that they can bear a model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError
from ordcore.data.names import numbered
from ordcore.data.votes import Comparisons
from ordcore.grading.explain.columns import Column
from ordcore.inputs.graded_items import GradedItems
from ordcore.inputs.tables.sheet import folded

MAX_PARAMETERS, MAX_VALUES = 1000, 200_000_000
MIN_GROUPS = 3
COUNT_HEADERS = ("count", "counts", "freq", "frequency", "n")
# A table of counts under any other header is looked for among so many rows.
MAX_CELLS = 2000


@dataclass
class Sample:
    read: GradedItems
    columns: list[Column]
    nominal: list[str]
    # The rows that are analysed: those with a grade, from the lowest; and any others with votes.
    graded: Ints
    others: Ints
    # The grades that occur, and for each graded row its place among them and its count.
    scale: list[str]
    position: Ints
    weight: Floats
    # The column of the random effect, and each row's group there, or "" for a blank.
    random: str | None
    groups: NDArray[np.object_] | None
    # Those between the rows that are analysed, with `rows` as their items.
    votes: Comparisons | None

    @property
    def rows(self) -> Ints:
        return np.append(self.graded, self.others)

    @property
    def label(self) -> str:
        """What the grades are called."""
        return self.read.roles.labels[0] if len(self.read.roles.labels) == 1 else "grade"


def check_size(sample: Sample) -> None:
    n_cuts, n_rows = len(sample.scale) - 1, len(sample.graded) + len(sample.others)
    sizes = {
        column.name: len(column.terms) * (n_cuts if column.name in sample.nominal else 1)
        for column in sample.columns
    }
    size, largest = n_cuts + sum(sizes.values()), max(sizes, key=sizes.__getitem__)
    advice = "Leave out some columns with --ignore."
    if sizes[largest] > 10:
        advice = (
            f"Column {largest!r} has {sizes[largest]:,} of them: name it in --random or --ignore."
        )
    if size > MAX_PARAMETERS or size * n_rows > MAX_VALUES:
        limit = min(MAX_PARAMETERS, MAX_VALUES // n_rows)
        raise InputError(
            f"The model would have {size:,} parameters, and with {n_rows:,} rows the limit is "
            f"{limit:,}. {advice}"
        )
    if sample.votes is None and size >= sample.weight.sum():
        raise InputError(
            f"The model would have {size:,} parameters, but there are only "
            f"{sample.weight.sum():,.0f} grades. {' '.join([advice, *sample.read.sheet.notes])}"
        )


def check_groups(sample: Sample) -> None:
    if sample.groups is None:
        return
    names, group = numbered(sample.groups[sample.graded])
    if len(names) < MIN_GROUPS:
        raise InputError(
            f"A random effect needs three groups or more, and {sample.random!r} has {len(names)}. "
            "Name it in --categorical instead."
        )
    if np.bincount(group, sample.weight).max() < 2:
        raise InputError(
            f"Every group of {sample.random!r} has one grade, so its effect cannot be told from "
            "noise. Name it in --ignore instead of --random."
        )


def refuse_unnamed_counts(sample: Sample) -> None:
    """In a table of counts, the other columns' values recur, but never with the same grade."""
    for column in sample.columns:
        is_named = folded(column.name) in COUNT_HEADERS
        if column.levels or sample.votes or column.name in sample.read.roles.numeric:
            continue
        if not is_named and (len(sample.graded) > MAX_CELLS or np.nansum(column.values % 1)):
            continue
        keys: list[Any] = [c.values[sample.graded] for c in sample.columns if c is not column]
        keys += [] if sample.groups is None else [numbered(sample.groups[sample.graded])[1]]
        table = np.column_stack([*keys, sample.position])
        n_patterns, n_cells = (len(np.unique(each, axis=0)) for each in (table[:, :-1], table))
        is_full = n_cells == n_patterns * len(sample.scale)
        if n_patterns < n_cells == len(table) and (is_named or is_full):
            raise InputError(
                f"{sample.read.sheet.name}: column {column.name!r} seems to say how many items "
                "each row stands for. Name it in --count; or in --numeric, if its effect is wanted."
            )
