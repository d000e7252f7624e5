"""The kinds of feature. A block is the features that one column gives in one way.

A block starts with a column's name. `reading.py` gives it the column's values, in which no row
depends on another. `fit` learns from the values of the training rows, and `transform` then turns
any values into numbers. Stored files hold each block's `KIND` and its fields, by their names.
"""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError
from ordcore.core.outliers import is_missing_code, ordinary_range

# What a column's cells are, for the blocks that measure or encode them.
TEXT, PICTURE = "text", "picture"
MAX_COMPONENTS = 100
# An embedding's components come from at most this many rows, and so many are reduced at a time.
SAMPLE = 3000


@dataclass(frozen=True)
class Block:
    KIND: ClassVar[str]
    # True for numbers and categories. `Fusion` weighs every other block as a whole.
    IS_TABULAR: ClassVar[bool] = False
    # Whether the features share one scale, so that components of low variance are not inflated.
    IS_SCALED_TOGETHER: ClassVar[bool] = False

    column: str

    @property
    def width(self) -> int:
        """The number of features, once it is fitted."""
        raise NotImplementedError

    @property
    def title(self) -> str:
        return self.column

    def fit(self, values: Any) -> Self:
        """It never sees a grade, and the order of the rows does not matter."""
        return self

    def transform(self, values: Any) -> Floats:
        """A row for each item, with NaN for what is not known."""
        return np.asarray(values)

    def count_blanks(self, values: Any) -> int:
        return 0


@dataclass(frozen=True)
class Number(Block):
    """A column of numbers, in which outliers count as blanks."""

    KIND = "number"
    IS_TABULAR = True

    keeps_outliers: bool = False
    # Beyond these a value is an outlier.
    limits: list[float] | None = None
    # Beyond these a code such as -999 is one, though training had none.
    code_limits: list[float] | None = None

    @property
    def width(self) -> int:
        return 1

    def fit(self, values: Floats) -> Self:
        known = values[~np.isnan(values)]
        if self.keeps_outliers or not len(known):
            return self
        low, high = ordinary_range(known[:, None])[0].tolist()
        ordinary = known[(low <= known) & (known <= high)]
        least, most = float(ordinary.min()), float(ordinary.max())
        limits = [low, high] if np.isfinite(low) else None
        return replace(self, limits=limits, code_limits=[2 * least - most, 2 * most - least])

    def outliers(self, values: Floats) -> NDArray[np.bool_]:
        codes = _are_beyond(values, self.code_limits)
        codes[codes] = is_missing_code(values[codes], 3)
        return codes | _are_beyond(values, self.limits)

    def are_far(self, values: Floats) -> NDArray[np.bool_]:
        """Beyond the ordinary values of training by more than their range, and yet no blank."""
        return _are_beyond(values, self.code_limits) & ~self.outliers(values)

    def transform(self, values: Floats) -> Floats:
        return np.where(self.outliers(values), np.nan, values)[:, None]

    def count_blanks(self, values: Floats) -> int:
        return int(np.isnan(values).sum())


@dataclass(frozen=True)
class Category(Block):
    """An indicator for each level. A level that training never saw counts as a blank."""

    KIND = "category"
    IS_TABULAR = True

    # Unless they are given, `fit` finds them.
    levels: list[str] | None = None

    @property
    def width(self) -> int:
        return len(self.levels or ())

    @property
    def is_checkbox(self) -> bool:
        """With one level, a blank is the other category."""
        return self.width == 1

    def fit(self, values: NDArray[Any]) -> Self:
        return self if self.levels else replace(self, levels=sorted(set(values) - {""}))

    def transform(self, values: NDArray[Any]) -> Floats:
        place = {level: at for at, level in enumerate(self.levels or ())}
        level = np.array([place.get(cell, -1) for cell in values.tolist()], np.int64)
        table = np.zeros((len(values), self.width))
        table[level >= 0, level[level >= 0]] = 1.0
        table[level < 0] = np.nan
        if self.is_checkbox:
            table[values == ""] = 0.0
        return table

    def count_blanks(self, values: NDArray[Any]) -> int:
        return 0 if self.is_checkbox else int((values == "").sum())

    def values_of(self, indicators: Floats) -> NDArray[Any]:
        """The reverse of `transform`."""
        is_set = np.column_stack([indicators == 1, np.ones(len(indicators), bool)])
        return np.array([*(self.levels or ()), ""], object)[is_set.argmax(axis=1)]


