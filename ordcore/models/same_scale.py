"""Refuse compared items that are not on the scale of X, as when a Pipeline transforms X alone."""

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError
from ordcore.core.likeness import Profile

MIN_ROWS, SAMPLE = 8, 500
# How many times wider, narrower or further off the compared items must be, in one column or in
# most, if X shows that it was scaled; and in most columns, if it does not.
IN_ONE, IN_MOST, GROSS = 2.5, 1.9, 4.0
ADVICE = (
    "A Pipeline transforms X alone. Put all the items in X, with blanks in y for the ungraded "
    "ones, and give Comparisons(len(X), first, second), which indexes the rows of X."
)


def require_same_scale(X: Floats, items: Floats) -> None:
    """Labelled items may well differ from compared ones, so a difference alone is not enough."""
    if min(len(X), len(items)) < MIN_ROWS or not X.shape[1]:
        return
    one, other = (rows[:: len(rows) // SAMPLE + 1] for rows in (X, items))
    ratios = _ratios(one, other)
    if not ratios.max() > IN_MOST:
        return
    typical = np.median(ratios[ratios > 0])
    columns = np.flatnonzero(ratios > (IN_MOST if typical > IN_MOST else IN_ONE))
    if len(columns) and typical <= GROSS:
        columns = columns[_are_scaled(X[:, columns])]
    if not len(columns):
        return
    # Rows of few distinct values may be equal by chance.
    shared = {row.tobytes() for row in one} & {row.tobytes() for row in items}
    if len(shared) >= min(3, len(np.unique(one, axis=0))):
        return
    one, other = one[:, columns], other[:, columns]
    differences = np.maximum(Profile.of(one).differences(other), Profile.of(other).differences(one))
    if differences.any():
        at = differences.argmax()
        raise InputError(
            f"The compared items are not on the scale of X: column {columns[at]} runs from "
            f"{other[:, at].min():.3g} to {other[:, at].max():.3g} in them, but from "
            f"{one[:, at].min():.3g} to {one[:, at].max():.3g} in X. {ADVICE}"
        )


def _ratios(X: Floats, items: Floats) -> Floats:
    """0 for a column that is constant in either."""
    X, items = X.T.copy(), items.T.copy()  # NumPy reduces contiguous rows several times as fast.
    spreads = np.array([X.std(axis=1), items.std(axis=1)]) + 1e-100
    apart = np.abs(X.mean(axis=1) - items.mean(axis=1)) / spreads.max(axis=0)
    ratios = np.maximum(spreads.max(axis=0) / spreads.min(axis=0), 1 + apart)
    return np.asarray(ratios * (np.ptp(X, axis=1) > 0) * (np.ptp(items, axis=1) > 0))


def _are_scaled(X: Floats) -> NDArray[np.bool_]:
    """Whether each column is exactly as a scaler would leave it that was fitted to these rows."""
    low, lower, upper, high = np.percentile(X, [0, 25, 75, 100], axis=0)
    has_many_values = ((low < X) & (high > X)).any(axis=0) & (np.round(X) != X).any(axis=0)
    sizes = [X.std(axis=0), np.maximum(high, -low), upper - lower]
    is_unit = (np.abs(np.array(sizes) - 1) < 1e-6).any(axis=0)
    is_centred = np.abs(X.mean(axis=0)) < 1e-6 * sizes[0]
    return np.asarray((is_unit | is_centred) & has_many_values)
