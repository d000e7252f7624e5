"""A dataset, encoded as numbers, and its file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from ordcore.inputs.scaling import Scaling
from ordcore.solvers.arrays import Floats, Ints
from ordcore.storage import Arrays, pack, unpack

FORMAT = 1


@dataclass(frozen=True)
class Dataset:
    """A table has `X`, with NaN for blanks, and grades as positions. A series is in `extra`."""

    X: Floats
    grade: Ints
    columns: list[str]
    grades: list[str]
    extra: Arrays = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def standardized(self, rows: Any = slice(None)) -> Floats:
        """Scaled from `rows`; by default from all, as in the comparison paper."""
        scaling = Scaling.fit(self.X[rows])
        return (scaling.together(self.extra["block"]) if "block" in self.extra else scaling).apply(
            self.X
        )

    def to_bytes(self) -> bytes:
        meta = {"columns": self.columns, "grades": self.grades, "notes": self.notes}
        arrays = {"X": self.X, "standardized": self.standardized(), "grade": self.grade}
        return pack("dataset", FORMAT, meta, arrays | self.extra)

    @classmethod
    def read(cls, path: str | Path) -> Self:
        meta, arrays = unpack(Path(path), "dataset", FORMAT)
        del arrays["standardized"]
        X, grade = arrays.pop("X"), arrays.pop("grade")
        return cls(X, grade, meta["columns"], meta["grades"], arrays, meta["notes"])

    @classmethod
    def of_series(cls, series: Floats, notes: list[str], **extra: Ints) -> Self:
        grades = ["large fall", "fall", "rise", "large rise"]
        arrays: Arrays = {"series": series, **extra}
        return cls(np.empty((0, 0)), np.empty(0, np.int64), [], grades, arrays, notes)


def bin_by_rank(values: Floats, n_bins: int, rng: np.random.Generator) -> Ints:
    """Grades of equal size. Tied values are split at random, as no cut could keep the sizes."""
    rank = np.empty(len(values), np.int64)
    rank[np.lexsort([rng.random(len(values)), values])] = np.arange(len(values))
    return rank * n_bins // len(values)
