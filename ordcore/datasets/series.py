"""A series as patterns: the differences before a moment, at it, and after it."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError


class Patterns(NamedTuple):
    past: Floats
    now: Floats
    future: Floats


def windows(series: Floats, window: int) -> Patterns:
    """Pattern i is about the step into series[i + window + 1]."""
    if len(series) < 2 * window + 2:
        raise InputError(
            f"The series has {len(series)} values, but a window of {window} on each side of a "
            f"difference needs {2 * window + 2}."
        )
    # Rounded, so that differences which are equal in decimals are equal here.
    places = 11 - int(np.log10(np.abs(series).max() + 1e-200))
    rows = sliding_window_view(np.round(np.diff(series), places), 2 * window + 1)
    return Patterns(rows[:, :window].copy(), rows[:, window].copy(), rows[:, window + 1 :].copy())


def grade_cuts(differences: Floats) -> Floats:
    """The 10% quantile, 0 and the 90% quantile; the median where 0 is not between them."""
    low, median, high = np.quantile(differences, [0.1, 0.5, 0.9])
    return np.array([low, 0.0 if low < 0 < high else median, high])


def graded(differences: Floats, cuts: Floats) -> Ints:
    """A value equal to a cut takes the lower grade."""
    return np.searchsorted(cuts, differences, side="left")
