"""The marks as the label stage takes them: a row for each labelled item."""

from typing import NamedTuple, Self

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.data.marks import Marks
from ordcore.models.ids import Ids
from ordcore.solvers.paired.duels import Duels

# For a score of the labels' own, each item meets about this many others.
PARTNERS = 8
# If this many rows all weigh this much or more, the weights are on another scale than counts.
MANY_ROWS, HEAVY = 20, 10
MAX_TOTAL = 1e6


class Labels(NamedTuple):
    """The labels, as one row for each item with the weight that it has in each grade."""

    X: Floats
    ids: Ids
    counts: Floats
    privileged: Floats

    @classmethod
    def of(
        cls, X: Floats, ids: Ids, privileged: Floats, marks: Marks, n_grades: int
    ) -> tuple[Self, Ints]:
        """Equal rows with equal ids are one item. Also gives that item for each mark."""
        X, privileged = X[marks.item], privileged[marks.item]
        ids = None if ids is None else ids[marks.item]
        name = np.zeros(len(X)) if ids is None else np.unique(ids, return_inverse=True)[1]
        table = np.column_stack([X, name, np.nan_to_num(privileged)])
        _, firsts, item = np.unique(table, axis=0, return_index=True, return_inverse=True)
        counts = np.zeros((len(firsts), n_grades))
        np.add.at(counts, (item, marks.position), marks.weight / _unit(marks.weight))
        ids = None if ids is None else ids[firsts]
        return cls(X[firsts], ids, counts, privileged[firsts]), item

    def duels(self, rng: np.random.Generator) -> Duels:
        """Each item against a few others, at random. Equal grades tie."""
        weight = self.counts.sum(axis=1)
        position = self.counts @ np.arange(self.counts.shape[1]) / weight
        first, second = random_partners(len(self.X), rng)
        outcome = np.sign((position[first] - position[second]).round(6))
        weight = np.minimum(weight / np.median(weight), 3.0)
        weights = weight[first] * weight[second] * np.where(outcome == 0, 0.25, 1.0)
        return Duels.merged(first, second, 0.5 + 0.5 * outcome, weights, np.zeros(len(first)))

    def places_by_features(self, items: Floats) -> Ints:
        """The place of the one compared item with the same features, or -1.

        Where many items share their features, that is no sign of being the same item.
        """
        place: dict[bytes, int] = {}
        for at, row in enumerate(items):
            key = row.tobytes()
            place[key] = -1 if key in place else at
        if len(place) < 0.9 * len(items):
            place.clear()
        return np.array([place.get(row.tobytes(), -1) for row in self.X])


def random_partners(n_items: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    first = np.tile(np.arange(n_items), PARTNERS // 2)
    second = np.concatenate([rng.permutation(n_items) for _ in range(PARTNERS // 2)])
    return first[first != second], second[first != second]


def _unit(weight: Floats) -> float:
    """The weight that stands for one label. For counts it is 1."""
    is_heavy = len(weight) >= MANY_ROWS and weight.min() >= HEAVY
    unit = float(weight.min() if is_heavy else min(np.median(weight), 1.0))
    return float(max(unit, weight.sum() / max(MAX_TOTAL, len(weight))))
