"""The labels, as one row for each item with the weight that it has in each grade."""

from typing import NamedTuple, Self

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.data.marks import Marks
from ordcore.data.votes import Comparisons
from ordcore.models.ids import Ids
from ordcore.models.merged_votes import MergedVotes, as_duels
from ordcore.solvers.paired.duels import Duels

PARTNERS = 8
# If this many rows all weigh this much or more, the weights are on another scale than counts.
MANY_ROWS, HEAVY = 20, 10
MAX_TOTAL = 1e6


class Labels(NamedTuple):
    X: Floats
    ids: Ids
    counts: Floats

    @classmethod
    def of(cls, X: Floats, ids: Ids, marks: Marks, n_grades: int) -> tuple[Self, Ints]:
        """Equal rows with equal ids are one item. Also gives that item for each mark."""
        X, ids = X[marks.item], None if ids is None else ids[marks.item]
        name = np.zeros(len(X)) if ids is None else np.unique(ids, return_inverse=True)[1]
        table = np.column_stack([X, name])
        _, firsts, item = np.unique(table, axis=0, return_index=True, return_inverse=True)
        counts = np.zeros((len(firsts), n_grades))
        np.add.at(counts, (item, marks.position), marks.weight / _unit(marks.weight))
        return cls(X[firsts], None if ids is None else ids[firsts], counts), item

    def duels(self, rng: np.random.Generator) -> Duels:
        """Each item against a few others, at random. Equal grades tie."""
        rows, weight = np.arange(len(self.X)), self.counts.sum(axis=1)
        position = self.counts @ np.arange(self.counts.shape[1]) / weight
        first = np.tile(rows, PARTNERS // 2)
        second = np.concatenate([rng.permutation(rows) for _ in range(PARTNERS // 2)])
        first, second = first[first != second], second[first != second]
        outcome = np.sign((position[first] - position[second]).round(6)).astype(np.int64)
        weight = np.minimum(weight / np.median(weight), 3.0)
        weights = weight[first] * weight[second] * np.where(outcome == 0, 0.25, 1.0)
        return as_duels(Comparisons.unchecked(first, second, outcome=outcome, weight=weights))[0]

    def places_by_id(self, merged: MergedVotes) -> Ints:
        """Each item's place among the compared ones, or -1."""
        if self.ids is None or merged.ids is None:
            return np.full(len(self.X), -1)
        return merged.places_of(self.ids)

    def places_by_features(self, merged: MergedVotes) -> Ints:
        """The place of the one compared item with the same features, or -1.

        Where many items share their features, that is no sign of being the same item.
        """
        place: dict[bytes, int] = {}
        for at, row in enumerate(merged.items):
            key = row.tobytes()
            place[key] = -1 if key in place else at
        if len(place) < 0.9 * len(merged.items):
            place.clear()
        return np.array([place.get(row.tobytes(), -1) for row in self.X])


def _unit(weight: Floats) -> float:
    """The weight that stands for one label. For counts it is 1."""
    is_heavy = len(weight) >= MANY_ROWS and weight.min() >= HEAVY
    unit = float(weight.min() if is_heavy else min(np.median(weight), 1.0))
    return float(max(unit, weight.sum() / max(MAX_TOTAL, len(weight))))
