"""A dataset of a study: its items, their grades and features, and any votes."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.distinct import distinct_values
from ordcore.data.grades import Grades
from ordcore.data.items import Items
from ordcore.data.marks import Marks
from ordcore.data.votes import Comparisons
from ordcore.features.encoding import ALL_ROWS, Encoding, RawFeatures


class Series(NamedTuple):
    """Values in time, oldest first. The split cuts them into patterns and grades those."""

    values: Floats
    # For each value, its month, counted from 0.
    month: Ints | None = None


class Partitions(NamedTuple):
    """Given training and test sets, whose rows follow one another in the dataset."""

    # For each row, the number in its file's name, and whether that is a test file.
    number: Ints
    is_test: NDArray[np.bool_]

    def rows(self) -> dict[int, tuple[Ints, Ints]]:
        """The training and test rows of each partition."""
        return {
            int(each): (
                np.flatnonzero((self.number == each) & ~self.is_test),
                np.flatnonzero((self.number == each) & self.is_test),
            )
            for each in np.unique(self.number)
        }


@dataclass(frozen=True)
class Dataset:
    """A series has only `series` and the scale of `grades`, since its split makes the rows."""

    items: Items
    # An item with no grade is known only through its features and votes.
    grades: Grades
    features: RawFeatures
    # Only where there are several graders.
    marks: Marks | None = None
    # People's own votes.
    votes: Comparisons | None = None
    privileged: RawFeatures | None = None
    series: Series | None = None
    partitions: Partitions | None = None
    notes: list[str] = field(default_factory=list)
    # What may make the scores misleading.
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def of_series(cls, series: Series, notes: list[str]) -> Self:
        grades = Grades(["large fall", "fall", "rise", "large rise"], np.empty(0, np.int64))
        return cls(Items([], []), grades, RawFeatures([], [], 0), series=series, notes=notes)

    @cached_property
    def group(self) -> Ints | None:
        """A number for each row. Rows that share one are never on both sides of a split."""
        return distinct_values(self.items.groups).codes if self.items.groups else None

    def with_their_groups(self, rows: Ints) -> Ints:
        return rows if self.group is None else np.flatnonzero(np.isin(self.group, self.group[rows]))

    def standardized(self, rows: Any = ALL_ROWS) -> Floats:
        """The features of every row, as learned from `rows`."""
        return Encoding.fit(self.features, rows)[1]


def bin_by_rank(values: Floats, n_bins: int, rng: np.random.Generator) -> Ints:
    """Grades of equal size. Tied values are split at random, as no cut could keep the sizes."""
    rank = np.empty(len(values), np.int64)
    rank[np.lexsort([rng.random(len(values)), values])] = np.arange(len(values))
    return rank * n_bins // len(values)
