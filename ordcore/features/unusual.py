"""Find the values and items that are unlike those which an encoding was fitted to."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats
from ordcore.core.errors import listing
from ordcore.core.likeness import Profile
from ordcore.features.blocks import Category, Measures, Number
from ordcore.features.encoding import Encoding, RawFeatures
from ordcore.inputs.embeddings import ARRAY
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


def warnings_on_new_items(sheet: Sheet, raw: RawFeatures, differing: list[str]) -> list[str]:
    """`raw` was read from the sheet for fitted blocks, and the `differing` columns were found."""
    found = (
        [f"{outliers} They count as blanks."] if (outliers := describe_outliers(sheet, raw)) else []
    )
    for block, values in raw:
        name = block.column
        if isinstance(block, Category) and (unseen := set(values) - {*(block.levels or ()), ""}):
            found.append(
                f"Column {name!r} has categories that training never saw "
                f"({listing(sorted(unseen), 5)}). They count as blanks."
            )
        if isinstance(block, Number) and len(far := np.flatnonzero(block.are_far(values))):
            rows = listing((sheet.lines[row] for row in far.tolist()), 5)
            found.append(f"Column {name!r} is far outside what training saw, in row {rows}.")
        if block.IS_TABULAR and block.count_blanks(values) == raw.n_rows:
            found.append(f"Column {name!r} is blank in every row.")
    if differing:
        found.append(
            "The items differ from those that the model was fitted to in "
            f"{listing(map(repr, differing), 5)}. Check any units and spellings there. If those "
            "are right, grade some of these items and fit again."
        )
    return found


def are_unusual(encoding: Encoding, X: Floats) -> NDArray[np.bool_]:
    """Which rows have a text or picture whose measures are far from those in training."""
    found = np.zeros(len(X), bool)
    for block, at in encoding.parts():
        if isinstance(block, Measures):
            found |= np.abs(X[:, at]).mean(axis=1) > UNUSUAL
    return found


def answer_columns(sheet: Sheet, encoding: Encoding, raw: RawFeatures) -> list[str]:
    """The columns of the encoding's blocks, by whose blanks dropouts are known.

    There are none if a blank always means something, as an empty text or a missing tick does.
    """
    if not raw.blanks() or any(block.column == ARRAY for block in raw.blocks):
        return []
    # A constant column says nothing of an item.
    varied = {block.column for block, at in encoding.parts() if encoding.scaling.factor[at].any()}
    return list(map(sheet.find, varied))


def have_far_values(raw: RawFeatures) -> NDArray[np.bool_]:
    """Which rows have a number that is far from all those that the blocks were fitted to."""
    far = [block.are_far(values) for block, values in raw if isinstance(block, Number)]
    return np.asarray(np.any([np.zeros(raw.n_rows), *far], axis=0))


def profile_of(encoding: Encoding, X: Floats, weight: Floats | None = None) -> Profile:
    """Components that were learned from some items spread more on those, so that is not tested."""
    profile = Profile.of(X, weight)
    for block, at in encoding.parts():
        if block.IS_SCALED_TOGETHER:
            profile.spreads[at, 1] = np.inf
    return profile


def columns_that_differ(encoding: Encoding, differences: Floats) -> list[str]:
    """From `Profile.differences`. The column that differs most is first."""
    largest = [(-differences[at].max(initial=0.0), block.column) for block, at in encoding.parts()]
    return list(dict.fromkeys(column for size, column in sorted(largest) if size))
