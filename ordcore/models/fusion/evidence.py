"""The votes as duels, in an order that does not depend on how they were listed.

A duel is all of one rater's votes on one pair of items: their total weight, and the share won.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.comparisons import Comparisons
from ordcore.models.training_set import TrainingSet
from ordcore.solvers.paired.duels import Duels

PARTNERS = 8
# Past this many times the typical weight, more of the same duel says little that is new.
SATURATION = 10


@dataclass
class Evidence:
    items: Floats
    ids: NDArray[np.str_] | None
    duels: Duels
    # For each duel, an index into `raters`.
    rater: Ints | None = None
    raters: NDArray[Any] | None = None


def as_keys(ids: NDArray[Any]) -> NDArray[np.str_]:
    """Ids as text, so that they can be stored. 7 and 7.0 are one id, and a blank is ""."""
    whole = [int(id) if isinstance(id, float) and id.is_integer() else id for id in ids.tolist()]
    return np.array(
        ["" if blank else str(id) for id, blank in zip(whole, pd.isna(ids), strict=True)], str
    )


def from_votes(votes: Comparisons) -> Evidence | None:
    kept = (votes.weight > 0) & (votes.first != votes.second)
    if not kept.any():
        return None
    used = np.unique(np.concatenate([votes.first[kept], votes.second[kept]]))
    ids = None if votes.ids is None else as_keys(votes.ids)
    used = used[np.lexsort([*([] if ids is None else [ids[used]]), *votes.items[used].T])]
    place = np.zeros(len(votes.items), np.int64)
    place[used] = np.arange(len(used))
    rater, raters = np.zeros(kept.sum(), np.int64), None
    if votes.rater is not None:
        raters, rater = np.unique(as_keys(votes.rater[kept]), return_inverse=True)
    sides = place[votes.first[kept]], place[votes.second[kept]]
    duels, rater = _merged(*sides, votes.outcome[kept], votes.weight[kept], rater)
    rated = raters is not None and len(raters) > 1
    return Evidence(
        votes.items[used],
        None if ids is None else ids[used],
        duels,
        rater if rated else None,
        raters,
    )


def from_labels(data: TrainingSet, rng: np.random.Generator) -> Evidence:
    """Each label against a few others, at random. Equal grades tie."""
    rows = np.arange(len(data.X))
    first = np.tile(rows, PARTNERS // 2)
    second = np.concatenate([rng.permutation(rows) for _ in range(PARTNERS // 2)])
    first, second = first[first != second], second[first != second]
    outcome = np.sign(data.position[first] - data.position[second])
    weight = data.weight[first] * data.weight[second] / data.weight.mean() ** 2
    weight *= np.where(outcome == 0, 0.25, 1.0)
    return Evidence(data.X, None, _merged(first, second, outcome, weight, 0 * first)[0])


def _merged(
    first: Ints, second: Ints, outcome: Ints, weight: Floats, rater: Ints
) -> tuple[Duels, Ints]:
    """One duel for each pair of items and rater."""
    low, high = np.minimum(first, second), np.maximum(first, second)
    won = 0.5 + 0.5 * np.where(first < second, outcome, -outcome)
    order = np.lexsort([rater, high, low])
    keys = np.stack([low, high, rater])[:, order]
    starts = np.flatnonzero(np.append(True, np.diff(keys, axis=1).any(axis=0)))
    total, wins = (np.add.reduceat(each[order], starts) for each in (weight, weight * won))
    low, high, rater = keys[:, starts]
    damped = np.minimum(total, SATURATION * np.median(total))
    return Duels(low.astype(np.uint32), high.astype(np.uint32), wins / total, damped), rater
