"""A dataset, encoded as numbers, and its file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.files import pack, unpack
from ordcore.features.scaling import Scaling

# Format 1 had no ungraded rows, and held its text features in X. Format 2 had no pictures, measures
# or embeddings.
FORMAT = 3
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


class Block(NamedTuple):
    """Features of one kind that a column of texts or pictures gives, with a row for each item."""

    values: Floats
    # Components are scaled together, so that faint ones stay faint. Measures are scaled one by one.
    are_components: bool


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
    # Columns of pictures. Each cell is a path from the folder of the row's table.
    pictures: dict[str, list[str]] = field(default_factory=dict)
    # For each column of texts or pictures, its plain measures; and any encoder's vectors, whose
    # components each fold learns. A row's values depend on no other row.
    measures: dict[str, Floats] = field(default_factory=dict)
    embeddings: dict[str, NDArray[np.float32]] = field(default_factory=dict)

    def blocks(self, components: Sequence[Floats]) -> list[Block]:
        """What follows X in a fold: its components of texts and embeddings, then the measures."""
        learned = [Block(values, True) for values in components]
        return learned + [Block(values, False) for values in self.measures.values()]

    def scaling(self, rows: Any, blocks: Sequence[Block] = ()) -> Scaling:
        """From `rows`, for X followed by the blocks."""
        scaling = Scaling.fit(np.hstack([self.X[rows], *(each.values[rows] for each in blocks)]))
        if self.block is None:
            return scaling
        numbers = self.block
        for values, are_components in blocks:
            own = len(numbers) + np.arange(values.shape[1])
            numbers = np.append(numbers, np.full_like(own, len(numbers)) if are_components else own)
        return scaling.together(numbers)

    def standardized(self, rows: Any = slice(None), blocks: Sequence[Block] = ()) -> Floats:
        """Scaled from `rows`; by default from all, as in the comparison paper."""
        table = np.hstack([self.X, *(each.values for each in blocks)])
        return self.scaling(rows, blocks).apply(table)

    def with_their_groups(self, rows: Ints) -> Ints:
        return rows if self.group is None else np.flatnonzero(np.isin(self.group, self.group[rows]))

    def to_bytes(self) -> bytes:
        meta = {"columns": self.columns, "grades": self.grades, "notes": self.notes}
        more = {"texts": self.texts, "items": self.items, "warnings": self.warnings}
        more["pictures"] = self.pictures
        arrays: dict[str, Any] = {"X": self.X, "standardized": self.standardized()}
        arrays |= {"grade": self.grade, "block": self.block, "privileged": self.privileged}
        arrays["group"] = self.group
        if self.series is not None:
            arrays |= {"series": self.series.values, "month": self.series.month}
        if self.votes is not None:
            arrays |= dict(zip(_VOTE_KEYS, self.votes, strict=True))
        if self.partitions is not None:
            arrays |= {"partition": self.partitions.number, "is_test": self.partitions.is_test}
        for kind, by_column in (("measures", self.measures), ("embeddings", self.embeddings)):
            more[kind] = list(by_column)
            arrays |= {f"{kind}/{at}": values for at, values in enumerate(by_column.values())}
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
            meta.get("pictures", {}),
            *(
                {column: arrays[f"{kind}/{at}"] for at, column in enumerate(meta.get(kind, []))}
                for kind in ("measures", "embeddings")
            ),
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
