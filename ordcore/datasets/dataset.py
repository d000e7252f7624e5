"""A dataset, encoded as numbers, and its file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.storage import pack, unpack
from ordcore.inputs.scaling import Scaling

if TYPE_CHECKING:
    from ordcore.inputs.text import TextFeatures

# Format 1 had no ungraded rows, and held its text features in X.
FORMAT = 2
# The stored names of the fields of Votes, in their order.
_VOTE_KEYS = ("first", "second", "outcome", "count", "rater")


class Series(NamedTuple):
    """Values in time, oldest first. The split cuts them into patterns and grades those."""

    values: Floats
    # For each value, its month, counted from 0.
    month: Ints | None = None


class Votes(NamedTuple):
    """People's votes between rows of the dataset."""

    first: Ints
    second: Ints
    outcome: Ints
    weight: Floats
    rater: Ints

    def among(self, items: Ints) -> "Votes":
        """Those that have both sides in `items`."""
        kept = np.isin(self.first, items) & np.isin(self.second, items)
        return Votes._make(part[kept] for part in self)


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
    """A table has `X`, with NaN for blanks, and grades as positions. A series has `series` only."""

    X: Floats
    # -1 for an item that is known only through its votes.
    grade: Ints
    columns: list[str]
    grades: list[str]
    notes: list[str] = field(default_factory=list)
    # A number for each feature. Those that share one are scaled together.
    block: Ints | None = None
    privileged: Floats | None = None
    series: Series | None = None
    votes: Votes | None = None
    # Columns of free text. They become features in each fold, from its training rows.
    texts: dict[str, list[str]] = field(default_factory=dict)
    # Each row's id, or its number in its file. None numbers the rows from 1.
    items: list[str] | list[int] | None = None
    # A number for each row. Rows that share one are never on both sides of a split.
    group: Ints | None = None
    partitions: Partitions | None = None
    # What may make the scores misleading.
    warnings: list[str] = field(default_factory=list)

    def fit_texts(self, rows: Ints) -> "list[TextFeatures]":
        """How each text column becomes features, learned from `rows` alone."""
        if not self.texts:
            return []
        from ordcore.inputs.text import TextFeatures  # scikit-learn is slow to import.

        return [
            TextFeatures.fit(name, [cells[row] for row in rows])
            for name, cells in self.texts.items()
        ]

    def text_features(self, rows: Ints) -> list[Floats]:
        """For each text column, the features of every row, as learned from `rows`."""
        return [each.apply(self.texts[each.column]) for each in self.fit_texts(rows)]

    def scaling(self, rows: Any, text_features: Sequence[Floats] = ()) -> Scaling:
        """From `rows`, for X followed by the text features."""
        scaling = Scaling.fit(np.hstack([part[rows] for part in (self.X, *text_features)]))
        if self.block is None:
            return scaling
        widths = [part.shape[1] for part in text_features]
        text_block = np.repeat(len(self.block) + np.arange(len(widths)), widths)
        return scaling.together(np.append(self.block, text_block))

    def standardized(self, rows: Any = slice(None), text_features: Sequence[Floats] = ()) -> Floats:
        """Scaled from `rows`; by default from all, as in the comparison paper."""
        return self.scaling(rows, text_features).apply(np.hstack([self.X, *text_features]))

    def with_their_groups(self, rows: Ints) -> Ints:
        return rows if self.group is None else np.flatnonzero(np.isin(self.group, self.group[rows]))

    def to_bytes(self) -> bytes:
        meta = {"columns": self.columns, "grades": self.grades, "notes": self.notes}
        more = {"texts": self.texts, "items": self.items, "warnings": self.warnings}
        arrays: dict[str, Any] = {"X": self.X, "standardized": self.standardized()}
        arrays |= {"grade": self.grade, "block": self.block, "privileged": self.privileged}
        arrays["group"] = self.group
        if self.series is not None:
            arrays |= {"series": self.series.values, "month": self.series.month}
        if self.votes is not None:
            arrays |= dict(zip(_VOTE_KEYS, self.votes, strict=True))
        if self.partitions is not None:
            arrays |= {"partition": self.partitions.number, "is_test": self.partitions.is_test}
        present = {name: array for name, array in arrays.items() if array is not None}
        return pack("dataset", FORMAT, meta | more, present)

    @classmethod
    def read(cls, path: Path) -> Self:
        meta, arrays = unpack(path, "dataset", FORMAT)
        return cls(
            arrays["X"],
            arrays["grade"],
            meta["columns"],
            meta["grades"],
            meta["notes"],
            arrays.get("block"),
            arrays.get("privileged"),
            Series(arrays["series"], arrays.get("month")) if "series" in arrays else None,
            Votes(*(arrays[key] for key in _VOTE_KEYS)) if "first" in arrays else None,
            meta.get("texts", {}),
            meta.get("items"),
            arrays.get("group"),
            Partitions(arrays["partition"], arrays["is_test"]) if "partition" in arrays else None,
            meta.get("warnings", []),
        )

    @classmethod
    def of_series(cls, series: Series, notes: list[str]) -> Self:
        grades = ["large fall", "fall", "rise", "large rise"]
        return cls(np.empty((0, 0)), np.empty(0, np.int64), [], grades, notes, series=series)


def bin_by_rank(values: Floats, n_bins: int, rng: np.random.Generator) -> Ints:
    """Grades of equal size. Tied values are split at random, as no cut could keep the sizes."""
    rank = np.empty(len(values), np.int64)
    rank[np.lexsort([rng.random(len(values)), values])] = np.arange(len(values))
    return rank * n_bins // len(values)
