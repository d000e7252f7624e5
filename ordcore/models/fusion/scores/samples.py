"""A part of very many duels, where the rest would add time and hardly any accuracy."""

from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.core.randomness import stream
from ordcore.solvers.paired.duels import Duels


class Sample(NamedTuple):
    items: Ints
    # They name items by their places in `items`.
    duels: Duels


def dense_sample(duels: Duels, n_items: int, min_items: int, min_duels: int) -> Sample | None:
    """Random items and all the duels among them. None if that would be over half of the items.

    Random duels would each bring two items of their own, and it is the items that cost most.
    """
    if n_items < 2 * min_items or len(duels.won) <= min_duels:
        return None
    turn = stream("sample").permutation(n_items)
    complete_at = np.maximum(turn[duels.first], turn[duels.second])
    kept = duels.where(
        complete_at <= max(np.partition(complete_at, min_duels)[min_duels], min_items)
    )
    items, places = np.unique([kept.first, kept.second], return_inverse=True)
    first, second = places.reshape(2, -1).astype(np.uint32)
    sample = Sample(items.astype(np.int64), kept._replace(first=first, second=second))
    return sample if 2 * len(items) <= n_items else None
