"""From a sheet's columns to a table of numbers, in the same way for training and new items."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError, listing
from ordcore.inputs.tables import columns
from ordcore.inputs.tables.sheet import Sheet

MAX_FEATURES = 5000
MAX_CELLS = 2**27


@dataclass(frozen=True)
class Feature:
    """A numeric column, or with `levels` a column of categories that becomes indicators."""

    column: str
    levels: list[str] | None = None

    @property
    def names(self) -> list[str]:
        if self.levels is None:
            return [self.column]
        return [f"{self.column} = {level}" for level in self.levels]


@dataclass
class Encoded:
    """The values, with NaN for blanks."""

    X: Floats
    blanks: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def choose_features(
    sheet: Sheet,
    names: Sequence[str],
    numeric: Collection[str] = (),
    categorical: Collection[str] = (),
) -> list[Feature]:
    """The features among `names`. The sheet's notes say which were left out, and why."""
    features, options = [], sheet.options
    stated = dict.fromkeys(numeric, "number") | dict.fromkeys(categorical, "category")
    for name in names:
        kind = stated.get(name) or columns.kind_of(sheet, name)
        if kind == "number":
            features.append(Feature(name))
        elif kind == "category":
            features.append(Feature(name, columns.levels_of(sheet, name)))
        elif kind == "empty":
            sheet.notes.append(f"Column {name!r} is empty: left out.")
        elif kind == "date":
            sheet.notes.append(
                f"Column {name!r} holds dates or times, such as {max(sheet.columns[name])!r}: left "
                f"out. To use it, name it in {options.categorical}, or if they are numbers in "
                f"{options.numeric}."
            )
        else:
            looks = "an id" if kind == "id" else "a row number"
            sheet.notes.append(
                f"Column {name!r} looks like {looks}: left out. To use it, name it in "
                f"{options.numeric}."
            )
    return features


def encode_features(sheet: Sheet, features: Sequence[Feature], advice: str = "") -> Encoded:
    n_rows, width = len(sheet.lines), sum(len(feature.names) for feature in features)
    if width > MAX_FEATURES or n_rows * width > MAX_CELLS:
        raise InputError(
            f"{sheet.name} would become {n_rows:,} rows of {width:,} features. The limits are "
            f"{MAX_FEATURES:,} features and {MAX_CELLS:,} cells."
        )
    encoded, start = Encoded(np.zeros((n_rows, width))), 0
    for feature in features:
        name = sheet.find(feature.column)
        block = encoded.X[:, start : start + len(feature.names)]
        if feature.levels is None:
            block[:, 0] = columns.numbers_in(sheet, name, advice)
            blanks = int(np.isnan(block).sum())
        else:
            cells = columns.categories_in(sheet, name, feature.levels)
            place = {level: at for at, level in enumerate(feature.levels)}
            level = np.array([place.get(cell, -1) for cell in cells])
            block[level >= 0, level[level >= 0]] = 1.0
            block[level < 0] = np.nan
            blanks = cells.count("")
            if len(feature.levels) == 1:  # A tick, whose absence is the other category.
                block[np.array(cells) == ""], blanks = 0.0, 0
            if unseen := sorted(set(cells) - set(place) - {""}):
                encoded.warnings.append(
                    f"Column {name!r} has categories that training never saw "
                    f"({listing(unseen, 5)}). They count as blanks."
                )
        if blanks:
            encoded.blanks[name] = blanks
        start += block.shape[1]
    return encoded


def describe_outliers(
    sheet: Sheet, names: Sequence[str], X: Floats, outliers: NDArray[np.bool_]
) -> str | None:
    """A sentence that names the rows, if there are any. `names` are the columns of X."""
    rows = np.flatnonzero(outliers.any(axis=1))
    if not len(rows):
        return None
    places = []
    for row in rows.tolist():
        at = np.flatnonzero(outliers[row])
        more = f" and {len(at) - 1} more" if len(at) > 1 else ""
        places.append(f"row {sheet.lines[row]} ({X[row, at[0]]:.10g} in {names[at[0]]!r}{more})")
    return f"Some values lie far from all others in their column: {listing(places, 5)}."