@dataclass(frozen=True)
class Measures(Block):
    """Plain measures of a text or a picture, such as its length or its sharpness."""

    KIND = "measures"

    content: str
    size: int
    # Of the code that measures.
    version: int

    @property
    def width(self) -> int:
        return self.size

    @property
    def title(self) -> str:
        return f"{self.column} (measures)"


@dataclass(frozen=True)
class Components(Block):
    """Principal components that were learned earlier, and are taken as they are."""

    KIND = "components"
    IS_SCALED_TOGETHER = True

    size: int

    @property
    def width(self) -> int:
        return self.size


@dataclass(frozen=True)
class Embedding(Block):
    """The principal components of a user's own vectors. Narrow ones keep every direction."""

    KIND = "embedding"
    IS_SCALED_TOGETHER = True

    mean: Floats = field(default_factory=partial(np.empty, 0))
    components: Floats = field(default_factory=partial(np.empty, 0))

    @property
    def width(self) -> int:
        return len(self.components)

    def fit(self, values: Any) -> Self:
        length = values.shape[1]
        keys = _times(values, np.zeros(length), np.sin(1.0 + np.arange(length))[None])[:, 0]
        order = np.argsort(keys)[: np.isfinite(keys).sum()]
        if not len(order):  # No training row has a vector, so the block gives no features.
            return replace(self, mean=np.zeros(length), components=np.empty((0, length)))
        sample = np.asarray(values[order[:: len(order) // SAMPLE + 1]], np.float64)
        mean = sample.mean(axis=0)
        if length <= MAX_COMPONENTS:
            return replace(self, mean=mean, components=np.eye(length, dtype=np.float32))
        from sklearn.utils.extmath import randomized_svd  # Slow to import.

        size = min(MAX_COMPONENTS, max(1, len(sample) - 1))
        _, strength, axes = randomized_svd(sample - mean, size, n_iter=6, random_state=0)
        kept = axes[strength >= 1e-6 * strength[0]].astype(np.float32)
        return replace(self, mean=mean, components=kept)

    def transform(self, values: Any) -> Floats:
        if values.shape[1] != len(self.mean):
            raise InputError(
                f"The embeddings in {self.column} have {values.shape[1]:,} numbers, but the "
                f"model's had {len(self.mean):,}."
            )
        return _times(values, self.mean, self.components)

    def count_blanks(self, values: Any) -> int:
        return int(np.isnan(values[:, 0]).sum())


@dataclass(frozen=True, kw_only=True)
class Encoded(Embedding):
    """The principal components of the vectors that a pretrained encoder gives."""

    KIND = "encoded"

    content: str
    # Of the code that runs the encoder.
    version: int
    # Which of an image encoder's layers it is, or "".
    layer: str = ""
    # What a text encoder gets before each text.
    prefix: str = ""

    @property
    def title(self) -> str:
        return (
            f"{self.column} (encoder's {self.layer})" if self.layer else f"{self.column} (encoder)"
        )

    @property
    def option(self) -> str:
        """The one that names its encoder."""
        return "encoder" if self.content == TEXT else "image_encoder"


def is_of_pictures(block: Block) -> bool:
    return isinstance(block, Measures) and block.content == PICTURE


def _are_beyond(values: Floats, limits: list[float] | None) -> NDArray[np.bool_]:
    low, high = limits or (-np.inf, np.inf)
    return (values < low) | (values > high)


def _times(vectors: Any, mean: Floats, axes: Floats) -> Floats:
    starts = range(0, len(vectors), SAMPLE)
    return np.vstack([(vectors[at : at + SAMPLE] - mean) @ axes.T for at in starts])
