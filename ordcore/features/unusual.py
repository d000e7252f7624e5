"""Find the values and items that are unlike those which an encoding was fitted to."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats
from ordcore.core.errors import listing
from ordcore.features.blocks import Category, Measures, Number
from ordcore.features.encoding import Encoding, RawFeatures
from ordcore.inputs.tables.sheet import Sheet

# The mean distance of the measures, in standard deviations. Under 1% of real items are beyond it.
UNUSUAL = 2.0


def describe_outliers(sheet: Sheet, raw: RawFeatures) -> str | None:
    """A sentence that names the rows, if there are any. The blocks must be fitted."""
    by_row = defaultdict(list)
    for block, values in raw.only(lambda block: isinstance(block, Number)):
        for row in np.flatnonzero(block.outliers(values)).tolist():
            by_row[row].append(f"{values[row]:.10g} in {block.column!r}")
    places = [
        f"row {sheet.lines[row]} ({first}{f' and {len(more)} more' if more else ''})"
        for row, (first, *more) in sorted(by_row.items())
    ]
    if not places:
        return None
    return f"Some values lie far from all others in their column: {listing(places, 5)}."


def note_outliers(sheet: Sheet, raw: RawFeatures) -> None:
    """For a table that is trained on."""
    if found := describe_outliers(sheet, raw):
        sheet.notes.append(
            f"{found} They count as blanks, unless {sheet.option('numeric')} names the column."
        )


def warnings_on_new_items(
    sheet: Sheet, encoding: Encoding, raw: RawFeatures, X: Floats
) -> list[str]:
    """`raw` was read from the sheet for the encoding's blocks, and `X` are its features."""
    found = (
        [f"{outliers} They count as blanks."] if (outliers := describe_outliers(sheet, raw)) else []
    )
    for (block, at), values in zip(encoding.parts(), raw.values, strict=True):
        name = block.column
        if isinstance(block, Category) and (unseen := set(values) - {*(block.levels or ()), ""}):
            found.append(
                f"Column {name!r} has categories that training never saw "
                f"({listing(sorted(unseen), 5)}). They count as blanks."
            )
        if block.IS_TABULAR and block.count_blanks(values) == len(X):
            found.append(f"Column {name!r} is blank in every row.")
        elif isinstance(block, Number) and _is_far(X[:, at.start]):
            found.append(
                f"Column {name!r} is far outside what training saw, most of all in row "
                f"{sheet.lines[int(np.abs(X[:, at.start]).argmax())]}. Are the units the same?"
            )
    return found


def are_unusual(encoding: Encoding, X: Floats) -> NDArray[np.bool_]:
    """Which rows have a text or picture whose measures are far from those in training."""
    found = np.zeros(len(X), bool)
    for block, at in encoding.parts():
        if isinstance(block, Measures):
            found |= np.abs(X[:, at]).mean(axis=1) > UNUSUAL
    return found


def _is_far(scaled: Floats) -> bool:
    """Whether a new column is far from its training mean of 0 and spread of 1."""
    shifted = abs(scaled.mean()) > 1.5 + 8 / np.sqrt(len(scaled))
    squeezed = len(scaled) >= 10 and 0 < scaled.std() < 0.05 and abs(scaled.mean()) > 0.5
    return bool(np.abs(scaled).max() > 50 + np.sqrt(len(scaled)) or shifted or squeezed)
