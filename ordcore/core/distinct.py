"""Find the distinct values among millions, so that work on each is done once."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Ints


class Distinct(NamedTuple):
    # Where each distinct value first occurs.
    firsts: Ints
    # For each place, the number of its value.
    codes: Ints


def distinct_values(values: Sequence[Hashable]) -> Distinct:
    """Numbered in order of appearance."""
    numbers: dict[Hashable, int] = defaultdict(count().__next__)
    return in_order_of_appearance(np.fromiter(map(numbers.__getitem__, values), np.int64))


def in_order_of_appearance(codes: Ints) -> Distinct:
    """From codes that are already numbered so."""
    highest = np.maximum.accumulate(codes)
    return Distinct(highest.searchsorted(np.arange(highest.max(initial=-1) + 1)), codes)


def distinct_rows(columns: Sequence[Any] | Ints) -> Distinct:
    """Of columns of small whole numbers, numbered in sorted order. The first column counts most."""
    key, size = np.zeros(len(columns[0]), np.int64), 1
    for column in columns if len(key) else []:
        low, high = int(column.min()), int(column.max())
        if (span := high - low + 1) == 1:
            continue
        if size * span >= 2**62:
            firsts, key = _distinct_keys(key, size)
            size = len(firsts)
        key *= span
        key += column
        key -= low
        size *= span
    return _distinct_keys(key, size)


def _distinct_keys(key: Ints, size: int) -> Distinct:
    """The keys are below `size`. If that is small, a table of them is quicker than sorting."""
    if size > 2 * len(key):
        return Distinct(*np.unique(key, return_index=True, return_inverse=True)[1:])
    firsts = np.full(size, len(key))
    np.minimum.at(firsts, key, np.arange(len(key)))
    is_used = firsts < len(key)
    return Distinct(firsts[is_used], (is_used.cumsum() - 1)[key])


def totals(codes: Any, amounts: Any, size: int = 0) -> Floats:
    """The sum of the amounts for each code, from 0 to at least `size` - 1."""
    return np.asarray(np.bincount(codes, amounts, size), np.float64)


def occurring(size: int, *indices: Any) -> Ints:
    """The numbers below `size` that are in any of the arrays, in order."""
    is_used = np.zeros(size, bool)
    for each in indices:
        is_used[each] = True
    return np.flatnonzero(is_used)
