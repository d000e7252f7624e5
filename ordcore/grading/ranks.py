"""Ranks from scores."""

from typing import Any

import numpy as np

from ordcore.core.arrays import Floats, Ints


def ranks_within(group: Any, score: Floats) -> Ints:
    """From 1 for the highest score of each group. Equal scores share the better rank."""
    order, places = np.lexsort([-score, group]), np.arange(len(score))
    starts_group = np.append(True, group[order][1:] != group[order][:-1])
    starts_run = starts_group | np.append(True, np.diff(score[order]) != 0)
    run, first = (np.maximum.accumulate(places * each) for each in (starts_run, starts_group))
    ranks = np.empty(len(score), np.int64)
    ranks[order] = run - first + 1
    return ranks
