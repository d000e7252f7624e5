"""The votes as duels, in an order that does not depend on how they were listed.

A duel is all of one rater's votes on one pair of items: their total weight, and the share won.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.distinct import distinct_rows, distinct_values, occurring
from ordcore.data.votes import Comparisons, as_keys
from ordcore.models.ids import Places
from ordcore.models.training_set import identities
from ordcore.solvers.paired.duels import Duels
from ordcore.solvers.paired.strengths import Sides

# A strength of preference at this quantile, or above, counts as a whole win.
FULL_STRENGTH = 0.95


@dataclass
class Evidence:
    # If the items have no features, one column of zeros.
    items: Floats
    ids: NDArray[np.str_] | None
    duels: Duels
    # The share of each duel's weight that was ties.
    tied: Floats
    # The share won, if a slight preference counts as little more than a tie.
    won_by_strength: Floats
    # For each duel, an index into `raters`, which is None if they were not named.
    rater: Ints
    raters: NDArray[np.str_] | None
    sides: Sides | None
    # A number for each duel. Those of one ranking share it, so they are held out together.
    ballot: Ints

    @cached_property
    def places_of(self) -> Places:
        return Places(self.ids)


class Merged(NamedTuple):
    duels: Duels
    # For each vote, its duel, and 1 if the duel has its items in the same order, or else -1.
    duel: Ints
    direction: Ints
    # For each duel, one of its votes.
    vote: Ints


def from_votes(votes: Comparisons) -> Evidence | None:
    item = identities(votes.items, votes.first, votes.second) if votes.ids is None else None
    ids = None if votes.ids is None else as_keys(votes.ids)
    first, second = (side if item is None else item[side] for side in (votes.first, votes.second))
    kept = (votes.weight > 0) & (first != second)
    if not kept.any():
        return None
    used = occurring(len(votes.items), first[kept], second[kept])
    used = used[np.lexsort([used, *([] if ids is None else [ids[used]]), *votes.items[used].T])]
    place = np.zeros(len(votes.items), np.int64)
    place[used] = np.arange(len(used))
    first, second = place[first[kept]], place[second[kept]]
    outcome, weight = votes.outcome[kept], votes.weight[kept]
    rater, raters = np.zeros(len(first), np.int64), None
    if votes.rater is not None:
        names = votes.rater[kept]
        firsts, codes = distinct_values(names.tolist())
        raters, places = np.unique(as_keys(names[firsts]), return_inverse=True)
        rater = places[codes]
    has_side = np.ones(len(first), bool) if votes.has_side is None else votes.has_side[kept]
    side = np.where(first < second, 1, -1) * has_side
    apart = [rater, *([side] if votes.sided else [])]
    apart += [] if votes.ranking is None else [votes.ranking[kept]]
    duels, duel, direction, vote = merge(first, second, outcome, weight, apart)

    def mean(values: Any) -> Floats:
        return np.asarray(np.bincount(duel, weight * values) / duels.weight)

    margin = 1.0 if votes.strength is None else margins(votes.strength[kept], weight)
    ballot = np.arange(len(vote))
    if votes.ranking is not None:
        _, leaders, inverse = np.unique(apart[-1][vote], return_index=True, return_inverse=True)
        ballot = leaders[inverse]
    return Evidence(
        votes.items[used] if votes.items.shape[1] else np.zeros((len(used), 1)),
        None if ids is None else ids[used],
        duels,
        mean(outcome == 0),
        mean(0.5 + 0.5 * direction * outcome * margin),
        rater[vote],
        raters,
        Sides(side[vote].astype(np.float64), rater[vote]) if votes.sided else None,
        ballot,
    )


def merge(first: Ints, second: Ints, outcome: Any, weight: Floats, apart: list[Any]) -> Merged:
    """One duel for the votes on a pair of items that agree in each of the arrays in `apart`."""
    direction = np.where(first < second, 1, -1)
    pair = np.minimum(first, second), np.maximum(first, second)
    vote, duel = distinct_rows([*pair, *apart])
    total = np.asarray(np.bincount(duel, weight), np.float64)
    won = np.bincount(duel, weight * (0.5 + 0.5 * direction * outcome)) / total
    low, high = (side[vote].astype(np.uint32) for side in pair)
    return Merged(Duels(low, high, won, total, np.zeros(len(won))), duel, direction, vote)


def margins(strength: Floats, weight: Floats) -> Floats:
    """Each strength as a share of a whole win."""
    decided = strength > 0
    if not decided.any():
        return strength
    full = np.quantile(
        strength[decided], FULL_STRENGTH, weights=weight[decided], method="inverted_cdf"
    )
    return np.asarray(np.minimum(strength / full, 1.0))
