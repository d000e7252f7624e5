"""Free text as a few features: TF-IDF of words, reduced by a truncated SVD."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from ordcore.errors import InputError
from ordcore.inputs.numbers import is_blank
from ordcore.solvers.arrays import Floats

MAX_WORDS = 20_000
MAX_COMPONENTS = 100
# Stated here, since saved models rely on it.
WORDS = {"token_pattern": r"(?u)\b\w\w+\b", "lowercase": True, "strip_accents": "unicode"}


@dataclass(frozen=True)
class TextFeatures:
    column: str
    words: list[str]
    rarity: Floats
    components: Floats

    @classmethod
    def fit(cls, column: str, texts: Sequence[str]) -> Self:
        """Uses no grades, so it may see every item. Row order does not matter."""
        counter = CountVectorizer(min_df=2, max_features=MAX_WORDS, **WORDS)
        try:
            counts = counter.fit_transform(sorted(text for text in texts if not is_blank(text)))
        except ValueError:
            raise InputError(
                f"No word occurs in two rows of the text column {column!r}, so nothing can be "
                "learned from it. Ignore the column."
            ) from None
        rarity = 1 + np.log((1 + counts.shape[0]) / (1 + counts.getnnz(axis=0)))
        size = max(1, min(MAX_COMPONENTS, counts.shape[0] // 4, counts.shape[1]))
        _, strength, axes = randomized_svd(_weighted(counts, rarity), size, random_state=0)
        words = counter.get_feature_names_out().tolist()
        return cls(column, words, rarity, axes[strength > 1e-8 * strength[0]])

    @property
    def names(self) -> list[str]:
        """Each component, with the words that pull it up most."""
        tops = np.argsort(-self.components, axis=1)[:, :3]
        return [
            f"{self.column} {at}: {' '.join(self.words[word] for word in top)}"
            for at, top in enumerate(tops, 1)
        ]

    def apply(self, texts: Sequence[str]) -> Floats:
        cleaned = ["" if is_blank(text) else text for text in texts]
        counts = CountVectorizer(vocabulary=self.words, **WORDS).transform(cleaned)
        return np.asarray(_weighted(counts, self.rarity) @ self.components.T)


def _weighted(counts: Any, rarity: Floats) -> Any:
    weights = counts.astype(np.float64)
    weights.data = (1 + np.log(weights.data)) * rarity[weights.indices]
    return normalize(weights)
