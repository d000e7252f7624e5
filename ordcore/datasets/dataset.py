"""A dataset, encoded as numbers, and its file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.storage import pack, unpack
from ordcore.inputs.scaling import Scaling

FORMAT = 1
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


@dataclass(frozen=True)
class Dataset:
    """A table has `X`, with NaN for blanks, and grades as positions. A series has `series` only."""

    X: Floats
    grade: Ints
    columns: list[str]
    grades: list[str]
    notes: list[str] = field(default_factory=list)
    # A number for each feature. Those made from one text column share theirs, and scale together.
    block: Ints | None = None
    privileged: Floats | None = None
    series: Series | None = None
    votes: Votes | None = None

    def standardized(self, rows: Any = slice(None)) -> Floats:
        """Scaled from `rows`; by default from all, as in the comparison paper."""
        scaling = Scaling.fit(self.X[rows])
        return (scaling if self.block is None else scaling.together(self.block)).apply(self.X)

    def to_bytes(self) -> bytes:
        meta = {"columns": self.columns, "grades": self.grades, "notes": self.notes}
        arrays: dict[str, Any] = {"X": self.X, "standardized": self.standardized()}
        arrays |= {"grade": self.grade, "block": self.block, "privileged": self.privileged}
        if self.series is not None:
            arrays |= {"series": self.series.values, "month": self.series.month}
        if self.votes is not None:
            arrays |= dict(zip(_VOTE_KEYS, self.votes, strict=True))
        present = {name: array for name, array in arrays.items() if array is not None}
        return pack("dataset", FORMAT, meta, present)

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
