"""A user's items, grades and votes, read and encoded."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.distinct import distinct_values
from ordcore.features.encoders.source import Encoder
from ordcore.features.encoding import Encoding
from ordcore.inputs.graded_items import GradedItems
from ordcore.inputs.pictures import Picture


@dataclass
class Project(GradedItems):
    # The items' features. There may be none.
    X: Floats
    encoding: Encoding
    # An item that has no such values has NaN.
    privileged: Floats | None = None
    # The values of the column to sum up by, with None for a blank; and each item's place there.
    by: tuple[list[str | None], Ints] | None = None
    encoders: dict[str, Encoder] = field(default_factory=dict)
    pictures: list[Picture] = field(default_factory=list)
    # How many each column has, if any.
    blanks: dict[str, int] = field(default_factory=dict)

    @property
    def ids(self) -> list[str]:
        return self.items.ids

    @property
    def position(self) -> Ints:
        return self.grades.position

    @property
    def labelled(self) -> Ints:
        return self.grades.labelled

    @cached_property
    def is_compared(self) -> NDArray[np.bool_]:
        return np.isin(np.arange(len(self.items)), self.compared)

    @cached_property
    def group(self) -> Ints:
        """A number for each item, whatever their order. Without groups, all have 0."""
        if not self.items.groups:
            return np.zeros(len(self.items), np.int64)
        return np.unique(self.items.groups, return_inverse=True)[1]

    @cached_property
    def feature_pattern(self) -> Ints:
        """A number for each item, which items with equal features share."""
        return distinct_values([row.tobytes() for row in self.X + 0.0]).codes  # No -0.0.

    @cached_property
    def drawing_order(self) -> Ints:
        """It depends on the ids alone, so a later run knows which items an earlier one drew."""
        keys = (blake2b(id.encode(errors="replace"), digest_size=8).digest() for id in self.ids)
        order = np.argsort(np.frombuffer(b"".join(keys), "<u8"), kind="stable")
        return order[~np.isin(order, self.dropouts)]

    def without_feature(self, column: str | None) -> "Project":
        """With that column made constant. It is this very project if the column is no feature."""
        parts = [at for block, at in self.encoding.parts() if block.column == column]
        if not parts:
            return self
        X = self.X.copy()
        for at in parts:
            X[:, at] = 0.0
        return replace(self, X=X, votes=self.votes and self.votes.changed(items=X))

    def in_fixed_order(self, rows: Ints) -> Ints:
        """Sorted by grade, features and id, so that the file's order does not matter."""
        ids = np.array([self.ids[row] for row in rows])
        return rows[np.lexsort([ids, *self.X[rows].T, self.position[rows]])]

    def asked_pairs(self) -> Ints:
        """A row for each vote. People may still be asked what only a proxy has answered."""
        if self.votes is None:
            return np.empty((0, 2), np.int64)
        return np.column_stack([self.votes.first, self.votes.second])[~self.votes.is_of_proxy]
