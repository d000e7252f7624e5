"""The one fit and transform from columns to features.

`grade` fits an `Encoding` to all its items, and a study fits one to each fold's training rows.
`predict` and `open_results` transform new items with it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, pairwise
from typing import Any, Self

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError
from ordcore.features.blocks import (
    Block,
    Category,
    Components,
    Embedding,
    Encoded,
    Measures,
    Number,
)
from ordcore.features.scaling import Scaling
from ordcore.features.words import Words

# Every kind of block, by the name that stored files give it.
KINDS: dict[str, Any] = {
    kind.KIND: kind for kind in (Number, Category, Words, Embedding, Measures, Encoded, Components)
}
# For numbers and categories together.
MAX_FEATURES, MAX_CELLS = 5000, 2**27
ALL_ROWS = slice(None)


@dataclass(frozen=True)
class RawFeatures:
    """Blocks, and for each the values of its column as they were read, with a row for each item."""

    blocks: list[Block]
    values: list[Any]
    n_rows: int

    @classmethod
    def of_table(cls, blocks: Sequence[Block], table: Floats) -> Self:
        """The reverse of `table`, for categories and for blocks whose values are their features."""
        values: list[Any] = []
        for block, at in zip(blocks, _slices(blocks), strict=True):
            if isinstance(block, Category):
                values.append(block.values_of(table[:, at]))
            else:
                values.append(table[:, at.start if isinstance(block, Number) else at])
        return cls(list(blocks), values, len(table))

    @classmethod
    def of_numbers(cls, names: Iterable[str], table: Floats) -> Self:
        """Numbers that are taken as they are."""
        return cls.of_table([Number(name, keeps_outliers=True) for name in names], table)

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        return zip(self.blocks, self.values, strict=True)

    def only(self, is_wanted: Callable[[Any], bool]) -> Self:
        """Some of the blocks."""
        kept = list(map(is_wanted, self.blocks))
        blocks, values = list(compress(self.blocks, kept)), list(compress(self.values, kept))
        return replace(self, blocks=blocks, values=values)

    def tabular(self) -> Self:
        """The numbers and categories alone, fitted to all rows."""
        return self.only(lambda block: block.IS_TABULAR).fitted()

    def fitted(self, rows: Any = ALL_ROWS) -> Self:
        return replace(self, blocks=[block.fit(values[rows]) for block, values in self])

    def table(self) -> Floats:
        """The features of fitted blocks before scaling, with NaN for blanks."""
        width = sum(block.width for block in self.blocks if block.IS_TABULAR)
        if width > MAX_FEATURES or self.n_rows * width > MAX_CELLS:
            raise InputError(
                f"The items would become {self.n_rows:,} rows of {width:,} features. The limits "
                f"are {MAX_FEATURES:,} features and {MAX_CELLS:,} cells."
            )
        table = np.empty((self.n_rows, sum(block.width for block in self.blocks)))
        for (block, values), at in zip(self, _slices(self.blocks), strict=True):
            table[:, at] = block.transform(values)
        return table

    def blanks(self) -> dict[str, int]:
        """How many each column of fitted blocks has, if any."""
        counts = ((block.column, block.count_blanks(values)) for block, values in self)
        return {column: count for column, count in counts if count}


@dataclass(frozen=True)
class Encoding:
    blocks: list[Block]
    scaling: Scaling

    @classmethod
    def fit(
        cls, raw: RawFeatures, rows: Any = ALL_ROWS, scaling_rows: Any = None
    ) -> tuple[Self, Floats]:
        """Learn from `rows` alone, and give the features of every row.

        With `scaling_rows`, the means and deviations are those of these rows instead.
        """
        raw = raw.fitted(rows)
        table = raw.table()
        scaled_with = np.arange(table.shape[1])
        for block, at in zip(raw.blocks, _slices(raw.blocks), strict=True):
            if block.IS_SCALED_TOGETHER:
                scaled_with[at] = at.start
        known = table[rows if scaling_rows is None else scaling_rows]
        scaling = Scaling.fit(known).together(scaled_with)
        return cls(raw.blocks, scaling), scaling.apply(table)

    def transform(self, raw: RawFeatures) -> Floats:
        """`raw` must have been read for these blocks."""
        return self.scaling.apply(replace(raw, blocks=self.blocks).table())

    def parts(self) -> list[tuple[Block, slice]]:
        """Each block, with its columns among the features."""
        return list(zip(self.blocks, _slices(self.blocks), strict=True))

    def block_numbers(self) -> Ints | None:
        """As `Fusion` takes them: -1 for a number or a category. None if there is no other."""
        others = [at for block, at in self.parts() if not block.IS_TABULAR]
        numbers = np.full(len(self.scaling.mean), -1)
        for number, at in enumerate(others):
            numbers[at] = number
        return numbers if others else None


def _slices(blocks: Sequence[Block]) -> list[slice]:
    ends = np.cumsum([0, *(block.width for block in blocks)]).tolist()
    return [slice(start, end) for start, end in pairwise(ends)]
